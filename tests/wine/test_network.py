import socket
import struct
import subprocess

from harness import wait_until
from relay import PRIVATE, relay, server_context
from wine_harness import only_under_wine

from fixtures.certificates import write_certificates
from fixtures.replica import Wheel

CONNECTIONS = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Internet Settings\Connections"


def proxy_settings(proxies, exceptions):
    """The value that Windows's Settings app saves."""
    texts = b"".join(struct.pack("<I", len(text)) + text.encode() for text in (proxies, exceptions, ""))
    return struct.pack("<III", 0x46, 0, 3) + texts + bytes(32)


def test_the_systems_proxy_is_used_except_where_it_says_not(rwheel, replica, registry):
    replica.index(PRIVATE).add(Wheel("a"))
    # Names below .localhost stay on this machine, but are not its own to Windows.
    command = ["install", "a", "--index-url", replica.local(PRIVATE).replace("127.0.0.1", "index.localhost")]
    with relay(replica) as (port, asked):
        proxies = f"ftp=127.0.0.1:1;http=127.0.0.1:{port}"
        registry.add(CONNECTIONS, DefaultConnectionSettings=proxy_settings(proxies, "<local>;*.localhost"))
        rwheel(*command, "--dry-run")
        assert asked == []
        registry.add(CONNECTIONS, DefaultConnectionSettings=proxy_settings(proxies, "<local>"))
        rwheel(*command, "--refresh")
        assert asked


def test_a_server_must_be_signed_by_the_named_authority(rwheel, replica):
    # Wine's own store accepts any certificate, so only a named authority can be tried.
    replica.index(PRIVATE).add(Wheel("a"))
    right, wrong = write_certificates(rwheel.folder), write_certificates(rwheel.cwd)
    with relay(replica, server_context(rwheel.folder)) as (port, asked):
        command = [
            "install",
            "a",
            "--dry-run",
            "--index-url",
            f"https://localhost:{port}/private.example/simple/",
            "--cert",
        ]
        rwheel(*command, wrong, code=2)
        assert asked == []
        rwheel(*command, right)


@only_under_wine
def test_it_speaks_http_2(rwheel):
    authority = write_certificates(rwheel.folder)
    wheel = Wheel("a").write(rwheel.cwd)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    # This server has no HTTP/1.1.
    command = ["/usr/sbin/nghttpd", "-a", "127.0.0.1", "-d", rwheel.cwd, str(port), "server.key", "server.pem"]
    with subprocess.Popen(command, cwd=rwheel.folder) as server:
        try:
            wait_until(is_listening)
            rwheel("install", f"https://localhost:{port}/{wheel.name}", "--cert", authority)
        finally:
            server.kill()
    assert rwheel.venv.installed() == {"a": "1.0"}
