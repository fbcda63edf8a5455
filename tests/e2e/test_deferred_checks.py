"""A launcher's lines are checked together and later, but before any program imports what they brought."""

import fcntl
import json
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from harness import SERIES, wait_until

from fixtures.replica import Wheel

PRELUDE = """
import os, subprocess, sys
def pip(line, node=".", tool=("pip",)):
    os.makedirs(node, exist_ok=True)
    subprocess.run([sys.executable, "-m", *tool, "install", *line.split()], cwd=node, check=True)
"""


def module(name, version="1.0", requires=(), code=""):
    return Wheel(name, version, requires, files={f"{name}/__init__.py": f"version = {version!r}\n{code}"})


def launch(rwheel, source, **how):
    return rwheel.run(rwheel.venv.python, "-c", PRELUDE + source, **how)


def history(rwheel):
    return json.loads((rwheel.venv.path / ".rwheel/state.json").read_text())["history"]


def is_pending(rwheel):
    return any("pending" in it for it in history(rwheel))


def workers(rwheel):
    found = []
    for line in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = line.read_bytes()
        except OSError:
            continue
        if b"work-on-checks" in words and bytes(rwheel.venv.path) in words:
            found.append(int(line.parent.name))
    return found


@pytest.fixture
def hooked(rwheel, pypi):
    pypi.add(
        module("hub", "1.0", code="old = 1"),
        module("hub", "2.0"),
        module("app", "1.0", ["hub"], "from hub import old"),
        module("shared"),
        module("good", "1.0", ["shared"], "import shared"),
        module("bad", "1.0", ["shared"], "1 / 0"),
        module("plain"),
    )
    rwheel("shim", "install")
    yield rwheel
    for worker in workers(rwheel):
        os.kill(worker, signal.SIGKILL)


