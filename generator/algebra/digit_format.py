"""`DigitFormat` says how the elements of a small field, its *digits*, are stored and packed.

GF(p) has the digits 0 to p - 1. In GF(16) and GF(256), bit i of a digit is the coefficient of x^i,
modulo the default modulus. Keys and signatures use these rules, so they never change.
"""

from dataclasses import dataclass

from .integers import ceil_div

BINARY_ORDERS = (16, 256)
PRIME_LIMIT = 2**15


@dataclass(frozen=True)
class DigitFormat:
    """A *unit* is the little-endian integer d_0 + d_1 q + ... of `group` digits."""

    q: int

    @property
    def binary(self) -> bool:
        return self.q in BINARY_ORDERS

    @property
    def size(self) -> int:
        """Returns the bytes of a digit that is not packed."""
        return 1 if self.binary or self.q < 128 else 2

    @property
    def unit(self) -> int:
        """Returns the bytes of a unit."""
        return 1 if self.binary else 2

    @property
    def group(self) -> int:
        if self.size == 2:
            return 1
        room = 256 if self.binary else PRIME_LIMIT
        return max(count for count in range(1, 16) if self.q**count <= room)

    @property
    def limit(self) -> int:
        """A canonical unit is below this."""
        return int(self.q**self.group)

    def units(self, digits: int) -> int:
        return ceil_div(digits, self.group)

    def packed_bytes(self, digits: int) -> int:
        return self.units(digits) * self.unit
