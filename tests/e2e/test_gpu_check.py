"""The GPU is checked as a program would use it, and the environment sets the mask that this takes."""

import pytest
from harness import BINARY

from fixtures.replica import Wheel, stubs

RYZEN_DESKTOP = "igpu-and-rx-9060-xt"
PROGRAM = (
    "import os, torch; torch.tensor([1], device='cuda');"
    "print(torch.cuda.get_device_properties(0).gcnArchName.partition(':')[0], os.environ.get('HIP_VISIBLE_DEVICES'))"
)


def problems(rwheel, **how):
    return {it["kind"]: it for it in rwheel("doctor", "--json", code=1, **how).json["problems"]}


def has_hook(rwheel):
    return any(rwheel.venv.site.glob("*rwheel*"))


def has_mask(rwheel):
    return any(rwheel.venv.site.glob("*rwheel*/mask.json"))


@pytest.fixture
def desktop(rwheel, vendors):
    rwheel.use_machine(RYZEN_DESKTOP, "gfx1036,gfx1200")


@pytest.fixture
def masked(rwheel, desktop):
    return rwheel("install", "torch").err


@pytest.mark.parametrize(
    ("fault", "code", "told"),
    [
        ("", 0, "and the GPU"),
        ("memory", 0, "the GPU check was skipped: RuntimeError: HIP out of memory"),
        ("attention", 0, "cannot run attention"),
        ("batch-norm", 0, "cannot run BatchNorm"),
        ("miopen", 0, "cudnn.enabled = False"),
        ("kernel", 3, "hipErrorInvalidKernelFile"),
        ("driver", 3, "CUDA driver error: invalid argument"),
        ("hang", 3, "the GPU hangs"),
        ("crash", 3, "cannot start on this GPU"),
        ("gradient", 3, "a gradient on cuda disagrees with the CPU"),
        ("half", 3, "half precision on cuda disagrees"),
        ("convolution", 3, "a convolution on cuda disagrees"),
        ("training", 3, "training on cuda disagrees"),
    ],
)
def test_each_fault_of_the_gpu_has_its_ruling(rwheel, vendors, fault, code, told):
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    rwheel.env["REPLICA_GPU_FAULT"] = fault
    command = ["install", "torch", "--verify-timeout", 2 if fault == "hang" else 60]
    assert told in rwheel(*command, code=code).err
    assert ("torch" in rwheel.venv.installed()) == (code == 0)
    assert not has_mask(rwheel)
    assert "GPU check" not in rwheel(*command, "--reinstall", "--verify", "imports").err


