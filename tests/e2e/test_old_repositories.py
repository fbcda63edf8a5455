"""What `setup` and `run` make of a repository that was written for another time and another card."""

import pytest
from comfyui import IDLE, set_up
from projects import commit_all, git, project
from repositories import YEAR, clone, release

from fixtures.replica import Sdist, Wheel, stubs

HERE, ELSEWHERE = "py3-none-manylinux_2_17_x86_64", "cp27-cp27mu-manylinux1_x86_64"


def plan_of(rwheel, code=0):
    (plan,) = rwheel("setup", "--json", code=code).json["applications"]
    return {it["name"]: it["version"] for it in plan["install"]}, {it["name"]: it for it in plan["moved"]}


@pytest.fixture
def compiled(pypi):
    """Only 1.0 lacks a wheel for this Python."""
    pypi.add(release("fast", "1.0", -2, tag=ELSEWHERE), Sdist("fast", "1.0", files=project("fast", setup="1/0")))
    pypi.add(*(release("fast", f"{number}.0", number - 3, tag=HERE) for number in (2, 3, 4)))


# The date


@pytest.mark.parametrize(("is_dated", "version"), [(True, "2"), (False, "3")])
def test_what_is_left_open_starts_from_the_date(rwheel, pypi, is_dated, version):
    pypi.add(*(release(name, str(it + 2), it) for name in ("lib", "certifi") for it in (-1, 0, 1)))
    clone(rwheel, {"requirements.txt": "lib\ncertifi\n"}, is_dated)
    assert plan_of(rwheel)[0] == {"lib": version, "certifi": "3"}


def test_a_later_change_of_the_readme_is_no_later_date(rwheel, pypi):
    pypi.add(release("lib", "1"), release("lib", "2", 1))
    clone(rwheel, {"requirements.txt": "lib\n", "README.md": ""})
    rwheel.write("README.md", "new")
    git(rwheel, rwheel.cwd, "commit", "-am", "change")
    assert plan_of(rwheel)[0] == {"lib": "1"}


def test_what_only_a_later_release_needs_is_of_its_time(rwheel, pypi):
    pypi.add(*(release(name, str(it), it) for name in ("own", "shared") for it in range(3)))
    pypi.add(release("late", "1", 1, ["own", "shared"]), release("old", "1", 0, ["shared"]))
    clone(rwheel, {"requirements.txt": "late\nold\n"})
    assert plan_of(rwheel)[0] == {"late": "1", "old": "1", "own": "1", "shared": "0"}


# Pins


@pytest.mark.parametrize("line", ["fast==1.0", "fast<2"])
@pytest.mark.parametrize("is_dated", [True, False])
def test_a_pin_without_a_wheel_moves_to_the_nearest_that_has_one(rwheel, compiled, builds, line, is_dated):
    clone(rwheel, {"requirements.txt": line}, is_dated)
    assert f"`{line}` becomes 2.0: fast 1.0 has no wheel" in set_up(rwheel)
    assert rwheel.venv.installed() == {"fast": "2.0"} and builds() == []
    assert IDLE in rwheel("setup", "--offline", "--no-cache").out
    assert f"you asked for {line}" in rwheel("why", "fast").out


def test_a_projects_own_pin_moves_and_stays_moved(rwheel, compiled, builds):
    clone(rwheel, project("demo", requires=["fast==1.0"], setup="# from setuptools import setup()"))
    assert "`fast==1.0` becomes 2.0" in set_up(rwheel)
    rwheel("doctor")


def test_run_does_not_put_back_what_setup_has_moved(rwheel, compiled, builds):
    clone(rwheel, {"pyproject.toml": "[project]\nname = 'demo'\nversion = '1'\ndependencies = ['fast==1.0']\n"})
    set_up(rwheel)
    rwheel("run", "python", "-c", "import fast")
    assert rwheel.venv.installed() == {"fast": "2.0"}


