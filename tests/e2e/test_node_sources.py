"""A custom node's packages come from where its file says, and nobody else's do."""

import json

import pytest
from comfyui import IDLE, set_up, write_comfyui
from projects import project, write_project

from fixtures.replica import Sdist, Wheel
from fixtures.replica.indexes import Style

OWN = "https://own.example/simple/"


def marked(mark, name, version="1.0", requires=()):
    return Wheel(name, version, requires, files={f"{name}/__init__.py": f"mark = {mark!r}", f"{name}/data.txt": ""})


def marks(rwheel, *names):
    return rwheel.python("".join(f"import {name}; print({name}.mark)\n" for name in names)).split()


def asked_of_pypi(replica, name):
    return [request for request in replica.requests(f"/{name}") if "own.example" not in request.url]


@pytest.fixture
def own(replica, pypi):
    """An index with acme and its part, whose names strangers have taken on PyPI."""
    pypi.add(*(marked("stranger", name, version) for name in ("acme", "part") for version in ("1.0", "99.0")))
    return replica.index(OWN, Style()).add(marked("own", "acme", requires=["part", "core"]), marked("own", "part"))


@pytest.mark.parametrize("option", ["--index-url", "--extra-index-url", "--find-links"])
def test_a_line_and_what_it_needs_come_from_the_nodes_index(rwheel, comfy, own, replica, option):
    # Under `--index-url`, a core of its own would rule the line out.
    if option != "--index-url":
        own.add(marked("own", "core", "5.0"))
    node = comfy("Private", f"{option} {'wheels' if option == '--find-links' else OWN}\nacme", "import acme")
    for file in own:
        file.write(node / "wheels")
    set_up(rwheel)
    assert marks(rwheel, "acme", "part") == ["own", "own"]
    assert rwheel.venv.installed()["core"] == "1.0"
    assert asked_of_pypi(replica, "acme") == asked_of_pypi(replica, "part") == []


def test_an_extra_index_leaves_the_rest_to_the_usual_one(rwheel, comfy, own):
    comfy("Private", f"--extra-index-url {OWN}\nacme\nlib<2")
    set_up(rwheel)
    assert marks(rwheel, "acme") == ["own"]
    assert rwheel.venv.installed()["lib"] == "1.0"


@pytest.mark.parametrize("fault", ["absent", "down"])
def test_what_the_nodes_index_does_not_supply_is_left_out(rwheel, comfy, own, replica, fault):
    own.remove("acme") if fault == "absent" else replica.inject("own.example", status=403)
    comfy("Private", f"--index-url {OWN}\nacme")
    assert "Private asks for `acme`, which cannot be had" in set_up(rwheel, code=1)
    assert rwheel.venv.installed() == {"core": "1.0"}


def test_a_nodes_index_never_supplies_another_nodes_package(rwheel, comfy, own):
    own.add(marked("own", "lib", "2.0"))
    comfy("A", f"--index-url {OWN}\nlib\npart")
    comfy("B", "lib")
    assert "A asks for `lib`, which cannot be had: others here have a different lib" in set_up(rwheel, code=1)
    assert rwheel.python("import lib, part; print(lib.__version__, part.mark)") == "2.0 own"


def test_nor_that_of_a_node_with_an_index_of_its_own(rwheel, comfy, own, replica):
    replica.index("https://other.example/simple/", Style()).add(marked("other", "part"))
    comfy("A", "--index-url https://other.example/simple/\npart")
    comfy("B", f"--index-url {OWN}\nacme")
    assert "B asks for `acme`, which cannot be had" in set_up(rwheel, code=1)
    assert "acme" not in rwheel.venv.installed()


def test_a_private_dependency_suits_another_nodes_pin(rwheel, comfy, own):
    own.add(marked("own", "part", "2.0"))
    comfy("A", f"--index-url {OWN}\nacme")
    comfy("B", f"--index-url {OWN}\npart==1.0")
    set_up(rwheel)
    assert rwheel.venv.installed()["part"] == "1.0"
    assert marks(rwheel, "acme", "part") == ["own", "own"]


def test_a_mirror_is_no_conflict(rwheel, comfy, own, pypi):
    own.add(*pypi.files("core"), *pypi.files("lib"))
    comfy("A", f"--index-url {OWN}\ncore\nlib<2")
    comfy("B", "lib")
    assert "asks for" not in set_up(rwheel)
    assert rwheel.venv.installed() == {"core": "1.0", "lib": "1.0"}


def test_a_damaged_package_is_fetched_again_from_the_nodes_index(rwheel, comfy, own):
    rwheel.pip_install(own, "acme==1.0", "part==1.0")
    (rwheel.venv.site / "part" / "data.txt").unlink()
    comfy("Private", f"--extra-index-url {OWN}\nacme")
    set_up(rwheel)
    assert (rwheel.venv.site / "part" / "data.txt").exists()
    assert marks(rwheel, "part") == ["own"]


def test_a_package_of_unknown_origin_that_others_need_is_not_swapped_for_a_strangers(rwheel, comfy, own, pypi):
    own.add(marked("own", "part", "99.0"), Wheel("mine", requires=["part"]))
    rwheel.pip_install(own, "mine==1.0", "part==1.0")
    comfy("Private", f"--index-url {OWN}\npart==99.0")
    assert "Private asks for `part==99.0`, which cannot be had" in rwheel("setup", "--yes").out
    assert marks(rwheel, "part") == ["own"]


