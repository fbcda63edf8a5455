"""An extension gets the build that fits torch and the card, and follows torch."""

import pytest
from projects import project

from fixtures.replica import Sdist, Wheel, extensions

WINDOWS = ("--python-platform", "windows", "--python-version", "3.12")
OWN = "https://wheels.example/simple"


def built_for(rwheel, module):
    return rwheel.python(f"import {module}; print({module}.built_for)")


def publish_matrix(replica, name, keeps_label=True):
    index = replica.index(OWN)
    for toolkit in ("126", "128", "130"):
        for series in ("2.8", "2.9", "2.10", "2.11"):
            index.add(extensions.wheel(name, f"2.8.3+cu{toolkit}torch{series}", series, keeps_label=keeps_label))
    return index


@pytest.mark.parametrize("keeps_label", [True, False])
@pytest.mark.parametrize("name", ["flash-attn", "unheard-of"])
def test_the_fitting_wheel_is_taken_the_first_time(cuda, replica, name, keeps_label):
    publish_matrix(replica, name, keeps_label)
    cuda("install", "torch==2.10.0+cu126")
    result = cuda("install", name, "--extra-index-url", OWN, "--json")
    assert built_for(cuda, name.replace("-", "_")) == "2.8.3+cu126torch2.10"
    assert {request.url for request in replica.wheel_requests(OWN)} == {result.urls[name].replace("%2B", "+")}
    assert "is built for CUDA 12.6 and torch 2.10, which fits torch 2.10.0+cu126" in cuda("why", name).out
    for again in ([name], ["-U", name], [f"{name}==2.8.3+cu126torch2.10"]):
        assert cuda("install", *again, "--extra-index-url", OWN, "--json").installs == {}


@pytest.mark.parametrize("through", ["unheard-of", "app"])
def test_with_no_torch_yet_it_is_one_that_has_the_extension(cuda, replica, through):
    publish_matrix(replica, "unheard-of")
    replica.pypi.add(Wheel("app", "1.0", ["unheard-of", "torch"]))
    result = cuda("install", through, "--extra-index-url", OWN, "--gpu", "auto")
    assert cuda.venv.installed()["torch"].startswith("2.11.")
    assert built_for(cuda, "unheard_of") == "2.8.3+cu130torch2.11"
    assert "Trying" not in result.err


def test_a_packages_own_limit_on_torch_is_met_too(cuda, replica):
    publish_matrix(replica, "unheard-of")
    replica.pypi.add(Wheel("app", "1.0", ["unheard-of", "torch<2.10"]))
    cuda("install", "app", "--extra-index-url", OWN)
    assert built_for(cuda, "unheard_of").endswith("torch2.9")


@pytest.mark.parametrize(
    ("torch", "name", "file"),
    [
        ("2.9.1+cu128", "flash-attn", "v2.8.3/flash_attn-2.8.3+cu12torch2.9cxx11abiTRUE-"),
        ("2.12.0+cu130", "flash-attn", "v2.8.1/flash_attn-2.8.1+cu13torch2.10cxx11abiTRUE-"),
        ("2.10.0+cu126", "nunchaku", "nunchaku-1.2.1+cu12.8torch2.10-"),
        ("2.11.0+cu130", "torch-scatter", "torch_scatter-2.1.2+pt211cu130-"),
        ("2.13.0+cu132", "natten", "natten-0.21.7+torch2130cu132-"),
        ("2.13.0+cu130", "flashinfer-jit-cache", "flashinfer.ai/whl/cu130/"),
        ("2.10.0+cu126", "llama-cpp-python", "/whl/cu125/"),
        ("2.13.0+cu130", "vllm", "pythonhosted"),
    ],
)
def test_a_bare_name_finds_the_projects_own_build(cuda, torch, name, file):
    cuda("install", f"torch=={torch}")
    result = cuda("install", name, "--json")
    assert file in result.urls[name].replace("%2B", "+")
    assert "warning" not in result.err
    assert cuda.venv.installed()["torch"] == torch


@pytest.mark.parametrize(
    ("name", "torch"),
    [("flash-attn", "2.12.0+rocm10.0.0"), ("amd-aiter", "2.13.0+rocm10.0.0"), ("vllm", "2.13.0+rocm10.0.0")],
)
def test_a_bare_name_finds_amds_build_and_the_torch_for_it(radeon, name, torch):
    result = radeon("install", name, "--json")
    assert result.urls[name].startswith(extensions.AMD)
    assert result.installs["torch"] == torch


@pytest.mark.parametrize(
    ("machine", "flags", "folder"),
    [
        ("rx-7900-xtx", (), "rocm72"),
        ("rx-6700-xt", (), "vulkan"),
        ("rx-6700-xt", WINDOWS, "hip-radeon"),
        ("rtx-4090", (), "cu132"),
        ("rtx-4090", ("--gpu", "cpu"), "cpu"),
        ("no-gpu", (), "cpu"),
    ],
)
def test_an_extension_that_needs_no_torch_follows_the_card(rwheel, vendors, machine, flags, folder):
    rwheel.use_machine(machine)
    result = rwheel.plan("llama-cpp-python", *flags)
    assert result.urls["llama-cpp-python"].startswith(f"{extensions.LLAMA}{folder}/")
    assert "torch" not in result.installs


def test_one_torch_is_found_for_several_extensions(cuda):
    result = cuda("install", "torch", "flash-attn", "nunchaku", "torch-scatter", "sageattention", "--json")
    assert result.installs["torch"].startswith("2.10.")
    assert "is the newest that has wheels of" in result.err
    assert "triton" in result.installs


