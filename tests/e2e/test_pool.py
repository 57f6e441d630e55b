"""A job sent to a pool acts like a direct launch, and shares the pool fairly."""

import json
import os
import signal
import sys

import pytest

from tests.e2e.harness import program, wait_until, with_mpis
from tests.e2e.scripts import FOREVER, await_file, by_rank, sh
from tests.kit.mpis import world_lines

pytestmark = pytest.mark.usefixtures("alone")


def test_jobs_run_on_agents_that_stay_up(pool):
    parents = [pool.ok("-n", 4, *sh("echo $MUSTER_RANK $PPID")).lines for _ in range(2)]
    assert parents[0] == parents[1] and len(parents[0]) == 4
    status = pool.status()
    assert [host["name"] for host in status["hosts"]] == pool.site.names
    assert (status["running"], status["queued"], status["finished"]) == (0, 0, 2)
    assert pool.site.names[-1] in pool.muster.ok("pool", "status", "--name", pool.name).out


def test_a_job_has_its_callers_streams_environment_folder_and_status(pool):
    folder = pool.muster.write("else where/file", "").parent
    script = 'echo $(cat),$COLOUR,${POOL_ONLY-unset},$(umask),"$PWD"; echo aside >&2'
    options = {"input": "typed", "env": {"COLOUR": "red"}, "cwd": folder, "umask": 0o27}
    result = pool.ok("--stdin", 3, "-n", 4, *sh(script), **options)
    assert result.lines == [f"{given},red,unset,0027,{folder}" for given in ("", "", "", "typed")]
    assert result.err == "aside\n" * 4

    result = pool.run(*by_rank(FOREVER, FOREVER, FOREVER, "exit 42"))
    assert result.status == 42 and "rank 3" in result.err, result
    assert pool.run("-n", 4, "./no-such-program").status == 127


@pytest.mark.parametrize("moment", ["exec", "exit"])
def test_daemons_end_with_their_job_while_another_runs(pool, moment):
    other = pool.hold(1, until="done")
    for _ in range(10):
        pids = pool.ok("-n", 3, program("daemon"), moment).lines
        assert len(pids) == 3 and not any(os.path.exists(f"/proc/{pid}") for pid in pids)
    pool.muster.write("done", "")
    assert other.finish().status == 0


def test_signals_reach_the_ranks(pool):
    job = pool.start("-n", 4, program("signal_log"))
    job.expect("ready", 4)
    job.send_signal(signal.SIGUSR1)
    job.expect(f"got {signal.SIGUSR1:d}", 4)
    job.send_signal(signal.SIGTERM)
    job.expect(f"got {signal.SIGTERM:d}", 4)
    pool.muster.write("done", "")
    assert job.finish().out.count("got") == 8


@with_mpis("openmpi", "mpich5")
def test_mpi_jobs_one_after_another(pool, mpi):
    for size in (3, 2):
        assert pool.ok("-n", size, program("world", mpi)).lines == world_lines(size)


def test_jobs_get_separate_cores(muster, cpus, cores):
    muster.ok("pool", "start", "--name", "cores")
    show = "import os, signal; print([*os.sched_getaffinity(0)], flush=True); signal.pause()"
    jobs = [
        muster.start("--pool", "cores", "-n", 1, sys.executable, "-Sc", show) for _ in range(cores)
    ]
    taken = [cpu for job in jobs for cpu in json.loads(job.read_line())]
    muster.ok("pool", "stop", "--name", "cores")
    assert sorted(taken) == sorted(cpus)


def test_jobs_queue_while_the_pool_is_full(pool):
    first = pool.hold(4, until="go")
    second = pool.start("-n", 1, "test", "-e", "go")
    pool.wait_for(running=1, queued=1)
    pool.muster.write("go", "")
    assert (first.finish().status, second.finish().status) == (0, 0)


def test_small_jobs_fill_gaps_but_do_not_starve_a_large_one(pool):
    holder = pool.hold(1, until="go0")
    large = pool.start("-n", 4, "true")
    pool.wait_for(queued=1)
    pool.ok("-n", 1, "true")

    # Each small job starts before the one before it ends, so the pool never empties by itself.
    for turn in range(1, 200):
        following = pool.start("-n", 1, *sh(f"touch up{turn}; {await_file(f'go{turn}')}"))
        up = pool.muster.cwd / f"up{turn}"
        wait_until(lambda up=up: up.exists() or pool.status()["queued"] == 2)
        overtook = up.exists()
        pool.muster.write(f"go{turn - 1}", "")
        assert holder.finish().status == 0
        holder = following
        if not overtook:
            break
    assert large.finish().status == 0


