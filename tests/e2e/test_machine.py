"""`doctor` says what on the machine keeps torch from its GPU, and `report` carries a machine elsewhere."""

import getpass
import json
import socket

import pytest

from fixtures.hardware import report_of
from fixtures.replica import Wheel, stubs

KFD = "sys/class/kfd"
RADEON = {"id": r"PCI\VEN_1002&DEV_7550", "name": "AMD Radeon RX 9070 XT", "provider": "Advanced Micro Devices"}
NO_LIBRARIES = {"etc/ld.so.cache": "libc.so.6"}


def describe(rwheel, base, files=None, without=(), **members):
    """A file for `--machine`: one of the described machines, with changes."""
    report = json.loads(report_of(base).read_text())
    machine = report["machine"]
    machine["files"] = {path: text for path, text in machine["files"].items() if not path.startswith(tuple(without))}
    machine["files"] |= files or {}
    machine |= members
    return rwheel.write("machine.json", json.dumps(report))


def windows(**answers):
    return {"base": "no-gpu", "system": "windows", "answers": {"adapters": [RADEON], **answers}}


def told(findings):
    return "\n".join(f"{it['text']} {it['remedy']}" for it in findings)


@pytest.fixture
def no_environment(rwheel):
    rwheel.env |= {"VIRTUAL_ENV": None, "PATH": ""}


@pytest.fixture
def radeon_torch(rwheel, vendors):
    rwheel.use_machine("rx-9070-xt")
    rwheel("install", "torch", env={"REPLICA_GPUS": "gfx1201"})


LINUX_CAUSES = {
    "no driver": ({"without": [KFD, "dev/"]}, "sudo modprobe amdgpu"),
    "a blacklist": (
        {"without": [KFD, "dev/"], "files": {"etc/modprobe.d/x.conf": "# old\nblacklist  amdgpu\n"}},
        "/etc/modprobe.d/x.conf",
    ),
    "nomodeset": ({"without": [KFD, "dev/"], "files": {"proc/cmdline": "ro nomodeset"}}, "`nomodeset`"),
    "no access": ({"denied": ["dev/kfd"]}, "usermod -aG render,video"),
    "no access to the render node": ({"denied": ["dev/dri/renderD128"]}, "/dev/dri/renderD128"),
    "no access in a container": ({"denied": ["dev/kfd"], "files": {".dockerenv": ""}}, "--group-add"),
    "a container": ({"without": ["dev/"]}, "--device /dev/kfd --device /dev/dri"),
    "a container with half": ({"without": ["dev/dri"], "files": {".dockerenv": ""}}, "/dev/dri is missing"),
    "a leftover mask": ({"variables": {"HIP_VISIBLE_DEVICES": "1"}}, "unset HIP_VISIBLE_DEVICES"),
    "a leftover override": ({"variables": {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}}, "unset HSA_OVERRIDE_GFX_VERSION"),
    "libraries on Ubuntu": (
        {"files": NO_LIBRARIES | {"etc/os-release": 'ID=linuxmint\nID_LIKE="ubuntu debian"\n'}},
        "sudo apt-get install libatomic1 libnuma1",
    ),
    "libraries on Fedora": (
        {"files": NO_LIBRARIES | {"etc/os-release": "ID=fedora\n"}},
        "sudo dnf install libatomic numactl-libs",
    ),
}


