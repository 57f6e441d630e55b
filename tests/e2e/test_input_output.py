"""stdin, stdout and stderr, away from a terminal."""

import collections
import fcntl
import hashlib
import os
import random
import re
import socket
import time
from pathlib import Path

import pytest

from tests.e2e.harness import wait_until
from tests.e2e.scripts import FOREVER, await_file, by_rank, process_status, sh

COUNT_INPUT = sh("echo $MUSTER_RANK $(wc -c)")
NOISE = random.Random(1).randbytes(5_000_000)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ([], [4, 0, 0]),
        (["--stdin", 2], [0, 0, 4]),
        (["--stdin", "all"], [4, 4, 4]),
        (["--stdin", "none"], [0, 0, 0]),
    ],
)
def test_who_gets_stdin(muster, options, counts):
    result = muster.ok(*options, "-n", 3, *COUNT_INPUT, input="text")
    assert result.lines == [f"{rank} {count}" for rank, count in enumerate(counts)]


@pytest.mark.parametrize(("who", "copies"), [("0", 1), ("all", 3)])
def test_large_binary_input_arrives_whole(muster, who, copies):
    result = muster.ok("--stdin", who, "-n", 3, "sha256sum", input=NOISE)
    assert result.out.count(hashlib.sha256(NOISE).hexdigest()) == copies


def test_a_rank_that_has_left_does_not_hold_up_the_others_input(muster):
    result = muster.ok("--stdin", "all", *by_rank("true", "wc -c"), input=NOISE)
    assert result.out == f"{len(NOISE)}\n"


@pytest.mark.parametrize(
    "script", ["{{ {}; }} <lines", "cat lines | {{ {}; }}"], ids=["file", "pipe"]
)
def test_input_that_the_job_does_not_read_stays_for_the_caller(muster, script):
    muster.write("lines", "one\ntwo\nthree\n")
    steps = "muster -n 2 true; muster -n 1 sh -c 'read line; echo rank $line'; cat"
    assert muster.shell(script.format(steps)).out == "rank one\ntwo\nthree\n"


@pytest.mark.parametrize("who", ["0", "all"])
def test_a_job_ends_although_its_input_does_not(muster, who):
    assert muster.shell(f"yes | muster --stdin {who} -n 2 true").status == 0


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams(muster, closed):
    assert muster.shell(f"muster -n 2 sh -c 'exit 7' {closed}").status == 7


def test_unlabelled_bytes_are_unchanged(muster):
    muster.write("noise", NOISE + b"\r\n\0no newline")
    result = muster.ok("-n", 1, *sh("cat noise; cat noise >&2"))
    assert result.stdout == result.stderr == (muster.cwd / "noise").read_bytes()


def test_one_ranks_streams_keep_their_order_when_merged(muster):
    script = "for i in $(seq 200); do echo $i; echo $i. >&2; done"
    result = muster.ok("--merge-stderr-to-stdout", "-n", 1, *sh(script))
    assert result.out.split() == [f"{i}{dot}" for i in range(1, 201) for dot in ("", ".")]


@pytest.mark.parametrize("label", [[], ["-l"]], ids=["plain", "labelled"])
@pytest.mark.parametrize(("length", "count"), [(79, 20_000), (5000, 500), (2**20 - 1, 4)])
def test_lines_of_different_ranks_never_mix(muster, label, length, count):
    for rank in "0123":
        muster.write(rank, (rank * length + "\n") * count)
    result = muster.ok(*label, "-n", 4, *sh("exec cat $MUSTER_RANK"))
    expected = {f"[{rank}] " * len(label) + rank * length: count for rank in "0123"}
    whole = collections.Counter(result.out.splitlines()) == expected
    assert whole  # Named, since pytest would take minutes to show the difference.


