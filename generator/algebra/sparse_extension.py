"""A quick irreducibility test over a small GF(q) for F = y^t + (a few powers of y) + c.

A search tries about t candidates, so it needs more speed than a general test has. Squaring modulo
such an F takes a table look-up and a few XORs of arrays. Most candidates have a factor of a low
degree d, which gcd(F, y^(q^d) - y) finds early; the others go through Rabin's test.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .binary_field import BinaryField

_Elements = NDArray[np.intp]

# A gcd costs as much as a dozen steps in d, and finds factors of every degree that divides d.
_EARLY_DEGREES = (12, 18, 20, 22, 26, 28, 30, 32, 34, 38, 42, 46, 48, 50)


class SparseTester:
    """Holds the field's logarithm tables. A polynomial is an array, lowest coefficient first."""

    def __init__(self, field: BinaryField) -> None:
        self._m = field.degree
        self._period = field.order - 1
        powers = _powers_of_a_generator(field)
        # The logarithm of 0 points into a run of zeros, so a product needs no special case.
        self._exp = np.zeros(4 * self._period + 1, dtype=np.intp)
        self._exp[: 2 * self._period] = powers + powers
        self._log = np.full(field.order, 2 * self._period, dtype=np.intp)
        self._log[powers] = np.arange(self._period)
        self._squares = self._exp[2 * self._log]
        self._times: dict[int, _Elements] = {}
        self._powers: dict[int, NDArray[np.uint32]] = {}  # of every unit, by exponent

    def is_irreducible(self, t: int, middle: tuple[int, ...], constant: int) -> bool:
        """Tells whether y^t + (the sum of y^e over `middle`) + constant is irreducible."""
        if all(exponent % 2 == 0 for exponent in (t, *middle)):
            return False  # a square
        if self._has_root((t, *middle), constant):
            return False
        modulus = np.zeros(t + 1, dtype=np.intp)
        modulus[[t, *middle]] = 1
        modulus[0] = constant
        y = np.zeros(t, dtype=np.intp)
        y[1] = 1

        subfield_polynomials = []
        for d, power in zip(range(1, t + 1), self._conjugates(y, middle, constant), strict=False):
            if d in _EARLY_DEGREES and d < t:
                if not self._coprime(modulus, power ^ y):
                    return False
            elif d < t and t % d == 0:
                subfield_polynomials.append(power ^ y)
        if not np.array_equal(power, y):
            return False
        return all(self._coprime(modulus, polynomial) for polynomial in subfield_polynomials)

    def _has_root(self, exponents: tuple[int, ...], constant: int) -> bool:
        values = np.full(self._period, constant, dtype=np.uint32)
        for exponent in exponents:
            if exponent not in self._powers:
                logarithms = np.arange(self._period) * exponent % self._period
                self._powers[exponent] = self._exp[logarithms].astype(np.uint32)
            values ^= self._powers[exponent]
        return not values.all()

    def _conjugates(
        self, a: _Elements, middle: tuple[int, ...], constant: int
    ) -> Iterator[_Elements]:
        """Yields a^q, a^(q^2), ... modulo F, in one array. Each costly slice is made once."""
        if constant not in self._times:
            self._times = {constant: self._exp[self._log + self._log[constant]]}
        times_constant, squares = self._times[constant].take, self._squares.take
        t = len(a)
        wide = np.zeros(2 * t - 1, dtype=np.intp)
        residue, even, odd = wide[:t], wide[::2], wide[1:t:2]
        residue[:] = a
        folds = [
            (wide[t : t + excess], wide[:excess], [wide[e : e + excess] for e in middle])
            for excess in range(t - 1, 0, max(middle) - t)
        ]
        while True:
            for _ in range(self._m):
                even[:] = squares(residue)
                odd.fill(0)
                for top, low, shifts in folds:
                    high = top.copy()
                    top.fill(0)
                    low ^= times_constant(high)
                    for shifted in shifts:
                        shifted ^= high
            yield residue

    def _coprime(self, a: _Elements, b: _Elements) -> bool:
        """Runs Euclid's algorithm. The leading coefficient of a is not 0."""
        exp, log, period = self._exp, self._log, self._period
        a, b = a.copy(), np.trim_zeros(b.copy(), "b")
        while length := len(b):
            divisor_logs, end = log.take(b), len(a)
            inverse_log = period - divisor_logs.item(-1)
            while end >= length:
                quotient_log = (log.item(a.item(end - 1)) + inverse_log) % period
                top = a[end - length : end]
                top ^= exp[quotient_log:].take(divisor_logs)
                while end and not a.item(end - 1):
                    end -= 1
            a, b = b, a[:end]
        return len(a) == 1


def _powers_of_a_generator(field: BinaryField) -> list[int]:
    """Returns 1, g, g^2, ... for the least g that generates the multiplicative group."""
    for generator in range(1, field.order):
        powers = [1]
        while (following := field.mul(powers[-1], generator)) != 1:
            powers.append(following)
        if len(powers) == field.order - 1:
            return powers
    raise ArithmeticError(f"{field} is not a field")
