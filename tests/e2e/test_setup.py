"""`setup` recognises a folder, shows a plan, asks once, and leaves an application that starts."""

import json
import shutil

import pytest
from comfyui import IDLE, set_up, write_comfyui, write_node
from harness import BINARY, Venv
from projects import project
from shims import REAL_UV, launcher_uv
from terminal import Terminal

from fixtures.replica import Sdist, Wheel
from fixtures.replica.indexes import Style


def hub(version, names):
    return Wheel("hub", version, files={"hub/__init__.py": "".join(f"{name} = 1\n" for name in names)})


def test_a_clone_gets_an_environment_a_torch_for_its_card_and_the_shim(rwheel, vendors):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    write_comfyui(rwheel.cwd / "Comfy UI")
    active = rwheel.venv.snapshot()
    plan = rwheel("setup", "Comfy UI").out
    assert all(part in plan for part in ("RX 9070", "ComfyUI", "venv (new)", "+rocm", "KiB", "add --yes"))
    assert len(plan.splitlines()) <= 24
    venv = Venv(rwheel.cwd / "Comfy UI" / "venv")
    assert not venv.path.exists()

    assert set_up(rwheel, "Comfy UI").endswith("Comfy UI' && venv/bin/python main.py\n")
    assert "+rocm" in venv.installed()["torch"]
    rwheel.run(venv.python, "main.py", cwd=venv.path.parent)
    assert "rwheel" in rwheel.run(venv.python, "-m", "pip", "--version").out
    assert rwheel.venv.snapshot() == active


def test_three_kinds_of_damage_are_mended_in_one_change_that_undo_takes_back(rwheel, vendors, pypi):
    write_comfyui(rwheel.cwd)
    rwheel.venv = Venv(rwheel.cwd / "venv").create()
    rwheel.env["VIRTUAL_ENV"] = rwheel.venv.path
    rwheel("install", "torch", "torchvision", "--gpu", "cpu")
    shutil.rmtree(rwheel.venv.path / ".rwheel")
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    opencvs = [
        Wheel(name, "9.0", files={"cv2/__init__.py": f"flavour = {name!r}"})
        for name in ("opencv-python", "opencv-python-headless")
    ]
    pypi.add(
        *opencvs,
        hub("1.0", ["old"]),
        hub("2.0", []),
        Wheel("painter", requires=["hub"], files={"painter.py": "from hub import old"}),
    )
    rwheel.pip_install(pypi, "opencv-python==9.0", "opencv-python-headless==9.0", "hub==2.0", "painter==1.0")
    write_node(rwheel.cwd, "Video", "opencv-python", "import cv2")
    write_node(rwheel.cwd, "Paint", "painter\nopencv-python-headless", "import painter")
    before = rwheel.venv.installed()

    screen = set_up(rwheel)
    for part in (
        "2 custom nodes",
        "cannot use gfx1201",
        "overwrite each other",
        "painter 1.0 does not import",
        "is ready",
    ):
        assert part in screen
    assert (
        rwheel.python("import torch, painter, cv2; print(cv2.flavour, 'rocm' in torch.__version__)")
        == "opencv-python True"
    )
    assert len(rwheel("history", "--json").json["history"]) == 1
    rwheel("undo", "--python", "venv")
    assert rwheel.venv.installed() == before


def test_a_fault_that_another_hid_is_cured_in_the_same_run(rwheel, comfy, pypi):
    painter = Wheel("painter", requires=["hub", "lib"], files={"painter.py": "import lib\nfrom hub import old"})
    pypi.add(hub("1.0", ["old"]), hub("2.0", []), painter)
    comfy("Paint", "painter", "import painter")
    rwheel.pip_install(pypi, "hub==2.0", "painter==1.0", "lib==2.0")
    (rwheel.venv.site / "lib" / "__init__.py").write_text("1 / 0")
    set_up(rwheel)
    assert rwheel.venv.installed()["hub"] == "1.0"


