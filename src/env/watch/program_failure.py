"""Describes the exception that has ended a program, and finds an import or a name with which a check can repeat it."""

from __future__ import annotations

import ast
import difflib
import json
import linecache
import os
import re
import sys
import traceback
from collections.abc import Sequence
from types import FrameType
from typing import Any

from check_failure import chain_of, describe, file_of, missing_name, module_of


def is_packaged(file: str) -> bool:
    return bool({"site-packages", "dist-packages"} & {*file.split(os.sep)})


def frames_of(error: BaseException) -> list[tuple[FrameType, int]]:
    return list(traceback.walk_tb(error.__traceback__))


def failed_import(error: BaseException) -> list[str]:
    """The first of a package's modules that was loading."""
    for frame, _ in frames_of(error):
        name, file = frame.f_globals.get("__name__", "__main__"), frame.f_code.co_filename
        if frame.f_code.co_name == "<module>" and name != "__main__" and is_packaged(file):
            return [name, "", file]
    return []


def public_place(thing: Any) -> tuple[str, str]:
    """The shortest module that has a class or a function, as other releases may define it elsewhere, and its name."""
    parts, name = str(thing.__module__).split("."), str(thing.__qualname__)
    first = name.partition(".")[0]
    modules = (".".join(parts[:end]) for end in range(1, len(parts)))
    return next((it for it in modules if first in vars(sys.modules[it])), thing.__module__), name


def is_slip(name: str, names: Sequence[str]) -> bool:
    """Whether it is one of `names`, misspelt. A name that was shortened or lengthened is often a real one."""
    near = difflib.get_close_matches(name, names, 1, 0.85)
    near += [it for it in names if sorted(it) == sorted(name)]
    return bool(near) and name not in near[0] and near[0] not in name


def lost_name(error: BaseException) -> list[str]:
    name, holder = missing_name(error)
    if not name or not is_packaged(file_of(holder)):
        return []
    if isinstance(error, ModuleNotFoundError):
        return [name, "", file_of(holder)]
    if is_slip(name, dir(holder)):
        return []
    if module_of(holder) is holder:
        return [str(getattr(holder, "__name__", "")), name, file_of(holder)]
    module, owner = public_place(holder if isinstance(holder, type) else type(holder))
    return [module, f"{owner}.{name}", file_of(holder)]


def callee_of(call: ast.expr, frame: FrameType) -> Any:
    if isinstance(call, ast.Attribute):
        return getattr(callee_of(call.value, frame), call.attr, None)
    return {**frame.f_globals, **frame.f_locals}.get(getattr(call, "id", ""))


def lost_argument(error: BaseException) -> list[str]:
    wanted = re.search(r"unexpected keyword argument '(\w+)'", str(error))
    for frame, line in reversed(frames_of(error)) if wanted and isinstance(error, TypeError) else ():
        for node in ast.walk(ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))):
            is_here = isinstance(node, ast.Call) and node.lineno <= line <= (node.end_lineno or line)
            if isinstance(node, ast.Call) and is_here and wanted and wanted[1] in [it.arg for it in node.keywords]:
                callee = callee_of(node.func, frame)
                callee = getattr(callee, "__func__", callee)
                if is_slip(wanted[1], getattr(getattr(callee, "__code__", None), "co_varnames", ())):
                    return []
                if hasattr(callee, "__qualname__") and is_packaged(file_of(callee)):
                    module, name = public_place(callee)
                    return [module, f"{name}({wanted[1]})", file_of(callee)]
    return []


def absent_program(error: BaseException) -> str:
    starts_it = any(frame.f_code.co_name == "_execute_child" for frame, _ in frames_of(error))
    if not isinstance(error, FileNotFoundError) or not starts_it:
        return ""
    # Windows does not say which it was.
    command = error.filename or frames_of(error)[-1][0].f_locals.get("args", "").split()[0].strip('"')
    return "" if os.path.dirname(command) or command == frames_of(error)[-1][0].f_locals.get("cwd") else str(command)


def has_gone_on(error: BaseException) -> bool:
    """Whether it arose after an optional import had failed, and has nothing to do with that."""
    earlier, text = error.__context__, str(error).lower()
    is_after = isinstance(earlier, ImportError) and error.__cause__ is None and not isinstance(error, ImportError)
    return is_after and "install" not in text and str(getattr(earlier, "name", "")).lower() not in text


def record(error: BaseException, file: str, has_read: bool) -> None:
    """Adds a line of JSON: the description of a failed check, with `prefix`, `read`, `program` and `repeat`.

    That is a module, a name in it or none, and the file of the package that they are of.
    """
    # These only pass on that a child has failed, and would hide why.
    if type(error).__name__ in ("CalledProcessError", "AssertionError") and os.path.exists(file):
        return
    if has_gone_on(error):
        error.__context__ = None
    chain = chain_of(error)
    uses = (find(error) for find in (failed_import, lost_name, lost_argument))
    more = {
        "prefix": sys.prefix,
        "read": has_read or sys.argv[:1] in (["-"], [""]),
        "program": next(filter(None, map(absent_program, chain)), ""),
        "repeat": next(filter(None, uses), []),
    }
    with open(file, "a", encoding="utf-8") as log:
        log.write(json.dumps({**describe(error, []), **more}) + "\n")
