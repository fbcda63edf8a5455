"""Runs one tool, in folders of its own."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

from .cases import Case, Start
from .server import Link, Server


@dataclass(frozen=True)
class Sample:
    seconds: float
    #: Of the tool and its children.
    cpu_seconds: float
    #: Of the largest process; zero where it was not taken.
    peak_mib: float


class Trial:
    """Serves all the cases of one workload. `tool` is "rwheel", "uv" or "pip", and `program` starts it."""

    def __init__(self, tool: str, program: list[str], server: Server, folder: Path) -> None:
        self.tool, self.program, self.server, self.folder = tool, program, server, folder
        self.python = str(folder / "venv" / "bin" / "python")
        self.is_installed = False
        self._reset("venv")

    def prepare(self, case: Case) -> None:
        if case.start is not Start.INSTALLED:
            self._reset("venv", "cache", "first")
        if case.start is Start.WARM:
            self.sample(case, with_peak=False)
        elif case.start is Start.SECOND:
            self._time_case(case, with_peak=False)
            (self.folder / "venv").rename(self.folder / "first")
            self._reset()
        elif case.start is Start.INSTALLED and case.action != "version" and not self.is_installed:
            self._run(self._command(case, "install", verify=False), case.link)
            self.is_installed = True
            os.sync()

    def sample(self, case: Case, with_peak: bool) -> Sample:
        sample = self._time_case(case, with_peak)
        if case.start is Start.COLD:
            self._reset("venv", "cache")
        elif case.start in (Start.WARM, Start.SECOND) and case.action == "install":
            self._reset("venv")
        return sample

    def _time_case(self, case: Case, with_peak: bool) -> Sample:
        sample = self._run(self._command(case, case.action, case.verify), case.link, with_peak)
        if not case.then_import:
            return sample
        more = self._run([self.python, "-c", "import torch"], case.link)
        return Sample(sample.seconds + more.seconds, sample.cpu_seconds + more.cpu_seconds, sample.peak_mib)

    def _reset(self, *names: str) -> None:
        """Small files are only moved aside: a file system is slower for a while after many are deleted.

        Links to the cache do go, which frees nothing, or the next environment would count as a second one.
        """
        for path in (self.folder / name for name in names):
            if path.exists():
                subprocess.run(
                    ["find", path, "-type", "f", "(", "-size", "+1M", "-o", "-links", "+1", ")", "-delete"], check=True
                )
                path.rename(tempfile.mkdtemp(dir=self.folder))
        venv.create(self.folder / "venv", symlinks=True)
        self.is_installed = False
        os.sync()

    def _command(self, case: Case, action: str, verify: bool) -> list[str]:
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
        dry = ["--dry-run"] if action == "resolve" else []
        index = ["--index-url", self.server.index(case.link)]
        return [*self.program, *start, *index, *alike, *dry, *case.workload.request]

    def _variables(self, link: Link) -> dict[str, str]:
        """Nothing else is inherited: no settings of pip's or uv's, and no PYTHONDONTWRITEBYTECODE."""
        trust = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT"), str(self.server.certificate))
        return {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            **(trust if link is Link.SECURE else {}),
        }

    def _run(self, command: list[str], link: Link, with_peak: bool = False) -> Sample:
        log, peak = self.folder / "log", self.folder / "peak"
        # A child of this process would start with this process's own peak.
        meter = ["time", "--format=%M", f"--output={peak}"] if with_peak else []
        variables = self._variables(link)
        with log.open("wb") as output:
            started = time.perf_counter()
            child = subprocess.Popen([*meter, *command], env=variables, cwd=self.folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{log.read_text()}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024 if with_peak else 0)
