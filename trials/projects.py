"""Plans each uv project in a folder of checkouts: for NVIDIA as `uv export --frozen` does, and retargeted for a Radeon.

PyPI is real, and the replica stands in for all other hosts. It takes the `packaging` library. Run it as
`python3 -m trials.projects FOLDER UV`, where UV is the real uv.
"""

import argparse
import json
import os
import re
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fixtures.hardware import report_of
from fixtures.replica import Replica, ecosystem

from .common import BINARY, mirrors_but_for_pypi, require

CUDA_EXTRA = re.compile(r"gpu|cuda|cu\d+")


def plan(folder: Path, *flags: str) -> dict[str, Any]:
    command = [str(BINARY), "sync", "--dry-run", "--json", "--directory", str(folder), *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    result: dict[str, Any] = json.loads(done.stdout)
    pinned = "".join(file.read_text() for file in folder.glob(".python-version"))
    chosen = re.search(r"(?:download|using) Python (\d+\.\d+)", done.stderr) or re.match(r"(\d+\.\d+)", pinned)
    return {"python": chosen[1] if chosen else "", **result}


def exported(uv: Path, folder: Path, series: str, flags: list[str]) -> dict[str, str]:
    """Versions by name; empty for what is named by its place."""
    command = [str(uv), "export", "--frozen", "--no-hashes", "--no-annotate", "--no-header", "--no-emit-local", *flags]
    text = subprocess.check_output([*command, "--offline", "--no-python-downloads"], cwd=folder, text=True)
    python = {"python_version": series, "python_full_version": f"{series}.20"} if series else {}
    lines = [Requirement(line) for line in text.splitlines() if line and not line.startswith("-")]
    wanted = [line for line in lines if line.marker is None or line.marker.evaluate(python)]
    return {canonicalize_name(line.name): str(line.specifier).removeprefix("==") for line in wanted}


def agrees_with_uv(uv: Path, folder: Path) -> bool:
    extras = tomllib.loads((folder / "pyproject.toml").read_text()).get("project", {}).get("optional-dependencies", {})
    flags = [f"--extra={extra}" for extra in extras if CUDA_EXTRA.fullmatch(extra)][:1]
    has_lock = (folder / "uv.lock").exists()
    result = plan(folder, "--machine", str(report_of("rtx-4090")), *flags, *(["--frozen"] if has_lock else []))
    if "error" in result:
        print(f"  NVIDIA: stops: {result['error']['message']}")
        return not has_lock
    ours = {it["name"]: it["version"] for it in result["install"] if not it["url"].startswith("file:")}
    theirs = exported(uv, folder, result["python"], flags) if has_lock else ours
    differing = [name for name in ours | theirs if name not in ours or theirs.get(name) not in ("", ours[name])]
    print(f"  NVIDIA {' '.join(flags)}: {len(ours)} packages,", f"differing in {differing}" if has_lock else "no lock")
    return not differing


def suits_radeon(folder: Path, system: str) -> bool:
    result = plan(folder, "--gpu", "gfx1201", "--retarget", "--python-platform", system)
    if "error" in result:
        print(f"  gfx1201 on {system}: stops: {result['error']['message']}")
        return True
    versions = {it["name"]: it["version"] for it in result["install"]}
    cuda = [it["name"] for it in result["install"] if re.search(r"/nvidia_.*(linux|win)|(\+|%2B)cu\d", it["url"])]
    print(f"  gfx1201 on {system}: torch {versions.get('torch')}, {len(result['retargeted'])} moved, for CUDA: {cuda}")
    return "rocm" in versions.get("torch", "rocm") and not cuda


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("uv", type=Path)
    options = parser.parse_args()

    failed = []
    with Replica() as replica:
        ecosystem.publish(replica)
        os.environ["RWHEEL_MIRRORS"] = mirrors_but_for_pypi(replica)
        # Nor may git leave the machine.
        os.environ["GIT_ALLOW_PROTOCOL"] = "file"
        for folder in sorted(path.parent.resolve() for path in options.folder.glob("*/pyproject.toml")):
            print(folder.name)
            outcomes = [agrees_with_uv(options.uv.resolve(), folder)]
            outcomes += [suits_radeon(folder, system) for system in ("linux", "windows")]
            failed += [] if all(outcomes) else [folder.name]
    require(not failed, ", ".join(failed))


if __name__ == "__main__":
    main()
