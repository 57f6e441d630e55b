"""Each MPI's unmodified programs form one world, with no flag."""

import pytest

from tests.e2e.harness import PROGRAMS, program, with_mpis
from tests.e2e.scripts import sh
from tests.kit.mpis import world_lines

directly_and_behind_a_shell = pytest.mark.parametrize(
    "wrapper", [[], [*sh('"$@"; exit'), "sh"]], ids=["direct", "sh"]
)


@directly_and_behind_a_shell
def test_c(muster, mpi, wrapper):
    result = muster.ok("-n", 3, *wrapper, program("world", mpi))
    assert (result.lines, result.err) == (world_lines(3), "")


@directly_and_behind_a_shell
@with_mpis("openmpi", "mpich5")
def test_mpi4py(muster, mpi, wrapper):
    result = muster.ok("-n", 3, *wrapper, mpi.python, PROGRAMS / "world.py")
    assert (result.lines, result.err) == (world_lines(3), "")


def test_one_rank(muster, mpi):
    assert muster.ok("-n", 1, program("world", mpi)).lines == world_lines(1)


def test_sections_share_one_world(muster, mpi):
    world = program("world", mpi)
    assert muster.ok("-n", 1, world, ":", "-n", 2, world).lines == world_lines(3)


@pytest.mark.release_only
def test_without_start_up_settings(muster, mpi):
    assert muster.ok("--no-tune", "-n", 2, program("world", mpi)).lines == world_lines(2)


def test_jobs_at_the_same_time_stay_apart(muster, mpi):
    jobs = {size: muster.start("-n", size, program("world", mpi)) for size in (2, 3)}
    for size, job in jobs.items():
        result = job.finish()
        assert (result.status, result.lines) == (0, world_lines(size)), result


def test_launch_from_a_rank_begins_a_fresh_job(muster, mpi):
    result = muster.ok("-n", 2, "muster", "-n", 2, program("world", mpi))
    assert result.lines == sorted(world_lines(2) * 2)


def test_launch_from_an_mpi_process_begins_a_fresh_job(muster, mpi):
    inner = f"muster -n 3 {program('world', mpi)}"
    assert muster.ok("-n", 2, program("runs_command", mpi), inner).lines == world_lines(3)


@with_mpis("openmpi4", "mpich4")
def test_launch_from_an_mpi_process_that_had_no_launcher(muster, mpi):
    inner = f"muster -n 3 {program('world', mpi)}"
    result = muster.sandbox.run([program("runs_command", mpi), inner])
    assert (result.status, result.lines) == (0, world_lines(3)), result


@with_mpis("openmpi")
def test_an_oversubscribed_mpi_is_told_to_yield(muster, mpi, cpus):
    command = ["taskset", "-c", min(cpus), muster.path, "-n"]
    assert muster.sandbox.run([*command, 1, program("yields", mpi)]).lines == ["0"]
    assert muster.sandbox.run([*command, 2, program("yields", mpi)]).lines == ["1", "1"]
