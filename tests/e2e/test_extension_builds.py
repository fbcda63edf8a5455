"""A source build gets torch, the card's targets and a compiler, and is made again when those change."""

import json

import pytest
from projects import project

from fixtures.replica import Sdist, Wheel, stubs

NAMES = [
    "PYTORCH_ROCM_ARCH",
    "TORCH_CUDA_ARCH_LIST",
    "FLASH_ATTN_CUDA_ARCHS",
    "MAX_JOBS",
    "CMAKE_ARGS",
    "ROCM_HOME",
    "X",
]
RECORDS = f"import os\nbuilt_with = {{name: os.environ[name] for name in {NAMES!r} if name in os.environ}}\n"
WITH_TORCH = RECORDS + "import torch\nbuilt_with['torch'] = torch.__version__"

pytestmark = pytest.mark.usefixtures("builds")


def publish(pypi, name, setup=WITH_TORCH, **more):
    pypi.add(Sdist(name, files=project(name.replace("-", "_"), setup=setup) | more, headers=["Dynamic: requires-dist"]))


def built_with(rwheel, module):
    return json.loads(rwheel.python(f"import json, {module}; print(json.dumps({module}.built_with))"))


def torch_downloads(replica):
    return {request.url for request in replica.wheel_requests("/torch-") if request.bytes_sent > 1}


@pytest.mark.parametrize("before", [[], ["torch==2.13.0"]])
@pytest.mark.parametrize("setup", [WITH_TORCH, WITH_TORCH.replace("import torch", "torch = __import__('tor' + 'ch')")])
def test_an_undeclared_torch_is_the_solved_one_and_is_fetched_once(rwheel, vendors, before, setup):
    publish(vendors.pypi, "demo", setup)
    if before:
        rwheel("install", *before, "--gpu", "cpu")
    rwheel("install", "demo", "--gpu", "cpu")
    assert built_with(rwheel, "demo")["torch"] == rwheel.venv.installed()["torch"]
    assert len(torch_downloads(vendors)) == 1


def test_a_torch_that_no_index_has_is_lent_to_the_build(rwheel, pypi):
    version = "2.12.0+gitabc1234"
    rwheel.pip("install", Wheel("torch", version, files=stubs.torch(version, "cpu", [])).write(rwheel.cwd / "dist"))
    next((rwheel.cwd / "dist").iterdir()).unlink()
    publish(pypi, "demo")
    rwheel("install", "demo")
    assert built_with(rwheel, "demo")["torch"] == version
    assert "no problems" in rwheel("doctor").out


def test_a_build_is_for_the_card_and_with_amds_compiler(rwheel, vendors):
    rwheel.use_machine("igpu-and-rx-9060-xt", "gfx1036,gfx1200")
    publish(vendors.pypi, "demo", **{"kernel.cu": ""})
    rwheel("install", "torch")
    rwheel("install", "demo")
    facts = built_with(rwheel, "demo")
    assert facts["PYTORCH_ROCM_ARCH"] == "gfx1200"
    assert "rocm_sdk_devel" in facts["ROCM_HOME"]
    assert int(facts["MAX_JOBS"]) >= 1
    assert vendors.wheel_requests("rocm_sdk_devel-10.1.0")
    assert "rocm-sdk-devel" not in rwheel.venv.installed()

    own = {"PYTORCH_ROCM_ARCH": "gfx1201", "MAX_JOBS": "77", "ROCM_HOME": "/mine"}
    rwheel("install", "demo", "--reinstall-package", "demo", env=own)
    assert own.items() <= built_with(rwheel, "demo").items()


def test_a_missing_compiler_is_named_before_the_build(rwheel, vendors, builds):
    rwheel.use_machine("rtx-4090", "sm_89")
    vendors.pypi.add(
        Sdist("flash-attn", "1.0", ["torch"], files=project("flash_attn", requires=["torch"], setup=WITH_TORCH))
    )
    rwheel("install", "torch==2.13.0+cu130")
    rwheel.env["CUDA_HOME"] = rwheel.cwd
    assert "there is no nvcc" in rwheel("install", "flash-attn==1.0", code=2).err
    assert "there is no C++ compiler" in rwheel("install", "flash-attn==1.0", env={"PATH": ""}, code=2).err
    assert builds() == []
    rwheel.write("bin/nvcc", "")
    rwheel("install", "flash-attn==1.0")
    assert {"TORCH_CUDA_ARCH_LIST": "8.9", "FLASH_ATTN_CUDA_ARCHS": "80"}.items() <= built_with(
        rwheel, "flash_attn"
    ).items()