def test_a_pure_source_release_is_built_and_not_moved(rwheel, pypi, builds):
    pypi.add(Sdist("pure", "1.0", files=project("pure")), release("pure", "2.0"))
    clone(rwheel, {"requirements.txt": "pure==1.0"})
    set_up(rwheel)
    assert rwheel.venv.installed() == {"pure": "1.0"}


@pytest.mark.parametrize("headers", [[], ["Dynamic: requires-dist"]], ids=["wheel", "metadata"])
def test_a_failed_build_is_tried_once_and_leads_to_the_next_release(rwheel, pypi, builds, headers):
    log = "import os; open(os.environ['BUILD_LOG'], 'a').write('tried\\n'); 1/0"
    pypi.add(Sdist("pure", "1.0", files=project("pure", setup=log), headers=headers))
    pypi.add(release("pure", "2.0"), release("pure", "3.0"))
    clone(rwheel, {"requirements.txt": "pure==1.0"}, is_dated=False)
    result = rwheel("setup", "--yes")
    assert "pure 1.0 fails to build" in result.out or "going on without pure 1.0" in result.err
    assert rwheel.venv.installed() == {"pure": "2.0"} and builds() == ["tried"]


def test_of_two_pins_that_conflict_the_later_moves(rwheel, pypi):
    pypi.add(release("lib", "1"), release("lib", "2"), release("lib", "3"), release("user", "1", 0, ["lib>=2"]))
    clone(rwheel, {"requirements.txt": "user==1\nlib==1\n"})
    installs, moved = plan_of(rwheel)
    assert installs["lib"] == "2" and "requires lib>=2" in moved["lib"]["reason"]


def test_a_pin_that_the_index_never_had_does_not_become_a_strangers_release(rwheel, pypi):
    pypi.add(release("acme", "9.9"), release("lib", "1"))
    clone(rwheel, {"requirements.txt": "acme==1.0\nlib\n"})
    assert "`acme==1.0`, which cannot be had" in rwheel("setup", "--yes", code=1).out
    assert rwheel.venv.installed() == {"lib": "1"}


def test_a_typed_constraint_does_not_move(rwheel, compiled):
    clone(rwheel, {"requirements.txt": "fast==1.0", "limits.txt": "fast>=4"})
    rwheel("setup", "--yes", "-c", "limits.txt")
    assert rwheel.venv.installed() == {"fast": "4.0"}


def test_a_pin_that_does_not_import_moves_as_little_as_will_do(rwheel, pypi):
    pypi.add(release("base", "1"))
    pypi.add(*(release("lib", f"0.{it}", 0, ["base"], "from base import gone" * (it < 5)) for it in range(1, 12)))
    clone(rwheel, {"requirements.txt": "lib==0.1", "main.py": "import lib"})
    set_up(rwheel)
    assert rwheel.venv.installed()["lib"] == "0.5"


# torch


@pytest.mark.parametrize("line", ["torch==1.4.0", "torch>=1.1,<1.13", "torch"])
@pytest.mark.parametrize(
    ("machine", "wanted"), [("rtx-5090", ("cu128", "cu129", "cu13", "")), ("rx-9070-xt", ("rocm",))]
)
def test_torch_becomes_one_that_has_the_cards_kernels(rwheel, vendors, pypi, line, machine, wanted):
    pypi.add(Wheel("torch", "1.4.0", files=stubs.torch("1.4.0", "cu101", []), upload_time="2020-01-15T00:00:00Z"))
    rwheel.use_machine(machine)
    clone(rwheel, {"requirements.txt": line})
    installs, moved = plan_of(rwheel)
    version, _, label = installs["torch"].partition("+")
    assert label.startswith(wanted) and (2, 7) <= tuple(map(int, version.split(".")[:2])) < (2, 14)
    assert ("torch" in moved) == (line != "torch")


def test_so_it_does_when_the_vendor_is_out_of_reach(rwheel, vendors):
    vendors.inject("download.pytorch.org", status=503, times=10_000)
    rwheel.use_machine("rtx-5090")
    rwheel.env["RWHEEL_RETRIES"] = "0"
    clone(rwheel, {"requirements.txt": "torch==1.4.0\ntorchvision==0.5.0\n"})
    assert plan_of(rwheel)[0]["torch"] == "2.8.0"


