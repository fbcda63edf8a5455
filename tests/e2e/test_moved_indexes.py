"""What the vendors' indexes hold today outranks what the catalogue remembers of them."""

import re
from dataclasses import replace

import pytest

from fixtures.replica import Style, Wheel, amd, extensions, pytorch
from fixtures.replica.extensions import LINUX


def publish_folder(replica, label, torch):
    """A copy of cu134's newest torch under a new label. PyTorch's root lists the builds of all its folders."""
    known = replica.index(pytorch.ROOT + "cu134")
    newest = [it for it in known.files("torch") if it.version.startswith("2.16")]
    new = [replace(it, version=f"{torch}+{label}") for it in newest]
    replica.index(pytorch.ROOT + label, replace(known.style, link=f"https://download-r2.pytorch.org/whl/{label}/")).add(
        *new
    )
    replica.index(pytorch.ROOT, Style(json=False, absent=403)).add(*newest, *new)


@pytest.mark.parametrize(("torch", "taken"), [("2.17.0", "2.17.0+cu136"), ("2.16.0", "2.16.0+cu132")])
def test_a_new_folder_is_taken_for_a_newer_torch(cuda, replica, torch, taken):
    publish_folder(replica, "cu136", torch)
    assert cuda.plan("torch", "--gpu", "auto").installs["torch"] == taken
    assert cuda.plan("torch", "--gpu", "cu136").installs["torch"] == f"{torch}+cu136"


def test_a_new_folder_needs_the_driver_of_its_major_version(cuda, replica):
    publish_folder(replica, "cu136", "2.17.0")
    cuda.use_machine("rtx-3060-old-driver")
    assert "+cu13" not in cuda.plan("torch", "--gpu", "auto").installs["torch"]
    assert "needs driver 580" in cuda.plan("torch==2.17.0+cu136").err


def test_a_host_that_refuses_everything_is_named_as_the_cause(cuda, replica):
    replica.inject("download.pytorch.org", status=403, times=10_000)
    told = cuda.plan("torch", "--gpu", "auto").err
    assert "download.pytorch.org gave no list of torch" in told
    assert "meet the request" not in told


def test_the_size_of_a_download_counts_torchs_libraries(cuda, replica):
    plain = replica.index("https://plain.example/simple", Style(json=False, details=False))
    heavy = Wheel("heavy", files={"heavy.bin": bytes(3 << 20)}, tag=LINUX, compression=0)
    plain.add(heavy, Wheel("torch", "2.11.0", ["heavy"], tag=LINUX))
    assert re.search(r"the download is 3\.0 MiB", cuda.plan("torch", "--index-url", plain.url).err)


def test_xformers_gets_the_mslk_of_its_torch(cuda, replica):
    replica.pypi.add(Wheel("mslk", "0.0.0", files={}), Wheel("xformers", "0.0.36", ["torch>=2.10", "mslk"]))
    for version in ("1.1.0", "1.2.0"):
        replica.index(pytorch.ROOT + "cu130").add(Wheel("mslk", f"{version}+cu130", tag=LINUX))
    assert cuda.plan("xformers", "torch==2.11.0").installs["mslk"] == "1.1.0+cu130"


def test_an_xformers_without_attention_is_not_verified(cuda, replica):
    files = {"xformers/__init__.py": "", "xformers/ops.py": "_HAS_MSLK = False"}
    replica.pypi.add(Wheel("xformers", "0.0.36", ["torch"], files=files))
    assert "it has no attention" in cuda.rolled_back("xformers==0.0.36")


def test_amds_provider_for_onnxruntime_comes_with_its_libraries(radeon, replica):
    replica.pypi.add(Wheel("onnxruntime-ep-migraphx", "0.0.1"))
    radeon("install", "torch")
    installs = radeon.plan("onnxruntime-ep-migraphx").installs
    assert installs == {"onnxruntime-ep-migraphx": "1.0.0+rocm10.1.0", "migraphx-libs": "2.18.0+rocm10.1.0"}


def test_amds_builds_for_its_newest_toolkit_are_found_under_any_label(radeon, replica):
    amd.complete_stable(replica)
    folder = replica.index(extensions.AMD + "vllm")
    folder.add(Wheel("vllm", "0.30.1.dev2+gabc123.rocm102", ["torch", "triton==3.7.9"], tag=LINUX))
    folder.add(extensions.wheel("amd-aiter", "0.2.0+rocm10.2.0.torch2.15", "2.15"))
    replica.pypi.add(Wheel("triton", "3.7.9", tag=LINUX))
    installs = radeon.plan("torch==2.15.0", "vllm", "amd-aiter", "flash-attn").installs
    assert installs["torch"] == "2.15.0+rocm10.2.0"
    assert [installs[it].partition("+")[0] for it in ("vllm", "amd-aiter", "flash-attn", "triton")] == [
        "0.30.1.dev2", "0.2.0", "2.8.3", "3.7.9"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("torch", "vision", "audio"), [("2.13.0", "0.28.0", "2.11.0.2"), ("2.14.0", "0.29.0", "2.11.0.3")]
)
def test_amds_own_sets_are_preferred(radeon, replica, torch, vision, audio):
    amd.complete_stable(replica)
    plan = radeon.plan(f"torch=={torch}", "torchvision", "torchaudio")
    assert [plan.installs["torchvision"], plan.installs["torchaudio"]] == [f"{it}+rocm10.2.0" for it in (vision, audio)]


def test_flash_attention_is_not_offered_to_turing(cuda):
    told = cuda("install", "--dry-run", "flash-attn", "--gpu", "sm_75", code=1).err
    assert "scaled_dot_product_attention" in told


def test_maxwell_gets_llama_cpp_for_vulkan(cuda):
    assert "/vulkan/" in cuda.plan("llama-cpp-python", "--gpu", "sm_52").urls["llama-cpp-python"]


def test_flashinfers_cache_is_of_the_nearest_toolkit_and_the_same_version(cuda, pypi):
    pypi.add(Wheel("flashinfer-python", "0.6.0"), Wheel("flashinfer-python", "0.6.1"))
    installs = cuda.plan("torch==2.16.0", "flashinfer-python==0.6.0", "flashinfer-jit-cache").installs
    assert installs["flashinfer-jit-cache"] == "0.6.0+cu130"


@pytest.mark.parametrize("words", [["--gpu", "cpu"], ["--index-url", pytorch.ROOT + "cpu"]])
def test_a_cuda_torch_is_no_substitute_for_the_cpu_build_that_was_named(cuda, replica, words):
    replica.pypi.add(Wheel("mslk", "0.0.0", files={}), Wheel("xformers", "0.0.36", ["torch>=2.10", "mslk"]))
    replica.index(pytorch.ROOT + "cu130").add(Wheel("mslk", "1.1.0+cu130", tag=LINUX))
    assert "mslk" in cuda("install", "--dry-run", "xformers==0.0.36", "torch", *words, code=1).err


def test_a_new_folder_does_not_cost_a_companion_its_newest_release(cuda, replica):
    publish_folder(replica, "cu136", "2.17.0")
    replica.pypi.add(Wheel("torchao", "8.0", ["torch"]), Wheel("torchao", "9.0", ["torch==2.16.0"]))
    assert cuda.plan("torchao>=8", "--gpu", "auto").installs["torchao"] == "9.0"
