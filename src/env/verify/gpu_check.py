"""The checks on the GPU, for check.py. Each uses the plain device, as a program would, and compares with the CPU."""

from __future__ import annotations

import warnings
from typing import Any, Callable

import torch


class Unreachable(Exception):
    """torch does not give programs the GPU that is to be checked."""


def target_of(properties: Any) -> str:
    name: str = getattr(properties, "gcnArchName", "").partition(":")[0]
    return name if name.startswith("gfx") else f"sm_{properties.major}{properties.minor}"


def list_devices(kind: str) -> list[str]:
    """Their targets, in the runtime's order; empty where torch does not tell them."""
    try:
        backend = torch.backends.mps if kind == "mps" else getattr(torch, kind)
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            available = backend.is_available()
    except AttributeError:
        raise Unreachable(f"this torch has no {kind} support") from None
    if not available:
        raise Unreachable(str(complaints[0].message) if complaints else "torch sees no GPU that it can use")
    if kind != "cuda" or not hasattr(backend, "get_device_properties"):
        return []
    # Until then the count comes from a management library, which may list other GPUs than the runtime.
    getattr(backend, "init", lambda: None)()
    return [target_of(backend.get_device_properties(index)) for index in range(backend.device_count())]


def require_target_first(check: dict[str, Any], devices: list[str]) -> None:
    targets = check["targets"]
    # An NVIDIA target may be known only by its generation.
    generations = [target[:-1] for target in targets if target.startswith("sm_")]
    wanted = [device for device in devices if device in targets or device[:-1] in generations]
    if not targets or not devices or devices[0] in wanted:
        return
    if wanted:
        raise Unreachable(f"programs get {devices[0]}, which torch lists before {wanted[0]}")
    if not check["targets_are_present"]:
        raise Unreachable(f"the build is for {', '.join(targets)}, and torch sees {', '.join(devices)}")
    check["other_target"] = devices[0]


def halved(x: Any) -> Any:
    """The CPU's result is the reference, and old builds have no half precision there."""
    return x if x.device.type == "cpu" else x.half()


def gradient(x: Any) -> Any:
    product = x @ x
    (product * product).sum().backward()
    return x.grad


def training(x: Any) -> Any:
    """Fits two layers to their input. torch.optim would take longer to load than this takes to run."""
    data = x.detach()
    weights = [(data / 8).requires_grad_(), (data.t() / 8).requires_grad_()]
    for _ in range(30):
        error = (data @ weights[0]).tanh() @ weights[1] - data
        (error * error).mean().backward()
        weights = [(weight - weight.grad * 2).detach().requires_grad_() for weight in weights]
    return (data @ weights[0]).tanh() @ weights[1]


def convolution(x: Any) -> Any:
    images = x.view(4, 4, 8, 8)
    return torch.nn.functional.conv2d(images, images[:, :, :3, :3].contiguous(), padding=1)


def attention(x: Any) -> Any:
    # Fused kernels take half precision only.
    heads = halved(x).view(1, 1, 32, 32)
    return torch.nn.functional.scaled_dot_product_attention(heads, heads, heads).float()


STEPS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "kernels": {
        "a kernel": lambda x: x + x,
        "a matmul": lambda x: x @ x,
        "half precision": lambda x: (halved(x) @ halved(x)).float(),
        "a gradient": gradient,
        "training": training,
    },
    "convolution": {"a convolution": convolution},
    "attention": {"attention": attention},
    "batch-norm": {"BatchNorm": lambda x: torch.nn.BatchNorm2d(4).to(x.device)(x.view(4, 4, 8, 8))},
}


def compare(device: str, what: str, compute: Callable[[Any], Any]) -> None:
    values = [[((row * 7 + column * 3) % 11 - 5) / 8 for column in range(32)] for row in range(32)]
    results = [compute(torch.tensor(values, device=place, requires_grad=True)).cpu() for place in (device, "cpu")]
    # Wide enough for TF32 arithmetic; the faults that this looks for give NaN or nonsense.
    if not torch.allclose(*results, rtol=1e-2, atol=1e-2):
        raise ArithmeticError(f"{what} on {device} disagrees with the CPU")


def run(check: dict[str, Any]) -> str:
    """Returns why it is skipped, if it is."""
    try:
        check["devices"] = list_devices(check["device"])
        if check["kind"] == "devices":
            return ""
        require_target_first(check, check["devices"])
    except Unreachable as reason:
        return str(reason)
    check["computing"] = True
    for what, compute in STEPS[check["kind"]].items():
        compare(check["device"], what, compute)
    return ""
