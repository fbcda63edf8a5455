"""Whatever happens to the process or the disk, the environment is the old one or the new one."""

import itertools
import shutil
import signal
import subprocess

import pytest
from harness import BINARY, Venv, wait_until

from fixtures.replica import Wheel

#: The calls that change a folder or make a change last, by their names on x86-64 and on Arm.
STEPS = ["?rename,?renameat,?renameat2", "?unlink", "unlinkat", "?rmdir", "?mkdir", "fsync"]


def demo(version, source=""):
    files = {
        "demo/__init__.py": source,
        f"demo/v{version[0]}/part.py": "",
        "space/demo.py": version,
        "lone.py": version,
    }
    return Wheel("demo", version, files=files, scripts={"demo": "demo:main"})


@pytest.fixture
def upgrade(rwheel, pypi):
    """Leaves demo 1.0 installed, and gives the command that upgrades it and the snapshots on either side."""
    pypi.add(demo("1.0"), demo("2.0"), Wheel("other", files={"space/other.py": ""}))
    rwheel("install", "demo==2.0", "other")
    (rwheel.venv.site / "demo" / "model.bin").write_text("the user's")
    new = rwheel.venv.snapshot()
    rwheel("install", "demo==1.0")
    return ["install", "demo==2.0", "--verify", "off", "--offline"], rwheel.venv.snapshot(), new


def disturbed(rwheel, calls, number, fault, *arguments):
    """Runs rwheel with `fault` at the given call, and returns its result; None if it made no such call."""
    log = rwheel.folder / "calls"
    options = ["-o", log, "-e", f"trace={calls}", "-e", f"inject={calls}:{fault}:when={number}"]
    result = rwheel.run("strace", *options, BINARY, *arguments, code=None)
    text = log.read_text()
    assert "+++" in text, result.err
    return result if "INJECTED" in text or "SIGKILL" in text else None


def saved(rwheel):
    """Returns a function that puts the environment back as it is now, state and all."""
    copy = rwheel.folder / "saved"
    shutil.copytree(rwheel.venv.path, copy, symlinks=True)

    def restore():
        shutil.rmtree(rwheel.venv.path)
        shutil.copytree(copy, rwheel.venv.path, symlinks=True)

    return restore


def at_each_step(rwheel, steps, fault, *arguments):
    restore = saved(rwheel)
    for calls in steps:
        for number in itertools.count(1):
            restore()
            if not (result := disturbed(rwheel, calls, number, fault, *arguments)):
                break
            yield result


def test_a_kill_at_any_step_leaves_the_old_or_the_new_environment(rwheel, upgrade):
    command, old, new = upgrade
    endings = []
    for _ in at_each_step(rwheel, STEPS, "signal=KILL", *command):
        rwheel("list")
        endings.append([old, new].index(rwheel.venv.snapshot()))
    assert endings.count(0) > 12
    assert endings.count(1) > 1


def test_a_kill_at_any_step_of_the_recovery_loses_nothing(rwheel, upgrade):
    command, old, new = upgrade
    # The last sync before the commit is the third: the journal, its folder, then the state.
    assert disturbed(rwheel, "fsync", 3, "signal=KILL", *command)
    assert rwheel.venv.snapshot() == new
    kills = 0
    for _ in at_each_step(rwheel, STEPS, "signal=KILL", "freeze"):
        assert rwheel("freeze").out == "demo==1.0\nother==1.0\n"
        assert rwheel.venv.snapshot() == old
        kills += 1
    assert kills > 12
    rwheel(*command)
    assert rwheel.venv.snapshot() == new


def test_a_kill_at_any_step_of_an_undo_loses_nothing(rwheel, upgrade):
    _, current, earlier = upgrade
    for _ in at_each_step(rwheel, STEPS[:1], "signal=KILL", "undo"):
        rwheel("undo")
        assert rwheel.venv.snapshot() == earlier != current


def test_a_full_disk_at_any_step_is_reported_and_changes_nothing(rwheel, upgrade):
    command, old, new = upgrade
    failures = 0
    for result in at_each_step(rwheel, [STEPS[0], "?mkdir", "mkdirat", "pwrite64", "linkat"], "error=ENOSPC", *command):
        assert rwheel.venv.snapshot() == (old if result.code else new)
        if result.code:
            assert (result.code, "No space left" in result.err) == (2, True)
            failures += 1
    assert failures > 8


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "small"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=False).returncode:
        pytest.skip("mounting a small file system needs root")
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_an_environment_on_a_small_disk_is_told_how_much_is_missing(rwheel, pypi, small_disk):
    pypi.add(demo("1.0"), Wheel("demo", "2.0", files={"demo/big.bin": bytes(3 << 20)}))
    venv = Venv(small_disk / "venv").create()
    rwheel("install", "demo==1.0", "--python", venv.path)
    before = venv.snapshot()
    error = rwheel("install", "demo==2.0", "--python", venv.path, code=2).err
    assert f"the file system at `{small_disk}`" in error
    assert "needs 3.0 MiB" in error
    assert venv.snapshot() == before