def test_a_strangers_package_that_was_installed_for_the_node_is_replaced(rwheel, comfy, own):
    node = comfy("Private", "acme==1.0")
    set_up(rwheel)
    (node / "requirements.txt").write_text(f"--index-url {OWN}\nacme==1.0")
    assert f"Private needs acme from {OWN}" in set_up(rwheel)
    assert marks(rwheel, "acme", "part") == ["own", "own"]


def test_the_build_of_a_nodes_package_asks_the_nodes_index_first(rwheel, comfy, own, builds):
    setup = "import part; built_with = part.mark"
    own.add(
        Sdist("tool", files=project("tool", setup=setup, build_requires=["part"]), headers=["Dynamic: requires-dist"])
    )
    comfy("Private", f"--index-url {OWN}\ntool")
    set_up(rwheel)
    assert rwheel.python("import tool; print(tool.built_with)") == "own"


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "unlisted"])
@pytest.mark.parametrize("in_constraints", [False, True], ids=["line", "constraint"])
def test_a_file_without_the_lines_hash_is_left_out(rwheel, comfy, own, pypi, listed, in_constraints):
    pypi.style.hashes = listed
    hashed = f"part==1.0 --hash=sha256:{own.files('part')[0].sha256}"
    node = comfy("Private", "-c pins.txt\npart\nlib" if in_constraints else f"{hashed}\nlib")
    (node / "pins.txt").write_text(hashed)
    assert "hash mismatch" in set_up(rwheel, code=1)
    assert rwheel.venv.installed() == {"core": "1.0", "lib": "2.0"}

    (node / "requirements.txt").write_text(f"--index-url {OWN}\n{hashed}")
    set_up(rwheel)
    assert marks(rwheel, "part") == ["own"]


def test_an_installed_file_without_the_lines_hash_does_not_meet_it(rwheel, comfy, own):
    node = comfy("Private", "part==1.0")
    set_up(rwheel)
    (node / "requirements.txt").write_text(f"part==1.0 --hash=sha256:{own.files('part')[0].sha256}")
    assert "hash mismatch" in rwheel("setup", "--yes", code=1).out


def test_required_hashes_bind_the_node_alone(rwheel, comfy):
    comfy("Strict", "--require-hashes\nlib")
    assert "hashes are required" in set_up(rwheel, code=1)
    assert rwheel.venv.installed() == {"core": "1.0"}


@pytest.mark.parametrize("line", [".", "-e .", "-r more/list.txt"])
def test_a_path_starts_from_the_nodes_folder(rwheel, comfy, builds, line):
    comfy("Local", line)
    write_project(rwheel, ".", project("application"))
    write_project(rwheel, "custom_nodes/Local", project("local") | {"more/list.txt": "."})
    set_up(rwheel)
    assert rwheel.venv.installed().keys() == {"core", "local"}


def test_a_path_of_the_application_starts_from_its_folder(rwheel, builds):
    write_comfyui(rwheel.cwd / "app", ".", "")
    write_project(rwheel, ".", project("bystander"))
    write_project(rwheel, "app", project("application"))
    set_up(rwheel, "app", "--python", rwheel.venv.path)
    assert rwheel.venv.installed().keys() == {"application"}


def owners(rwheel, name):
    state = json.loads((rwheel.venv.path / ".rwheel" / "state.json").read_text())
    return {request["owner"] for request in state["requested"][name]}


def test_each_node_owns_its_requests(rwheel, comfy, pypi):
    pypi.add(Wheel("six"))
    rwheel.write("common/list.txt", "lib")
    a, b = (comfy(name, "-r ../../common/list.txt") for name in "AB")
    unlisted = comfy("Unlisted", None, "import six")
    set_up(rwheel)
    assert owners(rwheel, "lib") == {str(a / "requirements.txt"), str(b / "requirements.txt")}
    assert owners(rwheel, "six") == {str(unlisted / "__init__.py")}
    assert owners(rwheel, "core") == {str(rwheel.cwd / "requirements.txt")}


def test_so_does_one_whose_packages_are_there_already(rwheel, comfy):
    comfy("A", "lib")
    set_up(rwheel)
    late = str(comfy("Late", "lib") / "requirements.txt")
    assert IDLE in rwheel("setup").out
    assert late not in owners(rwheel, "lib")
    assert IDLE in rwheel("setup", "--yes").out
    assert late in owners(rwheel, "lib")
    assert len(rwheel("history", "--json", "--python", "venv").json["history"]) == 1


@pytest.mark.parametrize("option", ["--index-url", "--extra-index-url"])
def test_a_private_dependency_is_not_met_in_silence_by_another_nodes_package(rwheel, comfy, own, option):
    comfy("Private", f"{option} {OWN}\nacme")
    comfy("Public", "part")
    assert "others here have a different part" in rwheel("setup", "--yes", code=None).out
    assert ("acme" in rwheel.venv.installed()) == (option == "--extra-index-url")


def test_a_nodes_index_is_remembered_for_what_pip_took_from_it(rwheel, comfy, own, pypi):
    comfy("Private", f"--extra-index-url {OWN}\npart", "import part")
    rwheel.pip_install(own, "part==1.0")
    set_up(rwheel)
    rwheel.run(rwheel.venv.python, "-m", "pip", "install", "-U", "part")
    assert marks(rwheel, "part") == ["own"]
