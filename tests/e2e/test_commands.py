"""What the everyday commands print and do in an environment that has packages."""

import pytest

from fixtures.replica import Wheel


@pytest.fixture
def app(pypi, rwheel):
    """An environment with app, which needs lib and Mark_Up, and lib, which needs Mark_Up too."""
    pypi.add(
        Wheel("app", "2.0", ["lib>=1", "mark-up", "absent; os_name=='java'"], headers=["Summary: An app"]),
        Wheel("lib", "1.0", ["mark-up<4"]),
        Wheel("Mark_Up", "3.0"),
    )
    rwheel("install", "app", "--verify", "off")
    return rwheel


@pytest.mark.parametrize(
    "line",
    [
        *("install app", "uninstall lib", "list", "show app", "freeze", "check", "tree", "why lib", "doctor"),
        *("history", "undo", "hold lib", "unhold", "gpu", "lock app", "download app", "venv", "cache dir"),
        *("cache size", "cache prune", "cache clean", "shim install", "pip index versions app"),
    ],
)
def test_json_is_one_object_for_every_command(app, line):
    assert isinstance(app(*line.split(), "--json").json, dict)


def test_list_freeze_and_show(app):
    assert app("list").out == "Package Version\n------- -------\napp     2.0\nlib     1.0\nmark-up 3.0\n"
    assert app("freeze", "--exclude", "LIB").out == "app==2.0\nmark-up==3.0\n"
    assert app("list", "--not-required", "--format", "freeze").out == "app==2.0\n"
    assert app("show", "APP").out == (
        f"Name: app\nVersion: 2.0\nSummary: An app\nLocation: {app.venv.site}\nRequires: lib, mark-up\nRequired-by:\n"
    )
    both = app("show", "lib", "absent", "mark.up", "--files")
    assert "---\n" in both.out and "Required-by: app, lib\nFiles:\n" in both.out and "not found: absent" in both.err
    assert "Package(s) not found" in app("show", "absent", code=1).err


def test_outdated(app, pypi):
    pypi.add(
        Wheel("lib", "1.5"),
        Wheel("lib", "2.0rc1"),
        Wheel("lib", "1.9", yanked=""),
        Wheel("lib", "1.8", tag="cp27-none-any"),
    )
    listed = app("list", "--outdated", "--format=json", "--refresh").json
    assert listed == [{"name": "lib", "version": "1.0", "latest_version": "1.5", "latest_filetype": "wheel"}]


def test_tree(app):
    assert app("tree").out == "app v2.0\n├── lib v1.0\n│   └── mark-up v3.0\n└── mark-up v3.0\n"
    assert app("tree", "--depth", "1", "--prune", "mark-up").out == "app v2.0\n└── lib v1.0\n"
    inverted = app("tree", "--invert", "--package", "lib", "--show-version-specifiers").out
    assert inverted == "lib v1.0\n└── app v2.0 [requires: lib >=1]\n"


def test_tree_shows_a_cycle_once(rwheel, pypi):
    pypi.add(Wheel("egg", "1", ["hen"]), Wheel("hen", "1", ["egg"]))
    rwheel("install", "egg", "--verify=off")
    for flags in [], ["--no-dedupe"]:
        assert rwheel("tree", *flags).out == "egg v1\n└── hen v1\n    └── egg v1 (*)\n(*) shown above\n"


def test_tree_hangs_what_an_extra_brought_below_the_package_that_was_asked_for(rwheel, pypi):
    pypi.add(Wheel("engine", "1", ["device; extra == 'gpu'"]), Wheel("device", "1", ["engine"]))
    rwheel("install", "engine[gpu]", "--verify=off")
    assert rwheel("tree").out == "engine v1\n└── device v1\n    └── engine v1 (*)\n(*) shown above\n"


def test_check_history_and_undo(app):
    app("check")
    app("uninstall", "lib")
    assert "app 2.0 requires lib>=1, but it is not installed" in app("check", code=1).out
    assert app("undo").err.endswith(" + lib==1.0\n")
    history = app("history").out
    assert f"install app --verify off\n      from {app.cwd}\n      + app==2.0 lib==1.0 mark-up==3.0" in history
    assert "uninstall lib (undone)" in history


def test_sync_removes_the_rest_but_not_for_an_empty_file(app):
    app.write("empty.txt", "# nothing\n")
    assert "--allow-empty-requirements" in app("sync", "empty.txt").err
    assert len(app.venv.installed()) == 3
    app("sync", "-", input="lib\n")
    assert app.venv.installed() == {"lib": "1.0", "mark-up": "3.0"}


def test_sync_reads_what_lock_wrote(app):
    assert "no file was named" in app("sync", code=2).err
    app("lock", "lib")
    app("sync")
    assert app.venv.installed() == {"lib": "1.0", "mark-up": "3.0"}


def test_doctor_shows_its_plan_before_it_mends(app):
    app("uninstall", "lib")
    app("doctor", code=1)
    assert app("doctor", "--fix", "--dry-run", "--json", code=1).installs == {"lib": "1.0"}
    told = app("doctor", "--fix").err
    assert told.startswith("Plan:\n + lib==1.0") and told.count("+ lib") == 1
    app("doctor")


def test_output_that_a_full_disk_cuts_short_is_a_failure(app):
    with open("/dev/full", "w") as full:
        process = app.start("freeze", stdout=full)
    assert "could not be written" in process.communicate()[1] and process.returncode == 2
