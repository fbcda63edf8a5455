"""`rwheel shim`: standing in for pip and uv, and giving their places back."""

import filecmp
import platform
import shutil
import sys

import pytest
from harness import Venv, copy_python
from shims import REAL_UV, launcher_uv, publish_tools

from fixtures.replica import Wheel

FORMS = ["pip", "pip3", "python -m pip", "python -s -m pip", "python -Im pip", "python -m uv pip", "python -m rwheel"]


@pytest.fixture(autouse=True)
def packages(pypi):
    publish_tools(pypi)
    pypi.add(Wheel("Demo_Lib"), Wheel("bad", files={"bad.py": "raise RuntimeError('no')"}))


def run(rwheel, line, venv=None, **how):
    """Runs a program of the environment, which is not active, as in most launchers."""
    program, *words = line.split()
    return rwheel.run((venv or rwheel.venv).path / "bin" / program, *words, env={"VIRTUAL_ENV": None}, **how)


@pytest.mark.parametrize("with_pip", [False, True])
def test_every_way_to_start_pip_or_uv_runs_rwheel(rwheel, with_pip):
    if with_pip:
        rwheel("install", "pip", "--verify=off")
    rwheel("shim", "install", "--python", rwheel.venv.path)
    for form in FORMS:
        assert " + demo-lib==1.0" in run(rwheel, f"{form} install demo-lib --verify=off").err
        run(rwheel, f"{form} uninstall -y demo-lib")
    run(rwheel, "python -m pip install bad", code=3)
    assert rwheel.run(rwheel.venv.python, "-m", "json.tool", input="[]").out == "[]\n"


def test_it_outlives_upgrades_sync_undo_and_the_real_pip(rwheel):
    rwheel("shim", "install")
    rwheel.write("requirements.txt", "demo-lib")
    steps = [
        "pip install -U pip uv",
        "pip install --force-reinstall pip",
        "pip uninstall -y pip",
        "python -m rwheel undo",
    ]
    for step in [*steps, "python -m uv pip sync requirements.txt", "pip install pip"]:
        run(rwheel, step)
        assert all(
            "rwheel" in run(rwheel, f"{form} --version").out for form in ["pip", "python -m pip", "python -m uv"]
        )
    run(rwheel, "pip download pip -d wheels")
    rwheel.pip("install", "--force-reinstall", "pip", "--find-links", "wheels")
    assert "rwheel" in run(rwheel, "pip --version").out
    assert rwheel.python("import pip._internal.cli.main; print(pip.__name__)") == "pip"


def test_what_is_not_installation_goes_to_the_real_tools(rwheel):
    rwheel("shim", "install")
    assert "needs the real uv" in run(rwheel, "python -m uv python list", code=2).err
    assert "needs the real pip" in run(rwheel, "pip config list", code=2).err
    run(rwheel, "pip install pip uv")
    assert "--hash=sha256:" in run(rwheel, f"pip hash {rwheel.write('file', '')}").out
    assert run(rwheel, "python -m uv python list").out == "uv 0.99.0 ran python list\n"


def test_pip_answers_in_pips_words(rwheel):
    rwheel("shim", "install")
    run(rwheel, "pip install pip demo-lib --no-dep")
    version = rwheel.venv.installed()["pip"]
    assert run(rwheel, "pip --version").out.startswith(f"pip {version} from {rwheel.venv.site / 'pip'} (python 3.")
    assert run(rwheel, "pip freeze").out == "Demo_Lib==1.0\n"
    assert run(rwheel, "pip freeze --all").out == f"Demo_Lib==1.0\npip=={version}\n"
    assert "install" in run(rwheel, "python -m pip --help").out
    run(rwheel, "pip cache purge")


def test_pips_variables_for_what_a_command_does_count_only_as_pip(rwheel):
    rwheel("shim", "install")
    rwheel.env.update(PIP_TARGET="elsewhere", PIP_REQUIREMENTS="not-pips.txt", PIP_PATH="/usr/bin/pip")
    run(rwheel, "pip install demo-lib")
    assert (rwheel.cwd / "elsewhere/demo_lib").is_dir() and rwheel.venv.installed() == {}
    rwheel("install", "demo-lib")
    assert rwheel.venv.installed() == {"demo-lib": "1.0"}


def test_a_mirror_is_saved_but_never_a_password(rwheel, replica):
    replica.index("https://mirror.example/").add(Wheel("mirrored"))
    mirror = f"https://pypi.org/simple/={replica.local('https://mirror.example/')}"
    assert (
        "never saves" in rwheel("shim", "install", "--mirror", mirror.replace("http://", "http://me:pw@"), code=2).err
    )
    rwheel("shim", "install", "--mirror", mirror)
    run(rwheel, "pip install mirrored")


def test_saved_flags_apply_below_flags_and_variables(rwheel):
    assert "gfx9999" in rwheel("shim", "install", "--gpu", "gfx9999", code=2).err
    rwheel("shim", "install", "--verify", "off")
    rwheel("shim", "install", "--retarget")
    run(rwheel, "pip install bad --verify full", code=3)
    rwheel.run(rwheel.venv.path / "bin/pip", "install", "bad", env={"RWHEEL_VERIFY": "imports"}, code=3)
    run(rwheel, "pip install bad")


