"""Later installs keep the torch set that an environment has."""

import re
import shutil

import pytest
from harness import Venv

from fixtures.replica import Wheel, amd, pytorch, stubs

pytestmark = pytest.mark.usefixtures("vendors")

LAUNCHER_STEP = ("install", "torch", "torchvision", "--extra-index-url", pytorch.ROOT + "rocm7.2", "--force-reinstall")


def forget(rwheel):
    """Makes the environment look as if another tool had built it."""
    shutil.rmtree(rwheel.venv.path / ".rwheel")


@pytest.fixture
def halo(rwheel):
    """A Strix Halo machine with a torch of the user's choice."""
    rwheel.use_machine("strix-halo")
    rwheel("install", "torch==2.12.0+rocm10.0.0", "torchvision")
    return rwheel


def test_a_hold_outlasts_a_launchers_update_until_it_is_released(halo):
    halo("hold")
    before = halo.venv.snapshot()
    for step in (LAUNCHER_STEP, ("install", "-U", "torch"), ("install", "torch", "--gpu", "cpu")):
        assert "held" in halo(*step).err
    assert "unhold" in halo("install", "torch==2.13.0", code=1).err
    assert "held" in halo("install", "torch==2.13.0", "--retarget", "--dry-run").err
    assert halo.venv.snapshot() == before
    assert halo("install", "torchaudio", "--json").installs == {"torchaudio": "2.11.0+rocm10.0.0"}

    halo("unhold")
    halo(*LAUNCHER_STEP)
    installed = halo.venv.installed()
    assert (installed["torch"], installed["torchaudio"]) == ("2.14.0+rocm7.2", "2.11.0+rocm7.2")
    assert not any(name.startswith(("amd-", "rocm")) or name == "triton" for name in installed)


def test_a_dependency_cannot_move_a_held_torch(halo, pypi):
    pypi.add(Wheel("node", "1.0", ["torch>=2.13"]))
    halo("hold", "torch")
    result = halo("install", "node", code=1)
    assert "held" in result.err
    assert "torch>=2.13" in result.err


def test_gpu_auto_overrules_a_launchers_index_and_reinstalls_nothing(halo):
    before = halo.venv.snapshot()
    result = halo(*LAUNCHER_STEP, "--json", env={"RWHEEL_GPU": "auto"})
    assert result.installs == {}
    assert "is kept" in result.err
    assert halo.venv.snapshot() == before


@pytest.mark.parametrize("remembered", [True, False])
def test_a_plugin_gets_its_torch_from_the_same_backend(halo, pypi, remembered):
    pypi.add(Wheel("node", "1.0", ["torch>=2.14"]))
    if not remembered:
        forget(halo)
    installs = halo("install", "node", "--json").installs
    assert (installs["torch"], installs["torchvision"]) == ("2.14.0+rocm10.1.0", "0.29.0a0+rocm10.1.0")
    assert {"amd-torch-device-gfx1151", "amd-torchvision-device-gfx1151"} <= installs.keys()


def test_a_plugin_that_no_gpu_build_fits_changes_nothing(halo, pypi):
    pypi.add(Wheel("node", "1.0", ["torch<2.5"]))
    before = halo.venv.snapshot()
    result = halo("install", "node", code=1)
    assert "node" in result.err
    assert "torch<2.5" in result.err
    assert halo.venv.snapshot() == before


@pytest.mark.parametrize(
    ("torch", "torchaudio"),
    [
        ("2.9.1+rocm6.4", "2.9.1+rocm6.4"),
        ("2.10.0+cu128", "2.10.0+cu128"),
        ("2.10.0+rocm7.13.0", "2.10.0+rocm7.13.0"),
        ("2.12.0+rocm7.14.0", "2.11.0+rocm7.14.0"),
        ("2.8.0", "2.8.0"),
    ],
)
def test_a_companion_comes_from_the_backend_read_off_the_installed_torch(rwheel, torch, torchaudio):
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", f"torch=={torch}", "--gpu", "default")
    forget(rwheel)
    assert rwheel("install", "torchaudio", "--json").installs == {"torchaudio": torchaudio}


