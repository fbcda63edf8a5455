"""A package that installs, cannot be imported with this torch, and takes others down with it."""

import pytest

from fixtures.replica import Wheel

TORCH = """
class _OpNamespace:
    def __getattr__(self, name):
        if name not in {operators!r}:
            raise AttributeError(f"'_OpNamespace' '_c10d_functional' object has no attribute '{{name}}'")
class ops:
    _c10d_functional = _OpNamespace()
"""
TORCHAO = "import torch\ntorch.ops._c10d_functional.all_gather_into_tensor\n"
TRANSFORMERS = {
    "transformers/__init__.py": """
import importlib
def __getattr__(name):
    try:
        return getattr(importlib.import_module("transformers.modeling_utils"), name)
    except Exception as error:
        raise ModuleNotFoundError(f"Could not import module '{name}'") from error
""",
    "transformers/modeling_utils.py": """
import importlib.util
PreTrainedModel = object
if importlib.util.find_spec("torchao"):
    import torchao
""",
}


def install_stack(rwheel, pypi, operators=()):
    torch = Wheel("torch", "2.11.0+rocm7.13.0", files={"torch/__init__.py": TORCH.format(operators=operators)})
    importer = {"sentence_transformers/__init__.py": "from transformers import PreTrainedModel"}
    pypi.add(
        Wheel("transformers", "5.0", files=TRANSFORMERS),
        Wheel("sentence-transformers", "5.1", ["transformers", "torch"], files=importer),
        Wheel("torchao", "0.16.0"),
        Wheel("torchao", "0.17.0", files={"torchao/__init__.py": TORCHAO}),
    )
    rwheel.pip("install", torch.write(rwheel.cwd))
    rwheel("install", "sentence-transformers")


@pytest.fixture
def stack(rwheel, pypi, vendors):
    install_stack(rwheel, pypi)


def test_a_pin_is_rolled_back_and_why_tells_the_story(rwheel, stack):
    before = rwheel.venv.snapshot()
    error = rwheel("install", "torchao==0.17.0", code=3).err
    assert rwheel.venv.snapshot() == before
    assert "torchao 0.17.0 does not import" in error
    assert "all_gather_into_tensor" in error
    assert "would have broken sentence-transformers 5.1, transformers 5.0" in error

    story = rwheel("why", "torchao", "--offline").out
    assert "torchao is not installed" in story
    assert "`install torchao==0.17.0` installed 0.17.0, and was rolled back" in story
    assert "all_gather_into_tensor" in story
    assert rwheel("why", "torchao", "--json").json["imported_by"] == ["transformers"]


def test_without_a_pin_a_version_that_works_is_installed(rwheel, stack):
    result = rwheel("install", "torchao", "--json")
    assert result.installs == {"torchao": "0.16.0"}
    assert "so torchao 0.16.0 is installed" in result.err
    rwheel.python("import sentence_transformers")
    assert "all_gather_into_tensor" in rwheel("why", "torchao==0.17.0", "--json").json["why_not"][0]


def test_a_later_upgrade_does_not_try_the_same_again(rwheel, pypi, stack):
    pypi.add(*(Wheel("torchao", f"0.{minor}.0", files={"torchao/__init__.py": TORCHAO}) for minor in (18, 19, 20)))
    assert rwheel("install", "torchao", "--json").installs == {"torchao": "0.16.0"}
    assert "Trying" not in rwheel("install", "-U", "torchao").err


def test_trying_other_versions_never_changes_torch(rwheel, pypi, stack):
    pypi.add(Wheel("kernels", "2.0", files={"kernels.py": TORCHAO}), Wheel("kernels", "1.0", ["torch>2.11.5"]))
    rwheel("install", "kernels", code=3)
    assert rwheel.venv.installed()["torch"] == "2.11.0+rocm7.13.0"


def test_with_the_operator_the_pin_installs(rwheel, pypi, vendors):
    install_stack(rwheel, pypi, operators=("all_gather_into_tensor",))
    assert "Verified 3 imports" in rwheel("install", "torchao==0.17.0").err
