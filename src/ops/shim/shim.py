"""Hands `pip`, `python -m pip`, `python -m uv` and `python -m rwheel` to rwheel.

`rwheel shim install` put this module here, and `rwheel shim remove` takes it away. rwheel-stand-in.pth calls
`intercept` as Python starts, so pip's and uv's own files stay as they are, and may be upgraded and imported freely.
"""

import os
import sys

PROGRAM = os.path.normpath(os.path.join(os.path.dirname(__file__), "@PROGRAM@"))
TOOLS = {"pip": "pip", "pip.__main__": "pip", "uv": "uv", "rwheel": "rwheel"}


def run(tool: str) -> None:
    """Returns only if rwheel is gone, so that the real tool can take over."""
    if not os.path.isfile(PROGRAM):
        print(f"warning: {PROGRAM} is missing; run `rwheel shim install` again", file=sys.stderr)
        return
    # Python has put the current folder, or the script's, first; pip does not look there either.
    skipped = 0 if getattr(sys.flags, "safe_path", sys.flags.isolated) else 1
    os.environ["RWHEEL_SYS_PATH"] = os.pathsep.join(sys.path[skipped:])
    command = [PROGRAM, "stand-in", tool, sys.executable, *sys.argv[1:]]
    if sys.platform != "win32":
        os.execv(PROGRAM, command)
    else:
        # There exec returns to the caller at once, without the exit status. Ctrl-C reaches rwheel by itself.
        import signal
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)
        os._exit(subprocess.call(command))


def pip() -> int:
    """The entry point of the `pip` scripts, where the real pip has none."""
    run("pip")
    return 2


class MainModuleWatcher:
    """A finder that finds nothing. At start-up Python has not yet said which module `-m` names; it tells finders."""

    watching = True

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        frame = sys._getframe().f_back if cls.watching else None
        while frame is not None and frame.f_code.co_name != "_run_module_as_main":
            frame = frame.f_back
        if frame is not None:
            cls.watching = False
            tool = TOOLS.get(frame.f_locals.get("mod_name", ""))
            if tool is not None:
                run(tool)


class PipImportWatcher:
    """The same for the real pip's scripts. By the time that they import it, Python has its whole path."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pip":
            run("pip")


def intercept() -> None:
    started = sys.argv[0]
    name = os.path.basename(started).lower().replace(".exe", "")
    if started == "-m" and MainModuleWatcher not in sys.meta_path:
        sys.meta_path.insert(0, MainModuleWatcher)
    elif name.rstrip("0123456789.") == "pip" and os.path.isfile(started) and PipImportWatcher not in sys.meta_path:
        sys.meta_path.insert(0, PipImportWatcher)
