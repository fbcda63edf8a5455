"""Installs real torch with `--gpu auto` and runs the GPU check's arithmetic, with PyTorch's index up and then down.

The replica serves the CPU wheel as that index, and detection sees a machine with no GPU. All else comes from the
indexes that pip is configured with, so this needs the network. Run it as `python3 -m trials.real_torch`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures.hardware import write_sysroot
from fixtures.replica import DiskFile, Replica

from .common import CPU_TORCH, Environment, mirrors_but_for_pypi, require

CPU_INDEX = "https://download.pytorch.org/whl/cpu/"
CHECKS = Path(__file__).with_name("gpu_arithmetic.py")


def download_wheel(requirement: str, folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, requirement], check=True)
    return next(folder.glob("torch-*.whl"))


def install(replica: Replica, folder: Path) -> tuple[str, str]:
    """Installs into a new environment with an empty cache. Returns where torch came from, and the messages."""
    venv = Environment(folder / "venv")
    os.environ.update(
        RWHEEL_MIRRORS=mirrors_but_for_pypi(replica),
        RWHEEL_CACHE_DIR=str(folder / "cache"),
        RWHEEL_SYSROOT=str(write_sysroot("no-gpu", folder / "machine")),
    )
    start = time.monotonic()
    done = venv.attempt("install", "torch", "--gpu", "auto", "--json")
    seconds = time.monotonic() - start
    print(done.stderr, end="")
    done.check_returncode()

    subprocess.run([venv.python, "-B", CHECKS], check=True)
    url: str = next(entry["url"] for entry in json.loads(done.stdout)["install"] if entry["name"] == "torch")
    print(f"{url} was installed in {seconds:.1f} s, and computes\n")
    return url, done.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", default=CPU_TORCH, help="the CPU wheel, as `pip download` finds it")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, Replica() as replica:
        folder = Path(name)
        replica.index(CPU_INDEX).add(DiskFile(download_wheel(options.torch, folder / "wheel")))

        print("With PyTorch's CPU index:")
        url, _ = install(replica, folder / "up")
        require(url.startswith(CPU_INDEX), "torch did not come from the CPU index")

        print("With that index down:")
        replica.down.add("download.pytorch.org")
        url, messages = install(replica, folder / "down")
        require(not url.startswith(CPU_INDEX), "torch did not come from the default index")
        require("falls back" in messages, "rwheel fell back to the default index in silence")


if __name__ == "__main__":
    main()
