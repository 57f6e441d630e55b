"""PMI-1 and PMI-2, with real clients and by hand."""

from pathlib import Path

import pytest

from tests.e2e.harness import need, program, with_mpis
from tests.e2e.pmi_rank import FINALIZE, INIT, pmi_script
from tests.e2e.scripts import FOREVER, sh
from tests.kit.mpis import world_lines


@pytest.fixture
def pmi2_client():
    need(Path("/usr/include/slurm/pmi2.h").exists(), "Slurm's libpmi2")
    return program("pmi2_client", flags=["-lpmi2"])


def pmi2_lines(leaders, mapping):
    return [
        f"rank {rank} of 4 sum 6 last '3; a=b' name port leader {leader} in (vector,{mapping}) "
        f"ring {(rank - 1) % 4}<{rank}<{(rank + 1) % 4}"
        for rank, leader in enumerate(leaders)
    ]


def test_slurms_client(muster, pmi2_client):
    expected = pmi2_lines([0, 0, 0, 0], "(0,1,4)")
    assert muster.ok("-n", 4, pmi2_client).lines == expected
    assert muster.ok("-n", 4, *sh(f"{pmi2_client}; exit")).lines == expected


def test_slurms_client_on_two_hosts(muster, hosts, pmi2_client):
    two = [*hosts(2, slots=2), "-n", 4]
    assert muster.ok(*two, pmi2_client).lines == pmi2_lines([0, 0, 2, 2], "(0,2,2)")
    result = muster.ok(*two, "--map-by", "node", pmi2_client)
    assert result.lines == pmi2_lines([0, 1, 0, 1], "(0,2,1)")


def test_slurms_client_aborts(muster, pmi2_client):
    result = muster.run("-n", 2, pmi2_client, "out of luck")
    assert result.status == 1
    assert "rank 1" in result.err and "out of luck" in result.err


@with_mpis("mpich")
def test_mpich_knows_its_neighbours(muster, hosts, mpi, alone):
    result = muster.ok(*hosts(2, slots=2), "-n", 3, program("neighbours", mpi))
    assert result.lines == [
        f"rank {rank} of 3 shares memory with {near}" for rank, near in enumerate([2, 2, 1])
    ]


@with_mpis("mpich5")  # MPICH 4 shuts the socket down.
def test_a_rank_runs_one_mpi_program_after_another(muster, mpi):
    world = program("world", mpi)
    assert muster.ok("-n", 2, *sh(f"{world} && {world}")).lines == sorted(world_lines(2) * 2)


def test_a_group_barrier_needs_only_its_members(muster, hosts):
    script = pmi_script(
        INIT,
        "if (( PMI_RANK != 1 )); then",
        "  ask cmd=put key=from$PMI_RANK value=$PMI_RANK >/dev/null",
        "  ask cmd=barrier_in group=0,2:7",
        "  ask cmd=get key=from$(( 2 - PMI_RANK ))",
        "fi",
        FINALIZE,
    )
    assert muster.ok(*hosts(3, slots=1), "-n", 3, *script).lines == [
        *["cmd=barrier_out rc=0 tag=7"] * 2,
        "cmd=get_result rc=0 value=0",
        "cmd=get_result rc=0 value=2",
    ]


def test_a_barrier_with_a_rank_that_finalized_and_left_ends_the_job(muster, hosts):
    script = pmi_script(INIT, "(( PMI_RANK == 1 )) || ask cmd=barrier_in", FINALIZE)
    result = muster.run(*hosts(2, slots=1), "-n", 2, *script)
    assert result.status == 125
    assert "rank 1" in result.err and "barrier" in result.err


@pytest.mark.parametrize(
    ("writer", "cause"),
    [
        ("echo hello there", 'a line without cmd=: "hello there"'),
        ("echo cmd=dance", 'an unknown command: "dance"'),
        ("echo cmd=put key=k", '"put" without value'),
        ("printf 'cmd=put key=k value=%02000d\\n' 0", "a value of 2000 bytes"),
        ("echo cmd=barrier_in group=0,9:1", "a group that it cannot enter"),
        ("printf cmd=put; head -c 9000000 /dev/zero", "a message of more than 8388608 bytes"),
        ("printf 'cmd=init pmi_version=2\\n999999'", "a frame of 999999 bytes"),
        ("printf 'mcmd=spawn\\nnprocs=1\\nendcmd\\n'", "a spawn without execname"),
    ],
)
def test_a_bad_message_ends_the_job_with_one_error(muster, writer, cause):
    script = pmi_script(f"(( PMI_RANK == 0 )) || {{ {writer}; }} >&$PMI_FD", FOREVER)
    result = muster.run("-n", 2, *script)
    assert result.status == 125
    (line,) = result.err.splitlines()
    assert "rank 1" in line and "broke the PMI protocol" in line and cause in line


def test_a_rank_that_reads_no_answers_holds_up_nobody(muster):
    script = pmi_script(
        "if (( PMI_RANK == 1 )); then touch flooding; exec yes cmd=get_maxes >&$PMI_FD; fi",
        "until [ -e flooding ]; do sleep 0.01; done",
        "for i in {1..50}; do ask cmd=get_appnum; done; exit 3",
    )
    result = muster.run("-n", 2, *script)
    assert (result.status, result.lines) == (3, ["cmd=appnum rc=0 appnum=0"] * 50)
