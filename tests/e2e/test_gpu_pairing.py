"""What goes with a torch, also for releases that the catalogue has never heard of."""

import pytest

from fixtures.replica import Wheel, pytorch

pytestmark = pytest.mark.usefixtures("vendors")

WINDOWS = ("--python-platform", "windows")


@pytest.mark.parametrize("minor", [17, 23])
def test_a_later_torch_is_paired_by_rule(rwheel, pypi, minor):
    for each in (minor, minor + 1):
        pypi.add(Wheel("torch", f"2.{each}.0"), Wheel("torchvision", f"0.{each + 15}.0", ["torch"]))
        pypi.add(Wheel("torchaudio", f"2.{each}.0"))
    installs = rwheel.plan(f"torch==2.{minor}.0", "torchvision", "torchaudio").installs
    assert (installs["torchvision"], installs["torchaudio"]) == (f"0.{minor + 15}.0", f"2.{minor}.0")


def test_an_old_companion_does_not_pass_beside_the_newest_torch(rwheel):
    assert rwheel.plan("torch", "torchcodec<0.11").installs["torch"] == "2.10.0"
    assert "does not go with torch 2.16.0" in rwheel.plan("torch==2.16.0", "torchcodec<0.11").err


@pytest.mark.parametrize("torch", ["2.15.0", "2.16.0"])
def test_the_tip_to_install_triton_windows_does_not_move_torch(rwheel, torch):
    rwheel.use_machine("rtx-4090", "sm_89")
    assert "rwheel install triton-windows" in rwheel("install", f"torch=={torch}", *WINDOWS).err
    result = rwheel("install", "triton-windows", *WINDOWS, "--json")
    assert result.installs == {"triton-windows": "3.8.0.post29"}
    assert "may not work with torch" in result.err
    rwheel("doctor", *WINDOWS)


def test_the_paired_triton_windows_is_taken_once_it_is_published(rwheel, pypi):
    request = ("torch==2.15.0", "triton-windows", "--gpu", "sm_89", *WINDOWS)
    assert rwheel.plan(*request).installs["triton-windows"] == "3.8.0.post29"
    pypi.add(Wheel("triton-windows", "3.9.0.post30"), Wheel("triton-windows", "3.10.0.post31"))
    result = rwheel.plan(*request)
    assert result.installs["triton-windows"] == "3.9.0.post30" and "warning" not in result.err


@pytest.mark.parametrize("index", [[], ["--index-url", pytorch.ROOT + "cpu"]], ids=["unasked", "named"])
def test_torchcodec_beside_rocm_is_the_build_that_loads(rwheel, vendors, index):
    vendors.index(pytorch.ROOT + "cpu").add(Wheel("torchcodec", "0.16.0+cpu"))
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    assert "warning" not in rwheel.plan("torch==2.10.0", "torchcodec").err
    rwheel("install", "torch")
    result = rwheel("install", "torchcodec", *index, "--json")
    assert result.installs == {"torchcodec": "0.16.0+cpu"} and "warning" not in result.err
    assert "needs CUDA" not in rwheel("doctor").out


@pytest.mark.parametrize(("gpu", "torch"), [("sm_120", "2.7.1+cu128"), ("gfx1201", "2.7.1+rocm6.3")])
def test_retarget_covers_a_dependencys_pin(rwheel, pypi, gpu, torch):
    pypi.add(Wheel("chatterbox-tts", "0.1", ["torch==2.6.0", "torchaudio==2.6.0"]), Wheel("other", "1.0", ["torch"]))
    told = rwheel("install", "chatterbox-tts", "--gpu", gpu, code=1).err
    assert "`--retarget`" in told and "chatterbox-tts" in told.partition("hint:")[2]
    rwheel("install", "chatterbox-tts", "--gpu", gpu, "--retarget")
    installed = rwheel.venv.installed()
    assert installed["torch"] == installed["torchaudio"] == torch
    assert rwheel("install", "chatterbox-tts", "other", "--json").installs == {"other": "1.0"}
    rwheel("doctor")
