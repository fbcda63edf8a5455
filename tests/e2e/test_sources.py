"""Source distributions, folders, editables, and pyproject.toml as an input."""

import pytest
from harness import Venv
from projects import BACKEND, project, write_project

from fixtures.replica import Sdist, Wheel

pytestmark = pytest.mark.usefixtures("builds")

DYNAMIC = ["Dynamic: Requires-Dist"]


@pytest.fixture(autouse=True)
def dependency(pypi):
    pypi.add(Wheel("dep"))


def test_an_sdist_is_built_once_in_isolation(rwheel, pypi, builds):
    files = project("demo", requires=["dep"]) | {"build-needs.txt": "late"}
    pypi.add(Sdist("demo", files=files, headers=DYNAMIC), Wheel("late"))
    rwheel("install", "demo")
    assert rwheel.venv.installed() == {"demo": "1.0", "dep": "1.0"}
    assert rwheel.replica.requests("late")
    rwheel("uninstall", "demo")
    rwheel("install", "demo", "--offline")
    assert rwheel.python("import demo; print(demo.value)") == "1"
    assert builds() == ["metadata demo", "wheel demo"]


def test_cleaning_a_name_forgets_its_download_and_its_build(rwheel, pypi, builds):
    pypi.add(*(Sdist(name, files=project(name), headers=DYNAMIC) for name in ("demo", "other")))
    rwheel("install", "demo", "other")
    rwheel("cache", "clean", "Demo")
    assert not list(rwheel.cache.rglob("demo*"))
    before = len(builds())
    rwheel("install", "demo", "other", "--reinstall")
    assert builds()[before:] == ["metadata demo", "wheel demo"]


def test_cleaning_a_name_forgets_metadata_that_led_to_no_wheel(rwheel, pypi, builds):
    pypi.add(Sdist("demo", files=project("demo"), headers=DYNAMIC))
    for _ in range(2):
        rwheel.plan("demo")
        rwheel.plan("demo")
        rwheel("cache", "clean", "demo")
    assert builds() == ["metadata demo"] * 2


def test_static_metadata_needs_no_build(rwheel, pypi, builds):
    pypi.add(Sdist("demo", requires=["dep"], files=project("demo", requires=["dep"])))
    assert rwheel("install", "demo", "--dry-run", "--json").installs == {"demo": "1.0", "dep": "1.0"}
    assert builds() == []


def test_a_bare_setup_py_gets_a_setuptools_that_has_pkg_resources(rwheel, pypi):
    meta = BACKEND + "\nimport sys\n__legacy__ = sys.modules[__name__]\n"
    meta += "def get_requires_for_build_wheel(settings):\n    _project('requires')\n    return []\n"
    files = {"setuptools/__init__.py": "", "setuptools/build_meta.py": meta}
    pypi.add(
        Wheel("setuptools", "80.0", files=files | {"pkg_resources.py": ""}), Wheel("setuptools", "82.0", files=files)
    )
    legacy = project("demo", setup="import pkg_resources")
    del legacy["pyproject.toml"]
    rwheel("install", write_project(rwheel, "demo", legacy))
    assert rwheel.venv.installed() == {"demo": "1.0"}


def test_a_failed_build_shows_the_end_of_its_log_and_changes_nothing(rwheel, pypi):
    setup = "for n in range(500): print('line', n)\nimport scipy"
    pypi.add(Sdist("demo", requires=["dep"], files=project("demo", setup=setup)))
    before = rwheel.venv.snapshot()
    error = rwheel("install", "demo", code=2).err
    assert "demo-1.0.tar.gz" in error and "No module named 'scipy'" in error and "--no-build-isolation" in error
    assert "line 1\n" not in error
    assert rwheel.venv.snapshot() == before


def test_a_dependency_that_fails_to_build_is_traced_to_its_dependent(rwheel, pypi):
    pypi.add(Wheel("app", "1.0", ["demo"]), Sdist("demo", files=project("demo", setup="1 / 0"), headers=DYNAMIC))
    assert "app 1.0 requires demo" in rwheel("install", "app", code=2).err


def test_without_isolation_a_build_sees_the_environment(rwheel, pypi):
    pypi.add(Sdist("demo", files=project("demo", setup="import dep")))
    rwheel("install", "tinybuild", "dep")
    rwheel("install", "demo", code=2)
    rwheel("install", "demo", "--no-build-isolation")


def test_build_constraints_and_settings_reach_the_build_and_its_cache_key(rwheel, pypi):
    files = project("demo", build_requires=["dep"], setup="from dep import __version__ as built_with")
    pypi.add(Sdist("demo", files=files), Wheel("dep", "2.0"))
    show = "import demo; print(demo.built_with, demo.settings)"
    rwheel("install", "demo")
    assert rwheel.python(show) == "2.0 None"
    constraints = rwheel.write("build.txt", "dep<2")
    rwheel("install", "demo", "--reinstall", "--build-constraint", constraints, "-C", "a=1", "-C", "a=2", "-C", "b=")
    assert rwheel.python(show) == "1.0 {'a': ['1', '2'], 'b': ''}"
    rwheel("install", "demo", "--reinstall", "--config-settings", "--build-option=--cpp_ext")
    assert rwheel.python(show) == "2.0 {'--build-option': '--cpp_ext'}"


def test_a_build_that_needs_itself_is_an_error(rwheel, pypi):
    pypi.add(Sdist("demo", files=project("demo", build_requires=["demo"])))
    assert "needed to build itself" in rwheel("install", "demo", code=2).err


