"""The cells and tables that several papers have in common."""

from collections.abc import Sequence

from ..report import format_ratio, format_ticks, markdown
from ..results import OURS, Measurement


def code(word: str) -> str:
    return f"`{word}`"


def rivals(measurements: list[Measurement], ours: str) -> str:
    """A line has our cycles under the heading `ours`, and then each rival's time over that."""
    rows = [(m, row) for m in measurements for row in m.rows]
    labels = list(dict.fromkeys(label for _, row in rows for label in row.ratios))
    cells = [["Set", "Target", "Operation", ours, *map(code, labels)]]
    for m, row in rows:
        names = map(code, (m.name, m.target, row.operation))
        ratios = (format_ratio(row.ratios[one]) if one in row.ratios else "" for one in labels)
        cells.append([*names, format_ticks(m.cycles(row.operation)), *ratios])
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