def test_a_third_partys_builds_are_used_only_when_named(cuda, replica):
    cuda("install", "torch==2.13.0+cu130")
    replica.pypi.add(Sdist("flash-attn", "2.8.3.post2", ["torch"], files=project("flash_attn", "2.8.3.post2")))
    replica.down.add("github.com")
    told = cuda.plan("flash-attn", "--retries", "0").err
    assert "passed over https://github.com" in told
    assert f"rwheel install flash-attn --extra-index-url {extensions.ASTRAL}cu130/" in told
    assert not replica.requests("astral")
    cuda("install", "flash-attn", "--extra-index-url", extensions.ASTRAL + "cu130/", "--retries", "0")
    assert built_for(cuda, "flash_attn") == "2.8.3.post1+cu.13.0.torch.2.13"


def test_no_index_means_no_source_of_the_catalogue(cuda, replica):
    cuda("install", "torch==2.9.1+cu128")
    cuda("install", "flash-attn", "--no-index", code=1)
    assert not replica.requests("github")


def test_a_named_file_that_cannot_fit_is_refused_before_it_is_fetched(cuda, replica):
    index = publish_matrix(replica, "flash-attn")
    url = {file.version.partition("+")[2]: index.file_url(file) for file in index}
    cuda("install", "torch==2.11.0+cu130")
    for label in ("cu130torch2.9", "cu128torch2.11"):
        assert "`cu130torch2.11`" in cuda("install", url[label], code=1).err
    assert not replica.requests(OWN)
    assert "undefined symbol" in cuda("install", url["cu130torch2.10"], code=3).err
    cuda("install", url["cu130torch2.9"], "--verify", "warn")


def test_a_named_file_gets_its_torch(cuda, replica):
    index = publish_matrix(replica, "unheard-of")
    file = next(file for file in index if file.version.endswith("cu126torch2.10"))
    assert cuda("install", index.file_url(file), "--gpu", "auto", "--json").installs["torch"] == "2.10.0+cu126"


def test_a_project_that_only_shares_the_name_is_pointed_out(radeon):
    assert "AMD's is `amd-aiter`" in radeon("install", "aiter").err
    told = radeon("install", "nunchaku", code=1).err
    assert "only on NVIDIA GPUs" in told
    assert "PyPI's nunchaku is an unrelated project" in told
    assert radeon("install", "nunchaku==0.16.1", "--json").installs == {"nunchaku": "0.16.1"}


def test_where_there_is_no_build_that_is_said_at_once(radeon, pypi, replica):
    pypi.add(Sdist("flash-attn", "2.8.3.post2"))
    told = radeon("install", "torch", "flash-attn", *WINDOWS, code=1).err
    assert "no build of flash-attn fits torch 2.14.0+rocm10.1.0 (gfx1100 on Windows)" in told
    assert "scaled_dot_product_attention" in told
    assert "rwheel install sageattention" in told
    assert not replica.requests("flash_attn-2.8.3.post2.tar.gz")
    assert "triton-windows" in radeon.plan("sageattention", *WINDOWS).installs


def test_a_working_torch_is_not_moved_for_an_extension(cuda):
    cuda("install", "torch==2.13.0+cu130")
    assert "no build of nunchaku fits torch 2.13.0+cu130" in cuda("install", "nunchaku", code=1).err


@pytest.mark.parametrize("name", ["unheard-of", "torch-scatter"])
def test_a_wheel_is_replaced_with_torch(cuda, replica, name):
    publish_matrix(replica, "unheard-of", keeps_label=False)
    cuda("install", "torch==2.10.0+cu126", name, "--extra-index-url", OWN)
    before = cuda.venv.snapshot()
    assert name in cuda("install", "torch==2.11.0+cu130", "--json").installs
    assert built_for(cuda, name.replace("-", "_")) in ("2.8.3+cu130torch2.11", "2.1.2+pt211cu130")
    cuda("undo")
    assert cuda.venv.snapshot() == before


def test_an_upgrade_of_torch_goes_as_far_as_an_extension_can_follow(cuda):
    cuda("install", "torch==2.10.0+cu130", "nunchaku")
    assert "newest that has wheels of nunchaku" in cuda("install", "-U", "torch").err
    assert built_for(cuda, "nunchaku") == "1.2.1+cu13.0torch2.11"


def test_one_that_cannot_follow_is_named_before_any_download(cuda):
    cuda("install", "torch==2.10.0+cu130", "nunchaku")
    assert "nunchaku 1.2.1+cu13.0torch2.10 is built for" in cuda.plan("torch==2.13.0+cu130").err
    told = cuda("install", "torch", "--gpu", "cpu").err
    assert told.index("rwheel uninstall nunchaku") < told.index("Prepared")


@pytest.mark.parametrize("keeps_label", [True, False])
def test_doctor_mends_one_that_pip_has_stranded(cuda, keeps_label):
    cuda("install", "torch==2.11.0+cu130")
    extensions.wheel("torch-scatter", "2.1.2+pt210cu130", "2.10", keeps_label=keeps_label).write(cuda.cwd / "wheels")
    cuda.pip("install", next((cuda.cwd / "wheels").iterdir()))
    if not keeps_label:
        next(cuda.venv.site.glob("torch_scatter-*/direct_url.json")).write_text("{}")
    problems = {it["kind"]: it for it in cuda("doctor", "--json", code=1).json["problems"]}
    assert "rwheel uninstall torch-scatter" in problems["stranded-extension"]["remedy"]
    cuda("doctor", "--fix")
    assert built_for(cuda, "torch_scatter") == "2.1.2+pt211cu130"
