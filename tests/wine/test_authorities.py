"""Windows's own TLS, with authorities in a folder and with revocation."""

from relay import PRIVATE, relay, server_context

from fixtures.certificates import write_certificates
from fixtures.replica import Wheel


def test_ssl_cert_dir_serves_and_revocation_can_be_left_unchecked(rwheel, replica):
    replica.index(PRIVATE).add(Wheel("a"))
    right, wrong = write_certificates(rwheel.folder), write_certificates(rwheel.cwd)
    folder = rwheel.write("own/corp.crt", right.read_text()).parent
    with relay(replica, server_context(rwheel.folder)) as (port, _):
        index = f"https://localhost:{port}/private.example/simple/"
        command = ["install", "a", "--dry-run", "--refresh", "--index-url", index]
        rwheel(*command, env={"SSL_CERT_FILE": wrong, "SSL_CERT_DIR": folder})
        rwheel(*command, "--no-revocation-check", "--cert", right)
        assert "certificate" in rwheel(*command, "--no-revocation-check", "--cert", wrong, code=2).err
