"""What earlier releases stored must go on opening. The samples are never rewritten."""

import base64
import json
import os
import shutil

import pytest
from harness import BINARY, ROOT, SERIES

from fixtures.replica import Wheel

SAMPLES = ROOT / "fixtures" / "formats"


def unpack(sample, root):
    """A sample lists each file with its time, which rwheel looks at and git would lose."""
    python = f"python{SERIES}"
    for name, file in json.loads((SAMPLES / sample).read_text()).items():
        path = root / name.replace("python3.11", python)
        content = base64.b64decode(file["base64"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.replace(b"python3.11", python.encode()) if path.name == "journal.json" else content)
        os.utime(path, ns=(file["modified_ns"],) * 2)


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
    unpack("cache-1.json", rwheel.cache)
    rwheel("install", "app", "--offline", "-i", "http://sample.invalid/simple/", "--proxy", replica.local(""))
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}
    assert replica.log == []


def test_an_environment_of_format_1_is_recovered_and_undone_step_by_step(rwheel):
    """It was killed while it verified app 3.0, after installs of app 1.0 and of app 2.0."""
    unpack("environment-1.json", rwheel.venv.path)
    assert rwheel.venv.installed() == {"app": "3.0", "lib": "1.0"}
    assert "has been reverted" in rwheel("list").err
    for version in ("2.0", "1.0"):
        assert rwheel.python("import app; print(app.__version__)") == version
        assert rwheel("doctor", "--json").json["healthy"]
        assert "set aside" not in rwheel("undo").err
    assert rwheel.venv.installed() == {}


def test_a_shim_of_format_1_is_renewed_with_its_settings_before_a_change(rwheel, pypi):
    unpack("shim-1.json", rwheel.venv.path)
    program = rwheel.venv.path / ".rwheel" / "rwheel"
    program.write_text("the earlier release")
    pypi.add(Wheel("app"), Wheel("broken", files={"broken.py": "1 / 0"}))
    rwheel("install", "app", "--dry-run")
    assert program.read_text() == "the earlier release"
    assert "pip here is now rwheel" in rwheel("install", "app").err
    assert program.read_bytes() == BINARY.read_bytes()
    # It had saved `--verify warn`.
    told = rwheel.run(rwheel.venv.python, "-m", "pip", "install", "broken").err
    assert "warning: broken 1.0" in told and "pip here is now" not in told


@pytest.mark.parametrize("name", ["pylock-1.toml", "pins-1.txt"])
def test_a_lock_of_format_1_installs(rwheel, pypi, name):
    pypi.add(Wheel("app", "1.0", ["lib<2"]), Wheel("app", "2.0"), Wheel("lib"), Wheel("lib", "1.5"))
    rwheel("sync", SAMPLES / name, "--python-version", "3.11", "--python-platform", "x86_64-manylinux_2_28")
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "1.0"}


def test_a_catalogue_of_format_1_chooses_for_its_own_card(rwheel, vendors):
    plan = rwheel.plan("torch", "--gpu", "gfx1151", "--catalog", SAMPLES / "catalogue-1.toml")
    assert "amd-torch-device-gfx1151" in plan.installs
    assert "amd-stable" in rwheel("gpu", "--gpu", "gfx1300", "--catalog", SAMPLES / "catalogue-1.toml").out


def test_a_mask_of_format_1_is_still_set(rwheel, vendors):
    rwheel.use_machine("igpu-and-rx-9060-xt", "gfx1036,gfx1200")
    rwheel("install", "torch", "--verify", "off")
    unpack("mask-1.json", rwheel.venv.path)
    vendors.pypi.add(Wheel("app"))
    rwheel("install", "app")
    assert rwheel("gpu", "--json").json["mask_is_set"]
    assert rwheel.python("import os, torch; print(os.environ['HIP_VISIBLE_DEVICES'])") == "1"


def test_a_report_of_format_1_describes_its_machine(rwheel):
    devices = rwheel("gpu", "--json", "--machine", SAMPLES / "report-1.json").json["devices"]
    assert [it["target"] for it in devices if it["selected"]] == ["gfx1200"]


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
