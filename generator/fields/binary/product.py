"""Products of polynomials over GF(2), in straight-line code.

A factor is a list of *digits*, one register each. Karatsuba's method multiplies sums of digits,
called *points*, and inside a point it multiplies the low words, the high words and their sums.
A point is named by the set of its digits, so one that the recursion meets twice is computed once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ...algebra.integers import ceil_div
from ...ir import V256, Pointer, Value
from .polynomial import BROAD, Pieces, RegisterShape, add_piece, even_pieces

METHODS = ("karatsuba", "schoolbook")

# Where a factor has word 0 or 1 of a point, or their _SUM: in which value, and which half of it.
_Words = Callable[[int, int], tuple[Value, int]]
_SUM = 2


def _halves(points: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """Returns the lower half, the upper half and their sum."""
    half = ceil_div(len(points), 2)
    low, high = list(points[:half]), list(points[half:])
    return low, high, [x ^ y for x, y in zip(low, [*high, 0], strict=False)]


@cache
def _points(digits: int) -> tuple[int, ...]:
    def leaves(points: Sequence[int]) -> list[int]:
        return list(points) if len(points) == 1 else [p for h in _halves(points) for p in leaves(h)]

    return tuple(dict.fromkeys(leaves([1 << i for i in range(digits)])))


def _interpolate(points: Sequence[int], stride: int, leaf: Callable[[int], Pieces]) -> Pieces:
    """Returns (1 + Y)(low + Y high) + Y middle, where Y is half the factor's length."""
    if len(points) == 1:
        return leaf(points[0])
    low, high, middle = (_interpolate(half, stride, leaf) for half in _halves(points))
    y = ceil_div(len(points), 2) * stride
    outer = dict(low)
    for word, value in high.items():
        add_piece(outer, word + y, value)
    result = dict(outer)
    for part in (outer, middle):
        for word, value in part.items():
            add_piece(result, word + y, value)
    return result


def _word_sums(a: Value, b: Value) -> Value:
    """Returns, in each 128 bits, the sum of the two words of a and then that of b."""
    words = a.type.bits // 64
    if a is b:
        return a ^ a.shuffle([i ^ 1 for i in range(words)], 64)
    firsts = [(i & ~1) + words * (i & 1) for i in range(words)]
    return a.shuffle(firsts, 64, b) ^ a.shuffle([i + 1 for i in firsts], 64, b)


