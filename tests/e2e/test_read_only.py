"""What changes nothing needs no write access."""

import subprocess

import pytest
from harness import BINARY
from shims import launcher_uv
from test_projects import Project

from fixtures.replica import Wheel

SEAL = 'for place in $SEALED; do mount -o bind,ro "$place" "$place" || exit 99; done; cd "$PWD" && exec "$@"'


@pytest.fixture
def sealed(rwheel):
    """Runs a program to which `places` are mounted read-only, as modes do not stop root."""
    if subprocess.run(["unshare", "--mount", "--map-root-user", "true"], check=False).returncode:
        pytest.skip("this test needs a mount namespace")

    def run(places, *command, **how):
        env = {"SEALED": " ".join(map(str, places))}
        return rwheel.run("unshare", "--mount", "--map-root-user", "sh", "-c", SEAL, "sh", *command, env=env, **how)

    return run


@pytest.fixture
def filled(rwheel, pypi, pip):
    pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"), Wheel("app", requires=["lib"]), Wheel("other"))
    pip("install", "app", "lib==1.0")


@pytest.mark.parametrize("with_cache", [False, True], ids=["venv", "venv-and-cache"])
def test_a_request_that_is_met_succeeds(rwheel, filled, sealed, with_cache):
    places = [rwheel.venv.path, *([rwheel.cache, rwheel.home] if with_cache else [])]
    pip = [rwheel.venv.python, "-m", "pip"]
    rwheel.write("requirements.txt", "app\nlib<2\n")
    assert "Requirement already satisfied: lib" in sealed(places, *pip, "install", "lib>=1").out
    sealed(places, *pip, "install", "-U", "app")
    sealed(places, *pip, "install", "-r", "requirements.txt")
    sealed(places, BINARY, "pip", "sync", "requirements.txt")
    assert "not installed" in sealed(places, *pip, "uninstall", "-y", "other").err


@pytest.mark.parametrize("words", ["install other", "install -U lib", "uninstall app", "install app --no-gpu-mask"])
def test_a_change_is_refused(rwheel, filled, sealed, words):
    assert "cannot write" in sealed([rwheel.venv.path], BINARY, *words.split(), code=2).err


def test_a_request_that_is_met_succeeds_where_only_the_lock_can_be_written(rwheel, filled, sealed):
    lock = rwheel.venv.path / ".rwheel" / "lock"
    lock.unlink()
    lock.symlink_to(rwheel.folder / "lock")
    sealed([lock.parent], BINARY, "install", "lib>=1")


@pytest.mark.parametrize(
    "words",
    [
        "list --outdated",
        "show -f app",
        "freeze",
        "check",
        "tree",
        "why lib",
        "history",
        "doctor",
        "gpu",
        "report -o -",
        "lock -o -",
        "undo --dry-run",
        "install other --dry-run",
        "pip index versions lib",
        "run python -V",
    ],
)
def test_a_command_that_only_reads_works(rwheel, filled, sealed, words):
    sealed([rwheel.venv.path, rwheel.cwd, rwheel.cache, rwheel.home], BINARY, *words.split())


@pytest.mark.parametrize("is_package", [False, True])
def test_a_project_that_uv_has_synced_runs(rwheel, sealed, is_package):
    app = Project(rwheel)
    app.write(["a"], '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"' if is_package else "")
    rwheel.write("src/app/__init__.py", "")
    app.uv("sync")
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv)
    for program in (BINARY, uv):
        result = sealed([rwheel.cwd], program, "run", "python", "-c", "import a; print(a.__version__)")
        assert result.out == "2.0\n" and "warning" not in result.err
        sealed([rwheel.cwd], program, "sync", "--locked")
    app.write(["a", "b"])
    assert "Read-only" in sealed([rwheel.cwd], BINARY, "run", "python", "-V", code=2).err


def test_an_install_does_without_a_cache_that_cannot_be_written(rwheel, filled, sealed):
    assert "nothing is cached" in sealed([rwheel.cache], BINARY, "install", "other").err
    assert "other" in rwheel.venv.installed() and not list((rwheel.folder / "tmp").iterdir())


def test_an_application_that_is_set_up_is_ready(rwheel, comfy, sealed):
    rwheel("setup", "--yes")
    sealed([rwheel.cwd], BINARY, "setup", "--yes")
