"""Real source distributions build, install and import."""

from collections.abc import Iterator
from pathlib import Path

from .tools import Failed, Tools, run

CASES = {
    "antlr4-python3-runtime==4.9.3": "import antlr4",
    "docopt": "import docopt",
    "markupsafe --no-binary markupsafe": "import markupsafe._speedups",
}


def trials(tools: Tools, shared: Path, only: str) -> Iterator[list[str]]:
    for arguments, proof in CASES.items():
        if only in arguments:
            print(arguments, flush=True)
            python = tools.new_venv()
            try:
                tools.rwheel(python, "install", *arguments.split())
                run(python, "-c", proof)
                yield []
            except Failed as failure:
                yield [str(failure)]
