"""Notes what each module asks for, so that a check's trace is whole even where another check had loaded it first.

A trace is a set of words, which import_records.h describes.
"""

from __future__ import annotations

import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Iterable, Iterator

STANDARD = {"__main__", "importlib", "_frozen_importlib", *getattr(sys, "stdlib_module_names", ())}
CHECKER = {"check_files", "check_forks", "check_reliance", "check_standard", __name__}
GROUP = re.compile(r"\w+(\.\w+)+")


def words_for_listing(frame: FrameType) -> list[str]:
    """What a listing of all distributions depends on, told from the calls that led to it."""
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("importlib"):
        if frame.f_code.co_name == "packages_distributions":
            return []
        if frame.f_code.co_name == "entry_points":
            # A caller that takes all groups goes on to select one, and nearly always spells out its name.
            spelled = [it for it in frame.f_back.f_code.co_consts if isinstance(it, str) and GROUP.fullmatch(it)]
            group = frame.f_locals.get("params", {}).get("group")
            return [f"plugin:{it}" for it in ([group] if group else spelled or [""])]
        frame = frame.f_back
    return ["*"]


class ImportGraph:
    """The first finder on sys.meta_path. It finds nothing, and so sees all that is looked for."""

    def __init__(self) -> None:
        self.asked_by: dict[str, set[str]] = {}
        self.asked_in_check: set[str] = set()
        self.loaded_at_start = set(sys.modules)
        #: For each name that a finder was asked for, the modules that were loading; "" if none was.
        self.probers: dict[str, set[str]] = {}

    def note(self, frame: FrameType | None, names: Iterable[str]) -> str:
        """Counts them for the module that is loading, which it returns, and for those whose functions ask, which may
        keep the answer."""
        loading = ""
        while frame is not None and not loading:
            module = frame.f_globals.get("__name__")
            # It only notes the folders of a dozen common packages, and runs nothing of theirs.
            if module == "torch._dynamo.trace_rules" and frame.f_code.co_name == "add":
                return "torch"
            if isinstance(module, str) and module.partition(".")[0] not in STANDARD and module not in CHECKER:
                self.asked_by.setdefault(module, set()).update(names)
                if frame.f_code.co_name == "<module>" and frame.f_locals is frame.f_globals:
                    loading = module
            frame = frame.f_back
        self.asked_in_check.update(names)
        return loading

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self.probers.setdefault(name, set()).add(self.note(sys._getframe(1), [name]))

    def find_distributions(self, context: Any = None) -> Iterator[object]:
        name = getattr(context, "name", None)
        words = (
            ["distribution:" + re.sub(r"[-_.]+", "-", name).lower()] if name else words_for_listing(sys._getframe(1))
        )
        prober = self.note(sys._getframe(1), words)
        for word in words:
            self.probers.setdefault(word, set()).add(prober)
        return iter(())

    def probers_of(self, word: str, reached: set[str]) -> list[str]:
        """With the modules that loaded them, up to one of torch's; or up to "", the check itself."""
        found: set[str] = set()
        fresh = self.probers[word] & reached
        while fresh:
            found |= fresh
            others = (name for name in fresh if name.partition(".")[0] not in ("", "torch"))
            fresh = {it for name in others for it in self.probers.get(name, [""])} - found
        return sorted(found)

    def take_trace(self, modules: list[str]) -> dict[str, Any]:
        """Of the check that has just ended, with the probers of what is not loaded, and what it has loaded of the
        packages of `modules`."""
        reached: set[str] = set()
        fresh, self.asked_in_check = {*self.asked_in_check, *self.loaded_at_start}, set()
        while fresh:
            reached |= fresh
            packages = {name.rpartition(".")[0] for name in fresh if ":" not in name}
            fresh = packages.union(*(self.asked_by.get(name, ()) for name in fresh)) - reached
        words = {name if ":" in name else name.partition(".")[0] for name in reached}
        # It reads every distribution's metadata by itself.
        if "pkg_resources" in words and "pkg_resources" in sys.modules:
            words.add("*")
        trace = sorted(word for word in words if word and not (word in STANDARD and word in sys.modules))
        sought = (word for word in trace if word not in sys.modules and word in self.probers)
        reached.add("")
        probers = {word: self.probers_of(word, reached) for word in sought}
        own = {name.partition(".")[0] for name in modules}
        loaded = [name for name in reached if name.partition(".")[0] in own and name in sys.modules]
        return {"trace": trace, "probers": probers, "loaded": loaded}
