"""A wheel that is already on the machine is proved, and not downloaded."""

import hashlib
import random
import shutil

import pytest
from harness import Venv

from fixtures.pinned_uv import pinned_uv
from fixtures.replica import Style, Wheel
from fixtures.replica.extensions import LINUX

DATA = random.Random(0).randbytes(4 << 20)


def heavy(name="heavy", version="1.0", **more):
    files = {
        f"{name}/__init__.py": "value = 1",
        f"{name}/weights.bin": DATA,
        f"{name}-{version}.data/scripts/{name}-tool": "#!python\nprint('tool')\n",
        f"{name}-{version}.data/data/share/{name}.txt": "shared",
    }
    return Wheel(name, version, files=files | more, tag=LINUX)


def install_with_pip(rwheel, wheel, folder):
    mine, rwheel.venv = rwheel.venv, Venv(folder).create()
    rwheel.pip("install", "--no-deps", wheel.write(rwheel.folder / "downloads"))
    other, rwheel.venv = rwheel.venv, mine
    return other


def put_in_pips_cache(rwheel, url, content, folder="http-v2", suffix=".body"):
    key = hashlib.sha224(url.encode()).hexdigest()
    path = rwheel.home.joinpath(".cache/pip", folder, *key[:5], key + suffix)
    path.parent.mkdir(parents=True)
    path.write_bytes(content)


@pytest.fixture
def launcher(rwheel):
    """Its packages lie side by side, and out of sight of other tests."""
    rwheel.venv = Venv(rwheel.folder / "Packages/new/venv").create()
    rwheel.env["VIRTUAL_ENV"] = str(rwheel.venv.path)
    return rwheel


@pytest.fixture(params=[Style(), Style(json=False, hashes=False, details=False)], ids=["hashes", "no-hashes"])
def index(request, launcher, replica):
    served = replica.index("https://own.example/simple", request.param)
    served.add(heavy())
    launcher.env["RWHEEL_INDEX_URL"] = served.url
    return served


@pytest.fixture
def neighbour(launcher):
    return install_with_pip(launcher, heavy(), launcher.folder / "Packages/old/venv")


def was_downloaded(replica):
    return replica.wheel_bytes_sent() > len(DATA) / 2


def test_a_neighbours_files_give_the_same_environment_as_a_download(launcher, index, neighbour, replica):
    assert "if this machine's copy of 1 wheel is unchanged" in launcher.plan("heavy").err
    assert f"Reused 1 wheel (4.0 MiB) from {neighbour.path}" in launcher("install", "heavy").err
    assert not was_downloaded(replica)
    assert not (launcher.venv.site / "heavy/weights.bin").samefile(neighbour.site / "heavy/weights.bin")
    reused = launcher.venv.snapshot()
    launcher("install", "heavy", "--reinstall", "--no-cache")
    assert was_downloaded(replica)
    assert launcher.venv.snapshot() == reused


def test_it_is_proved_once(launcher, index, neighbour, replica):
    launcher("install", "heavy")
    launcher("uninstall", "heavy")
    shutil.rmtree(neighbour.path)
    assert "downloading" not in launcher.plan("heavy").err
    assert "Reused" not in launcher("install", "heavy", "--offline").err
    assert not was_downloaded(replica)


@pytest.mark.parametrize("name", ["__init__.py", "weights.bin"])
@pytest.mark.parametrize("harm", ["edit", "remove"])
def test_an_edited_file_is_never_believed(launcher, pypi, neighbour, replica, name, harm):
    pypi.add(heavy())
    path = neighbour.site / "heavy" / name
    original = path.read_bytes()
    path.write_bytes(original[:-1] + b"2") if harm == "edit" else path.unlink()
    # Its own RECORD proves nothing.
    (neighbour.site / "heavy-1.0.dist-info/RECORD").write_text("")
    launcher("install", "heavy")
    assert (launcher.venv.site / "heavy" / name).read_bytes() == original
    assert was_downloaded(replica) == (name == "weights.bin")


