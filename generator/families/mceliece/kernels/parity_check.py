"""The parity-check matrix has bit b of alpha^i / g(alpha) in row i m + b.

It is made a word of columns at a time. Elimination wants whole tiles, so the matrix is bordered at
the top and on the left:

    ( I  0 )
    ( *  M )

Whatever stands at *, this reduces to the reduced form of M with the same border. And the last
pivots, which the semi-systematic form may move, are exactly the last panel.
"""

from ....algorithms.elimination.tiles import LAYOUT, SIDE, TILE_BYTES, band_word, identity
from ....algorithms.goppa import parity_check_rows
from ....fields.bitsliced import Bitsliced, Block
from ....fields.bitsliced.slicing import slice_kernel
from ....ir import Builder, Index, Kernel


def border(rows: int) -> int:
    return -rows % SIDE


def rows_kernel(sliced: Bitsliced, t: int) -> Kernel:
    above = border(sliced.degree * t) * sliced.kind.size
    k = Builder(
        "parity_check_rows",
        f"{sliced.width} columns of the parity-check matrix, as one word for each row, under "
        f"{border(sliced.degree * t)} rows of zeros.",
        layout=f"Each entry of pi is 2 bytes, and is an element of the support with its "
        f"{sliced.degree} bits reversed. g is monic; its {t} low coefficients take 2 bytes each.",
        method="Horner's rule for g, one inversion, and a product for each power.",
    )
    rows = k.output("rows", above + t * sliced.size)
    pi, g = k.input("pi", 2 * sliced.width), k.input("g", 2 * t)
    reversed_support = k.scratch("support", sliced.size)

    def coefficient(i: Index | int) -> Block:
        return sliced.load_splat(g + 2 * (t - 1 - i), 2)

    k.clear(rows, above, sliced.kind)
    k.call(slice_kernel(sliced, 2), reversed_support, pi, 1)
    parity_check_rows(
        k, sliced, rows + above, lambda: sliced.load(reversed_support)[::-1], coefficient, t
    )
    return k.finish()


def border_kernel(sliced: Bitsliced, t: int) -> Kernel:
    size, word = border(sliced.degree * t), band_word(sliced.kind)
    k = Builder("border_ones", f"sets the first {size} bits of the diagonal.", layout=LAYOUT)
    tile = k.inout("tile", TILE_BYTES)
    for at, ones in identity(k, word, size):
        (tile + at).store((tile + at).load(word) | ones)
    return k.finish()
