"""Where settings come from, and which place wins."""

import pytest

from fixtures.replica import Wheel

PLACES = ["flag", "variable", "project", "user", "uv", "pip-variable", "pip-install", "pip-global"]


def version_of(rwheel, *arguments, **how):
    return rwheel("install", "demo", "--dry-run", "--json", *arguments, **how).installs["demo"]


@pytest.fixture
def index(replica):
    """Makes an index that has demo at one version."""

    def make(version):
        replica.index(f"https://indexes.example/{version}/").add(Wheel("demo", str(version)))
        return f"https://indexes.example/{version}/"

    return make


@pytest.mark.parametrize("strongest", PLACES)
def test_the_strongest_place_wins(rwheel, index, strongest):
    urls = {place: index(number) for number, place in enumerate(PLACES) if number >= PLACES.index(strongest)}
    for place, file in [("project", rwheel.folder), ("user", rwheel.home / ".config/rwheel")]:
        if place in urls:
            rwheel.write(file / "rwheel.toml", f'index-url = "{urls[place]}"\n')
    sections = (
        f"[{name}]\nindex-url = {urls[f'pip-{name}']}\n" for name in ("install", "global") if f"pip-{name}" in urls
    )
    env = {
        "RWHEEL_INDEX_URL": urls.get("variable"),
        "UV_DEFAULT_INDEX": urls.get("uv"),
        "PIP_INDEX_URL": urls.get("pip-variable"),
        "PIP_CONFIG_FILE": rwheel.write("pip.conf", "".join(sections)),
    }
    flag = ["-i", urls["flag"]] if "flag" in urls else []
    assert version_of(rwheel, *flag, env=env) == str(PLACES.index(strongest))


def test_a_requirements_file_ranks_between_flags_and_settings(rwheel, index):
    rwheel.write("requirements.txt", f"--index-url {index(1)}\n")
    assert version_of(rwheel, "-r", "requirements.txt", env={"RWHEEL_INDEX_URL": index(2)}) == "1"
    assert version_of(rwheel, "-r", "requirements.txt", "-i", index(3)) == "3"


def test_pips_files_are_read_in_pips_order(rwheel, index):
    def configure(path, version):
        return rwheel.write(path, f"[global]\nindex_url: {index(version)}\n")

    # This machine's own /etc/pip.conf is read too, so whatever it might add is set aside.
    env = {"PIP_CONFIG_FILE": None, "PIP_CONSTRAINT": rwheel.write("none.txt", "")}
    files = [rwheel.home / ".pip/pip.conf", rwheel.home / ".config/pip/pip.conf", rwheel.venv.path / "pip.conf"]
    for version, file in enumerate(files):
        configure(file, version)
        assert version_of(rwheel, env=env) == str(version)
    assert version_of(rwheel, env={**env, "PIP_CONFIG_FILE": configure(rwheel.cwd / "named.conf", 7)}) == "7"
    rwheel("install", "demo", code=1)
    rwheel("install", "demo", "--isolated", code=1, env=env)