def test_another_steering_variable_is_another_build(rwheel, pypi, builds):
    rwheel.use_machine("rx-7900-xtx")
    publish(pypi, "llama-cpp-python", RECORDS)
    rwheel.env["ROCM_PATH"] = rwheel.cwd
    assert "for the CPU alone, as there is no hipcc" in rwheel("install", "llama-cpp-python").err
    for _ in range(2):
        rwheel("install", "llama-cpp-python", "--force-reinstall", env={"CMAKE_ARGS": "-DGGML_HIP=on"})
        assert built_with(rwheel, "llama_cpp_python")["CMAKE_ARGS"] == "-DGGML_HIP=on"
    assert builds().count("wheel llama_cpp_python") == 2
    rwheel.write("bin/hipcc", "")
    rwheel("install", "llama-cpp-python", "--force-reinstall")
    assert built_with(rwheel, "llama_cpp_python")["CMAKE_ARGS"] == "-DGGML_HIP=on -DAMDGPU_TARGETS=gfx1100"


def test_whoever_steers_the_build_gets_no_wheel(rwheel, vendors):
    publish(vendors.pypi, "llama-cpp-python", RECORDS)
    rwheel("install", "llama-cpp-python", env={"CMAKE_ARGS": "-DGGML_BLAS=on"})
    assert not vendors.requests("abetlen")


@pytest.mark.parametrize("source", ["index", "folder"])
@pytest.mark.parametrize("change", [["-U", "torch"], ["torch", "--gpu", "gfx1100"]])
def test_it_is_built_again_when_torch_changes(rwheel, vendors, source, change):
    publish(vendors.pypi, "demo")
    vendors.pypi.add(Sdist("demo", "2.0", files=project("demo", "2.0", setup=WITH_TORCH)))
    for path, text in project("demo", setup=WITH_TORCH).items():
        rwheel.write(f"demo/{path}", text)
    rwheel("install", "torch==2.13.0", "demo<2" if source == "index" else "./demo", "--gpu", "cpu")
    assert "was built here for the CPU and torch 2.13.0+cpu" in rwheel("why", "demo").out
    rwheel("install", *change)
    assert built_with(rwheel, "demo")["torch"] == rwheel.venv.installed()["torch"] != "2.13.0+cpu"
    assert rwheel.venv.installed()["demo"] == "1.0"
    assert len(rwheel("history", "--json").json["history"]) == 2


def test_another_card_is_another_build(rwheel, vendors):
    publish(vendors.pypi, "demo")
    rwheel("install", "torch", "demo", "--gpu", "gfx1100")
    rwheel("install", "torch", "--gpu", "gfx1201")
    assert built_with(rwheel, "demo")["PYTORCH_ROCM_ARCH"] == "gfx1201"


def test_a_rebuild_that_fails_changes_nothing_and_says_what_to_do(rwheel, vendors):
    publish(vendors.pypi, "demo", WITH_TORCH + "\nimport sys\nassert '2.13' in torch.__version__")
    rwheel("install", "torch==2.13.0", "demo", "--gpu", "cpu")
    before = rwheel.venv.snapshot()
    assert "rwheel uninstall demo" in rwheel("install", "-U", "torch", code=2).err
    assert rwheel.venv.snapshot() == before


def test_uvs_settings_for_one_packages_build(rwheel, pypi):
    pypi.add(Wheel("helper", "1.0"), Wheel("helper", "2.0"))
    publish(pypi, "demo", RECORDS + "import helper\nbuilt_with['helper'] = helper.__version__")
    rwheel("install", "demo", code=2)
    rwheel.write(
        "uv.toml",
        'extra-build-dependencies.demo = [{ requirement = "helper", match-runtime = true }]\n'
        'extra-build-variables.demo = { X = "a=b" }\n',
    )
    rwheel("pip", "install", "demo", "helper<2")
    assert built_with(rwheel, "demo") == {"X": "a=b", "helper": "1.0"}


def test_one_package_without_isolation_sees_the_torch_of_the_same_command(rwheel, vendors):
    vendors.pypi.add(Wheel("helper"))
    publish(vendors.pypi, "demo", "import helper\n" + WITH_TORCH)
    rwheel("install", "tinybuild", "helper")
    rwheel("install", "torch==2.13.0", "demo", "--gpu", "cpu", "--no-build-isolation-package", "demo")
    assert built_with(rwheel, "demo")["torch"] == "2.13.0+cpu"


def test_a_build_that_misses_cythons_output_gets_cython(rwheel, pypi, builds):
    setup = (
        "import importlib.util as it\n"
        "if not it.find_spec('Cython'):\n"
        "    raise SystemExit('cc1: fatal error: demo/_mask.c: No such file or directory')"
    )
    pypi.add(Wheel("Cython", files={"Cython/__init__.py": ""}), Sdist("demo", files=project("demo", setup=setup)))
    rwheel("install", "demo")
    assert rwheel.venv.installed() == {"demo": "1.0"}


def test_a_build_without_kernels_is_not_tied_to_the_card(cuda, pypi):
    publish(pypi, "demo")
    cuda("install", "demo", "torch")
    assert "no problems" in cuda("doctor", "--gpu", "sm_120", "--verify", "off").out
