"""Products of polynomials over GF(p), with unreduced coefficients: Karatsuba's method on a leaf.

A product of two factors of `length` coefficients has 2 length of them, the last being 0. Every
kernel is (r, a, b, work), with no two overlapping; the outermost caller owns and wipes the work.
A product's *squaring* has the same kernels for a b that equals a.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Self

from ...algebra.integers import ceil_div
from ...algorithms.long_products import Karatsuba
from ...ir import Builder, Index, Kernel, Pointer
from .coefficients import PrimeField

Pairs = Sequence[tuple[Pointer, Pointer]]  # the factors of a sum of products


class ExtensionProduct(ABC):
    name: str  # as in [tuning]
    description: str
    squares = False

    def __init__(self, ring: PrimeField) -> None:
        self.ring = ring
        self._call_cycles = ring.target.cpu.dependent_call_cycles
        self._kernels = cache(self._kernel)

    def kernel(self, length: int) -> Kernel:
        return self._kernels(length)

    def squaring(self) -> Self:
        """Returns this object itself if it has no faster way to square."""
        return self

    def _for_squares(self) -> Self:
        twin = copy(self)
        twin.squares, twin._kernels = True, cache(twin._kernel)
        return twin

    def builder(self, name: str, what: str, **notes: str) -> Builder:
        if self.squares:
            return Builder(f"square_{name}", f"r = a^2 {what}; b equals a.", **notes)
        return Builder(name, f"r = a * b {what}.", **notes)

    @abstractmethod
    def price(self, length: int) -> float: ...

    def work_size(self, length: int) -> int:
        return 0

    @abstractmethod
    def _kernel(self, length: int) -> Kernel: ...

    def _start(
        self, name: str, length: int, method: str
    ) -> tuple[Builder, Pointer, Pointer, Pointer, Pointer]:
        ring = self.ring
        what = f"for polynomials of {length} coefficients over GF(p), not reduced"
        k = self.builder(f"{name}_{length}", what, layout=ring.layout, method=method)
        r = k.output("r", 2 * length * ring.wide_size)
        a, b = (k.input(factor, length * ring.size) for factor in "ab")
        return k, r, a, b, k.output("work", self.work_size(length))


class Schoolbook(ExtensionProduct):
    name, description = "schoolbook", "the schoolbook method"

    def price(self, length: int) -> float:
        prices = self.ring.prices
        return length**2 * prices.product + (length - 1) ** 2 * prices.wide_sum + self._call_cycles

    def squaring(self) -> Self:
        return self._for_squares()

    def _term(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        if self.ring.inline_products:
            self.ring.multiply_wide(r, a, b, add)
        else:
            r.offset.builder.call(self.ring.add_product if add else self.ring.product, r, a, b)

    def _square(self, length: int) -> Kernel:
        k, r, a, _, _ = self._start(self.name, length, "Each pair of coefficients once, doubled.")
        ring, size, wide = self.ring, self.ring.size, self.ring.wide_size
        for i in k.loop(length):
            k.call(ring.square, r + 2 * i * wide, a + i * size)
            k.clear(r + (2 * i + 1) * wide, wide, ring.kind)
        if length == 1:
            return k.finish()
        pairs, total = k.scratch("pairs", wide), r + wide
        for place in k.loop(2 * length - 3):
            first = Index.of((place < length - 1).select(0, place + 2 - length).value())
            x, y = a + first * size, a + (place + 1 - first) * size
            self._term(pairs, x, y, add=False)
            further = (place >> 1) - first if length > 3 else 0
            for i in k.loop(further, expected=length / 4):
                self._term(pairs, x + (i + 1) * size, y + (i + 1) * -size, add=True)
            ring.add_wide(total + place * wide, [(1, pairs), (1, pairs)])
        return k.finish()

    def _kernel(self, length: int) -> Kernel:
        if self.squares:
            return self._square(length)
        k, r, a, b, _ = self._start(self.name, length, "Every pair of coefficients.")
        ring, size, wide, term = self.ring, self.ring.size, self.ring.wide_size, self._term
        for j in k.loop(length):
            term(r + j * wide, a, b + j * size, add=False)
        for i in k.loop(length - 1):
            x = a + (i + 1) * size
            for j in k.loop(length - 1):
                term(r + (i + j + 1) * wide, x, b + j * size, add=True)
            term(r + (i + length) * wide, x, b + (length - 1) * size, add=False)
        k.clear(r + (2 * length - 1) * wide, wide, ring.kind)
        return k.finish()


def halvings(length: int, longest: int) -> int:
    return (ceil_div(length, longest) - 1).bit_length()


class KaratsubaProduct(ExtensionProduct, Karatsuba):
    """Halves the factors until they have at most `longest` coefficients."""

    def __init__(self, leaf: ExtensionProduct, longest: int) -> None:
        super().__init__(leaf.ring)
        self.leaf, self.longest = leaf, longest
        self.unit, self.wide_unit = self.ring.size, self.ring.wide_size
        self.name = "karatsuba" if leaf.name == Schoolbook.name else leaf.name
        self.description = (
            f"Karatsuba's method down to {longest} coefficients, then {leaf.description}"
        )
        self._prices: dict[int, float] = {}

    def price(self, length: int) -> float:
        if self.is_leaf(length):
            return self.leaf.price(length)
        if length not in self._prices:
            half, prices = ceil_div(length, 2), self.ring.prices
            sums = 2 * half * prices.factor_sum + 3 * (2 * half - 1) * prices.wide_sum
            products = 2 * self.price(half) + self.price(length - half)
            self._prices[length] = products + sums + 3 * self._call_cycles
        return self._prices[length]

    def squaring(self) -> Self:
        twin = self._for_squares()
        twin.leaf = self.leaf.squaring()
        return self if twin.leaf is self.leaf else twin

    def is_leaf(self, length: int) -> bool:
        return length <= self.longest

    def work_size(self, length: int) -> int:
        return Karatsuba.work_size(self, length)

    def leaf_work_size(self, length: int) -> int:
        return self.leaf.work_size(length)

    def _kernel(self, length: int) -> Kernel:
        if self.is_leaf(length):
            return self.leaf.kernel(length)
        k, r, a, b, work = self._start("karatsuba", length, "Three products of half the length.")
        self.split(r, a, b, work, length)
        return k.finish()

    def _add_halves(self, sums: Pointer, a: Pointer, b: Pointer, low: int, high: int) -> None:
        ring, size = self.ring, self.unit
        for total, factor in ((sums, a), (sums + low * size, b)):
            ring.add_all_factors(total, factor, factor + low * size, high)
            ring.span(low - high).copy(total + high * size, factor + high * size)

    def _add_middle(self, r: Pointer, middle: Pointer, low: int, high: int) -> None:
        ring, wide, shared = self.ring, self.wide_unit, 2 * high - 1
        ring.add_all_wide(middle, -1, [r, r + 2 * low * wide], shared)
        ring.add_all_wide(middle + shared * wide, -1, [r + shared * wide], 2 * (low - high))
        ring.add_all_wide(r + low * wide, 1, [middle], 2 * low - 1)