@pytest.mark.parametrize("with_pip", [False, True])
def test_remove_restores_the_environment(rwheel, with_pip):
    if with_pip:
        rwheel("install", "pip", "--verify=off")
    before = rwheel.venv.snapshot()
    rwheel("shim", "install", "--gpu", "auto")
    run(rwheel, "pip list")
    assert with_pip or "no problems" in rwheel("doctor").out
    run(rwheel, "python -m rwheel shim remove")
    assert rwheel.venv.snapshot() == before and not list(rwheel.venv.path.rglob("*stand*in*"))
    assert "no shim" in rwheel("shim", "remove").err


def test_uv_shim_answers_as_uv_and_is_removed_without_trace(rwheel):
    uv = launcher_uv(rwheel)
    version = rwheel.run(uv, "--version").out.strip()
    before = rwheel.venv.snapshot()
    for _ in range(2):
        rwheel("shim", "install", "--uv", uv)
    answer = rwheel.run(uv, "--version").out
    assert answer.startswith(version) and "rwheel" in answer and answer.count("\n") == 1
    assert rwheel.run(uv, "run", "--no-project", "--offline", "python", "-c", "exit(7)", code=7).out == ""
    assert rwheel.run(uv, "cache", "dir").out == f"{rwheel.cache}\n"
    rwheel.run(uv, "pip", "install", "bad", code=3)
    rwheel.run(uv, "cache", "clean")

    rwheel("shim", "remove", "--uv", uv)
    assert [path.name for path in uv.parent.iterdir()] == ["uv"] and filecmp.cmp(uv, REAL_UV)
    assert rwheel.venv.snapshot() == before


def test_a_venv_without_a_uv_finds_the_base_pythons(rwheel):
    python = copy_python(rwheel.folder / "base", "python3")
    rwheel.write(python.with_name("uv"), '#!/bin/sh\necho "the base uv ran $*"\n').chmod(0o755)
    rwheel.run(python, "-m", "venv", "--without-pip", "env")
    rwheel("shim", "install", "--python", "env")
    assert rwheel.run("env/bin/python", "-m", "uv", "tool", "dir").out == "the base uv ran tool dir\n"


def test_a_retry_with_pip_is_refused_too(rwheel):
    uv = launcher_uv(rwheel)
    rwheel("install", "pip", "--verify=off")
    rwheel("shim", "install", "--uv", uv)
    rwheel.run(uv, "pip", "install", "--dry-run", "--python", rwheel.venv.python, "pip")
    assert "rwheel" not in run(rwheel, "pip --version").out

    rwheel.run(uv, "pip", "install", "bad", code=3)
    run(rwheel, "python -m pip install bad", code=3)
    assert "bad" not in rwheel.venv.installed()


@pytest.mark.parametrize("python", [sys.executable, platform.python_version()], ids=["path", "version"])
def test_new_settings_reach_the_venvs_that_it_made(rwheel, pypi, python):
    pypi.add(Wheel("setuptools"))
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv)
    rwheel.run(uv, "venv", "made", "--seed", "--python", python)
    made = Venv(rwheel.cwd / "made")
    assert "pip" in made.installed()
    run(rwheel, "pip install bad", made, code=3)
    rwheel("shim", "install", "--uv", uv, "--verify", "warn")
    run(rwheel, "pip install bad", made)


def test_a_venv_failure_comes_from_the_real_uv(rwheel):
    uv = launcher_uv(rwheel)
    line = [uv, "venv", "env", "--python", "3.99", "--no-python-downloads"]
    expected = rwheel.run(*line, code=None)
    rwheel("shim", "install", "--uv", uv)
    assert expected.code != 0 and rwheel.run(*line, code=None) == expected


def test_a_uv_that_the_launcher_put_back_is_never_lost(rwheel):
    uv = launcher_uv(rwheel)
    for command in "install", "remove":
        rwheel("shim", "install", "--uv", uv)
        uv.unlink()
        uv.write_text("#!/bin/sh\necho uv 1.2.3\n")
        uv.chmod(0o755)
        rwheel("shim", command, "--uv", uv)
        assert rwheel.run(uv, "--version").out.startswith("uv 1.2.3")
    assert [path.name for path in uv.parent.iterdir()] == ["uv"]


def test_only_a_uv_is_replaced(rwheel):
    other = shutil.copy("/bin/true", rwheel.cwd / "other")
    for path in other, "absent":
        assert "is not uv" in rwheel("shim", "install", "--uv", path, code=2).err
    assert [path.name for path in rwheel.cwd.iterdir()] == ["other"]


def test_a_broken_venv_does_not_keep_the_real_uv_away(rwheel):
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv)
    rwheel.run(uv, "pip", "install", "demo-lib")
    rwheel.venv.python.unlink()
    rwheel.write(rwheel.venv.python, "#!/bin/sh\nexit 103\n").chmod(0o755)
    assert "passing over a venv" in rwheel("shim", "remove", "--uv", uv).err
    assert filecmp.cmp(uv, REAL_UV)
