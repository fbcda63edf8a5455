"""The files of conda, Poetry and Pipenv, and the other places where a repository says what it needs."""

import hashlib
import json

import pytest
from comfyui import set_up
from projects import project
from repositories import clone

from fixtures.replica import Wheel

CONDA = """\
name: demo
channels: [pytorch, defaults]
dependencies:
  - python>=3.8
  - cudatoolkit=11.3  # for conda alone
  - conda-forge::a=1.0=py38_0
  - matplotlib-base
  - pip
  - pip:
    - b<2
"""
PIPFILE = """\
[[source]]
url = "https://pypi.org/simple"
name = "pypi"
[packages]
a = "==1.0"
b = {version = "<2"}
matplotlib = "*"
absent = {version = "*", sys_platform = "== 'win32'"}
[dev-packages]
absent2 = "*"
"""
POETRY = """\
[tool.poetry]
name = "demo"
[tool.poetry.dependencies]
python = "^3.8"
a = "^1.0"
b = [{version = "~1.0", python = ">=3.8"}, {version = "2.0", python = "<3.8"}]
matplotlib = "*"
absent = {version = "*", optional = true}
"""
WANTED = {"a": "1.0", "b": "1.0", "matplotlib": "2.0"}
SAVED = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "legacy-comment": lambda text: ("# caf\xe9\n" + text).encode("cp1252"),
}


@pytest.fixture(autouse=True)
def packages(pypi):
    pypi.add(*(Wheel(name, version) for name in ("a", "b", "matplotlib") for version in ("1.0", "2.0")))
    pypi.add(Wheel("cudatoolkit"))


def sha256_of(pypi, name):
    return "sha256:" + hashlib.sha256(pypi.files(name)[0].open().read()).hexdigest()


def poetry_lock(name, digest):
    return f'[[package]]\nname = "{name}"\nversion = "1.0"\nfiles = [{{file = "x.whl", hash = "{digest}"}}]\n'


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "text"), [("environment.yml", CONDA), ("Pipfile", PIPFILE), ("poetry.lock", POETRY)])
def test_install_reads_them_however_they_are_saved(rwheel, name, text, save):
    (rwheel.cwd / "poetry.lock").write_bytes(save("[metadata]\n"))
    (rwheel.cwd / name.replace("poetry.lock", "pyproject.toml")).write_bytes(save(text))
    assert rwheel.plan("-r", name).installs == WANTED


@pytest.mark.parametrize(
    "files",
    [
        {"environment.yaml": CONDA},
        {"Pipfile": PIPFILE},
        {"pyproject.toml": POETRY},
        {"requirements/base.txt": "a==1.0\nb<2\nmatplotlib\n"},
        {"README.md": "Run `pip install a==1.0 'b<2'`.\n```\n$ pip install -U \\\n  matplotlib\n```\n", "x.py": ""},
    ],
    ids=lambda files: next(iter(files)),
)
def test_setup_finds_them(rwheel, files):
    clone(rwheel, files, is_dated=False)
    set_up(rwheel)
    assert rwheel.venv.installed() == WANTED


def test_what_only_conda_installs_is_named_and_not_sought(rwheel, replica):
    assert "lists cudatoolkit" in rwheel.plan("-r", rwheel.write("env.yml", CONDA)).err
    assert not replica.requests("cudatoolkit")


def test_condas_pytorch_is_torch(rwheel, vendors):
    file = rwheel.write("environment.yml", "dependencies: [pytorch::pytorch=2.8.0, pytorch-cuda=12.1]")
    assert rwheel.plan("-r", file).installs["torch"] == "2.8.0"


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("environment.yml", "dependencies:\n\t- a\n", "environment.yml:2:1"),
        ("environment.yml", "name: x\n", "no list of `dependencies`"),
        ("environment.yml", "dependencies:\n- a\n- pip:\n  - b=1\n", "environment.yml:4"),
        ("environment.yml", "dependencies: " + "[" * 100_000, "1000 brackets"),
        ("Pipfile", "[packages]\na = 'one'\n", "Pipfile: a:"),
        ("Pipfile", "[packages]\na = {version = '*', index = 'ours'}\n", "not among the sources"),
        ("poetry.lock", "", "put the pyproject.toml"),
    ],
    ids=["tab", "no-list", "pip-line", "deep", "version", "source", "lock-alone"],
)
def test_a_bad_file_is_refused_with_its_place(rwheel, name, text, told):
    assert told in rwheel("install", "-r", rwheel.write(name, text), code=2).err


