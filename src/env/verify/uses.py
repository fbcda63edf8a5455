"""Lists what programs import of other packages as they load, and runs none of their code.

It reads {"application": FOLDER, "entries": [{"file", "code", "path", "fixed"}...], "known": [MODULE...], "cache": FILE}
from stdin. That file keeps what was found in each source, by its hash.
For each entry it prints the imports, and the files that it could not read or that are sure to fail.
"""

from __future__ import annotations

import ast
import gc
import json
import os
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from importlib.util import decode_source, find_spec
from pathlib import Path
from typing import Any

DEEPEST = 4
# A syntax tree takes up to 200 times the size of its source.
MOST_BYTES_PARSED = 256 * 1024
TOKEN = re.compile(r"""#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"[^"]*"|'[^']*'|\\\n|[][(){}\n]""")
KEPT = re.compile(r"(import|from|raise|try|except)\b")
AFTER_SEMICOLON = re.compile(r".{1,500};\s*(import|from)\s.{1,500}$")
UNSURE = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.With, ast.For),
    *(
        ast.While,
        ast.AnnAssign,
        ast.ListComp,
        ast.SetComp,
        ast.DictComp,
        ast.GeneratorExp,
        getattr(ast, "Match", ast.If),
    ),
)
CLAUSE = re.compile(r"(else|finally)\b")


def logical_lines(source: str) -> Iterator[str]:
    """Escaped quotes and backslashes are dropped, so that a string ends at its first quote."""
    source = source.replace("\\\\", "_").replace('\\"', "_").replace("\\'", "_") + "\n"
    start = depth = 0
    for token in TOKEN.finditer(source):
        first = source[token.start()]
        depth += (first in "([{") - (first in ")]}")
        if first == "\n" and depth == 0:
            yield source[start : token.end()]
            start = token.end()
    if depth:
        raise SyntaxError("its brackets do not match")


def outline(source: str) -> str:
    """Only what `sure_imports` looks at, each on the line where it was."""
    lines = []
    # The indent of the last statement that was dropped, as long as its block or others like it follow.
    dropped: str | None = None
    for line in logical_lines(source):
        code = line.lstrip(" \t\f")
        indent = line[: len(line) - len(code)]
        if code[0] in "#\n" or (dropped is not None and len(indent) > len(dropped)):
            kept = ""
        elif KEPT.match(code) or AFTER_SEMICOLON.match(code) or (CLAUSE.match(code) and indent != dropped):
            kept, dropped = line, None
        else:
            kept, dropped = "" if indent == dropped else f"{indent}pass\n", indent
        lines.append(kept + "\n" * (line.count("\n") - kept.count("\n")))
    return "".join(lines)


def statements_of(source: bytes, name: str) -> list[ast.stmt]:
    return ast.parse(source if len(source) <= MOST_BYTES_PARSED else outline(decode_source(source)), name).body


def sure_imports(body: list[ast.stmt]) -> Iterator[ast.Import | ast.ImportFrom]:
    """Those whose failure would end the load."""
    for statement in body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            yield statement
        elif isinstance(statement, ast.Try) and all(isinstance(it.body[-1], ast.Raise) for it in statement.handlers):
            yield from sure_imports(statement.body)


def as_main(body: list[ast.stmt]) -> list[ast.stmt]:
    """With what stands under `if __name__ == "__main__"`."""
    guards = (it for it in body if isinstance(it, ast.If) and isinstance(it.test, ast.Compare))
    taken = (it for it in guards if all(word in ast.dump(it.test) for word in ("'__name__'", "[Eq()]", "'__main__'")))
    return body + [statement for it in taken for statement in it.body]


