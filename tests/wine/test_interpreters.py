import re

from wine_harness import EXE, PYTHON, PYTHON_HOME, WindowsVenv, only_under_wine, windows

from fixtures.replica import Sdist, Wheel, pythons

BASE_PREFIX = "import sys; print(ascii(sys.base_prefix))"
BACKEND = """
import shutil

def build_wheel(folder, config_settings=None, metadata_directory=None):
    import helper
    shutil.copy("built-1.0-py3-none-any.whl", folder)
    return "built-1.0-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = ["helper"]\nbuild-backend = "backend"\nbackend-path = ["."]\n'
VERSION = re.match(r"python-([\d.]+)-", next(PYTHON_HOME.glob("conda-meta/python-3*")).name)[1]
# Holds the folder and a DLL of a Python that runs where it was unpacked, until the file `done` appears.
SCANNER = """
import _winapi, os, sys, time
folder, done = sys.argv[1:]
for path in (folder, os.path.join(folder, "python3.dll")):
    _winapi.CreateFile(path, _winapi.GENERIC_READ, 3, 0, _winapi.OPEN_EXISTING, 0x02000000, 0)
print("holding", flush=True)
for _ in range(1200):
    time.sleep(0 if os.path.exists(done) else 0.1)
"""
MANAGER = """
import os

def main():
    with open("asked", "a") as file:
        print(os.environ.get("PYTHON_MANAGER_AUTOMATIC_INSTALL", "true"), file=file)
    return 1
