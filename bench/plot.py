"""Draws a suite as SVG: a row for each operation, a mark for each side, a logarithmic axis."""

import math
from html import escape
from pathlib import Path

from .report import cpu_model, format_ratio
from .results import OURS, Measurement

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#555555")
LEFT, RIGHT, TOP, ROW = 170, 690, 70, 24


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#cccccc"/>'


def _mark(x: float, y: float, side: int) -> str:
    """Ours is filled, so that the plot can be read without colour."""
    fill = "none" if side else COLOURS[0]
    paint = f'fill="{fill}" stroke="{COLOURS[side % len(COLOURS)]}" stroke-width="2"'
    if side % 2:
        return f'<rect x="{x - 4:.0f}" y="{y - 4:.0f}" width="8" height="8" {paint}/>'
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" {paint}/>'


def svg(title: str, measurements: list[Measurement]) -> str:
    rows = [(f"{m.name} {row.operation}", row) for m in measurements for row in m.rows]
    sides = list(dict.fromkeys([OURS, *(side for _, row in rows for side in row.ticks)]))
    logs = [math.log10(ticks) for _, row in rows for ticks in row.ticks.values()]
    least, most, bottom = math.floor(min(logs)), math.floor(max(logs)) + 1, TOP + ROW * len(rows)

    def x_of(log: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log - least) / (most - least)

    parts = [_text(10, 22, title), _text(RIGHT + 100, 48, "times faster", "end")]
    for i, side in enumerate(sides):
        parts += [_mark(LEFT + 110 * i, 44, i), _text(LEFT + 110 * i + 12, 48, side)]
    for power in range(least, most + 1):
        parts.append(_line(x_of(power), TOP - 10, x_of(power), bottom))
        parts.append(_text(x_of(power), bottom + 16, f"{10**power:,}", "middle"))
    for i, (label, row) in enumerate(rows):
        y, xs = TOP + ROW * i, {side: x_of(math.log10(t)) for side, t in row.ticks.items()}
        parts += [_text(LEFT - 12, y + 4, label, "end"), _line(LEFT, y, max(xs.values()), y)]
        parts += [_mark(x, y, sides.index(side)) for side, x in xs.items()]
        parts.append(_text(RIGHT + 100, y + 4, format_ratio(row.ratio), "end"))
    parts.append(_text((LEFT + RIGHT) / 2, bottom + 38, "time-stamp ticks", "middle"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{RIGHT + 120}" height="{bottom + 50}" '
        'font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def write(path: Path, suite: str, measurements: list[Measurement]) -> None:
    path.write_text(svg(f"{suite} on {cpu_model()}", measurements))
