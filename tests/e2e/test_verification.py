"""An install stands only if it imports, and a sound package is never refused."""

from pathlib import Path

import pytest
from harness import BINARY, Venv, wait_until

from fixtures.replica import Wheel


def module(name, source, version="1.0", requires=()):
    return Wheel(name, version, requires, files={f"{name}/__init__.py": source})


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("raise ValueError('boom')", "ValueError: boom"),
        ("def broken(:", "SyntaxError"),
        ("import demo.forgotten", "demo.forgotten"),
        ("from os import no_such_name", "no_such_name"),
        ("import sys; sys.exit(4)", "SystemExit: 4"),
        ("import os; os._exit(0)", "ended Python"),
        ("import ctypes; ctypes.string_at(0)", "SIGSEGV"),
        ("import ctypes, os; os.write(2, b'no config file found\\n'); ctypes.string_at(0)", "SIGSEGV"),
        ("import os; os.write(2, b'Found no NVIDIA driver on your system\\n'); os.abort()", "SIGABRT"),
    ],
)
def test_a_requested_package_that_cannot_be_imported_is_rolled_back(rwheel, pypi, source, told):
    pypi.add(Wheel("dep"), module("demo", source, requires=["dep"]))
    assert told in rwheel.rolled_back("demo")


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import demo_zoo", "`demo_zoo`"),
        ("try: import demo_zoo\nexcept ImportError: raise ImportError('incomplete') from None", "`demo_zoo`"),
        ("try: import demo_zoo\nexcept ImportError as e: raise RuntimeError('incomplete') from e", "`demo_zoo`"),
        ("import importlib.metadata as m\ntry: m.version('demo_zoo')\nexcept: raise ImportError('no')", "`demo_zoo`"),
        ("import importlib.util as u\nif not u.find_spec('demo_zoo'): raise ImportError('need demo-zoo')", "demo_zoo"),
        ("raise ImportError('Please run `pip install -U demo_zoo`')", "`demo_zoo`"),
        ("import ctypes; ctypes.CDLL('libnowhere.so.1')", "system library"),
        ("import os; os.environ['DEMO_TOKEN']", "configuration"),
        ("import os; os.environ['DISPLAY']", "display"),
        ("input('name? ')", "configuration"),
        ("raise RuntimeError('Found no NVIDIA driver on your system')", "NVIDIA driver"),
        ("import time; time.sleep(600)", "--verify-timeout"),
    ],
)
def test_a_package_that_lacks_something_of_this_machine_stays_with_a_warning(rwheel, pypi, source, told):
    pypi.add(module("demo", source))
    result = rwheel("install", "demo", "--verify-timeout", 2 if "sleep" in source else 60)
    assert "warning: demo 1.0 does not import" in result.err
    assert told in result.err
    assert rwheel.venv.installed() == {"demo": "1.0"}


@pytest.mark.parametrize(
    "files",
    [
        {"demo.py": "", "tests/__init__.py": "1 / 0", "examples/__init__.py": "1 / 0", "_private.py": "1 / 0"},
        {"demo.py": "import argparse; argparse.ArgumentParser().parse_args(); raise SystemExit"},
        {"demo.py": "import threading, time; threading.Thread(target=time.sleep, args=[600]).start()"},
        {"demo.py": "import os, sys; print('x' * 10**6); sys.stderr.close(); os.fork()"},
        {"demo.py": "import json; json.__name__"},
        {"demo.py": "", "adbc_demo/__init__.py": "import adbc_manager"},
        {"demo-stubs/__init__.pyi": "not Python"},
    ],
)
def test_odd_but_sound_packages_raise_no_alarm(rwheel, pypi, files):
    pypi.add(Wheel("demo", files=files))
    rwheel.write("json.py", "raise SystemExit('the current folder must not be on the path')")
    assert "warning" not in rwheel("install", "demo").err


def test_a_slow_import_that_keeps_going_is_no_hang(rwheel, pypi):
    files = {f"demo/part{number}.py": "import time; time.sleep(0.5)" for number in range(8)}
    files["demo/__init__.py"] = "from . import " + ", ".join(f"part{number}" for number in range(8))
    pypi.add(Wheel("demo", files=files))
    assert "warning" not in rwheel("install", "demo", "--verify-timeout", 3).err


def test_a_package_is_not_blamed_for_what_another_did_to_the_interpreter(rwheel, pypi):
    names = [f"p{number}" for number in range(9)]
    source = "import sys\nassert not hasattr(sys, 'taken')\nsys.taken = True"
    pypi.add(*(module(name, source) for name in names))
    assert "Verified 9 imports" in rwheel("install", *names).err


