"""rwheel sees what the interpreter sees, and changes only what is its to change."""

import json
import os

import pytest
from harness import copy_python

from fixtures.replica import Wheel


@pytest.fixture(autouse=True)
def packages(pypi):
    pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"), Wheel("app", requires=["lib"], files={"app.py": "import lib"}))


class Installation:
    """A Python of its own that is no venv, with an empty site-packages and the shim."""

    def __init__(self, rwheel):
        self.rwheel = rwheel
        self.python = copy_python(rwheel.folder / "system", "python")
        rwheel.env["VIRTUAL_ENV"] = None
        rwheel("shim", "install", "--python", self.python)

    def pip(self, *words, **how):
        return self.rwheel.run(self.python, "-m", "pip", *words, **how)

    def imported(self):
        return self.rwheel.run(self.python, "-Bc", "import lib; print(lib.__version__)").out.strip()


@pytest.fixture
def system(rwheel):
    return Installation(rwheel)


def listed(result):
    return {row["name"]: row["version"] for row in json.loads(result.out)}


def test_the_users_copy_is_listed_and_is_the_one_to_go(rwheel, system):
    system.pip("install", "lib==1.0")
    system.pip("install", "--user", "app")
    assert listed(system.pip("list", "--format=json")) == {"app": "1.0", "lib": "1.0"}
    assert listed(system.pip("list", "--user", "--format=json")) == {"app": "1.0"}
    assert listed(rwheel("list", "--python", system.python, "--format=json")) == {"app": "1.0", "lib": "1.0"}
    assert listed(rwheel.run(system.python, "-s", "-m", "pip", "list", "--format=json")) == {"lib": "1.0"}
    system.pip("install", "--user", "lib==2.0")
    assert system.imported() == "2.0"
    system.pip("uninstall", "-y", "app", "lib")
    assert (system.imported(), system.pip("freeze").out) == ("1.0", "lib==1.0\n")


def test_a_dependency_in_the_user_site_serves_the_check(system):
    system.pip("install", "--user", "lib")
    assert system.pip("install", "--json", "app").installs == {"app": "1.0"}


def test_the_users_copy_gives_way_to_an_install_and_can_come_back(rwheel, system):
    system.pip("install", "--user", "lib==1.0")
    assert "Successfully uninstalled lib-1.0" in system.pip("install", "lib==2.0").out
    assert system.imported() == "2.0"
    rwheel("undo", "--user", "--python", system.python)
    assert system.imported() == "1.0"


def test_a_user_install_that_the_venv_would_hide_is_refused(rwheel, system):
    rwheel("venv", "seeing", "--system-site-packages", "--python", system.python)
    rwheel("install", "lib==1.0", "--python", "seeing")
    assert "leave out --user" in rwheel("install", "--user", "lib==2.0", "--python", "seeing", code=2).err
    assert not (rwheel.home / ".local" / "lib").exists()


@pytest.mark.parametrize("way", ["PYTHONPATH", "pth", "code"])
def test_a_folder_on_the_path_counts_and_is_never_changed(rwheel, pip, way):
    pip("install", "--target", "extra", "lib==1.0")
    folder = rwheel.cwd / "extra"
    if way == "PYTHONPATH":
        rwheel.env["PYTHONPATH"] = folder
    else:
        line = str(folder) if way == "pth" else f"import sys; sys.path.append({str(folder)!r})"
        (rwheel.venv.site / "more.pth").write_text(f"# a remark\n{line}\n")
    assert f"Location: {folder}" in pip("show", "lib").out
    assert f"Location: {folder}" in rwheel.run(rwheel.venv.path / "bin" / "pip", "show", "lib").out
    assert rwheel("show", "lib", code=None).code == (1 if way == "code" else 0)
    assert pip("install", "--json", "app").installs == {"app": "1.0"}
    assert "outside this environment" in pip("uninstall", "-y", "lib").err
    assert (folder / "lib" / "__init__.py").exists()
    assert pip("freeze", "--local").out == "app==1.0\n"


