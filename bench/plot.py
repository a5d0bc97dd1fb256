"""Draws a suite as SVG: a row for each operation, a mark for each side, a logarithmic axis."""

import math
from pathlib import Path

from .drawing import document, line, mark, text
from .report import cpu_model, format_ratio
from .results import OURS, Measurement

LEFT, RIGHT, TOP, ROW = 170, 690, 70, 24


def svg(title: str, measurements: list[Measurement]) -> str:
    rows = [(f"{m.name} {row.operation}", row) for m in measurements for row in m.rows]
    sides = list(dict.fromkeys([OURS, *(side for _, row in rows for side in row.ticks)]))
    logs = [math.log10(ticks) for _, row in rows for ticks in row.ticks.values()]
    least, most, bottom = math.floor(min(logs)), math.floor(max(logs)) + 1, TOP + ROW * len(rows)

    def x_of(log: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log - least) / (most - least)

    parts = [text(10, 22, title), text(RIGHT + 100, 48, "times faster", "end")]
    for i, side in enumerate(sides):
        parts += [mark(LEFT + 110 * i, 44, i), text(LEFT + 110 * i + 12, 48, side)]
    for power in range(least, most + 1):
        parts.append(line(x_of(power), TOP - 10, x_of(power), bottom))
        parts.append(text(x_of(power), bottom + 16, f"{10**power:,}", "middle"))
    for i, (label, row) in enumerate(rows):
        y, xs = TOP + ROW * i, {side: x_of(math.log10(t)) for side, t in row.ticks.items()}
        parts += [text(LEFT - 12, y + 4, label, "end"), line(LEFT, y, max(xs.values()), y)]
        parts += [mark(x, y, sides.index(side)) for side, x in xs.items()]
        parts.append(text(RIGHT + 100, y + 4, format_ratio(row.ratio), "end"))
    parts.append(text((LEFT + RIGHT) / 2, bottom + 38, "time-stamp ticks", "middle"))
    return document(RIGHT + 120, bottom + 50, parts)


def write(path: Path, suite: str, measurements: list[Measurement]) -> None:
    path.write_text(svg(f"{suite} on {cpu_model()}", measurements))