def test_a_dependency_is_rolled_back_only_for_a_crash_or_an_abi_error(rwheel, pypi):
    pypi.add(module("odd", "1 / 0"), module("alien", "raise ImportError('_C.so: undefined symbol: _ZN2at')"))
    pypi.add(Wheel("one", "1.0", ["odd"]), Wheel("two", "1.0", ["alien"]))
    assert "warning: odd 1.0 does not import" in rwheel("install", "one").err
    assert "undefined symbol" in rwheel.rolled_back("two")


@pytest.mark.parametrize("requires", [["lib"], []], ids=["declared", "undeclared"])
def test_an_upgrade_that_breaks_a_working_package_is_rolled_back(rwheel, pypi, requires):
    pypi.add(module("lib", "old = 1"), module("lib", "new = 1", "2.0"))
    pypi.add(module("app", "from lib import old", requires=requires))
    rwheel("install", "app", "lib==1.0")
    assert "app 1.0 no longer imports" in rwheel.rolled_back("lib==2.0")
    assert rwheel.python("import app; print(app.old)") == "1"

    assert "warning: app 1.0 no longer imports" in rwheel("install", "lib==2.0", "--no-deps").err
    assert "detail: app 1.0 still does not import" in rwheel("install", "lib", "--reinstall", "-v").err
    assert "warning: app 1.0" in rwheel("uninstall", "lib").err


def test_warn_and_off_never_roll_back(rwheel, pypi):
    pypi.add(module("demo", "1 / 0"))
    assert "ZeroDivisionError" in rwheel("install", "demo", "--verify", "warn").err
    assert "ZeroDivisionError" not in rwheel("install", "demo", "--reinstall", env={"RWHEEL_VERIFY": "off"}).err
    assert rwheel.venv.installed() == {"demo": "1.0"}


def test_a_package_that_runs_an_installer_on_import_cannot_deadlock(rwheel, pypi):
    source = f"""
import subprocess
assert "demo" in subprocess.check_output([{str(BINARY)!r}, "list"], text=True)
subprocess.check_call([{str(BINARY)!r}, "pip", "install", "extra"])
"""
    pypi.add(module("demo", source), Wheel("extra"))
    assert "runs an installer" in rwheel("install", "demo").err
    assert rwheel.venv.installed() == {"demo": "1.0"}


def test_a_verdict_in_one_environment_says_nothing_of_another(rwheel, pypi):
    pypi.add(module("demo", "import sys\nassert not sys.prefix.endswith('second')"))
    assert "Verified 1 import" in rwheel("install", "demo").err
    rwheel.venv = Venv(rwheel.folder / "second").create()
    assert "Verified" not in rwheel.rolled_back("demo", "--python", rwheel.venv.path)


@pytest.mark.parametrize("session", [False, True], ids=["child", "daemon"])
@pytest.mark.parametrize("ending", ["", "1 / 0", "time.sleep(600)"], ids=["passes", "fails", "is-killed"])
def test_no_process_that_an_import_starts_outlives_the_check(rwheel, pypi, session, ending):
    note = rwheel.folder / "pid"
    source = f"""
import os, subprocess, time
child = subprocess.Popen(["sleep", "600"], start_new_session={session}, stdout=-3, stderr=-3)
open({str(note)!r} + "~", "w").write(str(child.pid))
os.rename({str(note)!r} + "~", {str(note)!r})
{ending}"""
    pypi.add(module("demo", source))
    process = rwheel.start("install", "demo")
    wait_until(note.exists)
    if "sleep" in ending:
        process.kill()
    process.communicate()
    status = Path("/proc", note.read_text(), "cmdline")
    wait_until(lambda: not status.exists() or not status.read_bytes())


def test_a_stray_script_beside_a_package_is_not_run(rwheel, pypi):
    trace = rwheel.folder / "ran"
    script = f"open({str(trace)!r}, 'w')"
    pypi.add(Wheel("demo", files={"demo/__init__.py": "", "train.py": script, "download_models.py": script}))
    assert "Verified 1 import" in rwheel("install", "demo").err
    assert not trace.exists()


def test_the_mode_may_be_in_capitals(rwheel, pypi):
    pypi.add(Wheel("bad", files={"bad.py": "1 / 0"}))
    assert "does not import" in rwheel("install", "bad", "--verify", "WARN").err
    assert rwheel.venv.installed() == {"bad": "1.0"}


def test_a_word_of_a_link_is_not_taken_for_a_missing_module(rwheel, pypi):
    code = "try:\n    import org\nexcept ImportError:\n    pass\nraise ImportError('see https://example.org/docs')"
    pypi.add(Wheel("demo", files={"demo.py": code}))
    told = rwheel("install", "demo", code=None).err
    assert "demo 1.0 does not import" in told and "`org`" not in told
