"""Credentials, proxies and certificates, against servers that are named directly and not through a mirror."""

import ssl

import pytest
from relay import PRIVATE, relay, server_context

from fixtures.certificates import write_certificates
from fixtures.replica import Replica, Wheel


@pytest.fixture
def private(replica):
    """The URL of an index that has `demo`."""
    replica.index(PRIVATE).add(Wheel("demo"))
    return replica.local(PRIVATE)


def with_login(url, login="me:s3cr%2Ft"):
    return url.replace("://", f"://{login}@")


def test_credentials_serve_the_indexs_files_and_are_left_nowhere(rwheel, replica, private):
    replica.inject("private.example", credentials="me:s3cr/t")
    result = rwheel("install", "-v", "--json", "--index-url", with_login(private), "demo")
    assert rwheel.venv.installed() == {"demo": "1.0"}
    assert "s3cr" not in result.out + result.err
    assert not [path for path in rwheel.folder.rglob("*") if path.is_file() and b"s3cr" in path.read_bytes()]


def test_wrong_credentials_are_reported_but_not_shown(rwheel, replica, private):
    replica.inject("private.example", credentials="me:other")
    error = rwheel("install", "--index-url", with_login(private), "demo", code=2).err
    assert "401" in error and "s3cr" not in error


def test_credentials_do_not_follow_a_redirect_to_another_server(rwheel, replica, private):
    with Replica() as elsewhere:
        wheel = Wheel("demo")
        target = elsewhere.local(elsewhere.serve(f"https://cdn.example/{wheel.filename}", wheel))
        replica.indexes[PRIVATE].style.sidecars = False
        replica.inject(".whl", status=302, headers={"Location": target})
        rwheel("install", "--index-url", with_login(private), "demo")
        assert elsewhere.log and not any("authorization" in request.headers for request in elsewhere.log)


@pytest.mark.parametrize("named", [False, True], ids=["in-home", "named-by-variable"])
def test_netrc_supplies_credentials(rwheel, replica, private, named):
    replica.inject("private.example", credentials="me:secret")
    netrc = rwheel.home / ("logins" if named else ".netrc")
    netrc.write_text("machine 127.0.0.1 login me password secret\n")
    rwheel("install", "--index-url", private, "demo", env={"NETRC": netrc if named else None})
    assert rwheel.venv.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("way", ["--proxy", "http_proxy", "HTTP_PROXY"])
def test_requests_go_through_the_proxy(rwheel, replica, private, way):
    with relay(replica) as (port, asked):
        proxy = f"http://127.0.0.1:{port}"
        flags, env = ([way, proxy], {}) if way.startswith("--") else ([], {way: proxy})
        rwheel("install", *flags, "--index-url", private, "demo", env=env)
    assert len(asked) == len(replica.log) > 0


def test_no_proxy_exempts_a_host(rwheel, replica, private):
    with relay(replica) as (port, asked):
        rwheel(
            "install", "-i", private, "demo", env={"HTTP_PROXY": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
        )
    assert asked == []


@pytest.fixture
def tls(tmp_path):
    write_certificates(tmp_path)
    return server_context(tmp_path)


def test_an_unknown_authority_is_refused_until_it_is_named(rwheel, replica, private, tls):
    authority = rwheel.folder / "authority.pem"
    with relay(replica, tls) as (port, asked):
        command = ["install", "--dry-run", "-i", f"https://127.0.0.1:{port}/private.example/simple/", "demo"]
        assert "--cert" in rwheel(*command, code=2).err
        rwheel(*command, "--trusted-host", "127.0.0.1:1", code=2)
        assert asked == []
        rwheel(*command, "--cert", authority)
        rwheel(*command, env={"SSL_CERT_FILE": authority})
        rwheel(*command, "--trusted-host", f"127.0.0.1:{port}")


def test_a_client_certificate_is_presented(rwheel, replica, private, tls):
    folder = rwheel.folder
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(folder / "authority.pem")
    both = rwheel.write("client.pem", (folder / "server.pem").read_text() + (folder / "server.key").read_text())
    with relay(replica, tls) as (port, _):
        index = f"https://127.0.0.1:{port}/private.example/simple/"
        command = ["install", "--cert", folder / "authority.pem", "--retries", "0", "-i", index, "demo"]
        rwheel(*command, code=2)
        rwheel(*command, "--client-cert", both)
