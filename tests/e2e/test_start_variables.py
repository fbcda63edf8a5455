"""The GPU is checked with the variables that the application and its start script will set."""

import re
import shlex
import shutil

import pytest
from comfyui import set_up, write_comfyui
from harness import Venv
from start_commands import FORGE, write_files

from fixtures.replica import Wheel

SD_NEXT = {"launch.py": "", "installer.py": "", "webui.py": ""}
KEEP = {"RWHEEL_GPU_OVERRIDE": "keep"}


@pytest.fixture
def application(rwheel, vendors):
    def make(files, machine, gpus):
        vendors.pypi.add(Wheel("pip"), Wheel("core"))
        rwheel.use_machine(machine, gpus)
        write_files(rwheel.cwd, files)
        rwheel.venv = Venv(rwheel.cwd / "venv").create()
        rwheel.env["VIRTUAL_ENV"] = rwheel.venv.path

    return make


@pytest.mark.parametrize(
    ("files", "setter"), [(FORGE, "the start script of Forge"), (SD_NEXT, "SD.Next")], ids=["Forge", "SD.Next"]
)
def test_an_override_that_would_stop_the_application_is_told_with_its_cure(rwheel, application, files, setter):
    application(files, "rx-6700-xt", "gfx1031")
    assert "has what it asks for" in set_up(rwheel)

    rwheel.env |= KEEP
    complaint = f"{setter} sets HSA_OVERRIDE_GFX_VERSION=10.3.0, and then torch cannot use the card"
    assert complaint in rwheel("doctor", code=1).out
    screen = rwheel("setup", "--yes", code=1).out
    assert complaint in screen
    rwheel(*shlex.split(re.search(r"remedy: `rwheel (.*?)`", screen)[1]))
    rwheel("setup", "--yes")


@pytest.mark.parametrize(("variables", "works"), [({}, True), (KEEP, False)])
def test_an_install_calls_the_gpu_verified_only_if_the_application_gets_it(rwheel, application, variables, works):
    application(FORGE, "rx-6700-xt", "gfx1031")
    told = rwheel("install", "torch", env=variables).err
    assert ("and the GPU" in told, "Forge sets HSA_OVERRIDE_GFX_VERSION" in told) == (works, not works)


@pytest.mark.parametrize(
    ("files", "machine", "gpus"),
    [(FORGE, "rx-9070-xt", "gfx1201"), (SD_NEXT, "rx-7900-xtx", "gfx1100"), (FORGE, "steam-deck", "gfx1033")],
)
def test_a_card_for_which_nothing_is_set_is_checked_without(rwheel, application, files, machine, gpus):
    application(files, machine, gpus)
    assert "and the GPU" in rwheel("install", "torch", "--gpu", gpus, env=KEEP).err


def test_setup_gives_the_hook_to_an_environment_that_lacks_it(rwheel, application):
    application(FORGE, "rx-6700-xt", "gfx1031")
    set_up(rwheel)
    (rwheel.venv.site / "rwheel-gpu-mask.pth").unlink()
    shutil.rmtree(rwheel.venv.site / "_rwheel_gpu_mask")
    assert "has what it asks for" in set_up(rwheel)
    rwheel.python("import torch; torch.tensor([], device='cuda')", env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})


def test_a_variable_that_names_an_absent_card_is_told_and_gets_no_other_torch(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    write_comfyui(rwheel.cwd, "torch\n")
    venv = Venv(rwheel.cwd / "venv").create()
    told = rwheel("setup", "--yes", env={"HIP_VISIBLE_DEVICES": "1"}, code=1).out
    assert "HIP_VISIBLE_DEVICES=1" in told and "ready" not in told
    assert "rocm" in venv.installed()["torch"]
    assert "nothing for setup to do" in rwheel("setup", "--yes").out
