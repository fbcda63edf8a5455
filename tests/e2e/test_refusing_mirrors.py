"""Mirrors that turn down ranges, or this client altogether."""

import random

import pytest

from fixtures.replica import Wheel
from fixtures.replica.indexes import Reply

BIG = {"big/__init__.py": "", "big/blob": random.Random(1).randbytes(9 << 20)}


@pytest.fixture
def refuse_ranges(replica, monkeypatch):
    def refuse(status, allowed=0):
        receive = replica.receive

        def answer(request):
            reply, faults = receive(request)
            ranges = sum("range" in each.headers for each in replica.log)
            return (Reply(status), []) if "range" in request.headers and ranges > allowed else (reply, faults)

        monkeypatch.setattr(replica, "receive", answer)

    return refuse


@pytest.mark.parametrize(
    ("status", "sidecars", "allowed"),
    [(403, False, 0), (403, True, 0), (400, False, 0), (403, False, 1), (403, True, 1)],
)
def test_whole_files_are_fetched_where_ranges_are_refused(
    rwheel, replica, pypi, refuse_ranges, status, sidecars, allowed
):
    pypi.style.sidecars = sidecars
    pypi.add(Wheel("big", files=BIG, compression=0))
    refuse_ranges(status, allowed)
    rwheel("install", "big")
    assert (rwheel.venv.site / "big/blob").read_bytes() == BIG["big/blob"]


def test_such_a_host_is_asked_for_a_range_only_once(rwheel, replica, pypi, refuse_ranges):
    pypi.style.sidecars = False
    pypi.add(Wheel("a", requires=["b"]), Wheel("b", requires=["c"]), Wheel("c"))
    refuse_ranges(403)
    rwheel("install", "a")
    assert [request.status for request in replica.wheel_requests()] == [403, 200, 200, 200]


def test_a_mirror_that_blocks_every_file_gets_a_hint_at_another_index(rwheel, replica, pypi):
    pypi.add(Wheel("a"))
    replica.inject(".whl", status=403)
    told = rwheel("install", "a", code=2).err
    assert "mirror may block" in told and "--index-url" in told
