"""What `run` says and does when the program fails."""

import signal
import subprocess

import pytest
from harness import BINARY, wait_until
from repositories import clone, release
from terminal import Terminal

from fixtures.replica import Wheel, stubs

OLD = "def load(path, fast=False): pass\ndef gone(): pass\nclass Row:\n    def style(self): pass\n"
NEW = "def load(path): pass\nclass Row: pass\n"


@pytest.fixture(autouse=True)
def installed(rwheel, pypi):
    pypi.add(release("lib", "1", 0, code=OLD, files={"lib/part.py": ""}), release("lib", "2", 1, code=NEW))
    pypi.add(release("pyyaml", "6", module="yaml"), release("unheard", "1"))
    rwheel("install", "lib")


def late(rwheel, *lines):
    """A program whose source does not show that it is sure to get there."""
    body = "".join(f"    {it}\n" for it in lines)
    return rwheel.write("main.py", f"def main():\n{body}    print('done')\nmain()\n")


@pytest.mark.parametrize(
    ("line", "cause", "cured"),
    [
        ("import yaml", "imports `yaml`, which is not installed", {"lib": "2", "pyyaml": "6"}),
        ("import lib; lib.gone()", "lib 2 has no `lib.gone`", {"lib": "1"}),
        ("from lib import gone", "lib 2 has no `lib.gone`", {"lib": "1"}),
        ("import lib.part", "lib 2 has no `lib.part`", {"lib": "1"}),
        ("import lib; lib.Row().style()", "lib 2 has no `lib.Row.style`", {"lib": "1"}),
        ("import lib; lib.load('x', fast=True)", "in lib 2, `load` takes no `fast`", {"lib": "1"}),
    ],
)
def test_the_cause_is_told_and_mended_only_with_consent(rwheel, line, cause, cured):
    late(rwheel, line)
    told = rwheel("run", "main.py", code=1).err
    assert cause in told.partition("rwheel: ")[2] and "`rwheel run --yes`" in told
    assert rwheel.venv.installed() == {"lib": "2"}
    assert rwheel("run", "--yes", "main.py").out == "done\n"
    assert rwheel.venv.installed() == cured


def test_an_abi_error_in_a_part_that_loads_late_is_mended(rwheel, pypi):
    broken = "raise ImportError('_C.so: undefined symbol: _ZN3c10')"
    pypi.add(release("ext", "1", files={"ext/ops.py": ""}), release("ext", "2", 1, files={"ext/ops.py": broken}))
    rwheel("install", "ext")
    late(rwheel, "import ext.ops")
    assert "ext 2 cannot load `ext.ops`" in rwheel("run", "--yes", "main.py").err
    assert rwheel.venv.installed()["ext"] == "1"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import subprocess; subprocess.run(['ffmpeg-7', '-h'])", "needs `ffmpeg-7`, which is not on PATH"),
        ("import ctypes; ctypes.CDLL('libabsent.so.1')", "needs a system library"),
        ("import unheard", "never guesses"),
    ],
)
def test_what_rwheel_cannot_supply_is_only_named(rwheel, replica, line, cause):
    late(rwheel, line)
    assert cause in rwheel("run", "--yes", "main.py", code=1).err
    assert rwheel.venv.installed() == {"lib": "2"} and not replica.requests("unheard")


@pytest.mark.parametrize(
    "line",
    [
        "1 / 0",
        "open('absent.txt')",
        "import os; os.gone",
        "import lib; lib.load()",
        "import lib; lib.laod('x')",
        "main(fast=True)",
        "import lib; lib.load(paht='x')",
        "exec('try:\\n  import yaml\\nexcept ImportError:\\n  1 / 0')",
        "raise ValueError('set the API key in the config file')",
        "raise SystemExit('No module named yaml')",
    ],
)
def test_nothing_is_said_of_its_own_bugs(rwheel, line):
    late(rwheel, line)
    assert rwheel("run", "--yes", "main.py", code=1).err == rwheel.run(rwheel.venv.python, "main.py", code=1).err


def test_a_python_that_the_program_starts_is_read_too(rwheel):
    late(rwheel, "import yaml")
    assert rwheel("run", "--yes", "sh", "-c", "python main.py").out == "done\n"


@pytest.mark.parametrize("line", ["subprocess.check_call(CHILD)", "assert subprocess.call(CHILD) == 0"])
def test_so_it_is_when_its_parent_raises_for_it(rwheel, line):
    late(rwheel, "import subprocess, sys", "CHILD = [sys.executable, '-c', 'import yaml']", line)
    assert rwheel("run", "--yes", "main.py").out == "done\n"


def test_but_not_if_the_program_gets_over_it(rwheel):
    late(rwheel, "import yaml")
    assert "rwheel" not in rwheel("run", "--yes", "sh", "-c", "python main.py 2>/dev/null; true").err


def test_one_fault_after_another_is_mended(rwheel):
    late(rwheel, "import yaml, lib", "lib.gone()")
    assert rwheel("run", "--yes", "main.py").err.count("Running it again") == 2


