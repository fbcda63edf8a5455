"""A step as it is typed, the call that it comes to, and what then happened."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path

from harness import Result

from .disk import VENV, Disk, differing


@dataclass(frozen=True)
class Step:
    """Written as `install finch -U in=tools/utils via=pip kill=3`."""

    command: str
    words: tuple[str, ...] = ()
    #: The folder that it is typed in, from the application's.
    folder: str = "."
    #: The shim that it goes through.
    via: str = ""
    #: The rename at which it is killed.
    kill: int = 0

    def __str__(self):
        chosen = (it for it in fields(self)[2:] if getattr(self, it.name) != it.default)
        options = (f"{it.name.replace('folder', 'in')}={getattr(self, it.name)}" for it in chosen)
        return " ".join([self.command, *self.words, *options])

    @classmethod
    def parse(cls, text):
        command, *words = shlex.split(text)
        options = dict(word.split("=") for word in words if re.match("(in|via|kill)=", word))
        plain = tuple(words[: len(words) - len(options)])
        return cls(command, plain, options.get("in", "."), options.get("via", ""), int(options.get("kill", 0)))


@dataclass
class Call:
    """A command line of rwheel's, and what the laws need to know of it."""

    words: Sequence[str | Path]
    #: The requirements that it was given.
    asks: Sequence[str] = ()
    #: The file that they are from. Else they are the current folder's.
    file: Path | None = None
    #: The kinds of command that it belongs to:
    #: reads     it leaves the venv's packages as they are
    #: adds      it breaks nothing without a warning
    #: mends     it may change something and still exit with 1, for a problem that is left
    #: vouches   its status 0 says that everything imports
    #: settles   it has nothing to do a second time
    #: replaces  it ends all earlier requests
    kinds: str = ""
    variables: dict = field(default_factory=dict)
    #: How often it is made.
    times: int = 1

    def __contains__(self, kind):
        return kind in self.kinds.split()


@dataclass
class Event:
    step: Step
    call: Call
    cwd: Path
    result: Result
    before: Disk
    #: After a kill, as the next command has left it.
    after: Disk
    #: The same call, made again.
    again: "Event | None" = None

    @property
    def owner(self):
        return self.call.file or self.cwd

    @property
    def was_killed(self):
        return bool(self.step.kill) and self.result.code == -9

    @property
    def took_effect(self):
        if self.was_killed or (self.result.code == 1 and "mends" in self.call):
            return bool(self.touched or self.paths)
        return self.result.code == 0 and "reads" not in self.call

    @cached_property
    def touched(self):
        """The packages that came, went or were replaced."""
        return differing(self.before.packages, self.after.packages)

    @cached_property
    def paths(self):
        return differing(self.before.venv, self.after.venv)

    @property
    def replaced_venv(self):
        return self.before.inode(VENV + "pyvenv.cfg") != self.after.inode(VENV + "pyvenv.cfg")

    @property
    def output(self):
        return self.result.out + self.result.err

    @cached_property
    def warned_of(self):
        """The words of its warnings, and for a command that examines, of all that it says."""
        warnings = re.findall(r"^warning:.*(?:\n  .*)*", self.result.err, re.MULTILINE | re.IGNORECASE)
        is_report = "mends" in self.call and self.result.code == 1
        return set(re.findall(r"\w+", self.output if is_report else " ".join(warnings)))
