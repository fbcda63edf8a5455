"""The three installers, each with a cache of its own and with the indexes and constraints that pip is set up with."""

import ast
import json
import re
import shutil
import subprocess
import sys
import venv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fixtures.replica.files import normalize

Word = str | Path
Versions = dict[str, str]


class Failed(Exception):
    """A command did not succeed; the text is the end of what it said."""


def run(*command: Word, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, cwd=cwd)
    if done.returncode != 0:
        raise Failed("\n".join((done.stdout + done.stderr).strip().splitlines()[-12:]))
    return done


@dataclass
class Plan:
    versions: Versions
    #: Names that rwheel lets another distribution with the same files satisfy.
    satisfied: frozenset[str] = frozenset()

    def differences(self, uv: "Plan") -> list[str]:
        names = sorted({*self.versions, *uv.versions} - self.satisfied)
        pairs = ((name, self.versions.get(name), uv.versions.get(name)) for name in names)
        return [
            f"{name}: rwheel {ours}, uv {theirs}" for name, ours, theirs in pairs if ours != theirs and theirs != "url"
        ]


@dataclass
class Tools:
    binary: Path
    uv: str
    work: Path

    @cached_property
    def pip_settings(self) -> list[str]:
        """What rwheel and pip read from pip's configuration, as options for uv."""
        lines = (line.split("=", 1) for line in run(sys.executable, "-m", "pip", "config", "list").stdout.splitlines())
        settings = {key.rsplit(".", 1)[1]: ast.literal_eval(value) for key, value in lines}
        keys = ("index-url", "find-links", "constraint")
        return [f"--{key}={value}" for key in keys for value in settings.get(key, "").split()]

    def new_venv(self) -> Path:
        """The Python of an empty environment, which always lies in the same place so that scripts are alike."""
        folder = self.work / "venv"
        shutil.rmtree(folder, ignore_errors=True)
        venv.create(folder, symlinks=True)
        return folder / "bin" / "python"

    def rwheel(self, python: Path, *arguments: Word, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        return run(self.binary, *arguments, "--python", python, "--cache-dir", self.work / "rwheel-cache", cwd=cwd)

    def pip(self, python: Path, *arguments: Word) -> str:
        return run(
            sys.executable, "-m", "pip", "--python", python, "--cache-dir", self.work / "pip-cache", *arguments
        ).stdout

    def rwheel_plan(self, python: Path, *arguments: Word, cwd: Path | None = None) -> Plan:
        report = json.loads(self.rwheel(python, "install", "--dry-run", "--json", *arguments, cwd=cwd).stdout)
        versions = {entry["name"]: entry["version"] for entry in report["install"]}
        return Plan(versions, frozenset(entry["name"] for entry in report.get("satisfied", [])))

    def uv_plan(self, python: Path, *arguments: Word, cwd: Path | None = None) -> Plan:
        options: list[Word] = [
            "--dry-run",
            "--python",
            python,
            "--cache-dir",
            self.work / "uv-cache",
            *self.pip_settings,
        ]
        said = run(self.uv, "pip", "install", *options, *arguments, cwd=cwd).stderr
        found = re.findall(r"^ \+ ([\w.-]+)(?:==(\S+)| @ )", said, re.MULTILINE)
        return Plan({normalize(name): version or "url" for name, version in found})
