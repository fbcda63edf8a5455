"""`setup` takes the files of requirements that the application's own installer would."""

import shlex

import pytest
from comfyui import IDLE, set_up
from harness import Venv, bundled_python
from projects import commit_all, git, project
from start_commands import FORGE, start_lines, write_files

from fixtures.replica import Wheel, amd, pytorch

GITHUB = "https://github.com/example/releases/download/v1/"


def cuda_file(toolkit):
    libraries = f"nvidia-nvcomp-{toolkit[:4]}==5.3\nnvidia-ml-py\n"
    return f"--extra-index-url {pytorch.ROOT}{toolkit}\ntorch==2.12.0+{toolkit}\n{libraries}"


@pytest.fixture
def one_trainer(rwheel, vendors):
    libraries = (Wheel(f"nvidia-nvcomp-{major}", "5.3") for major in ("cu12", "cu13"))
    vendors.pypi.add(Wheel("pip"), Wheel("nvidia-ml-py"), *libraries)
    files = {"scripts/train_ui.py": "", "requirements-global.txt": "", "requirements-cuda.txt": cuda_file("cu130")}
    write_files(rwheel.cwd, files | {"requirements-cuda-legacy.txt": cuda_file("cu126")})
    return Venv(rwheel.cwd / "venv").create()


@pytest.mark.parametrize(
    ("machine", "gpus", "flags", "toolkit"),
    [
        ("rtx-4090", "sm_89", [], "cu130"),
        ("gtx-1060", "sm_61", [], "cu126"),
        ("rtx-3060-old-driver", "sm_86", [], "cu126"),
        ("rtx-4090", "sm_89", ["--gpu", "cu126"], "cu126"),
    ],
)
def test_the_file_for_the_cards_toolkit_is_taken(rwheel, one_trainer, machine, gpus, flags, toolkit):
    rwheel.use_machine(machine, gpus)
    set_up(rwheel, *flags)
    installed = one_trainer.installed()
    assert installed["torch"] == f"2.12.0+{toolkit}"
    assert [name for name in installed if "nvcomp" in name] == [f"nvidia-nvcomp-{toolkit[:4]}"]


def test_retargeting_drops_the_libraries_of_the_other_major_version(rwheel, one_trainer):
    rwheel.use_machine("gtx-1060", "sm_61")
    (rwheel.cwd / "requirements-cuda-legacy.txt").unlink()
    set_up(rwheel)
    installed = one_trainer.installed()
    assert installed["torch"] == "2.12.0+cu126" and "nvidia-ml-py" in installed
    assert not [name for name in installed if name.endswith("-cu13")]

    plan = rwheel.plan("-r", "requirements-cuda.txt", "--retarget", "--gpu", "gfx1100").installs
    assert [name for name in plan if name.startswith("nvidia")] == ["nvidia-ml-py"]


@pytest.fixture
def textgen(rwheel, vendors):
    """Returns the wheels of llama.cpp, by the file that names each."""
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    vendors.pypi.add(Wheel("pip"), Wheel("gradio"), Wheel("markdown"), Wheel("transformers"))
    builds = {
        "amd": Wheel("llama_cpp_binaries", "0.124+rocm7.2"),
        "vulkan": Wheel("llama_cpp_binaries", "0.124+vulkan"),
    }
    files = {"server.py": "", "one_click.py": "", "requirements/full/requirements_amd.txt": "gradio\ntransformers"}
    files["requirements/portable/requirements_nowheels.txt"] = "gradio\nmarkdown\n"
    for name, wheel in builds.items():
        url = vendors.serve(GITHUB + wheel.filename, wheel)
        files[f"requirements/portable/requirements_{name}.txt"] = f"gradio\nmarkdown\n{url}\n"
    write_files(rwheel.cwd, files)
    return builds


@pytest.mark.parametrize("build", [None, "vulkan"])
def test_a_venv_without_torch_gets_the_portable_requirements(rwheel, pypi, textgen, build):
    rwheel.venv = Venv(rwheel.cwd / "venv").create()
    rwheel.pip_install(pypi, "gradio==1.0")
    if build:
        rwheel.pip("install", textgen[build].write(rwheel.folder))
    assert set_up(rwheel).endswith("server.py --portable\n")
    llama = textgen[build or "amd"].version
    assert rwheel.venv.installed() == {"gradio": "1.0", "markdown": "1.0", "llama-cpp-binaries": llama}


