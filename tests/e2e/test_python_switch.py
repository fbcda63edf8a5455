"""`python switch` is a transaction: all or nothing, under the lock, and with nothing of the user's lost."""

import json
import os
import shutil
import time

import pytest
from harness import SERIES, wait_until
from test_formats import unpack
from test_transactions import disturbed, saved

from fixtures.replica import Sdist, Wheel

SWITCH = ("python", "switch", SERIES)


def tool(version="1.0"):
    files = {"tool.py": "", f"tool-{version}.data/data/etc/tool.conf": "default"}
    return Wheel("tool", version, files=files, scripts={"tool": "tool:main"})


@pytest.fixture
def lived_in(rwheel, pypi):
    """A venv with a hold, an edited data file, a script and a model of the user's, and a file that was set aside."""
    pypi.add(tool(), Wheel("kept"))
    rwheel("install", "tool", "kept")
    rwheel("hold", "kept")
    venv = rwheel.venv
    (venv.path / "etc/tool.conf").unlink()
    (venv.path / "etc/tool.conf").write_text("edited")
    (venv.path / "bin/start.sh").write_text("my script")
    (venv.path / "bin/start").symlink_to("start.sh")
    (venv.site / "kept/model.bin").write_text("weights")
    (venv.path / ".rwheel/set-aside/once").mkdir(parents=True)
    (venv.path / ".rwheel/set-aside/once/patch.py").write_text("set aside")
    return venv


def gated(rwheel, pypi, ending=""):
    """Installs a package that waits for a file in the next venv. Returns the file that says so, and that one."""
    began, gate = rwheel.folder / "began", rwheel.folder / "gate"
    source = f"""import os, time
if os.path.exists({str(gate)!r} + ".shut") and ".rwheel-switching" not in __file__:
    open({str(began)!r}, "w").close()
    while not os.path.exists({str(gate)!r}):
        time.sleep(0.01)
    {ending}
"""
    pypi.add(Wheel("slow", files={"slow.py": source}), Wheel("other"))
    rwheel("install", "slow")
    gate.with_suffix(".shut").touch()
    return began, gate


def test_the_users_scripts_and_settings_stay_in_force(rwheel, lived_in):
    told = rwheel(*SWITCH).err
    assert "1 file that you or a program added or changed" in told and "model.bin" in told
    assert (lived_in.path / "previous" / lived_in.site.relative_to(lived_in.path) / "kept/model.bin").exists()
    shutil.rmtree(lived_in.path / "previous")
    assert (lived_in.path / "etc/tool.conf").read_text() == "edited"
    assert (lived_in.path / "bin/start").read_text() == "my script"
    assert (lived_in.path / ".rwheel/set-aside/once/patch.py").read_text() == "set aside"
    assert "can no longer be undone" in rwheel("undo", code=1).err
    assert lived_in.installed() == {"tool": "1.0", "kept": "1.0"}


def test_undo_brings_the_old_venv_back_with_its_history(rwheel, lived_in):
    rwheel("shim", "install")
    before = lived_in.snapshot()
    rwheel(*SWITCH)
    assert "tool" in rwheel.run(lived_in.python, "-m", "pip", "list").out
    (lived_in.site / "kept/since.bin").write_text("saved since")
    told = rwheel("undo").err
    assert lived_in.snapshot() == before
    assert "set aside 1 file" in told and lived_in.holds("saved since")
    rwheel("unhold")
    rwheel("undo")
    assert lived_in.installed() == {}


def test_undo_does_not_bring_back_a_venv_that_has_been_taken_from(rwheel, lived_in):
    rwheel(*SWITCH)
    shutil.rmtree(lived_in.path / "previous" / lived_in.site.relative_to(lived_in.path) / "kept")
    assert "files of kept==1.0 are missing" in rwheel("undo", code=1).err
    rwheel.python("import kept")


def test_undo_leaves_a_switch_that_pip_has_built_on(rwheel, lived_in):
    rwheel(*SWITCH)
    rwheel.pip("install", Wheel("by-pip").write(rwheel.cwd))
    assert "another tool has since installed by-pip" in rwheel("undo", code=2).err


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("command", [(*SWITCH, "--verify", "off"), ("undo",)], ids=["switch", "undo"])
def test_a_fault_at_any_rename_leaves_the_old_venv_or_the_new(rwheel, lived_in, command, fault):
    ends = [lived_in.snapshot()]
    rwheel(*SWITCH)
    ends.append(lived_in.snapshot())
    if command != ("undo",):
        rwheel("undo")
    restore = saved(rwheel)
    number = 1
    while result := disturbed(rwheel, "?rename,?renameat,?renameat2", number, fault, *command):
        rwheel("list")
        now = lived_in.snapshot()
        assert now in ends, f"at rename {number}"
        if result.code >= 0:
            assert (now == ends[command != ("undo",)]) == (result.code == 0)
        assert lived_in.holds("weights") and lived_in.holds("set aside")
        restore()
        number += 1
    assert number > 10


