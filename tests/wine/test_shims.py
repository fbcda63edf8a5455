import hashlib
from random import Random

import pytest
from harness import wait_until
from wine_harness import PIP, PYTHON

from fixtures.replica import DiskFile, Wheel


def installer_of(rwheel, name):
    return (rwheel.venv.site / f"{name}-1.0.dist-info" / "INSTALLER").read_text().strip()


def test_pip_exe_and_python_m_pip_reach_rwheel_until_the_shim_is_removed(rwheel, pypi):
    pypi.add(DiskFile(PIP), Wheel("a"), Wheel("b"))
    rwheel("install", "pip")
    before = rwheel.venv.snapshot()
    rwheel("shim", "install")

    rwheel.run(rwheel.venv.scripts / "pip.exe", "install", "a")
    rwheel.run(rwheel.venv.python, "-m", "pip", "install", "b")
    assert installer_of(rwheel, "a") == installer_of(rwheel, "b") == "rwheel"
    assert "absent" in rwheel.run(rwheel.venv.scripts / "pip.exe", "install", "absent", code=1).err

    rwheel.run(rwheel.venv.python, "-m", "pip", "uninstall", "-y", "a", "b")
    rwheel("shim", "remove")
    assert rwheel.venv.snapshot() == before


def test_rwheel_stands_in_for_a_launchers_uv_exe(rwheel, pypi):
    pypi.add(Wheel("uv", files={"fake.py": "def main(): print('uv 0.9.0')"}, scripts={"uv": "fake:main"}), Wheel("a"))
    rwheel("install", "uv")
    uv = (rwheel.venv.scripts / "uv.exe").rename(rwheel.cwd / "uv.exe")
    original = uv.read_bytes()
    rwheel("shim", "install", "--uv", uv.with_suffix(""))

    rwheel.run(uv, "pip", "install", "a", "--python", rwheel.venv.python)
    assert installer_of(rwheel, "a") == "rwheel"
    assert rwheel.run(uv, "python", "list").out.strip() == "uv 0.9.0"

    # The shim waits for its input, so it is running while it is replaced.
    with rwheel.start_program(uv, "pip", "install", "-r", "-", "--python", PYTHON, "--dry-run"):
        rwheel("shim", "remove", "--uv", uv)
    assert uv.read_bytes() == original


LAUNCHER = """
import subprocess, sys
for line in ("bad", "good"):
    subprocess.run([sys.executable, "-m", "pip", "install", line], check=True, capture_output=True)
"""


@pytest.mark.parametrize("is_left_to_worker", [False, True])
def test_a_launchers_lines_are_judged_before_a_program_imports_them(rwheel, pypi, is_left_to_worker):
    pypi.add(Wheel("bad", "1.0", ["shared"], files={"bad.py": "1 / 0"}), Wheel("good", "1.0", ["shared"]))
    pypi.add(Wheel("shared"))
    rwheel("shim", "install")
    program = "import good, shared, bad"
    if is_left_to_worker:
        rwheel.run(rwheel.venv.python, "-c", LAUNCHER)
        wait_until(lambda: "not checked yet" not in rwheel("history").out)
    told = rwheel.run(rwheel.venv.python, "-c", program if is_left_to_worker else LAUNCHER + program, code=1).err
    assert "`pip install bad`" in told
    assert "No module named 'bad'" in told


def test_a_wheel_is_reused_from_pips_cache(rwheel, pypi):
    pypi.add(wheel := Wheel("a"))
    key = hashlib.sha224(rwheel.plan("a").urls["a"].encode()).hexdigest()
    (folder := rwheel.cwd.joinpath("pips", "http-v2", *key[:5])).mkdir(parents=True)
    (folder / f"{key}.body").write_bytes(wheel.read())
    assert "from pip's cache" in rwheel("install", "a", env={"PIP_CACHE_DIR": "pips"}).err


def test_a_wheel_is_reused_from_the_venv_beside(rwheel, pypi):
    pypi.add(Wheel("heavy", files={"heavy.py": "", "heavy.bin": Random(0).randbytes(2 << 20)}))
    rwheel("venv", rwheel.venv.path.with_name("other"), "--python", PYTHON)
    rwheel("install", "heavy", "--no-cache", "--python", rwheel.venv.path.with_name("other"))
    assert "Reused 1 wheel" in rwheel("install", "heavy").err
