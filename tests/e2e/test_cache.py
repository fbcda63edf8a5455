"""The cache gives what the source would give, whatever has happened to it and whoever else is using it."""

import pytest
from harness import Venv
from projects import commit_all, project, write_project

from fixtures.replica import Sdist, Style, Wheel


def demo(text):
    return Wheel("demo", files={"demo.py": f"print({text!r})\n"})


def install_anew(rwheel, name, *arguments):
    """What `import demo` prints in a new environment."""
    venv = Venv(rwheel.folder / name).create()
    rwheel("install", "--python", venv.python, "demo", *arguments)
    return rwheel.run(venv.python, "-c", "import demo").out.strip()


def test_a_wheel_with_a_hash_is_not_asked_for_again(rwheel, replica, pypi):
    pypi.add(demo("one"))
    install_anew(rwheel, "a")
    replica.log.clear()
    assert install_anew(rwheel, "b") == "one"
    assert replica.requests(".whl") == []


@pytest.mark.parametrize("etags", [True, False])
def test_a_wheel_without_a_hash_is_reused_only_while_the_server_vouches_for_it(rwheel, replica, pypi, etags):
    pypi.style = Style(hashes=False, sidecars=False, etags=etags)
    pypi.add(demo("one"))
    install_anew(rwheel, "a")
    replica.log.clear()
    assert install_anew(rwheel, "b") == "one"
    assert [request.status for request in replica.requests(".whl")] == [304 if etags else 206]
    pypi.add(demo("two"))
    assert install_anew(rwheel, "c") == "two"


@pytest.mark.parametrize("hashes", [True, False])
def test_one_file_name_on_two_indexes_is_two_wheels(rwheel, replica, hashes):
    for name in ("one", "two"):
        replica.index(f"https://{name}.example/", Style(hashes=hashes, sidecars=False)).add(demo(name))
    for venv, name in enumerate(["one", "two", "one"]):
        assert install_anew(rwheel, str(venv), "-i", f"https://{name}.example/") == name


def test_an_edit_in_one_environment_reaches_no_later_one(rwheel, pypi):
    pypi.add(demo("one"))
    rwheel("install", "demo")
    with (rwheel.venv.site / "demo.py").open("a") as file:
        file.write("print('edited')\n")
    assert install_anew(rwheel, "b") == "one"
    rwheel("install", "--reinstall", "demo")
    assert rwheel.python("import demo") == "one"


DAMAGE = {
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "lost": lambda content: None,
}


def damage(cache, pattern, how):
    files = [path for path in cache.glob(pattern) if path.is_file()]
    assert files
    for path in files:
        content = DAMAGE[how](path.read_bytes())
        path.unlink()
        if content is not None:
            path.write_bytes(content)


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize(
    "pattern",
    [
        "**/*",
        *(f"wheels-v*/*/{part}" for part in ("manifest", "tree/**/*", "side/**/*.pyc", "side/*/manifest")),
        *(f"{bucket}-v*/**/*" for bucket in ("responses", "origins", "interpreters")),
    ],
)
def test_damage_to_the_cache_costs_only_a_download(rwheel, pypi, pattern, how):
    pypi.style = Style(hashes=False, cache_control="max-age=600")
    pypi.add(demo("one"))
    install_anew(rwheel, "a")
    damage(rwheel.cache, pattern, how)
    assert install_anew(rwheel, "b") == "one"


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_damage_to_what_was_built_costs_only_a_build(rwheel, pypi, builds, source, how):
    needs = [f"dependency-{number}" for number in range(4)]
    files = project("demo", requires=needs, code="import dependency_3\nprint('built')")
    pypi.add(*map(Wheel, needs))
    pypi.add(Sdist("demo", files=files, headers=["Dynamic: Requires-Dist"]))
    arguments = [f"git+{commit_all(rwheel, files).as_uri()}"] if source == "git" else []
    install_anew(rwheel, "a", *arguments)

    damage(rwheel.cache, "builds-v*/**/*", how)
    damage(rwheel.cache, "git-v*/*/objects/**/*" if source == "git" else "files-v*/**/*", how)
    assert install_anew(rwheel, "b", *arguments) == "built"


@pytest.mark.parametrize("how", DAMAGE)
def test_damage_to_a_remembered_request_costs_only_solving_it(rwheel, pypi, how):
    pypi.add(demo("one"))
    for _ in range(2):
        rwheel("install", "demo")
    damage(rwheel.cache, "settled-v*/*", how)
    assert rwheel("install", "demo", "--json").installs == {}