def test_a_job_that_can_never_fit_is_refused_at_once(pool):
    pool.hold(4, until="never")
    result = pool.run("-n", 5, "true")
    assert result.status == 2 and "5" in result.err and "4" in result.err, result


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_queued_job_leaves_with_its_client(pool, number):
    first = pool.hold(4, until="go")
    second = pool.start("-n", 1, "touch", "ran")
    pool.wait_for(queued=1)
    second.send_signal(number)
    assert second.finish().status in (-number, 128 + number)
    pool.wait_for(queued=0)
    pool.muster.write("go", "")
    assert first.finish().status == 0
    pool.ok("-n", 4, "test", "!", "-e", "ran")


def test_a_failed_job_or_a_killed_client_harms_no_other_job(pool):
    bystander = pool.start("-n", 1, *sh(f"(sleep 602 &); echo ready; {await_file('go')}"))
    bystander.expect("ready")
    assert pool.run("-n", 3, *sh("setsid sleep 601 & kill -KILL $$")).status == 137
    victim = pool.start("-n", 3, *sh("setsid sleep 601 & echo ready; exec sleep 601"))
    victim.expect("ready", 3)
    victim.send_signal(signal.SIGKILL)
    pool.wait_for(running=1)
    alive = pool.muster.sandbox.processes().values()
    assert "sleep 601" not in alive and "sleep 602" in alive
    pool.muster.write("go", "")
    assert bystander.finish().status == 0
    assert "sleep 602" not in pool.muster.sandbox.processes().values()


def test_a_stalled_reader_holds_up_only_its_own_job(pool):
    pool.start("-n", 2, "yes").read_line()
    assert len(pool.ok("-n", 2, "seq", 200_000).lines) == 400_000


@pytest.mark.parametrize("site", ["two hosts"], indirect=True)
def test_a_lost_host_harms_only_the_jobs_on_it(pool):
    kept, lost = pool.site.names
    bystander = pool.hold(2, "-H", kept, until="go")
    result = pool.run("-H", lost, "-n", 1, *sh(f"kill -KILL $PPID; {FOREVER}"))
    assert result.status == 125 and lost in result.err, result
    pool.muster.write("go", "")
    assert bystander.finish().status == 0
    assert [bool(host["lost"]) for host in pool.status()["hosts"]] == [False, True]
    pool.ok("-n", 2, "true")
    assert pool.run("-n", 4, "true").status in (2, 125)


def test_stop_ends_every_job_and_leaves_nothing(pool):
    running = pool.hold(4, until="never")
    queued = pool.start("-n", 1, "true")
    pool.wait_for(queued=1)
    pool.stop()
    for result in (running.finish(), queued.finish()):
        assert result.status != 0 and "muster: " in result.err, result
    wait_until(lambda: not pool.muster.sandbox.leftovers(), "the pool to go")


def test_start_holds_none_of_its_callers_streams(muster):
    assert muster.shell("muster pool start 2>&1 7>&1 | cat").status == 0
    muster.ok("pool", "stop")


def test_pools_are_told_apart_by_name(muster):
    for name, slots in (("a", 1), ("b", 3)):
        muster.ok("pool", "start", "--name", name, "-H", f"localhost:{slots}")
    again = muster.run("pool", "start", "--name", "a")
    assert again.status != 0 and "already" in again.err, again
    muster.ok("pool", "stop", "--name", "a")
    assert muster.ok("--pool", "b", "echo").out == "\n" * 3
    muster.ok("pool", "stop", "--name", "b")


@pytest.mark.parametrize(
    "words",
    [
        ["--pool", "absent", "true"],
        ["pool", "status", "--name", "absent"],
        ["pool", "stop", "--name", "absent"],
    ],
)
def test_a_missing_pool_is_named(muster, words):
    result = muster.run(*words)
    assert result.status != 0 and "absent" in result.err, result


def test_a_killed_pool_fails_its_jobs_and_frees_its_name(muster):
    muster.ok("pool", "start", "--name", "p")
    job = muster.start("--pool", "p", "-n", 1, *sh(f"echo $PPID; {FOREVER}"))
    os.kill(int(job.read_line()), signal.SIGKILL)
    assert job.finish().status == 125
    wait_until(lambda: not muster.sandbox.leftovers(), "the pool to go")
    muster.ok("pool", "start", "--name", "p")
    muster.ok("pool", "stop", "--name", "p")
