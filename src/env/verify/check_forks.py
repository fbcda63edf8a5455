"""Gives each import check a process of its own, and yet loads torch once.

A check starts in a fork of the bare interpreter. If it comes to import torch it stops: it has shown that it needs
torch, and that it gets so far without. Those that stopped start again in forks of a process that has loaded it. One
that could make torch load differently goes on by itself. numpy and transformers may be such stops on the way to torch.

The way to a later base is too long for each check to show it. So when one comes to such a base, that is loaded for the
rest too. Their results stand only if they come to it as well, and have relied on nothing of it before.

The forks of one base run side by side. Those of the bare interpreter take turns, so that a hang can be put down to one.
So do, in a second run, any that have had a file in the scratch folders which may have been another's.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import faulthandler
import os
import sys

from check_reliance import Reliance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    from check import Checker

    Check = dict[str, Any]

#: What is slow to load and may come before torch, in the order in which they are tried.
EARLIER_BASES = ("numpy", "transformers")
#: The modules beyond torch that take seconds to load, and that many packages import.
LATER_BASES = ("torch._dynamo", "transformers", "transformers.modeling_utils")
#: torch._dynamo sets the first itself, and OpenCV the others. The loader reads its path only as a process starts.
IDLE_VARIABLES = ("TORCHINDUCTOR_CACHE_DIR", "LD_LIBRARY_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")


def shared_libraries() -> set[str]:
    """The packages' own, which torch could get in place of its copies. Those in `.libs` have unique names."""
    if not os.path.exists("/proc/self/maps"):
        return set()
    with open("/proc/self/maps", "rb") as file:
        paths = {line.rpartition(b"-packages/")[2] for line in file if b"-packages/" in line and b".libs/" not in line}
    return {os.fsdecode(path) for path in paths if os.path.basename(path).startswith(b"lib")}


def surroundings() -> object:
    """What the loading of a base depends on, besides its files."""
    variables = {**os.environ, **dict.fromkeys(IDLE_VARIABLES)}
    return variables, sys.path[:3], sys.meta_path[0], sys.getdlopenflags(), shared_libraries()


def loading_modules() -> list[str]:
    frame, names = sys._getframe(), []
    while frame := frame.f_back:  # type: ignore[assignment]
        if frame.f_code.co_name == "<module>":
            names.append(str(frame.f_globals.get("__name__")))
    return [name for name in names if name.partition(".")[0] not in ("__main__", "torch", "transformers")]


def write_note(path: str, words: list[str]) -> None:
    with open(path, "wb") as file:
        file.write(" ".join(words).encode())


def read_note(path: str) -> list[str] | None:
    try:
        with open(path, "rb") as file:
            return file.read().decode().split()
    except FileNotFoundError:
        return None


class Stop:
    """The first finder on sys.meta_path. At the import of a base it writes each of the notes, and ends the process."""

    def __init__(self, bases: Iterable[str], notes: list[str]) -> None:
        self.bases, self.notes, self.pid = set(bases), notes, os.getpid()
        sys.meta_path.insert(0, self)
        self.at_start = surroundings()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        caller = sys._getframe(1).f_back if name in self.bases and os.getpid() == self.pid else None
        # importlib.util.find_spec only asks whether it is installed.
        if caller and caller.f_code.co_name == "_find_and_load_unlocked" and surroundings() == self.at_start:
            for note in self.notes:
                write_note(note, [name, *loading_modules()])
            os._exit(0)


def start_fork(work: Callable[..., None], *arguments: object) -> set[int]:
    # A fork would lack the threads that a program has, so such a check is left to be run alone.
    if _thread._count():
        return set()
    # The timer's thread would be missing there.
    faulthandler.cancel_dump_traceback_later()
    child = os.fork()
    if child == 0:
        try:
            os.setpgid(0, 0)
            work(*arguments)
        finally:
            os._exit(0)
    return {child}


def wait_for_forks(running: set[int], down_to: int = 0) -> None:
    while len(running) > down_to:
        if (child := os.wait()[0]) in running:
            running.remove(child)
            try:  # noqa: SIM105
                os.killpg(child, _signal.SIGKILL)
            except OSError:
                pass


def in_fork(work: Callable[..., None], *arguments: object) -> None:
    wait_for_forks(start_fork(work, *arguments))


