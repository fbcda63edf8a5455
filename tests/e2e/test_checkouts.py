"""The checkout of an editable from git is live code, so it moves with the transaction."""

import pytest
from harness import wait_until
from projects import commit_all, git, project

pytestmark = pytest.mark.usefixtures("builds")


@pytest.fixture
def publish(rwheel):
    """Makes a commit with this code, and gives the arguments that install it."""

    def commit(code, **how):
        folder = commit_all(rwheel, project("demo", code=code, **how))
        return "install", "-e", f"git+{folder.as_uri()}@{git(rwheel, folder, 'rev-parse', 'HEAD')}#egg=demo"

    return commit


@pytest.fixture
def checkout(rwheel, publish):
    rwheel(*publish("print('first')"))
    return rwheel.venv.path / "src" / "demo"


def test_a_commit_that_raises_on_import_is_rolled_back(rwheel, publish, checkout):
    assert "no longer imports" in rwheel(*publish("raise ValueError"), code=3).err
    assert rwheel.python("import demo") == "first"


def test_a_failure_elsewhere_puts_the_checkout_back(rwheel, replica, publish, checkout):
    missing = "absent @ https://files.pythonhosted.org/absent-1.0-py3-none-any.whl"
    broken = commit_all(rwheel, project("broken", code="1 / 0"), "broken")
    assert "as it was" in rwheel(*publish("print('second')"), broken, code=3).err
    assert rwheel.python("import demo") == "first"
    assert rwheel(*publish("print('third')"), missing, code=None).code != 0
    assert rwheel.python("import demo") == "first"


def test_a_build_that_fails_in_the_checkout_puts_it_back(rwheel, publish, checkout):
    rwheel(*publish("print('second')", setup="import os; assert '/src/' not in os.getcwd()"), code=2)
    assert rwheel.python("import demo") == "first"


def test_a_kill_puts_the_checkout_back(rwheel, publish, checkout):
    started = rwheel.folder / "started"
    process = rwheel.start(*publish(f"import time\nopen({str(started)!r}, 'w')\ntime.sleep(60)"))
    wait_until(started.exists)
    process.kill()
    process.communicate()
    assert "has been reverted" in rwheel("list").err
    assert rwheel.python("import demo") == "first"


def test_a_first_install_that_fails_leaves_no_checkout(rwheel, publish):
    before = rwheel.venv.snapshot()
    rwheel(*publish("raise ValueError"), code=3)
    assert rwheel.venv.snapshot() == before


def test_undo_moves_the_checkout_back_and_then_removes_it(rwheel, publish, checkout):
    rwheel(*publish("print('second')"))
    assert rwheel.python("import demo") == "second"
    rwheel("undo")
    assert rwheel.python("import demo") == "first"
    rwheel("undo")
    assert rwheel.venv.installed() == {}


def test_the_users_commits_stay_on_a_branch(rwheel, publish, checkout):
    (checkout / "mine.py").write_text("mine")
    git(rwheel, checkout, "add", "mine.py")
    git(rwheel, checkout, "commit", "-m", "mine")
    own = git(rwheel, checkout, "rev-parse", "HEAD")
    told = rwheel(*publish("print('second')")).err
    branch = git(rwheel, checkout, "branch", "--format=%(refname:short)", "--contains", own)
    assert branch and branch in told
    assert rwheel.python("import demo") == "second"


def test_an_edit_in_the_way_stops_the_move_and_stays(rwheel, publish, checkout):
    (checkout / "demo.py").write_text("print('edited')")
    assert "demo.py" in rwheel(*publish("print('second')"), code=2).err
    assert rwheel.python("import demo") == "edited"


def test_src_names_the_folder_of_checkouts(rwheel, publish):
    rwheel(*publish("print('first')"), "--src", "sources")
    assert rwheel.python("import demo; print(demo.__file__)").endswith(str(rwheel.cwd / "sources/demo/demo.py"))


def test_pip_wheel_makes_an_ordinary_wheel_of_an_editable_and_moves_nothing(rwheel, publish, checkout):
    rwheel("pip", "wheel", *publish("print('second')")[1:], "-w", "out")
    assert rwheel.python("import demo") == "first"
    rwheel("install", *rwheel.cwd.glob("out/demo-*.whl"))
    assert rwheel.python("import demo; print(demo.__file__)") == f"second\n{rwheel.venv.site / 'demo.py'}"
