"""Signals, and what remains after a job: nothing. The sandbox checks that after every test, too."""

import os
import signal
import time
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2

import pytest

from tests.e2e.harness import program, wait_until
from tests.e2e.scripts import FOREVER, await_file, by_rank, process_status, sh

# Descendants that try to get away: in the background, orphaned, and in a session of their own.
ESCAPE = "sleep 601 & (sleep 602 &); setsid sh -c 'trap \"\" TERM HUP; sleep 603 &'"


def start_ready(muster, *words, size=2):
    job = muster.start("-n", size, *words)
    job.expect("ready", size)
    return job


def ended_by(result, number):
    """Whether a shell would show 128 + the signal."""
    return result.status in (128 + number, -number)


def wait_until_nothing_remains(muster):
    wait_until(lambda: not muster.sandbox.leftovers(), "the job's processes and files to go")


@pytest.mark.parametrize("whole_group", [False, True], ids=["to-muster", "to-its-group"])
@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2])
def test_a_signal_reaches_each_rank_once_as_itself(muster, number, whole_group):
    job = start_ready(muster, program("signal_log"), size=3)
    (os.killpg if whole_group else os.kill)(job.pid, number)
    job.expect("got", 3)
    time.sleep(0.05)  # for a second copy to come, if there is one
    muster.write("done", "")
    got = [line for line in job.finish().lines if "got" in line]
    assert got == [f"{rank} got {number:d}" for rank in range(3)]


def test_user_signals_do_not_end_the_job(muster):
    job = start_ready(muster, "--grace", 0, program("signal_log"))
    for count, number in enumerate([SIGUSR1, SIGUSR2, SIGUSR1], 1):
        job.send_signal(number)
        job.expect("got", 2 * count)
    muster.write("done", "")
    assert job.finish().status == 0


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP])
def test_ranks_that_die_of_the_signal_end_the_job_without_waiting(muster, number):
    job = start_ready(muster, "--grace", 600, *sh(f"echo ready; {FOREVER}"))
    job.send_signal(number)
    assert ended_by(job.finish(), number)
    assert not muster.sandbox.leftovers()


def test_a_signal_reaches_the_program_behind_a_script(muster):
    job = start_ready(muster, *sh(f"trap : USR1; {program('signal_log')}; exit"))
    job.send_signal(SIGUSR1)
    job.expect("got", 2)


def test_ranks_have_time_to_save_their_work(muster):
    saver = "trap 'sleep 0.3; echo saved; exit' TERM; echo ready; sleep 600 & wait"
    job = muster.start(*by_rank(f"echo ready; {FOREVER}", saver))
    job.expect("ready", 2)
    job.send_signal(SIGTERM)
    assert "saved" in job.finish().out


def test_a_program_behind_a_script_has_time_to_save_its_work(muster):
    saver = "trap 'sleep 0.3; echo saved; exit' TERM; echo ready; sleep 600 & wait"
    muster.write("saver", f"#!/bin/sh\n{saver}\n", executable=True)
    job = start_ready(muster, *sh("./saver; exit"))
    job.send_signal(SIGTERM)
    assert job.finish().out.count("saved") == 2


def test_ranks_are_killed_when_the_grace_is_over(muster):
    job = start_ready(muster, "--grace", 1, program("signal_log"))
    start = time.monotonic()
    job.send_signal(SIGTERM)
    assert ended_by(job.finish(), SIGTERM)
    assert time.monotonic() - start >= 1


def test_a_second_signal_kills_at_once(muster):
    job = start_ready(muster, "--grace", 600, program("signal_log"))
    job.send_signal(SIGINT)
    job.expect("got", 2)
    time.sleep(0.2)  # Two in the same instant may count as one.
    job.send_signal(SIGINT)
    assert ended_by(job.finish(), SIGINT)


def test_timeout_1_counts_as_one_signal(muster):
    """timeout(1) signals both its child and its group."""
    saver = "trap 'trap \"\" TERM; sleep 0.3; echo saved; exit' TERM; echo ready; sleep 600 & wait"
    job = muster.sandbox.start(["timeout", 600, muster.path, "-n", 2, *sh(saver)])
    job.expect("ready", 2)
    job.send_signal(signal.SIGALRM)
    assert job.finish().out.count("saved") == 2


