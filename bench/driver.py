"""What a suite measures with."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.results import Row, Samples, Target
from tests.kit.compiler import compile_program
from tests.kit.mpis import MPIS, Mpi
from tests.kit.paths import ROOT
from tests.kit.running import Hang, Result, wait_until
from tests.kit.sandbox import Sandbox

# Does the work once and returns the figure. Raises Hang, or AssertionError for a wrong result.
Trial = Callable[[], float]
Check = Callable[[Result], object]

FEWEST_RUNS = 3
LONG_ENOUGH = 5  # seconds, after which a contender is let off the fewest runs


@dataclass
class _Contender:
    name: str
    trial: Trial
    samples: Samples
    spent: float = 0
    wasted: float = 0  # on runs that hung or failed

    def goes_on(self, budget: float) -> bool:
        too_few = len(self.samples.good) < FEWEST_RUNS and self.spent < LONG_ENOUGH
        return self.wasted < budget and (self.spent < budget or too_few)


class Bench:
    def __init__(self, muster: Path, sandbox: Sandbox, only: str = "", once: bool = False) -> None:
        self.muster = muster
        self.sandbox = sandbox
        self._only = only
        self.once = once

    @property
    def mpis(self) -> list[Mpi]:
        return [mpi for mpi in MPIS.values() if mpi.installed]

    def wants(self, work: str) -> bool:
        return self._only in work

    def program(self, name: str, mpi: Mpi | None = None, flags: Sequence[str] = ()) -> Path:
        """Compiles bench/programs/NAME or, failing that, tests/e2e/programs/NAME."""
        source = ROOT / "bench/programs" / name
        if not source.exists():
            source = ROOT / "tests/e2e/programs" / name
        flags = ["-O2", *flags]
        return mpi.compile(source, flags) if mpi else compile_program(source, flags)

    def run(self, command: Sequence[object], check: Check | None = None, **options: Any) -> Result:
        """Runs a command that must exit 0 and pass `check`. The options are Sandbox.start's."""
        result = self.sandbox.run(command, **{"timeout": 10, **options})
        assert result.status == 0 and (check is None or check(result)), result
        return result

    def timed(self, command: Sequence[object], check: Check | None = None, **options: Any) -> Trial:
        """The seconds from a command's start to its exit."""
        return lambda: self.run(command, check, **options).seconds

    def reported(self, command: Sequence[object], **options: Any) -> Trial:
        """The number that a command prints last."""
        return lambda: float(self.run(command, lambda r: r.out.split(), **options).out.split()[-1])

    def compare(
        self,
        work: str,
        ours: Trial,
        peers: Mapping[str, Trial] | None = None,
        *targets: Target,
        floor: str = "",
        unit: str = "s",
        runs: int = 31,
        budget: float = 1,
    ) -> Row:
        """Runs the contenders in turn, `runs` times over.

        A contender sits out the later turns once it has had `budget` seconds and three good runs,
        or has spent `budget` seconds on bad ones.
        """
        row = Row(work, unit, Samples(), {name: Samples() for name in peers or {}}, targets, floor)
        if not self.wants(work):
            return row
        contenders = [_Contender("Muster", ours, row.ours)]
        contenders += [
            _Contender(name, run, row.peers[name]) for name, run in (peers or {}).items()
        ]
        standing = set(self.sandbox.processes())
        for _ in range(1 if self.once else runs):
            for contender in contenders:
                if contender.goes_on(budget):
                    self._sample(contender, standing)
            # Nobody always runs in the wake of the same other.
            contenders.reverse()
        return row

    def _sample(self, contender: _Contender, standing: set[int]) -> None:
        start = time.monotonic()
        try:
            contender.samples.good.append(contender.trial())
        except AssertionError as fault:
            if isinstance(fault, Hang):
                contender.samples.hung += 1
            else:
                contender.samples.failed += 1
            if contender.name == "Muster" or self.once:
                print(f"{contender.name}: {str(fault)[-1500:]}", file=sys.stderr)
            wait_until(lambda: not self.sandbox.kill_all(standing), "a bad run's processes to die")
            contender.wasted += time.monotonic() - start
        contender.spent += time.monotonic() - start
