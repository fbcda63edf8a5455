"""Notes the packages whose files a check reads, and keeps what it is about to change in the environment.

write_guard.h describes the folder that they are kept in. What it leaves in its scratch folders is swept away.
"""

from __future__ import annotations

import _thread
import os
import re
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable, Iterator

#: The audit events that change the file that their first argument names.
REWRITES = {"open", "os.truncate", "os.chmod", "os.utime", "sqlite3.connect"}
#: Those that add or remove names, with the places of those among their arguments.
RENAMES = {
    "os.remove": (0,),
    "os.rmdir": (0,),
    "shutil.rmtree": (0,),
    "os.mkdir": (0,),
    "os.rename": (0, 1),
    "os.link": (1,),
    "os.symlink": (1,),
}
#: Those that move their first argument to their second.
MOVES = {"os.rename", "shutil.move"}
REMOVES = {"os.remove", "shutil.rmtree"}
#: The place of the command.
STARTS = {"subprocess.Popen": 1, "os.system": 0, "os.exec": 1, "os.posix_spawn": 1, "os.spawn": 2}
READS = {"open", "os.listdir", "os.scandir", "ctypes.dlopen"}
EVENTS = frozenset([*REWRITES, *RENAMES, *MOVES, *STARTS, *READS])

INSTALLER = r"""(?i)(^|[\s/\\"';&|])(python|pip|uvx?|rwheel|conda)[\d.tw]*(\.exe)?($|[\s"';&|])"""
#: A larger file is kept as a link, which saves it from removal but not from another program's writing.
LARGEST_COPY = 1 << 20


def text_of(path: object) -> str:
    """Empty for a file descriptor."""
    return os.fsdecode(path) if isinstance(path, (str, bytes, os.PathLike)) else ""


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(os.path.join(folder, "")))


def entry_at(path: str) -> str:
    """With all links followed but a last one."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


class Scratch:
    """The home, temporary and working folders, which the checks of one process use in turn."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.folders, self.caches = (
            list(map(os.path.normpath, plan["folders"])),
            set(map(os.path.normpath, plan["caches"])),
        )
        self.adopt()

    def entries(self, folder: str) -> Iterator[tuple[str, int]]:
        """With the time of each file, and each folder after its contents. The caches are the program's too."""
        try:
            for entry in list(os.scandir(folder)):
                if entry.path in self.caches:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path, entry.stat(follow_symlinks=False).st_mtime_ns
                    continue
                yield from self.entries(entry.path)
                if not any(it.startswith(entry.path + os.sep) for it in self.caches):
                    yield entry.path, -1
        except OSError:
            pass

    def adopt(self) -> None:
        """What is there now was put there by modules that every later check loads."""
        self.given = {it for folder in self.folders for it in self.entries(folder)}

    def leftovers(self) -> list[tuple[str, int]]:
        return [it for folder in self.folders for it in self.entries(folder) if it not in self.given]

    def sweep(self) -> None:
        for path, modified in self.leftovers():
            try:  # noqa: SIM105
                (os.rmdir if modified == -1 else os.remove)(path)
            except OSError:
                pass


