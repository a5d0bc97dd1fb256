"""The parity-check matrix, a word of columns at a time: row i m + b is bit b of alpha^i / g(alpha).

A block of the bitsliced powers is m of those rows as it stands. Elimination wants whole tiles, so
the matrix is bordered at the top and on the left:

    ( I  0 )
    ( *  M )

Whatever stands at *, this reduces to the reduced form of M with the same border. And the last
pivots, which the semi-systematic form may move, are exactly the last panel.
"""

from ....algorithms.elimination.tiles import LAYOUT, SIDE, TILE_BYTES, identity
from ....fields.bitsliced import Bitsliced, Block
from ....fields.bitsliced.slicing import slice_kernel
from ....ir import Builder, Kernel, Pointer
from .goppa import in_every_lane


def border(rows: int) -> int:
    return -rows % SIDE


def rows_kernel(sliced: Bitsliced, t: int) -> Kernel:
    above = border(sliced.degree * t) * sliced.word.size
    k = Builder(
        "parity_check_rows",
        f"{sliced.lanes} columns of the parity-check matrix, as one word for each row, under "
        f"{border(sliced.degree * t)} rows of zeros.",
        layout=f"Each entry of pi is 2 bytes, and is an element of the support with its "
        f"{sliced.degree} bits reversed. g is monic; its {t} low coefficients take 2 bytes each.",
        method="Horner's rule for g, one inversion, and a product for each power.",
    )
    rows = k.output("rows", above + t * sliced.size)
    pi, g = k.input("pi", 2 * sliced.lanes), k.input("g", 2 * t)
    reversed_support, powers = k.scratch("support", sliced.size), rows + above

    def times_alpha(at: Pointer) -> Block:
        return sliced.mul(sliced.load(at), sliced.load(reversed_support)[::-1])

    k.clear(rows, above, sliced.word)
    k.call(slice_kernel(sliced, 2), reversed_support, pi, 1)
    with k.step("1 / g(alpha)"):
        powers.store_words(sliced.constant(k, 1))
        for i in k.loop(t):
            product = times_alpha(powers)
            powers.store_words(sliced.add(product, in_every_lane(sliced, g + 2 * (t - 1 - i))))
        k.call(sliced.inv_kernel, powers, powers)
    with k.step("times each power of alpha"):
        for at in k.loop((t - 1) * sliced.size, stride=sliced.size):
            (powers + at + sliced.size).store_words(times_alpha(powers + at))
    return k.finish()


def border_kernel(sliced: Bitsliced, t: int) -> Kernel:
    size = border(sliced.degree * t)
    k = Builder("border_ones", f"sets the first {size} bits of the diagonal.", layout=LAYOUT)
    tile = k.inout("tile", TILE_BYTES)
    for at, ones in identity(k, sliced.word, size):
        (tile + at).store((tile + at).load(sliced.word) | ones)
    return k.finish()
