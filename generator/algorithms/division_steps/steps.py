"""The division steps of one round, on single words.

A run of n steps starts from f + 2^a and g + 2^b, where f and g are cut to a few low bits. The steps
are linear, so the words end as f' + u 2^(a - n) + v 2^(b - n) and g' + q 2^(a - n) + r 2^(b - n).
So one pair of words does the work of three, and the matrix is read off at the end.
"""

from typing import NamedTuple

from ...algebra.odd_field import OddField
from ...contracts import DivisionPlan
from ...ir import W64, Kernel, Value
from ...ir.carries import add_carry, if_carry
from ...targets import Target
from .work import LIMB_BITS, Work, part


class _Row(NamedTuple):
    """One row of a matrix: the factors of f and g."""

    of_f: Value
    of_g: Value

    def times(self, f: Value, g: Value) -> Value:
        return self.of_f * f + self.of_g * g

    def after(self, earlier: list["_Row"]) -> "_Row":
        """Multiplies by the matrix of the steps before."""
        return _Row(*(self.times(*column) for column in zip(*earlier, strict=True)))


def _step_by_masks(counter: Value, f: Value, g: Value) -> list[Value]:
    """Does one step on the complements of delta - 1/2, (f - 1) / 2 and g.

    On complements, both (g + f) / 2 and (g - f) / 2 are one sum.
    """
    is_positive, is_odd, half = counter.sar(63), (g & 1) - 1, g.sar(1)
    swaps = is_positive & is_odd
    total = half + ((is_positive ^ f) & is_odd)
    return [(counter ^ swaps) - 1, f + ((half - f) & swaps), total]


def _step_by_carries(counter: Value, f: Value, g: Value) -> list[Value]:
    """Does the same with conditional moves. In this order, a step takes about four cycles."""
    k = g.builder
    is_positive = counter.sar(63)
    is_odd, half = k.const(W64, 1).without(g), g.sar(1)
    negated = k.const(W64, -1).without(counter)
    term = is_positive ^ f
    swaps = add_carry(is_positive, is_odd, None)[1]
    counter, f = if_carry(swaps, negated, counter), if_carry(swaps, half, f)
    counter -= 1
    total = term + half
    adds = add_carry(is_odd, k.const(W64, -1), None)[1]
    return [counter, f, if_carry(adds, total, half)]


def _unpack(word: Value, low_bits: int, steps: int) -> tuple[Value, _Row]:
    """Takes the complement of x + u 2^low_bits + v 2^(low_bits + steps + 2), all three signed.

    Returns a word with the same low bits as x, and the row (u, v).
    """
    middle, top = steps + 2, low_bits + steps + 2
    rounded = word.builder.const(W64, (1 << (low_bits - 1)) - 1) - word
    of_f = (rounded << (64 - top)).sar(64 - middle)
    return rounded, _Row(of_f, (rounded + (1 << (top - 1))).sar(top))


def _run(
    work: Work, plan: DivisionPlan, target: Target, counter: Value, half_f: Value, g: Value
) -> list[Value]:
    """Returns the three words of a step after one run. For a symbol it also notes each f."""
    k, steps = g.builder, plan.run_steps
    a = plan.window + steps
    f, g = k.const(W64, ~(1 << (a - 1))) - half_f, k.const(W64, ~(1 << (a + steps + 2))) - g
    has_moves = target.assembly and target.has("if_carry", W64)
    step = _step_by_carries if has_moves else _step_by_masks
    rises = halvings = k.const(W64, 0)
    for _ in range(steps):
        before = f
        counter, f, g = step(counter, f, g)
        rises, halvings = rises ^ before.without(f), halvings ^ f
    if not plan.factor:
        work["rises"], work["halvings"], work["last_f"] = rises, halvings, f
    return [counter, f, g]


def _low_words(work: Work, plan: DivisionPlan, shift: int) -> list[Value]:
    """Returns the two lowest limbs of f and of g, as one word each, shifted to the left."""
    limbs = (work.limbs + 8 * lane for lane in range(2))
    return [
        (at.load(W64) + ((at + plan.limb_size).load(W64) << LIMB_BITS)) << shift for at in limbs
    ]


def steps_kernel(field: OddField, plan: DivisionPlan, target: Target) -> Kernel:
    """It also finds the next round's low bits, so that it need not wait for the long numbers."""
    method = "The matrix is carried along in the upper bits of f and g."
    k, work = part("steps", field, plan, method)
    counter, half_f, g = work["counter"], work["half_f"], work["g"]
    steps, rows = plan.run_steps, list[_Row]()
    for run in range(plan.runs):
        with k.step(f"{steps} division steps"):
            counter, f, g = _run(work, plan, target, counter, half_f, g)
        with k.step("read their matrix"):
            half_f, first = _unpack(f, plan.window - 1, steps)
            g, second = _unpack(g, plan.window, steps)
            half_f, g = half_f & ((1 << (steps - 1)) - 1), g & ((1 << steps) - 1)
            rows = [first.after(rows), second.after(rows)] if run else [first, second]
    with k.step("the low bits of the new f and g"):
        spare, unused = LIMB_BITS - plan.round_steps, 64 - plan.window
        f, g = _low_words(work, plan, unused - plan.round_steps)
        work["g"] = rows[1].times(f, g).sar(unused)
        work["half_f"] = rows[0].times(f, g).sar(unused + 1)
    work["counter"] = counter
    for name, entry in zip("uvqr", (*rows[0], *rows[1]), strict=True):
        work[name] = entry << spare
    return k.finish()
