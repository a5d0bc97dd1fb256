"""States the claims about GF(p^n) for a small odd p, whose coefficients are plain digits.

Each digit of a result must be below p, and equal modulo p to a polynomial in the inputs.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...algebra.odd_field import OddField
from ...contracts import FieldOperation, FieldOperationName, PartLayout
from ...ir import Node, word_type
from .array_claims import ON_ARRAYS, MakeElements, array_claim
from .bases import Basis, tower_basis
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .executor import Program, Region, UnprovedError, WrongError
from .forms import Residue, residue_product, residue_sum
from .integers import IntegerDomain
from .numbers import SmallNumber, constant
from .statements import STATEMENTS, Extension, FieldContract, operation_of
from .sums import State, Summation
from .zero_tests import Recording, zero_test

_LARGEST_DEGREE = 128
_MOST_WIDENINGS = 4

Element = list[Residue]
_Rule = Callable[[FieldOperationName, Sequence[Element]], Element]


class SmallLayout(NamedTuple):
    """`size` bytes hold the coefficients, each in `width` bits, and zeros. See `PartLayout`."""

    p: int
    degree: int
    width: int
    size: int
    parts: PartLayout | None = None

    @property
    def places(self) -> list[int]:
        """The lowest bit of each coefficient."""
        count, stride = (self.parts.count, self.parts.stride) if self.parts else (1, 0)
        row = range(self.degree // count)
        return [8 * stride * i + self.width * j for i in range(count) for j in row]

    @property
    def used(self) -> int:
        return (self.places[-1] + self.width) // 8

    @property
    def tower(self) -> Basis | None:
        return Basis(self.p, self.degree, self.parts.basis) if self.parts else None

    def constant(self, stored: int) -> int | None:
        return stored if stored < self.p else None

    def sample(self, rng: random.Random) -> int:
        return sum(rng.randrange(self.p) << place for place in self.places)


def small_layout(field: OddField, subject: Subject) -> SmallLayout:
    p = field.characteristic
    if subject.parts and (len(subject.parts.basis), subject.parts.basis[0]) != (field.degree, 1):
        raise ContractError("its basis does not start with 1, or is not one of the whole field")
    return SmallLayout(p, field.degree, 8 if p < 128 else 16, subject.element_size, subject.parts)


class SmallCase(IntegerDomain):
    """Makes a case's inputs and checks its results. Sample 0 has the greatest digits."""

    def __init__(self, p: int, sample: Sample) -> None:
        super().__init__(p)
        self.sample, self._random = sample, random.Random(sample)

    def given(self, high: int) -> SmallNumber:
        if self.sample is None:
            return self.unknown(high)
        return constant(self._random.randint(0, high) if self.sample else high)

    def holding(
        self, name: str, layout: SmallLayout, digits: Sequence[Sequence[SmallNumber]]
    ) -> Region:
        memory, size = Region(name, len(digits) * layout.size), layout.size
        for i, numbers in enumerate(digits):
            fields = list(zip(layout.places, numbers, strict=True))
            memory.write(i * size, size, self.gather([(fields, 0, size)], size), size)
        memory.written = False
        return memory

    def inputs(self, name: str, layout: SmallLayout, count: int) -> tuple[list[Element], Region]:
        """Returns inputs, and the memory that holds them."""
        digits = [[self.given(self.p - 1) for _ in range(layout.degree)] for _ in range(count)]
        return [list(map(self.value, one)) for one in digits], self.holding(name, layout, digits)

    def digits(self, memory: Region, layout: SmallLayout, at: int = 0) -> list[SmallNumber]:
        memory.require_written()
        value, places = memory.read(self, at, layout.size, layout.size), layout.places
        gaps = ((a + layout.width, b) for a, b in pairwise([*places, 8 * layout.size]))
        if any(stop > start and self.cut(value, start, stop - start) for start, stop in gaps):
            failure = WrongError if isinstance(value, int) else UnprovedError
            raise failure(f"the padding of {memory.name} is not found to be zero")
        return [self.number(value, place, layout.width) for place in places]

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


