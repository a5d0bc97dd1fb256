"""Inverses and square roots, as powers whose exponents are short in base p.

Write R(s, m) = 1 + p^s + p^(2s) + ... with m terms. As R(s, i + j) = R(s, i) p^(sj) + R(s, j), an
addition chain for m raises to that power with one product and one Frobenius map a step.

Inverse: c = a^(p R(1, n - 1)) is the product of the other conjugates of a. So the norm a c lies
in GF(p), and 1 / a = c / norm.

Square root: p^n - 1 = 2^s u, where u is a product of odd factors v that each have a short
(v - 1) / 2. They give w = a^((u - 1) / 2) and b = a^u = a w^2, whose order is a power of two.
Tonelli and Shanks then clear b's logarithm bit by bit, keeping b = a w^2, until w^2 = 1 / a.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...algebra.chains import cheapest_chain
from ...ir import W64, Builder, Index, Kernel, Pointer, Table, Value
from ..ranges import Residues
from ..signatures import unary
from .frobenius import Frobenius
from .places import Places

NOT_SQUARE = -8  # P_ERROR_NOT_SQUARE
# The elements on the stack in a square root, down to a dense remainder, may fill this much.
_ROOM, _OTHER_ELEMENTS = 68 * 1024, 16


class _Exponent(NamedTuple):
    """p^shift (extra + factor R(1, inner)) R(stride, terms)."""

    factor: int
    stride: int = 1
    terms: int = 1
    inner: int = 1
    extra: bool = False
    shift: int = 0


def _twos(x: int) -> int:
    return (x & -x).bit_length() - 1


def _halved_factors(p: int, n: int) -> Iterator[_Exponent]:
    """(v - 1) / 2 for each odd factor v. With n = d m, d a power of two and m odd, p^n - 1 is
    (p - 1) (p + 1) (p^2 + 1) ... (p^(d/2) + 1) R(d, m).
    """
    d = n & -n
    for even in (p - 1, p + 1)[: min(d, 2)]:
        yield _Exponent(even >> (_twos(even) + 1))
    for level in range(1, _twos(d)):  # v = (p^(2^level) + 1) / 2
        yield _Exponent((p * p - 1) // 4, 2, 1 << (level - 1))
    if n > d:  # (R(d, m) - 1) / 2 = p^d (p^d + 1) / 2 R(2d, (m - 1) / 2)
        half = _Exponent((p + 1) // 2) if d == 1 else _Exponent(p // 2, inner=d, extra=True)
        yield half._replace(stride=2 * d, terms=n // d // 2, shift=d)


def scalar_inverse(r: Residues, a: Value) -> Value:
    """a^(p - 2) in every lane, reduced."""
    power = a
    for bit in f"{r.p - 2:b}"[1:]:
        power = r.mul(power, power)
        power = r.mul(power, a) if bit == "1" else power
    return r.canonical(power)


class Powers:
    def __init__(self, frobenius: Frobenius, sqr: Kernel, layout: str) -> None:
        self.frobenius, self.mul, self.sqr, self.layout = frobenius, frobenius.mul, sqr, layout
        self.field, self.size = frobenius.field, frobenius.f.size
        self.places = Places(frobenius.digits, self.size)
        self._power_kernels: dict[int, Kernel] = {}

    def _builder(self, name: str, computes: str, method: str) -> Builder:
        return Builder(name, f"{computes}, in {self.field}.", layout=self.layout, method=method)

    def _space(self, k: Builder, name: str) -> Pointer:
        known = (k.pointer(buffer) for buffer in k.locals if buffer.name == name)
        return next(known, None) or k.scratch(name, self.size)

    def _power(self, k: Builder, r: Pointer, a: Pointer, exponent: int) -> Pointer:
        """Gives the place of the result: r, or a if nothing is to do. r is not a."""
        if exponent == 1:
            return a
        if exponent not in self._power_kernels:
            power = self._builder(f"power_{exponent}", f"r = a^{exponent}", "Square and multiply.")
            to, base = power.output("r", self.size), power.input("a", self.size)
            for i, bit in enumerate(f"{exponent:b}"[1:]):
                power.call(self.sqr, to, to if i else base)
                if bit == "1":
                    power.call(self.mul, to, to, base)
            self._power_kernels[exponent] = power.finish()
        k.call(self._power_kernels[exponent], r, a)
        return r

    def _repunit(self, k: Builder, r: Pointer, a: Pointer, stride: int, count: int) -> Pointer:
        """a^R(stride, count), likewise, but r may be a."""
        maps = self.frobenius
        _, chain = cheapest_chain(count, lambda j: maps.mul_cycles + maps.cycles(j * stride))
        places, kept = {1: a}, sorted({j for i, j in chain if i != j})
        if len(kept) > max(1, _ROOM // self.size - _OTHER_ELEMENTS):
            return self._repunit_by_bits(k, r, a, stride, count)
        for i, j in chain:
            if i in kept and places[i].buffer == r.buffer:
                places[i] = self._space(k, f"kept_{kept.index(i)}")
                self.places.copy(places[i], r)
            moved = self._space(k, "moved")
            k.call(maps.kernel(j * stride), moved, places[i])
            k.call(self.mul, r, moved, places[j])
            places[i + j] = r
        return places[count]

    def _repunit_by_bits(
        self, k: Builder, r: Pointer, a: Pointer, stride: int, count: int
    ) -> Pointer:
        """From the lowest bit of `count` up: perhaps a few more steps, but one term to keep."""
        moved, doubled = self._space(k, "moved"), self._space(k, "kept_0")

        def extend(x: Pointer, by: int) -> None:
            k.call(self.frobenius.kernel(by * stride), moved, x)
            k.call(self.mul, x, moved, doubled)

        self.places.copy(doubled, a)
        for bit in (1 << i for i in range(count.bit_length())):
            if bit > 1:
                extend(doubled, bit // 2)
            if bit == count & -count:
                self.places.copy(r, doubled)
            elif bit & count:
                extend(r, bit)
        return r

    def _raise(self, k: Builder, r: Pointer, a: Pointer, e: _Exponent) -> None:
        last = self._repunit(k, r, self._power(k, r, a, e.factor), 1, e.inner)
        if e.extra:
            k.call(self.mul, r, last, a)
            last = r
        last = self._repunit(k, r, last, e.stride, e.terms)
        if e.shift:
            k.call(self.frobenius.kernel(e.shift), r, last)
        elif last is a:
            self.places.copy(r, a)

    def _half_factor(self, number: int, exponent: _Exponent) -> Kernel:
        computes = f"r = a^((v - 1) / 2), for odd factor {number} of the group's order"
        k = self._builder(f"half_factor_{number}", computes, "Addition chains in base p.")
        self._raise(k, k.output("r", self.size), k.input("a", self.size), exponent)
        return k.finish()

    def inverse(self) -> Kernel:
        n, places = self.field.degree, self.places
        method = "The product of the other conjugates, by an addition chain, over the norm."
        k = self._builder("inv", "r = 1 / a, or 0 if a is 0", method if n > 1 else "a^(p - 2).")
        r, a = unary(k, self.size)
        if n == 1:
            places.set(r, scalar_inverse(places.digits.scalars, places.first_digit(a)))
            return k.finish()
        others, norm = self._space(k, "others"), self._space(k, "moved")
        with k.step("the other conjugates"):
            self._raise(k, others, a, _Exponent(1, terms=n - 1, shift=1))
        with k.step("divide by the norm"):
            k.call(self.mul, norm, others, a)
            places.scale(r, others, scalar_inverse(places.digits.scalars, places.first_digit(norm)))
        return k.finish()

    def _roots_of_unity(self, k: Builder) -> tuple[Pointer, int]:
        """A table of g^(2^i) for i <= s, where g has order 2^s; and s."""
        field, twos = self.field, _twos(self.field.order - 1)
        powers = [field.root_of_unity]
        while len(powers) <= twos:
            powers.append(field.sqr(powers[-1]))
        rows = (self.places.digits.to_bytes(field.coefficients(power)) for power in powers)
        data = b"".join(row.ljust(self.size, b"\0") for row in rows)
        doc = f"g, g^2, g^4, ..., 1, for g of order 2^{twos}."
        return k.table(Table("roots_of_unity", data, doc)), twos

    @cached_property
    def _odd_part(self) -> Kernel:
        k = self._builder(
            "odd_part",
            "w = a^((u - 1) / 2) and b = a^u, for the odd part u of the group's order; t is spoilt",
            "For each factor v of u, w is multiplied by b^((v - 1) / 2), and b by its square.",
        )
        w, b, t = (k.output(name, self.size) for name in "wbt")
        self.places.copy(b, k.input("a", self.size))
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
            self.places.set(w, k.const(W64, 1))
        return k.finish()

    def square_root(self, with_inverse: bool) -> Kernel:
        """sqrt(r, a), or sqrt_inv(r, inverse, a)."""
        computes = "r = a square root of a, or 0 and a negative result if there is none"
        k = self._builder(
            "sqrt_inv" if with_inverse else "sqrt",
            computes + "; inverse = 1 / a" * with_inverse,
            "Addition chains for the odd part of the group's order, then Tonelli-Shanks with "
            "every step taken.",
        )
        r = k.output("r", self.size)
        inverse = k.output("inverse", self.size, r) if with_inverse else None
        a, places = k.input("a", self.size, r), self.places
        w, b, t = (self._space(k, name) for name in ("w", "b", "t"))
        unity, twos = self._roots_of_unity(k)
        one = unity + twos * self.size
        with k.step("w = a^((u - 1) / 2) and b = a^u"):
            k.call(self._odd_part, w, b, t, a)

        def is_one_after(squarings: Index | int) -> Value:
            places.copy(t, b)
            for _ in k.loop(squarings):
                k.call(self.sqr, t, t)
            return places.equal(t, one)

        def multiply_unless(mask: Value, x: Pointer, factor: Pointer) -> None:
            places.select(t, mask, one, factor)
            k.call(self.mul, x, x, t)

        if inverse is not None:
            with k.step("if a is no square, go on with a g"):
                is_square = is_one_after(twos - 1)
                multiply_unless(is_square, b, unity)
        with k.step("clear one bit of b's logarithm at a time"):
            for i in k.loop(twos - 1):
                is_clear = is_one_after(twos - 2 - i)
                multiply_unless(is_clear, w, unity + i * self.size)
                multiply_unless(is_clear, b, unity + (i + 1) * self.size)
        with k.step("the root is a w, if its square is a"):
            k.call(self.mul, b, a, w)
            k.call(self.sqr, t, b)
            found = places.equal(t, a)
        if inverse is not None:
            with k.step("the inverse is w^2, times g if a is no square"):
                is_zero = places.none(lambda word: word, a)
                k.call(self.sqr, w, w)
                multiply_unless(is_square, w, unity)
                places.keep(inverse, ~is_zero, w)
        places.keep(r, found, b)
        return k.finish(~found & NOT_SQUARE)
