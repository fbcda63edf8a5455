"""A package comes from where it came from, though a stranger has published its name on PyPI."""

import hashlib

import pytest
from harness import SERIES
from projects import project

from fixtures.replica import Sdist, Wheel

SWITCH = ("python", "switch", SERIES)


def acme(version, by, **more):
    return Wheel("acme", version, files={"acme.py": f"by = {by!r}"}, **more)


@pytest.fixture
def private(replica, pypi):
    pypi.add(acme("1.0", "a stranger"), acme("99.0", "a stranger"), Wheel("needy", "1.0", ["acme>=2"]))
    return replica.index("https://private.example/simple").add(acme("1.0", "us"))


def author(rwheel):
    return rwheel.python("import acme; print(acme.by)")


@pytest.mark.parametrize(
    "command",
    [
        SWITCH,
        (*SWITCH, "--index-url", "https://pypi.org/simple"),
        ("install", "-U", "acme"),
        ("install", "--reinstall", "acme==1.0"),
        ("install", "needy"),
        ("install", "needy", "--index-url", "https://pypi.org/simple"),
        ("doctor", "--fix"),
    ],
    ids=" ".join,
)
def test_later_commands_ask_its_own_index(rwheel, replica, private, command):
    rwheel("install", "acme", "--index-url", private.url)
    private.add(acme("2.0", "us"))
    if "doctor" in command:
        (rwheel.venv.site / "acme.py").unlink()
    rwheel(*command, "--refresh")
    assert author(rwheel) == "us"
    assert not replica.requests("pypi.org/simple/acme")


def test_pips_pooled_indexes_do_not_replace_it(rwheel, private, pip):
    rwheel("install", "acme", "--index-url", private.url)
    assert "may be a stranger's" in pip("install", "-U", "acme", "--extra-index-url", private.url).err
    assert author(rwheel) == "us"


def test_the_listing_of_newer_versions_asks_its_own_index(rwheel, private):
    rwheel("install", "acme", "--index-url", private.url)
    assert rwheel("list", "--outdated", "--json").json["packages"] == []


@pytest.mark.parametrize("command", [("install", "-U", "suite", "--refresh"), ("doctor", "--fix")], ids=" ".join)
def test_what_it_newly_needs_is_looked_for_there_first(rwheel, pypi, private, command):
    pypi.add(Wheel("public"))
    private.add(Wheel("suite", "1.0", ["acme", "public"] if "doctor" in command else []))
    rwheel("install", "suite", "--no-deps", "--index-url", private.url)
    private.add(Wheel("suite", "2.0", ["acme", "public"]))
    rwheel(*command)
    assert author(rwheel) == "us" and "public" in rwheel.venv.installed()


@pytest.mark.parametrize("command", [SWITCH, ("doctor", "--fix")], ids=" ".join)
def test_a_strangers_source_archive_is_not_built(rwheel, pypi, private, builds, command):
    pypi.remove("acme")
    pypi.add(Sdist("acme", files=project("acme")))
    rwheel.pip_install(private, "acme==1.0")
    (rwheel.venv.site / "acme.py").unlink()
    assert "may be a stranger's" in rwheel(*command, code=1).err
    assert builds() == []


@pytest.mark.parametrize(("by", "status"), [("a stranger", 1), ("us", 0)])
def test_another_version_needs_the_installed_one_to_be_the_same_project(rwheel, pypi, private, by, status):
    rwheel.pip_install(private, "acme==1.0")
    pypi.add(acme("1.0", by, requires_python=">=4"))
    rwheel(*SWITCH, code=status)
    assert rwheel.venv.installed() == {"acme": "1.0" if status else "99.0"}


def test_a_locks_hash_of_one_wheel_does_not_bind_the_wheel_for_another_python(rwheel, pypi):
    minor = SERIES.partition(".")[2]
    pypi.add(Wheel("fast", tag="cp38-abi3-manylinux_2_17_x86_64"))
    rwheel("lock", "fast", "-o", "pylock.toml")
    rwheel("sync", "pylock.toml")
    pypi.add(Wheel("fast", tag=f"cp3{minor}-cp3{minor}-manylinux_2_17_x86_64"))
    assert f"cp3{minor}" in rwheel(*SWITCH, "--refresh", "--json").urls["fast"]


