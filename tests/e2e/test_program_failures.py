"""What `run` says and does when the program fails."""

import signal
import subprocess

import pytest
from harness import BINARY, wait_until
from repositories import release
from terminal import Terminal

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
