"""The plan of a computation by division steps, and the memory that its kernels share."""

from ...algebra.integers import ceil_div, round_up
from ...algebra.odd_field import OddField
from ...contracts import DivisionPart, DivisionPartName, DivisionPlan
from ...ir import W64, Builder, Pointer, Value

LIMB_BITS = DivisionPlan.LIMB_BITS
LIMB_MASK = (1 << LIMB_BITS) - 1
_SYMBOL_STEPS = 18  # the most that fit a word. The count is even, so that 0 comes out as a square


def proven_steps(bits: int) -> int:
    """Returns how many steps bring g to 0, from delta = 1/2 and 0 <= g <= f <= 2^bits.

    The bound was proved in HOL Light. Random numbers need far fewer, so no test could find it.
    """
    return ceil_div(9437 * bits + 1, 4096)


def _plan(p: int, size: int, run_steps: int, runs: int, window: int, factor: int) -> DivisionPlan:
    rounds = ceil_div(proven_steps(p.bit_length()), runs * run_steps)
    # Each round may add p to a cofactor. The top limb has one more bit than the others.
    largest = (rounds + 1) * p if factor else p
    limbs = max(2, ceil_div(largest.bit_length() - 1, LIMB_BITS))
    return DivisionPlan(size, run_steps, runs, rounds, window, limbs, factor)


def inverse_plan(p: int, size: int, factor: int) -> DivisionPlan:
    """Two runs of 15 steps divide by one limb, and a word has room for the bits of both."""
    return _plan(p, size, LIMB_BITS // 2, 2, LIMB_BITS, factor)


def symbol_plan(p: int, size: int) -> DivisionPlan:
    """The symbol needs f modulo 8 after the last step, and so two more bits."""
    steps = min(_SYMBOL_STEPS, round_up(proven_steps(p.bit_length()), 2))
    return _plan(p, size, steps, 1, steps + 2, 0)


class Work:
    """The one argument of most kernels here. `DivisionPlan` says what lies in it."""

    def __init__(self, start: Pointer, plan: DivisionPlan) -> None:
        self.start, self.limbs = start, start + plan.limbs_offset

    def __getitem__(self, name: str) -> Value:
        return self.place(name).load(W64)

    def __setitem__(self, name: str, value: Value) -> None:
        self.place(name).store(value)

    def place(self, name: str) -> Pointer:
        return self.start + 8 * DivisionPlan.WORDS.index(name)


def part(
    name: DivisionPartName, field: OddField, plan: DivisionPlan, method: str
) -> tuple[Builder, Work]:
    """Starts a kernel whose first argument is the work space."""
    purpose = "inverse" if plan.factor else "symbol"
    k = Builder(f"{purpose}_{name}", DivisionPart(name, field, plan), method=method)
    return k, Work(k.inout("work", plan.work_size), plan)
