"""The maps a -> a^(p^(2^k)), which substitute a fixed polynomial for x, and their products.

If the modulus is g(x^t), each power of x goes to a multiple of one power below t, so a column of
the matrix has only deg g entries: one, for a binomial. A matrix that is still too large is cut to
its first columns, and Horner's rule goes over the blocks, as in Brent and Kung's composition.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from math import gcd

from ...algebra.odd_field import OddField, Polynomial, polynomial
from ...ir import Builder, Kernel, Pointer
from ..signatures import unary
from .extension import Extension
from .memory import copy, offsets

_TABLE_BYTES = 32 * 1024
_LEAST_ELEMENTS = 4  # that a table may hold, however large they are


def _stretch(field: OddField) -> int:
    return gcd(field.degree, *(exponent for exponent, _ in field.tail))


def _padded(f: Polynomial, length: int) -> list[int]:
    return [*map(int, f.coeffs()), *[0] * (length - f.length())]


@lru_cache(maxsize=64)
def image(field: OddField, level: int) -> Polynomial:
    """x^(p^(2^level))."""
    if level == 0:
        return field.frobenius_image(1)
    half = image(field, level - 1)
    return half.compose_mod(half, field.modulus_polynomial)


def _columns(field: OddField, level: int, t: int) -> Iterator[tuple[int, list[int]]]:
    """For i = 0, 1, ...: the s and h with which x^i goes to x^s h(x^t)."""
    p, first = field.characteristic, _padded(image(field, level), field.degree)
    shift = next(e for e, c in enumerate(first) if c) % t
    g, factor = polynomial(p, field.modulus[::t]), polynomial(p, first[shift::t])
    s, h = 0, polynomial(p, [1])
    while True:
        yield s, _padded(h, field.degree // t)
        carry, s = divmod(s + shift, t)
        h = (h * factor).left_shift(carry) % g


class Frobenius:
    def __init__(self, extension: Extension) -> None:
        self.extension, self.field, self.ring = extension, extension.field, extension.ring
        self.size = extension.size
        self.gamma, self.conjugates = cache(self._gamma), cache(self._conjugates)

    def _builder(self, name: str, computes: str, **notes: str) -> Builder:
        return Builder(name, f"{computes}, in {self.field}.", layout=self.ring.layout, **notes)

    def _matrix(self, name: str, level: int, count: int, t: int) -> Kernel:
        ring, m, size, wide = self.ring, self.field.degree, self.ring.size, self.ring.wide_size
        computes = f"r = a^(p^{1 << level})" + f" for a of {count} coefficients" * (count < m)
        k = self._builder(name, computes, method=f"A matrix with {m // t} entries a column.")
        r = k.output("r", self.size)
        a = k.input("a", count * size, r)
        columns = [c for c, _ in zip(_columns(self.field, level, t), range(count), strict=False)]
        entries = ring.table(k, name, (c for _, h in columns for c in h), "A matrix, by columns.")
        rows = offsets(k, f"{name}_rows", (s * wide for s, _ in columns), "Where columns start.")
        total = k.scratch("total", m * wide)
        k.clear(total, m * wide, ring.kind)
        for i in k.loop(count):
            top = total + (rows + 4 * i).load_index(4)
            for j in k.loop(m // t):
                entry = entries + (i * (m // t) + j) * size
                k.call(ring.add_product, top + j * t * wide, a + i * size, entry)
        ring.reduce_all(r, total, m)
        return k.finish()

    def _gamma(self, level: int) -> Kernel:
        ring, m, name, t = self.ring, self.field.degree, f"gamma_{level}", _stretch(self.field)
        block = max(_TABLE_BYTES // self.size, _LEAST_ELEMENTS)
        if (1 << level) % m and m // t <= block:
            return self._matrix(name, level, m, t)
        k = self._builder(name, f"r = a^(p^{1 << level})")
        r, a = unary(k, self.size)
        if (1 << level) % m == 0:
            copy(r, a, self.size, ring.kind)
            return k.finish()
        part, step = self._matrix(f"{name}_block", level, block, 1), block * ring.size
        giant = image(self.field, level).pow_mod(block, self.field.modulus_polynomial)
        factor = ring.table(k, f"{name}_step", _padded(giant, m), f"The image of x^{block}.")
        total, term = k.scratch("total", self.size), k.scratch("term", self.size)
        top = (m - 1) // block * step
        with k.step("the highest block"):
            k.clear(total, step, ring.kind)
            copy(total, a + top, self.size - top, ring.kind)
            k.call(part, total, total)
        with k.step("Horner's rule"):
            for at in k.loop(top, stride=step):
                k.call(self.extension.mul, total, total, factor)
                k.call(part, term, a + (top - step - at))
                for i in k.loop(self.size, stride=ring.size):
                    k.call(ring.sum, total + i, total + i, term + i)
        copy(r, total, self.size, ring.kind)
        return k.finish()

    def apply(self, r: Pointer, a: Pointer, times: int) -> None:
        k, times = r.offset.builder, times % self.field.degree
        if not times:
            copy(r, a, self.size, self.ring.kind)
        for level in range(times.bit_length()):
            if (times >> level) & 1:
                k.call(self.gamma(level), r, a)
                a = r

    def _conjugates(self, count: int, level: int = 0) -> Kernel:
        """Itoh and Tsujii's chain, from the lowest bit of `count`, so that every map is a gamma."""
        computes = f"r = the product of a^(p^({1 << level} i)) for i < {count}"
        k = self._builder(f"conjugates_{count}_{level}", computes)
        r, a = unary(k, self.size)
        power, kind, mul = k.scratch("power", self.size), self.ring.kind, self.extension.mul
        copy(power, a, self.size, kind)
        # Until the lowest bit of `count`, r is free.
        moved = k.scratch("moved", self.size) if count.bit_count() > 1 else r
        for bit in range(count.bit_length()):
            if (count >> bit) & 1 and count % (1 << bit):
                k.call(self.gamma(level + bit), r, r)
                k.call(mul, r, r, power)
            elif (count >> bit) & 1:
                copy(r, power, self.size, kind)
            if count >> bit > 1:
                k.call(self.gamma(level + bit), moved, power)
                k.call(mul, power, power, moved)
        return k.finish()