def test_damage_to_the_repacked_rocm_costs_nothing(rwheel, vendors):
    rwheel("install", "torch", "--gpu", "gfx1151", "--verify", "off")
    before = rwheel.venv.installed()
    damage(rwheel.cache, "repacked-v*/**/*", "cut")
    rwheel("install", "torch", "--gpu", "gfx1151", "--verify", "off", "--reinstall")
    assert rwheel.venv.installed() == before


def test_cleaning_leaves_environments_whole(rwheel, replica, pypi):
    pypi.add(demo("one"))
    rwheel("install", "demo")
    rwheel("cache", "clean")
    assert rwheel.python("import demo") == "one"
    replica.log.clear()
    assert install_anew(rwheel, "b") == "one"
    assert replica.requests(".whl")


def test_eight_processes_and_a_prune_share_a_cache_and_one_download(rwheel, replica, pypi):
    files = {f"demo/m{number}.py": f"value = {number}\n" for number in range(200)}
    pypi.add(Wheel("demo", files=files), Wheel("other"))
    venvs = [Venv(rwheel.folder / f"v{number}").create() for number in range(7)]
    jobs = [(venv, "demo") for venv in venvs] + [(venvs[0], "other")]
    installs = [rwheel.start("install", "--verify", "off", "--python", venv.python, name) for venv, name in jobs]
    while any(process.poll() is None for process in installs):
        rwheel("cache", "prune")

    errors = [process.communicate()[1] for process in installs]
    assert [process.returncode for process in installs] == [0] * 8, errors
    assert all((venv.site / path).read_text() == text for venv in venvs for path, text in files.items())
    assert venvs[0].installed() == {"demo": "1.0", "other": "1.0"}
    assert len(replica.wheel_requests("demo-1.0")) == 1


@pytest.mark.parametrize("command", ["prune", "clean"])
@pytest.mark.parametrize("used", [True, False], ids=["used", "never-used"])
def test_upkeep_removes_only_what_rwheel_wrote(rwheel, pypi, command, used):
    names = ["stable-diffusion-v1/model.ckpt", "wheels-v2/a.whl", "wheels-v1/mine.whl", "tmp/notes.txt", "readme"]
    own = [rwheel.write(f"models/{name}", name) for name in names]
    pypi.add(demo("one"))
    if used:
        rwheel("install", "demo", "--cache-dir", "models")
    rwheel("cache", command, "--cache-dir", "models")
    assert [path.read_text() for path in own] == names
    assert bool(list(rwheel.cwd.glob("models/**/demo.py"))) == (used and command == "prune")


@pytest.mark.parametrize("editable", [[], ["-e"]], ids=["folder", "editable"])
def test_a_folder_that_keeps_changing_does_not_fill_the_cache(rwheel, builds, editable):
    sizes = []
    for number in range(3):
        folder = write_project(rwheel, "demo", project("demo", f"1.{number}", code=f"value = {10**number}"))
        rwheel("install", *editable, folder)
        assert rwheel.python("import demo; print(demo.value)") == str(10**number)
        sizes.append(len(list(rwheel.cache.glob("wheels-v*/*"))))
    assert len(set(sizes)) == 1


def test_a_cache_that_cannot_be_written_does_not_stop_commands_that_fetch_nothing(rwheel, pypi):
    pypi.add(demo("one"), Wheel("other"))
    rwheel("install", "demo", "other")
    # Nothing can be made below a file, not even by root.
    rwheel.env["RWHEEL_CACHE_DIR"] = rwheel.write("file", "") / "cache"
    assert "demo" in rwheel("list").out
    rwheel("uninstall", "demo")
    rwheel("undo")
    assert rwheel.venv.installed() == {"demo": "1.0", "other": "1.0"}


def test_a_wheel_is_published_though_nothing_of_it_can_be_renamed(rwheel, replica, pypi, small_disk):
    """So it is across file systems, and on Windows for as long as a virus scanner has the files open."""
    pypi.add(demo("one"))
    rwheel.cache.mkdir()
    (rwheel.cache / "wheels-v1").symlink_to(small_disk)
    assert install_anew(rwheel, "a") == "one"
    replica.log.clear()
    assert install_anew(rwheel, "b") == "one"
    assert replica.requests(".whl") == []
