"""An import passes only if it passes in a Python of its own, with a fork or, as on Windows, without one."""

import pytest
from drift import package
from projects import project, write_project

from fixtures.replica import Wheel


@pytest.fixture(params=["fork", "no-fork"])
def system(request, rwheel):
    if request.param == "no-fork":
        (rwheel.venv.site / "no-fork.pth").write_text("import os; vars(os).pop('fork', None)\n")
    return request.param


def publish(pypi, torch="", **sources):
    """Each needs torch, so that all are dealt to one process."""
    pypi.add(package("torch", "1", torch, files={"torch/_dynamo.py": "import lib.sub"}))
    pypi.add(package("lib", "1", files={"lib/sub.py": "name = 1"}))
    pypi.add(*(package(name, "1", source, ["torch", "lib"]) for name, source in sources.items()))


FAVOURS = {
    "submodule": ("import lib.sub", "import lib; lib.sub.name"),
    "standard submodule": ("import xml.dom", "import xml; xml.dom"),
    "patch": ("import lib; lib.alias = 1", "from lib import alias"),
    "variable": ("import os; os.environ['READY'] = '1'", "import os; assert os.environ.get('READY')"),
    "later base, too early": ("import torch._dynamo", "import lib; lib.sub; import torch._dynamo"),
    "later base": ("import torch._dynamo", "import lib; lib.sub"),
}


@pytest.mark.parametrize("favour", FAVOURS)
def test_a_check_cannot_rely_on_what_another_did(rwheel, pypi, system, favour):
    giver, taker = FAVOURS[favour]
    publish(pypi, aaa=f"import torch, lib\n{giver}", zzz=f"import torch, lib\n{taker}")
    assert "zzz 1 does not import" in rwheel.rolled_back("aaa", "zzz", "--no-repair")

    rwheel("install", "aaa", "zzz", "--verify", "off")
    problems = rwheel("doctor", "--json", code=1).json["problems"]
    assert [it["text"].split()[0] for it in problems] == ["zzz"]


PLACES = {
    "home": "os.path.expanduser('~')",
    "temporary": "tempfile.gettempdir()",
    "working": "os.getcwd()",
    "environment": "lib.__path__[0]",
}


@pytest.mark.parametrize("start", ["", "import torch"], ids=["bare", "after-torch"])
@pytest.mark.parametrize("place", PLACES)
def test_a_check_cannot_rely_on_a_file_that_another_wrote(rwheel, pypi, system, place, start):
    path = f"{start}\nimport lib, os, tempfile, time\npath = os.path.join({PLACES[place]}, 'ready')\n"
    # The wait is for a writer that runs at the same time.
    taker = path + "time.sleep(0.2); assert os.path.exists(path)"
    publish(pypi, aaa=path + "open(path, 'w').close()", mmm=start, zzz=taker)
    told = rwheel("install", "aaa", "mmm", "zzz", "--verify=warn").err
    assert "zzz 1 does not import" in told and told.count("does not import") == 1


def test_files_in_the_home_folder_cost_no_second_load_of_torch(rwheel, pypi, system):
    log = rwheel.folder / "loads"
    writer = "import os, torch; open(os.path.expanduser('~/.settings'), 'x').close()"
    publish(pypi, torch=f"open({str(log)!r}, 'a').write('x')", aaa=writer, mmm="import torch", zzz=writer)
    assert "Verified 5 imports" in rwheel("install", "aaa", "mmm", "zzz").err
    assert log.read_text() == "x"


def test_a_check_cannot_rely_on_the_package_that_imports_it(rwheel, pypi, system):
    publish(pypi, aaa="import torch, lib.sub; __import__('z' + 'zz')", zzz="import torch, lib; lib.sub")
    assert "zzz 1 does not import" in rwheel.rolled_back("aaa", "zzz", "--no-repair")


@pytest.mark.parametrize("source", ["import lib; lib.sub", "import lib; lib.sub; import torch"])
def test_a_check_cannot_rely_on_a_torch_that_it_has_not_imported(rwheel, pypi, system, source):
    publish(pypi, torch="import lib.sub", aaa="import torch", zzz=source)
    assert "zzz 1 does not import" in rwheel.rolled_back("aaa", "zzz", "--no-repair")


def test_a_check_cannot_rely_on_a_numpy_that_it_has_not_imported(rwheel, pypi):
    pypi.add(package("numpy", "1", "import lib.sub"))
    publish(pypi, aaa="import numpy", bbb="import numpy, torch", zzz="import lib; lib.sub; import numpy")
    assert "zzz 1 does not import" in rwheel.rolled_back("numpy", "aaa", "bbb", "zzz", "--no-repair")


