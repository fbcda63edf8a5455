"""An upgrade that is typed now happens, as in pip, or else a warning says what stops it."""

import pytest

from fixtures.replica import Wheel


@pytest.fixture
def node(rwheel, pypi):
    pypi.add(Wheel("lib", "1.0"), Wheel("lib", "2.0"), Wheel("old", requires=["lib<2"]))
    return rwheel.write("node/requirements.txt", "lib<2\n").parent


@pytest.mark.parametrize("words", ["-U lib", "-U lib>=1", "-P lib lib"])
def test_it_outranks_a_pin_that_was_typed_elsewhere(rwheel, pip, node, words):
    pip("install", "lib==1.0", cwd=node)
    told = pip("install", "-q", *words.split()).err
    assert rwheel.venv.installed() == {"lib": "2.0"}
    assert f"the earlier request `lib==1.0`, from the command line in {node}, no longer holds" in told
    rwheel("undo")
    assert "lib==1.0" in rwheel("why", "lib").out.partition("History")[0]


def test_a_request_that_it_still_meets_stays(rwheel, pypi, pip, node):
    pip("install", "lib==1.0")
    pip("install", "lib<3", cwd=node)
    assert "earlier request" not in pip("install", "-U", "lib").err
    pypi.add(Wheel("lib", "3.0"))
    pip("install", "--force-reinstall", "lib")
    assert rwheel.venv.installed() == {"lib": "2.0"}


@pytest.mark.parametrize(
    ("first", "then", "cause"),
    [
        ("-r requirements.txt", "lib", "requirements.txt:1"),
        ("old", "lib", "old 1.0 requires lib<2"),
        ("lib<2", "-r bare.txt", "the command line in"),
    ],
    ids=["file", "package", "not-named"],
)
def test_what_stands_is_told_under_quiet_with_a_way_past_it(rwheel, pip, node, first, then, cause):
    rwheel.write("bare.txt", "lib\n")
    pip("install", *first.split(), cwd=node)
    told = pip("install", "-q", "-U", *then.split()).err
    assert rwheel.venv.installed()["lib"] == "1.0"
    assert cause in told and "install `lib==2.0`" in told
    pip("install", "lib==2.0")
    assert rwheel.venv.installed()["lib"] == "2.0"


def test_a_hold_stands_and_is_told_under_quiet(rwheel, pip, node):
    pip("install", "lib==1.0", cwd=node)
    rwheel("hold", "lib")
    assert "`rwheel unhold` releases it" in pip("install", "-q", "-U", "lib").err
    assert rwheel.venv.installed() == {"lib": "1.0"}


def test_a_line_that_its_file_has_dropped_no_longer_stands(rwheel, pip, node):
    pip("install", "-r", "requirements.txt", cwd=node)
    rwheel.write("node/requirements.txt", "lib\n")
    assert "warning" not in pip("install", "-U", "lib").err.lower()
    assert rwheel.venv.installed() == {"lib": "2.0"}
