"""Jobs on several hosts, which are stand-ins here."""

import hashlib
import os
import random
import signal
from pathlib import Path

import pytest

from tests.e2e.harness import wait_until
from tests.e2e.scripts import FOREVER, await_file, by_rank, sh
from tests.kit.cluster import parent_of
from tests.kit.stand_ins import host_names, stand_in_shell

WHERE = sh("echo $MUSTER_RANK $(uname -n)")
HOLD = sh(f"echo $MUSTER_RANK $PPID; {FOREVER}")


def placed(count):
    return sorted(f"{rank} {name}" for rank, name in enumerate(host_names(count)))


def remote_shell(muster, before):
    """Options for a remote shell that first runs a script, in which $1 is the host."""
    path = muster.write("rsh", f'#!/bin/sh\n{before}\nexec {stand_in_shell()} "$@"\n', True)
    return ["-launcher-exec", path]


def agents_of(job, size):
    """The pid of each rank's agent, given HOLD."""
    return [int(line.split()[1]) for line in sorted(job.read_lines(size))]


@pytest.mark.parametrize("fanout", [0, 1, 2, 32])
def test_every_shape_of_tree_places_ranks_alike_and_is_gone_at_the_end(muster, hosts, fanout):
    assert muster.ok(*hosts(7), "--fanout", fanout, *WHERE).lines == placed(7)
    assert muster.sandbox.leftovers() == []


def test_the_heads_own_host_takes_part_without_a_login(muster):
    shell = remote_shell(muster, f"echo $1 >>{muster.cwd}/logins")
    result = muster.ok(*shell, "-H", "me@node1,localhost", *WHERE)
    assert result.lines == ["0 node1", f"1 {os.uname().nodename}"]
    assert (muster.cwd / "logins").read_text() == "me@node1\n"


def test_hosts_start_other_hosts(muster, hosts):
    shell = remote_shell(muster, f"echo $(uname -n) $1 >>{muster.cwd}/logins")
    muster.ok(*hosts(4), *shell, "--fanout", 2, "true")
    logins = (muster.cwd / "logins").read_text().replace(os.uname().nodename, "head")
    assert sorted(logins.splitlines()) == ["head node1", "head node3", "node1 node2", "node3 node4"]


def test_the_head_starts_hosts_that_cannot_log_in_to_each_other(muster, hosts):
    shell = remote_shell(muster, "case $(uname -n) in node?) echo denied >&2; exit 255; esac")
    assert muster.ok(*hosts(9), *shell, "--fanout", 2, *WHERE).lines == placed(9)


def test_logins_run_at_once(muster, hosts):
    everyone = "; ".join(await_file(f"{muster.cwd}/{name}") for name in host_names(3))
    muster.ok(*hosts(3), *remote_shell(muster, f"touch {muster.cwd}/$1; {everyone}"), "true")


def test_the_fork_starter_needs_no_remote_shell(muster):
    result = muster.ok(
        "-launcher", "fork", "-H", "a,b,c", "--fanout", 2, "printenv", "MUSTER_NODE_ID"
    )
    assert result.lines == ["0", "1", "2"]


def test_agents_call_back_when_the_shell_transport_is_excluded(muster, hosts):
    options = ["--include-transports", "tcp", "-iface", "lo", "--fanout", 2]
    assert muster.ok(*hosts(4), *options, *WHERE).lines == placed(4)


def test_an_unreachable_host_is_reported_in_the_remote_shells_words(muster):
    names = "node1,down2,node3,node4"
    result = muster.run("-launcher-exec", stand_in_shell(), "-H", names, "--fanout", 2, *WHERE)
    assert (result.status, result.out) == (125, "")
    assert "host down2: ssh: connect to host down2 port 22: No route to host" in result.err


def test_a_missing_remote_shell_is_named(muster):
    result = muster.run("-launcher-exec", "no-such-shell", "-H", "node1", "true")
    assert result.status == 125 and "no-such-shell was not found" in result.err


@pytest.mark.parametrize("name", ["-oProxyCommand=touch", "a;touch x", "$(touch x)", "-l@node1"])
def test_a_host_name_is_never_an_option_or_a_command(muster, name):
    result = muster.run(*remote_shell(muster, "touch x"), f"--host={name}", "true")
    assert result.status in (2, 125) and not (muster.cwd / "x").exists()


def test_a_login_that_hangs_is_given_up(muster, hosts):
    shell = remote_shell(muster, FOREVER)
    result = muster.run(*hosts(1), *shell, "--start-timeout", 0.2, "true")
    assert result.status == 125 and "node1: its agent did not start within 0.2 s" in result.err


def test_a_slow_start_names_the_hosts_it_waits_for_and_can_be_interrupted(muster, terminal):
    shell = remote_shell(muster, f"test $1 = node1 || {FOREVER}")
    terminal.type(f"muster -launcher-exec {shell[1]} -H node1,tardy true\n")
    terminal.expect("waiting for.*tardy")
    terminal.type("\x03")
    terminal.until_prompt()
    assert terminal.status() == 130