def test_binary_preferences(rwheel, pypi):
    pypi.add(Wheel("demo", "1.0"), Sdist("demo", "1.0"), Sdist("demo", "2.0", files=project("demo", "2.0")))
    pypi.add(Sdist("both", files=project("both")), Wheel("both"))

    def chosen(*arguments):
        (url,) = rwheel("install", "--dry-run", "--json", *arguments).urls.values()
        return url.rsplit("/", 1)[1]

    assert chosen("demo") == "demo-2.0.tar.gz"
    assert chosen("demo", "--prefer-binary") == chosen("demo", "--only-binary", ":all:") == "demo-1.0-py3-none-any.whl"
    assert chosen("both", "--no-binary", "both") == "both-1.0.tar.gz"


def test_an_archive_by_url_is_recorded_and_checked(rwheel, replica):
    archive = Sdist("demo", files=project("demo"), headers=DYNAMIC)
    url = "https://files.pythonhosted.org/archive/main.tar.gz"
    replica.serve(url, archive.read())
    assert "hash" in rwheel("install", f"{url}#sha256={'0' * 64}", code=2).err.lower()
    assert "not other" in rwheel("install", f"other @ {url}", code=2).err
    rwheel("install", url)
    assert rwheel.venv.direct_url("demo")["archive_info"]["hashes"] == {"sha256": archive.sha256}
    assert rwheel("install", url, "--json").installs == {}


def test_a_folder_is_rebuilt_and_an_editable_follows_its_source(rwheel):
    folder = write_project(rwheel, "my project", project("demo", requires=["dep; extra == 'x'"]))
    rwheel("install", "./my project")
    rwheel.write("my project/demo.py", "value = 2")
    rwheel("install", "./my project")
    assert rwheel.python("import demo; print(demo.value)") == "2"
    rwheel("install", "-e", "my project[x]")
    rwheel.write("my project/demo.py", "value = 333")
    assert rwheel.python("import demo, dep; print(demo.value)") == "333"
    assert rwheel.venv.direct_url("demo") == {"url": folder.as_uri(), "dir_info": {"editable": True}}


def test_what_is_no_project_is_named(rwheel):
    rwheel.write("empty/readme", "")
    assert "no pyproject.toml or setup.py" in rwheel("install", "./empty", code=2).err
    assert "there is no folder" in rwheel("install", "./absent", code=2).err


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ([], ["torch==2.13.0", "--gpu", "gfx1100"]),
        (["torch==2.12.0", "--gpu", "cpu"], ["-U", "torch"]),
        (["torch", "--gpu", "cpu"], ["torch", "--gpu", "gfx1100"]),
    ],
    ids=["built-before-for-another", "upgrade", "other-backend"],
)
def test_a_build_gets_the_torch_that_the_same_command_installs(rwheel, vendors, before, words):
    setup = "from importlib.metadata import version as of\nbuilt_with = of('torch')"
    vendors.pypi.add(Sdist("demo", files=project("demo", build_requires=["torch"], setup=setup)))
    elsewhere = Venv(rwheel.folder / "elsewhere").create()
    rwheel("install", "torch==2.13.0", "demo", "--gpu", "cpu", "--python", elsewhere.path)
    if before:
        rwheel("install", *before)
    rwheel("install", "demo", *words)
    assert rwheel.python("import demo; print(demo.built_with)") == rwheel.venv.installed()["torch"]


def test_a_build_that_needs_torch_gets_the_environments_own(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx")
    setup = "from importlib.metadata import version as of\nbuilt_with = of('torch')"
    vendors.pypi.add(Sdist("demo", files=project("demo", build_requires=["torch"], setup=setup)))
    rwheel("install", "torch", "--gpu", "auto")
    rwheel("install", "demo")
    assert rwheel.python("import demo; print(demo.built_with)") == rwheel.venv.installed()["torch"]
    assert "rocm" in rwheel.venv.installed()["torch"]


def test_pyproject_as_an_input(rwheel, pypi):
    pypi.add(Wheel("a"), Wheel("b"), Wheel("c"))
    rwheel.write(
        "pyproject.toml",
        "[project]\nname = 'app'\ndynamic = ['version']\ndependencies = ['dep']\n"
        "[project.optional-dependencies]\nx = ['a', \"gone; os_name == 'other'\"]\ny = ['b']\nall = ['app[x]']\n"
        "[dependency-groups]\ndev = ['c']\n",
    )

    def chosen(*arguments):
        return set(rwheel("install", "--dry-run", "--json", *arguments).installs)

    assert chosen("-r", "pyproject.toml") == {"dep"}
    assert chosen("-r", "pyproject.toml", "--extra", "all") == {"dep", "a"}
    assert chosen("-r", "pyproject.toml", "--all-extras") == {"dep", "a", "b"}
    assert chosen("--group", "dev") == {"c"}
    assert "all, x, y" in rwheel("install", "-r", "pyproject.toml", "--extra", "z", code=2).err
    write_project(rwheel, "legacy", project("demo", requires=["b"]))
    assert chosen("-r", "legacy/setup.py") == {"b"}


def test_a_download_of_an_sdist_builds_offline(rwheel, pypi):
    pypi.add(Sdist("demo", files=project("demo")))
    rwheel("download", "demo", "-d", "files")
    rwheel("install", "demo", "--no-index", "--find-links", "files", "--no-cache")
    assert rwheel.venv.installed() == {"demo": "1.0"}
