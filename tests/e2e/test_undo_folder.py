"""`undo FOLDER` takes back all that came from there, and nothing else, in one transaction."""

import pytest
from comfyui import write_comfyui, write_node
from test_transactions import disturbed, saved

from fixtures.replica import Wheel


@pytest.fixture
def install(rwheel, pypi):
    """Installs from a folder, which it makes."""
    pypi.add(*(Wheel("hub", f"{n}.0", files={"hub/__init__.py": "", f"hub/v{n}.py": ""}) for n in (1, 2, 3)))
    pypi.add(Wheel("one"), Wheel("two"), Wheel("filler", "1.0"), Wheel("filler", "2.0"))
    return lambda folder, *words: rwheel(
        "install", *words, "--verify", "off", cwd=rwheel.write(f"{folder}/note", "").parent
    )


def fill(install, count, folder="elsewhere"):
    for number in range(count):
        install(folder, f"filler=={number % 2 + 1}.0")


def test_a_full_history_loses_no_package(rwheel, install):
    install("base", "hub==1.0")
    install("a", "hub==2.0")
    install("a", "one")
    fill(install, 98)
    assert rwheel("undo", "a", "--json").installs == {"hub": "1.0"}
    assert rwheel.venv.installed() == {"hub": "1.0", "filler": "2.0"}


def test_sixty_changes_go_as_one(rwheel, install):
    install("base", "hub==1.0")
    before = rwheel.venv.snapshot()
    install("a", "hub==2.0")
    fill(install, 59, "a")
    rwheel("undo", "a")
    assert rwheel.venv.snapshot() == before
    assert len(rwheel("history", "--json").json["history"]) == 62


def test_changes_that_have_left_the_history_are_taken_back_or_refused(rwheel, install):
    install("base", "hub==1.0")
    install("a", "one")
    install("b", "hub==2.0")
    fill(install, 100)
    install("a", "two")
    install("b", "--reinstall", "hub==2.0")
    rwheel("undo", "a")
    assert rwheel.venv.installed() == {"hub": "2.0", "filler": "2.0"}
    assert "`rwheel install hub==1.0`" in rwheel("undo", "b", code=1).err


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_it_is_all_or_nothing(rwheel, install, fault):
    install("base", "hub==1.0")
    (rwheel.venv.site / "hub/v1.py").unlink()
    (rwheel.venv.site / "hub/v1.py").write_text("patched = True")
    old = rwheel.venv.snapshot()
    for line in ("hub==2.0", "one", "hub==3.0"):
        install("a", line)
    new, restore, number = rwheel.venv.snapshot(), saved(rwheel), 1
    while disturbed(rwheel, "?rename,?renameat,?renameat2", number, fault, "undo", "a"):
        rwheel("list")
        assert rwheel.venv.snapshot() in (old, new)
        restore()
        number += 1
    assert number > 5 and rwheel.venv.snapshot() == old


def test_shared_and_overwritten_files_come_back_as_they_were(rwheel, pypi, install):
    for name in ("left", "right"):
        pypi.add(Wheel(name, files={"space/__init__.py": "", f"space/{name}.py": "", "clash.py": f"by = '{name}'"}))
    pypi.add(Wheel("left", "2.0"), Wheel("mine", files={"mine.py": ""}))
    install("base", "left==1.0")
    (rwheel.venv.site / "mine.py").write_text("users = True")
    before = rwheel.venv.snapshot()
    for line in ("right", "mine", "left==2.0", "hub==1.0", "hub==2.0"):
        install("a", line)
    rwheel("undo", "a")
    assert rwheel.venv.snapshot() == before


def test_a_file_that_was_missing_before_a_reinstall_is_missing_again(rwheel, install):
    install("base", "hub==1.0")
    (rwheel.venv.site / "hub/v1.py").unlink()
    before = rwheel.venv.snapshot()
    install("a", "--reinstall", "hub==1.0")
    rwheel("undo", "a")
    assert rwheel.venv.snapshot() == before


def test_an_edit_to_a_version_in_between_is_set_aside(rwheel, install):
    install("a", "hub==1.0")
    (rwheel.venv.site / "hub/v1.py").unlink()
    (rwheel.venv.site / "hub/v1.py").write_text("my edit")
    install("a", "hub==2.0")
    assert "set aside 1 file" in rwheel("undo", "a").err
    assert rwheel.venv.holds("my edit") and not (rwheel.venv.site / "hub").exists()


def test_a_path_that_exists_wins_and_an_ambiguous_name_is_refused(rwheel, install):
    for folder, name in (("x/utils", "one"), ("y/utils", "two"), (".", "hub")):
        rwheel.write(f"{folder}/requirements.txt", name)
        install(folder, "-r", "requirements.txt")
    told = rwheel("undo", "utils", code=2).err
    assert "x/utils or" in told and "y/utils" in told
    rwheel("undo", "requirements.txt", cwd=rwheel.cwd / "x/utils")
    assert set(rwheel.venv.installed()) == {"two", "hub"}
    rwheel("undo", "requirements.txt", cwd=rwheel.cwd / "x/utils", code=1)
    rwheel("undo", "utils")
    assert set(rwheel.venv.installed()) == {"hub"}


@pytest.mark.parametrize("line", ["web[fast]", "site"])
def test_what_an_extra_of_anothers_needs_stays(rwheel, pypi, install, line):
    pypi.add(
        Wheel("web", "1.0", ["one; extra == 'fast'", "two; extra == 'other'"]), Wheel("site", "1.0", ["web[fast]"])
    )
    install("a", "one")
    install("c", "two")
    install("b", line)
    assert "web[fast] 1.0 needs one" in rwheel("undo", "a", code=1).err
    rwheel("undo", "c")
    assert "one" in rwheel.venv.installed() and "two" not in rwheel.venv.installed()


@pytest.mark.parametrize("node", ["a", "b"])
def test_of_a_change_for_several_owners_only_its_part_goes(rwheel, pypi, install, node):
    pypi.add(Wheel("for-a", "1.0", ["one", "hub"]), Wheel("for-b", "1.0", ["two", "hub"]))
    files = [rwheel.write(f"nodes/{name}/requirements.txt", f"for-{name}") for name in "ab"]
    install(".", "-r", files[0], "-r", files[1])
    rwheel("undo", f"nodes/{node}")
    assert set(rwheel.venv.installed()) == {"a": {"for-b", "two", "hub"}, "b": {"for-a", "one", "hub"}}[node]


def test_what_setup_installed_for_a_node_goes(rwheel, install):
    write_comfyui(rwheel.cwd, "hub", main="")
    write_node(rwheel.cwd, "node", "one\nhub", "import one")
    rwheel("setup", "--yes", "--python", rwheel.venv.path)
    assert "one" in rwheel.venv.installed()
    rwheel("undo", "node")
    assert "one" not in rwheel.venv.installed() and "hub" in rwheel.venv.installed()


def test_a_target_folder_keeps_the_users_own_lock_file(rwheel, pypi):
    pypi.add(Wheel("one"))
    mine = rwheel.write("mine/.lock", "the user's")
    for folder in ("mine", "new"):
        rwheel("pip", "install", "one", "--target", folder)
    assert mine.read_text() == "the user's" and not (rwheel.cwd / "new/.lock").exists()
