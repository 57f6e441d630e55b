"""What a rank starts with: its program, arguments, environment, directory, limits and cores."""

import json
import os
import signal
import sys

import pytest

from tests.e2e.scripts import sh

SHOW_CPUS = [sys.executable, "-Sc", "import os; os.write(1, b'%r\\n' % [*os.sched_getaffinity(0)])"]


def environment_of(muster, *options, **keywords):
    entries = muster.ok(*options, "-n", 1, "env", "-0", **keywords).out.split("\0")
    return dict(entry.split("=", 1) for entry in entries if entry)


@pytest.mark.parametrize("words", [["-n", 3], ["run", "-n", 3], ["-np", 3], ["--np=3"]])
def test_starts_each_rank_once(muster, words):
    result = muster.ok(*words, *sh("echo $MUSTER_RANK/$MUSTER_SIZE"))
    assert (result.lines, result.err) == (["0/3", "1/3", "2/3"], "")


@pytest.mark.parametrize("name", ["mpirun", "mpiexec"])
def test_under_another_name_every_word_is_a_program(muster, name):
    (muster.cwd / name).symlink_to(muster.path)
    muster.write("bin/info", "#!/bin/sh\necho mine\n", executable=True)
    result = muster.shell(f"PATH=$PWD/bin:$PATH ./{name} info")
    assert (result.status, set(result.lines)) == (0, {"mine"}), result


def test_arguments_arrive_unchanged(muster):
    arguments = ["", "two words", "-n", "--help", "$HOME", "'\"\\", "a:b", "line\nbreak", "é", "*"]
    result = muster.ok("-n", 1, "printf", "%s\\0", *arguments)
    assert result.out.split("\0")[:-1] == arguments


def test_sections_number_their_ranks_in_order(muster):
    show = "echo {} $MUSTER_RANK $MUSTER_SIZE $MUSTER_APPNUM"
    result = muster.ok("-n", 1, *sh(show.format("a")), ":", "-n", 2, *sh(show.format("b")))
    assert result.lines == ["a 0 3 0", "b 1 3 1", "b 2 3 1"]


def test_every_rank_learns_who_it_is(muster):
    ranks = ["MUSTER_RANK", "MUSTER_LOCAL_RANK", "PMI_RANK", "MPI_LOCALRANKID"]
    ranks += [f"OMPI_COMM_WORLD_{name}" for name in ("RANK", "LOCAL_RANK", "NODE_RANK")]
    sizes = ["MUSTER_SIZE", "MUSTER_LOCAL_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS"]
    sizes += [f"OMPI_COMM_WORLD_{name}" for name in ("SIZE", "LOCAL_SIZE")]
    names = [*ranks, *sizes, "MUSTER_NODE_ID", "MUSTER_APPNUM"]
    result = muster.ok("-n", 3, *sh("echo " + " ".join(f"${name}" for name in names)))
    assert [line.split() for line in result.lines] == [
        [rank] * len(ranks) + ["3"] * len(sizes) + ["0", "0"] for rank in "012"
    ]


def test_each_job_has_its_own_name_even_inside_another(muster):
    inner = "muster -n 3 sh -c 'echo inner $MUSTER_JOB $MUSTER_SIZE'"
    result = muster.ok("-n", 1, *sh(f"echo outer $MUSTER_JOB $MUSTER_SIZE; {inner}"))
    (_, inner_job, inner_size), (_, outer_job, _) = map(str.split, sorted(set(result.lines)))
    assert inner_job != outer_job
    assert inner_size == "3"


def test_the_environment_travels_whole(muster):
    given = {
        "PLAIN": "a=b c",
        "EMPTY": "",
        "LINES": "1\n2",
        "LARGE": "x" * 100_000,
        "odd.name": "1",
    }
    assert environment_of(muster, env=given).items() >= (muster.env | given).items()


def test_x_sets_and_forwards_variables(muster):
    seen = environment_of(muster, "-x", "A=1=2", "-x", "B", "-x", "C=", env={"A": "old", "B": "b"})
    assert (seen["A"], seen["B"], seen["C"]) == ("1=2", "b", "")


def test_x_in_the_first_section_holds_for_all_unless_overridden(muster):
    rank = ["-n", 1, *sh("echo $MUSTER_RANK $K")]
    result = muster.ok("-x", "K=1", *rank, ":", "-x", "K=2", *rank, ":", *rank)
    assert result.lines == ["0 1", "1 2", "2 1"]


