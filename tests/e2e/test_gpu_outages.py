"""Vendors' indexes are often down, incomplete, or unlike what the catalogue remembers."""

import re

import pytest

from fixtures.replica import Wheel, amd, pytorch, stubs

pytestmark = pytest.mark.usefixtures("vendors")


@pytest.mark.parametrize("file", ["/torch-2.14.0+rocm10.1.0", "/rocm_sdk_core-10.1.0", "torch_device_gfx1201-2.14.0"])
def test_a_listed_file_that_is_withheld_is_passed_over(rwheel, vendors, file):
    vendors.inject(file, status=403)
    told = rwheel("install", "torch", "torchvision", "--gpu", "gfx1201").err
    assert rwheel.venv.installed()["torch"].startswith("2.13.0+rocm10.")
    assert "does not hand it out" in told


def test_a_withheld_wheel_whose_metadata_is_served_is_passed_over_too(rwheel, vendors):
    for file in vendors.index(pytorch.ROOT + "cu128").files("torch"):
        if file.version.startswith("2.11"):
            vendors.inject(file.filename, status=403)
            vendors.inject(file.filename + ".metadata", status=200, body=file.sidecar)
    rwheel("install", "torch", "--gpu", "cu128")
    assert rwheel.venv.installed()["torch"] == "2.10.0+cu128"


def test_a_pinned_file_that_is_withheld_names_a_build_that_is_whole(rwheel, vendors):
    vendors.inject("/torch-2.14.0+rocm10.1.0", status=403)
    told = rwheel("install", "torch==2.14.0+rocm10.1.0", "--gpu", "gfx1201", code=1).err
    assert "does not hand it out" in told
    rwheel(*re.search(r"`rwheel (install .*?)`", told)[1].split())


def test_a_pinned_release_that_lacks_a_device_wheel_names_one_that_is_whole(rwheel, vendors):
    vendors.index(amd.STABLE).remove("amd-torch-device-gfx1201", "2.13.0+rocm10.0.0")
    told = rwheel("install", "torch==2.13.0+rocm10.0.0", "--gpu", "gfx1201", code=1).err
    assert "amd-torch-device-gfx1201" in told
    rwheel(*re.search(r"`rwheel (install .*?)`", told)[1].split())
    assert rwheel.venv.installed()["torch"] == "2.13.0+rocm10.1.0"


@pytest.mark.parametrize("gpu", [[], ["--gpu", "cpu"]])
def test_a_host_that_is_down_is_named_and_no_hint_repeats_the_command(rwheel, vendors, gpu):
    rwheel("install", "torch==2.13.0", "--gpu", "cpu")
    rwheel("hold")
    vendors.down.add("download.pytorch.org")
    told = rwheel("install", "torchvision", *gpu, "--refresh", code=2).err
    assert "download.pytorch.org" in told and "cannot be reached" in told
    assert "--gpu cpu" not in told


def test_a_wheel_that_the_catalogue_adds_is_left_out_where_the_index_has_none(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    installs = rwheel.plan("torch", "--index-url", pytorch.ROOT + "rocm7.14").installs
    assert installs["torch"] == "2.14.0+rocm7.14"
    assert [name for name in installs if "device" in name] == ["rocm-sdk-device-gfx1100"]


@pytest.mark.parametrize("extra", ["device-gfx950", "device-all"])
def test_a_device_extra_that_the_archive_lacks_still_brings_the_kernels(rwheel, vendors, extra):
    index = vendors.index(amd.STABLE).add(stubs.rocm_sdist("10.2.0", ["gfx1100"], multi_arch=True))
    command = ("install", f"rocm[libraries,{extra}]==10.2.0", "--index-url", amd.STABLE, "--gpu", "gfx950")
    assert rwheel(*command, "--dry-run", "--json").installs["rocm-sdk-device-gfx950"] == "10.2.0"
    index.remove("rocm-sdk-device-gfx950")
    assert "rocm-sdk-device-gfx950" in rwheel(*command, code=1).err


def test_a_named_folders_own_builds_of_other_packages_come_first(rwheel, vendors):
    folder = vendors.index(pytorch.ROOT + "rocm7.2")
    for name in ("fbgemm-gpu", "not-yet-invented"):
        vendors.pypi.add(Wheel(name, "1.9.0"))
        folder.add(Wheel(name, "1.8.0+rocm7.2"))
        assert rwheel.plan(name, "--index-url", folder.url).installs == {name: "1.8.0+rocm7.2"}


def test_a_version_that_only_the_vendor_has_is_taken_from_there(rwheel, vendors):
    folder = vendors.index(pytorch.ROOT + "cu128").add(Wheel("nvidia-nccl-cu12", "2.99.0"))
    plan = rwheel.plan("nvidia-nccl-cu12==2.99.0", "--index-url", folder.url)
    assert "pytorch.org" in plan.urls["nvidia-nccl-cu12"]


@pytest.mark.parametrize("gpu", ["sm_61", "sm_61,sm_120"])
def test_pascal_gets_the_one_cuda_12_8_build_that_has_its_kernels(rwheel, gpu):
    windows = ("--gpu", gpu, "--python-platform", "windows")
    pinned = rwheel.plan("torch==2.7.1+cu128", *windows)
    assert "warning" not in pinned.err
    assert rwheel.plan("torch", *windows).installs["torch"] == ("2.7.1+cu128" if "," in gpu else "2.14.0+cu126")
    rwheel.plan("torch==2.8.0+cu128", *windows, code=1)
    rwheel.plan("torch==2.7.1+cu128", "--gpu", gpu, code=1)
