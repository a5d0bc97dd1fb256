"""The two computations by division steps, each a fixed number of rounds.

For an inverse, the steps also act on two cofactors modulo p, for which d a = c f and e a = c g.

For a symbol, each step multiplies the Jacobi symbol (g / |f|) by a sign, as Hamburg describes. A
halving gives -1 if the new f is 3 or 5 modulo 8. A swap gives -1 if f goes from 1 to 3 modulo 4,
and again if f goes from positive to negative. A run does not know the sign of the long f, only that
of its own word. But both are linear in the matrix's first row, which always turns the same way. So
they change sign in turns, the long f first, and their signs at the ends tell the difference.
"""

from ...algebra.odd_field import OddField
from ...contracts import DivisionPlan, LegendreSymbol, NumberInverse
from ...ir import W64, Builder, Kernel, Pointer
from ...targets import Target
from .numbers import apply_kernel, finish_kernel, start_kernel
from .steps import steps_kernel
from .work import Work, inverse_plan, part, proven_steps, symbol_plan


def _method(field: OddField, plan: DivisionPlan) -> str:
    needed = proven_steps(field.characteristic.bit_length())
    steps = plan.round_steps
    return f"{plan.rounds} rounds of {steps} division steps. {needed} steps are proved to suffice."


def _rounds(a: Pointer, field: OddField, plan: DivisionPlan, target: Target) -> Work:
    k = a.offset.builder
    work = k.scratch("work", plan.work_size)
    k.call(start_kernel(field, plan, target), work, a)
    for _ in k.loop(plan.rounds):
        k.call(steps_kernel(field, plan, target), work)
        k.call(apply_kernel(field, plan, target), work)
        if not plan.factor:
            k.call(_tally_kernel(field, plan), work)
    return Work(work, plan)


def number_inverse(field: OddField, target: Target, size: int, factor: int) -> Kernel:
    """Returns the kernel (r, a) for factor / a modulo p, on numbers of `size` bytes below p."""
    plan = inverse_plan(field.characteristic, size, factor)
    k = Builder("number_inverse", NumberInverse(field, plan), method=_method(field, plan))
    r = k.output("r", size)
    work = _rounds(k.input("a", size, r), field, plan, target)
    k.call(finish_kernel(field, plan, target), work.start, r)
    return k.finish()


def _tally_kernel(field: OddField, plan: DivisionPlan) -> Kernel:
    k, work = part("tally", field, plan, "The low bits and the signs of f, from the round's notes.")
    top = (work.limbs + (plan.limbs - 1) * plan.limb_size).load(W64)
    rises, halvings = work["rises"], work["halvings"]
    correction = (work["top_of_f"] ^ top).without(work["last_f"] ^ top)
    signs = (rises ^ correction) >> 63
    work["flips"] = (work["flips"] ^ signs ^ rises ^ halvings ^ (halvings >> 1)) & 1
    work["top_of_f"] = top
    return k.finish()


def legendre_symbol(field: OddField, target: Target) -> Kernel:
    """Returns the kernel (a) that tells whether the encoding of a coefficient is a square."""
    plan = symbol_plan(field.characteristic, field.coefficient_bytes)
    k = Builder("number_is_square", LegendreSymbol(field, plan), method=_method(field, plan))
    return k.finish(_rounds(k.input("a", plan.size), field, plan, target)["flips"] ^ 1)