def test_a_damaged_frame_costs_only_an_error(muster, hosts):
    noise = "printf '<muster:shell><muster:agent>%080d' 0"
    result = muster.run(*hosts(1), *remote_shell(muster, f"{noise}; {FOREVER}"), "true")
    assert result.status == 125 and "node1: got something that is not a Muster" in result.err


def test_environment_and_directory_travel_but_not_what_describes_this_host(muster, hosts):
    odd = 'it\'s "$HOME" !\n\\ `x`'
    env = {
        "ODD": odd,
        "HOSTNAME": "here",
        "DISPLAY": ":0",
        "SSH_TTY": "a",
    }
    script = 'printf "%s|" "$ODD" "$(pwd)" "$HOSTNAME" "${DISPLAY-none}" "$SSH_TTY";'
    script += "env | grep -c ^MUSTER_AGENT_WELCOME; true"
    result = muster.ok(*hosts(1), "-x", "SSH_TTY=b", *sh(script), env=env)
    assert result.out == f"{odd}|{muster.cwd}|node1|none|b|0\n"


def test_stdin_and_output_cross_the_tree_whole(muster, hosts):
    data = random.Random(1).randbytes(12 << 20)
    ranks = by_rank("true", "true", "cat")
    result = muster.ok(*hosts(3), "--fanout", 1, "--stdin", 2, *ranks, input=data)
    assert hashlib.sha256(result.stdout).digest() == hashlib.sha256(data).digest()


def test_signals_and_failures_get_past_a_flood_that_nobody_reads(muster, hosts):
    flood = "trap 'touch got$MUSTER_RANK' USR1; trap 'touch ended; exit' TERM;"
    flood += "yes & touch up$MUSTER_RANK"
    ranks = by_rank(
        f"{flood}; while :; do wait; done", f"{flood}; wait; {await_file('go')}; exit 3"
    )
    job = muster.start(*hosts(2), "--fanout", 1, *ranks)

    def seen(*names):
        return lambda: all((muster.cwd / name).exists() for name in names)

    wait_until(seen("up0", "up1"))
    job.send_signal(signal.SIGUSR1)
    wait_until(seen("got0", "got1"))
    muster.write("go", "")
    wait_until(seen("ended"))
    assert job.finish().status == 3


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("victim", ["agent", "guard"])
def test_a_dead_agent_is_a_lost_host(muster, hosts, victim, number):
    job = muster.start(*hosts(3), "--fanout", 1, *HOLD)
    agent = agents_of(job, 3)[1]
    os.kill(agent if victim == "agent" else parent_of(agent), number)
    result = job.finish()
    assert result.status == 125 and "host node2" in result.err, result


def test_a_stopped_job_is_not_taken_for_dead(muster, hosts, terminal):
    rank = muster.write("rank", f"echo ready; {await_file('go')}", True)
    terminal.type(f"muster {' '.join(hosts(2))} --silence-timeout 1 {rank}\n")
    terminal.expect("ready.*ready")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.until_prompt()
    terminal.run("sleep 1.5; touch go; fg")
    assert terminal.status() == 0


def test_an_agent_that_is_held_up_is_not_taken_for_dead(muster, hosts):
    # Opening a file waits while someone holds a lease on it, as it may on a slow file system.
    program = muster.write("slow", Path("/bin/true").read_bytes(), True)
    holder = muster.sandbox.start(
        [
            "/usr/bin/python3",
            "-c",
            "import fcntl, signal, sys, time;"
            "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO]);"
            "file = open(sys.argv[1]); fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK);"
            "print(flush=True); signal.sigwait([signal.SIGIO]); time.sleep(2)",
            program,
        ]
    )
    holder.read_line()
    assert muster.ok(*hosts(1), "--silence-timeout", 1, program).seconds > 2


def test_a_pool_goes_on_without_a_host_that_it_has_lost(muster, hosts, alone):
    muster.ok("pool", "start", "--name", "p", *hosts(3))
    try:
        job = muster.start("--pool", "p", *HOLD)
        os.kill(agents_of(job, 3)[0], signal.SIGKILL)
        assert job.finish().status == 125
        assert muster.ok("--pool", "p", "uname", "-n").lines == ["node2", "node3"]
    finally:
        muster.ok("pool", "stop", "--name", "p")


def test_tmpdir_holds_the_temporary_files_of_every_host(muster, hosts):
    scratch = muster.cwd / "scratch"
    scratch.mkdir()
    options = [*hosts(2), "--tmpdir", "scratch", "--bcast"]
    result = muster.ok(*options, *sh("readlink /proc/$$/exe; exit"))
    assert [Path(line).parents[3] for line in result.lines] == [scratch] * 2
    assert list(scratch.iterdir()) == []
