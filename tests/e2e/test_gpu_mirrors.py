"""A mirror of one of PyTorch's folders is that backend, in whichever layout."""

import pytest

from fixtures.replica import Wheel, pytorch

pytestmark = pytest.mark.usefixtures("vendors")


def upstream(vendors):
    return vendors.requests("pytorch.org")


@pytest.mark.parametrize("option", ["--index-url", "--extra-index-url", "--find-links"])
@pytest.mark.parametrize("mirror", [pytorch.FLAT_MIRROR, pytorch.MIRROR])
def test_a_mirror_supplies_the_set_and_is_remembered(rwheel, vendors, mirror, option):
    rwheel.use_machine("rtx-4090")
    vendors.down.update({"download.pytorch.org", "download-r2.pytorch.org"})
    rwheel.env["RWHEEL_VERIFY"] = "imports"
    # The vendor has it from PyPI.
    vendors.pypi.add(*vendors.index(pytorch.ROOT + "cu128").files("filelock"))
    more = ["--extra-index-url", "https://pypi.org/simple/"] if option == "--index-url" else []
    first = rwheel("install", "torch==2.10.0", option, mirror + "cu128/", *more, "--json")
    assert first.installs["torch"] == "2.10.0+cu128" and "warning" not in first.err
    assert "pythonhosted" in first.urls["filelock"]

    later = rwheel("install", "torchvision", "--json")
    assert later.installs["torchvision"] == "0.25.0+cu128"
    assert later.urls["torchvision"].startswith(mirror) and "warning" not in later.err
    assert rwheel("install", "-U", "torch", "--json").installs["torch"] == "2.11.0+cu128"


@pytest.mark.parametrize("mirror", [pytorch.FLAT_MIRROR, pytorch.MIRROR])
def test_a_saved_auto_does_not_bypass_a_mirror(rwheel, vendors, mirror):
    rwheel.use_machine("rx-7900-xtx")
    rwheel("shim", "install", "--python", rwheel.venv.python, "--gpu", "auto")
    for words in (["torch", "--index-url", mirror + "rocm7.2"], ["torchvision"]):
        rwheel.run(rwheel.venv.python, "-m", "pip", "install", *words)
    assert rwheel.venv.installed()["torchvision"] == "0.29.0+rocm7.2"
    assert upstream(vendors) == vendors.requests("amd.com") == []


@pytest.mark.parametrize("mirror", [pytorch.FLAT_MIRROR, pytorch.MIRROR])
def test_what_a_mirror_lacks_comes_from_the_original(rwheel, mirror):
    result = rwheel.plan("torch==2.9.1", "--index-url", mirror + "cu128")
    assert result.installs["torch"] == "2.9.1+cu128"
    assert "pytorch.org" in result.urls["torch"]


@pytest.mark.parametrize("mirror", [pytorch.LINKING_MIRROR, pytorch.REDIRECTING_MIRROR])
def test_a_mirror_that_leads_upstream_serves_too(rwheel, mirror):
    rwheel("install", "torch", "torchvision", "--extra-index-url", mirror + "cu128")
    assert rwheel.venv.installed()["torch"] == "2.11.0+cu128"


@pytest.mark.parametrize("mirror", [pytorch.FLAT_MIRROR, pytorch.MIRROR])
def test_the_mirror_option_takes_either_layout(rwheel, vendors, mirror):
    swap = f"{pytorch.ROOT}={vendors.local(mirror)}"
    rwheel("install", "torch", "torchvision", "--gpu", "cu128", "--mirror", swap)
    assert rwheel("install", "torchaudio", "--mirror", swap, "--json").installs == {"torchaudio": "2.11.0+cu128"}
    assert upstream(vendors) == []


def test_an_index_that_only_shares_a_folders_name_is_no_mirror(rwheel, vendors):
    index = vendors.index("https://wheels.example/whl/cu128").add(Wheel("flash-attn", "2.8.3"))
    rwheel.use_machine("rtx-4090")
    installs = rwheel.plan("torch", "flash-attn", "--extra-index-url", index.url).installs
    assert (installs["torch"], installs["flash-attn"]) == ("2.16.0", "2.8.3")
    assert upstream(vendors) == []


def test_a_mirrors_password_is_not_remembered(rwheel):
    rwheel("install", "torch", "--index-url", pytorch.MIRROR.replace("//", "//me:hunter2@") + "cu128")
    assert "hunter2" not in (rwheel.venv.path / ".rwheel" / "state.json").read_text()
