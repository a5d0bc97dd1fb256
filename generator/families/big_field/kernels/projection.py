"""A preimage is a signature only if its last digit is zero.

Over an odd field, x and -x have the same image under 3IC. If they give w and w', and x = 0 gives
the centre c, then w' = 2 c - w. The last digit of c is not zero, so at most one of them serves.
"""

from ....algorithms.matrices.products import map_words
from ....fields.digits import DigitField
from ....ir import W64, Builder, Kernel, Pointer, Value


def _ends_in_zero(field: DigitField, w: Pointer, n: int) -> Value:
    """Returns a mask: all ones if the last of the n digits of w is zero."""
    return ((w + (n - 1) * field.size).load(W64, field.size) - 1).sar(63)


def last_digit_kernel(field: DigitField, n: int) -> Kernel:
    k = Builder("ends_in_zero", "1 if the last digit of w is zero, else 0", layout=field.layout)
    return k.finish(_ends_in_zero(field, k.input("w", n * field.size), n) & 1)


def sign_kernel(field: DigitField, n: int) -> Kernel:
    field = field.for_rows(n * field.size)
    computes = "w = 2 centre - w, unless its last digit is zero"
    k = Builder("choose_sign", computes, layout=field.layout)
    w, centre = k.inout("w", n * field.size), k.input("centre", n * field.size)
    keep = _ends_in_zero(field, w, n).splat(field.kind)

    def choose(word: Value, c: Value) -> Value:
        return keep.select(word, *field.sub(field.add([c], [c]), [word]))

    map_words(field, n, choose, w, w, centre)
    return k.finish()
