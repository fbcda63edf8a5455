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


@pytest.mark.parametrize(
    ("source", "is_excused"),
    [
        ("try: import openai as client\nexcept ImportError: pass\nclient.Params", True),
        ("if False:\n    import openai\n    from lib import Model\nModel", True),
        ("misspelt", False),
        ("try: import openai\nexcept ImportError: pass\nmisspelt", False),
        ("try: from lib import Dropped\nexcept ImportError: pass\nDropped", False),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from openai import Params\nParams", False),
    ],
)
def test_an_extra_excuses_only_a_name_that_comes_with_an_absent_module(rwheel, pypi, source, is_excused):
    needs, files = ["lib", "openai; extra == 'serving'"], {"models/cli.py": source}
    pypi.add(
        package("lib", "1.0"), package("models", "1.0", "", needs, files=files, scripts={"models": "models.cli:main"})
    )
    assert ("has a script that does not start" in rwheel("install", "models", "--no-repair").err) != is_excused
