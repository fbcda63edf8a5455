"""Usage, help, streams and exit statuses."""

import json
import os
import platform
import re
import shlex
import sys

import pytest
from harness import Venv

from fixtures.replica import Wheel

COMMANDS = [
    *("install", "uninstall", "sync", "venv", "gpu", "list", "show", "freeze", "check", "tree", "why", "doctor"),
    *("history", "undo", "hold", "unhold", "lock", "download", "cache dir", "cache clean", "cache prune"),
    *("shim install", "shim remove", "completions"),
]
PIP_COMMANDS = ["pip install", "pip compile", "pip sync", "pip wheel", "pip index versions"]


@pytest.fixture
def app(pypi, rwheel):
    """An environment with app, which needs lib and Mark_Up, and lib, which needs Mark_Up too."""
    pypi.add(
        Wheel("app", "2.0", ["lib>=1", "mark-up", "absent; os_name=='java'"], headers=["Summary: An app"]),
        Wheel("lib", "1.0", ["mark-up<4"]),
        Wheel("Mark_Up", "3.0"),
    )
    rwheel("install", "app", "--verify", "off")
    return rwheel


def test_version(rwheel):
    assert re.fullmatch(r"rwheel \d+\.\d+\.\d+\n", rwheel("--version").out)


@pytest.mark.parametrize("command", COMMANDS + PIP_COMMANDS)
def test_each_command_has_help_whose_examples_use_real_flags(rwheel, command):
    text = rwheel(*command.split(), "--help").out
    assert text == rwheel("help", *command.split()).out
    assert f"Usage: rwheel {command} " in text
    examples = re.findall(r"^  rwheel (.*?)(?: >.*)?$", text, re.MULTILINE)
    assert examples
    for example in examples:
        flags = {word for word in shlex.split(example) if word.startswith("-")}
        offered = set(re.findall(r"(?<= )--?[\w-]+", rwheel(*shlex.split(example), "-h").out.split("\n\n", 3)[-1]))
        assert flags <= offered


def test_the_overview_names_every_command(rwheel):
    overview = rwheel("--help").out
    assert all(f"\n  {command} " in overview for command in [*COMMANDS, "pip"])
    bare = rwheel(code=2)
    assert bare.out == "" and "Commands:" in bare.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("isntall a", "did you mean `install`?"),
        ("remove a", "did you mean `uninstall`?"),
        ("compile a", "did you mean `rwheel pip compile`?"),
        ("cache prnue", "did you mean `prune`?"),
        ("install a --dryrun", "did you mean `--dry-run`?"),
        ("install a --verify ful", "did you mean `full`?"),
        ("install a --prefix x", "does not support `--prefix`"),
        ("install a --resolution lowest", "--resolution is `lowest`"),
        ("install a --timeout soon", "--timeout is `soon`"),
        ("install a --mirror nowhere", "--mirror"),
        ("install a --gpu", "`--gpu` needs a value"),
        ("install -r absent.txt", "no file `absent.txt`"),
        ("install a=1", "a=1"),
        ("install", "no package was named"),
        ("list a", "does not expect `a`"),
        ("show", "needs a NAME"),
        ("--verison", "did you mean `--version`?"),
        ("update a", "did you mean `install --upgrade NAME`?"),
        ("install a --gpu amd", "`--gpu auto` finds this machine's cards"),
        ("install a --gpu 7900xtx", "write `--gpu gfx1100`"),
        ("install a —gpu auto", "two plain hyphens"),
        ("install a, b", "no commas"),
        ("install a == 1", "without spaces"),
        ("install 'a<2'", "single quotes"),
        ("install a -i example.org/simple", "did you mean `https://example.org/simple`?"),
        ("install -r .", "is a folder"),
        ("lock a -o pyproject.toml", "cannot be replaced by a lock"),
    ],
)
def test_bad_usage_is_named_and_makes_no_venv(rwheel, line, message):
    result = rwheel(*line.split(), code=2, env={"VIRTUAL_ENV": None})
    assert result.out == "" and result.err.startswith("error: ") and message in result.err
    assert not (rwheel.cwd / ".venv").exists()


@pytest.mark.parametrize(
    ("line", "status", "kind"),
    [("install absent", 1, "not-found"), ("install --nonsense", 2, "bad-input"), ("install bad", 3, "verification")],
)
def test_a_failure_has_its_status_and_one_json_object(rwheel, pypi, line, status, kind):
    pypi.add(Wheel("bad", files={"bad.py": "raise RuntimeError('no')"}))
    result = rwheel(*line.split(), "--json", code=status)
    assert result.json["error"]["kind"] == kind and result.json["status"] == status
    assert "error: " in result.err


