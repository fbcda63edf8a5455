"""Runs import and GPU checks, each as a Python of its own would: check.py PLAN LOG.

check_watch.h describes the log. A check that gets no result there is run again by rwheel, alone.
"""

# ruff: noqa: E402

from __future__ import annotations

import sys

LOADED_AT_START = set(sys.modules)

import faulthandler
import gc
import json
import os
import re
import site
import time

sys.path.insert(0, os.path.dirname(__file__))

from check_failure import absent_beside_name, absent_distribution, chain_of, describe, files_of, has_name
from check_files import Guard, Scratch, renew_damaged_bytecode, watch_files
from check_forks import Forks
from check_reliance import Reliance
from check_standard import StandardModules, is_worth_it
from import_graph import ImportGraph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AbsentModules:
    """The last finder on sys.meta_path, so it sees each module that was looked for in vain."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self.names.append(name)


class Log:
    """Also a finder on sys.meta_path, which tells rwheel that modules are still loading, so that a slow disk is not
    taken for a hang. When they stop, it prints where, which needs no interpreter lock."""

    def __init__(self, path: str, seconds: int) -> None:
        self.file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.seconds = seconds
        self.pid = 0
        self.last_beat = 0.0

    def write(self, line: str) -> None:
        os.write(self.file, line.encode(errors="replace") + b"\n")

    def begin(self, check: dict[str, Any], follows_load: bool = False) -> None:
        self.pid = os.getpid()
        self.beat(f"{check['number']}{' forked' if follows_load else ''}")

    def beat(self, line: str = "") -> None:
        self.last_beat = time.monotonic()
        faulthandler.dump_traceback_later(self.seconds * 0.8, file=2)
        self.write(line)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # A child that an import has forked has no timer thread, and would wait for ever for it to stop.
        if time.monotonic() - self.last_beat > self.seconds / 10 and os.getpid() == self.pid:
            self.beat()


def run_probe(statement: str) -> None:
    try:
        exec(statement, {})
    except (ImportError, AttributeError) as error:
        # Raised by the statement itself: this version lacks what the probe asks for, which is no fault.
        if len(chain_of(error)) > 1 or set(files_of(error)) - {"<string>"}:
            raise


def absent_in(error: BaseException) -> set[str]:
    return {absent_distribution(link, []).partition(".")[0] for link in chain_of(error)} - {""}


def check_imports(check: dict[str, Any]) -> None:
    main_has_loaded = False
    for module in check["modules"]:
        try:
            __import__(module)
            main_has_loaded = main_has_loaded or re.sub(r"[-_.]+", "-", module).lower() == check["distribution"]
        except ImportError as error:
            # A module beside the main one is often a bridge to some optional package.
            if not (main_has_loaded and absent_in(error)):
                raise
        except SystemExit as stop:
            if stop.code:
                raise
    for statement in check["statements"]:
        run_probe(statement)
    check["in_script"] = True
    for number, (module, name) in enumerate(check["uses"], 1):
        check["use"] = number
        loaded = __import__(module, fromlist=[name.partition(".")[0].partition("(")[0]] if name else [])
        if name and not has_name(loaded, name):
            raise ImportError(f"cannot import name '{name}' from '{module}'", name=module)
    check["use"] = 0
    for module in check["script_modules"]:
        try:
            __import__(module)
        except Exception as error:
            # A script often needs an extra, and may go on to use a name that it imports only if that is there.
            absent = absent_in(error) | absent_beside_name(error)
            if not (check["lacks_extra"] and absent - set(check["expected_modules"])):
                raise
        except SystemExit:
            pass


def check_name(check: dict[str, Any]) -> None:
    """Fails only if the module is sure to lack the name."""
    module = check["modules"][0]
    name = check["name"][len(module) + 1 :] if check["name"].startswith(f"{module}.") else check["name"]
    try:
        has_it = has_name(__import__(module, fromlist=[name.partition(".")[0].partition("(")[0]]), name)
    except Exception as error:
        has_it = not (isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."))
    if not has_it:
        raise AttributeError(name)


def check_gpu(check: dict[str, Any]) -> str:
    __import__("torch")
    sys.path.insert(0, os.path.dirname(__file__))
    try:
        import gpu_check
    finally:
        sys.path.remove(os.path.dirname(__file__))
    return gpu_check.run(check)


class Checker:
    def __init__(self, log: Log, guard: Guard, scratch: Scratch) -> None:
        self.guard, self.scratch = guard, scratch
        self.log, self.graph, self.absent = log, ImportGraph(), AbsentModules()
        sys.meta_path[:] = [self.graph, log, *sys.meta_path, self.absent]

    def outcome_of(self, check: dict[str, Any]) -> dict[str, Any]:
        self.absent.names.clear()
        self.guard.has_written = False
        outcome: dict[str, Any] = {"status": "passed"}
        try:
            if check["kind"] == "import":
                (check_name if check["name"] else check_imports)(check)
            elif reason := check_gpu(check):
                outcome = {"status": "skipped", "errors": [reason]}
        except BaseException as error:
            outcome = describe(error, list(self.absent.names))
        if os.getpid() != self.log.pid:
            os._exit(0)
        progress = ("number", "devices", "computing", "other_target", "in_script", "use")
        trace = self.graph.take_trace(check["modules"] + check["script_modules"])
        writes = {"wrote": self.guard.has_written, "saw_writes": os.path.exists(self.guard.folder)}
        return {**outcome, **{key: check.get(key) for key in progress}, **trace, **writes}

    def tell(self, outcome: dict[str, Any], is_alone: bool) -> None:
        """No package is blamed for what another did to the interpreter."""
        if is_alone or outcome["status"] != "raised":
            self.log.write(json.dumps(outcome, ensure_ascii=False))

    def run_together(self, checks: list[dict[str, Any]]) -> None:
        """Where there is no fork."""
        reliance = Reliance(self.graph)
        for check in checks:
            if not reliance.has_loaded(check["modules"]):
                self.log.begin(check)
                self.scratch.sweep()
                preloaded = [name for name in list(sys.modules) if "." not in name]
                reliance.begin_check()
                outcome = self.outcome_of(check)
                if not reliance.has_relied:
                    self.tell({**outcome, "preloaded": preloaded}, is_alone=False)
                reliance.account_for(next(iter(check["modules"]), ""))


def forget_own_modules() -> None:
    """`import importlib` must not give a check `importlib.util` because the checker has loaded that."""
    sys.path.remove(os.path.dirname(__file__))
    for name in set(sys.modules) - LOADED_AT_START - set(sys.builtin_module_names):
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        if parent in LOADED_AT_START:
            vars(sys.modules[parent]).pop(child, None)


def search_first(folders: list[str]) -> None:
    """Puts the folders on the path, behind the standard library only."""
    sites = site.getsitepackages()
    standard = sys.path[: next((i for i, folder in enumerate(sys.path) if folder in sites), len(sys.path))]
    for folder in folders:
        if folder not in sys.path:
            site.addsitedir(folder)
    sys.path[:] = dict.fromkeys([*standard, *folders, *sys.path])


def load_ahead(modules: list[str]) -> None:
    """Only for what numba then has in its cache. The packages above a module would load all before it first."""
    from glob import escape, glob
    from importlib.util import find_spec, module_from_spec

    # rwheel has lowered only the priority of this process's supervisor.
    if hasattr(os, "nice"):
        os.nice(19)
    for module in modules:
        try:
            for dot in re.finditer(r"\.", module):
                package = module[: dot.start()]
                if package not in sys.modules and (spec := find_spec(package)):
                    sys.modules[package] = module_from_spec(spec)
            folder, name = os.path.split(os.path.splitext(getattr(find_spec(module), "origin", ""))[0])
            # The checks have come this far.
            if module not in sys.modules and glob(escape(os.path.join(folder, "__pycache__", name)) + ".*.nbi"):
                return
            __import__(module)
        except Exception:
            continue


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    log_path = sys.argv[2]
    log = Log(log_path, plan["seconds"])
    checks = [{**check, "number": number} for number, check in enumerate(plan["checks"])]
    imports = [check for check in checks if check["kind"] == "import" and len(checks) > 1]
    forget_own_modules()
    # Some packages parse the command line as they are imported.
    sys.argv[:] = ["-c"]
    search_first(plan["site_folders"])
    # Last, so that the application's files hide no package.
    sys.path += plan["application_folders"]
    shares_standard = hasattr(os, "fork") and is_worth_it(len(imports))
    if shares_standard:
        sys.meta_path.insert(0, StandardModules())  # type: ignore[arg-type]
    checker = Checker(log, Guard(plan["guard"], plan["scratch"]["folders"]), Scratch(plan["scratch"]))
    watch_files(checker.guard, plan["site_folders"], checker.graph.note)
    renew_damaged_bytecode()
    # Importing makes millions of objects and little garbage; looking for it takes a fifth of the time.
    gc.set_threshold(1_000_000)

    if "ahead" in plan:
        load_ahead(plan["ahead"])
    elif imports and not hasattr(os, "fork"):
        checker.run_together(imports)
    elif imports:
        Forks(checker, plan["forks"], os.path.dirname(log_path), shares_standard).run(
            imports, torch_follows=len(imports) < len(checks)
        )
    # A GPU's runtime does not survive a fork.
    for check in checks[len(imports) :]:
        log.begin(check)
        checker.tell(checker.outcome_of(check), is_alone=len(checks) == 1)
    log.write("end")
    # Threads and exit handlers that an import left behind are not waited for.
    os._exit(0)


if __name__ == "__main__":
    main()
