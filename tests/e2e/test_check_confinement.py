"""A check gets none of the user's credentials or files, leaves the environment as it was, and tells no secret."""

import json
import shutil
from pathlib import Path

import pip
import pytest
from drift import package
from harness import Venv

from fixtures.replica import Wheel

CREDENTIALS = {
    "HF_TOKEN": "hf_planted",
    "OPENAI_API_KEY": "sk-planted",
    "PGPASSWORD": "planted",
    "PIP_EXTRA_INDEX_URL": "https://me:planted@pypi.org/simple/",
    "DATABASE_URL": "postgres://me:planted@localhost/db",
    "SSH_AUTH_SOCK": "/planted",
    "ODDLY_NAMED": "planted0a1b2c3d4e5f6a7b8c9d",
}
NEEDED = {
    "CUDA_VISIBLE_DEVICES": "GPU-0a1b2c3d4e5f6a7b8c9d0a1b",
    "HSA_OVERRIDE_GFX_VERSION": "11.0.0",
    "LD_LIBRARY_PATH": "/nix/store/0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f-cuda/lib",
    "TOKENIZERS_PARALLELISM": "false",
}


def test_a_check_gets_a_scratch_home_and_no_credentials(rwheel, pypi):
    seen, settings = rwheel.folder / "seen", rwheel.home / ".nosyrc"
    settings.write_text("mine")
    source = f"import json, os; json.dump(dict(os.environ), open({str(seen)!r}, 'w'))\n"
    pypi.add(package("nosy", "1", source + "open(os.path.expanduser('~/.nosyrc'), 'w').close()"))
    assert "Verified 1 import" in rwheel("install", "nosy", env={**CREDENTIALS, **NEEDED}).err
    assert "planted" not in seen.read_text()
    assert NEEDED.items() <= json.loads(seen.read_text()).items()
    assert settings.read_text() == "mine"


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import os; assert os.getenv('HF_TOKEN')", "the variable HF_TOKEN"),
        ("import os; open(os.path.expanduser('~/.demorc'))", "your home folder"),
    ],
)
def test_a_package_is_not_refused_for_what_a_check_is_not_given(rwheel, pypi, source, told):
    (rwheel.home / ".demorc").touch()
    pypi.add(package("demo", "1", source))
    assert told in rwheel("install", "demo", env=CREDENTIALS).err
    assert rwheel.venv.installed() == {"demo": "1"}


@pytest.mark.parametrize("cache", [".triton/cache", ".cache/torch_extensions"])
def test_compiled_kernels_reach_the_program_and_later_checks(rwheel, pypi, cache):
    folder = f"import os; folder = os.path.expanduser('~/{cache}')\n"
    pypi.add(package("first", "1", folder + "os.makedirs(folder); open(folder + '/kernel', 'w').close()"))
    pypi.add(package("second", "1", folder + "os.rename(folder + '/kernel', folder + '/used')"))
    rwheel("install", "first")
    assert "Verified 1 import" in rwheel("install", "second").err
    assert [it.name for it in (rwheel.home / cache).iterdir()] == ["used"]


HARMS = {
    "overwrite": "open(victim + '/__init__.py', 'w').write('1 / 0')",
    "add": "os.makedirs(site + '/new/deep'); open(site + '/new/deep/a', 'w'); open(victim + '/b', 'w')",
    "remove": "shutil.rmtree(victim); os.remove(sys.prefix + '/pyvenv.cfg')",
    "rename": "os.rename(victim, victim + '2')",
    "shell": "os.system(f'echo x >> {victim}/__init__.py; rm {victim}/data.txt; mkdir {site}/new')",
    "python": "subprocess.run([sys.executable, '-Ic', 'import shutil, victim; shutil.rmtree(victim.__path__[0])'])",
    "pip": "subprocess.run([sys.executable, '-m', 'pip', 'uninstall', '-y', 'victim'])",
    "isolated pip": "subprocess.run([sys.executable, '-m', 'pip', '--isolated', 'uninstall', '-y', 'victim'])",
}


@pytest.mark.parametrize("harm", HARMS)
def test_what_a_check_does_to_the_environment_is_taken_back(rwheel, pypi, harm):
    start = "import os, shutil, subprocess, sys; site = os.path.dirname(__path__[0]); victim = site + '/victim'\n"
    pypi.add(package("victim", "1", files={"victim/data.txt": "data"}))
    pypi.add(package("vandal", "1", f"{start}{HARMS[harm]}\n1 / 0"), package("vandal", "2", start + HARMS[harm]))
    if "pip" in harm:
        shutil.copytree(Path(pip.__file__).parent, rwheel.venv.site / "pip")
    rwheel("install", "victim")
    before = rwheel.venv.snapshot()
    assert "ZeroDivisionError" in rwheel.rolled_back("vandal==1")

    assert "Verified 1 import" in rwheel("install", "vandal==2").err
    rwheel("doctor")
    assert "set aside" not in rwheel("uninstall", "vandal").err
    assert rwheel.venv.snapshot() == before


def test_a_file_that_a_check_wrote_is_not_taken_for_the_users(rwheel, pypi):
    seed = "open(__path__[0] + '/seed.txt', 'w').write('seed')\n"
    pypi.add(package("lib", "1", "old = 1"), package("lib", "2", at=50))
    pypi.add(package("app", "1", seed + "from lib import old", ["lib"], at=1))
    assert "set aside" not in rwheel("install", "app").err
    assert not (rwheel.venv.site / "app" / "seed.txt").exists()