@pytest.mark.parametrize(("changes", "remedy"), LINUX_CAUSES.values(), ids=LINUX_CAUSES)
def test_a_card_that_torch_cannot_see_is_a_problem_with_its_remedy(rwheel, radeon_torch, changes, remedy):
    machine = describe(rwheel, **{"base": "rx-9070-xt", **changes})
    kept = {"RWHEEL_GPU_OVERRIDE": "keep"}
    assert remedy in told(rwheel("doctor", "--machine", machine, "--json", env=kept, code=1).json["problems"])
    alone = rwheel("doctor", "--machine", machine, "--json", env={"VIRTUAL_ENV": None}, code=1).json
    assert remedy in told(alone["problems"])
    assert alone["environment"] is None


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"base": "rtx-4090", "without": ["proc/driver", "dev/nvidia"]}, "NVIDIA's driver is not loaded"),
        ({"base": "gtx-1060", "without": ["dev/"], "files": {".dockerenv": ""}}, "--gpus all"),
        ({"base": "rtx-4090", "files": {"sys/module/nvidia/version": "390.157"}}, "install a newer driver"),
        ({"base": "strix-halo", "files": {"proc/sys/kernel/osrelease": "6.8.0-45-generic"}}, "Linux 6.18.4"),
        ({"base": "igpu-and-rx-9060-xt", "variables": {"HIP_VISIBLE_DEVICES": "0"}}, "HIP_VISIBLE_DEVICES=0 hides"),
        ({"base": "rx-580"}, "no index has a torch"),
        (windows(adapters=[RADEON | {"disabled": True}]), "Device Manager"),
        (windows(windows={"missing_dlls": ["msvcp140.dll"]}), "vc_redist.x64.exe"),
    ],
)
def test_the_machine_is_examined_alone(rwheel, no_environment, changes, remedy):
    assert remedy in rwheel("doctor", "--machine", describe(rwheel, **changes), code=1).out


@pytest.mark.parametrize("machine", ["rx-9070-xt", "igpu-and-rx-9060-xt", "rtx-4090", "arc-b580", "no-gpu"])
def test_a_sound_machine_has_no_problems(rwheel, no_environment, machine):
    rwheel.use_machine(machine)
    assert "Examined the machine: no problems" in rwheel("doctor").out


def test_a_card_that_torch_cannot_see_for_no_known_cause_is_still_a_problem(rwheel, radeon_torch):
    assert "cannot use the GPU" in rwheel("doctor", code=1).out
    rwheel.use_machine("no-gpu")
    assert "no problems" in rwheel("doctor").out


def test_under_wsl2_the_bridge_is_blamed_only_if_torch_lacks_it_too(rwheel, radeon_torch):
    doctor = ("doctor", "--json", "--machine", describe(rwheel, "wsl2", answers={"adapters": [{"id": RADEON["id"]}]}))
    assert "rocdxg-roct" in told(rwheel(*doctor, code=1).json["problems"])
    assert "only newer builds of torch bring" in told(rwheel(*doctor, env={"VIRTUAL_ENV": None}).json["notes"])
    bridge = rwheel.venv.site / "_rocm_sdk_core" / "lib" / "librocdxg.so.1"
    bridge.parent.mkdir(exist_ok=True)
    bridge.touch()
    assert "rocdxg" not in rwheel(*doctor, code=1).out


def test_a_working_gpu_outweighs_what_the_machine_seems_to_lack(rwheel, radeon_torch):
    machine = describe(rwheel, "rx-9070-xt", NO_LIBRARIES)
    assert "libnuma" not in rwheel("doctor", "--machine", machine, env={"REPLICA_GPUS": "gfx1201"}).out


def test_an_install_keeps_torch_and_names_the_machines_fault(rwheel, vendors):
    machine = describe(rwheel, "rx-9070-xt", denied=["dev/kfd"])
    told = rwheel("install", "torch", "--machine", machine, env={"REPLICA_GPU_FAULT": "crash"}).err
    assert "cause: you may not open /dev/kfd" in told


def test_a_missing_library_is_named_by_its_package(rwheel, pypi):
    source = "raise ImportError('libGL.so.1: cannot open shared object file: No such file or directory')"
    pypi.add(Wheel("demo", files={"demo/__init__.py": source}))
    machine = describe(rwheel, "no-gpu", {"etc/os-release": "ID=manjaro\nID_LIKE=arch\n"})
    assert "sudo pacman -S libglvnd" in rwheel("install", "demo", "--machine", machine).err


