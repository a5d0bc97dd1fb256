"""The compiler: a kernel as its builder made it goes in, one fitted to a target comes out."""

from dataclasses import dataclass

from ..ir import Kernel, walk
from ..targets import Target
from .allocate import allocate
from .check_allocation import check_allocation
from .cost import allocated_cycles
from .lower import lower
from .lower_carries import has_chains
from .machine import Allocation
from .schedule import ORDERS, schedule
from .simplify import simplify

_LARGE = 3000  # statements past which only the first two orders are worth their time


@dataclass(frozen=True)
class Compiled:
    """What both printers take. A target without registers has no allocation."""

    kernel: Kernel
    order: str
    allocation: Allocation | None


def prepare(kernel: Kernel, target: Target) -> Kernel:
    """Everything before scheduling."""
    return simplify(lower(simplify(kernel), target))


def fit(kernel: Kernel, target: Target) -> Compiled:
    """Schedules a prepared kernel in each order, allocates each, and keeps the cheapest."""
    orders = list(ORDERS)[: 1 if has_chains(kernel) else None]  # a chain stays as it was built
    if target.machine is None:
        return Compiled(schedule(kernel, target, orders[0]), orders[0], None)
    if sum(1 for _ in walk(kernel.body)) > _LARGE:
        orders = orders[:2]
    tried: dict[str, Allocation] = {}
    for order in orders:
        ordered = schedule(kernel, target, order)
        twin = next((one for one in tried.values() if one.kernel.body == ordered.body), None)
        tried[order] = twin or allocate(ordered, target)
    # Among equal prices, interleaved chains keep the CPU's queues from filling with waiting work.
    order = min(orders, key=lambda o: (allocated_cycles(tried[o], target), o != "latency first"))
    best = tried[order]
    check_allocation(best.kernel, best, target)
    return Compiled(best.kernel, order, best)
