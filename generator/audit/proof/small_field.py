"""States the claims about GF(p^n) for a small odd p, whose coefficients are plain digits.

Each digit of a result must be below p, and equal modulo p to a polynomial in the inputs.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...algebra.odd_field import OddField
from ...ir import Node, word_type
from .claims import Case, Claim, Sample, Subject, run_case, run_counts
from .executor import Program, Region, UnprovedError, WrongError
from .forms import Residue, residue_product, residue_sum
from .integers import IntegerDomain
from .numbers import Number, constant
from .statements import STATEMENTS, Extension, FieldContract, operation_of
from .sums import prove_sum
from .zero_tests import Recording, zero_test

_LARGEST_DEGREE = 128

Element = list[Residue]


class SmallLayout(NamedTuple):
    """`size` bytes hold the coefficients, each in `width` bits, and then zeros."""

    p: int
    degree: int
    width: int
    size: int

    @property
    def used(self) -> int:
        return self.degree * self.width // 8

    def constant(self, stored: int) -> int | None:
        return stored if stored < self.p else None


def small_layout(field: OddField, subject: Subject) -> SmallLayout:
    p = field.characteristic
    return SmallLayout(p, field.degree, 8 if p < 128 else 16, subject.element_size)


class SmallCase(IntegerDomain):
    """Makes a case's inputs and checks its results. Sample 0 has the greatest digits."""

    def __init__(self, p: int, sample: Sample) -> None:
        super().__init__(p)
        self.sample, self._random = sample, random.Random(sample)

    def given(self, high: int) -> Number:
        if self.sample is None:
            return self.unknown(high)
        return constant(self._random.randint(0, high) if self.sample else high)

    def holding(self, name: str, layout: SmallLayout, digits: Sequence[Sequence[Number]]) -> Region:
        memory, size = Region(name, len(digits) * layout.size), layout.size
        for i, numbers in enumerate(digits):
            fields = [(j * layout.width, n) for j, n in enumerate(numbers)]
            memory.write(i * size, size, self.gather([(fields, 0, size)], size), size)
        memory.written = False
        return memory

    def elements(self, name: str, layout: SmallLayout, count: int) -> tuple[list[Element], Region]:
        """Returns inputs, and the memory that holds them."""
        digits = [[self.given(self.p - 1) for _ in range(layout.degree)] for _ in range(count)]
        return [list(map(self.value, one)) for one in digits], self.holding(name, layout, digits)

    def digits(self, memory: Region, layout: SmallLayout, at: int = 0) -> list[Number]:
        memory.require_written()
        value, used = memory.read(self, at, layout.size, layout.size), 8 * layout.used
        if 8 * layout.size > used and self.cut(value, used, 8 * layout.size - used):
            failure = WrongError if isinstance(value, int) else UnprovedError
            raise failure(f"the padding of {memory.name} is not found to be zero")
        return [self.number(value, place, layout.width) for place in range(0, used, layout.width)]

    def expect(self, memory: Region, layout: SmallLayout, elements: Sequence[Element]) -> None:
        for at, element in zip(range(0, memory.size, layout.size), elements, strict=True):
            for i, (n, residue) in enumerate(
                zip(self.digits(memory, layout, at), element, strict=True)
            ):
                if n.high >= self.p or self.value(n) != residue:
                    failure = WrongError if n.known and self.sample is not None else UnprovedError
                    raise failure(
                        f"coefficient {i} of {memory.name} is not found right and reduced"
                    )


class _Sums(SmallCase):
    """The running sum of `dot` is lanes of digits, or lanes of sums that may hold anything."""

    def __init__(self, claims: "_Claims", sample: Sample, count: int) -> None:
        super().__init__(claims.p, sample)
        self.layout, self.size = claims.layout, claims.layout.size
        self.stride = self.size
        (xs, a), (ys, b) = (self.elements(name, self.layout, count) for name in "ab")
        self.factors, self._terms = (a, b), list(map(claims.result, xs, ys))

    def _tops(self, value: Any, size: int, lane: int) -> dict[int, int] | None:
        """Returns the most that each lane of a value holds, if it is known."""
        if value is None:
            return None
        tops: dict[int, int] = {}
        for place, n in self.cut(value, 0, 8 * size):
            start = place - place % lane
            tops[start] = tops.get(start, 0) + (n.high << (place - start))
        return tops

    def _covering(self, general: Any, found: Any, size: int) -> Any:
        width = self.layout.width
        for lane, top in ((width, self.p - 1), (2 * width, 4**width - 1), (64, 2**32 - 1)):
            old, new = self._tops(general, size, lane), self._tops(found, size, lane)
            if old is None or new is None or max([0, *old.values(), *new.values()]) > top:
                continue
            if not new or (new.keys() <= old.keys() and all(n.high == top for _, n in general)):
                return general
            return [(place, self.unknown(top)) for place in sorted(old | new)]
        return None

    def covering(self, general: list[Any], found: list[Any], sizes: list[int]) -> Any:
        values = list(map(self._covering, general, found, sizes))
        return None if None in values else values

    def expect_gain(self, before: Region | None, after: Region, terms: range) -> None:
        parts = [self._terms[i] for i in terms]
        parts.append(
            list(map(self.value, self.digits(before, self.layout)))
            if before
            else [{}] * self.layout.degree
        )
        total = [
            residue_sum([(1, c) for c in column], self.p) for column in zip(*parts, strict=True)
        ]
        self.expect(after, self.layout, [total])


