"""PMIx, as a plain client and Open MPI see it."""

import json
import os
import re
import signal
import socket
import struct

import pytest

from tests.e2e.harness import need, program, wait_until, with_mpis
from tests.e2e.scripts import FOREVER, await_file, by_rank, sh
from tests.kit.compiler import pkg_config
from tests.kit.mpis import OPENMPI5, world_lines

SHOW_PORT = "echo ${PMIX_SERVER_URI41##*:}"


def with_libpmix(name, release):
    """A program on Debian's libpmix 4, or on the libpmix 5 of Open MPI 5."""
    if release == 4:
        return program(name, flags=pkg_config("pmix"))
    need(OPENMPI5.installed, OPENMPI5.title)
    # That one comes without headers, but keeps to the same binary interface.
    headers = [flag for flag in pkg_config("pmix") if flag.startswith("-I")]
    return program(name, OPENMPI5, [*headers, "-lpmix"])


@pytest.fixture(params=[4, 5], ids=["libpmix4", "libpmix5"])
def release(request):
    return request.param


@pytest.fixture
def client(release):
    return with_libpmix("pmix_client", release)


@pytest.fixture
def one_client():
    return with_libpmix("pmix_client", 4)


def helpers(muster):
    found = muster.sandbox.processes().items()
    return {pid: line for pid, line in found if "--as-pmix-helper" in line}


@pytest.mark.parametrize("wrapper", [[], [*sh('"$@"; exit'), "sh"]], ids=["direct", "sh"])
def test_a_plain_client_forms_one_world(muster, client, wrapper):
    result = muster.ok("-n", 3, *wrapper, client, "exchange", "collected")
    assert (result.lines, result.err) == (world_lines(3), "")


@pytest.mark.parametrize("how", ["collected", "fetched", "unfenced"])
def test_large_values_cross_hosts(muster, hosts, client, how):
    result = muster.ok(*hosts(3, slots=2), client, "exchange", how, 300_000)
    assert result.lines == world_lines(6)


def test_ranks_learn_where_they_are(muster, hosts, client):
    sections = ["-n", 1, client, "facts", ":", "-n", 3, client, "facts"]
    facts = [json.loads(line) for line in muster.ok(*hosts(2, slots=2), *sections).lines]
    keys = ("rank", "app", "app_size", "local_rank", "peers", "host")
    assert [tuple(fact[key] for key in keys) for fact in facts] == [
        (0, 0, 1, 0, "0,1", "node1"),
        (1, 1, 3, 1, "0,1", "node1"),
        (2, 1, 3, 0, "2,3", "node2"),
        (3, 1, 3, 1, "2,3", "node2"),
    ]
    shared = {"size": 4, "last_host": "node2", "last_app": 1, "topology": 1, "folder": 1}
    assert all(fact.items() >= shared.items() for fact in facts)


def test_a_bound_rank_learns_its_locality(muster, client, cpus):
    fact = json.loads(muster.ok("-n", 1, "--bind-to", "hwthread", client, "facts").out)
    assert int(fact["cpus"]) in cpus
    assert re.search(r"CR\d+:HT\d+", fact["locality"])


@pytest.mark.parametrize("names", [("a.rack1", "a.rack2"), ("10.9.8.1", "10.9.8.2")])
def test_hosts_whose_names_start_alike_stay_apart(muster, hosts, client, names):
    result = muster.ok(*hosts()[:-1], ",".join(names), client, "facts")
    facts = [json.loads(line) for line in result.lines]
    assert [(fact["host"], fact["peers"]) for fact in facts] == [(names[0], "0"), (names[1], "1")]


@pytest.mark.release_only
def test_a_job_too_large_to_describe_at_once(muster, hosts, client):
    result = muster.ok(*hosts(2, 550), "-n", 1, client, "facts", ":", "-n", 1099, "true")
    assert json.loads(result.out).items() >= {"size": 1100, "last_app": 1}.items()


def test_a_fence_of_some_needs_no_others(muster, hosts, client):
    result = muster.ok(*hosts(3), "-n", 2, client, "pair", ":", "-n", 1, "true")
    assert result.lines == ["met", "met"]


