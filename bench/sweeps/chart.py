"""Draws sweeps as SVG: a panel for each, with both axes logarithmic."""

import math
from collections.abc import Sequence

from ..drawing import curve, document, line, mark, moved, text
from . import Sweep
from .steps import Curves

WIDTH, HEIGHT, COLUMNS = 470, 340, 2
LEFT, RIGHT, TOP, BOTTOM = 90, 450, 60, 290
_LABEL_WIDTH = 32


def _panel(sweep: Sweep, curves: Curves) -> list[str]:
    logs = [math.log10(ticks) for c in curves.values() for ticks in c.values()]
    least, most = math.floor(min(logs)), math.floor(max(logs)) + 1
    first, last = min(sweep.points), max(sweep.points)

    def x_of(value: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(value / first) / math.log(last / first)

    def y_of(ticks: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(ticks) - least) / (most - least)

    parts = [text(LEFT, 20, sweep.title), text(RIGHT, BOTTOM + 36, sweep.parameter, "end")]
    for ticks in (10**power for power in range(least, most + 1)):
        y = y_of(ticks)
        parts += [line(LEFT, y, RIGHT, y), text(LEFT - 8, y + 4, f"{ticks:,}", "end")]
    free = 0.0
    for value in sweep.points:
        if (x := x_of(value)) >= free:
            parts += [line(x, TOP, x, BOTTOM), text(x, BOTTOM + 18, str(value), "middle")]
            free = x + _LABEL_WIDTH
    for side, (operation, c) in enumerate(curves.items()):
        places = [(x_of(value), y_of(c[value])) for value in sweep.points]
        parts += [curve(places, side), *(mark(x, y, side) for x, y in places)]
        parts += [mark(LEFT + 6 + 90 * side, 40, side), text(LEFT + 16 + 90 * side, 44, operation)]
    return parts


def svg(title: str, results: Sequence[tuple[Sweep, Curves]]) -> str:
    panels = [
        moved(WIDTH * (i % COLUMNS), 30 + HEIGHT * (i // COLUMNS), _panel(*result))
        for i, result in enumerate(results)
    ]
    height = 30 + HEIGHT * math.ceil(len(results) / COLUMNS)
    return document(WIDTH * COLUMNS, height, [text(10, 22, title), *panels])