def test_the_working_directory_is_the_callers_or_wdir(muster):
    (muster.cwd / "a b").mkdir()
    result = muster.ok(
        "-n",
        1,
        "pwd",
        ":",
        "-n",
        1,
        "-wdir",
        "a b",
        "printenv",
        "PWD",
        env={"PWD": str(muster.cwd)},
    )
    assert result.lines == [str(muster.cwd), f"{muster.cwd}/a b"]
    assert muster.ok("-wdir", "a b", "-n", 1, "pwd").out == f"{muster.cwd}/a b\n"


def test_a_program_is_found_as_the_shell_would(muster):
    muster.write("first/tool", "not executable")
    muster.write("second/tool", "#!/bin/sh\necho second\n", executable=True)
    muster.write("bare", "echo no interpreter line\n", executable=True)
    path = f"{muster.cwd}/first:{muster.cwd}/second:{muster.env['PATH']}"
    assert muster.ok("-n", 1, "tool", env={"PATH": path}).out == "second\n"
    assert muster.ok("-n", 1, "./bare").out == "no interpreter line\n"


def test_a_launch_needs_no_other_program_and_no_variable(muster):
    bare = {"PATH": "/nowhere", "HOME": None, "USER": None, "LOGNAME": None, "LANG": None}
    assert muster.ok("-n", 2, "/bin/echo", "up", env=bare).lines == ["up", "up"]


# Only the ordinary signals: the C library keeps 32 and 33 for itself.
SIGNAL_STATE = r"sed -nE 's/^(SigBlk|SigIgn).*(.{7})$/\1 \2/p' /proc/self/status"


@pytest.mark.parametrize(
    ("setup", "probe"),
    [
        ("umask 027", "sh -c umask"),
        ("ulimit -Sn 256; ulimit -Sc 0; ulimit -Ss 4000", "cat /proc/self/limits"),
        ("", SIGNAL_STATE),
        ("trap '' HUP PIPE", SIGNAL_STATE),
        ("renice -n 2 $$ >/dev/null", "nice"),
        ("echo inherited >file", "cat /dev/fd/7 7<file"),
        ("", "cat <(echo substituted)"),
    ],
)
def test_a_rank_inherits_what_the_program_would(muster, setup, probe):
    direct = muster.shell(f"{setup}\n{probe}")
    launched = muster.shell(f"{setup}\nmuster -n 1 {probe}")
    assert direct.out
    assert (launched.status, launched.out) == (0, direct.out), launched


def test_ranks_hold_none_of_musters_descriptors(muster):
    job = muster.start("-n", 4, *sh("echo $$ $PMI_FD; kill -STOP $$"))
    for pid, pmi in map(str.split, job.read_lines(4)):
        assert set(os.listdir(f"/proc/{pid}/fd")) == {"0", "1", "2", pmi}


def test_a_caller_that_ignores_sigchld_still_gets_the_status(muster):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert muster.run("-n", 2, *sh("exit 7"), preexec_fn=ignore).status == 7


def test_without_n_a_job_fills_its_slots(muster, cores):
    assert muster.ok("printenv", "MUSTER_SIZE").lines == [str(cores)] * cores


def test_ranks_get_separate_shares_of_all_the_cores(muster, cpus, cores):
    shares = [json.loads(line) for line in muster.ok("-n", cores, *SHOW_CPUS).lines]
    assert sorted(cpu for share in shares for cpu in share) == sorted(cpus)


def test_a_lone_rank_keeps_every_core(muster, cpus):
    assert set(json.loads(muster.ok("-n", 1, *SHOW_CPUS).out)) == cpus


def test_an_oversubscribed_job_is_unbound(muster, cpus):
    result = muster.ok("-n", len(cpus) + 1, *SHOW_CPUS)
    assert [set(json.loads(line)) for line in result.lines] == [cpus] * (len(cpus) + 1)


@pytest.mark.parametrize("size", [1, 2])
def test_ranks_stay_on_the_cores_that_muster_was_allowed(muster, cpus, size):
    last = max(cpus)
    result = muster.ok("-n", size, *SHOW_CPUS, preexec_fn=lambda: os.sched_setaffinity(0, {last}))
    assert result.lines == [f"[{last}]"] * size


def test_a_low_soft_descriptor_limit_is_raised(muster):
    result = muster.shell("ulimit -Sn 64; muster -n 100 echo up")
    assert (result.status, result.lines) == (0, ["up"] * 100), result


def test_a_low_hard_descriptor_limit_is_reported_before_any_rank_starts(muster):
    result = muster.shell("ulimit -n 64; muster -n 100 touch started")
    assert result.status == 125, result
    assert "64" in result.err and len(result.err.splitlines()) == 1, result
    assert not (muster.cwd / "started").exists()


def test_verbose_speaks_only_on_stderr(muster):
    result = muster.ok("--verbose", "-n", 1, "echo", "up")
    assert result.out == "up\n"
    assert result.err
