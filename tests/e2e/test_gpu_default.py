"""With no flag, torch suits the card. That is a preference, as a saved `--gpu auto` is, and yields to other ways."""

import pytest

from fixtures.replica import Wheel, amd, pytorch

pytestmark = pytest.mark.usefixtures("vendors")

WINDOWS = ("--python-platform", "windows")
ZLUDA = ("torch==2.7.1", "torchvision", "--index-url", pytorch.ROOT + "cu118", "--force-reinstall")


@pytest.mark.parametrize(
    ("machine", "system", "torch"),
    [
        ("rx-7900-xtx", "linux", "2.14.0+rocm10.1.0"),
        ("rx-9070-xt", "windows", "2.14.0+rocm10.1.0"),
        ("rtx-4090", "windows", "2.16.0+cu132"),
        ("gtx-1060", "linux", "2.14.0+cu126"),
        ("arc-b580", "linux", "2.13.0+xpu"),
        ("rtx-4090", "linux", "2.16.0"),
        ("no-gpu", "linux", "2.16.0"),
        ("rx-580", "linux", "2.16.0"),
    ],
)
def test_with_nothing_said_torch_can_use_the_card(rwheel, vendors, machine, system, torch):
    vendors.pypi.add(Wheel("timm", "1.0", ["torch"]))
    rwheel.use_machine(machine)
    for name in ("torch", "timm"):
        assert rwheel.plan(name, *(WINDOWS if system == "windows" else ())).installs["torch"] == torch
    assert bool(vendors.requests("amd.com") + vendors.requests("pytorch.org")) == ("+" in torch)


@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_the_shims_choose_alike_and_download_nothing_of_cuda(rwheel, vendors, tool):
    rwheel.use_machine("rx-7900-xtx")
    rwheel("shim", "install", "--python", rwheel.venv.python)
    told = rwheel.run(rwheel.venv.python, "-m", *tool, "install", "torch").err
    assert "gfx1100" in told and "the download is" in told
    assert "amd-torch-device-gfx1100" in rwheel.venv.installed()
    assert vendors.requests("nvidia") == []


def test_gpu_default_takes_the_default_indexs_torch_and_that_stays(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx")
    result = rwheel("install", "torch==2.13.0", "--gpu", "default", "--json")
    assert result.installs["torch"] == "2.13.0" and "--gpu auto" in result.err
    assert rwheel("install", "-U", "torch", "torchvision", "--json").installs["torch"] == "2.16.0"
    assert vendors.requests("amd.com") == []
    rwheel("doctor")
    assert "+rocm" in rwheel("install", "torch", "--gpu", "auto", "--json").installs["torch"]
    assert rwheel("install", "torch", "--gpu", "default", "--json").installs["torch"] == "2.16.0"


def test_a_pin_that_no_build_for_the_card_meets_names_ways_that_work(rwheel):
    rwheel.use_machine("rx-9070-xt")
    told = rwheel.plan("torch==2.6.0", code=1).err
    for way in (["--retarget"], ["--gpu", "cpu"], ["--gpu", "default"]):
        assert f"`{' '.join(way)}`" in told
        rwheel.plan("torch==2.6.0", *way)


@pytest.mark.parametrize("saved", [[], ["--gpu", "auto", "--retarget"]], ids=["implied", "saved"])
@pytest.mark.parametrize(
    ("machine", "words", "torch"),
    [
        ("rx-9070-xt", ["torch-directml"], "2.4.1"),
        ("rx-580", ["torch-directml"], "2.4.1"),
        ("rx-9070-xt", ZLUDA, "2.7.1+cu118"),
        ("rx-580", ZLUDA, "2.7.1+cu118"),
        ("ryzen-3200g", ["torch", "--extra-index-url", pytorch.ROOT + "cpu"], "2.16.0+cpu"),
    ],
)
def test_a_launchers_directml_zluda_and_cpu_installs_stand(rwheel, pypi, saved, machine, words, torch):
    def uv_install(*arguments):
        rwheel.run(rwheel.venv.python, "-m", "uv", "pip", "install", *arguments, *WINDOWS)

    pypi.add(Wheel("torchsde", "1.0", ["torch"]), Wheel("node", "1.0", ["torch", "torchaudio"]))
    rwheel.use_machine(machine)
    rwheel("shim", "install", "--python", rwheel.venv.python, *saved)
    # Stability Matrix installs the application's requirements first.
    uv_install("torchsde")
    uv_install(*words)
    uv_install("node")
    installed = rwheel.venv.installed()
    assert installed["torch"] == torch
    assert not any(name.startswith(("amd-", "rocm")) for name in installed)
    assert "torch" not in rwheel("doctor", "--fix", "--json", *WINDOWS).out.partition('"install"')[2]
    rwheel("doctor", *WINDOWS)
    assert rwheel.venv.installed() == installed


def test_a_saved_auto_yields_to_a_package_that_pins_the_torch_of_a_named_index(rwheel, pypi):
    pypi.add(Wheel("relic", "1.0", ["torch==2.6.0"]))
    rwheel.use_machine("rx-9070-xt")
    rwheel("shim", "install", "--python", rwheel.venv.python, "--gpu", "auto")
    pip = (rwheel.venv.python, "-m", "pip", "install", "relic")
    rwheel.run(*pip, code=1)
    rwheel.run(*pip, "--extra-index-url", pytorch.ROOT + "cpu")
    assert rwheel.venv.installed()["torch"] == "2.6.0+cpu"


def test_an_override_that_works_is_not_called_broken(rwheel):
    rwheel.use_machine("rx-6700-xt", "gfx1030")
    rwheel.env["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0"
    assert "cannot use" not in rwheel("install", "torch", "--index-url", pytorch.ROOT + "rocm7.2").err
    before = rwheel.venv.snapshot()
    assert "--gpu gfx1031" in rwheel("doctor").out
    rwheel("doctor", "--fix")
    assert rwheel("install", "torch", "--gpu", "auto", "--json").installs == {}
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("gpu", [[], ["--gpu", "gfx1031"]])
def test_under_an_override_both_targets_get_their_kernels(rwheel, gpu):
    rwheel.use_machine("rx-6700-xt", "gfx1031")
    rwheel("install", "torch", *gpu, env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    assert {"amd-torch-device-gfx1030", "amd-torch-device-gfx1031"} <= rwheel.venv.installed().keys()
    rwheel("doctor")


def test_a_launchers_newest_sdk_gives_way_to_that_of_the_installed_torch(rwheel):
    rwheel.use_machine("rx-9070-xt")
    rwheel("shim", "install", "--python", rwheel.venv.python, "--gpu", "auto", "--retarget")
    pip = (rwheel.venv.python, "-m", "pip", "install")
    rwheel.run(*pip, "torch")
    before = rwheel.venv.installed()
    told = rwheel.run(*pip, "rocm-sdk-devel==7.14.1", "--index-url", amd.MULTI_ARCH).err
    assert rwheel.venv.installed() == before | {"rocm-sdk-devel": "10.1.0"}
    assert "rocm-sdk-devel==7.14.1" in told
