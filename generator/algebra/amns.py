"""Adapted modular number systems: n small digits d stand for the sum of d[i] gamma^i modulo p.

Here gamma^n is a small number lambda, so digits multiply as polynomials modulo X^n - lambda.
The best lambda is -1, which makes gamma a root of unity, but for that 2n must divide p - 1.

The digit vectors that stand for 0 form a lattice of determinant p. Subtracting a combination of
the rows of a short basis G keeps digits small. As p is odd, G has an inverse modulo 2^32, so the
combination can also be chosen to make every digit a multiple of 2^32, as in Montgomery's method.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from math import gcd, log2
from typing import Any

import flint

Matrix = tuple[tuple[int, ...], ...]

PHI = 2**32
MAX_REDUCED_DIMENSION = 115  # past it, lattice reduction is slow and its vectors are long
MAX_DIGIT_BITS = 29
_LAMBDAS = 2, -2, 3, -3, 5, -5, 6, -6, 7, -7  # free of squares, so X^n - lambda is irreducible
_LLL_LOSS = 1.02  # the usual factor by which each dimension lengthens a reduced vector


def _rounded(numerator: int, denominator: int) -> int:
    return (2 * numerator + denominator) // (2 * denominator)


def _matrix(rows: Sequence[Sequence[Any]]) -> Matrix:
    return tuple(tuple(map(int, row)) for row in rows)


def _rotations(digits: Sequence[int]) -> Matrix:
    """Returns the matrix whose row i is the digits times X^i."""
    n, doubled = len(digits), (*(-d for d in digits), *digits)
    return tuple(doubled[n - i : 2 * n - i] for i in range(n))


def product_weight(n: int, wrap: int) -> int:
    """Returns the largest digit of a product whose factors have digits of at most 1."""
    return 1 + (n - 1) * abs(wrap)


def ring_modulus(n: int, wrap: int) -> str:
    return f"X^{n} {'+' if wrap < 0 else '-'} {abs(wrap)}"


@dataclass(frozen=True, eq=False)
class Amns:
    prime: int
    gamma: int
    basis: Matrix
    adjugate: Matrix
    """p / G."""
    origin: str
    binomial: tuple[int, int] | None = None
    """a and b, if G is the rotations of a + b X."""
    wrap: int = -1
    """lambda, by which a digit is multiplied when it wraps round."""

    @property
    def dimension(self) -> int:
        return len(self.basis)

    @property
    def product_weight(self) -> int:
        return product_weight(self.dimension, self.wrap)

    @cached_property
    def _flint_basis(self) -> flint.fmpz_mat:
        return flint.fmpz_mat([list(row) for row in self.basis])

    def digits(self, value: int) -> list[int]:
        """Writes a number in digits by Babai's rounding, so that no digit exceeds `radius`."""
        value %= self.prime
        quotient = flint.fmpz_mat([[_rounded(value * c, self.prime) for c in self.adjugate[0]]])
        first, *rest = (-int(d) for d in (quotient * self._flint_basis).entries())
        return [first + value, *rest]

    @cached_property
    def inverse(self) -> Matrix:
        """Returns 1 / G modulo PHI."""
        unit = pow(self.prime, -1, PHI)
        return tuple(tuple(c % PHI * unit % PHI for c in row) for row in self.adjugate)

    @cached_property
    def inverse_factors(self) -> tuple[Matrix, ...]:
        """Returns matrices whose product is `inverse`. For a binomial, they have two diagonals.

        (a + b X)(a - b X)(a^2 + b^2 X^2)(a^4 + b^4 X^4)... is p once the exponent reaches n. A
        factor is scaled to start with 1 where it can be, and left out if it is then 1.
        """
        if self.binomial is None:
            return (self.inverse,)
        (a, b), n, unit = self.binomial, self.dimension, pow(self.prime, -1, PHI)
        factors = []
        for power in (1 << i for i in range(n.bit_length() - 1)):
            scale = pow(a, power, PHI) if a % 2 else 1
            digits, inverse = [0] * n, pow(scale, -1, PHI)
            digits[0], digits[power] = (pow(c, power, PHI) * inverse % PHI for c in (a, -b))
            unit = unit * scale % PHI
            if digits[power]:
                factors.append(_rotations(digits))
        return (*factors, _rotations([unit, *[0] * (n - 1)]))

    @cached_property
    def reciprocal(self) -> Matrix:
        """Returns PHI / G, to the nearest integers."""
        return tuple(tuple(_rounded(c * PHI, self.prime) for c in row) for row in self.adjugate)

    @cached_property
    def radius(self) -> int:
        """Returns the largest digit of a combination of the rows with factors from -1/2 to 1/2."""
        return max(sum(map(abs, column)) for column in zip(*self.basis, strict=True)) // 2 + 1

    @cached_property
    def _rounding_error(self) -> int:
        """Returns the most that a column of `reciprocal` is off in all, in units of 2^-16."""
        columns = zip(
            zip(*self.adjugate, strict=True), zip(*self.reciprocal, strict=True), strict=True
        )
        worst = max(
            sum(abs(c * PHI - w * self.prime) for c, w in zip(exact, near, strict=True))
            for exact, near in columns
        )
        return (worst << 16) // self.prime + 1

    def after_division(self, bound: int) -> int:
        """Turns a bound on the digits into one on those of the quotient by PHI."""
        return bound // PHI + 1 + self.radius

    def after_rounding(self, bound: int) -> int:
        """Bounds the digits that are left after subtracting the rows that `reciprocal` picks."""
        return self.radius + ((2 * self.radius * bound * self._rounding_error) >> 48) + 1

    def digit_bound(self, terms: int, divisions: int) -> int | None:
        """Returns a bound rho that sums keep, and so do sums of `terms` products divided that
        often.

        None if a digit of a product could overflow 64 bits, or one of a quotient 32 bits.
        """
        rho = self.radius + 2
        for _ in range(64):
            product = terms * self.product_weight * rho**2
            quotient = self.after_division(product)
            if quotient >= PHI // 2 or (rho * abs(self.wrap)) >> MAX_DIGIT_BITS:
                return None
            for _ in range(divisions - 1):
                quotient = self.after_division(quotient)
            needed = max(quotient, self.after_rounding(2 * rho))
            if needed <= rho:
                return rho if self._has_small_quotients(rho) else None
            rho = needed + (needed >> 10)
        return None

    def after_sum(self, rho: int, terms: int, divisions: int) -> int | None:
        """Bounds a sum of more products than rho was found for, once it is divided that often.

        None if a word could overflow, or if a rounding might not bring it back within rho.
        """
        bound = terms * self.product_weight * rho**2
        for _ in range(divisions):
            if (bound := self.after_division(bound)) >= PHI // 2:
                return None
        is_restored = self.after_rounding(bound) <= rho and self._has_small_quotients(bound)
        return bound if bound <= rho or is_restored else None

    def _has_small_quotients(self, rho: int) -> bool:
        """Tells whether `reciprocal` fits 32 bits, and so does the quotient of an element by G."""
        columns = [[abs(w) + 1 for w in c] for c in zip(*self.reciprocal, strict=True)]
        return all(max(c) < PHI // 2 and 2 * rho * sum(c) < PHI**2 // 2 for c in columns)


@lru_cache(maxsize=64)
def binomial_system(p: int) -> Amns | None:
    """Returns the system of M = a + b X, if p = a^n + b^n for a power of two n and a small b."""
    for n in (1 << k for k in range(p.bit_length().bit_length() - 1, 0, -1)):
        a = int(flint.fmpz(p).root(n))
        b = int(flint.fmpz(p - a**n).root(n))
        if a**n + b**n == p and a > 2 * b:
            return Amns(
                p,
                -a * pow(b, -1, p) % p,
                _rotations([a, b, *[0] * (n - 2)]),
                _rotations([(-b) ** j * a ** (n - 1 - j) for j in range(n)]),
                f"p = {a}^{n} + {b}^{n} is the resultant of X^{n} + 1 and M = {a} + {b} X, "
                "and G is the rotations of M",
                (a, b),
            )
    return None


@lru_cache(maxsize=64)
def principal_system(p: int, short: tuple[int, ...]) -> Amns:
    """Returns the system of a polynomial M whose resultant with X^n + 1 is p."""
    n = len(short)
    _, inverse, _ = flint.fmpq_poly(list(short)).xgcd(flint.fmpq_poly([1, *[0] * (n - 1), 1]))
    cofactor = [int(inverse[i] * p) for i in range(n)]
    # Modulo p, the cofactor times X - gamma is 0, so its neighbouring digits have the ratio gamma.
    gamma = cofactor[0] * pow(cofactor[1], -1, p) % p
    origin = f"p is the resultant of X^{n} + 1 and the seed's M, and G is the rotations of M"
    return Amns(p, gamma, _rotations(short), _rotations(cofactor), origin)


def cyclotomic_dimensions(p: int) -> list[int]:
    """Returns the n that allow lambda = -1, if their digits may be short enough.

    Only totient(2n) powers of gamma are independent, which bounds the digits from below.
    """
    return [
        n
        for n in range(2, MAX_REDUCED_DIMENSION + 1)
        if (p - 1) % (2 * n) == 0
        and p.bit_length() // sum(gcd(i, 2 * n) == 1 for i in range(2 * n)) < MAX_DIGIT_BITS
    ]


def promising_dimensions(p: int, terms: int) -> list[int]:
    """Returns the n at which LLL can be expected to leave room for sums of so many products."""

    def has_room(n: int) -> bool:
        radius = p.bit_length() / n + n * log2(_LLL_LOSS) + log2(n) / 2 - 1  # in bits
        return 2 * radius + log2(2 * n * terms) < 63 and radius + log2(n) < 32

    return list(filter(has_room, range(2, MAX_REDUCED_DIMENSION + 1)))


def least_lambda(p: int, n: int) -> int | None:
    """Returns the first small lambda, apart from 1 and -1, that is an n-th power modulo p."""
    exponent = (p - 1) // gcd(n, p - 1)
    return next((wrap for wrap in _LAMBDAS if pow(wrap, exponent, p) == 1), None)


def _root(p: int, n: int, wrap: int) -> int:
    """Returns the least n-th root of lambda, but for -1 the first that has the order 2n."""
    if wrap != -1:
        roots = flint.fmpz_mod_poly_ctx(p)([-wrap, *[0] * (n - 1), 1]).roots()
        return min(int(root) for root, _ in roots)
    powers = (pow(base, (p - 1) // (2 * n), p) for base in count(2))
    proper = [d for d in range(1, 2 * n) if 2 * n % d == 0]
    return next(g for g in powers if all(pow(g, d, p) != 1 for d in proper))


@lru_cache(maxsize=64)
def reduced_system(p: int, n: int, wrap: int = -1) -> Amns:
    """Finds G by LLL, for a lambda that has an n-th root."""
    gamma = _root(p, n, wrap)
    rows = [[-pow(gamma, i, p), *(int(i == j) for j in range(1, n))] for i in range(1, n)]
    basis = flint.fmpz_mat([[p, *[0] * (n - 1)], *rows]).lll()
    inverse: Any = basis.inv()
    origin = "G is a basis of the digit vectors that stand for 0, reduced by LLL"
    adjugate = _matrix((inverse * p).tolist())
    return Amns(p, gamma, _matrix(basis.tolist()), adjugate, origin, wrap=wrap)
