"""Holds a polynomial of degree at most two in many unknowns, with whole coefficients over 2^k.

It is one of FLINT's sparse polynomials in a single variable t. Unknown i is t^(i + 2^21 i^2), and
unknown 0 is the number 1. The sum and the sum of squares of two numbers tell both, so each product
of two unknowns has an exponent of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import isqrt
from typing import Any, NamedTuple

import flint

from ...algebra.integers import ceil_div, trailing_zeros
from .executor import UnprovedError

_SUM_BITS = 21
_CONTEXT: Any = flint.fmpz_mpoly_ctx.get(("t",), "lex")
_ZERO = _CONTEXT.from_dict({})


def _exponent(unknown: int) -> int:
    return unknown + (unknown * unknown << _SUM_BITS)


@lru_cache(maxsize=1 << 19)
def _factors(exponent: int) -> tuple[int, int]:
    squares, total = divmod(exponent, 1 << _SUM_BITS)
    distance = isqrt(2 * squares - total * total)
    return (total - distance) // 2, (total + distance) // 2


class Quadratic(NamedTuple):
    """This is `numerator` / 2^shift. Its true degree is at most `degree`."""

    numerator: Any
    shift: int
    degree: int

    @staticmethod
    def constant(value: int) -> Quadratic:
        return Quadratic(_ZERO + value, 0, 0)

    @staticmethod
    def of_terms(terms: dict[tuple[int, int], int]) -> Quadratic:
        exponents = {(_exponent(i) + _exponent(j),): c for (i, j), c in terms.items()}
        degree = max(((i > 0) + (j > 0) for i, j in terms), default=0)
        return Quadratic(_CONTEXT.from_dict(exponents), 0, degree)

    def terms(self) -> Iterator[tuple[tuple[int, int], int]]:
        """Yields each term of the numerator: its two unknowns in order, and its factor."""
        exponents = (int(monomial[0]) for monomial in self.numerator.monoms())
        return zip(map(_factors, exponents), map(int, self.numerator.coeffs()), strict=True)

    @property
    def latest_unknown(self) -> int:
        """No unknown in it has a greater number."""
        return isqrt(max(0, int(self.numerator.total_degree())) >> _SUM_BITS)

    def times(self, other: Quadratic) -> Quadratic:
        if self.degree + other.degree > 2:
            raise UnprovedError("it multiplies more than two unknowns")
        numerator = self.numerator * other.numerator
        return Quadratic(numerator, self.shift + other.shift, self.degree + other.degree)

    def over(self, bits: int) -> Quadratic:
        """Divides by 2^bits."""
        shift = self.shift + bits
        spare = trailing_zeros(int(self.numerator.content()) | (1 << shift))
        numerator = self.numerator / (1 << spare) if spare else self.numerator
        return Quadratic(numerator, shift - spare, self.degree)

    def is_multiple_of(self, factor: int) -> bool:
        """Tells whether each coefficient is a whole multiple of the factor."""
        return int(self.numerator.content()) % (factor << self.shift) == 0

    def vanishes_modulo(self, p: int) -> bool:
        return int(self.numerator.content()) % p == 0


def linear_sum(parts: Sequence[tuple[int, Quadratic]], constant: int = 0) -> Quadratic:
    """Returns the constant plus the sum of factor times polynomial."""
    shift = degree = 0
    for _, part in parts:
        shift, degree = max(shift, part.shift), max(degree, part.degree)
    total = None
    for factor, part in parts:
        factor <<= shift - part.shift
        if total is None:
            total = part.numerator if factor == 1 else part.numerator * factor
        elif factor == -1:
            total = total - part.numerator
        else:
            total = total + (part.numerator if factor == 1 else part.numerator * factor)
    total = _ZERO if total is None else total
    return Quadratic(total + (constant << shift) if constant else total, shift, degree)


class Ranges:
    """Makes the unknowns, and keeps the least and the greatest value of each."""

    def __init__(self) -> None:
        self._ranges = [(1, 1)]

    @property
    def latest(self) -> int:
        return len(self._ranges) - 1

    def unknown(self, low: int, high: int) -> Quadratic:
        self._ranges.append((low, high))
        if self.latest >> (_SUM_BITS - 1):
            raise UnprovedError("it needs too many unknowns")
        return Quadratic(_CONTEXT.from_dict({(_exponent(self.latest),): 1}), 0, 1)

    def extremes(self, form: Quadratic) -> tuple[int, int]:
        """Returns bounds on the numerator."""
        low = high = 0
        ranges = self._ranges
        for (i, j), c in form.terms():
            (a, b), (least, most) = ranges[i], ranges[j]
            if a == -b and i:  # as the digits of an AMNS are
                size = abs(c) * b * max(-least, most)
                low, high = low - size, high + size
                continue
            if i:
                ends = a * least, a * most, b * least, b * most
                least, most = min(ends), max(ends)
            if c > 0:
                low, high = low + c * least, high + c * most
            else:
                low, high = low + c * most, high + c * least
        return low, high

    def bounds(self, form: Quadratic) -> tuple[int, int]:
        """Returns the bounds of a polynomial whose value is a whole number."""
        low, high = self.extremes(form)
        return ceil_div(low, 1 << form.shift), high >> form.shift
