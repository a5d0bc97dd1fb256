"""A quick irreducibility test over a small GF(q) for F = y^t + (a few powers of y) + c.

A search tries about t candidates, so it needs more speed than a general test has. Squaring modulo
such an F takes a table look-up and a few XORs of arrays. Most candidates have a factor of a low
degree d, which gcd(F, y^(q^d) - y) finds early; the others go through Rabin's test.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .binary_field import BinaryField

_Elements = NDArray[np.intp]

# Beyond this degree a gcd costs more than the squarings that it is likely to save.
_EARLY_DEGREES = 16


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

    def is_irreducible(self, t: int, middle: tuple[int, ...], constant: int) -> bool:
        """Whether y^t + (the sum of y^e over `middle`) + constant is irreducible."""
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
        power = y
        for d in range(1, t + 1):
            power = self._frobenius(power, middle, constant)
            if 1 < d <= min(_EARLY_DEGREES, t // 2):
                if not self._coprime(modulus, power ^ y):
                    return False
            elif d < t and t % d == 0:
                subfield_polynomials.append(power ^ y)
        if not np.array_equal(power, y):
            return False
        return all(self._coprime(modulus, polynomial) for polynomial in subfield_polynomials)

    def _has_root(self, exponents: tuple[int, ...], constant: int) -> bool:
        logarithms = np.arange(self._period)
        values = np.full(self._period, constant, dtype=np.intp)
        for exponent in exponents:
            values ^= self._exp[logarithms * exponent % self._period]
        return not values.all()

    def _frobenius(self, a: _Elements, middle: tuple[int, ...], constant: int) -> _Elements:
        """a^q modulo F."""
        if constant not in self._times:
            self._times = {constant: self._exp[self._log + self._log[constant]]}
        times_constant = self._times[constant]
        t = len(a)
        for _ in range(self._m):
            wide = np.zeros(2 * t - 1, dtype=np.intp)
            wide[::2] = self._squares[a]
            excess = t - 1
            while excess > 0:
                high = wide[t : t + excess].copy()
                wide[t : t + excess] = 0
                wide[:excess] ^= times_constant[high]
                for exponent in middle:
                    wide[exponent : exponent + excess] ^= high
                excess += max(middle) - t
            a = wide[:t]
        return a

    def _coprime(self, a: _Elements, b: _Elements) -> bool:
        """Euclid's algorithm. The leading coefficient of a is not 0."""
        a, b = a.copy(), _trimmed(b.copy())
        while len(b):
            divisor_logs = self._log[b]
            inverse_log = self._period - divisor_logs.item(-1)
            while len(a) >= len(b):
                quotient_log = (self._log.item(a.item(-1)) + inverse_log) % self._period
                a[-len(b) :] ^= self._exp[quotient_log:][divisor_logs]
                a = _trimmed(a)
            a, b = b, a
        return len(a) == 1


def _trimmed(a: _Elements) -> _Elements:
    """The polynomial without leading zeros."""
    length = len(a)
    while length and not a.item(length - 1):
        length -= 1
    return a[:length]


def _powers_of_a_generator(field: BinaryField) -> list[int]:
    """1, g, g^2, ... for the least g that generates the multiplicative group."""
    for generator in range(1, field.order):
        powers = [1]
        while (following := field.mul(powers[-1], generator)) != 1:
            powers.append(following)
        if len(powers) == field.order - 1:
            return powers
    raise ArithmeticError(f"{field} is not a field")
