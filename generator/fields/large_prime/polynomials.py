"""Products of polynomials over GF(p), with unreduced coefficients: Karatsuba's method on a leaf.

A product of two factors of `length` coefficients has 2 length of them, the last being 0. Every
kernel is (r, a, b, work), with no two overlapping; the outermost caller owns and wipes the work.
"""

from abc import ABC, abstractmethod
from functools import cache

from ...algebra.integers import ceil_div
from ...ir import Builder, Kernel, Pointer
from .coefficients import Coefficients
from .memory import copy

_CALL_CYCLES = 12


class Product(ABC):
    name: str  # as in [tuning]
    description: str

    def __init__(self, ring: Coefficients) -> None:
        self.ring = ring
        self.kernel = cache(self._kernel)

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
        computes = f"r = a * b for polynomials of {length} coefficients over GF(p), not reduced."
        k = Builder(f"{name}_{length}", computes, layout=ring.layout, method=method)
        r = k.output("r", 2 * length * ring.wide_size)
        a, b = (k.input(factor, length * ring.size) for factor in "ab")
        return k, r, a, b, k.output("work", self.work_size(length))


class Schoolbook(Product):
    name, description = "schoolbook", "the schoolbook method"

    def price(self, length: int) -> float:
        prices = self.ring.prices
        return length**2 * prices.product + (length - 1) ** 2 * prices.wide_sum + _CALL_CYCLES

    def _kernel(self, length: int) -> Kernel:
        k, r, a, b, _ = self._start(self.name, length, "Every pair of coefficients.")
        ring, size, wide = self.ring, self.ring.size, self.ring.wide_size

        def term(into: Pointer, x: Pointer, y: Pointer, add: bool) -> None:
            if ring.inline_products:
                ring.multiply_wide(into, x, y, add)
            else:
                k.call(ring.add_product if add else ring.product, into, x, y)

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


class Karatsuba(Product):
    """Halves the factors until they have at most `longest` coefficients."""

    def __init__(self, leaf: Product, longest: int) -> None:
        super().__init__(leaf.ring)
        self.leaf, self.longest = leaf, longest
        self.name = "karatsuba" if isinstance(leaf, Schoolbook) else leaf.name
        self.description = (
            f"Karatsuba's method down to {longest} coefficients, then {leaf.description}"
        )
        self._prices: dict[int, float] = {}

    def price(self, length: int) -> float:
        if length <= self.longest:
            return self.leaf.price(length)
        if length not in self._prices:
            half, prices = ceil_div(length, 2), self.ring.prices
            sums = 2 * half * prices.factor_sum + 3 * (2 * half - 1) * prices.wide_sum
            products = 2 * self.price(half) + self.price(length - half)
            self._prices[length] = products + sums + 3 * _CALL_CYCLES
        return self._prices[length]

    def work_size(self, length: int) -> int:
        if length <= self.longest:
            return self.leaf.work_size(length)
        half = ceil_div(length, 2)
        return 2 * half * self.ring.wide_size + max(map(self.work_size, (half, length - half)))

    def _kernel(self, length: int) -> Kernel:
        if length <= self.longest:
            return self.leaf.kernel(length)
        k, r, a, b, middle = self._start("karatsuba", length, "Three products of half the length.")
        ring, size, wide = self.ring, self.ring.size, self.ring.wide_size
        half, rest = ceil_div(length, 2), length // 2
        high, work = r + 2 * half * wide, middle + 2 * half * wide
        with k.step("the sums of the halves, kept in r for now"):
            for total, factor in ((r, a), (r + half * size, b)):
                ring.add_all_factors(total, factor, factor + half * size, rest)
                copy(total + rest * size, factor + rest * size, (half - rest) * size, ring.kind)
        with k.step("three products"):
            k.call(self.kernel(half), middle, r, r + half * size, work)
            k.call(self.kernel(half), r, a, b, work)
            k.call(self.kernel(rest), high, a + half * size, b + half * size, work)
        with k.step("the middle term"):
            shared = 2 * rest - 1
            ring.add_all_wide(middle, -1, [r, high], shared)
            ring.add_all_wide(middle + shared * wide, -1, [r + shared * wide], 2 * (half - rest))
            ring.add_all_wide(r + half * wide, 1, [middle], 2 * half - 1)
        return k.finish()