def test_naming_it_with_another_index_changes_that(rwheel, private):
    rwheel("install", "acme", "--index-url", private.url)
    rwheel("install", "-U", "acme", "--index-url", "https://pypi.org/simple")
    assert rwheel.venv.installed() == {"acme": "99.0"}


def test_an_index_that_does_not_answer_is_no_reason_to_take_a_strangers(rwheel, pypi, private):
    rwheel("install", "acme", "--index-url", private.url)
    before = rwheel.venv.snapshot()
    gone = ("--mirror", "https://private.example/simple=http://127.0.0.1:1/simple", "--retries", "0", "--refresh")
    assert "private.example" in rwheel(*SWITCH, *gone, code=2).err
    assert rwheel.venv.snapshot() == before


def test_a_mirror_or_a_folder_of_pypis_wheels_binds_nothing(rwheel, replica, pypi):
    old = Wheel("lib", "1.0"), Wheel("other", "1.0")
    pypi.add(*old, Wheel("lib", "2.0"), Wheel("other", "2.0"))
    mirror = replica.index("https://mirror.example/simple").add(old[0])
    rwheel("install", "lib", "--index-url", mirror.url)
    rwheel("install", "other", "--no-index", "--find-links", old[1].write(rwheel.cwd / "wheels").parent)
    gone = ("--mirror", "https://mirror.example/simple=http://127.0.0.1:1/simple", "--retries", "0", "--refresh")
    assert rwheel("install", "-U", "lib", "other", "--json", *gone).installs == {"lib": "2.0", "other": "2.0"}


def test_the_refusal_names_a_command_that_works(rwheel, private):
    rwheel("install", "acme", "--no-index", "--find-links", acme("1.0", "us").write(rwheel.cwd / "wheels").parent)
    command = rwheel("install", "needy", code=1).err.partition("run `rwheel ")[2].partition("`")[0]
    rwheel(*command.split())
    assert author(rwheel) == "a stranger"


def test_a_wheel_file_from_pip_is_used_again_or_the_switch_is_refused(rwheel, private):
    file = acme("1.0", "us").write(rwheel.cwd)
    rwheel.pip("install", file)
    rwheel(*SWITCH)
    assert author(rwheel) == "us"
    file.unlink()
    assert "may be a stranger's" in rwheel(*SWITCH, code=1).err
    assert author(rwheel) == "us"


@pytest.mark.parametrize("version", ["1.0", "1.5"])
def test_what_pip_took_from_an_unknown_place_needs_proof(rwheel, private, version):
    private.add(acme("1.5", "us"))
    rwheel.pip_install(private, f"acme=={version}")
    assert "may be a stranger's" in rwheel(*SWITCH, code=1).err
    rwheel(*SWITCH, "--extra-index-url", private.url)
    assert author(rwheel) == "us" and rwheel.venv.installed() == {"acme": version}


def test_doctor_does_not_mend_what_pip_installed_with_a_strangers_files(rwheel, private):
    rwheel.pip_install(private, "acme==1.0")
    (rwheel.venv.site / "acme.py").unlink()
    assert "may be a stranger's" in rwheel("doctor", "--fix", code=1).err
    rwheel("doctor", "--fix", "--extra-index-url", private.url)
    assert author(rwheel) == "us"


def test_a_repair_looks_for_other_versions_where_the_culprit_came_from(rwheel, pypi, private):
    private.add(Wheel("acme", "1.1", files={"acme.py": "by = 'us'; old = 1"}), acme("1.2", "us"))
    pypi.add(Wheel("stale", "1.0", ["acme"], files={"stale.py": "from acme import old"}))
    rwheel("install", "acme", "--index-url", private.url)
    rwheel("install", "stale")
    assert rwheel.venv.installed()["acme"] == "1.1"


@pytest.mark.parametrize("command", [SWITCH, ("doctor", "--fix")], ids=" ".join)
def test_a_hash_is_not_dropped(rwheel, command):
    file = acme("1.0", "us").write(rwheel.cwd / "wheels")
    rwheel.write("r.txt", f"-f wheels\nacme==1.0 --hash=sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}")
    rwheel("install", "-r", "r.txt")
    acme("1.0", "a stranger").write(file.parent)
    (rwheel.venv.site / "acme.py").unlink()
    assert rwheel(*command, "--find-links", "wheels", code=None).code != 0
    assert not rwheel.venv.holds("by = 'a stranger'")


