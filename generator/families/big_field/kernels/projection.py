"""A preimage is a signature only if its last digit is zero.

Over an odd field, x and -x have the same image under 3IC. If they give w and w', and x = 0 gives
the centre c, then w' = 2 c - w. The last digit of c is not zero, so at most one of them serves.
"""

from ....algorithms.matrices.products import map_words
from ....fields.digits import DigitField, packing
from ....ir import Builder, Kernel, Value


def sign_kernel(field: DigitField, n: int) -> Kernel:
    field = field.for_rows(n * field.size)
    computes = "w = 2 centre - w, unless its last digit is zero"
    k = Builder("choose_sign", computes, layout=field.layout)
    w, centre = k.inout("w", n * field.size), k.input("centre", n * field.size)
    keep = packing.ends_in_zero(field, w, n).splat(field.kind)

    def choose(word: Value, c: Value) -> Value:
        return keep.select(word, *field.sub(field.add([c], [c]), [word]))

    map_words(field, n, choose, w, w, centre)
    return k.finish()
