"""An application supplies what its packages lack, and its plug-ins share one environment."""

import re
import shlex
import shutil
import tomllib

import pytest
from drift import package, publish_hub
from harness import Venv

from fixtures.replica import Wheel


@pytest.fixture
def pip(rwheel):
    """Runs the shim as ComfyUI-Manager does, in a node's folder."""
    rwheel("shim", "install", "--python", rwheel.venv.python)

    def run(node, *words, **how):
        folder = rwheel.cwd / "custom_nodes" / node
        folder.mkdir(parents=True, exist_ok=True)
        return rwheel.run(rwheel.venv.python, "-m", "pip", "install", *words, cwd=folder, **how)

    return run


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from torchvision.functional_tensor import rgb_to_grayscale", "torchvision.functional_tensor"),
        ("import torchaudio\ntorchaudio.list_audio_backends()", "list_audio_backends"),
    ],
)
def test_a_name_that_the_torch_set_has_dropped_is_the_applications_to_supply(rwheel, vendors, pip, source, name):
    vendors.pypi.add(Wheel("einops"), package("basicsr", "1.4.2", source, ["torchvision", "torchaudio"]))
    rwheel("install", "torchvision", "torchaudio")
    before = rwheel.venv.installed()
    told = pip("node", "-r", rwheel.write("node.txt", "einops\nbasicsr==1.4.2")).err
    assert f"basicsr needs {name}" in told and "Trying" not in told
    assert rwheel.venv.installed() == before | {"einops": "1.0", "basicsr": "1.4.2"}


@pytest.mark.parametrize("comfy", ["", "raise SystemExit('needs its arguments')"], ids=["loads", "does-not-start"])
def test_a_package_may_import_the_applications_own_modules(rwheel, pypi, comfy):
    pypi.add(package("manager", "1.0", "import comfy.options"), Wheel("comfy"))
    rwheel.write("ComfyUI/comfy/options.py", comfy)
    rwheel.write("ComfyUI/manager.py", "raise SystemExit('this must not hide the package')")
    rwheel.write("ComfyUI/manager_requirements.txt", "manager")
    told = rwheel("install", "-r", "manager_requirements.txt", cwd=rwheel.cwd / "ComfyUI").err
    assert "warning" not in told and ("Verified 1 import" in told) == (not comfy)
    assert "no problems" in rwheel("doctor", cwd=rwheel.home).out
    assert rwheel.venv.installed() == {"manager": "1.0"}
    assert not list(rwheel.cwd.rglob("__pycache__"))


def test_drift_behind_the_applications_module_is_repaired(rwheel, pypi):
    publish_hub(pypi)
    pypi.add(package("manager", "1.0", "import comfy\nfrom hub import HfFolder", ["hub"]))
    rwheel.write("comfy/__init__.py", "")
    assert rwheel("install", "manager", "--json").installs["hub"] == "0.36.2"


@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_a_refusal_under_a_shim_names_a_command_that_works(rwheel, pypi, pip, tool):
    pypi.add(package("broken", "1.0", "1 / 0"))
    told = rwheel.run(rwheel.venv.python, "-m", *tool, "install", "broken>0.1", code=3).err
    folder, command = re.search(r"to install it anyway, run this in (.*?): (.*)", told).groups()
    rwheel.run(*shlex.split(command), cwd=folder)
    assert "broken" in rwheel.venv.installed()


@pytest.fixture
def libraries(pypi):
    pypi.add(*(Wheel("numpy", version) for version in ("1.26.4", "2.4.0")))
    pypi.add(*(Wheel("transformers", version) for version in ("4.57.3", "5.3.0")))
    pypi.add(Wheel("opencv", "4.11", ["numpy"]), Wheel("opencv", "4.13", ["numpy>=2"]))
    pypi.add(Wheel("mediapipe", "1.0", ["opencv"]), Wheel("tts", "1.0", ["transformers==4.57.3"]))


def test_an_earlier_request_that_cannot_hold_is_named_with_its_owner(rwheel, libraries, pip):
    pip("first", "transformers>=5.3.0")
    told = pip("second", "tts").err
    assert re.search(r"earlier request `transformers>=5.3.0`, from .*custom_nodes/first, no longer holds", told)
    assert "tts 1.0 requires transformers==4.57.3" in told
    assert rwheel.venv.installed()["transformers"] == "4.57.3"
    assert "custom_nodes/first; it is not met" in rwheel("why", "transformers").out