@pytest.mark.parametrize("kind", ["poetry.lock", "Pipfile.lock"])
@pytest.mark.parametrize("command", ["install -r {}", "setup --yes"])
@pytest.mark.parametrize("is_same", [True, False])
def test_a_lock_gives_the_version_and_the_hash(rwheel, pypi, kind, command, is_same):
    digest = sha256_of(pypi, "matplotlib" if is_same else "a")
    lock = json.dumps({"default": {"matplotlib": {"version": "==1.0", "hashes": [digest]}}})
    poetry = {"pyproject.toml": POETRY, "poetry.lock": poetry_lock("matplotlib", digest)}
    clone(rwheel, poetry if kind == "poetry.lock" else {"Pipfile": PIPFILE, kind: lock}, is_dated=False)
    result = rwheel(*command.format(kind).split(), code=None)
    assert (result.code == 0, rwheel.venv.installed().get("matplotlib")) == (is_same, "1.0" if is_same else None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Pipfile", "[[source]]\nname = 'ours'\nurl = '{}'\n[packages]\na = '*'\n"),
        ("pyproject.toml", "[[tool.poetry.source]]\nname = 'ours'\nurl = '{}'\n[tool.poetry.dependencies]\na = '*'\n"),
        (
            "pyproject.toml",
            "[[tool.poetry.source]]\nname = 'ours'\nurl = '{}'\npriority = 'explicit'\n"
            "[tool.poetry.dependencies]\na.source = 'ours'\n",
        ),
    ],
    ids=["pipenv", "poetry", "poetry-explicit"],
)
def test_a_private_source_keeps_its_names(rwheel, replica, name, text):
    private = replica.index("https://ours.example/simple/").add(Wheel("a", "0.5"))
    clone(rwheel, {name: text.format(private.url)}, is_dated=False)
    set_up(rwheel)
    assert rwheel.venv.installed() == {"a": "0.5"}


def test_a_readmes_warnings_prose_and_other_indexes_install_nothing(rwheel):
    lines = ["Do NOT use `pip install b`.", "pip install b or so", "`pip install b -i https://ours.example`"]
    clone(rwheel, {"README.md": "\n".join([*lines, "    pip install a", "It needs `a==1.0`."]), "main.py": ""}, False)
    set_up(rwheel)
    assert rwheel.venv.installed() == {"a": "1.0"}


@pytest.mark.parametrize("beside", [{}, {"requirements.txt": "b==1.0\n"}], ids=["alone", "requirements"])
def test_the_project_itself_is_installed(rwheel, builds, beside):
    files = project("demo", requires=["a<2"], setup="# from setuptools import setup()")
    clone(rwheel, files | beside, is_dated=False)
    set_up(rwheel)
    assert rwheel.venv.installed() == {"demo": "1.0", "a": "1.0", **({"b": "1.0"} if beside else {})}


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "from setuptools import setup\nALL = ['a<2']\nsetup(install_requires=ALL)\nraise SystemExit(9)"},
        {"setup.cfg": "[options]\ninstall_requires =\n    a<2\n"},
    ],
    ids=["py", "cfg"],
)
def test_the_plan_knows_what_setuptools_files_state_and_runs_neither(rwheel, files):
    clone(rwheel, files, is_dated=False)
    (plan,) = rwheel("setup", "--json").json["applications"]
    assert [(it["name"], it["version"]) for it in plan["install"]] == [("a", "1.0")] and plan["unbuilt"]
