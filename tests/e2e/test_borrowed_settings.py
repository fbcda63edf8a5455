"""A setting of pip's or uv's that would change the result is obeyed or refused by name."""

import socket

import pytest
from projects import commit_all, project, write_project

from fixtures.replica import Sdist, Wheel, pytorch


@pytest.fixture(autouse=True)
def packages(pypi):
    pypi.add(Wheel("app", "1.0", ["lib>=2"]), *(Wheel("lib", version) for version in ("1", "2", "3", "4rc1")))


@pytest.fixture(params=["uv.toml", "pyproject.toml"])
def configure(rwheel, request):
    def write(text):
        in_project = "[tool.uv]\n" + text.replace("[pip]", "[tool.uv.pip]")
        rwheel.write(request.param, text if request.param == "uv.toml" else in_project)

    return write


def uv_plan(rwheel, *words, **how):
    return rwheel("pip", "install", "--dry-run", "--json", *words, **how)


@pytest.mark.parametrize("flag", ["--roo", "--requirements-from"])
def test_a_flag_of_pips_is_no_abbreviation_of_another(rwheel, pip, flag):
    assert f"`{flag}`" in pip("install", "lib", flag, "elsewhere", code=2).err
    assert rwheel.venv.installed() == {}


@pytest.mark.parametrize("key", ["global-option", "requirements-from-script"])
def test_what_pip_would_do_otherwise_is_refused_by_name(rwheel, pip, key):
    variable = "PIP_" + key.upper().replace("-", "_")
    assert variable in pip("install", "lib", env={variable: "1"}, code=2).err
    file = rwheel.write("pip.conf", f"[install]\n{key} = 1\n")
    assert f"`{key}` in {file}" in pip("install", "lib", env={"PIP_CONFIG_FILE": file}, code=2).err
    assert pip("freeze", env={variable: "1"}).out == ""
    pip("install", "lib", "--isolated", env={variable: "1"})


@pytest.mark.parametrize(
    ("tool", "variables", "version"),
    [
        ("pip", {"UV_CONSTRAINT"}, "3"),
        ("pip", {"PIP_CONSTRAINT"}, "2"),
        ("uv", {"PIP_CONSTRAINT"}, "3"),
        ("uv", {"UV_CONSTRAINT"}, "2"),
    ],
)
def test_each_shim_reads_only_its_own_tools_settings(rwheel, pip, tool, variables, version):
    env = dict.fromkeys(variables, rwheel.write("limits.txt", "lib<3"))
    words = ["pip"] if tool == "pip" else ["uv", "pip"]
    assert rwheel.run(rwheel.venv.python, "-m", *words, "install", "--json", "lib", env=env).installs == {
        "lib": version
    }


def test_an_isolated_pip_still_reads_the_environments_own_file(rwheel, pip):
    (rwheel.venv.path / "pip.conf").write_text("[install]\npre = true\n")
    (rwheel.home / ".pip").mkdir()
    (rwheel.home / ".pip" / "pip.conf").write_text("[global]\nno-index = true\n")
    assert pip("install", "--isolated", "--json", "lib", env={"PIP_CONFIG_FILE": None}).installs == {"lib": "4rc1"}


def test_a_network_error_says_where_its_settings_are_from(rwheel, pip, replica):
    private = "https://private.example/simple"
    replica.index(private).add(Wheel("lib"))
    replica.inject("private.example", credentials="me:secret")
    file = rwheel.write("pip.conf", f"[global]\nindex-url = {private}\n")
    assert f"set by `index-url` in {file}" in pip("install", "lib", env={"PIP_CONFIG_FILE": file}, code=2).err
    assert "set by UV_INDEX" in rwheel("install", "lib", env={"UV_INDEX": private}, code=2).err
    rwheel.write("needs.txt", f"lib\n-i {private}\n")
    assert "needs.txt:2" in rwheel("install", "-r", "needs.txt", code=2).err
    assert "the index" not in rwheel("install", "lib", "-i", private, code=2).err
    assert "set by PIP_NO_INDEX" in pip("install", "lib", env={"PIP_NO_INDEX": "1"}, code=1).err
    assert "set by UV_OFFLINE" in rwheel("install", "lib", env={"UV_OFFLINE": "1"}, code=2).err
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = {"PIP_PROXY": f"http://127.0.0.1:{closed.getsockname()[1]}", "PIP_RETRIES": "0"}
        assert "the proxy is set by PIP_PROXY" in pip("install", "lib", env=proxy, code=2).err


