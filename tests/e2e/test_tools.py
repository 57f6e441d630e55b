"""Looking into a running job: ps, signal, stacks, debuggers, and the report at its end."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest

from tests.e2e.harness import need_program, program, wait_until, with_mpis
from tests.e2e.scripts import FOREVER, await_file, by_rank, sh

pytestmark = pytest.mark.usefixtures("alone")

BUSY_AND_LARGE = """
import os, time
if os.environ["MUSTER_RANK"] == "3":
    kept = b"x" * (64 << 20)
    while time.process_time() < 0.3: pass
os.write(1, b"ready %s %d\\n" % (os.environ["MUSTER_RANK"].encode(), os.getpid()))
while not os.path.exists("done"): time.sleep(0.05)
"""


def test_ps_lists_each_running_job_until_it_ends(muster):
    assert muster.json("ps", "--json") == []
    jobs = [muster.start("-n", size, *sh(f"echo $MUSTER_JOB; {FOREVER}")) for size in (1, 2)]
    ids = [job.read_line() for job in jobs]
    listed = {entry["id"]: entry["ranks"] for entry in muster.json("ps", "--json")}
    assert listed == {ids[0]: 1, ids[1]: 2}
    table = muster.ok("ps").out
    assert ids[0] in table and ids[1] in table and "sleep 600" in table
    jobs[0].send_signal(signal.SIGKILL)
    wait_until(lambda: [entry["id"] for entry in muster.json("ps", "--json")] == ids[1:])


def test_ps_shows_each_ranks_host_pid_state_and_use(site):
    job, name = site.launch(sys.executable, "-Sc", BUSY_AND_LARGE)
    pids = [int(line.split()[2]) for line in sorted(job.read_lines(4))]
    ranks = site.muster.json("ps", "--json", name)
    assert [(rank["rank"], rank["pid"]) for rank in ranks] == list(enumerate(pids))
    assert [rank["host"] for rank in ranks] == sorted(site.names * (4 // len(site.names)))
    assert {rank["state"] for rank in ranks} <= {"running", "sleeping"}
    assert ranks[3]["cpu_seconds"] > 0.25 > ranks[0]["cpu_seconds"]
    assert ranks[3]["resident_bytes"] > 64 << 20 > ranks[0]["resident_bytes"] > 0
    table = site.muster.ok("ps", name).out
    assert all(str(pid) in table for pid in pids)


def test_ps_shows_cores_and_ranks_that_have_stopped_or_exited(muster, cpus):
    last = max(cpus)
    script = "echo $MUSTER_JOB; [ $MUSTER_RANK = 1 ] || kill -STOP $$"
    name = muster.start("--bind-to", f"user:{last}", "-n", 2, *sh(script)).read_line()

    def shown(key):
        return [rank[key] for rank in muster.json("ps", "--json", name)]

    wait_until(lambda: shown("state") == ["stopped", "exited"])
    assert shown("cpus")[0] == str(last)


def test_tools_reach_one_job_of_a_pool(pool):
    jobs = [pool.start("-n", 2, *sh(f"echo $MUSTER_JOB; {FOREVER}")) for _ in range(2)]
    ids = [job.read_lines(2)[0] for job in jobs]
    assert {entry["id"] for entry in pool.muster.json("ps", "--json")} == set(ids)
    pool.muster.ok("signal", ids[1], "KILL")
    assert jobs[1].finish().status == 137
    assert len(pool.muster.json("ps", "--json", ids[0])) == 2


def test_a_stopped_launcher_does_not_hang_ps(muster):
    job = muster.start("-n", 1, *sh(f"echo $PPID; {FOREVER}"))
    agent = job.read_line()
    muster.shell(f"kill -STOP {job.pid} {agent}")
    result = muster.run("ps", "--json")
    muster.shell(f"kill -CONT {job.pid} {agent}")
    assert isinstance(json.loads(result.out), list), result


def test_signal_reaches_every_rank_once(site):
    job, name = site.launch("--grace", 0, program("signal_log"))
    for count, spelling in enumerate(["USR1", "SIGTERM", "usr2", "1"], 1):
        site.muster.ok("signal", name, spelling)
        job.expect("got", 4 * count)
    site.muster.write("done", "")
    result = job.finish()
    expected = [f"{rank} got {number}" for rank in range(4) for number in (1, 10, 12, 15)]
    assert (result.status, [line for line in result.lines if "got" in line]) == (0, expected)


@pytest.mark.parametrize("spelling", ["NOPE", "-3", "999", ""])
def test_signal_refuses_what_is_no_signal(muster, spelling):
    name = muster.start("-n", 1, *sh(f"echo $MUSTER_JOB; {FOREVER}")).read_line()
    result = muster.run("signal", name, spelling)
    assert result.status == 2 and spelling in result.err, result


@pytest.mark.parametrize("words", [["ps"], ["attach"], ["stacks"], ["signal", "USR1"]])
def test_a_job_that_does_not_exist_is_named(muster, words):
    result = muster.run(words[0], "nosuchjob", *words[1:])
    assert result.status != 0 and result.out == "" and "nosuchjob" in result.err, result


def shows_the_deadlock(text):
    return all(
        re.search(pattern, text)
        for pattern in (r"\[0-1,3\] gather\n", r"\[2\] stray.*differs", "odd one out: rank 2\n")
    )


@with_mpis("openmpi4", "mpich5")
def test_stacks_names_the_odd_rank_of_a_deadlock(site, mpi):
    _, name = site.launch(program("deadlock", mpi))
    wait_until(lambda: shows_the_deadlock(site.muster.ok("stacks", name).out), "the odd rank")
    assert {rank["state"] for rank in site.muster.json("ps", "--json", name)} <= {
        "running",
        "sleeping",
    }


@with_mpis("mpich4")
def test_stacks_sees_the_program_behind_a_script(muster, mpi):
    job = muster.start("-n", 4, *sh(f"{program('deadlock', mpi)} sleep; exit"))
    job.expect("ready", 4)
    name = muster.json("ps", "--json")[0]["id"]
    wait_until(lambda: shows_the_deadlock(muster.ok("stacks", name).out), "the odd rank")


def test_stacks_leaves_the_job_to_finish(site):
    job, name = site.launch(*sh(f"echo ready; {await_file('done')}"))
    for _ in range(3):
        assert site.muster.ok("stacks", name).out
    site.muster.write("done", "")
    result = job.finish()
    assert (result.status, result.err) == (0, ""), result


def test_stacks_needs_no_right_of_the_tool_to_trace(muster):
    """Where only ancestors may trace, the tool may not; so it must not try."""
    name = muster.start("-n", 2, *sh(f"echo $MUSTER_JOB; {FOREVER}")).read_line()
    strace = [
        need_program("strace"),
        "-f",
        "-qq",
        "-e",
        "ptrace,process_vm_readv",
        "-e",
        "signal=none",
    ]
    result = muster.sandbox.run(
        [*strace, muster.path, "stacks", name], env={"LSAN_OPTIONS": "detect_leaks=0"}
    )
    assert (result.status, result.err) == (0, "") and result.out, result


def test_a_job_that_hits_its_time_limit_shows_its_stacks(site):
    result = site.muster.run(
        *site.options, "--timeout", 2, "--grace", 0, "-n", 4, program("signal_log")
    )
    assert result.status == 124 and re.search(r"main\n.*sigtimedwait", result.err, re.DOTALL), (
        result
    )


# What a parallel debugger reads. Muster is built without debugging information, hence the casts.
READ_TABLE = r"""
set $size = *(int*)&MPIR_proctable_size
set $entry = *(char***)&MPIR_proctable
while $size-- > 0
  printf "entry %s %s %d\n", $entry[0], $entry[1], *(int*)&$entry[2]
  set $entry += 3
