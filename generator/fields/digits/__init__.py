"""Vectors of digits, which are elements of GF(16), GF(256) or an odd prime field below 2^15.

A digit takes `DigitFormat.size` bytes. `field` has the arithmetic on the digits of one word, which
`odd` and `binary` implement. `packing` and `radix` convert digits to bytes and back.
`scaling` multiplies vectors over GF(16) and GF(256) without unpacking them.
"""

from ...algebra.binary_field import BinaryField
from ...algebra.digit_format import BINARY_ORDERS
from ...algebra.moduli import default_modulus
from ...algebra.odd_field import OddField
from ...targets import Target
from .binary import BinaryDigitField
from .field import DigitField, Piece
from .odd import OddDigitField

__all__ = ["DigitField", "OddDigitField", "Piece", "digit_field"]


def digit_field(q: int, target: Target) -> DigitField:
    if q in BINARY_ORDERS:
        algebra = BinaryField(default_modulus(q.bit_length() - 1))
        return BinaryDigitField(algebra, target, target.widest)
    return OddDigitField(OddField(q, (0, 1)), target, target.widest)
