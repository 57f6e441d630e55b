"""muster batch: many jobs from a file, with a log that lets it resume."""

import codecs
import collections
import json
import signal

import pytest

from tests.e2e.harness import program, wait_until, with_mpis
from tests.e2e.scripts import await_file
from tests.kit.mpis import world_lines


def write_jobs(muster, *lines):
    muster.write("jobs", "".join(f"{line}\n" for line in lines))


def records(muster):
    return [json.loads(line) for line in (muster.cwd / "log").read_text().splitlines()]


def statuses(muster):
    """The last logged status of each line."""
    return {record["line"]: record["status"] for record in records(muster) if "status" in record}


def runs(muster):
    """How often each job that appends its name to the file "runs" has run."""
    path = muster.cwd / "runs"
    return collections.Counter(path.read_text().split() if path.exists() else [])


def test_each_line_is_a_launch(site):
    write_jobs(
        site.muster,
        "printenv MUSTER_SIZE",
        "-n 4 -x K=four printenv K",
        "-n 1 echo a : -n 2 echo b",
        *(f"echo job{number}" for number in range(100)),
    )
    expected = ["1", *["four"] * 4, "a", "b", "b", *(f"job{number}" for number in range(100))]
    assert site.muster.ok("batch", "jobs", *site.options).lines == sorted(expected)


def test_words_are_split_as_by_a_shell_and_never_expanded(muster):
    write_jobs(muster, r"""printf '<%s>' 'a b' "c \"d\"" e\ f '' $HOME * ~ `id` ; > x#y # note""")
    assert muster.ok("batch", "jobs").out == '<a b><c "d"><e f><><$HOME><*><~><`id`><;><>><x#y>'


def test_jobs_are_packed_onto_the_slots(site):
    """None of the four can end unless all run at once; a fifth would find its seat taken."""
    meet = "; ".join(await_file(f"up{number}") for number in range(4))
    first = [f"sh -c 'touch up{number}; {meet}; touch left'" for number in range(4)]
    write_jobs(site.muster, *first, "test -e left")
    site.muster.ok("batch", "jobs", *site.options)


@with_mpis("openmpi5", "mpich5")
def test_mpi_jobs_in_a_standing_pool(pool, mpi):
    write_jobs(pool.muster, *[f"-n 2 {program('world', mpi)}"] * 3)
    assert pool.muster.ok("batch", "jobs", "--pool", pool.name).lines == sorted(world_lines(2) * 3)
    assert pool.status()["finished"] == 3


def test_failures_are_logged_and_summed_up_and_stop_nothing(site):
    muster = site.muster
    write_jobs(muster, "# a comment", "sh -c 'exit 3'", "", "-n 4 sh -c 'kill $$'", "echo last")
    result = muster.run("batch", "jobs", "--log", "log", *site.options)
    assert result.status != 0 and result.out == "last\n", result
    assert "jobs:2" in result.err and "jobs:4" in result.err and "jobs:5" not in result.err, result
    assert statuses(muster) == {2: 3, 4: 143, 5: 0}
    assert records(muster)[0]["version"] == 1


def test_retries(muster):
    third_time = "sh -c 'echo flaky >>runs; [ $(grep -c flaky runs) = 3 ]'"
    write_jobs(muster, third_time, "sh -c 'echo good >>runs'", "sh -c 'echo bad >>runs; exit 5'")
    assert muster.run("batch", "jobs", "--retries", 3, "--log", "log").status != 0
    assert runs(muster) == {"flaky": 3, "good": 1, "bad": 4}
    assert statuses(muster) == {1: 0, 2: 0, 3: 5}


def test_the_time_limit_is_per_job_and_leaves_out_the_wait_for_slots(muster):
    write_jobs(muster, "sleep 600", "true", "--timeout 0.1 sleep 600")
    muster.run("batch", "jobs", "-H", "localhost:1", "--timeout", 1, "--log", "log")
    assert statuses(muster) == {1: 124, 2: 0, 3: 124}


def test_output_files_per_job(site):
    write_jobs(site.muster, "-n 4 sh -c 'echo out; echo err >&2'", "echo second")
    assert site.muster.ok("batch", "jobs", "--output-dir", "output", *site.options).out == ""
    written = {path.name: path.read_text() for path in (site.muster.cwd / "output").iterdir()}
    expected = {"1.out": "out\n" * 4, "1.err": "err\n" * 4, "2.out": "second\n"}
    assert {name: text for name, text in written.items() if text} == expected


def test_lines_of_different_jobs_never_mix(muster):
    for name in "abcd":
        muster.write(name, (name * 4999 + "\n") * 300)
    write_jobs(muster, *(f"cat {name}" for name in "abcd"))
    lines = muster.ok("batch", "jobs", "-H", "localhost:4").lines
    assert collections.Counter((len(line), len(set(line))) for line in lines) == {(4999, 1): 1200}


def test_jobs_do_not_read_the_batchs_input(muster):
    write_jobs(muster, "wc -c")
    assert muster.ok("batch", "jobs", input="text").out == "0\n"