def test_a_new_environment_gets_the_full_ones_and_their_python(rwheel, textgen):
    screen = rwheel("setup", "--dry-run", "-v", env={"UV_PYTHON_DOWNLOADS": "automatic"}, code=None).out
    assert "(new), with Python 3.13" in screen and "install torch" in screen and "transformers" in screen


def test_the_packaged_build_is_recognised(rwheel):
    write_files(rwheel.cwd, {"app/server.py": "", "textgen": "#!/bin/sh\necho started"})
    (rwheel.cwd / "textgen").chmod(0o755)
    bundled_python(rwheel.cwd / "app" / "portable_env")
    screen = set_up(rwheel)
    assert "Application:  text-generation-webui" in screen and "torch" not in screen
    assert rwheel.run("/bin/sh", "-c", *start_lines(screen)).out == "started\n"


@pytest.mark.parametrize("file", ["requirements.txt", "pyproject.toml"])
def test_a_submodule_that_was_not_fetched_is_named_with_its_command(rwheel, builds, file):
    local = ("-c", "protocol.file.allow=always")
    library = commit_all(rwheel, project("library"), "../library")
    declared = '[project]\nname = "gui"\nversion = "1"\ndependencies = ["library"]\n'
    declared += '[tool.uv.sources]\nlibrary = { path = "sd-scripts" }\n'
    gui = commit_all(
        rwheel, {"kohya_gui.py": "", file: declared if file.endswith("toml") else "-e ./sd-scripts"}, "../gui"
    )
    git(rwheel, gui, *local, "submodule", "add", library, "sd-scripts")
    git(rwheel, gui, "commit", "-m", "library")
    git(rwheel, rwheel.cwd, "clone", gui, ".")

    told = rwheel("setup", "--yes", code=2).err
    assert "sd-scripts is a git submodule" in told and f"` in {rwheel.cwd}" in told
    git(rwheel, rwheel.cwd, *local, *shlex.split(told.rpartition("run `git")[2].partition("`")[0]))
    set_up(rwheel)
    assert "library" in Venv(rwheel.cwd / ".venv").installed()


def test_an_editable_from_git_is_installed_again_only_when_its_pin_moves(rwheel, builds):
    for value in ("1", "2"):
        library = commit_all(rwheel, project("library", code=f"value = {value}"), "../library").resolve()
        commit = git(rwheel, library, "rev-parse", "--short", "HEAD")
        rwheel.write("requirements.txt", f"-e git+{library.as_uri()}@{commit}#egg=library")
        set_up(rwheel)
        assert IDLE in rwheel("setup").out
        assert (
            rwheel.run(rwheel.cwd / ".venv/bin/python", "-Bc", "import library; print(library.value)").out[0] == value
        )


def test_a_node_that_imports_torchaudio_gets_that_of_the_torch_set(rwheel, vendors, comfy):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    rwheel.write("requirements.txt", "core\ntorch")
    rwheel("install", "-r", "requirements.txt", "--python", "venv")
    before = rwheel.venv.installed()
    comfy("Audio", None, "import torchaudio")
    set_up(rwheel)
    assert rwheel.venv.installed() == before | {"torchaudio": "2.11.0.3+rocm10.1.0"}


def test_a_first_setup_supplies_it_too(rwheel, vendors, comfy):
    rwheel.write("requirements.txt", "core\ntorch")
    comfy("Audio", None, "import torchaudio")
    set_up(rwheel)
    assert "torchaudio" in rwheel.venv.installed()


@pytest.mark.parametrize(("is_later", "torch"), [(False, "2.14.0+rocm10.1.0"), (True, "2.14.0+rocm10.2.0")])
def test_forge_gets_a_radeons_newest_torch_for_its_python(rwheel, vendors, is_later, torch):
    if is_later:
        amd.complete_stable(vendors)
    rwheel.use_machine("rx-6700-xt")
    vendors.pypi.add(Wheel("pip"), Wheel("core"))
    write_files(rwheel.cwd, FORGE)
    screen = rwheel("setup", "--dry-run", env={"UV_PYTHON_DOWNLOADS": "automatic"}, code=None).out
    assert "with Python 3.10" in screen and f"install torch {torch}" in screen


def test_a_plain_request_gets_the_newest_of_amds_whole_sets(rwheel, vendors):
    amd.complete_stable(vendors)
    installs = rwheel.plan("torch", "torchvision", "torchaudio", "--gpu", "gfx1201").installs
    versions = [installs[name] for name in ("torch", "torchvision", "torchaudio")]
    assert versions == ["2.15.0+rocm10.2.0", "0.29.2+rocm10.2.0", "2.11.1+rocm10.2.0"]
