"""Commands and features that no peer has, at their usual size and at ten times that."""

import contextlib
import json
import random
import shlex
from collections.abc import Callable, Iterator
from functools import partial

from bench.driver import Bench, Trial
from bench.results import Row, within
from tests.kit.stand_ins import stand_in_options

TITLE = "At ten times the size"
ORDER = 80


def rows(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        work = Work(bench, stack)
        cases: list[tuple[str, int, Callable[[int], Trial]]] = [
            ("`true` in {:,} sections", 100, work.sections),
            ("`--report --trace` on {:,} ranks", 100, work.report),
            ("`--output-filename` on {:,} ranks", 100, work.files),
            ("`--stdin all`: {:,} MB to 8 ranks", 10, work.input),
            ("`--preload-files`: {:,} MB to 4 stand-in hosts", 10, work.preload),
            ("Planning from a shuffled rankfile of {:,} ranks", 20_000, work.rankfile),
            ("Planning on {:,} unlike hosts", 5_000, work.unlike_hosts),
            ("`pool start`, `status` and `stop` on {:,} stand-in hosts", 16, work.pool),
            ("`batch --resume` with {:,} jobs done", 10_000, work.resume),
            ("`names publish` and `list` of {:,} names", 3_000, work.names),
            ("`attach --exclusive`: {:,} MB", 20, work.attach),
            ("`ps` on {:,} ranks", 64, partial(work.tool, "ps", [])),
            ("`stacks` on {:,} ranks", 64, partial(work.tool, "stacks", [])),
            ("`signal` to {:,} ranks", 64, partial(work.tool, "signal", ["CONT"])),
        ]
        for pattern, size, trial in cases:
            name = pattern.format(10 * size)
            if bench.wants(name):
                tenth = {"a tenth of that": trial(size)}
                yield bench.compare(name, trial(10 * size), tenth, within(12), runs=9)
    yield bench.compare("`info`", bench.timed([bench.muster, "info"]))


class Work:
    def __init__(self, bench: Bench, stack: contextlib.ExitStack) -> None:
        self._bench = bench
        self._stack = stack
        self._jobs: dict[int, str] = {}

    def sections(self, count: int) -> Trial:
        return self._muster("--app", self._file(f"app{count}", "-n 1 true\n" * count))

    def report(self, ranks: int) -> Trial:
        return self._muster("-n", ranks, "--report", "--trace", "trace.json", "true")

    def files(self, ranks: int) -> Trial:
        return self._muster("-n", ranks, "--output-filename", "out:nocopy", "echo", "hello")

    def input(self, megabytes: int) -> Trial:
        script = f"head -c {megabytes}MB /dev/zero | muster -n 8 --stdin all wc -c"
        return self._shell(script, f"{megabytes}000000\n" * 8)

    def preload(self, megabytes: int) -> Trial:
        data = self._bench.sandbox.cwd / self._file(f"data{megabytes}", "x" * megabytes * 10**6)
        (data.parent / "elsewhere").mkdir(exist_ok=True)
        options = [*stand_in_options(4), "-wdir", "elsewhere", "--preload-files", data]
        return self._muster(*options, "true")

    def rankfile(self, ranks: int) -> Trial:
        hosts = [rank // 20 for rank in range(ranks)]
        random.Random(1).shuffle(hosts)
        text = "".join(f"rank {rank}=n{host} slot=0\n" for rank, host in enumerate(hosts))
        return self._muster("--dry-run", "--rankfile", self._file(f"ranks{ranks}", text), "true")

    def unlike_hosts(self, hosts: int) -> Trial:
        text = "".join(f"n{host} slots={1 + host % 3}\n" for host in range(hosts))
        return self._muster("--dry-run", "--hostfile", self._file(f"hosts{hosts}", text), "true")

    def pool(self, hosts: int) -> Trial:
        start = f"muster pool start {shlex.join(stand_in_options(hosts))} --name growth"
        rest = "muster pool status --name growth && muster pool stop --name growth"
        return self._shell(f"{{ {start} && {rest}; }} | grep -c ' up$'", f"{hosts}\n")

    def resume(self, jobs: int) -> Trial:
        commands = [f"false {number}" for number in range(jobs)]
        records = ({"version": 1, "command": text, "repeat": 0, "status": 0} for text in commands)
        log = self._file(f"log{jobs}", "".join(json.dumps(record) + "\n" for record in records))
        batch = self._file(f"batch{jobs}", "\n".join(commands))
        return self._muster("batch", batch, "--log", log, "--resume")

    def names(self, count: int) -> Trial:
        serve = [self._bench.muster, "names", "serve", "--interface", "none"]
        server = self._stack.enter_context(contextlib.closing(self._bench.sandbox.start(serve)))
        script = f"""export MUSTER_NAMES={server.read_line()}
            muster names publish $(seq {2 * count}) && muster names list | wc -l
            muster names unpublish $(seq 1 2 {2 * count})"""
        return self._shell(script, f"{count}\n")

    def attach(self, megabytes: int) -> Trial:
        # The rank writes once the tool has its subscription, which the tool's first line shows.
        emit = f"{self._bench.program('emit.c')} 80 {megabytes * 12_500} 800"
        rank = f"echo $MUSTER_JOB >&2; until [ -e go ]; do echo; sleep 0.001; done; exec {emit}"
        script = f"""rm -f go; muster -n 1 sh -c '{rank}' 2>&1 >/dev/null | {{ read job
            muster attach $job --exclusive --stdout | {{ read; touch go; grep -c x; }}; }}"""
        return self._shell(script, f"{megabytes * 12_500}\n")

    def tool(self, command: str, operands: list[str], ranks: int) -> Trial:
        if ranks not in self._jobs:
            rank = ["sh", "-c", "echo $MUSTER_JOB; exec sleep 600"]
            job = self._bench.sandbox.start([self._bench.muster, "-n", ranks, *rank])
            self._stack.callback(job.finish)
            self._stack.callback(job.process.terminate)
            self._jobs[ranks] = job.read_lines(ranks)[0]
        return self._muster(command, self._jobs[ranks], *operands)

    def _muster(self, *words: object) -> Trial:
        return self._bench.timed([self._bench.muster, *words], timeout=60)

    def _shell(self, script: str, output: str) -> Trial:
        words = ["bash", "-c", f"PATH={self._bench.muster.parent}:$PATH; {script}"]
        return self._bench.timed(words, lambda result: result.out == output, timeout=60)

    def _file(self, name: str, text: str) -> str:
        (self._bench.sandbox.cwd / name).write_text(text)
        return name
