"""Tells whether a check relies on modules that were loaded before it began, and that it would not have loaded by then.

Such a check reads a late name: one that a module got from a submodule's loading or from another package, or a variable
that another package set.
"""

from __future__ import annotations

import builtins
import os
import sys

from import_graph import STANDARD, ImportGraph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

Module = type(sys)


class Reliance:
    """What is loaded when this is made counts as every check's own."""

    def __init__(self, graph: ImportGraph) -> None:
        self.graph, self.given = graph, set(sys.modules)
        #: What each module imported as it loaded. Unlike a trace it errs on the short side.
        self.imports: dict[str, set[str]] = {}
        #: The modules that a Python of its own would have by now.
        self.reached = set(self.given)
        self.on_reach: dict[str, Callable[[str], None]] = {}
        self.has_relied = False
        #: What each module had when it was loaded, and what has been accounted for since.
        self.known_names: dict[str, set[str]] = {}
        #: For each module's late names, the module whose loading put them there.
        self.providers: dict[str, dict[str, str]] = {}
        self.classes: dict[str, type] = {}
        self.variables = dict(os.environ)
        self.late_variables: dict[str, str] = {}
        graph.loaded_at_start |= graph.asked_in_check
        self.account_for("")
        self.watch_imports()
        self.watch_variables()
        self.account_for("")

    def note_import(self, caller: FrameType, names: list[str]) -> None:
        if names[0].partition(".")[0] not in STANDARD or names[0].startswith("distutils"):
            self.graph.note(caller, names)
        frame: FrameType | None = caller
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if frame:
            self.imports.setdefault(str(frame.f_globals.get("__name__")), set()).update(names)
        for name in names:
            module = None if name in self.known_names else sys.modules.get(name)
            if type(module) is Module and not getattr(vars(module).get("__spec__"), "_initializing", False):
                self.known_names[name] = set(vars(module))
        while names:
            if (name := names.pop()) not in self.reached:
                self.reached.add(name)
                names += [name.rpartition(".")[0], *self.imports.get(name, ())] if name else []
                if name in self.on_reach:
                    self.on_reach[name](name)

    def watch_imports(self) -> None:
        """No finder hears of a module that is loaded already."""
        real_import = builtins.__import__

        def watched_import(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            module = real_import(name, globals, locals, fromlist, level)
            if level:
                name = getattr(module, "__name__", "")
            parts = filter(sys.modules.__contains__, [f"{name}.{part}" for part in fromlist or ()])
            self.note_import(sys._getframe(1), [name, *parts])
            return module

        def watched(function: Callable[[str, Any], Any], note: Callable[[FrameType, list[str]], object]) -> Any:
            def call(name: str, package: str | None = None) -> Any:
                found = function(name, package)
                note(sys._getframe(1), [util.resolve_name(name, package)])
                return found

            return call

        builtins.__import__ = watched_import
        import importlib
        from importlib import util

        importlib.import_module = watched(importlib.import_module, self.note_import)
        util.find_spec = watched(util.find_spec, self.graph.note)

    def watch_variables(self) -> None:
        real_get = type(os.environ).__getitem__

        def watched_get(environ: Any, name: Any) -> Any:
            provider = self.late_variables.get(name)
            # A copy of them all reads each.
            if provider and sys._getframe(1).f_code.co_name not in ("__iter__", "copy", "surroundings"):
                self.has_relied = self.has_relied or provider not in self.reached
            return real_get(environ, name)

        type(os.environ).__getitem__ = watched_get  # type: ignore[method-assign]

    def account_for(self, provider: str) -> None:
        """Puts the names that have appeared since the last call down to `provider`."""
        earlier, self.variables = self.variables, dict(os.environ)
        self.late_variables.update({name: provider for name, it in self.variables.items() if earlier.get(name) != it})
        for name, module in list(sys.modules.items()):
            if type(module) in (Module, self.classes.get(name)):
                names = set(vars(module))
                for late in names - self.known_names.get(name, names):
                    self.providers.setdefault(name, {})[late] = provider
                self.known_names[name] = names
        for name, module in list(sys.modules.items()):
            parent, _, child = name.rpartition(".")
            # Compiled code makes its submodules itself, and no finder is asked for those.
            is_late = name not in self.given and name in self.graph.probers and name not in self.imports.get(parent, ())
            if is_late and child in self.known_names.get(parent, ()):  # noqa: SIM102
                if getattr(sys.modules.get(parent), "__dict__", {}).get(child) is module:
                    self.providers.setdefault(parent, {})[child] = name

    def begin_check(self) -> None:
        self.graph.asked_in_check.clear()
        self.reached, self.has_relied = set(self.given), False
        for name, providers in self.providers.items():
            if providers and type(module := sys.modules.get(name)) is Module:
                module.__class__ = self.classes[name] = type("module", (Module,), {"__slots__": ()})
            watcher = self.classes.get(name)
            for late, provider in providers.items() if type(sys.modules.get(name)) is watcher else ():
                if not late.startswith("__"):
                    setattr(watcher, late, LateName(self, late, provider))

    def has_loaded(self, modules: list[str]) -> bool:
        """Then their own check would do nothing, and they have loaded after who knows what."""
        return any(name in sys.modules and name not in self.given for name in modules)


class LateName:
    """Stands before a module's own entry until a check first uses it."""

    def __init__(self, reliance: Reliance, name: str, provider: str) -> None:
        self.reliance, self.name, self.provider = reliance, name, provider

    def retire(self, module: object) -> None:
        if self.name in vars(type(module)):
            delattr(type(module), self.name)

    def __get__(self, module: object, owner: object = None) -> object:
        if module is None:
            return self
        self.retire(module)
        is_being_imported = sys._getframe(1).f_code.co_name == "_handle_fromlist" and self.provider.endswith(
            f".{self.name}"
        )
        if self.name in vars(module) and not is_being_imported and self.provider not in self.reliance.reached:
            try:
                # A lazy module would have supplied it.
                return vars(module)["__getattr__"](self.name)
            except Exception:
                self.reliance.has_relied = True
        return getattr(module, self.name)

    def __set__(self, module: object, value: object) -> None:
        self.retire(module)
        setattr(module, self.name, value)

    def __delete__(self, module: object) -> None:
        self.retire(module)
        delattr(module, self.name)
