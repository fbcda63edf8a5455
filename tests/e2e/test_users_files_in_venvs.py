"""Neither `python switch` nor `venv --clear` loses what the user keeps among the packages."""

import pytest
from harness import SERIES

from fixtures.replica import Wheel


@pytest.fixture
def replaced_edit(rwheel, pypi):
    pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    rwheel("install", "lib==1.0")
    (rwheel.venv.site / "lib" / "__init__.py").write_text("mine = 1")
    rwheel("install", "lib==2.0")


def test_a_switch_names_an_edit_that_only_undo_had(rwheel, replaced_edit):
    assert "old/lib/python" in rwheel("python", "switch", SERIES).err


def test_clearing_sets_aside_what_is_no_packages(rwheel, replaced_edit):
    (rwheel.venv.site / "lib" / "model.ckpt").write_text("model")
    assert "set aside 2 files" in rwheel("venv", "--clear", rwheel.venv.path).err
    assert rwheel.venv.installed() == {} and rwheel.venv.holds("model") and rwheel.venv.holds("mine = 1")


def test_a_switch_finds_the_packages_behind_a_linked_lib(rwheel, pypi):
    pypi.add(Wheel("lib"))
    rwheel("install", "lib")
    (rwheel.venv.path / "lib").rename(rwheel.folder / "disk")
    (rwheel.venv.path / "lib").symlink_to(rwheel.folder / "disk")
    rwheel("python", "switch", SERIES)
    assert rwheel.venv.installed() == {"lib": "1.0"}


def test_a_mistyped_name_switches_no_other_venv(rwheel):
    assert (
        "there is no venv" in rwheel("python", "switch", SERIES, "-p", "typo", cwd=rwheel.venv.path / "lib", code=2).err
    )
