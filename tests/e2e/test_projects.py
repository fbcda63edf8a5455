"""uv projects are synced and run. The real uv writes the locks, and says what they come to."""

import json
import re
import signal

import pytest
from harness import SERIES, Venv
from shims import REAL_UV, launcher_uv

from fixtures.replica import Wheel
from fixtures.replica.indexes import Style

CUDA = "https://download.pytorch.org/whl/cu128"


class Project:
    def __init__(self, rwheel):
        self.rwheel = rwheel
        self.venv = Venv(rwheel.cwd / ".venv")
        self.index = rwheel.replica.index("https://own.example/simple", Style())
        self.url = rwheel.replica.local(self.index.url)
        rwheel.env.update(UV_CACHE_DIR=rwheel.folder / "uv-cache", UV_PYTHON_DOWNLOADS="never")
        self.index.add(*(Wheel(name, version) for name in ("a", "b", "c", "d", "e") for version in ("1.0", "2.0")))
        self.index.add(
            Wheel("tool", requires=["d<2"], files={"tool.py": "main = print"}, scripts={"tool": "tool:main"})
        )

    def write(self, dependencies, rest="", folder=".", name="app"):
        index = f'[[tool.uv.index]]\nurl = "{self.url}"\ndefault = true\n' if folder == "." else ""
        head = f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = "=={SERIES}.*"\n'
        self.rwheel.write(
            f"{folder}/pyproject.toml", f"{head}dependencies = {json.dumps(dependencies)}\n{rest}\n{index}"
        )

    def uv(self, *words, **how):
        return self.rwheel.run(REAL_UV, *words, **how)

    def exported(self, *flags):
        self.uv("sync", "--frozen", *flags, env={"UV_PROJECT_ENVIRONMENT": self.rwheel.folder / "oracle"})
        return Venv(self.rwheel.folder / "oracle").installed()

    def files(self):
        paths = (path for path in self.rwheel.cwd.rglob("*") if path.is_file() and ".venv" not in path.parts)
        return {path: path.read_bytes() for path in paths}


@pytest.fixture
def app(rwheel):
    return Project(rwheel)


PARTS = """
[project.optional-dependencies]
old = ["b<2"]
new = ["b>=2", "e; sys_platform == 'win32'"]
[dependency-groups]
dev = ["tool"]
docs = ["c", {include-group = "dev"}]
[tool.uv]
conflicts = [[{extra = "old"}, {extra = "new"}]]
override-dependencies = ["a==1.0"]
"""


@pytest.mark.parametrize("locked", [True, False])
@pytest.mark.parametrize(
    "flags",
    ["", "--extra old", "--extra new --no-dev", "--group docs", "--only-group dev", "--all-extras --no-extra new"],
)
def test_the_result_is_uvs(app, rwheel, flags, locked):
    app.write(["a>=2"], PARTS)
    app.uv("lock")
    expected = app.exported(*flags.split())
    if locked:
        app.index.add(Wheel("c", "3.0"), Wheel("b", "3.0"))
    else:
        (rwheel.cwd / "uv.lock").unlink()
    before = app.files()
    rwheel("sync", *flags.split())
    assert app.venv.installed() == expected and app.files() == before
    assert rwheel.venv.installed() == {}, "the active venv is not the project's"


def test_slips_are_named_before_anything_is_made(app, rwheel):
    app.write(["a"], PARTS)
    assert "conflict" in rwheel("sync", "--all-extras", code=None).err
    assert "`odd`" in rwheel("sync", "--extra", "odd", code=2).err
    assert "is for a project" in rwheel("sync", "r.txt", "--frozen", code=2).err
    assert not app.venv.path.exists()


def test_a_workspace_from_the_folder_of_a_member(app, rwheel):
    app.write(["a", "lib"], '[tool.uv.workspace]\nmembers = ["parts/*"]\n[tool.uv.sources]\nlib = {workspace = true}')
    app.write(["b<2"], "[tool.uv]\npackage = false", "parts/lib", "lib")
    for _ in range(2):
        rwheel("sync")
        assert app.venv.installed() == {"a": "2.0", "b": "1.0"}
        rwheel("sync", cwd=rwheel.cwd / "parts/lib")
        assert app.venv.installed() == {"b": "1.0"}
        app.uv("lock")


