"""What must hold after every call of rwheel. A law yields a sentence for each breach."""

import json
import re

from .disk import VENV, differing, requirement
from .ledger import folder_of, is_from, not_restored, paths_of, strayed
from .packages import PRIVATE
from .world import NODES, SECRETS

LAWS = {}


def law(check):
    LAWS[check.__name__.replace("_", "-")] = check
    return check


def some(items):
    items = sorted(items)
    return ", ".join(items[:4]) + (f" and {len(items) - 4} more" if len(items) > 4 else "")


def releases(disk, names):
    return {(name, disk.packages[name].version) for name in names if name in disk.packages}


def summary(event):
    """The releases that it says it has removed, and added."""
    if "--json" in event.call.words:
        told = json.loads(event.result.out)
        changes = told["applications"][0] if told.get("applied") else {"remove": [], "install": []}
        return [{(it["name"], it["version"]) for it in changes[key]} for key in ("remove", "install")]
    # `doctor --fix` shows a plan first, and a second list only if that has changed.
    last = "".join(re.findall(r"(?m)(?:^ [-+~] .*\n)+", event.result.err)[-1:])
    return [set(re.findall(rf"^ [{signs}] (\w+)==(\S+)", last, re.MULTILINE)) for signs in ("-~", "+~")]


@law
def ends_in_order(world, event):
    if not event.was_killed and (event.result.code not in (0, 1, 2, 3) or "unexpected failure" in event.output):
        yield f"it ended with {event.result.code}"


@law
def verified_imports_alone(world, event):
    if "vouches" in event.call and event.result.code == 0:
        claimed = {*event.after.packages} - set(re.findall(r"\w+", re.sub(r"(?m)^ [-+~] .*", "", event.output)))
    elif "Verified" in event.output and event.took_effect and not event.was_killed and "adds" in event.call:
        was_broken = {name for name, works in event.before.imports().items() if not works}
        claimed = (event.touched & {*event.after.packages}) - was_broken - event.warned_of
    else:
        return
    if broken := [name for name in claimed if not event.after.imports()[name]]:
        yield f"{some(broken)} does not import"


@law
def ready_application_starts(world, event):
    if event.step.command == "setup" and event.result.code == 0:
        loads = ["main", *(f"main,{node.replace('/', '.')}" for node in NODES)]
        if broken := [it for it, works in event.after.try_imports(loads, world.root).items() if not works]:
            yield f"status 0, but `import {broken[0]}` fails"


@law
def nothing_breaks_in_silence(world, event):
    if "adds" not in event.call or not event.took_effect or not event.paths or event.was_killed:
        return
    was, now = event.before.imports(), event.after.imports()
    broken = {it for it, works in now.items() if not works and was.get(it) and it.split(".")[0] not in event.warned_of}
    if tops := {it for it in broken if "." not in it}:
        yield f"{some(tops)} imported before, and does not now"
    # A deep module is not checked, unless a repair steps back what it uses.
    repaired = set(re.findall(r"^note: .* so (\w+) [\d.]+ is installed", event.result.err, re.MULTILINE))
    for name in {it.split(".")[0] for it in broken} - tops - event.touched:
        used = {need.name for need in event.after.packages[name].needs()} & event.touched
        if used and used <= repaired:
            yield f"a repair has broken {name}.deep"
    for name, need in world.ledger.newly_unmet(event):
        if not {name, need} <= event.warned_of:
            yield f"{name} no longer has the {need} that it requires"


@law
def request_is_met(world, event):
    if event.took_effect and (unmet := [it for it in event.call.asks if not event.after.meets(requirement(it))]):
        yield f"{some(unmet)} is not installed"


@law
def failure_changes_nothing(world, event):
    if not event.took_effect and (event.paths or event.touched or event.before.holds != event.after.holds):
        yield f"status {event.result.code}, and a change to {some(event.touched or event.paths or ['the holds'])}"


@law
def changes_are_whole(world, event):
    """With the other laws, this leaves a kill only the old environment and the whole new one."""
    if not event.took_effect:
        return
    if not {"pyvenv.cfg", "bin/python"} <= event.after.venv.keys():
        yield "the venv has no Python"
    if not event.step.command.startswith("undo"):
        arrived = (event.after.packages[name] for name in event.touched & {*event.after.packages})
        if missing := {path for package in arrived for path in package.paths if path not in event.after.venv}:
            yield f"{some(missing)} is missing"


@law
def summary_is_the_difference(world, event):
    if event.was_killed or not event.took_effect:
        return
    said = summary(event)
    done = [releases(disk, event.touched) for disk in (event.before, event.after)]
    if event.replaced_venv:
        # What has only moved to the other Python may be listed or not.
        moved = done[0] & done[1]
        said, done = [said[1] - moved], [done[1] - moved]
    if said != done:
        yield f"it says {[sorted(it) for it in said]}, and did {[sorted(it) for it in done]}"


@law
def undo_restores_every_byte(world, event):
    if event.step.command == "undo" and event.took_effect:
        change, paths = world.ledger.undone_by(event)
        if paths:
            yield f"{some(paths)} is not as before the {change.command if change else 'undo'}"


