"""ComfyUI's portable build, with rwheel.exe put into its folder."""

import shutil

import pytest
from comfyui import write_comfyui, write_node
from wine_harness import EXE, only_under_wine

from fixtures.replica import Wheel


@pytest.fixture
def portable(rwheel, pypi, embedded):
    pypi.add(Wheel("core"), Wheel("hub", "1.0", files={"hub.py": "old = 1"}), Wheel("hub", "2.0"))
    write_comfyui(rwheel.folder / "ComfyUI", "core\r\n", "import core\n")
    write_node(rwheel.folder / "ComfyUI", "Loader", "hub", "from hub import old")
    (rwheel.folder / "run_nvidia_gpu.bat").write_text("pause")
    return shutil.copy(EXE, rwheel.folder)


def on_terminal(rwheel, *command):
    # Windows has no pseudo-terminals of this kind.
    return pytest.importorskip("terminal").Terminal(["wine", *command], rwheel.variables(), rwheel.cwd, columns=250)


def test_setup_mends_it_for_a_radeon(rwheel, vendors, registry, portable, embedded):
    (rwheel.folder / "ComfyUI" / "requirements.txt").write_text("core\r\ntorch\r\n")
    rwheel("install", "torch", "hub", "--gpu", "cpu", "--python", embedded)
    shutil.rmtree(embedded.parent / ".rwheel")
    registry.add_adapter("1002:7550", "AMD Radeon RX 9070 XT")
    rwheel.env["REPLICA_GPUS"] = "gfx1201"
    screen = rwheel("setup", rwheel.folder, "--yes").out
    assert all(part in screen for part in ("RX 9070", "cannot use gfx1201", "Loader cannot load", "run_nvidia_gpu.bat"))
    assert "rocm" in rwheel.run(embedded, "-c", "import core, torch; from hub import old; print(torch.__version__)").out
    assert "rwheel" in rwheel.run(embedded, "-s", "-m", "pip", "--version").out
    assert "nothing for setup to do" in rwheel("setup", rwheel.folder / "ComfyUI", "--yes").out


@only_under_wine
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_double_click_runs_setup_on_its_own_folder_and_keeps_the_window(rwheel, portable, embedded, answer):
    # Started so, it is alone on its console, as it is when Explorer starts it.
    terminal = on_terminal(rwheel, portable)
    terminal.wait_for("[y/n]")
    terminal.type(answer + "\r")
    terminal.wait_for("Press Enter to close")
    assert terminal.process.poll() is None
    terminal.type("\r")
    assert terminal.finish() == (0 if answer == "y" else 1)
    assert (embedded.parent / "Lib" / "site-packages" / "hub.py").exists() == (answer == "y")


@only_under_wine
def test_the_window_stays_after_an_error_too(rwheel):
    terminal = on_terminal(rwheel, shutil.copy(EXE, rwheel.cwd))
    terminal.wait_for("Press Enter to close")
    assert "found nothing to set up" in terminal.text
    terminal.type("\r")
    assert terminal.finish() == 1


@only_under_wine
def test_from_a_shell_it_prints_help(rwheel):
    shutil.copy(EXE, rwheel.cwd)
    terminal = on_terminal(rwheel, "cmd", "/c", "rwheel.exe")
    assert terminal.finish() == 2
    assert "Usage: rwheel COMMAND" in terminal.text