def test_an_upgrade_moves_the_whole_set_and_keeps_its_kernels(rwheel):
    rwheel("install", "torch==2.12.0+rocm10.0.0", "torchvision", "rocm[devel]", "--gpu", "gfx1100,gfx1201")
    rwheel("install", "--upgrade", "torch")
    installed = rwheel.venv.installed()
    assert {version.rpartition("rocm")[2] for name, version in installed.items() if "gfx" in name} == {"10.1.0"}
    assert {"amd-torchvision-device-gfx1100", "amd-torch-device-gfx1201"} <= installed.keys()
    assert (installed["torch"], installed["rocm-sdk-devel"]) == ("2.14.0+rocm10.1.0", "10.1.0")
    rwheel.pip("check")


def test_a_request_that_is_met_asks_no_index(rwheel, vendors, pypi):
    pypi.add(Wheel("app", "1.0", ["torch", "triton"]))
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", "app", "torchvision", "--gpu", "auto")
    vendors.log.clear()
    for request in (["torch", "torchvision"], ["torch", "--gpu", "auto"], ["app"], ["app", "--gpu", "auto"]):
        assert rwheel("install", *request, "--json").installs == {}
    assert vendors.log == []


def test_changing_the_vendor_removes_what_only_the_old_torch_needed(rwheel, pypi):
    pypi.add(Wheel("other", "1.0", ["nvidia-nccl-cu13"]))
    rwheel("install", "torch", "torchvision", "other")
    rwheel.use_machine("rx-9070-xt")
    rwheel("install", "torch", "--gpu", "auto")
    installed = rwheel.venv.installed()
    assert installed["torchvision"].endswith("+rocm10.1.0")
    assert [name for name in installed if name.startswith(("nvidia", "cuda"))] == ["nvidia-nccl-cu13"]


def test_changing_the_family_replaces_files_of_the_same_name(rwheel):
    for target, family in (("gfx1030", "gfx103X-all"), ("gfx1100", "gfx110X-all")):
        rwheel("install", "torch==2.11.0", "--gpu", target)
        assert (rwheel.venv.site / "torch" / "origin.txt").read_text() == amd.FAMILY.format(family)
        libraries = [name for name in rwheel.venv.installed() if "libraries" in name]
        assert libraries == [f"rocm-sdk-libraries-{family.lower()}"]


def test_a_folder_from_download_installs_offline_with_its_kernels(rwheel, vendors):
    rwheel("download", "torch", "torchvision", "--gpu", "gfx1201", "-d", "wheels")
    vendors.log.clear()
    rwheel("install", "torch", "torchvision", "--gpu", "gfx1201", "--no-index", "--find-links", "wheels")
    assert "amd-torchvision-device-gfx1201" in rwheel.venv.installed()
    assert vendors.log == []


def test_a_new_torch_warns_of_installed_packages_that_it_breaks(rwheel, pypi):
    pypi.add(Wheel("torchao", "0.17.0"))
    rwheel("install", "torchao")
    windows = ("--python-platform", "windows", "--gpu", "gfx1151", "--dry-run")
    assert "all_gather_into_tensor" in rwheel("install", "torch==2.11.0", *windows).err


def test_a_faulty_companion_is_tried_last_and_warned_of(rwheel, pypi):
    pypi.add(Wheel("torchao", "0.16.0"), Wheel("torchao", "0.17.0"))
    windows = ("--python-platform", "windows", "--gpu", "gfx1151", "--dry-run", "--json")
    assert rwheel("install", "torch==2.11.0", "torchao", *windows).installs["torchao"] == "0.16.0"
    assert "all_gather_into_tensor" in rwheel("install", "torch==2.11.0", "torchao==0.17.0", *windows).err
    assert rwheel("install", "torch", "torchao", *windows).installs["torchao"] == "0.17.0"


@pytest.mark.parametrize("folder", ["cu128", "cpu"])
def test_a_plugins_extra_index_does_not_take_the_gpu_away(halo, folder):
    file = halo.write("node.txt", f"--extra-index-url {pytorch.ROOT}{folder}\ntorch\ntorchaudio\n")
    result = halo("install", "-r", file, "--json")
    assert result.installs == {"torchaudio": "2.11.0+rocm10.0.0"}
    assert "keeps its backend" in result.err
    assert "+rocm" in halo.plan("-r", file, "--force-reinstall").installs["torch"]
    assert halo.plan("torch", "--index-url", pytorch.ROOT + folder).installs["torch"].endswith(folder)


def test_gpu_option_keeps_pypis_build_of_the_same_toolkit(rwheel):
    rwheel("install", "torch==2.14.0")
    assert rwheel("install", "torch", "--gpu", "cu130", "--json").installs == {}


