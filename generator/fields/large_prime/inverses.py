"""Inverses and square roots. Both bring the work down to GF(p), where a power does it.

The inverse of a is the product of its other conjugates, over its norm.

For a root y of a, find b such that y b lies in a subfield; then a b^2 has its root there. With
l = a^((p - 1) / 2) = y^(p - 1), every y^(p^i - 1) is a product of conjugates of l. So in an even
degree 2h, take b = 1 + y^(p^h - 1), for which y b is a trace. If that is 0, the automorphism
negates y, and any constant that it negates too will do. In an odd degree, make y b the norm of y.
"""

from functools import cached_property
from itertools import count

import flint

from ...algebra.odd_field import Polynomial
from ...ir import W64, Builder, Carried, Kernel, Pointer, Table, Value
from ..signatures import unary
from .coefficients import Coefficients
from .frobenius import Frobenius, image
from .memory import choose, clear_if, copy
from .powers import Monoid, fixed_power


def differ(ring: Coefficients, a: Pointer, b: Pointer | None, size: int) -> Value:
    """All ones unless the coefficients in the first `size` bytes are equal. None is all zeros."""
    k = a.offset.builder
    seen = Carried([k.const(W64, 0)])
    for at in k.loop(size, seen, stride=ring.size):
        other = b + at if b else ring.table(k, "zero", [0], "The coefficient 0.")
        seen.values = [seen.values[0] | ring.difference(a + at, other)]
    return (seen.values[0] | -seen.values[0]).sar(63)


