"""Text from an index or a package is never run and never steers the terminal, and passwords are left nowhere."""

import json
import re

import pytest
from harness import Venv
from projects import commit_all, project, serve_repository

from fixtures.replica import Sdist, Wheel

pytestmark = pytest.mark.usefixtures("builds")

#: Sets the window's title, clears the screen by C0 and by C1, returns the cursor, and reverses the text.
STEERING = "\x1b]0;MARK\x07\x1b[2J\x9b2J\x08\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_control_characters_reach_no_output(rwheel, replica, pypi):
    headers = [f"{field}: {STEERING}" for field in ("Summary", "Author", "License", "Home-page")]
    pypi.add(
        Wheel("demo", requires=[f"absent ; os_name == '{STEERING}'"], headers=headers, yanked=STEERING),
        Wheel("raises", files={"raises.py": f"raise RuntimeError({STEERING!r})"}),
        Wheel("crashes", files={"crashes.py": f"import os\nprint({STEERING!r}, flush=True)\nos.abort()"}),
        Wheel("bad-line", requires=[f"a {STEERING}"]),
        Wheel("bad-script", scripts={"tool": STEERING}),
        Sdist("loud", files=project("loud", setup=f"print({STEERING!r})\nraise SystemExit(1)")),
    )
    replica.inject("/simple/moved/", status=302, headers={"Location": "x:\x1b]0;MARK\x07"})
    log = rwheel.folder / "log"
    showing = ["install demo==1.0", "install raises", "install bad-line", "install bad-script", "install loud"]
    showing += ["show demo", "show demo --json", "history", "install raises --verify warn", "doctor", "why raises"]
    others = ["install crashes", "install moved", "why demo", "list", "tree", "freeze", "check", "history --json"]
    for command in showing + others:
        result = rwheel(*command.split(), "-v", "--log", log, code=None)
        assert not CONTROLS.search(result.out + result.err), command
        assert command in others or "MARK" in result.out + result.err, command
    assert not CONTROLS.search(log.read_text())


def test_json_stays_whole_where_text_looks_like_a_password(rwheel, pypi):
    pypi.add(Wheel("demo", headers=["Summary: at https://demo.example", "License: me@demo.example"]))
    rwheel("install", "demo")
    assert rwheel("show", "demo", "--json").json["packages"][0]["summary"] == "at https://demo.example"


@pytest.mark.parametrize(
    "url",
    [
        "git+file:///r@--upload-pack=touch%20{marker}",
        "git+file:///r@%2D-upload-pack=x",
        "git+ssh://-oProxyCommand=touch%20{marker}/r",
        "git+ext::sh%20-c%20touch%20{marker}",
        "https://github.com/a.zip#subdirectory=a%0A--no-index",
    ],
)
@pytest.mark.parametrize("place", ["dependency", "build"])
def test_a_url_from_a_package_becomes_no_option(rwheel, pypi, url, place):
    marker = rwheel.folder / "ran"
    line = f"other @ {url.format(marker=marker)}"
    built = Sdist("demo", files=project("demo", build_requires=[line]))
    pypi.add(built if place == "build" else Wheel("demo", requires=[line]))
    error = rwheel("install", "demo", code=None).err
    assert re.search("is not a branch|is not a git URL|is not inside the source|source that cannot be used", error)
    assert not marker.exists() and rwheel.venv.installed() == {}


def test_a_build_requirement_is_never_an_option(rwheel, replica, pypi):
    replica.index("https://other.example/")
    pypi.add(Sdist("demo", files=project("demo", build_requires=["--index-url=https://other.example/"])))
    assert "expected a package name" in rwheel("install", "demo", code=2).err
    assert not replica.requests("other.example")


