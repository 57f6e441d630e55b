"""Each scenario runs one job, and asserts what must come of it."""

import collections
import functools
import hashlib
import os
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tests.kit.compiler import compile_program, pkg_config
from tests.kit.mpis import MPIS, OPENMPI5, Mpi, world_lines
from tests.kit.paths import ROOT
from tests.kit.running import Result, Running
from tests.soak.venues import MOST_RANKS, Venue

PROGRAMS = ROOT / "tests/e2e/programs"
FOREVER = "exec sleep 600"
AS_ROOT = os.geteuid() == 0
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Venue, Random], None]
    weight: int
    in_pools: bool


SCENARIOS: list[Scenario] = []


def scenario(
    weight: int, in_pools: bool = True, needs: bool = True
) -> Callable[[Callable[[Venue, Random], None]], None]:
    return lambda play: SCENARIOS.append(Scenario(play, weight, in_pools)) if needs else None


def ranks(random: Random, script: str, odd_script: str = "") -> list[object]:
    """-n and a shell script. If there is an `odd_script`, one rank runs that instead."""
    size = random.randint(1, MOST_RANKS)
    if odd_script:
        odd = random.randrange(size)
        script = f"if [ $MUSTER_RANK = {odd} ]; then {odd_script}; else {script}; fi"
    return ["-n", size, "sh", "-c", script]


def any_mpi(random: Random) -> Mpi:
    return random.choice([mpi for mpi in MPIS.values() if mpi.installed])


@functools.cache
def pmix_client() -> Path:
    return compile_program(PROGRAMS / "pmix_client.c", pkg_config("pmix"))


def counted_to(result: Result, count: int, size: int) -> bool:
    """Whether the output is that of `seq count` on `size` ranks."""
    expected = {str(number): size for number in range(1, count + 1)}
    return collections.Counter(result.out.splitlines()) == expected


def a_moment_into(job: Running, random: Random) -> Running:
    """Most moments fall within the start-up, where the races are."""
    time.sleep(random.random() ** 2 * 0.08)
    return job


def check_done_or_refused(result: Result, done: bool) -> None:
    """For want of a resource, a job may fail; but then it says so."""
    assert done if result.status == 0 else result.status in (125, 126), result
    assert result.status == 0 or "muster: " in result.err, result


@scenario(20)
def output(venue: Venue, random: Random) -> None:
    size, count = random.randint(1, MOST_RANKS), random.choice((0, 1, 100, 20_000))
    result = venue.start("-n", size, "seq", count).finish()
    assert result.status == 0 and not result.err and counted_to(result, count, size), result


@scenario(6)
def labelled_output(venue: Venue, random: Random) -> None:
    size, count = random.randint(1, MOST_RANKS), random.choice((1, 5000))
    result = venue.start("-l", "-n", size, "seq", count).finish()
    lines = result.out.splitlines()
    assert result.status == 0 and len(lines) == size * count, result
    for label in (f"[{rank}] " for rank in range(size)):
        own = [line for line in lines if line.startswith(label)]
        assert own == [f"{label}{number + 1}" for number in range(count)], result


@scenario(6)
def input_to_all(venue: Venue, random: Random) -> None:
    size, data = random.randint(1, MOST_RANKS), random.randbytes(random.choice((0, 9, 700_000)))
    result = venue.start("--stdin", "all", "-n", size, "md5sum", input=data).finish()
    assert result.status == 0, result
    assert result.lines == [f"{hashlib.md5(data).hexdigest()}  -"] * size, result


@scenario(10)
def failing_rank(venue: Venue, random: Random) -> None:
    status = random.randint(1, 255)
    result = venue.start(*ranks(random, FOREVER, f"seq 3000; exit {status}")).finish()
    assert result.status == status and counted_to(result, 3000, 1), result
    assert result.err.count("muster: ") == 1, result


@scenario(8)
def killed_rank(venue: Venue, random: Random) -> None:
    job = venue.start(*ranks(random, FOREVER, f"echo $$; {FOREVER}"))
    number = random.choice((signal.SIGKILL, signal.SIGTERM))
    os.kill(int(job.read_line()), number)
    result = job.finish()
    assert result.status == 128 + number, result


@scenario(10)
def signalled(venue: Venue, random: Random) -> None:
    number = random.choice(ENDING_SIGNALS)
    job = a_moment_into(venue.start(*ranks(random, FOREVER)), random)
    random.choice((os.kill, os.killpg))(job.pid, number)
    result = job.finish()
    assert result.status in (-number, 128 + number), result


@scenario(10)
def killed_muster(venue: Venue, random: Random) -> None:
    job = a_moment_into(venue.start(*ranks(random, f"setsid sleep 600 & {FOREVER}")), random)
    random.choice((os.kill, os.killpg))(job.pid, signal.SIGKILL)
    result = job.finish()
    assert result.status == -signal.SIGKILL, result


@scenario(8, in_pools=False)
def killed_agent(venue: Venue, random: Random) -> None:
    job = venue.start(*ranks(random, FOREVER, f"setsid sleep 600 & echo $PPID; {FOREVER}"))
    os.kill(int(job.read_line()), signal.SIGKILL)
    result = job.finish()
    assert result.status == 125 and "muster: " in result.err, result


@scenario(8)
def closed_pipe(venue: Venue, random: Random) -> None:
    label = ["-l"] * random.randrange(2)
    job = venue.start(*label, *ranks(random, "exec yes"))
    job.read_lines(random.choice((0, 1, 5000)))
    assert job.process.stdout
    job.process.stdout.close()
    result = job.finish()
    assert result.status in (-signal.SIGPIPE, 128 + signal.SIGPIPE), result


