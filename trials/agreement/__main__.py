import argparse
import sys
from pathlib import Path

from fixtures.pinned_uv import pinned_uv

from . import applications, builds, installs
from .tools import Tools

ROOT = Path(__file__).resolve().parents[2]
TRIALS = {
    "installs": installs.trials,
    "applications": applications.resolve,
    "comfyui": applications.comfyui,
    "builds": builds.trials,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m trials.agreement", description="Trials on the real PyPI.")
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose name has this text")
    parser.add_argument("--rwheel", type=Path, default=ROOT / "build" / "rwheel")
    parser.add_argument("--uv", help="another uv than that of scripts/tools.txt")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="the outside test data")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "agreement", help="caches are kept here")
    options = parser.parse_args()
    tools = Tools(options.rwheel.resolve(), options.uv or str(pinned_uv()), options.work.resolve())

    verdicts = []
    for problems in TRIALS[options.trial](tools, options.shared.resolve(), options.only):
        for problem in problems:
            print("  FAILED:", problem.replace("\n", "\n    "), flush=True)
        verdicts.append(not problems)
    print(f"{sum(verdicts)} of {len(verdicts)} passed")
    return 0 if verdicts and all(verdicts) else 1


sys.exit(main())
