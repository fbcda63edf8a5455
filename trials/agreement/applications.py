"""Real requirements files: each resolves wherever uv does, and custom nodes of ComfyUI leave torch alone."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from .stand_ins import rewrite_tree
from .tools import Failed, Tools, Word, run

NODES = ["ComfyUI-KJNodes", "ComfyUI-VideoHelperSuite", "comfyui_controlnet_aux"]


def compare_plans(tools: Tools, python: Path, file: Path) -> list[str]:
    arguments: list[Word] = ["-r", file, *(["--no-deps"] if "no-deps" in file.name else [])]
    try:
        theirs = tools.uv_plan(python, *arguments, cwd=file.parent)
    except Failed as failure:
        theirs = None
        print("  uv fails:", " ".join(str(failure).split())[-300:])
    try:
        ours = tools.rwheel_plan(python, *arguments, cwd=file.parent)
    except Failed as failure:
        print("  rwheel fails:", " ".join(str(failure).split())[:300])
        return [str(failure)] if theirs else []
    print(f"  {len(ours.versions)} packages", flush=True)
    for difference in ours.differences(theirs) if theirs else []:
        print("  differs:", difference)
    return []


def resolve(tools: Tools, shared: Path, only: str) -> Iterator[list[str]]:
    tree = tools.work / "applications"
    shutil.rmtree(tree, ignore_errors=True)
    for substitution in rewrite_tree(shared / "requirements", tree):
        print("standing in:", substitution)
    python = tools.new_venv()
    for file in sorted(tree.rglob("*.txt")):
        name = str(file.relative_to(tree))
        if only in name and not file.name.startswith(("constraints", "overrides")):
            print(name, flush=True)
            yield compare_plans(tools, python, file)


def comfyui(tools: Tools, shared: Path, only: str) -> Iterator[list[str]]:
    folder = shared / "requirements/comfyui"
    python = tools.new_venv()
    builds = []
    for file in [
        folder / "requirements.txt",
        *(folder / "custom_nodes" / node / "requirements.txt" for node in NODES if only in node),
    ]:
        print(file.parent.name, flush=True)
        try:
            report = json.loads(tools.rwheel(python, "install", "--json", "-r", file).stdout)
            builds.append(
                run(python, "-c", "import torch; print(torch.__version__, torch.ones(2) @ torch.ones(2))").stdout
            )
            tools.pip(python, "check")
        except Failed as failure:
            yield [str(failure)]
            continue
        print(f"  {len(report['install'])} installed, {len(report['remove'])} removed; torch {builds[-1].strip()}")
        yield [] if builds[-1] == builds[0] else ["torch has changed"]