@scenario(4)
def orphans(venue: Venue, random: Random) -> None:
    result = venue.start(*ranks(random, "sleep 600 & setsid sleep 600 &")).finish()
    assert result.status == 0, result


@scenario(2)
def time_limit(venue: Venue, random: Random) -> None:
    result = venue.start(
        "--timeout", random.choice((0.001, 0.02, 0.1)), *ranks(random, FOREVER)
    ).finish()
    assert result.status == 124, result


@scenario(2)
def missing_program(venue: Venue, random: Random) -> None:
    result = venue.start("-n", random.randint(1, MOST_RANKS), "./no-such-program").finish()
    assert result.status == 127 and "no-such-program" in result.err, result


@scenario(4)
def mpi_job(venue: Venue, random: Random) -> None:
    size = random.randint(2, 4)
    result = venue.start("-n", size, any_mpi(random).compile(PROGRAMS / "world.c")).finish()
    assert result.status == 0 and result.lines == world_lines(size), result


@scenario(6)
def mpi_mishap(venue: Venue, random: Random) -> None:
    mishaps = [("abort", 42, 42), ("kill", 0, 137), ("exit", 3, 3), ("exit", 0, 125)]
    what, code, status = random.choice(mishaps + [("kill-agent", 0, 125)] * (not venue.pooled))
    program = any_mpi(random).compile(PROGRAMS / "mishap.c")
    busy = ["busy"] * random.randrange(2)
    result = venue.start("-n", random.randint(2, 5), program, what, code, *busy).finish()
    assert result.status == status, result


@scenario(3, needs=OPENMPI5.installed)
def replaced_rank(venue: Venue, random: Random) -> None:
    # On stand-in hosts, the fifth rank is alone on its host.
    death = random.choice(["kill"] + ["host"] * (venue.remote and not venue.pooled))
    size, spawned = 5 if death == "host" else random.randint(2, 4), random.randint(1, 2)
    program = OPENMPI5.compile(PROGRAMS / "survivors.c")
    options = ["--with-ft", "ulfm", "--mca", "btl_tcp_if_include", "lo", "-n", size]
    result = venue.start(*options, program, death, spawned).finish()
    whole = size - 1 + spawned
    assert result.status == 0 and result.lines == [f"whole again with {whole}"] * whole, result


@scenario(6)
def killed_amid_a_fence(venue: Venue, random: Random) -> None:
    options = ["--keep-going"] * random.randint(0, 1)
    fencing = ["-n", random.randint(1, 4), pmix_client(), "exchange", "collected"]
    dying = ["-n", 1, pmix_client(), "run", "kill -9 $PPID"]
    first, second = random.sample([fencing, dying], 2)
    result = venue.start(*options, *first, ":", *second).finish()
    assert result.status == 137 and not result.out, result


@scenario(4)
def programs_in_a_row(venue: Venue, random: Random) -> None:
    size, count = random.randint(1, 5), random.randint(2, 4)
    script = " && ".join([f"{pmix_client()} exchange collected"] * count)
    result = venue.start("-n", size, "sh", "-c", script).finish()
    assert result.status == 0 and result.lines == sorted(world_lines(size) * count), result


@scenario(4)
def daemons_beside_a_job(venue: Venue, random: Random) -> None:
    other = venue.start("-n", 1, "sh", "-c", f"echo ready; {FOREVER}")
    other.expect("ready")
    daemon = [compile_program(PROGRAMS / "daemon.c"), random.choice(("exec", "exit"))]
    result = venue.start("-n", random.randint(1, 4), *daemon).finish()
    left = [pid for pid in result.lines if os.path.exists(f"/proc/{pid}")]
    other.send_signal(signal.SIGTERM)
    other.finish()
    assert result.status == 0 and result.lines and not left, result


@scenario(3, in_pools=False, needs=AS_ROOT)
def full_temporary_folder(venue: Venue, random: Random) -> None:
    script = f"""
        mount -t tmpfs -o size=4k,nr_inodes={random.choice((2, 3, 4, 6, 100))} full "$TMPDIR"
        echo >"$TMPDIR/filler"
        "$@"; status=$?
        rm "$TMPDIR/filler"; ls -A "$TMPDIR" | sed 's/^/left behind: /' >&2
        exit $status"""
    wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"]
    program = any_mpi(random).compile(PROGRAMS / "world.c")
    result = venue.start("-n", 2, program, wrapper=wrapper).finish()
    assert "left behind" not in result.err, result
    # The MPI may be the one to give up, with a status of its own.
    assert "muster: " in result.err if result.status else result.lines == world_lines(2), result


def count_under(venue: Venue, random: Random, wrapper: Sequence[object]) -> None:
    size = random.randint(1, MOST_RANKS)
    result = venue.start("-n", size, "seq", 100, wrapper=wrapper).finish()
    check_done_or_refused(result, counted_to(result, 100, size))


@scenario(6)
def few_descriptors(venue: Venue, random: Random) -> None:
    # A shell, as the remote one is, keeps its script on descriptor 10.
    least = 12 if venue.remote else 4
    count_under(venue, random, ["prlimit", f"--nofile={random.randint(least, 90)}"])


@scenario(6, in_pools=False, needs=AS_ROOT)
def few_processes(venue: Venue, random: Random) -> None:
    # The limit spares root, and counts all of a user's processes: so each worker is a new user.
    uid = 2_000_000 + os.getpid()
    as_user = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    count_under(venue, random, [*as_user, "prlimit", f"--nproc={random.randint(1, 20)}"])