def test_a_copy_behind_pythonpath_is_still_replaced_whole(rwheel, pip):
    pip("install", "lib==1.0")
    pip("install", "--target", "extra", "lib==1.0")
    assert "would hide the new 2.0" in pip("install", "lib==2.0", env={"PYTHONPATH": "extra"}).err
    assert [path.name for path in rwheel.venv.site.glob("lib-*")] == ["lib-2.0.dist-info"]


def test_a_sync_and_uv_take_nothing_from_pythonpath(rwheel, pip):
    pip("install", "--target", "extra", "lib")
    rwheel.write("needs.txt", "app")
    for words in (["pip", "install", "app"], ["sync", "needs.txt"]):
        assert set(rwheel(*words, "--dry-run", "--json", env={"PYTHONPATH": "extra"}).installs) == {"app", "lib"}


def egg_info(folder, name="lib", version="0.1"):
    folder.mkdir(parents=True)
    (folder / "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (folder / "top_level.txt").write_text(f"{name}\n../outside\n")
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{name}-tool = {name}:main\n")


def test_a_develop_install_is_seen_satisfies_and_can_be_removed(rwheel, pip):
    source = rwheel.write("work/lib.py", "__version__ = '0.1'").parent
    egg_info(source / "lib.egg-info")
    (rwheel.venv.site / "lib.egg-link").write_text(f"{source}\n.")
    (rwheel.venv.site / "easy-install.pth").write_text(f"{rwheel.home}\n{source}\n")
    (rwheel.venv.path / "bin" / "lib-tool").write_text("")
    before = rwheel.venv.snapshot()

    assert pip("freeze").out == f"# Editable install with no version control (lib==0.1)\n-e {source}\n"
    assert rwheel.plan("app").installs == {"app": "1.0"}
    pip("uninstall", "-y", "lib")
    assert (rwheel.venv.site / "easy-install.pth").read_text() == f"{rwheel.home}\n"
    assert not (rwheel.venv.site / "lib.egg-link").exists() and not (rwheel.venv.path / "bin" / "lib-tool").exists()
    assert sorted(os.listdir(source)) == ["lib.egg-info", "lib.py"]
    rwheel("undo")
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("layout", ["egg-info", "egg"])
def test_what_setuptools_installed_without_a_list_is_upgraded(rwheel, pip, layout):
    site = rwheel.venv.site
    if layout == "egg":
        site /= "lib-0.1-py3.egg"
        (rwheel.venv.site / "easy-install.pth").write_text(f"./{site.name}\n")
    egg_info(site / ("EGG-INFO" if layout == "egg" else "lib-0.1-py3.egg-info"))
    (site / "lib.py").write_text("__version__ = '0.1'")
    outside = rwheel.venv.site.parent / "outside.py"
    outside.write_text("")
    assert pip("freeze").out == "lib==0.1\n"
    pip("install", "-U", "lib")
    assert rwheel.python("import lib; print(lib.__version__)") == "2.0"
    assert not list(rwheel.venv.site.glob("lib-0.1*")) and not (site / "lib.py").exists() and outside.exists()


def test_a_package_without_a_list_of_its_files_is_not_called_uninstalled(rwheel, pip):
    pip("install", "lib")
    for name in ("RECORD", "INSTALLER"):
        (rwheel.venv.site / "lib-2.0.dist-info" / name).unlink()
    before = rwheel.venv.snapshot()
    hint = pip("uninstall", "-y", "lib", code=2).err.split("`")[1]
    assert rwheel.venv.snapshot() == before
    rwheel(*hint.split()[1:])
    pip("uninstall", "-y", "lib")
    assert not (rwheel.venv.site / "lib").exists()


def test_a_package_with_an_invalid_version_is_listed(rwheel, pip):
    pip("install", "app")
    record = rwheel.venv.site / "clock-2013b.1x.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: clock\nVersion: 2013b.1x\n")
    assert pip("freeze").out == "app==1.0\nclock===2013b.1x\nlib==2.0\n"