@pytest.mark.parametrize(
    "line",
    [
        *("install app", "uninstall lib", "list", "show app", "freeze", "check", "tree", "why lib", "doctor"),
        *("history", "undo", "hold lib", "unhold", "gpu", "lock app", "download app", "venv", "cache dir"),
        *("cache size", "cache prune", "cache clean", "shim install", "pip index versions app"),
    ],
)
def test_json_is_one_object_for_every_command(app, line):
    assert isinstance(app(*line.split(), "--json").json, dict)


def test_install_reports_on_stderr_and_makes_a_venv_if_there_is_none(rwheel, pypi):
    pypi.add(Wheel("demo", "1.0"), Wheel("demo", "2.0"))
    nothing_active = {"VIRTUAL_ENV": None}
    assert rwheel("install", "demo", "--dry-run", "--json", env=nothing_active).installs == {"demo": "2.0"}
    rwheel("pip", "install", "demo", code=2, env=nothing_active)
    assert not (rwheel.cwd / ".venv").exists()

    first = rwheel("install", "demo<2", env=nothing_active)
    assert (
        first.out == ""
        and first.err.endswith(" + demo==1.0\nActivate the venv with: source .venv/bin/activate\n")
        and "\x1b" not in first.err
    )
    assert rwheel("install", "demo", env=nothing_active).err.endswith("Nothing to change\n")
    assert (
        "Would install 1 package and remove 1\n" in rwheel("install", "-U", "demo", "--dry-run", env=nothing_active).err
    )
    assert rwheel("install", "-U", "demo", env=nothing_active).err.endswith(" - demo==1.0\n + demo==2.0\n")
    assert rwheel("install", "--reinstall", "demo", env=nothing_active).err.endswith(" ~ demo==2.0\n")
    assert rwheel("freeze", env=nothing_active).out == "demo==2.0\n"


def test_quiet_verbose_and_log(rwheel, pypi):
    pypi.add(Wheel("demo"))
    assert rwheel("install", "demo", "-q", "--log", "logs/pip.log").err == ""
    assert "+ demo==1.0" in (rwheel.cwd / "logs/pip.log").read_text()
    assert rwheel("uninstall", "absent", "-q").err.startswith("warning: ")
    assert rwheel("uninstall", "absent", "-qq").err == ""
    assert "detail: --timeout 9, from PIP_TIMEOUT\n" in rwheel("install", "demo", "-v", env={"PIP_TIMEOUT": 9}).err


def test_list_freeze_and_show(app):
    assert app("list").out == "Package Version\n------- -------\napp     2.0\nlib     1.0\nmark-up 3.0\n"
    assert app("freeze", "--exclude", "LIB").out == "app==2.0\nmark-up==3.0\n"
    assert app("list", "--not-required", "--format", "freeze").out == "app==2.0\n"
    assert app("show", "APP").out == (
        f"Name: app\nVersion: 2.0\nSummary: An app\nLocation: {app.venv.site}\nRequires: lib, mark-up\nRequired-by:\n"
    )
    both = app("show", "lib", "absent", "mark.up", "--files")
    assert "---\n" in both.out and "Required-by: app, lib\nFiles:\n" in both.out and "not found: absent" in both.err
    assert "Package(s) not found" in app("show", "absent", code=1).err


def test_outdated(app, pypi):
    pypi.add(
        Wheel("lib", "1.5"),
        Wheel("lib", "2.0rc1"),
        Wheel("lib", "1.9", yanked=""),
        Wheel("lib", "1.8", tag="cp27-none-any"),
    )
    listed = app("list", "--outdated", "--format=json", "--refresh").json
    assert listed == [{"name": "lib", "version": "1.0", "latest_version": "1.5"}]


def test_tree(app):
    assert app("tree").out == "app v2.0\n├── lib v1.0\n│   └── mark-up v3.0\n└── mark-up v3.0\n"
    assert app("tree", "--depth", "1", "--prune", "mark-up").out == "app v2.0\n└── lib v1.0\n"
    inverted = app("tree", "--invert", "--package", "lib", "--show-version-specifiers").out
    assert inverted == "lib v1.0\n└── app v2.0 [requires: lib >=1]\n"


def test_tree_shows_a_cycle_once(rwheel, pypi):
    pypi.add(Wheel("egg", "1", ["hen"]), Wheel("hen", "1", ["egg"]))
    rwheel("install", "egg", "--verify=off")
    for flags in [], ["--no-dedupe"]:
        assert rwheel("tree", *flags).out == "egg v1\n└── hen v1\n    └── egg v1 (*)\n(*) shown above\n"


def test_tree_hangs_what_an_extra_brought_below_the_package_that_was_asked_for(rwheel, pypi):
    pypi.add(Wheel("engine", "1", ["device; extra == 'gpu'"]), Wheel("device", "1", ["engine"]))
    rwheel("install", "engine[gpu]", "--verify=off")
    assert rwheel("tree").out == "engine v1\n└── device v1\n    └── engine v1 (*)\n(*) shown above\n"


