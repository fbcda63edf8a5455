"""Describes the exception of a check that failed, and leaves judging it to rwheel."""

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def chain_of(error: BaseException | None) -> list[BaseException]:
    """The error and all behind it, even where `raise ... from None` hides them."""
    chain: list[BaseException] = []
    while error is not None and not any(error is seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def files_of(error: BaseException) -> list[str]:
    """The files of its traceback, outermost first, without rwheel's and the import system's."""
    import traceback

    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = (
        os.path.dirname(__file__),
        os.path.join(os.path.dirname(os.__file__), "importlib", "__init__"),
        "<frozen imp",
    )
    return [file for file in files if not file.startswith(own)]


def is_installed(name: str) -> bool:
    from importlib import metadata, util

    try:
        return bool(util.find_spec(name.replace("-", "_")) or metadata.distribution(name))
    except (ImportError, ValueError):
        return False


def absent_distribution(error: BaseException, looked_for: list[str]) -> str:
    """The module or distribution that `error` is for want of, if no installed package has it."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        parent = sys.modules.get(error.name.rpartition(".")[0])
        in_namespace = parent is not None and getattr(parent, "__file__", None) is None
        return error.name if in_namespace or not is_installed(error.name.partition(".")[0]) else ""
    if not isinstance(error, ImportError) and "install" not in str(error).lower():
        return ""
    # A package that words its own complaint has looked for the module first, or says what to install.
    words = re.findall(r"\w+", re.sub(r"https?://\S+", "", str(error)).lower().replace("-", "_"))
    named = [name for name in looked_for if name.lower() in words]
    advised = re.findall(r"pip3? install (?:-\S+ )*['\"]?([A-Za-z][\w-]*)", str(error))
    return next((name for name in named + advised if not is_installed(name)), "")


def absent_beside_name(error: BaseException) -> set[str]:
    """For a NameError, the absent modules among those imported by an `if` or a `try` that would have set the name."""
    if not isinstance(error, NameError):
        return set()
    import ast
    import linecache

    name = "".join(re.findall(r"'(\w+)'", str(error))[:1])
    try:
        tree = ast.parse("".join(linecache.getlines(files_of(error)[-1])))
    except (IndexError, SyntaxError, ValueError):
        return set()

    def sets_name(node: ast.AST) -> bool:
        if isinstance(node, ast.alias):
            return (node.asname or node.name).partition(".")[0] in (name, "*")
        if isinstance(node, ast.Name):
            return node.id == name and isinstance(node.ctx, ast.Store)
        return getattr(node, "name", "") == name

    modules: set[str] = set()
    for block in tree.body:
        is_conditional = isinstance(block, ast.If) and "TYPE_CHECKING" not in ast.dump(block.test)
        nodes = list(ast.walk(block)) if is_conditional or isinstance(block, ast.Try) else []
        for node in nodes if any(map(sets_name, nodes)) else ():
            if isinstance(node, ast.Import):
                modules.update(it.name for it in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module)
    return {top for top in {it.partition(".")[0] for it in modules} if not is_installed(top)}


def module_of(thing: object) -> object:
    """A module itself, or the one that defines a class, a function or an object's class."""
    if isinstance(thing, type(sys)):
        return thing
    is_named = isinstance(thing, (type, type(module_of)))
    return sys.modules.get(str(getattr(thing if is_named else type(thing), "__module__", "")))


def file_of(thing: object) -> str:
    # A lazy module would load something to answer for an attribute that it lacks.
    return str(getattr(module_of(thing), "__dict__", {}).get("__file__") or "")


def has_name(thing: Any, name: str) -> bool:
    """`name` may have dots, and end in the name of an argument, as in `Model.load(path)`."""
    path, _, argument = name.rstrip(")").partition("(")
    try:
        for part in path.split("."):
            thing = getattr(thing, part)
    except AttributeError:
        return False
    if not argument:
        return True
    import inspect

    return any(argument == it.name or it.kind == it.VAR_KEYWORD for it in inspect.signature(thing).parameters.values())


def missing_name(error: BaseException) -> tuple[str, object]:
    """The name that `error` is for want of, and what lacks it."""
    if isinstance(error, ModuleNotFoundError):
        return error.name or "", sys.modules.get((error.name or "").rpartition(".")[0])
    quoted = re.findall(r"'([\w.()]+)'", str(error))
    if isinstance(error, ImportError) and error.name and str(error).startswith("cannot import name") and quoted:
        return quoted[0], sys.modules.get(error.name)
    if isinstance(error, AttributeError) and getattr(error, "name", None):
        return str(getattr(error, "name", "")), getattr(error, "obj", None)
    # Before Python 3.10 only the words tell.
    if isinstance(error, AttributeError) and str(error).startswith("module ") and len(quoted) > 1:
        return quoted[1], sys.modules.get(quoted[0])
    return "", None


def files_named_at(error: BaseException) -> list[str]:
    """The files of what the failing line names: a call with the wrong arguments has no frame of its own."""
    import linecache
    import traceback

    files = []
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-1:]:
        scope = {**frame.f_globals, **frame.f_locals}
        words = re.findall(r"(?<![\w.])\w+", linecache.getline(frame.f_code.co_filename, line))
        files = [file_of(scope[word]) for word in words if word in scope]
    return [file for file in files if file]


def clues_in(error: BaseException) -> dict[str, Any]:
    try:
        missing, holder = missing_name(error)
        return {
            "frames": files_of(error),
            "missing": missing,
            "holder": file_of(holder) or getattr(error, "path", None),
            "module": holder.__name__ if isinstance(holder, type(sys)) else "",
            "named": files_named_at(error),
        }
    except Exception:
        # A proxy object can raise on any look at it.
        return {"frames": files_of(error)}


def wording_of(error: BaseException) -> str:
    """With Windows's number for a DLL that failed to load, of which Python gives only a translated text."""
    text = f"{type(error).__name__}: {error}"
    if sys.platform == "win32" and "DLL load failed" in text:
        import ctypes

        known = [number for number in (126, 127, 1114, 1455, 4551) if ctypes.FormatError(number).strip(" .") in text]
        text += "".join(f" [WinError {number}]" for number in known)
    return text


def describe(error: BaseException, looked_for: list[str]) -> dict[str, Any]:
    import traceback

    chain = chain_of(error)
    absent = next(filter(None, (absent_distribution(link, looked_for) for link in chain)), "")
    return {
        "status": "raised",
        "errors": [wording_of(link) for link in chain],
        "clues": [clues_in(link) for link in reversed(chain)],
        "absent": absent,
        "absent_is_stdlib": absent.partition(".")[0] in getattr(sys, "stdlib_module_names", ()),
        "traceback": "".join(traceback.format_exception(type(error), error, error.__traceback__)),
    }
