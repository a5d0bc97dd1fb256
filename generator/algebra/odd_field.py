"""GF(p^n) for an odd prime p, in a polynomial basis.

An element is the integer whose base-p digit i is the coefficient of x^i. This arithmetic derives
constants and matrices during generation. It is not constant-time.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from math import gcd, isqrt
from typing import Any

import flint

Polynomial = Any
"""FLINT's nmod_poly or fmpz_mod_poly, which have the same methods."""

_LOW_DEGREE = 64  # up to it, FLINT's general methods beat those here that compose


@lru_cache(maxsize=16)
def _ring(p: int) -> Any:
    return flint.fmpz_mod_poly_ctx(p)


def polynomial(p: int, coefficients: Iterable[int]) -> Polynomial:
    """Makes a polynomial over GF(p), from its coefficients, lowest first."""
    reduced = [c % p for c in coefficients]
    return flint.nmod_poly(reduced, p) if p < 1 << 63 else _ring(p)(reduced)


def is_irreducible(p: int, coefficients: Sequence[int]) -> bool:
    """Tests a monic polynomial by Rabin, with a few compositions for each prime of the degree."""
    n = len(coefficients) - 1
    if n <= _LOW_DEGREE:
        return bool(_ring(p)([c % p for c in coefficients]).is_irreducible())
    ring, x = OddField(p, tuple(c % p for c in coefficients)), polynomial(p, (0, 1))
    in_subfields = (_frobenius_image(ring, n // r) - x for r in prime_factors(n))
    return _frobenius_image(ring, n) == x and all(
        f.gcd(ring.modulus_polynomial).is_one() for f in in_subfields
    )


def prime_factors(n: int) -> list[int]:
    return [int(r) for r, _ in flint.fmpz(n).factor()]


def centred(value: int, p: int) -> int:
    """Returns the residue of least magnitude."""
    return (value + p // 2) % p - p // 2


def to_text(coefficients: Sequence[int]) -> str:
    """Writes text such as `x^18 + 28` or `x^4 - 2*x^2 + 3`, from the coefficients, lowest first."""
    text = ""
    for exponent, c in reversed(list(enumerate(coefficients))):
        if c:
            power = "" if exponent == 0 else "x" if exponent == 1 else f"x^{exponent}"
            number = "" if abs(c) == 1 and power else str(abs(c))
            plus, minus = (" + ", " - ") if text else ("", "-")
            sign = minus if c < 0 else plus
            text += sign + "*".join(filter(None, (number, power)))
    return text or "0"


@dataclass(frozen=True)
class OddField:
    """GF(p)[x] / (modulus). The caller makes sure that p is prime and the modulus irreducible."""

    characteristic: int
    modulus: tuple[int, ...]
    """Lowest coefficient first, each from 0 to p - 1. The last is 1."""

    @property
    def degree(self) -> int:
        return len(self.modulus) - 1

    @cached_property
    def order(self) -> int:
        """Returns the number of elements."""
        return int(self.characteristic**self.degree)

    @cached_property
    def tail(self) -> tuple[tuple[int, int], ...]:
        """Returns the terms (e, c) of x^degree in the field, lowest first, with |c| < p / 2."""
        p = self.characteristic
        return tuple((e, centred(-c, p)) for e, c in enumerate(self.modulus[:-1]) if c)

    @property
    def coefficient_bytes(self) -> int:
        return (self.characteristic.bit_length() + 7) // 8

    # The forms of an element.

    def coefficients(self, a: int) -> list[int]:
        """Returns all `degree` coefficients of an element, lowest first."""
        return _digits(a, self.characteristic, self.degree)

    def element(self, coefficients: Iterable[int]) -> int:
        """Returns the element that a polynomial of any degree stands for."""
        return self.from_polynomial(polynomial(self.characteristic, coefficients))

    def encode(self, a: int) -> bytes:
        return b"".join(c.to_bytes(self.coefficient_bytes, "little") for c in self.coefficients(a))

    @cached_property
    def modulus_polynomial(self) -> Polynomial:
        return polynomial(self.characteristic, self.modulus)

    def to_polynomial(self, a: int) -> Polynomial:
        return polynomial(self.characteristic, self.coefficients(a))

    def from_polynomial(self, f: Polynomial) -> int:
        value = 0
        for c in reversed((f % self.modulus_polynomial).coeffs()):
            value = value * self.characteristic + int(c)
        return value

    # Arithmetic.

    def add(self, a: int, b: int) -> int:
        return self.from_polynomial(self.to_polynomial(a) + self.to_polynomial(b))

    def sub(self, a: int, b: int) -> int:
        return self.from_polynomial(self.to_polynomial(a) - self.to_polynomial(b))

    def mul(self, a: int, b: int) -> int:
        return self.from_polynomial(self.to_polynomial(a) * self.to_polynomial(b))

    def sqr(self, a: int) -> int:
        return self.mul(a, a)

    def pow(self, a: int, exponent: int) -> int:
        """Returns a^exponent, with 0^0 = 1. A negative exponent inverts first."""
        if exponent < 0:
            a, exponent = self.inv(a), -exponent
        if a < self.characteristic:
            return pow(a, exponent, self.characteristic)
        if a == self.characteristic:
            return self.from_polynomial(self._power_of_x(exponent))
        power = self.to_polynomial(a).pow_mod(exponent, self.modulus_polynomial)
        return self.from_polynomial(power)

    def inv(self, a: int) -> int:
        """Returns the inverse; 0 gives 0."""
        return a and self.from_polynomial(self.to_polynomial(a).xgcd(self.modulus_polynomial)[1])

    def norm(self, a: int) -> int:
        """Returns the product of the conjugates of a, which lies in GF(p)."""
        return a and int(self.modulus_polynomial.resultant(self.to_polynomial(a)))

    def is_square(self, a: int) -> bool:
        """Tells whether an element is a square, as it is exactly when its norm is. 0 is one."""
        return bool(flint.fmpz(self.norm(a)).jacobi(self.characteristic) >= 0)

    def non_square(self) -> int:
        """Returns the least non-square. In an even degree, every element of GF(p) is a square."""
        start = 2 if self.degree % 2 else self.characteristic
        return next(a for a in count(start) if not self.is_square(a))

    @cached_property
    def root_of_unity(self) -> int:
        """Returns an element whose order is the greatest power of two that divides p^n - 1."""
        p, n, a = self.characteristic, self.degree, self.non_square()
        if a < p or (self.inner.degree if a == p else n) <= _LOW_DEGREE:
            return self.pow(a, _odd_part(self.order - 1))
        # With n = d m and m odd, p^n - 1 = (p^2 - 1) (p^2 + 1) ... (p^(d/2) + 1) (1 + p^d + ...),
        # and (p^e + 1) / 2 = 1 + (p - 1) / 2 (1 + p + ... + p^(e-1)).
        d, modulus = n & -n, self.modulus_polynomial
        f = self._conjugates(self.to_polynomial(a), d, n // d)
        f = f.pow_mod(_odd_part(p * p - 1), modulus)
        for level in range(1, d.bit_length() - 1):
            f = f * self._conjugates(f.pow_mod(p // 2, modulus), 1, 1 << level) % modulus
        return self.from_polynomial(f)

    def _conjugates(self, f: Polynomial, stride: int, count: int) -> Polynomial:
        """Returns the product of f^(p^(stride i)) for i < count."""
        product, done = f, 1
        for bit in f"{count:b}"[1:]:
            product = product * _conjugate(self, product, stride * done) % self.modulus_polynomial
            if bit == "1":
                product = f * _conjugate(self, product, stride) % self.modulus_polynomial
            done = 2 * done + int(bit)
        return product

    @cached_property
    def inner(self) -> OddField:
        """Returns the field of the least g for which the modulus is g(x^s). Its x is x^s here."""
        stretch = gcd(self.degree, *(exponent for exponent, _ in self.tail))
        return OddField(self.characteristic, self.modulus[::stretch]) if stretch > 1 else self

    def _power_of_x(self, exponent: int) -> Polynomial:
        inner, stretch = self.inner, self.degree // self.inner.degree
        quotient, rest = divmod(exponent, stretch)
        x = polynomial(self.characteristic, (0, 1))
        power = x.pow_mod(quotient % (inner.order - 1), inner.modulus_polynomial)
        coefficients = [0] * self.degree
        for i, c in enumerate((power % inner.modulus_polynomial).coeffs()):
            coefficients[rest + i * stretch] = int(c)
        return polynomial(self.characteristic, coefficients)

    def frobenius_image(self, times: int) -> Polynomial:
        """Returns x^(p^times). The map a -> a^(p^times) substitutes it for x."""
        return _frobenius_image(self, times % self.degree)

    def frobenius(self, a: int, times: int) -> int:
        """Returns a^(p^times)."""
        return self.from_polynomial(_conjugate(self, self.to_polynomial(a), times % self.degree))

    def frobenius_columns(self, times: int, count: int | None = None) -> list[list[int]]:
        """Returns the matrix of a -> a^(p^times): entry i has the image of x^i."""
        image, power = self.frobenius_image(times), polynomial(self.characteristic, (1,))
        columns = []
        for _ in range(count or self.degree):
            column = list(map(int, power.coeffs()))
            columns.append(column + [0] * (self.degree - len(column)))
            power = power * image % self.modulus_polynomial
        return columns

    def frobenius_terms(self, times: int) -> list[list[tuple[int, int]]]:
        """Returns those columns as (exponent, coefficient) pairs, at most inner.degree in each."""
        inner, stretch = self.inner, self.degree // self.inner.degree
        quotient, step = divmod(self.characteristic**times, stretch)
        factor = inner.to_polynomial(inner.pow(inner.element((0, 1)), quotient % (inner.order - 1)))
        power, rest, columns = inner.to_polynomial(1), 0, []
        for _ in range(self.degree):
            columns.append(
                [(rest + i * stretch, int(c)) for i, c in enumerate(power.coeffs()) if c]
            )
            carry, rest = divmod(rest + step, stretch)
            power = (power * factor).left_shift(carry) % inner.modulus_polynomial
        return columns

    # Text.

    @property
    def name(self) -> str:
        """Names the field without its modulus, and without the digits of a long prime."""
        p = self.characteristic
        base = str(p) if p < 1 << 64 else "p"
        return f"GF({base})" if self.degree == 1 else f"GF({base}^{self.degree})"

    def __str__(self) -> str:
        """Describes the field in a line at most, so a long prime or modulus is not shown."""
        p, text = self.characteristic, self.name
        if self.degree > 1:
            modulus = to_text([centred(c, p) for c in self.modulus])
            if len(modulus) <= 60:
                text += f" = {OddField(p, (0, 1)).name}[x] / ({modulus})"
            else:
                text += f", with a modulus of {len(self.tail) + 1} terms"
        return text if p < 1 << 64 else f"{text}, for a prime p of {p.bit_length()} bits"


def _digits(a: int, base: int, length: int) -> list[int]:
    """Splits a number by halves, since a long division for each digit takes quadratic time."""
    if length > 32:
        high, low = divmod(a, base ** (length // 2))
        return _digits(low, base, length // 2) + _digits(high, base, length - length // 2)
    digits = []
    for _ in range(length):
        a, digit = divmod(a, base)
        digits.append(digit)
    return digits


def _odd_part(n: int) -> int:
    return n // (n & -n)


def _conjugate(field: OddField, f: Polynomial, times: int) -> Polynomial:
    """Returns f^(p^times). A composition costs about as much as sqrt(degree) bits of a power."""
    p, modulus = field.characteristic, field.modulus_polynomial
    if times * p.bit_length() <= isqrt(field.degree):
        return f.pow_mod(p**times, modulus)
    return f.compose_mod(_frobenius_image(field, times), modulus)


@lru_cache(maxsize=256)
def _frobenius_image(field: OddField, times: int) -> Polynomial:
    p, modulus = field.characteristic, field.modulus_polynomial
    if times < 2:
        return polynomial(p, (0, 1)).pow_mod(p**times, modulus) % modulus
    step = times // 2 if times % 2 == 0 else 1
    return _conjugate(field, _frobenius_image(field, times - step), step)
