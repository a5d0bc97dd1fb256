"""Vectors, matrices and quadratic maps over GF(16), GF(256) and odd prime fields below 2^15.

Every builder takes a kernel name and the `Digits` that `digits_for` gives. Arrays are dense and
row by row, `DigitFormat.size` bytes a digit, and no kernel touches a byte past their ends.

| Module | Holds |
|---|---|
| `digits` | the interface: arithmetic on the digits of one word |
| `odd`, `binary` | its two implementations |
| `packing` | digits to bytes and back, and uniform digits from a stream |
| `products` | vector times matrix, matrix product, and operations digit by digit |
| `rows` | matrix times column vector |
| `quadratic` | a packed quadratic map: writing it, and evaluating it |
| `solving` | Gaussian elimination |
| `composition` | a quadratic map between two affine maps |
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
