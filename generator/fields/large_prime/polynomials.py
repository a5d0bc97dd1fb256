"""Products of polynomials over GF(p), with unreduced coefficients: Karatsuba's method on a leaf.

A product of two factors of `length` coefficients has 2 length of them, the last being 0. Every
kernel is (r, a, b, work), with no two overlapping; the outermost caller owns and wipes the work.
"""

from abc import ABC, abstractmethod
from functools import cache

from ...algebra.integers import ceil_div
from ...algorithms.long_products import Karatsuba
from ...ir import Builder, Kernel, Pointer
from .coefficients import PrimeField


class ExtensionProduct(ABC):
    name: str  # as in [tuning]
    description: str

    def __init__(self, ring: PrimeField) -> None:
        self.ring = ring
        self._call_cycles = ring.target.cpu.dependent_call_cycles
        self._kernels = cache(self._kernel)

    def kernel(self, length: int) -> Kernel:
        return self._kernels(length)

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


class Schoolbook(ExtensionProduct):
    name, description = "schoolbook", "the schoolbook method"

    def price(self, length: int) -> float:
        prices = self.ring.prices
        return length**2 * prices.product + (length - 1) ** 2 * prices.wide_sum + self._call_cycles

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