@pytest.mark.parametrize("pattern", ["parts/**", "parts/**/lib", "**/lib"])
def test_two_stars_find_members_at_any_depth(app, rwheel, pattern):
    app.write([], f'[tool.uv.workspace]\nmembers = ["{pattern}"]')
    app.write(["a"], "[tool.uv]\npackage = false", "parts/lib", "near")
    app.write(["b"], "[tool.uv]\npackage = false", "parts/lib/more/lib", "far")
    rwheel("sync", "--all-packages")
    assert app.venv.installed() == {"a": "2.0", "b": "2.0"}


def test_the_locks_hashes_hold(app, rwheel):
    app.write(["a"])
    app.uv("lock")
    lock = rwheel.cwd / "uv.lock"
    digest = lock.read_text().split("sha256:")[1][:64]
    lock.write_text(lock.read_text().replace(digest, "0" * 64))
    assert "0" * 64 in rwheel("sync", code=2).err
    assert app.venv.installed() == {}


def test_a_stale_lock_keeps_its_versions_where_they_fit(app, rwheel):
    app.write(["a"])
    app.uv("lock")
    app.index.add(Wheel("a", "3.0"))
    app.write(["a", "b"])
    assert "out of date" in rwheel("sync").err
    assert app.venv.installed() == {"a": "2.0", "b": "2.0"}
    assert "uv lock" in rwheel("sync", "--locked", code=1).err
    rwheel("sync", "--frozen")
    assert app.venv.installed() == {"a": "2.0"}


@pytest.mark.parametrize("damage", ["version = 2\n", "[[package]\n", "version = 1\n[[package]]\nname = 3\n"])
def test_a_damaged_lock_is_named(app, rwheel, damage):
    app.write(["a"])
    rwheel.write("uv.lock", damage)
    assert "uv.lock" in rwheel("sync", code=2).err


def test_files_as_windows_saves_them(app, rwheel):
    app.write(["a<2"])
    app.uv("lock")
    rwheel.write(".python-version", f"{SERIES}\n")
    for name in ("pyproject.toml", "uv.lock", ".python-version"):
        (rwheel.cwd / name).write_text((rwheel.cwd / name).read_text(), "utf-8-sig", newline="\r\n")
    assert "warning" not in rwheel("sync", "--locked").err
    assert app.venv.installed() == {"a": "1.0"}


def test_the_project_chooses_the_python(app, rwheel):
    rwheel.write(
        "pyproject.toml", '[project]\nname = "app"\nversion = "1"\nrequires-python = "<3.11"\ndependencies = []'
    )
    on = {"UV_PYTHON_DOWNLOADS": None}
    assert "would download Python 3.10" in rwheel("sync", "--dry-run", env=on).err
    rwheel.write(".python-version", "3.9\n")
    assert "would download Python 3.9" in rwheel("sync", "--dry-run", env=on).err
    app.venv.create()
    assert "`rwheel python switch 3.9" in rwheel("sync", code=2).err


def lock_with_uv(app, replica, text):
    """The real uv knows no mirrors, so it gets the replica's address, which is then taken out of the lock."""
    here = replica.local("https://")
    app.rwheel.write("pyproject.toml", text.replace("https://", here))
    with replica.linking_to_itself():
        app.uv("lock", "--default-index", replica.local("https://pypi.org/simple"))
    lock = app.rwheel.cwd / "uv.lock"
    lock.write_text(lock.read_text().replace(here, "https://"))
    app.rwheel.write("pyproject.toml", text)