class _Claims:
    def __init__(self, subject: Subject, layout: SmallLayout, contract: FieldContract) -> None:
        assert isinstance(contract.field, OddField)
        self.subject, self.layout, self.contract, self.p = subject, layout, contract, layout.p
        size = contract.field.coefficient_bytes
        self.encoded = SmallLayout(self.p, layout.degree, 8 * size, layout.degree * size)
        total, product = partial(residue_sum, p=self.p), partial(residue_product, p=self.p)
        self.extension = Extension[Residue](self.p, contract.field.modulus, total, product)

    def result(self, *inputs: Element) -> Element:
        return self.extension.result(self.contract, inputs)

    def formula(self, sample: Sample, count: int | None = None) -> Case:
        """Makes the case of a kernel from elements to an element, or from arrays to an array."""
        case, operation = SmallCase(self.p, sample), operation_of(self.contract)
        source = self.encoded if operation == "from_bytes" else self.layout
        target = self.encoded if operation == "to_bytes" else self.layout
        length = 1 if count is None else count
        given = [case.elements(x, source, length) for x in "ab"[: len(self.subject.sizes) - 1]]
        buffers = [Region("r", length * target.size), *(memory for _, memory in given)]

        def check(result: Any) -> None:
            case.expect(buffers[0], target, list(map(self.result, *(one for one, _ in given))))
            if operation == "from_bytes" and not (isinstance(result, int) and result % 2**32 == 0):
                raise (WrongError if isinstance(result, int) else UnprovedError)(
                    "it does not return 0"
                )

        if count is None:
            return Case(case, buffers, check)
        return Case(case, [*buffers, count], check, dict.fromkeys(buffers, source.size))

    def refusal(self, _: Sample) -> Case:
        """Makes the case of any bytes. Each digit from p on must set a bit that is tested."""
        case, r, top = (
            SmallCase(self.p, None),
            Region("r", self.layout.size),
            2**self.encoded.width - 1,
        )
        digits, recording = [case.unknown(top) for _ in range(self.layout.degree)], Recording(case)

        def check(result: Any) -> None:
            test = zero_test(result, 0, -1)
            r.require_written()
            if not test.clears(r.read(recording, 0, r.size, r.size), r.size):
                raise UnprovedError("r is not found to be 0 after a refusal")
            is_seen = {min(case.form(n).atoms): np.arange(top + 1) < self.p for n in digits}
            for value, mask in test.sources():
                kind = word_type(max(64, 1 << (mask.bit_length() - 1).bit_length()))
                for _, n in case.cut(case.apply(Node(0, "and", kind), [value, mask]), 0, kind.bits):
                    if not n.known and (table := case.table(n)) and table[0] in is_seen:
                        is_seen[table[0]] |= table[1] != 0
            if not all(seen.all() for seen in is_seen.values()):
                raise UnprovedError("it is not found to refuse every digit from p on")

        return Case(
            recording, [r, recording.holding(case.holding("in", self.encoded, [digits]))], check
        )

    def from_uint(self, sample: Sample) -> Case:
        case, r = SmallCase(self.p, sample), Region("r", self.layout.size)
        value = [(place, case.given(2**16 - 1)) for place in range(0, 64, 16)]
        residue = residue_sum([(1 << place, case.value(n)) for place, n in value], self.p)
        expected = [residue, *[Residue()] * (self.layout.degree - 1)]
        args = [r, case.gather([(value, 0, 8)], 8)]
        return Case(case, args, lambda _: case.expect(r, self.layout, [expected]))

    def quotient(self, sample: Sample) -> Case:
        """Makes the case of a division or an inversion, which is followed for every divisor."""
        case, p = SmallCase(self.p, sample), self.p
        digits = [case.given(p - 1) for _ in range(self.layout.degree)]
        case.exhausted = None if digits[0].known else min(case.form(digits[0]).atoms)
        inverses = np.array([pow(x, -1, p) if x else 0 for x in range(p)])
        inverse = case.tabulate(lambda x: inverses[x.astype(np.int64)], digits[:1], p)
        assert inverse is not None
        if operation_of(self.contract) == "inv":
            r, dividend = Region("r", self.layout.size), [case.value(constant(1))]
            a = case.holding("a", self.layout, [digits])
        else:
            r = case.holding("r", self.layout, [digits])
            (dividend,), a = case.elements("a", self.layout, 1)
        expected = [residue_product(c, case.value(inverse), p) for c in dividend]
        return Case(case, [r, a], lambda _: case.expect(r, self.layout, [expected]))


def small_field_claim(
    subject: Subject, layout: SmallLayout, contract: FieldContract
) -> Claim | None:
    claims, operation, name = (
        _Claims(subject, layout, contract),
        operation_of(contract),
        subject.model.name,
    )
    special: dict[str, list[Callable[[Sample], Case]]] = {
        "from_bytes": [claims.formula, claims.refusal],
        "from_uint": [claims.from_uint],
        "divide": [claims.quotient],
        "inv": [claims.quotient] if layout.degree == 1 else [],
        "equal": [],
    }
    cases = special.get(operation, [claims.formula])
    if operation not in STATEMENTS or not cases:
        return None

    def prove(program: Program, sample: Sample) -> None:
        if layout.degree > _LARGEST_DEGREE:
            raise UnprovedError(f"a small prime's fields are proved up to degree {_LARGEST_DEGREE}")
        if operation == "dot":
            prove_sum(program, name, partial(_Sums, claims, sample), sample)
        elif operation == "mul_many":
            run_counts(program, name, partial(claims.formula, sample), sample)
        else:
            for make in cases:
                run_case(program, name, partial(make, sample))

    return Claim(STATEMENTS[operation], prove, given=layout)
