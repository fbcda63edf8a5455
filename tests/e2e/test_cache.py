"""The cache gives what the source would give, whatever has happened to it and whoever else is using it."""

import pytest
from harness import Venv

from fixtures.replica import Style, Wheel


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


def test_damage_to_every_file_of_the_cache_costs_only_a_download(rwheel, pypi):
    pypi.style.cache_control = "max-age=600"
    pypi.add(demo("one"))
    install_anew(rwheel, "a")
    for path in [path for path in rwheel.cache.rglob("*") if path.is_file()]:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert install_anew(rwheel, "b") == "one"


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
    assert len([request for request in replica.requests("demo-1.0") if request.url.endswith(".whl")]) == 1
