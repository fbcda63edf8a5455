"""By default, nothing that is done in one environment reaches another."""

import os
import stat

import pytest
from drift import publish_hub
from harness import Venv

from fixtures.replica import Wheel


def install_in(rwheel, name, *arguments):
    venv = Venv(rwheel.folder / name).create()
    rwheel("install", "--python", venv.path, *arguments)
    return venv


@pytest.mark.parametrize("edited", range(3))
def test_an_edit_in_place_reaches_no_other_environment_or_undo_store(rwheel, pypi, edited):
    pypi.add(*(Wheel("demo", version, files={"demo.py": f"print({version})\n"}) for version in ("1", "2")))
    venvs = [install_in(rwheel, f"v{number}", "demo==1") for number in range(3)]
    patched = venvs.pop(edited)
    rwheel("install", "demo==2", "--python", venvs[0].path)
    with (patched.site / "demo.py").open("a") as file:
        file.write("print('patched')\n")
    rwheel("undo", "--python", venvs[0].path)
    for venv in [*venvs, install_in(rwheel, "later", "demo==1")]:
        assert rwheel.run(venv.python, "-c", "import demo").out == "1\n"


@pytest.mark.parametrize("change", ["chmod", "chown"])
def test_a_change_of_mode_or_owner_reaches_no_later_install(rwheel, pypi, change):
    pypi.add(Wheel("demo", files={"demo.py": ""}))
    file = install_in(rwheel, "first", "demo").site / "demo.py"
    sound = file.stat()
    if change == "chmod":
        file.chmod(0o400)
    elif os.geteuid() == 0:
        os.chown(file, 12345, 12345)
    else:
        pytest.skip("giving a file away needs root")
    rwheel("venv", rwheel.folder / "first", "--clear")
    later = (install_in(rwheel, "later", "demo").site / "demo.py").stat()
    assert (stat.S_IMODE(later.st_mode), later.st_uid) == (stat.S_IMODE(sound.st_mode), sound.st_uid)


def test_hard_links_are_shared_on_request(rwheel, pypi):
    pypi.add(Wheel("demo", files={"demo.py": ""}))
    first, second = (install_in(rwheel, name, "demo", "--link-mode", "hardlink") for name in "ab")
    assert (first.site / "demo.py").samefile(second.site / "demo.py")


@pytest.mark.parametrize("together", [True, False], ids=["together", "in-turn"])
def test_bytecode_of_a_path_that_two_wheels_hold_stays_with_its_own(rwheel, pypi, together):
    for name in ("aaa", "bbb"):
        pypi.add(Wheel(name, files={f"{name}.py": "import common", "common/__init__.py": f"print({name!r})"}))
    for names in [["aaa", "bbb"]] if together else [["aaa"], ["bbb"], ["aaa", "bbb", "--reinstall"]]:
        rwheel("install", *names)
    for name in ("aaa", "bbb"):
        assert rwheel.run(install_in(rwheel, name, name).python, "-c", "import common").out == f"{name}\n"
    both = install_in(rwheel, "both", "aaa", "bbb")
    source = (both.site / "common" / "__init__.py").read_text()
    assert rwheel.run(both.python, "-c", "import common").out.strip() in source


def test_what_a_repair_commits_is_shared_with_no_other_environment(rwheel, pypi):
    publish_hub(pypi)
    pypi.add(Wheel("large", files={"large/__init__.py": "", "large/weights": bytes(250_000_000)}))
    venvs = [install_in(rwheel, "first", "large"), install_in(rwheel, "second", "large", "diffuser==0.25.0")]
    assert venvs[1].installed()["hub"] == "0.25.2"
    assert not (venvs[0].site / "large/weights").samefile(venvs[1].site / "large/weights")