@pytest.fixture
def moved_names(pypi):
    models = "class VGG16_Weights(Enum): IMAGENET1K_V1 = 1; url = property(lambda _: 'u')"
    files = {
        "torchvision/transforms/__init__.py": "",
        "torchvision/transforms/_functional_tensor.py": "def rgb_to_grayscale(): return 'grey'",
        "torchvision/models/__init__.py": "from . import vgg",
        "torchvision/models/vgg.py": f"from enum import Enum\n{models}",
    }
    pypi.add(release("torch", "2.8.0", files={"torch/hub.py": "load_state_dict_from_url = 1"}))
    pypi.add(release("torchvision", "0.23.0", 0, ["torch"], "from . import models", files=files))
    lost = "from torchvision.transforms.functional_tensor import rgb_to_grayscale"
    pypi.add(release("basicsr", "1.4.2", 0, ["torchvision"], lost))


def test_an_alias_supplies_a_moved_name_shows_and_leaves_on_undo(rwheel, replica, moved_names):
    rwheel("install", "torchvision")
    before = rwheel.venv.snapshot()
    rwheel("install", "basicsr")
    assert rwheel.python("import basicsr; print(basicsr.rgb_to_grayscale())") == "grey"
    assert "rwheel-alias-functional-tensor" in rwheel("list").out
    assert "basicsr 1.4.2" in rwheel("why", "rwheel-alias-functional-tensor").out
    rwheel("doctor")
    rwheel("undo")
    assert rwheel.venv.snapshot() == before and not replica.requests("rwheel-alias")


@pytest.mark.parametrize(
    "code",
    [
        "from torch._six import string_classes; assert isinstance(b'', string_classes)",
        "from torchvision.models.vgg import model_urls; assert model_urls == {'vgg16': 'u'}",
    ],
)
def test_so_it_does_for_the_repositorys_own_import(rwheel, moved_names, code):
    clone(rwheel, {"main.py": code})
    set_up(rwheel)
    rwheel("run", "main.py")


def test_no_alias_is_installed_unless_something_fails(rwheel, moved_names):
    clone(rwheel, {"main.py": "import torchvision.models.vgg"})
    set_up(rwheel)
    assert rwheel.venv.installed().keys() == {"torch", "torchvision"}


# The program's imports


@pytest.fixture
def known(pypi):
    pypi.add(release("opencv-python", "4", module="cv2"), release("pyyaml", "6", module="yaml"), release("tqdm", "4"))
    pypi.add(release("models", "1"), release("unheard", "1"), release("pillow-simd", "9", module="PIL"))


def test_imports_are_followed_through_its_own_modules_and_supplied(rwheel, known):
    main = "import models.net, PIL\nif __name__ == '__main__':\n    import yaml\ndef later(): import tqdm"
    clone(
        rwheel, {"requirements.txt": "pillow-simd", "app.py": main, "models/net.py": "import cv2\nraise SystemExit(9)"}
    )
    assert "is ready: the imports of app.py pass" in set_up(rwheel)
    assert rwheel.venv.installed().keys() == {"opencv-python", "pyyaml", "pillow-simd"}


def test_a_name_is_never_guessed_and_nothing_is_called_ready(rwheel, replica, known):
    clone(rwheel, {"main.py": "import tqdm, unheard"})
    screen = rwheel("setup", "--yes", code=1).out
    assert "imports unheard, which nothing here supplies" in screen and "is ready" not in screen
    assert not replica.requests("unheard")


def test_without_a_script_nothing_is_called_ready(rwheel, known):
    clone(rwheel, {"requirements.txt": "tqdm"})
    assert "is ready" not in set_up(rwheel)


def test_the_readme_says_which_script_is_the_program(rwheel, known):
    readme = "```\npython train.py\npython scripts/draw.py --fast\n```\n"
    clone(rwheel, {"README.md": readme, "main.py": "", "train.py": "", "scripts/draw.py": "import tqdm"})
    assert set_up(rwheel).endswith(".venv/bin/python scripts/draw.py\n")


