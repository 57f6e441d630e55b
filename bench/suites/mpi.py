"""C programs on each MPI, against that MPI's own launcher."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.contests import Launcher, against_own_launcher, contest, missing_mpis, world
from bench.driver import Bench, Trial
from bench.results import Row, faster, within
from tests.kit.mpis import Mpi

TITLE = "MPI programs on one host"
ORDER = 11

WITH_DEFAULTS = {"openmpi4": 6, "openmpi5": 20, "mpich4": 1.4, "mpich5": 6}
WITH_SAME_SETTINGS = {"openmpi4": 2.5, "openmpi5": 2.5, "mpich4": 1, "mpich5": 1}
ON_16_RANKS = {"openmpi4": 2, "openmpi5": 2, "mpich4": 1, "mpich5": 2}
# Two runs under one launcher differ by about this much.
PING_PONG_NOISE = 1.1


def rows(bench: Bench) -> Iterator[Row]:
    yield from missing_mpis("Hello and ping-pong")
    for mpi in bench.mpis:
        hello = bench.program("world.c", mpi)
        settings = start_up_settings(bench, hello)
        work = f"{mpi.title} hello, 2 ranks"
        yield against_own_launcher(bench, work, mpi, 2, [hello], faster(WITH_DEFAULTS[mpi.name]))
        yield bench.compare(
            f"{work}, same settings",
            world(bench, [bench.muster], 2, hello),
            {mpi.launcher_title: world(bench, mpi.launcher, 2, hello, env=settings)},
            faster(WITH_SAME_SETTINGS[mpi.name]),
        )
        work = f"{mpi.title} hello, 16 ranks"
        yield against_own_launcher(bench, work, mpi, 16, [hello], faster(ON_16_RANKS[mpi.name]))

    for mpi in bench.mpis:
        for what, size, trips in (("8 bytes", 8, 5000), ("4 MiB", 4 << 20, 5)):
            work = f"{mpi.title} ping-pong, one way, {what}"
            trial = partial(ping_pong, bench, mpi, size, trips)
            peer: dict[str, Launcher] = {mpi.launcher_title: mpi.launcher}
            yield contest(bench, work, trial, peer, within(PING_PONG_NOISE), runs=7)


def ping_pong(bench: Bench, mpi: Mpi, size: int, trips: int, launcher: Launcher) -> Trial:
    return bench.reported([*launcher, "-n", 2, bench.program("ping_pong.c", mpi), size, trips])


def start_up_settings(bench: Bench, program: Path) -> dict[str, str]:
    """The variables that it gets only without --no-tune, with copies of the files they name."""
    script = """
        for name in $(compgen -e); do
          value=${!name}
          if [[ -f $value && $name != _ ]]; then cp "$value" "$name"; value=$PWD/$name; fi
          echo "$name=$value"
        done"""

    def environment(*options: str) -> dict[str, str]:
        result = bench.run([bench.muster, *options, "-n", 1, "bash", "-c", script, program])
        return dict(line.split("=", 1) for line in result.lines if "=" in line)

    plain = environment("--no-tune")
    return {name: value for name, value in environment().items() if name not in plain}
