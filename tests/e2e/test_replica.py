"""The replica must be as awkward as the real indexes, or the tests that use it prove little."""

import http.client
import re
from urllib.parse import urljoin, urlsplit

import pytest

from fixtures.replica import Wheel, amd, observed, pytorch


def get(replica, url, **headers):
    address = urlsplit(replica.local(url))
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", address.path, headers={key.replace("_", "-"): value for key, value in headers.items()})
    return connection.getresponse()


def links(response):
    return re.findall(r'href="([^"]+)"', response.read().decode())


def test_amd_redirects_and_then_links_by_bare_name_without_hashes(vendors):
    redirect = get(vendors, amd.STABLE + "torch/")
    page = urljoin(amd.STABLE + "torch/", redirect.headers["Location"])
    assert (redirect.status, page) == (301, "https://stable.repo.amd.com/rocm/pytorch/whl-next/torch/")
    link = "torch-2.14.0%2Brocm10.1.0-cp311-cp311-win_amd64.whl"
    assert link in links(get(vendors, page))
    assert get(vendors, page + link).read(2) == b"PK"
    assert get(vendors, page + link + ".metadata").status == 403
    assert get(vendors, amd.STABLE + "requests/").status == 403


@pytest.mark.parametrize("index", [pytorch.ROOT + "rocm7.2/", amd.FAMILY.format("gfx1151"), "https://pypi.org/simple/"])
def test_links_lead_to_files(vendors, index):
    link = links(get(vendors, index + "torch/"))[0]
    assert get(vendors, urljoin(index + "torch/", link)).read(2) == b"PK"


def test_every_file_observed_on_amds_release_indexes_is_served(vendors):
    records = [record for record in observed.records() if re.search(r"repo\.(amd|radeon)\.com", record.index)]
    served = {(url, file.filename) for url in {record.index for record in records} for file in vendors.index(url)}
    assert len(records) > 50
    assert [record.filename for record in records if (record.index, record.filename) not in served] == []


def test_ranges_and_faults(replica):
    wheel = Wheel("demo")
    url = replica.pypi.add(wheel).file_url(wheel)
    assert get(replica, url, Range="bytes=-22").read() == wheel.read()[-22:]
    assert get(replica, url, Range="bytes=5-9", If_Range='"stale"').read() == wheel.read()

    replica.inject("demo-1.0", cut_after=10, times=1)
    with pytest.raises(http.client.IncompleteRead):
        get(replica, url).read()
    assert get(replica, url).read() == wheel.read()

    replica.down.add("files.pythonhosted.org")
    with pytest.raises(ConnectionRefusedError):
        get(replica, url)
