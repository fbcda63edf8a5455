"""Requirements that are git repositories."""

import pytest
from harness import SERIES
from projects import commit_all, git, project, serve_repository

from fixtures.replica import Wheel

pytestmark = pytest.mark.usefixtures("builds")


def commit_demo(rwheel, version, **how):
    files = {f"py/{path}": text for path, text in project("demo", version, ["dep"], **how).items()}
    return commit_all(rwheel, files, "my repo")


@pytest.fixture
def repository(rwheel, pypi):
    """A repository with `demo` 1.0 at the tag v1, and 2.0 on main, in the folder py/."""
    pypi.add(Wheel("dep"))
    for version in ("1.0", "2.0"):
        folder = commit_demo(rwheel, version)
        git(rwheel, folder, "tag", "-a", "-m", version, f"v{version[0]}")
    return folder


def test_git_by_branch_tag_and_commit(rwheel, repository, builds):
    first = git(rwheel, repository, "rev-parse", "v1^{commit}")
    for revision, version in [
        ("", "2.0"),
        ("@v1", "1.0"),
        ("@main", "2.0"),
        (f"@{first[:8]}", "1.0"),
        (f"@{first}", "1.0"),
    ]:
        rwheel("install", f"git+{repository.as_uri()}{revision}#subdirectory=py")
        assert rwheel.venv.installed() == {"demo": version, "dep": "1.0"}
    assert rwheel.venv.direct_url("demo")["vcs_info"]["commit_id"] == first
    assert builds().count("wheel demo") == 2
    assert "no branch, tag or commit `v9`" in rwheel("install", f"git+{repository.as_uri()}@v9", code=1).err


def test_a_git_branch_moves_only_on_upgrade(rwheel, repository):
    requirement = f"demo @ git+{repository.as_uri()}#subdirectory=py"
    rwheel("install", requirement)
    assert rwheel("install", "--upgrade", requirement, "--json").installs == {}
    git(rwheel, repository, "reset", "--hard", "v1")
    assert rwheel("install", requirement, "--json").installs == {}
    assert rwheel("install", "--upgrade", requirement, "--json").installs == {"demo": "1.0"}


def test_an_editable_from_git_is_checked_out_in_the_environment(rwheel, repository):
    mirror = f"https://git.example.invalid/demo.git={repository.as_uri()}"
    rwheel("install", "--mirror", mirror, "-e", "git+https://git.example.invalid/demo.git@v1#egg=demo&subdirectory=py")
    assert rwheel.python("import demo; print(demo.__file__)") == str(rwheel.venv.path / "src/demo/py/demo.py")


def test_a_lock_pins_a_git_branch_to_its_commit(rwheel, repository):
    rwheel("lock", f"git+{repository.as_uri()}@main#subdirectory=py")
    git(rwheel, repository, "reset", "--hard", "v1")
    rwheel("sync", "pylock.toml")
    assert rwheel.venv.installed() == {"demo": "2.0", "dep": "1.0"}


def test_a_zip_as_git_hosts_make_them_installs(rwheel, repository):
    git(rwheel, repository, "archive", "--prefix=demo-main/", "-o", rwheel.cwd / "main.zip", "HEAD")
    rwheel("install", f"{(rwheel.cwd / 'main.zip').as_uri()}#subdirectory=py")
    assert rwheel.venv.installed()["demo"] == "2.0"


def add_submodule(rwheel, repository, url):
    """Makes the build of `demo` read a file of the repository `inner`, which it returns."""
    inner = commit_all(rwheel, {"value.txt": "from the submodule"}, "inner")
    # Git takes a submodule from a local repository only with the user's consent.
    git(rwheel, repository, "config", "--global", "protocol.file.allow", "always")
    git(rwheel, repository, "submodule", "add", inner.as_uri(), "py/inner")
    git(rwheel, repository, "config", "--file", ".gitmodules", "submodule.py/inner.url", url)
    commit_demo(rwheel, "3.0", setup="built_with = open('inner/value.txt').read()")
    return inner


@pytest.mark.parametrize("offline", [[], ["--offline"]], ids=["online", "offline"])
@pytest.mark.parametrize("url", ["../inner", "https://git.example.invalid/inner"], ids=["relative", "mirrored"])
def test_submodules_are_checked_out_through_the_mirrors(rwheel, repository, url, offline):
    add_submodule(rwheel, repository, url)
    rwheel("install", "tinybuild", "dep")
    mirror = f"https://git.example.invalid/={rwheel.cwd.as_uri()}/"
    rwheel("install", "--mirror", mirror, *offline, "git+https://git.example.invalid/my%20repo#subdirectory=py")
    assert rwheel.python("import demo; print(demo.built_with)") == "from the submodule"


def test_offline_no_submodule_is_fetched_but_what_was_built_with_one_is_reused(rwheel, replica, repository):
    url = "https://git.example.invalid/inner"
    serve_repository(rwheel, url, add_submodule(rwheel, repository, url))
    install = ("install", "--reinstall", f"git+{repository.as_uri()}#subdirectory=py")
    assert "cannot fetch the submodules" in rwheel(*install, "--offline", code=2).err
    assert replica.log == [] and rwheel.venv.installed() == {}

    rwheel(*install)
    assert replica.requests(url)
    replica.log.clear()
    assert rwheel(*install, "--offline", "--json").installs["demo"] == "3.0"
    assert rwheel.python("import demo; print(demo.built_with)") == "from the submodule"
    assert replica.log == []


@pytest.mark.parametrize("command", [("python", "switch", SERIES), ("doctor", "--fix")], ids=" ".join)
def test_a_package_that_is_installed_again_keeps_its_commit(rwheel, repository, command):
    rwheel("install", f"git+{repository.as_uri()}#subdirectory=py")
    commit_demo(rwheel, "3.0")
    next(rwheel.venv.site.glob("demo*/__init__.py"), rwheel.venv.site / "demo.py").unlink()
    rwheel(*command)
    assert rwheel.venv.installed()["demo"] == "2.0"
