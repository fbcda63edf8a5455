"""What one sequence runs in: two indexes, an application with custom nodes and a venv, and a user with secrets."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from comfyui import write_comfyui, write_node
from harness import SERIES, Rwheel, Venv, copy_python

from fixtures.hardware import write_sysroot
from fixtures.replica import Replica

from .disk import VENV, Disk
from .ledger import Ledger
from .packages import LIBRARIES, USERS, Packages
from .real_pip import RealPip

PRIVATE_INDEX = "https://private.example/simple/"
SECRETS = {"OPENAI_API_KEY": "sk-7f3a9c1e5b", "HF_TOKEN": "hf_d41d8cd98f", "INDEX_PASSWORD": "pw-90015098a3"}
NODES = ("custom_nodes/blur", "custom_nodes/crop", "custom_nodes/utils")
#: Where commands are typed. Two have one name.
FOLDERS = (".", *NODES, "tools/utils")


class Workshop(ExitStack):
    """What is too slow to make for each sequence. Use it in a `with` statement."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="model-", dir=_memory())))
        self.replica = self.enter_context(Replica())
        self.strace = shutil.which("strace")
        self.machine = write_sysroot("no-gpu", self.folder / "machine")
        # Starting Python is most of the cost, and the system's is often built to start sooner.
        self.python = Path(shutil.which(f"python{SERIES}", path=os.defpath) or sys.executable).resolve()
        self.other_python = copy_python(self.folder / "python", f"python{SERIES}")
        venv = Venv(self.folder / "world" / VENV)
        subprocess.run([self.python, "-m", "venv", "--without-pip", venv.path], check=True)
        self.pip = self.enter_context(closing(RealPip(venv.python, self.folder / "pip")))
        self.empty_venv = venv.path.rename(self.folder / "empty-venv")


def _memory():
    """A folder in memory, if there is one from which programs can run."""
    usable = os.access("/dev/shm", os.W_OK) and not os.statvfs("/dev/shm").f_flag & os.ST_NOEXEC
    return "/dev/shm" if usable and shutil.disk_usage("/dev/shm").free > 1 << 30 else None


class World:
    """It shares no cache with another, so that a seed alone decides what happens."""

    def __init__(self, workshop: Workshop, seed: int):
        self.workshop = workshop
        self.folder = workshop.folder / "world"
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "seen").mkdir(parents=True)
        random = Random(f"world {seed}")
        self.packages = Packages(random, self.folder / "seen")
        self._publish(workshop.replica, needs_password=random.random() < 0.25)

        self.rwheel = Rwheel(self.folder, workshop.replica)
        self.root = self.rwheel.cwd
        for unused in ("venv", "machines"):
            shutil.rmtree(self.folder / unused)
        self.venv = self.rwheel.venv = Venv(shutil.copytree(workshop.empty_venv, self.folder / VENV, symlinks=True))
        self.rwheel.env |= SECRETS | {
            "PATH": workshop.python.parent,
            "RWHEEL_SYSROOT": workshop.machine,
            "UV_PYTHON_DOWNLOADS": "never",
            "VIRTUAL_ENV": self.venv.path,
        }
        self._write_application(random)

        #: As in a packaged application, the wheel files that pip was given do not stay.
        self.loses_wheels = Random(f"packaging {seed}").random() < 0.3
        self.ledger = Ledger([self.root / folder for folder in FOLDERS])
        #: A text in each file that the user has made or changed, and that file's first path.
        self.marks = {}
        self.counter = itertools.count()
        self.disk = Disk(self.folder)

    def look(self):
        self.disk = Disk(self.folder, self.disk)
        return self.disk

    def private_url(self, password):
        return self.workshop.replica.local(PRIVATE_INDEX).replace("://", f"://user:{password}@")

    def _publish(self, replica, needs_password):
        for index, wheels in (
            (replica.pypi, self.packages.public),
            (replica.index(PRIVATE_INDEX), self.packages.private),
        ):
            for name in {file.name for file in index}:
                index.remove(name)
            index.add(*wheels)
        replica.log.clear()
        replica.faults.clear()
        if needs_password:
            replica.inject(PRIVATE_INDEX, credentials=f"user:{SECRETS['INDEX_PASSWORD']}")

    def _write_application(self, random):
        def needs():
            library, number = random.choice(LIBRARIES), random.randint(1, 3)
            lines, code = self.packages.limit(library, number) + "\n", self.packages.use(library, number, sure=True)
            return lines, code

        write_comfyui(self.root, *needs())
        for node in NODES:
            lines, code = needs() if random.random() < 0.5 else ("", "")
            kind = random.random()
            if kind < 0.12:
                wheel = random.choice(self.packages.private)
                lines = f"--extra-index-url {self.private_url('${INDEX_PASSWORD}')}\n{wheel.name}=={wheel.version}"
                lines += random.choice(["\n", f" --hash=sha256:{wheel.sha256}\n"])
                code = f"import {wheel.name}\n"
            elif kind < 0.6 or not lines:
                user = random.choice(USERS)
                lines, code = lines + user + random.choice(["\n", "\n", "[more]\n"]), f"{code}import {user}\n"
            write_node(self.root, Path(node).name, lines, code)
        self.rwheel.write("tools/utils/requirements.txt", random.choice(USERS) + "\n")
