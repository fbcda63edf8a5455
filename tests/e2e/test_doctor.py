"""`doctor` finds what is wrong in an environment, whoever built it, and mends it."""

import os
import shutil

import pytest
from harness import Venv

from fixtures.replica import Wheel


def problems(rwheel):
    return {problem["kind"]: problem["text"] for problem in rwheel("doctor", "--json", code=None).json["problems"]}


def assert_mended(rwheel):
    before = rwheel.venv.snapshot()
    rwheel("doctor", "--fix", "--dry-run", code=None)
    assert rwheel.venv.snapshot() == before
    rwheel("doctor", "--fix")
    assert "no problems" in rwheel("doctor").out


@pytest.fixture
def built_by_pip(rwheel, pypi):
    app = Wheel("app", "1.0", ["lib>=1"], files={"app/__init__.py": "import lib", "app/part.py": ""})
    pypi.add(app, Wheel("lib"), Wheel("app", "2.0"))
    rwheel.pip_install(pypi, "app==1.0", "lib==1.0")
    assert problems(rwheel) == {}


def test_missing_and_edited_files_are_put_back_and_the_edit_is_not_lost(rwheel, built_by_pip):
    (rwheel.venv.site / "app" / "part.py").unlink()
    edited = rwheel.venv.site / "lib" / "__init__.py"
    edited.write_text("mine = True")
    found = problems(rwheel)
    assert found.keys() == {"missing-files", "edited-files"}
    assert "app/part.py" in found["missing-files"]

    assert_mended(rwheel)
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}
    rwheel("undo")
    assert edited.read_text() == "mine = True"


def test_an_edit_through_a_hard_link_is_reported_and_reaches_no_new_environment(rwheel, pypi):
    pypi.add(Wheel("lib"))
    for venv in (rwheel.venv, Venv(rwheel.folder / "sharing").create()):
        rwheel("install", "lib", "--link-mode", "hardlink", "--python", venv.path)
    with open(rwheel.venv.site / "lib" / "__init__.py", "a") as file:
        file.write("edited = True\n")
    assert "shares them" in problems(rwheel)["edited-files"]

    second = Venv(rwheel.folder / "second").create()
    rwheel("install", "lib", "--python", second.path)
    assert "edited" not in (second.site / "lib" / "__init__.py").read_text()
    assert_mended(rwheel)


def test_a_hash_that_was_stale_in_the_wheel_is_no_edit(rwheel, built_by_pip):
    record = rwheel.venv.site / "lib-1.0.dist-info" / "RECORD"
    record.write_text(record.read_text().replace("__init__.py,sha256=", "__init__.py,sha256=stale"))
    assert problems(rwheel) == {}
    source = rwheel.venv.site / "lib" / "__init__.py"
    source.write_text(source.read_text().replace("1.0", "6.6"))
    assert problems(rwheel).keys() == {"edited-files"}


def test_a_stale_hash_is_no_edit_in_our_own_install_but_silent_damage_is(rwheel, pypi):
    stale = "lib.py,sha256=" + "A" * 43 + ",5\n"
    pypi.add(Wheel("lib", files={"lib.py": "a = 1"}, dist_info={"RECORD": stale}))
    rwheel("install", "lib")
    assert problems(rwheel) == {}
    source = rwheel.venv.site / "lib.py"
    written = source.stat()
    source.write_text("a = 2")
    os.utime(source, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert problems(rwheel).keys() == {"edited-files"}


def test_an_unmet_requirement_is_installed(rwheel, built_by_pip):
    assert "app 1.0 still requires lib" in rwheel("uninstall", "lib").err
    assert problems(rwheel).keys() == {"unmet-requirement", "import"}
    assert_mended(rwheel)
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}


def test_what_killed_installers_leave_is_cleared(rwheel, built_by_pip):
    site = rwheel.venv.site
    shutil.copytree(site / "app", site / "~pp")
    (site / "lib-1.0.dist-info" / "RECORD").unlink()
    shutil.copytree(site / "app-1.0.dist-info", site / "app-0.9.dist-info")
    (site / "nowhere-1.0.dist-info").mkdir()
    assert [problem["kind"] for problem in rwheel("doctor", "--json", code=1).json["problems"]] == ["debris"] * 5

    assert_mended(rwheel)
    names = {path.name for path in site.iterdir()}
    assert names == {"app", "lib", "app-1.0.dist-info", "lib-1.0.dist-info"}


def test_an_install_repairs_the_debris_of_what_it_names(rwheel, built_by_pip):
    (rwheel.venv.site / "app-1.0.dist-info" / "RECORD").unlink()
    assert rwheel("install", "app", "--json").json["remove"] == [{"name": "app", "version": "1.0"}]
    assert rwheel.venv.installed() == {"app": "2.0", "lib": "1.0"}