def test_lines_do_not_mix_while_the_reader_is_stalled(muster):
    for rank in "01":
        muster.write(rank, (rank * 99_999 + "\n") * 200)
    job = muster.start("-n", 2, *sh("exec cat $MUSTER_RANK"))
    time.sleep(0.6)  # Longer than an unfinished line may be held back.
    lines = job.finish().out.splitlines()
    assert collections.Counter((len(line), len(set(line))) for line in lines) == {(99_999, 1): 400}


@pytest.mark.parametrize("label", [[], ["-l"]], ids=["plain", "labelled"])
def test_an_unfinished_line_shows_and_is_labelled_once(muster, label):
    job = muster.start(*label, "-n", 1, *sh(f"printf 'Name? '; {await_file('seen')}; echo Ada"))
    job.expect("Name? ")
    muster.write("seen", "")
    assert job.finish().out == "[0] " * len(label) + "Name? Ada\n"


def test_a_line_that_a_stdio_buffer_cut_waits_for_its_rest(muster):
    muster.write("block", "a" * 4000 + "\n" + "a" * 95)
    first = f"cat block; {await_file('seen')}; echo a"
    second = f"{await_file('begun')}; sleep 0.3; echo b"
    job = muster.start("-n", 1, *sh(first), ":", "-n", 1, *sh(second))
    job.read_line()
    muster.write("begun", "")
    assert job.read_line() == "b"
    muster.write("seen", "")
    assert job.finish().out.endswith("\nb\n" + "a" * 96 + "\n")


def test_a_progress_bar_shows_while_it_keeps_moving(muster):
    job = muster.start("-n", 1, *sh("until [ -e seen ]; do printf .; sleep 0.02; done"))
    job.expect("...")
    muster.write("seen", "")
    assert job.finish().status == 0


def test_l_labels_each_line_with_its_rank(muster):
    result = muster.ok("-l", "-n", 2, *sh("printf 'a\\n\\nb\\n'; echo c >&2"))
    assert result.lines == ["[0] ", "[0] a", "[0] b", "[1] ", "[1] a", "[1] b"]
    assert sorted(result.err.splitlines()) == ["[0] c", "[1] c"]


def test_tag_output_names_job_rank_and_stream(muster):
    result = muster.ok("--tag-output", *by_rank("printf 'a\\nb\\n'", "echo c >&2"))
    assert re.fullmatch(r"(\[[^,]+,0\]<stdout>:)a\n\1b\n", result.out), result
    assert re.fullmatch(r"\[[^,]+,1\]<stderr>:c\n", result.err), result


def test_labelled_last_lines_without_a_newline_stay_apart(muster):
    assert muster.ok("-l", "-n", 3, "printf", "x").lines == ["[0] x", "[1] x", "[2] x"]


def test_a_line_past_the_limit_is_whole_and_labelled_once(muster):
    result = muster.ok("-l", "-n", 1, *sh("head -c 3000000 /dev/zero; echo"))
    assert (len(result.stdout), result.stdout.strip(b"\0\n")) == (3_000_005, b"[0] ")


def test_many_short_ranks_lose_no_output(muster):
    assert muster.ok("-n", 200, "printenv", "MUSTER_RANK").lines == sorted(map(str, range(200)))


def test_a_failure_loses_none_of_the_output_before_it(muster):
    result = muster.run(
        *by_rank(f"seq 50000; touch said; {FOREVER}", f"{await_file('said')}; exit 1")
    )
    assert result.out.split() == [str(number) for number in range(1, 50001)]


def test_output_goes_where_the_caller_left_off(muster):
    script = "{ echo a; muster -n 1 echo b; echo c; } >file; muster -n 1 echo d >>file; cat file"
    assert muster.shell(script).out == "a\nb\nc\nd\n"


def test_ranks_see_no_terminal_where_muster_has_none(muster):
    assert muster.ok("-n", 2, *sh("for fd in 0 1 2; do [ ! -t $fd ] || echo $fd; done")).out == ""


