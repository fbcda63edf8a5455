"""A web page that answers in an index's place is a failure of the network, and not a project without files."""

import pytest

from fixtures.replica import Wheel

PAGES = {
    "form": b'<html><title>Sign in</title><form action="/login"><input type="password"></form></html>',
    "links": b'<!DOCTYPE html><body><h1>Guest Wi-Fi</h1><a href="/terms">Accept the terms</a> to go on.</body>',
    "redirect": b'<html><head><meta http-equiv="refresh" content="0; url=https://portal.invalid/"></head></html>',
    "script": b'<html><script>location = "https://portal.invalid/"</script></html>',
}
EMPTY_PAGES = {
    "warehouse": b'<!DOCTYPE html><html><head><meta name="pypi:repository-version" content="1.4">'
    b"<title>Links for demo</title></head><body><h1>Links for demo</h1></body></html>",
    "bare": b"<!DOCTYPE html><html><body></body></html>",
    "listing": b'<html><h1>Index of /simple/demo/</h1><a href="../">../</a></html>',
}


def answer(replica, match, body):
    return replica.inject(match, status=200, body=body, headers={"Content-Type": "text/html"})


@pytest.mark.parametrize("page", PAGES)
def test_an_upgrade_behind_a_sign_in_fails_and_nothing_of_it_is_cached(rwheel, replica, pypi, page):
    pypi.add(Wheel("demo"), Wheel("demo", "0.1"))
    rwheel("install", "demo==0.1")
    portal = answer(replica, "simple/demo", PAGES[page])
    assert rwheel("install", "-U", "demo", "--json", code=2).json["error"]["kind"] == "network"
    portal.lift()
    assert rwheel("install", "-U", "demo", "--json").installs == {"demo": "1.0"}


def test_a_sign_in_in_a_vendors_place_is_told_as_an_outage(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx")
    best = rwheel.plan("torch", "--gpu", "auto").urls["torch"]
    answer(vendors, best.split("/")[2], PAGES["form"])
    told = rwheel.plan("torch", "--gpu", "auto", "--refresh", code=None).err
    assert "cannot be reached" in told and "sign-in" in told


@pytest.mark.parametrize("page", EMPTY_PAGES)
def test_a_true_empty_page_is_a_project_without_files(rwheel, replica, page):
    answer(replica, "simple/demo", EMPTY_PAGES[page])
    assert rwheel("install", "demo", "--json", code=1).json["error"]["kind"] == "not-found"
