"""Reading indexes: their formats, metadata, caching of pages, and servers that misbehave."""

import gzip
import random
import time

import pytest

from fixtures.replica import Style, Wheel, amd, pytorch

EXTRA = "https://extra.example/simple/"


def heavy(name="demo", requires=()):
    return Wheel(name, "1.0", requires, files={f"{name}.py": "", "blob": random.Random(1).randbytes(3 << 20)})


@pytest.mark.parametrize(
    "style",
    [
        Style(),
        Style(json=False, link="../"),
        Style(json=False, hashes=False, sidecars=False, etags=False),
        Style(json=False, hashes=False, sidecars=False, etags=False, ranges=False),
        Style(json=False, flat=True, sidecars=False),
    ],
    ids=["json", "html", "no-hashes", "bare", "flat"],
)
def test_every_kind_of_index_gives_the_same_install(rwheel, replica, style):
    index = replica.index(EXTRA, style).add(heavy(requires=["dep"]), dep := Wheel("dep", "1.0+cpu"))
    result = rwheel("install", "--json", "--find-links" if style.flat else "--index-url", EXTRA, "demo")
    assert rwheel.venv.installed() == {"demo": "1.0", "dep": "1.0+cpu"}
    assert result.urls["dep"] == index.file_url(dep)


def test_local_folders_serve_as_find_links_and_as_an_index(rwheel, replica):
    Wheel("demo", "1.0+cpu", ["dep"]).write(rwheel.cwd / "my wheels")
    Wheel("dep").write(rwheel.cwd / "simple" / "dep")
    rwheel("install", "-f", "my wheels", "-i", (rwheel.cwd / "simple").as_uri(), "demo")
    assert rwheel.venv.installed() == {"demo": "1.0+cpu", "dep": "1.0"}
    assert replica.log == []


def test_a_metadata_file_spares_the_wheel(rwheel, replica, pypi):
    pypi.add(heavy(requires=["dep"]), Wheel("dep"))
    assert rwheel.plan("demo").installs == {"demo": "1.0", "dep": "1.0"}
    assert replica.wheel_bytes_sent() == 0


@pytest.mark.parametrize("advertised", [False, True], ids=["no-metadata-file", "missing-metadata-file"])
def test_ranges_spare_most_of_the_wheel(rwheel, replica, pypi, advertised):
    pypi.style.sidecars = advertised
    replica.inject(".metadata", status=404)
    pypi.add(heavy(requires=["dep"]), Wheel("dep"))
    assert rwheel.plan("demo").installs == {"demo": "1.0", "dep": "1.0"}
    spent = replica.wheel_bytes_sent()
    assert spent < 150_000
    rwheel.plan("demo")
    assert replica.wheel_bytes_sent() == spent


@pytest.mark.parametrize("hashes", [True, False])
def test_without_ranges_the_wheel_is_downloaded_once(rwheel, replica, pypi, hashes):
    pypi.style.sidecars = pypi.style.ranges = False
    pypi.style.hashes = pypi.style.etags = hashes
    pypi.add(heavy())
    rwheel("install", "demo")
    assert len(replica.requests(".whl")) == 1


