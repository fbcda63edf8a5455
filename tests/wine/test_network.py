import struct

from relay import PRIVATE, relay, server_context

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
