"""The pip shim takes the flags that scripts give to pip, and prints what they read."""

import hashlib
import json

import pytest
from projects import commit_all, git, project, write_project

from fixtures.replica import Sdist, Wheel


@pytest.fixture(autouse=True)
def packages(pypi):
    pypi.add(Wheel("My_App", "1.0", ["lib", "more; extra == 'x'"], scripts={"app": "my_app:main"}), Wheel("more"))
    pypi.add(*(Wheel("lib", version) for version in ("1.0", "2.0", "3.0rc1")))


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_closing_lines_are_on_stdout(rwheel, pip):
    site = rwheel.venv.site
    assert pip("install", "--dry-run", "My_App").out == "Would install lib-2.0 My_App-1.0\n"
    assert pip("install", "My_App").out.splitlines()[-1] == "Successfully installed lib-2.0 My_App-1.0"
    satisfied = [
        f"Requirement already satisfied: my-app>=1 in {site} (1.0)",
        f"Requirement already satisfied: lib in {site} (from my-app) (2.0)",
    ]
    for _ in range(2):
        assert pip("install", "my-app>=1").out.splitlines() == satisfied
    assert pip("install", "-q", "my-app").out == ""
    assert "Successfully uninstalled lib-2.0\nSuccessfully installed lib-1.0\n" in pip("install", "lib<2").out
    assert pip("uninstall", "-y", "my-app").out.endswith("  Successfully uninstalled My_App-1.0\n")
    assert pip("download", "lib").out == "Saved ./lib-2.0-py3-none-any.whl\nSuccessfully downloaded lib\n"
    assert rwheel("install", "more").out == rwheel("pip", "uninstall", "more").out == ""


@pytest.mark.parametrize("given", ["flag", "variable"])
@pytest.mark.parametrize("key", ["root", "prefix"])
def test_a_root_or_prefix_gets_what_the_environment_lacks_and_nothing_else(rwheel, pip, key, given):
    pip("install", "lib")
    before = rwheel.venv.snapshot()
    words, env = ([f"--{key}", "stage"], {}) if given == "flag" else ([], {f"PIP_{key.upper()}": "stage"})
    pip("install", "my-app", *words, env=env)
    top = rwheel.cwd / "stage" / (rwheel.venv.path.relative_to("/") if key == "root" else "")
    assert sorted(path.name for path in top.iterdir()) == ["bin", "lib"]
    assert [path.name for path in top.rglob("*.dist-info")] == ["my_app-1.0.dist-info"]
    assert (top / "bin" / "app").read_text().startswith(f"#!{rwheel.venv.python}")
    assert rwheel.venv.snapshot() == before
    assert pip("freeze", env=env).out == "lib==2.0\n"


def test_uvs_prefix_stands_alone(rwheel):
    rwheel("install", "lib")
    rwheel("pip", "install", "my-app", "--prefix", "stage")
    assert rwheel("pip", "freeze", "--prefix", "stage").out == "lib==2.0\nmy-app==1.0\n"


def test_a_target_holds_only_the_packages(rwheel, pip, pypi):
    pip("install", "lib", "--no-compile", "-t", "out")
    assert {name.split("/")[0] for name in files_in(rwheel.cwd / "out")} == {"lib", "lib-2.0.dist-info"}
    assert not list(rwheel.cwd.rglob("*.pyc"))
    before = files_in(rwheel.cwd / "out")
    pypi.add(Wheel("bad", files={"bad.py": "raise RuntimeError"}))
    pip("install", "bad", "-t", "out", code=3)
    assert files_in(rwheel.cwd / "out") == before
    pip("install", "more", "-t", "other")
    assert pip("freeze", "--path", "out", "--path", "other").out == "lib==2.0\nmore==1.0\n"


def test_the_report_has_pips_form(rwheel, pip, pypi):
    report = pip("install", "--dry-run", "--report", "-", "my-app[x]").json
    assert (report["version"], report["environment"]["os_name"]) == ("1", "posix")
    lib, _, app = report["install"]
    assert (lib["requested"], app["requested"], app["requested_extras"]) == (False, True, ["x"])
    assert app["metadata"]["requires_dist"] == ["lib", "more; extra == 'x'"]
    assert (lib["is_direct"], lib["is_yanked"], lib["metadata"]["version"]) == (False, False, "2.0")
    assert lib["download_info"]["archive_info"]["hashes"] == {"sha256": Wheel("lib", "2.0").sha256}
    wheel = Wheel("local").write(rwheel.cwd)
    for expected in ([hashlib.sha256(wheel.read_bytes()).hexdigest()], []):
        pip("install", wheel, env={"PIP_REPORT": "report.json"})
        items = json.loads((rwheel.cwd / "report.json").read_text())["install"]
        assert [item["download_info"]["archive_info"]["hashes"]["sha256"] for item in items] == expected


def test_the_report_reaches_a_file_that_the_caller_has_open_and_a_pipe(rwheel, pip, pypi):
    with open(rwheel.write("report.json", "an older and longer text " * 999)) as report:
        pip("install", "--dry-run", "--report", "report.json", "lib")
        assert json.load(report)["version"] == "1"
    assert pip("install", "--dry-run", "-q", "--report", "/dev/stdout", "lib").json["version"] == "1"
    assert "cannot write" in pip("install", "--dry-run", "--report", "nowhere/report.json", "lib", code=2).err