class Guard:
    def __init__(self, plan: dict[str, Any], scratch: list[str]) -> None:
        self.scratch, self.started = list(map(os.path.realpath, scratch)), time.time()
        #: What checks have read, and so may have copied into a scratch folder.
        self.read: set[str] = set()
        self.root, self.folder, self.spared = plan["root"], plan["folder"], plan["spared"]
        self.watched, self.packages = plan["watched"], plan["packages"]
        #: Where files from outside have been moved to. They may be the user's only copies.
        self.moved_in: list[str] = []
        #: Whether the running check has changed something, or started a program that may have.
        self.has_written = False

    def guards(self, path: str) -> bool:
        is_spared = "__pycache__" in path or any(is_within(path, it) for it in self.spared + self.moved_in)
        return not is_spared and any(is_within(path, it) for it in self.watched)

    def kept_at(self, path: str) -> str:
        return os.path.join(self.folder, "kept", os.path.relpath(path, self.root))

    def copy(self, source: str, target: str) -> None:
        draft = os.path.join(self.folder, f"{os.getpid()}-{_thread.get_ident()}")
        status = os.stat(source)
        with open(source, "rb") as old, open(draft, "wb") as new:
            while block := old.read(LARGEST_COPY):
                new.write(block)
        os.chmod(draft, status.st_mode)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace(draft, target)

    def keep(self, path: str, largest_copy: int = -1, outside: str = "") -> None:
        kept = outside or self.kept_at(path)
        if os.path.isdir(path) and not os.path.islink(path):
            os.makedirs(kept, exist_ok=True)
            for name in os.listdir(path):
                if outside or self.guards(os.path.join(path, name)):
                    self.keep(os.path.join(path, name), largest_copy, outside and os.path.join(outside, name))
        elif not os.path.lexists(kept):
            os.makedirs(os.path.dirname(kept), exist_ok=True)
            try:
                if os.path.islink(path):
                    os.symlink(os.readlink(path), kept)
                elif os.path.getsize(path) <= largest_copy:
                    self.copy(path, kept)
                else:
                    os.link(path, kept)
            except (FileExistsError, FileNotFoundError):
                pass
            except OSError:
                self.copy(path, kept)

    def borrow(self, path: str) -> None:
        """An import may move its old files to the home folder, which is not the user's own here."""
        is_users = not any(is_within(path, it) for it in self.watched + self.spared + self.scratch)
        if is_users and os.path.lexists(path) and os.lstat(path).st_mtime < self.started:
            place = os.path.join(self.folder, "borrowed", os.urandom(8).hex())
            self.keep(path, outside=os.path.join(place, "content"))
            with open(os.path.join(place, "path"), "wb") as file:
                file.write(path.encode(errors="replace"))

    def note_created(self, path: str) -> None:
        os.makedirs(self.folder, exist_ok=True)
        with open(os.path.join(self.folder, "created"), "ab") as file:
            file.write(os.path.relpath(path, self.root).encode(errors="replace") + b"\n")

    def before_move(self, source: str, target: str, may_go_inside: bool) -> None:
        if may_go_inside and os.path.isdir(target):
            target = os.path.join(target, os.path.basename(os.path.normpath(source)))
        if any(is_within(os.path.realpath(target), it) for it in self.scratch):
            self.borrow(entry_at(source))
        source, target = os.path.realpath(source), os.path.realpath(target)
        if not any(is_within(source, it) for it in self.watched + self.spared):
            self.moved_in.append(target)
        elif self.guards(target) and not os.path.lexists(target):
            for folder, folders, files in os.walk(source):
                for name in folders + files:
                    self.note_created(os.path.join(target, os.path.relpath(os.path.join(folder, name), source)))

    def before_change(self, path: str, in_place: bool, only_creates: bool = False) -> None:
        path = os.path.realpath(path) if in_place else entry_at(path)
        if not self.guards(path):
            return
        self.has_written = self.has_written or not (only_creates and os.path.lexists(path))
        if not os.path.lexists(path):
            if not os.path.lexists(self.kept_at(path)):
                self.note_created(path)
        elif not in_place and not only_creates:
            self.keep(path)
        elif in_place and os.path.isfile(path):
            self.keep(path)
            # The file itself stays untouched, as the cache and other environments may share it.
            if os.path.samefile(path, self.kept_at(path)):
                self.copy(path, path)

    def before_start(self, command: object) -> None:
        """Another program cannot be watched, so all is kept if it is an installer or is told of the environment."""
        words = [text_of(word) for word in (command if isinstance(command, (list, tuple)) else [command])]
        arguments = " ".join(words[1:]) if len(words) > 1 else "".join(words).partition(" ")[2]
        is_told = any(it in arguments for it in (self.root, sys.prefix)) or self.guards(os.getcwd())
        is_installer = re.search(INSTALLER, " ".join(words))
        is_writable = any(os.access(folder, os.W_OK) for folder in self.packages)
        mark = os.path.join(self.folder, "whole")
        self.has_written = self.has_written or bool(is_told or is_installer)
        if (is_told or is_installer) and not os.path.exists(mark) and is_writable:
            for folder in filter(os.path.isdir, self.packages):
                self.keep(folder, LARGEST_COPY)
            open(mark, "wb").close()
        for word in filter(os.path.isfile, words[1:] if is_told and os.path.exists(mark) else ()):
            self.before_change(word, in_place=True)


def renew_damaged_bytecode() -> None:
    """Python trusts a file that a power cut has left short, and the failure would be put down to its package."""
    machinery: Any = sys.modules["_frozen_importlib_external"]
    real_read = machinery._compile_bytecode

    def read(data: bytes, name: str = "", bytecode_path: str = "", source_path: str = "") -> object:
        try:
            return real_read(data, name, bytecode_path, source_path)
        except Exception:
            if not source_path or sys.dont_write_bytecode:
                raise
        os.remove(bytecode_path)
        return machinery.SourceFileLoader(name, source_path).get_code(name)

    machinery._compile_bytecode = read


def watch_files(guard: Guard, sites: list[str], note: Callable[[FrameType, list[str]], object]) -> None:
    busy_threads = set()
    prefixes = [os.path.join(site, "") for site in sites]

    def note_reading(path: str) -> None:
        path = os.path.normpath(path)
        guard.read.add(path)
        for prefix in prefixes:
            first = path[len(prefix) :].partition(os.sep)[0] if path.startswith(prefix) else ""
            if first and not first.endswith("-info"):
                note(sys._getframe(2), [first.partition(".")[0]])

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or _thread.get_ident() in busy_threads:
            return
        if event not in STARTS and "__pycache__" in text_of(arguments[0]):
            return
        busy_threads.add(_thread.get_ident())
        try:
            if event in STARTS:
                guard.before_start(arguments[STARTS[event]])
            elif event in READS and not (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)):
                note_reading(text_of(arguments[0]))
            else:
                if event in MOVES:
                    guard.before_move(text_of(arguments[0]), text_of(arguments[1]), event == "shutil.move")
                elif event in REMOVES and os.path.normpath(text_of(arguments[0])) in guard.read:
                    guard.borrow(entry_at(text_of(arguments[0])))
                places = RENAMES.get(event, () if event in MOVES else (0,))
                for path in filter(None, (text_of(arguments[place]) for place in places)):
                    guard.before_change(path, in_place=event in REWRITES, only_creates=event == "os.mkdir")
        finally:
            busy_threads.remove(_thread.get_ident())

    sys.addaudithook(hear)