def test_a_fence_of_all_names_the_rank_that_never_joined(muster, hosts, client):
    result = muster.run(*hosts(2), "-n", 1, client, "exchange", "fetched", ":", "-n", 1, "true")
    assert result.status == 125
    assert re.search("rank 1 .*node2.*without joining", result.err)


@pytest.mark.parametrize("joins", [True, False])
def test_asking_a_rank_that_has_put_nothing_ends_with_it(muster, hosts, client, joins):
    last = [client, "nothing"] if joins else ["true"]
    result = muster.ok(*hosts(2), "-n", 1, client, "ask-the-last", ":", "-n", 1, *last)
    assert result.out == "not found\n"


def test_names_keep_their_types_and_rules(muster, hosts, client):
    assert muster.ok(*hosts(2), client, "names").lines == ["done", "done"]


def test_members_of_a_group_share_a_new_context_id(muster, hosts, client):
    lines = muster.ok(*hosts(2, slots=2), client, "groups").lines
    assert lines == [lines[0]] * 4
    assert len(set(lines[0].split())) == 2


def test_sections_name_process_sets(muster, hosts, client):
    air = ["-n", 1, "--pset", "air", client, "sets"]
    ocean = ["-n", 2, "--pset", "ocean", client, "sets"]
    lines = muster.ok(*hosts(2, slots=2), *air, ":", *ocean).lines
    assert lines == [f"2: air,ocean; {own}" for own in ("air: 0", "ocean: 1 2", "ocean: 1 2")]


def test_an_abort_shows_its_message(muster, client):
    result = muster.run("-n", 1, client, "abort")
    assert result.status == 9
    assert "out of luck" in result.err


def test_a_rank_may_run_one_program_after_another(muster, client):
    result = muster.ok("-n", 2, *sh(f"{client} exchange fetched && {client} exchange fetched"))
    assert result.lines == sorted(world_lines(2) * 2)


def test_a_fence_waits_for_a_rank_that_is_still_in_an_earlier_program(muster, client):
    exchange = f"{client} exchange collected"
    result = muster.ok(*by_rank(exchange, f"{client} run 'sleep 0.3' && {exchange}"))
    assert result.lines == world_lines(2)


@with_mpis("openmpi")
def test_open_mpi_fetches_on_demand(muster, hosts, mpi):
    options = ["--mca", "pmix_base_async_modex", 1, "--mca", "pmix_base_collect_data", 0]
    assert muster.ok(*hosts(2, slots=2), *options, program("world", mpi)).lines == world_lines(4)


@with_mpis("openmpi")
def test_a_help_message_shows_once(muster, hosts, mpi):
    options = ["--mca", "btl_tcp_if_include", "lo,10.0.0.0/99"]
    result = muster.ok(*hosts(2, slots=2), *options, program("world", mpi))
    assert result.err.count("10.0.0.0/99") == 1, result


def test_the_helper_starts_only_for_a_client_and_loads_its_library(muster, client, release):
    script = f"echo ready; {await_file('go')}; {client} run 'echo joined; {await_file('end')}'"
    job = muster.start("-n", 1, *sh(script))
    job.expect("ready")
    assert not helpers(muster)
    muster.write("go", "")
    job.expect("joined")
    (pid,) = helpers(muster)
    with open(f"/proc/{pid}/maps") as maps:
        assert (f"{OPENMPI5.prefix}/lib/libpmix" in maps.read()) == (release == 5)
    # Its only sockets are Unix ones: there is no way round the front door.
    sockets = {os.readlink(entry) for entry in os.scandir(f"/proc/{pid}/fd")}
    with open("/proc/net/tcp") as table:
        listening = {f"socket:[{row[9]}]" for row in map(str.split, table) if row[3] == "0A"}
    assert not sockets & listening
    muster.write("end", "")
    assert job.finish().status == 0


def test_losing_the_helper_fails_the_job(muster, one_client):
    job = muster.start("-n", 2, one_client, "run", f"echo joined; {FOREVER}")
    job.expect("joined", 2)
    os.kill(*helpers(muster), signal.SIGKILL)
    result = job.finish()
    assert result.status == 125
    assert "lost the PMIx server" in result.err


