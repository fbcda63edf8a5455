"""Written by rwheel. Before torch loads, it hides the GPUs that this environment's torch is not for.

RWHEEL_GPU_MASK=off switches it off. Every start of Python runs this file, so the work is in choice.py.
"""

import sys


class Trigger:
    """A finder that finds nothing. It waits for the import, so that a program can still choose a GPU itself."""

    has_fired = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in ("torch", "rocm_sdk") and not self.has_fired:
            caller = sys._getframe(1).f_back
            # importlib.util.find_spec only asks whether it is installed.
            if caller is None or caller.f_code.co_name != "find_spec":
                self.has_fired = True
                __import__(f"{__name__}.choice", fromlist=["apply"]).apply()


sys.meta_path.insert(0, Trigger())
