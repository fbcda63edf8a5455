"""The newer forms of `[tool.uv]` and uv.lock. The real uv says what they come to."""

import pytest
from harness import Venv
from test_projects import Project
from test_stale_locks import edit

from fixtures.replica import Wheel


def scoped(package, *dependencies, version=""):
    scope = f'name = "{package}"' + (f', version = "{version}"' if version else "")
    return f"{{package = {{{scope}}}, dependencies = {list(dependencies)}}}"


RULES = {
    "replaced": ([scoped("tool", "d>=2")], []),
    "added": ([scoped("tool", "c<2", version="1.0")], []),
    "other-version": ([scoped("tool", "d>=2", version="9")], []),
    "version-first": ([scoped("tool", "d>=2", "c"), scoped("tool", "e", version="1.0")], []),
    "before-global": (['"d==1.0"', scoped("tool", "d>=2")], []),
    "of-the-project": ([scoped("app", "a<2", version="1")], []),
    "of-an-extra": ([scoped("kit", "b<2", "c<2", "e<2")], []),
    "excluded": ([], [scoped("tool", "d")]),
    "excluded-for-another": ([], [scoped("a", "d")]),
    "swapped": ([scoped("tool", "e", "d>=2")], [scoped("tool", "d")]),
    "excluded-everywhere": ([scoped("tool", "d>=2")], ['"d"']),
}


@pytest.fixture
def app(rwheel):
    project = Project(rwheel)
    needs = ["b>=2; extra == 'x'", "c; extra == 'y'", "e; sys_platform == 'win32'"]
    project.index.add(Wheel("kit", requires=needs, headers=["Provides-Extra: x", "Provides-Extra: y"]))
    return project


def write_rules(app, overrides, exclusions):
    table = f"override-dependencies = [{', '.join(overrides)}]\nexclude-dependencies = [{', '.join(exclusions)}]"
    app.write(["a", "tool", "kit[x]"], f"[tool.uv]\n{table}")


@pytest.mark.parametrize(("overrides", "exclusions"), RULES.values(), ids=RULES)
def test_rules_for_one_package_give_what_uv_gives(rwheel, app, overrides, exclusions):
    write_rules(app, overrides, exclusions)
    rwheel("sync")
    app.uv("lock")
    assert app.venv.installed() == app.exported()
    assert "Nothing to change" in rwheel("sync", "--locked").err


def test_uv_pip_follows_them(rwheel, app):
    write_rules(app, *RULES["swapped"])
    oracle = Venv(rwheel.folder / "oracle").create()
    app.uv("pip", "install", "tool", "--python", oracle.python)
    rwheel("pip", "install", "tool")
    assert rwheel.venv.installed() == oracle.installed() == {"tool": "1.0", "e": "2.0"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("replaced", "added"),
        ("replaced", "before-global"),
        ("excluded", "swapped"),
        ("excluded", "excluded-for-another"),
    ],
)
def test_a_change_of_them_outdates_the_lock(rwheel, app, before, after):
    write_rules(app, *RULES[before])
    app.uv("lock")
    write_rules(app, *RULES[after])
    assert app.uv("lock", "--check", code=None).code
    assert "-dependencies` has changed" in rwheel("sync", "--locked", code=1).err


def test_a_lock_with_a_hashed_build_constraint_is_followed(rwheel, app):
    entry = f'{{requirement = "b==1.0", hashes = ["sha256:{"a" * 64}"]}}'
    app.write(["a"], f"[tool.uv]\nbuild-constraint-dependencies = [{entry}]")
    app.uv("lock")
    rwheel("sync", "--locked")
    assert app.venv.installed() == {"a": "2.0"}
    edit(rwheel, "b==1.0", "b==2.0")
    rwheel("sync", "--locked", code=1)


PARTS = """
[project.optional-dependencies]
x = ["b<3"]
all = ["app[x]", "c"]
[dependency-groups]
dev = ["tool"]
none = []
[tool.uv.sources]
lib = {path = "lib", package = false}
"""
EDITS = {
    "added": ('"a>=1"', '"a>=1", "b"'),
    "removed": ('"a>=1", ', ""),
    "narrowed": ("a>=1", "a<2"),
    "extra-of-a-dependency": ("kit[x]", "kit[x,y]"),
    "in-an-extra": ("b<3", "b<2"),
    "in-a-group": ("none = []", 'none = ["e"]'),
    "source": ("[tool.uv.sources]", '[tool.uv.sources]\na = {path = "a-1.0-py3-none-any.whl"}'),
}


@pytest.mark.parametrize("change", [None, *EDITS.values()], ids=["none", *EDITS])
def test_a_lock_without_metadata_is_followed_while_its_edges_fit(rwheel, app, change):
    app.write(["a>=1", "kit[x]", "lib", "e; sys_platform == 'win32'"], PARTS)
    app.write(["d"], folder="lib", name="lib")
    Wheel("a").write(rwheel.cwd)
    rwheel.env["UV_PREVIEW_FEATURES"] = "lock-without-metadata"
    app.uv("lock")
    assert "requires-dist" not in (rwheel.cwd / "uv.lock").read_text()
    if change:
        edit(rwheel, *change)
        assert app.uv("lock", "--check", code=None).code
        assert "what app asks of" in rwheel("sync", "--locked", code=1).err
    else:
        rwheel("sync", "--locked")
        assert app.venv.installed() == app.exported()
