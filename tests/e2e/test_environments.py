"""Making environments, and choosing the one that a command acts on."""

import os
import platform
import sys

import pytest
from harness import SERIES, Venv, copy_python

from fixtures.replica import Wheel


def test_a_new_venv_is_made_and_activates(rwheel, pypi):
    pypi.add(Wheel("demo"))
    outside = {"VIRTUAL_ENV": None}
    assert rwheel("install", "demo", "--dry-run", "--json", env=outside).installs == {"demo": "1.0"}
    assert not list(rwheel.cwd.iterdir())

    rwheel("install", "demo", env=outside)
    script = '. .venv/bin/activate; python -c "import demo, sys; print(sys.prefix)"; deactivate; echo "[$VIRTUAL_ENV]"'
    for shell in ("sh", "bash"):
        assert rwheel.run(shell, "-c", script, env=outside).out == f"{rwheel.cwd}/.venv\n[]\n"


def test_a_folder_that_is_no_venv_is_never_cleared(rwheel):
    mine = rwheel.write("folder/mine.txt", "keep")
    assert "not a venv" in rwheel("venv", "folder", "--clear", code=2).err
    assert mine.read_text() == "keep"


def test_venv_keeps_an_existing_one_unless_told(rwheel):
    rwheel("venv", "my env", "--prompt", "demo")
    assert rwheel.run("my env/bin/python", "-c", "import sys; print(sys.prefix)").out.strip().endswith("my env")
    kept = rwheel.write("my env/model.bin", "weights")
    assert "--clear" in rwheel("venv", "my env", code=2).err
    rwheel("venv", "my env", "--allow-existing")
    assert kept.exists()


def test_clearing_a_venv_in_a_project_removes_only_the_venv(rwheel, pypi):
    pypi.add(Wheel("demo", scripts={"demo": "demo:main"}, data={"data/share/demo.txt": ""}))
    names = [".git/HEAD", ".gitignore", "main.py", "bin/start.sh", "lib/helpers.py", "include/mine.h", "share/notes"]
    own = [rwheel.write(f"app/{name}", name) for name in names]
    venv = Venv(rwheel.cwd / "app")
    assert "app/.venv" in rwheel("venv", "app", code=2).err
    rwheel("venv", "app", "--allow-existing")
    empty = venv.snapshot()
    rwheel("install", "demo", "--python", venv.path)
    rwheel("venv", "app", "--clear")
    assert [path.read_text() for path in own] == names
    assert venv.snapshot() == empty


def test_a_venv_never_replaces_a_script_of_the_users(rwheel):
    script = rwheel.write("app/bin/activate", "mine")
    assert "would replace" in rwheel("venv", "app", "--allow-existing", code=2).err
    assert script.read_text() == "mine"


@pytest.mark.parametrize(("command", "status"), [("uninstall demo", 2), ("list", 0), ("install demo", 0)])
def test_an_environment_that_is_not_active_is_pointed_out(rwheel, pypi, command, status):
    pypi.add(Wheel("demo"))
    node = rwheel.write("custom_nodes/node/requirements.txt", "").parent
    venv = Venv(rwheel.cwd / "venv").create()
    result = rwheel(*command.split(), code=status, cwd=node, env={"VIRTUAL_ENV": None})
    assert "add `--python ../../venv`" in result.err
    assert venv.installed() == {}


def test_venv_finds_a_python_that_uv_installed(rwheel):
    python = rwheel.folder / "pythons" / f"cpython-{platform.python_version()}-linux-x86_64-gnu" / "bin" / "python3"
    python.parent.mkdir(parents=True)
    python.symlink_to(os.path.realpath(sys.executable))
    line = ["venv", "--python", platform.python_version()]
    rwheel(*line, env={"PATH": rwheel.home}, code=2)
    rwheel(*line, env={"PATH": rwheel.home, "UV_PYTHON_INSTALL_DIR": rwheel.folder / "pythons"})
    assert rwheel.run(".venv/bin/python", "--version").out == f"Python {platform.python_version()}\n"


@pytest.fixture
def managed_python(rwheel):
    """An installation of its own, whose distributor has marked it as externally managed."""
    python = copy_python(rwheel.folder / "system", "python3")
    stdlib = python.parents[1] / "lib" / f"python{SERIES}"
    (stdlib / "EXTERNALLY-MANAGED").write_text("[externally-managed]\nError=Use apt\n to install packages.\n")
    return python


def test_a_managed_python_is_left_alone_but_its_venvs_are_not(rwheel, pypi, managed_python):
    pypi.add(Wheel("demo"))
    assert "Use apt\nto install packages." in rwheel("install", "demo", "--python", managed_python, code=2).err
    assert not list(managed_python.parents[1].rglob(".rwheel"))

    rwheel("venv", "own", "--python", managed_python)
    rwheel("install", "demo", "--python", "own")
    rwheel("install", "demo", "--python", managed_python, "--break-system-packages")
    assert str(managed_python.parents[1]) in rwheel.run(managed_python, "-c", "import demo; print(demo)").out


def test_a_venv_that_sees_a_managed_pythons_packages_takes_a_user_install(rwheel, pypi, managed_python):
    pypi.add(Wheel("demo"))
    rwheel("venv", "open", "--python", managed_python, "--system-site-packages")
    rwheel("install", "demo", "--user", "--python", "open")
    assert str(rwheel.home) in rwheel.run("open/bin/python", "-c", "import demo; print(demo)").out


def test_user_and_target_installs_are_verified_where_they_land(rwheel, pypi, managed_python):
    pypi.add(Wheel("demo"), Wheel("broken", files={"broken.py": "1 / 0"}))
    for place in (["--target", "libs"], ["--user", "--break-system-packages", "--python", managed_python]):
        assert "Verified 1 import" in rwheel("install", "demo", *place).err
        rwheel("install", "broken", *place, code=3)
    assert {path.name for path in (rwheel.cwd / "libs").glob("[!.]*")} == {"demo", "demo-1.0.dist-info"}
    assert str(rwheel.home) in rwheel.run(managed_python, "-c", "import demo; print(demo)").out
