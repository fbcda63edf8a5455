"""What real launchers run, replayed through the shims with a real uv behind them, and read as they read it."""

import io
import json
import platform
import re
import zipfile

import pytest
from harness import Venv
from projects import commit_all, git, project
from shims import launcher_uv, publish_tools

from fixtures.replica import Wheel

PYTORCH_ROCM = "https://download.pytorch.org/whl/rocm7.2"
AMD = "https://repo.amd.com/rocm/whl-multi-arch/"
COMFYUI = ["torchsde", "numpy>=1.25.0", "Pillow"]


def github_project(name):
    setup = "import os\nbuilt_with = os.environ.get('SETUPTOOLS_USE_DISTUTILS')"
    return project(name, requires=["torch"], setup=setup)


def git_project(rwheel, name):
    """The requirement for a commit of a local repository."""
    folder = commit_all(rwheel, github_project(name), name)
    return f"git+{folder.as_uri()}@{git(rwheel, folder, 'rev-parse', '--short', 'HEAD')}#egg={name}"


def torch_downloads(replica):
    """The versions of the torch wheels that were asked for, even in part."""
    return {each.url.rsplit("/", 1)[1].split("-")[1] for each in replica.wheel_requests("/torch-")}


@pytest.fixture(autouse=True)
def machine(rwheel, vendors, builds):
    rwheel.use_machine("rx-9070-xt")
    del rwheel.env["VIRTUAL_ENV"]
    publish_tools(vendors.pypi)
    vendors.pypi.add(Wheel("torchsde", "0.2.6", ["torch>=1.6"]))


class StabilityMatrix:
    def __init__(self, rwheel, *saved):
        self.rwheel = rwheel
        self.uv = launcher_uv(rwheel)
        self.pinned = rwheel.run(self.uv, "--version").out.split()[1]
        self.venv = Venv(rwheel.cwd / "venv")
        rwheel.write("build.txt", "setuptools<82\n")
        rwheel.env.update(
            UV_BUILD_CONSTRAINT="build.txt", UV_SKIP_WHEEL_FILENAME_CHECK="1", SETUPTOOLS_USE_DISTUTILS="stdlib"
        )
        rwheel("shim", "install", "--uv", self.uv, *saved)

    def run(self, *words, **how):
        return self.rwheel.run(self.uv, *words, **how)

    def pythons(self):
        listed = self.run("python", "list", "--managed-python", "--output-format", "json").json
        assert all({"key", "version", "os", "implementation"} <= set(each) for each in listed)
        return [self.rwheel.cwd / each["path"] for each in listed if each["path"]]

    def prepare(self):
        assert self.pinned in self.run("--version").out
        assert self.pythons() == []
        self.run("python", "install", platform.python_version())
        self.run("venv", self.venv.path, "--allow-existing", "--python", self.pythons()[0])
        assert (self.venv.path / "bin/python3").exists()
        self.install("pip")
        self.install("--upgrade", "pip", "wheel")
        return self

    def install(self, *words):
        return self.run(
            "pip", "install", *words, "--index-strategy", "unsafe-first-match", "--python", self.venv.python
        )

    def packages(self):
        lines = self.run("pip", "list", "--format=json", "--python", self.venv.python).out.splitlines()
        array = next(line for line in lines if line.startswith("[") and line.endswith("]"))
        return {each["name"]: each["version"] for each in json.loads(array)}

    def show(self, name):
        shown = self.run("pip", "show", name, "--python", self.venv.python, code=None)
        if "Package(s) not found" in shown.out + shown.err:
            return None
        assert shown.code == 0
        return {key: value.strip() for key, value in (line.split(":", 1) for line in shown.out.splitlines())}


def test_stability_matrix_gets_the_torch_that_it_names(rwheel):
    launcher = StabilityMatrix(rwheel).prepare()
    assert launcher.show("torch") is None
    launcher.install("--upgrade", *COMFYUI)
    assert launcher.packages()["torch"].endswith("+rocm10.1.0")
    launcher.install("torch", "torchvision", "torchaudio", "--extra-index-url", PYTORCH_ROCM, "--force-reinstall")

    packages = launcher.packages()
    assert all(packages[name].endswith("+rocm7.2") for name in ("torch", "torchvision", "torchaudio"))
    assert "torchsde" in launcher.show("torch")["Required-by"].split(", ")
    versions = rwheel.run(launcher.venv.python, "-m", "pip", "index", "versions", "torch", "--index-url", PYTORCH_ROCM)
    assert re.search(r"^Available versions: (.*)", versions.out, re.MULTILINE)[1].split(", ")[0] == packages["torch"]
    assert (launcher.venv.path / "bin/pip3").exists()


def test_stability_matrix_with_a_saved_gpu_downloads_one_torch(rwheel, vendors):
    launcher = StabilityMatrix(rwheel, "--gpu", "auto").prepare()
    launcher.install("--upgrade", *COMFYUI)
    chosen = launcher.packages()["torch"]
    step = launcher.install("torch", "torchvision", "--extra-index-url", PYTORCH_ROCM, "--force-reinstall")

    assert "+rocm" in chosen and launcher.packages()["torch"] == chosen
    assert "torchvision" in launcher.packages() and not re.search(r"^ [-+~] torch==", step.err, re.MULTILINE)
    assert torch_downloads(vendors) == {chosen}


def test_stability_matrix_with_amds_index_and_device_extras(rwheel):
    launcher = StabilityMatrix(rwheel).prepare()
    launcher.install(*COMFYUI)
    torch_step = ["torch[device-gfx1201]", "torchvision[device-gfx1201]", "torchaudio", "--force-reinstall"]
    launcher.install("--index-url", AMD, *torch_step)

    shown = launcher.show("torch")
    assert "rocm" in shown["Version"] and shown["Location"] == str(launcher.venv.site)
    assert "amd-torch-device-gfx1201" in launcher.packages()
    rwheel.run(launcher.venv.python, "-c", "import torch, torchvision; assert torch.version.hip")


