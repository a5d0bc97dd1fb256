"""Inverses and square roots, as powers whose exponents are short in base p.

Write R(s, m) = 1 + p^s + p^(2s) + ... with m terms. A power R(s, m) is a product of conjugates.

For a square root, p^n - 1 = 2^s u, where u is a product of odd factors v that each have a short
(v - 1) / 2. They give w = a^((u - 1) / 2) and b = a^u, from which Tonelli and Shanks start.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from ...algebra.chains import Step, binary_chain, cheapest_chain, power
from ...algebra.integers import trailing_zeros
from ...algebra.odd_field import OddField
from ...algorithms.inversion import conjugate_product, inverse_by_norm
from ...algorithms.powers import fixed_power
from ...algorithms.square_roots import NOT_SQUARE, TonelliShanks
from ...ir import W64, Kernel, Pointer, Value
from ...targets import STACK_LIMIT
from ..memory import Span
from ..protocol import Field
from ..signatures import operation, unary
from .frobenius import SmallPrimeFrobenius

# A square root may fill this much stack with the terms of a chain and its other elements. The
# rest is for the frames of the products and maps that it calls.
_STACK_BYTES, _OTHER_ELEMENTS = STACK_LIMIT * 17 // 24, 16
_CROWDING_ELEMENT = 2048  # bytes, past which a chain's terms and Tonelli-Shanks must take turns


class _Exponent(NamedTuple):
    """The exponent p^shift (extra + factor R(1, inner)) R(stride, terms)."""

    factor: int
    stride: int = 1
    terms: int = 1
    inner: int = 1
    extra: bool = False
    shift: int = 0


def _halved_factors(p: int, n: int) -> Iterator[_Exponent]:
    """Yields (v - 1) / 2 for each odd factor v of p^n - 1.

    With n = d m, d a power of two and m odd, p^n - 1 is
    (p - 1) (p + 1) (p^2 + 1) ... (p^(d/2) + 1) R(d, m).
    """
    d = n & -n
    for even in (p - 1, p + 1)[: min(d, 2)]:
        yield _Exponent(even >> (trailing_zeros(even) + 1))
    for level in range(1, trailing_zeros(d)):  # v = (p^(2^level) + 1) / 2
        yield _Exponent((p * p - 1) // 4, 2, 1 << (level - 1))
    if n > d:  # (R(d, m) - 1) / 2 = p^d (p^d + 1) / 2 R(2d, (m - 1) / 2)
        half = _Exponent((p + 1) // 2) if d == 1 else _Exponent(p // 2, inner=d, extra=True)
        yield half._replace(stride=2 * d, terms=n // d // 2, shift=d)


class PowersInBaseP:
    """Serves any representation. step_cycles(t) prices a product with one map a -> a^(p^t)."""

    def __init__(self, field: Field, span: Span, step_cycles: Callable[[int], float]) -> None:
        self.field, self.span, self.size, self._step_cycles = field, span, field.size, step_cycles
        self.mul, self.sqr = field.products.mul, field.products.sqr
        self.monoid = field.operations.monoid._replace(span=span)

    def _chain(self, stride: int, count: int) -> tuple[Step, ...]:
        """Returns the cheapest chain for R(stride, count) whose terms fit the stack."""
        _, chain = cheapest_chain(count, lambda j: self._step_cycles(j * stride))
        kept = {j for i, j in chain if i != j}
        fits = len(kept) <= max(1, _STACK_BYTES // self.size - _OTHER_ELEMENTS)
        return chain if fits else binary_chain(count)

    def _set_one(self, r: Pointer) -> None:
        self.span.copy(r, r.offset.builder.table(self.monoid.one))

    def _half_factor(self, number: int, e: _Exponent) -> Kernel:
        computes = f"r = a^((v - 1) / 2), for odd factor {number} of the group's order"
        k = self.field.builder(
            f"half_factor_{number}", computes, method="Addition chains in base p."
        )
        r, a = k.output("r", self.size), k.input("a", self.size)

        def conjugates(x: Pointer, stride: int, count: int) -> Pointer:
            """Returns the place of x^R(stride, count)."""
            chain = self._chain(stride, count)
            return conjugate_product(
                r, x, self.size, chain, lambda j: self.field.frobenius(j * stride), self.mul
            )

        latest = a
        if e.factor > 1:
            name = f"power_{e.factor}"
            k.call(fixed_power(name, self.monoid, e.factor, str(e.factor), scratch=False), r, a)
            latest = r
        latest = conjugates(latest, 1, e.inner)
        if e.extra:
            k.call(self.mul, r, latest, a)
            latest = r
        latest = conjugates(latest, e.stride, e.terms)
        if e.shift:
            k.call(self.field.frobenius(e.shift), r, latest)
        elif latest is a:
            self.span.copy(r, a)
        return k.finish()

    @cached_property
    def _odd_part(self) -> Kernel:
        k = self.field.builder(
            "odd_part",
            "w = a^((u - 1) / 2) and b = a^u, for the odd part u of the group's order; t is spoilt",
            method="Each factor v of u multiplies w by b^((v - 1) / 2), and b by its square.",
        )
        w, b, t = (k.output(name, self.size) for name in "wbt")
        self.span.copy(b, k.input("a", self.size))
        halves = _halved_factors(self.field.characteristic, self.field.degree)
        exponents = [exponent for exponent in halves if exponent.factor]
        for i, exponent in enumerate(exponents):
            gain = t if i else w
            k.call(self._half_factor(i + 1, exponent), gain, b)
            if i:
                k.call(self.mul, w, w, t)
            k.call(self.sqr, t, gain)
            k.call(self.mul, b, b, t)
        if not exponents:
            self._set_one(w)
        return k.finish()

    def _rounds(self, spare: Pointer) -> TonelliShanks:
        algebra = self.field.algebra
        assert isinstance(algebra, OddField)
        g = algebra.root_of_unity
        return TonelliShanks(self.monoid, algebra, g, self.field.stored, self.span.equal, spare)

    @cached_property
    def _correction(self) -> Kernel:
        """In a kernel of their own, the powers of b are not on the stack while the chains run."""
        k = self.field.builder(
            "correct_root",
            "w = w g^e, for the least e with b g^(2e) = 1, if there is one; t is spoilt",
            method="Tonelli-Shanks with every step taken.",
        )
        w, t, b = k.inout("w", self.size), k.output("t", self.size), k.input("b", self.size)
        self._rounds(t).correct(w, b)
        return k.finish()

    def square_root(self, with_inverse: bool) -> Kernel:
        """Returns the kernel sqrt(r, a), or sqrt_inv(r, inverse, a)."""
        field, algebra, span = self.field, self.field.algebra, self.span
        method = (
            "Addition chains for the odd part of the group's order, then Tonelli-Shanks with "
            "every step taken."
        )
        if with_inverse:
            computes = "r and the result as from sqrt, and inverse = 1 / a"
            k = field.builder("sqrt_inv", computes, method=method)
        else:
            k = operation("sqrt", algebra, layout=field.layout, method=method)
        r = k.output("r", self.size)
        inverse = k.output("inverse", self.size, r) if with_inverse else None
        a = k.input("a", self.size, r)
        w, b, t = (k.scratch(name, self.size) for name in "wbt")
        rounds = self._rounds(t)
        with k.step("w = a^((u - 1) / 2) and b = a^u"):
            k.call(self._odd_part, w, b, t, a)
        if inverse:
            with k.step("if a is no square, go on with a g"):
                is_square = rounds.is_one_after(rounds.s - 1, b)
                rounds.multiply_unless(is_square, b, rounds.g)
        if rounds.s > 1 and self.size > _CROWDING_ELEMENT:
            k.call(self._correction, w, t, b)
        else:
            rounds.correct(w, b)
        with k.step("the root is a w, if its square is a"):
            k.call(self.mul, b, a, w)
            k.call(self.sqr, t, b)
            found = span.equal(t, a)
        if inverse:
            with k.step("the inverse is w^2, times g if a is no square"):
                is_zero = span.is_zero(a)
                k.call(self.sqr, w, w)
                rounds.multiply_unless(is_square, w, rounds.g)
                span.keep(inverse, ~is_zero, w)
        span.keep(r, found, b)
        return k.finish(~found & NOT_SQUARE)


class SmallPrimePowers(PowersInBaseP):
    """Adds the inverse, for packed digits."""

    def __init__(self, maps: SmallPrimeFrobenius) -> None:
        super().__init__(maps.field, maps.f.span, lambda t: maps.mul_cycles + maps.cycles(t))
        self.maps, self.f = maps, maps.f

    def _set_one(self, r: Pointer) -> None:
        self.f.store_digit(r, r.offset.builder.const(W64, 1))

    def _inverse_digit(self, a: Pointer) -> Value:
        """Returns, as a W64, the inverse of an element that lies in GF(p)."""
        scalars = self.f.digits.scalars
        digit: Value = scalars.known(a.load(W64, self.f.digits.size))
        return scalars.canonical(power(digit, scalars.p - 2, scalars.mul))

    def _divide(self, r: Pointer, a: Pointer) -> None:
        """Sets r, which lies in GF(p), to a / r."""
        d, digit = self.f.digits, self._inverse_digit(r)
        factor = d.sums.known(digit.splat(d.kind, d.sums.lane) if d.kind.is_vector else digit)
        self.f.span.map(
            lambda word: d.merge(*(d.sums.scale(x, factor) for x in d.split(word))), r, a
        )

    def inverse(self) -> Kernel:
        if self.field.degree > 1:
            return inverse_by_norm(self.field, self._chain(1, self.field.degree - 1), self._divide)
        k = operation("inv", self.f.algebra, layout=self.field.layout, method="a^(p - 2).")
        r, a = unary(k, self.size)
        self.f.store_digit(r, self._inverse_digit(a))
        return k.finish()
