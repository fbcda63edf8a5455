import json
import shutil
import zipfile

import pytest
from wine_harness import PYTHON, windows

from fixtures.replica import Wheel

TOOL = """
import json, os, signal, sys, time

def echo():
    print(json.dumps({"argv": sys.argv, "input": sys.stdin.read(), "python": sys.executable}))
    return 77

def window():
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        file.write(sys.executable)

def wait():
    print(os.getpid(), flush=True)
    time.sleep(100)

def press_ctrl_c():
    try:
        os.kill(0, signal.CTRL_C_EVENT)
        time.sleep(30)
    except KeyboardInterrupt:
        time.sleep(0.5)
        return 42
"""
ENTRY_POINTS = """
[console_scripts]
echo = tool:echo
wait = tool:wait
press-ctrl-c = tool:press_ctrl_c
[gui_scripts]
window = tool:window
"""


@pytest.fixture
def scripts(rwheel, pypi):
    pypi.add(Wheel("tool", files={"tool.py": TOOL}, dist_info={"entry_points.txt": ENTRY_POINTS}))
    rwheel("install", "tool")
    return rwheel.venv.scripts


def subsystem(program):
    content = program.read_bytes()
    return content[int.from_bytes(content[60:64], "little") + 92]


def test_a_script_gets_its_arguments_and_input_and_gives_its_exit_code(rwheel, scripts):
    arguments = ["", "a b", 'say "hi"', "back\\slash \\", "%PATH%", "^&|<>", "*", "Ærø 模型"]
    seen = rwheel.run(scripts / "echo.exe", *arguments, input="typed", code=77).json
    assert seen == {
        "argv": [windows(scripts / "echo"), *arguments],
        "input": "typed",
        "python": windows(rwheel.venv.python),
    }
    assert zipfile.ZipFile(scripts / "echo.exe").testzip() is None


def test_a_gui_script_opens_no_console(rwheel, scripts):
    gui, console = 2, 3
    assert (subsystem(scripts / "window.exe"), subsystem(scripts / "echo.exe")) == (gui, console)
    rwheel.run(scripts / "window.exe", rwheel.cwd / "seen")
    assert (rwheel.cwd / "seen").read_text() == windows(scripts / "pythonw.exe")


def test_ctrl_c_is_the_scripts_to_answer(rwheel, scripts):
    source = "import subprocess, sys; print(subprocess.call(sys.argv[1], creationflags=subprocess.CREATE_NO_WINDOW))"
    assert rwheel.run(PYTHON, "-c", source, scripts / "press-ctrl-c.exe").out.strip() == "42"


def test_python_dies_with_its_launcher(rwheel, scripts):
    source = """if True:
        import _winapi, subprocess, sys
        launcher = subprocess.Popen(sys.argv[1], stdout=subprocess.PIPE)
        python = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(launcher.stdout.readline()))
        launcher.kill()
        print(_winapi.WaitForSingleObject(python, 30000) == _winapi.WAIT_OBJECT_0)
    """
    assert rwheel.run(PYTHON, "-c", source, scripts / "wait.exe").out.strip() == "True"


def test_a_missing_interpreter_is_named(rwheel, scripts):
    rwheel.venv.python.unlink()
    assert windows(rwheel.venv.python) in rwheel.run(scripts / "echo.exe", code=1).err


def test_the_scripts_of_a_relocatable_venv_survive_a_move(rwheel, scripts):
    first, moved = rwheel.folder / "first", rwheel.folder / "moved"
    rwheel("venv", first, "--relocatable", "--python", PYTHON)
    rwheel("install", "tool", "--python", first)
    shutil.move(first, moved)
    seen = json.loads(rwheel.run(moved / "Scripts" / "echo.exe", code=77).out)
    assert seen["python"] == windows(moved / "Scripts" / "python.exe")