def test_a_repair_that_does_not_help_is_taken_back(rwheel):
    late(rwheel, "import sys; sys.path[:] = [it for it in sys.path if 'site-packages' not in it]", "import yaml")
    before = rwheel.venv.snapshot()
    assert "is taken back" in rwheel("run", "--yes", "main.py", code=1).err
    assert rwheel.venv.snapshot() == before


def test_a_name_that_no_release_has_changes_nothing(rwheel):
    late(rwheel, "import lib; lib.never")
    assert "Running it again" not in rwheel("run", "--yes", "main.py", code=1).err
    assert rwheel.venv.installed() == {"lib": "2"}


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("n", 1)])
def test_on_a_terminal_it_asks_with_the_size(rwheel, answer, status):
    terminal = Terminal([BINARY, "run", late(rwheel, "import yaml")], rwheel.variables(), rwheel.cwd)
    terminal.wait_for("B), and run it again? [y/n]")
    terminal.type(f"{answer}\n")
    assert terminal.finish() == status


def test_the_program_sees_its_own_path_and_sitecustomize(rwheel):
    rwheel.write("own/sitecustomize.py", "mine = 1")
    source = "import sys, sitecustomize; print(sitecustomize.mine, sys.path)"
    rwheel.env["PYTHONPATH"] = rwheel.cwd / "own"
    assert rwheel("run", "python", "-c", source).out.strip() == rwheel.python(source)
    assert not list(rwheel.folder.glob("tmp/*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL])
def test_a_signal_ends_both_alike(rwheel, number):
    late(rwheel, "import time; print('up', flush=True); time.sleep(100)")
    process = rwheel.start("run", "main.py", stderr=subprocess.DEVNULL)
    assert process.stdout.readline() == "up\n"
    process.send_signal(number)
    wait_until(lambda: process.poll() is not None)
    assert (process.returncode, process.stdout.read()) == (-number, "")


COPY = ("import sys", "open('out.txt', 'w').write(sys.stdin.read())", "import yaml")


@pytest.mark.parametrize("start", ["echo hello |", "(sleep 1; echo hello) |"])
def test_a_program_that_has_emptied_its_pipe_is_mended_and_not_run_again(rwheel, start):
    late(rwheel, *COPY)
    assert "give the command again" in rwheel.run("sh", "-c", f"{start} {BINARY} run --yes main.py", code=1).err
    assert (rwheel.cwd / "out.txt").read_text() == "hello\n" and "pyyaml" in rwheel.venv.installed()


@pytest.mark.parametrize(("command", "order"), [("{} < in.txt", (0, 1, 2)), ("cat in.txt | {}", (0, 2, 1))])
def test_input_that_is_a_file_or_is_unread_goes_to_the_second_run(rwheel, command, order):
    late(rwheel, *(COPY[it] for it in order))
    rwheel.write("in.txt", "hello")
    rwheel.run("sh", "-c", command.format(f"{BINARY} run --yes main.py"))
    assert (rwheel.cwd / "out.txt").read_text() == "hello"


def test_no_sync_changes_nothing_even_with_consent(rwheel):
    late(rwheel, "import yaml")
    assert "install pyyaml" in rwheel("run", "--yes", "--no-sync", "main.py", code=1).err
    assert rwheel.venv.installed() == {"lib": "2"}


def test_no_package_takes_the_place_of_the_repositorys_own_module(rwheel):
    clone(rwheel, {"requirements.txt": "lib", "yaml/__init__.py": "", "tools/demo.py": "import yaml"})
    assert "is the repository's own" in rwheel("run", "--yes", "tools/demo.py", code=1).err
    assert "pyyaml" not in rwheel.venv.installed()
    rwheel("run", "tools/demo.py", env={"PYTHONPATH": rwheel.cwd})


def test_a_repositorys_pin_moves_for_a_failure_and_stays_moved(rwheel):
    late(rwheel, "import lib; lib.gone()")
    clone(rwheel, {"requirements.txt": "lib==2"})
    assert rwheel("run", "--yes", "main.py").out == "done\n"
    rwheel("setup", "--yes")
    assert rwheel.venv.installed() == {"lib": "1"}


@pytest.mark.parametrize("is_late", [True, False])
def test_what_a_part_of_torch_needs_moves_forward(rwheel, pypi, is_late):
    pypi.add(release("base", "1"), release("base", "2", 1, files={"base/typing.py": ""}))
    pypi.add(release("base", "3", 2, code="raise TypeError", files={"base/typing.py": ""}))
    files = {**stubs.torch("2.9.1", "cpu", []), "torch/board.py": "import base.typing"}
    pypi.add(Wheel("torch", "2.9.1", ["base"], files=files, upload_time="2020-01-15T00:00:00Z"))
    late(rwheel, "import torch.board") if is_late else rwheel.write("main.py", "import torch.board")
    clone(rwheel, {"requirements.txt": "torch\nbase==1\n"})
    rwheel("run", "--yes", "--gpu", "default", "main.py")
    assert rwheel.venv.installed()["base"] == "2"
