"""Tries a sparse polynomial against every small irreducible polynomial at once.

The sieve keeps x^e modulo each small polynomial in one array for each exponent e. The remainders
of a candidate are then the XOR of a few arrays, and a zero among them shows a factor.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from . import gf2x

_Words = NDArray[np.uint32]


class FactorSieve:
    """Looks for small factors of polynomials x^n + ... + 1."""

    def __init__(self, n: int) -> None:
        # A deeper sieve pays as the full test gets dearer.
        depth = min(n // 2, n.bit_length() + 4, 16)
        self._divisors = _irreducibles(depth)
        self._powers = [np.ones_like(self._divisors)]
        leading = self._powers[0]
        for _ in range(n):
            leading = self._times_x(leading)
        self._outer_terms = leading ^ self._powers[0]

    def finds_factor(self, middle_exponents: Iterable[int]) -> bool:
        """Tells whether x^n + (these terms) + 1 has a small proper factor."""
        remainders = self._outer_terms
        for exponent in middle_exponents:
            while len(self._powers) <= exponent:
                self._powers.append(self._times_x(self._powers[-1]))
            remainders = remainders ^ self._powers[exponent]
        return not remainders.all()

    def _times_x(self, remainders: _Words) -> _Words:
        shifted = remainders << 1
        # Adding the divisor makes the number smaller exactly when it cancels the top bit.
        reduced: _Words = np.minimum(shifted, shifted ^ self._divisors)
        return reduced


@cache
def _irreducibles(depth: int) -> _Words:
    """Returns the irreducible polynomials of degree 1 to `depth`, by the sieve of Eratosthenes."""
    irreducible = np.ones(2 << depth, dtype=bool)
    irreducible[:2] = False
    for factor in range(2, 2 << (depth // 2)):
        if not irreducible[factor]:
            continue
        cofactors = np.arange(2, 2 << (depth - gf2x.degree(factor)), dtype=np.uint32)
        products = np.zeros_like(cofactors)
        for exponent in gf2x.exponents(factor):
            products ^= cofactors << exponent
        irreducible[products] = False
    return np.flatnonzero(irreducible).astype(np.uint32)
