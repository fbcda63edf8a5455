"""A venv for a trial of real packages. They come from wherever pip's configuration points."""

import os
import subprocess
import venv
from pathlib import Path

from fixtures.replica import Replica

BINARY = Path(os.environ.get("RWHEEL_BINARY", "build/rwheel")).resolve()
CPU_TORCH = "torch==2.13.0+cpu"


class Environment:
    """A new venv without pip."""

    def __init__(self, path: Path) -> None:
        venv.create(path, symlinks=True)
        self.path = path
        self.python = path / "bin" / "python"
        self.site = next(path.glob("lib/python*/site-packages"))

    def command(self, *arguments: str) -> list[str]:
        return [str(BINARY), *arguments, "--python", str(self.python)]

    def attempt(self, *arguments: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        variables = os.environ | (env or {})
        return subprocess.run(self.command(*arguments), capture_output=True, text=True, check=False, env=variables)

    def rwheel(self, *arguments: str, code: int = 0) -> str:
        """Shows and returns what rwheel prints, and stops the trial unless it exits with `code`."""
        done = self.attempt(*arguments)
        print("$ rwheel", *arguments, f"\n{done.stderr}{done.stdout}")
        require(done.returncode == code, f"exit {done.returncode}, not {code}")
        return done.stderr + done.stdout

    def snapshot(self) -> dict[str, object]:
        """Each file and folder, apart from state, locks and bytecode. A link to the store is known by its inode."""
        found: dict[str, object] = {}
        for folder, folders, files in os.walk(self.path):
            folders[:] = [name for name in folders if name not in (".rwheel", "__pycache__")]
            found[folder] = "folder"
            for path in (os.path.join(folder, name) for name in files if name != ".lock"):
                status = os.lstat(path)
                found[path] = (status.st_ino, status.st_size) if status.st_nlink > 1 else Path(path).read_bytes()
        return found


def mirrors_but_for_pypi(replica: Replica) -> str:
    return " ".join(it for it in replica.mirrors.split() if "pypi.org" not in it and "pythonhosted" not in it)


def clone_from(clones: Path, home: Path) -> None:
    """Has the git of that home take GitHub's repositories from `clones`, where each is at OWNER/NAME."""
    rule = '[url "{}"]\ninsteadOf = https://github.com/{}.git\n'
    (home / ".gitconfig").write_text("".join(rule.format(it, it.relative_to(clones)) for it in clones.glob("*/*")))


def require(condition: object, failure: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {failure}")
