"""The compiler: a kernel as its builder made it goes in, one fitted to a target comes out."""

from dataclasses import dataclass
from functools import lru_cache

from ..ir import Kernel, Loop
from ..ir.check import check, check_with_pointer_sums
from ..targets import Target
from .allocate import allocate
from .check_allocation import check_allocation
from .cost import allocated_cycles
from .lower import lower
from .lower_carries import has_chains
from .machine import Allocation
from .rebuild import REMEMBERED
from .schedule import ORDERS, schedule
from .share_bases import share_bases
from .simplify import simplify

_LARGE = 3000  # statements past which only the first two orders are worth their time


@dataclass(frozen=True)
class Compiled:
    """What both printers take, checked as it is made. A C-only target has no allocation."""

    kernel: Kernel
    order: str
    allocation: Allocation | None

    def __post_init__(self) -> None:
        check(self.kernel)
        if self.allocation is not None:
            check_with_pointer_sums(self.allocation.kernel)


def prepare(kernel: Kernel, target: Target) -> Kernel:
    """Everything before scheduling."""
    simple = simplify(kernel)
    lowered = lower(simple, target)
    # Simplifying twice gains only where a dead loop stood between two equal loads.
    if lowered is simple and _loops(simple) == _loops(kernel):
        return simple
    return simplify(lowered)


def _loops(kernel: Kernel) -> int:
    return sum(isinstance(statement, Loop) for statement in kernel.statements)


@lru_cache(maxsize=REMEMBERED)
def fit(kernel: Kernel, target: Target) -> Compiled:
    """Schedules a prepared kernel in each order, allocates each, and keeps the cheapest."""
    orders = list(ORDERS)[: 1 if has_chains(kernel) else None]  # a chain stays as it was built
    if target.machine is None:
        return Compiled(schedule(kernel, target, orders[0]), orders[0], None)
    if len(kernel.statements) > _LARGE:
        orders = orders[:2]
    tried: dict[str, tuple[float, Kernel, Allocation]] = {}
    for order in orders:
        ordered = schedule(kernel, target, order)
        twin = next((one for one in tried.values() if one[1].body == ordered.body), None)
        if twin is None:
            allocation = allocate(share_bases(ordered), target)
            twin = allocated_cycles(allocation, target), ordered, allocation
        tried[order] = twin
    # Among equal prices, interleaved chains keep the CPU's queues from filling with waiting work.
    order = min(orders, key=lambda o: (tried[o][0], o != "latency first"))
    _, ordered, best = tried[order]
    check_allocation(best.kernel, best, target)
    return Compiled(ordered, order, best)
