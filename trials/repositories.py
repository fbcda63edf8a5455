"""Has `rwheel run --yes python COMMAND` start real repositories on a described RTX 5090, or plan them for an RX 9070.

FOLDER stands in for GitHub. It has a checkout at OWNER/NAME of each case, and of each repository that they fetch.
PyPI is real. The replica serves conda-forge's Pythons, and with `--radeon` the vendors' indexes, which are otherwise
empty. Run it as `python3 -m trials.repositories FOLDER`, and under scripts/with-wine for `--radeon windows`.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from fixtures.hardware import report_of
from fixtures.replica import Replica, ecosystem, pythons

from .applications import link_all_but_python
from .common import BINARY, clone_from, mirrors_but_for_pypi
from .portable import EXE, windows
from .pythons import conda_python

CASES = Path("../shared/workloads/repositories.json")
SERIES = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13"]
KERNELS = "import sys, torch; print(sys.version.split()[0], torch.__version__, torch._C._cuda_getArchFlags())"


def alarms_in(clone: Path) -> list[str]:
    """What the packages' files say against each of three generations of cards, for a reader to judge."""
    texts: set[str] = set()
    for card in ("sm_75", "sm_89", "sm_120"):
        command = [str(BINARY), "doctor", "--verify", "off", "--gpu", card, "--json"]
        report = json.loads(subprocess.run(command, cwd=clone, capture_output=True, check=False).stdout)
        for it in report["problems"] + report["notes"]:
            if it["kind"] in ("no-kernels", "gpu-libraries"):
                texts.add(f"       {it['text']}")
    return sorted(texts)


def starts(case: dict[str, Any], clone: Path, log: Path) -> tuple[bool, str]:
    with log.open("w") as output:
        command = [str(BINARY), "run", "--yes", "python", *case["command"]]
        done = subprocess.run(command, cwd=clone, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False)
    if done.returncode != 0:
        return False, f"exit {done.returncode}"
    told = subprocess.run(
        [clone / ".venv/bin/python", "-c", KERNELS], capture_output=True, text=True, check=False
    ).stdout
    account = "Python {} and torch {}".format(*told.split()) if told else "no torch"
    return "sm_120" in told, "\n".join([account, *alarms_in(clone)])


def has_radeon_plan(system: str, clone: Path, log: Path) -> tuple[bool, str]:
    start = ["wine", str(EXE), "setup", "--gpu", "gfx1201"] if system == "windows" else [str(BINARY), "setup"]
    done = subprocess.run([*start, "--dry-run", "--json"], cwd=clone, input=b"", capture_output=True, check=False)
    log.write_bytes(done.stderr + done.stdout)
    plan = json.loads(done.stdout)
    if "error" in plan:
        return False, plan["error"]["message"].partition("\n")[0]
    versions = {it["name"]: it["version"] for it in plan["applications"][0]["install"]}
    cuda = [it for it in versions if it.startswith(("nvidia-", "cuda-")) and not it.startswith("nvidia-ml-py")]
    return "rocm" in versions.get("torch", "") and not cuda, f"torch {versions.get('torch')} {' '.join(cuda)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=Path, default=CASES)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--radeon", choices=["linux", "windows"], help="only plan")
    parser.add_argument("--own-pythons", action="store_true", help="take those on PATH, and serve none")
    parser.add_argument("--logs", type=Path, default=Path("build/repositories"))
    options = parser.parse_args()
    clones, logs = options.folder.resolve(), options.logs.resolve()
    cases = json.loads(options.cases.read_text())
    cases = [it for it in cases if not options.only or it["repo"].partition("/")[2] in options.only]
    logs.mkdir(parents=True, exist_ok=True)
    cache = subprocess.check_output([BINARY, "cache", "dir"], text=True).strip()

    with tempfile.TemporaryDirectory() as scratch, Replica() as replica:
        work = Path(scratch)
        if options.radeon:
            ecosystem.publish(replica)
        is_windows = options.radeon == "windows"
        # A plan downloads no Python.
        archives = (
            {f"{it}.10": b"" for it in SERIES}
            if options.radeon
            else dict(conda_python(work / "conda", it) for it in ([] if options.own_pythons else SERIES))
        )
        listing = pythons.publish(replica, archives, windows=is_windows)
        clone_from(clones, work)
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ.update(
            HOME=str(work),
            PATH=os.environ["PATH"] if options.own_pythons else str(link_all_but_python(work / "tools")),
            PYTHONUTF8="1",
            GRADIO_ANALYTICS_ENABLED="False",
            HF_HUB_OFFLINE="1",
            NO_ALBUMENTATIONS_UPDATE="1",
            RWHEEL_CACHE_DIR=cache,
            RWHEEL_MIRRORS=mirrors_but_for_pypi(replica),
            RWHEEL_MACHINE=str(report_of("rx-9070-xt" if options.radeon else "rtx-5090")),
            UV_PYTHON_DOWNLOADS_JSON_URL=listing,
        )
        if is_windows:
            del os.environ["RWHEEL_MACHINE"]
            os.environ["RWHEEL_CACHE_DIR"] = windows(work / "cache")
        times = []
        for case in cases:
            clone = work / Path(case["repo"]).name
            shutil.copytree(clones / case["repo"], clone, symlinks=True)
            began = time.monotonic()
            log = logs / f"{clone.name}.log"
            passes, account = (
                has_radeon_plan(options.radeon, clone, log) if options.radeon else starts(case, clone, log)
            )
            seconds = time.monotonic() - began
            times += [seconds] * passes
            print(f"{'ok' if passes else 'FAILED':6} {clone.name:28} {seconds:4.0f} s  {account}", flush=True)
            shutil.rmtree(clone)
    print(f"{len(times)} of {len(cases)} pass, in {statistics.median(times or [0]):.0f} s at the median; see {logs}")


if __name__ == "__main__":
    main()
