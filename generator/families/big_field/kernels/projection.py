"""A preimage is a signature only if its last digit is zero.

Over an odd field, x and -x have the same image under 3IC. If they give w and w', and x = 0 gives
the centre c, then w' = 2 c - w. The last digit of c is not zero, so at most one of them serves.
"""

from ....algorithms.matrices.products import digitwise
from ....fields.digits import Digits
from ....ir import W64, Builder, Kernel, Pointer, Value


def _ends_in_zero(d: Digits, w: Pointer, n: int) -> Value:
    """All ones or all zeros."""
    return ((w + (n - 1) * d.size).load(W64, d.size) - 1).sar(63)


def last_digit_kernel(d: Digits, n: int) -> Kernel:
    k = Builder("ends_in_zero", "1 if the last digit of w is zero, else 0", layout=d.layout)
    return k.finish(_ends_in_zero(d, k.input("w", n * d.size), n) & 1)


def sign_kernel(d: Digits, n: int) -> Kernel:
    d = d.fitted(n * d.size)
    k = Builder("choose_sign", "w = 2 centre - w, unless its last digit is zero", layout=d.layout)
    w, centre = k.inout("w", n * d.size), k.input("centre", n * d.size)
    keep = _ends_in_zero(d, w, n).splat(d.word)
    digitwise(d, n, lambda a, c: keep.select(a, d.sub(d.add(c, c), a)), w, w, centre)
    return k.finish()
