"""Ten times the usual size, or another shape. The target is to lose to nobody."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.contests import (
    BARE,
    HYDRA,
    Launcher,
    against_own_launcher,
    contest,
    launchers,
    output,
    with_bare_loop,
)
from bench.driver import Bench, Trial
from bench.results import Row, faster, within
from tests.kit.compiler import pkg_config
from tests.kit.paths import ROOT

TITLE = "Unusual work"
ORDER = 90

HUGE_ENVIRONMENT = {f"VARIABLE_{index}": "x" * 500 for index in range(2000)}


def rows(bench: Bench) -> Iterator[Row]:
    hydra = launchers(bench, "mpich")
    for work, length, lines, labelled in (
        ("200 MB of 1 MB lines from 2 ranks, plain", 1_000_000, 100, False),
        ("200 MB of 1 MB lines from 2 ranks, labelled", 1_000_000, 100, True),
        ("400,000 writes of a 20-byte line, plain", 20, 200_000, False),
        ("400,000 writes of a 20-byte line, labelled", 20, 200_000, True),
    ):
        emit = partial(output, bench, length=length, lines=lines, per_write=1, labelled=labelled)
        yield contest(bench, work, emit, hydra, faster(1))

    for work, size, env in (
        ("`true` on 4,000 ranks", 4000, {}),
        ("`true` on 64 ranks, with 2,000 variables of 1 MB in all", 64, HUGE_ENVIRONMENT),
    ):
        trial = partial(true, bench, size, env)
        targets = faster(1, *HYDRA), within(1.2, BARE)
        yield contest(bench, work, trial, with_bare_loop(bench, hydra), *targets)

    work = "16 ranks each put 100 values of 900 bytes and get all, PMI-1"
    program = bench.program("large_values_pmi.c")
    yield contest(
        bench, work, partial(exchange, bench, program, 16, 100), hydra, faster(1), budget=5
    )

    work = "8 ranks each put 4 MiB and get all, PMIx"
    program = bench.program("large_values_pmix.c", flags=pkg_config("pmix"))
    trial = partial(exchange, bench, program, 8, 4 << 20)
    yield contest(bench, work, trial, launchers(bench, "openmpi"), faster(1), budget=5)

    yield from other_languages(bench)


def other_languages(bench: Bench) -> Iterator[Row]:
    for mpi in bench.mpis:
        if mpi.has_mpi4py:
            script = [mpi.python, ROOT / "tests/e2e/programs/world.py"]
            work = f"{mpi.title} hello in Python, 2 ranks"
            yield against_own_launcher(bench, work, mpi, 2, script, faster(1))
    if not shutil.which("gfortran"):
        yield Row("Hello in Fortran", needs="gfortran")
        return
    for mpi in bench.mpis:
        program = bench.program("world.f90", mpi, ["-w"])
        work = f"{mpi.title} hello in Fortran, 2 ranks"
        yield against_own_launcher(bench, work, mpi, 2, [program], faster(1))


def true(bench: Bench, size: int, env: dict[str, str], launcher: Launcher) -> Trial:
    return bench.timed([*launcher, "-n", size, "true"], env=env)


def exchange(bench: Bench, program: Path, size: int, amount: int, launcher: Launcher) -> Trial:
    command = [*launcher, "-n", size, program, amount]
    return bench.timed(command, lambda result: result.out == f"{size}\n")
