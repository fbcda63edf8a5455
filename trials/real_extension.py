"""Builds torch-scatter from PyPI by its bare name beside real torch, computes with it, and changes torch.

Its setup.py imports torch without declaring it. The replica stands in for all other hosts, and has no wheels of it.
This takes a C++ compiler, a quarter of an hour and 3 GB of downloads. Run it as `python3 -m trials.real_extension`.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from fixtures.hardware import report_of
from fixtures.replica import Replica

from .common import CPU_TORCH, Environment, mirrors_but_for_pypi, require

SCATTER = (
    "import torch, torch_scatter;"
    "print(torch_scatter.scatter_max(torch.tensor([1., 5., 3.]), torch.tensor([0, 0, 1]))[0].tolist())"
)


def require_it_computes(venv: Environment) -> None:
    done = subprocess.run([venv.python, "-c", SCATTER], capture_output=True, text=True, check=False)
    require(done.stdout.strip() == "[5.0, 3.0]", f"scatter_max gave {done.stdout}{done.stderr}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", default=CPU_TORCH, help="the first torch")
    parser.add_argument("--then", default="torch==2.14.1", help="the second")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, Replica() as replica:
        os.environ.update(RWHEEL_MIRRORS=mirrors_but_for_pypi(replica), RWHEEL_MACHINE=str(report_of("no-gpu")))
        venv = Environment(Path(name) / "venv")
        venv.rwheel("install", options.torch, "--gpu", "default")
        venv.rwheel("install", "torch-scatter")
        require_it_computes(venv)
        require("~ torch-scatter" in venv.rwheel("install", options.then, "--gpu", "default"), "it was not built again")
        require_it_computes(venv)
        require("which fits torch" in venv.rwheel("why", "torch-scatter"), "`why` does not tell its fit")


if __name__ == "__main__":
    main()
