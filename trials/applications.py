"""Sets real Forge and OneTrainer up, with no Python on PATH, and starts each by the command that `setup` prints.

FOLDER stands in for GitHub. It has a clone at OWNER/NAME of each application, and of each repository that they fetch.
The replica serves conda-forge's Python 3.10, and no GPU is seen, so torch is PyPI's. This takes micromamba,
Xvfb, xwininfo and Qt's X11 libraries. Run it as `python3 -m trials.applications FOLDER`.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fixtures.hardware import report_of
from fixtures.replica import Replica, pythons

from .common import BINARY, clone_from, mirrors_but_for_pypi, require
from .pythons import conda_python

APPLICATIONS = {"Forge": "lllyasviel/stable-diffusion-webui-forge", "OneTrainer": "Nerogar/OneTrainer"}
#: Forge installs it at its first start, from GitHub's archive of this commit.
CLIP = ("openai/CLIP", "d50d76daa670286dd6cacf3bcd80b5e4823fc8e1")


def stand_in_for_github(clones: Path, replica: Replica, home: Path) -> None:
    clone_from(clones, home)
    name, commit = CLIP
    archive = ["git", "-C", str(clones / name), "archive", "--format=zip", f"--prefix=CLIP-{commit}/", commit]
    replica.serve(f"https://github.com/{name}/archive/{commit}.zip", subprocess.check_output(archive))


def link_all_but_python(folder: Path) -> Path:
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(("python", "pip")):
            (folder / program.name).symlink_to(program)
    return folder


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def running(command: str, output: int | None = None) -> Iterator[subprocess.Popen[str]]:
    print("$", command, flush=True)
    how = subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=output, text=True, start_new_session=True
    )
    with how as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


def serves_its_page() -> bool:
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{os.environ['GRADIO_SERVER_PORT']}/", timeout=120) as page:
            return b"txt2img" in page.read()
    except OSError:
        return False


def shows_its_window() -> bool:
    return '"OneTrainer"' in subprocess.check_output(["xwininfo", "-root", "-tree"], text=True)


def set_up(folder: Path, *flags: str) -> str:
    print("$ rwheel setup", folder, *flags, flush=True)
    done = subprocess.run([BINARY, "setup", folder, *flags], stdout=subprocess.PIPE, text=True, check=False)
    print(done.stdout)
    require(done.returncode == 0, f"exit {done.returncode}")
    return done.stdout


def set_up_and_start(name: str, clone: Path, has_started: Callable[[], bool]) -> None:
    folder = Path("my programs", name)
    shutil.copytree(clone, folder, symlinks=True)
    with running(set_up(folder, "--yes").splitlines()[-1]) as process:
        while not has_started():
            require(process.poll() is None, f"{name} ended before it had started")
            time.sleep(2)
    print(f"{name} has started\n")
    require("nothing for setup to do" in set_up(folder), f"its first start has spoilt {name}")
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=APPLICATIONS)
    parser.add_argument("--torch", default="torch", help="a constraint, such as OneTrainer's pin to save a download")
    options = parser.parse_args()
    clones = options.folder.resolve()

    with (
        tempfile.TemporaryDirectory() as scratch,
        Replica() as replica,
        running("Xvfb -displayfd 1 -nolisten tcp", subprocess.PIPE) as screen,
    ):
        work = Path(scratch)
        version, archive = conda_python(work / "conda", "3.10")
        stand_in_for_github(clones, replica, work)
        listing = pythons.publish(replica, {version: archive})
        (work / "constraints.txt").write_text(options.torch)
        assert screen.stdout
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ.update(
            HOME=str(work),
            PATH=str(link_all_but_python(work / "tools")),
            DISPLAY=f":{screen.stdout.readline().strip()}",
            BROWSER="true",
            GRADIO_SERVER_PORT=str(free_port()),
            HF_HUB_OFFLINE="1",
            NO_ALBUMENTATIONS_UPDATE="1",
            UV_CONSTRAINT=str(work / "constraints.txt"),
            RWHEEL_MIRRORS=mirrors_but_for_pypi(replica),
            RWHEEL_MACHINE=str(report_of("no-gpu")),
            UV_PYTHON_DOWNLOADS_JSON_URL=listing,
        )
        os.chdir(work)
        for name, has_started in (("Forge", serves_its_page), ("OneTrainer", shows_its_window)):
            if options.only in (None, name):
                set_up_and_start(name, clones / APPLICATIONS[name], has_started)


if __name__ == "__main__":
    main()
