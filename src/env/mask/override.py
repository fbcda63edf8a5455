"""Drops the variable in override.json where it asks for kernels that torch lacks, and torch has the card's own.

Start scripts set it by the card's generation, for builds that had no kernels for the card itself.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
SITE = os.path.dirname(FOLDER)


def target_of(major: int, minor: int = 0, step: int = 0, *_: int) -> str:
    return f"gfx{major}{minor:x}{step:x}"


def cards() -> list[str]:
    """Their own targets, which the variable does not change here. WSL2 shows none."""
    root = glob.escape(os.environ.get("RWHEEL_SYSROOT") or "/")
    numbers = []
    for path in glob.glob(os.path.join(root, "sys/class/kfd/kfd/topology/nodes/*/properties")):
        with contextlib.suppress(OSError), open(path, encoding="utf-8") as file:
            numbers += [int(it) for it in re.findall(r"gfx_target_version (\d+)", file.read())]
    return [target_of(it // 10000, it // 100 % 100, it % 100) for it in numbers if it]


def is_harmful(value: str, kernels: list[str]) -> bool:
    if not re.fullmatch(r"\d+(\.\d+)*", value.strip()):
        return False
    target = target_of(*map(int, value.split(".")))
    # Another tool may have added that target's package since.
    if target in kernels or any(f"_{target}-" in name for name in os.listdir(SITE)):
        return False
    own = cards()
    return not own or any(card in kernels for card in own)


def guard(variable: str, kernels: list[str]) -> None:
    real_set = type(os.environ).__setitem__

    def guarded_set(environ: os._Environ[str], name: str, value: str) -> None:
        real_set(environ, name, value)
        if name == variable and is_harmful(value, kernels):
            # The runtime asks the C library. The program may still read back what it has set.
            os.unsetenv(name)
            if sys.stderr is not None:
                print(f"rwheel: dropped {name}={value}, as this torch has no kernels for it", file=sys.stderr)

    # The runtime starts at the first use of a GPU, so a program may still set the variable after the import.
    type(os.environ).__setitem__ = guarded_set  # type: ignore[method-assign]
    if variable in os.environ:
        os.environ[variable] = os.environ[variable]


def apply() -> None:
    # torch must load whatever has become of this file.
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        with open(os.path.join(FOLDER, "override.json"), encoding="utf-8") as file:
            known = json.load(file)
        if os.environ.get("RWHEEL_GPU_OVERRIDE") != "keep" and os.path.isdir(os.path.join(SITE, known["torch"])):
            guard(known["variable"], known["kernels"])