@pytest.mark.parametrize("node", ["first", "second"])
def test_an_earlier_request_holds_where_it_can(rwheel, libraries, pip, node):
    pip("first", "numpy<2")
    pip(node, "numpy")
    pip(node, "mediapipe")
    assert (rwheel.venv.installed()["numpy"], rwheel.venv.installed()["opencv"]) == ("1.26.4", "4.11")
    assert re.search(r"not newer because you asked for numpy<2 .*custom_nodes/first", rwheel("why", "numpy").out)
    assert "custom_nodes/first" in rwheel("history").out


@pytest.mark.parametrize("how", ["bounds", "upgrade", "edited-file", "own-file", "node-removed", "lock"])
def test_a_request_ends_when_its_owner_says_otherwise(rwheel, libraries, pip, how):
    file = rwheel.write("custom_nodes/first/requirements.txt", "numpy<2")
    if how == "lock":
        rwheel("lock", "-r", file)
    pip(
        "first",
        *{"bounds": ["numpy<2"], "upgrade": ["numpy<2"], "lock": ["-r", "../../pylock.toml"]}.get(how, ["-r", file]),
    )
    if how == "edited-file":
        file.write_text("transformers")
        pip("first", "-r", file)
    elif how == "node-removed":
        shutil.rmtree(file.parent)
    node = "first" if how in ("bounds", "upgrade", "own-file") else "second"
    assert "earlier request" not in pip(node, *(["numpy>=2"] if how == "bounds" else ["-U", "numpy"])).err
    assert rwheel.venv.installed()["numpy"] == "2.4.0"


def test_undo_takes_back_all_of_one_node_whatever_came_after(rwheel, pypi, libraries, pip):
    pypi.add(*(Wheel(f"part{number}") for number in range(12)))
    pip("base", "numpy")
    before = rwheel.venv.snapshot()
    for line in ("numpy<2", "transformers<5", "transformers>5", "mediapipe"):
        pip("first", line)
    for number in range(12):
        pip("second", f"part{number}")
    parts = {f"part{number}": "1.0" for number in range(12)}

    plan = rwheel("undo", "custom_nodes/first", "--dry-run", "--json").json
    done = rwheel("undo", "custom_nodes/first/", "--json").json
    assert (done["install"], done["remove"]) == (plan["install"], plan["remove"])
    assert rwheel.venv.installed() == parts | {"numpy": "2.4.0"}
    assert "first" not in rwheel("why", "numpy").out.partition("History")[0]
    rwheel("undo", "second")
    assert rwheel.venv.snapshot() == before
    assert "nothing here came from" in rwheel("undo", "second", code=1).err


@pytest.mark.parametrize("line", ["numpy>=2", "numpy", "opencv<4.12"])
def test_undo_leaves_a_node_that_another_has_built_on(rwheel, libraries, pip, line):
    pip("first", "numpy<2")
    pip("first", "transformers")
    pip("second", line)
    before = rwheel.venv.snapshot()
    assert re.search("second|opencv", rwheel("undo", "first", code=1).err)
    assert rwheel.venv.snapshot() == before
    rwheel("undo", "second")
    rwheel("undo", "first")
    assert rwheel.venv.installed() == {}


@pytest.mark.parametrize("file", ["pylock.toml", "pinned.txt"])
def test_lock_alone_locks_the_environment_as_it_works(rwheel, vendors, libraries, file):
    publish_hub(vendors.pypi)
    private = vendors.index("https://wheels.example/simple").add(Wheel("private"))
    rwheel.use_machine("rx-7900-xtx")
    rwheel("install", "torch==2.13.0", "diffuser", "numpy<2", "opencv-python", "opencv-contrib-python")
    # That is older than torch allows, which only a pylock file can record.
    rwheel("install", "private", "--extra-index-url", private.url, *["setuptools==69.5.1"] * file.endswith(".toml"))
    rwheel.pip("install", Wheel("by-pip").write(rwheel.cwd))
    vendors.pypi.add(Wheel("filelock", "9.0"))
    rwheel("lock", "-o", file)
    if file.endswith(".toml"):
        assert len(tomllib.loads((rwheel.cwd / file).read_text())["packages"]) == len(rwheel("freeze").out.splitlines())

    frozen = rwheel("freeze").out
    rwheel.venv = Venv(rwheel.folder / "copy").create()
    rwheel("sync", file, env={"VIRTUAL_ENV": rwheel.venv.path})
    assert rwheel("freeze", "--python", rwheel.venv.path).out == frozen


def test_undo_takes_back_a_request_that_changed_nothing_itself(rwheel, libraries):
    rwheel("install", "numpy", "-c", rwheel.write("old.txt", "numpy<2"))
    rwheel("install", "numpy<2", "transformers")
    rwheel("undo")
    assert rwheel("install", "opencv>=4.13", "--json").err.count("earlier request") == 0