@pytest.mark.parametrize(
    ("torch", "source"),
    [
        ("import os; assert not os.environ.get('MODE')", "import os; os.environ['MODE'] = 'odd'; import torch"),
        ("import sys; __import__('z' + 'zz').name", "import torch; name = 1"),
    ],
    ids=["variable", "cycle"],
)
def test_a_check_that_makes_torch_load_differently_loads_it_itself(rwheel, pypi, torch, source):
    publish(pypi, torch=torch, aaa="import torch", zzz=source)
    assert "zzz 1 does not import" in rwheel.rolled_back("aaa", "zzz", "--no-repair")


@pytest.mark.parametrize("others", [[], ["aaa"]], ids=["alone", "with-others"])
def test_a_check_cannot_rely_on_what_the_checker_has_loaded(rwheel, pypi, system, others):
    source = "import importlib; importlib.util.find_spec('os')"
    rwheel.python(source, code=1)
    publish(pypi, aaa="")
    pypi.add(package("zzz", "1", source, ["torch"] if others else []))
    assert "has no attribute 'util'" in rwheel.rolled_back("zzz", *others, "--no-repair")


@pytest.mark.parametrize("module", ["importlib", "email", "typing", "urllib.request", "importlib.metadata", "asyncio"])
def test_among_many_checks_an_import_of_the_standard_library_brings_what_it_would_alone(rwheel, pypi, module):
    log = rwheel.folder / "seen"
    source = f"""import sys, {module}
names = [it for it in sys.modules if it.partition('.')[0] not in (*sys.builtin_module_names, '__future__', 'zzz')]
children = [(it, hasattr(sys.modules.get(it.rpartition('.')[0]), it.rpartition('.')[2])) for it in names]
with open({str(log)!r}, 'a') as file:
    print(sorted(children), hasattr({module}, 'util'), {module}.__spec__.origin, file=file)
"""
    others = {f"p{i}": "import asyncio, importlib.metadata" for i in range(10)}
    publish(pypi, zzz=source, **others)
    assert "Verified 13 imports" in rwheel("install", "zzz", *others).err
    rwheel.python("import zzz")
    among_many, alone = log.read_text().splitlines()
    assert among_many == alone


def test_torch_is_loaded_once_for_all_the_checks(rwheel, pypi, system):
    log = rwheel.folder / "loads"
    sources = ["import torch", "import lib.sub, torch._dynamo", "from torch import _dynamo", "from lib import sub"]
    publish(pypi, torch=f"open({str(log)!r}, 'a').write('x')", **{f"p{i}": it for i, it in enumerate(sources)})
    assert "Verified 6 imports" in rwheel("install", "p0", "p1", "p2", "p3").err
    assert log.read_text() == "x"


def test_a_later_base_is_loaded_once_too(rwheel, pypi, system):
    log = rwheel.folder / "loads"
    models = f"import torch._dynamo; open({str(log)!r}, 'a').write('x')"
    pypi.add(package("transformers", "1", "", ["torch"], files={"transformers/modeling_utils.py": models}))
    users = {f"user{i}": "import transformers.modeling_utils" for i in range(3)}
    publish(pypi, aaa="import torch._dynamo", tokens="import transformers", zzz="import torch", **users)
    assert "Verified 9 imports" in rwheel("install", "transformers", "aaa", "tokens", "zzz", *users).err
    assert log.read_text() == "x"


def test_a_crash_or_a_hang_is_charged_to_its_own_check(rwheel, pypi, system):
    crash, hang = "import torch, ctypes; ctypes.string_at(0)", "import time; time.sleep(600)"
    publish(pypi, aaa="import torch", crash=crash, hang=hang, zzz="import torch")
    told = rwheel("install", "aaa", "crash", "hang", "zzz", "--verify=warn", "--verify-timeout", 3).err
    assert "crash 1 does not import: Python crashed with SIGSEGV" in told
    assert "hang 1 does not import: it made no progress" in told
    assert "Verified 4 imports" in told


@pytest.mark.parametrize(("seeker", "flag"), [("models", "FAST"), ("torch", "FAST"), ("torch", "HAS_QUANT")])
def test_an_arrival_repeats_the_checks_that_may_learn_of_it_from_another_package(rwheel, pypi, seeker, flag):
    files = {
        f"{seeker}/compat.py": f"import importlib.util as u; {flag} = bool(u.find_spec('qu' + 'ant'))",
        f"{seeker}/bridge.py": "1 / 0",
    }
    condition = f"{seeker}.compat.{flag}" if (seeker, flag) == ("torch", "FAST") else f"{seeker}.{flag}"
    pypi.add(package(seeker, "1", f"from .compat import {flag}", files=files), package("quant", "1"))
    pypi.add(*([package("torch", "1")] if seeker != "torch" else []))
    pypi.add(package("app", "1", f"import torch, {seeker}\nif {condition}: import {seeker}.bridge", ["torch", seeker]))
    rwheel("install", "app")
    assert "app 1 no longer imports" in rwheel.rolled_back("quant", "--no-repair")


