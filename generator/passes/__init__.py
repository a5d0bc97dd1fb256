"""The compiler. A kernel as its builder made it goes in, and one for a target comes out."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ..ir import Kernel
from ..ir.check import check, check_with_pointer_sums
from ..targets import Target
from .allocate import allocate
from .allocate.check import check_allocation
from .allocate.code import Allocation
from .allocate.share_bases import share_bases
from .cost import allocated_cycles
from .fuse import fuse_logic
from .lower import lower
from .lower.carries import has_chains
from .marks import Marks, without_marks
from .rebuild import REMEMBERED
from .refine import refine
from .schedule import ORDERS, schedule
from .schedule.operands import order_operands
from .simplify import simplify

_LARGE = 3000  # statements past which only the first two orders are worth their time


class Compiled(NamedTuple):
    """A pass gives a kernel. The last gives its order too, and its allocation for assembly."""

    kernel: Kernel
    order: str = ""
    allocation: Allocation | None = None
    marks: Marks | None = None


class Pass(NamedTuple):
    name: str
    run: Callable[[Kernel, Target], Compiled]


def _simplify(kernel: Kernel, target: Target) -> Compiled:
    simple = simplify(kernel)
    # A second round gains only where a dead loop stood between two equal loads.
    return Compiled(simple if len(simple.loops) == len(kernel.loops) else simplify(simple))


def _lower(kernel: Kernel, target: Target) -> Compiled:
    lowered = lower(kernel, target)
    return Compiled(kernel if lowered is kernel else simplify(lowered))


def _refine(kernel: Kernel, target: Target) -> Compiled:
    return Compiled(refine(kernel, target))


def _fuse(kernel: Kernel, target: Target) -> Compiled:
    return Compiled(fuse_logic(kernel, target))


def _schedule(kernel: Kernel, target: Target) -> Compiled:
    kernel, marks = without_marks(kernel)
    return _cheapest_order(kernel, target)._replace(marks=marks)


def _cheapest_order(kernel: Kernel, target: Target) -> Compiled:
    """Schedules the kernel in each order, allocates registers for each, and keeps the cheapest."""
    orders = list(ORDERS)
    if target.assembly is None:
        return Compiled(schedule(kernel, target, orders[0]), orders[0])
    if has_chains(kernel):  # a carry chain stays as it was built
        orders = orders[:1]
    elif len(kernel.statements) > _LARGE:
        orders = orders[:2]
    tried: list[tuple[float, Compiled]] = []
    for order in orders:
        ordered = order_operands(schedule(kernel, target, order))
        for cycles, earlier in tried:
            if earlier.kernel.body == ordered.body:
                tried.append((cycles, earlier._replace(order=order)))
                break
        else:
            allocation = allocate(share_bases(ordered), target)
            cycles = allocated_cycles(allocation, target)
            tried.append((cycles, Compiled(ordered, order, allocation)))
    # Among equal prices, interleaved chains keep the CPU's queues from filling with waiting work.
    return min(tried, key=lambda one: (one[0], one[1].order != "latency first"))[1]


PIPELINE = (
    Pass("simplify", _simplify),
    Pass("lower", _lower),
    Pass("refine", _refine),
    Pass("fuse", _fuse),
    Pass("schedule", _schedule),
)


def run_passes(kernel: Kernel, target: Target, last: str) -> Compiled:
    """Runs the pipeline up to the pass of that name, and checks nothing."""
    for name, run in PIPELINE:
        compiled = run(kernel, target)
        if name == last:
            return compiled
        kernel = compiled.kernel
    raise ValueError(f"no pass is named {last}")


def prepare(kernel: Kernel, target: Target) -> Kernel:
    """Returns the kernel in operations that the target has, before any work for speed."""
    return run_passes(kernel, target, "lower").kernel


@lru_cache(maxsize=REMEMBERED)
def compile_kernel(kernel: Kernel, target: Target) -> Compiled:
    """Runs every pass, and has the checkers accept the result."""
    compiled = run_passes(kernel, target, PIPELINE[-1].name)
    check(compiled.kernel)
    if allocation := compiled.allocation:
        check_with_pointer_sums(allocation.kernel)
        check_allocation(allocation.kernel, allocation, target)
    return compiled
