"""Times `rwheel setup --dry-run` on a ComfyUI with 30 generated custom nodes, and with 300."""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
import venv
from pathlib import Path

from fixtures.replica import Wheel

ROOT = Path(__file__).resolve().parents[1]
RUNS = 5


def write_index(folder: Path, count: int, draw: random.Random) -> None:
    """Each package has three releases, and one in twenty pins one of the first five."""
    for number in range(count):
        for version in (1, 2, 3):
            needs = [f"p{it}" for it in draw.sample(range(number), min(number, 2))]
            if number % 20 == 19:
                needs.append(f"p{draw.randrange(5)}=={draw.randint(1, 3)}.0")
            Wheel(f"p{number}", f"{version}.0", needs).write(folder / f"p{number}")


def write_comfyui(folder: Path, nodes: int, packages: int, draw: random.Random) -> None:
    """A third of the nodes pin one of ten packages, and a tenth ask for one that does not exist."""
    files = {"main.py": "", "nodes.py": "", "comfy/__init__.py": "", "requirements.txt": "p0\n"}
    for number in range(nodes):
        lines = [f"p{it}" for it in draw.sample(range(packages), 7)]
        lines += [f"p{draw.randrange(10)}=={draw.randint(1, 3)}.0"] * (number % 3 == 0)
        lines += [f"absent{number}"] * (number % 10 == 0)
        files[f"custom_nodes/n{number:03}/__init__.py"] = ""
        files[f"custom_nodes/n{number:03}/requirements.txt"] = "\n".join(lines)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    venv.create(folder / "venv", symlinks=True)


def seconds_to_plan(rwheel: Path, folder: Path) -> float:
    command = [str(rwheel), "setup", "--dry-run", "--index-url", str(folder / "simple")]
    variables = {"PATH": os.defpath, "HOME": str(folder), "PIP_CONFIG_FILE": os.devnull}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder / "app", env=variables, capture_output=True, text=True, check=False)
    if "custom nodes" not in done.stdout:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.nodes", description=__doc__)
    parser.add_argument("--rwheel", type=Path, default=ROOT / "build" / "rwheel", help="the binary to time")
    rwheel = parser.parse_args().rwheel.resolve()
    times = []
    for nodes in (30, 300):
        with tempfile.TemporaryDirectory() as scratch:
            draw, packages = random.Random(1), nodes * 20 // 3
            write_index(Path(scratch, "simple"), packages, draw)
            write_comfyui(Path(scratch, "app"), nodes, packages, draw)
            times.append(statistics.median(seconds_to_plan(rwheel, Path(scratch)) for _ in range(RUNS)))
            print(f"{nodes} nodes, {packages} packages: {times[-1]:.2f} s")
    print(f"ten times the nodes take {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main()
