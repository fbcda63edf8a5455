"""Mirrors that turn down ranges, or this client altogether."""

import random
from itertools import product

import pytest

from fixtures.replica import Wheel
from fixtures.replica.faults import Fault
from fixtures.replica.indexes import Reply

BIG = {"big/__init__.py": "", "big/blob": random.Random(1).randbytes(9 << 20)}


@pytest.fixture
def refuse_ranges(replica, monkeypatch):
    def refuse(status, allowed=0):
        receive = replica.receive

        def answer(request):
            reply, faults = receive(request)
            ranges = sum("range" in each.headers for each in replica.log)
            if "range" not in request.headers or ranges <= allowed:
                return reply, faults
            if status == "hang-up":
                raise ConnectionResetError
            return (reply, [Fault("", cut_after=0)]) if status == "no-body" else (Reply(status), [])

        monkeypatch.setattr(replica, "receive", answer)

    return refuse


@pytest.mark.parametrize(
    ("status", "sidecars", "allowed"),
    [
        (400, False, 0),
        (406, False, 0),
        (412, False, 0),
        (418, False, 0),
        (429, False, 0),
        *product([403, 404, 500, "hang-up", "no-body"], [False, True], [0, 1]),
    ],
)
def test_whole_files_are_fetched_where_ranges_are_refused(
    rwheel, replica, pypi, refuse_ranges, status, sidecars, allowed
):
    pypi.style.sidecars = sidecars
    pypi.add(Wheel("big", files=BIG, compression=0))
    refuse_ranges(status, allowed)
    rwheel("install", "big", "--retries=1")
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


def test_a_failure_that_passes_does_not_end_the_use_of_ranges(rwheel, replica, pypi):
    pypi.add(Wheel("big", files=BIG, compression=0))
    replica.inject("-any.whl", status=502, times=2)
    pypi.style.sidecars = False
    rwheel("install", "big")
    assert {request.status for request in replica.wheel_requests()} == {502, 206}
