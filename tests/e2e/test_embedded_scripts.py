"""The Python files in src/ work on each interpreter in RWHEEL_TEST_PYTHONS, which scripts/test-pythons sets."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from comfyui import write_comfyui, write_node
from drift import package
from harness import ROOT, Venv
from projects import project, write_project

from fixtures.replica import Wheel, stubs


@pytest.fixture(params=os.environ.get("RWHEEL_TEST_PYTHONS", sys.executable).split(os.pathsep))
def python(request):
    return Path(request.param).resolve()


@pytest.fixture(autouse=True)
def venv(rwheel, python):
    rwheel.venv = Venv(rwheel.cwd / "venv")
    rwheel("venv", rwheel.venv.path, "--python", python)
    rwheel.venv.site = next(rwheel.venv.path.glob("lib/python*/site-packages"))
    rwheel.env["VIRTUAL_ENV"] = rwheel.venv.path
    return rwheel.venv


def test_each_one_compiles(rwheel, python):
    source = "import sys\nfor file in sys.argv[1:]: compile(open(file, 'rb').read(), file, 'exec'); print(file)"
    assert "check.py" in rwheel.run(python, "-Werror", "-c", source, *ROOT.glob("src/**/*.py")).out


@pytest.mark.parametrize("has_fork", [True, False], ids=["fork", "no-fork"])
def test_imports_are_checked_traced_and_repaired(rwheel, pypi, venv, has_fork):
    if not has_fork:
        (venv.site / "no-fork.pth").write_text("import os; vars(os).pop('fork', None)\n")
    loads = rwheel.folder / "loads"
    metadata = "import importlib.metadata as m; m.entry_points(); m.version('lib')"
    pypi.add(package("torch", "1", f"open({str(loads)!r}, 'a').write('x')"))
    pypi.add(package("lib", "1", "old = 1", files={"lib/sub.py": ""}), package("lib", "2", at=50))
    pypi.add(package("aaa", "1", f"import torch, lib.sub\n{metadata}", ["torch", "lib"]))
    pypi.add(package("writer", "1", "import torch; open(__path__[0] + '/seed', 'w')", ["torch"]))
    pypi.add(package("zzz", "1", "import torch, lib; lib.sub", ["torch", "lib"]))
    assert "Verified 3 imports" in rwheel("install", "aaa", "lib==1").err
    assert loads.read_text() == "x"
    assert "warning" not in rwheel("install", "aaa", "writer", "--reinstall-package", "aaa").err
    assert not (venv.site / "writer" / "seed").exists()

    assert "has no attribute 'sub'" in rwheel.rolled_back("aaa", "zzz", "--reinstall", "--no-repair")
    assert "aaa 1 no longer imports" in rwheel.rolled_back("lib==2", "--no-repair")
    rwheel("uninstall", "aaa", "lib")
    pypi.add(package("app", "1", "import lib; lib.old", ["lib"], at=1))
    assert "needs old" in rwheel("install", "app").err
    assert venv.installed()["lib"] == "1"


@pytest.mark.parametrize("module", ["email", "typing", "concurrent.futures", "asyncio"])
def test_a_hidden_standard_module_brings_what_a_fresh_one_does(rwheel, python, module):
    start = f"import sys; sys.path.append({str(ROOT / 'src/env/verify')!r}); import check_standard\n"
    end = (
        f"import {module}\n"
        + "print([(it, sorted({*vars(sys.modules[it])} - {'__file__'})) for it in sorted(sys.modules)])"
    )
    hide = "sys.meta_path.insert(0, check_standard.StandardModules())\n"
    fresh, hidden = (rwheel.run(python, "-IBc", start + it + end).out for it in ("", hide))
    assert hidden.split("), ") == fresh.split("), ")


def test_bytecode_is_compiled_beside_an_import(rwheel, pypi):
    wait = "import glob, time\nwhile not glob.glob(__path__[0] + '/__pycache__/part29.*.pyc'): time.sleep(0.02)\n"
    first = wait + "".join(f"from . import part{number}\n" for number in range(30))
    pypi.add(package("demo", "1", first, files={f"demo/part{number}.py": "" for number in range(30)}))
    assert "warning" not in rwheel("install", "demo").err


def test_the_gpu_is_checked_and_its_mask_follows_the_hardware(rwheel):
    rwheel.use_machine("igpu-and-rx-9060-xt", "gfx1036,gfx1200")
    torch = Wheel("torch", "2.9.1+rocm6.4", files=stubs.torch("2.9.1+rocm6.4", "rocm6.4", []))
    assert "and the GPU" in rwheel("install", torch.write(rwheel.cwd)).err
    program = "import os, torch; print(os.environ['HIP_VISIBLE_DEVICES'])"
    assert rwheel.python(program) == "1"
    rwheel.use_machine("two-radeons", "gfx1200,gfx1036")
    assert rwheel.python(program) == "0"


def test_a_source_is_built_through_the_shim(rwheel, builds, pip):
    pip("install", write_project(rwheel, "demo", project("demo")))
    assert "wheel demo" in builds()
    assert pip("freeze").out.startswith("demo")


def test_what_a_plug_in_imports_is_read(rwheel, pypi, venv):
    pypi.add(package("hub", "1", "old = 1"), package("hub", "2", at=50))
    write_comfyui(rwheel.cwd, "", "")
    write_node(rwheel.cwd, "node", "hub\n", "import json\nfrom hub import old\n")
    rwheel("setup", "--yes")
    assert venv.installed()["hub"] == "1"


def test_what_stops_a_program_is_read(rwheel, pypi, venv):
    pypi.add(package("lib", "1", "def load(fast): pass"), package("lib", "2", "def load(): pass", at=50))
    rwheel("install", "lib")
    rwheel.write("main.py", "import lib\nlib.load(fast=True)\n")
    assert "`load` takes no `fast`" in rwheel("run", "--yes", "main.py").err
    assert venv.installed() == {"lib": "1"}


def test_a_setup_script_is_read_without_being_run(rwheel, pypi):
    pypi.add(package("lib", "1"))
    rwheel.write("setup.py", "from setuptools import setup\nneeds = ['lib']\nsetup(install_requires=needs)\n")
    assert "lib" in rwheel("setup", "--dry-run", "-v", code=1).out


def test_a_downloaded_python_is_relocated(rwheel, python):
    """Not through the program, which would need an archive of the whole installation."""
    ask = "import sysconfig; print(sysconfig.get_path('stdlib'))"
    library = Path(subprocess.check_output([python, "-c", ask], text=True).strip())
    copy = rwheel.folder / "python" / "bin" / "python3"
    own = copy.parents[1] / "lib" / library.name
    own.mkdir(parents=True)
    copy.parent.mkdir()
    shutil.copy(python, copy)
    for entry in [*library.iterdir(), *library.parent.glob("libpython*")]:
        if entry.name.startswith("_sysconfigdata_"):
            (own / entry.name).write_text(f"{entry.read_text()}\nbuild_time_vars['prefix'] = '/install'\n")
        elif entry.name not in ("site-packages", "EXTERNALLY-MANAGED", "__pycache__"):
            ((own if entry.parent == library else own.parent) / entry.name).symlink_to(entry)
    rwheel.run(copy, "-IB", "-", "/new/home", input=(ROOT / "src/env/python/relocate.py").read_text())
    assert all("'prefix': '/new/home'" in file.read_text() for file in own.glob("_sysconfigdata_*.py"))
    assert (own / "EXTERNALLY-MANAGED").exists()