@pytest.fixture
def cuda_app(app, rwheel, vendors):
    """Locked for CUDA, as on its author's machine."""
    vendors.pypi.add(Wheel("lib", "1.0"))
    text = f"""
        [project]
        name = "app"
        version = "1"
        requires-python = "=={SERIES}.*"
        dependencies = ["torch==2.9.1", "torchvision", "lib", "onnxruntime-gpu"]
        [tool.uv]
        environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]
        sources = {{torch = {{index = "cuda"}}, torchvision = {{index = "cuda"}}}}
        index = [{{name = "cuda", url = "{CUDA}", explicit = true}}]
    """
    lock_with_uv(app, vendors, text)
    vendors.pypi.add(Wheel("lib", "2.0"))
    return app


def test_a_cuda_lock_is_followed_on_nvidia(cuda_app, rwheel):
    rwheel.use_machine("rtx-4090", "sm_89")
    assert rwheel("sync", "--json").json["retargeted"] == []
    assert cuda_app.venv.installed().items() >= {"torch": "2.9.1+cu128", "onnxruntime-gpu": "1.29.0"}.items()


def test_a_cuda_lock_is_retargeted_for_a_radeon(cuda_app, rwheel, replica):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    assert "--retarget" in rwheel("sync", code=1).err
    before = cuda_app.files()
    moved = {it["name"]: it for it in rwheel("sync", "--retarget", "--json").json["retargeted"]}
    installed = cuda_app.venv.installed()
    assert "rocm" in installed["torch"] and "rocm" in installed["torchvision"] and installed["lib"] == "1.0"
    assert "onnxruntime" in installed and not [name for name in installed if name.startswith("nvidia")]
    assert moved["onnxruntime-gpu"]["version"] is None and "cannot use" in moved["torch"]["reason"]
    assert "lib" not in moved and cuda_app.files() == before
    replica.log.clear()
    assert "Nothing to change" in rwheel("sync").err and not replica.log
    rwheel.write("pyproject.toml", (rwheel.cwd / "pyproject.toml").read_text() + "# An edit.\n")
    rwheel("sync")
    assert cuda_app.venv.installed() == installed


def test_a_locked_version_that_a_repair_has_moved_stays_moved(app, rwheel, vendors):
    vendors.pypi.add(Wheel("soundfile", "0.10", files={"soundfile.py": "raise OSError('sndfile library not found')"}))
    text = f"""
        [project]
        name = "app"
        version = "1"
        requires-python = "=={SERIES}.*"
        dependencies = ["torch==2.9.1", "soundfile==0.10"]
        [tool.uv]
        environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]
    """
    lock_with_uv(app, vendors, text)
    vendors.pypi.add(Wheel("soundfile", "0.12.1"))
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    rwheel.write("main.py", "import soundfile")
    rwheel("run", "--yes", "main.py")
    rwheel.write("pyproject.toml", text + "# An edit.\n")
    assert "Trying" not in rwheel("run", "main.py").err
    assert app.venv.installed()["soundfile"] == "0.12.1"


def test_uv_run_leaves_the_cards_torch_alone(cuda_app, rwheel):
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv, "--retarget")
    version = ("python", "-c", "import torch; print(torch.__version__)")
    assert "rocm" in rwheel.run(uv, "run", *version).out
    assert "rocm" in rwheel.run(uv, "run", "--show-resolution", "--offline", *version).out
    assert "does not support" in rwheel.run(uv, "sync", "--no-install-local", code=2).err


def test_run_passes_everything_through(app, rwheel):
    app.write(["a"], PARTS)
    rwheel.write("main.py", "import os, sys, a; print(sys.argv[1:], input(), os.environ['VIRTUAL_ENV']); sys.exit(7)")
    result = rwheel("run", "main.py", "--help", "--", "-q", input="typed\n", code=7)
    assert result.out == f"['--help', '--', '-q'] typed {app.venv.path}\n"
    assert (rwheel("run", "tool").err, rwheel("run", "-m", "a.__init__").err) == ("", "")
    assert rwheel("run", "sh", "-c", "command -v python").out.strip() == str(app.venv.python)
    assert "there is no command" in rwheel("run", "absent", code=2).err
    process = rwheel.start("run", "python", "-c", "import time; print(flush=True); time.sleep(60)")
    process.stdout.readline()
    process.terminate()
    process.communicate()
    assert process.returncode == -signal.SIGTERM


