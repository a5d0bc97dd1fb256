"""Yang and others, Multivariates over Small Odd Prime Fields."""

from collections import defaultdict

from ..host import best_target
from ..report import format_ratio, markdown
from ..results import Measurement
from .cells import code, on_two_targets


def operations(measurements: list[Measurement]) -> str:
    return on_two_targets(measurements, "sse2", [("sqr", "mul")])


def schemes(measurements: list[Measurement]) -> str:
    """A cell has the time of each binary rival over that of the odd set, on one target."""
    lines: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for m in measurements:
        for row in m.rows:
            operation, _, limit = row.operation.partition("/")
            ratios = ", ".join(map(format_ratio, row.ratios.values()))
            lines[m.name, operation][limit or best_target()] = ratios
    targets = list(dict.fromkeys(target for line in lines.values() for target in line))
    cells = [["Set", "Operation", *map(code, targets)]]
    for names, line in lines.items():
        cells.append([*map(code, names), *(line.get(target, "") for target in targets)])
    return markdown(cells, 2)


def multi_hfe(measurements: list[Measurement]) -> str:
    return on_two_targets(measurements, "sse2")
