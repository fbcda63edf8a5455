"""What keeps torch from its GPU on Windows, and the mask there."""

import pytest

from fixtures.replica import Wheel, stubs

IGPU = ("1002:164e", "AMD Radeon(TM) Graphics")
RADEON = ("1002:7550", "AMD Radeon RX 9070 XT")
CONTROL = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet\Control"
FIRST_GPU = "import torch; print(torch.cuda.get_device_properties(0).gcnArchName.partition(':')[0])"
PLACE = "import torch; print([it[:7] for it in torch._runtime.visible()].index('gfx1201'), end='')"
ASK_A_CHILD = f"subprocess.check_output([sys.executable, '-c', {PLACE!r}], text=True)"


def test_programs_get_the_card_and_still_do_when_the_hardware_changes(rwheel, vendors, registry):
    registry.add_adapter(*IGPU)
    registry.add_adapter(*RADEON)
    rwheel.env["REPLICA_GPUS"] = "gfx1036,gfx1201"
    assert "HIP_VISIBLE_DEVICES=1" in rwheel("install", "torch").err
    assert rwheel.python(FIRST_GPU) == "gfx1201"
    for number in ("'0'", ASK_A_CHILD):
        program = f"import os, subprocess, sys; os.environ['CUDA_VISIBLE_DEVICES'] = {number}; {FIRST_GPU}"
        assert rwheel.python(program) == "gfx1201"
    # Only one that was there before Python started is the user's.
    assert rwheel.python(FIRST_GPU, env={"CUDA_VISIBLE_DEVICES": "0"}) == "gfx1036"

    registry.restore()
    registry.add_adapter(*RADEON)
    assert rwheel.python(FIRST_GPU, env={"REPLICA_GPUS": "gfx1201"}) == "gfx1201"


def test_an_old_adrenalin_is_the_cause_only_where_the_gpu_fails(rwheel, vendors, registry):
    registry.add_adapter(*RADEON, RadeonSoftwareVersion="25.5.1")
    complaint = "has Adrenalin 25.5.1, and this torch needs 26.8.1"
    assert complaint in rwheel("install", "torch", env={"REPLICA_GPU_FAULT": "crash"}).err
    assert complaint in rwheel("doctor", code=1).out
    assert complaint in rwheel("doctor", env={"REPLICA_GPUS": "gfx1201"}).out

    rwheel("report", "-o", "report.json")
    registry.restore()
    assert "Adrenalin 25.5.1" in rwheel("doctor", "--machine", "report.json", env={"VIRTUAL_ENV": None}, code=1).out
    assert "Zoë" not in (rwheel.cwd / "report.json").read_text()


def test_a_card_without_a_driver_or_behind_a_mask_is_a_problem(rwheel, registry):
    registry.add_adapter(RADEON[0], "Microsoft Basic Display Adapter", provider="Microsoft")
    assert "www.amd.com" in rwheel("doctor", env={"VIRTUAL_ENV": None}, code=1).out
    told = rwheel("doctor", env={"VIRTUAL_ENV": None, "HIP_VISIBLE_DEVICES": "1"}, code=1).out
    assert r"reg delete HKCU\Environment /v HIP_VISIBLE_DEVICES" in told


def test_windowss_settings_are_read(rwheel, registry):
    registry.add(rf"{CONTROL}\CI\Policy", VerifiedAndReputablePolicyState=1)
    registry.add(rf"{CONTROL}\Session Manager\Memory Management", PagingFiles=[])
    registry.add(r"HKEY_LOCAL_MACHINE\Software\Microsoft\VisualStudio\14.0\VC\Runtimes\x64", Version="v14.29.30133.00")
    notes = rwheel("doctor", "--json", env={"VIRTUAL_ENV": None}).json["notes"]
    assert {"smart-app-control", "paging-file", "visual-cpp"} <= {note["kind"] for note in notes}


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("ctypes.WinError(126, 'Das angegebene Modul wurde nicht gefunden. Error loading c10.dll')", "vc_redist"),
        ("ctypes.WinError(1114, '动态链接库(DLL)初始化例程失败。 Error loading c10.dll')", "vc_redist"),
        ("ctypes.WinError(4551, 'Une stratégie de contrôle a bloqué ce fichier.')", "Smart App Control off"),
        ("ctypes.WinError(1455, 'Файл подкачки слишком мал')", "paging file"),
        ("ImportError('DLL load failed while importing _C: ' + ctypes.FormatError(1455))", "paging file"),
    ],
    ids=range(5),
)
def test_a_load_error_is_known_by_its_number(rwheel, pypi, error, remedy):
    files = stubs.torch("2.13.0", "", []) | {"torch/__init__.py": f"import ctypes\nraise {error}\n"}
    pypi.add(Wheel("torch", "2.13.0", files=files))
    assert remedy in rwheel("install", "torch").err
    assert remedy in rwheel("doctor", code=1).out
