"""Polynomials over GF(2) in registers, which know the coefficients that cannot be 1.

That knowledge drops every shift, mask and product that could only give zero, so a reduction can
be written as its formula and still come out as short as one fitted to the modulus by hand.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...algebra import gf2x
from ...algebra.integers import ceil_div
from ...ir import V128, V256, Builder, Pointer, Type, Value
from ..memory import Span

# Carry-less products by the word at which they start. Neighbours overlap by half of each 128 bits.
Pieces = dict[int, Value]


def low_bits(bits: int) -> int:
    """Returns the number whose lowest `bits` bits are set."""
    return (1 << bits) - 1


class RegisterShape(NamedTuple):
    """A register of type `kind` holds `bits` coefficients of each of `width` polynomials."""

    kind: Type
    bits: int

    @property
    def width(self) -> int:
        return self.kind.bits // self.bits

    @property
    def words(self) -> int:
        return self.bits // 64

    def registers(self, bits: int) -> int:
        return ceil_div(bits, self.bits)

    def const(self, k: Builder, value: int) -> Value:
        return k.const(self.kind, self.kind.repeat(value, self.bits))

    def load(self, at: Pointer, size: int) -> list[Value]:
        """Reads `size` bytes of one polynomial."""
        return Span(size, self.kind).load(at)

    def store(self, at: Pointer, values: Sequence[Value], size: int) -> None:
        """Cuts `values` off at `size` bytes, or pads them with zeros."""
        zeros = [at.offset.builder.const(self.kind, 0)] * ceil_div(size, self.kind.size)
        Span(size, self.kind).store(at, [*values, *zeros])


NARROW, BROAD = RegisterShape(V128, 128), RegisterShape(V256, 256)


def plus(a: Value | None, b: Value | None) -> Value | None:
    """Returns the sum, where None is zero."""
    return b if a is None else a if b is None else a ^ b


def add_piece(pieces: Pieces, word: int, value: Value) -> None:
    pieces[word] = pieces[word] ^ value if word in pieces else value


def _funnel(low: Value | None, high: Value | None, start: int, size: int) -> Value | None:
    """Returns, in each `size` bytes, those from `start` on of `low` followed by `high`."""
    first = high if low is None else low
    if first is None:
        return None
    total = first.type.size
    bases = -1 if low is None else 0, -1 if high is None else 0 if low is None else total
    picks = []
    for i in range(total):
        side, byte = divmod(i % size + start, size)
        picks.append(-1 if bases[side] < 0 else bases[side] + i - i % size + byte)
    return first.shuffle(picks, 8, None if low is None else high)


def even_pieces(pieces: Mapping[int, Value]) -> Pieces:
    """Returns the same sum, with each piece at an odd word shared among its neighbours."""
    sums = {
        word: plus(pieces.get(word), _funnel(pieces.get(word - 1), pieces.get(word + 1), 8, 16))
        for word in range(0, max(pieces, default=0) + 2, 2)
    }
    return {word: value for word, value in sums.items() if value is not None}


@dataclass(frozen=True)
class BitPolynomial:
    """Bit i of `support` is clear if the coefficient of x^i is certainly 0.

    `between`, if given, holds the same coefficients in broad registers that start 128 bits later.
    Made from the same pieces, they do not wait for a second shuffle across the halves.
    `pieces`, if given, are those of which the registers are the sum.
    """

    k: Builder
    shape: RegisterShape
    registers: Sequence[Value | None]
    support: int
    between: Sequence[Value | None] = ()
    pieces: Mapping[int, Value] | None = None

    @staticmethod
    def constant(k: Builder, shape: RegisterShape, value: int) -> BitPolynomial:
        starts = range(0, value.bit_length(), shape.bits)
        return BitPolynomial(k, shape, [shape.const(k, value >> at) for at in starts], value)

    @staticmethod
    def of_pieces(
        k: Builder, shape: RegisterShape, pieces: Mapping[int, Value], bits: int
    ) -> BitPolynomial:
        """Returns the sum of the pieces, which is known to have at most `bits` coefficients."""
        even, starts = even_pieces(pieces), range(0, ceil_div(bits, 64), 2)
        if shape != BROAD:
            registers = [even.get(word) for word in starts]
            return BitPolynomial(k, shape, registers, low_bits(bits), pieces=pieces)
        sums = [
            plus(even.get(word), _funnel(even.get(word - 2), even.get(word + 2), 16, 32))
            for word in starts
        ]
        return BitPolynomial(k, shape, sums[::2], low_bits(bits), sums[1::2])

    @property
    def bits(self) -> int:
        return self.support.bit_length()

    def values(self, bits: int) -> list[Value]:
        """Returns the registers for that many coefficients."""
        found = (self.window(at) for at in range(0, bits, self.shape.bits))
        return [self.shape.const(self.k, 0) if value is None else value for value in found]

    def _support_from(self, at: int) -> int:
        return (self.support >> at if at >= 0 else self.support << -at) & low_bits(self.shape.bits)

    def window(self, at: int) -> Value | None:
        """Returns a register of the coefficients from x^at on, where `at` may be negative."""
        support, bits = self._support_from(at), self.shape.bits
        if not support:
            return None
        if at % bits == 0:
            return self.registers[at // bits]
        if at % 128 == 0 and at > 0 and self.between:
            return self.between[at // bits]
        if at % 128 == 0:
            return _funnel(self.window(at - 128), self.window(at + 128), 16, 32)
        by_bytes = at % 8 == 0 and (at % 64 == 0 or self._straddles(at, 64) == (True, True))
        unit = 128 if by_bytes else 64
        offset = at % unit
        from_low, from_high = self._straddles(at, unit)
        low = self.window(at - offset) if from_low else None
        high = self.window(at - offset + unit) if from_high else None
        if by_bytes:
            return _funnel(low, high, offset // 8, 16)
        if high is None:
            return None if low is None else low >> offset
        if low is None:
            return high + high if offset == 63 else high << (64 - offset)  # more units can add
        return low.funnel(high, offset)

    def _straddles(self, at: int, unit: int) -> tuple[bool, bool]:
        """Tells whether a window takes from the aligned units below it, and from those above."""
        support, lower = self._support_from(at), V256.repeat(low_bits(unit - at % unit), unit)
        return bool(support & lower), bool(support & ~lower)

    def __xor__(self, other: BitPolynomial) -> BitPolynomial:
        support = self.support | other.support
        starts = range(0, support.bit_length(), self.shape.bits)
        sums = [plus(self.window(at), other.window(at)) for at in starts]
        return BitPolynomial(self.k, self.shape, sums, support)

    def __rshift__(self, count: int) -> BitPolynomial:
        support = self.support >> count if count >= 0 else self.support << -count
        starts = range(0, support.bit_length(), self.shape.bits)
        return BitPolynomial(
            self.k, self.shape, [self.window(count + at) for at in starts], support
        )

    def __lshift__(self, count: int) -> BitPolynomial:
        return self >> -count

    def below(self, bits: int) -> BitPolynomial:
        """Returns the remainder by x^bits."""
        registers = [self.window(at) for at in range(0, bits, self.shape.bits)]
        kept = bits % self.shape.bits
        if kept and registers[-1] is not None and self._support_from(bits - kept) >> kept:
            registers[-1] &= self.shape.const(self.k, low_bits(kept))
        return BitPolynomial(self.k, self.shape, registers, self.support & low_bits(bits))

    def from_bit(self, start: int) -> BitPolynomial:
        """Returns the polynomial without its terms below x^start."""
        support = (self.support >> start) << start

        def cut(values: Sequence[Value | None], first: int) -> list[Value | None]:
            places = range(first, first + len(values) * self.shape.bits, self.shape.bits)
            return [
                value & self.shape.const(self.k, low_bits(self.shape.bits) ^ low_bits(start - at))
                if value is not None and 0 < start - at < self.shape.bits
                else value
                for at, value in zip(places, values, strict=True)
            ]

        return BitPolynomial(
            self.k, self.shape, cut(self.registers, 0), support, cut(self.between, 128)
        )

    def times_words(self, constant: int) -> BitPolynomial:
        """Multiplies by a constant, with one carry-less product for each pair of nonzero words."""
        pieces: Pieces = {}
        low_words = V256.repeat(low_bits(64), 128)
        for at in range(0, constant.bit_length(), 64):
            word = (constant >> at) & low_bits(64)
            factor = self.k.const(self.shape.kind, self.shape.kind.repeat(word, 64))
            for start in range(0, self.bits if word else 0, self.shape.bits):
                register = self.window(start)
                for half in (0, 1):
                    if (
                        register is not None
                        and (self._support_from(start) >> (64 * half)) & low_words
                    ):
                        add_piece(
                            pieces, (at + start) // 64 + half, register.clmul(factor, half, 0)
                        )
        bits = self.bits + gf2x.degree(constant) if pieces else 0
        return BitPolynomial.of_pieces(self.k, self.shape, pieces, bits)
