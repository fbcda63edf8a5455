"""Kills an upgrade of real torch 200 times, and checks that the next command leaves exactly the old or new environment.

Half of the kills come at a random moment of the run. The others come between the journal's first write and the last
rename; that takes milliseconds, so strace delivers them, at a rename chosen at random.
"""

import random
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from ..common import BINARY, CPU_TORCH, Environment, require

NEW_TORCH = "torch==2.14.1"
OPTIONS = ["--no-deps", "--verify", "off", "--link-mode", "hardlink"]
KILLS = 200
NEXT_COMMANDS = [["list"], ["freeze"], ["show", "torch"], ["history"], ["tree"], ["uninstall", "absent"]]


def traced(command: list[str], log: Path, *options: str) -> list[str]:
    """Runs the command, and returns the renames that it made."""
    tracer = ["strace", "-o", str(log), "-e", "trace=/^rename", *options]
    subprocess.run([*tracer, *command], capture_output=True, check=False)
    return [line for line in log.read_text().splitlines() if line.startswith("rename")]


def kill_after(command: list[str], seconds: float) -> bool:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(seconds)
        process.kill()
    return process.returncode < 0


def main() -> None:
    chance = random.Random(4)
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as name:
        venv, log = Environment(Path(name) / "venv"), Path(name) / "renames"
        venv.rwheel("install", NEW_TORCH, *OPTIONS)
        # With a file of the user's in it, torch's folder cannot move by one rename.
        (venv.site / "torch" / "model.bin").write_text("weights")
        new = venv.snapshot()
        venv.rwheel("install", CPU_TORCH, *OPTIONS)
        old = venv.snapshot()

        upgrade = venv.command("install", NEW_TORCH, *OPTIONS, "--offline")
        renames = traced(upgrade, log)
        first = next(number for number, line in enumerate(renames, 1) if "journal.json" in line)
        venv.rwheel("undo")
        start = time.monotonic()
        subprocess.run(upgrade, capture_output=True, check=True)
        seconds = time.monotonic() - start
        venv.rwheel("undo")

        endings: Counter[str] = Counter()
        while endings.total() < KILLS:
            in_switch = endings.total() % 2 == 1
            if in_switch:
                traced(upgrade, log, "-e", f"inject=/^rename:signal=KILL:when={chance.randint(first, len(renames))}")
            killed = "SIGKILL" in log.read_text() if in_switch else kill_after(upgrade, chance.uniform(0, seconds))
            require(venv.attempt(*chance.choice(NEXT_COMMANDS)).returncode == 0, "the next command failed")
            found = venv.snapshot()
            require(found in (old, new), f"neither old nor new after {endings}")
            endings[f"{'in the switch' if in_switch else 'at random'}, {'old' if found == old else 'new'}"] += killed
            if found == new:
                require(venv.attempt("undo").returncode == 0 and venv.snapshot() == old, "undo failed")
    print(f"{KILLS} kills of an upgrade of {seconds:.2f} s and {len(renames) - first + 1} renames: {dict(endings)}")


if __name__ == "__main__":
    main()
