"""Runs the GPU check's steps on real torch, with the CPU in a GPU's place. `trials.real_torch` starts it.

Each step must pass with a GPU's rounding, and training must fail when only its backward pass is wrong.
"""

import runpy
import time
from pathlib import Path
from typing import Any

import torch

CHECK = runpy.run_path(str(Path(__file__).parents[1] / "src/env/verify/gpu_check.py"))
TANH, MATMUL = torch.Tensor.tanh, torch.Tensor.__matmul__


def passes(compute: Any, **changes: Any) -> bool:
    """Whether the step agrees with the CPU when it runs first with these methods of Tensor, and in half precision."""
    runs = iter([changes, {}])
    names = CHECK["compare"].__globals__

    def changed(x: Any) -> Any:
        methods = next(runs)
        names["halved"] = (lambda it: it.half()) if methods is changes else (lambda it: it)
        for name, method in {"tanh": TANH, "__matmul__": MATMUL, **methods}.items():
            setattr(torch.Tensor, name, method)
        return compute(x)

    try:
        CHECK["compare"]("cpu", "the step", changed)
    except ArithmeticError:
        return False
    return True


def with_tf32(left: Any, right: Any) -> Any:
    """TF32 has the ten bits of half precision."""
    return MATMUL(*(it + (it.half().to(it.dtype) - it).detach() for it in (left, right)))


def tanh_with_gradient_times(factor: float) -> Any:
    def tanh(x: Any) -> Any:
        result = TANH(x)
        result.register_hook(lambda gradient: gradient * factor)
        return result

    return tanh


def main() -> None:
    start = time.monotonic()
    for steps in CHECK["STEPS"].values():
        for what, compute in steps.items():
            assert passes(compute, __matmul__=with_tf32), f"{what} fails with a GPU's rounding"
    print(f"torch {torch.__version__} passes every step, twice, in {time.monotonic() - start:.2f} s")
    for factor in (float("nan"), 0.0, 0.5):
        assert not passes(CHECK["training"], tanh=tanh_with_gradient_times(factor)), f"a gradient times {factor} passes"


main()
