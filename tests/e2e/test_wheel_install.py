"""The wheel specification, and living beside pip."""

import csv
import json
import os
import shutil
import sys

import pytest
from harness import Venv

from fixtures.replica import Wheel

TOOL = {"demo/__init__.py": "class App:\n    def main():\n        print('ran')\n        return 7\n"}


def full_wheel(version="1.0"):
    data = {
        "scripts/plain": "#!python\nprint('plain')\n",
        "scripts/shell": "#!/bin/sh\necho shell\n",
        "purelib/pure.py": "",
        "platlib/plat.py": "",
        "headers/demo.h": "",
        "data/share/demo/a, b.txt": "",
    }
    files = {**TOOL, "demo/helper.sh": "", "demo/é.txt": ""}
    scripts = {"demo": "demo:App.main"}
    return Wheel("demo", version, files=files, data=data, scripts=scripts, executables=["demo/helper.sh"])


def test_the_installed_files_are_those_of_pip(rwheel):
    wheel = full_wheel().write(rwheel.cwd)
    empty = rwheel.venv.snapshot()
    rwheel("install", wheel)
    ours = rwheel.venv.snapshot()
    rwheel.pip("uninstall", "-y", "demo")
    assert not [path for path, entry in rwheel.venv.snapshot().items() if entry[0] == "file" and path not in empty]

    rwheel.pip("install", wheel)
    theirs = rwheel.venv.snapshot()
    assert ours.keys() == theirs.keys()
    differing = {os.path.basename(path) for path in ours if ours[path] != theirs[path]}
    assert differing <= {"RECORD", "INSTALLER", "direct_url.json", "demo", "plain", "shell"}

    rwheel("uninstall", "demo")
    assert rwheel.venv.snapshot().keys() ^ empty.keys() <= {
        f"include/{path.name}" for path in [rwheel.venv.site.parent]
    }
    assert not list(rwheel.venv.site.iterdir())


@pytest.mark.parametrize("folder", ["plain", "with space and 'quote' é", "long" * 40])
def test_scripts_run_wherever_the_venv_is(rwheel, pypi, folder):
    pypi.add(full_wheel())
    venv = Venv(rwheel.folder / folder).create()
    rwheel("install", "demo", "--python", venv.path)
    assert rwheel.run(venv.path / "bin" / "demo", code=7).out == "ran\n"
    assert rwheel.run(venv.path / "bin" / "plain").out == "plain\n"
    assert rwheel.run(venv.path / "bin" / "shell").out == "shell\n"


def test_the_records_tell_who_asked_and_from_where(rwheel, pypi):
    pypi.add(Wheel("dep"))
    wheel = Wheel("demo", "1.0", ["dep"])
    path = wheel.write(rwheel.cwd)
    rwheel("install", path)
    demo, dep = (rwheel.venv.site / f"{name}-1.0.dist-info" for name in ("demo", "dep"))

    assert {file.name for file in dep.iterdir()} == {"METADATA", "WHEEL", "RECORD", "INSTALLER"}
    assert (demo / "INSTALLER").read_text() == "rwheel\n"
    origin = json.loads((demo / "direct_url.json").read_text())
    assert (origin["url"], origin["archive_info"]["hashes"]) == (path.as_uri(), {"sha256": wheel.sha256})
    rows = {row[0]: row[1:] for row in csv.reader((demo / "RECORD").read_text().splitlines())}
    assert rows.keys() == {"demo/__init__.py", *(f"{demo.name}/{file.name}" for file in demo.iterdir())}
    assert rows[f"{demo.name}/RECORD"] == ["", ""]
    assert rows[f"{demo.name}/REQUESTED"] == ["sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU", "0"]


@pytest.mark.parametrize(
    ("wheel", "cause"),
    [
        (Wheel("demo", scripts={"python": "demo:main"}), "belongs to the environment itself"),
        (Wheel("demo", scripts={"../../evil": "demo:main"}), "evil"),
        (Wheel("demo", scripts={"tool": "demo:main;import os"}), "demo:main;import os"),
        (Wheel("demo", data={"elsewhere/file": ""}), "elsewhere"),
        (Wheel("demo", dist_info={"WHEEL": "Wheel-Version: 2.0\n"}), "2.0"),
    ],
)
def test_a_wheel_that_breaks_the_rules_changes_nothing(rwheel, pypi, wheel, cause):
    pypi.add(wheel)
    before = rwheel.venv.snapshot()
    assert cause in rwheel("install", "demo", code=2).err
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("mode", ["hardlink", "copy"])
def test_bytecode_from_the_first_environment_serves_the_second(rwheel, pypi, mode):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo", "--link-mode", mode)
    second = Venv(rwheel.folder / "second").create()
    assert "passed verification" in rwheel("install", "-v", "demo", "--link-mode", mode, "--python", second.path).err
    trace = rwheel.run(second.python, "-B", "-v", "-c", "import demo").err
    assert f"code object from '{second.site}/demo/__pycache__" in trace


