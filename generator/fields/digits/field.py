"""`DigitField` is what the kernels on vectors and matrices need from a small field.

A *word* is full of canonical digits, as memory holds them. A *scalar* is one digit: in every lane
of a vector, or alone in 64 bits. *Lanes* hold one digit each, with room to put off reductions.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...algebra.digit_format import DigitFormat
from ...algebra.integers import ceil_div
from ...ir import V128, V256, Builder, Index, Pointer, Type, Value
from ...targets import Target

Terms = Callable[[Index], list[Value]]
Piece = tuple[Index, int]  # the offset and the length of a word, in bytes


@dataclass(frozen=True)
class DigitField(ABC):
    format: DigitFormat
    target: Target
    word: Type

    @property
    def q(self) -> int:
        return self.format.q

    @property
    def size(self) -> int:
        return self.format.size

    @property
    def layout(self) -> str:
        return f"A digit of GF({self.q}) takes {8 * self.size} bits. Matrices lie row by row."

    def for_rows(self, size: int) -> Self:
        """Returns the same field, with a word that suits rows of `size` bytes."""
        return replace(self, word=V128) if self.word == V256 and size < V256.size else self

    def tiles(self, k: Builder, size: int, most: int) -> Iterator[list[Piece]]:
        """Covers `size` bytes with tiles of about `most` words. The last two words may overlap,
        and are then in one tile: so load a whole tile before storing any of it.
        """
        step = self.word.size
        if size < step:
            yield [(k.index(0), size)]
            return
        words = ceil_div(size, step)
        looped = (words - 2) // most * most if size % step else words // most * most
        for at in k.loop(looped * step, stride=most * step):
            yield [(at + i * step, step) for i in range(most)]
        if looped < words:
            yield [(k.index(min(i * step, size - step)), step) for i in range(looped, words)]

    def constant(self, k: Builder, lanes: Sequence[int], bits: int) -> Value:
        """Repeats `lanes` to fill a word."""
        packed = sum(lane << (bits * i) for i, lane in enumerate(lanes))
        return k.const(self.word, self.word.repeat(packed, bits * len(lanes)))

    # Words.

    @abstractmethod
    def add(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def sub(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def mul(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def scale(self, a: Value, at: Pointer) -> Value:
        """Returns a word times the digit at `at`."""

    @abstractmethod
    def invert(self, a: Value) -> Value:
        """Inverts each digit of a word. 0 gives 0."""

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

    @abstractmethod
    def _scalar_inverse_by_power(self, a: Value) -> Value: ...

    @abstractmethod
    def inverses(self) -> list[int]:
        """Returns the inverse of each digit, with 0 for 0."""

    def is_zero(self, scalar: Value) -> Value:
        return scalar.eq(0, self.lane) if self.word.is_vector else (scalar - 1).sar(63)

    @property
    def has_lookup(self) -> bool:
        return self.size == 1 and self.target.has("lookup", self.word)

    def look_up_inverses(self, a: Value) -> Value:
        """Inverts each byte by a table, which it takes 16 entries at a time."""
        k, table = a.builder, self.inverses() + [0] * (-self.q % 16)
        if self.q <= 16:
            return self.constant(k, table, 8).lookup(a)
        low, high = a & self.word.repeat(15, 8), a & self.word.repeat(0xF0, 8)
        return k.xor_all(
            self.constant(k, table[at : at + 16], 8).lookup(low) & high.eq(at, 8)
            for at in range(0, self.q, 16)
        )

    def scalar_inverse(self, a: Value) -> Value:
        if self.has_lookup:
            return self.look_up_inverses(a)
        if self.size > 1 or not self.word.is_vector:
            return self._scalar_inverse_by_power(a)
        # Each lane compares with another digit, and then all lanes learn the one that matched.
        k, count = a.builder, self.word.bits // self.lane
        table = self.inverses() + [0] * (-self.q % count)
        found = k.xor_all(
            a.eq(self.constant(k, range(at, at + count), self.lane), self.lane)
            & self.constant(k, table[at : at + count], self.lane)
            for at in range(0, self.q, count)
        )
        for bit in range(count.bit_length() - 1):
            found ^= found.shuffle([i ^ (1 << bit) for i in range(count)], self.lane)
        return found