@pytest.mark.parametrize(
    ("line", "installs"),
    [
        ("capped", {"capped": "1.0"}),
        ("capped --ignore-requires-python", {"capped": "3.0"}),
        ("my-app --only-deps", {"lib": "2.0"}),
        ("lib --all-releases lib", {"lib": "3.0rc1"}),
        ("lib --all-releases :all: --only-final lib", {"lib": "2.0"}),
        ("lib --only-final lib --all-releases :all:", {"lib": "3.0rc1"}),
        ("-r early.txt", {"lib": "3.0rc1"}),
        ("lib>2.5rc0 --only-final :all:", None),
        ("strict lib==1.0", None),
        ("strict lib==1.0 --use-deprecated=legacy-resolver", {"strict": "1.0", "lib": "1.0"}),
        ("lib -c twice.txt", {"lib": "2.0"}),
        ("more -c twice.txt", None),
    ],
)
def test_what_is_chosen(rwheel, pip, pypi, line, installs):
    pypi.add(Wheel("capped"), Wheel("capped", "2.0", requires_python="<3.8"), Wheel("strict", requires=["lib>=2"]))
    pypi.add(Wheel("capped", "3.0", requires_python=">=4"))
    rwheel.write("early.txt", "--all-releases lib\nlib\n")
    rwheel.write("twice.txt", "".join(f"more @ {Wheel('more').write(rwheel.cwd / it).as_uri()}\n" for it in "ab"))
    result = pip("install", "--dry-run", "--json", *line.split(), code=0 if installs else 1)
    assert installs is None or result.installs == installs


@pytest.mark.parametrize(
    ("tag", "flags", "is_found"),
    [
        ("py3-none-manylinux_2_28_x86_64", "--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64", True),
        ("py3-none-manylinux1_x86_64", "--platform manylinux2014_x86_64", True),
        ("py3-none-manylinux1_x86_64", "--platform linux_x86_64", False),
        ("py3-none-macosx_14_0_arm64", "--platform macosx_14_0_arm64", True),
        ("py3-none-macosx_11_0_x86_64", "--platform macosx_10_9_x86_64", False),
        ("py3-none-macosx_10_9_universal2", "--platform macosx_10_9_universal2", True),
        ("py3-none-linux_armv7l", "--platform linux_armv7l", True),
        ("py3-none-any", "--platform any --python-version 3", True),
        (
            "pp310-pypy310_pp73-win_amd64",
            "--platform win_amd64 --python-version 310 --implementation pp --abi pypy310_pp73",
            True,
        ),
        ("cp313-cp313t-win_amd64", "--platform win_amd64 --python-version 3.13 --abi cp313t", True),
        ("cp313-cp313-win_amd64", "--platform win_amd64 --python-version 3.13 --abi cp313t", False),
    ],
)
def test_wheels_for_another_python(rwheel, pip, pypi, tag, flags, is_found):
    pypi.add(Wheel("native", tag=tag))
    pip("download", "native", "--only-binary", ":all:", *flags.split(), code=0 if is_found else 1)
    assert (rwheel.cwd / f"native-1.0-{tag}.whl").exists() == is_found
    assert "--target" in pip("install", "native", *flags.split(), code=2).err


def test_settings_for_builds_reach_only_what_the_command_line_names(rwheel, pip, pypi, builds):
    pypi.add(Sdist("needed", files=project("needed")))
    write_project(rwheel, "a", project("a", requires=["needed"]))
    write_project(rwheel, "b", project("b"))
    rwheel.write("needs.txt", "./b")
    pip("install", "-C", "K=V", "./a", "-r", "needs.txt")
    assert (
        rwheel.python("import a, b, needed; print(a.settings, b.settings or 0, needed.settings or 0)")
        == "{'K': 'V'} 0 0"
    )


def test_only_the_users_own_hashes_count(rwheel, pip, pypi):
    inner = Wheel("inner")
    outer = Wheel("outer", requires=[f"inner @ {inner.write(rwheel.cwd).as_uri()}#sha256={inner.sha256}"])
    rwheel.write("needs.txt", f"{outer.write(rwheel.cwd)} --hash=sha256:{outer.sha256}\n")
    assert "inner-1.0" in pip("install", "--require-hashes", "-r", "needs.txt", code=2).err
    rwheel.write("needs.txt", f"more==1.0 --hash=sha256:{Wheel('more').sha256}\n")
    rwheel.write("limits.txt", f"more==1.0 --hash=sha256:{inner.sha256}\n")
    assert "limits.txt:1" in pip("install", "-r", "needs.txt", "-c", "limits.txt", code=2).err
    assert rwheel.venv.installed() == {}


