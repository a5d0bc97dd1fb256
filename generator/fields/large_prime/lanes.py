"""GF(p) for several elements at once, each in one lane of limbs of 52 bits.

An element stands for what it does in `limbs.py`, with the same radix and fully reduced, so that
loading and storing only move bits. The radix is a power of 2^64, so the last of Montgomery's rounds
clears only a part of a limb.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...ir import Builder, Pointer, Value
from ..protocol import Arithmetic, Prepared, Reduced, Wide
from . import lane_numbers as numbers
from .lane_numbers import BITS, COLUMN_ROOM, UNROLLED_LIMBS
from .reduction import MOST_ESTIMATED, PseudoMersenne, WordReduction, quotient_estimate

ANY_TERMS = 2**64  # more than a sum can have
_MOVES = 5  # operations for each limb, to transpose it and to cut it from words or join it to them
_DEPTH = 3  # products in a row for each limb of a reduction, which nothing overlaps


class FewProducts(list[Value]):
    """A Wide that is known to be a sum of only `terms` products, so that it reduces faster.

    A copy, as a loop or memory gives it back, is still valid as a sum of any length.
    """

    def __init__(self, columns: Sequence[Value], terms: int) -> None:
        super().__init__(columns)
        self.terms = terms


def _terms(total: Wide) -> int:
    return total.terms if isinstance(total, FewProducts) else ANY_TERMS


class LimbLanes(Arithmetic):
    """An element in memory takes `size` bytes, which may be more than its words."""

    def __init__(self, reduction: WordReduction, size: int) -> None:
        self.prime = p = reduction.prime
        self.algebra, self.reduction = OddField(p, (0, 1)), reduction
        self.kind = reduction.target.widest
        self.width, self.size, self.wide_size = self.kind.bits // 64, size, size
        self.element_count = numbers.length(p)
        self.wide_count = max(2 * self.element_count, numbers.length(ANY_TERMS * p**2))
        # The products that a sum may have before it carries, with room for another and to reduce.
        self.uncarried_terms = COLUMN_ROOM // 4 // (2 * self.element_count)
        self._radix_bits = reduction.radix.bit_length() - 1
        # A factor that is shifted up by this many bits makes Montgomery's last round a whole one.
        spare_bits = BITS * self.element_count - self._radix_bits
        self.spare_bits = max(0, spare_bits) if self._radix_bits else 0
        how = f"Montgomery's reduction by 2^{self._radix_bits}"
        self.method = (
            f"Each element is in a lane of its own, as {self.element_count} limbs of {BITS} bits. "
            f"Schoolbook product, then {how if self._radix_bits else reduction.description}."
        )
        self.target, limbs = reduction.target, self.element_count
        self.limb_cycles = 2 / self.target.cpu.rates["product"]  # for both halves of a product
        rows = 2 if isinstance(reduction, PseudoMersenne) else limbs + 1
        self.reduction_cycles = self.limb_cycles * limbs * rows + self.move_cycles(4 * limbs)
        self.reduction_cycles += _DEPTH * self.target.cpu.timings["multiply_add"].latency * limbs

    def move_cycles(self, limbs: int) -> float:
        return _MOVES * limbs / self.target.cpu.rates["shuffle"]

    # Memory.

    def words_at(self, at: Pointer, count: int) -> list[Value]:
        return numbers.load_words(at, self.kind, self.size // 8, count)[: self.reduction.count]

    def load_factor(self, at: Pointer, count: int, raised: int = 0) -> Prepared:
        return numbers.factor_from_words(self.words_at(at, count), self.element_count, raised)

    def load_first(self, at: Pointer, count: int) -> Reduced:
        """Reads the first `count` elements of an array. Further lanes are zero."""
        return numbers.from_words(self.words_at(at, count), self.element_count)

    def store_first(self, at: Pointer, a: Reduced, count: int) -> None:
        numbers.store_words(at, numbers.to_words(a, self.size // 8), count)

    def load(self, at: Pointer) -> Reduced:
        return self.load_first(at, self.width)

    def store(self, at: Pointer, a: Reduced) -> None:
        self.store_first(at, a, self.width)

    def load_splat(self, at: Pointer) -> Reduced:
        words = [(at + 8 * i).load_splat(self.kind, 8) for i in range(self.reduction.count)]
        return numbers.from_words(words, self.element_count)

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        total = self.zero(places[0].offset.builder)
        for lane, place in enumerate(places):
            picks = [self.width + i if i == lane else i for i in range(self.width)]
            total = self.mix(total, self.load_splat(place), picks)
        return total

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        self.store_first(at, self.mix(a, a, [lane] * self.width) if lane else a, 1)

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        return [x.shuffle(picks, 64, y) for x, y in zip(a, b, strict=True)]

    def add_lanes(self, columns: Sequence[Value], period: int = 1) -> list[Value]:
        """Gives each lane the sum of those that are multiples of `period` away, as columns."""
        for level in range(period.bit_length() - 1, self.width.bit_length() - 1):
            picks = [lane ^ (1 << level) for lane in range(self.width)]
            columns = [column + column.shuffle(picks, 64) for column in columns]
        return list(columns)

    def sum_lanes(self, a: Reduced) -> Reduced:
        return self.below_prime(self.add_lanes(a), self.width * (self.prime - 1))

    # Sums.

    def number(self, k: Builder, value: int) -> list[Value]:
        return numbers.constant(k, self.kind, value, max(self.element_count, numbers.length(value)))

    def constant(self, k: Builder, value: int) -> Reduced:
        return self.number(k, value * self.reduction.radix % self.prime)

    def offset(self, k: Builder, products: int, count: int) -> list[Value]:
        """Returns at least `count` columns of so many times p^2, from which to start a sum.

        A term a (p - b) is not negative, but `verify` bounds a p and a b apart. This covers a b.
        """
        value = products * self.prime**2
        return numbers.constant(k, self.kind, value, max(count, numbers.length(value)))

    def below_prime(self, columns: Sequence[Value], bound: int) -> Reduced:
        """Reduces a number up to `bound`, which is below MOST_ESTIMATED times p."""
        k, p = columns[0].builder, self.prime
        count = max(self.element_count, numbers.length(bound))
        columns, modulus = numbers.padded(columns[:count], count), self.number(k, p)
        if bound >= 2 * p:
            cut, factor, shift = quotient_estimate(p)
            (top,) = numbers.split(numbers.normalised(columns), cut, 1)[1]
            quotient = top.mulwide(factor, signed=False) >> shift
            columns = numbers.subtract(columns, [limb * quotient for limb in modulus])
        limbs = numbers.normalised(columns)
        less = numbers.normalised(numbers.subtract(limbs, modulus))
        return self.select(less[-1].sar(63), limbs, less)[: self.element_count]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return self.below_prime(numbers.add(a, b), 2 * self.prime - 2)

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        total = numbers.add(a, self.number(a[0].builder, self.prime))
        return self.below_prime(numbers.subtract(total, b), 2 * self.prime - 1)

    def is_zero(self, a: Reduced) -> Value:
        return reduce(or_, a).eq(0)

    # Products.

    def _few(self, columns: Sequence[Value], terms: int) -> Wide:
        return FewProducts(numbers.padded(columns, self.wide_count), terms)

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self._few(numbers.multiply(a, b), 1)

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.multiply(self.load_factor(a, self.width), self.load_factor(b, self.width))

    def mul_at(self, a: Pointer, b: Pointer, count: int) -> Reduced:
        """If its limbs have room, a is shifted as it is cut, so that every round is a whole one."""
        x, y = self.load_factor(a, count, self.spare_bits), self.load_factor(b, count)
        if not self.spare_bits:
            return self.reduce(self.multiply(x, y))
        columns = self.divided(numbers.multiply(x, y), BITS * self.element_count)
        return self.below_prime(columns, 2 * self.prime - 1)

    def square(self, a: Reduced) -> Wide:
        return self._few(numbers.square(a), 1)

    def widen(self, a: Reduced) -> Wide:
        return self.multiply(a, self.constant(a[0].builder, 1))

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        columns = numbers.add(total, term)
        if (terms := _terms(total) + _terms(term)) <= self.uncarried_terms:
            return FewProducts(columns, terms)
        return numbers.relieved(columns)

    def reduce(self, total: Wide) -> Reduced:
        return self.reduce_number(total, _terms(total) * (self.prime - 1) ** 2)

    def reduce_number(self, columns: Sequence[Value], bound: int) -> Reduced:
        """Returns a number up to `bound`, with no negative column, over the radix modulo p."""
        p, how, columns = self.prime, self.reduction, columns[: numbers.length(bound)]
        if isinstance(how, PseudoMersenne):
            return self._folded(columns, bound, how.bits)
        if bound // how.radix + p < MOST_ESTIMATED * p:
            return self.below_prime(self.divided(columns, self._radix_bits), bound // how.radix + p)
        bits = BITS * numbers.length(bound // p)
        small = self.below_prime(self.divided(columns, bits), (bound >> bits) + p)
        return self.mul(small, self.number(small[0].builder, pow(2, bits, p)))

    def _folded(self, columns: Sequence[Value], bound: int, bits: int) -> Reduced:
        """Replaces a power of two by its residue: at a whole limb if that gains, or at 2^bits."""
        k, p = columns[0].builder, self.prime
        while bound >= 2 * p:
            cut = BITS * self.element_count
            if (bound >> cut) * pow(2, cut, p) + (1 << cut) > bound >> BITS:
                cut = bits
            limbs, residue = numbers.carried(columns, numbers.length(bound)), pow(2, cut, p)
            low, high = numbers.split(limbs, cut, numbers.length(bound >> cut))
            bound = (bound >> cut) * residue + (1 << cut)
            columns = numbers.padded(low, numbers.length(bound))
            for i, limb in enumerate(numbers.constant_factor(k, self.kind, residue)):
                if limb is not None:
                    columns[i:] = numbers.add_row(columns[i:], high, limb)
        return self.below_prime(columns, bound)

    def _quotient(self, lowest: Value) -> Value:
        """Returns the factor of p that clears the lowest column, in its low 52 bits."""
        k, unit = lowest.builder, pow(-self.prime, -1, 1 << BITS)
        if unit == 1:
            return lowest
        return k.const(self.kind, 0).madd52(lowest, k.const(self.kind, self.kind.repeat(unit, 64)))

    def divided(self, columns: Sequence[Value], bits: int) -> list[Value]:
        """Returns the columns of (x + q p) / 2^bits, for the least q that makes that whole."""
        k, (rounds, rest), size = columns[0].builder, divmod(bits, BITS), self.kind.size
        modulus = numbers.constant_factor(k, self.kind, self.prime)
        columns = numbers.padded(columns, ceil_div(bits, BITS) + len(modulus))
        with k.step("clear the low limbs with multiples of p"):
            if len(modulus) <= UNROLLED_LIMBS:
                for _ in range(rounds):
                    lowest, *columns = numbers.add_row(columns, modulus, self._quotient(columns[0]))
                    columns[0] += lowest >> BITS
            else:
                held = numbers.in_scratch("columns", columns)
                for at in k.loop(rounds * size, stride=size):
                    low, following = held + at, held + at + size
                    numbers.add_row_at(low, modulus, self._quotient(low.load(self.kind)))
                    following.store(following.load(self.kind) + (low.load(self.kind) >> BITS))
                columns = (held + rounds * size).load_words(self.kind, len(columns) - rounds)
        if not rest:
            return columns
        with k.step(f"clear {rest} more bits, and shift them out"):
            quotient = numbers.low_bits(self._quotient(columns[0]), rest)
            columns = list(numbers.add_row(columns, modulus, quotient))
            falling = [numbers.low_bits(above, rest) << (BITS - rest) for above in columns[1:]]
            return numbers.add([column >> rest for column in columns], falling)
