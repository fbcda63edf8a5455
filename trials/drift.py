"""Installs real pins that resolve and then fail, because a dependency has moved on, and runs a proof of each.

Each goes into a new venv with default settings and no hint from an earlier one. Run it as `python3 -m trials.drift`.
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

from .common import Environment, require

CASES = Path(__file__).parents[2] / "shared" / "workloads" / "drift.json"


def try_case(case: dict[str, Any], folder: Path) -> int | None:
    """The number of trials that its repair took; None if it does not work afterwards."""
    venv = Environment(folder)
    start = time.monotonic()
    done = venv.attempt("install", *case["requirements"], "--json")
    seconds = time.monotonic() - start
    proof = subprocess.run([venv.python, "-c", case["proof"]], capture_output=True, text=True, check=False, cwd=folder)
    frozen = venv.attempt("freeze").stdout.lower().replace("_", "-").split()
    pins = [pin.lower().replace("_", "-") for pin in case["requirements"] if "==" in pin]
    works = done.returncode == proof.returncode == 0 and set(pins) <= set(frozen)
    trials: int = json.loads(done.stdout).get("trials", 0)
    print("works " if works else "FAILS ", *case["requirements"], f"({trials} trials, {seconds:.0f} s)", flush=True)
    for line in done.stderr.splitlines() + proof.stderr.splitlines()[-1:]:
        if line.startswith(("note", "warning")) or not (works or line.startswith(" + ")):
            print("      ", line)
    shutil.rmtree(folder)
    return trials if works else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the cases whose first requirement starts so")
    parser.add_argument("--cases", type=Path, default=CASES, help="a list of objects with `requirements` and `proof`")
    parser.add_argument("--cache", type=Path, help="a cache to keep between runs")
    options = parser.parse_args()
    cases = json.loads(options.cases.read_text())
    cases = [case for case in cases if case["requirements"][0].startswith(tuple(options.names or [""]))]

    results = []
    with tempfile.TemporaryDirectory() as name:
        cache = options.cache or Path(name, "cache")
        os.environ["RWHEEL_CACHE_DIR"] = str(cache)
        for case in cases:
            shutil.rmtree(cache / "hints-v1", ignore_errors=True)
            results.append(try_case(case, Path(name, "venv")))
    cured = [trials for trials in results if trials is not None]
    median = statistics.median([trials for trials in cured if trials] or [0])
    print(f"{len(cured)} of {len(cases)} work; a repair took {median} trials at the median")
    require(len(cured) >= 0.85 * len(cases) and median <= 5, "too few work, or repairs take too many trials")


if __name__ == "__main__":
    main()