class Forks:
    def __init__(self, checker: Checker, at_once: int, folder: str, shares_standard: bool) -> None:
        self.checker, self.at_once, self.folder = checker, at_once, folder
        self.shares_standard = shares_standard
        #: The later bases that this process has loaded.
        self.bases: list[str] = []
        self.reliance: Reliance | None = None

    def run(self, checks: list[Check], torch_follows: bool) -> None:
        """It may leave torch loaded in this process, and nothing else."""
        waiting: list[Check] = []
        for check in checks:
            # The last gains nothing by stopping if no other has.
            may_stop = waiting or torch_follows or check is not checks[-1]
            in_fork(self.run_one, check, [*EARLIER_BASES, "torch"] if may_stop else [], True)
            waiting += [check] if self.has_stopped(check) else []
        for place, base in enumerate(EARLIER_BASES, 1):
            if early := [check for check in waiting if check["base"] == base]:
                in_fork(self.run_from_earlier, base, early, [*EARLIER_BASES[place:], "torch"])
                waiting = [check for check in waiting if check not in early or self.has_stopped(check)]
        if waiting:
            self.run_from_here(self.load("torch", waiting))

    def note_of(self, check: Check, kind: str = "stop") -> str:
        return os.path.join(self.folder, f"{kind}-{check['number']}")

    def has_stopped(self, check: Check) -> bool:
        if note := read_note(self.note_of(check)):
            os.remove(self.note_of(check))
            check["base"] = note[0]
            check.setdefault("loading", []).extend(note[1:])
        return bool(note)

    def run_one(self, check: Check, stops: Iterable[str], is_bare: bool = False, has_company: bool = False) -> None:
        """After a later base, notes the bases that it must start without, which are none if its result stands."""
        self.checker.log.begin(check, follows_load=not is_bare)
        if not has_company:
            self.checker.scratch.sweep()
        Stop(stops, [self.note_of(check)])
        outcome, unfit = self.watch(check, self.reliance) if self.reliance else (self.checker.outcome_of(check), [])
        if has_company and self.checker.scratch.leftovers():
            write_note(self.note_of(check, "crowded"), ["again"])
            return
        if self.reliance:
            write_note(self.note_of(check, "unfit"), unfit)
        if not unfit:
            self.checker.tell(outcome, is_alone=is_bare and not self.shares_standard)

    def watch(self, check: Check, reliance: Reliance) -> tuple[dict[str, Any], list[str]]:
        at_start, unfit = surroundings(), set(self.bases)

        def on_reach(base: str) -> None:
            if surroundings() == at_start:
                unfit.discard(base)

        reliance.on_reach = dict.fromkeys(self.bases, on_reach)
        outcome = self.checker.outcome_of(check)
        return outcome, self.bases if reliance.has_relied else list(unfit)

    def load(self, base: str, checks: list[Check]) -> list[Check]:
        """Returns those that may start from it."""
        self.checker.log.begin(checks[0], follows_load=base != "torch")
        self.checker.scratch.sweep()
        try:
            __import__(base)
        except BaseException:
            return []
        self.checker.scratch.adopt()
        # In a program, a base that imports the module that is importing it would find that half made.
        return [check for check in checks if not any(name in sys.modules for name in check["loading"])]

    def run_from_earlier(self, base: str, checks: list[Check], stops: list[str]) -> None:
        stop = Stop(stops, [self.note_of(check) for check in checks])
        checks = self.load(base, checks)
        may_stop = surroundings() == stop.at_start
        sys.meta_path.remove(stop)
        self.run_side_by_side(checks, stops if may_stop else [])

    def run_side_by_side(self, checks: list[Check], stops: Iterable[str], until_stop: bool = False) -> list[Check]:
        """Returns those that it has not started."""
        running: set[int] = set()
        started, has_company = 0, min(len(checks), self.at_once) > 1
        while started < len(checks):
            wait_for_forks(running, self.at_once - 1)
            if self.checker.scratch.leftovers():
                wait_for_forks(running)
                self.checker.scratch.sweep()
            if until_stop and any(read_note(self.note_of(it)) for it in checks[:started]):
                break
            running |= start_fork(self.run_one, checks[started], stops, False, has_company)
            started += 1
        wait_for_forks(running)
        for check in checks[:started]:
            if read_note(self.note_of(check, "crowded")):
                os.remove(self.note_of(check, "crowded"))
                in_fork(self.run_one, check, stops)
        return checks[started:]

    def run_from_here(self, checks: list[Check]) -> None:
        later = self.run_side_by_side(checks, LATER_BASES, until_stop=True) if len(checks) > 1 else checks
        left = [*filter(self.has_stopped, checks), *later]
        if len(left) > 1:
            # With torch, transformers nearly always leads on to the first, and the way there is long.
            base = left[0]["base"] if LATER_BASES[0] in sys.modules else LATER_BASES[0]
            in_fork(self.run_from_later, base, left)
            left = list(filter(self.must_start_again, left))
        self.run_side_by_side(left, ())

    def must_start_again(self, check: Check) -> bool:
        """From here, after its turn in a fork of a later base."""
        unfit = read_note(self.note_of(check, "unfit"))
        return unfit != [] and not set(unfit or ()) & set(self.bases) and self.may_start(check)

    def may_start(self, check: Check) -> bool:
        """To import a module within a base is to load that base first."""
        bases = tuple(f"{base}." for base in self.bases)
        outside = [module for module in check["modules"] if not f"{module}.".startswith(bases)]
        return not (self.reliance and self.reliance.has_loaded(outside))

    def run_from_later(self, base: str, checks: list[Check]) -> None:
        self.reliance = self.reliance or Reliance(self.checker.graph)
        checks = self.load(base, checks)
        self.bases.append(base)
        self.reliance.account_for(base)
        self.reliance.begin_check()
        self.run_from_here(list(filter(self.may_start, checks)))