@pytest.mark.parametrize(
    "command", ["tool.py", "python -u tool.py --flag", "-m tool", "python -m package", "python -c __import__('tqdm')"]
)
def test_run_sets_up_for_the_program_that_it_is_given(rwheel, known, command):
    code = "import tqdm; print('ran')"
    clone(rwheel, {"main.py": "import cv2", "tool.py": code, "package/__main__.py": code})
    assert rwheel("run", "--yes", *command.split()).out in ("ran\n", "")
    assert rwheel.venv.installed().keys() == {"tqdm"}
    assert rwheel("run", "--yes", "--offline", *command.split()).err == ""


def test_run_takes_the_extra_that_the_program_needs(rwheel, known):
    extras = "optional-dependencies = {all = ['unheard', 'models'], ui = ['unheard'], dev = ['tqdm', 'pyyaml']}"
    clone(
        rwheel, {"pyproject.toml": f"[project]\nname = 'x'\nversion = '1'\n{extras}", "main.py": "import unheard, tqdm"}
    )
    rwheel("run", "--yes", "main.py")
    assert rwheel.venv.installed().keys() == {"unheard", "tqdm"}


def test_without_consent_run_changes_nothing(rwheel, known):
    clone(rwheel, {"requirements.txt": "tqdm", "main.py": "print(1)"})
    result = rwheel("run", "main.py")
    assert result.out == "1\n" and "`rwheel run --yes`" in result.err and not rwheel.venv.path.exists()


def test_submodules_are_fetched_and_their_imports_followed(rwheel, known):
    inner = commit_all(rwheel, {"__init__.py": "import tqdm"}, "../inner")
    rwheel.home.joinpath(".gitconfig").write_text("[protocol.file]\nallow = always\n")
    clone(rwheel, {"main.py": "import part"})
    for command in (["submodule", "add", inner, "part"], ["commit", "-m", "add"], ["submodule", "deinit", "part"]):
        git(rwheel, rwheel.cwd, *command)
    assert "fetch the git submodules in part" in rwheel("run", "--yes", "main.py").err


def test_a_git_dependencys_pin_of_torch_gives_way_too(rwheel, vendors, builds):
    source = commit_all(rwheel, project("marks", requires=["torch==1.4.0"]))
    rwheel.use_machine("rtx-5090", "sm_120")
    clone(rwheel, {"requirements.txt": f"torch==1.9.0\nmarks @ git+{source.as_uri()}\n"})
    set_up(rwheel)
    assert "marks" in rwheel.venv.installed() and rwheel.venv.installed()["torch"].startswith("2.")
    assert IDLE in rwheel("setup").out


def test_a_release_that_brings_the_missing_system_library_is_taken(rwheel, pypi):
    pypi.add(release("soundfile", "0.10", code="raise OSError('sndfile library not found')"))
    pypi.add(release("soundfile", "0.12.1", 1), release("audio", "1", 0, ["soundfile"], "import soundfile"))
    clone(rwheel, {"requirements.txt": "audio\nsoundfile==0.10\n", "main.py": "import audio"})
    rwheel("run", "--yes", "main.py")
    assert rwheel.venv.installed() == {"audio": "1", "soundfile": "0.12.1"}
    assert IDLE in rwheel("setup").out


def test_what_the_plan_has_said_is_not_said_again(rwheel, vendors):
    vendors.inject("download.pytorch.org", status=404, times=10_000)
    rwheel.use_machine("rtx-5090")
    clone(rwheel, {"requirements.txt": "torch==1.4.0\n", "main.py": ""})
    told = rwheel("run", "--yes", "main.py").err
    assert told.count("comes from your own indexes") == 1
    assert "Download: " in told and "the download is" not in told


@pytest.mark.parametrize("beside", [{}, {"requirements.txt": "torch==1.9.0\n"}], ids=["alone", "with-requirements"])
def test_the_project_is_installed_though_its_own_pin_of_torch_has_moved(rwheel, vendors, builds, beside):
    files = project("demo", requires=["torch==1.9.0"], setup="# from setuptools import setup()")
    rwheel.use_machine("rtx-5090", "sm_120")
    clone(rwheel, files | beside)
    set_up(rwheel)
    assert "demo" in rwheel.venv.installed()
    assert IDLE in rwheel("setup").out
    rwheel("doctor")


