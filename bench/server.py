"""nginx on loopback, with one port for each kind of link."""

import asyncio
import getpass
import grp
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from fixtures.certificates import write_certificates

from .workloads import SITE, Workload

SO_MAX_PACING_RATE = 47
SLOW_RATE = 25_000_000


class Link(Enum):
    FAST = "fast"
    #: 25 MB/s a connection, paced by the kernel. nginx's limit_rate gives each request a free burst, which would
    #: flatter ranges.
    THROTTLED = "throttled"
    #: 25 MB/s for all connections together.
    NARROW = "narrow"
    #: 100 MB/s for all together.
    WIDE = "wide"
    #: 30 ms added to each request.
    DISTANT = "distant"
    #: TLS with HTTP/2.
    SECURE = "secure"


RELAYED = {Link.NARROW: SLOW_RATE, Link.WIDE: 4 * SLOW_RATE}


@dataclass
class Server:
    ports: dict[Link, int]
    certificate: Path

    def index(self, link: Link) -> str:
        return f"{'https' if link is Link.SECURE else 'http'}://127.0.0.1:{self.ports[link]}/simple/"


def _start_server(answer: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]) -> int:
    async def run() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=512)).serve_forever()

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=asyncio.run, args=(run(),), daemon=True).start()
    return int(listener.getsockname()[1])


def _start_relay(port: int, rate: int) -> int:
    """Passes connections on to `port`. Their answers take turns on one link."""
    link_is_free_at = 0.0

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, is_paced: bool) -> None:
        nonlocal link_is_free_at
        with suppress(ConnectionError):
            while piece := await reader.read(rate // 200):
                if is_paced:
                    # A late wake-up is made up for, so that a busy machine does not narrow the link.
                    link_is_free_at = max(link_is_free_at, time.monotonic() - 0.02) + len(piece) / rate
                    await asyncio.sleep(link_is_free_at - time.monotonic())
                writer.write(piece)
                await writer.drain()
        writer.close()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port, limit=rate // 200)
        await asyncio.gather(carry(reader, to_server, is_paced=False), carry(from_server, writer, is_paced=True))

    return _start_server(answer)


def _start_delayer() -> int:
    """nginx cannot sleep, so it asks this server for permission, which comes after 30 ms."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while line := await reader.readline():
                if line == b"\r\n":
                    await asyncio.sleep(0.03)
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    return _start_server(answer)


def _configuration(folder: Path, root: Path, ports: dict[Link, int]) -> str:
    temporary = " ".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return f"""
        daemon off; user {getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name};
        pid {folder}/pid; error_log {folder}/errors;
        events {{ worker_connections 2048; }}
        http {{
            access_log off; sendfile on; keepalive_requests 100000; root {root}; {temporary}
            types {{ text/html html; }} default_type application/octet-stream;
            add_header Cache-Control max-age=600;
            upstream delayer {{ server 127.0.0.1:{_start_delayer()}; keepalive 128; }}
            server {{ listen 127.0.0.1:{ports[Link.FAST]}; listen 127.0.0.1:{ports[Link.THROTTLED]}; }}
            server {{
                listen 127.0.0.1:{ports[Link.DISTANT]};
                location / {{ auth_request /delay; try_files $uri ${{uri}}index.html =404; }}
                location = /delay {{
                    proxy_pass http://delayer; proxy_http_version 1.1; proxy_set_header Connection "";
                }}
            }}
            server {{
                listen 127.0.0.1:{ports[Link.SECURE]} ssl http2; ssl_protocols TLSv1.3;
                ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.key;
            }}
        }}"""


@contextmanager
def serve(workload: Workload, folder: Path) -> Iterator[Server]:
    """Serves a copy in memory, so that the server never competes with the tools for the disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        root = shutil.copytree(SITE / workload.name, Path(memory) / "site")
        with _run_nginx(root, folder) as server:
            yield server


@contextmanager
def _run_nginx(root: Path, folder: Path) -> Iterator[Server]:
    nginx = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or sys.exit("install nginx first")
    authority = write_certificates(folder)
    listeners = {link: socket.create_server(("127.0.0.1", 0), backlog=512) for link in Link if link not in RELAYED}
    listeners[Link.THROTTLED].setsockopt(socket.SOL_SOCKET, SO_MAX_PACING_RATE, SLOW_RATE)
    for listener in listeners.values():
        listener.setblocking(False)
    ports: dict[Link, int] = {link: listener.getsockname()[1] for link, listener in listeners.items()}
    (folder / "nginx.conf").write_text(_configuration(folder, root, ports))

    # nginx takes over the sockets that NGINX names, and each connection inherits the pacing.
    numbers = [listener.fileno() for listener in listeners.values()]
    variables = {"NGINX": "".join(f"{number};" for number in numbers)}
    command = [nginx, "-e", str(folder / "errors"), "-c", str(folder / "nginx.conf")]
    with subprocess.Popen(command, env=variables, pass_fds=numbers) as process:
        for listener in listeners.values():
            listener.close()
        try:
            relays = {link: _start_relay(ports[Link.FAST], rate) for link, rate in RELAYED.items()}
            yield Server(ports | relays, authority)
        finally:
            process.terminate()
