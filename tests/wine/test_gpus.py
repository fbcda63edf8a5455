import pytest

from fixtures.replica import Wheel

IGPU = ("1002:164e", "AMD Radeon(TM) Graphics")


def selected(rwheel):
    return {device["target"]: device["selected"] for device in rwheel("gpu", "--json").json["devices"]}


def test_only_cards_that_are_present_count(rwheel, registry):
    assert selected(rwheel) == {}
    registry.add_adapter(*IGPU)
    registry.add_adapter("1002:744c", "AMD Radeon RX 7900 XTX", present=False)
    registry.add_adapter("1002:7550", "AMD Radeon RX 9070 XT")
    assert selected(rwheel) == {"gfx1036": False, "gfx1201": True}


def test_an_nvidia_cards_generation_and_driver_are_read(rwheel, registry):
    registry.add_adapter("10de:1c03", "NVIDIA GeForce GTX 1060 6GB", driver="32.0.15.9166")
    assert selected(rwheel) == {"sm_61": True}
    assert "591.66" in rwheel("gpu").out


def test_a_card_without_its_driver_is_pointed_out(rwheel, registry):
    registry.add_adapter("1002:7550", "Microsoft Basic Display Adapter", provider="Microsoft")
    result = rwheel("gpu")
    assert "basic display driver" in result.out + result.err


@pytest.mark.parametrize(
    ("adapters", "target"),
    [
        ([IGPU, ("1002:7550", "AMD Radeon RX 9070 XT")], "gfx1201"),
        ([("1002:73bf", "AMD Radeon RX 6800")], "gfx1030"),
        ([("1002:1586", "AMD Radeon(TM) 8060S Graphics")], "gfx1151"),
    ],
)
def test_auto_installs_the_cards_own_set(rwheel, vendors, registry, adapters, target):
    for adapter in adapters:
        registry.add_adapter(*adapter)
    result = rwheel("install", "torch", "torchvision", "--gpu", "auto", "--json")

    installed = rwheel.venv.installed()
    assert installed["torch"] == "2.14.0+rocm10.1.0"
    assert result.urls["torch"].endswith("win_amd64.whl")
    assert {name for name in installed if name.startswith("rocm-sdk-device-")} == {f"rocm-sdk-device-{target}"}
    assert {f"amd-torch-device-{target}", f"amd-torchvision-device-{target}"} <= set(installed)
    assert rwheel.python("import torch, torchvision; print(torch.version.hip)") == "10.1.0"
    assert rwheel.run(rwheel.venv.scripts / "rocm-sdk.exe").out.strip() == target


def test_torchao_is_rolled_back_on_strix_halo(rwheel, vendors, registry):
    registry.add_adapter("1002:1586", "AMD Radeon(TM) 8060S Graphics")
    torchao = "import torch\ntorch.ops._c10d_functional.all_gather_into_tensor\n"
    vendors.pypi.remove("torchao")
    vendors.pypi.add(Wheel("torchao", "0.17.0", files={"torchao/__init__.py": torchao}))
    rwheel("install", "torch==2.11.0+rocm7.13.0", "--gpu", "auto")
    before = rwheel.venv.snapshot()

    assert "all_gather_into_tensor" in rwheel("install", "torchao==0.17.0", code=3).err
    assert rwheel.venv.snapshot() == before
