"""Vectors of digits, which are elements of GF(16), GF(256) or an odd prime field below 2^15.

A digit takes `DigitFormat.size` bytes. `digits` has the arithmetic on the digits of one word, which
`odd` and `binary` implement. `packing` and `radix` convert digits to bytes and back.
"""

from ...algebra.digit_format import DigitFormat
from ...targets import Target
from .binary import BinaryDigits
from .digits import Digits
from .odd import OddDigits

__all__ = ["Digits", "OddDigits", "digits_for"]


def digits_for(q: int, target: Target) -> Digits:
    form = DigitFormat(q)
    return (BinaryDigits if form.binary else OddDigits)(form, target, target.widest)