@dataclass(frozen=True)
class CarrylessProduct:
    """How two factors of `words` words are multiplied."""

    shape: RegisterShape
    words: int
    method: str

    @property
    def digits(self) -> int:
        return ceil_div(self.words, self.shape.words)

    @property
    def points(self) -> tuple[int, ...]:
        karatsuba = self.method == "karatsuba"
        return _points(self.digits) if karatsuba else tuple(1 << i for i in range(self.digits))

    @property
    def _short(self) -> int:
        """The last digit, if its high words are zero."""
        return 1 << (self.digits - 1) if self.words % self.shape.words == 1 else 0

    @property
    def _summed(self) -> list[int]:
        """The points whose two words are added."""
        return [p for p in self.points if p != self._short and self.method == "karatsuba"]

    @property
    def prepared_count(self) -> int:
        return len(self.points) + ceil_div(len(self._summed), 2)

    def _evaluator(self, digit: Callable[[int], Value]) -> Callable[[int], Value]:
        """Computes each point when it is first needed, from two others if it can."""
        known: dict[int, Value] = {}

        def point(name: int) -> Value:
            if name not in known and name.bit_count() == 1:
                known[name] = digit(name.bit_length() - 1)
            elif name not in known:
                part = next(
                    (p for p in known if (p & name) == p and (p ^ name) in known), name & -name
                )
                known[name] = point(part) ^ point(name ^ part)
            return known[name]

        return point

    def prepare(self, digits: Sequence[Value]) -> list[Value]:
        """Returns the points, then the sums of their words, two in each value."""
        point, summed = self._evaluator(digits.__getitem__), self._summed
        pairs = (summed[i : i + 2] for i in range(0, len(summed), 2))
        return [*map(point, self.points), *(_word_sums(point(p[0]), point(p[-1])) for p in pairs)]

    def _words_of(self, prepared: Sequence[Value]) -> _Words:
        def word(name: int, which: int) -> tuple[Value, int]:
            if which != _SUM:
                return prepared[self.points.index(name)], which
            place = self._summed.index(name)
            return prepared[len(self.points) + place // 2], place % 2

        return word

    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Pieces:
        """Multiplies prepared factors."""

        def half(side: int) -> _Words:
            def word(name: int, which: int) -> tuple[Value, int]:
                value, place = self._words_of(b)(name, which)
                return value.shuffle([side, side], 128), place

            return word

        parts = [half(0), half(1)] if self.shape == BROAD else [self._words_of(b)]
        return self._combine(self._words_of(a), parts)

    def multiply_at(self, a: Pointer, b: Pointer) -> Pieces:
        """Multiplies factors in memory, which are padded to units of 128 bits."""
        size, k = 16 * ceil_div(self.words, 2), b.offset.builder
        if self.shape == BROAD and self.method == "karatsuba" and self._short > 1:
            return self._bordered(a, b)
        factor = self.prepare(self.shape.load(a, size))
        if self.shape != BROAD:
            return self.multiply(factor, self.prepare(self.shape.load(b, size)))

        def half(side: int) -> _Words:
            def splat(digit: int, start: int = 0) -> Value:
                at = 32 * digit + 16 * side + start
                return (b + at).load_splat(V256, 16 - start) if at < size else k.const(V256, 0)

            point = self._evaluator(splat)

            def word(name: int, which: int) -> tuple[Value, int]:
                """Each sum comes from its own point, so that none waits in a register."""
                value = point(name)
                if which != _SUM:
                    return value, which
                if name.bit_count() > 1:
                    return _word_sums(value, value), 0
                return value ^ splat(name.bit_length() - 1, 8), 0

            return word

        return self._combine(self._words_of(factor), [half(0), half(1)])

    def _bordered(self, a: Pointer, b: Pointer) -> Pieces:
        """A last digit of one word would cost whole points, so it meets each other word alone."""
        inner = self.words - 1
        x, y = ((factor + 8 * inner).load_splat(V256, 8) for factor in (a, b))
        border = {2 * inner: (a + 8 * inner).load(V256, 16).clmul(y, 0, 0)}
        for word in reversed(range(inner)):
            for factor, top in ((a, y), (b, x)) if word % 4 < 2 else ():
                digit = (factor + 32 * (word // 4)).load(V256)
                add_piece(border, inner + word, digit.clmul(top, word % 2, 0))
        border = even_pieces(border)
        pieces = replace(self, words=inner).multiply_at(a, b)
        for word, value in border.items():
            add_piece(pieces, word, value)
        return pieces

    def _combine(self, a: _Words, parts: Sequence[_Words]) -> Pieces:
        """b comes as one part for each 128 bits of a digit.

        In broad registers each part meets both halves of a digit of a, so the two products that
        one instruction gives lie side by side.
        """
        stride, last = self.shape.words, 1 << (self.digits - 1)

        @cache
        def product(name: int, which: int, part: int, b_name: int, b_which: int) -> Value:
            (x, x_half), (y, y_half) = a(name, which), parts[part](b_name, b_which)
            return x.clmul(y, x_half, y_half)

        def leaf(name: int) -> Pieces:
            pieces: Pieces = {}
            upper = name & ~self._short if (name & ~self._short) in self.points else name
            for part in range(len(parts)):
                if name == last and (self.digits - 1) * stride + 2 * part >= self.words:
                    continue
                low = product(name, 0, part, name, 0)
                add_piece(pieces, 2 * part, low)
                if name != self._short:
                    pieces[2 * part + 2] = high = product(upper, 1, part, upper, 1)
                    pieces[2 * part + 1] = product(name, _SUM, part, name, _SUM) ^ (low ^ high)
            # Five pieces for each point would overflow the registers.
            return even_pieces(pieces) if self.shape == BROAD else pieces

        pieces: Pieces = {}
        if self.method == "karatsuba":
            pieces = _interpolate([1 << i for i in range(self.digits)], stride, leaf)
        else:
            for i in (i for i in range(self.words) if i % stride < 2):
                for j in range(self.words):
                    term = product(
                        1 << (i // stride), i % 2, j % stride // 2, 1 << (j // stride), j % 2
                    )
                    add_piece(pieces, i + j, term)
            pieces = even_pieces(pieces) if self.shape == BROAD else pieces
        return {word: value for word, value in pieces.items() if word < 2 * self.words - 1}
