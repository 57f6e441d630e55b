"""Runs mixed jobs, local, remote and pooled, with seeded faults. Checks each for a hang, a wrong
status, lost output and leftovers. $MUSTER_BINARY replaces the release build."""

import argparse
import collections
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from random import Random

from tests.kit.paths import muster_binary
from tests.kit.sandbox import Sandbox, take_private_shared_memory
from tests.soak.scenarios import AS_ROOT, SCENARIOS
from tests.soak.venues import KINDS, Venue

# So many jobs in a row share a sandbox, and a pool if there is one.
SHIFT = 50


@dataclass
class Tally:
    jobs: collections.Counter[tuple[str, str]] = field(default_factory=collections.Counter)
    faults: list[str] = field(default_factory=list)


def run_shift(options: argparse.Namespace, first: int) -> Tally:
    """Stops at the first fault, whose remains would be blamed on later jobs."""
    kind = options.venues[first // SHIFT % len(options.venues)]
    sandbox = Sandbox(watch_shared_memory=take_private_shared_memory())
    venue = Venue(kind, muster_binary("release"), sandbox)
    choices = [
        each
        for each in SCENARIOS
        if (each.in_pools or not venue.pooled) and re.search(options.only, each.play.__name__)
    ]
    tally = Tally()
    where = f"{kind}, from job {first}"
    try:
        with venue.opened():
            for number in range(first, min(first + SHIFT, options.jobs) if choices else 0):
                random = Random(f"{options.seed} {number}")
                play = random.choices(choices, [each.weight for each in choices])[0].play
                where = f"{kind}, job {number}, {play.__name__}"
                tally.jobs[play.__name__, kind] += 1
                play(venue, random)
                venue.check_clean()
    except AssertionError as fault:
        tally.faults.append(f"{where}: {fault}")
        sandbox.close(patience=0)
    else:
        tally.faults += [f"{where}, at the end: {fault}" for fault in sandbox.close()]
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.soak", description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=2 * len(os.sched_getaffinity(0)))
    parser.add_argument("--venues", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--only", default="", metavar="REGEX", help="only scenarios named so")
    options = parser.parse_args()
    if not AS_ROOT:
        print("Not root: full folders, process limits and /dev/shm go untested.")

    start = time.monotonic()
    total = Tally()
    with ProcessPoolExecutor(options.workers) as workers:
        for tally in workers.map(partial(run_shift, options), range(0, options.jobs, SHIFT)):
            total.jobs += tally.jobs
            total.faults += tally.faults
            for fault in tally.faults:
                print(f"\nFAULT {fault}", flush=True)
            if sys.stdout.isatty():
                print(f"{total.jobs.total()} of {options.jobs}", end="\r", flush=True)

    print(" " * 24 + "".join(f"{kind:>12}" for kind in options.venues))
    for name in sorted({name for name, _ in total.jobs}):
        print(f"{name:24}" + "".join(f"{total.jobs[name, kind]:12}" for kind in options.venues))
    seconds = time.monotonic() - start
    print(f"{total.jobs.total()} jobs, {len(total.faults)} faults, {seconds:.0f} s")
    return 1 if total.faults or not total.jobs else 0


if __name__ == "__main__":
    sys.exit(main())