def test_a_torch_that_gives_way_to_another_kind_of_build_says_so(rwheel, vendors):
    wheels = Wheel("torch", "2.13.0+cpu").write(rwheel.cwd / "wheels").parent
    rwheel("install", "torch==2.13.0+cpu", "--find-links", wheels)
    vendors.down.add("download.pytorch.org")
    assert "torch 2.13.0+cpu gives way to 2.13.0," in rwheel("install", "torchvision==0.28.0").err


@pytest.mark.parametrize("file", ["pins.txt", "pylock.toml"])
def test_sync_keeps_what_is_held_with_all_that_it_needs(halo, pypi, file):
    pypi.add(Wheel("tool", "1.0", ["part"]), Wheel("part"), Wheel("stray"), Wheel("app"))
    halo("install", "tool")
    halo("hold")
    halo("hold", "tool")
    before = halo.venv.installed()
    halo("install", "stray")
    halo("lock", "app", "-o", file)
    assert "tool==1.0, which is held" in halo("sync", file).err
    assert halo.venv.installed() == before | {"app": "1.0"}
    halo("unhold")
    halo("sync", file)
    assert halo.venv.installed() == {"app": "1.0"}


@pytest.mark.parametrize("command", [["sync"], ["install", "-r"]], ids=["sync", "install"])
@pytest.mark.parametrize("gpu", [[], ["--gpu", "auto"]], ids=["no-flag", "auto"])
def test_a_lock_with_pypis_torch_does_not_replace_one_that_uses_the_card(halo, command, gpu):
    elsewhere = Venv(halo.folder / "elsewhere").create()
    halo("lock", "torch", "--python", elsewhere.path)
    assert "files.pythonhosted.org/packages/torch" in (halo.cwd / "pylock.toml").read_text()
    before = halo.venv.snapshot()
    error = halo(*command, "pylock.toml", *gpu, code=1).err
    assert "CUDA" in error and "--retarget" in error and "using torch" not in error
    assert halo.venv.snapshot() == before
    halo(*command, "pylock.toml", *gpu, "--retarget")
    assert "+rocm" in halo.venv.installed()["torch"]
    assert halo.python("import torch; print(bool(torch.version.hip))") == "True"


def test_pypis_torch_in_a_lock_is_not_announced_as_a_vendors(rwheel):
    rwheel("lock", "torch")
    rwheel.use_machine("rtx-4090")
    result = rwheel("sync", "pylock.toml", "--gpu", "auto", "--json")
    assert "+" not in result.installs["torch"]
    assert "pytorch.org" not in result.err


@pytest.mark.parametrize("how", [{}, {"RWHEEL_RETARGET": "0"}], ids=["flag", "variable"])
def test_consent_to_retarget_can_be_withheld_and_withdrawn(rwheel, how):
    rwheel.use_machine("rx-7900-xtx")
    pin = ("install", "torch==2.12.0+cu126", "--gpu", "auto")
    refusal = [] if how else ["--no-retarget"]
    rwheel(*pin, "--retarget")
    assert "--retarget" in rwheel(*pin, *refusal, env=how, code=1).err
    rwheel(*pin)
    rwheel("install", "torch", *refusal, env=how)
    rwheel(*pin, code=1)


@pytest.mark.parametrize(
    ("torch", "wanted", "setuptools"), [("2.14.0", "setuptools==69.5.1", "69.5.1"), ("2.12.0", "tool", "82.0.0")]
)
def test_what_torch_asks_of_an_ordinary_package_gives_way(rwheel, pypi, torch, wanted, setuptools):
    pypi.add(Wheel("tool", "1.0", ["setuptools>=82"]))
    rwheel("install", f"torch=={torch}", "torchvision")
    before = rwheel.venv.installed()
    told = rwheel("pip", "install", "-U", wanted).err
    assert f"torch {torch} requires setuptools" in told
    after = before | {"setuptools": setuptools} | ({"tool": "1.0"} if wanted == "tool" else {})
    assert rwheel.venv.installed() == after
    pypi.add(Wheel("node", "1.0", ["torch", wanted]))
    assert rwheel("install", "node", "torchvision", "--json").installs == {"node": "1.0"}


