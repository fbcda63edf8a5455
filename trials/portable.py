"""Assembles ComfyUI's portable build under Wine from real wheels, has pip break it, and has `setup` mend it.

Usage: scripts/with-wine python3 -m trials.portable CHECKOUT
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from fixtures.packaged_comfyui import TORCH, Packager, embeddable_python, site_packages
from trials.common import require

EXE = Path(os.environ.get("RWHEEL_EXE", "build-windows/rwheel.exe")).resolve()
IDLE = "There is nothing for setup to do"
#: Wine 8 lacks the library from which Rust takes random bytes, and so cannot load safetensors or tokenizers.
PROCESS_PRNG = """
unsigned char SystemFunction036(void* bytes, unsigned long size);
int ProcessPrng(void* bytes, unsigned long long size) { return SystemFunction036(bytes, size); }
"""


def windows(word: str | Path) -> str:
    return "Z:" + str(word).replace("/", "\\") if isinstance(word, Path) else word


class Wine:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.home = Path(os.environ["WINDOWS_PYTHON"])
        kept = ("WINE", "LC_ALL", "HOME", "PATH", "PIP_INDEX_URL", "PIP_CERT", "SSL_CERT_FILE")
        self.env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        self.env |= {"PIP_CONFIG_FILE": "nul", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONUTF8": "1"}
        self.env |= {"PIP_CACHE_DIR": windows(scratch / "pip"), "RWHEEL_CACHE_DIR": windows(scratch / "cache")}
        # Wine's own C and C++ runtimes lack functions that numpy and torch call.
        self.env["WINEDLLOVERRIDES"] += ";ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b"
        # Wine 8 lacks the call by which torch's OpenMP reads the processors' layout.
        self.env["KMP_AFFINITY"] = "disabled"

    def run(self, *command: str | Path, passes: bool = True) -> str:
        """Shows and returns what it prints, and stops the trial unless it succeeds or fails as it should."""
        start = time.monotonic()
        print("$", *(word.name if isinstance(word, Path) else word for word in command[:10]), flush=True)
        # Windows's Python needs pipes for its streams.
        done = subprocess.run(
            ["wine", *map(windows, command)],
            input=b"",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self.env,
            cwd=self.scratch,
            check=False,
        )
        said = done.stdout.decode(errors="replace")
        print(*said.splitlines()[-40:], f"[exit {done.returncode}, {time.monotonic() - start:.0f} s]", sep="\n")
        require((done.returncode == 0) == passes, f"exit {done.returncode}")
        return said

    def make_python(self, folder: Path) -> Path:
        python = embeddable_python(self.home, folder)
        # Windows and its Visual C++ runtime would supply these.
        for pattern in ("ucrtbase.dll", "msvcp140*.dll", "vcomp140.dll", "concrt140.dll"):
            for file in self.home.glob(pattern):
                shutil.copy(file, folder)
        compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-xc", "-", "-o", str(folder / "bcryptprimitives.dll")]
        subprocess.run(compiler, input=PROCESS_PRNG, text=True, check=True)
        return python

    def pip(self, python: Path, *arguments: str | Path) -> None:
        if not (python.parent / "Lib" / "site-packages" / "pip").is_dir():
            bundled = next((self.home / "Lib" / "ensurepip" / "_bundled").glob("pip-*.whl"))
            source = "import sys; sys.path.append(sys.argv.pop(1)); import pip; sys.exit(pip.main(sys.argv[1:]))"
            self.run(python, "-c", source, bundled, "install", "--quiet", "--ignore-installed", "pip")
        self.run(python, "-s", "-m", "pip", "--quiet", *arguments)


def break_and_mend(wine: Wine, folder: Path) -> None:
    python = folder / "python_embeded" / "python.exe"
    site = site_packages(python.parent)
    start = (python, "-s", folder / "ComfyUI" / "main.py", "--cpu", "--quick-test-for-ci")
    setup = (EXE, "setup", folder, "--yes")
    records = {*site.glob("*.dist-info")}
    # With --yes it would add the shim, and pip would then break nothing.
    plan = json.loads(wine.run(EXE, "setup", folder, "--json", "--quiet"))["applications"][0]
    require(not any(plan[key] for key in ("found", "install", "remove")), "setup has work in an untouched portable")

    # As the requirements of old custom nodes would have it.
    wine.pip(python, "install", "huggingface-hub==0.25.2")
    wine.pip(python, "install", "--no-deps", "torchvision==0.21.0")
    wine.run(*start, passes=False)
    # As a virus scanner would. Its wheel was a file on the packager's machine.
    (site / "einops" / "parsing.py").unlink()

    wine.run(*setup)
    wine.run(*start)
    require((site / "einops" / "parsing.py").exists(), "einops is still damaged")
    require(any(site.glob("torch-*/direct_url.json")), "torch was installed again")
    print("Replaced by another version:", sorted(it.stem for it in records if not it.exists()))
    require(IDLE in wine.run(*setup), "a second setup has work")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the folder of a checkout of ComfyUI")
    checkout = parser.parse_args().checkout.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        wine = Wine(Path(scratch))
        folder = Path(scratch, "ComfyUI_windows_portable")
        # ComfyUI 0.3 imports requests without listing it, as transformers then brought it.
        Packager(wine.make_python, wine.pip, wine.run).portable(checkout, folder, [*TORCH, "pygit2", "requests"])
        break_and_mend(wine, folder)
    print("PASSED")


if __name__ == "__main__":
    main()
