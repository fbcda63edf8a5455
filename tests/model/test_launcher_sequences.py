"""A launcher's lines, whose checks are deferred, in the random worlds of the other sequences."""

import json
import re
from random import Random

import pytest

from .commands import Pick
from .disk import requirement
from .sequence import RENAMES
from .world import NODES, Workshop, World

LAUNCHER = """
import json, subprocess, sys
for folder, line in json.loads(sys.argv[1]):
    subprocess.run([sys.executable, "-m", "pip", "install", line], cwd=folder)
"""
PROGRAM = "import importlib.util; importlib.util.find_spec('anything')"


@pytest.fixture(scope="module")
def workshop():
    with Workshop() as made:
        yield made


@pytest.mark.parametrize("seed", range(25))
def test_a_program_meets_nothing_that_has_broken_in_silence(workshop, seed):
    random, world = Random(f"lines {seed}"), World(workshop, seed)
    pick, rwheel = Pick(random, world), world.rwheel
    rwheel("shim", "install")
    for line in pick.requirements():
        rwheel("install", line, code=None)
    before = world.look()
    worked = {name for name, works in before.imports().items() if works and "." not in name}

    lines = [(str(world.root / pick.one(NODES)), pick.requirement()) for _ in range(random.randint(3, 8))]
    told = rwheel.run(world.venv.python, "-c", LAUNCHER, json.dumps(lines)).err
    if random.random() < 0.4:
        fault = f"inject={RENAMES}:signal=KILL:when={random.randint(1, 20)}"
        killed = [workshop.strace, "-o", "/dev/null", "-e", f"trace={RENAMES}", "-e", fault]
        told += rwheel.run(*killed, world.venv.path / ".rwheel/rwheel", "await-checks", code=None).err
    told += rwheel.run(world.venv.python, "-c", PROGRAM).err

    after = world.look()
    assert not any("pending" in entry for entry in after.state.get("history", []))
    warned_of = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^(?:warning|error|hint):.*(?:\n  .*)*", told))))
    named = {requirement(line).name for _, line in lines} - {*before.packages}
    assert {name for name in worked | named if not after.imports().get(name)} <= warned_of
    # What worked may not be given up for a line, with or without a warning.
    assert all(after.imports()[name] for name in worked)
    assert all({name, need} <= warned_of for name, need in after.unmet({}) - before.unmet({}))
