"""Muster at an interactive shell's prompt."""

import os
import re
import termios
import time

import pytest

from tests.e2e.harness import program, wait_until
from tests.e2e.scripts import await_file, process_status

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"


def start_ranks(terminal, script):
    """Starts two ranks in the foreground, and returns their pids."""
    terminal.type(f"muster -n 2 sh -c 'echo pid $$; {script}'\n")
    return [int(terminal.expect(r"pid (\d+)\r")[1]) for _ in range(2)]


def wait_until_stopped(pids, stopped):
    wait_until(lambda: all(process_status(pid)["State"].startswith("T") == stopped for pid in pids))


@pytest.mark.parametrize(
    ("redirection", "terminals"),
    [("", "12"), ("| cat", "2"), ("2>/dev/null", "1"), (">/dev/null 2>&1", "")],
)
def test_ranks_see_a_terminal_only_where_muster_does(muster, terminal, redirection, terminals):
    probe = "for fd in 1 2; do [ -t $fd ] && seen=$seen$fd; done; echo $seen >rank$MUSTER_RANK"
    terminal.run(f"muster -n 2 sh -c '{probe}' {redirection}")
    assert [(muster.cwd / f"rank{rank}").read_text().strip() for rank in "01"] == [terminals] * 2


def test_output_looks_as_it_would_without_muster(terminal):
    command = r"printf 'one\ntwo\r\n\tthree\033[1m'"
    assert terminal.run(f"muster -n 1 {command}") == terminal.run(command)


def test_ranks_learn_the_size_of_the_window(terminal):
    assert terminal.run("muster -n 2 sh -c 'stty size <&1'") == "31 97\r\n" * 2


def test_no_output_is_lost_when_ranks_exit_at_once(terminal):
    assert len(terminal.run("muster -n 16 seq 2000").split()) == 16 * 2000


def test_a_rank_can_ask_a_question(terminal):
    terminal.type(
        """muster -n 1 sh -c 'printf "Name? "; read name; echo "Hello, $name"; wc -l'\n"""
    )
    terminal.expect(r"Name\? ")
    terminal.type("Ada\n")
    terminal.expect("Hello, Ada\r\n")
    terminal.type(f"one\ntwo\n{CTRL_D}")
    assert terminal.until_prompt() == "2\r\n"
    assert terminal.status() == 0


def test_what_is_typed_ahead_stays_for_the_shell(muster, terminal):
    start_ranks(terminal, await_file("done"))
    terminal.type("echo typed ahead\n")
    time.sleep(0.2)  # for Muster to take it, if it would
    muster.write("done", "")
    terminal.expect("typed ahead", timeout=5)


def test_a_pager_further_down_the_pipeline_gets_the_keys(muster, terminal):
    pager = "{ read line; echo $line; sleep 0.2; read key </dev/tty; echo key $key; touch done; }"
    terminal.type(f"muster -n 1 sh -c 'echo page; {await_file('done')}' | {pager}\n")
    terminal.expect("page")
    terminal.type("q\n")
    terminal.expect("key q", timeout=5)


def test_ctrl_c_reaches_each_rank_once(muster, terminal):
    terminal.type(f"muster -n 2 {program('signal_log')}\n")
    terminal.expect("ready.*ready")
    terminal.type(CTRL_C)
    terminal.expect("got.*got")
    time.sleep(0.05)  # for a second copy to come, if there is one
    muster.write("done", "")
    terminal.until_prompt()
    assert sorted(re.findall(r"\d got \d+", terminal.screen)) == ["0 got 2", "1 got 2"]


def test_ctrl_c_also_stops_the_script_that_ran_muster(muster, terminal):
    muster.write("script", "muster -n 2 sh -c 'echo ready; exec sleep 600'\necho went on\n")
    terminal.type("bash script\n")
    terminal.expect("ready.*ready")
    terminal.type(CTRL_C)
    assert "went on" not in terminal.until_prompt()
    assert terminal.status() == 130


@pytest.mark.parametrize("resume", ["fg", "bg; wait"])
def test_ctrl_z_stops_the_ranks_until_they_are_resumed(muster, terminal, resume):
    os.mkfifo(muster.cwd / "gate")
    pids = start_ranks(terminal, "exec 3<gate; echo finished")
    terminal.type(CTRL_Z)
    assert "Stopped" in terminal.until_prompt()
    wait_until_stopped(pids, True)
    terminal.type(f"{resume}\n")
    wait_until_stopped(pids, False)
    gate = os.open(muster.cwd / "gate", os.O_RDWR)
    shown = terminal.until_prompt()
    os.close(gate)
    assert shown.splitlines().count("finished") == 2
    assert terminal.status() == 0


def test_a_stopped_job_can_be_killed_from_the_shell(muster, terminal):
    pids = start_ranks(terminal, "exec sleep 600")
    terminal.type(CTRL_Z)
    terminal.until_prompt()
    wait_until_stopped(pids, True)
    terminal.run("kill %1")
    wait_until(lambda: list(muster.sandbox.processes()) == [terminal.shell.pid], "the job to end")


def test_a_background_job_is_not_stopped_by_typing(muster, terminal):
    terminal.type(f"muster -n 2 sh -c 'echo ready; {await_file('done')}' &\n")
    terminal.expect("ready.*ready")
    terminal.type("sleep 0.2\necho still the shell\n")
    terminal.expect("still the shell")
    terminal.until_prompt()
    assert "Running" in terminal.run("jobs")
    terminal.type("touch done; wait $!; echo status $?\n")
    terminal.expect("status 0")


def test_a_background_job_gets_input_once_it_is_in_the_foreground(terminal):
    terminal.type("muster -n 1 sh -c 'echo ready; read line; echo got $line' &\n")
    terminal.expect("ready")
    terminal.type("fg\n")
    wait_until(lambda: os.tcgetpgrp(terminal.master) != terminal.shell.pid, "the foreground")
    terminal.type("text\n")
    terminal.expect("got text")


def test_the_terminal_is_left_as_it_was(terminal):
    before = termios.tcgetattr(terminal.slave)
    terminal.run("muster -n 2 echo up")
    assert termios.tcgetattr(terminal.slave) == before
    assert os.get_blocking(terminal.slave)


def test_closing_the_terminal_ends_the_job(muster, terminal):
    start_ranks(terminal, "exec sleep 600")
    terminal.hang_up()
    wait_until(lambda: not muster.sandbox.leftovers(), "the job to end")