def test_a_finalize_counts_although_the_rank_gave_up_waiting_for_its_answer(muster, client):
    job = muster.start("-n", 1, client, "run", f"echo $PPID; {await_file('end')}")
    rank = job.read_line()
    (helper,) = helpers(muster)
    os.kill(helper, signal.SIGSTOP)
    muster.write("end", "")
    wait_until(lambda: not os.path.exists(f"/proc/{rank}"), "the rank to exit")
    os.kill(helper, signal.SIGCONT)
    result = job.finish()
    assert (result.status, result.err) == (0, "")


def test_jobs_of_a_pool_share_a_helper_and_survive_each_other(pool, client):
    first = pool.start("-n", 1, client, "run", f"echo joined; {await_file('end')}")
    first.expect("joined")
    before = helpers(pool.muster)
    assert pool.run("-n", 1, client, "abort").status == 9
    assert pool.run("-n", 1, client, "run", "kill -9 $PPID").status == 137
    assert pool.ok("-n", 1, client, "exchange", "collected").lines == world_lines(1)
    assert helpers(pool.muster).items() >= before.items()
    pool.muster.write("end", "")
    assert first.finish().status == 0


def test_a_helper_survives_clients_that_die_together_in_a_fence(pool, client):
    def clients_left():
        return any(
            line.startswith(str(client)) for line in pool.muster.sandbox.processes().values()
        )

    # The first never enters the fence. It goes at the same moment as those that wait for it.
    absent = ["-n", 1, client, "run", f"sleep 0.1; echo joined; {FOREVER}"]
    for _ in range(3):
        job = pool.start(*absent, ":", "-n", 3, client, "exchange", "collected")
        job.expect("joined")
        stopped = helpers(pool.muster)
        for helper in stopped:
            os.kill(helper, signal.SIGSTOP)
        job.send_signal(signal.SIGTERM)
        wait_until(lambda: not clients_left(), "the ranks to exit")
        for helper in stopped:
            os.kill(helper, signal.SIGCONT)
        assert job.finish().status == 143
        assert pool.ok("-n", 4, client, "exchange", "collected").lines == world_lines(4)
        assert helpers(pool.muster).items() >= stopped.items()


@pytest.mark.release_only
def test_a_pool_replaces_a_helper_that_has_served_many(muster, client, alone):
    muster.ok("pool", "start", "--name", "many", "-H", "localhost:4")
    job = f"-n 2 {client} exchange collected\n"
    muster.ok("--pool", "many", *job.split())
    (first,) = helpers(muster)
    result = muster.ok("batch", muster.write("jobs", job * 150), "--pool", "many", timeout=120)
    assert result.lines == sorted(world_lines(2) * 150)
    wait_until(lambda: first not in helpers(muster), "the first helper to end")
    assert len(helpers(muster)) == 1
    muster.ok("pool", "stop", "--name", "many")


@pytest.mark.parametrize("spread", [False, True], ids=["here", "two hosts"])
def test_with_keep_going_a_fence_does_not_wait_for_the_dead(muster, hosts, client, spread):
    dying = ["-n", 1, client, "run", "kill -9 $PPID"]
    fencing = ["-n", 1, client, "exchange", "collected"]
    result = muster.run("--keep-going", *(hosts(2) if spread else []), *dying, ":", *fencing)
    assert (result.status, result.out) == (137, "")


def test_a_fence_of_survivors_outlasts_the_death_of_another_rank(muster, hosts, client):
    dying = f"{await_file('entering')}; sleep 0.3; touch dying; kill -9 $$"
    late = f"{await_file('dying')}; sleep 0.1; {client} pair"
    early = f"touch entering; {client} pair"
    result = muster.run("--keep-going", *hosts(3), *by_rank(early, late, dying))
    assert (result.status, result.lines) == (137, ["met", "met"]), result


def with_a_killed_client(muster, client, afterwards):
    """Rank 0's script outlives its client, for which rank 1 waits in a fence."""
    script = f"{client} run 'sleep 0.1; kill -9 $PPID'; {afterwards}"
    return muster.run("-n", 1, *sh(script), ":", "-n", 1, client, "exchange", "collected")


def test_a_rank_that_is_slow_to_die_is_blamed_before_those_that_miss_it(muster, client):
    result = with_a_killed_client(muster, client, "sleep 0.1; exit 7")
    assert result.status == 7 and "muster: rank 0" in result.err, result


