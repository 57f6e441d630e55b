"""The results as Markdown."""

from collections.abc import Mapping, Sequence

from bench.results import AtMost, Row, Samples, Target

HEADER = "| Work | Muster | Others | Ratio | Target | Result |\n|---|--:|---|---|---|---|"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def figure(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{number(value)} {unit}"


def _samples(samples: Samples, unit: str) -> str:
    runs = len(samples.good) + samples.hung + samples.failed
    counts = {"timed out": samples.hung, "failed": samples.failed}
    bad = ", ".join(f"{count} of {runs} {how}" for how, count in counts.items() if count)
    parts = [] if samples.median is None else [figure(samples.median, unit)]
    return " ".join([*parts, f"({bad})"] if bad else parts)


def _target(target: Target, unit: str) -> str:
    if isinstance(target, AtMost):
        return f"at most {figure(target.figure, unit)}"
    if target.least < 1:
        return f"within {1 / target.least:.3g}x"
    return "no slower" if target.least == 1 else f"{target.least:g}x"


def _ratios(row: Row) -> str:
    ratios = [row.ratio(target.peers) for target in row.ratio_targets] or [row.ratio()]
    if row.floor:
        ratios.append(row.ratio((row.floor,)))
    return "; ".join(
        f"{number(times)}x {peer}" if times >= 1 else f"{number(1 / times)}x behind {peer}"
        for times, peer in filter(None, ratios)
    )


def line(row: Row) -> str:
    verdict = row.verdict
    cells = [
        row.work,
        _samples(row.ours, row.unit),
        ", ".join(f"{name} {_samples(samples, row.unit)}" for name, samples in row.peers.items()),
        _ratios(row),
        "; or ".join(_target(target, row.unit) for target in row.targets),
        f"**{verdict}**" if verdict in ("beyond the floor", "missed", "failed") else verdict,
    ]
    if row.needs:
        cells[-1] += f": needs {row.needs}"
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(suites: Mapping[str, Sequence[Row]]) -> str:
    lines = [HEADER]
    for title, rows in suites.items():
        lines += [f"| **{title}** | | | | | |", *map(line, rows)]
    return "\n".join(lines)
