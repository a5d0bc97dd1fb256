"""The cells and tables that several papers have in common."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..report import format_ratio, format_ticks, markdown
from ..results import OURS, Measurement

Column = dict[tuple[str, str, str], float]  # ratios, by set, target and operation


def code(word: str) -> str:
    return f"`{word}`"


def figure(number: float) -> str:
    """Keeps three digits, as the papers do, and all of a longer whole part."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def rivals(
    measurements: list[Measurement], ours: str, more: Mapping[str, Column] | None = None
) -> str:
    """A line has our cycles under the heading `ours`, and then each rival's time over that.

    `more` has the headings and ratios of rivals that were timed apart.
    """
    cycles = {}
    columns: dict[str, Column] = defaultdict(dict)
    for m in measurements:
        for row in m.rows:
            line = m.name, m.target, row.operation
            cycles[line] = m.cycles(row.operation)
            for label, ratio in row.ratios.items():
                columns[code(label)][line] = ratio
    every = {**columns, **(more or {})}
    cells = [["Set", "Target", "Operation", ours, *every]]
    for line, spent in cycles.items():
        ratios = (format_ratio(one[line]) if line in one else "" for one in every.values())
        cells.append([*map(code, line), format_ticks(spent), *ratios])
    return markdown(cells, 3)


def on_two_targets(
    measurements: list[Measurement], older: str, quotients: Sequence[tuple[str, str]] = ()
) -> str:
    """A line has each operation's cycles for one set, on the older target or on the best.

    Each of `quotients` adds a column with the time of one operation over that of another.
    """
    operations = [row.operation for row in measurements[0].rows]
    cells = [["Set", "Target", *map(code, operations)]]
    cells[0] += [f"{code(above)} over {code(below)}" for above, below in quotients]
    for m in measurements:
        for side, target in ((older, older), (OURS, m.target)):
            cycles = {operation: m.cycles(operation, side) for operation in operations}
            cells.append([code(m.name), code(target), *map(format_ticks, cycles.values())])
            cells[-1] += [format_ratio(cycles[above] / cycles[below]) for above, below in quotients]
    return markdown(cells, 2)