class SmallElements(SmallCase):
    """An element is the residues of its coefficients. `layouts` are its own and its encoding's."""

    def __init__(
        self, layouts: tuple[SmallLayout, SmallLayout], rule: _Rule, sample: Sample
    ) -> None:
        super().__init__(layouts[0].p, sample)
        self.layout, self._layouts, self._rule = layouts[0], layouts, rule

    def item_size(self, encoded: bool = False) -> int:
        return self._layouts[encoded].size

    def elements(self, name: str, count: int, encoded: bool = False) -> tuple[list[Any], Region]:
        return self.inputs(name, self._layouts[encoded], count)

    def result(self, operation: FieldOperationName, *inputs: Any) -> Element:
        return self._rule(operation, inputs) if inputs else [{}] * self.layout.degree

    def element_in(self, memory: Region) -> Element:
        return list(map(self.value, self.digits(memory, self.layout)))

    def expect_elements(self, memory: Region, values: Sequence[Any], encoded: bool = False) -> None:
        self.expect(memory, self._layouts[encoded], values)

    def _tops(self, value: Any, size: int, lane: int) -> dict[int, int]:
        """Returns the most that each lane of a value holds, unless that is 0."""
        tops: dict[int, int] = {}
        for place, n in self.cut(value, 0, 8 * size):
            start = place - place % lane
            tops[start] = tops.get(start, 0) + (n.high << (place - start))
        return tops

    def _covering(self, old: Any, new: Any, size: int) -> dict[int, int]:
        """Returns bounds for the lanes of two values: digits, or sums that may hold anything."""
        width = self.layout.width
        for lane, top in ((width, self.p - 1), (2 * width, 4**width - 1), (64, 2**32 - 1)):
            tops = [self._tops(value, size, lane) for value in (old, new)]
            if max([0, *tops[0].values(), *tops[1].values()]) <= top:
                return dict.fromkeys(sorted(tops[0] | tops[1]), top)
        raise UnprovedError("no invariant of its sum was found")

    def invariant(self, loop: Summation) -> tuple[State, State]:
        limits = list(map(self._covering, loop.first, loop.first, loop.sizes))
        for _ in range(_MOST_WIDENINGS):
            general = [[(at, self.unknown(top)) for at, top in row.items()] or 0 for row in limits]
            found = loop.after_trip(general)
            needed = list(map(self._covering, general, found, loop.sizes))
            if needed == limits:
                return general, found
            limits = needed
        raise UnprovedError("no invariant of its sum was found")


class _Claims:
    def __init__(self, subject: Subject, layout: SmallLayout, contract: FieldContract) -> None:
        assert isinstance(contract.field, OddField)
        self.subject, self.layout, self.contract, self.p = subject, layout, contract, layout.p
        size = contract.field.coefficient_bytes
        self.encoded = SmallLayout(self.p, layout.degree, 8 * size, layout.degree * size)
        total, product = partial(residue_sum, p=self.p), partial(residue_product, p=self.p)
        modulus, encoded = contract.field.modulus, tower_basis(subject)
        self.extension = Extension[Residue](self.p, modulus, total, product, layout.tower, encoded)

    def result(self, operation: FieldOperationName, inputs: Sequence[Element]) -> Element:
        return self.extension.result(FieldOperation(operation, self.contract.field), inputs)

    def elements(self, sample: Sample, _: int) -> SmallElements:
        return SmallElements((self.layout, self.encoded), self.result, sample)

    def coefficients(self, sample: Sample, _: int) -> SmallElements:
        """Returns the domain for sums of arrays, which take each digit as an element of GF(p)."""
        digit = self.layout._replace(degree=1, size=self.layout.width // 8, parts=None)

        def rule(operation: FieldOperationName, inputs: Sequence[Element]) -> Element:
            (a,), (b,) = inputs
            return [residue_sum([(1, a), (1 if operation == "add" else -1, b)], self.p)]

        return SmallElements((digit, digit), rule, sample)

    def formula(self, sample: Sample) -> Case:
        """Makes the case of a kernel from elements to an element."""
        case, operation = SmallCase(self.p, sample), operation_of(self.contract)
        source = self.encoded if operation == "from_bytes" else self.layout
        target = self.encoded if operation == "to_bytes" else self.layout
        given = [case.inputs(x, source, 1) for x in "ab"[: len(self.subject.sizes) - 1]]
        r = Region("r", target.size)

        def check(result: Any) -> None:
            expected = self.extension.result(self.contract, [one for (one,), _ in given])
            case.expect(r, target, [expected])
            if operation == "from_bytes" and not (isinstance(result, int) and result % 2**32 == 0):
                failure = WrongError if isinstance(result, int) else UnprovedError
                raise failure("it does not return 0")

        return Case(case, [r, *(memory for _, memory in given)], check)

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
            (dividend,), a = case.inputs("a", self.layout, 1)
        expected = [residue_product(c, case.value(inverse), p) for c in dividend]
        return Case(case, [r, a], lambda _: case.expect(r, self.layout, [expected]))


def small_elements(subject: Subject, layout: SmallLayout, contract: FieldContract) -> MakeElements:
    return _Claims(subject, layout, contract).elements


def small_field_claim(
    subject: Subject, layout: SmallLayout, contract: FieldContract
) -> Claim | None:
    if layout.degree > _LARGEST_DEGREE:
        raise UnprovedError(f"a small prime's fields are proved up to degree {_LARGEST_DEGREE}")
    claims, operation = _Claims(subject, layout, contract), operation_of(contract)
    if operation in ("add_many", "sub_many"):
        digits = 8 * layout.size // layout.width
        return array_claim(subject, operation, claims.coefficients, layout, digits)
    if operation in ON_ARRAYS:
        return array_claim(subject, operation, claims.elements, layout)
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
        for make in cases:
            run_case(program, subject.model.name, partial(make, sample))

    return Claim(STATEMENTS[operation], prove, given=layout)
