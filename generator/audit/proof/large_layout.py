"""Puts unknown elements of a large prime's field into memory, and checks those that come out.

The layout is the one that the contract of `from_bytes` states. Nothing is lost by taking it on
trust: each claim shows that its results are in that layout if its inputs are.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...contracts import DigitLayout
from ...ir import Kernel, Node
from ...ir.program import as_signed
from ..sampling import carrying_bytes
from .bases import Basis
from .cases import eliminated, remainders
from .claims import ContractError, Sample
from .exact import Number, Whole, form_of, samples_of
from .executor import Region, UnprovedError, WrongError
from .idioms import without_tricks
from .lanes import Lane, LaneDomain, Value, decision_of, lane
from .quadratics import Quadratic, linear_sum


class LargeLayout(NamedTuple):
    """`size` bytes hold `degree` coefficients in these digits."""

    p: int
    degree: int
    digits: DigitLayout
    size: int
    tower: Basis | None = None  # if the coefficients are its coordinates

    @staticmethod
    def of(p: int, degree: int, digits: DigitLayout, size: int) -> "LargeLayout":
        layout = LargeLayout(p, degree, digits, size)
        starts = sorted(at for i in range(degree) for at in layout.places(i))
        ends = [*starts[1:], size]
        is_apart = all(at + digits.digit_bytes <= end for at, end in zip(starts, ends, strict=True))
        is_binary = digits.base.bit_count() == 1 and digits.base <= 256**digits.digit_bytes
        is_whole = digits.limits or (is_binary and digits.base**digits.count >= p)
        if not (starts and starts[0] >= 0 and is_apart and is_whole and digits.radix % p):
            raise ContractError("its layout cannot hold the elements")
        return layout

    @staticmethod
    def encoded(field: OddField, by_bytes: bool) -> "LargeLayout":
        """Returns the layout of an encoding, whose digits are bytes or whole coefficients."""
        size = field.coefficient_bytes
        step = 1 if by_bytes else size
        digits = DigitLayout(size // step, step, size, step, 256**step, 1)
        return LargeLayout(field.characteristic, field.degree, digits, field.degree * size)

    @property
    def used(self) -> int:
        return self.places(self.degree - 1)[-1] + self.digits.digit_bytes

    def places(self, coefficient: int) -> range:
        """Returns the offsets of a coefficient's digits."""
        start, step = coefficient * self.digits.stride, self.digits.digit_stride
        return range(start, start + self.digits.count * step, step)

    def constant(self, stored: int) -> int | None:
        d, width, values = self.digits, 8 * self.digits.digit_bytes, []
        low, high = d.limits or (0, d.base - 1)
        for i in range(self.degree):
            raw = [(stored >> (8 * at)) % (1 << width) for at in self.places(i)]
            stored ^= sum(digit << (8 * at) for digit, at in zip(raw, self.places(i), strict=True))
            digits = [as_signed(digit, width) for digit in raw] if low < 0 else raw
            total = sum(digit * d.base**k for k, digit in enumerate(digits))
            if not all(low <= digit <= high for digit in digits) or not (
                d.limits or total < self.p
            ):
                return None
            values.append(total * pow(d.radix, -1, self.p) % self.p)
        return None if stored or any(values[1:]) else values[0]

    def sample(self, rng: random.Random) -> int:
        _, lanes = LargeCase(self, rng.getrandbits(32)).element(self)
        return sum(n << place for place, _, n in lanes if isinstance(n, int))


