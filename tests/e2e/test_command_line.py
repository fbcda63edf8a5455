"""Usage, help, streams, exit statuses, and what a terminal shows."""

import fcntl
import json
import os
import pty
import re
import shlex
import struct
import termios
import threading
import time

import pytest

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


def on_terminal(rwheel, *arguments, env=None, columns=100):
    """All that a command writes to a terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    process = rwheel.start(*arguments, env={"TERM": "xterm", **(env or {})}, stdout=theirs, stderr=theirs)
    os.close(theirs)
    written = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        try:
            while chunk := terminal.read(65536):
                written += chunk
        except OSError:  # Linux's way to say that the other end is closed.
            pass
    assert process.wait() == 0, written
    return written.decode()


def final_screen(written):
    """The lines that are left once the terminal has obeyed the sequences."""
    lines = []
    for part in re.split(r"(\r\x1b\[\d+A\x1b\[J)", re.sub(r"\x1b\[\d+m", "", written)):
        if erased := re.match(r"\r\x1b\[(\d+)A", part):
            del lines[-int(erased[1]) :]
        else:
            lines += part.splitlines()
    return lines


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


@pytest.fixture
def slow_wheel(pypi, replica):
    pypi.add(Wheel("large", files={"large.py": "", "large.bin": os.urandom(6 << 20)}))
    fault = replica.inject("large-1.0-py3-none-any.whl", stall_at=1 << 20)

    def trickle():
        while not any(request.bytes_sent >= 1 << 20 for request in replica.requests(fault.match)):
            time.sleep(0.01)
        for mebibytes in range(2, 6):
            time.sleep(0.3)
            fault.stall_at = mebibytes << 20
        fault.lift()

    threading.Thread(target=trickle, daemon=True).start()


@pytest.mark.usefixtures("slow_wheel")
def test_a_terminal_gets_bars_that_leave_no_trace(rwheel):
    written = on_terminal(rwheel, "install", "large")
    assert re.search(r"large 1\.0 .*━.* / 6\.0 MiB +[\d.]+ [KM]iB/s \d+s left", written)
    assert "\x1b[32m + \x1b[0mlarge==1.0" in written
    screen = final_screen(written)
    assert screen[-1] == " + large==1.0" and not any("─" in line or line.endswith("...") for line in screen)


@pytest.mark.usefixtures("slow_wheel")
def test_a_pipe_gets_plain_lines(rwheel):
    written = rwheel("install", "large").err
    assert "Downloading large 1.0 (6.0 MiB)\n" in written and "\x1b" not in written and "\r" not in written


def test_no_color_and_no_progress(rwheel, pypi):
    pypi.add(Wheel("demo"))
    assert not re.search(r"\x1b\[\d+m", on_terminal(rwheel, "install", "demo", env={"NO_COLOR": "1"}))
    assert "\x1b" not in on_terminal(rwheel, "install", "demo", "--reinstall", "--no-progress", "--color=never")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("un", "uninstall undo unhold"),
        ("cache p", "prune"),
        ("pip install -q x --dry", "--dry-run"),
        ("install req", ""),
    ],
)
def test_bash_completes_commands_and_flags(rwheel, typed, offered):
    ask = f'COMP_WORDS=(rwheel {typed}); COMP_CWORD={len(typed.split())}; _rwheel; echo "${{COMPREPLY[*]}}"'
    assert rwheel.run("bash", input=rwheel("completions", "bash").out + ask).out.strip() == offered