def test_a_name_that_a_node_itself_imports_is_brought_back(rwheel, comfy, pypi):
    pypi.add(hub("1.0", ["old"]), hub("1.1", ["old"]), hub("2.0", []))
    comfy("Loader", "hub", "from .parts.load import *", parts__load="import os\nfrom hub import old")
    rwheel.pip_install(pypi, "hub==2.0", "core==1.0")
    screen = set_up(rwheel)
    assert (
        "Loader cannot load with hub 2.0: ImportError: cannot import name 'old' from 'hub' (parts/load.py:2)" in screen
    )
    assert rwheel.venv.installed()["hub"] == "1.1"


def test_so_it_is_in_a_new_environment(rwheel, comfy, pypi):
    pypi.add(hub("1.0", ["old"]), hub("2.0", []))
    comfy("Loader", "hub", "from hub import old")
    shutil.rmtree(rwheel.venv.path)
    assert "hub 2.0 lacks old, which Loader needs" in rwheel("setup", "-y").err
    assert rwheel.venv.installed()["hub"] == "1.0"


def test_what_no_version_cures_is_named_and_not_sought_again(rwheel, comfy, pypi):
    comfy("Lost", "lib", "from lib import never")
    comfy("Unlisted", None, "import json\nimport stranger")
    pypi.add(Wheel("stranger"))
    left = set_up(rwheel, code=1).split("What is still wrong")[1]
    assert "Lost cannot load with lib 2.0" in left
    assert "Unlisted imports stranger, which nothing here supplies and it does not list (__init__.py:2)" in left
    assert rwheel.venv.installed() == {"core": "1.0", "lib": "2.0"}


def test_a_module_that_the_catalogue_knows_is_supplied(rwheel, comfy, pypi):
    pypi.add(Wheel("six"))
    comfy("Old", None, "import six")
    set_up(rwheel)
    assert "six" in rwheel.venv.installed()


def test_nodes_are_read_and_never_run_and_only_sure_imports_count(rwheel, comfy):
    code = """
import sys, comfy.utils, nodes
open(__file__ + ".ran", "w")
try:
    import optional
except ImportError:
    pass
if sys.platform == "never":
    import foreign
def later():
    import lazy
sys.path.append("modules")
import own.part
try:
    import needed
except Exception as error:
    raise error
"""
    node = comfy("Busy", None, code, modules__own__part="import deep", unused="import unused_need")
    comfy("Broken", None, "def (")
    comfy("Off.disabled", "absent-package", "import absent")
    (rwheel.cwd / "custom_nodes" / "single.py").write_text("import lone")
    (application,) = rwheel("setup", "--yes", "--json", code=1).json["applications"]
    assert [it["text"].split(",")[0] for it in application["left"]] == [
        "Broken loads `__init__.py`",
        "Busy imports needed",
        "single.py imports lone",
    ]
    (node / "__init__.py").write_text(code.replace("import needed", "pass"))
    assert "Busy imports deep" in rwheel("setup", code=1).out
    assert not list(node.glob("*.ran"))


@pytest.mark.parametrize(
    ("installed", "loser"),
    [
        ("1.0", "New asks for `lib>=2`, which conflicts with Old (`lib<2`)"),
        ("2.0", "Old asks for `lib<2`, which conflicts with New (`lib>=2`)"),
    ],
)
def test_of_two_nodes_in_conflict_the_one_that_works_stays(rwheel, comfy, pypi, installed, loser):
    comfy("New", "lib>=2")
    comfy("Old", "lib<2")
    rwheel.pip_install(pypi, f"lib=={installed}")
    assert loser in set_up(rwheel)
    assert rwheel.venv.installed()["lib"] == installed


def test_a_conflict_through_a_dependency_names_both_nodes(rwheel, comfy, pypi):
    pypi.add(Wheel("user", requires=["lib>=2"]))
    comfy("A", "lib<2")
    comfy("B", "user")
    assert "B asks for `user`, which conflicts with A (`lib<2`)" in set_up(rwheel, code=1)


