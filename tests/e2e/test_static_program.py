"""One static program serves every Linux, so it must load nothing of the system that it finds itself on."""

import subprocess

import pytest
from harness import BINARY

from fixtures.replica import Wheel


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_a_host_name_is_looked_up_without_the_systems_plug_ins(rwheel, replica, pypi):
    if succeeds("ldd", BINARY) or not succeeds("unshare", "--mount", "true"):
        pytest.skip("this needs the static program, and root")
    pypi.add(Wheel("demo"))
    rwheel.write("nsswitch.conf", "hosts: compat mdns4_minimal files\npasswd: compat\n")
    rwheel.write("hosts", "127.0.0.1 replica.test\n")
    overlay = 'for name in nsswitch.conf hosts; do mount --bind $name /etc/$name; done; exec "$@"'
    traced = ["strace", "-f", "-o", "calls", "-e", "trace=openat", BINARY, "install", "--dry-run", "--json", "demo"]
    mirrors = {"RWHEEL_MIRRORS": replica.mirrors.replace("127.0.0.1", "replica.test")}
    assert rwheel.run("unshare", "--mount", "sh", "-c", overlay, "-", *traced, env=mirrors).installs == {"demo": "1.0"}
    # The interpreter's own calls are in the trace too, but it looks up no host.
    calls = (rwheel.cwd / "calls").read_text()
    assert "/etc/hosts" in calls and "libnss_" not in calls
