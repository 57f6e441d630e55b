"""What was measured, and whether it meets its target. Every figure is better when it is lower."""

import statistics
from dataclasses import dataclass, field, replace
from typing import Literal

Verdict = Literal["met", "beyond the floor", "missed", "failed", "no target", "not measured"]


@dataclass
class Samples:
    """One contender's runs of one piece of work."""

    good: list[float] = field(default_factory=list)
    hung: int = 0
    failed: int = 0

    @property
    def median(self) -> float | None:
        return statistics.median(self.good) if self.good else None


@dataclass(frozen=True)
class Ratio:
    """A target: the best of the named peers (or of all but the floor) over Muster."""

    least: float
    peers: tuple[str, ...]


@dataclass(frozen=True)
class AtMost:
    """A target in the row's own unit."""

    figure: float


Target = Ratio | AtMost


def faster(times: float, *than: str) -> Ratio:
    return Ratio(times, than)


def within(times: float, *of: str) -> Ratio:
    return Ratio(1 / times, of)


@dataclass
class Row:
    work: str
    unit: str = "s"  # Seconds are shown as s, ms or us; any other unit as it is.
    ours: Samples = field(default_factory=Samples)
    peers: dict[str, Samples] = field(default_factory=dict)
    targets: tuple[Target, ...] = ()  # Meeting any one of them is enough.
    floor: str = ""  # The peer that does the least that the work takes, and is no launcher.
    needs: str = ""  # What this machine lacks, if the row could not be measured.

    def ratio(self, peers: tuple[str, ...] = ()) -> tuple[float, str] | None:
        """How many times better Muster is than the best of these peers, and which that is."""
        medians = [
            (samples.median, name)
            for name, samples in self.peers.items()
            if samples.median and (name in peers if peers else name != self.floor)
        ]
        if not medians or not self.ours.median:
            return None
        median, name = min(medians)
        return median / self.ours.median, name

    def meets(self, target: Target) -> bool | None:
        """None if no peer gave a figure to compare with."""
        if isinstance(target, AtMost):
            return None if self.ours.median is None else self.ours.median <= target.figure
        ratio = self.ratio(target.peers)
        return None if ratio is None else ratio[0] >= target.least

    @property
    def verdict(self) -> Verdict:
        if self.ours.hung or self.ours.failed:
            return "failed"
        if not self.ours.good:
            return "not measured"
        if not self.targets:
            return "no target"
        outcomes = {self.meets(target) for target in self.targets}
        if False not in outcomes or True in outcomes:
            return "met" if True in outcomes else "not measured"
        if self.floor and self.peers[self.floor].good:
            least = replace(self, ours=self.peers[self.floor])
            if not any(map(least.meets, self.targets)):
                return "beyond the floor"
        return "missed"

    @property
    def ratio_targets(self) -> list[Ratio]:
        return [target for target in self.targets if isinstance(target, Ratio)]
