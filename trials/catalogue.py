"""Checks the catalogue against what the indexes list, for every target and system. It installs nothing.

Run it as `python3 -m trials.catalogue`. `--indexes` says which are real: with `replica` none; with `pypi` only PyPI,
and the vendors are left out; with `live` all.
"""

import argparse
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fixtures.hardware import write_sysroot
from fixtures.replica import Replica, ecosystem

from .common import Environment, mirrors_but_for_pypi, require

CATALOGUE = Path(__file__).parents[1] / "src" / "catalogue" / "catalogue.toml"
SYSTEMS = ("linux", "windows")
PYTHON = "3.12"
#: The first torch for which the catalogue pairs every companion.
OLDEST = (2, 5)


class Trial:
    def __init__(self, folder: Path, options: list[str]) -> None:
        self.options = options
        self.venv = Environment(folder / "venv")
        self.checked = 0

    def ask(self, system: str, *arguments: str, env: dict[str, str] | None = None) -> tuple[dict[str, Any], str]:
        """What a command answers for that system, and its messages."""
        target = ("--python-platform", system, "--python-version", PYTHON)
        done = self.venv.attempt(*arguments, *target, *self.options, "--json", env=env)
        return json.loads(done.stdout), done.stderr

    def plan(self, system: str, *arguments: str, env: dict[str, str] | None = None) -> tuple[dict[str, Any], str]:
        """The entries of a plan by name, which are none if it fails, and its messages."""
        self.checked += 1
        answer, messages = self.ask(system, "install", "--dry-run", *arguments, env=env)
        return {entry["name"]: entry for entry in answer.get("install", [])}, messages

    def targets(self, system: str) -> Iterator[str]:
        """Each target's first backend has a whole set for it, and one that has none is not on AMD's index either."""
        catalogue = tomllib.loads(CATALOGUE.read_text())
        for target in (each["name"] for each in catalogue["target"] if each.get("pci")):
            ranked = [backend["name"] for backend in self.ask(system, "gpu", "--gpu", target)[0]["backends"]]
            if ranked:
                plan, messages = self.plan(system, "torch", "torchvision", "--gpu", target)
                if not plan or re.search("passed over|cannot be reached|your own indexes", messages):
                    yield f"{target} on {system} is not served by {ranked[0]}: {messages.strip()}"
            elif target.startswith("gfx"):
                newest = next(index["urls"][0] for index in catalogue["index"] if index["runtime"] == "rocm")
                if self.plan(system, f"amd-torch-device-{target}", "--no-deps", "--index-url", newest)[0]:
                    yield f"{target} on {system} has no backend, but {newest} has its kernels"

    def releases(self, system: str) -> list[str]:
        """The newest of each series of torch on the default index."""
        versions = self.ask(system, "pip", "index", "versions", "torch")[0]["versions"]
        newest = {tuple(map(int, version.split(".")[:2])): version for version in reversed(versions)}
        return [version for series, version in newest.items() if series >= OLDEST]

    def pairings(self, system: str) -> Iterator[str]:
        """Each torch has every companion that the catalogue pairs with it."""
        companions = ["torchvision", "torchaudio", "torchcodec" if system == "linux" else "triton-windows"]
        for version in self.releases(system):
            plan, messages = self.plan(system, f"torch=={version}", *companions, "--gpu", "default")
            if not plan:
                yield f"torch {version} on {system}: {messages.strip()}"

    def default_builds(self, vendors_down: dict[str, str]) -> Iterator[str]:
        """The catalogue knows each torch's CUDA: only then does PyPI's serve for that toolkit."""
        for version in self.releases("linux"):
            plan = self.plan("linux", f"torch=={version}", "--gpu", "default")[0]
            runtime = next(plan[name] for name in ("cuda-toolkit", "nvidia-cuda-runtime-cu12") if name in plan)
            toolkit = "cu" + "".join(runtime["version"].split(".")[:2])
            if not self.plan("linux", f"torch=={version}", "--gpu", toolkit, env=vendors_down)[0]:
                yield f"PyPI's torch {version} is built with {toolkit}, and the catalogue says otherwise"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--indexes", choices=("replica", "pypi", "live"), default="replica")
    indexes = parser.parse_args().indexes

    with tempfile.TemporaryDirectory() as name, Replica() as replica, Replica() as dead:
        folder = Path(name)
        ecosystem.publish(replica)
        dead.down.update(dead.hosts)
        os.environ.update(
            RWHEEL_CACHE_DIR=str(folder / "cache"),
            RWHEEL_SYSROOT=str(write_sysroot("no-gpu", folder / "machine")),
            RWHEEL_MIRRORS={"replica": replica.mirrors, "pypi": mirrors_but_for_pypi(dead), "live": ""}[indexes],
        )
        trial = Trial(folder, ["--isolated"] if indexes == "replica" else [])
        findings = [finding for system in SYSTEMS for finding in trial.pairings(system)]
        if indexes != "pypi":
            findings += [finding for system in SYSTEMS for finding in trial.targets(system)]
        # The replica's torch does not name its own CUDA's libraries.
        if indexes != "replica":
            findings += trial.default_builds({"RWHEEL_MIRRORS": mirrors_but_for_pypi(dead)})
    print(*findings, f"{trial.checked} plans were made", sep="\n\n")
    require(not findings, f"the catalogue and the indexes disagree {len(findings)} times")


if __name__ == "__main__":
    main()
