"""A new venv is whole or absent, however its command ends and however many commands make it."""

import itertools
import shutil

import pytest
from harness import BINARY, Venv

from fixtures.replica import Wheel

COMMANDS = {"venv": "venv", "install": "install demo", "sync": "sync", "run": "run python -V", "setup": "setup --yes"}


@pytest.fixture
def venv(rwheel, pypi):
    pypi.add(Wheel("demo"))
    rwheel.env["VIRTUAL_ENV"] = None
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["demo"]')
    return Venv(rwheel.cwd / ".venv")


def cut_short(rwheel, calls, fault, number, command):
    """The command's result with `fault` at that call; None if it made no such call."""
    log = rwheel.folder / "calls"
    options = ["-o", log, "-e", f"trace={calls}", "-e", f"inject={calls}:{fault}:when={number}"]
    result = rwheel.run("strace", *options, BINARY, *command.split(), code=None)
    return result if "INJECTED" in log.read_text() or "SIGKILL" in log.read_text() else None


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("calls", ["mkdir", "pwrite64", "symlink", "rename"])
def test_at_each_step_the_venv_is_whole_or_can_be_made_again(rwheel, venv, calls, fault):
    rwheel("venv")
    whole = venv.snapshot()
    for number in itertools.count(1):
        shutil.rmtree(venv.path)
        result = cut_short(rwheel, calls, fault, number, "venv")
        if result is None:
            break
        if result.code != 0:
            assert not (venv.path / "bin" if "KILL" in fault else venv.path).exists()
            rwheel("venv")
        assert venv.snapshot() == whole
    assert number > 1 and venv.snapshot() == whole


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_the_same_command_works_afterwards(rwheel, venv, command, fault):
    assert cut_short(rwheel, "symlink", fault, 2, command).code != 0
    rwheel("list")
    rwheel(*command.split())
    assert command == "venv" or "demo" in venv.installed()


def test_commands_at_once_share_one_venv(rwheel, venv):
    for _ in range(3):
        shutil.rmtree(venv.path, ignore_errors=True)
        commands = [COMMANDS[name] for name in ("install", "sync", "run", "run", "setup", "setup")]
        # Each is held up as it places the interpreter, so that the others come upon an unfinished venv.
        delay = ["-o", "/dev/null", "-e", "trace=symlink", "-e", "inject=symlink:delay_enter=100000"]
        started = [rwheel.start(*delay, BINARY, *command.split(), executable="strace") for command in commands]
        told = [process.communicate()[1] for process in started]
        assert [process.returncode for process in started] == [0] * len(started), told
        assert sum("Created .venv" in text for text in told) == 1
        assert "demo" in venv.installed()


def test_a_refused_folder_gets_no_file(rwheel):
    mine = rwheel.write("folder/.gitignore", "mine")
    rwheel("venv", "folder", code=2)
    assert list(mine.parent.iterdir()) == [mine]


def test_an_empty_folder_stays_the_same_folder(rwheel):
    before = rwheel.cwd.stat().st_ino
    assert cut_short(rwheel, "symlink", "error=ENOSPC", 2, "venv .").code == 2
    assert not list(rwheel.cwd.iterdir())
    rwheel("venv", ".")
    assert rwheel.cwd.stat().st_ino == before and (rwheel.cwd / "bin/python").exists()
