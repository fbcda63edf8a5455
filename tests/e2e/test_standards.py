"""Points of the packaging specifications that an installer easily misses."""

import platform

import pytest
from projects import commit_all, project, write_project

from fixtures.replica import Wheel


def test_the_wheel_hook_is_given_the_prepared_metadata(rwheel, builds):
    rwheel("install", write_project(rwheel, "demo", project("demo")))
    assert rwheel.python("import demo; print(demo.prepared)") == "['METADATA']"


def test_an_editable_gets_what_its_backend_adds_to_the_static_dependencies(rwheel, pypi, builds):
    pypi.add(Wheel("editables"))
    files = project("demo", setup="editable_requires = ['editables']")
    files["pyproject.toml"] += "[project]\nname = 'demo'\nversion = '1.0'\ndependencies = []\n"
    rwheel("install", "-e", write_project(rwheel, "demo", files))
    assert rwheel.venv.installed() == {"demo": "1.0", "editables": "1.0"}


def test_an_editable_from_git_is_recorded_as_its_checkout(rwheel, builds):
    rwheel("install", "-e", f"git+{commit_all(rwheel, project('demo')).as_uri()}#egg=demo")
    [listed] = rwheel("list", "--editable", "--json").json["packages"]
    assert listed["editable_project_location"] == str(rwheel.venv.path / "src" / "demo")


@pytest.mark.parametrize(
    ("rules", "tag"),
    [
        ("", "manylinux_2_28"),
        ("def manylinux_compatible(major, minor, arch): return None if minor <= 17 else False", "manylinux_2_17"),
        ("def manylinux_compatible(*_): return False", "any"),
    ],
)
def test_a_manylinux_module_limits_the_wheels_of_its_environment(rwheel, pypi, rules, tag):
    platforms = ["any", *(f"manylinux_2_{minor}_{platform.machine()}" for minor in (17, 28))]
    pypi.add(*(Wheel("demo", tag=f"py3-none-{each}") for each in platforms))
    (rwheel.venv.site / "_manylinux.py").write_text(rules)
    assert f"-py3-none-{tag}" in rwheel.plan("demo").urls["demo"]
