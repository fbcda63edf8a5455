"""What a terminal shows, and what a pipe gets in its place."""

import os
import re
import threading
import time

import pytest
from harness import BINARY, wait_until
from projects import project
from terminal import Terminal

from fixtures.replica import Sdist, Wheel


def on_terminal(rwheel, *arguments, env=None, columns=100):
    """All that a command writes to a terminal."""
    terminal = Terminal([BINARY, *arguments], rwheel.variables(env), rwheel.cwd, columns)
    assert terminal.finish() == 0
    return terminal.written


def final_screen(written):
    """The lines that are left once the terminal has obeyed the sequences."""
    lines = []
    for part in re.split(r"(\r\x1b\[\d+A\x1b\[J)", re.sub(r"\x1b\[\d+m", "", written)):
        if erased := re.match(r"\r\x1b\[(\d+)A", part):
            del lines[-int(erased[1]) :]
        else:
            lines += part.splitlines()
    return lines


@pytest.fixture
def slow_wheel(pypi, replica):
    pypi.add(Wheel("large", files={"large.py": "", "large.bin": os.urandom(6 << 20)}))
    fault = replica.inject("large-1.0-py3-none-any.whl", stall_at=1 << 20)

    def trickle():
        wait_until(lambda: replica.wheel_bytes_sent() >= 1 << 20)
        for mebibytes in range(2, 6):
            time.sleep(0.3)
            fault.stall_at = mebibytes << 20
        fault.lift()

    threading.Thread(target=trickle, daemon=True).start()


@pytest.mark.usefixtures("slow_wheel")
def test_a_terminal_gets_bars_that_leave_no_trace(rwheel):
    written = on_terminal(rwheel, "install", "large")
    assert re.search(r"large 1\.0 .*━.* / 6\.0 MiB +[\d.]+ [KM]iB/s \d+s left", written)
    assert "\x1b[32m + \x1b[0mlarge==1.0" in written
    screen = final_screen(written)
    assert screen[-1] == " + large==1.0" and not any("─" in line or line.endswith("...") for line in screen)


@pytest.mark.usefixtures("slow_wheel")
def test_a_pipe_gets_plain_lines(rwheel):
    written = rwheel("install", "large").err
    assert "Downloading large 1.0 (6.0 MiB)\n" in written and "\x1b" not in written and "\r" not in written


def test_no_color_and_no_progress(rwheel, pypi):
    pypi.add(Wheel("demo"))
    assert not re.search(r"\x1b\[\d+m", on_terminal(rwheel, "install", "demo", env={"NO_COLOR": "1"}))
    assert "\x1b" not in on_terminal(rwheel, "install", "demo", "--reinstall", "--no-progress", "--color=never")


def test_a_check_shows_its_package_a_count_and_the_time(rwheel, pypi):
    pypi.add(Wheel("quick"), Wheel("slow", files={"slow.py": "import time; time.sleep(2)"}))
    written = on_terminal(rwheel, "install", "quick", "slow")
    assert re.search(r"Checking slow \(1 of 2 done, [1-9]\d* s\)", written)
    assert not any("Checking" in line for line in final_screen(written))


def test_a_long_build_shows_how_far_it_is(rwheel, pypi, builds):
    setup = "import time; print('[12/73] c++ kernel.cpp'); time.sleep(2)"
    pypi.add(Sdist("demo", files=project("demo", setup=setup)))
    assert "Building demo-1.0.tar.gz (12/73, " in on_terminal(rwheel, "install", "demo")