def test_a_demand_for_a_hash_is_met_only_by_the_file(launcher, pypi, neighbour, replica):
    pypi.add(heavy())
    launcher("install", "heavy")
    launcher.write("requirements.txt", f"heavy==1.0 --hash=sha256:{heavy().sha256}")
    launcher("install", "-r", "requirements.txt", "--reinstall")
    assert was_downloaded(replica)


def test_a_lock_gets_the_files_own_hash(launcher, index, neighbour):
    launcher("install", "heavy")
    launcher.write("requirements.txt", "heavy")
    launcher("lock", "-r", "requirements.txt", "-o", "pylock.toml")
    assert heavy().sha256 in (launcher.cwd / "pylock.toml").read_text()


def test_an_index_cannot_put_its_own_files_behind_anothers_hash(launcher, pypi, neighbour, replica):
    pypi.add(heavy())
    forged = heavy(**{"heavy/__init__.py": "value = 'forged'"})
    forged.__dict__["sha256"] = heavy().sha256
    other = replica.index("https://other.example/simple")
    other.add(forged)
    launcher("install", "heavy", "--index-url", other.url)
    launcher("uninstall", "heavy")
    launcher("install", "heavy", "--index-url", pypi.url)
    assert launcher.python("import heavy; print(heavy.value)") == "1"


def test_a_server_without_ranges_gets_a_download(launcher, neighbour, replica):
    plain = replica.index("https://plain.example/simple", Style(ranges=False))
    plain.add(heavy())
    assert "Reused" not in launcher("install", "heavy", "--index-url", plain.url).err
    assert launcher.venv.installed() == {"heavy": "1.0"}


@pytest.mark.parametrize("layout", ["new", "old", "damaged"])
def test_pips_cache_serves_if_the_file_is_right(launcher, index, replica, layout):
    url, content = launcher.plan("heavy").urls["heavy"], heavy().read()
    if layout == "old":
        head = b"cc=4,\x82\xa8response\x87\xa4body\xc6" + len(content).to_bytes(4, "big")
        put_in_pips_cache(launcher, url, head + content + b"\xa7headers\x80", "http", "")
    else:
        put_in_pips_cache(launcher, url, content.replace(DATA[:8], bytes(8)) if layout == "damaged" else content)
    assert ("from pip's cache" in launcher("install", "heavy").err) == (layout != "damaged")
    assert was_downloaded(replica) == (layout == "damaged")
    assert (launcher.venv.site / "heavy/weights.bin").read_bytes() == DATA


def test_the_real_uvs_cache_serves(launcher, pypi, replica):
    pypi.add(heavy())
    command = [pinned_uv(), "pip", "install", "--target", launcher.folder / "gone", "heavy"]
    with replica.linking_to_itself():
        launcher.run(*command, "--index-url", replica.local(pypi.url))
    replica.log.clear()
    assert "from uv's cache" in launcher("install", "heavy").err
    assert not was_downloaded(replica)


def test_an_environment_that_rwheel_has_worked_on_serves_wherever_it_is(launcher, pypi, replica):
    pypi.add(heavy(), Wheel("small"))
    far = install_with_pip(launcher, heavy(), launcher.folder / "far/away/deep/env")
    launcher("install", "small", "--python", far.python)
    assert f"from {far.path}" in launcher("install", "heavy").err


def test_another_torch_that_would_serve_is_named(launcher, pypi):
    pypi.add(heavy("torch", "2.11.0"), heavy("torch", "2.12.0"))
    other = install_with_pip(launcher, heavy("torch", "2.11.0"), launcher.folder / "Packages/old/venv")
    assert f"torch 2.11.0 is already in {other.path}" in launcher.plan("torch").err
    assert "already in" not in launcher.plan("torch>=2.12").err
    assert "Reused" in launcher("install", "torch", "torch==2.11.0", "--verify", "off").err
