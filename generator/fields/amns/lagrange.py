"""Sums of products in GF(p^m) that are added in the Lagrange form of Algorithm 3.

Each factor is evaluated once, and the products add up point by point. So the whole sum takes one
interpolation, one remainder and one reduction. The digits' bounds limit the number of terms.
A factor that serves several products can be prepared: its values are then kept for all of them.
"""

from __future__ import annotations

from functools import cache, cached_property

from ...contracts import PreparedFactor, ProductSum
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
        self.prepared_size = fft.prepared_size(m)
        self._kernels = cache(self._kernel)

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

    def kernel(self, terms: int, stride: int = 0, prepared: tuple[int, ...] = ()) -> Kernel:
        size = self.prepared_size if prepared else 0
        return self._kernels(ProductSum(self._extension.field, terms, stride, prepared, size))

    @cached_property
    def prepare(self) -> Kernel:
        contract = PreparedFactor(self._extension.field, self.prepared_size)
        method = f"Its values at {self._fft.points} roots of 1, by the FFT."
        k = Builder(contract.name, contract, layout=self._extension.layout, method=method)
        r, a = k.output("r", contract.size), k.input("a", self._extension.size)
        self._fft.prepare(r, a, self._degree)
        return k.finish()

    def _bound(self, terms: int) -> int | None:
        ring = self._ring
        return ring.system.after_sum(ring.rho, terms * int(ring.most_terms), ring.divisions)

    def _inputs(self, k: Builder, contract: ProductSum, r: Pointer | None) -> list[Pointer]:
        """Declares the inputs. Single elements may be the result r."""
        size = self._extension.size
        if contract.stride:
            return [k.input(x, (contract.terms - 1) * contract.stride + size) for x in "ab"]
        return [
            k.input(f"a{i}", contract.prepared_size)
            if i in contract.prepared
            else k.input(f"a{i}", size, r)
            for i in range(2 * contract.terms)
        ]

    def _polynomials(self, contract: ProductSum) -> Kernel:
        """Returns the unreduced sum, whose work leaves the stack before the reductions run."""
        k = Builder(
            f"polynomial_{contract.name}",
            f"r = the sum of {contract.terms} products of polynomials over GF(p), not reduced.",
            method=f"By {self._fft.description}. The products are added point by point.",
        )
        r = k.output("r", 2 * self._degree * self._ring.wide_size)
        inputs = self._inputs(k, contract, None)
        factors = [inputs[i] + at for i, at in contract.factors]
        pairs = list(zip(factors[::2], factors[1::2], strict=True))
        fft, m = self._fft, self._degree
        pads_later = any(i not in contract.prepared for i in range(2, len(factors)))
        work = k.scratch("work", fft.sum_work_size(m) if pads_later else fft.work_size(m))
        fft.sum_products(r, pairs, work, m, contract.prepared)
        return k.finish()

    def _kernel(self, contract: ProductSum) -> Kernel:
        ring = self._ring
        k = Builder(contract.name, contract, layout=self._extension.layout)
        r = k.output("r", self._extension.size)
        inputs = self._inputs(k, contract, r)
        total = k.scratch("total", 2 * self._degree * ring.wide_size)
        k.call(self._polynomials(contract), total, *inputs)
        self._extension.fold_unreduced(r, total)
        if (self._bound(contract.terms) or 0) > ring.rho:
            with k.step("add 0, which rounds the digits"):
                zero = ring.table(k, "zero", [0], "The coefficient 0.")
                for at in k.loop(self._extension.size, stride=ring.size):
                    ring.add(r + at, r + at, zero)
        return k.finish()
