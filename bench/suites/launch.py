"""Programs that use no MPI, on one host."""

import os
import re
import signal
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.contests import BARE, HYDRA, RELAY, Launcher, contest, launchers, output, with_bare_loop
from bench.driver import Bench, Trial
from bench.results import AtMost, Row, faster, within
from tests.kit.running import wait_until

TITLE = "Launching on one host"
ORDER = 10

IDLE_RANK = ("sh", "-c", "echo $$; exec sleep 60")


def rows(bench: Bench) -> Iterator[Row]:
    everyone = with_bare_loop(bench, launchers(bench))
    for size in (2, 64, 512):
        trial = partial(true, bench, size)
        targets = faster(2, *HYDRA), within(1.2, BARE)
        yield contest(bench, f"`true` on {size} ranks", trial, everyone, *targets, budget=2.5)

    hydra = launchers(bench, "mpich")
    work = "320 MB of 80-byte lines from 2 ranks into a pipe, "
    lines = partial(output, bench, length=80, lines=2_000_000, per_write=800)
    plain = partial(lines, labelled=False)
    others: dict[str, Launcher] = {**hydra, RELAY: [bench.program("bare_relay.c")]}
    yield contest(bench, work + "plain", plain, others, faster(2), floor=RELAY, budget=4)
    yield contest(bench, work + "labelled", partial(lines, labelled=True), hydra, faster(10))

    work = "One of 4 ranks is killed, until the launcher exits"
    yield contest(bench, work, partial(death, bench), hydra, faster(1))

    for what, size, stalled, most in (
        ("2 ranks", 2, False, 8),
        ("1,000 ranks", 1000, False, 32),
        ("2 ranks and a stalled reader", 2, True, 32),
    ):
        work = f"Resident memory of the largest process, {what}"
        trial = partial(memory, bench, size, stalled)
        yield contest(bench, work, trial, hydra, AtMost(most), unit="MiB", runs=1)


def true(bench: Bench, size: int, launcher: Launcher) -> Trial:
    return bench.timed([*launcher, "-n", size, "true"], timeout=2 + size / 100)


def death(bench: Bench, launcher: Launcher) -> Trial:
    def trial() -> float:
        job = bench.sandbox.start([*launcher, "-n", 4, *IDLE_RANK], timeout=5)
        pids = [int(line) for line in job.read_lines(4)]
        wait_until(lambda: all(name_of(pid) == "sleep" for pid in pids))
        start = time.perf_counter()
        os.kill(pids[-1], signal.SIGKILL)
        result = job.finish()
        assert result.status != 0, result
        return time.perf_counter() - start

    return trial


def memory(bench: Bench, size: int, stalled: bool, launcher: Launcher) -> Trial:
    def trial() -> float:
        job = bench.sandbox.start([*launcher, "-n", size, *(["yes"] if stalled else IDLE_RANK)])
        job.read_lines(size)
        time.sleep(1 if stalled else 0)
        own = [
            pid for pid in bench.sandbox.processes() if name_of(pid) not in ("sh", "sleep", "yes")
        ]
        largest = max(map(peak_mebibytes, own))
        wait_until(lambda: not bench.sandbox.kill_all())
        job.close()
        return largest

    return trial


def name_of(pid: int) -> str:
    return Path(f"/proc/{pid}/comm").read_text().strip()


def peak_mebibytes(pid: int) -> float:
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert peak, f"process {pid} has ended"
    return int(peak[1]) / 1024