def test_a_job_under_nohup_outlives_a_hangup(muster):
    rank = f"echo ready; {await_file('done')}; echo finished"
    job = muster.sandbox.start(["nohup", muster.path, "--grace", 0, "-n", 1, *sh(rank)])
    job.expect("ready")
    os.killpg(job.pid, SIGHUP)
    time.sleep(0.2)
    muster.write("done", "")
    result = job.finish()
    assert (result.status, result.out) == (0, "ready\nfinished\n"), result


def test_a_stopped_rank_does_not_hold_up_the_end(muster):
    job = muster.start("--grace", 600, "-n", 1, *sh("echo $$; kill -STOP $$"))
    pid = int(job.read_line())
    wait_until(lambda: process_status(pid)["State"].startswith("T"))
    job.send_signal(SIGTERM)
    assert ended_by(job.finish(), SIGTERM)


def test_a_signal_during_start_up_leaves_nothing(muster):
    job = muster.start("-n", 300, *sh(f"echo ready; {FOREVER}"))
    job.expect("ready")
    job.send_signal(SIGTERM)
    assert ended_by(job.finish(), SIGTERM)
    assert not muster.sandbox.leftovers()


@pytest.mark.parametrize("status", [0, 1])
def test_what_ranks_leave_running_ends_with_the_job(muster, status):
    assert muster.run("--grace", 1, "-n", 2, *sh(f"{ESCAPE}; exit {status}")).status == status
    assert not muster.sandbox.leftovers()


def test_keep_orphans_spares_them_after_a_clean_end(muster):
    muster.ok("--keep-orphans", "-n", 1, *sh(ESCAPE))
    spared = ["sleep 601", "sleep 602", "sleep 603"]
    wait_until(lambda: sorted(muster.sandbox.processes().values()) == spared, "only the orphans")
    muster.sandbox.kill_all()


def test_keep_orphans_spares_nothing_after_a_failure(muster):
    assert muster.run("--keep-orphans", "--grace", 1, "-n", 1, *sh(f"{ESCAPE}; exit 1")).status == 1
    assert not muster.sandbox.leftovers()


def test_the_callers_other_children_are_left_alone(muster):
    """After exec, they are Muster's children too."""
    assert muster.shell("sleep 604 >/dev/null 2>&1 & exec muster -n 2 true").status == 0
    wait_until(lambda: list(muster.sandbox.processes().values()) == ["sleep 604"], "the bystander")
    muster.sandbox.kill_all()


@pytest.mark.parametrize("whole_group", [False, True], ids=["muster", "its-group"])
def test_kill_9_of_muster_leaves_nothing(muster, whole_group):
    job = start_ready(muster, *sh(f"{ESCAPE}; trap '' TERM; echo ready; {FOREVER}"))
    (os.killpg if whole_group else os.kill)(job.pid, SIGKILL)
    wait_until_nothing_remains(muster)


def test_kill_9_of_the_ranks_parent_leaves_nothing_and_is_reported(muster):
    job = muster.start("-n", 1, *sh(f"{ESCAPE}; echo $PPID; {FOREVER}"))
    os.kill(int(job.read_line()), SIGKILL)
    result = job.finish()
    assert result.status == 125 and result.err.startswith("muster: "), result
    assert not muster.sandbox.leftovers()


@pytest.mark.parametrize("victim", ["muster", "agent", "rank"])
def test_kill_9_in_an_mpi_job_leaves_no_shared_memory(muster, mpi, victim):
    job = start_ready(muster, program("mishap", mpi), "hang")
    processes = muster.sandbox.processes()
    rank = next(pid for pid in processes if Path(f"/proc/{pid}/comm").read_text() == "mishap\n")
    pids = {"muster": job.pid, "agent": int(process_status(rank)["PPid"]), "rank": rank}
    os.kill(pids[victim], SIGKILL)
    assert job.finish().status == {"muster": -SIGKILL, "agent": 125, "rank": 137}[victim]
    wait_until_nothing_remains(muster)