def test_a_disk_too_small_for_the_cache_leaves_the_old_version_intact(rwheel, pypi, small_disk):
    pypi.add(demo("1.0"), Wheel("demo", "2.0", files={"demo/big.bin": bytes(3 << 20)}))
    venv = Venv(small_disk / "venv").create()
    place = ["--python", venv.path, "--cache-dir", small_disk / "cache"]
    rwheel("install", "demo==1.0", *place)
    before = venv.snapshot()
    assert f"the file system at `{small_disk}`" in rwheel("install", "demo==2.0", *place, code=2).err
    assert venv.snapshot() == before


def test_a_package_folder_linked_to_another_disk_is_upgraded_in_place(rwheel, upgrade, small_disk):
    command, _, _ = upgrade
    folder = rwheel.venv.site / "demo"
    folder.symlink_to(shutil.move(folder, small_disk))
    rwheel(*command)
    assert folder.is_symlink()
    assert {path.name for path in folder.iterdir()} - {"__pycache__"} == {"__init__.py", "model.bin", "v2"}


def start_slow_upgrade(rwheel, pypi):
    """Returns once demo 3.0 is in place and being verified; that ends when the file `go` appears."""
    started, go = rwheel.folder / "started", rwheel.folder / "go"
    source = f"import os, time\nopen({str(started)!r}, 'w')\nwhile not os.path.exists({str(go)!r}): time.sleep(0.01)"
    pypi.add(demo("3.0", source))
    process = rwheel.start("install", "demo==3.0", "--refresh")
    wait_until(lambda: started.exists() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process, go


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_restores_the_environment_at_once(rwheel, pypi, upgrade, stop):
    process, _ = start_slow_upgrade(rwheel, pypi)
    process.send_signal(stop)
    assert process.wait(60) == 130
    assert rwheel.venv.snapshot() == upgrade[1]


def test_others_wait_for_a_transaction_and_never_see_half_of_it(rwheel, pypi, upgrade):
    pypi.add(Wheel("late"))
    first, go = start_slow_upgrade(rwheel, pypi)
    reader, writer = rwheel.start("freeze"), rwheel.start("install", "late")
    assert "waiting for another rwheel" in reader.stderr.readline()
    assert "waiting for another rwheel" in writer.stderr.readline()
    go.touch()
    assert [process.wait(60) for process in (first, reader, writer)] == [0, 0, 0]
    assert "demo==3.0" in reader.stdout.read()
    assert rwheel.venv.installed() == {"demo": "3.0", "other": "1.0", "late": "1.0"}


def test_two_wheels_with_one_file_are_told_of_and_can_part(rwheel, pypi):
    pypi.add(*(Wheel(name, files={"common.py": f"owner = {name!r}"}) for name in ("first", "second")))
    assert "second replaces 1 file of first" in rwheel("install", "first", "second").err
    assert rwheel.python("import common; print(common.owner)") == "second"
    rwheel("uninstall", "second")
    assert rwheel.python("import common; print(common.owner)") == "first"


def test_pruning_lets_an_overwritten_file_go_once_its_owner_has(rwheel, pypi):
    pypi.add(*(Wheel(name, files={"common.py": f"owner = {name!r}"}) for name in ("first", "second")))
    shadowed = rwheel.venv.path / ".rwheel" / "shadowed"
    rwheel("install", "first", "second")
    rwheel("history", "--prune")
    assert [path.read_text() for path in shadowed.iterdir()] == ["owner = 'first'"]
    rwheel("uninstall", "first")
    rwheel("history", "--prune")
    assert not list(shadowed.iterdir())


def test_undo_walks_back_without_the_network_or_the_cache(rwheel, replica, upgrade):
    _, current, earlier = upgrade
    rwheel("uninstall", "demo", "other")
    shutil.rmtree(rwheel.cache)
    requests = len(replica.requests(""))

    assert rwheel("undo", "--json").installs == {"demo": "1.0", "other": "1.0"}
    assert rwheel.venv.snapshot() == current
    rwheel("undo", "--dry-run")
    rwheel("undo")
    assert rwheel.venv.snapshot() == earlier
    rwheel("undo")
    assert rwheel.venv.installed() == {}
    assert (rwheel.venv.site / "demo" / "model.bin").exists()
    assert "nothing to undo" in rwheel("undo", code=1).err
    assert len(replica.requests("")) == requests
    assert "uninstall demo other" in rwheel("history").out


def test_undo_refuses_what_it_cannot_do_exactly(rwheel, upgrade):
    rwheel("hold", "demo")
    assert "demo is held" in rwheel("undo", code=1).err
    rwheel("unhold")
    rwheel.pip("install", demo("5.0").write(rwheel.cwd))
    assert "another tool has since installed demo==5.0" in rwheel("undo", code=2).err
    rwheel("history", "--prune")
    assert not list((rwheel.venv.path / ".rwheel" / "work").iterdir())
    assert "can no longer be undone" in rwheel("undo", code=1).err
