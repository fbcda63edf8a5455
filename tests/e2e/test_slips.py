"""Ordinary mistakes in naming an index, an interpreter or a file."""

import pytest
from harness import Venv
from shims import launcher_uv

from fixtures.replica import Wheel


@pytest.mark.parametrize("folder", ["rocm9.9", "cu12.8"])
def test_a_mistyped_vendor_folder_is_pointed_out_when_torch_stays(rwheel, vendors, folder):
    rwheel("install", "torch", "--verify", "off")
    assert "warning" not in rwheel("install", "torch").err

    url = f"https://download.pytorch.org/whl/{folder}"
    result = rwheel("install", "torch", "--index-url", url, "--json")
    assert result.installs == {}
    assert f"is kept, as {url}" in result.err
    assert "check its spelling" in result.err


@pytest.mark.parametrize("command", ["install demo", "doctor"])
def test_a_venv_that_has_lost_its_python_is_named_with_a_cure_that_works(rwheel, pypi, command):
    pypi.add(Wheel("demo"))
    no_active = {"VIRTUAL_ENV": None}
    rwheel("install", "demo", env=no_active)
    for link in (rwheel.cwd / ".venv" / "bin").glob("python*"):
        link.unlink()

    assert "rwheel venv --allow-existing" in rwheel(*command.split(), code=2, env=no_active).err
    rwheel("venv", "--allow-existing", env=no_active)
    assert Venv(rwheel.cwd / ".venv").installed() == {"demo": "1.0"}


def test_a_file_that_is_no_program_is_no_python(rwheel):
    result = rwheel("list", "--python", rwheel.write("requirements.txt", "demo"), code=2)
    assert "is not a working Python" in result.err


def test_a_file_without_a_command_gets_the_command(rwheel):
    assert "`rwheel install -r requirements.txt`" in rwheel("-r", "requirements.txt", code=2).err


def test_doctor_names_the_environment_that_its_remedies_are_for(rwheel, pypi):
    pypi.add(Wheel("app", requires=["absent"]))
    rwheel("install", "app", "--no-deps")
    result = rwheel("doctor", "--python", rwheel.venv.path, code=1, env={"VIRTUAL_ENV": None})
    assert f"Examined 1 package in {rwheel.venv.path}: 1 problem" in result.out
    assert f"`--python {rwheel.venv.path}`" in result.err


def test_the_uv_that_was_set_aside_gets_no_shim(rwheel):
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv)
    assert f"name `{uv}`" in rwheel("shim", "install", "--uv", f"{uv}-original", code=2).err
