"""Pictures and videos that no import needs are downloaded while the rest is checked, and in the same transaction."""

import signal

import pytest
from harness import wait_until

from fixtures.replica import Wheel

MEDIA = "comfyui-workflow-templates-media-video"
FILES = {"media/__init__.py": "", "media/clip.mp4": "video"}


@pytest.fixture
def app(pypi, rwheel):
    """Its check leaves a mark outside the environment."""
    mark = rwheel.folder / "checked"
    pypi.add(Wheel(MEDIA, files=FILES))
    pypi.add(Wheel("app", "1.0", [MEDIA], files={"app/__init__.py": f"open({str(mark)!r}, 'w').close()"}))
    return mark


def test_it_is_one_change(rwheel, app):
    before = rwheel.venv.snapshot()
    told = rwheel("install", "app").err
    assert told.count("Prepared 1 package") == 2
    assert "Verified 2 imports" in told
    assert "no problems" in rwheel("doctor").out
    rwheel("undo")
    assert rwheel.venv.snapshot() == before


@pytest.mark.parametrize("ending", ["kill", "failure"])
def test_nothing_stays_if_the_media_never_arrive(rwheel, replica, app, ending):
    before = rwheel.venv.snapshot()
    rwheel.plan("app")
    replica.inject(
        "media_video-1.0-py3-none-any.whl", times=100, **{"kill": {"stall_at": 1}, "failure": {"status": 404}}[ending]
    )
    with rwheel.start("install", "app") as install:
        wait_until(app.exists)
        if ending == "kill":
            install.send_signal(signal.SIGKILL)
        assert install.wait() != 0
    rwheel("list")
    assert rwheel.venv.snapshot() == before


def test_what_needs_the_media_is_checked_with_them(rwheel, pypi, app):
    pypi.add(Wheel("viewer", "1.0", [MEDIA], files={"viewer/__init__.py": "import media"}))
    assert "warning" not in rwheel("install", "viewer").err


def test_media_that_break_an_import_are_rolled_back(rwheel, pypi, app):
    pypi.add(Wheel(MEDIA, files={"media/__init__.py": "1 / 0"}))
    code = "try:\n    import media\nexcept ImportError:\n    pass"
    pypi.add(Wheel("viewer", "1.0", [MEDIA], files={"viewer/__init__.py": code}))
    assert "ZeroDivisionError" in rwheel.rolled_back("viewer")


def test_media_may_replace_a_file(rwheel, pypi, app):
    pypi.add(Wheel("older", files={"media/clip.mp4": "old"}))
    rwheel("install", "older")
    rwheel("install", "app")
    assert (rwheel.venv.site / "media/clip.mp4").read_text() == "video"
    rwheel("undo")
    assert (rwheel.venv.site / "media/clip.mp4").read_text() == "old"
