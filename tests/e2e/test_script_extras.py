"""A console script that wants an extra is no fault, however it fails for want of it."""

import pytest
from drift import package

SERVE = """
import importlib.util
if importlib.util.find_spec("openai"):
    from openai import Params
class Request(Params): ...
"""


@pytest.mark.parametrize("has_extra", [True, False])
def test_a_script_may_use_a_name_that_it_imports_only_with_an_extra(rwheel, pypi, has_extra):
    needs = ["lib", *["openai; extra == 'serving'"] * has_extra]
    pypi.add(package("lib", "1.0"), package("lib", "2.0", at=50))
    pypi.add(package("models", "1.0", "", needs, files={"models/cli.py": SERVE}, scripts={"models": "models.cli:main"}))
    told = rwheel("install", "models==1.0").err
    assert ("Trying" in told or "has a script" in told) == (not has_extra)
