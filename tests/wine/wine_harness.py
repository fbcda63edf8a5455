"""The end-to-end harness, for Windows programs under Wine or on Windows itself."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Rwheel, Venv

EXE = Path(os.environ.get("RWHEEL_EXE", ROOT / "build-windows-tests" / "rwheel.exe")).resolve()
PYTHON_HOME = Path(os.environ["WINDOWS_PYTHON"])
PYTHON = PYTHON_HOME / "python.exe"
PIP = next((PYTHON_HOME / "Lib" / "ensurepip" / "_bundled").glob("pip-*.whl"))
WINE = [] if os.name == "nt" else ["wine"]
only_under_wine = pytest.mark.skipif(not WINE, reason="it needs Wine")
DISPLAY_CLASS = "{4D36E968-E325-11CE-BFC1-08002BE10318}"


def windows(value):
    """A path as Windows programs see it; anything else as text."""
    return "Z:" + str(value).replace("/", "\\") if WINE and isinstance(value, Path) else str(value)


class WindowsVenv(Venv):
    def __init__(self, path: Path):
        self.path = path
        self.scripts = path / "Scripts"
        self.python = self.scripts / "python.exe"
        self.site = path / "Lib" / "site-packages"


class WineRwheel(Rwheel):
    def __init__(self, folder: Path, replica):
        self.replica = replica
        self.folder = folder
        self.cache = folder / "cache"
        self.cwd = folder / "project"
        self.cwd.mkdir()
        self.venv = WindowsVenv(folder / "venv")
        self.env = {
            name: value for name, value in os.environ.items() if name.startswith(("WINE", "LC_ALL", "SYSTEMROOT"))
        }
        if not WINE:
            self.env |= dict.fromkeys(["TEMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA"], folder)
        self.env |= {"PATH": os.defpath, "PIP_CONFIG_FILE": "nul", "RWHEEL_CACHE_DIR": self.cache}
        self("venv", self.venv.path, "--python", PYTHON)
        self.env["VIRTUAL_ENV"] = self.venv.path

    def variables(self, changes=None):
        merged = {**self.env, **(changes or {})}
        return super().variables({name: value and windows(value) for name, value in merged.items()})

    def __call__(self, *arguments, **how):
        return self.run(EXE, *arguments, **how)

    def run(self, *command, **how):
        return super().run(*WINE, *map(windows, command), **how)

    def start_program(self, *command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([*WINE, *map(windows, command)], env=self.variables(), text=True, **pipes)

    def launch(self, *command):
        """Starts a program that runs until its input is closed, and returns it with its first line of output."""
        process = self.start_program(*command)
        first_line = process.stdout.readline().strip()
        assert first_line, process.stderr.read()
        return process, first_line

    def python(self, source, **how):
        return self.run(self.venv.python, "-B", "-X", "utf8", "-c", source, **how).out.strip()

    def pip(self, *arguments, **how):
        """Runs Windows's own pip in the environment."""
        return self.run(self.venv.python, PIP / "pip", "--disable-pip-version-check", *arguments, **how)


class Registry:
    """Keys in Wine's registry that last for one test."""

    def __init__(self, folder: Path):
        self.file = folder / "keys.reg"
        self.added = []

    def _import(self, text):
        self.file.write_text(f"Windows Registry Editor Version 5.00\n{text}\n", encoding="utf-16")
        subprocess.run(["wine", "reg", "import", windows(self.file)], check=True, capture_output=True)

    def add(self, key, **values):
        """`default` names the key's own value."""

        def encode(value):
            if isinstance(value, int):
                return f"dword:{value:08x}"
            if isinstance(value, bytes):
                return "hex:" + value.hex(",")
            if isinstance(value, list):
                return "hex(7):" + "".join(f"{item}\0" for item in [*value, ""]).encode("utf-16-le").hex(",")
            return '"' + windows(value).replace("\\", "\\\\") + '"'

        names = {name: "@" if name == "default" else f'"{name}"' for name in values}
        self._import("\n".join([f"[{key}]", *(f"{names[name]}={encode(value)}" for name, value in values.items())]))
        self.added.append(key)

    def add_adapter(self, pci, name, driver="32.0.31041.1004", provider="Its Maker", present=True, **more):
        """A display adapter with the PCI id `vendor:device`. One that was taken out leaves only its driver's key."""
        root = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet"
        ids = r"PCI\VEN_{}&DEV_{}&SUBSYS_00000000&REV_C0".format(*pci.upper().split(":"))
        slot = rf"{DISPLAY_CLASS}\{len(self.added) + 10:04}"
        details = {"DriverDesc": name, "DriverVersion": driver, "ProviderName": provider, "MatchingDeviceId": ids}
        self.add(rf"{root}\Control\Class\{slot}", **details, **more)
        if present:
            details = {"ClassGUID": DISPLAY_CLASS, "Class": "Display", "DeviceDesc": name, "Driver": slot}
            self.add(rf"{root}\Enum\{ids}\00000001", HardwareID=[ids], **details)

    def restore(self):
        self._import("\n".join(f"[-{key}]" for key in self.added))
        self.added.clear()
