"""Tests of rwheel.exe. Run them with scripts/test-windows, or on Windows with scripts/test-on-windows."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from wine_harness import PYTHON_HOME, WINE, Registry, WineRwheel

from tests.e2e.conftest import pypi, replica, vendors  # noqa: F401


@pytest.fixture
def rwheel(replica, tmp_path):  # noqa: F811
    """rwheel.exe with a venv of its own making, in a folder whose name has a space and letters of several scripts."""
    folder = tmp_path / "Zoë 模型"
    folder.mkdir()
    return WineRwheel(folder, replica)


@pytest.fixture
def registry(tmp_path):
    if not WINE:
        pytest.skip("it would plant devices and proxies in the real registry")
    keys = Registry(tmp_path)
    yield keys
    keys.restore()


@pytest.fixture
def embedded(rwheel):
    """Laid out as python.org's embeddable package is in ComfyUI's portable build."""
    folder = rwheel.folder / "python_embeded"
    folder.mkdir()
    for pattern in ("python*.exe", "python*.dll", "vcruntime*.dll", "zlib.dll", "DLLs/*.pyd", "Library/bin/*.dll"):
        for file in PYTHON_HOME.glob(pattern):
            if not file.name.startswith(("api-", "ucrt")):
                shutil.copy(file, folder)
    with zipfile.ZipFile(folder / "python311.zip", "w") as archive:
        for file in (PYTHON_HOME / "Lib").rglob("*.py"):
            name = file.relative_to(PYTHON_HOME / "Lib")
            if name.parts[0] not in ("site-packages", "venv", "ensurepip", "test", "idlelib"):
                archive.write(file, name)
    (folder / "python311._pth").write_text("python311.zip\n.\nimport site\n")
    return folder / "python.exe"
