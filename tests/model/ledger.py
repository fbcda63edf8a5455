"""The test's own record of who asked for what and changed what, and so of what an undo must bring back."""

from dataclasses import dataclass, replace
from pathlib import Path

from .disk import FOLDER, Disk, differing, requirement
from .steps import Event

#: Their changes are not those of the folder that they are typed in.
OWNERLESS = ("setup", "switch", "undo-folder")


@dataclass(eq=False)
class Change:
    command: str
    owner: Path
    before: Disk
    after: Disk
    names: set[str]
    #: The requests that stood before it.
    requests: set
    #: For an `undo FOLDER`, the changes that stood before it.
    earlier: list | None = None
    #: Whether `undo` may go on to the change before: this is an undo itself, or one has taken from it.
    may_be_passed: bool = False

    @property
    def paths(self):
        owned = (
            disk.packages[name].paths for disk in (self.before, self.after) for name in self.names & {*disk.packages}
        )
        return differing(self.before.venv, self.after.venv).union(*owned)


def not_restored(changes, event, skipped=frozenset()):
    """The files that are not as they were before `changes`, but for those that something else has changed since."""
    first, last = {}, {}
    for change in changes:
        for path in change.paths - skipped:
            first.setdefault(path, change.before.venv.get(path))
            last[path] = change.after.venv.get(path)
    undisturbed = (path for path in first if event.before.venv.get(path) == last[path])
    return {it for it in undisturbed if event.after.venv.get(it) != first[it] and FOLDER not in (first[it], last[it])}


def strayed(changes, event):
    """The files that have changed, and are no concern of `changes`."""
    names = set().union(*(change.names for change in changes))
    own = set().union(*(change.paths for change in changes), *paths_of(names, event))
    return {it for it in event.paths - own if FOLDER not in (event.before.venv.get(it), event.after.venv.get(it))}


def paths_of(names, event):
    return [disk.packages[name].paths for disk in (event.before, event.after) for name in names & {*disk.packages}]


class Ledger:
    def __init__(self, folders):
        self.folders = folders
        #: Those that stand, oldest first.
        self.changes = []
        #: The owner and the requirement of each request that surely stands.
        self.requests = set()
        #: And of each that may.
        self.past_requests = set()

    def outlasting(self, event):
        """The requests that an event cannot have ended."""
        call, command = event.call, event.step.command
        named = {requirement(line).name for line in call.asks}

        def may_end(owner, line):
            if command == "undo-folder":
                return is_from(owner, self.meant_by(event))
            if command == "setup":
                return owner.name == "requirements.txt"
            is_named_again = folder_of(owner) == event.cwd and requirement(line).name in named
            return "replaces" in call or owner == call.file or is_named_again

        return {request for request in self.requests if not may_end(*request)}

    def newly_unmet(self, event):
        """Each package that has lost something that it requires, and that thing's name."""
        extras = {}
        for _, line in self.outlasting(event):
            extras.setdefault(requirement(line).name, set()).update(requirement(line).extras)
        return event.after.unmet(extras) - event.before.unmet(extras)

    def undone_by(self, event):
        """The change that a plain `undo` took back, and the files in which it failed to."""
        faults = []
        for change in reversed(self.changes):
            if change.command == "switch":
                # The whole venv comes back, and what was saved in the other one is set aside.
                faults.append((change, differing(change.before.venv, event.after.venv)))
            else:
                faults.append((change, not_restored([change], event) | strayed([change], event)))
            if not change.may_be_passed:
                break
        else:
            faults.append((None, strayed([], event)))
        return min(faults, key=lambda fault: len(fault[1]))

    def since_switch(self):
        switches = [place for place, change in enumerate(self.changes) if change.command == "switch"]
        return self.changes[max(switches, default=0) :]

    def meant_by(self, event):
        """The folders or files that the word of an `undo FOLDER` may mean."""
        word = event.call.words[1]
        if (event.cwd / word).exists():
            return {(event.cwd / word).resolve()}
        return {path for folder in self.folders for path in (folder, folder / word) if path.name == word}

    def changes_of(self, meant):
        own = (it for it in self.since_switch() if it.command not in OWNERLESS)
        return [change for change in own if is_from(change.owner, meant)]

    def note(self, event: Event):
        """Takes in an event that has kept the laws."""
        command, requests = event.step.command, self.requests
        asked = {(event.owner, line) for line in event.call.asks}
        self.past_requests |= asked
        if event.was_killed or event.took_effect:
            self.requests = self.outlasting(event) | (asked if event.took_effect else set())
        if event.took_effect and command == "undo":
            self._note_undo(event)
        elif event.took_effect:
            change = Change(command, event.owner, event.before, event.after, event.touched, requests)
            if command == "undo-folder":
                self._note_undo_folder(event, change)
            if event.touched or event.paths or event.replaced_venv or command == "undo-folder":
                self.changes.append(change)
        self.forget_absent(event.after)

    def _note_undo(self, event):
        change, _ = self.undone_by(event)
        if change and change.earlier is not None:
            self.changes = change.earlier
        elif change:
            self.changes.remove(change)
        self.requests &= change.requests if change else set()

    def _note_undo_folder(self, event, change):
        gone = self.changes_of(self.meant_by(event))
        change.earlier, change.may_be_passed = self.changes, True
        self.changes = [it for it in self.changes if it not in gone]
        for other in self.changes:
            other.may_be_passed |= other.command in OWNERLESS and bool(other.names & event.touched)

    def repeat_last(self, times):
        """Takes in that the last change was made again, which leaves the same bytes."""
        last = self.changes[-1]
        self.changes += [replace(last, before=last.after, requests=set(self.requests)) for _ in range(times)]

    def forget_absent(self, disk):
        self.requests = {(owner, line) for owner, line in self.requests if disk.meets(requirement(line))}


def folder_of(owner):
    return owner.parent if owner.suffix else owner


def is_from(owner, meant):
    return owner in meant or folder_of(owner) in meant