def sure_attributes(node: ast.AST) -> Iterator[ast.Attribute]:
    """Each `NAME.attribute` that is read whenever `node` is run."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        yield node
    elif not isinstance(node, UNSURE):
        for child in ast.iter_child_nodes(node):
            yield from sure_attributes(child)


def names_read(body: list[ast.stmt]) -> Iterator[tuple[str, str, int]]:
    """What it takes from the modules that it imports whole, as in `class Model(hub.Base)`, and on which line."""
    whole = (alias for it in sure_imports(body) if isinstance(it, ast.Import) for alias in it.names)
    modules = {it.asname or it.name: it.name for it in whole}
    reads = [it for statement in body for it in sure_attributes(statement) if getattr(it.value, "id", "") in modules]
    # This walk takes longer than the parsing.
    for node in (it for statement in body for it in ast.walk(statement)) if reads else ():
        if isinstance(getattr(node, "ctx", None), ast.Store):
            modules.pop(getattr(getattr(node, "value", node), "id", ""), None)
    for it in reads:
        if module := modules.get(getattr(it.value, "id", "")):
            yield module, it.attr, it.lineno


def imports_of(body: list[ast.stmt]) -> Iterator[tuple[int, str, str, int]]:
    """The dots before the module, the module, the name that is taken from it, and the line."""
    for it in sure_imports(body):
        for alias in it.names:
            if isinstance(it, ast.Import):
                yield 0, alias.name, "", it.lineno
            else:
                yield it.level, it.module or "", alias.name.strip("*"), it.lineno


class Sources:
    """Parsing an application takes a second, and it seldom changes."""

    def __init__(self, cache: str) -> None:
        self.cache, self.has_news = cache, False
        self.earlier: dict[str, Any] = {}
        self.found: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self.earlier = json.loads(Path(cache).read_bytes())

    def read(self, source: bytes, name: str, is_main: bool, with_names: bool) -> Any:
        """Its imports, and the names that it reads."""
        key = sha256(bytes([is_main, with_names]) + source).hexdigest()
        if key not in self.earlier:
            body = as_main(statements_of(source, name)) if is_main else statements_of(source, name)
            self.earlier[key] = list(imports_of(body)), list(names_read(body)) if with_names else []
            self.has_news = True
        return self.found.setdefault(key, self.earlier[key])

    def save(self) -> None:
        if self.has_news and self.cache:
            # One that is torn reads as empty.
            with suppress(OSError):
                Path(self.cache).write_text(json.dumps(self.found))


@lru_cache(maxsize=None)
def file_of(module: Path) -> list[Path]:
    return [file for file in (module / "__init__.py", Path(f"{module}.py")) if os.path.isfile(file)][:1]


def files_of(folder: Path, module: str) -> Iterator[Path]:
    """The sources that an import of `module` from `folder` would run."""
    for part in filter(None, module.split(".")):
        folder /= part
        yield from file_of(folder)


@lru_cache(maxsize=None)
def is_found(name: str) -> bool:
    return find_spec(name) is not None


@lru_cache(maxsize=None)
def has_module(folder: Path, name: str) -> bool:
    return any(files_of(folder, name)) or any((folder / name).glob("*.py")) or any((folder / name).glob("*/*.py"))


def is_standard(name: str) -> bool:
    if hasattr(sys, "stdlib_module_names"):
        return name in sys.stdlib_module_names
    return name in sys.builtin_module_names or has_module(Path(sysconfig.get_path("stdlib")), name)


def is_gone(module: str, name: str) -> bool:
    """As `collections.Mapping` is. Only a module that is loaded anyway is asked, since others may do things."""
    loaded = sys.modules.get(module)
    is_part = hasattr(loaded, "__path__") and find_spec(f"{module}.{name}") is not None
    return loaded is not None and not hasattr(loaded, name) and not is_part


def extends_path(file: Path) -> bool:
    return bool(re.search(rb"path\.(append|insert|extend)|sys\.path|addsitedir|rootutils", file.read_bytes()))


def folders_below(root: Path) -> list[Path]:
    """Those that a program may have put on the path, nearest first."""
    found = []
    for folder, children, files in os.walk(root):
        found.append(Path(folder))
        is_deep = len(found[-1].parts) - len(root.parts) >= DEEPEST or "pyvenv.cfg" in files
        children[:] = [name for name in sorted(children) if not is_deep and not name.startswith((".", "__"))]
    return sorted(found, key=lambda folder: len(folder.parts))


class Reader:
    def __init__(self, program: dict[str, Any], application: Path, known: list[str]) -> None:
        entry = self.entry = Path(program["file"])
        self.code, self.path, self.known = program["code"], [Path(it) for it in program["path"]], known
        self.root, self.application = application if self.path else entry.parent, application
        is_package = entry.name == "__init__.py"
        self.folders = folders_below(self.root) if is_package else []
        self.waiting, self.seen = [entry], {entry}
        self.uses: dict[tuple[str, str], dict[str, object]] = {}
        self.absent: set[str] = set()
        self.unread: list[dict[str, str]] = []
        self.is_path_fixed = program.get("fixed") and not self.code
        self.astray: tuple[Path, int, str, Path] | None = None

    def read(self, sources: Sources) -> dict[str, object]:
        while self.waiting:
            file = self.waiting.pop(0)
            try:
                source = self.code.encode() if self.code and file == self.entry else file.read_bytes()
                is_main = bool(self.path) and (file == self.entry or file.name == "__main__.py")
                # A plug-in may count on what another has patched in.
                imports, names = sources.read(source, file.name, is_main, self.root == self.application)
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
                self.unread.append({"path": self.shown(file), "error": f"{type(error).__name__}: {error}".rstrip(": ")})
                continue
            for level, module, name, line in imports:
                if level == 0:
                    self.note(module, name, file, line)
                elif level <= len(file.parents):
                    self.follow(file.parents[level - 1], f"{module}.{name}")
            for module, name, line in names:
                if (module, "") in self.uses:
                    self.note(module, name, file, line)
        if self.astray and self.is_path_fixed and not any(it.is_file() and extends_path(it) for it in self.seen):
            file, line, module, home = self.astray
            self.stop(
                file, line, f"its own `{module}` is not on Python's path", f"set the variable PYTHONPATH to {home}"
            )
        return {"uses": list(self.uses.values()), "unread": self.unread}

    def stop(self, file: Path, line: int, error: str, remedy: str) -> None:
        self.unread.append({"path": f"{self.shown(file)}:{line}", "error": error, "remedy": remedy})

    def shown(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.root)).as_posix()

    def follow(self, folder: Path, module: str) -> None:
        new = [file for file in files_of(folder, module.strip("*")) if file not in self.seen]
        self.seen.update(new)
        self.waiting += new

    def folder_with(self, top: str, is_installed: bool) -> Path | None:
        """The one on a repository's own path. A folder without `__init__.py` loses to any package."""
        is_free = not is_installed and top not in self.known
        return next((it for it in self.path if any(files_of(it, top)) or (is_free and has_module(it, top))), None)

    def note(self, module: str, name: str, file: Path, line: int) -> None:
        top = module.partition(".")[0]
        if is_standard(top) or top == "__main__":
            if self.path and name and is_gone(module, name):
                self.stop(file, line, f"this Python has no `{module}.{name}`", "name another Python with --python")
            return
        is_installed = is_found(top)
        if own := self.folder_with(top, is_installed):
            if own != self.path[0] and not is_installed:
                self.astray = self.astray or (file, line, top, own)
            self.follow(own, f"{module}.{name}")
            return
        # A folder of data does not hide a package.
        is_applications = any(files_of(self.application, top)) or (
            not is_installed and has_module(self.application, top)
        )
        if is_applications and not self.path:
            if self.root == self.application:
                self.follow(self.root, f"{module}.{name}")
            return
        if self.path and not is_installed and top not in self.known:
            self.folders = self.folders or folders_below(self.root)
        may_be_own = not is_installed and not (self.path and top in self.known)
        own = next((it for it in self.folders if has_module(it, top)), None) if may_be_own else None
        if own:
            self.follow(own, f"{module}.{name}")
            return
        if (module, name) in self.uses:
            return
        place = f"{self.shown(file)}:{line}"
        is_new_lack = not is_installed and top not in self.absent
        self.absent.add(top)
        self.uses[module, name] = {"module": module, "name": name, "place": place, "absent": is_new_lack}


def main() -> None:
    warnings.simplefilter("ignore")
    gc.disable()
    plan = json.loads(sys.stdin.buffer.read())
    readers = (Reader(entry, Path(plan["application"]), plan["known"]) for entry in plan["entries"])
    sources = Sources(plan["cache"])
    print("\n" + json.dumps([it.read(sources) for it in readers]))
    sources.save()


if __name__ == "__main__":
    main()
