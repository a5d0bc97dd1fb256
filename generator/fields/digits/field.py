"""`DigitField` is what the kernels on vectors and matrices need from a small field.

A *word* is full of canonical digits, as memory holds them. A *scalar* is one digit: in every lane
of a vector, or alone in 64 bits. *Lanes* hold one digit each, with room to put off reductions.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from ...algebra.digit_format import DigitFormat
from ...algebra.integers import ceil_div
from ...ir import V128, Builder, Index, Pointer, Type, Value
from ...targets import Target
from ..protocol import Algebra, BasicArithmetic, Reduced

Terms = Callable[[Index], list[Value]]
Piece = tuple[Index, int]  # the offset and the length of a word, in bytes

_FEWEST_WIDEST_WORDS = 4


class DigitField(BasicArithmetic):
    """The protocol's `add`, `sub` and `mul` take any number of words here."""

    def __init__(self, algebra: Algebra, target: Target, kind: Type) -> None:
        self.algebra, self.target, self.kind = algebra, target, kind
        self.q, self.format = algebra.order, DigitFormat(algebra.order)
        self.size = self.format.size
        self.width = kind.size // self.size

    @property
    def layout(self) -> str:
        return f"A digit of GF({self.q}) takes {8 * self.size} bits. Matrices lie row by row."

    def for_rows(self, size: int) -> Self:
        """Returns the same field, with no vector wider than it needs for rows of `size` bytes.

        Work on a short row mostly waits, and the widest vectors wait longest. So it is done as on
        the target that this one borrows from.
        """
        target = self.target
        if target.borrows_from and size < _FEWEST_WIDEST_WORDS * target.widest.size:
            lender = target.borrows_from[-1]
            target = lender if lender.widest.bits < target.widest.bits else target
        bits = min(self.kind.bits, max(8 * size, V128.bits))
        return type(self)(self.algebra, target, target.at_most(bits))

    def tiles(self, k: Builder, size: int, most: int) -> Iterator[list[Piece]]:
        """Covers `size` bytes with tiles of about `most` words. The last two words may overlap,
        and are then in one tile: so load a whole tile before storing any of it.
        """
        step = self.kind.size
        if size < step:
            yield [(k.index(0), size)]
            return
        words = ceil_div(size, step)
        looped = (words - 2) // most * most if size % step else words // most * most
        for at in k.loop(looped * step, stride=most * step):
            yield [(at + i * step, step) for i in range(most)]
        if looped < words:
            yield [(k.index(min(i * step, size - step)), step) for i in range(looped, words)]

    def repeated(self, k: Builder, lanes: Sequence[int], bits: int) -> Value:
        """Repeats `lanes` to fill a word."""
        packed = sum(lane << (bits * i) for i, lane in enumerate(lanes))
        return k.const(self.kind, self.kind.repeat(packed, bits * len(lanes)))

    # Words.

    def load(self, at: Pointer) -> Reduced:
        return [at.load(self.kind)]

    def store(self, at: Pointer, a: Reduced) -> None:
        at.store_words(a)

    def constant(self, k: Builder, value: int) -> Reduced:
        return [self.repeated(k, [value], 8 * self.size)]

    def is_zero(self, a: Reduced) -> Value:
        return a[0].eq(0, 8 * self.size)

    @abstractmethod
    def scale(self, a: Value, at: Pointer) -> Value:
        """Returns a word times the digit at `at`."""

    # Sums of rows, each times a digit. A word of the result grows in `parts` partial sums.

    @property
    @abstractmethod
    def parts(self) -> int: ...

    @property
    def rows_at_once(self) -> int:
        return 1

    @abstractmethod
    def factors(self, at: Pointer, count: int) -> list[Value]:
        """Returns what `terms` needs of the `count` digits at `at`, at most `rows_at_once`."""

    @abstractmethod
    def terms(self, factors: Sequence[Value], rows: Sequence[Value]) -> list[Value]:
        """Returns what one word of each of these rows adds to the partial sums."""

    @abstractmethod
    def accumulate(
        self, k: Builder, count: int, terms: Terms, first: list[Value], products: int
    ) -> list[Value]:
        """Returns `first` plus terms(i) for i < count. A term has at most `products` products."""

    @abstractmethod
    def collect(self, parts: Sequence[Value]) -> Value:
        """Returns the word that partial sums stand for."""

    # Lanes and scalars, for elimination.

    @property
    @abstractmethod
    def lane(self) -> int:
        """Returns the width of a lane in bits."""

    @abstractmethod
    def headroom(self, updates: int) -> int | None:
        """Returns the bound of a lane after so many updates, or None if they must reduce it."""

    @abstractmethod
    def scalar(self, at: Pointer, bound: int | None) -> Value:
        """Returns the lane at `at`, reduced. Here and below, `bound` comes from `headroom`."""

    def factor(self, at: Pointer, bound: int | None) -> Value:
        """Returns the lane at `at`, reduced only as far as `update` needs."""
        return self.scalar(at, bound)

    @abstractmethod
    def reduced(self, lanes: Value, bound: int | None) -> Value: ...

    @abstractmethod
    def pivot_row(self, a: Value, b: Value, factor: Value, bound: int | None) -> list[Value]:
        """Returns (a + b) * factor as lanes, and then whatever else `update` needs of that."""

    @abstractmethod
    def update(
        self, lanes: Value, factor: Value, pivot: Sequence[Value], bound: int | None
    ) -> Value:
        """Returns lanes - factor * pivot."""

    def _scalar_inverse_by_power(self, a: Value) -> Value:
        return self.inverse([a])[0]

    @abstractmethod
    def inverses(self) -> list[int]:
        """Returns the inverse of each digit, with 0 for 0."""

    def scalar_is_zero(self, scalar: Value) -> Value:
        return scalar.eq(0, self.lane) if self.kind.is_vector else (scalar - 1).sar(63)

    @property
    def has_lookup(self) -> bool:
        return self.size == 1 and self.target.has("lookup", self.kind)

    def _look_up_inverses(self, a: Value) -> Value:
        """Inverts each byte by a table, which it takes 16 entries at a time."""
        k, table = a.builder, self.inverses() + [0] * (-self.q % 16)
        if self.q <= 16:
            return self.repeated(k, table, 8).lookup(a)
        low, high = a & self.kind.repeat(15, 8), a & self.kind.repeat(0xF0, 8)
        return k.xor_all(
            self.repeated(k, table[at : at + 16], 8).lookup(low) & high.eq(at, 8)
            for at in range(0, self.q, 16)
        )

    def scalar_inverse(self, a: Value) -> Value:
        if self.has_lookup:
            return self._look_up_inverses(a)
        if self.size > 1 or not self.kind.is_vector:
            return self._scalar_inverse_by_power(a)
        # Each lane compares with another digit, and then all lanes learn the one that matched.
        k, count = a.builder, self.kind.bits // self.lane
        table = self.inverses() + [0] * (-self.q % count)
        found = k.xor_all(
            a.eq(self.repeated(k, range(at, at + count), self.lane), self.lane)
            & self.repeated(k, table[at : at + count], self.lane)
            for at in range(0, self.q, count)
        )
        for bit in range(count.bit_length() - 1):
            found ^= found.shuffle([i ^ (1 << bit) for i in range(count)], self.lane)
        return found
