"""The name service: within a launch, shared between launches, and in a server."""

import os
import signal
import stat
import subprocess

import pytest

from tests.e2e.harness import wait_until
from tests.e2e.pmi_rank import FINALIZE, INIT, Talker, pmi_script

pytestmark = pytest.mark.usefixtures("alone")
NAMES = ["--names", "file:uri"]


def serve(muster):
    path = muster.cwd / "uri"
    before = path.read_text() if path.exists() else ""
    server = muster.start("names", "serve", "--report-uri", "uri", "--interface", "lo")
    wait_until(lambda: path.exists() and path.read_text() != before, "the URI")
    return server


@pytest.fixture
def server(muster, alone):
    return serve(muster)


def tcp_only(muster):
    """The server's URI as it works from another host."""
    return (muster.cwd / "uri").read_text().split("/link/")[0]


def test_names_within_a_job(muster, hosts):
    script = pmi_script(
        INIT,
        "(( PMI_RANK == 1 )) && ask cmd=publish_name service=a port=1 >/dev/null",
        "ask cmd=barrier_in >/dev/null",
        "if (( PMI_RANK == 0 )); then",
        "  ask cmd=lookup_name service=a",
        "  ask cmd=publish_name service=a port=2",
        "  ask cmd=unpublish_name service=a",
        "  touch asked",
        "  while [[ $(ask cmd=lookup_name service=a) == *rc=0* ]]; do sleep 0.01; done",
        "  ask cmd=lookup_name service=a",
        "fi",
        "until [ -e asked ]; do sleep 0.01; done",
        FINALIZE,
    )
    assert muster.ok(*hosts(2, slots=1), "-n", 2, *script).out.splitlines() == [
        "cmd=lookup_result rc=0 port=1",
        "cmd=publish_result rc=1 msg=already_published:_a",
        "cmd=unpublish_result rc=1 msg=only_its_publisher_can_remove_a",
        "cmd=lookup_result rc=1 msg=no_such_name:_a",
    ]


def test_launches_keep_their_names_to_themselves(muster):
    own, sharing = Talker(muster), Talker(muster, "--share-names")
    assert own.publish("a", 1) and sharing.publish("a", 2)
    assert (own.lookup("a"), sharing.lookup("a"), Talker(muster).lookup("a")) == ("1", "2", None)


def test_jobs_of_a_pool_keep_their_names_to_themselves(muster):
    muster.ok("pool", "start", "--name", "p", "-H", "localhost:2")
    first, second = Talker(muster, "--pool", "p"), Talker(muster, "--pool", "p")
    assert first.publish("a", 1)
    assert second.lookup("a") is None
    assert "answered in" in muster.ok("ping", "p").out
    muster.ok("pool", "stop", "--name", "p")
    assert muster.run("ping", "p").status == 125


def kill_head(talker):
    (head,) = subprocess.check_output(["pgrep", "-P", str(talker.job.pid)]).split()
    os.kill(int(head), signal.SIGKILL)
    talker.job.finish()


@pytest.mark.parametrize("end", [Talker.leave, kill_head])
def test_shared_names_outlive_the_launch_that_served_them(muster, end):
    talkers = [Talker(muster, env={"MUSTER_SHARE_NAMES": 1}) for _ in range(4)]
    for index, talker in enumerate(talkers):
        assert talker.publish(f"name{index}", index)
        assert not talker.publish("name0", "again")
    assert talkers[3].publish("brief", 1) and talkers[3].unpublish("brief")
    for gone in (0, 1):
        end(talkers[gone])
        for talker in talkers[gone + 1 :]:
            assert [talker.lookup(f"name{index}") for index in (2, 3)] == ["2", "3"]
            assert (talker.lookup(f"name{gone}"), talker.lookup("brief")) == (None, None)


def test_commands_reach_the_shared_names(muster):
    assert "--share-names" in muster.run("names", "list").err
    first, second = Talker(muster, "--share-names"), Talker(muster, "--share-names")
    assert first.publish("a", 1) and second.publish("b", 2)
    muster.ok("names", "publish", "lasting", "3")
    first.leave()
    assert second.lookup("lasting") == "3"
    assert muster.ok("names", "list").out == "b\t2\nlasting\t3\n"


