"""The wheel specification, and living beside pip."""

import csv
import os
import shutil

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
    origin = rwheel.venv.direct_url("demo")
    assert (origin["url"], origin["archive_info"]["hashes"]) == (path.as_uri(), {"sha256": wheel.sha256})
    rows = {row[0]: row[1:] for row in csv.reader((demo / "RECORD").read_text().splitlines())}
    assert rows.keys() == {"demo/__init__.py", *(f"{demo.name}/{file.name}" for file in demo.iterdir())}
    assert rows[f"{demo.name}/RECORD"] == ["", ""]
    assert rows[f"{demo.name}/REQUESTED"] == ["sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU", "0"]


@pytest.mark.parametrize("mode", ["clone", "hardlink", "copy"])
def test_bytecode_from_the_first_environment_serves_the_second(rwheel, pypi, mode):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo", "--link-mode", mode)
    second = Venv(rwheel.folder / "second").create()
    rwheel("install", "demo", "--link-mode", mode, "--python", second.path, "--verify", "off")
    trace = rwheel.run(second.python, "-B", "-v", "-c", "import demo").err
    assert f"code object from '{second.site}/demo/__pycache__" in trace


def test_no_bytecode_is_written_against_the_users_wish(rwheel, pypi):
    pypi.add(Wheel("demo", files={"demo/__init__.py": "", "demo/unused.py": "", "demo/py2.py": "print 1"}))
    rwheel("install", "demo", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert not list(rwheel.venv.site.rglob("*.pyc"))
    rwheel("install", "demo", "--reinstall", "--compile-bytecode", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert {path.name.split(".")[0] for path in rwheel.venv.site.rglob("*.pyc")} == {"__init__", "unused"}


def test_a_relocatable_venv_works_after_a_move(rwheel, pypi):
    pypi.add(full_wheel())
    rwheel("venv", "here", "--relocatable")
    rwheel("install", "demo", "--python", "here")
    shutil.move(rwheel.cwd / "here", rwheel.cwd / "there")
    assert rwheel.run(rwheel.cwd / "there/bin/demo", code=7).out == "ran\n"
    rwheel("undo", "--python", "there")
    assert Venv(rwheel.cwd / "there").installed() == {}


def test_kept_bytecode_that_was_damaged_reaches_no_later_environment(rwheel, pypi):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo")
    (kept,) = rwheel.cache.rglob("*.pyc")
    kept.write_bytes(kept.read_bytes()[:20])
    later = Venv(rwheel.folder / "later").create()
    rwheel("install", "demo", "--python", later.path, "--verify", "off")
    assert rwheel.run(later.python, "-c", "import demo; print(demo.__version__)").out.strip() == "1.0"


def test_names_that_differ_only_in_case_are_two_files_where_the_system_tells_them_apart(rwheel, pypi):
    files = {"demo/__init__.py": "", "demo/terminfo/E/Eterm": "upper", "demo/terminfo/e/eterm": "lower"}
    pypi.add(Wheel("demo", files=files))
    rwheel("install", "demo")
    assert {path: (rwheel.venv.site / path).read_text() for path in files} == files
    rwheel("doctor")
    rwheel("uninstall", "demo")
    assert not (rwheel.venv.site / "demo").exists()
