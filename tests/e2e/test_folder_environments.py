"""Which environment a folder's commands use when none is named."""

import shutil
import tomllib

import pytest
from harness import ROOT, Venv

from fixtures.replica import Wheel

PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["demo"]\noptional-dependencies = {more = ["other"]}'
PREFIX = ("run", "python", "-c", "import sys; print(sys.prefix)")
APPLICATIONS = tomllib.loads((ROOT / "src/ops/workspace/applications.toml").read_text())["application"]


@pytest.fixture(autouse=True)
def nothing_active(rwheel, pypi):
    pypi.add(Wheel("demo"), Wheel("other"), Wheel("listed"))
    rwheel.env["VIRTUAL_ENV"] = None


@pytest.fixture
def comfy(rwheel):
    for name in ("main.py", "nodes.py", "comfy/__init__.py", "custom_nodes/node/__init__.py"):
        rwheel.write(name, "")
    rwheel.write("requirements.txt", "listed")
    rwheel("setup", "--yes")
    return Venv(rwheel.cwd / "venv")


@pytest.mark.parametrize("name", ["UV_PYTHON", "RWHEEL_PYTHON"])
def test_a_variable_gives_a_project_only_its_python(rwheel, name):
    rwheel("install", "other", "--python", rwheel.venv.path)
    rwheel.write("pyproject.toml", PROJECT)
    rwheel("sync", env={name: rwheel.venv.python})
    assert rwheel.venv.installed() == {"other": "1.0"}
    assert Venv(rwheel.cwd / ".venv").installed() == {"demo": "1.0"}
    rwheel("sync", "--python", rwheel.venv.python)
    assert rwheel.venv.installed() == {"demo": "1.0"}


def test_a_file_with_no_name_and_no_needs_is_no_project(rwheel):
    rwheel.write("pyproject.toml", '[project]\nrequires-python = ">=3.8"\n[tool.ruff]\n')
    assert rwheel(*PREFIX, env={"VIRTUAL_ENV": rwheel.venv.path}).out.strip() == str(rwheel.venv.path)
    rwheel.write("pyproject.toml", '[project]\ndependencies = ["demo"]\n')
    assert "give [project] a `name`" in rwheel(*PREFIX, code=2).err


@pytest.mark.parametrize("folder", [".", "custom_nodes/node"])
def test_the_environment_that_setup_made_is_used(rwheel, comfy, folder):
    cwd = rwheel.cwd / folder
    assert "warning" not in rwheel("install", "demo", cwd=cwd).err
    assert "demo" in comfy.installed() and not (cwd / ".venv").exists()
    assert rwheel(*PREFIX, cwd=cwd).out.strip() == str(comfy.path)
    assert "requirements.txt" in rwheel("why", "listed", cwd=cwd).out
    rwheel("undo", cwd=cwd)
    assert "demo" not in comfy.installed()


def test_an_active_or_nearer_venv_comes_first(rwheel, comfy):
    assert rwheel(*PREFIX, env={"VIRTUAL_ENV": rwheel.venv.path}).out.strip() == str(rwheel.venv.path)
    nearer = Venv(rwheel.cwd / "custom_nodes/node/.venv").create()
    assert rwheel(*PREFIX, cwd=nearer.path.parent).out.strip() == str(nearer.path)


def test_a_second_venv_is_made_only_on_request_and_with_a_warning(rwheel, comfy):
    rwheel.write("pyproject.toml", PROJECT)
    for command in (PREFIX, ["sync"]):
        rwheel(*command)
    assert comfy.installed().keys() >= {"demo", "listed"} and not (rwheel.cwd / ".venv").exists()
    assert f"has its environment in `{comfy.path}`" in rwheel("venv").err
    assert rwheel(*PREFIX).out.strip() == str(comfy.path)


def test_a_mere_venv_above_is_not_taken(rwheel):
    above = Venv(rwheel.cwd / "venv").create()
    rwheel("install", "other", "--python", above.path)
    below = rwheel.write("work/notes", "").parent
    assert "add `--python ../venv`" in rwheel("install", "demo", cwd=below).err
    assert above.installed() == {"other": "1.0"}


def test_each_place_that_setup_knows_is_found(rwheel):
    rwheel("install", "demo", "--python", rwheel.venv.path)
    places = {place: it for it in reversed(APPLICATIONS) for place in it.get("environments", []) if place != "."}
    for number, (place, application) in enumerate(places.items()):
        home = rwheel.cwd / str(number) / "app"
        for marker in {*application.get("markers", [])} - {place}:
            rwheel.write(home / marker, "")
        shutil.copytree(rwheel.venv.path, (home / place).resolve(), symlinks=True)
        assert rwheel(*PREFIX, cwd=home).out.strip() == str((home / place).resolve())
