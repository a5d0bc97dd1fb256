"""Sums of products in GF(p^m) that are added in the Lagrange form of Algorithm 3.

Each factor is evaluated once, and the products add up point by point. So the whole sum takes one
interpolation, one remainder and one reduction. The digits' bounds limit the number of terms.
"""

from __future__ import annotations

from functools import cache

from ...contracts import ProductSum
from ...ir import Builder, Kernel, Pointer
from ..large_prime.extension import ExtensionField, ExtensionMethod
from .dft import AmnsFft

_TERMS = 2, 4  # more would gain little, and the proof takes as long as that of so many products


class LagrangeSums:
    """Sums up to `most_terms` products, in a field whose whole product is one FFT."""

    def __init__(self, extension: ExtensionField, fft: AmnsFft) -> None:
        self._extension, self._fft, self._ring = extension, fft, fft.ring
        self._degree = m = fft.ring.degree
        self.most_terms = max(
            (n for n in _TERMS if fft.can_sum(n, m) and self._bound(n)), default=1
        )
        self.scratch_size = extension.scratch_size + fft.sum_work_size(m) - fft.work_size(m)
        self.kernel = cache(self._kernel)

    @staticmethod
    def of(extension: ExtensionMethod) -> LagrangeSums | None:
        if not (isinstance(extension, ExtensionField) and extension.remainder == "unreduced"):
            return None
        if not isinstance(extension.product, AmnsFft):
            return None
        sums = LagrangeSums(extension, extension.product)
        return sums if sums.most_terms > 1 else None

    @property
    def price(self) -> float:
        """The cycles for each term of the longest sum."""
        further = (self.most_terms - 1) * self._fft.further_term_price()
        return (self._extension.price + further) / self.most_terms

    def _bound(self, terms: int) -> int | None:
        ring = self._ring
        return ring.system.after_sum(ring.rho, terms * int(ring.most_terms), ring.divisions)

    def _inputs(self, k: Builder, contract: ProductSum, r: Pointer | None) -> list[Pointer]:
        """Declares the inputs. Single elements may be the result r."""
        size = self._extension.size
        if contract.stride:
            return [k.input(x, (contract.terms - 1) * contract.stride + size) for x in "ab"]
        return [k.input(f"a{i}", size, r) for i in range(2 * contract.terms)]

    def _polynomials(self, name: str, contract: ProductSum) -> Kernel:
        """Returns the unreduced sum, whose work leaves the stack before the reductions run."""
        k = Builder(
            f"polynomial_{name}",
            f"r = the sum of {contract.terms} products of polynomials over GF(p), not reduced.",
            method=f"By {self._fft.description}. The products are added point by point.",
        )
        r = k.output("r", 2 * self._degree * self._ring.wide_size)
        inputs = self._inputs(k, contract, None)
        factors = [inputs[i] + at for i, at in contract.factors]
        pairs = list(zip(factors[::2], factors[1::2], strict=True))
        work = k.scratch("work", self._fft.sum_work_size(self._degree))
        self._fft.sum_products(r, pairs, work, self._degree)
        return k.finish()

    def _kernel(self, terms: int, stride: int = 0) -> Kernel:
        ring, contract = self._ring, ProductSum(self._extension.field, terms, stride)
        name = f"{'array_' if stride else ''}product_sum_{terms}"
        k = Builder(name, contract, layout=self._extension.layout)
        r = k.output("r", self._extension.size)
        inputs = self._inputs(k, contract, r)
        total = k.scratch("total", 2 * self._degree * ring.wide_size)
        k.call(self._polynomials(name, contract), total, *inputs)
        self._extension.fold_unreduced(r, total)
        if (self._bound(terms) or 0) > ring.rho:
            with k.step("add 0, which rounds the digits"):
                zero = ring.table(k, "zero", [0], "The coefficient 0.")
                for at in k.loop(self._extension.size, stride=ring.size):
                    ring.add(r + at, r + at, zero)
        return k.finish()