def test_pips_wheelhouses_links_and_constraints_add_to_the_index(rwheel, pypi):
    pypi.add(Wheel("demo", "1.0", ["linked", "housed"]), Wheel("demo", "2.0"), Wheel("housed", "3.0"))
    for folder, wheel in [("links", Wheel("linked")), ("house/housed", Wheel("housed", "2.0"))]:
        wheel.write(rwheel.cwd / folder)
    rwheel.write("house/housed/index.html", '<a href="housed-2.0-py3-none-any.whl">housed-2.0-py3-none-any.whl</a>')
    configuration = rwheel.write(
        "pip.conf",
        f"[global]\nconstraint = {rwheel.write('limits.txt', 'demo<2')}\ntimeout = 7.5\n"
        f"find-links =\n    /no/such/folder\n    {rwheel.cwd / 'links'}\n"
        f"extra-index-url = {(rwheel.cwd / 'house').as_uri()}\n",
    )
    rwheel.env["PIP_CONFIG_FILE"] = configuration
    assert rwheel("install", "demo", "--dry-run", "--json").installs == {
        "demo": "1.0",
        "linked": "1.0",
        "housed": "3.0",
    }
    assert rwheel("install", "housed<3", "--dry-run", "--json").installs == {"housed": "2.0"}
    rwheel("install", "housed<3", "--no-index", code=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_the_same_however_they_were_saved(rwheel, index, encoding):
    for name, text in [
        ("pip.conf", f"[global]\nindex-url = {index(1)}\n"),
        ("rwheel.toml", f"index-url = '{index(2)}'\n"),
    ]:
        (rwheel.cwd / name).write_text(f"# café\n{text}", encoding=encoding, newline="\r\n")
        assert version_of(rwheel, env={"PIP_CONFIG_FILE": "pip.conf"}) == ("1" if name == "pip.conf" else "2")


@pytest.mark.parametrize("line", ["index-url = {} # mine", "index-url =\u00a0{}", 'index-url = "{}"'])
def test_a_value_in_pips_configuration_is_read_as_it_was_meant(rwheel, index, line):
    file = rwheel.write("pip.conf", f"[global]\n{line.format(index(1))}\n")
    assert version_of(rwheel, env={"PIP_CONFIG_FILE": file}) == "1"


def test_paths_in_rwheel_toml_start_from_its_folder(rwheel, pypi, index):
    pypi.add(Wheel("demo", "1.0"))
    rwheel.write(rwheel.folder / "limits.txt", "demo!=5")
    mirror = rwheel.replica.local(index(4))
    rwheel.write(
        rwheel.folder / "rwheel.toml",
        f'cache-dir = "kept"\nconstraints = ["limits.txt"]\n[mirrors]\n"https://pypi.org/simple/" = "{mirror}"\n',
    )
    assert rwheel("cache", "dir", env={"RWHEEL_CACHE_DIR": None}).out == f"{rwheel.folder / 'kept'}\n"
    assert version_of(rwheel) == "4"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ngpus = 'auto'", "rwheel.toml:2: `gpus` is not a setting\nhint: did you mean `gpu`?"),
        ("gpu = 'radeon'", "rwheel.toml:1: `radeon` is not a GPU"),
        ("gpu = auto", "rwheel.toml:1:7: "),
        ("verify = 'sometimes'", "rwheel.toml:1 is `sometimes`, but must be one of full, imports, warn, off"),
        ("gpu = ['cpu', 'auto']", "must be one text"),
        ("[rwheel]\ngpu = 'cpu'", "in no table"),
    ],
)
def test_a_bad_rwheel_toml_is_named_with_its_line(rwheel, text, message):
    rwheel.write("rwheel.toml", text)
    assert message in rwheel("install", "demo", code=2).err


def test_a_bad_variable_is_named(rwheel):
    assert "RWHEEL_RETARGET is `maybe`" in rwheel("install", "demo", code=2, env={"RWHEEL_RETARGET": "maybe"}).err
    assert "UV_CONSTRAINT: " in rwheel("install", "demo", code=2, env={"UV_CONSTRAINT": "gone.txt"}).err


def test_another_tools_cache_folder_is_only_borrowed(rwheel, pypi):
    pypi.add(Wheel("demo"))
    theirs = rwheel.write(rwheel.folder / "uv-cache/wheels-v1/file", "uv's")
    rwheel.env.update(RWHEEL_CACHE_DIR=None, UV_CACHE_DIR=rwheel.folder / "uv-cache")
    assert rwheel("cache", "dir").out == f"{rwheel.folder / 'uv-cache/rwheel'}\n"
    rwheel("install", "demo")
    rwheel("cache", "clean")
    assert theirs.exists() and rwheel("cache", "size", "--json").json["bytes"] == 0


def test_no_cache_leaves_nothing_behind(rwheel, pypi):
    pypi.add(Wheel("demo"))
    rwheel("install", "demo", "--no-cache-dir")
    assert rwheel.python("import demo; print(demo.__version__)") == "1.0"
    assert not rwheel.cache.exists() and not list((rwheel.folder / "tmp").iterdir())


def test_uv_toml_counts_in_uvs_dialect(rwheel, pypi, index):
    pypi.add(Wheel("demo", "1.0"))
    rwheel.write("uv.toml", f'python-downloads = "never"\n[[index]]\nurl = "{index(2)}"\ndefault = true\n')
    line = ["pip", "install", "demo", "--dry-run", "--json"]
    assert rwheel(*line).installs == {"demo": "2"}
    assert rwheel(*line, env={"UV_NO_CONFIG": "1"}).installs == {"demo": "1.0"}
    assert version_of(rwheel) == "1.0"
    assert version_of(rwheel, env={"UV_CONFIG_FILE": "uv.toml"}) == "2"
