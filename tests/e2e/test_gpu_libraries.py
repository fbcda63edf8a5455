"""A package that imports may still lack the toolkit's libraries, or fall back to the CPU without a word."""

import os

import pytest
from kernels import with_kernels

from fixtures.replica import Wheel
from fixtures.replica.extensions import LINUX

LACK = "speech 1.0 cannot use the GPU without libcublas.so.12, of CUDA 12, which"


@pytest.fixture(autouse=True)
def speech(vendors):
    vendors.pypi.add(with_kernels("speech", "1.0", "loads_cublas.so"))


def problems(rwheel, **how):
    return {it["kind"]: it for it in rwheel("doctor", "--json", code=1, **how).json["problems"]}


def test_a_library_that_is_loaded_late_is_named_and_the_advice_ends_the_warning(cuda, pypi):
    pypi.add(Wheel("nvidia-cublas-cu12", "99", files={"nvidia/cublas/lib/libcublas.so.12": ""}))
    told = cuda("install", "speech").err
    assert f"{LACK} nothing here supplies" in told
    assert "`rwheel install nvidia-cublas-cu12`" in problems(cuda)["gpu-libraries"]["remedy"]
    folder = cuda.venv.site / "nvidia/cublas/lib"
    assert f"add {folder} to LD_LIBRARY_PATH" in cuda("install", "nvidia-cublas-cu12").err
    assert "no problems" in cuda("doctor", env={"LD_LIBRARY_PATH": folder}).out


def test_the_systems_toolkit_serves(cuda):
    cuda.write(cuda.env["RWHEEL_SYSROOT"] + "/usr/local/cuda/lib64/libcublas.so.12", "")
    assert "libcublas" not in cuda("install", "speech").err


def test_a_torch_that_takes_the_libraries_away_is_told_of(cuda):
    assert "libcublas" not in cuda("install", "speech", "torch==2.10.0").err
    told = cuda("install", "torch==2.13.0").err
    assert LACK in told
    assert "torch 2.13.0 brings CUDA 13.0" in told
    assert "and the GPU" not in told


def test_without_a_card_nothing_is_missing(cuda):
    cuda.use_machine("no-gpu")
    assert "libcublas" not in cuda("install", "speech").err


def test_cupy_gets_the_names_that_it_puts_together(cuda, pypi):
    pypi.add(Wheel("cupy-cuda12x", tag=LINUX))
    assert "`rwheel install nvidia-cublas-cu12 nvidia-cuda-nvrtc-cu12 " in cuda("install", "cupy-cuda12x").err


@pytest.mark.parametrize(
    ("name", "version", "words", "torch"),
    [
        ("ctranslate2", "4.9.5", [], "2.10.0"),
        ("ctranslate2", "4.9.5", ["--gpu", "auto"], "2.14.0+cu126"),
        ("bitsandbytes", "0.49.2", [], "2.14.0"),
        ("bitsandbytes", "0.50.0", [], "2.16.0"),
    ],
)
def test_a_free_choice_of_torch_takes_the_toolkit_that_a_package_needs(cuda, pypi, name, version, words, torch):
    pypi.add(Wheel(name, version, tag=LINUX), Wheel("app", "1.0", [f"{name}=={version}"]))
    plan = cuda.plan("app", "torch", *words)
    assert plan.installs["torch"] == torch
    assert "warning" not in plan.err
    assert ("does not suit" in plan.err) == (torch != "2.16.0")


def test_a_torch_that_is_pinned_or_installed_stays_with_a_warning(cuda, pypi):
    pypi.add(Wheel("bitsandbytes", "0.49.2", tag=LINUX))
    assert "BNB_CUDA_VERSION=130" in cuda.plan("bitsandbytes==0.49.2", "torch==2.16.0").err
    cuda("install", "torch")
    assert "BNB_CUDA_VERSION=130" in cuda("install", "bitsandbytes==0.49.2").err
    assert cuda.venv.installed()["torch"] == "2.16.0"


def test_the_card_outranks_the_toolkit_that_a_package_needs(cuda, pypi):
    cuda.use_machine("rtx-5090", "sm_120")
    pypi.add(Wheel("ctranslate2", "4.9.5", tag=LINUX))
    assert cuda.plan("ctranslate2", "torch!=2.10.*,!=2.9.*,!=2.8.*").installs["torch"] == "2.16.0"


def llama(pypi, offloads):
    files = {"llama_cpp/__init__.py": f"def llama_supports_gpu_offload(): return {offloads}"}
    return Wheel("llama-cpp-python", files=files, tag=LINUX).write(pypi)


@pytest.mark.parametrize("offloads", [True, False])
def test_a_real_call_catches_a_silent_fall_back_to_the_cpu(cuda, offloads):
    told = cuda("install", "torch", llama(cuda.cwd, offloads)).err
    assert ("does not work on this GPU: AssertionError: it is built for the CPU alone" in told) != offloads
    assert ("and the GPU" in told) == offloads
    assert offloads or "gpu-call" in problems(cuda)


def test_no_call_is_blamed_for_a_gpu_that_torch_cannot_reach(cuda):
    cuda("install", "torch")
    assert "does not work" not in cuda("install", llama(cuda.cwd, False), env={"REPLICA_GPUS": ""}).err


def test_doctor_names_the_compiler_that_triton_lacks(cuda):
    cuda("install", "torch")
    assert "no problems" in cuda("doctor").out
    assert "no C compiler" in problems(cuda, env={"PATH": os.devnull})["triton"]["text"]
    assert "CC names `absent-cc`" in problems(cuda, env={"CC": "absent-cc"})["triton"]["text"]


def test_a_torch_that_comes_later_suits_what_is_installed(cuda, pypi):
    pypi.add(Wheel("ctranslate2", "4.9.5", tag=LINUX))
    cuda("install", "ctranslate2")
    assert cuda.plan("torch").installs["torch"] == "2.10.0"


def test_an_old_ctranslate2_lacks_cudnn_8(cuda, pypi):
    pypi.add(Wheel("ctranslate2", "4.4.0", tag=LINUX))
    told = cuda("install", "ctranslate2", "torch").err
    assert "without libcudnn_ops_infer.so.8" in told
    assert 'rwheel install "ctranslate2>=4.5"' in told


def test_no_other_toolkit_helps_a_package_that_goes_by_torchs(cuda, pypi):
    pypi.add(with_kernels("bitsandbytes", "0.45.5", "loads_cublas.so"))
    cuda.write(cuda.env["RWHEEL_SYSROOT"] + "/usr/local/cuda/lib64/libcublas.so.12", "")
    assert 'rwheel install "bitsandbytes>=0.50"' in cuda("install", "bitsandbytes==0.45.5", "torch==2.16.0").err


def test_libraries_are_not_advised_that_the_driver_cannot_load(cuda, pypi):
    cuda.use_machine("rtx-3060-old-driver")
    pypi.add(Wheel("cupy-cuda13x", tag=LINUX))
    told = cuda("install", "cupy-cuda13x").err
    assert "CUDA 13 needs driver 580" in told
    assert "rwheel install nvidia" not in told
