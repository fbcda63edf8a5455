"""Loads the common modules of the standard library once for many forks, and yet shows none before it is imported.

Each is hidden until then. Its import brings the modules that its loading brought, as in a Python of its own.
"""

from __future__ import annotations

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

COMMON = (
    "typing dataclasses logging pathlib json datetime decimal tempfile subprocess ctypes uuid platform "
    "importlib.metadata importlib.resources urllib.request asyncio"
)
#: It runs under the module's name, so that its imports are put down to that.
REPEAT = compile("for call in calls: __import__(*call)", __file__, "exec")


def is_worth_it(forks: int) -> bool:
    """conda's modules load libraries of its own, which a package could then find only for their being loaded."""
    return forks >= 10 and not os.path.isdir(os.path.join(sys.base_prefix, "conda-meta"))


class StandardModules:
    """A finder on sys.meta_path, and a loader."""

    def __init__(self) -> None:
        self.first_folder = sys.path[0]
        #: For each module, what its loading asked of `__import__`, and what it put in `sys.modules` itself.
        self.calls: dict[str, list[tuple[Any, ...]]] = {}
        self.entries: dict[str, dict[str, ModuleType]] = {}
        self.load()
        self.specs = {name: sys.modules[name].__spec__ for name in self.calls if name in self.entries.get(name, ())}
        for name in self.specs:
            parent, _, child = name.rpartition(".")
            if parent and vars(sys.modules[parent]).get(child) is sys.modules[name]:
                delattr(sys.modules[parent], child)
        for entries in self.entries.values():
            for name in entries:
                del sys.modules[name]

    def load(self) -> None:
        machinery: Any = sys.modules["_frozen_importlib"]
        real_import, real_load = builtins.__import__, machinery._load_unlocked
        loading, seen = [""], set(sys.modules)

        def note_entries() -> None:
            for name in sys.modules.keys() - seen:
                seen.add(name)
                self.entries.setdefault(loading[-1], {})[name] = sys.modules[name]

        def noted_load(spec: ModuleSpec) -> object:
            note_entries()
            loading.append(spec.name)
            try:
                return real_load(spec)
            finally:
                note_entries()
                self.calls.setdefault(loading.pop(), [])

        def noted_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            module = real_import(name, globals, locals, fromlist, level)
            self.calls.setdefault(loading[-1], []).append((name, globals, None, fromlist, level))
            return module

        builtins.__import__, machinery._load_unlocked = noted_import, noted_load
        for name in COMMON.split():
            try:  # noqa: SIM105
                real_import(name)
            except Exception:
                pass
        builtins.__import__, machinery._load_unlocked = real_import, real_load
        # One that failed has gone again.
        self.entries = {name: it for name, it in self.entries.items() if name in sys.modules}

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        # A folder that is put first may have a module of the same name.
        if sys.path[:1] != [self.first_folder]:
            self.specs.clear()
        spec = self.specs.get(name)
        caller = sys._getframe(1).f_back if spec else None
        if spec and caller and caller.f_code.co_name == "_find_and_load_unlocked":
            return type(spec)(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.entries[spec.name][spec.name]

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__spec__ = self.specs.pop(name)
        sys.modules.update(self.entries[name])
        # A submodule's import sets its name, which the package may have given to something else afterwards.
        names = dict(vars(module))
        exec(REPEAT, {"__name__": name, "calls": self.calls[name]})
        vars(module).update(names)