"""
CLOSED_WINDOW = """
import _winapi, subprocess, sys
browser = "import sys; print(sys.stdin.readline().strip(), flush=True)"
program = f"import os, subprocess, sys, time; subprocess.Popen({[sys.executable, '-c', browser]!r}, close_fds=False)"
program += "; print(os.getpid(), flush=True); time.sleep(120)"
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
run = subprocess.Popen([sys.argv[1], "run", "python", "-c", program], **pipes)
process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(run.stdout.readline()))
run.kill()
assert _winapi.WaitForSingleObject(process, 30000) == _winapi.WAIT_OBJECT_0
print(run.communicate("still open")[0])
"""


def base_of_new_venv(rwheel, *arguments, **how):
    venv = WindowsVenv(rwheel.folder / "new")
    rwheel("venv", venv.path, *arguments, **how)
    return rwheel.run(venv.python, "-c", BASE_PREFIX).out.strip()


def add_source_package(pypi):
    wheel = Wheel("built")
    files = {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, wheel.filename: wheel.read()}
    pypi.add(Wheel("helper"), Sdist("built", files=files))


@only_under_wine
def test_python_is_found_on_the_path(rwheel):
    assert base_of_new_venv(rwheel, env={"WINEPATH": PYTHON_HOME}) == ascii(windows(PYTHON_HOME))


def test_python_is_found_in_the_registry_past_a_stale_entry(rwheel, registry):
    company = r"HKEY_CURRENT_USER\Software\Python\PythonCore"
    registry.add(rf"{company}\3.13\InstallPath", ExecutablePath=r"C:\uninstalled\python.exe")
    registry.add(rf"{company}\3.11\InstallPath", default=PYTHON_HOME)
    assert base_of_new_venv(rwheel, "--python", "3.11") == ascii(windows(PYTHON_HOME))
    assert "3.13" in rwheel("venv", "other", "--python", "3.13", code=2).err


def test_pip_can_list_and_uninstall_what_rwheel_put_in_pythons_own_venv(rwheel, pypi):
    data = {"scripts/plain": "#!python\n", "data/share/a.txt": "", "headers/a.h": ""}
    pypi.add(Wheel("a", scripts={"a": "a:main"}, data=data))
    rwheel.venv = WindowsVenv(rwheel.folder / "standard")
    rwheel.run(PYTHON, "-m", "venv", "--without-pip", rwheel.venv.path)
    before = {path for path in rwheel.venv.path.rglob("*") if path.is_file()}

    rwheel("install", "a", "--python", rwheel.venv.python)
    assert rwheel.pip("freeze").out.split() == ["a==1.0"]
    rwheel.pip("uninstall", "--yes", "a")
    after = {path for path in rwheel.venv.path.rglob("*") if path.is_file()}
    assert {path for path in after if not {".rwheel", ".lock"} & {*path.parts}} == before


def test_a_source_package_is_built(rwheel, pypi):
    add_source_package(pypi)
    rwheel("install", "built")
    assert rwheel.venv.installed() == {"built": "1.0"}


def test_an_embedded_python_takes_wheels_and_source_packages(rwheel, pypi, embedded):
    add_source_package(pypi)
    pypi.add(Wheel("tool", files={"tool.py": "import built\ndef main(): print('ran')"}, scripts={"tool": "tool:main"}))
    rwheel("install", "tool", "built", "--python", embedded)
    assert (embedded.parent / "Lib" / "site-packages" / "tool.py").is_file()
    assert rwheel.run(embedded.parent / "Scripts" / "tool.exe").out.strip() == "ran"


def test_an_embedded_python_that_ignores_site_packages_is_pointed_out(rwheel, pypi, embedded):
    pypi.add(Wheel("a"))
    embedded.with_name("python311._pth").write_text("python311.zip\n.\n#import site\n")
    message = rwheel("install", "a", "--python", embedded, code=2).err
    assert "python311._pth" in message
    assert "import site" in message


def test_a_python_is_installed_while_a_virus_scanner_reads_it(rwheel, replica, embedded):
    done, managed = rwheel.folder / "done", rwheel.folder / "pythons"
    scanner = [windows(PYTHON), "-c", SCANNER]
    (embedded.parent / "Lib").mkdir()
    (embedded.parent / "sitecustomize.py").write_text(
        "import subprocess, sys\n"
        "if '.temp' in sys.prefix:\n"
        f"    command = {scanner!a} + [sys.prefix, {windows(done)!a}]\n"
        "    assert subprocess.Popen(command, stdout=subprocess.PIPE).stdout.readline()\n"
    )
    listing = pythons.publish(replica, {VERSION: pythons.archive_of(embedded.parent, "")}, windows=True)
    rwheel.env.update(UV_PYTHON_DOWNLOADS_JSON_URL=listing, UV_PYTHON_INSTALL_DIR=managed)
    home = managed / f"cpython-{VERSION}-windows-x86_64-none"
    try:
        # Under Wine the scanner keeps the streams open, so they cannot be read to their end.
        install = rwheel.start_program(EXE, "python", "install", "3.11")
        assert install.wait(100) == 0, install.stderr.readline()
        assert list(managed.glob(".temp/*/unpacked/python/python3.dll")), "the scanner held nothing"
    finally:
        done.touch()
    assert {it.name for it in home.iterdir()} == {it.name for it in embedded.parent.iterdir()} | {"BUILD"}
    assert rwheel.run(home / "python.exe", "-V").out.strip() == f"Python {VERSION}"


@only_under_wine
def test_looking_for_a_python_does_not_make_the_install_manager_fetch_one(rwheel, pypi):
    pypi.add(Wheel("manager", files={"manager.py": MANAGER}, scripts={"manager": "manager:main"}))
    rwheel("install", "manager")
    (rwheel.venv.scripts / "manager.exe").rename(rwheel.folder / "python.exe")
    rwheel("python", "list", env={"WINEPATH": rwheel.folder})
    assert set((rwheel.cwd / "asked").read_text().split()) == {"false"}


@only_under_wine
def test_a_range_or_a_missing_patch_release_selects_the_python_that_is_here(rwheel):
    rwheel.env.update(VIRTUAL_ENV=None, WINEPATH=PYTHON_HOME)
    assert base_of_new_venv(rwheel, "--python", ">=3.11,<3.12") == ascii(windows(PYTHON_HOME))
    rwheel.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = []\n')
    (rwheel.cwd / ".python-version").write_text("3.11.1\n", "utf-16", newline="\r\n")
    assert f"taking {VERSION}" in rwheel("sync").err


def test_the_end_of_run_ends_the_program_and_not_the_browser_that_it_started(rwheel):
    assert rwheel.run(PYTHON, "-c", CLOSED_WINDOW, EXE).out.strip() == "still open"