@pytest.mark.parametrize("folder", ["a b", r"a \x \N", "$(touch ran) `touch ran` '''"])
def test_names_and_arguments_in_scripts_are_only_text(rwheel, pypi, folder):
    name = "$(touch ran); x"
    script = "#!python -Xa=$(touch ran)''';\\x\nimport sys\nprint(sys._xoptions['a'])\n"
    files = {"demo.py": "def main(): print('main')"}
    pypi.add(Wheel("demo", files=files, scripts={name: "demo:main"}, data={"scripts/tool": script}))
    venv = Venv(rwheel.folder / folder).create()
    rwheel("install", "demo", "--python", venv.path)
    assert rwheel.run(venv.path / "bin" / name).out == "main\n"
    assert rwheel.run(venv.path / "bin" / "tool").out == "$(touch ran)''';\\x\n"
    assert not list(rwheel.folder.rglob("ran"))


def test_a_folders_name_is_only_text_to_activation_scripts(rwheel):
    folder = rwheel.cwd / "$(touch ran)`touch ran`'\u2019\x1b"
    rwheel("venv", folder)
    script = 'cd "$0" && . bin/activate && eval "echo \\"$PS1\\"" && echo "$VIRTUAL_ENV"'
    for shell in ("sh", "bash"):
        assert rwheel.run(shell, "-c", script, folder).out.endswith(f"{folder}\n")
    assert "= '(touch ran)touch ran_'\n" in (folder / "bin" / "Activate.ps1").read_text()
    assert not list(rwheel.folder.rglob("ran"))


@pytest.mark.parametrize("way", ["wheel", "sdist", "git", "editable-git", "find-links", "remote-file", "variable"])
def test_a_password_is_left_nowhere(rwheel, replica, way):
    root = "https://private.example/files/"
    wheel, sdist = Wheel("demo"), Sdist("demo", files=project("demo"))
    replica.index(root).add(wheel, sdist).style.flat = True
    serve_repository(rwheel, "https://private.example/r.git", commit_all(rwheel, project("demo")))
    replica.inject("private.example", credentials="me:s3cret")
    host = replica.local("https://private.example").replace("://", "://me:s3cret@")
    replica.serve("https://private.example/r.txt", f"{host}/files/{wheel.filename}")
    rwheel.write("r.txt", f"{host}/files/{wheel.filename}".replace("s3cret", "${TOKEN}"))
    rwheel.env["TOKEN"] = "s3cret"
    arguments = {
        "wheel": [f"demo @ {host}/files/{wheel.filename}"],
        "sdist": [f"{host}/files/{sdist.filename}"],
        "git": [f"git+{host}/r.git"],
        "editable-git": ["-e", f"git+{host}/r.git"],
        "find-links": ["demo", "-f", f"{host}/files/"],
        "remote-file": ["-r", f"{host}/r.txt"],
        "variable": ["-r", "r.txt"],
    }[way]

    commands = [["lock", *arguments], ["lock", *arguments, "-o", "lock.txt"], ["install", "--json", *arguments]]
    for command in [*commands, ["freeze"], ["why", "demo"], ["show", "demo"], ["history"]]:
        result = rwheel(*command, "-v", "--log", "log")
        assert "s3cret" not in result.out + result.err
    assert rwheel.venv.installed() == {"demo": "1.0"}
    assert not [path for path in rwheel.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_an_indexs_password_is_in_no_failure_and_no_compiled_file(rwheel, replica):
    replica.index("https://private.example/simple/").add(Wheel("demo"))
    index = "--index-url=https://user:hunter2@private.example/simple/"
    results = [rwheel("install", name, index, "-v", "--json", "--log", "log", code=None) for name in ("demo", "absent")]
    results += [rwheel("history"), rwheel("pip", "compile", "-", index, "--emit-index-url", input="demo")]
    kept = [path.read_text(errors="replace") for path in [rwheel.cwd / "log", rwheel.venv.path / ".rwheel/state.json"]]
    assert [result.code for result in results] == [0, 1, 0, 0]
    assert "hunter2" not in json.dumps([[result.out, result.err] for result in results] + kept)
