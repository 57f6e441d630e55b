"""Kinds of row that several suites have."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bench.driver import Bench, Trial
from bench.results import Row, Target
from tests.kit.mpis import MPIS, Mpi, world_lines

BARE = "bare loop"
RELAY = "bare relay"
HYDRA = ("Hydra 4", "Hydra 5")

# The command line of a launcher, up to -n.
Launcher = Sequence[object]


def launchers(bench: Bench, family: str = "") -> dict[str, Launcher]:
    """The installed peers by name; a family is "mpich" or "openmpi"."""
    return {mpi.launcher_title: mpi.launcher for mpi in bench.mpis if family in ("", mpi.family)}


def missing_mpis(work: str) -> Iterator[Row]:
    return (Row(work, needs=mpi.title) for mpi in MPIS.values() if not mpi.installed)


def contest(
    bench: Bench,
    work: str,
    trial: Callable[[Launcher], Trial],
    peers: dict[str, Launcher],
    *targets: Target,
    **options: Any,
) -> Row:
    """The same trial under Muster and under each peer. The options are Bench.compare's."""
    theirs = {name: trial(launcher) for name, launcher in peers.items()}
    return bench.compare(work, trial([bench.muster]), theirs, *targets, **options)


def with_bare_loop(bench: Bench, peers: dict[str, Launcher]) -> dict[str, Launcher]:
    return {**peers, BARE: [bench.program("spawn_loop.c")]}


def world(bench: Bench, launcher: Launcher, size: int, *command: object, **options: Any) -> Trial:
    """Times one of the programs called "world"."""
    expected = world_lines(size)
    words = [*launcher, "-n", size, *command]
    return bench.timed(words, lambda result: result.lines == expected, **options)


def against_own_launcher(
    bench: Bench, work: str, mpi: Mpi, size: int, command: Sequence[object], *targets: Target
) -> Row:
    return contest(
        bench,
        work,
        lambda launcher: world(bench, launcher, size, *command, timeout=20),
        {mpi.launcher_title: mpi.launcher},
        *targets,
    )


def output(
    bench: Bench, launcher: Launcher, length: int, lines: int, per_write: int, labelled: bool
) -> Trial:
    """Times two ranks that each write `lines` lines of `length` bytes into a pipe to wc."""
    emit = [bench.program("emit.c"), length, lines, per_write]
    words = [*launcher, *(["-l"] if labelled else []), "-n", 2, *emit]
    script = f"set -o pipefail; {shlex.join(map(str, words))} | wc -c"
    least = 2 * lines * (length + (len("[0] ") if labelled else 0))
    return bench.timed(["bash", "-c", script], lambda result: int(result.out) >= least, timeout=30)
