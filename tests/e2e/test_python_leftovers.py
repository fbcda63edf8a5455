"""What a killed `python install` or `python uninstall` leaves in the folder of Pythons is cleared up."""

import fcntl

import pytest
from harness import BINARY


@pytest.fixture
def temp(rwheel):
    """After a removal that was killed, beside a download of uv's."""
    folder = rwheel.home / ".local/share/uv/python"
    rwheel.write(folder / "cpython-3.3.1-linux-x86_64-gnu/bin/python", "")
    rwheel.write(folder / ".temp/.tmpuv/file", "")
    kill = ["-o", "/dev/null", "-e", "inject=unlink,unlinkat:signal=KILL"]
    rwheel.run("strace", *kill, BINARY, "python", "uninstall", "3.3", code=-9)
    assert list(folder.glob(".temp/rwheel-*/removed/bin/python"))
    return folder / ".temp"


@pytest.mark.parametrize("command", ["python uninstall 3.3", "python install 3.3", "cache prune"])
def test_a_later_command_removes_it(rwheel, temp, command):
    rwheel(*command.split(), code=None)
    assert [path.name for path in temp.iterdir()] == [".tmpuv"]


def test_the_folder_of_a_running_command_stays(rwheel, temp):
    with (temp.parent / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        rwheel("cache", "prune")
    assert list(temp.glob("rwheel-*"))
