"""GeMSS: its designers' changes for round 3."""

from ..report import format_ratio, markdown
from ..results import Measurement
from ..suites.hfe import CYCLES, HASH_RATIOS, SLOW_DOWNS, signer_label
from .cells import code, figure, rivals

_UNITS = {"keypair": ("M", 1e6), "sign": ("M", 1e6), "verify": ("k", 1e3)}


def sets(measurements: list[Measurement]) -> str:
    cells = [["Set", "Table"]]
    for operation, (letter, _) in _UNITS.items():
        cells[0] += [f"`{operation}`, {letter}", "Times faster"]
    for m in measurements:
        paper = CYCLES[m.name]
        cells.append([code(m.name), str(paper.table)])
        for operation, (_, unit) in _UNITS.items():
            theirs, ratio = getattr(paper, operation) / unit, m.row(operation).ratio
            both = f"{figure(theirs / ratio)} ({figure(theirs)})"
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
