"""Holds a polynomial over GF(2), of degree at most two in unknown bits, in one integer.

Bit 0 of the integer is the constant term, and each other bit stands for an *atom*: an unknown, the
product of two, or one coefficient of the carry-less product of two unknown words. So a sum is an
XOR, and equal integers are equal functions. Whatever does not fit is UNKNOWN.
"""

from collections.abc import Sequence
from operator import xor
from typing import NamedTuple

from ...algebra.bitmatrix import ones
from ...algebra.integers import round_up

Bits = list[int]
_AS_TEXT = bytes.maketrans(b"\0\1", b"01")


class _Unknown(int):
    """An unknown bit swallows sums, and only a mask of zero removes it."""

    def __xor__(self, other: int) -> int:
        return self

    __rxor__ = __xor__


UNKNOWN: int = _Unknown(2)  # no atom has this bit


def add(xs: Sequence[int], ys: Sequence[int]) -> Bits:
    return list(map(xor, xs, ys))


def as_number(bits: Sequence[int]) -> int:
    """Returns the integer that has these known bits, lowest first."""
    return int(bytes(bits)[::-1].translate(_AS_TEXT), 2)


def has_unknown(bits: Sequence[int]) -> bool:
    return UNKNOWN in bits


class Words(NamedTuple):
    """These words of 64 bits are sums of whole words of atoms, each given by its lowest bit.

    Most of a long product has this form, in which it costs one XOR a word.
    """

    lowest: Sequence[int]


class _Group(NamedTuple):
    start: int
    size: int


class Atoms:
    def __init__(self) -> None:
        self._next = 64
        self._live = 0  # the places, in words of atoms, that are not always zero
        self._lengths: dict[int, int] = {}  # of each word of unknowns, by its first place
        self._starts = 0
        self._groups: dict[int, _Group] = {}  # by the place of each unknown
        self._grids: dict[tuple[_Group, _Group], int] = {}
        self._word_products: dict[tuple[int, int], int] = {}

    @property
    def are_independent(self) -> bool:
        """Tells whether unequal integers are unequal functions too."""
        return not (self._grids and self._word_products)

    def _reserve(self, count: int, alignment: int = 1) -> int:
        start = round_up(self._next, alignment)
        self._next = start + count
        return start

    def fresh(self, count: int, factors: bool = True) -> Bits:
        """Returns a group of unknowns. A product is kept only if each factor is in one group."""
        start = self._reserve(count)
        if factors:
            self._groups.update(dict.fromkeys(range(start, start + count), _Group(start, count)))
        return [1 << place for place in range(start, start + count)]

    def fresh_words(self, count: int) -> Bits:
        """Returns a group of unknowns in whole words, for a factor of carry-less products."""
        start = self._reserve(0, 64)
        bits = self.fresh(count)
        self._reserve(0, 64)
        self._live |= ((1 << count) - 1) << start
        for at in range(0, count, 64):
            self._lengths[start + at] = min(64, count - at)
            self._starts |= 1 << (start + at)
        return bits

    def expand(self, words: Words) -> Bits:
        live = self._live
        return [(lowest << i) & live for lowest in words.lowest for i in range(64)]

    def as_words(self, bits: Bits) -> Words | None:
        """Returns the bits as words, if they are sums of whole words of unknowns."""
        words = Words(bits[::64])
        fits = self.are_factors(words) and self.expand(words) == bits + [0] * (-len(bits) % 64)
        return words if fits else None

    def are_factors(self, words: Words) -> bool:
        return all((lowest & self._starts) == lowest for lowest in words.lowest)

    def word_product(self, xs: Words, ys: Words) -> Words | None:
        """Returns the carry-less product of two factors, unless they have a word in common."""
        total = [0] * (len(xs.lowest) + len(ys.lowest))
        for i, x in enumerate(xs.lowest):
            for at, y in enumerate(ys.lowest, i):
                if x & y:
                    return None
                for first, second in ((p, q) for p in ones(x) for q in ones(y)):
                    pair = min(first, second), max(first, second)
                    length = self._lengths[first] + self._lengths[second] - 1
                    if pair not in self._word_products:
                        self._word_products[pair] = self._reserve(128, 64)
                        self._live |= ((1 << length) - 1) << self._word_products[pair]
                    total[at] ^= 1 << self._word_products[pair]
                    if length > 64:
                        total[at + 1] ^= 1 << (self._word_products[pair] + 64)
        return Words(total)

    def _group(self, x: int) -> _Group | None:
        group = self._groups.get(x.bit_length() - 1)
        return group if group and (x >> group.start) << group.start == x else None

    def grid(self, x: int, y: int) -> tuple[int, int] | None:
        """Returns (s, n) for sums in two groups: unknown i times unknown j is atom s + n i + j."""
        first, second = self._group(x), self._group(y)
        if first is None or second is None or first >= second:
            return None
        row = round_up(second.size, 8)
        if (first, second) not in self._grids:
            self._grids[first, second] = self._reserve(first.size * row)
        return self._grids[first, second], row

    def product(self, x: int, y: int) -> int:
        if x > y:
            x, y = y, x
        if x <= 1:
            return y if x else 0
        if x is UNKNOWN:
            return UNKNOWN
        if x == y:
            return x
        if x & 1:
            return self.product(x ^ 1, y) ^ y
        if y & 1:
            return self.product(x, y ^ 1) ^ x
        grid = self.grid(x, y)
        if grid is None:
            return UNKNOWN
        x, y = (z >> self._groups[z.bit_length() - 1].start for z in (x, y))
        return sum(y << (grid[1] * i) for i in ones(x)) << grid[0]

    def convolution(self, xs: Bits, ys: Bits) -> Bits:
        """Multiplies two polynomials whose coefficients are these."""
        size = len(xs) + len(ys)
        result = [0] * size
        for known, other in ((xs, ys), (ys, xs)):
            if max(known) <= 1:
                for i in (i for i, bit in enumerate(known) if bit):
                    result[i : i + len(other)] = map(xor, result[i : i + len(other)], other)
                return result
        if xs == ys and not has_unknown(xs):  # the cross terms of a square cancel
            result[::2] = xs
            return result
        a, b = self.as_words(xs), self.as_words(ys)
        if a and b and (words := self.word_product(a, b)):
            return self.expand(words)[:size]
        for i, x in enumerate(xs):
            for j, y in enumerate(ys if x else (), i):
                result[j] ^= self.product(x, y)
        return result
