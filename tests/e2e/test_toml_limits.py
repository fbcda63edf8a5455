"""Any TOML input is read within 1 GiB, or refused at a stated limit."""

import pytest
from harness import BINARY

PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = []\n'
READERS = {
    "uv.lock": "sync",
    "pylock.toml": "sync",
    "other.toml": "install -r other.toml",
    "pyproject.toml": "sync",
    "uv.toml": "sync",
    "rwheel.toml": "list",
    "catalogue.toml": "gpu --catalog catalogue.toml",
}


def capped(rwheel, name):
    script = 'ulimit -v 1048576; exec "$@"'
    return rwheel.run("sh", "-c", script, "sh", BINARY, *READERS[name].split(), code=2).err


@pytest.fixture(autouse=True)
def project(rwheel):
    rwheel.write("pyproject.toml", PROJECT)


@pytest.mark.parametrize("name", READERS)
def test_too_many_items(rwheel, name):
    rwheel.write(name, "version = 1\na = [" + "[]," * (10 << 20) + "]")
    assert f"{name} has more than 1000000 keys and items" in capped(rwheel, name)


@pytest.mark.parametrize("name", READERS)
def test_too_many_bytes(rwheel, name):
    with rwheel.write(name, "").open("r+") as file:
        file.truncate(2 << 30)
    assert f"{name} is larger than 32" in capped(rwheel, name)


def test_the_costliest_items_fit_up_to_the_limit(rwheel):
    rwheel.write("uv.lock", "version = 2\n" + "".join(f"a-key-that-is-long-{i}={{}}\n" for i in range(999_990)))
    assert "its `version` is 2" in capped(rwheel, "uv.lock")
