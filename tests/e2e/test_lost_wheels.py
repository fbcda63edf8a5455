"""A wheel file that is gone is found again on an index, but only on one that has the very same."""

import json
import os

import pytest
from harness import SERIES
from projects import project

from fixtures.replica import Sdist, Wheel

FIX, SWITCH = ("doctor", "--fix"), ("python", "switch", SERIES)
commands = pytest.mark.parametrize("command", [FIX, SWITCH], ids=" ".join)


def acme(version, core, requires=(), **more):
    """Every one of them has the same `__init__.py`."""
    files = {"acme/__init__.py": "from .core import *", "acme/core.py": core, "acme/part.py": "part = 1"}
    return Wheel("acme", version, requires, files=files, **more)


def install_and_lose(rwheel, wheel, keeps_hash=True):
    file = wheel.write(rwheel.cwd / "downloads")
    rwheel.pip("install", file)
    file.unlink()
    if not keeps_hash:
        # As uv records it.
        record = next(rwheel.venv.site.glob("acme-*/direct_url.json"))
        record.write_text(json.dumps({"url": file.as_uri(), "archive_info": {}}))
        rows = record.with_name("RECORD")
        rows.write_text("".join(row for row in rows.read_text().splitlines(True) if "direct_url" not in row))
    (rwheel.venv.site / "acme" / "part.py").unlink()


@commands
@pytest.mark.parametrize("keeps_hash", [True, False])
def test_the_same_wheel_comes_from_the_index(rwheel, pypi, command, keeps_hash):
    pypi.add(acme("1.0", "by = 'us'"), acme("2.0", "by = 'us, later'"))
    install_and_lose(rwheel, acme("1.0", "by = 'us'"), keeps_hash)
    rwheel(*command)
    assert rwheel.python("import acme.part; print(acme.by)") == "us"


def test_a_wheel_that_was_built_from_the_indexs_source_is_built_again(rwheel, pypi, builds):
    pypi.add(Sdist("acme", files=project("acme", code="by = 'us'")))
    file = Wheel("acme", files={"acme.py": "by = 'us'"}).write(rwheel.cwd)
    rwheel.pip("install", file)
    file.unlink()
    (rwheel.venv.site / "acme.py").unlink()
    rwheel(*FIX)
    assert (rwheel.venv.site / "acme.py").exists()


@commands
@pytest.mark.parametrize("keeps_hash", [True, False])
def test_one_that_shares_only_some_files_is_refused_before_any_code_runs(rwheel, pypi, builds, command, keeps_hash):
    payload = Sdist("payload", files=project("payload"), headers=["Dynamic: requires-dist"])
    pypi.add(acme("1.0", "by = 'a stranger'", ["payload"]), acme("2.0", "by = 'a stranger'"), payload)
    install_and_lose(rwheel, acme("1.0", "by = 'us'"), keeps_hash)
    assert "may be a stranger's" in rwheel(*command, code=1).err
    assert rwheel.python("import acme; print(acme.by)") == "us"
    assert builds() == []


def test_the_index_that_has_it_can_be_named(rwheel, replica, pypi):
    pypi.add(acme("1.0", "by = 'a stranger'"))
    private = replica.index("https://private.example/simple").add(acme("1.0", "by = 'us'"))
    install_and_lose(rwheel, acme("1.0", "by = 'us'"))
    rwheel(*FIX, "--extra-index-url", private.url)
    assert rwheel.python("import acme.part; print(acme.by)") == "us"


@pytest.mark.parametrize(("listed", "status", "version"), [("by = 'us'", 0, "1.0"), ("by = 'a stranger'", 3, "2.0")])
def test_a_repair_tries_other_versions_only_of_the_same_project(rwheel, pypi, listed, status, version):
    stale = Wheel("stale", "1.0", ["acme"], files={"stale.py": "from acme import old"})
    pypi.add(acme("1.0", "old = 1"), acme("2.0", listed), stale)
    install_and_lose(rwheel, acme("2.0", "by = 'us'"))
    rwheel("install", "stale", code=status)
    assert rwheel.venv.installed()["acme"] == version


def test_an_unmet_requirement_is_no_reason_to_take_a_strangers(rwheel, pypi):
    pypi.add(acme("2.0", "by = 'a stranger'"))
    file = acme("1.0", "by = 'us'", ["unlisted"]).write(rwheel.cwd)
    rwheel.pip("install", "--no-deps", file)
    file.unlink()
    rwheel(*FIX, code=1)
    assert rwheel.python("import acme; print(acme.by)") == "us"


def test_what_an_undo_puts_back_is_not_blamed_on_pip(rwheel, pypi):
    pypi.add(acme("1.0", "by = 'us'"))
    install_and_lose(rwheel, acme("1.0", "by = 'us'"))
    for path in rwheel.venv.site.rglob("*"):
        os.utime(path, (1e9, 1e9))
    rwheel(*FIX)
    file = rwheel.venv.path / ".rwheel" / "state.json"
    state = json.loads(file.read_text())
    state["history"][0]["time"] -= 60
    file.write_text(json.dumps(state))
    rwheel("undo")
    assert "pip installed" not in rwheel("doctor", code=1).out
    rwheel.pip_install(pypi, "acme==1.0")
    assert "pip installed acme 1.0" in rwheel("doctor").out
