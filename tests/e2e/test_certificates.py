"""Where trusted certificates are found."""

import subprocess

import pytest
from harness import BINARY
from relay import PRIVATE, relay, server_context

from fixtures.certificates import write_certificates
from fixtures.replica import Wheel


@pytest.fixture
def install(rwheel, replica):
    """The arguments of an install from a server that `authority.pem`, in the test's folder, vouches for."""
    replica.index(PRIVATE).add(Wheel("demo"))
    write_certificates(rwheel.folder)
    with relay(replica, server_context(rwheel.folder)) as (port, _):
        yield ["install", "--dry-run", "-i", f"https://127.0.0.1:{port}/private.example/simple/", "demo"]


@pytest.fixture
def with_etc(rwheel):
    """Runs rwheel with the folder `etc` of the current one as /etc."""
    if subprocess.run(["unshare", "--mount", "--map-root-user", "true"], check=False).returncode:
        pytest.skip("this test needs a mount namespace")
    (rwheel.cwd / "etc").mkdir()
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", 'mount --bind etc /etc && exec "$@"', "sh", BINARY]
    return lambda *words, **how: rwheel.run(*command, *words, **how)


def test_fedoras_bundle_is_found(rwheel, install, with_etc):
    rwheel.write("etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", (rwheel.folder / "authority.pem").read_text())
    with_etc(*install)


def test_a_system_without_a_bundle_is_told_which_package_has_one(rwheel, install, with_etc):
    assert "`ca-certificates`" in with_etc(*install, code=2).err
    folder = rwheel.write("own/corp.crt", (rwheel.folder / "authority.pem").read_text()).parent
    with_etc(*install, env={"SSL_CERT_DIR": folder})


def test_the_folders_of_ssl_cert_dir_add_to_what_is_trusted(rwheel, install):
    right, wrong = rwheel.folder / "authority.pem", write_certificates(rwheel.cwd)
    own = rwheel.write("my certificates/corp.crt", right.read_text().replace("\n", "\r\n")).parent
    rwheel.write("my certificates/README", "no certificate")
    (own / "gone.pem").symlink_to("nowhere")
    rwheel(*install, env={"SSL_CERT_DIR": f"absent:{own}"})
    rwheel(*install, "--refresh", env={"SSL_CERT_DIR": own, "SSL_CERT_FILE": wrong})
    rwheel(*install, "--refresh", env={"SSL_CERT_DIR": rwheel.cwd, "SSL_CERT_FILE": right})
    rwheel(*install, "--refresh", env={"SSL_CERT_DIR": rwheel.cwd}, code=2)
    rwheel(*install, "--refresh", "--cert", wrong, env={"SSL_CERT_DIR": own}, code=2)


@pytest.mark.parametrize("name", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_the_uv_shim_ignores_the_variables_that_uv_does(rwheel, install, pip, name):
    uv = (rwheel.venv.python, "-m", "uv", "pip", *install)
    env = {name: rwheel.folder / "authority.pem"}
    assert name not in rwheel.run(*uv, env=env, code=2).err
    pip(*install, env=env)
    rwheel.run(*uv, "--refresh", env={"SSL_CERT_FILE": env[name]})
