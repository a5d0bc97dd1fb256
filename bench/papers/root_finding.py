"""Maximov, On Roots Factorization for PQC Algorithms."""

from ..report import format_ratio, format_ticks, markdown
from ..results import Measurement
from ..suites.binary_methods import MONTGOMERY_RATIOS
from ..suites.hfe import RATES
from .cells import code, figure, rivals


def reductions(measurements: list[Measurement]) -> str:
    heading = ["Trinomial", "Montgomery", "Ratio", "The paper's", "Ratio for all of `mul`"]
    cells = [["Set", "Target", *heading]]
    for m in measurements:
        cells.append(
            [
                *map(code, (m.name, m.target)),
                format_ticks(m.cycles("reduce")),
                format_ticks(m.cycles("reduce", "montgomery")),
                format_ratio(m.row("reduce").ratio),
                str(MONTGOMERY_RATIOS[m.name]),
                format_ratio(m.row("mul").ratio),
            ]
        )
    return markdown(cells, 2)


def gamma(forced: list[Measurement], against_tables: list[Measurement]) -> str:
    tables = {
        (m.name, m.target, row.operation.replace("/", "_")): row.ratio
        for m in against_tables
        for row in m.rows
    }
    return rivals(forced, "Default", {"Byte tables": tables})


def compositions(measurements: list[Measurement]) -> str:
    return rivals(measurements, "Default")


def signatures(measurements: list[Measurement]) -> str:
    heading = ["Table", "n", "D", "Root findings", "`sign`", "`sign_expanded`", "`verify`"]
    cells = [["Set", *heading]]
    for m in measurements:
        paper = RATES[m.name]
        cells.append(
            [
                code(m.name),
                *map(str, (paper.table, paper.n, paper.degree)),
                f"{m.figures['root_findings']:.1f} ({paper.root_findings})",
                f"{figure(paper.sign * m.row('sign').ratio)} ({figure(paper.sign)})",
                figure(paper.sign * m.row("sign_expanded").ratio),
                f"{figure(paper.verify * m.row('verify').ratio)} ({figure(paper.verify)})",
            ]
        )
    return markdown(cells, 1)
