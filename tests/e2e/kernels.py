"""Wheels that hold the libraries which real compilers have built in fixtures/gpu_code."""

from dataclasses import replace

from harness import ROOT

from fixtures.replica import Wheel
from fixtures.replica.extensions import LINUX


def library(name):
    return (ROOT / "fixtures/gpu_code" / name).read_bytes()


def with_kernels(name, version, compiled, requires=(), code=""):
    """It loads its library only at the first call, as an import then shows nothing."""
    module = name.replace("-", "_")
    files = {f"{module}/__init__.py": f"compiled = {compiled!r}\n{code}", f"{module}/_kernels.so": library(compiled)}
    return Wheel(name, version, requires, files=files, tag=LINUX)


def give_torch_kernels(index, compiled, version=""):
    for wheel in index.files("torch"):
        if wheel.version.startswith(version):
            index.add(replace(wheel, files={**wheel.files, "torch/lib/libtorch_cuda.so": library(compiled)}))


def downloads(replica, containing):
    """Only whole files count, and not the ranges that hold their metadata."""
    return [it.url for it in replica.wheel_requests(containing) if it.status == 200 and it.bytes_sent > 1]