def test_a_build_for_another_abi_is_replaced_and_other_faults_are_left_to_the_user(rwheel, pypi):
    alien = Wheel("fast", "2.0", files={"fast.py": "raise ImportError('_C.so: undefined symbol: _ZN2at')"})
    pypi.add(alien, Wheel("fast", "1.0"), Wheel("buggy", files={"buggy.py": "1 / 0"}))
    rwheel("install", "fast", "buggy", "--verify", "off")
    found = rwheel("doctor", "--json", code=1).json["problems"]
    assert [(problem["fixable"], problem["searchable"]) for problem in found] == [(False, True), (False, True)]
    rwheel("doctor", "--fix", code=1)
    assert rwheel.venv.installed() == {"fast": "1.0", "buggy": "1.0"}


def test_a_cpu_torch_beside_a_gpu_is_replaced(rwheel, vendors):
    rwheel("install", "torch", "torchvision", "--gpu", "cpu")
    shutil.rmtree(rwheel.venv.path / ".rwheel")
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    assert "gfx1201" in problems(rwheel)["wrong-backend"]
    assert_mended(rwheel)
    assert "rocm" in rwheel.venv.installed()["torchvision"]


def test_a_torch_without_kernels_for_an_old_card_is_replaced(rwheel, vendors):
    rwheel("install", "torch", "torchvision")
    rwheel.use_machine("gtx-1060", "sm_61")
    assert "no kernels for sm_61" in rwheel("doctor", code=1).out
    assert_mended(rwheel)
    assert rwheel.venv.installed()["torchvision"].endswith("+cu126")


@pytest.mark.parametrize("remembered", [True, False])
def test_missing_device_wheels_are_added(rwheel, vendors, remembered):
    rwheel.use_machine("strix-halo", "gfx1151")
    rwheel("install", "torch==2.12.0+rocm10.0.0", "torchvision")
    devices = {f"{package}-device-gfx1151" for package in ("amd-torch", "amd-torchvision", "rocm-sdk")}
    rwheel.pip("uninstall", "-y", *devices)
    if not remembered:
        shutil.rmtree(rwheel.venv.path / ".rwheel")
    assert "no kernels for gfx1151" in problems(rwheel)["missing-device-wheel"]
    assert "amd-torch-device-gfx1151" in rwheel.plan("torch").installs
    assert_mended(rwheel)
    assert devices <= rwheel.venv.installed().keys()


@pytest.mark.parametrize(
    ("machine", "torch", "torchvision"),
    [("no-gpu", "2.13.0+cpu", "0.28.0+cpu"), ("strix-halo", "2.12.0+rocm10.0.0", "0.27.0+rocm10.0.0")],
)
def test_a_torchvision_of_another_build_is_replaced_and_torch_stays(rwheel, vendors, machine, torch, torchvision):
    rwheel.use_machine(machine, "gfx1151")
    rwheel("install", f"torch=={torch}", "torchvision")
    rwheel.pip_install(vendors.pypi, f"torchvision=={torchvision.partition('+')[0]}")
    found = problems(rwheel)
    assert "torchvision" in found["mismatched-set"] and "another backend" in found["mismatched-set"]
    assert "operator torchvision::nms does not exist" in found["import"]
    assert_mended(rwheel)
    assert {"torch": torch, "torchvision": torchvision}.items() <= rwheel.venv.installed().items()


def test_variants_that_overwrite_each_other_become_one(rwheel, vendors):
    rwheel("install", "numpy")
    rwheel.pip_install(vendors.pypi, "opencv-python==4.13.0.90", "opencv-contrib-python==4.13.0.90")
    assert "overwrite each other" in problems(rwheel)["slot-clash"]
    assert_mended(rwheel)
    assert rwheel.python("import cv2; print(cv2.distribution)") == "opencv-contrib-python"


def test_one_unmet_requirement_is_not_traded_for_another(rwheel, pypi):
    pypi.add(Wheel("old", "1.0", ["lib<2"]), Wheel("new", "1.0", ["lib>=2"]), Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    rwheel.pip_install(pypi, "old==1.0", "new==1.0", "lib==2.0")
    told = rwheel("doctor", "--fix", code=1).err
    assert "cannot mend old" in told and "new 1.0 requires lib>=2" in told
    assert rwheel.venv.installed()["lib"] == "2.0"


def test_a_damaged_package_may_be_the_culprit_of_a_repair_too(rwheel, pypi):
    pypi.add(Wheel("lib", "1.0", files={"lib.py": "old = 1"}), Wheel("lib", "2.0", files={"lib.py": "", "lib.txt": ""}))
    pypi.add(Wheel("app", "1.0", ["lib"], files={"app.py": "from lib import old"}))
    rwheel("install", "app", "--verify", "off")
    (rwheel.venv.site / "lib.txt").unlink()
    rwheel("doctor", "--fix")
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}
