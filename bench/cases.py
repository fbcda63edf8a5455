"""The rows of the table."""

from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum

from . import first_imports
from .server import Link
from .workloads import BOTO, BYTES, COMFY, CPU, CUDA, FILES, JUPYTER, LARGE, LINKS, PACKAGES, PAGES, Workload


class Start(Enum):
    #: An empty cache and a new environment.
    COLD = "cold"
    #: The cache of an earlier run, and a new environment.
    WARM = "warm"
    #: The same, but that run imported nothing, so the cache has no bytecode.
    UNCOMPILED = "uncompiled"
    #: Warm, while the environment of that run still has the wheels.
    SECOND = "second"
    #: The cache and the environment of an earlier run.
    INSTALLED = "installed"
    #: The workload is installed and has been started, and the cache has all that its custom nodes need.
    STARTED = "started"


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    workload: Workload
    start: Start
    #: The least ratio of uv's time to rwheel's that is aimed for.
    target: float | None
    _: KW_ONLY
    link: Link = Link.FAST
    #: "install", "resolve", "list", "version", or "lines": one install for each line of ten custom nodes.
    action: str = "install"
    #: Whether rwheel verifies, as it does by default.
    verify: bool = False
    #: A program that is run after the install, and timed with it.
    first_import: str = ""
    #: The case whose runs this one is taken from, less their first import.
    part_of: str = ""
    runs: int = 5
    #: Whether uv and pip run too.
    compared: bool = True


COLD, WARM, UNCOMPILED, SECOND, INSTALLED, STARTED = Start
SLOW, FAR = Link.THROTTLED, Link.DISTANT


def _by_default(name: str, title: str, workload: Workload, start: Start, target: float, program: str) -> Case:
    runs = 5 if workload is CPU else 3
    return Case(
        name, f"{title}, and first import", workload, start, target, verify=True, first_import=program, runs=runs
    )


_LINES = replace(
    _by_default("lines-import", "93 lines of ComfyUI nodes", COMFY, STARTED, 0.85, first_imports.NODES), action="lines"
)
#: What users run.
WITH_DEFAULTS = (
    _LINES,
    replace(_LINES, name="lines", title="The 93 lines alone", target=0.2, part_of=_LINES.name),
    _by_default("comfyui-import", "ComfyUI, wheels cached", COMFY, UNCOMPILED, 1.25, first_imports.COMFYUI),
    replace(
        _by_default("comfyui-narrow", "ComfyUI, cold, 25 MB/s in all", COMFY, COLD, 1.0, first_imports.COMFYUI),
        link=Link.NARROW,
    ),
    _by_default("cold-import", "Cold install, CPU torch", CPU, COLD, 0.95, first_imports.TORCH),
    _by_default("warm-import", "Warm install, CPU torch", CPU, WARM, 1.0, first_imports.TORCH),
)
UNVERIFIED = (
    Case("cold", "Cold install, CPU torch", CPU, COLD, 2.0, runs=7),
    Case("cuda", "Cold install, torch with CUDA", CUDA, COLD, 1.25, runs=3),
    Case("warm", "Warm install, CPU torch", CPU, WARM, 1.7, runs=9),
    Case("second", "Warm install of a second environment, CPU torch", CPU, SECOND, 0.6),
)
OTHERS = (
    Case("cold-tls", "Cold install, CPU torch, TLS and HTTP/2", CPU, COLD, None, link=Link.SECURE),
    Case("cuda-slow", "Cold install, torch with CUDA, 25 MB/s a connection", CUDA, COLD, 1.4, link=SLOW, runs=3),
    Case("large-slow", "One large wheel, 25 MB/s a connection", LARGE, COLD, 4, link=SLOW, runs=3),
    Case("jupyterlab", "Cold install, jupyterlab, 30 ms a request", JUPYTER, COLD, 1.2, link=FAR),
    Case("no-op", "Nothing to do, ComfyUI", COMFY, INSTALLED, 3, verify=True, runs=31),
    Case("list", "list, ComfyUI", COMFY, INSTALLED, 3, action="list", runs=31),
    Case("version", "--version", CPU, INSTALLED, 3, action="version", runs=31),
    Case("resolve", "Resolve ComfyUI, warm", COMFY, WARM, 1.5, action="resolve", runs=15),
    Case("backtrack", "Resolve boto3 with an old urllib3, warm", BOTO, WARM, 1.5, action="resolve", runs=15),
    Case("long-pages", "Resolve jupyterlab, warm, 1,000 files a page", PAGES, WARM, None, action="resolve", runs=15),
    Case("resolve-cold", "Resolve ComfyUI, cold, 30 ms a request", COMFY, COLD, 1.1, action="resolve", link=FAR),
    Case(
        "backtrack-cold", "Resolve boto3 likewise, cold, 30 ms a request", BOTO, COLD, 1.1, action="resolve", link=FAR
    ),
)
HEADLINE = (*WITH_DEFAULTS, *UNVERIFIED)
COMPARISONS = (*HEADLINE, *OTHERS)


def _growth(name: str, title: str, sizes: tuple[Workload, Workload], start: Start, action: str) -> tuple[Case, Case]:
    usual = Case(name, title, sizes[0], start, None, action=action, runs=3, compared=False)
    return usual, replace(usual, name=f"{name}-x10", workload=sizes[1])


#: rwheel alone, on a usual input and on one ten times as large.
GROWTH = (
    _growth("bytes", "Cold install of a wheel of 600 MB, and of 6 GB (ZIP64)", BYTES, COLD, "install"),
    _growth("files", "Cold install of a wheel of 12,000 files, and of 120,000", FILES, COLD, "install"),
    _growth("packages", "Cold install of 100 packages, and of 1,000", PACKAGES, COLD, "install"),
    _growth("installed", "Nothing to do with 100 packages installed, and with 1,000", PACKAGES, INSTALLED, "install"),
    _growth("links", "Cold resolve from a page of 5,000 files, and of 50,000", LINKS, COLD, "resolve"),
)
CASES = (*COMPARISONS, *(case for pair in GROWTH for case in pair))
