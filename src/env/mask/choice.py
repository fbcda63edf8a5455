"""Sets the variable in mask.json, to the value that suits the hardware as it is now.

seen.json has the last value, and a stamp of the hardware and the torch that it was found for. When either has changed,
another process asks torch for its GPUs. As a script, `choice.py list` is that process, and `choice.py keep VALUE`
writes seen.json. A search that reached no GPU is kept too, as a value of null. RWHEEL_GPU_MASK=off switches it all off.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
#: What programs set whatever the vendor. HIP reads it only if its own is unset.
PROGRAMS_VARIABLE = "CUDA_VISIBLE_DEVICES"


def read(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def linux_gpus() -> list[str]:
    root = os.environ.get("RWHEEL_SYSROOT") or "/"
    found = []
    for pattern in ("sys/class/kfd/kfd/topology/nodes/*", "proc/driver/nvidia/gpus/*", "dev/dri/renderD*"):
        for path in sorted(glob.glob(os.path.join(glob.escape(root), pattern))):
            found.append(os.path.basename(path))
            found += [line for line in read(path, "properties").splitlines() if line.startswith(("gfx_", "device_id"))]
    # WSL2 does not show its GPUs, which can change only while it is stopped.
    if os.path.exists(os.path.join(root, "dev/dxg")):
        found.append(read(root, "proc/sys/kernel/random/boot_id"))
    return found


if sys.platform == "win32":

    def system_gpus() -> list[str]:
        """Each display adapter's id, whether it is disabled, and its driver, which decides whether HIP lists it."""
        import ctypes
        import winreg

        class Adapter(ctypes.Structure):
            _fields_ = (
                ("size", ctypes.c_ulong),
                ("kind", ctypes.c_ubyte * 16),
                ("node", ctypes.c_ulong),
                ("reserved", ctypes.c_void_p),
            )

        def text(number: int) -> str:
            buffer = ctypes.create_unicode_buffer(2048)
            api.SetupDiGetDeviceRegistryPropertyW(adapters, ctypes.byref(adapter), number, None, buffer, 4094, None)
            return buffer.value

        api = ctypes.WinDLL("setupapi")
        api.SetupDiGetClassDevsW.restype = ctypes.c_void_p
        display_class, present, hardware_id, driver_key = bytes.fromhex("68e9364d25e3ce11bfc108002be10318"), 2, 1, 9
        adapters = ctypes.c_void_p(api.SetupDiGetClassDevsW(display_class, None, None, present))
        adapter, status, problem = Adapter(ctypes.sizeof(Adapter)), ctypes.c_ulong(), ctypes.c_ulong()
        found: list[str] = []
        while api.SetupDiEnumDeviceInfo(adapters, len(found), ctypes.byref(adapter)):
            ctypes.WinDLL("cfgmgr32").CM_Get_DevNode_Status(
                ctypes.byref(status), ctypes.byref(problem), adapter.node, 0
            )
            found.append(f"{text(hardware_id)} {problem.value}")
            place = rf"System\CurrentControlSet\Control\Class\{text(driver_key)}"
            with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
                found[-1] += f" {winreg.QueryValueEx(key, 'DriverVersion')[0]}"
        api.SetupDiDestroyDeviceInfoList(adapters)
        return [entry for entry in found if entry.upper().startswith("PCI")]

else:
    system_gpus = linux_gpus


def stamp() -> list[str]:
    return [*system_gpus(), read(FOLDER, os.pardir, "torch", "version.py")]


def access() -> list[int]:
    """What may let torch reach a card that it could not: a restart, or leave to open the device files."""
    files = glob.glob("/dev/kfd") + glob.glob("/dev/nvidiactl") + glob.glob("/dev/dri/renderD*")
    started = time.time() - time.monotonic()
    return [round(started / 60), sum(os.access(path, os.R_OK | os.W_OK) for path in files)]


