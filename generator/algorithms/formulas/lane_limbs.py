"""Straight code for a large prime with an instance in each lane, in limbs of 52 bits."""

from collections.abc import Sequence
from functools import cache

from ...algebra.integers import round_up
from ...fields.large_prime import lane_numbers as numbers
from ...fields.large_prime.lane_numbers import BITS, COLUMN_ROOM
from ...fields.large_prime.lanes import LimbLanes
from ...fields.large_prime.reduction import PseudoMersenne
from ...ir import Builder, Pointer, Value
from .bounded import BoundedCode, BoundedNumber
from .inline import Layouts

_ROOMY_TOP = 16  # bits of p's top limb, beside which the carries that it still awaits are small
_MOST_SHIFTED = 2  # factors whose shifts cost less than those that they spare a reduction


def suits_lane_limbs(lanes: LimbLanes) -> bool:
    """Tells whether products are unrolled, and a fold multiplies by a single limb."""
    how, count = lanes.reduction, lanes.element_count
    is_short = not isinstance(how, PseudoMersenne) or not pow(2, BITS * count, how.prime) >> (
        BITS - 8
    )
    return is_short and 1 < count <= numbers.UNROLLED_LIMBS


class LaneLimbCode(BoundedCode):
    """Within a step a number is columns, which are carried once at its end.

    A reduction is one long chain, and a load is all shuffles, so both are spread among the next
    products.
    """

    def __init__(self, lanes: LimbLanes, k: Builder, layouts: Layouts) -> None:
        super().__init__(k, lanes.reduction, 1 << (BITS * lanes.element_count))
        self.lanes, self.n, self._layouts = lanes, lanes.element_count, layouts
        self._words: dict[int, list[Value]] = {}  # of the inputs that were read as words
        self._factor = cache(self._limbs_of_factor)
        self._reducing = k.position  # where the code after the latest products begins

    def _length(self, bound: int) -> int:
        return max(self.n, numbers.length(bound))

    def _carried(self, columns: Sequence[Value], bound: int) -> BoundedNumber:
        count = self._length(bound)
        return BoundedNumber(numbers.normalised(numbers.padded(columns[:count], count)), bound)

    def _plus_row(self, columns: Sequence[Value], a: Sequence[Value], factor: int) -> list[Value]:
        """Adds limbs times a constant of one limb."""
        (limb,) = numbers.constant(self.k, self.lanes.kind, factor, 1)
        return list(numbers.add_row(numbers.padded(columns, len(a) + 1), a, limb))

    def _folded_columns(
        self, columns: Sequence[Value], bound: int, how: PseudoMersenne
    ) -> BoundedNumber:
        """Folds columns that are not negative to below 2p: whole limbs first, then the top bits."""
        n, capacity, top_bits = self.n, self.capacity, how.bits - BITS * (self.n - 1)
        while bound >> (how.bits + BITS):
            high = numbers.propagated(numbers.padded(columns, numbers.length(bound))[n:])
            aligned = how.small << (BITS - top_bits)
            columns = self._plus_row(
                columns[:n], high[: numbers.length(bound // capacity)], aligned
            )
            bound = COLUMN_ROOM * capacity + aligned * (bound // capacity)
        waiting = 2 * COLUMN_ROOM * (capacity >> BITS)  # in the columns below the top one
        if top_bits < _ROOMY_TOP:
            columns, waiting = self._carried(columns, bound).limbs, 0
        top = columns[n - 1] >> top_bits
        if len(columns) > n and bound >= capacity:
            top += columns[n] << (BITS - top_bits)
        low = [*columns[: n - 1], numbers.low_bits(columns[n - 1], top_bits)]
        added = (bound >> how.bits) * how.small
        short = self._plus_row(low[:2], [top], how.small)[: numbers.length(added)]
        return self._carried([*short, *low[len(short) :]], (1 << how.bits) + waiting + added)

    def folded(self, x: BoundedNumber, limit: int) -> BoundedNumber:
        while isinstance(self.how, PseudoMersenne) and x.bound > max(limit, 2 * self.p - 1):
            x = self._folded_columns(x.limbs, x.bound, self.how)
        return x

    def less_if_it_fits(self, x: BoundedNumber, times: int, bound: int) -> BoundedNumber:
        difference = numbers.subtract(x.limbs, self.lanes.number(self.k, times * self.p))
        less = numbers.normalised(difference)
        chosen = self.lanes.select(less[-1].sar(63), x.limbs, less)
        return BoundedNumber(chosen[: self._length(bound)], bound)

    def constant(self, stored: int) -> BoundedNumber:
        return BoundedNumber(self.lanes.number(self.k, stored), stored)

    def _multiples(self, terms: Sequence[tuple[int, BoundedNumber]]) -> tuple[list[Value], int]:
        columns = self.lanes.zero(self.k)
        for factor, x in terms:
            if factor < COLUMN_ROOM // 64 and factor.bit_count() == 1:
                columns = numbers.add(columns, [v << (factor.bit_length() - 1) for v in x.limbs])
            else:
                columns = self._plus_row(columns, x.limbs, factor)
        return columns, sum(factor * x.bound for factor, x in terms)

    def sum(self, terms: Sequence[tuple[int, BoundedNumber]]) -> BoundedNumber:
        columns, bound = self._multiples([(factor, x) for factor, x in terms if factor > 0])
        if negative := [(-factor, x) for factor, x in terms if factor < 0]:
            subtracted, most = self._multiples(negative)
            offset = round_up(most, self.p)
            columns = numbers.add(columns, self.lanes.number(self.k, offset))
            columns, bound = numbers.subtract(columns, subtracted), bound + offset
        return self._carried(columns, bound)

    def _limbs_of_factor(self, step: int, raised: int) -> list[Value]:
        if step in self._words:
            return numbers.factor_from_words(self._words[step], self.n, raised)
        return numbers.raised(self.operand(step), raised) if raised else self.operand(step)

    def _shift_for(self, pairs: Sequence[tuple[int, int]]) -> int:
        """Returns the bits by which to raise each first factor, if that spares more than it costs.

        It spares the shifts after Montgomery's last round. An input is cut from words at no cost.
        """
        shifted = {a for a, _ in pairs if a not in self._words}
        pays = len(shifted) <= _MOST_SHIFTED and all(a != b for a, b in pairs)
        return self.lanes.spare_bits if pays else 0

    def products(self, pairs: Sequence[tuple[int, int]]) -> BoundedNumber:
        start, raised = self.k.position, self._shift_for(pairs)
        columns, bound = numbers.zeros(self.k, self.lanes.kind, 2 * self.n), 0
        for a, b in sorted(pairs, key=lambda pair: pair[0] != pair[1]):
            x, y = self._factor(a, raised), self._factor(b, 0)
            bound += self.number(a).bound * self.number(b).bound
            if a == b:
                columns = numbers.add(columns, numbers.square(x))
                continue
            for i, limb in enumerate(y):
                columns[i:] = numbers.add_row(columns[i:], x, limb)
        self.k.interleave(self._reducing, start)
        self._reducing = self.k.position
        if isinstance(self.how, PseudoMersenne):
            return self._folded_columns(columns, bound, self.how)
        divided = self.lanes.divided(columns, self.how.radix.bit_length() - 1 + raised)
        return self._carried(divided, bound // self.how.radix + self.p)

    def load(self, at: Pointer, number: int) -> list[Value]:
        lanes, layout = self.lanes, self._layouts.read
        if layout != "plain":
            return at.load_words(lanes.kind, self.n) if layout == "saved" else lanes.load_splat(at)
        self._words[number] = lanes.words_at(at, lanes.width)
        return list(map(numbers.low_bits, self._factor(number, 0)))

    def store(self, at: Pointer, number: int) -> int:
        number = self.within(number, self.p - 1)
        write = self.lanes.save if self._layouts.written == "saved" else self.lanes.store
        write(at, self.held[number])
        return number