@pytest.mark.parametrize(
    ("text", "installs"),
    [
        ('constraint-dependencies = ["lib<3"]', {"lib": "2"}),
        ('override-dependencies = ["lib==1"]', {"lib": "1"}),
        ('exclude-dependencies = ["lib"]', {}),
        ('prerelease = "allow"', {"lib": "4rc1"}),
        ('prerelease = "allow"\n[pip]\nprerelease = "if-necessary"', {"lib": "3"}),
        ('prerelease-package = { lib = "allow" }', {"lib": "4rc1"}),
        ('resolution = "lowest"', {"lib": "2"}),
        ("[pip]\nno-deps = true", {}),
        ("no-binary = false\nno-build = true\nmanaged = true\n[pip]\nuniversal = false", {"lib": "3"}),
        ('no-build-isolation-package = ["lib"]\nexclude-newer-package = { other = "2020-01-01" }', {"lib": "3"}),
    ],
)
def test_uvs_settings_choose_as_in_uv(rwheel, configure, text, installs):
    configure(text)
    result = uv_plan(rwheel, "app")
    assert (result.installs, "warning" in result.err) == ({"app": "1.0", **installs}, False)
    assert rwheel.plan("app").installs == {"app": "1.0", "lib": "3"}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("offline = true", "offline"),
        ("[pip]\nrequire-hashes = true", "hashes are required"),
        ("no-binary = true", "--no-binary"),
        ('no-binary-package = ["lib"]', "--no-binary"),
        ('[pip]\nno-binary = [":all:"]', "--no-binary"),
        ("exclude-newer = 2020-01-01", "uploaded"),
        ('resolution = "middle"', "`resolution` in"),
        ('exclude-newer-package = { lib = "2020-01-01" }', "uploaded"),
        ('dependency-metadata = [{ name = "lib", requires-dist = ["x"] }]', "`dependency-metadata` in"),
        ('constraint-dependencies = ["lib <<"]', "`constraint-dependencies` in"),
    ],
)
def test_uvs_settings_forbid_as_in_uv_or_are_refused(rwheel, configure, text, told):
    configure(text)
    result = rwheel("pip", "install", "app", code=None)
    assert result.code != 0 and told in result.err
    assert rwheel.venv.installed() == {}


def test_settings_for_builds_are_obeyed(rwheel, pypi, builds, configure):
    pypi.add(Sdist("demo", files=project("demo")))
    configure(
        'config-settings = { mode = "fast" }\nconfig-settings-package = { demo = { own = "1" }, other = { x = "1" } }'
    )
    rwheel("pip", "install", "demo")
    assert rwheel.python("import demo; print(demo.settings)") == "{'mode': 'fast', 'own': '1'}"


def test_a_key_that_nobody_knows_is_named(rwheel, configure):
    configure("from-the-future = 1")
    assert "`from-the-future` in" in uv_plan(rwheel, "app").err


def test_uvs_variables_count(rwheel):
    assert uv_plan(rwheel, "app", env={"UV_EXCLUDE": rwheel.write("out.txt", "lib")}).installs == {"app": "1.0"}
    rwheel.write("other/uv.toml", 'constraint-dependencies = ["lib<3"]')
    for variable in ("UV_WORKING_DIR", "UV_PROJECT"):
        assert uv_plan(rwheel, "lib", env={variable: "other"}).installs == {"lib": "2"}


def project_with(rwheel, source, dependency="lib", more=""):
    files = project("mine", requires=[dependency])
    files["pyproject.toml"] += f"""
[project]
name = "mine"
version = "1.0"
dependencies = ["{dependency}"]
[dependency-groups]
dev = ["{dependency}"]
[tool.uv.sources]
{dependency} = {source}
unused = {{ workspace = true }}
{more}"""
    return write_project(rwheel, "mine", files)


