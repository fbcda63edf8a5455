"""What earlier releases stored must go on opening. The samples are never rewritten."""

import base64
import json
import os
import shutil

import pytest
from harness import ROOT

from fixtures.replica import Wheel

SAMPLES = ROOT / "fixtures" / "formats"


@pytest.fixture
def folder(rwheel):
    path = rwheel.venv.path / ".rwheel"
    path.mkdir()
    return path


def test_a_state_of_format_1_opens_whole(rwheel, pypi, folder):
    pypi.add(Wheel("app", "1.0", ["lib<2"]), Wheel("lib"))
    rwheel("install", "app", "--verify", "off")
    shutil.copy(SAMPLES / "state-1.json", folder / "state.json")

    history = rwheel("history", "--json").json["history"]
    assert [(entry["command"], entry["outcome"]) for entry in history][1:] == [("install broken", "rolled-back")]
    answer = rwheel("why", "lib", "--json").json
    assert answer["held"]
    assert answer["passed_over"][0]["versions"] == ["2.0"]
    assert answer["chains"][0]["because"][0]["requirement"] == "app>=1"
    assert answer["verification"].startswith("imports (2026-")


def test_a_journal_of_format_1_is_reverted(rwheel, folder):
    scripts, work = rwheel.venv.path / "bin", folder / "work" / "0123456789abcdef"
    (scripts / "replaced").write_text("old")
    before = rwheel.venv.snapshot()
    (work / "old" / "bin").mkdir(parents=True)
    (work / "filling").touch()
    (scripts / "replaced").rename(work / "old" / "bin" / "replaced")
    for name in ("added", "replaced"):
        (scripts / name).write_text("new")
    shutil.copy(SAMPLES / "journal-1.json", folder / "journal.json")

    assert "has been reverted" in rwheel("list").err
    assert rwheel.venv.snapshot() == before


def test_a_cache_of_format_1_serves_an_offline_install(rwheel, replica):
    # The sample lists each file with its time, which the store checks and git would lose.
    for name, file in json.loads((SAMPLES / "cache-1.json").read_text()).items():
        path = rwheel.cache / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(file["base64"]))
        os.utime(path, ns=(file["modified_ns"],) * 2)
    rwheel("install", "app", "--offline", "-i", "http://sample.invalid/simple/", "--proxy", replica.local(""))
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}
    assert replica.log == []


@pytest.mark.parametrize("name", ["state.json", "journal.json"])
def test_a_newer_format_is_refused_by_name_and_kept(rwheel, pypi, folder, name):
    pypi.add(Wheel("app"))
    (folder / name).write_text('{"version": 99}')
    assert f"{name}` has format 99" in rwheel("install", "app", code=2).err
    assert (folder / name).read_text() == '{"version": 99}'


@pytest.mark.parametrize("command", ["install app", "cache prune", "cache clean"])
def test_a_cache_of_a_newer_format_is_refused_by_name_and_kept(rwheel, pypi, command):
    pypi.add(Wheel("app"))
    rwheel("install", "app", "--dry-run")
    tag = rwheel.cache / "CACHEDIR.TAG"
    tag.write_text(tag.read_text().replace("format 1", "format 99"))
    before = set(rwheel.cache.rglob("*"))
    assert f"{rwheel.cache}` has format 99" in rwheel(*command.split(), code=2).err
    assert set(rwheel.cache.rglob("*")) == before
