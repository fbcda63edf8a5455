"""Tests of rwheel.exe. Run them with scripts/test-windows, or on Windows with scripts/test-on-windows."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from wine_harness import PYTHON_HOME, WINE, Registry, WineRwheel

from fixtures.packaged_comfyui import embeddable_python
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
    python = embeddable_python(PYTHON_HOME, rwheel.folder / "python_embeded")
    python.with_name("python311._pth").write_text("python311.zip\n.\nimport site\n")
    return python
