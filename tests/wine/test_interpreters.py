from wine_harness import PYTHON, PYTHON_HOME, WindowsVenv, only_under_wine, windows

from fixtures.replica import Sdist, Wheel

BASE_PREFIX = "import sys; print(ascii(sys.base_prefix))"
BACKEND = """
import shutil

def build_wheel(folder, config_settings=None, metadata_directory=None):
    import helper
    shutil.copy("built-1.0-py3-none-any.whl", folder)
    return "built-1.0-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = ["helper"]\nbuild-backend = "backend"\nbackend-path = ["."]\n'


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
