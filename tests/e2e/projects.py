"""Projects to build, with the backend of tiny_backend.py."""

from pathlib import Path

from fixtures.replica import Wheel

BACKEND = Path(__file__).with_name("tiny_backend.py").read_text()
BUILD_SYSTEM = "[build-system]\nrequires = {}\nbuild-backend = 'tinybuild'\n"


def project(name, version="1.0", requires=(), *, setup="", build_requires=(), code="value = 1"):
    return {
        "pyproject.toml": BUILD_SYSTEM.format(["tinybuild", *build_requires]),
        "setup.py": f"name, version, requires = {name!r}, {version!r}, {list(requires)!r}\n{setup}\n",
        f"{name}.py": code,
    }


def write_project(rwheel, folder, files):
    for path, text in files.items():
        rwheel.write(f"{folder}/{path}", text)
    return rwheel.cwd / folder


def publish_backend(rwheel):
    """Returns the file in which it logs its hooks."""
    log = rwheel.folder / "build.log"
    log.touch()
    rwheel.env["BUILD_LOG"] = str(log)
    rwheel.replica.pypi.add(Wheel("tinybuild", files={"tinybuild.py": BACKEND}))
    return log


def commit_all(rwheel, files):
    """A new git repository of these files."""
    folder = write_project(rwheel, "repository", files)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m first"):
        rwheel.run("git", *command.split(), cwd=folder)
    return folder
