"""Finds the rwheel program that was installed with this package."""

from __future__ import annotations

import os
from importlib.metadata import files


def find_program() -> str:
    for file in files("rwheel") or []:
        if file.name in ("rwheel", "rwheel.exe"):
            return os.path.normpath(str(file.locate()))
    raise FileNotFoundError("the rwheel program is missing; install the rwheel package again")
