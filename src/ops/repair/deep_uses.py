"""Lists what the modules of installed packages take from some others as they load, and runs none of their code.

It reads {"modules": [NAME...], "users": [{"site": FOLDER, "files": [PATH...]}...]} from stdin, and prints a list of
uses. One that a condition or a `try` guards is left out.
"""

from __future__ import annotations

import ast
import json
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

MAY_NOT_RUN = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
PLAIN_STATEMENTS = (ast.Import, ast.ImportFrom, ast.Assign, ast.AugAssign, ast.Expr, ast.ClassDef)


def sure_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those that are evaluated whenever `node` is, in order. Annotations may never be."""
    children: list[ast.AST | None] = []
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        children = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]
    elif isinstance(node, ast.AnnAssign):
        children = [node.value]
    elif isinstance(node, PLAIN_STATEMENTS) or not isinstance(node, (ast.stmt, *MAY_NOT_RUN)):
        yield node
        children = list(ast.iter_child_nodes(node))
    for child in filter(None, children):
        yield from sure_nodes(child)


def uses_in(source: bytes) -> Iterator[tuple[str, str, int]]:
    """Each module, the name that is taken from it if any, and the line."""
    bound: dict[str, str] = {}
    for node in sure_nodes(ast.parse(source)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
                yield alias.name, "", node.lineno
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield from ((node.module, alias.name.strip("*"), node.lineno) for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            module = bound.get(node.value.id)
            if module and isinstance(node.ctx, ast.Load):
                yield module, node.attr, node.lineno


def read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def uses_by(site: Path, files: list[str], tops: set[str]) -> Iterator[dict[str, str]]:
    imported = {}
    for file in files:
        lines = re.findall(rb"(?m)^(?:from|import) .*", read(site / file))
        imported[file] = set(re.findall(r"\w+", b" ".join(lines).decode(errors="replace")))
    surely_imported = {word for words in imported.values() for word in words}
    for file in files:
        parts = [part for part in file[: -len(".py")].split("/") if part != "__init__"]
        # A private module that only a condition leads to is often the half of a pair for one version.
        is_optional = any(part.startswith("_") for part in parts) and parts[-1] not in surely_imported
        if is_optional or tops.isdisjoint(imported[file]):
            continue
        try:
            found = list(uses_in(read(site / file)))
        except (SyntaxError, ValueError, RecursionError):
            continue
        for module, name, line in found:
            if module.partition(".")[0] in tops:
                yield {"user": ".".join(parts), "module": module, "name": name, "place": f"{file}:{line}"}


def main() -> None:
    warnings.simplefilter("ignore")
    plan = json.loads(sys.stdin.buffer.read())
    tops = {module.partition(".")[0] for module in plan["modules"]}
    uses: dict[tuple[str, str], dict[str, str]] = {}
    for user in plan["users"]:
        for use in uses_by(Path(user["site"]), user["files"], tops):
            uses.setdefault((use["module"], use["name"]), use)
    print(json.dumps(list(uses.values())))


if __name__ == "__main__":
    main()
