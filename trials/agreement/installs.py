"""Popular packages: the versions of uv, the files of pip, `pip check`, and each removing what the other wrote."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from .tools import Failed, Tools, Word

BOOKKEEPING = {"INSTALLER", "REQUESTED", "RECORD", "direct_url.json"}


def describe(path: Path) -> str:
    with path.open("rb") as file:
        # Each installer words a console script in its own way, around the same import.
        if path.parent.name == "bin" and file.read(2) == b"#!":
            lines = [line.strip() for line in file if line.startswith(b"from ") and b"__future__" not in line]
            return f"script {lines} {os.access(path, os.X_OK)}"
        file.seek(0)
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {os.access(path, os.X_OK)}"


def files_of(python: Path) -> dict[str, str]:
    root = python.parents[1]
    files = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", ".rwheel")]
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink() and not (folder.endswith(".dist-info") and path.name in BOOKKEEPING):
                files[str(path.relative_to(root))] = describe(path)
    return files


def unequal(label: str, left: dict[str, str], right: dict[str, str]) -> list[str]:
    paths = sorted(path for path in {*left, *right} if left.get(path) != right.get(path))
    return [f"{label}: {len(paths)} files, such as {', '.join(paths[:5])}"] if paths else []


def compare(tools: Tools, arguments: list[Word]) -> list[str]:
    python = tools.new_venv()
    plan = tools.rwheel_plan(python, *arguments)
    problems = plan.differences(tools.uv_plan(python, *arguments))

    python = tools.new_venv()
    empty = files_of(python)
    tools.rwheel(python, "install", *arguments)
    ours = files_of(python)
    tools.pip(python, "check")
    tools.pip(python, "uninstall", "--yes", *plan.versions)
    problems += unequal("left by pip's uninstall", files_of(python), empty)

    python = tools.new_venv()
    tools.pip(
        python,
        "install",
        "--no-deps",
        "--no-compile",
        *(f"{name}=={version}" for name, version in plan.versions.items()),
    )
    problems += unequal("not as pip installs them", ours, files_of(python))
    tools.rwheel(python, "uninstall", *plan.versions)
    problems += unequal("left by rwheel's uninstall", files_of(python), empty)
    print(f"  {len(plan.versions)} packages, {len(ours) - len(empty)} files", flush=True)
    return problems


def trials(tools: Tools, shared: Path, only: str) -> Iterator[list[str]]:
    cases: dict[str, list[Word]] = {
        name: [name] for name in ("jupyterlab", "transformers", "pandas", "boto3", "black[d]")
    }
    cases["comfyui"] = ["-r", shared / "requirements/comfyui/requirements.txt"]
    for name, arguments in cases.items():
        if only in name:
            print(name, flush=True)
            try:
                yield compare(tools, arguments)
            except Failed as failure:
                yield [str(failure)]