def test_no_node_breaks_the_application_or_an_installed_package(rwheel, comfy, pypi):
    pypi.add(Wheel("core", "2.0"), Wheel("mine", requires=["lib>=2"]))
    rwheel.write("requirements.txt", "core>=2")
    rwheel.pip_install(pypi, "mine==1.0", "lib==2.0")
    comfy("Old", "core<2\nlib<2")
    screen = set_up(rwheel)
    assert "conflicts with ComfyUI (`core>=2`)" in screen
    assert "the installed mine 1.0 (`lib>=2`)" in screen
    assert rwheel.venv.installed() == {"core": "2.0", "lib": "2.0", "mine": "1.0"}


def test_no_node_replaces_a_working_torch(rwheel, vendors):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    write_comfyui(rwheel.cwd)
    set_up(rwheel)
    venv = Venv(rwheel.cwd / "venv")
    before = venv.installed()
    write_node(rwheel.cwd, "Old", "--index-url https://download.pytorch.org/whl/cu128\ntorch<2.13")
    assert f"conflicts with the installed torch {before['torch']}" in rwheel("setup", "--yes").out
    assert venv.installed() == before


def test_a_line_that_cannot_be_had_costs_only_itself(rwheel, comfy, pypi, builds):
    crash = Wheel("crash", files={"crash.py": "import os; os.abort()"})
    source = Sdist(
        "unbuilt", files=project("unbuilt", setup="raise SystemExit('no compiler')"), headers=["Metadata-Version: 2.2"]
    )
    pypi.add(crash, source, Wheel("wrapper", requires=["crash"]))
    comfy("A", "wrapper\nlib\nunbuilt\nunknown")
    comfy("B", "git+file:///nowhere/repository")
    comfy("C", "lib ==== 2")
    left = rwheel("setup", "--yes", code=1).out.split("What is still wrong")[1]
    assert all(part in left for part in ("`wrapper`", "`unbuilt`", "`unknown`", "B asks for", "requirements of C"))
    assert rwheel.venv.installed() == {"core": "1.0", "lib": "2.0"}


def test_a_node_does_not_hold_back_what_the_application_needs(rwheel, comfy, pypi):
    pypi.add(hub("1.0", ["old"]), hub("2.0", []))
    rwheel.pip_install(pypi, "hub==1.0")
    rwheel.write("requirements.txt", "core\nhub>=2")
    comfy("Loader", None, "from hub import old")
    assert "Loader cannot load with hub 2.0" in set_up(rwheel, code=1)
    assert rwheel.venv.installed()["hub"] == "2.0"


def test_a_nodes_limits_hold_for_later_installs(rwheel, comfy):
    comfy("Old", "lib<2")
    set_up(rwheel)
    assert "Old/requirements.txt" in rwheel("why", "lib", "--python", "venv").out


def test_a_patch_that_works_is_left_and_one_that_breaks_is_not(rwheel, comfy, pypi):
    rwheel.pip_install(pypi, "core==1.0", "lib==2.0")
    (rwheel.venv.site / "core" / "__init__.py").write_text("patched = True")
    (rwheel.venv.site / "lib" / "__init__.py").write_text("1 / 0")
    set_up(rwheel)
    assert rwheel.python("import core, lib; print(core.patched)") == "True"


def test_a_broken_package_counts_only_if_something_lists_or_imports_it(rwheel, comfy, pypi):
    pypi.add(Wheel("sound", files={"sound.py": "raise OSError('PortAudio library not found')"}))
    rwheel.pip_install(pypi, "sound==1.0")
    assert "sound" not in set_up(rwheel)
    comfy("Player", None, "import sound")
    assert "sound 1.0 does not import" in rwheel("setup", code=1).out


def test_what_failed_its_check_is_not_tried_again(rwheel, comfy, pypi):
    stray = Wheel("stray", requires=["lib"], files={"stray.py": "from lib import never"})
    pypi.add(stray, Wheel("crash", files={"crash.py": "import os; os.abort()"}))
    rwheel.pip_install(pypi, "stray==1.0", "lib==2.0")
    comfy("A", "crash")
    assert "A asks for `crash`" in set_up(rwheel, code=1)

    pypi.add(Wheel("crash", "2.0"))
    rwheel.write("requirements.txt", "core\ncrash")
    rwheel("setup", "--yes", "--refresh")
    assert rwheel.venv.installed()["crash"] == "2.0"
    assert IDLE in rwheel("setup", "--yes").out


