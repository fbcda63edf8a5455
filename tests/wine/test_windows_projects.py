"""Pythons and projects on Windows."""

import re
from pathlib import Path

from wine_harness import PYTHON_HOME, WindowsVenv

from fixtures.replica import Wheel, pythons


def test_a_project_runs_on_a_machine_with_no_python(rwheel, vendors):
    version = re.match(r"python-([\d.]+)-", next(PYTHON_HOME.glob("conda-meta/python-3*")).name)[1]
    listing = pythons.publish(vendors, {version: pythons.archive_of(Path(PYTHON_HOME), "")}, windows=True)
    managed = rwheel.folder / "pythons"
    rwheel.env.update(VIRTUAL_ENV=None, UV_PYTHON_DOWNLOADS_JSON_URL=listing, UV_PYTHON_INSTALL_DIR=managed)
    assert "downloading Python" in rwheel("install", "torch").err
    assert [path.name for path in managed.glob("cpython*")] == [f"cpython-{version}-windows-x86_64-none"]

    vendors.pypi.add(Wheel("tool", files={"tool.py": "import torch\nmain = lambda: 7"}, scripts={"tool": "tool:main"}))
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["tool", "torch"]\n')
    rwheel("run", "tool", code=7)
    assert rwheel("run", "python", "-c", "print(input())", input="typed\n").out.strip() == "typed"

    venv = WindowsVenv(rwheel.cwd / ".venv")
    before = venv.installed()
    rwheel("python", "switch")
    assert venv.installed() == before
    rwheel("run", "tool", code=7)
