"""GF(2^n) in a polynomial basis. An element is the integer whose bit i is the coefficient of x^i.

This arithmetic derives constants and matrices during generation. It is not constant-time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from . import gf2x


@lru_cache(maxsize=64)
def _reducer(modulus: int) -> Callable[[int], int]:
    return gf2x.reducer(modulus)


@dataclass(frozen=True)
class BinaryField:
    """GF(2)[x] / (modulus). The caller makes sure that the modulus is irreducible."""

    modulus: int

    @property
    def characteristic(self) -> int:
        return 2

    @property
    def degree(self) -> int:
        return gf2x.degree(self.modulus)

    @property
    def order(self) -> int:
        """Returns the number of elements."""
        return 1 << self.degree

    @property
    def low_exponents(self) -> tuple[int, ...]:
        """Returns the e for which x^degree equals the sum of the x^e, highest first."""
        return gf2x.exponents(self.modulus)[1:]

    def reduce(self, polynomial: int) -> int:
        """Returns the element that a polynomial of any degree stands for."""
        return _reducer(self.modulus)(polynomial)

    def mul(self, a: int, b: int) -> int:
        return self.reduce(gf2x.mul(a, b))

    def sqr(self, a: int) -> int:
        return self.reduce(gf2x.square(a))

    def pow(self, a: int, exponent: int) -> int:
        """Returns a^exponent, with 0^0 = 1. A negative exponent inverts first."""
        if exponent < 0:
            a, exponent = self.inv(a), -exponent
        result = 1
        for bit in f"{exponent:b}":
            result = self.sqr(result)
            if bit == "1":
                result = self.mul(result, a)
        return result

    def inv(self, a: int) -> int:
        """Returns the inverse by Euclid's algorithm; 0 gives 0."""
        # Throughout, u = a * u_factor and v = a * v_factor in the field.
        u, u_factor = self.modulus, 0
        v, v_factor = a, 1
        while v:
            quotient, remainder = gf2x.divmod(u, v)
            u, v = v, remainder
            u_factor, v_factor = v_factor, u_factor ^ gf2x.mul(quotient, v_factor)
        return u_factor

    def sqrt(self, a: int) -> int:
        """Returns the one square root, a^(2^(degree - 1))."""
        for _ in range(self.degree - 1):
            a = self.sqr(a)
        return a

    def __str__(self) -> str:
        return f"GF(2^{self.degree}) = GF(2)[x] / ({gf2x.to_text(self.modulus)})"