def test_run_removes_nothing_and_keeps_the_extras_that_were_synced(app, rwheel):
    app.write(["b"], PARTS)
    app.uv("lock")
    rwheel("sync", "--extra", "old")
    rwheel("install", "e", "-i", app.url, "--python", app.venv.path)
    rwheel("run", "python", "-c", "import b, e; assert b.__version__ == '1.0'")
    rwheel("sync", "--inexact")
    assert "e" in app.venv.installed()
    rwheel("sync")
    assert "e" not in app.venv.installed()


def test_run_without_a_project_uses_the_active_venv(rwheel):
    assert rwheel("run", "python", "-c", "import sys; print(sys.prefix)").out.strip() == str(rwheel.venv.path)


def test_a_file_that_only_names_a_program_is_no_project(app, rwheel):
    rwheel.write("pyproject.toml", '[project]\nname = "ComfyUI"\nversion = "1"')
    rwheel("install", "a", "-i", app.url)
    rwheel("run", "python", "-c", "import a")
    assert "no file was named" in rwheel("sync", code=2).err
    assert not app.venv.path.exists() and rwheel.venv.installed() == {"a": "2.0"}


def test_the_projects_own_extra_for_the_card_is_named(cuda_app, rwheel, vendors):
    rocm = "https://download.pytorch.org/whl/rocm6.4"
    text = f"""
        [project]
        name = "app"
        version = "1"
        requires-python = "=={SERIES}.*"
        optional-dependencies = {{green = ["torch==2.9.1"], red = ["torch==2.9.1", "pytorch-triton-rocm"]}}
        [tool.uv]
        environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]
        conflicts = [[{{extra = "green"}}, {{extra = "red"}}]]
        sources.torch = [{{index = "cuda", extra = "green"}}, {{index = "rocm", extra = "red"}}]
        sources.pytorch-triton-rocm = {{index = "rocm"}}
        index = [{{name = "cuda", url = "{CUDA}", explicit = true}}, {{name = "rocm", url = "{rocm}", explicit = true}}]
    """
    lock_with_uv(cuda_app, vendors, text)
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    assert "`--extra red` has a torch for" in rwheel("sync", "--extra", "green", code=1).err
    assert rwheel("sync", "--extra", "red", "--json").installs["torch"] == "2.9.1+rocm6.4"


def test_uv_edits_the_project_and_rwheel_installs(app, rwheel):
    app.write(["a"])
    uv = launcher_uv(rwheel)
    rwheel("shim", "install", "--uv", uv)
    rwheel.run(uv, "add", "b<2")
    rwheel.run(uv, "add", "--optional", "more", "c")
    assert '"b<2"' in (rwheel.cwd / "pyproject.toml").read_text()
    assert {path.read_text().strip() for path in app.venv.site.glob("[abc]-*/INSTALLER")} == {"rwheel"}
    rwheel.run(uv, "remove", "b")
    assert app.venv.installed().keys() - {"pip"} == {"a", "c"}
    assert rwheel.run(uv, "add", "absent", code=None).code != 0


def test_what_another_tool_did_shows(app, rwheel):
    rwheel("install", "a", "b", "c", "-i", app.url)
    assert rwheel("history", "--json").json["other_tools"] == []
    app.uv("pip", "install", "a<2", "-i", app.url)
    app.uv("pip", "uninstall", "b")
    for command in ("history", "doctor"):
        told = rwheel(command).out
        assert "uv replaced a 2.0 with 1.0" in told and "another tool removed b 2.0" in told


def test_a_plan_of_a_lock_reads_no_file(cuda_app, rwheel, replica):
    rwheel.use_machine("rtx-4090")
    replica.log.clear()
    assert rwheel("sync", "--dry-run", "--json").installs["lib"] == "1.0"
    assert replica.requests("/lib-") == []


def test_without_a_lock_retargeting_does_the_same(cuda_app, rwheel):
    (rwheel.cwd / "uv.lock").unlink()
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    result = rwheel("sync", "--retarget", "--json")
    assert "rocm" in result.installs["torch"] and "onnxruntime" in result.installs
    assert [it["name"] for it in result.json["retargeted"]] == ["onnxruntime-gpu"]


