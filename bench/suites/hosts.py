"""Jobs on several hosts: stand-ins, real sshds, a real Slurm, and simulated ones."""

import contextlib
import math
import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from bench.contests import HYDRA, Launcher
from bench.driver import Bench, Trial
from bench.results import AtMost, Row, faster, within
from tests.kit.cluster import Cluster, lacking
from tests.kit.mpis import Mpi, world_lines
from tests.kit.paths import ROOT
from tests.kit.stand_ins import host_names, stand_in_options, stand_in_shell

TITLE = "Across hosts"
ORDER = 30

SHELLS = "bare remote shells"
AGENTS = "bare agents"
RELAYS = "two bare relays"
BULK = 256_000_000


def rows(bench: Bench) -> Iterator[Row]:
    yield from simulated_rows(bench)
    if lacking(slurm=True):
        yield Row("Jobs on stand-in, sshd and Slurm hosts", needs=lacking(slurm=True))
        return
    with contextlib.closing(Cluster(8)) as cluster:
        yield from Hosts(bench, cluster).rows()


class Hosts:
    """Everything runs on the cluster's login host, as the peers listen on every interface."""

    def __init__(self, bench: Bench, cluster: Cluster) -> None:
        self.bench = bench
        self.cluster = cluster
        self.enter = cluster.login.enter(bench.sandbox.cwd)

    def rows(self) -> Iterator[Row]:
        bench = self.bench
        for count in (16, 128):
            shells: Launcher = [bench.program("log_in.c"), stand_in_shell(), *stand_in_names(count)]
            peers = {**self.peers(count, "mpich"), SHELLS: shells}
            trials = {name: self.timed(words, "true") for name, words in peers.items()}
            trials[AGENTS] = self.timed(shells, f"{bench.program('bare_relay.c')} -n 1 true")
            yield bench.compare(
                f"`true` on {count} stand-in hosts",
                self.timed(self.muster(count), "true"),
                trials,
                faster(2, *HYDRA),
                within(1.5, SHELLS),
                floor=AGENTS,
                budget=2,
            )
        for mpi in bench.mpis:
            if mpi.family == "openmpi":
                yield self.hello_row(mpi)
        yield from self.bulk_rows()
        for work, number, most in (
            ("An agent is killed, until Muster exits", signal.SIGKILL, 1),
            ("An agent falls silent, until Muster exits", signal.SIGSTOP, 10),
        ):
            yield bench.compare(work, partial(self.fault, number), {}, AtMost(most), runs=3)
        idle = cache(self.idle)
        work = "An idle agent: resident memory"
        yield bench.compare(work, lambda: idle()[0], {}, AtMost(8), unit="MiB", runs=1)
        work = "An idle agent: wake-ups (its heartbeats and its parent's make 2.5)"
        yield bench.compare(work, lambda: idle()[1], {}, AtMost(3), unit="a second", runs=1)
        yield self.ssh_row()
        yield self.slurm_row()

    def muster(self, count: int) -> Launcher:
        hosts = ",".join(stand_in_names(count))
        return [self.bench.muster, "-launcher-exec", stand_in_shell(), "-H", hosts]

    def peers(self, count: int, family: str = "") -> dict[str, Launcher]:
        chosen = [mpi for mpi in self.bench.mpis if family in ("", mpi.family)]
        return {mpi.launcher_title: self.peer(mpi, count) for mpi in chosen}

    def peer(self, mpi: Mpi, count: int) -> Launcher:
        hosts, shell = ",".join(stand_in_names(count)), stand_in_shell()
        if mpi.family == "mpich":
            return [*mpi.launcher, "-launcher-exec", shell, "-hosts", hosts, "-n", count]
        agent = ["--prtemca", "plm_ssh_agent"] if mpi.from_conda else ["--mca", "plm_rsh_agent"]
        return [*mpi.launcher, *agent, shell, "-H", hosts, "-n", count]

    def timed(self, launcher: Launcher, *command: object) -> Trial:
        return self.bench.timed([*self.enter, *launcher, *command])

    def hello_row(self, mpi: Mpi) -> Row:
        world = self.bench.program("world.c", mpi)

        def trial(launcher: Launcher) -> Trial:
            words = [*self.enter, *launcher, world]
            return self.bench.timed(words, lambda result: result.lines == world_lines(8))

        theirs = {mpi.launcher_title: trial(self.peer(mpi, 8))}
        work = f"{mpi.title} hello on 8 stand-in hosts"
        return self.bench.compare(work, trial(self.muster(8)), theirs, faster(4))

    def bulk_rows(self) -> Iterator[Row]:
        bench, ours, peers = self.bench, self.muster(1), self.peers(1)
        theirs = {name: self.input(words) for name, words in peers.items()}
        work = "256 MB of stdin to a rank on a stand-in host"
        yield bench.compare(work, self.input(ours), theirs, faster(2))

        peers[RELAYS] = [bench.program("bare_relay.c"), "-n", 1] * 2
        theirs = {name: self.output(words) for name, words in peers.items()}
        work = "256 MB of output from a rank on a stand-in host"
        yield bench.compare(work, self.output(ours), theirs, faster(2), floor=RELAYS, budget=3)

    def counted(self, script: str) -> Trial:
        words = [*self.enter, "bash", "-c", f"set -o pipefail; {script}"]
        return self.bench.timed(words, lambda result: result.out.split() == [str(BULK)], timeout=8)

    def input(self, launcher: Launcher) -> Trial:
        return self.counted(f"{self.emit()} | {shlex.join(map(str, launcher))} wc -c")

    def output(self, launcher: Launcher) -> Trial:
        return self.counted(f"{shlex.join(map(str, launcher))} {self.emit()} | wc -c")

    def emit(self) -> str:
        return f"{self.bench.program('emit.c')} 80 {BULK // 80} 800"

    def fault(self, number: int) -> float:
        rank = ["sh", "-c", "echo $PPID; exec sleep 60"]
        job = self.bench.sandbox.start([self.bench.muster, *stand_in_options(2), *rank])
        agent = int(job.read_lines(2)[0])
        start = time.perf_counter()
        os.kill(agent, number)
        result = job.finish()
        assert result.status == 125 and "lost host" in result.err, result
        return time.perf_counter() - start

    def idle(self) -> tuple[float, float]:
        rank = ["sh", "-c", "echo $PPID; exec sleep 60"]
        job = self.bench.sandbox.start([self.bench.muster, *stand_in_options(1), *rank])
        agent = Path(f"/proc/{job.read_line()}")

        def total(field: str, pattern: str) -> int:
            texts = [path.read_text() for path in agent.glob(pattern)]
            return sum(int(n) for text in texts for n in re.findall(rf"\n{field}:\s*(\d+)", text))

        wake_ups = partial(total, "voluntary_ctxt_switches", "task/*/status")
        time.sleep(0.5)
        before = wake_ups()
        time.sleep(4)
        figures = total("VmRSS", "status") / 1024, (wake_ups() - before) / 4
        job.process.terminate()
        job.finish()
        return figures

    def ssh_row(self) -> Row:
        bench = self.bench
        bare = [bench.program("log_in.c"), "ssh", *host_names(8)]
        return bench.compare(
            "`true` on 8 sshd hosts",
            self.timed([bench.muster, *self.cluster.host_option()], "true"),
            {"bare parallel ssh": self.timed(bare, "true")},
            within(1.1),
            budget=4,
        )

    def slurm_row(self) -> Row:
        self.cluster.start_slurm()
        holder = ["salloc", "--quiet", "-N4", "-n4", "sh", "-c", "env | grep ^SLURM_; echo; cat"]
        allocation = self.bench.sandbox.start([*self.enter, *holder], stdin=subprocess.PIPE)
        variables = ["env", *iter(allocation.read_line, "")]
        tls = self.bench.program("bare_tls.c", flags=["-lssl"])
        row = self.bench.compare(
            "`true` on 4 Slurm hosts",
            self.timed([*variables, self.bench.muster], "true"),
            {
                "bare srun": self.timed([*variables, "srun"], "true"),
                "bare TLS agents": self.timed([*variables, tls, 4], "true"),
            },
            within(1.3),
            floor="bare TLS agents",
            budget=2,
        )
        allocation.close()
        return row


def stand_in_names(count: int) -> list[str]:
    """Not the cluster's, whose addresses the peers would look up."""
    return [f"other{number}" for number in range(1, count + 1)]


def simulated_rows(bench: Bench) -> Iterator[Row]:
    @cache
    def simulate(hosts: int) -> list[float]:
        build = ["cmake", "--build", str(bench.muster.parents[1]), "--target", "simulate_scale"]
        subprocess.run(build, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        command = [bench.muster.with_name("simulate_scale"), hosts, 10]
        return [float(word) for word in bench.run(command, timeout=300).out.split()]

    def rounds(hosts: int) -> float:
        return simulate(hosts)[0]

    for hosts in (32, 1000, 100_000):
        work = f"Simulated: a job with a barrier on {hosts:,} hosts of 10 ranks"
        most = AtMost(16 * math.ceil(math.log2(hosts) / 5))  # for each level of the tree
        yield bench.compare(work, partial(rounds, hosts), {}, most, unit="rounds", runs=1)
    work = "Simulated: the head's memory with 100,000 hosts and 1,000,000 ranks"
    yield bench.compare(work, lambda: simulate(100_000)[1], {}, AtMost(256), unit="MiB", runs=1)
