"""Runs one tool on one case, in folders of its own."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

from .cases import Case, Start
from .server import Server


@dataclass(frozen=True)
class Sample:
    seconds: float
    #: Of the tool and its children.
    cpu_seconds: float
    #: Of the largest process.
    peak_mib: float


class Trial:
    """`tool` is "rwheel", "uv" or "pip", and `program` starts it."""

    def __init__(self, tool: str, program: list[str], case: Case, server: Server, folder: Path) -> None:
        self.tool, self.program, self.case, self.server, self.folder = tool, program, case, server, folder
        self.python = str(folder / "venv" / "bin" / "python")
        # Nothing else is inherited: no settings of pip's or uv's, and no PYTHONDONTWRITEBYTECODE.
        self.variables = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            **({"SSL_CERT_FILE": str(server.certificate)} if server.index(case.link, "").startswith("https") else {}),
        }
        self._reset("venv")
        if case.start is Start.WARM:
            self._time_case()
        elif case.action != "version" and case.start is Start.INSTALLED:
            self._run(self._command("install", verify=False))

    def sample(self) -> Sample:
        if self.case.start is Start.COLD:
            self._reset("venv", "cache")
        elif self.case.start is Start.WARM and self.case.action == "install":
            self._reset("venv")
        if self.case.start is Start.COLD and self.case.action == "install":
            self.case.workload.load_into_memory()
        os.sync()
        return self._time_case()

    def _time_case(self) -> Sample:
        sample = self._run(self._command(self.case.action, self.case.verify))
        if not self.case.then_import:
            return sample
        more = self._run([self.python, "-c", "import torch"])
        return Sample(sample.seconds + more.seconds, sample.cpu_seconds + more.cpu_seconds, sample.peak_mib)

    def _reset(self, *names: str) -> None:
        """Only moves them aside: a file system is slower for a while after many files are deleted."""
        for path in (self.folder / name for name in names):
            if path.exists():
                path.rename(tempfile.mkdtemp(dir=self.folder))
        venv.create(self.folder / "venv", symlinks=True)

    def _command(self, action: str, verify: bool) -> list[str]:
        if action == "version":
            return [*self.program, "--version"]
        verb = "list" if action == "list" else "install"
        start = {
            "rwheel": [verb, "--python", self.python],
            "uv": ["pip", verb, "--python", self.python],
            "pip": ["--python", self.python, verb],
        }[self.tool]
        if action == "list":
            return [*self.program, *start]
        # uv compiles no bytecode and imports nothing, so the others are asked not to either.
        alike = {"rwheel": [] if verify else ["--verify", "off"], "uv": [], "pip": ["--no-compile"]}[self.tool]
        index = ["--index-url", self.server.index(self.case.link, self.case.workload.name)]
        dry = ["--dry-run"] if action == "resolve" else []
        return [*self.program, *start, *index, *alike, *dry, *self.case.workload.request]

    def _run(self, command: list[str]) -> Sample:
        log = self.folder / "log"
        with log.open("wb") as output:
            started = time.perf_counter()
            child = subprocess.Popen(command, env=self.variables, cwd=self.folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{log.read_text()}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