@pytest.mark.parametrize("given", ["-r mine/pyproject.toml", "./mine", "-e mine", "--group mine/pyproject.toml:dev"])
@pytest.mark.parametrize("kind", ["wheel", "folder", "url", "git", "index", "marked"])
def test_a_projects_sources_say_where_a_dependency_is(rwheel, replica, builds, kind, given):
    wheel = Wheel("lib", "0.1")
    wheel.write(rwheel.cwd / "mine" / "local")
    repository = commit_all(rwheel, project("lib", "0.1"))
    replica.index("https://private.example/simple").add(wheel)
    sources = {
        "wheel": f'{{ path = "local/{wheel.filename}" }}',
        "folder": '{ path = "../repository", editable = true }',
        "url": f'{{ url = "{replica.serve("https://private.example/" + wheel.filename, wheel)}" }}',
        "git": f'{{ git = "{repository.as_uri()}", branch = "main" }}',
        "index": '{ index = "own" }',
        "marked": '[{ path = "no", marker = "os_name == \'x\'" }, { index = "own", marker = "os_name != \'x\'" }]',
    }
    index = '[[tool.uv.index]]\nname = "own"\nurl = "https://private.example/simple"\nexplicit = true'
    project_with(rwheel, sources[kind], more=index)
    assert uv_plan(rwheel, *given.split()).installs["lib"] == "0.1"
    assert replica.requests("pypi.org/simple/lib") == []
    assert rwheel.plan(*given.split()).installs["lib"] == "0.1"
    assert uv_plan(rwheel, *given.split(), "--no-sources").installs["lib"] == "3"


def test_the_sources_of_a_project_in_git_count_too(rwheel, replica, builds):
    write_project(rwheel, "mine/parts/lib", project("lib", "0.1"))
    project_with(rwheel, '{ path = "parts/lib" }')
    url = f"git+{commit_all(rwheel, {}, 'mine').as_uri()}"
    assert rwheel("pip", "install", url, "--json").installs == {"mine": "1.0", "lib": "0.1"}
    assert replica.requests("pypi.org/simple/lib") == []
    project_with(rwheel, "{ workspace = true }")
    commit_all(rwheel, {}, "mine")
    assert "`workspace`" in uv_plan(rwheel, "--upgrade", url, code=2).err


def test_a_member_of_the_workspace_is_taken_from_its_folder(rwheel, builds):
    files = project("lib", "0.1")
    files["pyproject.toml"] += '\n[project]\nname = "lib"\nversion = "0.1"\n'
    write_project(rwheel, "mine/parts/lib", files)
    folder = project_with(rwheel, '{ workspace = true }\n[tool.uv.workspace]\nmembers = ["./parts/*/"]')
    assert uv_plan(rwheel, "-r", folder / "pyproject.toml").installs["lib"] == "0.1"


def test_pip_knows_nothing_of_a_projects_sources(rwheel, builds, pip):
    pip("install", project_with(rwheel, '{ path = "nowhere" }'))
    assert rwheel.venv.installed()["lib"] == "3"


@pytest.mark.parametrize(
    ("source", "told"),
    [("{ workspace = true }", "`workspace`"), ('{ index = "x" }', "no index named `x`"), ('"../lib"', "one of `path`")],
)
def test_a_source_that_cannot_be_followed_is_refused(rwheel, replica, source, told):
    assert told in uv_plan(rwheel, "-r", project_with(rwheel, source) / "pyproject.toml", code=2).err
    assert replica.log == []


def test_a_vendors_index_among_the_sources_chooses_torch_unless_the_gpu_does(rwheel, vendors):
    index = f'[[tool.uv.index]]\nname = "cuda"\nurl = "{pytorch.ROOT}cu126"\nexplicit = true'
    file = project_with(rwheel, '{ index = "cuda" }', "torch", index) / "pyproject.toml"
    assert uv_plan(rwheel, "-r", file).installs["torch"].endswith("+cu126")
    rwheel.use_machine("rx-7900-xtx")
    assert "+rocm" in uv_plan(rwheel, "-r", file, "--gpu", "auto").installs["torch"]


def test_one_package_can_do_without_its_source(rwheel, builds):
    Wheel("lib", "0.1").write(rwheel.cwd / "mine")
    project_with(rwheel, '{ path = "lib-0.1-py3-none-any.whl" }')
    assert uv_plan(rwheel, "-r", "mine/pyproject.toml", "--no-sources-package", "lib").installs == {"lib": "3"}