def keep(value: str | None) -> None:
    draft = os.path.join(FOLDER, f"seen-{os.getpid()}.tmp")
    with contextlib.suppress(OSError):
        with open(draft, "w", encoding="utf-8") as file:
            json.dump({"stamp": stamp(), "value": value, "access": access()}, file)
        os.replace(draft, os.path.join(FOLDER, "seen.json"))


def list_gpus() -> None:
    import torch

    torch.cuda.init()
    cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    names = [getattr(card, "gcnArchName", "").partition(":")[0] for card in cards]
    print("\nGPUs:", *(name if name[:3] == "gfx" else f"sm_{it.major}{it.minor}" for name, it in zip(names, cards)))


def wanted_among_gpus(mask: dict[str, Any], variables: dict[str, str]) -> list[bool]:
    """For each GPU that torch lists under these variables, whether the mask is for it."""
    import subprocess

    inherited = {name: value for name, value in os.environ.items() if name not in mask["rivals"]}
    try:
        done = subprocess.run(
            [sys.executable, __file__, "list"],
            env={**inherited, "RWHEEL_GPU_MASK": "off", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    names = done.stdout.decode(errors="replace").partition("\nGPUs:")[2].partition("\n")[0].split()
    # An NVIDIA target may be known only by its generation.
    generations = [target[:-1] for target in mask["targets"] if target.startswith("sm_")]
    return [name in mask["targets"] or name[:-1] in generations for name in names]


def find_value(mask: dict[str, Any]) -> str | None:
    """Empty if no GPU is to be hidden, and None if torch reaches none."""
    wanted = wanted_among_gpus(mask, {})
    if wanted:
        return "" if all(wanted) else ",".join(str(index) for index, is_wanted in enumerate(wanted) if is_wanted)
    # A runtime may not start at all beside a GPU that it does not know.
    for value in dict.fromkeys([mask["value"], "0", "1"]):
        if wanted_among_gpus(mask, {mask["variable"]: value})[:1] == [True]:
            return str(value)
    return None


def value_now(mask: dict[str, Any]) -> str:
    """Empty if no GPU is to be hidden."""
    seen = json.loads(read(FOLDER, "seen.json") or "{}")
    if seen.get("stamp") == stamp() and (seen.get("value") is not None or seen.get("access") == access()):
        return seen.get("value") or ""
    value = find_value(mask)
    keep(value)
    return value or ""


def count_taken_blindly() -> int:
    """How many GPUs the program takes by counting from 0, which says nothing of the cards that it wants."""
    numbers = os.environ.get(PROGRAMS_VARIABLE, "").split(",")
    is_blind = "RWHEEL_GPU_UNCHOSEN" in os.environ and numbers == [str(it) for it in range(len(numbers))]
    return len(numbers) if is_blind else 0


def apply() -> None:
    if os.environ.get("RWHEEL_GPU_MASK") == "off" or not os.path.isdir(os.path.join(FOLDER, os.pardir, "torch")):
        return
    # torch must load whatever has become of these files.
    with contextlib.suppress(ValueError, KeyError):
        mask = json.loads(read(FOLDER, "mask.json"))
        variable = mask["variable"]
        # A parent's mask would outrank what the parent has chosen for this process.
        if os.environ.get("RWHEEL_GPU_MASK_SET") == f"{variable}={os.environ.get(variable)}":
            del os.environ[variable], os.environ["RWHEEL_GPU_MASK_SET"]
        count = count_taken_blindly() if variable != PROGRAMS_VARIABLE else 0
        if any(name in os.environ for name in mask["rivals"] if name != PROGRAMS_VARIABLE or not count):
            return
        value = ",".join(value_now(mask).split(",")[: count or None])
        if value:
            # The second tells a child, or an rwheel that this program starts, that the first is not the user's.
            os.environ.update({variable: value, "RWHEEL_GPU_MASK_SET": f"{variable}={value}"})


if __name__ == "__main__":
    if sys.argv[1] == "list":
        list_gpus()
    else:
        keep(sys.argv[2])
