"""GF(16) and GF(256) keep a digit in each byte.

With a byte shuffle, a factor becomes one table of 16 products for each nibble. Without one, it
becomes a mask for each of its bits, and the powers of x are applied once, to the finished sums.

With GFNI a product is one instruction, in the field of AES. That is our GF(256). Two digits of
GF(16) are too short to meet its modulus, so their products are summed unreduced.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.chains import power
from ...ir import V128, Builder, Carried, Pointer, Value
from ...ir.operations import GF256_MODULUS, affine_matrix
from ..protocol import Reduced
from .field import DigitField, Terms

_NO_LOG = 0xE0  # stays above 127, where a lookup gives 0, in any sum of two logarithms


class BinaryDigitField(DigitField):
    algebra: BinaryField

    @property
    def bits(self) -> int:
        return self.algebra.degree

    @property
    def lane(self) -> int:
        return 8

    def holding(self, size: int) -> Self:
        """Returns the same field, with the narrowest vector that holds `size` bytes, if any."""
        bits = min(self.kind.bits, max(8 << (size - 1).bit_length(), V128.bits))
        return type(self)(self.algebra, self.target, self.target.at_most(bits))

    @property
    def has_products(self) -> bool:
        fits = self.q == 16 or self.algebra.modulus == GF256_MODULUS
        return fits and self.target.has("mul_gf256", self.kind, 8)

    @property
    def _has_logs(self) -> bool:
        return self.has_lookup and self.q == 16 and not self.has_products

    @cached_property
    def _powers(self) -> list[int]:
        """Returns the powers of x, which generates the units of GF(16)."""
        powers = [1]
        while len(powers) < 16:
            powers.append(self.algebra.mul(powers[-1], 2))
        return powers

    def _logs(self, k: Builder) -> Value:
        return self.repeated(k, [_NO_LOG, *map(self._powers.index, range(1, 16))], 8)

    def _exp_of_sum(self, a: Value, b: Value) -> Value:
        total = a.add(b, 8)
        return self.repeated(a.builder, self._powers, 8).lookup(total.umin(total.sub(15, 8), 8))

    def _bit_mask(self, a: Value, bit: int) -> Value:
        """Returns a mask of the bytes that have this bit set."""
        if self.kind.is_vector:
            return (a & self.kind.repeat(1 << bit, 8)).eq(1 << bit, 8)
        ones = (a >> bit) & self.kind.repeat(1, 8)
        return (ones << 8) - ones

    def bit_masks(self, a: Value) -> list[Value]:
        """Returns a mask for each bit of a scalar. A vector may have another in each 64 bits."""
        if self.has_lookup:
            bits = self.repeated(a.builder, [1 << bit for bit in range(8)], 8)
            tests, places = (a & bits).eq(bits, 8), range(self.kind.size)
            return [tests.shuffle([(i & ~7) | bit for i in places], 8) for bit in range(self.bits)]
        if self.kind.is_vector:
            return [self._bit_mask(a, bit) for bit in range(self.bits)]
        return [(a << (63 - bit)).sar(63) for bit in range(self.bits)]

    def times_x(self, a: Value) -> Value:
        top, low = self.bits - 1, self.algebra.mul(self.q // 2, 2)
        shifted = (a & self.kind.repeat((1 << top) - 1, 8)) << 1
        return shifted ^ (self._bit_mask(a, top) & self.kind.repeat(low, 8))

    def horner(self, planes: Sequence[Value]) -> Value:
        """Returns the sum of planes[i] x^i."""
        total = planes[-1]
        for plane in reversed(planes[:-1]):
            total = self.times_x(total) ^ plane
        return total

    def nibbles(self, a: Value) -> list[Value]:
        low = self.kind.repeat(15, 8)
        return [a & low, (a >> 4) & low]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    sub = add

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        return list(map(self._product, a, b))

    def _product(self, a: Value, b: Value) -> Value:
        if self.has_products:
            return self.collect([a.mul_gf256(b)])
        if self._has_logs:
            logs = self._logs(a.builder)
            return self._exp_of_sum(logs.lookup(a), logs.lookup(b))
        return self.horner([a & self._bit_mask(b, bit) for bit in range(self.bits)])

    def scale(self, a: Value, at: Pointer) -> Value:
        return self.collect(self.terms(self.factors(at, 1), [a]))

    @property
    def parts(self) -> int:
        return 1 if self.has_lookup else self.bits

    def factors(self, at: Pointer, count: int) -> list[Value]:
        k, digit = at.offset.builder, self.scalar(at, None)
        if self.has_products:
            return [digit]
        if self._has_logs:
            return [self._exp_of_sum(self._logs(k).lookup(digit), self._logs(k))]
        masks = self.bit_masks(digit)
        if not self.has_lookup:
            return masks
        return [
            k.xor_all(
                mask & self.repeated(k, [self.algebra.mul(1 << bit, i << at) for i in range(16)], 8)
                for bit, mask in enumerate(masks)
            )
            for at in (0, 4)
        ]

    def terms(self, factors: Sequence[Value], rows: Sequence[Value]) -> list[Value]:
        if self.has_products:
            return [rows[0].mul_gf256(factors[0])]
        if not self.has_lookup:
            return [mask & rows[0] for mask in factors]
        picks = rows if self.q == 16 else self.nibbles(rows[0])
        return [rows[0].builder.xor_all(map(Value.lookup, factors, picks))]

    def accumulate(
        self, k: Builder, count: int, terms: Terms, first: list[Value], products: int
    ) -> list[Value]:
        sums = Carried(first)
        for i in k.loop(count, sums):
            sums.values = self.add(sums.values, terms(i))
        return sums.values

    def collect(self, parts: Sequence[Value]) -> Value:
        if self.has_products and self.q == 16:
            images = [self.algebra.reduce(1 << i) for i in range(8)]
            return parts[0].affine(affine_matrix(bitmatrix.transpose(images, self.bits)))
        return self.horner(parts)

    def headroom(self, updates: int) -> int | None:
        return None

    def scalar(self, at: Pointer, bound: int | None) -> Value:
        return (at.load_splat if self.kind.is_vector else at.load)(self.kind, 1)

    def reduced(self, lanes: Value, bound: int | None) -> Value:
        return lanes

    def pivot_row(self, a: Value, b: Value, factor: Value, bound: int | None) -> list[Value]:
        if self.has_products:
            return [self._product(a ^ b, factor)]
        if self._has_logs:
            row = self._product(a ^ b, factor)
            return [row, self._logs(a.builder).lookup(row)]
        multiples = [self.horner([mask & (a ^ b) for mask in self.bit_masks(factor)])]
        while len(multiples) < self.bits:
            multiples.append(self.times_x(multiples[-1]))
        return multiples

    def update(
        self, lanes: Value, factor: Value, pivot: Sequence[Value], bound: int | None
    ) -> Value:
        k = lanes.builder
        if self.has_products:
            return lanes ^ self._product(factor, pivot[0])
        if self._has_logs:
            return lanes ^ self._exp_of_sum(self._logs(k).lookup(factor), pivot[1])
        return lanes ^ k.xor_all(map(Value.__and__, self.bit_masks(factor), pivot))

    def scalar_inverse(self, a: Value) -> Value:
        if self.has_products and self.q > 16:
            return power(a, self.q - 2, Value.mul_gf256)
        return super().scalar_inverse(a)

    def inverses(self) -> list[int]:
        return [0, *map(self.algebra.inv, range(1, self.q))]