def test_a_folder_inside_a_project_is_not_that_project(rwheel):
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["lib"]\n')
    rwheel.write("part/pyproject.toml", "[tool.ruff]\n")
    assert "found nothing to set up" in rwheel("setup", "part", "--yes", code=1).err


def test_requirements_without_a_solution_change_nothing(rwheel, comfy):
    rwheel.write("requirements.txt", "core\nlib>5")
    before = rwheel.venv.snapshot()
    assert "lib>5" in rwheel("setup", "--yes", code=1).err
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize(
    ("keys", "status", "goes_ahead"),
    [
        (["y\n"], 0, True),
        ([" YES \n"], 0, True),
        (["n\n"], 1, False),
        (["\n", "what\n", "y\n"], 0, True),
        (["\x04"], 1, False),
        (["\x03"], 130, False),
    ],
    ids=["y", "yes", "no", "no-answer", "ctrl-d", "ctrl-c"],
)
def test_the_question_and_its_answers(rwheel, comfy, keys, status, goes_ahead):
    before = rwheel.venv.snapshot()
    terminal = Terminal([BINARY, "setup"], rwheel.variables(), rwheel.cwd)
    for number, key in enumerate(keys, 1):
        terminal.wait_for("Go ahead? [y/n]", number)
        assert "add core" in terminal.text
        assert rwheel.venv.snapshot() == before
        terminal.type(key)
    assert terminal.finish() == status
    assert terminal.text.count("Go ahead?") == len(keys)
    assert (rwheel.venv.snapshot() != before) == goes_ahead == ("To start ComfyUI" in terminal.text)


@pytest.mark.parametrize("flags", [["--yes"], ["--dry-run"], ["--json"]])
def test_these_never_ask(rwheel, comfy, flags):
    terminal = Terminal([BINARY, "setup", *flags], rwheel.variables(), rwheel.cwd)
    assert terminal.finish() == (0 if flags == ["--yes"] else 1)
    assert bool(rwheel.venv.installed()) == (flags == ["--yes"])


def test_a_yes_through_a_pipe_is_no_consent_and_a_dry_run_outranks_yes(rwheel, comfy):
    before = rwheel.venv.snapshot()
    rwheel("setup", input="y\n", code=1)
    assert rwheel("setup", "--yes", "--dry-run", "--json", code=1).json["applied"] is False
    assert rwheel.venv.snapshot() == before


def test_on_a_terminal_bare_rwheel_prints_help(rwheel, comfy):
    terminal = Terminal([BINARY], rwheel.variables(), rwheel.cwd)
    assert terminal.finish() == 2
    assert "Usage: rwheel COMMAND" in terminal.text


@pytest.mark.parametrize(
    ("name", "files", "start"),
    [
        ("SD.Next", "launch.py installer.py webui.py webui.sh", "python launch.py"),
        ("Forge", "launch.py webui.py modules_forge requirements_versions.txt webui.sh", "python launch.py"),
        ("Forge Classic", "launch.py modules_forge requirements.txt", "python launch.py"),
        ("AUTOMATIC1111", "launch.py webui.py requirements_versions.txt webui.sh", "python launch.py"),
        ("OneTrainer", "requirements-global.txt scripts/train_ui.py", "scripts/train_ui.py"),
        ("kohya_ss", "kohya_gui.py gui.sh", "gui.sh"),
        ("text-generation-webui", "server.py one_click.py requirements/full/requirements_amd.txt", "python server.py"),
        ("project", "requirements.txt app.py", "python app.py"),
    ],
)
def test_each_kind_of_application_is_recognised(rwheel, vendors, pypi, name, files, start):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    pypi.add(Wheel("pip"))
    for file in files.split():
        rwheel.write(file, "torch\n" if file.endswith(".txt") else "")
    venv = Venv(rwheel.cwd / "venv").create()
    screen = rwheel("setup", "--yes").out
    assert f"Application:  {name}\n" in screen
    assert screen.endswith(f"{start}\n")
    assert "+rocm" in venv.installed()["torch"]


