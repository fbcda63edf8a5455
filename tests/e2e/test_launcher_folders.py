"""`setup` in the folders of Comfy Desktop and Pinokio, which make the environments and start the applications."""

import json
import shutil

import pytest
from comfyui import set_up, write_comfyui, write_node
from harness import Venv, bundled_python
from shims import REAL_UV
from start_commands import write_files

from fixtures.packaged_comfyui import Packager
from fixtures.replica import Wheel


@pytest.fixture(autouse=True)
def _packages(pypi):
    pypi.add(Wheel("core"), Wheel("lib"), Wheel("broken", files={"broken.py": "1 / 0"}))


@pytest.fixture
def desktop(rwheel, replica):
    def pip(python, *words):
        rwheel.venv.python = python
        with replica.linking_to_itself():
            rwheel.pip(*words, "--index-url", replica.local(replica.pypi.url))

    write_comfyui(rwheel.folder / "checkout", "core\n", "import core\n")
    packager = Packager(bundled_python, pip, rwheel.run)
    packager.desktop(rwheel.folder / "checkout", rwheel.cwd, packages=[], uv=REAL_UV)
    return Venv(rwheel.cwd / "ComfyUI" / ".venv")


@pytest.mark.parametrize("folder", [".", "ComfyUI"])
def test_comfy_desktops_own_uv_gets_the_shim(rwheel, desktop, folder):
    write_node(rwheel.cwd / "ComfyUI", "Node", "lib")
    screen = set_up(rwheel, folder)
    assert screen.count("Application:") == 1 and screen.endswith("Start ComfyUI from Comfy Desktop as before.\n")
    uv = rwheel.cwd / "standalone-env" / "bin" / "uv"
    assert "retarget" not in json.loads(uv.with_name("uv.rwheel.json").read_text())["settings"]

    rwheel.run(uv, "pip", "install", "-r", rwheel.write("node.txt", "broken"), "--python", desktop.python, code=3)
    assert rwheel.run(uv, "pip", "freeze", "--python", desktop.python).out.split() == ["core==1.0", "lib==1.0"]


@pytest.fixture
def pinokio(rwheel):
    """Returns the environments of the applications that are installed, by the folder of each one's scripts."""
    write_files(rwheel.cwd, {"ENVIRONMENT": "", "api/not installed.git/pinokio.js": ""})
    (rwheel.cwd / "bin/miniforge/bin").mkdir(parents=True)
    shutil.copy(REAL_UV, rwheel.cwd / "bin/miniforge/bin")
    write_comfyui(rwheel.cwd / "api/comfy.git/app", "core\n", "import core\n")
    write_files(rwheel.cwd / "api/voice.git", {"app/requirements.txt": "core"})
    write_files(rwheel.cwd / "api/flat.git", {"requirements.txt": "core"})
    venvs = {}
    for name, place in (("comfy.git", "app/env"), ("voice.git", "env"), ("flat.git", "env")):
        rwheel.write(f"api/{name}/pinokio.js", "")
        venvs[name] = Venv(rwheel.cwd / "api" / name / place).create()
    return venvs


def test_pinokios_applications_are_mended_and_its_uv_gets_the_shim(rwheel, pinokio):
    screen = set_up(rwheel)
    assert screen.count("Application:") == 3 and "(new)" not in screen
    assert [venv.installed() for venv in pinokio.values()] == [{"core": "1.0"}] * 3
    assert "rwheel" in rwheel.run(rwheel.cwd / "bin/miniforge/bin/uv", "--version").out


@pytest.mark.parametrize("folder", ["comfy.git", "comfy.git/app", "voice.git", "flat.git"])
def test_one_of_pinokios_is_mended_in_its_own_environment_and_no_other_is_touched(rwheel, pinokio, folder):
    screen = set_up(rwheel, f"api/{folder}")
    assert "(new)" not in screen and screen.endswith("from Pinokio as before.\n")
    assert [name for name, venv in pinokio.items() if venv.installed()] == [folder.partition("/")[0]]
    assert "rwheel" not in rwheel.run(rwheel.cwd / "bin/miniforge/bin/uv", "--version").out


def test_later_commands_in_its_folder_find_that_environment(rwheel, pinokio):
    set_up(rwheel, "api/comfy.git")
    rwheel("install", "lib", cwd=rwheel.cwd / "api/comfy.git/app", env={"VIRTUAL_ENV": None})
    assert "lib" in pinokio["comfy.git"].installed()


@pytest.mark.parametrize(("machine", "target"), [("rx-6700-xt", "gfx1031"), ("strix-halo", "gfx1151")])
def test_pinokios_torch_step_leaves_a_set_that_fits(rwheel, vendors, machine, target):
    rwheel.use_machine(machine, target)
    rwheel("shim", "install", "--gpu", "auto", "--retarget")
    install = (rwheel.venv.python, "-m", "uv", "pip", "install")
    rwheel.run(*install, "torch", "torchvision")
    pins = ("torch==2.7.1", "torchvision==0.22.1", "torchaudio==2.7.1")
    rwheel.run(*install, *pins, "-i", "https://download.pytorch.org/whl/rocm6.3", "--force-reinstall", "--no-deps")
    rwheel("check")
    rwheel("doctor")


def test_pinokios_own_environment_comes_before_a_stray_one(rwheel, pypi):
    home = rwheel.cwd
    for name in ("ENVIRONMENT", "bin/git", "api/tool.git/app/requirements.txt"):
        rwheel.write(name, "")
    for name in ("env", ".venv"):
        Venv(home / "api/tool.git/app" / name).create()
    (application,) = rwheel("setup", "--json").json["applications"]
    assert application["name"] == "tool.git" and application["environment"].endswith("app/env")


def test_later_commands_in_comfy_desktops_folder_find_its_environment(rwheel, desktop):
    set_up(rwheel, ".")
    rwheel("install", "lib", env={"VIRTUAL_ENV": None})
    assert "lib" in desktop.installed()
