"""Runs the rwheel binary as a user would, in a scratch home, with every known host mirrored to the replica."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

import pytest

from fixtures.hardware import write_sysroot
from fixtures.replica import Replica, Sdist, Wheel
from fixtures.replica.files import normalize

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RWHEEL_BINARY", ROOT / "build" / "rwheel")).resolve()
SERIES = f"{sys.version_info.major}.{sys.version_info.minor}"


def archive_cases(wheels, sources):
    """A test's parameters from two tables: each row, after the file of `demo` whose place its bytes will take."""
    return [
        pytest.param(kind("demo"), *row, id=f"{kind.__name__.lower()}-{name}")
        for kind, rows in ((Wheel, wheels), (Sdist, sources))
        for name, row in rows.items()
    ]


def copy_python(folder, name):
    """An installation of this Python that is no venv, has no packages and is not externally managed."""
    python = folder / "bin" / name
    python.parent.mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), python)
    stdlib = Path(sysconfig.get_path("stdlib"))
    own = folder / "lib" / stdlib.name
    own.mkdir(parents=True)
    for entry in stdlib.iterdir():
        if entry.name not in ("site-packages", "EXTERNALLY-MANAGED"):
            (own / entry.name).symlink_to(entry)
    return python


def bundled_python(folder):
    """Such a copy as an application brings along, which never installs below `local` as Debian's does."""
    python = copy_python(folder, "python3")
    if "posix_local" in sysconfig.get_scheme_names():
        link = next(folder.glob("lib/python*/sysconfig*"))
        original = link.resolve()
        link.unlink()
        (shutil.copytree if original.is_dir() else shutil.copy)(original, link)
        # Debian's `site` looks only in folders of that name.
        scheme = sysconfig.get_paths("posix_prefix", expand=False)
        scheme = {key: path.replace("site-packages", "dist-packages") for key, path in scheme.items()}
        with (link / "__init__.py" if link.is_dir() else link).open("a") as source:
            source.write(f"\n_INSTALL_SCHEMES['posix_local'] = {scheme}\n")
    return python


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def installs(self):
        """The versions that `install --json` reports, by name."""
        return {entry["name"]: entry["version"] for entry in self.json["install"]}

    @property
    def urls(self):
        return {entry["name"]: entry["url"] for entry in self.json["install"]}


class Venv:
    """A virtual environment without pip."""

    def __init__(self, path: Path):
        self.path = path
        self.python = path / "bin" / "python"
        self.site = path / "lib" / f"python{SERIES}" / "site-packages"

    def create(self):
        venv.create(self.path, symlinks=True)
        return self

    def installed(self):
        """The versions in it, by normalised name."""
        found = distributions(path=[str(self.site)])
        return {normalize(dist.metadata["Name"]): dist.version for dist in found}

    def direct_url(self, name):
        return json.loads(next(self.site.glob(f"{name}-*.dist-info/direct_url.json")).read_text())

    def holds(self, text):
        """Whether some file in it, be it one that rwheel has set aside, has just this content."""
        files = (path for path in self.path.rglob("*") if path.is_file() and not path.is_symlink())
        return any(path.read_bytes() == text.encode() for path in files)

    def snapshot(self):
        """Every file, link and folder in it with its content and mode, apart from state, locks and bytecode."""

        def describe(path):
            if path.is_symlink():
                return "link", os.readlink(path)
            if path.is_dir():
                return ("folder",)
            return "file", hashlib.sha256(path.read_bytes()).hexdigest(), os.access(path, os.X_OK)

        paths = (path.relative_to(self.path) for path in self.path.rglob("*"))
        return {
            str(path): describe(self.path / path)
            for path in paths
            if not {".rwheel", ".lock", ".rwheel-switch.lock", "__pycache__"} & {*path.parts}
        }


class Rwheel:
    """Call it with arguments. It fails the test unless the exit status is `code`; None accepts any."""

    def __init__(self, folder: Path, replica: Replica):
        self.replica = replica
        self.folder = folder
        self.home = folder / "home"
        self.cache = folder / "cache"
        self.cwd = folder / "project"
        for path in (self.home, self.cwd, folder / "tmp"):
            path.mkdir()
        self.venv = Venv(folder / "venv").create()
        #: The variables of every command; a test may change them.
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).resolve().parent), os.defpath]),
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "RWHEEL_CACHE_DIR": str(self.cache),
            "VIRTUAL_ENV": str(self.venv.path),
        }
        self.use_machine("no-gpu")

    def use_machine(self, name, gpus=None):
        """Makes detection see one of the machines in fixtures/hardware, and the replica's torch see `gpus`."""
        self.env["REPLICA_GPUS"] = gpus
        self.env["RWHEEL_SYSROOT"] = str(write_sysroot(name, self.folder / "machines" / name))

    def write(self, name, text):
        """Writes a file in the current folder."""
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def variables(self, changes=None):
        """The variables of a command. A change to None removes one."""
        merged = {"RWHEEL_MIRRORS": self.replica.mirrors, **self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(self, *arguments, **how):
        return self.run(BINARY, *arguments, **how)

    def plan(self, *arguments, **how):
        """What an install would do, as JSON."""
        return self("install", "--dry-run", "--json", *arguments, **how)

    def rolled_back(self, *arguments):
        """The messages of an install that must fail verification and leave the environment as it was."""
        before = self.venv.snapshot()
        told = self("install", *arguments, code=3).err
        assert self.venv.snapshot() == before
        return told

    def start(self, *arguments, env=None, **how):
        """Starts rwheel and returns its Popen, for tests that signal it or run two at once."""
        how = {"cwd": self.cwd, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **how}
        return subprocess.Popen([BINARY, *map(str, arguments)], env=self.variables(env), **how)

    def run(self, *command, code=0, env=None, cwd=None, input="", timeout=120):
        """Runs any program in the same surroundings."""
        words = [str(word) for word in command]
        how = {"env": self.variables(env), "cwd": cwd or self.cwd, "input": input, "timeout": timeout}
        done = subprocess.run(words, capture_output=True, text=True, check=False, **how)
        # pytest shows this when the test fails.
        print("$", *words, f"\n{done.stdout}{done.stderr}[exit {done.returncode}]")
        assert code is None or done.returncode == code, f"exit {done.returncode}, not {code}: {done.stderr}"
        return Result(done.returncode, done.stdout, done.stderr)

    def python(self, source, **how):
        """What Python source prints when it runs in the environment."""
        return self.run(self.venv.python, "-B", "-c", source, **how).out.strip()

    def pip_install(self, index, *pins):
        """Lets pip put just these over whatever is there."""
        for name, version in (pin.split("==") for pin in pins):
            for file in index.files(name):
                if file.version == version:
                    file.write(self.cwd / "wheels")
        self.pip("install", *pins, "--no-deps", "--force-reinstall", "--find-links", "wheels")

    def pip(self, *arguments, **how):
        """Runs the real pip on the environment. It knows no mirrors, so it gets no index unless one is named."""
        named = any(str(word).startswith(("-i", "--index-url")) for word in arguments)
        env = {"PIP_NO_INDEX": "0" if named else "1", **how.pop("env", {})}
        return self.run(sys.executable, "-m", "pip", "--python", self.venv.python, *arguments, env=env, **how)