@pytest.mark.parametrize("line", ["-i https://t.example/${TOKEN}/simple\nacme", "https://t.example/${TOKEN}/FILE"])
def test_a_token_is_filled_in_again(rwheel, replica, private, line):
    wheel = acme("1.0", "us")
    index = replica.index("https://t.example/s3cret-t0ken/simple").add(wheel)
    rwheel.write("r.txt", line.replace("FILE", index.file_url(wheel).partition("s3cret-t0ken/")[2]))
    rwheel("install", "-r", "r.txt", env={"TOKEN": "s3cret-t0ken"})
    assert "needs the variable TOKEN" in rwheel(*SWITCH, code=2).err
    rwheel(*SWITCH, "--no-cache", env={"TOKEN": "s3cret-t0ken"})
    assert author(rwheel) == "us"


def test_without_its_token_what_it_lacks_is_not_taken_from_a_stranger(rwheel, replica, private):
    replica.index("https://t.example/s3cret-t0ken/simple").add(acme("1.0", "us"), Wheel("suite", "1.0", ["acme"]))
    rwheel.write("r.txt", "-i https://t.example/${TOKEN}/simple\nsuite")
    rwheel("install", "-r", "r.txt", "--no-deps", env={"TOKEN": "s3cret-t0ken"})
    assert "needs the variable TOKEN" in rwheel("doctor", "--fix", code=None).err
    assert "acme" not in rwheel.venv.installed()


@pytest.mark.parametrize("command", [SWITCH, ("install", "-U", "acme")], ids=" ".join)
def test_an_index_that_is_named_like_one_of_pytorchs_folders_is_a_home_too(rwheel, replica, private, command):
    index = replica.index("https://private.example/whl/cpu").add(acme("1.0", "us"))
    rwheel("install", "acme", "--index-url", index.url)
    rwheel(*command)
    assert author(rwheel) == "us"


def test_a_private_package_beside_a_mirrored_torch_is_not_taken_from_pypi(rwheel, vendors, private):
    copy = Wheel("lib", "1.0")
    vendors.pypi.add(copy, Wheel("lib", "2.0"))
    index = vendors.index("https://private.example/whl/cpu").add(Wheel("torch", "2.10.0+cpu"), acme("1.0", "us"), copy)
    rwheel("install", "torch", "acme", "lib", "--index-url", index.url, "--verify", "off")
    assert author(rwheel) == "us" and rwheel.venv.installed()["lib"] == "2.0"


def test_a_repair_does_not_take_a_strangers_version_of_what_pip_installed(rwheel, pypi, private):
    pypi.add(Wheel("acme", "0.5", files={"acme.py": "by = 'a stranger'; old = 1"}))
    pypi.add(Wheel("stale", "1.0", ["acme"], files={"stale.py": "from acme import old"}))
    rwheel.pip_install(private, "acme==1.0")
    rwheel.rolled_back("stale")


def test_one_shared_module_does_not_make_the_same_project(rwheel, pypi, private):
    for index, by in ((pypi, "a stranger"), (private, "us")):
        index.add(Wheel("twin", files={"twin/__init__.py": f"by = {by!r}", "twin/_version.py": "v = 1"}))
    rwheel.pip_install(private, "twin==1.0")
    assert "may be a stranger's" in rwheel(*SWITCH, code=1).err


def test_a_bare_lock_does_not_pin_a_strangers_file(rwheel, private):
    rwheel.pip_install(private, "acme==1.0")
    assert "may be a stranger's" in rwheel("lock", code=1).err
    rwheel("lock", "--extra-index-url", private.url)
    assert "private.example" in (rwheel.cwd / "pylock.toml").read_text()


def test_a_lock_replaces_another_file_of_its_version(rwheel, private):
    rwheel("lock", "acme", "--index-url", private.url, "-o", "pylock.toml")
    rwheel("install", "acme==1.0")
    rwheel("sync", "pylock.toml")
    assert author(rwheel) == "us"
    assert rwheel("sync", "pylock.toml", "--json").installs == {}


@pytest.mark.parametrize(("by", "status"), [("us", 1), ("a stranger", 0)])
def test_a_wheel_from_a_url_gives_way_only_to_the_same_project(rwheel, private, by, status):
    rwheel("install", acme("1.0", by).write(rwheel.cwd))
    rwheel("install", "needy", code=status)
    assert author(rwheel) == by


