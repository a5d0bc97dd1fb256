"""Proves inverses and Legendre symbols that are found by division steps.

Each part is shown to do its share, and the whole to call them in order, often enough. What is
trusted is mathematics: the bound on the number of steps, the facts in `division_runs.py`, that a
round adds at most p to the magnitude of a cofactor, and for a symbol the law of quadratic
reciprocity, with the rule for the sign of f that `algorithms/division_steps/kernels.py` derives.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any

from ...algebra.integers import ceil_div
from ...contracts import DigitLayout, DivisionPart, DivisionPlan, LegendreSymbol, NumberInverse
from ...ir import Call
from ...ir.program import as_signed
from .bits import BitDomain
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .division_runs import MOST_STEPS, PackedNumbers, offset_of, prove_steps
from .exact import Number, Whole, form_of
from .executor import Executor, Program, Region, UnprovedError, View, WrongError
from .lanes import lane
from .large_layout import LargeCase, LargeLayout
from .quadratics import Quadratic, linear_sum

_BITS = DivisionPlan.LIMB_BITS
_TOP = 1 << (_BITS + 1)  # bounds a top limb, so that a signed half word holds it


def _needed_steps(p: int) -> int:
    return ceil_div(9437 * p.bit_length() + 1, 4096)


def trusted_bound(p: int) -> str:
    return (
        f"trusting the bound of Bernstein and Yang, as proved in HOL Light, that "
        f"{_needed_steps(p)} division steps suffice for {p.bit_length()} bits"
    )


def _largest(p: int, plan: DivisionPlan) -> int:
    """Bounds the magnitude of every long number, in every round."""
    return (plan.rounds + 1) * p if plan.factor else p


def _require_enough(p: int, plan: DivisionPlan) -> None:
    steps = plan.rounds * plan.round_steps
    if not _needed_steps(p) <= steps < MOST_STEPS:
        raise ContractError(f"it has {steps} steps, and the proven bound is {_needed_steps(p)}")
    # For 0, every step halves, and the symbol of 2 must cancel.
    suits_symbol = plan.runs == 1 and plan.window >= plan.run_steps + 2 and steps % 2 == 0
    fits_word = plan.round_steps <= plan.window <= _BITS and plan.window + 2 * plan.run_steps <= 60
    fits_limbs = plan.limbs >= 2 and _largest(p, plan) < _TOP << (_BITS * (plan.limbs - 1))
    if not (fits_word and fits_limbs and p < 256**plan.size and (plan.factor or suits_symbol)):
        raise ContractError("its plan does not hold the numbers")


def _number_layout(p: int, size: int) -> LargeLayout:
    return LargeLayout(p, 1, DigitLayout(1, size, size, size, 256**size, 1), size)


class _PositiveTotal(LargeCase):
    """Keeps a carry that is always 1 as a form, since that says what the lower word cancelled."""

    def _within_one_step(self, n: Number, bits: int) -> tuple[Whole, int] | None:
        return (n, 0) if n.low == n.high == 1 else super()._within_one_step(n, bits)


class _Parts:
    def __init__(self, p: int, plan: DivisionPlan) -> None:
        self.p, self.plan = p, plan
        self.radix = 1 << (64 * ceil_div(p.bit_length(), 64))  # by which "finish" divides

    def _places(self, number: int) -> range:
        return range(self.plan.limbs_offset + 8 * number, self.plan.work_size, self.plan.limb_size)

    def _work(self, domain: Any, words: dict[int, Whole]) -> Region:
        work = Region("work", self.plan.work_size)
        for at, n in words.items():
            work.write(at, 8, domain.gather([(lane(0, 64, n), 0, 8)], 8), 8)
        return work

    def _any_limbs(self, domain: Any, number: int, top: int) -> tuple[dict[int, Whole], Whole]:
        *lower, last = self._places(number)
        limbs = {at: domain.unknown(0, (1 << _BITS) - 1) for at in lower}
        limbs[last] = domain.unknown(-top, top - 1)
        return limbs, domain.combine((1 << (_BITS * j), n) for j, n in enumerate(limbs.values()))

    def _number_in(self, domain: PackedNumbers, work: Region, number: int) -> Quadratic:
        limbs = [domain.integer(work.read(domain, at, 8, 8), 0, 64) for at in self._places(number)]
        if any(low < 0 or high >> _BITS for low, high in map(domain.tighten, limbs[:-1])):
            raise UnprovedError("a limb is not found to fit")
        return linear_sum([(1 << (_BITS * j), form_of(n)) for j, n in enumerate(limbs)])

    def start(self) -> Case:
        domain, p, plan = PackedNumbers(), self.p, self.plan
        bits = p.bit_length()
        cuts = sorted({*range(0, bits, _BITS), *range(0, bits, 8), plan.window, bits})
        spans = [(at, end) for at, end in pairwise(cuts) if at < bits]
        pieces = {at: domain.unknown(0, (1 << (end - at)) - 1) for at, end in spans}
        lanes = [one for at, n in pieces.items() for one in lane(at, 64, n)]
        work, a = Region("work", plan.work_size), Region("a", plan.size, lanes)
        g = domain.combine((1 << at, n) for at, n in pieces.items())
        window = domain.combine((1 << at, n) for at, n in pieces.items() if at < plan.window)
        words = {"counter": -1, "half_f": as_signed(p, plan.window) >> 1}
        words |= {} if plan.factor else {"top_of_f": 0, "flips": 0}

        def check(_: object) -> None:
            low = domain.top_bits(window, 64 - plan.window, plan.window)
            for name, n in (*words.items(), ("g", low)):
                domain.expect_word(work.read(domain, offset_of(name), 8, 8), n, name)
            for i, n in enumerate((p, g, 0, plan.factor * self.radix % p)[: plan.lanes]):
                found = self._number_in(domain, work, i)
                if domain.ranges.bounds(linear_sum([(1, found), (-1, form_of(n))])) != (0, 0):
                    raise UnprovedError("the first limbs are not found right")

        return Case(domain, [work, a], check)

    def apply(self) -> Case:
        """f and g may be rounded down, since the matrix of the steps leaves nothing to round."""
        domain, words = PackedNumbers(), dict[int, Whole]()
        entries = [domain.unknown(-(1 << _BITS), 1 << _BITS) for _ in "uvqr"]
        numbers = []
        for i in range(self.plan.lanes):
            limbs, number = self._any_limbs(domain, i, _TOP)
            words |= limbs
            numbers.append(form_of(number))
        words |= dict(zip(map(offset_of, "uvqr"), entries, strict=True))
        work = self._work(domain, words)
        for at in set(range(0, self.plan.limbs_offset, 8)) - words.keys():
            work.write(at, 8, None, 8)
        before = work.cells[: self.plan.limbs_offset]

        def check(_: object) -> None:
            if work.cells[: self.plan.limbs_offset] != before:
                raise UnprovedError("it writes more than the limbs")
            for i in range(self.plan.lanes):
                row, pair = entries[2 * (i % 2) :][:2], numbers[i - i % 2 :][:2]
                terms = [(-1, x.form.times(y)) for x, y in zip(row, pair, strict=True)]
                added = linear_sum([(1 << _BITS, self._number_in(domain, work, i)), *terms])
                most = max(map(abs, domain.ranges.bounds(added)))
                is_multiple = added.vanishes_modulo(self.p) and most <= self.p << _BITS
                if not (is_multiple if i > 1 else most < 1 << _BITS):
                    raise UnprovedError("a number is not found to be multiplied by the matrix")

        return Case(domain, [work], check)

    def finish(self, f: int) -> Case:
        """f is 1 or -1, or else it is p and the cofactor a multiple of p."""
        layout = _number_layout(self.p, self.plan.size)
        domain, r = _PositiveTotal(layout, None), Region("r", layout.size)
        top = (_largest(self.p, self.plan) >> (_BITS * (self.plan.limbs - 1))) + 1
        limbs, d = self._any_limbs(domain, 2, top)
        half = as_signed(f, self.plan.window) >> 1
        work = self._work(domain, limbs | {offset_of("half_f"): half})
        factor = (-1 if half & 1 else 1) * pow(self.radix, -1, self.p)
        expected = [linear_sum([(factor, form_of(d))])]
        return Case(domain, [work, r], lambda _: domain.expect(r, layout, expected))

    def tally(self, was_negative: int, is_negative: int, own_is_negative: int) -> Case:
        domain, work = BitDomain(), Region("work", self.plan.work_size)
        words = {name: domain.atoms.fresh(64, factors=False) for name in DivisionPlan.WORDS}
        top = [*domain.atoms.fresh(63, factors=False), is_negative]
        words["top_of_f"][63], words["last_f"][63] = was_negative, 1 - own_is_negative
        words["flips"][1:] = [0] * 63
        work.write(self.plan.limbs_offset, work.size - self.plan.limbs_offset, None, 8)
        work.write(self._places(0)[-1], 8, top, 8)
        for name, bits in words.items():
            work.write(offset_of(name), 8, bits, 8)
        kept = offset_of("top_of_f")
        before = work.cells[:kept], work.cells[self.plan.limbs_offset :]
        rises, halvings = words["rises"], words["halvings"]
        flips = words["flips"][0] ^ rises[0] ^ rises[63] ^ halvings[0] ^ halvings[1]
        flips ^= (was_negative ^ is_negative) & (own_is_negative ^ is_negative)

        def check(_: object) -> None:
            sign, found = (
                domain.bits(work.read(domain, offset_of(name), 8, 8), 64)
                for name in ("top_of_f", "flips")
            )
            is_kept = before == (work.cells[:kept], work.cells[self.plan.limbs_offset :])
            if not (is_kept and sign[63] == is_negative and found == [flips, *[0] * 63]):
                raise UnprovedError("the changes of the symbol are not found to be counted")

        return Case(domain, [work], check)


_PART_STATEMENTS = {
    "start": "the state before the first division step",
    "steps": "a round of division steps, with its matrix",
    "apply": "the product of that matrix and the long numbers",
    "tally": "the change of the Jacobi symbol in a round",
    "finish": "the cofactor times the sign of f, modulo p",
}


def division_part_claim(subject: Subject, contract: DivisionPart) -> Claim:
    p, plan, name = contract.field.characteristic, contract.plan, subject.model.name
    _require_enough(p, plan)
    parts = _Parts(p, plan)
    cases: dict[str, list[Callable[[], Case]]] = {
        "start": [parts.start],
        "apply": [parts.apply],
        "tally": [partial(parts.tally, *signs) for signs in product((0, 1), repeat=3)],
        "finish": [partial(parts.finish, f) for f in (1, -1, p)],
    }

    def prove(program: Program, sample: Sample) -> None:
        if sample is not None:
            return
        if contract.part == "steps":
            prove_steps(program.kernel(name), plan)
        for make in cases.get(contract.part, ()):
            run_case(program, name, make)

    return Claim(_PART_STATEMENTS[contract.part], prove, "kernel")


class _Rounds(Executor):
    """Notes the parts that are called. After each, only the word of the symbol is known."""

    domain: BitDomain

    def __init__(self, program: Program, contract: NumberInverse | LegendreSymbol) -> None:
        super().__init__(program, BitDomain())
        self.contract, self.flips = contract, 0
        self.calls: list[tuple[object, ...]] = []

    def call(self, call: Call, values: dict[int, Any]) -> None:
        part = self.program.lemma(call.callee.name)
        if not (isinstance(part, DivisionPart) and part.plan == self.contract.plan):
            raise UnprovedError(f"{call.callee.name} is no part of its division steps")
        args = [values[a] if isinstance(a, int) else self.view(a, values) for a in call.args]
        self.calls.append((part.part, *args))
        start = self.place(args[0], part.plan.work_size, True)
        (self.flips,) = self.domain.atoms.fresh(1)
        args[0].memory.write(start + offset_of("flips"), 8, [self.flips, *[0] * 63], 8)

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        raise UnprovedError("it writes memory itself")


def _prove_rounds(program: Program, name: str, contract: NumberInverse | LegendreSymbol) -> None:
    plan, executor = contract.plan, _Rounds(program, contract)
    r, a = View(Region("r", plan.size)), View(Region("a", plan.size))
    result = executor.run(name, [r, a] if plan.factor else [a])
    work: Any = executor.calls[0][1] if executor.calls else r
    parts = ("steps", "apply") if plan.factor else ("steps", "apply", "tally")
    expected = [("start", work, a), *[(part, work) for part in parts] * plan.rounds]
    expected += [("finish", work, r)] if plan.factor else []
    if executor.calls != expected or work.memory in (r.memory, a.memory):
        raise UnprovedError(f"it is not found to run {plan.rounds} rounds")
    if not plan.factor and executor.domain.bits(result, 32) != [executor.flips ^ 1, *[0] * 31]:
        raise UnprovedError("its result is not found to be the symbol")


def _try_number(
    program: Program, name: str, contract: NumberInverse | LegendreSymbol, sample: int
) -> None:
    p, plan, domain = contract.field.characteristic, contract.plan, BitDomain()
    for number in (random.Random(sample + 3 * i).randrange(1, p) for i in range(4)):
        r, a = Region("r", plan.size), Region("a", plan.size, number)
        found = Executor(program, domain).run(name, [View(r), View(a)][not plan.factor :])
        expected = int(pow(number, p // 2, p) == 1)
        if plan.factor:
            found, expected = (
                r.read(domain, 0, r.size, r.size),
                plan.factor * pow(number, -1, p) % p,
            )
        if isinstance(found, int) and found != expected:
            raise WrongError(f"its result for {number} is wrong")


def division_claim(subject: Subject, contract: NumberInverse | LegendreSymbol) -> Claim:
    p, name = contract.field.characteristic, subject.model.name
    _require_enough(p, contract.plan)
    if isinstance(contract, NumberInverse) != bool(contract.plan.factor % p):
        raise ContractError("its plan is for another computation")

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            _prove_rounds(program, name, contract)
        else:
            _try_number(program, name, contract, sample)

    what = "a constant over a, and 0 for 0" if contract.plan.factor else "whether a is a square"
    return Claim(f"{what}, modulo p, {trusted_bound(p)}", prove)


class _Inversion(LargeCase):
    """The number that is inverted is the coefficient's own digits, or else its value."""

    held: Quadratic
    inverse: Quadratic | None = None

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.lemma(name)
        if not isinstance(contract, NumberInverse):
            return False
        p, radix, size = self.p, self.layout.digits.radix, contract.plan.size
        scale = 1 if (contract.plan.factor - radix**2) % p == 0 else radix
        if self.inverse or (contract.plan.factor * scale**2 - radix**2) % p:
            raise UnprovedError("it does not invert once, with the factor that the radix needs")
        (r, a), layout = args, _number_layout(p, size)
        if r.memory is a.memory and r != a:
            raise UnprovedError(f"the result of {name} overlaps its input")
        number = linear_sum([(pow(scale, -1, p), self.held)])
        self.expect(a.memory, layout, [number], executor.place(a, size, False))
        in_bytes = layout._replace(digits=DigitLayout(size, 1, size, 1, 256, 1))
        (inverse,), lanes = self.element(in_bytes)
        self.inverse = linear_sum([(scale, inverse)])
        executor.store(r, size, lanes, size)
        return True


def inverse_claim(subject: Subject, layout: LargeLayout) -> Claim:
    """States the claim of an inverse in GF(p), which calls a proved `NumberInverse`."""

    def make() -> Case:
        case, r = _Inversion(layout, None), Region("r", layout.size)
        (case.held,), lanes = case.element(layout)

        def check(_: object) -> None:
            if case.inverse is None:
                raise UnprovedError("it calls no proved inversion")
            case.expect(r, layout, [case.inverse])

        return Case(case, [r, case.holding("a", layout.size, [lanes])], check)

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            run_case(program, subject.model.name, make)

    return Claim("1 / a, and 0 for 0", prove, given=layout)
