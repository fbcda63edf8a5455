"""Supplies names that torch or torchvision has moved. It is a package of its own, which `rwheel uninstall` removes."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

ALIAS: dict[str, Any] = {}


def find(place: str) -> object:
    module, _, name = place.partition(":")
    __import__(module)
    return getattr(sys.modules[module], name) if name else sys.modules[module]


def supply(module: ModuleType) -> None:
    """Nothing that it has is replaced."""
    names = dict(vars(find(ALIAS["like"]))) if ALIAS["like"] else {}
    for entry in ALIAS["names"]:
        name, _, places = entry.partition("=")
        things = tuple(map(find, places.split(",")))
        names[name] = things if len(things) > 1 else things[0]
    if ALIAS["model_urls"]:
        kinds = {name[:-8].lower(): it for name, it in vars(module).items() if name.endswith("_Weights")}
        names["model_urls"] = {name: it[ALIAS["model_urls"]].url for name, it in kinds.items()}
    for name, thing in names.items():
        if not name.startswith("__"):
            vars(module).setdefault(name, thing)


class Loader:
    """Stands in for the real one, if there is one, until the module runs."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        if self.real is not None:
            module.__loader__ = module.__spec__.loader = self.real
            self.real.exec_module(module)
        supply(module)


class Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if name not in ALIAS["modules"]:
            return None
        from importlib.machinery import ModuleSpec, PathFinder

        spec: Any = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = Loader(spec.loader)
        return spec  # type: ignore[no-any-return]


sys.meta_path.insert(0, Finder)
