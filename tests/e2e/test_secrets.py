"""What came from a variable is stored and shown as that variable, and signatures are not shown at all."""

import pytest
from harness import Venv
from projects import commit_all, project, serve_repository

from fixtures.replica import Wheel

TOKEN = "s3cr3tT0k3n"
WHEEL = "demo-1.0-py3-none-any.whl"
LINES = {
    "path": f"demo @ https://files.example/${{TOKEN}}/{WHEEL}",
    "query": f"demo @ https://files.example/{WHEEL}?token=${{TOKEN}}",
    "index": "--index-url https://index.example/${TOKEN}/simple\ndemo",
    "git": "demo @ git+https://git.example/${TOKEN}/demo",
    "editable": "-e git+https://git.example/${TOKEN}/demo#egg=demo",
}


def files_with(secret, *folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if secret.encode() in path.read_bytes()]


@pytest.fixture
def private(rwheel, replica, builds):
    replica.serve(f"https://files.example/{TOKEN}/{WHEEL}", Wheel("demo"))
    replica.serve(f"https://files.example/{WHEEL}", Wheel("demo"))
    replica.index(f"https://index.example/{TOKEN}/simple").add(Wheel("demo"))
    serve_repository(rwheel, f"https://git.example/{TOKEN}/demo", commit_all(rwheel, project("demo")))
    rwheel.env["TOKEN"] = TOKEN


@pytest.mark.parametrize("line", LINES)
def test_a_token_is_neither_stored_nor_shown(rwheel, private, line):
    rwheel.write("requirements.txt", LINES[line])
    commands = ["install -r requirements.txt", "freeze", "why demo", "show demo", "history -v", "doctor"]
    commands += [f"lock -r requirements.txt -o {name}" for name in ("pylock.toml", "pins.txt")]
    for command in commands:
        for form in ("-v", "--json"):
            result = rwheel(*command.split(), form, "--log", "log.txt")
            assert TOKEN not in result.out + result.err
    assert rwheel.venv.installed() == {"demo": "1.0"}
    assert files_with(TOKEN, rwheel.venv.path, rwheel.cwd, rwheel.cache) == []


@pytest.mark.parametrize("lock", ["pylock.toml", "pins.txt"])
@pytest.mark.parametrize("line", LINES)
def test_a_lock_that_names_the_variable_installs_with_it(rwheel, private, line, lock):
    rwheel("lock", "-r", rwheel.write("requirements.txt", LINES[line]), "-o", lock)
    assert "${TOKEN}" in (rwheel.cwd / lock).read_text()
    other = Venv(rwheel.folder / "other").create()
    sync = ("sync", lock, "--python", other.path, "--no-cache")
    if lock == "pylock.toml":
        assert "needs the variable TOKEN" in rwheel(*sync, env={"TOKEN": None}, code=2).err
    rwheel(*sync)
    assert other.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("line", ["path", "query"])
def test_a_url_with_a_token_is_known_again(rwheel, replica, private, line):
    install = ("install", "-r", rwheel.write("requirements.txt", LINES[line]), "--json")
    rwheel(*install)
    replica.log.clear()
    assert rwheel(*install).installs == {}
    assert replica.log == []


@pytest.mark.parametrize("status", [0, 403, 500])
def test_a_signed_query_stays_out_of_messages_and_logs(rwheel, replica, status):
    url = replica.serve(f"https://files.example/{WHEEL}", Wheel("demo")) + f"?X-Amz-Signature={TOKEN}"
    replica.inject(WHEEL, status=status)
    result = rwheel("install", url, "-v", "--json", "--log", "log.txt", "--retries", 1, code=None)
    assert (result.code == 0) == (status == 0)
    assert TOKEN not in result.out + result.err + rwheel("history", "-v").out
    assert files_with(TOKEN, rwheel.cwd, rwheel.venv.path / ".rwheel") == []
