"""Pools, batches and tools."""

import contextlib
import json
import os
import shlex
import time
from collections.abc import Iterator
from functools import cache

from bench.driver import Bench, Trial
from bench.results import AtMost, Row, faster, within
from bench.suites.launch import peak_mebibytes
from tests.kit.mpis import OPENMPI4, OPENMPI5, world_lines
from tests.kit.running import wait_until

TITLE = "Pools, batches and tools"
ORDER = 40

CORES = len(os.sched_getaffinity(0))
POOL = f"bench{os.getpid()}"
PRUN = [str(OPENMPI5.tool("prun")), "--allow-run-as-root", "--dvm-uri", "file:dvm"]


def rows(bench: Bench) -> Iterator[Row]:
    with pool(bench):
        if OPENMPI5.installed:
            with prrte(bench):
                yield from against_prun(bench)
        else:
            yield Row("Jobs against `prun`", needs=OPENMPI5.title)
        yield from endurance(bench)

    count = 10_000
    (bench.sandbox.cwd / "trues").write_text("true\n" * count)
    yield bench.compare(
        f"A batch of {count:,} `true` jobs",
        bench.timed([bench.muster, "batch", "trues"], timeout=120),
        {
            "xargs -P": bench.timed(
                ["xargs", "-a", "trues", "-n1", f"-P{CORES}", "true"], timeout=120
            )
        },
        within(1 / 0.7),
    )
    yield from tools(bench)


def against_prun(bench: Bench) -> Iterator[Row]:
    yield bench.compare(
        "One `true` job through a pool",
        bench.timed([bench.muster, "--pool", POOL, "-n", 1, "true"]),
        {"prun": bench.timed([*PRUN, "-n", 1, "true"])},
        faster(5),
    )

    count = 4
    hello = shlex.quote(str(bench.program("world.c", OPENMPI5)))
    (bench.sandbox.cwd / "hellos").write_text(f"-n 2 {hello}\n" * count)
    expected = sorted(world_lines(2) * count)

    def batch(*command: object) -> Trial:
        return bench.timed(command, lambda result: result.lines == expected, timeout=30)

    yield bench.compare(
        f"A batch of {count} Open MPI 5 hellos of 2 ranks",
        batch(bench.muster, "batch", "hellos", "--pool", POOL),
        {"prun": batch("xargs", "-a", "hellos", "-L1", f"-P{max(CORES // 2, 1)}", *PRUN)},
        faster(10),
    )


def endurance(bench: Bench) -> Iterator[Row]:
    """Ten batches of 10,000 jobs, every tenth job failing; the last is compared with the first."""
    count = 200 if bench.once else 10_000
    statuses = {line: int(line % 10 == 0) for line in range(1, count + 1)}
    jobs = "".join("false\n" if status else "true\n" for status in statuses.values())
    (bench.sandbox.cwd / "mixed").write_text(jobs)
    log = bench.sandbox.cwd / "mixed.log"

    def one_batch() -> tuple[float, float, float]:
        log.unlink(missing_ok=True)
        command = [bench.muster, "batch", "mixed", "--pool", POOL, "--log", log]
        result = bench.sandbox.run(command, timeout=120)
        records = map(json.loads, log.read_text().splitlines())
        logged = {record["line"]: record["status"] for record in records if "status" in record}
        assert result.status != 0 and logged == statuses, result
        pids = bench.sandbox.processes()
        descriptors = sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)
        return result.seconds, sum(map(peak_mebibytes, pids)), descriptors

    @cache
    def growth() -> list[float]:
        first, *_, last = (one_batch() for _ in range(10))
        return [after / before for before, after in zip(first, last)]

    def growth_of(index: int) -> Trial:
        return lambda: growth()[index]

    for index, (what, most) in enumerate((("time", 1.2), ("memory", 1.1), ("descriptors", 1))):
        work = f"{10 * count:,} jobs in one pool, some failing: {what}, last tenth over first"
        yield bench.compare(work, growth_of(index), None, AtMost(most), unit="times", runs=1)


def tools(bench: Bench) -> Iterator[Row]:
    stuck = bench.program("deadlock.c", OPENMPI4)
    rank = ["sh", "-c", 'echo $MUSTER_JOB; exec "$0" sleep', stuck]
    job = bench.sandbox.start([bench.muster, "-n", 64, *rank], timeout=120)
    name = job.read_line()
    job.expect("ready", 64)
    time.sleep(0.1)  # for the last ranks to get from their greeting to their place
    stacks = bench.timed([bench.muster, "stacks", name], lambda r: "stray" in r.out)
    yield bench.compare("`stacks` on 64 sleeping Open MPI 4 ranks", stacks, None, AtMost(1))
    yield bench.compare("`ps` on those ranks", bench.timed([bench.muster, "ps", name]))
    job.process.terminate()
    job.finish()


@contextlib.contextmanager
def pool(bench: Bench) -> Iterator[None]:
    bench.run([bench.muster, "pool", "start", "--name", POOL])
    yield
    bench.run([bench.muster, "pool", "stop", "--name", POOL])


@contextlib.contextmanager
def prrte(bench: Bench) -> Iterator[None]:
    standing = set(bench.sandbox.processes())
    prte = OPENMPI5.tool("prte")
    server = bench.sandbox.start([prte, "--allow-run-as-root", "--report-uri", "dvm"])
    server.expect("DVM ready")
    yield
    wait_until(lambda: not bench.sandbox.kill_all(standing), "PRRTE to end")
    server.close()