end
"""


def gdb(muster, script, *words):
    muster.write("script.gdb", f"set language c\n{script}")
    command = [need_program("gdb"), "-nx", "-batch", "--readnever", "-x", "script.gdb", *words]
    # LeakSanitizer can't work in a process that is being traced.
    result = muster.sandbox.run(command, env={"LSAN_OPTIONS": "detect_leaks=0"}, timeout=60)
    assert result.status == 0, result
    return result.out


def check_table(site, shown, pids):
    table = re.findall(r"^entry (\S+) (\S+) (\d+)$", shown, re.MULTILINE)
    assert [(Path(path).name, pid) for _, path, pid in table] == [("sh", pid) for _, pid in pids]
    assert len(table) == 4 and len({host for host, _, _ in table}) == len(site.names)


def test_gdb_reads_the_mpir_table_at_launch(site):
    script = f"""
break MPIR_Breakpoint
starti
set *(int*)&MPIR_being_debugged = 1
continue
printf "state %d\\n", *(int*)&MPIR_debug_state
{READ_TABLE}
delete
continue
"""
    rank = sh("echo pid $MUSTER_RANK $$ >>pids")
    shown = gdb(site.muster, script, "--args", site.muster.path, *site.options, "-n", 4, *rank)
    assert "state 1" in shown and "exited normally" in shown, shown
    check_table(
        site, shown, sorted(re.findall(r"pid (\d) (\d+)", (site.muster.cwd / "pids").read_text()))
    )


def test_gdb_reads_the_mpir_table_on_attach(site):
    job, _ = site.launch(*sh(f"echo ready $MUSTER_RANK $$; {await_file('done')}"))
    pids = sorted(tuple(line.split()[1:]) for line in job.read_lines(4))
    check_table(site, gdb(site.muster, READ_TABLE, "-p", job.pid), pids)
    site.muster.write("done", "")
    assert job.finish().status == 0


def test_report_shows_each_rank_and_marks_the_outlier(site):
    site.muster.write("done", "")
    result = site.muster.ok(
        *site.options, "--report", "-n", 4, sys.executable, "-Sc", BUSY_AND_LARGE
    )
    assert len(result.lines) == 4
    rows = dict(re.findall(r"^ *(\d) +(.*)$", result.err, re.MULTILINE))
    assert sorted(rows) == ["0", "1", "2", "3"], result
    assert 64 < float(re.search(r"([\d.]+) MiB", rows["3"])[1]) < 128, result
    assert "<--" in rows["3"], result
    assert "start" in result.err.lower()


def test_report_comes_after_a_failure_too(muster):
    result = muster.run("--report", "--keep-going", *by_rank("true", "exit 42"))
    assert result.status == 42 and re.search(r"^ *1 .*\b42\b", result.err, re.MULTILINE), result


def test_trace_is_a_timeline_with_a_track_for_each_rank(site):
    site.muster.ok(
        *site.options, "--trace", "trace.json", *by_rank("true", "true", "true", "sleep 0.3")
    )
    events = json.loads((site.muster.cwd / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert all(span["name"] and span["ts"] >= 0 and span["dur"] >= 0 for span in spans)
    assert len({(span["pid"], span["tid"]) for span in spans}) >= 4
    assert 300_000 <= max(span["dur"] for span in spans) < 30_000_000


def test_a_trace_that_cannot_be_written_is_refused_before_the_job(muster):
    result = muster.run("--trace", "absent/trace.json", "-n", 1, "touch", "started")
    assert result.status == 2 and "absent/trace.json" in result.err, result
    assert not (muster.cwd / "started").exists()
