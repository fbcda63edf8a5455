"""Tries rwheel on the card of this machine, with the wheels in a folder served as PyPI on loopback.

Run it as `python3 -m trials.real_gpu FOLDER`. FOLDER holds the wheels of a torch for the card, of torchvision, and of
all that they need. On NVIDIA, nvcc must be on PATH. With `--extension NAME`, FOLDER also holds that project's source
archive and what its build needs. No other host is asked.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from fixtures.replica import DiskFile, Replica, Wheel

from .common import Environment, require

KERNEL = """
__global__ void fill(int* cell) { *cell = 7; }
extern "C" int run() {
    int *cell, value = 0;
    cudaMalloc(&cell, sizeof value);
    fill<<<1, 1>>>(cell);
    cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}
"""
MODULE = "import ctypes\ndef run(): return ctypes.CDLL(__path__[0] + '/kernels.so').run()\n"
CONVOLUTION = "import torch; x = torch.ones(1, 1, 3, 3).cuda(); print(torch.conv2d(x, x).item())"
SCATTER = (
    "import torch, torch_scatter;"
    "print(torch_scatter.scatter_max(torch.tensor([1., 5.]).cuda(), torch.tensor([0, 0]).cuda())[0].item())"
)


def compiled_for(target: str, version: str, work: Path) -> Wheel:
    (work / "kernel.cu").write_text(KERNEL)
    code = f"-gencode=arch=compute_{target[3:]},code={target}"
    subprocess.run(["nvcc", "-shared", "-Xcompiler=-fPIC", code, "kernel.cu", "-o", "kernels.so"], cwd=work, check=True)
    files: dict[str, str | bytes] = {"demo/__init__.py": MODULE, "demo/kernels.so": (work / "kernels.so").read_bytes()}
    return Wheel("demo", version, files=files, tag="py3-none-linux_x86_64")


def require_output(venv: Environment, source: str, expected: str) -> None:
    done = subprocess.run([venv.python, "-c", source], capture_output=True, text=True, check=False)
    require(done.stdout.strip() == expected, f"`{source}` gave {done.stdout}{done.stderr}")


def problems(venv: Environment, **variables: str) -> str:
    return json.dumps(json.loads(venv.attempt("doctor", "--json", env=variables).stdout)["problems"])


def try_torch(venv: Environment) -> None:
    require(
        "and the GPU" in venv.rwheel("install", "torch", "torchvision", "--gpu", "auto"), "the GPU was not verified"
    )
    require_output(venv, CONVOLUTION, "9.0")
    require("can run them" in venv.rwheel("why", "torch"), "torch's files were not seen to serve the card")
    venv.rwheel("doctor")
    require("VISIBLE_DEVICES" in problems(venv, CUDA_VISIBLE_DEVICES=""), "doctor did not name the mask")
    require("no C compiler" in problems(venv, PATH=os.devnull), "doctor did not miss triton's compiler")


def try_kernels(venv: Environment, replica: Replica, card: str, work: Path) -> None:
    other = "sm_90" if card.startswith("sm_12") else "sm_120"
    replica.pypi.add(compiled_for(card, "1.0", work), compiled_for(other, "2.0", work))
    require("so 1.0 takes its place" in venv.rwheel("install", "demo"), "the release without kernels was taken")
    require_output(venv, "import demo; print(demo.run())", "7")
    require(f"has no kernels for {card}" in venv.rwheel("install", "demo==2.0"), "there was no warning")
    require_output(venv, "import demo; print(demo.run())", "0")
    require("no-kernels" in problems(venv), "doctor saw no problem")
    venv.rwheel("uninstall", "demo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--extension", choices=["torch-scatter"], help="also build it by its bare name, and compute")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, Replica() as replica:
        work = Path(name)
        replica.pypi.add(*map(DiskFile, [*options.folder.glob("*.whl"), *options.folder.glob("*.tar.gz")]))
        os.environ.update(
            RWHEEL_MIRRORS=replica.mirrors, RWHEEL_CACHE_DIR=str(work / "cache"), PIP_CONFIG_FILE=os.devnull
        )
        venv = Environment(work / "venv")
        cards = [it["target"] for it in json.loads(venv.attempt("gpu", "--json").stdout)["devices"] if it["selected"]]
        require(bool(cards), "no card was found")
        try_torch(venv)
        if cards[0].startswith("sm_"):
            try_kernels(venv, replica, cards[0], work)
        if options.extension:
            venv.rwheel("install", options.extension)
            require_output(venv, SCATTER, "5.0")
            require("can run them" in venv.rwheel("why", options.extension), "its kernels were not seen")
    print(f"passed on {cards[0]}")


if __name__ == "__main__":
    main()