def test_a_change_of_torch_says_who_needed_it_and_what_it_costs(halo, pypi):
    pypi.add(Wheel("node", "1.0", ["torch>=2.14"]))
    plan = halo.plan("node")
    assert all(entry["size"] > 0 for entry in plan.json["install"] if entry["name"] != "rocm")
    assert re.search(r"^ \+ torch==\S+ \([\d.]+ (Ki)?B\)$", halo("install", "node", "--dry-run").err, re.MULTILINE)
    told = halo("install", "node").err
    assert re.search(r"torch changes from 2.12.0\S+ to 2.14.0\S+, because node 1.0 .*torch>=2.14", told)
    assert re.search(r"the download is (at least )?[\d.]+ KiB", told)


@pytest.mark.parametrize("lines", ["torch\ntorchaudio", "torch>=2\ntorchaudio"])
@pytest.mark.parametrize("flags", [[], ["-U"]])
def test_a_plugins_index_url_line_does_not_take_the_gpu_away(halo, lines, flags):
    halo("install", "-r", halo.write("node.txt", f"--index-url {pytorch.ROOT}cpu\n{lines}\n"), *flags)
    assert all("+rocm" in halo.venv.installed()[name] for name in ("torch", "torchvision", "torchaudio"))


def test_a_plugins_pin_beside_a_cpu_index_line_is_met_by_a_gpu_build(halo):
    halo("install", "-r", halo.write("node.txt", f"-i {pytorch.ROOT}cpu\ntorch==2.13.0\n"))
    assert halo.venv.installed()["torch"].startswith("2.13.0+rocm")


@pytest.mark.parametrize("version", ["2.12.0+gitabc1234", "2.12.0a0+gitabc1234", "2.12.0"])
def test_a_torch_is_what_it_says_it_is(rwheel, pypi, version):
    pypi.add(Wheel("node", "1.0", ["torch"]))
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    own = Wheel("torch", version, files=stubs.torch(version, "rocm7.2", [])).write(rwheel.cwd / "dist")
    rwheel.pip("install", own)
    assert rwheel("install", "node", "torch", "--gpu", "auto", "--json").installs == {"node": "1.0"}
    assert "CUDA" not in rwheel("doctor").out
    rwheel("doctor", "--fix")
    assert rwheel.venv.installed() == {"node": "1.0", "torch": version}


def test_a_projects_own_build_of_torch_is_accepted_under_auto(rwheel, vendors):
    version = "2.12.0+gitabc1234"
    index = vendors.index("https://wheels.example/rocm")
    index.add(Wheel("torch", version, files=stubs.torch(version, "rocm7.2", [])))
    index.add(Wheel("engine", "1.0", [f"torch=={version}"]))
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    assert "CUDA" not in rwheel("install", "engine", "--extra-index-url", index.url, "--gpu", "auto").err
    assert rwheel.venv.installed()["torch"] == version
    rwheel("doctor")


@pytest.mark.parametrize("held", [False, True])
def test_compile_pins_the_installed_torch_and_its_result_installs(rwheel, pypi, held):
    def uv(*words):
        return rwheel.run(rwheel.venv.python, "-m", "uv", "pip", *words)

    pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", "torch==2.13.0+rocm10.0.0", "lib==1.0")
    rwheel("shim", "install", "--python", rwheel.venv.python)
    if held:
        rwheel("hold", "torch", "lib")
    uv("compile", rwheel.write("in.txt", "torchvision\nlib\n"), "-o", "out.txt")
    assert "torch==2.13.0+rocm10.0.0" in (rwheel.cwd / "out.txt").read_text()
    uv("install", "-r", "out.txt")
    installed = rwheel.venv.installed()
    assert (installed["torchvision"], installed["lib"]) == ("0.28.0+rocm10.0.0", "1.0" if held else "2.0")


def test_the_torch_url_of_a_rejected_release_does_not_count(rwheel, vendors):
    index = vendors.index(pytorch.ROOT + "cpu")
    url = vendors.serve(index.url + "torch-2.12.0%2Bcpu-py3-none-any.whl", Wheel("torch", "2.12.0+cpu"))
    vendors.pypi.add(Wheel("app", "1.0", ["lib"]), Wheel("app", "2.0", [f"torch @ {url}", "lib>=2"]))
    vendors.pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    assert rwheel.plan("app", "lib<2").installs == {"app": "1.0", "lib": "1.0"}
    assert rwheel.plan("app").installs == {"app": "2.0", "lib": "2.0", "torch": "2.12.0+cpu"}
