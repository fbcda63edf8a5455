"""What the locks of other tools may hold, and rwheel's own never do."""

import hashlib

from fixtures.replica import Wheel


def test_a_wheel_is_known_by_the_name_in_its_lock(rwheel):
    content = Wheel("a").read()
    (rwheel.cwd / "blob").write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()
    wheel = f'name = "a-1.0-py3-none-any.whl", path = "blob", hashes = {{sha256 = "{digest}"}}'
    rwheel.write("pylock.toml", f'lock-version = "1.0"\n[[packages]]\nname = "a"\nwheels = [{{{wheel}}}]\n')
    rwheel("sync")
    assert rwheel.venv.installed() == {"a": "1.0"}
