"""Which torch set a card gets. Windows is reached through --python-platform."""

import pytest
from harness import ROOT

from fixtures.replica import Wheel, amd, pytorch

pytestmark = pytest.mark.usefixtures("vendors")

SET = ("torch", "torchvision", "torchaudio")
WINDOWS = ("--python-platform", "windows", "--python-version", "3.12")


def toolkits(result):
    return {result.installs[name].partition("+")[2] for name in SET if name in result.installs}


def test_auto_installs_the_newest_complete_set_with_its_kernels(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    result = rwheel("install", *SET, "--gpu", "auto")

    installed = rwheel.venv.installed()
    assert [installed[name] for name in SET] == ["2.14.0+rocm10.1.0", "0.29.0a0+rocm10.1.0", "2.11.0.3+rocm10.1.0"]
    assert {name for name in installed if "device" in name} == {
        "amd-torch-device-gfx1100",
        "amd-torch-device-gfx110x",
        "amd-torchvision-device-gfx1100",
        "rocm-sdk-device-gfx1100",
    }
    assert "gfx1100" in result.err
    assert rwheel.python("import torchvision, torch; print(torch.version.hip)") == "10.1.0"
    rwheel.pip("check")


def test_other_packages_come_from_pypi_and_not_from_the_vendors_stale_copies(rwheel):
    result = rwheel.plan("torchvision", "--gpu", "gfx1201", "--index-url", amd.STABLE)
    assert result.installs["numpy"] == "2.4.0"
    assert "pythonhosted" in result.urls["filelock"]
    assert all("amd.com" in url for name, url in result.urls.items() if name.startswith(("torch", "amd-", "rocm-sdk")))


def test_the_vendors_copies_serve_while_pypi_is_down(rwheel, vendors):
    vendors.down.add("pypi.org")
    assert rwheel.plan("torch", "--gpu", "gfx1201", "--index-url", amd.STABLE).installs["filelock"] == "3.32.3"


@pytest.mark.parametrize(
    ("target", "family"),
    [
        *((f"gfx103{step}", "gfx103X-all") for step in range(7)),
        ("gfx1103", "gfx110X-all"),
        ("gfx1151", "gfx1151"),
        ("gfx1201", "gfx120X-all"),
    ],
)
def test_windows_cards_get_device_extras_or_else_their_family(rwheel, target, family):
    current = rwheel.plan("torch", "torchvision", "--gpu", target, *WINDOWS)
    assert {f"amd-torch-device-{target}", f"amd-torchvision-device-{target}"} <= current.installs.keys()
    assert "triton" not in current.installs

    older = rwheel.plan("torch==2.11.0", "torchvision", "--gpu", target, *WINDOWS)
    assert older.urls["torch"].startswith(amd.FAMILY.format(family))
    assert older.installs["torchvision"] == "0.26.0+rocm7.13.0"
    assert f"rocm-sdk-libraries-{family.lower()}" in older.installs
    assert ("gradients" in older.err) == (target == "gfx1033")


def test_gfx1033_gets_the_cpu_build_unless_it_is_named(rwheel):
    rwheel.use_machine("steam-deck")
    automatic = rwheel.plan("torch", "--gpu", "auto")
    assert toolkits(automatic) == {"cpu"}
    assert "wrong gradients" in automatic.err

    forced = rwheel.plan("torch", "--gpu", "gfx1033")
    assert "amd-torch-device-gfx1033" in forced.installs
    assert "wrong gradients" in forced.err


@pytest.mark.parametrize(
    ("machine", "toolkit"),
    [
        ("radeon-vii", "rocm6.3"),
        ("rx-6800-no-driver", "rocm10.1.0"),
        ("gtx-1060", "cu126"),
        ("rtx-3060-old-driver", "cu126"),
        ("rtx-4090", "cu132"),
        ("arc-b580", "xpu"),
        ("intel-uhd", "cpu"),
        ("no-gpu", "cpu"),
    ],
)
def test_each_machine_gets_a_set_that_runs_on_it(rwheel, machine, toolkit):
    rwheel.use_machine(machine)
    assert toolkits(rwheel.plan(*SET, "--gpu", "auto")) == {toolkit}


def test_a_card_that_no_index_serves_is_told_so(rwheel):
    rwheel.use_machine("rx-580")
    result = rwheel.plan("torch", "--gpu", "auto", code=1)
    assert "no index has builds of torch for gfx803" in result.err
    assert "--gpu cpu" in result.err


def test_only_nightlies_serve_vega_on_windows(rwheel):
    assert toolkits(rwheel.plan(*SET, "--gpu", "gfx906", *WINDOWS)) == {"rocm10.3.0a20261116"}
    rwheel.plan("torch", "--gpu", "gfx906", "--channel", "stable", *WINDOWS, code=1)


@pytest.mark.parametrize("target", ["gfx1200", "gfx1151"])
def test_a_crashing_family_build_needs_a_pin_and_gets_a_warning(rwheel, target):
    refused = rwheel.plan("torch>=2.10,<2.11", "--gpu", target, *WINDOWS, code=1)
    assert "--gpu cpu" in refused.err
    assert "_grouped_mm" in refused.err

    pinned = rwheel.plan("torch==2.10.0", "--gpu", target, *WINDOWS)
    assert pinned.installs["torch"] == "2.10.0+rocm7.13.0"
    assert "_grouped_mm" in pinned.err


def test_the_discrete_card_wins_unless_it_is_masked(rwheel):
    rwheel.use_machine("igpu-and-rx-9060-xt")
    result = rwheel.plan("torch", "--gpu", "auto", *WINDOWS)
    assert "amd-torch-device-gfx1200" in result.installs
    assert "amd-torch-device-gfx1036" not in result.installs
    assert "gfx1036" in result.err
    assert (
        "amd-torch-device-gfx1036" in rwheel.plan("torch", "--gpu", "auto", env={"HIP_VISIBLE_DEVICES": "0"}).installs
    )

    devices = rwheel("gpu", "--json").json["devices"]
    assert [(device["target"], device["selected"]) for device in devices] == [("gfx1036", False), ("gfx1200", True)]


def test_two_cards_get_both_sets_of_kernels(rwheel):
    rwheel.use_machine("two-radeons")
    installs = rwheel.plan("torch", "--gpu", "auto").installs
    assert {"amd-torch-device-gfx1100", "amd-torch-device-gfx1201"} <= installs.keys()


def test_the_backend_outranks_a_newer_version_on_pypi(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    result = rwheel.plan("torch", "--extra-index-url", pytorch.ROOT + "rocm6.0")
    assert result.installs["torch"] == "2.4.1+rocm6.0"
    assert not any(name.startswith("nvidia") for name in result.installs)


def test_a_cuda_index_named_on_an_amd_machine_is_obeyed(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    named = ("torch", "--index-url", pytorch.ROOT + "cu118", *WINDOWS)
    assert toolkits(rwheel.plan(*named)) == {"cu118"}
    overruled = rwheel.plan(*named, "--gpu", "auto")
    assert "amd-torch-device-gfx1100" in overruled.installs
    assert "`--gpu auto` decides" in overruled.err


@pytest.mark.parametrize("build", ["2.12.0+rocm7.2", "2.13.0+rocm10.0.0", "2.12.0+rocm7.14.1", "2.11.0+rocm7.13.0"])
def test_a_local_version_alone_finds_its_index(rwheel, build):
    rwheel.use_machine("rx-7900-xtx")
    assert toolkits(rwheel.plan(f"torch=={build}", "torchvision")) == {build.partition("+")[2]}


def test_a_package_that_needs_torch_brings_the_gpu_build(rwheel, pypi):
    pypi.add(Wheel("timm", "0.1", ["torch"]), Wheel("timm", "1.0", ["torch", "torchvision"]))
    result = rwheel.plan("timm", "--gpu", "gfx1201")
    assert (result.installs["timm"], toolkits(result)) == ("1.0", {"rocm10.1.0"})


def test_a_request_without_torch_asks_no_vendor(rwheel, vendors):
    rwheel("install", "numpy", "--gpu", "gfx1201")
    assert vendors.requests("amd.com") == []


def test_nightlies_are_matched_by_series_and_date_from_listings_and_ranges(rwheel, vendors):
    result = rwheel.plan("--pre", *SET, "--index-url", amd.FAMILY_NIGHTLY.format("gfx900"), "--gpu", "gfx900")
    assert [result.installs[name].split("+") for name in SET] == [
        [version, "rocm7.13.0a20260423"] for version in ("2.11.0", "0.26.0", "2.11.0")
    ]
    assert all("range" in request.headers for request in vendors.requests("/torch-") if request.method == "GET")


def test_a_nightly_whose_runtime_is_missing_is_passed_over(rwheel, vendors):
    vendors.index(amd.NIGHTLY).remove("rocm-sdk-core", "20261116")
    assert toolkits(rwheel.plan(*SET, "--gpu", "gfx1201", "--channel", "nightly")) == {"rocm10.3.0a20261102"}


def test_pytorchs_nightlies_are_of_one_night(rwheel, vendors):
    index = vendors.index(pytorch.ROOT + "nightly/cpu")
    for night in ("20260906", "20260907"):
        index.add(Wheel("torch", f"2.15.0.dev{night}+cpu"))
    for night in ("20260906", "20260908"):
        index.add(Wheel("torchaudio", f"2.11.1.dev{night}+cpu"))
    installs = rwheel.plan("torch", "torchaudio", "--gpu", "cpu", "--channel", "nightly").installs
    assert installs == {"torch": "2.15.0.dev20260906+cpu", "torchaudio": "2.11.1.dev20260906+cpu"}


def test_torchaudio_follows_the_torch_it_was_built_with(rwheel):
    assert (
        rwheel.plan("torch==2.13.0", "torchaudio", "--gpu", "gfx1201").installs["torchaudio"] == "2.11.0.2+rocm10.1.0"
    )


def test_the_attention_kernels_that_7_14_0_forgot_are_added(rwheel):
    assert "amd-torch-device-gfx11" in rwheel.plan("torch==2.12.0+rocm7.14.0", "--gpu", "gfx1100").installs


def test_device_all_is_narrowed_to_the_cards_present(rwheel):
    rwheel.use_machine("strix-halo")
    rwheel("install", "torch", "--index-url", pytorch.ROOT + "rocm7.14")
    assert [name for name in rwheel.venv.installed() if "device" in name] == ["rocm-sdk-device-gfx1151"]
    assert rwheel("install", "torch", "--json").installs == {}
    rwheel("check")


def test_pypis_placeholders_are_never_chosen(rwheel, vendors):
    assert "placeholder" in rwheel.plan("rocm[libraries]", code=1).err
    vendors.index(amd.STABLE).remove("amd-torch-device-gfx1201")
    assert rwheel.plan("torch", "--gpu", "gfx1201").urls["amd-torch-device-gfx1201"].startswith(amd.MULTI_ARCH)


def test_rocm_installs_without_a_build_or_setuptools(rwheel, vendors):
    vendors.down.add("pypi.org")
    rwheel("install", "--index-url", amd.FAMILY.format("gfx103X-all"), "rocm[libraries,devel]")
    assert rwheel.venv.installed() == dict.fromkeys(
        ["rocm", "rocm-sdk-core", "rocm-sdk-devel", "rocm-sdk-libraries-gfx103x-all"], "7.13.0"
    )
    assert rwheel.run(rwheel.venv.path / "bin" / "rocm-sdk").out.strip() == "gfx103X-all"


def test_rocm_is_made_for_the_selected_target(rwheel):
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", "rocm[device]", "--gpu", "gfx1201")
    assert [name for name in rwheel.venv.installed() if "device" in name] == ["rocm-sdk-device-gfx1201"]
    assert rwheel.run(rwheel.venv.path / "bin" / "rocm-sdk").out.strip() == "gfx1201"


def test_one_file_name_with_two_hashes_is_two_files(rwheel):
    rwheel("install", "torch==2.8.0")
    assert (rwheel.venv.site / "triton" / "origin.txt").read_text() == "https://pypi.org/simple/"
    rwheel("uninstall", "torch", "triton")
    rwheel("install", "torch==2.8.0", "--gpu", "cu128")
    assert (rwheel.venv.site / "triton" / "origin.txt").read_text() == pytorch.ROOT + "cu128/"


def test_a_true_hash_mismatch_installs_nothing(rwheel, vendors):
    index = vendors.index(pytorch.ROOT + "cu128")
    index.wrong_hashes = {file.filename: "0" * 64 for file in index.files("triton")}
    result = rwheel("install", "torch==2.8.0", "--gpu", "cu128", code=2)
    assert "0" * 64 in result.err
    assert "whl/cu128/triton-3.4.0" in result.err
    assert rwheel.venv.installed() == {}


@pytest.mark.parametrize(("machine", "torch"), [("no-gpu", "2.16.0"), ("rtx-4090", "2.16.0"), ("gtx-1060", "2.7.1")])
def test_pypi_is_the_fallback_with_a_torch_that_can_use_the_device(rwheel, vendors, machine, torch):
    vendors.down.add("download.pytorch.org")
    rwheel.use_machine(machine)
    result = rwheel.plan("torch", "--gpu", "auto")
    assert result.installs["torch"] == torch
    assert "cannot be reached" in result.err


def test_pypi_is_no_fallback_for_amd(rwheel, vendors):
    vendors.down.update(host for host in vendors.hosts if "amd" in host or "pytorch" in host)
    rwheel.use_machine("rx-7900-xtx")
    result = rwheel.plan("torch", "--gpu", "auto", code=2)
    assert "cannot be reached" in result.err
    assert "--gpu cpu" in result.err


def test_a_new_card_is_one_edit_of_the_catalogue(rwheel, vendors):
    members = amd.TorchSet("10.4.0", "2.16.0", "0.31.0", "", "3.9.0")
    amd.add_multi_arch_sdk(vendors.index(amd.STABLE), members.rocm, ["gfx1300"])
    amd.add_set(vendors.index(amd.STABLE), members, ["gfx1300"])
    rwheel.use_machine("rx-6800-no-driver")
    next(rwheel.folder.glob("machines/rx-6800-no-driver/sys/bus/pci/devices/*/device")).write_text("0x7fff\n")
    assert "1002:7fff" in rwheel.plan("torch", "--gpu", "auto", code=1).err

    builtin = (ROOT / "src" / "catalogue" / "catalogue.toml").read_text()
    card = '[[target]]\nname = "gfx1300"\nvendor = "amd"\nproducts = "Radeon"\npci = ["7fff"]\n'
    url = vendors.serve("https://example.com/catalogue.toml", builtin + card)
    assert "amd-torch-device-gfx1300" in rwheel.plan("torch", "--gpu", "auto", "--catalog", url).installs
    assert "line" in rwheel.plan("torch", "--catalog", rwheel.write("bad.toml", builtin + card * 2), code=2).err


def test_torch_alone_comes_from_a_toolkit_that_torchvision_can_join(rwheel):
    assert rwheel.plan("torch", "--gpu", "gfx1201").installs["torch"] == "2.14.0+rocm10.1.0"


def test_a_driver_that_is_too_old_is_named(rwheel):
    result = rwheel.plan("torch", "--gpu", "sm_120", "--nvidia-driver", "470.1", code=1)
    assert "needs driver 525.60.13 or later, not 470.1" in result.err


def test_a_mistyped_target_installs_nothing(rwheel):
    rwheel.plan("torch", "--gpu", "gfx110", code=2)
    assert "no kernels for gfx1109" in rwheel.plan("torch", "--gpu", "gfx1109", code=1).err