def test_one_files_index_is_not_named_for_anothers_packages(rwheel, private):
    rwheel("install", "acme", "--index-url", private.url)
    rwheel.write("a.txt", "-i https://pypi.org/simple\n")
    rwheel.write("b.txt", "acme")
    rwheel("install", "-U", "-r", "a.txt", "acme", "-r", "b.txt")
    assert author(rwheel) == "us"


def test_a_switch_does_not_take_a_strangers_for_what_the_venv_inherits(rwheel, pypi, private):
    pypi.add(Wheel("user", "1.0", ["acme"]))
    rwheel("install", "acme", "--index-url", private.url, "--target", "shared")
    (rwheel.venv.site / "shared.pth").write_text(str(rwheel.cwd / "shared"))
    rwheel("install", "user")
    assert "may be a stranger's" in rwheel(*SWITCH, code=1).err
    rwheel(*SWITCH, "--extra-index-url", private.url)
    assert author(rwheel) == "us"


def test_a_password_without_a_scheme_is_not_shown(rwheel):
    assert "hunter2" not in rwheel("install", "acme", "-i", "me:hunter2@private.example/simple", code=2).err


@pytest.mark.parametrize(("more", "by"), [([], "us"), (["--index-url", "https://pypi.org/simple"], "a stranger")])
def test_an_upgrade_does_not_take_the_namesake_of_a_wheel_from_a_url(rwheel, private, more, by):
    rwheel("install", acme("1.0", "us").write(rwheel.cwd))
    rwheel("install", "-U", "acme", *more)
    assert author(rwheel) == by


def test_a_typed_index_replaces_another_file_of_the_same_version(rwheel, private):
    rwheel("install", "acme==1.0")
    rwheel("install", "acme==1.0", "--index-url", private.url)
    assert author(rwheel) == "us"
    assert rwheel.plan("acme==1.0", "--index-url", private.url).installs == {}


def test_a_typed_mirror_replaces_nothing(rwheel, replica, pypi, private):
    mirror = replica.index("https://mirror.example/simple").add(*pypi.files("acme"))
    rwheel("install", "acme==1.0")
    assert rwheel.plan("acme==1.0", "--index-url", mirror.url).installs == {}


@pytest.mark.parametrize("command", ["doctor --fix", "setup --yes"])
def test_mending_takes_no_stranger_for_a_dependency_that_another_tool_installed(rwheel, pypi, private, command):
    private.add(acme("0.5", "us"))
    rwheel.pip_install(private, "acme==0.5")
    rwheel.pip_install(pypi, "needy==1.0")
    rwheel.write("requirements.txt", "needy\n")
    rwheel(*command.split(), "--python", rwheel.venv.path, code=None)
    assert author(rwheel) == "us"


@pytest.mark.parametrize("command", [SWITCH, ("doctor", "--fix")], ids=" ".join)
def test_what_another_tool_built_is_known_by_its_sdist_beside_other_wheels(rwheel, pypi, builds, command):
    files = project("demo", "1.0")
    code = {path: text for path, text in files.items() if path.startswith("demo")}
    rwheel.pip("install", Wheel("demo", "1.0", files=code).write(rwheel.folder / "built"))
    (rwheel.venv.site / "demo-1.0.dist-info/direct_url.json").unlink()
    old = Wheel("demo", "1.0", files={"demo.py": "print 'for Python 2'"}, tag="cp27-cp27m-win32")
    pypi.add(old, Sdist("demo", "1.0", files=files), Wheel("demo", "2.0"), Wheel("user", requires=["demo>=2"]))
    if "doctor" in command:
        record = rwheel.venv.site / "demo-1.0.dist-info/RECORD"
        record.write_text("".join(it for it in record.read_text().splitlines(True) if "direct_url" not in it))
        rwheel.pip_install(pypi, "user==1.0")
    rwheel(*command)
    assert rwheel.venv.installed()["demo"] == "2.0"


def test_pypi_is_known_in_a_lock_without_its_last_slash(rwheel, replica, pypi):
    pypi.add(Wheel("lib"))
    rwheel("lock", "-r", rwheel.write("requirements.txt", "lib"), "-o", "pylock.toml")
    lock = rwheel.cwd / "pylock.toml"
    lock.write_text(lock.read_text().replace('/simple/"', '/simple"'))
    rwheel("sync", lock)
    other = replica.index("https://mirror.example/simple").add(Wheel("lib", "2.0"))
    rwheel("install", "-U", "lib", env={"RWHEEL_INDEX_URL": other.url})
    assert rwheel.venv.installed() == {"lib": "2.0"}
