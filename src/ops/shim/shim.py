"""Hands `pip`, `python -m pip`, `python -m uv` and `python -m rwheel` to rwheel, and holds imports back while the
checks of an install are pending.

`rwheel shim install` put this module here, and `rwheel shim remove` takes it away. rwheel-stand-in.pth calls
`intercept` as Python starts, so pip's and uv's own files stay as they are, and may be upgraded and imported freely.
"""

import _imp
import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROGRAM = os.path.normpath(os.path.join(os.path.dirname(__file__), "@PROGRAM@"))
PENDING = os.path.join(os.path.dirname(PROGRAM), "pending")
HOOKED = "RWHEEL_HOOKED_SITE"
CALLERS_SITE = os.environ.get(HOOKED, "")
TOOLS = {"pip": "pip", "pip.__main__": "pip", "uv": "uv", "rwheel": "rwheel"}


def run(tool: str) -> None:
    """Returns only if rwheel is gone, so that the real tool can take over."""
    if not os.path.isfile(PROGRAM):
        print(f"warning: {PROGRAM} is missing; run `rwheel shim install` again", file=sys.stderr)
        return
    # Python has put the current folder, or the script's, first; pip does not look there either.
    skipped = 0 if getattr(sys.flags, "safe_path", sys.flags.isolated) else 1
    os.environ["RWHEEL_SYS_PATH"] = os.pathsep.join(sys.path[skipped:])
    # This Python ends here, so it is the one that started it that would have to wait for a verdict.
    os.environ[HOOKED] = CALLERS_SITE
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


def pending_since() -> int:
    """Zero if nothing is pending."""
    try:
        return os.stat(PENDING).st_mtime_ns if os.access(PENDING, os.F_OK) else 0
    except OSError:
        return 0


class ImportGuard:
    """A finder that finds nothing. While checks are pending, no import gets past it but the standard library's."""

    standard = getattr(sys, "stdlib_module_names", ())
    waiting_threads: "set[int]" = set()  # noqa: RUF012
    #: Checks that cannot be run, as in a folder that has become read-only, must not stop every program.
    given_up_on = 0

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if name.partition(".")[0] in cls.standard or pending_since() in (0, cls.given_up_on):
            return
        # Until then this may yet turn out to be a call of pip.
        is_starting = getattr(sys.modules["site"].__spec__, "_initializing", False) or (
            MainModuleWatcher in sys.meta_path and MainModuleWatcher.watching
        )
        if not is_starting and _thread.get_ident() not in cls.waiting_threads:
            cls.waiting_threads.add(_thread.get_ident())
            # Python holds its import lock around a finder, which would stop every other thread's imports.
            try:
                _imp.release_lock()
                is_locked = True
            except RuntimeError:
                is_locked = False
            try:
                cls.await_verdict()
            finally:
                if is_locked:
                    _imp.acquire_lock()
                cls.waiting_threads.remove(_thread.get_ident())

    @classmethod
    def await_verdict(cls) -> None:
        import importlib
        import subprocess

        command = [PROGRAM, "stand-in", "rwheel", sys.executable, "await-checks"]
        # It answers 0, or 2 with an error; anything else is a kill.
        kills = 0
        while kills < 3:
            since = pending_since()
            try:
                status = subprocess.call(command, stdin=subprocess.DEVNULL, cwd=os.path.dirname(PROGRAM))
            except OSError as error:
                print(f"warning: the last installs cannot be checked: {error}", file=sys.stderr)
                status = 2
            if status in (0, 2) and pending_since() in (0, since):
                cls.given_up_on = pending_since()
                importlib.invalidate_caches()
                return
            kills += status not in (0, 2)
        raise ImportError("rwheel was stopped as it checked the last installs; start the program again")


def intercept() -> None:
    started = (getattr(sys, "argv", None) or [""])[0]
    name = os.path.basename(started).lower().replace(".exe", "")
    finders: list[Any] = [MainModuleWatcher] if started == "-m" else []
    if name.rstrip("0123456789.") == "pip" and os.path.isfile(started):
        finders = [PipImportWatcher]
    elif "RWHEEL_AWAITED" not in os.environ:
        finders.append(ImportGuard)
        os.environ[HOOKED] = os.path.dirname(__file__)
    sys.meta_path[:0] = [it for it in finders if it not in sys.meta_path]
