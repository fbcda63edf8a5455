"""Written by rwheel. Before torch loads, it sets the variables with which torch gets the card that it is for.

Every start of Python runs this file, so the work is in choice.py and override.py.
"""

import os
import sys


def note_start() -> None:
    """Children inherit the note, since they cannot tell what their parent has set from what the user has."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        os.environ["RWHEEL_GPU_UNCHOSEN"] = "1"


class Trigger:
    """A finder that finds nothing. It waits for the import, so that a program can still choose a GPU itself."""

    has_fired = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in ("torch", "rocm_sdk") and not self.has_fired:
            caller = sys._getframe(1).f_back
            # importlib.util.find_spec only asks whether it is installed.
            if caller is None or caller.f_code.co_name != "find_spec":
                self.has_fired = True
                # An override changes the names by which the mask knows the cards.
                for part in ("override", "choice"):
                    if os.path.exists(os.path.join(os.path.dirname(__file__), f"{part}.py")):
                        __import__(f"{__name__}.{part}", fromlist=["apply"]).apply()


sys.meta_path.insert(0, Trigger())
