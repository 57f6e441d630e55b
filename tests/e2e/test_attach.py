"""muster attach: tools that subscribe to a running job's output."""

import itertools
import re
import signal

import pytest

from tests.e2e.harness import wait_until
from tests.e2e.scripts import sh

# Each rank counts on both streams, so a gap or a repeat shows. A file "flood" asks for bulk.
COUNTER = sh("""
    echo ready; i=0
    until [ -e done ]; do
      i=$((i + 1)); echo out $MUSTER_RANK $i; echo err $MUSTER_RANK $i >&2; sleep 0.02
      if [ -e flood$MUSTER_RANK ]; then
        yes 'a line of bulk' | head -c 30000000; echo flooded; rm flood$MUSTER_RANK
      fi
    done
    echo total $MUSTER_RANK $i""")


def counts(text, stream, rank):
    return [int(n) for n in re.findall(rf"^{stream} {rank} (\d+)$", text, re.MULTILINE)]


def total(text, rank):
    return int(re.search(rf"total {rank} (\d+)", text)[1])


def unbroken(numbers):
    return numbers and all(after == before + 1 for before, after in itertools.pairwise(numbers))


def attach(site, name, *options, first="out 3"):
    tool = site.muster.start("attach", name, *options)
    tool.expect(first)
    return tool


def finish(site, job):
    site.muster.write("done", "")
    result = job.finish()
    assert result.status == 0, result
    return result


def test_copies_follow_their_ranks_and_streams_to_the_last_byte(site):
    job, name = site.launch(*COUNTER)
    everything = attach(site, name)
    out = attach(site, name, "--rank", "0,3", "--stdout")
    err = attach(site, name, "--rank", "2-3", "--stderr", first="err 3")
    whole = finish(site, job)
    for rank in range(4):
        assert counts(whole.out, "out", rank) == list(range(1, total(whole.out, rank) + 1))
    for tool, outs, errs in (
        (everything, range(4), range(4)),
        (out, [0, 3], []),
        (err, [], [2, 3]),
    ):
        result = tool.finish()
        assert result.status == 0, result
        for stream, text, wanted in (("out", result.out, outs), ("err", result.err, errs)):
            for rank in range(4):
                seen = counts(text, stream, rank)
                assert seen == (
                    counts(whole.out + whole.err, stream, rank)[-len(seen) :] if seen else []
                )
                assert rank in wanted or not seen
            assert bool(counts(text, stream, 3)) == bool(wanted)
        assert sorted(re.findall(r"total (\d)", result.out)) == [str(rank) for rank in outs]


def test_an_exclusive_tool_takes_the_output_and_hands_it_back_with_nothing_lost(site):
    job, name = site.launch(*COUNTER)
    tool = attach(site, name, "--exclusive", "--rank", 3, "--stdout")
    tool.send_signal(signal.SIGINT)
    taken = counts(tool.finish().out, "out", 3)
    job.expect(f"out 3 {taken[-1] + 1}\n")
    result = finish(site, job)
    everything = list(range(1, total(result.out, 3) + 1))
    assert unbroken(taken) and sorted(taken + counts(result.out, "out", 3)) == everything
    assert counts(result.err, "err", 3) == everything


def test_output_returns_when_an_exclusive_tool_dies(site):
    job, name = site.launch(*COUNTER)
    tool = attach(site, name, "--exclusive")
    tool.send_signal(signal.SIGKILL)
    tool.finish()
    site.muster.start("attach", name).expect("out 3")
    assert finish(site, job).out.count("total") == 4


def test_a_stream_has_one_exclusive_tool(site):
    job, name = site.launch(*COUNTER)
    attach(site, name, "--exclusive", "--rank", 3)
    second = site.muster.run("attach", name, "--exclusive")
    assert second.status != 0 and "exclusive" in second.err, second
    attach(site, name, "--exclusive", "--rank", 0, first="out 0")
    finish(site, job)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_one_tools_leaving_touches_no_other(site, number):
    job, name = site.launch(*COUNTER)
    staying, leaving = attach(site, name), attach(site, name)
    leaving.send_signal(number)
    leaving.finish()
    last = total(finish(site, job).out, 3)
    seen = counts(staying.finish().out, "out", 3)
    assert unbroken(seen) and seen[-1] == last


def test_a_stalled_copy_never_stalls_the_job_and_is_told_what_it_missed(site):
    job, name = site.launch(*COUNTER)
    tool = attach(site, name)
    site.muster.write("flood3", "")
    job.expect("flooded")
    assert finish(site, job).out.count("a line of bulk\n") == 2_000_000
    result = tool.finish()
    missed = sum(map(int, re.findall(r"muster: [^\n]*?(\d+) bytes", result.err)))
    assert missed > 0 and missed + len(result.stdout) >= 30_000_000, result.err[-500:]


def test_a_tool_whose_reader_leaves_ends_alone(site):
    job, name = site.launch(*COUNTER)
    tool = attach(site, name, "--stdout")
    tool.process.stdout.close()
    wait_until(lambda: tool.process.poll() is not None, "the tool to end")
    finish(site, job)


@pytest.mark.parametrize("ranks", ["4", "2-1", "some"])
def test_ranks_that_the_job_lacks_are_refused(muster, ranks):
    name = muster.start("-n", 4, *sh("echo $MUSTER_JOB; exec sleep 600")).read_line()
    result = muster.run("attach", name, "--rank", ranks)
    assert result.status == 2 and ranks in result.err, result
