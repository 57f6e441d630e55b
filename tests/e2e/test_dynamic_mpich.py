"""Spawn, connect and accept, Sessions and fault tolerance, with MPICH; and restarts."""

import pytest

from tests.e2e.harness import PROGRAMS, program, with_mpis
from tests.e2e.scripts import FOREVER, by_rank, sh
from tests.kit.mpis import MPICH5, world_lines

pytestmark = pytest.mark.usefixtures("alone")
only_5 = with_mpis("mpich5")


@pytest.fixture(params=["one host", "two hosts"])
def where(request, hosts):
    return hosts(2, slots=2) if request.param == "two hosts" else []


@pytest.fixture
def ports(muster):
    """MPICH opens ports only over libfabric, and Debian's not at all."""
    muster.env["MPIR_CVAR_CH4_NETMOD"] = "ofi"


@pytest.fixture
def meetings(mpi, ports):
    assert mpi == MPICH5
    return program("meetings", mpi)


def met(role, size, others):
    return [f"{role} {rank} of {size} met {others} sum {size + others}" for rank in range(size)]


@only_5
def test_children_spawn_children_of_their_own(muster, where, meetings):
    result = muster.ok(*where, "-n", 1, meetings, "spawn", 2)
    expected = met("parent", 1, 2) + met("child", 2, 1) + met("parent", 2, 2) + met("child", 2, 2)
    assert result.lines == sorted(expected)


@only_5
def test_spawn_of_two_programs(muster, hosts, meetings):
    result = muster.ok(*hosts(2, slots=3), "-n", 2, meetings, "spawn-two")
    assert result.lines == sorted(met("parent", 2, 3) + met("child", 3, 2))
    apps = sorted(line.split(" on ")[0] for line in result.err.splitlines())
    assert apps == [f"app {app} of universe 6" for app in (0, 1, 1)]


@only_5
@pytest.mark.parametrize(
    ("keys", "host"),
    [(["hostfile", "hosts"], "node2"), (["add-host", "node3:2", "host", "node3:2"], "node3")],
    ids=["hostfile", "add-host"],
)
def test_spawn_honours_its_info(muster, hosts, meetings, keys, host):
    muster.write("hosts", "node2:2\n")
    info = [*keys, "env", "GIFT=red roses", "wdir", "/usr"]
    result = muster.ok(*hosts(2, slots=2), "-n", 1, meetings, "spawn", 1, *info)
    assert result.err.count(f"on {host} in /usr with red roses") == 2, result


@only_5
def test_a_spawn_of_a_missing_program_returns_an_error(muster, where, meetings):
    result = muster.ok(*where, "-n", 2, meetings, "spawn-other", "./missing")
    assert result.lines == ["failed"] * 2
    assert result.err.count("could not spawn: ./missing") == 1


@only_5
@pytest.mark.parametrize(("code", "status"), [(0, 125), (7, 7)])
def test_a_child_that_never_joins_ends_the_job(muster, meetings, code, status):
    child = muster.write("child", f"#!/bin/sh\nexit {code}\n", executable=True)
    result = muster.run("-n", 1, meetings, "spawn-other", child)
    assert result.status == status
    assert "spawned job" in result.err


@only_5
@pytest.mark.parametrize("ranks", [1, 3], ids=["spawned", "given"])
def test_mpi4py_futures(muster, where, mpi, ports, ranks):
    module = ["-m", "mpi4py.futures"] if ranks > 1 else []
    result = muster.ok(*where, "-n", ranks, mpi.python, *module, PROGRAMS / "squares.py")
    assert result.out == "285 from 2 workers\n"


@only_5
def test_halves_of_a_job_connect(muster, where, meetings):
    result = muster.ok(*where, "-n", 4, meetings, "halves")
    assert result.lines == sorted(met("server", 2, 2) + met("client", 2, 2))


@only_5
def test_separate_launches_connect(muster, where, meetings):
    server = muster.start("--share-names", *where, "-n", 3, meetings, "accept")
    client = muster.ok("--share-names", *where, "-n", 2, meetings, "connect")
    assert client.lines == met("client", 2, 3)
    result = server.finish()
    assert (result.status, result.lines) == (0, met("server", 3, 2))


@only_5
def test_sessions(muster, where, mpi):
    result = muster.ok(*where, "-n", 4, program("process_sets", mpi))
    assert result.lines == [f"mpi://WORLD: rank {rank} of 4 sum 6" for rank in range(4)]


@only_5
def test_without_clean_up_survivors_are_told(muster, where, mpi):
    result = muster.run(*where, "-disable-auto-cleanup", "-n", 3, program("dead_rank", mpi))
    assert (result.status, result.lines) == (137, ["2 go on without rank 2"] * 2), result
    assert "rank 2" in result.err


@only_5
def test_without_clean_up_an_abort_still_ends_the_job(muster, mpi):
    result = muster.run("-disable-auto-cleanup", "-n", 3, program("dead_rank", mpi), "abort")
    assert (result.status, result.out) == (6, "")


@with_mpis("mpich5", "openmpi4")
def test_a_restarted_job_forms_a_fresh_world(muster, where, mpi):
    muster.env["OMPI_MCA_btl_tcp_if_include"] = "lo"
    script = f"[ $MUSTER_ATTEMPT = 1 ] && exec {program('world', mpi)}; exec $0 kill"
    result = muster.ok(*where, "--max-restarts", 3, "-n", 3, *sh(script), program("mishap", mpi))
    assert result.lines == world_lines(3)
    assert result.err.count("restarting the job") == 1


def test_restarts_run_out(muster, where):
    result = muster.run(
        *where, "--max-restarts", 2, *by_rank(FOREVER, "echo $MUSTER_ATTEMPT; exit 3")
    )
    assert (result.status, result.out) == (3, "0\n1\n2\n")


def test_only_a_failure_of_the_job_is_restarted(muster):
    assert muster.ok("--max-restarts", 2, "-n", 1, "echo", "once").out == "once\n"
    for words, status in ((["./missing"], 127), (["--timeout", 0.2, *sh(FOREVER)], 124)):
        result = muster.run("--max-restarts", 2, "-n", 1, *words)
        assert (result.status, "restarting" in result.err) == (status, False)
