"""Products and squares of polynomials over GF(2), in straight-line code.

A factor is a list of *digits*, one register each. Karatsuba's method multiplies sums of digits,
called *points*, and inside a point it multiplies the low words, the high words and their sums.
A point is named by the set of its digits, so one that the recursion meets twice is computed once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from ...ir import Value
from .polynomial import BROAD, Pieces, Shape, add_piece, ones

METHODS = ("karatsuba", "schoolbook")


def _halves(points: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """The lower half, the upper half and their sum."""
    half = (len(points) + 1) // 2
    low, high = list(points[:half]), list(points[half:])
    return low, high, [x ^ y for x, y in zip(low, [*high, 0], strict=False)]


@cache
def _points(digits: int) -> tuple[int, ...]:
    def leaves(points: Sequence[int]) -> list[int]:
        return list(points) if len(points) == 1 else [p for h in _halves(points) for p in leaves(h)]

    return tuple(dict.fromkeys(leaves([1 << i for i in range(digits)])))


def _interpolate(points: Sequence[int], stride: int, leaf: Callable[[int], Pieces]) -> Pieces:
    """(1 + Y)(low + Y high) + Y middle, where Y is half the factor's length."""
    if len(points) == 1:
        return leaf(points[0])
    low, high, middle = (_interpolate(half, stride, leaf) for half in _halves(points))
    y = (len(points) + 1) // 2 * stride
    outer = dict(low)
    for word, value in high.items():
        add_piece(outer, word + y, value)
    result = dict(outer)
    for part in (outer, middle):
        for word, value in part.items():
            add_piece(result, word + y, value)
    return result


def _word_sums(a: Value, b: Value) -> Value:
    """In each 128 bits: the sum of the two words of a, then that of b."""
    words = a.type.bits // 64
    if a is b:
        return a ^ a.shuffle([i ^ 1 for i in range(words)], 64)
    firsts = [(i & ~1) + words * (i & 1) for i in range(words)]
    return a.shuffle(firsts, 64, b) ^ a.shuffle([i + 1 for i in firsts], 64, b)


@dataclass(frozen=True)
class Product:
    """How two factors of `words` words are multiplied."""

    shape: Shape
    words: int
    method: str

    @property
    def digits(self) -> int:
        return -(-self.words // self.shape.words)

    @property
    def points(self) -> tuple[int, ...]:
        karatsuba = self.method == "karatsuba"
        return _points(self.digits) if karatsuba else tuple(1 << i for i in range(self.digits))

    @property
    def _short(self) -> int:
        """The last digit, if its high words are zero."""
        return 1 << self.digits - 1 if self.words % self.shape.words == 1 else 0

    @property
    def _summed(self) -> list[int]:
        """The points whose two words are added."""
        return [p for p in self.points if p != self._short and self.method == "karatsuba"]

    @property
    def prepared_count(self) -> int:
        return len(self.points) + (len(self._summed) + 1) // 2

    def prepare(self, digits: Sequence[Value]) -> list[Value]:
        """The points, then the sums of their words, two in each value."""
        known = {1 << i: digit for i, digit in enumerate(digits)}

        def point(name: int) -> Value:
            if name not in known:
                part = next((p for p in known if p & name == p and p ^ name in known), name & -name)
                known[name] = point(part) ^ point(name ^ part)
            return known[name]

        points, summed = [point(name) for name in self.points], self._summed
        pairs = (summed[i : i + 2] for i in range(0, len(summed), 2))
        return points + [_word_sums(known[pair[0]], known[pair[-1]]) for pair in pairs]

    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Pieces:
        """Of prepared factors."""
        if self.shape != BROAD:
            return self._lanewise(a, b, self.words)
        # Each half of b's registers in turn meets both halves of a's, so the two products that
        # one instruction gives lie side by side.
        pieces = self._lanewise(a, [value.shuffle([0, 0], 128) for value in b], self.words)
        upper = self._lanewise(a, [value.shuffle([1, 1], 128) for value in b], self.words - 2)
        for word, value in upper.items():
            add_piece(pieces, word + 2, value)
        return {word: value for word, value in pieces.items() if word < 2 * self.words - 1}

    def _lanewise(self, a: Sequence[Value], b: Sequence[Value], b_words: int) -> Pieces:
        stride = self.shape.words
        if self.method == "schoolbook":
            pieces: Pieces = {}
            for i in range(self.words):
                for j in range(b_words):
                    if i % stride < 2 and j % stride < 2:
                        add_piece(pieces, i + j, a[i // stride].clmul(b[j // stride], i % 2, j % 2))
            return pieces
        place = {name: i for i, name in enumerate(self.points)}
        sum_place = {name: 2 * len(place) + i for i, name in enumerate(self._summed)}
        empty = 1 << self.digits - 1 if b_words <= (self.digits - 1) * stride else 0

        def word_product(word: int) -> Value:
            return a[word // 2].clmul(b[word // 2], word % 2, word % 2)

        def leaf(name: int) -> Pieces:
            if name == empty:
                return {}
            low = word_product(2 * place[name])
            if name == self._short:
                return {0: low}
            high = word_product(2 * place.get(name & ~self._short, place[name]) + 1)
            return {0: low, 1: word_product(sum_place[name]) ^ low ^ high, 2: high}

        pieces = _interpolate([1 << i for i in range(self.digits)], stride, leaf)
        return {word: value for word, value in pieces.items() if word < 2 * self.words - 1}


def _spread(half: Value) -> Value:
    """The low 32 bits of each word, with a zero after each. The others must be zero."""
    for distance in (16, 8, 4, 2, 1):
        half = (half | half << distance) & half.type.repeat(ones(distance), 2 * distance)
    return half


def square(shape: Shape, digits: Sequence[Value], bits: int, by_clmul: bool) -> Pieces:
    """A square has the same coefficients with zeros between them, so no pieces overlap."""
    pieces: Pieces = {}
    count = shape.kind.bits // 64
    for i, digit in enumerate(digits):
        if by_clmul:
            low, high = (digit.clmul(digit, half, half) for half in (0, 1))
        else:
            first = _spread(digit & digit.type.repeat(ones(32), 64))
            second = _spread(digit >> 32)
            picks = [(j & ~1) + count * (j & 1) for j in range(count)]
            low, high = (first.shuffle([p + half for p in picks], 64, second) for half in (0, 1))
        if shape == BROAD:
            low, high = low.shuffle([0, 2], 128, high), low.shuffle([1, 3], 128, high)
        pieces[2 * i * shape.words], pieces[(2 * i + 1) * shape.words] = low, high
    return {word: value for word, value in pieces.items() if 64 * word < 2 * bits - 1}