def test_commands_with_a_server(muster, server):
    def names(verb, *words):
        result = muster.run("names", verb, *NAMES, *words)
        return result.status, result.out or result.err

    assert names("publish", "b", "two words", "a", "line\nbreak") == (0, "")
    assert names("publish", "c", 3, "b", 2) == (1, "muster: already published: b\n")
    assert names("list") == (0, "a\t(10 bytes)\nb\ttwo words\n")
    assert names("lookup", "b", "a") == (0, "two words\nline\nbreak\n")
    assert names("lookup", "b", "c")[0] == 1
    assert names("unpublish", "a") == (0, "")
    assert names("lookup", "a") == names("unpublish", "a") == (1, "muster: no such name: a\n")
    assert names("lookup", "--timeout", 0.05, "a") == (124, "muster: timed out waiting for a\n")
    assert names("publish", "odd")[0] == names("publish", "k" * 5000, 1)[0] == 2

    waiting = muster.start("names", "lookup", "--wait", "late", env={"MUSTER_NAMES": "file:uri"})
    assert names("publish", "--once", "late", 9) == (0, "")
    assert waiting.finish().out == "9\n"
    assert names("lookup", "late")[0] == 1


def test_launches_meet_at_a_server(muster, hosts, server):
    near = Talker(muster, "--ompi-server", "file:uri")
    far = Talker(muster, *hosts(1), "-nameserver", tcp_only(muster))
    assert near.publish("a", 1) and far.publish("b", 2)
    assert (far.lookup("a"), near.lookup("b")) == ("1", "2")
    assert not far.unpublish("a")
    assert muster.run("names", "unpublish", *NAMES, "a").status == 1
    near.leave()
    assert far.lookup("a") is None


def test_the_uri_file_is_private_and_goes_with_the_server(muster):
    path = muster.write("uri", "stale")
    server = serve(muster)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    server.send_signal(signal.SIGTERM)
    assert server.finish().status == 0
    assert list(muster.cwd.iterdir()) == []


def test_a_uri_file_reads_as_people_save_it(muster, server):
    uri = tcp_only(muster)
    for content in (uri, f"\ufeff{uri} \r\n\r\n", f"{uri}\r\n".encode("utf-16")):
        muster.write("saved", content)
        assert "answered in" in muster.ok("ping", "file:saved").out


def test_a_wrong_key_is_refused(muster, server):
    key, address = tcp_only(muster).removeprefix("muster://").split("@")
    result = muster.run("ping", f"muster://{key[::-1]}@{address}")
    assert result.status == 125 and key[::-1] not in result.err
    muster.ok("ping", tcp_only(muster))


@pytest.mark.parametrize(
    "content", [None, "", "muster://key@127.0.0.1", "1234.0;tcp://127.0.0.1:9"]
)
def test_a_damaged_uri_file_is_refused_before_any_rank_runs(muster, content):
    if content is not None:
        muster.write("uri", content)
    for command in ([*NAMES, "-n", 2, "echo", "ran"], ["names", "list", *NAMES]):
        result = muster.run(*command)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result
        assert "uri" in result.err


def test_waiting_for_a_server(muster):
    result = muster.run(*NAMES, "--wait-for-server", "--server-wait-time", 0.2, "-n", 1, "echo")
    assert (result.status, result.out) == (125, "")
    assert "0.2 s" in result.err

    talker = Talker(muster, *NAMES, "--wait-for-server", "--server-wait-time", 30)
    wait_until(lambda: muster.json("ps", "--json"), "the launch")
    serve(muster)
    assert talker.publish("a", 1)


def test_a_job_outlives_its_server_and_finds_the_next(muster, server):
    talker = Talker(muster, *NAMES)
    assert talker.publish("a", 1)
    waiting = muster.start("names", "lookup", *NAMES, "--wait", "never")
    server.close()
    assert waiting.finish().status == 125
    assert talker.lookup("a") is None
    latecomer = Talker(muster, *NAMES)
    assert not latecomer.publish("b", 2)

    serve(muster)
    assert latecomer.publish("b", 2)
    assert (talker.lookup("b"), latecomer.lookup("a")) == ("2", "1")
    assert talker.leave().err.count("no name server") == 1


@pytest.mark.release_only
def test_a_server_that_falls_silent_is_given_up(muster, server):
    talker = Talker(muster, *NAMES)
    assert talker.publish("a", 1)
    server.send_signal(signal.SIGSTOP)
    assert muster.run("ping", "--timeout", 0.2, "file:uri").status == 124
    assert "said_nothing" in talker.ask("lookup_name service=a")["msg"]
    server.send_signal(signal.SIGCONT)
    assert talker.lookup("a") == "1"
