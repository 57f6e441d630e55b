"""The results as SVG: one bar a row, from parity to the ratio, on a logarithmic scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from bench.results import Row
from bench.table import number

WIDTH, TOP, ROW_HEIGHT = 1040, 64, 18
LEFT, RIGHT = 490, 880  # of the plot
TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50)
COLOURS = {
    "met": "#2b7bba",
    "beyond the floor": "#e39b2d",
    "missed": "#d1495b",
    "failed": "#d1495b",
}
GREY = "#9aa0a6"


def _x(ratio: float) -> float:
    clamped = min(max(ratio, TICKS[0]), TICKS[-1])
    return round(LEFT + (RIGHT - LEFT) * math.log(clamped / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(words.replace("`", ""))}</text>'


def _bar(row: Row, y: int) -> Iterator[str]:
    # Of several targets, show the one that decided the verdict.
    targets = [target for target in row.ratio_targets if row.meets(target)] or row.ratio_targets
    compared = row.ratio(targets[0].peers if targets else ())
    yield _text(LEFT - 10, y + 11, row.work, 'text-anchor="end"')
    if compared is None:
        return
    ratio, peer = compared
    start, end = sorted((_x(1), _x(ratio)))
    colour = COLOURS.get(row.verdict, GREY)
    width = max(end - start, 2)
    yield f'<rect x="{start}" y="{y + 1}" width="{width:.1f}" height="12" fill="{colour}"/>'
    yield _text(RIGHT + 10, y + 11, f"{number(ratio)}x {peer}")
    if targets:
        yield f'<path d="M{_x(targets[0].least)} {y - 1}v16" stroke="black" stroke-width="2"/>'


def chart(suites: Mapping[str, Sequence[Row]]) -> str:
    body = []
    y = TOP
    for title, rows in suites.items():
        if compared := [row for row in rows if row.ratio()]:
            body.append(_text(10, y + 12, title, 'font-weight="bold"'))
            for row in compared:
                y += ROW_HEIGHT
                body.extend(_bar(row, y))
            y += ROW_HEIGHT
    height = y + 10

    key = (
        "Right of 1x is a win. Blue: target met. Red: missed. Orange: missed, and by the floor too."
        " Grey: no target. Tick: the target."
    )
    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        f' height="{height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(10, 20, "The peer's figure over Muster's", 'font-weight="bold" font-size="14"'),
        _text(10, 38, key),
    ]
    for tick in TICKS:
        stroke = "#555" if tick == 1 else "#e3e3e3"
        frame.append(f'<path d="M{_x(tick)} {TOP}V{y}" stroke="{stroke}"/>')
        frame.append(_text(_x(tick), TOP - 6, f"{tick:g}x", 'text-anchor="middle"'))
    return "\n".join([*frame, *body, "</svg>", ""])
