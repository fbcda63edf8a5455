"""A request that needed no change is remembered, and must be looked at again as soon as anything is different."""

import shutil

import pytest

from fixtures.replica import Wheel


def is_remembered(result):
    return "Checked" in result.err and "Resolved" not in result.err


@pytest.fixture
def settled(rwheel, pypi):
    pypi.add(Wheel("app", requires=["lib>=1"]), Wheel("lib", "1.0"), Wheel("lib", "0.5"), Wheel("other"))
    rwheel.write("requirements.txt", "app\n")
    for _ in range(2):
        assert not is_remembered(rwheel("install", "-r", "requirements.txt"))
    return lambda *more: rwheel("install", "-r", "requirements.txt", "--json", *more)


def test_a_repeated_request_gives_the_same_answer_without_solving(settled, replica):
    replica.log.clear()
    result = settled()
    assert is_remembered(result) and "2 packages" in result.err
    assert result.json["install"] == result.json["remove"] == []
    assert not replica.log


def test_a_changed_file_is_obeyed(rwheel, settled):
    rwheel.write("requirements.txt", "app\nother\n")
    assert settled().installs == {"other": "1.0"}


@pytest.mark.parametrize("flags", [["--upgrade"], ["--reinstall"], ["--upgrade-package", "app"], ["app>1"]])
def test_other_flags_are_obeyed(pypi, settled, flags):
    pypi.add(Wheel("app", "2.0"))
    assert settled(*flags).installs["app"] == "2.0"


def test_a_constraint_is_obeyed(rwheel, pypi, settled):
    pypi.add(Wheel("lib", "2.0"))
    rwheel.write("constraints.txt", "lib>1\n")
    assert settled("-c", "constraints.txt").installs == {"lib": "2.0"}


def test_sync_still_removes_what_install_lets_be(rwheel, settled):
    rwheel("install", "other")
    settled()
    assert is_remembered(settled())
    rwheel("sync", "requirements.txt")
    assert "other" not in rwheel.venv.installed()


@pytest.mark.parametrize("damage", ["removed", "no RECORD", "other version", "new need"])
def test_what_another_tool_changes_is_noticed(rwheel, settled, damage):
    record = rwheel.venv.site / "lib-1.0.dist-info"
    metadata = record / "METADATA"
    if damage == "removed":
        shutil.rmtree(record)
    elif damage == "no RECORD":
        (record / "RECORD").unlink()
        (record / "INSTALLER").unlink()
    elif damage == "other version":
        metadata.write_text(metadata.read_text().replace("Version: 1.0", "Version: 0.5"))
    else:
        metadata.write_text("Requires-Dist: other\n" + metadata.read_text())
    assert settled().installs == {"other" if damage == "new need" else "lib": "1.0"}


def test_a_local_project_is_always_looked_at(rwheel):
    for number in (1, 1, 1, 22):
        path = Wheel("local", files={"local.py": f"number = {number}\n"}).write(rwheel.cwd)
        assert not is_remembered(rwheel("install", path))
    assert rwheel.python("import local; print(local.number)") == "22"


def test_notes_are_said_again(rwheel, pypi):
    pypi.add(Wheel("demo"))
    results = [rwheel("install", "demo[absent]") for _ in range(3)]
    assert is_remembered(results[-1])
    assert all("has no extra named `absent`" in result.err for result in results)


@pytest.mark.usefixtures("vendors")
def test_another_card_is_noticed(rwheel):
    install = ("install", "torch", "--gpu", "auto", "--verify", "off", "--json")
    rwheel.use_machine("rx-7900-xtx")
    assert [is_remembered(rwheel(*install)) for _ in range(3)] == [False, False, True]
    rwheel.use_machine("rx-9070-xt")
    assert any("gfx1201" in name for name in rwheel(*install).installs)
