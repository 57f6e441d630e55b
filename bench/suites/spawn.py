"""MPI_Comm_spawn, against each MPI's own launcher."""

import os
import subprocess
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from bench.contests import Launcher, contest, missing_mpis
from bench.driver import Bench, Trial
from bench.results import AtMost, Row, faster
from tests.kit.mpis import OPENMPI5, Mpi
from tests.kit.running import wait_until

TITLE = "Spawning"
ORDER = 31

# Debian's MPICH cannot spawn.
TARGETS = {"openmpi4": 3, "openmpi5": 3, "mpich5": 2}
# MPICH opens ports only over libfabric.
PORTS = {"MPIR_CVAR_CH4_NETMOD": "ofi"}


def rows(bench: Bench) -> Iterator[Row]:
    yield from missing_mpis("Spawn and disconnect")
    for mpi in bench.mpis:
        if mpi.name in TARGETS:
            work = f"{mpi.title}: spawn one rank and disconnect"
            peer: dict[str, Launcher] = {mpi.launcher_title: mpi.launcher}
            target = faster(TARGETS[mpi.name])
            yield contest(bench, work, partial(cycle, bench, mpi), peer, target, runs=5)
    if OPENMPI5.installed:
        yield from growth(bench)


def cycle(bench: Bench, mpi: Mpi, launcher: Launcher) -> Trial:
    command = [*launcher, "-n", 1, bench.program("spawn_cycle.c", mpi), 5]
    return bench.reported(command, env=PORTS, timeout=20)


def growth(bench: Bench) -> Iterator[Row]:
    spawns = 100 if bench.once else 1000
    program = bench.program("spawn_cycle.c", OPENMPI5)
    parent = [str(program), str(spawns), str(spawns // 10)]

    def footprint() -> tuple[int, int, int]:
        """Muster's resident pages, those outside the process that runs libpmix, its descriptors."""
        processes = bench.sandbox.processes
        wait_until(lambda: str(program) not in processes().values(), "the last child to exit")
        own = {pid: line for pid, line in processes().items() if line != " ".join(parent)}
        pages = {pid: int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in own}
        agents = sum(pages[pid] for pid, line in own.items() if "--as-pmix-helper" not in line)
        return sum(pages.values()), agents, sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in own)

    @cache
    def ratios() -> list[float]:
        job = bench.sandbox.start([bench.muster, "-n", 1, *parent], stdin=subprocess.PIPE)
        assert job.process.stdin
        footprints = []
        for tenth in range(1, 11):
            job.expect("pause", tenth)
            footprints.append(footprint())
            job.process.stdin.write(b"\n")
        assert job.finish().status == 0
        return [last / first for first, last in zip(footprints[0], footprints[-1])]

    def ratio(index: int) -> Trial:
        return lambda: ratios()[index]

    for index, what in enumerate(("memory", "memory apart from libpmix", "descriptors")):
        work = f"{spawns:,} Open MPI 5 spawns: {what}, last tenth over first"
        yield bench.compare(work, ratio(index), None, AtMost(1.1), unit="times", runs=1)
