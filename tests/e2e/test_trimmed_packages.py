"""Scripts and files for development are no loss to a package that imports."""

import shutil

import pytest
from projects import project

from fixtures.replica import Sdist, Wheel


def kinds(rwheel, code):
    found = rwheel("doctor", "--json", code=code).json
    return {finding["kind"] for finding in found["problems"] + found["notes"]}


@pytest.mark.parametrize(
    ("path", "is_damage"),
    [
        ("../../../bin/lib", False),
        ("lib/include/lib.h", False),
        ("lib/tests/test_it.py", False),
        ("lib/core.lib", False),
        ("lib/testing.py", True),
        ("lib/contest/rules.txt", True),
        ("../../libmath.so.2", True),
    ],
)
def test_what_counts_as_damage(rwheel, pypi, path, is_damage):
    files = {"lib/__init__.py": "def main(): pass"} | ({} if path.startswith("..") else {path: ""})
    pypi.add(Wheel("lib", files=files, scripts={"lib": "lib:main"}, data={"data/lib/libmath.so.2": ""}))
    rwheel("install", "lib")
    (rwheel.venv.site / path).unlink()
    assert kinds(rwheel, int(is_damage)) == {"missing-files" if is_damage else "trimmed"}


@pytest.mark.parametrize("source", ["from . import test", "import lib.test", "open(__path__[0] + '/test/data')"])
def test_they_are_put_back_if_the_package_needs_them_to_import(rwheel, pypi, source):
    pypi.add(Wheel("lib", files={"lib/__init__.py": source, "lib/test/__init__.py": "", "lib/test/data": ""}))
    rwheel("install", "lib")
    shutil.rmtree(rwheel.venv.site / "lib" / "test")
    assert kinds(rwheel, 1) == {"missing-files", "import"}
    rwheel("doctor", "--fix")
    assert kinds(rwheel, 0) == set()


def test_they_are_not_put_back_for_the_fault_of_another(rwheel, pypi):
    files = {"lib/__init__.py": "from base import name", "lib/include/lib.h": ""}
    pypi.add(Wheel("lib", "1.0", ["base"], files=files), Wheel("base", files={"base.py": "name = 1"}))
    rwheel("install", "lib")
    shutil.rmtree(rwheel.venv.site / "lib" / "include")
    (rwheel.venv.site / "base.py").write_text("")
    rwheel("doctor", "--fix")
    assert not (rwheel.venv.site / "lib" / "include").exists()


def test_amds_archive_of_development_files_is_deleted_once_it_is_unpacked(rwheel, vendors):
    rwheel.use_machine("strix-halo", "gfx1151")
    rwheel("install", "torch", "rocm[devel]")
    (rwheel.venv.site / "_rocm_sdk_devel").mkdir()
    (rwheel.venv.site / "rocm_sdk_devel" / "_devel.tar").unlink()
    assert "no problems" in rwheel("doctor").out


def test_a_build_gets_the_headers_that_the_installed_torch_lacks(rwheel, vendors, builds):
    for wheel in vendors.index("https://download.pytorch.org/whl/cpu").files("torch"):
        wheel.files = {**wheel.files, "torch/include/torch/extension.h": ""}
    setup = "import torch\nopen(torch.__path__[0] + '/include/torch/extension.h')"
    vendors.pypi.add(Sdist("demo", files=project("demo", setup=setup), headers=["Dynamic: requires-dist"]))
    rwheel("install", "torch==2.13.0", "--gpu", "cpu")
    shutil.rmtree(rwheel.venv.site / "torch" / "include")
    assert rwheel("install", "demo", "--json").installs == {"demo": "1.0"}


def test_what_conda_has_rewritten_is_no_edit_and_its_build_folder_no_source(rwheel, pypi):
    pypi.add(Wheel("lib"))
    rwheel.pip_install(pypi, "lib==1.0")
    record = next(rwheel.venv.site.glob("lib-*.dist-info"))
    (record / "INSTALLER").write_text("conda")
    (record / "direct_url.json").write_text('{"url": "file:///build/work", "dir_info": {}}')
    rwheel("doctor")
    assert rwheel("freeze").out == "lib==1.0\n"


def test_nor_is_it_one_where_conda_has_not_signed_its_work(rwheel, pypi):
    pypi.add(Wheel("lib"))
    rwheel.pip_install(pypi, "lib==1.0")
    record = next(rwheel.venv.site.glob("lib-*.dist-info"))
    (record / "INSTALLER").write_text("")
    rwheel("doctor", code=1)
    (rwheel.venv.path / "conda-meta").mkdir()
    rwheel("doctor")


def test_the_shims_scripts_are_no_edits_of_pip(rwheel, pypi):
    pypi.add(Wheel("pip", "25.0", scripts={"pip": "pip:main"}))
    rwheel.pip_install(pypi, "pip==25.0")
    (rwheel.venv.path / "bin" / "pip").unlink()
    rwheel("shim", "install")
    rwheel("doctor")
