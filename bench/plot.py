"""Draws results as SVG: a row for each operation, with its marks on a logarithmic axis."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .drawing import document, line, mark, text
from .report import cpu_model, format_ratio
from .results import OURS, Measurement

LEFT, RIGHT, TOP, ROW = 200, 720, 70, 20


class _Row(NamedTuple):
    label: str
    marks: Mapping[str, float]
    ratio: float


def _svg(title: str, axis: str, rows: Sequence[_Row]) -> str:
    sides = list(dict.fromkeys([OURS, *(side for row in rows for side in row.marks)]))
    logs = [math.log10(value) for row in rows for value in row.marks.values()]
    least, most, bottom = math.floor(min(logs)), math.floor(max(logs)) + 1, TOP + ROW * len(rows)

    def x_of(log: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log - least) / (most - least)

    parts = [
        text(10, 22, f"{title} on {cpu_model()}"),
        text(RIGHT + 100, 48, "times faster", "end"),
    ]
    for i, side in enumerate(sides):
        parts += [mark(LEFT + 110 * i, 44, i), text(LEFT + 110 * i + 12, 48, side)]
    for power in range(least, most + 1):
        parts.append(line(x_of(power), TOP - 10, x_of(power), bottom))
        parts.append(text(x_of(power), bottom + 16, f"{10**power:,}", "middle"))
    for i, row in enumerate(rows):
        y, xs = TOP + ROW * i, {side: x_of(math.log10(v)) for side, v in row.marks.items()}
        parts += [text(LEFT - 12, y + 4, row.label, "end"), line(LEFT, y, max(xs.values()), y)]
        parts += [mark(x, y, sides.index(side)) for side, x in xs.items()]
        parts.append(text(RIGHT + 100, y + 4, format_ratio(row.ratio), "end"))
    parts.append(text((LEFT + RIGHT) / 2, bottom + 38, axis, "middle"))
    return document(RIGHT + 120, bottom + 50, parts)


def times(suite: str, measurements: list[Measurement]) -> str:
    rows = [_Row(f"{m.name} {r.operation}", r.ticks, r.ratio) for m in measurements for r in m.rows]
    return _svg(suite, "time-stamp ticks", rows)


def goals(measurements: list[Measurement]) -> str:
    rows = [
        _Row(f"{m.name} {row.operation}", {OURS: row.ratio, "goal": row.goal}, row.ratio)
        for m in measurements
        for row in m.rows
        if row.goal
    ]
    return _svg("Speed against the fastest peer", "times faster", rows)
