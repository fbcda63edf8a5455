"""Lists what programs import of other packages as they load, and runs none of their code.

It reads {"application": FOLDER, "entries": [FILE...]} from stdin, and prints a list of imports for each entry.
"""

from __future__ import annotations

import ast
import json
import os
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

DEEPEST = 4


def sure_imports(body: list[ast.stmt]) -> Iterator[ast.Import | ast.ImportFrom]:
    """Those whose failure would end the load."""
    for statement in body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            yield statement
        elif isinstance(statement, ast.Try) and all(isinstance(it.body[-1], ast.Raise) for it in statement.handlers):
            yield from sure_imports(statement.body)


def files_of(folder: Path, module: str) -> Iterator[Path]:
    """The sources that an import of `module` from `folder` would run."""
    for part in filter(None, module.split(".")):
        folder /= part
        yield from [file for file in (folder / "__init__.py", Path(f"{folder}.py")) if os.path.isfile(file)][:1]


def has_module(folder: Path, name: str) -> bool:
    return any(files_of(folder, name)) or any((folder / name).glob("*.py")) or any((folder / name).glob("*/*.py"))


def is_standard(name: str) -> bool:
    if hasattr(sys, "stdlib_module_names"):
        return name in sys.stdlib_module_names
    return name in sys.builtin_module_names or has_module(Path(sysconfig.get_path("stdlib")), name)


def folders_below(root: Path) -> list[Path]:
    """Those that a program may have put on the path, nearest first."""
    found = []
    for folder, children, _ in os.walk(root):
        found.append(Path(folder))
        is_deep = len(found[-1].parts) - len(root.parts) >= DEEPEST
        children[:] = [name for name in sorted(children) if not is_deep and not name.startswith((".", "__"))]
    return sorted(found, key=lambda folder: len(folder.parts))


class Reader:
    def __init__(self, entry: Path, application: Path) -> None:
        self.root, self.application = entry.parent, application
        is_package = entry.name == "__init__.py"
        self.folders = folders_below(self.root) if is_package else []
        self.waiting, self.seen = [entry], {entry}
        self.uses: dict[tuple[str, str], dict[str, object]] = {}
        self.absent: set[str] = set()

    def read(self) -> list[dict[str, object]]:
        while self.waiting:
            file = self.waiting.pop(0)
            try:
                body = ast.parse(file.read_bytes()).body
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
                continue
            for statement in sure_imports(body):
                for alias in statement.names:
                    if isinstance(statement, ast.Import):
                        self.note(alias.name, "", file, statement.lineno)
                    elif statement.level == 0:
                        self.note(statement.module or "", alias.name.strip("*"), file, statement.lineno)
                    elif statement.level <= len(file.parents):
                        self.follow(file.parents[statement.level - 1], f"{statement.module or ''}.{alias.name}")
        return list(self.uses.values())

    def follow(self, folder: Path, module: str) -> None:
        new = [file for file in files_of(folder, module.strip("*")) if file not in self.seen]
        self.seen.update(new)
        self.waiting += new

    def note(self, module: str, name: str, file: Path, line: int) -> None:
        top = module.partition(".")[0]
        if is_standard(top) or top == "__main__":
            return
        is_installed = find_spec(top) is not None
        # A folder of data does not hide a package.
        if any(files_of(self.application, top)) or (not is_installed and has_module(self.application, top)):
            if self.root == self.application:
                self.follow(self.root, f"{module}.{name}")
            return
        own = None if is_installed else next((it for it in self.folders if has_module(it, top)), None)
        if own:
            self.follow(own, f"{module}.{name}")
            return
        place = f"{Path(os.path.relpath(file, self.root)).as_posix()}:{line}"
        is_new_lack = not is_installed and top not in self.absent
        self.absent.add(top)
        self.uses.setdefault((module, name), {"module": module, "name": name, "place": place, "absent": is_new_lack})


def main() -> None:
    warnings.simplefilter("ignore")
    plan = json.loads(sys.stdin.buffer.read())
    print("\n" + json.dumps([Reader(Path(entry), Path(plan["application"])).read() for entry in plan["entries"]]))


if __name__ == "__main__":
    main()
