"""With no Python on PATH, installs real torch and builds a C extension, and shares Pythons with the real uv.

The replica serves conda-forge's interpreters, packed as python-build-standalone packs its own. This takes micromamba, a
C compiler and the tools of scripts/test. Run it as `python3 -m trials.pythons UV`, where UV is the real uv.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from fixtures.hardware import report_of
from fixtures.replica import Replica, pythons

from .common import BINARY, mirrors_but_for_pypi, require

EXTENSION = {
    "setup.py": "from setuptools import *\nsetup(name='tiny', ext_modules=[Extension('tiny', ['tiny.c'])])",
    "tiny.c": '#include <Python.h>\nstatic PyModuleDef it = {PyModuleDef_HEAD_INIT, "tiny"};\n'
    "PyMODINIT_FUNC PyInit_tiny(void) { return PyModule_Create(&it); }\n",
}


def conda_python(folder: Path, series: str) -> tuple[str, bytes]:
    """Its version and its archive."""
    create = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge", "-p", str(folder)]
    subprocess.run([*create, f"python={series}"], check=True)
    version = subprocess.check_output([folder / "bin/python", "-V"], text=True).split()[1]
    archive = pythons.archive_of(folder, str(folder))
    shutil.rmtree(folder)
    return version, archive


def run(*words: object, **variables: str) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | variables)
    print("$", *command, f"\n{done.stderr}{done.stdout}")
    require(done.returncode == 0, f"exit {done.returncode}")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uv", type=Path)
    parser.add_argument("--torch", default="torch")
    parser.add_argument("--series", nargs=2, default=["3.11", "3.12"], help="the first must have that torch")
    options = parser.parse_args()
    uv = options.uv.resolve()

    with tempfile.TemporaryDirectory() as name, Replica() as replica:
        work = Path(name)
        (first, ours), (second, theirs) = (conda_python(work / series, series) for series in options.series)
        (work / "tools").mkdir()
        for tool in ("cc", "as", "ld"):
            (work / "tools" / tool).symlink_to(shutil.which(tool) or tool)
        listing = pythons.publish(replica, {first: ours})
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ.update(
            PATH=str(work / "tools"),
            RWHEEL_MIRRORS=mirrors_but_for_pypi(replica),
            RWHEEL_MACHINE=str(report_of("no-gpu")),
            UV_PYTHON_INSTALL_DIR=str(work / "pythons"),
            UV_PYTHON_DOWNLOADS_JSON_URL=listing,
        )
        os.chdir(work)
        run(BINARY, "install", options.torch)
        require(
            run(BINARY, "run", "python", "-c", "import torch; print(torch.ones(2).sum())") == "tensor(2.)\n", "torch"
        )
        (work / "source").mkdir()
        for file, text in EXTENSION.items():
            (work / "source" / file).write_text(text)
        run(BINARY, "install", "./source")
        run(BINARY, "run", "python", "-c", "import tiny")

        pythons.publish(replica, {first: ours, second: theirs})
        with replica.linking_to_itself():
            for_uv = {"UV_PYTHON_DOWNLOADS_JSON_URL": replica.local(listing), "UV_PYTHON_INSTALL_BIN": "0"}
            run(uv, "venv", "uvs", "--python", first, "--no-python-downloads", **for_uv)
            run(uv, "python", "install", second, UV_PYTHON_INSTALL_MIRROR=replica.local(pythons.GITHUB), **for_uv)
        run(BINARY, "uninstall", "torch")
        run(BINARY, "python", "switch", second, "--no-python-downloads")
        require(second in run(BINARY, "run", "python", "-c", "import sys, tiny; print(sys.version)"), "no switch")


if __name__ == "__main__":
    main()