@pytest.mark.parametrize("lock", ["fresh", "stale", "none"])
def test_retargeting_leaves_out_cuda_13s_libraries(app, rwheel, vendors, lock):
    names = ["nvidia-cublas", "nvidia-nvjitlink", "nvidia-nvtx", "nvidia-npp", "nvidia-nvshmem-cu13", "cuda-bindings"]
    vendors.pypi.add(*(Wheel(name, "13.0", tag="py3-none-manylinux_2_17_x86_64") for name in names))
    vendors.pypi.add(Wheel("nvidia-ml-py"))
    head = f'[project]\nname = "app"\nversion = "1"\nrequires-python = "=={SERIES}.*"\n'
    text = f"{head}dependencies = {json.dumps(['torch==2.13.0', 'nvidia-ml-py', *names])}\n"
    text += "[tool.uv]\nenvironments = [\"sys_platform == 'linux' and platform_machine == 'x86_64'\"]\n"
    if lock != "none":
        lock_with_uv(app, vendors, text)
    rwheel.write("pyproject.toml", text.replace('version = "1"', 'version = "2"') if lock == "stale" else text)
    rwheel.use_machine("rx-9070-xt", "gfx1201")
    rwheel("sync", "--retarget")
    assert [name for name in app.venv.installed() if name.startswith(("nvidia", "cuda"))] == ["nvidia-ml-py"]


def test_retargeting_leaves_a_python_that_has_no_torch_for_the_card(rwheel, vendors):
    rwheel.use_machine("strix-halo")
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["torch"]')
    rwheel.write(".python-version", "3.9\n")
    rwheel("sync", "--dry-run", code=1)
    result = rwheel("sync", "--dry-run", "--retarget", "--json")
    assert "rocm" in result.installs["torch"] and "on 3.9, the request has no solution" in result.err


@pytest.mark.parametrize(
    ("item", "count"), [("#" * 1023 + "\n", 33_000), ('[[package]]\nname = "a"\n', 20_001)], ids=["size", "packages"]
)
def test_a_lock_past_the_limits_is_refused(app, rwheel, item, count):
    app.write(["a"])
    rwheel.write("uv.lock", "version = 1\n" + item * count)
    assert re.search(r"uv\.lock.*(larger than 32|20,?000)", rwheel("sync", code=2).err)


def test_a_repeated_sync_heeds_new_limits(app, rwheel):
    app.write(["tool"])
    rwheel("sync", "--no-deps")
    rwheel("sync")
    assert app.venv.installed() == {"tool": "1.0", "d": "1.0"}
    rwheel("sync", "--override", rwheel.write("over.txt", "d==2.0"))
    assert app.venv.installed()["d"] == "2.0"
    rwheel("sync")
    rwheel("sync", "-c", rwheel.write("limits.txt", "tool>1"), code=1)


@pytest.mark.parametrize(
    ("flag", "line", "result"),
    [("-c", "a<2", {"a": "1.0"}), ("--override", "a==1.0", {"a": "1.0"}), ("--excludes", "a", {})],
)
def test_limits_on_the_command_line_outrank_the_lock(app, rwheel, flag, line, result):
    app.write(["a", "b"])
    app.uv("lock")
    app.index.add(Wheel("b", "3.0"))
    limits = rwheel.write("limits.txt", line)
    assert "`--frozen`" in rwheel("sync", "--frozen", flag, limits, code=2).err
    rwheel("sync", "--refresh", flag, limits)
    assert app.venv.installed() == {**result, "b": "2.0"}
    rwheel("sync", env={"UV_CONSTRAINT": limits})
    assert app.venv.installed() == {"a": "2.0", "b": "2.0"}


@pytest.mark.parametrize("flag", ["-r", "-e"])
def test_run_does_not_pass_over_requirements(app, rwheel, flag):
    app.write(["a"])
    assert "`rwheel install`" in rwheel("run", flag, "more", "python", "-V", code=2).err
