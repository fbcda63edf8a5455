"""ComfyUI's portable build, with rwheel.exe put into its folder."""

import shutil
from functools import partial

import pytest
from comfyui import IDLE, write_comfyui, write_node
from packaged import assert_untouched, checkout, publish_templates, with_development_files
from wine_harness import EXE, PIP, PYTHON_HOME, only_under_wine

from fixtures.packaged_comfyui import Packager, embeddable_python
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


@pytest.fixture
def released(rwheel, vendors):
    """Makes the `portable` or the `desktop` with Windows's own pip, and returns its Python."""
    pypi = vendors.pypi
    pypi.add(Wheel("core", files={"core/__init__.py": "", "core/part.py": ""}, scripts={"core": "core:main"}))
    pypi.add(Wheel("hub", "1.0", files={"hub.py": "old = 1"}), Wheel("hub", "2.0"))
    publish_templates(pypi)
    with_development_files(pypi)
    source = checkout(rwheel, "core\r\nhub\r\ntorch\r\n", "import core, torch\n")
    (source / ".ci" / "windows_nvidia_base_files").mkdir(parents=True)
    (source / ".ci" / "windows_nvidia_base_files" / "run_nvidia_gpu.bat").write_text("pause")

    def pip(python, *arguments):
        with vendors.linking_to_itself():
            env = {"PIP_INDEX_URL": vendors.local(pypi.url), "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONUTF8": "1"}
            rwheel.run(python, PIP / "pip", *arguments, env=env, timeout=600)

    def whole_python(folder):
        shutil.copytree(
            PYTHON_HOME, folder, ignore=shutil.ignore_patterns("site-packages", "conda-meta", "*.pdb", "lib")
        )
        return folder / "python.exe"

    def make(kind):
        make_python = partial(embeddable_python, PYTHON_HOME) if kind == "portable" else whole_python
        python = getattr(Packager(make_python, pip, rwheel.run), kind)(source, rwheel.folder, ["torch==2.13.0"])
        vendors.log.clear()
        return python

    return make


@pytest.mark.parametrize("kind", ["portable", "desktop"])
def test_as_released_it_is_sound_and_only_what_is_damaged_is_fetched(rwheel, replica, released, kind):
    python = released(kind)
    assert "no problems" in rwheel("doctor", "--python", python).out
    assert_untouched(rwheel("setup", rwheel.folder / "ComfyUI", "--json").json)
    assert not replica.wheel_requests()

    part = next(rwheel.folder.glob("python_embeded/**/part.py" if kind == "portable" else "ComfyUI/**/part.py"))
    part.unlink()
    rwheel("setup", rwheel.folder / "ComfyUI", "--yes")
    assert part.exists()
    assert replica.wheel_requests() == replica.wheel_requests("/core-")


def test_setup_mends_it_for_a_radeon(rwheel, registry, released):
    python = released("portable")
    write_node(rwheel.folder / "ComfyUI", "Loader", "hub", "from hub import old")
    registry.add_adapter("1002:7550", "AMD Radeon RX 9070 XT")
    rwheel.env["REPLICA_GPUS"] = "gfx1201"
    screen = rwheel("setup", rwheel.folder, "--yes").out
    assert all(part in screen for part in ("RX 9070", "cannot use gfx1201", "Loader cannot load", "run_nvidia_gpu.bat"))
    assert "rocm" in rwheel.run(python, "-c", "import core, torch; from hub import old; print(torch.__version__)").out
    assert "rwheel" in rwheel.run(python, "-s", "-m", "pip", "--version").out
    assert IDLE in rwheel("setup", rwheel.folder / "ComfyUI", "--yes").out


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