def test_a_torch_that_sees_only_a_gpu_that_it_is_not_for_is_at_fault(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx", "gfx1036")
    assert "--gpu gfx1036" in rwheel("install", "torch", code=3).err


def test_programs_get_the_card_with_no_activation(rwheel, masked):
    assert "HIP_VISIBLE_DEVICES=1" in masked
    assert "and the GPU" in masked
    assert rwheel.python(PROGRAM, env={"VIRTUAL_ENV": None}) == "gfx1200 1"
    assert "HIP_VISIBLE_DEVICES=1, which this environment sets" in rwheel("gpu").out
    assert "HIP_VISIBLE_DEVICES=1" in rwheel("doctor").out
    assert "rwheel" not in rwheel.pip("freeze").out


def test_a_mask_is_for_the_runtimes_order_and_not_the_systems(rwheel, desktop):
    rwheel("install", "torch", env={"REPLICA_GPUS": "gfx1200,gfx1036"})
    assert not has_mask(rwheel)


@pytest.mark.parametrize(
    ("gpus", "fault", "mask"),
    [
        ("gfx1200,gfx1036", "beside-another", "HIP_VISIBLE_DEVICES=0"),
        ("gfx1036,gfx1200", "crash-beside-another", "ROCR_VISIBLE_DEVICES=1"),
        ("gfx1036,gfx1200,gfx1200", "", "HIP_VISIBLE_DEVICES=1,2"),
        ("gfx1036,gfx1200", "memory", "HIP_VISIBLE_DEVICES=1"),
    ],
)
def test_the_mask_that_works_is_found(rwheel, desktop, gpus, fault, mask):
    rwheel.env |= {"REPLICA_GPUS": gpus, "REPLICA_GPU_FAULT": fault}
    assert mask in rwheel("install", "torch").err
    assert rwheel.python(PROGRAM, env={"REPLICA_GPU_FAULT": fault.replace("memory", "")}).startswith("gfx1200")


def test_a_busy_card_is_not_hidden_for_good(rwheel, vendors):
    rwheel.use_machine("two-radeons", "gfx1100,gfx1201")
    rwheel("install", "torch", env={"REPLICA_GPU_FAULT": "memory"})
    assert not has_mask(rwheel)


def test_a_card_that_fails_under_every_mask_is_rolled_back_for_its_own_fault(rwheel, desktop):
    assert "training on cuda" in rwheel("install", "torch", env={"REPLICA_GPU_FAULT": "training"}, code=3).err
    assert not has_hook(rwheel)


def test_a_package_that_uses_the_gpu_as_it_loads_is_checked_under_the_mask(rwheel, desktop, pypi):
    source = "import torch; torch.tensor([1], device='cuda')"
    pypi.add(Wheel("eager", "1.0", ["torch"], files={"eager/__init__.py": source}))
    assert "does not import" not in rwheel("install", "eager").err
    assert "does not import" not in rwheel("install", "eager", "--reinstall-package", "eager").err


@pytest.mark.parametrize("name", ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"])
def test_the_users_own_choice_stands(rwheel, masked, name):
    first = "import torch; print(torch.cuda.get_device_properties(0).gcnArchName)"
    assert rwheel.python(first, env={name: "0"}).startswith("gfx1036")
    late = f"import importlib.util, os; importlib.util.find_spec('torch'); os.environ['{name}'] = '0'; {first}"
    assert rwheel.python(late).startswith("gfx1200" if name == "CUDA_VISIBLE_DEVICES" else "gfx1036")


@pytest.mark.parametrize(
    ("machine", "gpus", "result"),
    [
        ("rx-9070-xt", "gfx1200", "gfx1200 None"),
        ("two-radeons", "gfx1200,gfx1036", "gfx1200 0"),
        ("two-radeons", "gfx1036,gfx1036,gfx1200", "gfx1200 2"),
    ],
)
def test_the_mask_follows_a_change_of_hardware(rwheel, masked, machine, gpus, result):
    rwheel.use_machine(machine, gpus)
    assert [rwheel.python(PROGRAM) for _ in range(2)] == [result, result]


def test_the_last_gpu_is_never_hidden(rwheel, masked):
    rwheel.use_machine("strix-halo", "gfx1151")
    assert rwheel.python("import torch; print(torch.cuda.device_count())") == "1"


def test_python_starts_without_the_work_of_the_mask(rwheel, masked):
    loaded = rwheel.python("import sys; print(*sys.modules)").split()
    assert "_rwheel_gpu_mask" in loaded
    assert not {"_rwheel_gpu_mask.choice", "json", "glob"} & set(loaded)


def test_the_mask_leaves_with_torch_and_comes_back_with_it(rwheel, masked):
    rwheel("uninstall", "torch")
    assert not has_hook(rwheel)
    rwheel("undo")
    assert rwheel.python(PROGRAM) == "gfx1200 1"
    rwheel("install", "torch", "--gpu", "cpu")
    assert not has_hook(rwheel)


def test_undo_leaves_nothing_of_the_mask(rwheel, desktop):
    before = rwheel.venv.snapshot()
    rwheel("install", "torch")
    rwheel("undo")
    assert rwheel.venv.snapshot() == before


def test_the_mask_can_be_switched_off(rwheel, masked):
    count = "import torch; print(torch.cuda.device_count())"
    assert rwheel.python(count, env={"RWHEEL_GPU_MASK": "off"}) == "2"
    rwheel("install", "torch", "--no-gpu-mask")
    told = rwheel("install", "torch", "--reinstall-package", "torch").err
    assert "HIP_VISIBLE_DEVICES=1; set that" in told
    assert "and the GPU" not in told
    assert not has_hook(rwheel)
    assert not problems(rwheel)["gpu-mask"]["fixable"]
    rwheel("doctor", "--fix", "--gpu-mask")
    assert rwheel.python(count) == "1"


def test_a_program_that_runs_rwheel_does_not_pass_the_mask_off_as_the_users(rwheel, masked):
    rwheel.python(
        f"import subprocess, torch; subprocess.run([{str(BINARY)!r}, 'gpu', '--json'], stdout=open('out', 'w'))"
    )
    assert "hides it" not in (rwheel.cwd / "out").read_text()


@pytest.mark.parametrize("how", [["--verify", "off"], ["--verify", "imports"], []])
def test_without_a_check_the_systems_order_counts(rwheel, desktop, how):
    assert "HIP_VISIBLE_DEVICES=1" in rwheel("gpu").out
    assert "HIP_VISIBLE_DEVICES=1" in rwheel("install", "torch", *how, env={"REPLICA_GPUS": None}).err
    assert rwheel.python(PROGRAM) == "gfx1200 1"


@pytest.mark.parametrize("name", ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"])
def test_doctor_blames_a_variable_that_hides_the_card_and_changes_nothing(rwheel, masked, name):
    before = rwheel.venv.installed()
    told = rwheel("doctor", "--fix", env={name: "0"}, code=1).out
    assert f"unset {name}" in told and "can mend" not in told
    assert rwheel.venv.installed() == before and rwheel.python(PROGRAM) == "gfx1200 1"
    rwheel("doctor")


def test_the_mask_outlasts_an_install_under_the_users_variable(rwheel, masked):
    rwheel("install", "torch", "--gpu", "auto", env={"HIP_VISIBLE_DEVICES": "0"})
    assert rwheel.python(PROGRAM) == "gfx1200 1"


def test_doctor_names_the_card_that_a_build_for_the_small_gpu_misses(rwheel, desktop):
    rwheel("install", "torch", "--gpu", "gfx1036")
    assert "programs get gfx1036, and not gfx1200" in rwheel("doctor", code=1).out


def test_doctor_adds_the_mask_when_the_integrated_gpu_appears(rwheel, desktop):
    rwheel("install", "torch", env={"REPLICA_GPUS": "gfx1200"})
    assert "HIP_VISIBLE_DEVICES=1" in problems(rwheel)["gpu-mask"]["text"]
    rwheel("doctor", "--fix")
    assert rwheel.python(PROGRAM) == "gfx1200 1"
    rwheel("undo")
    assert not has_mask(rwheel)
    assert "torch" in rwheel.venv.installed()


def test_a_torch_that_loses_the_gpu_is_rolled_back(rwheel, replica):
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    index = replica.index("https://download.pytorch.org/whl/rocm7.2/")
    for version, extra in (("2.13.0+rocm7.2", ""), ("2.14.0+rocm7.2", "cuda.is_available = lambda: False\n")):
        files = stubs.torch(version, "rocm7.2", [])
        files["torch/__init__.py"] += extra
        index.add(Wheel("torch", version, files=files))
    rwheel("install", "torch==2.13.0", "--gpu", "rocm7.2")
    assert "no longer works on this GPU" in rwheel("install", "-U", "torch", code=3).err
    assert rwheel.venv.installed()["torch"] == "2.13.0+rocm7.2"
    assert "skipped" in rwheel("install", "-U", "torch", env={"REPLICA_GPUS": None}).err


def test_another_package_that_costs_the_gpu_is_rolled_back(rwheel, vendors, pypi):
    rwheel.use_machine("two-radeons", "gfx1100,gfx1201")
    rwheel("install", "torch")
    assert "no longer works on this GPU" in rwheel("uninstall", "amd-torch-device-gfx1100", code=3).err
    rwheel("uninstall", "amd-torch-device-gfx1201")
