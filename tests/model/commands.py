"""What a sequence is made of. A command draws its words, and then makes a `Call` of them or acts as the user."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .disk import SITE, VENV, requirement
from .ledger import OWNERLESS
from .packages import FILLER, LIBRARIES, PRIVATE, USERS
from .steps import Call
from .world import FOLDERS, NODES, SECRETS


@dataclass
class Command:
    act: Callable
    weight: float
    draw: Callable
    #: Whether the shims take it.
    has_shims: bool
    #: How often it is killed.
    kills: float
    #: The commands that are likely to follow it.
    then: tuple[str, ...]
    #: How likely.
    surely: float


COMMANDS = {}


def command(weight, draw=lambda pick: [], has_shims=False, kills=0, then="", surely=0.4):
    """`draw` gets a `Pick`, and returns words, or None if the command makes no sense now."""

    def add(act):
        COMMANDS[act.__name__.replace("_", "-")] = Command(
            act, weight, draw, has_shims, kills, tuple(then.split()), surely
        )
        return act

    return add


class Pick:
    """Random words that suit the world as it is."""

    def __init__(self, random, world):
        self.random, self.world = random, world

    def one(self, choices):
        return self.random.choice(choices) if choices else None

    def maybe(self, chance, *words):
        return list(words) if self.random.random() < chance else []

    def installed(self):
        return self.one(sorted(self.world.disk.packages))

    def requirement(self, names=LIBRARIES + USERS * 2):
        name = self.one(names)
        version = self.one(self.world.packages.versions(name) or ["1.0"])
        extra = self.one(["", "", "", "[more]"]) if name in USERS else ""
        return name + extra + self.one(["", "", "", f"=={version}", f"=={version}", f"<={version}", f">={version}"])

    def requirements(self, *how):
        lines = [self.requirement(*how) for _ in range(self.one([1, 1, 1, 2, 3]))]
        return list({requirement(line).name: line for line in lines}.values())

    def options(self):
        rare = ["--dry-run", "--no-deps", "--verify=off", "--reinstall"]
        return self.maybe(0.2, "-U") + self.maybe(0.15, self.one(rare))

    def owner(self):
        owners = [change.owner for change in self.world.ledger.changes if change.command not in OWNERLESS]
        owner = self.one([*owners * 3, self.world.root / self.one(NODES)])
        folder = owner.parent if owner.suffix else owner
        path = f"ROOT/{folder.relative_to(self.world.root)}"
        return self.one([path, path, folder.name, owner.name])


def installing(words, asks, file=None):
    if "--dry-run" in words:
        return Call(words, kinds="reads")
    is_careful = not {"--no-deps", "--verify=off"} & {*words}
    return Call(words, asks, file, "adds " * is_careful + "settles" * ("--reinstall" not in words))


def lines_of(file):
    return re.findall(r"^\w\S*", file.read_text(), re.MULTILINE)


# rwheel's commands


@command(22, lambda pick: pick.requirements() + pick.options(), has_shims=True, kills=0.1)
def install(world, cwd, *words):
    return installing(["install", *words], [word for word in words if word[0] != "-"])


@command(
    4,
    lambda pick: pick.installed() and [pick.installed(), pick.one(["-U", "-U", "--reinstall"])],
    has_shims=True,
    kills=0.1,
)
def renew(world, cwd, *words):
    return install(world, cwd, *words)


@command(8, Pick.options, has_shims=True, kills=0.1)
def install_file(world, cwd, *words):
    file = cwd / "requirements.txt"
    return installing(["install", "-r", file.name, *words], lines_of(file), file)


def private_line(pick):
    return [pick.one(["--index-url", "--extra-index-url"]), pick.requirement(PRIVATE)]


@command(4, private_line, has_shims=True, then="renew switch sync")
def install_private(world, cwd, option, line):
    return installing(["install", line, option, world.private_url(SECRETS["INDEX_PASSWORD"])], [line])


@command(1, lambda pick: [pick.requirement()], has_shims=True)
def install_elsewhere(world, cwd, line):
    return Call(["install", line, "--target", world.root / "vendor"], kinds="reads")


@command(5, lambda pick: pick.installed() and [pick.installed()], has_shims=True, kills=0.1)
def uninstall(world, cwd, name):
    return Call(["uninstall", name], kinds="settles")


@command(4, lambda pick: pick.requirements([*USERS, *LIBRARIES, *sorted(pick.world.disk.packages) * 2]), kills=0.1)
def sync(world, cwd, *lines):
    (cwd / "all.txt").write_text("\n".join(lines))
    return Call(["sync", "all.txt"], lines, cwd / "all.txt", "settles replaces")


@command(3, lambda pick: pick.installed() and [pick.installed()], then="renew sync switch unhold", surely=0.7)
def hold(world, cwd, name):
    return Call(["hold", name], kinds="settles")


@command(2, lambda pick: [] if pick.world.disk.holds else None)
def unhold(world, cwd):
    return Call(["unhold"], kinds="settles")


@command(7, lambda pick: [] if pick.world.ledger.changes else None, then="undo", kills=0.1)
def undo(world, cwd):
    return Call(["undo"])


@command(9, lambda pick: [pick.owner()] if pick.world.ledger.changes else None, kills=0.25)
def undo_folder(world, cwd, word):
    return Call(["undo", word.replace("ROOT", str(world.root))])


@command(4, lambda pick: pick.maybe(0.8, "--yes"), then="undo undo-folder", kills=0.1)
def setup(world, cwd, *words):
    return Call(["setup", world.root, "--json", *words], kinds="adds mends settles" if words else "reads")


@command(4, lambda pick: pick.installed() and pick.maybe(0.7, "--fix"), kills=0.1)
def doctor(world, cwd, *words):
    return Call(["doctor", *words], kinds="adds mends settles vouches" if words else "reads vouches")


@command(4, lambda pick: pick.installed() and pick.maybe(0.4, "other"), then="undo", kills=0.25)
def switch(world, cwd, *words):
    """To the first Python, or to another of its series."""
    python = world.workshop.other_python
    variables = {"PATH": python.parent} if words else {}
    return Call(["python", "switch", python.name.removeprefix("python")], kinds="adds", variables=variables)


def name_in_some_release(pick):
    library = pick.one(sorted({*pick.world.disk.packages} & {*LIBRARIES}))
    names = {name for (owner, _), names in pick.world.packages.attributes.items() if owner == library for name in names}
    return [library, pick.one(sorted(names))] if names else None


@command(4, name_in_some_release, then="undo")
def run(world, cwd, library, name):
    code = f"from {library} import {name}"
    return Call(["run", "--yes", "--no-sync", "python", "-c", code], kinds="adds settles")


@command(0.5, lambda pick: [] if pick.world.ledger.changes else None)
def prune(world, cwd):
    return Call(["history", "--prune"], kinds="reads")


@command(2, lambda pick: pick.one([["report", "-o", "-"], ["history", "-v"], ["why", pick.one(USERS + PRIVATE)]]))
def ask(world, cwd, *words):
    return Call(words, kinds="reads")


def length_to_fill(pick):
    return [str(pick.one([99, 100, 100, 100, 101]))] if 1 < len(pick.world.ledger.changes) < 50 else None


@command(1, length_to_fill, then="undo-folder undo-folder undo-folder undo", surely=0.9)
def fill_history(world, cwd, length):
    """The cheapest change, until the history has had `length` entries. The laws see the first."""
    words = ["install", FILLER, "--reinstall", "--no-deps", "--verify=off"]
    return Call(words, [FILLER], times=int(length) - len(world.disk.state.get("history", [])))


# What the user and other tools do


def add_mark(world, path, line=""):
    if path.parent.is_dir():
        mark = f"the user's work {next(world.counter)}."
        with path.open("a") as file:
            file.write(f"{line}# {mark}\n")
        world.marks[mark.encode()] = path


def file_of_package(pick):
    files = pick.world.disk.packages[pick.installed()].paths if pick.world.disk.packages else ()
    path = pick.one(sorted(it for it in files if ".dist-info" not in it))
    return path and [path.replace(SITE, "SITE/")]


def in_venv(world, word):
    return world.folder / VENV / word.replace("SITE/", SITE)


def edit_and_import(pick):
    words, library = file_of_package(pick), pick.installed()
    if not words or not words[0].endswith("__init__.py") or library not in LIBRARIES:
        return words
    number = int(float(pick.world.disk.packages[library].version))
    return words + pick.maybe(0.7, library, pick.one(pick.world.packages.attributes[library, number]))


@command(8, edit_and_import, then="renew install switch")
def edit(world, cwd, path, *used):
    if in_venv(world, path).exists():
        add_mark(world, in_venv(world, path), "from {} import {}\n".format(*used) if len(used) == 2 else "")


def new_file(pick):
    folder = pick.one(["SITE", f"SITE/{pick.installed() or 'mine'}", "SITE/~mine", "bin", "etc", "../vendor"])
    return [f"{folder}/{pick.one(['model.bin', 'notes.txt', 'table.txt', '.lock'])}"]


@command(4, new_file, then="doctor prune install-elsewhere")
def save(world, cwd, path):
    in_venv(world, path).parent.mkdir(exist_ok=True)
    add_mark(world, in_venv(world, path))


@command(2, file_of_package, then="doctor setup")
def delete(world, cwd, path):
    in_venv(world, path).unlink(missing_ok=True)


@command(1.5, lambda pick: [pick.one(FOLDERS), pick.requirement()], then="setup")
def require(world, cwd, folder, line):
    file = world.root / folder / "requirements.txt"
    if requirement(line).name not in file.read_text() and "--hash" not in file.read_text():
        file.write_text(f"{file.read_text()}{line}\n")


def release_for_pip(pick):
    name = pick.one([*LIBRARIES, *USERS, *PRIVATE, *sorted({*pick.world.disk.packages} - {FILLER})])
    return [name, pick.one(pick.world.packages.versions(name))]


@command(3, release_for_pip, then="doctor undo")
def pip_install(world, cwd, name, version):
    """A private package by its file, and any other by its name."""
    wheels = world.packages.private if name in PRIVATE else world.packages.public
    file = next(it for it in wheels if (it.name, it.version) == (name, version)).write(world.folder / "wheels")
    what = [file] if name in PRIVATE else [f"{name}=={version}", "--find-links", file.parent]
    assert world.workshop.pip("install", "--no-deps", "--no-warn-conflicts", *what) == 0
    if world.loses_wheels:
        file.unlink()


@command(1, lambda pick: pick.installed() and [pick.installed()], then="doctor undo")
def pip_uninstall(world, cwd, name):
    assert world.workshop.pip("uninstall", "--yes", name) == 0
