"""The pip shim leaves the user's own modules in a `--target` folder, as pip does."""

import zipfile

import pytest

from fixtures.replica import Wheel

OWN = {"config.py": "mine = 1", "utils/mine.py": "mine = 2", "bin/own": "mine"}
FILES = {"config.py": "", "utils/__init__.py": "", "utils/mine.py": "", "fresh.py": "main = print"}


@pytest.fixture
def target(rwheel, pypi):
    pypi.add(*(Wheel("lib", version, files=FILES, scripts={"tool": "fresh:main"}) for version in ("1.0", "2.0")))
    for folder in ("ours", "pips"):
        for name, text in OWN.items():
            rwheel.write(f"{folder}/{name}", text)
    return rwheel.cwd / "ours"


def modules(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.py")}


def test_they_stay_as_under_pip(rwheel, pypi, target, pip):
    told = pip("install", "-q", "--target", target, "lib==1.0").err
    assert "config.py` is there already" in told and "utils` is there already" in told
    pypi.files("lib")[0].write(rwheel.cwd / "wheels")
    rwheel("shim", "remove")
    rwheel.pip("install", "--target", "pips", "-f", "wheels", "lib")
    assert modules(target) == modules(rwheel.cwd / "pips")
    assert {path.name for path in (target / "bin").iterdir()} == {"own", "tool"}


def test_they_outlast_another_version_and_its_removal(rwheel, target, pip):
    pip("install", "--target", target, "lib==1.0")
    assert "fresh.py" not in pip("install", "--target", target, "lib==2.0").err
    assert [path.name for path in target.glob("*.dist-info")] == ["lib-2.0.dist-info"]
    rwheel("uninstall", "--target", target, "lib")
    assert {name: (target / name).read_text() for name in OWN} == OWN


def test_the_flag_in_the_warning_replaces_them(rwheel, target, pip):
    assert "`--upgrade`" in pip("install", "--target", target, "lib").err
    pip("install", "--target", target, "lib", "--upgrade")
    assert modules(target).items() >= FILES.items()


def test_uvs_uninstall_leaves_nothing_of_rwheels(rwheel, target, pip):
    uv = (rwheel.venv.python, "-m", "uv", "pip")
    rwheel.run(*uv, "install", "--target", "new", "lib")
    rwheel.run(*uv, "uninstall", "--target", "new", "lib")
    assert [path.name for path in (rwheel.cwd / "new").rglob("*") if path.name != "bin"] == []


@pytest.mark.parametrize("command", ["install --target site native", "doctor --fix"])
def test_a_wheel_for_another_python_is_replaced(rwheel, pypi, command):
    shared = {f"native/{name}.py": f"name = {name!r}" for name in "abc"}
    pypi.add(Wheel("native", files=shared | {"native/__init__.py": ""}))
    site = rwheel.cwd / "site" if "target" in command else rwheel.venv.site
    old = Wheel("native", files=shared | {"native/__init__.py": "import _gone"}, tag="cp37-none-any")
    with zipfile.ZipFile(old.write(rwheel.folder / "old")) as archive:
        archive.extractall(site)
    rwheel(*command.split())
    assert (site / "native/__init__.py").read_text() == ""
