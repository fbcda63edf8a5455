"""Tests of rwheel.exe. Run them with scripts/test-windows."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from wine_harness import Registry, WineRwheel

from tests.e2e.conftest import pypi, replica, vendors  # noqa: F401


@pytest.fixture
def rwheel(replica, tmp_path):  # noqa: F811
    """rwheel.exe with a venv of its own making, in a folder whose name has a space and letters of several scripts."""
    folder = tmp_path / "Zoë 模型"
    folder.mkdir()
    return WineRwheel(folder, replica)


@pytest.fixture
def registry(tmp_path):
    keys = Registry(tmp_path)
    yield keys
    keys.restore()