@pytest.mark.parametrize(("ending", "status"), [("os.abort()", 3), ("pass", 0)])
def test_an_install_waits_for_a_switch_and_gets_the_venv_that_it_leaves(rwheel, pypi, ending, status):
    began, gate = gated(rwheel, pypi, ending)
    switch = rwheel.start(*SWITCH)
    wait_until(began.exists)
    install = rwheel.start("install", "other")
    assert "waiting for another rwheel" in install.stderr.readline()
    assert "another process" in rwheel("list").err
    gate.touch()
    switch.communicate()
    install.communicate()
    assert (switch.returncode, install.returncode) == (status, 0)
    assert rwheel.venv.installed() == {"slow": "1.0", "other": "1.0"}
    assert not (rwheel.venv.path / ".rwheel-switching").exists()


@pytest.mark.parametrize("command", [("install", "other"), ("setup", "--yes", "--python", "../venv"), SWITCH])
def test_any_command_after_a_killed_switch_finds_the_old_venv(rwheel, pypi, command):
    began, gate = gated(rwheel, pypi)
    process = rwheel.start(*SWITCH)
    wait_until(began.exists)
    process.kill()
    gate.touch()
    process.communicate()
    (rwheel.venv.site / "saved-since.bin").write_text("weights")
    rwheel.pip("install", Wheel("by-pip").write(rwheel.cwd))
    rwheel.write("requirements.txt", "other")
    told = rwheel(*command).err
    assert "was cut short" in told and "`rwheel install by-pip`" in told
    assert "slow" in rwheel.venv.installed() and rwheel.venv.holds("weights")


def test_a_pin_that_was_left_unmet_stays_so(rwheel, pypi):
    pypi.add(Wheel("app", "1.0", ["lib==1.0"]), Wheel("lib", "1.0"), Wheel("lib", "2.0"), Wheel("lib", "3.0"))
    rwheel("install", "app")
    rwheel("install", "lib==2.0")
    rwheel(*SWITCH)
    assert rwheel.venv.installed() == {"app": "1.0", "lib": "2.0"}