@pytest.mark.parametrize(
    ("machine", "target", "library", "advised"),
    [
        ("igpu-and-rx-9060-xt", "gfx1200", "0.12.0", True),
        ("rx-9070-xt", "gfx1201", "0.11.1", False),
        ("rx-7900-xtx", "gfx1100", "0.11.1", True),
        ("rx-7900-xtx", "gfx1100", "0.12.0", False),
    ],
)
def test_speed_settings_are_advised_for_the_card_and_build(rwheel, replica, machine, target, library, advised):
    name = "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL"
    files = stubs.torch("2.13.0+rocm7.2", "rocm7.2", []) | {f"torch/lib/libaotriton_v2.so.{library}": ""}
    replica.index("https://download.pytorch.org/whl/rocm7.2/").add(Wheel("torch", "2.13.0+rocm7.2", files=files))
    rwheel.use_machine(machine)
    rwheel.env["REPLICA_GPUS"] = target
    rwheel("install", "torch", "--gpu", "rocm7.2")
    notes = rwheel("doctor").out
    assert (f"{name}=1" in notes and "source: ROCm/aotriton" in notes) == advised
    assert name not in rwheel("doctor", env={name: "1"}).out
    assert rwheel.python(f"import os, torch; print(os.environ.get({name!r}))") == "None"


@pytest.mark.parametrize("machine", ["igpu-and-rx-9060-xt", "rtx-3060-old-driver", "mi210-container", "arc-b580"])
def test_a_report_replays_the_hardware(rwheel, no_environment, machine):
    rwheel.use_machine(machine)
    here = [rwheel(command, "--json", code=None, env={"HIP_VISIBLE_DEVICES": "1"}).out for command in ("gpu", "doctor")]
    rwheel("report", env={"HIP_VISIBLE_DEVICES": "1"})
    rwheel.use_machine("no-gpu")
    assert [rwheel(it, "--json", "--machine", "rwheel-report.json", code=None).out for it in ("gpu", "doctor")] == here


def test_a_report_holds_nothing_personal(rwheel, pypi):
    rwheel.use_machine("rtx-4090")
    host, user = socket.gethostname(), getpass.getuser()
    source = f"raise ValueError('{user}@{host}, Zoe: {rwheel.home}/models http://nas.lan/t0ken/x')"
    pypi.add(Wheel("demo"), Wheel("broken", files={"broken/__init__.py": source}))
    rwheel.env["USER"] = "zoe"
    secrets = ["--trusted-host", "corp.example", "-Ckey=s3cret", "--config-settings=pin=hunter2"]
    rwheel("install", "demo>=1", *secrets, "-r", rwheel.write("clients/acme.txt", ""))
    rwheel("install", "broken", "--verify", "warn", "--extra-index-url", "https://me:pw1234@pypi.org/simple/")
    text = rwheel("report", "-o", "-").out
    report = json.loads(text)
    assert report["environment"]["history"][0]["command"].startswith('install "demo>=1" --trusted-host ...')
    assert {"name": "demo", "version": "1.0", "installer": "rwheel"} in report["environment"]["packages"]
    assert "<path> <url>" in report["doctor"]["problems"][0]["text"]
    assert report["gpu"]["nvidia_driver"] == "580.95.05"
    private = [f"{user}@", f"@{host}", "Zoe", str(rwheel.folder), "nas.lan", "t0ken", "corp.example", "s3cret"]
    private += ["hunter2", "acme", "pw1234", "GPU-26840000", "737894400001"]
    assert [word for word in private if word in text] == []


def test_a_report_replaces_only_a_report(rwheel):
    rwheel("report")
    rwheel("report")
    notes = rwheel.write("notes.txt", "mine")
    rwheel("report", "-o", notes, code=2)
    assert notes.read_text() == "mine"


def test_a_lock_can_be_made_for_another_computer(rwheel, vendors):
    report = json.loads(describe(rwheel, **windows()).read_text())
    report["environment"] = {"python": "3.12.9", "platform": "x86_64-pc-windows-msvc"}
    (rwheel.cwd / "theirs.json").write_text(json.dumps(report), encoding="utf-16")
    locked = {
        it["name"]: it["url"] for it in rwheel("lock", "torch", "--machine", "theirs.json", "--json").json["packages"]
    }
    assert locked["torch"].endswith("cp312-cp312-win_amd64.whl")
    assert "amd-torch-device-gfx1201" in locked


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "does not exist"),
        ('{"version": 1, "machine": {', "not whole JSON"),
        ("[]", "no `machine`"),
        ('{"version": 9}', "newer"),
        (" " * (5 << 20), "larger than 4 MiB"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_report_is_refused(rwheel, content, complaint):
    if content:
        rwheel.write("theirs.json", content)
    assert complaint in rwheel("gpu", "--machine", "theirs.json", code=2).err
