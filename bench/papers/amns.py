"""El Mrabet and Gama, Efficient Multiplication over Extension Fields."""

from ..report import format_ratio, format_ticks, markdown
from ..results import OURS, Measurement
from ..suites.large_primes import GRID_SETS, PAPER_WINS
from .cells import code


def grid(against_peers: list[Measurement], against_limbs: list[Measurement]) -> str:
    limbs = {m.name: format_ratio(m.row("mul").ratio) for m in against_limbs}
    cells = [["Set", "The paper's winner", "Our ticks", "NTL", "FLINT", "Limbs over AMNS"]]
    for m in (m for m in against_peers if m.name in GRID_SETS):
        row, (bits, degree) = m.row("mul"), GRID_SETS[m.name]
        winner = "not stated"
        if degree in PAPER_WINS:
            winner = "AMNS" if bits in PAPER_WINS[degree] else "NTL"
        ratios = (format_ratio(row.ratios[peer]) for peer in ("NTL", "FLINT"))
        ticks = format_ticks(row.ticks[OURS])
        cells.append([code(m.name), winner, ticks, *ratios, limbs.get(m.name, "")])
    return markdown(cells, 2)