@pytest.mark.parametrize("torn", [0, 1, 9], ids=["whole", "no-newline", "torn"])
def test_resume_after_kill_9(site, torn):
    muster = site.muster
    script = "sh -c 'echo {} >>runs; {}'"
    endings = ["true", "true", "test -e go", "true", "true", *[await_file("go")] * 4, "true"]
    write_jobs(muster, *(script.format(line, end) for line, end in enumerate(endings, 1)))
    command = ["batch", "jobs", "--log", "log", *site.options]
    batch = muster.start(*command)
    wait_until(lambda: len(runs(muster)) == 9 and len(statuses(muster)) == 5, "five results")
    batch.send_signal(signal.SIGKILL)
    wait_until(lambda: not muster.sandbox.leftovers(), "the batch to go")

    log = (muster.cwd / "log").read_bytes()
    muster.write("log", log[: len(log) - torn])
    done = {line for line, status in statuses_in(log[: len(log) - torn]) if status == 0}
    assert len(done) >= 3
    muster.write("runs", "")
    muster.write("go", "")
    muster.ok(*command, "--resume")
    expected = {str(line): 1 for line in range(1, 11) if line not in done}
    assert runs(muster) == expected
    muster.ok(*command, "--resume")
    assert runs(muster) == expected


def statuses_in(log):
    for line in log.splitlines():
        if line.endswith(b"}") and "status" in (record := json.loads(line)):
            yield record["line"], record["status"]


def test_resume_after_the_file_was_edited_skips_no_new_job(muster):
    write_jobs(muster, "sh -c 'echo old >>runs'")
    muster.ok("batch", "jobs", "--log", "log")
    write_jobs(muster, "sh -c 'echo new >>runs'", "sh -c 'echo old >>runs'")
    muster.ok("batch", "jobs", "--log", "log", "--resume")
    assert runs(muster) == {"old": 1, "new": 1}


def test_resume_counts_like_lines_one_by_one(muster):
    line = "sh -c 'echo same >>runs; [ $(wc -l <runs) != 2 ]'"
    write_jobs(muster, line, line, line)
    command = ["batch", "jobs", "-H", "localhost:1", "--log", "log", "--resume"]
    assert muster.run(*command).status != 0
    muster.ok(*command)
    assert runs(muster) == {"same": 4}


@pytest.mark.parametrize("resume", [[], ["--resume"]])
def test_a_file_that_is_no_log_is_left_alone(muster, resume):
    write_jobs(muster, "touch started")
    notes = muster.write("notes", "a week's work\nand more\n")
    result = muster.run("batch", "jobs", "--log", "notes", *resume)
    assert result.status == 2 and "notes" in result.err, result
    assert notes.read_text() == "a week's work\nand more\n"
    assert not (muster.cwd / "started").exists()


def test_a_log_that_cannot_be_written_is_a_failure(muster):
    write_jobs(muster, "true")
    result = muster.run("batch", "jobs", "--log", "/dev/full")
    assert result.status != 0 and "/dev/full" in result.err, result


def test_an_interrupt_ends_the_running_jobs_and_starts_no_more(site):
    muster = site.muster
    write_jobs(muster, *["sh -c 'echo ready; exec sleep 600'"] * 4, "touch started")
    batch = muster.start("batch", "jobs", "--retries", 2, *site.options)
    batch.expect("ready", 4)
    batch.send_signal(signal.SIGINT)
    result = batch.finish()
    assert result.status in (130, -signal.SIGINT) and result.out.count("ready") == 4, result
    assert not (muster.cwd / "started").exists()


@pytest.mark.parametrize(
    "line", ["echo 'open", "-n lots true", "--no-such-option true", "-n 2", "-n 5 true", "a\0b"]
)
def test_the_whole_file_is_checked_before_anything_starts(muster, line):
    write_jobs(muster, "touch started", "", line)
    result = muster.run("batch", "jobs", "-H", "localhost:4")
    assert result.status == 2 and result.err.startswith("muster: jobs:3: "), result
    assert not (muster.cwd / "started").exists()


@pytest.mark.parametrize(
    ("words", "named"), [(["absent"], "absent"), (["."], "."), (["jobs", "--resume"], "--log")]
)
def test_bad_arguments(muster, words, named):
    write_jobs(muster, "true")
    result = muster.run("batch", *words)
    assert result.status == 2 and named in result.err, result


CLEAN = "echo one\n-n 2 echo 'twö'\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\t").replace("\n", "  \n\n  "),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
    ],
    ids=["crlf", "cr", "no-last-newline", "spacing", "bom", "utf-16"],
)
def test_files_as_people_save_them(muster, content):
    muster.write("jobs", content)
    assert muster.ok("batch", "jobs", "-H", "localhost:2").lines == ["one", "twö", "twö"]


def test_a_terminal_shows_progress_with_the_time_left(muster, terminal):
    write_jobs(muster, "sleep 0.1", f"sh -c '{await_file('go')}'")
    terminal.type("muster batch jobs\n")
    terminal.expect(r"1/2[^\r\n]*left")
    muster.write("go", "")
    terminal.until_prompt()
    assert terminal.status() == 0
    assert "\r" not in muster.ok("batch", "jobs").err