@pytest.mark.parametrize(("revision", "version"), [("", "1.0"), ("@main", "1.0"), ("@later", "2.0")])
def test_a_git_branch_is_taken_as_it_was_at_the_date(rwheel, builds, revision, version):
    for years, each in enumerate(["1.0", "2.0"]):
        rwheel.env["GIT_COMMITTER_DATE"] = f"{YEAR + years}-01-01T00:00:00Z"
        source = commit_all(rwheel, project("marks", each))
    git(rwheel, source, "tag", "later")
    clone(rwheel, {"requirements.txt": f"git+{source.as_uri()}{revision}\n"})
    set_up(rwheel)
    assert rwheel.venv.installed() == {"marks": version}
    assert IDLE in rwheel("setup").out


def test_a_stale_pin_that_another_variant_serves_is_no_fault(rwheel, pypi):
    pypi.add(release("opencv-python", "4.1", -2, module="cv2", tag=ELSEWHERE))
    pypi.add(*(release(name, "4.5", module="cv2", tag=HERE) for name in ("opencv-python", "opencv-contrib-python")))
    clone(rwheel, {"requirements.txt": "opencv-python==4.1\nopencv-contrib-python\n", "main.py": "import cv2"})
    assert "is ready" in set_up(rwheel)


@pytest.mark.parametrize(
    ("script", "readme"), [("demo_cli.py", ""), ("box.py", "```\nuv run --extra cpu box.py\n```\n")]
)
def test_the_program_is_known_by_the_start_of_its_name_or_by_uv_run(rwheel, script, readme):
    clone(rwheel, {script: "", "test_all.py": "", "helpers.py": "", "README.md": readme})
    assert f"the imports of {script} pass" in set_up(rwheel)


def test_a_git_dependency_that_only_a_build_can_read_hides_no_other_part_of_the_plan(rwheel, pypi, builds):
    pypi.add(release("lib", "1"))
    source = commit_all(rwheel, project("marks"))
    needs = ["lib", f"marks @ git+{source.as_uri()}"]
    clone(rwheel, {"pyproject.toml": f"[project]\nname = 'demo'\nversion = '1'\ndependencies = {needs}\n"})
    assert plan_of(rwheel)[0]["lib"] == "1" and builds() == []


def test_an_earlier_pin_moves_before_a_later_line_is_left_out(rwheel, pypi):
    pypi.add(release("board", "1"), release("board", "2", 1))
    pypi.add(release("flow", "1", tag=ELSEWHERE), release("flow", "2", 1, ["board>=2"], tag=HERE))
    clone(rwheel, {"requirements.txt": "board==1\nflow==1\n"})
    assert plan_of(rwheel)[0] == {"board": "2", "flow": "2"}


def test_a_requirements_file_for_conda_has_condas_names(rwheel, replica, pypi):
    pypi.add(release("msgpack", "1.0.2"), release("tqdm", "1"))
    clone(rwheel, {"requirements.txt": "python==3.6.12\ncudatoolkit==10.1\nmsgpack-python==1.0.2\ntqdm\n"})
    assert plan_of(rwheel)[0] == {"msgpack": "1.0.2", "tqdm": "1"}
    assert not replica.requests("cudatoolkit")


