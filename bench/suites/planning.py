"""Planning a very large job, and the output modes."""

import shlex
from collections.abc import Iterator, Sequence

from bench.driver import Bench, Trial
from bench.results import AtMost, Row, within
from tests.kit.paths import ROOT

TITLE = "Planning and output modes"
ORDER = 30

TOPOLOGY = ROOT / "tests/data/topologies/smt.xml"
LINES = 500_000
MODES = (
    "--tag-output",
    "--timestamp-output",
    "-prepend-pattern %h:%r:",
    "-l --merge-stderr-to-stdout",
    "-l --output-ranks 0",
    "-l -outfile-pattern /dev/null",
    "--json",
    "--dedup",
)


def rows(bench: Bench) -> Iterator[Row]:
    for options in ("", "--map-by node --bind-to core", "--map-by socket --rank-by node"):
        work = "Planning 1,000,000 ranks on 10,000 hosts" + (f", `{options}`" if options else "")
        trial = bench.timed(dry_run(bench, 10_000, options))
        yield bench.compare(work, trial, None, AtMost(0.5))

    large, small = (bench.timed(dry_run(bench, hosts)) for hosts in (100_000, 10_000))
    work = "Planning 10,000,000 ranks on 100,000 hosts"
    yield bench.compare(work, large, {"a tenth of them": small}, within(12))

    work = "Writing the plan of 1,000,000 ranks as JSON"
    yield bench.compare(work, piped(bench, dry_run(bench, 10_000, "--json"), 1_000_000))

    work = "Peak memory while planning 1,000,000 ranks"
    trial = peak_memory(bench, dry_run(bench, 10_000))
    yield bench.compare(work, trial, None, AtMost(100), unit="MiB", runs=1)

    labels = {"`-l`": output(bench, "-l")}
    for mode in MODES:
        work = f"80 MB of 80-byte lines from 2 ranks, `{mode}`"
        yield bench.compare(work, output(bench, mode), labels, within(2))


def dry_run(bench: Bench, hosts: int, options: str = "") -> list[object]:
    size = ["-H", f"n[1-{hosts}]:100", "-n", hosts * 100]
    return [bench.muster, "--topology", TOPOLOGY, *size, *options.split(), "true"]


def piped(bench: Bench, command: Sequence[object], lines: int) -> Trial:
    """Times a command that writes at least so many lines into a pipe."""
    script = f"set -o pipefail; {shlex.join(map(str, command))} | wc -l"
    return bench.timed(["bash", "-c", script], lambda result: int(result.out) >= lines, timeout=30)


def output(bench: Bench, mode: str) -> Trial:
    command = [bench.muster, *mode.split(), "-n", 2, bench.program("emit.c"), 80, LINES, 800]
    if "-outfile-pattern" in mode:
        return piped(bench, command, 0)
    one_ranks_worth = "--dedup" in mode or "--output-ranks" in mode
    return piped(bench, command, LINES if one_ranks_worth else 2 * LINES)


def peak_memory(bench: Bench, command: Sequence[object]) -> Trial:
    return bench.reported([bench.program("peak_memory.c"), *command])
