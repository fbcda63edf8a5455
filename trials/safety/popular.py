"""Installs each package of popular.txt, or each one named, into a new venv with default settings.

None may be refused, or come out with other versions than `--verify off` picks. A repair may add one.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..common import BINARY, Environment, require


def versions_in(report: str) -> set[tuple[str, str]]:
    return {(entry["name"], entry["version"]) for entry in json.loads(report)["install"]}


def try_package(name: str) -> bool:
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as folder:
        venv = Environment(Path(folder) / "venv")
        unchecked = venv.attempt("install", name, "--json", "--verify", "off", "--dry-run")
        checked = venv.attempt("install", name, "--json")
    passed = checked.returncode == 0 and versions_in(unchecked.stdout) <= versions_in(checked.stdout)
    warnings = [line for line in checked.stderr.splitlines() if line.startswith(("warning:", "note:", "Trying"))]
    print(f"{'ok' if passed else 'FAILED'} {name}", *(warnings if passed else [checked.stderr]), sep="\n  ", flush=True)
    return passed


def main() -> None:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    names = sys.argv[1:] or [name for line in lines if not line.startswith("#") for name in line.split()]
    with ThreadPoolExecutor(2) as pool:
        passed = sum(pool.map(try_package, names))
    print(f"{passed} of {len(names)} installed with the versions that --verify off picks")
    require(passed == len(names), "see above")


if __name__ == "__main__":
    main()
