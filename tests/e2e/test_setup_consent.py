"""Until the user agrees, `setup` runs no code but that of the packages that are installed."""

import shutil

import pytest
from comfyui import IDLE
from harness import BINARY
from projects import commit_all, project, write_project
from terminal import Terminal

from fixtures.replica import Sdist, Wheel

FILES = project("tool", requires=["lib"])


def line_for(kind, rwheel, pypi):
    """A requirement that leads to `tool`, whose needs only its setup.py knows."""
    if kind == "archive":
        pypi.add(Sdist("tool", files=FILES, headers=["Dynamic: requires-dist"]))
        return "tool"
    url = f"git+{commit_all(rwheel, FILES).as_uri()}"
    if kind == "dependency":
        return str(Wheel("user", requires=[f"tool @ {url}"]).write(rwheel.cwd / "wheels"))
    return {"git": url, "named": f"tool @ {url}", "folder": str(rwheel.cwd / "repository")}[kind]


@pytest.mark.parametrize("owner", ["node", "application"])
@pytest.mark.parametrize("kind", ["archive", "git", "named", "folder", "dependency"])
def test_a_plan_builds_nothing_and_says_what_it_does_not_know(rwheel, comfy, pypi, builds, kind, owner):
    line = line_for(kind, rwheel, pypi)
    comfy("Node", line) if owner == "node" else rwheel.write("requirements.txt", f"core\n{line}")
    for flags in ([], ["--dry-run", "--yes"]):
        plan = rwheel("setup", *flags, code=None).out
        assert builds() == []
        assert "run the build code of" in plan and "not yet known" in plan
        assert "add core" in plan or (kind, owner) == ("dependency", "application")
    (application,) = rwheel("setup", "--json", code=1).json["applications"]
    assert len(application["unbuilt"]) == 1

    terminal = Terminal([BINARY, "setup"], rwheel.variables(), rwheel.cwd)
    terminal.wait_for("Go ahead? [y/n]", 1)
    assert builds() == []
    terminal.type("y\n")
    assert terminal.finish() == 0
    assert {"core", "tool", "lib"} <= rwheel.venv.installed().keys()
    assert IDLE in rwheel("setup").out


def test_nor_does_that_of_a_new_environment(rwheel, comfy, pypi, builds):
    shutil.rmtree(rwheel.venv.path)
    rwheel.write("requirements.txt", line_for("archive", rwheel, pypi))
    plan = rwheel("setup").out
    assert builds() == []
    assert "tool-1.0.tar.gz" in plan


def test_nor_that_of_a_project(rwheel, pypi, builds):
    write_project(rwheel, "tool", FILES)
    rwheel.write(
        "pyproject.toml",
        f'[project]\nname = "app"\nversion = "1"\ndependencies = ["tool @ {(rwheel.cwd / "tool").as_uri()}"]\n',
    )
    pypi.add(Wheel("lib"))
    plan = rwheel("setup").out
    assert builds() == []
    assert "not yet known" in plan


def test_what_only_a_build_supplies_does_not_end_the_plan(rwheel, comfy, pypi, builds):
    pypi.add(Wheel("user", requires=["tool"]))
    rwheel.write("requirements.txt", f"core\nuser\n{line_for('folder', rwheel, pypi)}")
    assert "add --yes" in rwheel("setup", code=1).out
    assert builds() == []
    rwheel("setup", "--yes")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_plan_that_finds_a_problem_exits_with_1(rwheel, comfy, pypi, flags):
    assert not rwheel("setup", "--json", *flags, code=1).json["applications"][0]["healthy"]
    rwheel.pip_install(pypi, "core==1.0")
    assert rwheel("setup", "--json", *flags).json["applications"][0]["healthy"]
