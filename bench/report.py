"""Shows measurements: a table for people, JSON for programs."""

import json
import math
import platform
import re
from dataclasses import asdict
from pathlib import Path

from generator.columns import aligned

from .results import OURS, Measurement

TEXT_COLUMNS = 3


def cpu_model() -> str:
    """The name with family and model, since a virtual machine often gives only a vague name."""
    info = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", info, re.MULTILINE))
    if len(facts) < 3:
        return platform.machine()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def format_ticks(ticks: float) -> str:
    if ticks >= 1e6:
        return f"{ticks / 1e6:.1f} M"
    if ticks >= 1e4:
        return f"{ticks / 1e3:.1f} k"
    if ticks < 1:
        return f"{ticks:.2g}"
    return f"{ticks:.0f}" if ticks >= 100 else f"{ticks:.1f}"


def format_ratio(ratio: float) -> str:
    """Rounded down, so that a ratio just short of its goal never prints as the goal."""
    return f"{math.floor(round(ratio * 100, 9)) / 100:.2f}"


def table(measurements: list[Measurement]) -> str:
    """One suite's rows, with a column for each peer."""
    versions = {peer: v for m in measurements for peer, v in m.peer_versions.items()}
    sides = [OURS, *versions]
    cells = [["set", "target", "operation", *sides, "ratio", "goal", ""]]
    for measurement in measurements:
        for row in measurement.rows:
            ticks = [format_ticks(row.ticks[side]) if side in row.ticks else "-" for side in sides]
            verdict = [format_ratio(row.ratio), f"{row.goal:g}" if row.goal else "-", row.verdict]
            cells.append([measurement.name, measurement.target, row.operation, *ticks, *verdict])
    lines = aligned(cells, right=slice(TEXT_COLUMNS, None))
    lines += [f"{m.name}, ours (published): {'; '.join(m.notes)}" for m in measurements if m.notes]
    return "\n".join([*lines, "Peers: " + "; ".join(map(" ".join, versions.items()))])


def markdown(cells: list[list[str]], text_columns: int) -> str:
    """The first line is the heading. Numbers follow the columns of text, and go to the right."""
    heading, *rows = (f"| {' | '.join(line)} |" for line in cells)
    rule = "|" + "---|" * text_columns + "--:|" * (len(cells[0]) - text_columns)
    return "\n".join([heading, rule, *rows])


def goal_table(measurements: list[Measurement]) -> str:
    """The rows of all suites that have a goal, in Markdown."""
    cells = [["Set", "Operation", "Fastest peer", "Theirs", "Ours", "Times faster", "Goal"]]
    for measurement in measurements:
        for row in (row for row in measurement.rows if row.goal):
            names = f"`{measurement.name}`", f"`{row.operation}`", row.fastest_peer
            ticks = (format_ticks(row.ticks[side]) for side in (row.fastest_peer, OURS))
            ratio = format_ratio(row.ratio) + ("" if row.met else ", **short**")
            cells.append([*names, *ticks, ratio, f"{row.goal:g}"])
    return markdown(cells, TEXT_COLUMNS) if cells[1:] else ""


def write_json(path: Path, measurements: list[Measurement]) -> None:
    sets = [
        {**asdict(m), "rows": [{**asdict(row), "met": row.met} for row in m.rows]}
        for m in measurements
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cpu": cpu_model(), "sets": sets}, indent=2) + "\n")
