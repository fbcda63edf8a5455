import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from wine_harness import EXE, PYTHON_HOME, only_under_wine

from fixtures.replica import Wheel


def opencv(version):
    """A package with a real compiled module."""
    files = {
        "cv2/__init__.py": f"from . import _queue\n__version__ = {version!r}\n",
        "cv2/_queue.pyd": (PYTHON_HOME / "DLLs" / "_queue.pyd").read_bytes() + version.encode(),
    }
    return Wheel("opencv-python", version, files=files, tag="cp311-cp311-win_amd64")


def test_a_loaded_library_is_moved_aside_and_cleaned_up_later(rwheel, pypi):
    pypi.add(opencv("1.0"), opencv("2.0"), Wheel("other"))
    rwheel("install", "opencv-python==1.0")
    source = "import cv2, sys; print(cv2.__version__, flush=True); sys.stdin.read(); cv2._queue.SimpleQueue()"
    app, _ = rwheel.launch(rwheel.venv.python, "-c", source)
    with app:
        rwheel("install", "opencv-python==2.0")
        assert rwheel.python("import cv2; print(cv2.__version__)") == "2.0"
        # Undoing both leaves no use for the loaded file, which Windows will not delete yet.
        rwheel("undo")
        rwheel("undo")
        assert rwheel.venv.installed() == {}
        assert list(rwheel.venv.path.rglob("*.pyd"))
    assert app.returncode == 0

    rwheel("install", "other")
    assert not list(rwheel.venv.path.rglob("*.pyd"))


def test_a_running_script_can_be_upgraded(rwheel, pypi):
    source = "import sys\ndef main():\n    print({!r}, flush=True)\n    sys.stdin.read()\n"
    for version in ("1.0", "2.0"):
        pypi.add(Wheel("tool", version, files={"tool.py": source.format(version)}, scripts={"tool": "tool:main"}))
    rwheel("install", "tool==1.0")
    running, _ = rwheel.launch(rwheel.venv.scripts / "tool.exe")
    with running:
        rwheel("install", "tool==2.0")
        assert rwheel.run(rwheel.venv.scripts / "tool.exe").out.strip() == "2.0"
    assert running.returncode == 0


def test_a_file_that_cannot_be_moved_stops_the_install_and_its_holder_is_named(rwheel, pypi):
    pypi.add(opencv("1.0"), opencv("2.0"))
    rwheel("install", "opencv-python==1.0")
    # A file of the user's makes the folder go file by file. Wine would let the whole folder move, as Windows does not.
    (rwheel.venv.site / "cv2" / "model.bin").write_text("mine")
    before = rwheel.venv.snapshot()
    source = "import cv2, os, sys; f = open(cv2._queue.__file__); print(os.getpid(), flush=True); sys.stdin.read()"
    app, pid = rwheel.launch(rwheel.venv.python, "-c", source)
    with app:
        message = rwheel("install", "opencv-python==2.0", code=2).err
    assert f"in use by python.exe (process {pid})" in message
    assert "_queue.pyd" in message
    assert rwheel.venv.snapshot() == before


@only_under_wine
def test_paths_past_260_characters_always_have_the_prefix_that_allows_them(rwheel, pypi):
    deep = "licenses/" + "third_party/dynolog/" * 14 + "LICENSE"
    pypi.add(Wheel("deep", dist_info={deep: "text"}))

    def traced(verb):
        """Wine has no such limit, so its log of file calls stands in for one."""
        command = ["wine", EXE, verb, "deep", "--verify", "off"]
        variables = rwheel.variables({"WINEDEBUG": "-all,trace+file"})
        return subprocess.run(command, env=variables, capture_output=True, check=True, errors="replace").stderr

    log = traced("install")
    assert (rwheel.venv.site / "deep-1.0.dist-info" / deep).read_text() == "text"
    log += traced("uninstall")
    assert not list(rwheel.venv.site.iterdir())

    paths = re.findall(r':RtlDosPathNameToNtPathName_U_WithStatus \(L"([^"]*dynolog)', log)
    assert len(paths) > 14
    assert [path for path in paths if not path.startswith(r"\\\\?\\")] == []


@pytest.mark.parametrize("names", [["a/nul"], ["a/b:c.py"], ["a/dot./b.py"], ["a/Model.py", "a/model.py"]])
def test_a_name_that_windows_cannot_hold_is_refused_with_nothing_changed(rwheel, pypi, names):
    pypi.add(Wheel("a", files=dict.fromkeys(["a/__init__.py", *names], "")))
    before = rwheel.venv.snapshot()
    assert names[-1].split("/")[1] in rwheel("install", "a", code=2).err
    assert rwheel.venv.snapshot() == before


def test_two_packages_may_spell_one_folder_differently(rwheel, pypi):
    pypi.add(Wheel("a", files={"Shared/a.py": ""}), Wheel("b", files={"shared/b.py": ""}))
    rwheel("install", "a", "b", "--verify", "off")
    assert sorted(path.name for path in rwheel.venv.site.glob("[Ss]hared/*")) == ["a.py", "b.py"]
    rwheel("uninstall", "a", "--verify", "off")
    assert [path.name for path in rwheel.venv.site.glob("[Ss]hared/*")] == ["b.py"]


def test_an_upgrade_may_change_the_letter_case_of_a_folder(rwheel, pypi):
    pypi.add(Wheel("a", "1.0", files={"Crypto/__init__.py": ""}), Wheel("a", "2.0", files={"crypto/__init__.py": ""}))
    rwheel("install", "a==1.0")
    rwheel("install", "a==2.0")
    assert rwheel.python("import crypto; print(crypto.__name__)") == "crypto"


@only_under_wine
def test_files_are_linked_from_the_cache_and_copied_from_one_on_another_drive(rwheel, pypi):
    pypi.add(Wheel("near"), Wheel("far"))
    rwheel("install", "near")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_drive:
        rwheel("install", "far", "--cache-dir", Path(other_drive))
    links = {name: (rwheel.venv.site / name / "__init__.py").stat().st_nlink for name in ("near", "far")}
    assert links == {"near": 2, "far": 1}


def test_an_import_that_crashes_is_rolled_back(rwheel, pypi):
    pypi.add(Wheel("crash", files={"crash.py": "import faulthandler\nfaulthandler._read_null()\n"}))
    before = rwheel.venv.snapshot()
    assert "access violation" in rwheel("install", "crash", code=3).err
    assert rwheel.venv.snapshot() == before


def test_a_culprit_is_found_from_windows_paths_and_all_of_it_is_undone(rwheel, pypi):
    pypi.add(*(Wheel("hub", f"{n}.0", files={"hub/__init__.py": "old = 1" * (n < 3)}) for n in range(1, 5)))
    pypi.add(Wheel("app", "1.0", ["hub"], files={"app/__init__.py": "from hub import old"}))
    assert "needs old, which hub dropped in 3.0" in rwheel("install", "app").err
    assert rwheel.venv.installed() == {"app": "1.0", "hub": "2.0"}
    rwheel("undo", ".")
    assert rwheel.venv.installed() == {}