class Inverses:
    def __init__(self, frobenius: Frobenius, not_a_square: int) -> None:
        """`not_a_square` is what sqrt returns for one."""
        self.frobenius, self.extension = frobenius, frobenius.extension
        self.field, self.ring, self.size = frobenius.field, frobenius.ring, frobenius.size
        self.p, self._not_a_square = self.field.characteristic, not_a_square

    @cached_property
    def whole(self) -> Monoid:
        one = Table("one", self.ring.stored(1).ljust(self.size, b"\0"), "The element 1.")
        e = self.extension
        return Monoid(str(self.field), self.size, self.ring.kind, one, e.mul, e.sqr)

    @cached_property
    def base(self) -> Monoid:
        ring = self.ring
        return Monoid("GF(p)", ring.size, ring.kind, self.whole.one, ring.mul, ring.sqr)

    def _scale(self, r: Pointer, a: Pointer, factor: Pointer) -> None:
        k = r.offset.builder
        for at in k.loop(self.size, stride=self.ring.size):
            k.call(self.ring.mul, r + at, a + at, factor)

    @cached_property
    def inverse(self) -> Kernel:
        m = self.field.degree
        fermat = fixed_power("inv" if m == 1 else "base_inv", self.base, self.p - 2, "p - 2")
        if m == 1:
            return fermat
        computes = f"r = 1 / a, or 0 if a is 0, in {self.field}."
        k = Builder("inv", computes, method="The product of the other conjugates, over the norm.")
        r, a = unary(k, self.size)
        others, norm = k.scratch("others", self.size), k.scratch("norm", self.ring.size)
        k.call(self.frobenius.conjugates(m - 1), others, a)
        k.call(self.frobenius.gamma(0), others, others)
        with k.step("the norm, which lies in GF(p)"):
            k.call(self.extension.mul, r, a, others)
            k.call(fermat, norm, r)
        self._scale(r, others, norm)
        return k.finish()

    @cached_property
    def _base_root(self) -> Kernel:
        ring, p, size = self.ring, self.p, self.ring.size
        twos = ((p - 1) & (1 - p)).bit_length() - 1
        method = f"Tonelli-Shanks in a fixed number of steps, for p - 1 = 2^{twos} t."
        k = Builder("base_root", "r = a root of a in GF(p), if it has one.", method=method)
        r, a = unary(k, size)
        first = fixed_power("root_power", self.base, p >> (twos + 1), "(t - 1) / 2")
        error, unit, trial = (k.scratch(name, size) for name in ("error", "unit", "trial"))
        with k.step("r^2 = a error, and the order of the error is a power of two"):
            k.call(first, error, a)
            k.call(ring.mul, r, error, a)
            k.call(ring.mul, error, error, r)
        non_square = next(c for c in count(2) if flint.fmpz(c).jacobi(p) < 0)
        doc = "An element whose order is the greatest power of two."
        copy(
            unit,
            ring.table(k, "root_of_unity", [pow(non_square, p >> twos, p)], doc),
            size,
            ring.kind,
        )
        with k.step("halve that order"):
            for i in k.loop(twos - 1):
                copy(trial, error, size, ring.kind)
                for _ in k.loop(twos - 2 - i):
                    k.call(ring.sqr, trial, trial)
                wrong = differ(ring, trial, k.table(self.whole.one), size)
                k.call(ring.mul, trial, r, unit)
                choose(r, wrong, trial, r, size, ring.kind)
                k.call(ring.sqr, unit, unit)
                k.call(ring.mul, trial, error, unit)
                choose(error, wrong, trial, error, size, ring.kind)
        return k.finish()

    def _conjugate(self, a: Polynomial, times: int) -> Polynomial:
        for level in range(times.bit_length()):
            if (times >> level) & 1:
                a = a.compose_mod(image(self.field, level), self.field.modulus_polynomial)
        return a

    def _descend(self, r: Pointer, divisor: Pointer) -> None:
        """Multiplies r by squares b^2 until it lies in GF(p), and `divisor` by each 1 / b."""
        k, field, ring, size = r.offset.builder, self.field, self.ring, self.size
        mul, frobenius, degree = self.extension.mul, self.frobenius, field.degree
        twist, b = k.scratch("twist", size), k.scratch("factor", size)
        k.call(fixed_power("half_power", self.whole, self.p // 2, "(p - 1) / 2"), twist, r)
        # The norm of a non-square is one too, so it lies in no subfield of half the degree.
        generator = field.to_polynomial(field.non_square())
        while degree > 1:
            with k.step(f"leave the field of degree {degree}"):
                if degree % 2:
                    k.call(mul, b, r, twist)
                    k.call(frobenius.conjugates(degree // 2, 1), b, b)
                    k.call(frobenius.gamma(0), b, b)
                    degree = 1
                else:
                    degree //= 2
                    other = self._conjugate(generator, degree)
                    negated = field.coefficients(field.from_polynomial(generator - other))
                    generator = generator * other % field.modulus_polynomial
                    doc = f"An element that the power p^{degree} negates."
                    fallback = ring.table(k, f"negated_{degree}", negated, doc)
                    k.call(frobenius.conjugates(degree), b, twist)
                    k.call(ring.sum, b, b, k.table(self.whole.one))
                    choose(b, differ(ring, b, None, size), b, fallback, size, ring.kind)
                k.call(mul, r, r, b)
                k.call(mul, r, r, b)
                if degree > 1:  # l gains the factor b^p / b; stack is dearer than these maps
                    frobenius.apply(b, b, 1)
                    k.call(mul, twist, twist, b)
                    frobenius.apply(b, b, -1)
                k.call(self.inverse, b, b)
                k.call(mul, divisor, divisor, b)
                if degree > 1:
                    k.call(mul, twist, twist, b)

    @cached_property
    def square_root(self) -> Kernel:
        ring, size = self.ring, self.size
        k = Builder(
            "sqrt",
            f"r = a root of a, or 0 and the result {self._not_a_square}, in {self.field}.",
            method="Traces and norms lead down to GF(p), where Tonelli-Shanks finds the root.",
        )
        r, a = unary(k, size)
        divisor = k.scratch("divisor", size)
        root, square = k.scratch("root", ring.size), k.scratch("square", ring.size)
        copy(r, a, size, ring.kind)
        copy(divisor, k.table(self.whole.one), size, ring.kind)
        if self.field.degree > 1:
            self._descend(r, divisor)
        k.call(self._base_root, root, r)
        with k.step("was it a square?"):
            k.call(ring.sqr, square, root)
            failed = differ(ring, square, r, ring.size)
            failed |= differ(ring, r + ring.size, None, size - ring.size)
        self._scale(r, divisor, root)
        clear_if(r, failed, size, ring.kind)
        return k.finish(failed & self._not_a_square)
