"""Run by a freshly unpacked python-build-standalone, to prepare it for life in the folder that is its argument."""

from __future__ import annotations

import pprint
import re
import runpy
import sys
import sysconfig
from pathlib import Path

# The archives name the compilers of the machine that made them, which source builds would then look for.
TOOLS = {"CC": "cc", "LDSHARED": "cc", "BLDSHARED": "cc", "LINKCC": "cc", "CXX": "c++", "LDCXXSHARED": "c++"}

MARKER = """[externally-managed]
Error=This Python is shared by the venvs made from it. Install packages into one of those.
"""


def relocated(name: str, value: object, home: str) -> object:
    if not isinstance(value, str):
        return value
    if name == "AR":
        return "ar"
    value = re.sub(r"(?<!\S)/install(?=[/\s]|$)", lambda _: home, value)
    if name in TOOLS:
        value = re.sub(r"^\S*(clang|gcc|g\+\+)\S*", TOOLS[name], value)
    return value


def main(home: str) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    for file in library.glob("_sysconfigdata_*.py"):
        if not file.is_symlink():
            variables = runpy.run_path(str(file))["build_time_vars"]
            variables = {name: relocated(name, value, home) for name, value in variables.items()}
            variables["PYTHON_BUILD_STANDALONE"] = 1
            file.write_text(f"build_time_vars = {pprint.pformat(variables, width=10**6)}\n", encoding="utf-8")
    (library / "EXTERNALLY-MANAGED").write_text(MARKER, encoding="utf-8")
    executable = Path(sys.executable)
    if sys.platform != "win32" and not executable.with_name("python").exists():
        executable.with_name("python").symlink_to(executable.resolve().name)


main(sys.argv[1])