def test_the_pip_and_setuptools_of_another_python_are_renewed(rwheel, pypi):
    with_resources = {"setuptools/__init__.py": "", "pkg_resources/__init__.py": ""}
    pypi.add(*(Wheel("setuptools", it, files=with_resources) for it in ("65.0", "80.0")), Wheel("setuptools", "90.0"))
    pypi.add(Wheel("pip", "23.0"), Wheel("pip", "26.0"), Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    rwheel.pip_install(pypi, "setuptools==65.0", "pip==23.0", "lib==1.0")
    rwheel.venv.site.parent.rename(rwheel.venv.path / "lib/python3.7")
    rwheel(*SWITCH)
    assert rwheel.venv.installed() == {"setuptools": "80.0", "pip": "26.0", "lib": "1.0"}


def test_a_script_follows_the_python_and_an_edited_activation_is_named(rwheel, lived_in):
    script, activate = lived_in.path / "bin/mine", lived_in.path / "bin/activate"
    script.write_text(f"#!{lived_in.python}3.7\nprint('runs')")
    script.chmod(0o755)
    os.utime(activate, (time.time() + 60,) * 2)
    assert "bin/activate\n" in rwheel(*SWITCH).err
    assert rwheel.run(script).out == "runs\n"


def test_packages_that_only_need_each_other_move_too(rwheel, pypi):
    pypi.add(Wheel("hen", "1.0", ["egg"]), Wheel("egg", "1.0", ["hen"]))
    rwheel.pip_install(pypi, "hen==1.0", "egg==1.0")
    done = rwheel(*SWITCH, "--json").json
    assert rwheel.venv.installed() == {"hen": "1.0", "egg": "1.0"}
    assert [it["name"] for it in done["remove"]] == [it["name"] for it in done["install"]]


def test_owners_keep_their_requests_and_their_undo(rwheel, pypi):
    pypi.add(Wheel("one", "1.0", ["lib"]), Wheel("lib"), Wheel("two"))
    rwheel("install", "one", cwd=rwheel.write("node/x", "").parent)
    rwheel("install", "two")
    rwheel(*SWITCH)
    rwheel("undo", "node")
    assert rwheel.venv.installed() == {"two": "1.0"}


def test_a_switch_that_release_0_2_left_half_made_is_reverted(rwheel):
    parked = rwheel.venv.path / ".rwheel-switching"
    shutil.copytree(rwheel.venv.path, rwheel.folder / "empty", symlinks=True)
    shutil.move(rwheel.folder / "empty", parked)
    unpack("half-switch-1.json", rwheel.venv.path)
    assert "was cut short" in rwheel("list").err
    assert rwheel.venv.installed() == {"slow": "1.0", "kept": "1.0"} and not parked.exists()
    assert "held" in rwheel("uninstall", "kept", code=1).err
    rwheel("unhold")
    rwheel("undo")
    assert rwheel.venv.installed() == {"slow": "1.0"}


def test_a_switch_by_release_0_2_is_not_undone_package_by_package(rwheel, pypi):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo")
    file = rwheel.venv.path / ".rwheel/state.json"
    state = json.loads(file.read_text())
    state["history"][0].pop("former_venv", None)
    state["history"][0]["command"] = f"python switch {SERIES}"
    file.write_text(json.dumps(state))
    rwheel("undo", code=1)
    assert rwheel.venv.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("order", [("aaa", "zzz"), ("zzz", "aaa")])
def test_of_two_packages_with_the_same_file_the_same_one_wins(rwheel, pypi, order):
    for name in order:
        pypi.add(Wheel(name, files={"shared.py": f"owner = {name!r}"}))
        rwheel("install", name)
    rwheel(*SWITCH)
    assert rwheel.python("import shared; print(shared.owner)") == order[1]


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_variants_the_one_in_force_stays(rwheel, pypi, step):
    order = ["opencv-python", "opencv-python-headless"][::step]
    for name in order:
        pypi.add(Wheel(name, "9.0", files={"cv2/__init__.py": f"owner = {name!r}"}))
        rwheel.pip_install(pypi, f"{name}==9.0")
    rwheel(*SWITCH)
    assert rwheel.python("import cv2; print(cv2.owner)") == order[1]
    assert json.loads((rwheel.venv.path / ".rwheel/state.json").read_text())["holds"] == []


def test_what_a_package_was_left_without_stays_out(rwheel, pypi):
    needs = ["lib", "kept", "more; extra == 'all'", "modern; python_version > '3.7'"]
    pypi.add(Wheel("app", "1.0", needs), *map(Wheel, ["lib", "kept", "more", "modern"]))
    rwheel("install", "--no-deps", "app[all]", "kept")
    rwheel.venv.site.parent.rename(rwheel.venv.path / "lib/python3.7")
    rwheel(*SWITCH)
    assert set(rwheel.venv.installed()) == {"app", "kept", "modern"}


@pytest.mark.parametrize(("verify", "python_is_gone"), [("off", False), ("warn", True)])
def test_a_package_that_was_broken_before_only_draws_a_warning(rwheel, pypi, verify, python_is_gone):
    pypi.add(Wheel("broken", files={"broken.py": "1 / 0"}))
    rwheel("install", "broken", "--verify", verify)
    if python_is_gone:
        for python in (rwheel.venv.path / "bin").glob("python*"):
            python.unlink()
            python.symlink_to("/gone/python")
    assert "broken 1.0 still does not import" in rwheel(*SWITCH).err
    assert rwheel.venv.installed() == {"broken": "1.0"}


def test_a_package_that_only_the_switch_breaks_stops_it(rwheel, pypi):
    pypi.add(Wheel("app", files={"app.py": "import helper; helper.name"}), Wheel("helper", files={"helper.py": ""}))
    rwheel("install", "app", "helper", "--verify=off")
    (rwheel.venv.site / "helper.py").unlink()
    (rwheel.venv.site / "helper.py").write_text("name = 1")
    assert "app 1.0 no longer imports" in rwheel(*SWITCH, "--no-repair", code=3).err


@pytest.mark.parametrize("command", [["undo"], ["venv", "--clear"]], ids=" ".join)
def test_an_edit_to_the_activation_script_is_never_lost(rwheel, lived_in, command):
    rwheel(*SWITCH)
    script = lived_in.path / "bin/activate"
    script.write_text("export MINE=1")
    os.utime(script, (time.time() + 60,) * 2)
    rwheel(*command, *([lived_in.path] if "venv" in command else []))
    assert lived_in.holds("export MINE=1")


def test_a_release_that_would_have_to_be_built_gives_way_to_a_later_wheel(rwheel, pypi):
    rwheel("install", "lib", "--find-links", Wheel("lib", "1.0").write(rwheel.folder / "wheels").parent, "--no-index")
    state = rwheel.venv.path / ".rwheel/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"packages": {}}))
    pypi.add(Wheel("lib", "1.0", tag="cp37-none-any"), Sdist("lib", "1.0"), Wheel("lib", "2.0"))
    rwheel(*SWITCH)
    assert rwheel.venv.installed() == {"lib": "2.0"}


def test_a_dependency_that_imported_before_must_import_after(rwheel, pypi):
    mark = rwheel.folder / "switching"
    source = f"import os\nif os.path.exists({str(mark)!r}) and '.rwheel-switching' not in __file__: import gone"
    pypi.add(Wheel("app", requires=["dep"]), Wheel("dep", files={"dep.py": source}))
    rwheel("install", "app")
    mark.touch()
    before = rwheel.venv.snapshot()
    rwheel(*SWITCH, code=3)
    assert rwheel.venv.snapshot() == before


def test_a_torch_from_a_file_that_is_gone_keeps_its_backend(rwheel, vendors):
    rwheel("download", "torch", "--gpu", "cpu", "-d", "wheels")
    rwheel("install", wheel := next(rwheel.cwd.glob("wheels/torch-*")), "-f", "wheels")
    wheel.unlink()
    rwheel(*SWITCH)
    assert rwheel.venv.installed()["torch"].endswith("+cpu")
