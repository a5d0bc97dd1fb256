"""Vectors of digits, which are elements of GF(16), GF(256) or an odd prime field below 2^15.

A digit takes `DigitFormat.size` bytes. `field` has the arithmetic on the digits of one word, which
`odd` and `binary` implement. `packing` and `radix` convert digits to bytes and back.
"""

from ...algebra.digit_format import DigitFormat
from ...targets import Target
from .binary import BinaryDigitField
from .field import DigitField, Piece
from .odd import OddDigitField

__all__ = ["DigitField", "OddDigitField", "Piece", "digit_field"]


def digit_field(q: int, target: Target) -> DigitField:
    fmt = DigitFormat(q)
    return (BinaryDigitField if fmt.binary else OddDigitField)(fmt, target, target.widest)