def test_no_bytecode_is_written_against_the_users_wish(rwheel, pypi):
    pypi.add(Wheel("demo", files={"demo/__init__.py": "", "demo/unused.py": "", "demo/py2.py": "print 1"}))
    rwheel("install", "demo", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert not list(rwheel.venv.site.rglob("*.pyc"))
    rwheel("install", "demo", "--reinstall", "--compile-bytecode", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert {path.name.split(".")[0] for path in rwheel.venv.site.rglob("*.pyc")} == {"__init__", "unused"}


def test_a_new_venv_is_made_and_activates(rwheel, pypi):
    pypi.add(Wheel("demo"))
    outside = {"VIRTUAL_ENV": None}
    assert rwheel("install", "demo", "--dry-run", "--json", env=outside).installs == {"demo": "1.0"}
    assert not list(rwheel.cwd.iterdir())

    rwheel("install", "demo", env=outside)
    script = '. .venv/bin/activate; python -c "import demo, sys; print(sys.prefix)"; deactivate; echo "[$VIRTUAL_ENV]"'
    for shell in ("sh", "bash"):
        assert rwheel.run(shell, "-c", script, env=outside).out == f"{rwheel.cwd}/.venv\n[]\n"


def test_a_relocatable_venv_works_after_a_move(rwheel, pypi):
    pypi.add(full_wheel())
    rwheel("venv", "here", "--relocatable")
    rwheel("install", "demo", "--python", "here")
    shutil.move(rwheel.cwd / "here", rwheel.cwd / "there")
    assert rwheel.run(rwheel.cwd / "there/bin/demo", code=7).out == "ran\n"
    rwheel("undo", "--python", "there")
    assert Venv(rwheel.cwd / "there").installed() == {}


def test_a_folder_that_is_no_venv_is_never_cleared(rwheel):
    mine = rwheel.write("folder/mine.txt", "keep")
    assert "not a venv" in rwheel("venv", "folder", "--clear", code=2).err
    assert mine.read_text() == "keep"


@pytest.fixture
def managed_python(rwheel):
    """An installation of its own, whose distributor has marked it as externally managed."""
    stdlib = rwheel.folder / "system" / "lib" / rwheel.venv.site.parent.name
    stdlib.mkdir(parents=True)
    for entry in os.scandir(os.path.dirname(os.__file__)):
        if entry.name not in ("site-packages", "EXTERNALLY-MANAGED"):
            (stdlib / entry.name).symlink_to(entry.path)
    (stdlib / "EXTERNALLY-MANAGED").write_text("[externally-managed]\nError=Use apt\n to install packages.\n")
    python = stdlib.parents[1] / "bin" / "python3"
    python.parent.mkdir()
    shutil.copy(os.path.realpath(sys.executable), python)
    return python


def test_a_managed_python_is_left_alone_but_its_venvs_are_not(rwheel, pypi, managed_python):
    pypi.add(Wheel("demo"))
    assert "Use apt\nto install packages." in rwheel("install", "demo", "--python", managed_python, code=2).err
    assert not list(managed_python.parents[1].rglob(".rwheel"))

    rwheel("venv", "own", "--python", managed_python)
    rwheel("install", "demo", "--python", "own")
    rwheel("install", "demo", "--python", managed_python, "--break-system-packages")
    assert str(managed_python.parents[1]) in rwheel.run(managed_python, "-c", "import demo; print(demo)").out


def test_user_and_target_installs_are_verified_where_they_land(rwheel, pypi, managed_python):
    pypi.add(Wheel("demo"), Wheel("broken", files={"broken.py": "1 / 0"}))
    for place in (["--target", "libs"], ["--user", "--break-system-packages", "--python", managed_python]):
        assert "Verified 1 import" in rwheel("install", "demo", *place).err
        rwheel("install", "broken", *place, code=3)
    assert {path.name for path in (rwheel.cwd / "libs").iterdir()} == {".rwheel", "demo", "demo-1.0.dist-info"}
    assert str(rwheel.home) in rwheel.run(managed_python, "-c", "import demo; print(demo)").out


def test_kept_bytecode_that_was_damaged_reaches_no_later_environment(rwheel, pypi):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo")
    (kept,) = rwheel.cache.rglob("*.pyc")
    kept.write_bytes(kept.read_bytes()[:20])
    later = Venv(rwheel.folder / "later").create()
    rwheel("install", "demo", "--python", later.path, "--verify", "off")
    assert rwheel.run(later.python, "-c", "import demo; print(demo.__version__)").out.strip() == "1.0"
