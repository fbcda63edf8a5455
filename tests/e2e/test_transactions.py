"""Whatever happens to the process or the disk, the environment is the old one or the new one."""

import itertools
import shutil
import signal
import subprocess

import pytest
from harness import BINARY, Venv, wait_until
from shims import REAL_UV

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


def fill(disk):
    with pytest.raises(OSError, match="No space"), (disk / "ballast").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_on_a_full_disk_pruning_and_uninstalling_make_room(rwheel, pypi, small_disk):
    for version in "12":
        pypi.add(Wheel("demo", version, files={"demo/__init__.py": "", "demo/a.py": "", "demo/big": bytes(200_000)}))
    venv = Venv(small_disk / "venv").create()
    rwheel.env["VIRTUAL_ENV"] = venv.path
    for version in "12":
        rwheel("install", f"demo=={version}")
    (venv.site / "demo" / "a.py").write_text("patched")
    for command in (["history", "--prune"], ["uninstall", "demo"]):
        fill(small_disk)
        rwheel(*command)
        assert shutil.disk_usage(small_disk).free > 150_000
    assert venv.installed() == {}
    assert [path.read_text() for path in venv.site.glob("demo/*.py")] == ["patched"]
    assert "can no longer be undone" in rwheel("undo", code=1).err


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


def test_a_writer_waits_for_a_transaction_and_a_reader_is_told_of_it(rwheel, pypi, upgrade):
    pypi.add(Wheel("late"))
    first, go = start_slow_upgrade(rwheel, pypi)
    writer = rwheel.start("install", "late")
    reading = rwheel("freeze")
    assert "demo==3.0" in reading.out and "changing this environment" in reading.err
    assert "waiting for another rwheel" in writer.stderr.readline()
    go.touch()
    assert [process.wait(60) for process in (first, writer)] == [0, 0]
    assert rwheel.venv.installed() == {"demo": "3.0", "other": "1.0", "late": "1.0"}


def kill_during_verification(rwheel, pypi):
    process, go = start_slow_upgrade(rwheel, pypi)
    process.kill()
    process.wait()
    go.touch()
    assert rwheel.venv.installed()["demo"] == "3.0"


def test_files_saved_after_a_kill_outlive_the_recovery(rwheel, pypi, upgrade):
    kill_during_verification(rwheel, pypi)
    names = ["demo/weights.bin", "demo/v3/notes.txt", "demo/v3/part.py", "lone.py"]
    for name in names:
        (rwheel.venv.site / name).write_text(f"the user's {name}")
    told = rwheel("list").err
    assert rwheel.venv.installed()["demo"] == "1.0"
    for name in names:
        assert rwheel.venv.holds(f"the user's {name}")
    assert "set aside" in told


@pytest.mark.parametrize("tool", ["pip", "uv"])
@pytest.mark.parametrize("version", ["1.0", "3.0", "5.0"])
def test_what_another_tool_installs_after_a_kill_stands_whole(rwheel, pypi, upgrade, tool, version):
    kill_during_verification(rwheel, pypi)
    wheel = demo(version, "theirs = True").write(rwheel.cwd)
    if tool == "pip":
        rwheel.pip("install", "--force-reinstall", wheel)
    else:
        rwheel.run(REAL_UV, "pip", "install", "--no-index", "--reinstall", wheel)
    rwheel("list")
    assert [path.name for path in rwheel.venv.site.glob("demo-*")] == [f"demo-{version}.dist-info"]
    assert rwheel.python("import demo; print(demo.theirs)") == "True"
    assert (rwheel.venv.site / "lone.py").read_text() == version
    assert [path.name for path in rwheel.venv.site.glob("demo/v*/part.py")] == ["part.py"]
    assert rwheel.venv.holds("the user's")


def test_uv_waits_for_a_transaction(rwheel, pypi, upgrade):
    process, _ = start_slow_upgrade(rwheel, pypi)
    command = [REAL_UV, "pip", "install", "-v", "--no-index", demo("5.0").write(rwheel.cwd)]
    with subprocess.Popen(command, env=rwheel.variables(), stderr=subprocess.PIPE, text=True) as uv:
        waited = any("Waiting to acquire" in line for line in uv.stderr)
        process.terminate()
        uv.communicate()
    assert (waited, process.wait(60), uv.returncode) == (True, 130, 0)
    assert [path.name for path in rwheel.venv.site.glob("demo-*")] == ["demo-5.0.dist-info"]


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


@pytest.mark.parametrize("step", ["undo", "expiry", "prune"])
def test_the_only_copy_of_a_patched_file_is_never_deleted(rwheel, pypi, upgrade, step):
    (rwheel.venv.site / "lone.py").write_text("patched")
    if step == "undo":
        told = rwheel("undo").err
    else:
        rwheel("install", "demo==2.0")
        pruning = [["history", "--prune"]] if step == "prune" else [["install", "other", "--reinstall"]] * 100
        told = "".join(rwheel(*command).err for command in pruning)
    assert (rwheel.venv.site / "lone.py").read_text() == "2.0"
    assert rwheel.venv.holds("patched")
    assert "lone.py" in told


def test_undo_keeps_a_file_made_where_a_removed_package_was(rwheel, upgrade):
    rwheel("uninstall", "demo")
    (rwheel.venv.site / "lone.py").write_text("by hand")
    assert "set aside" in rwheel("undo").err
    assert (rwheel.venv.site / "lone.py").read_text() == "1.0"
    assert rwheel.venv.holds("by hand")


def test_undo_leaves_the_users_own_build_of_the_same_version(rwheel, upgrade):
    rwheel.pip("install", "--force-reinstall", demo("1.0", "own = True").write(rwheel.cwd))
    assert "another tool has since installed demo==1.0" in rwheel("undo", code=2).err
    assert rwheel.python("import demo; print(demo.own)") == "True"