def test_a_metadata_file_must_have_its_hash(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    replica.inject(".metadata", status=200, body=b"Name: demo\nVersion: 1.0\n")
    assert "hash mismatch" in rwheel.plan("demo", code=2).err


def test_a_fresh_page_is_reused_until_refresh(rwheel, replica, pypi):
    pypi.style.cache_control = "max-age=600"
    pypi.add(Wheel("demo"))
    rwheel.plan("demo")
    pypi.add(Wheel("demo", "2.0"))
    replica.log.clear()
    assert rwheel.plan("demo").installs == {"demo": "1.0"}
    assert replica.log == []
    assert rwheel.plan("demo", "--refresh").installs == {"demo": "2.0"}


def test_a_stale_page_is_confirmed_by_its_etag(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    rwheel.plan("demo")
    rwheel.plan("demo")
    pypi.add(Wheel("demo", "2.0"))
    assert rwheel.plan("demo").installs == {"demo": "2.0"}
    assert [request.status for request in replica.requests("/simple/demo/")] == [200, 304, 200]


def test_pages_may_be_compressed(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    page = gzip.compress(pypi.reply("demo/", "text/html").body)
    replica.inject("/simple/demo/", status=200, body=page, headers={"Content-Encoding": "gzip"})
    assert rwheel.plan("demo").installs == {"demo": "1.0"}
    assert "gzip" in replica.log[0].headers["accept-encoding"]


@pytest.mark.parametrize("hashes", [True, False])
def test_offline_uses_whatever_the_cache_has(rwheel, replica, pypi, hashes):
    pypi.style.cache_control = "no-cache,no-store,must-revalidate"
    pypi.style.hashes = pypi.style.sidecars = hashes
    pypi.add(heavy(), Wheel("other"))
    rwheel("install", "demo")
    rwheel("uninstall", "demo")
    replica.log.clear()
    rwheel("install", "--offline", "demo")
    assert rwheel.venv.installed() == {"demo": "1.0"}
    assert "offline" in rwheel("install", "--offline", "other", code=2).err
    assert replica.log == []


@pytest.mark.parametrize("url", [pytorch.ROOT + "cpu", pytorch.ROOT, amd.MULTI_ARCH])
def test_403_means_absent_anywhere_on_a_vendors_host(rwheel, vendors, pypi, url):
    pypi.add(Wheel("demo"))
    assert rwheel.plan("demo", "--extra-index-url", url).installs == {"demo": "1.0"}


def test_403_is_an_access_error_on_a_private_index(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    replica.index(EXTRA, Style(absent=403))
    error = rwheel.plan("demo", "--extra-index-url", EXTRA, code=2).err
    assert f"{EXTRA}demo/" in error and "403" in error and "credentials" in error


def test_a_quarantined_project_is_called_that(rwheel, replica):
    page = b'<meta name="pypi:project-status" content="quarantined">'
    replica.inject("/simple/demo/", status=200, body=page)
    assert "quarantined" in rwheel.plan("demo", code=1).err


@pytest.mark.parametrize("fault", [{"status": 500}, {"status": 503}, {"cut_after": 10}], ids=str)
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(rwheel, replica, pypi, fault):
    pypi.add(Wheel("demo"))
    replica.inject("/simple/demo/", times=2, **fault)
    assert rwheel.plan("demo").installs == {"demo": "1.0"}

    replica.log.clear()
    replica.inject("/simple/demo/", **fault, headers={"ETag": None})
    assert "https://pypi.org/simple/demo/" in rwheel.plan("demo", "--retries", "1", code=2).err
    assert len(replica.log) == 2


def test_retry_after_is_obeyed(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    replica.inject("/simple/demo/", status=429, headers={"Retry-After": "1"}, times=1)
    started = time.monotonic()
    assert rwheel.plan("demo").installs == {"demo": "1.0"}
    assert time.monotonic() - started >= 1


def test_a_silent_server_times_out(rwheel, replica, pypi):
    pypi.add(Wheel("demo"))
    replica.inject("/simple/demo/", stall_at=0)
    assert "cannot fetch" in rwheel.plan("demo", "--timeout", "1", "--retries", "0", code=2).err


def test_an_index_that_is_down_is_not_taken_for_an_empty_one(rwheel, replica):
    replica.down.add("pypi.org")
    assert "cannot fetch https://pypi.org/simple/demo/" in rwheel.plan("demo", code=2).err


def test_a_redirect_to_an_original_url_goes_through_its_mirror(rwheel, replica):
    index = replica.index(EXTRA).add(wheel := Wheel("demo"))
    replica.inject("pypi.org/simple/demo/", status=302, headers={"Location": f"{EXTRA}demo/"})
    assert rwheel.plan("demo").urls == {"demo": index.file_url(wheel)}


def test_a_mirror_may_be_a_folder(rwheel):
    wheel = Wheel("demo").write(rwheel.cwd / "copy" / "demo")
    result = rwheel("install", "--json", "--mirror", f"https://pypi.org/simple/={wheel.parents[1].as_uri()}", "demo")
    assert result.urls == {"demo": f"https://pypi.org/simple/demo/{wheel.name}"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"status": 302, "headers": {"Location": "./"}}, "limit of 10"),
        ({"status": 302, "headers": {"Location": "file:///nowhere"}}, "other than an http"),
        ({"status": 200, "body": b"{", "headers": {"Content-Type": "application/json"}}, "not a valid index page"),
        ({"status": 200, "body": gzip.compress(b" " * (65 << 20), 1), "headers": {"Content-Encoding": "gzip"}}, "64.0"),
    ],
    ids=["circle", "local-file", "malformed", "too-large"],
)
def test_a_page_that_cannot_be_used_says_why(rwheel, replica, fault, words):
    replica.inject("/simple/demo/", **fault)
    assert words in rwheel.plan("demo", code=2).err
