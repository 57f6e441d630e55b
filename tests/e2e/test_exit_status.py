"""How a job ends: its status, what becomes of the other ranks, and the report."""

import os
import re
import signal
import socket

import pytest

from tests.e2e.harness import program, wait_until, with_mpis
from tests.e2e.scripts import FOREVER, await_file, by_rank, sh
from tests.kit.stand_ins import lingering_shell


def report(result):
    """Muster's own message, of which there must be one."""
    assert result.err.count("muster: ") == 1, result
    return result.err[result.err.index("muster: ") :]


def after_exit_of(pid_file):
    return f"until [ -s {pid_file} ] && [ ! -e /proc/$(cat {pid_file}) ]; do sleep 0.01; done"


@pytest.mark.parametrize("code", [1, 42, 255])
def test_a_failing_rank_ends_the_job_with_its_status(muster, code):
    assert muster.run(*by_rank(FOREVER, f"exit {code}", FOREVER)).status == code


@pytest.mark.parametrize("name", ["KILL", "SEGV", "TERM"])
def test_a_killed_rank_gives_128_plus_its_signal(muster, name):
    result = muster.run(*by_rank(FOREVER, f"ulimit -c 0; kill -{name} $$"))
    assert result.status == 128 + signal.Signals[f"SIG{name}"], result
    assert name in report(result)


def test_ranks_that_muster_ended_do_not_count(muster):
    bystander = "trap 'exit 9' TERM; touch ready; sleep 600 & wait"
    result = muster.run(*by_rank(bystander, f"{await_file('ready')}; exit 3"))
    assert result.status == 3, result
    assert "rank 0" not in report(result)


def with_late_news(muster, hosts, options, death, reaction):
    """Rank 1 dies, and rank 0 misses it and fails. Only then may rank 1's agent tell."""
    zombie = "until [ -s pid ] && grep -q zombie /proc/$(cat pid)/status; do sleep 0.01; done"
    first = f"{await_file('up')}; echo $PPID; echo $$ >pid; {await_file('go')}; {death}"
    job = muster.start(*hosts(2), *options, *by_rank(f"echo $$ >up; {zombie}; {reaction}", first))
    agent = int(job.read_line())
    os.kill(agent, signal.SIGSTOP)
    muster.write("go", "")
    second = (muster.cwd / "up").read_text
    wait_until(lambda: second() and not os.path.exists(f"/proc/{int(second())}"), "rank 0's end")
    os.kill(agent, signal.SIGCONT)
    return job.finish()


@pytest.mark.parametrize("options", [[], ["--keep-going"]], ids=["default", "keep going"])
@pytest.mark.parametrize("reaction", ["exit 1", "ulimit -c 0; kill -ABRT $$"])
def test_a_killed_rank_is_blamed_before_one_that_missed_it(muster, hosts, options, reaction):
    result = with_late_news(muster, hosts, options, "kill -9 $$", reaction)
    assert result.status == 137 and result.err.startswith("muster: rank 1"), result


def test_a_crash_while_the_job_ends_takes_no_blame(muster):
    bystander = "trap 'ulimit -c 0; kill -SEGV $$' TERM; touch ready; sleep 600 & wait"
    result = muster.run(*by_rank(bystander, f"{await_file('ready')}; exit 3"))
    assert result.status == 3 and "rank 0" not in report(result), result


def test_with_keep_going_a_later_crash_takes_no_blame(muster):
    later = f"{after_exit_of('pid')}; sleep 0.5; kill -9 $$"
    assert muster.run("--keep-going", *by_rank(later, "echo $$ >pid; exit 3")).status == 3


@with_mpis("openmpi5")
@pytest.mark.parametrize(
    ("mishap", "status", "culprit"),
    [("kill", 137, "rank 1"), ("exit", 3, "rank 1"), ("kill-agent", 125, "lost host node2")],
)
def test_ranks_that_abort_for_want_of_a_peer_take_no_blame(muster, mpi, mishap, status, culprit):
    hosts = ["-launcher-exec", lingering_shell(muster.cwd), "-H", "node1,node2,node3"]
    options = ["--mca", "btl_tcp_if_include", "lo", "-n", 3]
    result = muster.run(*hosts, *options, program("mishap", mpi), mishap, 3, "busy")
    first = result.err[result.err.index("muster: ") :]
    assert result.status == status and first.startswith(f"muster: {culprit}"), result


