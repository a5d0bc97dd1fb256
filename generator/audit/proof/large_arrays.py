"""Holds arrays of elements for a prime from 2^15 on, and bounds the running sum of `dot`.

Each 64-bit word of that sum gets a bound. Either a trip keeps the word within it, or a trip adds so
little to the word that all the trips together cannot take it further.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...contracts import FieldOperationName
from .claims import Sample
from .exact import Whole, bounds_of, form_of
from .executor import Region, UnprovedError
from .lanes import Value, lane
from .large_layout import LargeCase, LargeLayout
from .quadratics import Quadratic, linear_sum
from .sums import State, Summation

_MOST_WIDENINGS = 8
_COLUMN, _WORD = 2**53 - 1, 2**64 - 1  # a limb of 52 bits with a carry, and a word

# From an operation and its inputs' coefficients to those of its result, all times the radix.
Rule = Callable[[FieldOperationName, Sequence[Sequence[Quadratic]]], list[Quadratic]]


class LargeElements(LargeCase):
    """An element is a list of its coefficients, each times the radix."""

    def __init__(
        self, layouts: tuple[LargeLayout, LargeLayout], stride: int, rule: Rule, sample: Sample
    ) -> None:
        """`layouts` are those of an element and of its encoding."""
        super().__init__(layouts[0], sample)
        self._layouts, self._sizes, self._rule = layouts, (stride, layouts[1].size), rule

    def item_size(self, encoded: bool = False) -> int:
        return self._sizes[encoded]

    def elements(self, name: str, count: int, encoded: bool = False) -> tuple[list[Any], Region]:
        items = [self.element(self._layouts[encoded]) for _ in range(count)]
        size, used = self._sizes[encoded], self._layouts[encoded].size
        memory = self.holding(name, size, [lanes for _, lanes in items], used)
        return [coefficients for coefficients, _ in items], memory

    def result(self, operation: FieldOperationName, *inputs: Any) -> list[Quadratic]:
        return self._rule(operation, inputs) if inputs else [form_of(0)] * self.layout.degree

    def element_in(self, memory: Region) -> list[Quadratic]:
        starts = (self.layout.places(i)[0] for i in range(self.layout.degree))
        found = [self.coefficient_at(memory, at) for at in starts]
        if any(coefficient is None for coefficient in found):
            raise UnprovedError(f"{memory.name} is not found to be reduced")
        return [coefficient for coefficient in found if coefficient is not None]

    def expect_elements(self, memory: Region, values: Sequence[Any], encoded: bool = False) -> None:
        layout, step = self._layouts[encoded], self._sizes[encoded]
        for i, coefficients in enumerate(values):
            memory.require_written(i * step, layout.size)
            self.expect(memory, layout, coefficients, i * step)

    def _words(self, state: State, sizes: Sequence[int]) -> list[list[Whole]]:
        if None in state or any(size % 8 for size in sizes):
            raise UnprovedError("its sum is not found to be words")
        return [
            [self.natural(value, at, 64) for at in range(0, 8 * size, 64)]
            for value, size in zip(state, sizes, strict=True)
        ]

    def _limit(self, start: int, before: Whole, after: Whole, trips: int) -> int:
        """Returns the bound that a word needs, which is never less than it had."""
        limit, found = bounds_of(before)[1], self.tighten(after)[1]
        if found <= limit:
            return limit
        growth = self.ranges.bounds(linear_sum([(1, form_of(after)), (-1, form_of(before))]))[1]
        if self.layout.digits.count > 1 and limit and start + growth * trips < _WORD:
            return max(limit, start + growth * trips)
        usual = [self.p - 1, (self.p << 32) - 1, _COLUMN, _WORD]
        if not limit or growth > found - limit:  # so it does not simply grow on each trip
            usual.append((1 << found.bit_length()) - 1)
        return min(one for one in usual if one >= found)

    def invariant(self, loop: Summation) -> tuple[State, State]:
        firsts = self._words(loop.first, loop.sizes)
        starts = limits = [[self.tighten(word)[1] for word in words] for words in firsts]
        for _ in range(_MOST_WIDENINGS):
            old = [[self.unknown(0, most) if most else 0 for most in row] for row in limits]
            general: list[Value] = [
                [one for i, word in enumerate(words) for one in lane(64 * i, 64, word)] or 0
                for words in old
            ]
            found = loop.after_trip(general)
            rows = zip(starts, old, self._words(found, loop.sizes), strict=True)
            needed = [
                [self._limit(*word, loop.most_trips) for word in zip(*row, strict=True)]
                for row in rows
            ]
            if needed == limits:
                return general, found
            limits = needed
        raise UnprovedError("no invariant of its sum was found")