def test_the_file_for_the_card_is_taken_and_its_pin_is_retargeted(rwheel, vendors, pypi):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    pypi.add(Wheel("pip"), Wheel("for-amd"))
    rwheel.write("scripts/train_ui.py", "")
    rwheel.write(
        "requirements-global.txt", "--extra-index-url https://download.pytorch.org/whl/cu128\ntorch==2.9.1+cu128"
    )
    rwheel.write("requirements-rocm.txt", "for-amd")
    rwheel.write("requirements-cuda.txt", "for-nvidia")
    set_up(rwheel)
    installed = Venv(rwheel.cwd / "venv").installed()
    assert "for-amd" in installed
    assert "rocm" in installed["torch"]


def test_a_uv_project_follows_its_lock_and_keeps_what_else_is_there(rwheel, replica):
    index = replica.index("https://own.example/simple", Style())
    index.add(Wheel("lib"), Wheel("mine"))
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["lib"]\n')
    rwheel.write("requirements.txt", "unknown")
    rwheel.env.update(UV_CACHE_DIR=rwheel.folder / "uv-cache", UV_DEFAULT_INDEX=replica.local(index.url))
    rwheel.run(REAL_UV, "lock")
    index.add(Wheel("lib", "2.0"))
    set_up(rwheel)
    rwheel("install", "mine", "--python", ".venv")
    assert IDLE in rwheel("setup", "--yes").out
    assert Venv(rwheel.cwd / ".venv").installed() == {"lib": "1.0", "mine": "1.0"}
    (Venv(rwheel.cwd / ".venv").site / "~ine").mkdir()
    screen = rwheel("setup", "--yes", code=1).out
    assert IDLE in screen
    assert "rwheel doctor --fix" in screen


def test_stability_matrix_gets_every_package_mended_and_its_uv_replaced(rwheel, pypi):
    pypi.add(Wheel("core"))
    data = rwheel.cwd / "Data"
    (data / "Assets" / "uv").mkdir(parents=True)
    uv = shutil.move(launcher_uv(rwheel), data / "Assets" / "uv")
    for name, needs in (("Bad", "unknown"), ("ComfyUI", "core"), ("Not installed", "core")):
        write_comfyui(data / "Packages" / name, needs, "")
    venvs = [Venv(data / "Packages" / name / "venv").create() for name in ("Bad", "ComfyUI")]
    assert "unknown" in rwheel("setup", code=1).err
    assert "unknown" in rwheel("setup", "--yes", code=1).err
    assert [venv.installed() for venv in venvs] == [{}, {"core": "1.0"}]
    assert not (data / "Packages" / "Not installed" / "venv").exists()
    assert "rwheel" in rwheel.run(uv, "--version").out
    assert json.loads((data / "Assets/uv/uv.rwheel.json").read_text())["settings"]["retarget"] == "true"

    shutil.rmtree(data / "Packages" / "Bad")
    assert IDLE in rwheel("setup", "--yes").out
    (data / "Assets/uv/uv").unlink()
    shutil.copy(REAL_UV, uv)
    set_up(rwheel)
    assert "rwheel" in rwheel.run(uv, "--version").out


def test_another_environment_can_be_named(rwheel, pypi):
    pypi.add(Wheel("lib"))
    rwheel.write("requirements.txt", "lib")
    set_up(rwheel, "--python", rwheel.venv.path)
    assert rwheel.venv.installed() == {"lib": "1.0"}
    assert not (rwheel.cwd / ".venv").exists()


def test_a_folder_with_nothing_to_set_up_is_left_alone(rwheel):
    rwheel.write("pyproject.toml", "[tool.ruff]\n")
    assert "found nothing to set up" in rwheel("setup", "--yes", code=1).err
    assert "there is no folder `absent`" in rwheel("setup", "absent", code=2).err
    assert [path.name for path in rwheel.cwd.iterdir()] == ["pyproject.toml"]
