import subprocess

import pytest
from comfyui import write_comfyui, write_node
from harness import BINARY, ROOT, Rwheel, Venv
from projects import BACKEND

from fixtures.replica import Replica, Wheel, ecosystem


@pytest.fixture
def replica():
    """The loopback server, with an empty PyPI."""
    with Replica() as server:
        yield server


@pytest.fixture
def pypi(replica):
    return replica.pypi


@pytest.fixture
def shared():
    """Other projects' test data."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("this test needs ../shared")
    return folder


@pytest.fixture
def vendors(replica):
    """The replica, with every vendor's indexes and with torch and its companions on PyPI."""
    ecosystem.publish(replica)
    return replica


@pytest.fixture
def rwheel(replica, tmp_path):
    assert BINARY.is_file(), f"{BINARY} is missing: build it, or set RWHEEL_BINARY"
    return Rwheel(tmp_path, replica)


@pytest.fixture
def builds(rwheel, pypi):
    """Publishes the backend that `projects` use; calling this gives the hooks that have run."""
    log = rwheel.folder / "build.log"
    log.touch()
    rwheel.env["BUILD_LOG"] = str(log)
    pypi.add(Wheel("tinybuild", files={"tinybuild.py": BACKEND}))
    return lambda: log.read_text().splitlines()


@pytest.fixture
def comfy(rwheel, pypi):
    """ComfyUI in the current folder, with an empty venv, and with needs that are quick to install."""
    pypi.add(Wheel("core"), *(Wheel("lib", version) for version in ("1.0", "2.0")))
    write_comfyui(rwheel.cwd, "core\n", "import core\n")
    rwheel.venv = Venv(rwheel.cwd / "venv").create()
    return lambda *words, **how: write_node(rwheel.cwd, *words, **how)


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "small"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=False).returncode:
        pytest.skip("mounting a small file system needs root")
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.fixture
def pip(rwheel):
    """`python -m pip` in the environment, where the shim is all the pip that there is."""
    rwheel("shim", "install")
    return lambda *words, **how: rwheel.run(rwheel.venv.python, "-m", "pip", *words, **how)


@pytest.fixture
def cuda(rwheel, vendors):
    rwheel.use_machine("rtx-4090", "sm_89")
    return rwheel


@pytest.fixture
def radeon(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx", "gfx1100")
    return rwheel
