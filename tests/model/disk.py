"""What is on the disk, and what the real Python makes of it. Nothing here asks rwheel."""

import json
import os
import posixpath
import re
import stat
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property

from harness import SERIES
from packaging.requirements import Requirement

VENV = "project/venv/"
SITE = f"lib/python{SERIES}/site-packages/"
#: What a change need not put back: rwheel's own files, the old venv after a switch, bytecode and the pip shim.
APART = re.compile(r"\.rwheel|\.lock$|previous|.*(__pycache__|rwheel.stand.in)|bin/pip[\d.]*$")
#: It forks before it has loaded anything, so each import is as in a Python of its own.
IMPORT_EACH = """
import os, sys
for modules in sys.argv[1:]:
    if not os.fork():
        os.close(1)
        try:
            for module in modules.split(","):
                __import__(module)
            os._exit(0)
        finally:
            os._exit(1)
    os.write(1, b"-" if os.wait()[1] else b"+")
"""

requirement = cache(Requirement)


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int


@dataclass(frozen=True)
class Package:
    version: str
    #: "pypi" or "private", as the wheel itself says.
    source: str
    is_from_file: bool
    requires: tuple[str, ...]
    paths: frozenset[str]
    #: Tells a reinstall, which may change no byte.
    inode: int

    def needs(self, extras=()):
        lines = map(requirement, self.requires)
        return [it for it in lines if not it.marker or any(it.marker.evaluate({"extra": x}) for x in extras)]


class Disk:
    """Everything in a folder at one moment. It reads only the files that have changed since `earlier`."""

    def __init__(self, folder, earlier=None):
        self.folder = folder
        self.files, self._stamps = {}, {}
        self._read(str(folder), "", earlier)
        inside = ((path.removeprefix(VENV), file) for path, file in self.files.items() if path.startswith(VENV))
        self.venv = {path: file for path, file in inside if not APART.match(path)}
        self._imports = earlier._imports if earlier and earlier.venv == self.venv else {}

    def _read(self, folder, prefix, earlier):
        with os.scandir(folder) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    self.files[path] = FOLDER
                    self._read(entry.path, path + "/", earlier)
                    continue
                info = entry.stat(follow_symlinks=False)
                stamp = self._stamps[path] = info.st_ino, info.st_size, info.st_ctime_ns
                if earlier and earlier._stamps.get(path) == stamp:
                    self.files[path] = earlier.files[path]
                elif entry.is_symlink():
                    self.files[path] = File(os.fsencode(os.readlink(entry.path)), stat.S_IFLNK)
                else:
                    with open(entry.path, "rb", buffering=0) as file:
                        # Only a shim's copy of rwheel is larger.
                        self.files[path] = File(file.read() if info.st_size < 1 << 20 else b"", info.st_mode)

    def text(self, path):
        return self.files.get(path, FOLDER).content.decode()

    def inode(self, path):
        return self._stamps.get(path, [None])[0]

    def under(self, prefix):
        return {path: file for path, file in self.files.items() if path.startswith(prefix)}

    @cached_property
    def packages(self):
        found = {}
        for path in self.venv:
            if match := re.fullmatch(rf"{SITE}(\w+)-([\d.]+)\.dist-info", path):
                info = f"{VENV}{path}/"
                rows = self.text(info + "RECORD").splitlines()
                paths = (posixpath.normpath(SITE + row.split(",")[0]) for row in rows)
                found[match[1]] = Package(
                    version=match[2],
                    source=self.text(info + "SOURCE"),
                    is_from_file=info + "direct_url.json" in self.files,
                    requires=tuple(re.findall(r"Requires-Dist: (.*)", self.text(info + "METADATA"))),
                    paths=frozenset(it for it in paths if not APART.match(it)),
                    inode=self.inode(info + "RECORD"),
                )
        return found

    @cached_property
    def state(self):
        return json.loads(self.text(VENV + ".rwheel/state.json") or "{}")

    @property
    def holds(self):
        return set(self.state.get("holds", []))

    def unmet(self, extras):
        """Each package and requirement of it that is not met. `extras` has those that were asked for, by package."""
        return {
            (name, need.name)
            for name, package in self.packages.items()
            for need in package.needs(extras.get(name, ()))
            if not self.meets(need)
        }

    def meets(self, need):
        return need.name in self.packages and self.packages[need.name].version in need.specifier

    def imports(self):
        """Whether each package and its deep module import. The first call must come while the disk is still so."""
        if self.packages and not self._imports:
            deep = [f"{name}.deep" for name in self.packages if f"{SITE}{name}/deep.py" in self.venv]
            self._imports.update(self.try_imports([*self.packages, *deep], self.folder / "tmp"))
        return self._imports

    def try_imports(self, modules, folder):
        """Modules that commas join are imported in one process."""
        command = [self.folder / VENV / "bin/python", "-B", "-c", IMPORT_EACH, *modules]
        variables = {"HOME": str(self.folder / "tmp"), "JUDGING": "1"}
        signs = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True, check=True).stdout
        return {module: sign == "+" for module, sign in zip(modules, signs, strict=True)}


FOLDER = File(b"", stat.S_IFDIR)


def differing(one, other):
    """The keys whose values differ in two tables."""
    return {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}