@law
def undo_takes_back_one_folder(world, event):
    if event.step.command != "undo-folder" or not event.took_effect:
        return
    ledger, before, after = world.ledger, event.before, event.after
    meant = ledger.meant_by(event)
    if len([it for it in meant if ledger.changes_of({it})]) > 1:
        yield f"`{event.step.words[0]}` has several meanings"
        return
    own = ledger.changes_of(meant)
    asked = {requirement(line).name for _, line in ledger.outlasting(event)}
    # One that comes back may have lacked something all along.
    lacked = {pair for change in own for pair in change.before.unmet({}) if pair[0] in event.touched}
    if taken := asked - {*after.packages} | {need for _, need in ledger.newly_unmet(event) - lacked}:
        yield f"it took {some(taken)}, which another needs"
    needed = {requirement(line).name for owner, line in ledger.past_requests if not is_from(owner, meant)}
    needed |= {need.name for package in after.packages.values() for need in package.needs(["more"])}
    names = set().union(*(change.names for change in own))
    spared = set().union(*paths_of({*before.packages} - names | (needed - event.touched), event))
    # In the application's folder, a whole setup may count as its own.
    is_root = any(folder_of(it) == world.root for it in meant)
    with_setups = [it for it in ledger.since_switch() if it in own or (is_root and it.command == "setup")]
    if paths := min((not_restored(it, event, spared) for it in (own, with_setups)), key=len):
        yield f"{some(paths)} is not as before that folder's changes"
    shared = [change for change in ledger.since_switch() if change.command in ("setup", "switch")]
    if paths := strayed(own + shared, event):
        yield f"{some(paths)} did not come from that folder"
    if left := set_up_only_for(meant, world, shared) & {*after.packages} - needed - event.warned_of:
        yield f"{some(left)} stays, which setup installed for that node alone"


def set_up_only_for(meant, world, changes):
    """The packages that setup added, that are still as it left them, and that only the meant node lists."""
    own, others = set(), set()
    for folder in (world.root / it for it in (".", *NODES)):
        path = f"{folder.relative_to(world.folder)}/requirements.txt"
        for change in changes:
            names = {*re.findall(r"^\w+", change.before.text(path), re.MULTILINE)}
            if {folder} != meant or folder == world.root:
                others |= names | {*re.findall(r"^\w+", world.disk.text(path), re.MULTILINE)}
            elif change.command == "setup":
                added = names & change.names - {*change.before.packages}
                own |= {it for it in added if change.after.packages[it] == world.disk.packages.get(it)}
    return own - others


@law
def switch_keeps_every_package(world, event):
    if event.step.command == "switch" and event.took_effect:
        was, now = (releases(disk, disk.packages) for disk in (event.before, event.after))
        if now <= was and (lost := {name for name, _ in was - now} - event.warned_of):
            yield f"{some(lost)} is gone"


@law
def holds_hold(world, event):
    if event.step.command in ("hold", "unhold") or (event.step.command == "undo" and event.replaced_venv):
        return
    held = event.before.holds & {*event.before.packages}
    if moved := {name for name, _ in releases(event.before, held) - releases(event.after, held)}:
        yield f"{some(moved)} was held, and has changed"
    if released := held - event.after.holds:
        yield f"{some(released)} is no longer held"


@law
def no_users_file_is_gone(world, event):
    kept = b"".join(file.content for path, file in event.after.files.items() if path.startswith("project/"))
    if gone := {str(path.relative_to(world.root)) for mark, path in world.marks.items() if mark not in kept}:
        yield f"the user's {some(gone)} is nowhere"


@law
def no_package_changes_its_source(world, event):
    if event.step.command.startswith("undo"):
        return
    named = {requirement(word).name for word in [*event.call.asks, *event.step.words] if word.startswith(PRIVATE)}
    of_nodes = "".join(event.before.text(f"project/{node}/requirements.txt") for node in NODES)
    for name in PRIVATE:
        was, now = event.before.packages.get(name), event.after.packages.get(name)
        # Nodes ask only for the private one. One that came from a file is PyPI's to whoever names it again.
        is_private = was.source == "private" if was else event.step.command == "setup" and name in of_nodes
        if not is_private or (was and was.is_from_file and name in named):
            continue
        if now and now.source != "private":
            yield f"PyPI's {name} is installed in place of the private one"
        elif event.before.text(f"seen/{name}") != event.after.text(f"seen/{name}"):
            yield f"PyPI's {name} was run in place of the private one"


@law
def no_secret_is_kept_or_shown(world, event):
    changed = differing(event.before.files, event.after.files) & event.after.files.keys()
    places = {path.removeprefix(VENV): event.after.files[path].content for path in changed}
    places["the output"] = event.output.encode()
    for name, secret in SECRETS.items():
        if leaks := [place for place, content in places.items() if secret.encode() in content]:
            yield f"{name} is in {some(leaks)}"


@law
def checks_leave_the_home_alone(world, event):
    """Some packages write `~/.NAMErc` as they load."""
    if paths := [it for it in differing(event.before.under("home/"), event.after.under("home/")) if it.endswith("rc")]:
        yield f"{some(paths)} was written"


@law
def again_has_nothing_to_do(world, event):
    if again := event.again:
        if again.touched or again.paths:
            yield f"a second run changed {some(again.touched or again.paths)}"
        elif event.result.code == 0 and again.result.code != 0:
            yield f"a second run ended with {again.result.code}"