def test_check_history_and_undo(app):
    app("check")
    app("uninstall", "lib")
    assert "app 2.0 requires lib>=1, but it is not installed" in app("check", code=1).out
    assert app("undo").err.endswith(" + lib==1.0\n")
    history = app("history").out
    assert "install app --verify off\n      + app==2.0 lib==1.0 mark-up==3.0" in history
    assert "uninstall lib (undone)" in history


def test_sync_removes_the_rest_but_not_for_an_empty_file(app):
    app.write("empty.txt", "# nothing\n")
    assert "--allow-empty-requirements" in app("sync", "empty.txt").err
    assert len(app.venv.installed()) == 3
    app("sync", "-", input="lib\n")
    assert app.venv.installed() == {"lib": "1.0", "mark-up": "3.0"}


def test_sync_reads_what_lock_wrote(app):
    assert "no file was named" in app("sync", code=2).err
    app("lock", "lib")
    app("sync")
    assert app.venv.installed() == {"lib": "1.0", "mark-up": "3.0"}


def test_doctor_shows_its_plan_before_it_mends(app):
    app("uninstall", "lib")
    app("doctor", code=1)
    assert app("doctor", "--fix", "--dry-run", "--json", code=1).installs == {"lib": "1.0"}
    told = app("doctor", "--fix").err
    assert told.startswith("Plan:\n + lib==1.0\n") and told.count("+ lib") == 1
    app("doctor")


def test_venv_keeps_an_existing_one_unless_told(rwheel):
    rwheel("venv", "my env", "--prompt", "demo")
    assert rwheel.run("my env/bin/python", "-c", "import sys; print(sys.prefix)").out.strip().endswith("my env")
    kept = rwheel.write("my env/model.bin", "weights")
    assert "--clear" in rwheel("venv", "my env", code=2).err
    rwheel("venv", "my env", "--allow-existing")
    assert kept.exists()
    rwheel("venv", "my env", "--clear")
    assert not kept.exists()


def test_outside_text_cannot_drive_the_terminal(rwheel, pypi):
    pypi.add(Wheel("demo", headers=["Summary: \x1b[2Jgone\x07"], yanked="\x1b]0;title\x07"))
    shown = rwheel("install", "demo==1.0").err + rwheel("show", "demo").out
    assert "gone" in shown and "title" in shown and "\x1b" not in shown and "\x07" not in shown


def test_credentials_are_neither_shown_nor_kept(rwheel, replica):
    replica.index("https://private.example/simple/").add(Wheel("demo"))
    index = "--index-url=https://user:hunter2@private.example/simple/"
    results = [rwheel("install", name, index, "-v", "--json", "--log", "log", code=None) for name in ("demo", "absent")]
    results += [rwheel("history"), rwheel("pip", "compile", "-", index, "--emit-index-url", input="demo")]
    kept = [path.read_text(errors="replace") for path in [rwheel.cwd / "log", rwheel.venv.path / ".rwheel/state.json"]]
    assert [result.code for result in results] == [0, 1, 0, 0]
    assert "hunter2" not in json.dumps([[result.out, result.err] for result in results] + kept)


@pytest.mark.parametrize(("command", "status"), [("uninstall demo", 2), ("list", 0), ("install demo", 0)])
def test_an_environment_that_is_not_active_is_pointed_out(rwheel, pypi, command, status):
    pypi.add(Wheel("demo"))
    node = rwheel.write("custom_nodes/node/requirements.txt", "").parent
    venv = Venv(rwheel.cwd / "venv").create()
    result = rwheel(*command.split(), code=status, cwd=node, env={"VIRTUAL_ENV": None})
    assert "add `--python ../../venv`" in result.err
    assert venv.installed() == {}


def test_output_that_a_full_disk_cuts_short_is_a_failure(app):
    with open("/dev/full", "w") as full:
        process = app.start("freeze", stdout=full)
    assert "could not be written" in process.communicate()[1] and process.returncode == 2


def test_venv_finds_a_python_that_uv_installed(rwheel):
    python = rwheel.folder / "pythons" / f"cpython-{platform.python_version()}-linux-x86_64-gnu" / "bin" / "python3"
    python.parent.mkdir(parents=True)
    python.symlink_to(os.path.realpath(sys.executable))
    line = ["venv", "--python", platform.python_version()]
    rwheel(*line, env={"PATH": rwheel.home}, code=2)
    rwheel(*line, env={"PATH": rwheel.home, "UV_PYTHON_INSTALL_DIR": rwheel.folder / "pythons"})
    assert rwheel.run(".venv/bin/python", "--version").out == f"Python {platform.python_version()}\n"