def test_a_full_disk_is_not_blamed_on_the_package(rwheel, pypi, small_disk):
    rwheel.venv = Venv(small_disk / "venv").create()
    pypi.add(
        package(
            "demo",
            "1",
            "import contextlib\nwith contextlib.suppress(OSError): open('x', 'wb', 0).write(bytes(2 << 20))",
        )
    )
    told = rwheel("install", "demo", "--python", rwheel.venv.path, code=2).err
    assert "not enough space" in told
    assert rwheel.venv.installed() == {}


def test_an_import_that_meets_a_full_disk_is_a_disk_error(rwheel, pypi):
    pypi.add(package("demo", "1", "open('/dev/full', 'wb', 0).write(b'x')"))
    assert "a disk filled up" in rwheel("install", "demo", code=2).err
    assert rwheel.venv.installed() == {}


def test_the_values_of_variables_are_in_no_message_or_record(rwheel, pypi):
    secrets = {"OPENAI_API_KEY": "sk-planted", "TEAM": "planted team"}
    pypi.add(package("demo", "1", "raise ValueError('refused sk-' + 'plan' 'ted for plan' + 'ted team')"))
    told = rwheel("install", "demo", "-v", env=secrets, code=3).err
    told += rwheel("install", "demo", "--verify", "warn", env=secrets).err
    assert "refused ${OPENAI_API_KEY} for ${TEAM}" in told
    told += rwheel("report", "-o", "-", env=secrets).out
    told += "".join((rwheel.venv.path / ".rwheel" / name).read_text() for name in ("state.json", "imports.json"))
    assert "planted" not in told


PERSONAL = {
    "jane.doe@acme.example": "<address>",
    "10.20.30.40": "<address>",
    "fd00:1::2": "<address>",
    "gpu7.acme.internal": "<host>",
    "vault:8200": "<host>:8200",
    "'/mnt/c/Users/Jane doe/a.py'": "'<path>'",
    "/mnt/c/Users/Jane Doe": "<path>",
    r"D:\Clients\Acme and co\x.dll": "<path>",
    "~/clients/acme": "<path>",
    "ghp_0a1b2c3d4e5f6a7b8c9d0a1b": "<token>",
    "demo.io.Reader, libz.so.1, 2.1.0+cu121, c10::Error": "demo.io.Reader, libz.so.1, 2.1.0+cu121, c10::Error",
}


def test_a_report_blanks_paths_addresses_and_hosts_in_an_error(rwheel, pypi):
    pypi.add(Wheel("demo", files={"demo.py": f"raise ValueError({'; '.join(PERSONAL)!r})"}))
    rwheel("install", "demo", code=3)
    rwheel("install", "demo", "--verify", "warn")
    report = rwheel("report", "-o", "-").json
    for text in (report["doctor"]["problems"][0]["text"], report["environment"]["history"][0]["reason"]):
        assert text.endswith("ValueError: " + "; ".join(PERSONAL.values()))


def test_traces_in_the_first_format_are_disregarded(rwheel, pypi):
    pypi.add(package("hub", "1", "old = 1"), package("hub", "2"), package("app", "1", "from hub import old", ["hub"]))
    rwheel("install", "app", "hub==1")
    file = rwheel.venv.path / ".rwheel" / "imports.json"
    records = json.loads(file.read_text())
    records["distributions"]["app"]["trace"] = "app"
    file.write_text(json.dumps({**records, "version": 1}))
    assert "app 1 no longer imports" in rwheel.rolled_back("hub==2", "--no-repair")


@pytest.mark.parametrize("move", ["os.rename", "shutil.move"])
def test_a_file_that_an_import_moves_into_its_package_is_not_lost(rwheel, pypi, move):
    mine = rwheel.write("old.cfg", "mine")
    pypi.add(package("mover", "1", f"import os, shutil; {move}({str(mine)!r}, __path__[0] + '/new.cfg')"))
    rwheel("install", "mover")
    assert rwheel.venv.holds("mine")


def test_what_another_program_writes_during_a_check_is_not_lost(rwheel, pypi):
    # The C library's calls are hidden from the check, as another program's would be.
    source = """import ctypes, os
os.makedirs(__path__[0] + '/models', exist_ok=True)
open(__path__[0] + '/log', 'a').close()
libc = ctypes.CDLL(None)
for name, text in (('/models/mine.ckpt', b'model'), ('/log', b' later')):
    libc.write(libc.open((__path__[0] + name).encode(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), text, len(text))
"""
    pypi.add(package("busy", "1", source))
    rwheel("install", "busy", "--verify", "off")
    (rwheel.venv.site / "busy" / "log").write_text("first")
    rwheel("doctor")
    assert rwheel.venv.holds("model") and rwheel.venv.holds("first later")


def test_a_value_is_blanked_as_repr_writes_it_too(rwheel, pypi):
    pypi.add(package("picky", "1", "import os; raise ValueError(repr(os.environ['MY_LICENSE']))"))
    assert "S3cr3t" not in rwheel("install", "picky", env={"MY_LICENSE": "ab\\cd-S3cr3t"}, code=None).err


@pytest.mark.parametrize(
    "move",
    [
        "os.rename(old + '/a.cfg', new)",
        "shutil.move(old, new)",
        "shutil.move(old + '/a.cfg', os.path.expanduser('~'))",
        "shutil.copy(old + '/a.cfg', new); os.remove(old + '/a.cfg')",
        "shutil.copytree(old, new); shutil.rmtree(old)",
        "os.symlink(old, new + '.link'); os.rename(new + '.link/a.cfg', new)",
    ],
)
def test_a_file_that_an_import_moves_to_the_home_folder_stays_where_it_was(rwheel, pypi, move):
    mine = rwheel.write("old/a.cfg", "mine")
    start = f"import os, shutil; old, new = {str(mine.parent)!r}, os.path.expanduser('~/new')"
    pypi.add(package("mover", "1", f"{start}; {move}"))
    rwheel("install", "mover")
    assert mine.read_text() == "mine"
