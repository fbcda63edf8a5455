"""Prints the facts of the installation behind this interpreter as JSON. A venv's own follow from them."""

from __future__ import annotations

import importlib
import json
import os
import platform
import re
import site
import sys
import sysconfig


def limited_glibc(glibc: str) -> str:
    """The newest version up to `glibc` whose wheels a `_manylinux` module does not rule out (PEP 600)."""
    sys.path.extend(filter(None, sys.argv[1:]))
    try:
        rules = importlib.import_module("_manylinux")
    except ImportError:
        return glibc

    def allows(minor: int) -> bool:
        if hasattr(rules, "manylinux_compatible"):
            answer = rules.manylinux_compatible(2, minor, platform.machine())
            return answer is None or bool(answer)
        legacy = {5: "manylinux1", 12: "manylinux2010", 17: "manylinux2014"}.get(minor)
        return bool(getattr(rules, f"{legacy}_compatible", True))

    newest = int(re.findall(r"\d+", glibc)[1])
    return next((f"glibc 2.{minor}" for minor in range(newest, 4, -1) if allows(minor)), "")


def system_version() -> str:
    """The C library or system version that wheel tags depend on."""
    if sys.platform == "darwin":
        return "macos " + platform.mac_ver()[0]
    if not sys.platform.startswith("linux"):
        return ""
    if "CS_GNU_LIBC_VERSION" in os.confstr_names:
        try:
            glibc = os.confstr("CS_GNU_LIBC_VERSION")
            return limited_glibc(glibc) if glibc else ""
        except OSError:
            pass
    # musl tells its version only when its loader is run.
    import subprocess  # Here, since it is slow to import.

    with open("/proc/self/maps") as maps:
        loader = re.search(r"/\S*ld-musl\S*", maps.read())
    banner = subprocess.run([loader[0]], capture_output=True, text=True).stderr if loader else ""
    version = re.search(r"Version (\d+\.\d+)", banner)
    return "musl " + version[1] if version else ""


def markers() -> dict[str, str]:
    info = sys.implementation.version
    suffix = "" if info.releaselevel == "final" else f"{info.releaselevel[0]}{info.serial}"
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": f"{info.major}.{info.minor}.{info.micro}{suffix}",
        "os_name": os.name,
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": platform.release(),
        "platform_system": platform.system(),
        "platform_version": platform.version(),
        "python_full_version": platform.python_version(),
        "python_version": sysconfig.get_python_version(),
        "sys_platform": sys.platform,
    }


def scheme_at(prefix: str, name: str | None = None) -> dict[str, str]:
    folders = dict.fromkeys(("base", "platbase", "installed_base", "installed_platbase"), prefix)
    paths = sysconfig.get_paths(name, vars=folders) if name else sysconfig.get_paths(vars=folders)
    return {**paths, "headers": paths["include"]}


def venv_scheme() -> dict[str, str]:
    known = sysconfig.get_scheme_names()
    name = "venv" if "venv" in known else "nt" if os.name == "nt" else "posix_prefix"
    prefix = os.path.abspath(os.sep + "venv")
    paths = scheme_at(prefix, name)
    # pip's place for them, since a venv shares its installation's include folder.
    paths["headers"] = os.path.join(prefix, "include", "site", "python" + sysconfig.get_python_version())
    # Where lib64 exists in a venv it is a link to lib, and one folder must have one name.
    paths["platlib"] = paths["purelib"]
    return {key: os.path.relpath(path, prefix) for key, path in paths.items() if path.startswith(prefix)}


def user_scheme() -> dict[str, str]:
    paths = sysconfig.get_paths("osx_framework_user" if getattr(sys, "_framework", "") else os.name + "_user")
    return {**paths, "headers": paths["include"]}


def base_executable() -> str:
    executable: str = getattr(sys, "_base_executable", sys.executable)
    if not os.path.exists(os.path.join(os.path.dirname(executable), os.pardir, "pyvenv.cfg")):
        return executable
    # Before 3.11, a venv made of copies names itself here.
    return os.path.join(sys.base_prefix, "bin", "python" + sysconfig.get_python_version())


def main() -> None:
    facts = {
        "executable": sys.executable,
        "base_executable": base_executable(),
        "markers": markers(),
        "platform": sysconfig.get_platform(),
        "is_64_bit": sys.maxsize > 2**32,
        "system": system_version(),
        "soabi": sysconfig.get_config_var("SOABI"),
        "free_threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        "debug": hasattr(sys, "gettotalrefcount"),
        "cache_tag": sys.implementation.cache_tag,
        "scheme": scheme_at(sys.base_prefix),
        "user_scheme": user_scheme(),
        "venv_scheme": venv_scheme(),
        "site_folders": site.getsitepackages([sys.base_prefix, sys.base_exec_prefix]),
    }
    # A wrapper script may have printed something first.
    print("\n" + json.dumps(facts))


main()