class LargeCase(LaneDomain):
    """Makes a case's inputs and checks its results.

    Sample 0 has the greatest digits. Most others have long runs of ones, so that carries travel.
    """

    def __init__(self, layout: LargeLayout, sample: Sample) -> None:
        super().__init__()
        self.layout, self.p, self.sample = layout, layout.p, sample
        self.signed_factors = layout.digits.limits is not None
        self.signed_sums |= layout.degree > 1
        self._inputs = random.Random(sample)
        self._left_alone: set[int] = set()  # the carries whose choices could not be summed up
        self.residues: dict[int, Quadratic] = {}  # of the unknowns that sum up earlier results

    def prepared(self, kernel: Kernel) -> Kernel:
        return without_tricks(kernel, self.signed_factors) if self.sample is None else kernel

    def given(self, low: int, high: int) -> Whole:
        if self.sample is None:
            return self.unknown(low, high)
        if not self.sample:
            return high
        size = ceil_div((high - low).bit_length(), 8)
        if self.sample % 4 == 1 or size < 8:
            return self._inputs.randint(low, high)
        distance = int.from_bytes(carrying_bytes(self._inputs, size), "little") % (high - low + 1)
        return self._inputs.choice((low + distance, high - distance))

    def _in_digits(self, n: Whole, count: int, bits: int) -> list[Whole]:
        digits = []
        for _ in range(count - 1):
            digit, n = self.split(n, bits)
            digits.append(digit)
        return [*digits, n]

    def value_of(self, digits: Sequence[Whole], d: DigitLayout) -> Quadratic:
        return linear_sum([(pow(d.base, k, self.p), form_of(n)) for k, n in enumerate(digits)])

    def element(self, layout: LargeLayout) -> tuple[list[Quadratic], list[Lane]]:
        """Returns the coefficients of any element, each times the radix, and its bytes."""
        d, coefficients, lanes = layout.digits, [], list[Lane]()
        for i in range(layout.degree):
            if d.limits:
                digits = [self.given(*d.limits) for _ in range(d.count)]
                coefficients.append(self.value_of(digits, d))
            else:
                whole = self.given(0, self.p - 1)
                digits = self._in_digits(whole, d.count, d.base.bit_length() - 1)
                coefficients.append(form_of(whole))
            for at, digit in zip(layout.places(i), digits, strict=True):
                lanes += lane(8 * at, 8 * d.digit_bytes, digit)
        lanes.sort(key=lambda one: one.place)
        return coefficients, lanes

    def holding(self, name: str, size: int, values: Sequence[Any], used: int = 0) -> Region:
        """Returns memory for values of `size` bytes. Any from `used` on may hold anything."""
        memory = Region(name, size * len(values), 0)
        for start, lanes in zip(range(0, memory.size, size), values, strict=True):
            self.put(memory, start, lanes)
            memory.cells[start + (used or size) : start + size] = [None] * (size - (used or size))
        memory.written = False
        return memory

    def put(self, memory: Region, start: int, lanes: Sequence[Lane]) -> None:
        """Stores each lane on its own."""
        for place, width, n in lanes:
            count = ceil_div(width, 8)
            value = n if isinstance(n, int) else [Lane(0, width, n)]
            memory.write(start + place // 8, count, value, count)

    def residue(self, form: Quadratic) -> Quadratic:
        """Returns a form modulo p, in the inputs alone where earlier results were summed up."""
        if form.latest_unknown < next(iter(self.residues), inf):
            return form
        plain, parts, scale = {}, [], pow(2, -form.shift, self.p)
        for term, c in form.terms():
            if not (c := c * scale % self.p):
                continue
            if self.residues.keys().isdisjoint(term):
                plain[term] = c
            else:
                a, b = (self.residues.get(i) or Quadratic.of_terms({(0, i): 1}) for i in term)
                parts.append((c, a.times(b)))
        return linear_sum([(1, Quadratic.of_terms(plain)), *parts])

    def are_congruent(self, a: Quadratic, b: Quadratic, zeros: Sequence[Quadratic] = ()) -> bool:
        """Tells whether two forms are the same modulo p, wherever the `zeros` are 0."""
        difference = linear_sum([(1, a), (-1, b)])
        if self.residues and not difference.vanishes_modulo(self.p):
            difference = self.residue(difference)
        if zeros and not difference.vanishes_modulo(self.p):
            difference = eliminated(difference, list(map(self.residue, zeros)), self.p)
        return difference.vanishes_modulo(self.p)

    def summed_up(self, n: Whole, bits: int) -> Whole:
        """Returns a new unknown for n modulo 2^bits, where carries chose among multiples of p.

        It keeps the bounds and the value modulo p, so the cases need not be told apart again.
        """
        cases = list(remainders(self, n, bits))
        for case in cases:
            if all(self.are_congruent(c.form, case.form, c.zeros) for c in cases if c is not case):
                samples = samples_of(n)[0] % (1 << bits), samples_of(n)[1] % (1 << bits)
                new = self.unknown(min(c.low for c in cases), max(c.high for c in cases), samples)
                self.residues[self.ranges.latest] = self.residue(case.form)
                return new
        raise UnprovedError("a choice by a carry changes a number modulo p")

    def apply(self, node: Node, args: list[Any]) -> Value:
        """Where a coefficient is one word, a low half that moves up is a number of its own."""
        result, digits = super().apply(node, args), self.layout.digits
        is_word = (digits.count, digits.digit_bytes) == (1, 8)
        if is_word and (node.op, node.imm) == ("shl", (64, 32)) and isinstance(result, list):
            return [Lane(place, width, self.unsigned(n, width)) for place, width, n in result]
        return result

    def corrected(self, n: Whole, width: int) -> Whole:
        """Where a coefficient fits one lane, each conditional subtraction is summed up at once."""
        if self.layout.digits.count == 1 and isinstance(n, Number) and n.decision:
            with suppress(UnprovedError):
                return self.summed_up(n, width)
        return n

    def settle(self, memory: Region, at: int, size: int) -> None:
        """Before words that a carry chose are read, makes them the words of one new unknown."""
        if not self.has_choices:
            return
        for start in range(at - at % 8, at + size, 8):
            if not (decision := self._decision(memory, start)):
                continue
            first = stop = start
            while self._decision(memory, first - 8) == decision:
                first -= 8
            while self._decision(memory, stop) == decision:
                stop += 8
            bits, whole = 8 * (stop - first), memory.read(self, first, stop - first, stop - first)
            try:
                new = self.summed_up(self.wrapped(whole, 0, bits), bits)
            except UnprovedError:  # the carry may only have given a number its sign
                self._left_alone.add(decision)
                continue
            for i, word in enumerate(self._in_digits(new, bits // 64, 64)):
                memory.write(first + 8 * i, 8, self.gather([(lane(0, 64, word), 0, 8)], 8), 8)

    def _decision(self, memory: Region, at: int) -> int:
        stored = memory.cells[at] if 0 <= at <= len(memory.cells) - 8 else None
        decision = decision_of(stored.value) if stored and stored.width == 8 else 0
        return 0 if decision in self._left_alone else decision

    def digits_at(self, memory: Region, at: int, layout: LargeLayout) -> list[Whole]:
        """Returns the digits of the coefficient that starts here."""
        d, size = layout.digits, layout.digits.digit_bytes
        read = self.integer if d.limits and d.limits[0] < 0 else self.natural
        return [read(memory.read(self, at + i, size, size), 0, 8 * size) for i in layout.places(0)]

    def coefficient_at(self, memory: Region, at: int) -> Quadratic | None:
        """Returns the coefficient that starts here, times the radix, if it is found to be valid."""
        d = self.layout.digits
        self.settle(memory, at, d.stride)
        digits, (low, high) = self.digits_at(memory, at, self.layout), d.limits or (0, d.base - 1)
        if not all(low <= a and b <= high for a, b in map(self.tighten, digits)):
            return None
        if d.limits:
            return self.value_of(digits, d)
        whole = self.combine((d.base**k, n) for k, n in enumerate(digits))
        return form_of(whole) if self.tighten(whole)[1] < self.p else None

    def _holds(self, digits: list[Value], d: DigitLayout, expected: Quadratic) -> bool:
        width = 8 * d.digit_bytes
        if d.limits:
            read = self.integer if d.limits[0] < 0 else self.natural
            numbers = [read(digit, 0, width) for digit in digits]
            fits = all(d.limits[0] <= a and b <= d.limits[1] for a, b in map(self.tighten, numbers))
            return fits and self.are_congruent(self.value_of(numbers, d), expected)
        step = d.base.bit_length() - 1
        lower = [self.natural(digit, 0, width) for digit in digits[:-1]]
        if step < width and any(self.tighten(n)[1] >= d.base for n in lower):
            return False
        numbers = [*lower, self.wrapped(digits[-1], 0, width)]
        whole = self.combine((d.base**k, n) for k, n in enumerate(numbers))
        cases = remainders(self, whole, step * len(lower) + width)
        return all(c.high < self.p and self.are_congruent(c.form, expected, c.zeros) for c in cases)

    def expect(
        self, memory: Region, layout: LargeLayout, expected: Sequence[Quadratic], start: int = 0
    ) -> None:
        """Checks the element at `start`. The expected coefficients are times the radix."""
        failure = UnprovedError if self.sample is None else WrongError
        size, padding = layout.digits.digit_bytes, set(range(layout.size))
        for i, coefficient in enumerate(expected):
            digits = [memory.read(self, start + at, size, size) for at in layout.places(i)]
            if self.sample is not None and not all(isinstance(digit, int) for digit in digits):
                raise UnprovedError(f"{memory.name} is not known")
            if not self._holds(digits, layout.digits, coefficient):
                raise failure(f"coefficient {i} of {memory.name} is not found right and reduced")
            padding -= {at + j for at in layout.places(i) for j in range(size)}
        if any(memory.read(self, start + at, 1, 8) != 0 for at in padding):
            raise failure(f"the padding of {memory.name} is not found to be zero")
