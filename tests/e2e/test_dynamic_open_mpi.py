"""Spawn, connect and accept, Sessions and fault tolerance, with Open MPI."""

import pytest

from tests.e2e.harness import PROGRAMS, program, with_mpis
from tests.kit.stand_ins import lingering_shell

both = with_mpis("openmpi")
only_5 = with_mpis("openmpi5")


@pytest.fixture(autouse=True)
def over_loopback(muster):
    """Open MPI's jobs talk to each other by TCP, and by default not on loopback."""
    muster.env["OMPI_MCA_btl_tcp_if_include"] = "lo"


@pytest.fixture(params=["one host", "two hosts"])
def where(request, hosts):
    return hosts(2, slots=2) if request.param == "two hosts" else []


def met(role, size, others):
    return [f"{role} {rank} of {size} met {others} sum {size + others}" for rank in range(size)]


@both
def test_children_spawn_children_of_their_own(muster, where, mpi):
    result = muster.ok(*where, "-n", 1, program("meetings", mpi), "spawn", 2)
    expected = met("parent", 1, 2) + met("child", 2, 1) + met("parent", 2, 2) + met("child", 2, 2)
    assert result.lines == sorted(expected)


@both
def test_spawn_of_two_programs(muster, hosts, mpi):
    result = muster.ok(*hosts(2, slots=3), "-n", 2, program("meetings", mpi), "spawn-two")
    assert result.lines == sorted(met("parent", 2, 3) + met("child", 3, 2))
    apps = sorted(line.split(" on ")[0] for line in result.err.splitlines())
    assert apps == [f"app {app} of universe 6" for app in (0, 1, 1)]


@both
@pytest.mark.parametrize(
    ("keys", "host"),
    [
        (["host", "node2:2"], "node2"),
        (["hostfile", "hosts"], "node2"),
        (["add-host", "node3:2", "host", "node3:2"], "node3"),
    ],
    ids=["host", "hostfile", "add-host"],
)
def test_spawn_honours_its_info(muster, hosts, mpi, keys, host):
    muster.write("hosts", "node2 slots=2\n")
    info = [*keys, "env", "GIFT=roses", "map_by", "slot"]
    if keys[0] == "host":
        info += ["wdir", "/usr"]
    result = muster.ok(*hosts(2, slots=2), "-n", 1, program("meetings", mpi), "spawn", 1, *info)
    folder = "/usr" if "wdir" in info else muster.cwd
    assert result.err.count(f"on {host} in {folder} with roses") == 2, result


@both
@pytest.mark.parametrize(
    ("child", "cause"), [("./missing", "./missing"), ("true", "without calling MPI_Init")]
)
def test_a_spawn_that_cannot_work_returns_an_error(muster, mpi, child, cause):
    result = muster.ok("-n", 1, program("meetings", mpi), "spawn-other", child)
    assert result.out == "failed\n"
    assert cause in result.err


@only_5
def test_a_childs_failure_is_the_jobs(muster, mpi):
    child = muster.write("child", "#!/bin/sh\nexit 7\n", executable=True)
    assert muster.run("-n", 1, program("meetings", mpi), "spawn-other", child).status == 7


@only_5
@pytest.mark.parametrize("ranks", [["-n", 1], ["-n", 3]], ids=["spawned", "given"])
def test_mpi4py_futures(muster, where, mpi, ranks):
    module = ["-m", "mpi4py.futures"] if ranks[1] > 1 else []
    result = muster.ok(*where, *ranks, mpi.python, *module, PROGRAMS / "squares.py")
    assert result.out == "285 from 2 workers\n"


@both
def test_halves_of_a_job_connect(muster, where, mpi):
    result = muster.ok(*where, "-n", 4, program("meetings", mpi), "halves")
    assert result.lines == sorted(met("server", 2, 2) + met("client", 2, 2))


@both
def test_separate_launches_connect(muster, where, mpi, alone):
    launch = ["--share-names", *where, program("meetings", mpi)]
    server = muster.start("-n", 3, *launch, "accept")
    assert muster.ok("-n", 2, *launch, "connect").lines == met("client", 2, 3)
    result = server.finish()
    assert (result.status, result.lines) == (0, met("server", 3, 2))


@only_5
def test_launches_connect_through_a_name_server(muster, hosts, mpi, alone):
    muster.start("names", "serve", "--report-uri", "uri", "--interface", "lo")
    launch = ["--names", "file:uri", "--wait-for-server", *hosts(2), program("meetings", mpi)]
    server = muster.start(*launch, "accept")
    assert muster.ok(*launch, "connect").lines == met("client", 2, 2)
    result = server.finish()
    assert (result.status, result.lines) == (0, met("server", 2, 2))


@only_5
def test_jobs_of_one_pool_connect(muster, hosts, mpi, alone):
    muster.ok("pool", "start", "--name", "both", "--share-names", *hosts(2, slots=2))
    launch = ["--pool", "both", "--map-by", "node", "-n", 2, program("meetings", mpi)]
    server = muster.start(*launch, "accept")
    assert muster.ok(*launch, "connect").lines == met("client", 2, 2)
    assert server.finish().lines == met("server", 2, 2)
    muster.ok("pool", "stop", "--name", "both")


@both
def test_connecting_to_a_job_that_has_ended_returns_an_error(muster, mpi):
    launch = ["-n", 1, program("meetings", mpi)]
    port = muster.ok(*launch, "open-port").out.strip()
    result = muster.ok(*launch, "connect-to", port)
    assert result.out == "failed\n"
    assert "--share-names" in result.err


@only_5
def test_sessions_make_communicators_of_all_ranks_and_of_some(muster, where, mpi):
    assert muster.ok(*where, "-n", 4, program("process_sets", mpi), "odd").lines == [
        f"{name}: rank {rank} of {size} sum {sum(range(size))}"
        for name, size in (("mpi://WORLD", 4), ("odd", 2))
        for rank in range(size)
    ]


@only_5
def test_survivors_replace_a_dead_rank(muster, where, mpi):
    result = muster.ok(*where, "--with-ft", "ulfm", "-n", 3, program("survivors", mpi), "kill")
    assert result.lines == ["whole again with 3"] * 3
    assert "rank 2" in result.err


@only_5
def test_survivors_replace_a_dead_host(muster, hosts, mpi):
    result = muster.ok(*hosts(3), "--with-ft", "ulfm", program("survivors", mpi), "host")
    assert result.lines == ["whole again with 3"] * 3
    assert "node3" in result.err


@only_5
@pytest.mark.parametrize("spawned", [1, 2])
def test_replacements_are_not_lost_with_a_host_whose_death_is_known_late(muster, mpi, spawned):
    # The first free slot is on the dead host.
    shell = lingering_shell(muster.cwd)
    hosts = ["-launcher-exec", shell, "-H", "node1:1,node2:1,node3:2,node4:2", "-n", 3]
    result = muster.ok(*hosts, "--with-ft", "ulfm", program("survivors", mpi), "host", spawned)
    assert result.lines == [f"whole again with {2 + spawned}"] * (2 + spawned)
    assert result.err.count("muster: ") == 1 and "node3" in result.err


@only_5
def test_an_abort_ends_even_a_tolerant_job(muster, mpi):
    assert muster.run("--with-ft", "ulfm", "-n", 3, program("survivors", mpi), "abort").status == 6