def test_stability_matrix_installs_onetrainers_git_lines(rwheel):
    launcher = StabilityMatrix(rwheel, "--gpu", "auto").prepare()
    launcher.install("numpy==1.26.4", git_project(rwheel, "mgds"))
    assert rwheel.run(launcher.venv.python, "-c", "import mgds; print(mgds.built_with)").out == "stdlib\n"
    assert "+rocm" in launcher.packages()["torch"]


@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_comfyui_manager_installs_a_node_and_torch_stays(rwheel, vendors, tool):
    def manager(*words, **how):
        return rwheel.run(rwheel.venv.python, "-s", "-m", *tool, *words, **how)

    def listed():
        rows = [line.split() for line in manager("list").out.splitlines() if line.strip()]
        return {row[0].lower(): row[1] for row in rows if row[0] != "Package" and not row[0].startswith("-")}

    vendors.pypi.add(
        Wheel("segmenter", "1.0", ["torchvision", "opencv-python-headless"]), Wheel("relic", "1.0", ["torch<2"])
    )
    rwheel("install", "torch", "opencv-python", "uv", "--gpu", "auto", "--python", rwheel.venv.python)
    rwheel("shim", "install", "--python", rwheel.venv.python)
    rwheel.run(rwheel.venv.python, "-m", tool[0], "--version", timeout=5)

    before = listed()
    for line in "segmenter", "torch", "opencv-contrib-python", "numpy<2":
        manager("install", line)
    manager("install", "relic", code=1)
    after = listed()
    assert after["torch"] == before["torch"] and after["torchvision"].split("+")[1] == before["torch"].split("+")[1]

    opencvs = {name: version for name, version in after.items() if name.startswith("opencv")}
    for name in opencvs:
        manager("install", f"{name}=={max(opencvs.values())}")
    assert listed() == after
    assert f"Location: {rwheel.venv.site}" in manager("show", "torch").out
    manager("check")


def test_comfy_cli_compiles_and_installs_in_fast_mode(rwheel):
    def python(*words):
        return rwheel.run(rwheel.venv.python, "-m", *words)

    rwheel("shim", "install", "--python", rwheel.venv.python)
    python("pip", "install", "--upgrade", "pip", "uv")
    rwheel.write("requirements.txt", "torch\ntorchsde\n")
    compile_ = ["uv", "pip", "compile", "requirements.txt", "--index-strategy", "unsafe-best-match"]
    python(*compile_, "--torch-backend", "rocm7.2", "-o", "override.txt")
    python(
        *compile_,
        "--override",
        "override.txt",
        "--extra-index-url",
        PYTORCH_ROCM,
        "--emit-index-annotation",
        "--emit-index-url",
        "-o",
        "all.txt",
    )
    python("uv", "pip", "install", "--requirement", "all.txt", "--no-deps", "--index-strategy", "unsafe-best-match")
    assert rwheel.venv.installed()["torch"].endswith("+rocm7.2")


def test_onetrainer_updates(rwheel, vendors):
    vendors.pypi.add(Wheel("scenedetect", "0.7", ["click"]), Wheel("click", "8.0"))
    rwheel.write("requirements-global.txt", f"scenedetect==0.7 # video\n-e {git_project(rwheel, 'mgds')}\n")
    rwheel.write(
        "requirements-rocm.txt",
        f'--extra-index-url {PYTORCH_ROCM}\ntorch==2.12.0+rocm7.2; sys_platform == "linux"\n'
        "torchvision==0.27.0+rocm7.2\n",
    )
    rwheel("shim", "install", "--python", rwheel.venv.python)
    update = "pip install --upgrade --upgrade-strategy eager -r requirements-global.txt -r requirements-rocm.txt"
    rwheel.run(rwheel.venv.python, "-m", *update.split())
    before = rwheel.venv.installed()
    vendors.pypi.add(Wheel("click", "8.1"))
    rwheel.run(rwheel.venv.python, "-m", *update.split())
    assert before["torch"] == "2.12.0+rocm7.2" and "mgds" in before
    assert rwheel.venv.installed() == {**before, "click": "8.1"}


@pytest.mark.parametrize(
    "torch_command", [f"pip install torch --extra-index-url {PYTORCH_ROCM}", "rwheel install torch --gpu auto"]
)
def test_forge_starts_for_the_first_time(rwheel, vendors, torch_command):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as github:
        for file, text in github_project("clip").items():
            github.writestr(f"CLIP-d50d76d/{file}", text)
    clip = vendors.serve("https://github.com/openai/CLIP/archive/d50d76d.zip", archive.getvalue(), "application/zip")
    rwheel.write("requirements_versions.txt", "torch\ntorchsde==0.2.6\nnumpy==1.26.4\n")
    rwheel.env["PIP_IGNORE_INSTALLED"] = "0"
    rwheel("shim", "install", "--python", rwheel.venv.python)

    rwheel.run(rwheel.venv.python, "-m", *torch_command.split())
    torch = rwheel.python("import torch; assert torch.version.hip; print(torch.__version__)")
    rwheel.run(rwheel.venv.python, "-m", "pip", "install", clip, "--prefer-binary")
    rwheel.run(rwheel.venv.python, "-m", "pip", "install", "-r", "requirements_versions.txt", "--prefer-binary")
    assert rwheel.python("import clip, torchsde, torch; print(torch.__version__)") == torch
    assert torch_downloads(vendors) == {torch}
