"""Prints what setup.cfg, or the literal arguments in setup.py, say that a project needs. It runs none of its code."""

from __future__ import annotations

import ast
import configparser
import json
import sys
import warnings
from contextlib import suppress
from pathlib import Path

KEYS = ("install_requires", "python_requires")


def literal_arguments(file: Path) -> dict[str, object]:
    tree = ast.parse(file.read_bytes())
    assigned = (it for it in tree.body if isinstance(it, ast.Assign))
    variables = {getattr(it.targets[0], "id", None): it.value for it in assigned}
    found: dict[str, object] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in KEYS:
            with suppress(ValueError, TypeError):
                found[str(node.arg)] = ast.literal_eval(variables.get(getattr(node.value, "id", ""), node.value))
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    found: dict[str, object] = {}
    # Its build will say what is wrong with either.
    with suppress(configparser.Error, KeyError, ValueError):
        settings = configparser.ConfigParser(interpolation=None)
        settings.read(folder / "setup.cfg", "utf-8-sig")
        found.update(settings["options"])
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        found.update(literal_arguments(folder / "setup.py"))
    lines = found.get("install_requires", [])
    lines = lines.splitlines() if isinstance(lines, str) else lines
    print(json.dumps({"requirements": lines, "python": found.get("python_requires")}, default=list))


if __name__ == "__main__":
    main()
