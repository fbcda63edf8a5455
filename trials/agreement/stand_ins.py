"""Rewrites requirements files so that they need no host but PyPI, and says what it changed."""

import re
from pathlib import Path

from fixtures.replica import Sdist, Wheel

from .tools import run

URL = re.compile(r"(git\+)?https://[^\s;#]+")


def pyproject(name: str) -> str:
    return f"[project]\nname = '{name}'\nversion = '99.0'\n[tool.setuptools]\npy-modules = []\n"


def local_repository(url: str, name: str, folder: Path, subdirectory: str) -> str:
    place, _, revision = url.partition("@")
    name = name or place.rsplit("/", 1)[1].removesuffix(".git")
    repository = folder / name
    if not repository.exists():
        (repository / subdirectory).mkdir(parents=True)
        (repository / subdirectory / "pyproject.toml").write_text(pyproject(name))
        git = ["git", "-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "stand-in"], ["tag", "stand-in"]):
            run(*git, *arguments, cwd=repository)
    return f"git+{repository.as_uri()}" + ("@stand-in" if revision else "")


def local_source(url: str, line: str, folder: Path) -> str:
    named = re.search(r"^([\w.-]+)\s*@|#egg=([\w.-]+)", line)
    name = (named[1] or named[2]) if named else ""
    if url.startswith("git+"):
        return local_repository(url, name, folder, line.partition("#subdirectory=")[2].strip())
    if url.endswith(".whl"):
        name, version, tag = url.rsplit("/", 1)[1].removesuffix(".whl").split("-", 2)
        return Wheel(name, version, tag=tag).write(folder).as_uri()
    return Sdist(name, "99.0", files={"pyproject.toml": pyproject(name)}).write(folder).as_uri()


def rewrite_line(line: str, file: Path, folder: Path) -> tuple[str, str]:
    """The new line, and the kind of substitution if there was one."""
    code = re.sub(r"(^|\s)#.*", "", line)
    if code.startswith(("--extra-index-url", "--find-links")):
        return "", f"PyPI for {code.replace('=', ' ').split()[1]}"
    if code.startswith("-e ./"):
        (file.parent / code[3:]).mkdir(exist_ok=True)
        (file.parent / code[3:] / "pyproject.toml").write_text(pyproject("library"))
        return line, f"an empty project for {code[3:]}"
    if url := URL.search(code):
        return code.replace(url[0], local_source(url[0], code, folder)), f"an empty package for {url[0]}"
    plain = re.sub(r"(==\s*[\w.]+)\+[\w.]+", r"\1", code)
    return plain, f"PyPI's build for {code.split(';')[0].strip()}" if plain != code else ""


def rewrite_tree(source: Path, target: Path) -> list[str]:
    substitutions = []
    for original in sorted(source.rglob("*.txt")):
        file = target / original.relative_to(source)
        file.parent.mkdir(parents=True, exist_ok=True)
        rewritten = [rewrite_line(line, file, target / ".stand-ins") for line in original.read_text().splitlines()]
        file.write_text("".join(f"{line}\n" for line, _ in rewritten))
        substitutions += [note for _, note in rewritten if note]
    return sorted(set(substitutions))