@pytest.mark.parametrize(("revision", "branch"), [("@dev", "dev"), ("", "main"), ("@v1", "")])
def test_an_editable_from_git_is_on_its_branch_and_is_frozen_by_its_commit(rwheel, pip, builds, revision, branch):
    repository = commit_all(rwheel, project("demo"))
    git(rwheel, repository, "branch", "dev")
    git(rwheel, repository, "tag", "v1")
    pip("install", "-e", f"git+{repository.as_uri()}{revision}#egg=demo")
    checkout = rwheel.venv.path / "src" / "demo"
    assert git(rwheel, checkout, "branch", "--show-current") == branch
    commit = git(rwheel, repository, "rev-parse", "HEAD")
    assert pip("freeze").out == f"-e git+{repository.as_uri()}@{commit}#egg=demo\n"
    if branch == "main":
        commit_all(rwheel, project("demo", code="value = 22"))
        pip("install", "-e", f"git+{repository.as_uri()}#egg=demo")
        rwheel("undo")
        assert (git(rwheel, checkout, "rev-parse", "HEAD"), git(rwheel, checkout, "branch", "--show-current")) == (
            commit,
            "main",
        )
        git(rwheel, checkout, "pull", "--ff-only")
        assert rwheel.python("import demo; print(demo.value)") == "22"


def test_listings_have_pips_fields(rwheel, pip, pypi):
    pypi.add(
        Wheel(
            "rich",
            scripts={"tool": "rich:main"},
            headers=["Classifier: A :: B", "Project-URL: Home-Page, https://a.example"],
        )
    )
    pip("install", "lib==1.0", "rich")
    row = {"name": "rich", "version": "1.0"}
    assert pip("list", "-v", "--format=json").json[1] == {
        **row,
        "location": str(rwheel.venv.site),
        "installer": "rwheel",
    }
    assert pip("list", "--uptodate", "--format=json").json == [row]
    outdated = {"name": "lib", "version": "1.0", "latest_version": "2.0", "latest_filetype": "wheel"}
    assert pip("list", "--outdated", "--format=json").json == [outdated]
    shown = pip("show", "-v", "rich").out
    assert "Summary: \nHome-page: https://a.example\n" in shown
    assert (
        "Installer: rwheel\nClassifiers:\n  A :: B\nEntry-points:\n  [console_scripts]\n  tool = rich:main\n" in shown
    )


def test_freeze_keeps_the_order_of_a_file(rwheel, pip):
    pip("install", "my-app[x]")
    rwheel.write("needs.txt", "# Mine\r\n--pre\r\nmy-app>=1  # the application\r\nabsent\r\nlib\r\nlib\r\n")
    result = pip("freeze", "-r", "needs.txt")
    added = "## The following requirements were added by pip freeze:"
    assert result.out.splitlines() == ["# Mine", "--pre", "My_App==1.0", "lib==2.0", added, "more==1.0"]
    assert "absent, which is not installed" in result.err


def test_what_no_longer_fits_is_told(rwheel, pip, pypi):
    pypi.add(Wheel("old", requires=["lib<1"]))
    pip("install", "--no-deps", "old")
    assert pip("check", code=1).out == "old 1.0 requires lib, which is not installed.\n"
    assert "old 1.0 requires lib<1, but lib will be 2.0" in pip("install", "lib").err
    (rwheel.venv.site / "lib-2.0.dist-info" / "WHEEL").write_text("Wheel-Version: 1.0\nTag: cp27-cp27m-win32\n")
    assert pip("check", code=1).out.splitlines() == [
        "old 1.0 has requirement lib<1, but you have lib 2.0.",
        "lib 2.0 is not supported on this platform",
    ]


@pytest.mark.parametrize(("user", "is_old"), [("", False), ("me@", False), ("me@", True)])
def test_the_keyring_is_asked_for_a_password(rwheel, pip, replica, user, is_old):
    private = "https://private.example/simple"
    replica.index(private).add(Wheel("secret"))
    replica.inject("private.example", credentials="me:hunter2")
    new = """'{"username": "me", "password": "hunter2"}'"""
    script = 'test "$1" = get || exit 2; test "$3" = me && echo hunter2' if is_old else f"echo {new}"
    rwheel.write("bin/keyring", f"#!/bin/sh\n{script}\n").chmod(0o755)
    words = ["install", "secret", "-v", "--no-input", "-i", private.replace("//", f"//{user}")]
    env = {"PATH": rwheel.cwd / "bin", "RWHEEL_MIRRORS": replica.mirrors.replace("=http://", f"=http://{user}")}
    pip(*words, env=env, code=2)
    assert "hunter2" not in pip(*words, "--keyring-provider=subprocess", env=env).err


@pytest.mark.parametrize(
    "place", ["croot/lib_1708638617955/work", "C:/b/abs_1/lib_1708/work/dist/lib-1.0-py3-none-any.whl"]
)
def test_a_line_from_condas_freeze_is_explained(rwheel, pip, place):
    rwheel.write("needs.txt", f"more\nlib @ file:///{place}\n")
    told = pip("install", "-r", "needs.txt", code=2).err
    assert "needs.txt:2" in told and "conda built lib" in told and "--format=freeze" in told
    pip("install", "lib")
    pip("uninstall", "-y", "-r", "needs.txt")
    assert rwheel.venv.installed() == {}
