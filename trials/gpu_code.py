"""Compares what `rwheel why` reads in wheels with the vendors' own tools, file by file.

Run it as `python3 -m trials.gpu_code WHEEL...`, with NVIDIA's cuobjdump and LLVM 22's tools on PATH. The wheels may be
for any system, as they are only unpacked. No GPU is needed.
"""

import json
import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

from .common import BINARY

BINARIES = re.compile(r"\.(so(\.[\d.]+)?|dll|pyd)$")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout


def by_vendors(file: Path, work: Path) -> set[str] | None:
    """None if the tool gives up. Their tools read only their own system's libraries, so they get the bare sections."""
    found: set[str] = set()
    content = file.read_bytes()
    headers = output_of("objdump", "-h", file)
    for name, size, offset in re.findall(r"\.(nv_fatb|hip_fat)\w* +(\w+) +\w+ +\w+ +(\w+)", headers):
        section = content[int(offset, 16) :][: int(size, 16)]
        part = work / "part"
        if name == "nv_fatb" and content.startswith(b"\x7fELF"):
            done = subprocess.run(
                ["cuobjdump", "--list-elf", "--list-ptx", file], capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                print(f"  {file.name} is left out: {done.stderr.partition(' in ')[0]}")
                return None
            listing = done.stdout
        else:
            listing = ""
            starts = (
                rb"\x50\xed\x55\xba\x01\x00\x10\x00"
                if name == "nv_fatb"
                else rb"CCOB[\1-\3]\0|__CLANG_OFFLOAD_BUNDLE__"
            )
            for start in re.finditer(starts, section):
                if name == "nv_fatb":
                    size = 16 + int.from_bytes(section[start.end() :][:8], "little")
                    part.write_bytes(section[start.start() : start.start() + size])
                    listing += output_of("cuobjdump", "--list-elf", "--list-ptx", part)
                else:
                    part.write_bytes(section[start.start() :])
                    listing += output_of("clang-offload-bundler-22", "--list", "--type=o", f"--input={part}")
        found |= {f"sm_{it}" for it in re.findall(r"sm_(\w+)\.cubin", listing)}
        found |= {f"compute_{it}" for it in re.findall(r"sm_(\w+)\.ptx", listing)}
        found |= set(re.findall(r"amdhsa-+(gfx[\w-]+|amdgcnspirv)", listing))
    return found


def as_listed(target: str) -> str:
    """Machine code serves its family in any case, and cuobjdump does not mark it."""
    return target.removesuffix("f") if target.startswith("sm_") else target


def torchs_list(site: Path) -> set[str]:
    """What `torch.cuda.get_arch_list()` gives, which is one text in its library."""
    [library] = [*site.glob("torch/lib/libtorch_python.so"), *site.glob("torch/lib/torch_python.dll")]
    lists = re.findall(rb"\0((?:(?:sm|compute)_\d+[af]? ){2,}\w+)\0", library.read_bytes())
    return set(lists[0].decode().split()) if lists else set()


def main() -> None:
    agreed = files = 0
    for wheel in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as archive:
            work = Path(scratch)
            venv.create(work / "venv")
            [site] = work.glob("venv/lib/*/site-packages")
            archive.extractall(site, [it for it in archive.namelist() if BINARIES.search(it) or ".dist-info/" in it])
            name = wheel.name.partition("-")[0]
            answer = json.loads(output_of(BINARY, "why", name, "--json", "--python", work / "venv"))
            ours = {it["path"]: set(map(as_listed, it["kernels"])) for it in answer["kernel_files"]}
            pairs: dict[str, tuple[set[str], set[str] | None]]
            if name == "torch":
                pairs = {"its own list": (set(answer["kernels"]), torchs_list(site))}
            else:
                # rwheel sets aside the copy of NVIDIA's library that torchvision brings.
                paths = [it for it in archive.namelist() if BINARIES.search(it) and "libnvjpeg." not in it]
                pairs = {it: (ours.get(it, set()), by_vendors(site / it, work)) for it in paths}
            for path, (read, listed) in pairs.items():
                if listed is None:
                    continue
                files += bool(read or listed)
                agreed += bool(read) and read == listed
                if read != listed:
                    print(
                        f"  {path}: only rwheel has {sorted(read - listed)}, and only the tool {sorted(listed - read)}"
                    )
            print(f"{wheel.name}: {' '.join(answer['kernels'])}", flush=True)
    print(f"{agreed} of {files} files with GPU code agree")
    sys.exit(agreed != files)


if __name__ == "__main__":
    main()
