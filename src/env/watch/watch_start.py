"""Has a Python that ends in an exception describe it for `rwheel run`, which gives it this file as `sitecustomize`.

Any Python that the program starts loads it, so it imports nothing new until there is a failure.
"""

import atexit
import os
import sys

FOLDER = os.path.dirname(__file__)
TAKEN = []  # type: list[str]


def report() -> None:
    error = getattr(sys, "last_value", None)
    if error is None or hasattr(sys, "ps1") or isinstance(error, KeyboardInterrupt):
        return
    # The program's own folder may have a module of any name.
    sys.path[:] = [FOLDER, os.path.dirname(os.__file__), *sys.path]
    try:
        __import__("program_failure").record(error, os.path.join(FOLDER, "failures"), bool(TAKEN))
    except Exception:
        return


def watch_input() -> None:
    """What is taken from a pipe cannot be given to the program again."""
    raw = getattr(getattr(sys.stdin, "buffer", None), "raw", None)

    def watch(name: str) -> None:
        def read(*arguments: object) -> object:
            result = getattr(type(raw), name)(raw, *arguments)
            if result:
                delattr(raw, name)
                TAKEN.append(name)
            return result

        setattr(raw, name, read)

    if raw is not None and not raw.isatty() and not raw.seekable():
        watch("readinto")
        watch("readall")


def make_way() -> None:
    """For the `sitecustomize` that this one hides."""
    sys.path[:] = [it for it in sys.path if it != FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


atexit.register(report)
watch_input()
make_way()
