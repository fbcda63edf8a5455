"""Which Python a version, a range, a kind or a path selects, in `.python-version` and after `--python`."""

import platform
import sys
from pathlib import Path

import pytest
from harness import SERIES, copy_python

from fixtures.replica import Wheel

VERSION = platform.python_version()
PYTHON = Path(sys.executable).resolve()
KINDS = {
    "free-threaded": ("sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1", f"{SERIES}t"),
    "debug": ("sys.gettotalrefcount = None", f"{SERIES}+debug"),
    "32-bit": ("sys.maxsize = 2**31 - 1", f"cpython-{SERIES}-linux-x86-gnu"),
    "pypy": ("sys.implementation.name = 'pypy'", f"pypy@{SERIES}"),
}


@pytest.fixture(autouse=True)
def project(rwheel):
    rwheel.env["VIRTUAL_ENV"] = None
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = []\n')


def python_of_kind(folder, change):
    """An installation whose standard library makes it seem to be of another kind."""
    python = copy_python(folder, "python3")
    library = folder / "lib" / f"python{SERIES}"
    source = (library / "platform.py").read_text()
    (library / "platform.py").unlink()
    (library / "platform.py").write_text(f"{source}\nimport sys, sysconfig\n{change}\n")
    (library / "__pycache__").unlink(missing_ok=True)
    return python


def home_of(venv):
    return (venv / "bin" / "python").resolve().parent


@pytest.mark.parametrize(
    "text",
    [
        *("python3.13", "Python3.13", "313", "cp313", "cpython@3.13", "==3.13", "==3.13.*", "~=3.13.0", "3.13+gil"),
        *(">= 3.12, < 3.14", "python>3.12,<3.14", "cpython-3.13-linux-x86_64-gnu", "3.13-dev", "3.13 # for torch"),
        "  # a comment\n\n3.13\n3.12\n",
    ],
)
def test_each_spelling_of_a_version_is_obeyed(rwheel, text):
    rwheel.write(".python-version", text)
    told = rwheel("sync", "--dry-run").err
    assert "would download Python 3.13." in told and "warning" not in told


def test_the_file_of_several_versions_counts_too(rwheel):
    rwheel.write(".python-versions", "3.13\n3.12\n")
    assert "would download Python 3.13." in rwheel("sync", "--dry-run").err


@pytest.mark.parametrize("path", ["{}/own/bin/python3", "own/bin/python3", "./own", "own"])
def test_a_path_names_the_python(rwheel, path):
    python = copy_python(rwheel.cwd / "own", "python3")
    rwheel.write(".python-version", path.format(rwheel.cwd))
    rwheel("sync", cwd=rwheel.write("below/file", "").parent)
    assert home_of(rwheel.cwd / ".venv") == python.parent
    assert "warning" not in rwheel("sync").err


@pytest.mark.parametrize(
    "text", [f"pypy{SERIES}", "graalpy", "3.13t", f"{SERIES}d", f"cpython-{SERIES}-macos-aarch64-none", "/no/python"]
)
def test_a_python_that_is_not_to_be_had_is_refused(rwheel, text):
    rwheel.write(".python-version", text)
    told = rwheel("sync", code=2).err
    assert ".python-version" in told and text in told
    assert not (rwheel.cwd / ".venv").exists()


def test_a_name_that_only_pyenv_knows_is_passed_over_with_a_warning(rwheel):
    rwheel.write(".python-version", "my-env\n3.13\n")
    told = rwheel("sync", "--dry-run").err
    assert "ignoring `my-env`" in told and "would download Python 3.13." in told


def test_a_patch_release_with_no_download_gives_way_to_its_series(rwheel):
    rwheel.write(".python-version", "3.13.1\n")
    told = rwheel("sync", "--dry-run").err
    assert "names Python 3.13.1, which" in told and "would download Python 3.13." in told
    assert "found no Python `3.13.1`" in rwheel("sync", "--dry-run", "--python", "3.13.1", code=2).err

    rwheel.write(".python-version", f"{SERIES}.1\n")
    assert f"taking {VERSION}" in rwheel("sync").err
    kept = rwheel.write(".venv/kept", "")
    again = rwheel("run", "python", "-V")
    assert (again.out, again.err) == (f"Python {VERSION}\n", "") and kept.exists()


@pytest.mark.parametrize(
    ("text", "advice"),
    [("python3.13", "switch 3.13 "), (">=3.13", 'switch ">=3.13" '), ("3.13.1", "switch 3.13 "), ("pypy", "anew")],
)
def test_a_venv_that_the_file_no_longer_describes_is_pointed_out(rwheel, text, advice):
    rwheel("sync")
    rwheel.write(".python-version", text)
    told = rwheel("sync").err
    assert f".python-version says {text};" in told and advice in told


@pytest.mark.parametrize(("change", "request_for_it"), KINDS.values(), ids=KINDS)
def test_another_kind_of_python_is_taken_only_on_request(rwheel, change, request_for_it):
    python = python_of_kind(rwheel.folder / "other", change)
    for name in (f"python{SERIES}", "pypy3"):
        python.with_name(name).symlink_to(python)
    rwheel.env["PATH"] = f"{python.parent}:{PYTHON.parent}"
    for index, (asked, home) in enumerate([("", PYTHON), (SERIES, PYTHON), (request_for_it, python)]):
        rwheel("venv", index, *(["--python", asked] if asked else []))
        assert home_of(rwheel.cwd / str(index)) == home.parent

    rwheel.env["PATH"] = python.parent
    assert f"would download Python {SERIES}." in rwheel("sync", "--dry-run", "--python", SERIES).err
    rwheel("venv", "last", "--no-python-downloads")
    assert home_of(rwheel.cwd / "last") == python.parent


def test_uvs_other_builds_neither_come_first_nor_leave_with_the_ordinary_one(rwheel):
    rwheel.env |= {"PATH": "/nowhere", "UV_PYTHON_INSTALL_DIR": rwheel.folder / "managed"}
    plain, free, small = (
        python_of_kind(rwheel.folder / "managed" / f"cpython-{VERSION}{kind}-gnu", change)
        for kind, change in {
            "-linux-x86_64": "",
            "+freethreaded-linux-x86_64": KINDS["free-threaded"][0],
            "-linux-x86": KINDS["32-bit"][0],
        }.items()
    )
    for asked, python in {SERIES: plain, f"{SERIES}t": free}.items():
        rwheel("venv", f"for-{asked}", "--python", asked)
        assert home_of(rwheel.cwd / f"for-{asked}") == python.parent
    rwheel("python", "uninstall", f"{SERIES}t", code=1)
    rwheel("python", "uninstall", SERIES)
    assert [it.exists() for it in (plain, free, small)] == [False, True, True]


def test_a_python_with_no_solution_leaves_its_series_open(rwheel, pypi):
    pypi.add(Wheel("picky", requires_python=f">{VERSION}", tag=f"cp{SERIES.replace('.', '')}-none-linux_x86_64"))
    told = rwheel.plan("picky").err
    assert f"would download Python {SERIES}." in told and f"on {VERSION}, the request has no solution" in told


@pytest.mark.parametrize(
    "command", [("venv",), ("setup", "--yes"), ("install", "-r", "requirements.txt")], ids=" ".join
)
def test_every_new_venv_heeds_the_folders_file(rwheel, command):
    rwheel.write("requirements.txt", "demo")
    rwheel.write(".python-version", "pypy3.12")
    assert "pypy" in rwheel(*command, env={"VIRTUAL_ENV": None}, code=None).err
    assert not (rwheel.cwd / ".venv").exists()
