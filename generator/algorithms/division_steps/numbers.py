"""The long numbers of the division steps, side by side in the lanes of a vector.

They are f and g, and for an inverse the cofactors d and e. A limb has 30 bits, so the products with
a matrix fit a lane, and the vector unit works on them while the next steps are under way.
"""

from collections.abc import Callable, Iterator, Sequence

from ...algebra.integers import round_up
from ...algebra.odd_field import OddField
from ...contracts import DivisionPlan
from ...fields.large_prime import words
from ...fields.large_prime.reduction import Montgomery
from ...fields.memory import Span
from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Table, Type, Value
from ...ir.program import as_signed, word_type
from ...targets import Target
from .work import LIMB_BITS, LIMB_MASK, Work, part

_BIAS = 1 << 63  # makes a sum positive, since few vector units can shift a signed lane


def _limbs_of(number: int, count: int) -> list[int]:
    *lower, top = (number >> (LIMB_BITS * j) for j in range(count))
    return [*(limb & LIMB_MASK for limb in lower), top]


def _table(k: Builder, name: str, plan: DivisionPlan, lanes: Sequence[int], doc: str) -> Pointer:
    columns = [_limbs_of(number, plan.limbs) for number in lanes[: plan.lanes]]
    limbs = (limb for row in zip(*columns, strict=True) for limb in row)
    return k.table(Table.of_numbers(name, limbs, 8, doc))


def start_kernel(field: OddField, plan: DivisionPlan, target: Target) -> Kernel:
    p = field.characteristic
    k, work = part("start", field, plan, f"Limbs of {LIMB_BITS} bits.")
    number = Span(plan.size, W64).load(k.input("a", plan.size))
    number += [k.const(W64, 0)] * 2
    e = plan.factor * Montgomery(p, target).radix % p
    firsts = _table(k, f"{k.name}_limbs", plan, (p, 0, 0, e), "The numbers before a joins them.")
    Span(plan.limbs * plan.limb_size, target.at_most(256)).copy(work.limbs, firsts)
    for j in range(plan.limbs):
        i, shift = divmod(LIMB_BITS * j, 64)
        limb = number[i] >> shift
        if shift + LIMB_BITS + 1 > 64:
            limb |= number[i + 1] << (64 - shift)
        is_top = j == plan.limbs - 1
        (work.limbs + j * plan.limb_size + 8).store(limb if is_top else limb & LIMB_MASK)
    work["counter"], work["half_f"] = k.const(W64, -1), k.const(W64, as_signed(p, plan.window) >> 1)
    work["g"] = (number[0] << (64 - plan.window)).sar(64 - plan.window)
    if not plan.factor:
        work["top_of_f"] = work["flips"] = k.const(W64, 0)
    return k.finish()


def _products(work: Work, plan: DivisionPlan, kind: Type) -> Callable[[Pointer], list[Value]]:
    """Returns what multiplies one limb of each number by the matrix, in one vector or in words."""
    u, v, q, r = (work.place(name).load_splat(kind, 8) for name in "uvqr")
    if kind == W64:

        def in_words(at: Pointer) -> list[Value]:
            limbs = at.load_words(W64, plan.lanes)
            pairs = zip(limbs[::2], limbs[1::2], strict=True)
            return [total for x, y in pairs for total in (u * x + v * y, q * x + r * y)]

        return in_words
    alternating = [i + i % 2 * plan.lanes for i in range(plan.lanes)]
    own, crossed = u.shuffle(alternating, 64, r), v.shuffle(alternating, 64, q)

    def in_lanes(at: Pointer) -> list[Value]:
        limbs = at.load(kind)
        neighbours = limbs.shuffle([i ^ 1 for i in range(plan.lanes)], 64)
        return [own.mulwide(limbs) + crossed.mulwide(neighbours)]

    return in_lanes


def apply_kernel(field: OddField, plan: DivisionPlan, target: Target) -> Kernel:
    method = "A limb at a time, from the lowest."
    if plan.factor:
        method += " The cofactors also get the multiple of p that clears their lowest limb."
    k, work = part("apply", field, plan, method)
    p, step = field.characteristic, plan.limb_size
    has_lanes = target.has("mulwide", target.at_most(128), 64)
    kind, times = (word_type(8 * step), Value.mulwide) if has_lanes else (W64, Value.mul)
    products, mask = _products(work, plan, kind), kind.repeat(LIMB_MASK, 64)
    totals, multiples = products(work.limbs), dict[int, Value]()
    if plan.factor:
        prime = _table(k, "prime_limbs", plan, (0, 0, p, p), "p, in the cofactors' lanes.")
        cofactors = range(len(totals) // 2, len(totals))  # the values that hold one
        multiples = {i: times(totals[i], pow(-p, -1, LIMB_MASK + 1)) & mask for i in cofactors}

    def add_multiples(totals: list[Value], at: Index | int) -> list[Value]:
        for i, multiple in multiples.items():
            totals[i] += times(multiple, (prime + at + i * kind.size).load(kind))
        return totals

    with k.step("the lowest limb is dropped"):
        carries = Carried([(total + _BIAS) >> LIMB_BITS for total in add_multiples(totals, 0)])
    with k.step("the others move down"):
        for at in k.loop((plan.limbs - 1) * step, carries, stride=step):
            biased = [x + (_BIAS - (_BIAS >> LIMB_BITS)) for x in products(work.limbs + at + step)]
            totals = list(map(Value.add, add_multiples(biased, at + step), carries.values))
            (work.limbs + at).store_words([total & mask for total in totals])
            carries.values = [total >> LIMB_BITS for total in totals]
        tops = [carry - (_BIAS >> LIMB_BITS) for carry in carries.values]
        (work.limbs + (plan.limbs - 1) * step).store_words(tops)
    return k.finish()


def _as_words(limbs: Sequence[Value]) -> Iterator[Value]:
    """Takes signed limbs whose sum is not negative. Each is carried before it is packed."""
    carry = word = limbs[0].builder.const(W64, 0)
    filled = 0
    for j in range(len(limbs) + 1):
        total = carry + limbs[j] if j < len(limbs) else carry
        limb, carry = total & LIMB_MASK, total.sar(LIMB_BITS)
        word |= limb << filled
        filled += LIMB_BITS
        if filled >= 64:
            yield word
            filled -= 64
            word = limb >> (LIMB_BITS - filled)
    yield word


def finish_kernel(field: OddField, plan: DivisionPlan, target: Target) -> Kernel:
    method = "A multiple of p makes d f positive, and Montgomery's reduction does the rest."
    k, work = part("finish", field, plan, method)
    r, p = k.output("r", plan.size), field.characteristic
    largest = (plan.rounds + 1) * p + (2 << (LIMB_BITS * (plan.limbs - 1)))
    offset = round_up(largest, p)
    with k.step("d times f, which is 1 or -1"):
        sign = -(work["half_f"] & 1) | 1
        cofactor = ((work.limbs + j * plan.limb_size + 16).load(W64) for j in range(plan.limbs))
        pairs = zip(cofactor, _limbs_of(offset, plan.limbs), strict=True)
        total = list(_as_words([limb * sign + extra for limb, extra in pairs]))
    reduction = Montgomery(p, target)
    total = total[: words.length(2 * offset)]
    total += [k.const(W64, 0)] * (2 * reduction.count - len(total))
    Span(plan.size, W64).store(r, reduction.reduce(k, total, 2 * offset))
    return k.finish()