def test_the_report_follows_the_last_words_and_says_who_and_why(muster):
    muster.write("solver", "#!/bin/sh\necho $$; seq 5000 >&2; exit 42\n", executable=True)
    result = muster.run("-n", 2, *sh(FOREVER), ":", "-n", 1, "./solver")
    assert result.err.index("\n5000\n") < result.err.index("muster: ")
    for fact in ("solver", "rank 2", socket.gethostname().split(".")[0], result.out.strip(), "42"):
        assert fact in report(result)


def test_the_report_starts_on_a_line_of_its_own(muster):
    assert "unfinished\nmuster: " in muster.run("-n", 1, *sh("printf unfinished >&2; exit 1")).err


def test_like_failures_make_one_report_with_a_range(muster):
    result = muster.run("--keep-going", "-n", 32, "false")
    assert result.status == 1
    assert "0-31" in report(result)


def test_many_ranks_failing_at_once_make_one_short_report(muster):
    assert len(report(muster.run("-n", 32, "false")).splitlines()) <= 3


def test_a_rank_that_ends_well_does_not_end_the_job(muster):
    result = muster.ok(*by_rank("echo $$ >pid", f"{after_exit_of('pid')}; sleep 0.1; echo done"))
    assert (result.out, result.err) == ("done\n", "")


def test_keep_going_lets_the_others_finish_and_gives_the_first_failure(muster):
    later = f"{after_exit_of('pid')}; sleep 0.1; echo done; exit 4"
    result = muster.run("--keep-going", *by_rank(later, "echo $$ >pid; exit 3"))
    assert (result.status, result.out) == (3, "done\n"), result


@pytest.mark.parametrize(
    ("words", "env"),
    [
        (["--timeout", 1], {}),
        ([], {"MPIEXEC_TIMEOUT": 1}),
        (["--timeout", 1], {"MPIEXEC_TIMEOUT": 600}),
    ],
)
def test_a_time_limit_gives_124(muster, words, env):
    result = muster.run(*words, "-n", 2, *sh(FOREVER), env=env)
    assert result.status == 124, result
    assert result.seconds >= 1
    assert "time" in report(result)


def test_a_job_does_not_wait_for_its_time_limit(muster):
    muster.ok("--timeout", 600, "-n", 2, "true")


def test_output_that_could_not_be_written_is_a_failure(muster):
    result = muster.shell("muster -n 2 echo lost >/dev/full")
    assert result.status != 0
    assert "No space left" in result.err


def test_mpi_abort_gives_its_code(muster, mpi):
    result = muster.run("-n", 3, program("mishap", mpi), "abort", 42)
    assert result.status == 42, result
    assert result.err.index("last words") < result.err.index("muster: ")
    assert "rank 1" in report(result) and "42" in report(result)


def test_mpi_abort_with_256_is_not_success(muster, mpi):
    assert muster.run("-n", 2, program("mishap", mpi), "abort", 256).status > 0


def test_mpi_abort_with_0_ends_the_job(muster, mpi):
    assert muster.run("-n", 2, program("mishap", mpi), "abort", 0).status == 0


def test_an_exit_without_finalize_gives_125(muster, mpi):
    result = muster.run("-n", 2, program("mishap", mpi), "exit", 0)
    assert result.status == 125, result
    assert re.search("rank 1.*(?i:finaliz)", report(result))


@pytest.mark.parametrize(("mishap", "status"), [(["exit", 5], 5), (["kill"], 137)])
def test_an_mpi_rank_that_fails_gives_its_own_status(muster, mpi, mishap, status):
    result = muster.run("-n", 2, program("mishap", mpi), *mishap)
    assert result.status == status, result


def test_a_failure_after_finalize_lets_the_others_finish(muster, mpi):
    result = muster.run("-n", 2, program("mishap", mpi), "fail-after-finalize", 3)
    assert (result.status, result.out) == (3, "carried on\n"), result


def test_waiting_for_a_rank_that_never_joined_fails_and_names_it(muster, mpi):
    result = muster.run("-n", 2, program("world", mpi), ":", "-n", 1, "true")
    assert result.status == 125, result
    assert "rank 2" in report(result)