def test_a_trace_does_not_outlive_an_edit(rwheel, pypi):
    pypi.add(package("hub", "1", "old = 1"), package("hub", "2"), package("app", "1", "", ["hub"]))
    rwheel("install", "app", "hub==1")
    (rwheel.venv.site / "app" / "__init__.py").write_text("from hub import old\n")
    assert "app 1 no longer imports" in rwheel.rolled_back("hub==2", "--no-repair")


def test_code_that_runs_at_every_start_repeats_every_check(rwheel, pypi):
    hook = "import sys; sys.modules['colorsys'] = None\n"
    pypi.add(package("app", "1", "import colorsys"), package("hook", "1", files={"hook.pth": hook}))
    rwheel("install", "app")
    assert "app 1 no longer imports" in rwheel.rolled_back("hook", "--no-repair")


@pytest.mark.parametrize(
    ("use", "requires"), [("open(path)", []), ("assert os.path.exists(path)", ["lib"])], ids=["read", "looked-for"]
)
def test_an_upgrade_that_drops_a_file_repeats_the_check_that_needs_it(rwheel, pypi, use, requires):
    source = f"import os; path = os.path.join(__path__[0], os.pardir, 'lib', 'table.csv')\n{use}"
    pypi.add(package("lib", "1", files={"lib/table.csv": ""}), package("lib", "2"))
    pypi.add(package("app", "1", source, requires))
    rwheel("install", "app", "lib==1")
    assert "app 1 no longer imports" in rwheel.rolled_back("lib==2", "--no-repair")


@pytest.mark.parametrize(
    "use",
    [
        "from lib import Credentials",
        "from lib import api_key",
        "import lib; lib.ConnectionError",
        "from lib import display",
        "import lib; lib.connect(api_key=1)",
    ],
)
def test_a_missing_name_is_not_excused_by_its_spelling(rwheel, pypi, use):
    old = "Credentials = api_key = ConnectionError = display = 1\ndef connect(api_key): pass"
    pypi.add(package("lib", "1", old), package("lib", "2", "def connect(): pass", at=50))
    pypi.add(package("app", "1", use, ["lib"], at=1))
    assert "warning" not in rwheel("install", "app").err
    assert rwheel.venv.installed() == {"app": "1", "lib": "1"}


def with_script(source, requires):
    points = "[console_scripts]\nboard = board.main:run\n"
    files = {"board/__init__.py": "", "board/main.py": source, "board-1.0.dist-info/entry_points.txt": points}
    return Wheel("board", "1.0", requires, files=files)


@pytest.mark.parametrize("extras", [[], ["plots; extra == 'plots'"]], ids=["plain", "with-extras"])
@pytest.mark.parametrize(("provider", "module"), [("setuptools", "pkg_resources"), ("lib", "lib_compat")])
def test_an_upgrade_that_takes_a_module_from_a_script_is_found(rwheel, pypi, extras, provider, module):
    pypi.add(package(provider, "80", files={f"{module}/__init__.py": ""}), package(provider, "82"))
    pypi.add(with_script(f"import {module}", [provider, *extras]))
    assert "warning" not in rwheel("install", "board", f"{provider}==80").err
    assert "board 1.0 has a script that does not start" in rwheel.rolled_back(f"{provider}==82", "--no-repair")


@pytest.mark.parametrize(
    ("module", "extra", "is_excused"),
    [("pkg_resources", "plots", False), ("plots", "plots", True), ("forgotten", "dev", False)],
)
def test_only_an_extra_excuses_a_script_that_lacks_a_module(rwheel, pypi, module, extra, is_excused):
    pypi.add(with_script(f"import {module}", [f"plots; extra == '{extra}'"]))
    told = rwheel("install", "board", "--no-repair").err
    assert ("has a script that does not start" not in told) == is_excused


def test_an_editable_is_checked_for_what_it_has_come_to_import(rwheel, pypi, builds):
    pypi.add(Wheel("hub", "1.0", files={"hub.py": "old = 1"}), Wheel("hub", "2.0", files={"hub.py": ""}))
    folder = write_project(rwheel, "mine", project("mine"))
    rwheel("install", "hub==1.0", "-e", folder)
    (folder / "mine.py").write_text("from hub import old")
    assert "mine" in rwheel.rolled_back("hub==2.0")


def test_an_error_whose_class_ends_like_a_missing_names_is_still_of_the_machine(rwheel, pypi):
    source = "class DisplayNameError(Exception): pass\nraise DisplayNameError('Bad display name')"
    pypi.add(Wheel("tray", files={"tray.py": source}))
    assert "it needs a display" in rwheel("install", "tray").err
