"""Runs import and GPU checks one after another: check.py PLAN RESULTS.

It appends one line of JSON to RESULTS as each check ends, so a crash belongs to the first that has none.
It imports little before the checks do, and leaves judging their failures to rwheel.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import os
import re
import site
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AbsentModules:
    """The last finder on sys.meta_path, so it sees each module that was looked for in vain."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self.names.append(name)


class Pulse:
    """Tells rwheel, with an empty line, that modules are still loading, so a slow disk is not taken for a hang.

    It is a finder on sys.meta_path. When they stop, it prints where, which needs no interpreter lock.
    """

    def __init__(self, seconds: int, results: int) -> None:
        self.seconds, self.results = seconds, results
        self.pid = os.getpid()
        self.last_beat = 0.0

    def beat(self) -> None:
        self.last_beat = time.monotonic()
        faulthandler.dump_traceback_later(self.seconds * 0.8, file=2)
        os.write(self.results, b"\n")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # A forked child has no timer thread, and would wait for ever for it to stop.
        if time.monotonic() - self.last_beat > self.seconds / 10 and os.getpid() == self.pid:
            self.beat()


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
    own = (os.path.dirname(__file__), importlib.__file__, "<frozen imp")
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
    words = re.findall(r"\w+", str(error).lower().replace("-", "_"))
    named = [name for name in looked_for if name.lower() in words]
    advised = re.findall(r"pip3? install (?:-\S+ )*['\"]?([A-Za-z][\w-]*)", str(error))
    return next((name for name in named + advised if not is_installed(name)), "")


def module_of(thing: object) -> object:
    """A module itself, or the one that defines a class, a function or an object's class."""
    if isinstance(thing, type(sys)):
        return thing
    is_named = isinstance(thing, (type, type(module_of)))
    return sys.modules.get(str(getattr(thing if is_named else type(thing), "__module__", "")))


def file_of(thing: object) -> str:
    # A lazy module would load something to answer for an attribute that it lacks.
    return str(getattr(module_of(thing), "__dict__", {}).get("__file__") or "")


def missing_name(error: BaseException) -> tuple[str, object]:
    """The name that `error` is for want of, and what lacks it."""
    if isinstance(error, ModuleNotFoundError):
        return error.name or "", sys.modules.get((error.name or "").rpartition(".")[0])
    quoted = re.findall(r"'([\w.]+)'", str(error))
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


def run_probe(statement: str) -> None:
    try:
        exec(statement, {})
    except (ImportError, AttributeError) as error:
        # Raised by the statement itself: this version lacks what the probe asks for, which is no fault.
        if len(chain_of(error)) > 1 or set(files_of(error)) - {"<string>"}:
            raise


def check_imports(check: dict[str, Any]) -> None:
    main_has_loaded = False
    for module in check["modules"]:
        try:
            importlib.import_module(module)
            main_has_loaded = main_has_loaded or re.sub(r"[-_.]+", "-", module).lower() == check["distribution"]
        except ImportError as error:
            # A module beside the main one is often a bridge to some optional package.
            if not (main_has_loaded and any(absent_distribution(link, []) for link in chain_of(error))):
                raise
        except SystemExit as stop:
            if stop.code:
                raise
    for statement in check["statements"]:
        run_probe(statement)
    check["in_script"] = True
    for module in check["script_modules"]:
        try:
            importlib.import_module(module)
        except Exception as error:
            # A script often needs an extra.
            if not any(absent_distribution(link, []) for link in chain_of(error)):
                raise
        except SystemExit:
            pass
    for number, (module, name) in enumerate(check["uses"], 1):
        check["use"] = number
        loaded = __import__(module, fromlist=[name] if name else [])
        if name and not hasattr(loaded, name):
            raise ImportError(f"cannot import name '{name}' from '{module}'", name=module)


def check_name(check: dict[str, Any]) -> None:
    """Fails only if the module is sure to lack the name."""
    module, name = check["modules"][0], check["name"].rpartition(".")[2]
    try:
        has_it = hasattr(__import__(module, fromlist=[name]), name)
    except Exception as error:
        has_it = not (isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."))
    if not has_it:
        raise AttributeError(name)


def own_module(name: str) -> Any:
    """Loads a file from beside this one, and leaves no sign of it for the checks to find."""
    sys.path.insert(0, os.path.dirname(__file__))
    try:
        return __import__(name)
    finally:
        sys.path.remove(os.path.dirname(__file__))
        sys.modules.pop(name, None)


def run(check: dict[str, Any], absent: AbsentModules) -> dict[str, Any]:
    absent.names.clear()
    outcome: dict[str, Any] = {"status": "passed"}
    try:
        if check["kind"] == "import":
            (check_name if check["name"] else check_imports)(check)
        else:
            importlib.import_module("torch")
            reason = own_module("gpu_check").run(check)
            outcome = {"status": "skipped", "errors": [reason]} if reason else outcome
    except BaseException as error:
        outcome = describe(error, list(absent.names))
    progress = ("devices", "computing", "other_target", "in_script", "use")
    return {**outcome, **{key: check.get(key) for key in progress}}


def search_first(folders: list[str]) -> None:
    """Puts the folders on the path, behind the standard library only."""
    sites = site.getsitepackages()
    standard = sys.path[: next((i for i, folder in enumerate(sys.path) if folder in sites), len(sys.path))]
    for folder in folders:
        if folder not in sys.path:
            site.addsitedir(folder)
    sys.path[:] = dict.fromkeys([*standard, *folders, *sys.path])


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    results = os.open(sys.argv[2], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    # Some packages parse the command line as they are imported.
    sys.argv[:] = ["-c"]
    search_first(plan["site_folders"])
    # Last, so that the application's files hide no package.
    sys.path += plan["application_folders"]
    graph, pulse, absent = own_module("import_graph").ImportGraph(), Pulse(plan["seconds"], results), AbsentModules()
    sys.meta_path[:] = [graph, pulse, *sys.meta_path, absent]
    if len(plan["checks"]) > 1:
        graph.watch_loaded_modules()
    # Importing makes millions of objects and little garbage; looking for it takes a fifth of the time.
    gc.set_threshold(1_000_000)

    for check in plan["checks"]:
        pulse.beat()
        outcome = run(check, absent)
        if os.getpid() != pulse.pid:
            break
        outcome.update(graph.take_trace())
        os.write(results, json.dumps(outcome, ensure_ascii=False).encode(errors="replace") + b"\n")
    # Threads and exit handlers that an import left behind are not waited for.
    os._exit(0)


if __name__ == "__main__":
    main()