def test_a_fence_does_not_wait_for_a_script_that_outlives_its_client(muster, client):
    result = with_a_killed_client(muster, client, FOREVER)
    assert result.status == 1 and "muster: rank 1" in result.err, result


@with_mpis("openmpi")
def test_open_mpi_knows_how_it_was_started(muster, mpi):
    show = "from mpi4py import MPI; i = MPI.INFO_ENV; print(i['maxprocs'], i['wdir'])"
    assert muster.ok("-n", 2, mpi.python, "-c", show).lines == [f"2 {muster.cwd}"] * 2


def test_silent_and_babbling_strangers_harm_nobody(muster, one_client):
    script = f"{SHOW_PORT}; {await_file('go')}; exec {one_client} exchange collected"
    job = muster.start("-n", 2, *sh(script))
    door = ("127.0.0.1", int(job.read_line()))
    with (
        socket.create_connection(door, 20),
        socket.create_connection(door, 20) as halting,
        socket.create_connection(door, 20) as babbling,
    ):
        halting.sendall(struct.pack("iIII", -1, 0, 100, 0) + b"native")
        babbling.sendall(b"GET / HTTP/1.0\r\n")
        assert babbling.recv(1) == b""
        muster.write("go", "")
        result = job.finish()
    assert (result.status, result.lines[2:]) == (0, world_lines(2))


@pytest.mark.parametrize(
    ("sent", "cause"), [("%016d", "oversized"), (r"%08d\4\0\0\0\0\0\0\0abcd", "malformed")]
)
def test_a_rank_that_sends_nonsense_fails_the_job(muster, sent, cause):
    script = f"exec 7<>/dev/tcp/127.0.0.1/$({SHOW_PORT}); printf '{sent}' 0 >&7; {FOREVER}"
    result = muster.run("-n", 1, "bash", "-c", script)
    assert result.status == 125
    assert re.search(f"rank 0 .*{cause} PMIx greeting", result.err)


def test_another_user_cannot_take_a_ranks_place(muster, second_user, one_client):
    job = muster.start(*by_rank(f"env | grep ^PMIX_ | xargs; {await_file('end')}"))
    variables = dict(word.split("=", 1) for word in job.read_line().split())
    result = second_user.run(second_user.take(one_client), "facts", env=variables)
    assert (result.status, result.out) == (1, "")
    assert not helpers(muster)
    muster.write("end", "")
    assert job.finish().status == 0


def attach(muster, job, release, *words):
    wait_until(lambda: list(muster.sandbox.tmpdir.glob(f"*/pmix.*.tool.{job.pid}")), "the file")
    return muster.sandbox.start([with_libpmix("pmix_tool", release), job.pid, *words])


@pytest.mark.parametrize("remote", [False, True], ids=["here", "two hosts"])
def test_a_tool_lists_the_ranks_and_copies_their_output(muster, hosts, release, remote):
    script = f"echo $MUSTER_RANK $$; {await_file('go')}; echo hello; {await_file('end')}"
    job = muster.start(*(hosts(2) if remote else []), "-n", 2, *sh(script))
    pids = dict(line.split() for line in job.read_lines(2))
    tool = attach(muster, job, release, len("hello\n") * 2)
    rows = [line.split() for line in tool.read_lines(2)]
    assert {row[1]: row[5] for row in rows} == pids
    assert not remote or [row[3] for row in rows] == ["node1", "node2"]
    tool.expect("pulling")
    muster.write("go", "")
    copied = tool.finish()
    assert (copied.status, copied.lines[:2]) == (0, ["0 said hello", "1 said hello"]), copied
    wait_until(lambda: not helpers(muster), "the tool's helper to end")
    muster.write("end", "")
    result = job.finish()
    assert (result.status, result.out.count("hello")) == (0, 2)


def test_output_returns_to_the_job_when_an_exclusive_tool_leaves(muster, release):
    script = f"echo ready; {await_file('go')}; echo taken; {await_file('end')}; echo back"
    job = muster.start("-n", 1, *sh(script))
    job.expect("ready")
    tool = attach(muster, job, release, len("taken\n"), "exclusive")
    tool.expect("pulling")
    muster.write("go", "")
    assert "0 said taken" in tool.finish().lines
    wait_until(lambda: not helpers(muster), "the tool's helper to end")
    muster.write("end", "")
    assert job.finish().out == "ready\nback\n"