@pytest.fixture
def no_worker(hooked):
    """As after a restart: whoever starts as the worker finds the part taken, and ends."""
    with (hooked.venv.path / ".rwheel/worker.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield hooked


@pytest.fixture
def gate(hooked, pypi):
    """The check of `slow` notes that it has begun, and hangs until the gate is opened."""
    path = hooked.folder / "gate"
    code = f"import os, time\nopen({str(path)!r} + '.reached', 'w').close()\n"
    pypi.add(module("slow", code=code + f"while not os.path.exists({str(path)!r}): time.sleep(0.01)"))
    return path


@pytest.mark.parametrize("tool", [("pip",), ("uv", "pip")])
def test_lines_are_checked_as_one_at_the_launchers_next_import(no_worker, tool):
    told = launch(no_worker, f"pip('good', tool={tool}); pip('plain', tool={tool}); import json, good").err
    before, _, after = told.partition("rwheel checks the imports of the last 2 installs")
    assert before.count("imports will be checked") == 2
    assert "Verified" not in before
    assert after.count("Verified 3 imports") == 1
    assert not is_pending(no_worker)
    assert not (no_worker.venv.path / ".rwheel/pending").exists()
    assert "imports" in no_worker("why", "good").out


def test_the_worker_checks_them_and_ends(hooked):
    launch(hooked, "pip('good'); pip('plain')")
    wait_until(lambda: not is_pending(hooked) and not workers(hooked))
    assert hooked.run(hooked.venv.python, "-c", "import good").err == ""


def test_what_the_worker_did_is_told_to_the_next_program(hooked):
    launch(hooked, "pip('bad', 'node')")
    wait_until(lambda: not is_pending(hooked))
    told = hooked.run(hooked.venv.python, "-c", "import bad", code=1).err
    assert f"`pip install bad`, from {hooked.cwd / 'node'}, was taken back: bad 1.0 does not import" in told
    assert "No module named 'bad'" in told
    assert "taken back" not in hooked.run(hooked.venv.python, "-c", "import bad", code=1).err


@pytest.mark.parametrize("line", ["bad --verify full", "bad --index-url https://pypi.org/simple", "bad -c limits.txt"])
def test_a_line_with_settings_of_its_own_is_checked_at_once(no_worker, line):
    no_worker.write("limits.txt", "shared<2")
    assert "rolled back" in launch(no_worker, f"pip({line!r})", code=1).err
    assert no_worker.venv.installed() == {}


def test_so_is_one_from_a_shell_or_another_environments_python(no_worker):
    no_worker.run(no_worker.venv.python, "-m", "pip", "install", "bad", code=3)
    no_worker.run(no_worker.venv.python, "-m", "pip", "install", "bad", env={"RWHEEL_HOOKED_SITE": "/"}, code=3)


def test_so_is_torch_and_what_runs_as_python_starts_after_the_lines_before_it(no_worker, pypi):
    pypi.add(module("torch", "2.11.0"), Wheel("hook", files={"hook.pth": "import sys", "hook.py": ""}))
    for name in ("torch", "hook"):
        assert "Verified" in launch(no_worker, f"pip('bad'); pip({name!r})").err
        assert not is_pending(no_worker)
        assert "was taken back" in no_worker.run(no_worker.venv.python, "-c", "import bad", code=1).err


def test_calls_of_pip_do_not_wait_and_other_changes_do(no_worker):
    launch(no_worker, "pip('bad'); subprocess.run([sys.executable, '-m', 'pip', 'list'], check=True)")
    no_worker.run(no_worker.venv.path / "bin/pip", "freeze")
    assert "not checked yet" in no_worker("history").out
    assert "was taken back" in no_worker("install", "plain", "--verify", "off").err
    assert no_worker.venv.installed() == {"plain": "1.0"}


def test_a_failure_is_repaired_and_the_repair_is_that_nodes(no_worker):
    result = launch(no_worker, "pip('app', 'one'); pip('good', 'two'); import app, hub; print(hub.version)")
    assert result.out.split()[-1] == "1.0"
    no_worker("undo", "one")
    assert no_worker.venv.installed() == {"good": "1.0", "shared": "1.0"}


def test_an_early_failure_is_taken_back_from_under_later_lines(no_worker):
    told = launch(no_worker, "pip('bad', 'one'); pip('good', 'two'); pip('plain', 'three'); import good").err
    assert told.count("was taken back") == 1
    assert no_worker.venv.installed() == {"good": "1.0", "shared": "1.0", "plain": "1.0"}
    assert "no problems" in no_worker("doctor").out


def test_what_a_later_line_found_there_stays(no_worker):
    launch(no_worker, "pip('bad', 'one'); pip('shared', 'two'); import shared")
    assert no_worker.venv.installed() == {"shared": "1.0"}


@pytest.mark.parametrize("is_pending_too", [False, True])
def test_the_line_that_breaks_a_package_goes_and_not_that_package(no_worker, pypi, is_pending_too):
    pypi.add(module("node", "1.0", ["app"]))
    first = "pip('node hub<2', 'one')" + ("" if is_pending_too else "; import app")
    told = launch(no_worker, f"{first}; pip('hub==2.0', 'two'); pip('plain', 'three'); import plain").err
    assert "`pip install hub==2.0`" in told
    assert "app 1.0 no longer imports" in told
    assert no_worker.venv.installed() == {"node": "1.0", "app": "1.0", "hub": "1.0", "plain": "1.0"}


def test_a_later_line_that_needs_what_is_at_fault_goes_with_it(no_worker, pypi):
    pypi.add(module("modern", "1.0", ["hub>=2"]))
    no_worker("install", "app", "hub<2")
    launch(no_worker, "pip('hub==2.0', 'a'); pip('modern', 'b'); pip('plain', 'c'); import app")
    assert no_worker.venv.installed() == {"app": "1.0", "hub": "1.0", "plain": "1.0"}


def test_what_was_broken_before_costs_no_line(no_worker):
    no_worker("install", "bad", "--verify", "off")
    launch(no_worker, "pip('shared --force-reinstall'); pip('good'); import good")
    assert set(no_worker.venv.installed()) == {"bad", "good", "shared"}


def test_a_line_does_not_wait_for_the_worker(hooked, gate):
    launch(hooked, "pip('slow')")
    wait_until(gate.with_suffix(".reached").exists)
    launch(hooked, "pip('plain')")
    assert is_pending(hooked)
    gate.touch()
    wait_until(lambda: not is_pending(hooked))
    assert hooked.venv.installed() == {"slow": "1.0", "plain": "1.0"}


def test_a_killed_worker_lets_nothing_through(hooked, gate):
    launch(hooked, "pip('slow'); pip('bad')")
    wait_until(gate.with_suffix(".reached").exists)
    for worker in workers(hooked):
        os.kill(worker, signal.SIGKILL)
    gate.touch()
    assert "No module named 'bad'" in hooked.run(hooked.venv.python, "-c", "import slow, bad", code=1).err


def test_nor_does_a_killed_launcher(no_worker, gate):
    command = [no_worker.venv.python, "-c", PRELUDE + "pip('slow'); pip('bad'); import slow"]
    with subprocess.Popen(command, env=no_worker.variables(), cwd=no_worker.cwd, start_new_session=True) as launcher:
        wait_until(gate.with_suffix(".reached").exists)
        os.killpg(launcher.pid, signal.SIGKILL)
    gate.touch()
    no_worker.write("main.py", "import slow, bad")
    assert "No module named 'bad'" in no_worker.run(no_worker.venv.python, "-m", "main", code=1).err


def test_two_launchers_share_the_checks(hooked):
    sources = ["pip('good', 'a'); pip('bad', 'a'); import good", "pip('app', 'b'); pip('plain', 'b'); import app"]
    how = {"env": hooked.variables(), "cwd": hooked.cwd}
    launchers = [subprocess.Popen([hooked.venv.python, "-c", PRELUDE + it], **how) for it in sources]
    assert [it.wait(120) for it in launchers] == [0, 0]
    assert set(hooked.venv.installed()) == {"good", "shared", "app", "hub", "plain"}
    assert not is_pending(hooked)


def test_a_line_that_another_tool_has_built_on_is_told_of(no_worker, pypi):
    launch(no_worker, "pip('bad')")
    no_worker.env["RWHEEL_AWAITED"] = "1"
    no_worker.pip_install(pypi, "bad==1.0")
    del no_worker.env["RWHEEL_AWAITED"]
    assert "cannot be taken back" in no_worker.run(no_worker.venv.python, "-c", "import shared").err


def test_undo_takes_back_the_last_line_and_no_other(no_worker):
    launch(no_worker, "pip('plain'); pip('bad')")
    no_worker("undo")
    assert no_worker.python("import plain; print(plain.version)") == "1.0"
    assert no_worker.venv.installed() == {"plain": "1.0"}


@pytest.mark.parametrize(
    "words", [["shim", "remove"], ["history", "--prune"], ["hold", "plain"], ["python", "switch", SERIES]]
)
def test_what_would_disarm_the_checks_waits_for_them(no_worker, words):
    launch(no_worker, "pip('bad'); pip('plain')")
    assert "was taken back" in no_worker(*words).err


def test_two_bad_releases_in_a_row_both_go(no_worker, pypi):
    pypi.add(module("plain", "2.0", code="1 / 0"), module("plain", "3.0", code="1 / 0"))
    no_worker("install", "plain==1.0")
    launch(no_worker, "pip('plain==2.0'); pip('plain==3.0'); import plain")
    assert no_worker.venv.installed() == {"plain": "1.0"}


def test_a_later_line_does_not_swallow_what_the_worker_has_to_say(hooked):
    launch(hooked, "pip('bad')")
    wait_until(lambda: not is_pending(hooked))
    assert "taken back" not in launch(hooked, "pip('plain'); pip('good --no-deps')").err
    assert "was taken back" in hooked.run(hooked.venv.python, "-c", "import plain").err


def test_undo_takes_a_line_and_its_repair_as_one(no_worker):
    launch(no_worker, "pip('app'); pip('plain'); import app")
    no_worker("undo")
    assert no_worker.venv.installed() == {"app": "1.0", "hub": "1.0"}
    no_worker("undo")
    assert no_worker.venv.installed() == {}


def test_other_threads_go_on_with_the_standard_library(no_worker, gate):
    source = f"""
import threading, time
pip('slow')
def other():
    while not os.path.exists({str(gate)!r} + '.reached'): time.sleep(0.01)
    import fractions
    open({str(gate)!r}, 'w').close()
threading.Thread(target=other).start()
import slow
"""
    assert "warning" not in launch(no_worker, source).err


def test_a_line_that_only_worked_by_one_that_goes_is_judged_again(no_worker, pypi):
    pypi.add(module("modern", "1.0", ["hub"], "import hub; assert hub.version == '2.0'"))
    no_worker("install", "modern")
    launch(no_worker, "pip('app'); pip('hub==1.0'); import modern")
    assert no_worker.venv.installed() == {"modern": "1.0", "hub": "2.0"}


def test_what_a_later_line_asked_for_stays_though_the_failure_names_it(no_worker, pypi):
    pypi.add(module("old", "1.0", ["plain"], "from plain import absent"))
    launch(no_worker, "pip('old', 'one'); pip('plain', 'two'); import plain")
    assert no_worker.venv.installed() == {"plain": "1.0"}


def test_a_request_that_must_go_with_a_line_is_told_of(no_worker):
    no_worker("install", "app", "hub<2")
    told = launch(no_worker, "pip('hub==2.0', 'one'); pip('hub>=2', 'two'); import app").err
    assert "`hub>=2`, from the command line" in told
    assert no_worker.venv.installed()["hub"] == "1.0"


def test_a_bad_lines_limits_do_not_cost_another_its_repair(no_worker, pypi):
    pypi.add(module("worse", "1.0", ["hub>=2"], "1 / 0"))
    launch(no_worker, "pip('app'); pip('worse'); import app")
    assert no_worker.venv.installed() == {"app": "1.0", "hub": "1.0"}


def test_a_release_that_comes_back_has_what_it_needs(no_worker, pypi):
    pypi.add(module("up", "1.0", ["shared"]), module("up", "2.0", code="1 / 0"))
    launch(no_worker, "pip('bad'); pip('up==1.0'); pip('up==2.0'); import up")
    assert no_worker.venv.installed() == {"up": "1.0", "shared": "1.0"}


def test_the_line_that_costs_the_gpu_is_the_one_taken_back(no_worker, vendors, pypi):
    rwheel = no_worker
    rwheel.use_machine("h100", "sm_90")
    for wheel in pypi.files("torch"):
        hook = "\ntry:\n    import meddler\nexcept ImportError:\n    pass\n"
        pypi.add(replace(wheel, files={**wheel.files, "torch/__init__.py": wheel.files["torch/__init__.py"] + hook}))
    pypi.add(module("meddler", code="import torch\ntorch.cuda.is_available = lambda: False"))
    assert "and the GPU" in rwheel("install", "torch").err
    launch(rwheel, "pip('good', 'a'); pip('meddler', 'b'); pip('plain', 'c')")
    assert rwheel.python("import torch, good, plain; print(torch.cuda.is_available())") == "True"
    assert "meddler" not in rwheel.venv.installed()
