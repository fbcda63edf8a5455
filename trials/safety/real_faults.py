"""The two best-known pairs that install and cannot be imported, with the real packages. An argument picks one."""

import subprocess
import sys
import tempfile
from pathlib import Path

from ..common import BINARY, CPU_TORCH, Environment, require

MISSING_NMS = "operator torchvision::nms does not exist"
CPU_INDEX_DOWN = ["--mirror", "https://download.pytorch.org=http://127.0.0.1:9"]
#: Makes torch answer as AMD's Windows builds before ROCm 7.14 do.
HIDE_OPERATOR = """

_find_operator = type(ops._c10d_functional).__getattr__


def _without_all_gather(namespace, name):
    if (namespace.name, name) == ("_c10d_functional", "all_gather_into_tensor"):
        raise AttributeError(f"'_OpNamespace' '_c10d_functional' object has no attribute '{name}'")
    return _find_operator(namespace, name)


import torch.distributed._functional_collectives, torch.distributed.tensor, torch._dynamo
vars(ops._c10d_functional).pop("all_gather_into_tensor", None)
type(ops._c10d_functional).__getattr__ = _without_all_gather
"""


def torchao(venv: Environment) -> None:
    venv.rwheel("install", CPU_TORCH, "transformers")
    venv.rwheel("install", "torchao==0.17.0")
    venv.rwheel("undo")

    source = venv.site / "torch" / "__init__.py"
    text = source.read_text()
    # The file is a link to the store, so it is replaced and not edited.
    source.unlink()
    source.write_text(text + HIDE_OPERATOR)
    before = venv.snapshot()
    error = venv.rwheel("install", "torchao==0.17.0", code=3)
    require(venv.snapshot() == before, "the environment changed")
    require("all_gather_into_tensor" in error and "torchao 0.17.0" in error, "the cause was not named")
    require("all_gather_into_tensor" in venv.rwheel("why", "torchao"), "why does not tell")


def torchvision(venv: Environment) -> None:
    venv.rwheel("install", CPU_TORCH, "numpy", "pillow")
    plan = venv.rwheel("install", "torchvision==0.28.0", "--dry-run", *CPU_INDEX_DOWN)
    require("- torch==2.13.0+cpu" in plan, "PyPI's torchvision would be installed beside the CPU torch")

    pip = [sys.executable, "-m", "pip", "-q", "--python", str(venv.python)]
    subprocess.run([*pip, "download", "--no-deps", "-d", venv.path.parent, "torchvision==0.28.0"], check=True)
    wheel = str(next(venv.path.parent.glob("torchvision-*.whl")))
    venv.rwheel("hold")
    before = venv.snapshot()
    error = venv.rwheel("install", wheel, *CPU_INDEX_DOWN, code=3)
    require(MISSING_NMS in error and venv.snapshot() == before, "the forced pair was not rolled back")

    subprocess.run([*pip, "install", "--no-deps", wheel], check=True)
    require(MISSING_NMS in venv.rwheel("doctor", code=1), "doctor missed it")


def main() -> None:
    for trial in (torchao, torchvision):
        if trial.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory(dir=BINARY.parent) as name:
                trial(Environment(Path(name) / "venv"))
    print("passed")


if __name__ == "__main__":
    main()