@pytest.mark.parametrize("flags", [0, os.O_NONBLOCK], ids=["blocking", "non-blocking"])
def test_the_callers_pipe_keeps_its_mode_and_gets_everything(muster, flags):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETFL, flags)
    job = muster.start("-n", 2, "head", "-c", 1_000_000, "/dev/zero", stdout=writer)
    counter = muster.sandbox.start(["sh", "-c", "echo reading; exec wc -c"], stdin=reader)
    counter.expect("reading")
    during = fcntl.fcntl(writer, fcntl.F_GETFL)
    assert job.finish().status == 0
    assert (during, fcntl.fcntl(writer, fcntl.F_GETFL)) == (os.O_WRONLY | flags,) * 2
    os.close(reader)
    os.close(writer)
    assert counter.finish().out == "reading\n2000000\n"


def test_the_callers_pipe_gets_its_size_back(muster):
    reader, writer = os.pipe()
    before = fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
    job = muster.start("-n", 1, *sh(f"yes | head -c 8MB; {await_file('end')}"), stdout=writer)
    assert muster.sandbox.run(sh("head -c 8MB | wc -c"), stdin=reader).out == "8000000\n"
    muster.write("end", "")
    assert job.finish().status == 0
    assert fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ) == before
    os.close(reader)
    os.close(writer)


def test_ranks_that_chatter_lose_nothing_and_keep_their_order(muster):
    script = "i=0; while [ $i -lt 20000 ]; do echo $i; i=$((i + 1)); done"
    lines = muster.ok("-l", "-n", 3, *sh(script)).out.splitlines()
    for rank in range(3):
        own = [line for line in lines if line.startswith(f"[{rank}] ")]
        assert own == [f"[{rank}] {number}" for number in range(20000)]


def wait_until_ranks_stall(muster):
    """Returns how many bytes the ranks, which run `yes`, have been able to write."""

    def written():
        ranks = [pid for pid, line in muster.sandbox.processes().items() if line == "yes"]
        counts = [Path(f"/proc/{pid}/io").read_text().split()[3] for pid in ranks]
        return sum(map(int, counts))

    def stalled():
        before = written()
        time.sleep(0.2)
        return written() == before > 0

    wait_until(stalled, "the ranks to stall")
    return written()


@pytest.mark.release_only
def test_a_slow_reader_slows_the_ranks_and_memory_stays_small(muster):
    muster.start("-n", 2, "yes")
    assert wait_until_ranks_stall(muster) < 32 << 20
    for pid in muster.sandbox.processes():
        assert int(process_status(pid)["VmHWM"].split()[0]) < 32 << 10


def test_a_stalled_reader_does_not_keep_a_signal_from_the_ranks(muster):
    job = muster.start("--grace", 1, "-n", 2, "yes")
    wait_until_ranks_stall(muster)
    job.process.terminate()
    assert job.process.wait(20) in (143, -15)


def test_a_stalled_reader_does_not_defeat_the_time_limit(muster):
    job = muster.start("--timeout", 1, "--grace", 0, "-n", 2, "yes")
    assert job.process.wait(20) == 124


def test_a_closed_reader_ends_the_job_quietly(muster):
    result = muster.shell("muster -n 3 yes | head -n 1; exit ${PIPESTATUS[0]}")
    assert (result.status, result.out, result.err) == (141, "y\n", ""), result


def test_a_closed_reader_ends_ranks_that_ignore_it(muster):
    stubborn = "trap '' PIPE; while :; do echo y; sleep 0.01; done 2>/dev/null"
    job = muster.start(*by_rank(stubborn, FOREVER))
    job.read_line()
    job.process.stdout.close()
    assert job.finish().status != 0


def test_output_through_a_socket(muster):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        job = muster.start("-n", 2, "seq", 100_000, stdout=theirs)
        counter = muster.sandbox.start(["wc", "-l"], stdin=ours)
    assert (job.finish().status, counter.finish().out) == (0, "200000\n")
