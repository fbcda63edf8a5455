"""Runs many sequences, and prints the shortest form of each kind of failure."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing.util import Finalize

from .commands import COMMANDS
from .laws import LAWS
from .sequence import run, shrink
from .steps import Step
from .world import Workshop

FACTS = ("ran", "succeeded", "changed", "killed")


@cache
def workshop():
    """The one of this process."""
    made = Workshop()
    # Workers do not run `atexit`.
    Finalize(None, made.close, exitpriority=0)
    return made


def run_seed(laws, seed):
    outcome = run(workshop(), seed, laws=laws)
    outcome.transcript = ""
    return outcome


def shortest(laws, law, outcome):
    return shrink(outcome, law, partial(run, workshop(), outcome.seed, laws=laws))


def print_counts(counts):
    print(f"{'':18}", *(f"{fact:>9}" for fact in FACTS))
    for name in [*COMMANDS, *sorted({name for name, _ in counts} - {*COMMANDS})]:
        print(f"{name:18}", *(f"{counts[name, fact]:9}" for fact in FACTS))


def run_many(seeds, laws, jobs, shrinks):
    counts, groups, failed = Counter(), {}, 0
    with ProcessPoolExecutor(jobs) as pool:
        for done, outcome in enumerate(pool.map(partial(run_seed, laws), seeds), 1):
            counts += outcome.counts
            failed += bool(outcome.breaches)
            for law in outcome.breaches:
                groups.setdefault((law, outcome.steps[-1].command), []).append(outcome)
            if done % 100 == 0:
                print(f"{done} of {len(seeds)} have run, and {failed} failed", file=sys.stderr)
        print_counts(counts)
        keys = sorted(groups)
        examples = [min(groups[key], key=lambda it: len(it.steps)) for key in keys]
        if shrinks:
            examples = pool.map(partial(shortest, laws), [law for law, _ in keys], examples)
        for (law, command), example in zip(keys, examples, strict=True):
            found = " ".join(str(it.seed) for it in groups[law, command])
            print(f"\n{law}, by {command}, with seeds {found}\n  {example.describe(law)}", flush=True)
    print(f"\n{len(seeds) - failed} of {len(seeds)} sequences kept every law")
    return failed


def replay(seed, text, laws):
    outcome = run(workshop(), seed, [Step.parse(it) for it in text.split(";")] if text else None, laws)
    print(outcome.transcript)
    for law in outcome.breaches:
        print(f"{law}: {outcome.describe(law)}")
    return outcome.breaches


def main():
    parser = argparse.ArgumentParser("scripts/test-model", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=200, help="how many sequences (200)")
    parser.add_argument("--seed", type=int, default=0, help="the first sequence's (0)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--law", action="append", choices=LAWS, metavar="LAW", help="check only this; may be repeated")
    parser.add_argument("--no-shrink", action="store_true", help="print failures as they were found")
    parser.add_argument("--replay", nargs="?", const="", metavar="STEPS", help="show these steps, or the seed's own")
    options = parser.parse_args()
    laws = tuple(options.law or LAWS)
    if options.replay is not None:
        return replay(options.seed, options.replay, laws)
    return run_many(range(options.seed, options.seed + options.count), laws, options.jobs, not options.no_shrink)


if __name__ == "__main__":
    sys.exit(bool(main()))
