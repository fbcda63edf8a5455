"""`lock` and `download`."""

import re
import tomllib

import pytest

from fixtures.replica import Wheel

WINDOWS = ["--gpu", "gfx1201", "--python-platform", "windows", "--python-version", "3.12"]


def packages(rwheel, name="pylock.toml"):
    return {package["name"]: package for package in tomllib.loads((rwheel.cwd / name).read_text())["packages"]}


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt", "app.lock", "PYLOCK.TOML", "PINS.TXT"])
def test_a_lock_installs_what_was_locked(rwheel, pypi, file):
    pypi.add(Wheel("a", "1.0", ["b"]), Wheel("b"), Wheel("stray"))
    rwheel("install", "stray")
    rwheel("lock", "a", "-o", file)
    pypi.add(Wheel("a", "2.0"), Wheel("b", "2.0"))
    rwheel("sync", file)
    assert rwheel("freeze").out.split() == ["a==1.0", "b==1.0"]
    assert rwheel("install", "-r", file, "--json", "--offline").installs == {}


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt", "app.lock", "PYLOCK.TOML", "PINS.TXT"])
def test_locking_again_keeps_versions_until_upgraded(rwheel, pypi, file):
    pypi.add(Wheel("a", "1.0", ["b"]), Wheel("b"))
    rwheel("lock", "a", "-o", file)
    first = (rwheel.cwd / file).read_text()
    pypi.add(Wheel("b", "2.0"))
    rwheel("lock", "a", "-o", file, "--refresh")
    assert (rwheel.cwd / file).read_text() == first
    rwheel("lock", "a", "-o", file, "--upgrade-package", "b", "--refresh")
    assert rwheel("install", "-r", file, "--json").installs == {"a": "1.0", "b": "2.0"}


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt"])
def test_missing_hashes_are_computed_and_enforced(rwheel, pypi, file):
    pypi.style.hashes = False
    wheel = Wheel("a")
    pypi.add(wheel)
    rwheel("lock", "a", "-o", file)
    text = (rwheel.cwd / file).read_text()
    assert wheel.sha256 in text and "127.0.0.1" not in text
    rwheel.write(file, text.replace(wheel.sha256, "0" * 64))
    assert wheel.sha256 in rwheel("install", "-r", file, code=2).err
    assert rwheel.venv.installed() == {}


def test_real_pip_installs_pinned_requirements(rwheel):
    for wheel in (Wheel("a", "1.0", ["b"]), Wheel("b")):
        wheel.write(rwheel.cwd / "wheels")
    rwheel("lock", "a", "--find-links", "wheels", "-o", "pins.txt")
    rwheel.pip("install", "--require-hashes", "-r", "pins.txt")
    assert rwheel.venv.installed() == {"a": "1.0", "b": "1.0"}


def test_a_lock_for_another_machine(rwheel, vendors):
    rwheel("lock", "torch", "torchvision", *WINDOWS)
    locked = packages(rwheel)
    assert "rocm" in locked["torch"]["version"]
    assert locked["torch"]["wheels"][0]["name"].endswith("cp312-cp312-win_amd64.whl")
    assert any("gfx1201" in name for name in locked)
    for package in locked.values():
        (file,) = package.get("wheels") or [package["sdist"]]
        assert file["url"].startswith("https://") and len(file["hashes"]["sha256"]) == 64
    assert "the lock is not for" in rwheel("install", "-r", "pylock.toml", code=1).err
    plan = rwheel("install", "-r", "pylock.toml", *WINDOWS[2:], "--dry-run", "--json").installs
    assert plan == {name: package["version"] for name, package in locked.items()}


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt"])
def test_a_rocm_lock_installs_without_naming_the_gpu(rwheel, vendors, file):
    rwheel.use_machine("rx-7900-xtx")
    expected = rwheel("install", "torch", "torchvision", "--gpu", "auto", "--dry-run", "--json").installs
    rwheel("lock", "torch", "torchvision", "--gpu", "auto", "-o", file)
    rwheel("sync", file)
    assert rwheel.venv.installed() == expected


def test_a_lock_with_a_placeholder_installs_consistently(rwheel, pypi):
    opencvs = [
        Wheel(name, "4.12", files={"cv2/__init__.py": ""}) for name in ("opencv-python", "opencv-contrib-python")
    ]
    pypi.add(*opencvs, Wheel("a", "1.0", ["opencv-python"]))
    rwheel("lock", "a", "opencv-contrib-python")
    assert set(packages(rwheel)) == {"a", "opencv-contrib-python"}
    rwheel("sync", "pylock.toml")
    rwheel.pip("check")


