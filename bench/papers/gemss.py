"""GeMSS: its designers' changes for round 3."""

from ..report import format_ratio, format_ticks, markdown
from ..results import Measurement
from ..suites.hfe import CYCLES, HASH_RATIOS, SLOW_DOWNS, signer_label
from .cells import code, rivals

_OPERATIONS = "keypair", "sign", "verify"


def sets(measurements: list[Measurement]) -> str:
    cells = [["Set", "Table"]]
    for operation in _OPERATIONS:
        cells[0] += [code(operation), "Times faster"]
    for m in measurements:
        paper = CYCLES[m.name]
        cells.append([code(m.name), str(paper.table)])
        for operation in _OPERATIONS:
            theirs, ratio = getattr(paper, operation), m.row(operation).ratio
            both = f"{format_ticks(theirs / ratio)} ({format_ticks(theirs)})"
            cells[-1] += [both, format_ratio(ratio)]
    return markdown(cells, 1)


def signers(measurements: list[Measurement]) -> str:
    cells = [["`max_roots`", "In theory", *(code(m.name) for m in measurements)]]
    for most, predicted in SLOW_DOWNS.items():
        ratios = (m.row("sign").ratios[signer_label(most)] for m in measurements)
        cells.append([str(most), str(predicted), *map(format_ratio, ratios)])
    return markdown(cells, 1)


def evaluations(measurements: list[Measurement]) -> str:
    targets = list(dict.fromkeys(m.target for m in measurements))
    hashes = {(m.name, m.target): format_ratio(1 / m.rows[0].ratio) for m in measurements}
    cells = [["Equations", "Needed", "Table 8", *map(code, targets)]]
    for name in dict.fromkeys(m.name for m in measurements):
        paper = HASH_RATIOS[name]
        ours = (hashes.get((name, target), "") for target in targets)
        cells.append([str(paper.equations), str(paper.needed), f"{paper.measured:.2f}", *ours])
    return markdown(cells, 1)


def towers(measurements: list[Measurement]) -> str:
    return rivals(measurements, "`packed`")
