"""The command that `setup` ends with works as typed in cmd, where `setup` was typed."""

import pytest
from comfyui import write_comfyui
from start_commands import FORGE, PROGRAM, start_lines, started, write_files
from wine_harness import PYTHON, windows

from fixtures.replica import Wheel

# Like the real one, it gives up without a `python`, and is only at home in its own folder.
WEBUI = 'python -c ""\r\nif errorlevel 1 exit /b 1\r\nvenv\\Scripts\\python.exe launch.py by-script\r\n'


def start(rwheel, screen):
    rwheel.write("typed.bat", "\r\n".join(["@echo off", *start_lines(screen), ""]))
    return rwheel.run("cmd", "/c", "typed.bat").out.strip()


@pytest.fixture
def plain(rwheel, tmp_path_factory, vendors):
    """cmd reads a file in its code page, so these tests keep to ASCII."""
    vendors.pypi.add(Wheel("pip"), Wheel("core"))
    rwheel.cwd = tmp_path_factory.mktemp("plain")
    return rwheel.cwd


@pytest.mark.parametrize("path", ["none", "broken", "python"])
def test_the_script_is_named_only_if_path_has_a_python(rwheel, plain, registry, path):
    registry.add_adapter("1002:7550", "AMD Radeon RX 9070 XT")
    folder = write_files(plain / "my Forge", FORGE | {"webui-user.bat": WEBUI})
    rwheel("venv", folder / "venv", "--python", PYTHON)
    tools = write_files(plain / "tools", {"python.exe": ""} if path == "broken" else {})
    if path == "python":
        rwheel("venv", tools, "--python", PYTHON)
        write_files(tools, {"Lib/site-packages/pip.py": ""})
    rwheel.env |= {"REPLICA_GPUS": "gfx1201", "WINEPATH": tools / "Scripts" if path == "python" else tools}
    screen = rwheel("setup", "my Forge", "--yes").out
    arguments = ["by-script"] * (path == "python")
    assert start(rwheel, screen) == started(windows(folder / "venv"), windows(folder), *arguments)


def test_a_python_elsewhere_may_have_spaces_in_its_path(rwheel, plain):
    folder, venv = plain / "apps (new)" / "ComfyUI", plain / "my envs" / "one"
    write_comfyui(folder, "core\n", PROGRAM)
    (folder.parent / "run_cpu.bat").write_text("exit /b 1")
    rwheel("venv", venv, "--python", PYTHON)
    screen = rwheel("setup", folder, "--yes", "--python", venv).out
    assert start(rwheel, screen) == started(windows(venv), windows(folder), "--cpu")
    # PowerShell would take such a line for a text.
    assert not start_lines(screen)[-1].startswith('"')


def test_comfyuis_choice_of_the_first_gpu_is_part_of_the_check(rwheel, plain, registry):
    registry.add_adapter("1002:164E", "AMD Radeon(TM) Graphics")
    registry.add_adapter("1002:7550", "AMD Radeon RX 9070 XT")
    rwheel.env["REPLICA_GPUS"] = "gfx1036,gfx1201"
    program = "import os\nos.environ.setdefault('CUDA_VISIBLE_DEVICES', '0')\nimport torch\n"
    write_comfyui(plain, "torch\n", program + "print(torch.cuda.get_device_properties(0).gcnArchName)")
    rwheel("venv", "venv", "--python", PYTHON)
    assert start(rwheel, rwheel("setup", "--yes").out).startswith("gfx1201")

    # An earlier release's hook takes that for the user's choice.
    (plain / "venv/Lib/site-packages/rwheel-gpu-mask.pth").write_text("import _rwheel_gpu_mask\n")
    assert start(rwheel, rwheel("setup", "--yes").out).startswith("gfx1201")
