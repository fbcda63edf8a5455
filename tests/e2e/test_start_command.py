"""The command that `setup` ends with works as typed, where `setup` was typed."""

import platform
import sys

import pytest
from comfyui import write_comfyui
from harness import SERIES, Venv
from projects import project
from start_commands import FORGE, PROGRAM, start_lines, started, write_files
from test_pythons import archive, bare, tree  # noqa: F401

from fixtures.replica import Wheel

# Like the real one, it gives up without a `python`, and knows only `venv`.
START_UI = """\
command -v python >/dev/null || exit 1
cd "${BASH_SOURCE[0]%/*}" && venv/bin/python scripts/train_ui_qt.py by-script
"""
ONE_TRAINER = {
    "requirements-global.txt": "core\n",
    "scripts/train_ui.py": "",
    "scripts/train_ui_qt.py": PROGRAM,
    "start-ui.sh": START_UI,
}


@pytest.fixture(autouse=True)
def _packages(vendors):
    vendors.pypi.add(Wheel("pip"), Wheel("core"))


def start(rwheel, screen):
    [line] = start_lines(screen)
    return rwheel.run("/bin/sh", "-c", line).out.strip()


@pytest.mark.parametrize("name", [".", "app", "my apps/it's $HOME & (more)", "../-beside"])
def test_it_works_from_the_folder_where_setup_was_typed(rwheel, name):
    folder = write_files(rwheel.cwd / name, {"requirements.txt": "core", "app.py": PROGRAM}).resolve()
    assert start(rwheel, rwheel("setup", name, "--yes").out) == started(folder / ".venv", folder)


@pytest.mark.parametrize(
    ("machine", "gpus", "arguments"),
    [("rx-6700-xt", "gfx1031", []), ("no-gpu", None, ["--skip-torch-cuda-test", "--always-cpu"])],
)
def test_forge_starts_with_the_python_that_rwheel_fetched(bare, machine, gpus, arguments):  # noqa: F811
    bare.use_machine(machine, gpus)
    folder = write_files(bare.cwd / "my Forge", FORGE | {"webui.sh": "exit 1"})
    screen = bare("setup", folder, "--yes", "--python", SERIES).out
    assert start(bare, screen) == started(folder / "venv", folder, *arguments)


@pytest.mark.parametrize("case", ["python", "no-python", "other-environment"])
def test_a_script_is_named_only_where_it_would_work(rwheel, case):
    folder = write_files(rwheel.cwd / "One Trainer", ONE_TRAINER)
    venv = Venv(folder / ("my own" if case == "other-environment" else "venv")).create()
    tools = write_files(rwheel.folder / "tools", {"python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'})
    (tools / "python").chmod(0o644 if case == "no-python" else 0o755)
    (tools / "bash").symlink_to("/bin/bash")
    rwheel.env["PATH"] = tools
    screen = rwheel("setup", folder, "--yes", "--python", venv.path).out
    assert start(rwheel, screen) == started(venv.path, folder, *["by-script"] * (case == "python"))


def test_a_source_is_built_once_the_python_is_there(bare, builds):  # noqa: F811
    write_files(bare.cwd, {"requirements.txt": "./part"})
    write_files(bare.cwd / "part", project("part"))
    bare("setup", "--yes")
    assert "part" in Venv(bare.cwd / ".venv").installed()


def test_a_python_to_be_fetched_is_planned_with_this_machines_c_library(bare, pypi):  # noqa: F811
    newest = platform.libc_ver()[1].replace(".", "_")
    pypi.add(Wheel("toolkit", tag=f"py3-none-manylinux_{newest}_x86_64"))
    bare.write("requirements.txt", "toolkit")
    bare("setup", "--yes")
    assert Venv(bare.cwd / ".venv").installed() == {"toolkit": "1.0"}


def test_a_torch_that_was_chosen_for_the_cpu_stays_and_is_started_so(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    write_comfyui(rwheel.cwd / "cm", "torch\n")
    rwheel("venv", "cm/venv")
    rwheel("install", "torch", "--gpu", "cpu", "--python", "cm/venv")
    screens = [rwheel("setup", "--yes", "cm").out for _ in range(2)]
    assert all(screen.endswith("main.py --cpu\n") for screen in screens)
    assert "rwheel install --python cm/venv torch" in screens[0]
