"""Timestamps, patterns, files, JSON Lines and --dedup."""

import json
import re

import pytest

BOTH = ("sh", "-c", "echo out $MUSTER_RANK; echo err $MUSTER_RANK >&2")


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


@pytest.mark.parametrize("options", [["--timestamp-output"], ["--output", "timestamp"]])
def test_each_line_gets_a_timestamp(muster, options):
    result = muster.ok(*options, "-n", 1, "printf", "a\\nb\\n")
    assert re.findall(r"(?m)^.*\d\d:\d\d:\d\d.*<stdout>:(.*)$", result.out) == ["a", "b"]


def test_hydras_prepend_pattern(muster):
    result = muster.ok("-prepend-pattern", "%r/%g/%p@%h 100%% ", "-H", "localhost", "-n", 2, *BOTH)
    assert result.lines == [f"{rank}/0/0@localhost 100% out {rank}" for rank in range(2)]


def test_hydras_file_patterns(muster):
    result = muster.ok("-outfile-pattern", "o.%r", "-errfile-pattern", "all", "-n", 2, *BOTH)
    files = files_in(muster.cwd)
    assert sorted(files.pop("all").splitlines()) == ["err 0", "err 1"]
    assert (files, result.out, result.err) == ({"o.0": "out 0\n", "o.1": "out 1\n"}, "", "")


def test_a_percent_sign_in_the_folder_is_no_pattern(muster):
    folder = muster.cwd / "50%r"
    folder.mkdir()
    muster.ok("-outfile-pattern", "o.%r", "--output-ranks", 0, "-n", 1, "echo", "a", cwd=folder)
    assert files_in(folder) == {"o.0": "a\n"}


@pytest.mark.parametrize(
    ("options", "name", "shown"),
    [
        (["--output-filename", "d"], "d/1/rank.{}/std{}", True),
        (["--output-filename", "d:nocopy,nojobid"], "d/rank.{}/std{}", False),
        (["--output", "file=f:nocopy"], "f.1.{}.{}", False),
    ],
)
def test_a_file_for_each_rank(muster, options, name, shown):
    result = muster.ok(*options, "-n", 2, *BOTH)
    expected = {name.format(r, s): f"{s} {r}\n" for r in range(2) for s in ("out", "err")}
    assert files_in(muster.cwd) == expected
    assert result.lines == (["out 0", "out 1"] if shown else [])


def test_ranks_are_padded_in_folder_names_as_open_mpi_does(muster):
    muster.ok("--output-filename", "d", "-n", 10, "echo")
    assert sorted(path.name for path in muster.cwd.glob("d/1/*")) == [
        f"rank.0{r}" for r in range(10)
    ]


def test_a_file_that_cannot_be_written_fails_the_job(muster):
    result = muster.run("-outfile-pattern", "/dev/full", "-n", 1, "echo", "lost")
    assert result.status != 0 and "/dev/full" in result.err, result


def test_merged_stderr_keeps_its_order(muster):
    result = muster.ok(
        "--merge-stderr-to-stdout", "-n", 1, "sh", "-c", "echo a; echo b >&2; echo c"
    )
    assert (result.out, result.err) == ("a\nb\nc\n", "")


def test_only_chosen_ranks_are_shown(muster):
    result = muster.ok("--output-ranks", "0,2-3", "-n", 5, *BOTH)
    assert result.lines == ["out 0", "out 2", "out 3"]
    assert sorted(result.err.splitlines()) == ["err 0", "err 2", "err 3"]


def test_json_lines_hold_any_bytes(muster):
    text = r'a "b"\\\t\001\377\n\303\251nd'
    result = muster.ok("--json", "-n", 2, "sh", "-c", f"printf '{text}'; echo bad >&2")
    records = [json.loads(line) for line in (result.out + result.err).splitlines()]
    for rank in range(2):
        mine = [(record["stream"], record["text"]) for record in records if record["rank"] == rank]
        assert sorted(mine) == [
            ("stderr", "bad"),
            ("stdout", 'a "b"\\\t\x01\ufffd'),
            ("stdout", "énd"),
        ]


def test_dedup_prints_identical_output_once_with_its_ranks(muster):
    result = muster.ok("--dedup", "-n", 4, "sh", "-c", "echo same; echo odd $((MUSTER_RANK == 2))")
    ranks = {}
    for label, text in re.findall(r"(?m)^\[([-,\d]+)\] (.*)$", result.out):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", label):
            ranks.setdefault(text, []).extend(range(int(first), int(last or first) + 1))
    # A rank that is very late is shown apart, but none is lost or repeated.
    assert {text: sorted(found) for text, found in ranks.items()} == {
        "same": [0, 1, 2, 3],
        "odd 0": [0, 1, 3],
        "odd 1": [2],
    }
    assert result.out.count("same") < 4