def test_a_download_installs_offline(rwheel, vendors):
    rwheel.use_machine("rx-7900-xtx")
    expected = rwheel("install", "torch", "torchvision", "--gpu", "auto", "--dry-run", "--json").installs
    rwheel("download", "torch", "torchvision", "--gpu", "auto", "-d", "my files")
    offline = {"RWHEEL_CACHE_DIR": rwheel.folder / "empty cache"}
    rwheel("install", "torch", "torchvision", "--no-index", "--find-links", "my files", "--offline", env=offline)
    assert rwheel.venv.installed() == expected


def test_a_download_for_another_machine_installs_there(rwheel, vendors):
    expected = rwheel("install", "torch", *WINDOWS, "--dry-run", "--json").installs
    rwheel("download", "torch", *WINDOWS, "-d", "files")
    plan = rwheel("install", "torch", *WINDOWS, "--no-index", "--find-links", "files", "--dry-run", "--json")
    assert plan.installs == expected
    assert all(url.startswith("file:") for url in plan.urls.values())


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt"])
def test_a_lock_of_a_private_index_holds_no_password(rwheel, pypi, file):
    pypi.add(Wheel("a"))
    rwheel("lock", "a", "--index-url", "https://me:s3cret@pypi.org/simple", "-o", file)
    text = (rwheel.cwd / file).read_text()
    assert "https://pypi.org/simple/" in text and "s3cret" not in text


def test_a_lock_may_come_through_a_pipe(rwheel, pypi):
    pypi.add(Wheel("a"))
    rwheel("sync", "-", input=rwheel("lock", "a", "-o", "-").out)
    assert rwheel.venv.installed() == {"a": "1.0"}


def test_txt_in_any_letter_case_gets_requirements(rwheel, pypi):
    pypi.add(Wheel("a"))
    assert "\na==1.0 " in rwheel("lock", "a", "-o", "PINS.TXT", "--dry-run").out


@pytest.mark.parametrize("file", ["pylock.toml", "pins.txt"])
def test_a_lock_installs_from_its_download_with_no_index(rwheel, vendors, file):
    rwheel("lock", "torch", "--gpu", "gfx1201", "-o", file)
    rwheel("download", "-r", file, "-d", "wheels")
    vendors.log.clear()
    rwheel("sync", file, "--no-index", "--find-links", "wheels", "--no-cache")
    assert "amd-torch-device-gfx1201" in rwheel.venv.installed()
    assert vendors.log == []
    assert not any("device" in line for line in rwheel("why", "torch", "--json").json["held_back_by"])


@pytest.mark.parametrize("place", [[], ["--no-index", "--find-links", "wheels"]], ids=["index", "folder"])
def test_a_file_must_have_the_size_that_its_lock_states(rwheel, pypi, place):
    pypi.add(wheel := Wheel("a"))
    wheel.write(rwheel.cwd / "wheels")
    text = rwheel("lock", "a", "-o", "-", *place).out
    rwheel.write("pylock.toml", re.sub(r"(size = \d+, )?hashes =", "size = 7, hashes =", text))
    assert f"has {wheel.size} bytes, but its lock" in rwheel("sync", "--no-cache", code=2).err
    assert rwheel.venv.installed() == {}


def test_what_a_lock_installs_is_verified_like_anything_else(rwheel, pypi):
    pypi.add(Wheel("alien", files={"alien.py": "raise ImportError('_C.so: undefined symbol: _ZN2at')"}))
    rwheel("lock", "alien")
    assert "undefined symbol" in rwheel("install", "-r", "pylock.toml", code=3).err
    assert rwheel.venv.installed() == {}


def test_a_name_beside_a_lock_gets_its_dependencies(rwheel, pypi):
    pypi.add(Wheel("locked", "1.0", ["left-out", "more; extra == 'x'"]), Wheel("left-out"), Wheel("more"))
    pypi.add(Wheel("beside", "1.0", ["needed", "locked[x]"]), Wheel("needed"))
    rwheel("lock", "locked", "--no-deps")
    pypi.add(Wheel("locked", "2.0"))
    rwheel("install", "-r", "pylock.toml", "beside", "--refresh")
    assert rwheel.venv.installed() == dict.fromkeys(["locked", "beside", "needed", "more"], "1.0")
