"""Clones of old repositories, and releases with dates."""

import sys

from harness import Venv
from projects import git

from fixtures.replica import Wheel

#: Later than this Python's first wheels, and long ago.
YEAR = 2013 + sys.version_info.minor
ONLY_THIS_PYTHON = {"UV_PYTHON_DOWNLOADS": "never", "VIRTUAL_ENV": None}


def release(name, version, years=0, requires=(), code="", module=None, **more):
    """Uploaded so many years after the repositories' date."""
    files = {f"{module or name.replace('-', '_')}/__init__.py": code, **more.pop("files", {})}
    return Wheel(name, version, requires, files=files, upload_time=f"{YEAR + years}-01-01T00:00:00Z", **more)


def clone(rwheel, files, is_dated=True):
    """Makes the current folder one, with no environment."""
    for name, text in files.items():
        rwheel.write(name, text)
    rwheel.env.update(ONLY_THIS_PYTHON)
    rwheel.venv = Venv(rwheel.cwd / ".venv")
    if is_dated:
        rwheel.env["GIT_COMMITTER_DATE"] = f"{YEAR}-02-01T00:00:00Z"
        for command in ("init", "add .", "commit -m change"):
            git(rwheel, rwheel.cwd, *command.split())
        del rwheel.env["GIT_COMMITTER_DATE"]
