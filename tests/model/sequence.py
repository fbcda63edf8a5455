"""Draws and runs one sequence, and shrinks one that breaks a law."""

import io
import traceback
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from random import Random

from harness import BINARY

from .commands import COMMANDS, Pick
from .laws import LAWS
from .steps import Event, Step
from .world import FOLDERS, World

RENAMES = "?rename,?renameat,?renameat2"
#: How pip spells what it does not share with uv.
PIP_WORDS = {"--reinstall": ["--force-reinstall"], "uninstall": ["uninstall", "--yes"]}


@dataclass
class Outcome:
    seed: int
    steps: list[Step] = field(default_factory=list)
    #: What the last step did against each law.
    breaches: dict[str, str] = field(default_factory=dict)
    #: By command, and "ran", "succeeded", "changed" or "killed".
    counts: Counter = field(default_factory=Counter)
    transcript: str = ""

    def describe(self, law):
        steps = "; ".join(map(str, self.steps))
        return f"{self.breaches[law]}\n  scripts/test-model --seed {self.seed} --replay '{steps}'"


def draw_steps(random, world):
    """Each is drawn once the one before has run."""
    pick = Pick(random, world)
    likely, surely = ("install", "install", "install", "install-file", "install-file", "install-private", "setup"), 0.9
    folders = random.sample(FOLDERS, random.randint(2, len(FOLDERS)))
    for _ in range(random.randint(6, 10)):
        words = None
        while words is None:
            is_led = likely and random.random() < surely
            weights = [command.weight for command in COMMANDS.values()]
            name = random.choice(likely) if is_led else random.choices([*COMMANDS], weights)[0]
            words = COMMANDS[name].draw(pick)
        likely, surely = COMMANDS[name].then, COMMANDS[name].surely
        via = (
            random.choice(["pip", "pip", "uv", "uv-file"]) if COMMANDS[name].has_shims and random.random() < 0.2 else ""
        )
        is_killed = COMMANDS[name].kills and random.random() < COMMANDS[name].kills
        yield Step(
            name, tuple(words), random.choice(folders), via, int(1.5 ** random.uniform(0, 8)) if is_killed else 0
        )


def command_line(world, step, call):
    """Installs the shim that the step needs."""
    if not step.via or "--verify=off" in call.words:
        return [BINARY, *call.words]
    if step.via == "uv-file":
        if not (uv := world.root / "launcher/uv").exists():
            world.rwheel.write("launcher/uv", "#!/bin/sh\necho uv 0.13.0\n").chmod(0o755)
            world.rwheel("shim", "install", "--uv", uv)
        return [uv, "pip", *call.words]
    if not (world.venv.path / "bin/pip").exists():
        world.rwheel("shim", "install")
    if step.via == "uv":
        return [world.venv.python, "-m", "uv", "pip", *call.words]
    return [world.venv.python, "-m", "pip", *(it for word in call.words for it in PIP_WORDS.get(word, [word]))]


def make_call(world, step, call, line, cwd):
    before = world.disk
    if step.kill:
        fault = f"inject={RENAMES}:signal=KILL:when={step.kill}"
        line = [world.workshop.strace, "-o", "/dev/null", "-e", f"trace={RENAMES}", "-e", fault, *line]
    result = world.rwheel.run(*line, code=None, cwd=cwd, env=call.variables)
    if step.kill and result.code == -9:
        world.rwheel("list", code=None)
    return Event(step, call, cwd, result, before, world.look())


def take(world, step, laws, outcome):
    cwd = world.root / step.folder
    call = COMMANDS[step.command].act(world, cwd, *step.words)
    if call is None:
        # What the user or pip destroys is not rwheel's to keep.
        kept = b"".join(file.content for file in world.look().under("project/").values())
        world.marks = {mark: path for mark, path in world.marks.items() if mark in kept}
        world.ledger.forget_absent(world.disk)
        outcome.counts.update((step.command, it) for it in ("ran", "succeeded"))
        return
    line = command_line(world, step, call)
    world.look()
    if "adds" in call:
        world.disk.imports()
    event = make_call(world, step, call, line, cwd)
    facts = {"ran": 1, "succeeded": event.result.code == 0, "changed": event.paths, "killed": event.was_killed}
    names = [step.command, *([f"via {step.via}"] if step.via else [])]
    outcome.counts.update((name, fact) for name in names for fact, holds in facts.items() if holds)

    def judge(event, names):
        for name in names:
            if breach := next(LAWS[name](world, event), None):
                outcome.breaches.setdefault(name, breach)

    judge(event, laws)
    if "settles" in call and event.took_effect and not outcome.breaches:
        event.again = make_call(world, replace(step, kill=0), call, line, cwd)
        judge(event, {"again-has-nothing-to-do"} & {*laws})
        judge(event.again, {"no-secret-is-kept-or-shown", "ends-in-order"} & {*laws})
    world.ledger.note(event)
    if call.times > 1 and event.took_effect:
        for _ in range(call.times - 1):
            world.rwheel.run(*line, "--offline", "-q", cwd=cwd)
        world.ledger.repeat_last(call.times - 1)
        world.look()


def run(workshop, seed, steps=None, laws=tuple(LAWS)):
    """Runs `steps`, or those that the seed draws, up to the first that breaks a law."""
    outcome = Outcome(seed)
    with redirect_stdout(io.StringIO()) as transcript:
        world = World(workshop, seed)
        for step in draw_steps(Random(f"steps {seed}"), world) if steps is None else steps:
            outcome.steps.append(step)
            print(f"\n# {step}")
            try:
                take(world, step, laws, outcome)
            except Exception:
                outcome.breaches["can-be-judged"] = traceback.format_exc(limit=-2).strip()
            if outcome.breaches:
                break
    outcome.transcript = transcript.getvalue().replace(str(world.folder) + "/", "")
    return outcome


def simpler(steps):
    """Sequences that lack some steps, and then those in which one step lacks something."""
    for size in (4, 2, 1):
        for start in range(0, len(steps) - size, size):
            yield steps[:start] + steps[start + size :]
    for place, step in enumerate(steps):
        forms = [replace(step, kill=0), replace(step, via="")]
        if step.command in ("install", "install-file", "sync") and len(step.words) > (step.command != "install-file"):
            forms += [replace(step, words=tuple(it for it in step.words if it != word)) for word in step.words]
        yield from ([*steps[:place], form, *steps[place + 1 :]] for form in forms if form != step)


def shrink(outcome, law, attempt):
    """An outcome that breaks `law` too, and of which nothing can be left out. `attempt` runs steps."""
    tried = set()
    while True:
        for steps in simpler(outcome.steps):
            if tuple(steps) not in tried:
                tried.add(tuple(steps))
                if law in (shorter := attempt(steps)).breaches:
                    outcome = shorter
                    break
        else:
            return outcome