@pytest.mark.parametrize(
    "files",
    [
        {"requirements-gpu.txt": "tqdm==1", "requirements-dev.txt": "absent"},
        {"Requirements.txt": "tqdm==1"},
        {"env/base.txt": "tqdm==1", "README.md": "```\npip install -r env/base.txt\n```"},
        {"requirements.txt": "\n", "environment.yml": "dependencies: [tqdm=1, unzip]"},
        {"requirements.txt": "# platform: linux-64\n_libgcc_mutex=0.1=main\ntqdm=1=pypi_0\n"},
        {"requirements.txt": "tqdm @ file:///croot/tqdm_1708638617955/work\n"},
        {"README.md": "```\npip install tqdm, tqdm\npip install package_name\n```"},
    ],
)
def test_needs_are_found_where_people_put_them_and_no_stranger_is_sought(rwheel, replica, pypi, files):
    pypi.add(release("tqdm", "1"), release("tqdm", "2", 1))
    clone(rwheel, {**files, "main.py": ""})
    assert plan_of(rwheel)[0] == {"tqdm": "1"}
    assert not replica.requests("unzip") and not replica.requests("package-name")


def test_a_conda_name_that_a_script_imports_is_taken(rwheel, pypi):
    pypi.add(release("rare-one", "1"))
    clone(rwheel, {"environment.yml": "dependencies: [rare-one]", "parts/a.py": "def f():\n    import rare_one.b"})
    assert plan_of(rwheel)[0] == {"rare-one": "1"}


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"main.py": "from collections import Mapping, abc"}, "has no `collections.Mapping`"),
        ({"bin/a.py": "import own", "own.py": "", "README.md": "`python bin/a.py`"}, "PYTHONPATH"),
    ],
)
def test_a_script_that_is_sure_to_fail_is_not_called_ready(rwheel, files, told):
    clone(rwheel, {**files, "requirements.txt": ""})
    screen = set_up(rwheel, code=1)
    assert told in screen and "is ready" not in screen


def test_a_script_is_run_from_outside_its_clone(rwheel, known):
    clone(rwheel, {"requirements.txt": "pyyaml", "main.py": "import yaml"})
    rwheel("run", "--yes", f"{rwheel.cwd.name}/main.py", cwd=rwheel.cwd.parent)
    assert "pyyaml" in rwheel.venv.installed()


def test_a_python_that_is_asked_for_is_not_passed_over(rwheel):
    clone(rwheel, {"requirements.txt": "", "main.py": ""})
    set_up(rwheel)
    assert "move the environment to Python 3.99" in rwheel("setup", "-p", "3.99", code=1).out
    rwheel("run", "--yes", "-p", "3.99", "main.py", code=2)


def test_a_name_that_the_cards_torch_lacks_is_told_and_keeps_no_torch_out(rwheel, vendors):
    rwheel.use_machine("rtx-5090", "sm_120")
    clone(rwheel, {"requirements.txt": "torch==1.4.0", "main.py": "import torch.legacy"})
    screen = set_up(rwheel, code=1)
    assert "torch.legacy" in screen and "is ready" not in screen
    assert rwheel.venv.installed()["torch"].startswith("2.")


def test_an_editable_from_git_is_installed_as_develop_did(rwheel, builds):
    source = commit_all(rwheel, project("marks"))
    clone(rwheel, {"requirements.txt": f"-e git+{source.as_uri()}#egg=marks\n"})
    set_up(rwheel)
    assert "'editable_mode': 'compat'" in (rwheel.venv.site / "marks.pth").read_text()
    assert IDLE in rwheel("setup").out


@pytest.mark.parametrize(("series", "has_lock"), [("3.9", False), ("3.9", True), ("3.7", True)])
def test_a_projects_limit_on_python_yields_where_the_card_has_no_torch_for_it(radeon, series, has_lock):
    radeon.use_machine("strix-halo", "gfx1151")
    limit, name = f"requires-python = '=={series}.*'\n", "name = 'old'\nversion = '0'\n"
    files = {"pyproject.toml": f"[project]\n{name}{limit}dependencies = ['torch']\n"}
    files |= {"uv.lock": f"version = 1\n{limit}[[package]]\n{name}source.virtual = '.'\n"} if has_lock else {}
    clone(radeon, files | {"main.py": "import torch; print(torch.__version__)"}, False)
    first = radeon("run", "--yes", "main.py", env={"UV_PYTHON_DOWNLOADS": None})
    assert f"the project asks for Python =={series}.*" in first.out + first.err
    assert "+rocm" in first.out
    assert "+rocm" in radeon("run", "main.py").out
