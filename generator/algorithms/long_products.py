"""Karatsuba's product of polynomials in memory, over a leaf that multiplies short ones.

With y the power of x at which the factors are cut, (a0 + a1 y)(b0 + b1 y) is
a0 b0 + (m - a0 b0 - a1 b1) y + a1 b1 y^2, where m = (a0 + a1)(b0 + b1).
"""

from abc import ABC, abstractmethod

from ..algebra.integers import ceil_div
from ..ir import Kernel, Pointer


class Karatsuba(ABC):
    """A length counts units, each of `unit` bytes in a factor and of `wide_unit` in a product.

    A product has twice the length of its factors. No two arguments of a kernel overlap.
    """

    unit: int
    wide_unit: int

    @abstractmethod
    def is_leaf(self, length: int) -> bool: ...

    @abstractmethod
    def kernel(self, length: int) -> Kernel:
        """Returns the kernel (r, a, b) or (r, a, b, work): a leaf, or one whose body is `split`."""

    @abstractmethod
    def _add_halves(self, sums: Pointer, a: Pointer, b: Pointer, low: int, high: int) -> None:
        """Writes a0 + a1 and then b0 + b1, for halves of these lengths."""

    @abstractmethod
    def _add_middle(self, r: Pointer, middle: Pointer, low: int, high: int) -> None:
        """Completes r, which holds a0 b0 and then a1 b1. It may overwrite m, at `middle`."""

    def low_length(self, length: int) -> int:
        return ceil_div(length, 2)

    def leaf_work_size(self, length: int) -> int:
        return 0

    def work_size(self, length: int) -> int:
        return self.leaf_work_size(length) if self.is_leaf(length) else self.split_work_size(length)

    def split_work_size(self, length: int) -> int:
        low = self.low_length(length)
        return 2 * low * self.wide_unit + max(self.work_size(low), self.work_size(length - low))

    def multiply(self, r: Pointer, a: Pointer, b: Pointer, work: Pointer, length: int) -> None:
        kernel = self.kernel(length)
        r.offset.builder.call(kernel, *(r, a, b, work)[: len(kernel.params)])

    def split(self, r: Pointer, a: Pointer, b: Pointer, work: Pointer, length: int) -> None:
        """Adds the code for one level. m lies first in `work`, and the rest serves the calls."""
        k, low = r.offset.builder, self.low_length(length)
        high, cut, wide = length - low, low * self.unit, 2 * low * self.wide_unit
        with k.step("the sums of the halves, kept in r for now"):
            self._add_halves(r, a, b, low, high)
        with k.step("three products"):
            self.multiply(work, r, r + cut, work + wide, low)
            self.multiply(r, a, b, work + wide, low)
            self.multiply(r + wide, a + cut, b + cut, work + wide, high)
        with k.step("the middle term"):
            self._add_middle(r, work, low, high)
