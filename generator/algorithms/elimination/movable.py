"""The last panel may take its pivots from 64 columns: its own 32 and the next 32.

The pivots are the first columns that are independent in the last slab. The i-th lies at most 32
places right of column i, and no earlier swap has touched it, so the new panel is a masked sum of
33 shifted copies of the old columns.
"""

from ...ir import W64, Builder, Carried, Kernel
from .gauss_jordan import Elimination
from .tiles import BANDS, LAYOUT, SIDE, TILE_BYTES, band_word

_WINDOW = 2 * SIDE
_DISTANCES = _WINDOW - SIDE + 1


def move_pivots_kernel(elimination: Elimination) -> Kernel:
    word, slabs, stride = band_word(elimination.word), elimination.slabs, elimination.square_stride
    k = Builder(
        "move_pivots",
        f"a bit in `pivots` for each of {_WINDOW} columns that is a pivot of the last slab. For "
        f"i = 0..{SIDE - 1} the i-th of them is copied to column i of the last panel, and their "
        "labels are swapped. With too few pivots, the panel is left singular.",
        layout=f"{LAYOUT} A label is 2 bytes. All other panels have been reduced.",
    )
    window = k.inout("square", slabs * stride) + (slabs - 1) * TILE_BYTES
    labels, pivots = k.inout("labels", 2 * _WINDOW), k.output("pivots", 8)
    columns, masks = k.scratch("columns", 4 * _WINDOW), k.scratch("masks", _DISTANCES * SIDE)
    joined, count = k.scratch("joined", _WINDOW), SIDE // word.size

    with k.step("the last slab's columns, as 32 bits each"):
        for j in k.loop(SIDE):
            for tile in range(2):
                at = window + (slabs - 1) * stride + tile * TILE_BYTES + j
                parts = ((at + band * SIDE).load(W64, 1) << (8 * band) for band in range(BANDS))
                (columns + 4 * (j + tile * SIDE)).store(k.xor_all(parts), 4)

    found = Carried([k.const(W64, 0)])
    with k.step("a column is a pivot if the earlier ones do not reduce it to zero"):
        for j in k.loop(_WINDOW, found):
            column = (columns + 4 * j).load_splat(word, 4)
            lowest = column & k.const(word, 0).sub(column, 32)
            found.values = [(found.values[0] >> 1) | (~column.eq(0, 32).resize(W64) << 63)]
            for offset in k.loop(4 * _WINDOW, stride=word.size):
                others = (columns + offset).load(word)
                (columns + offset).store(others ^ column.without((others & lowest).eq(0, 32)))
        pivots.store(found.values[0])

    with k.step("swap the labels, and note how far each pivot moves"):
        for i in k.loop(SIDE, found):
            (left,) = found.values
            pivot = left & -left
            found.values = [left ^ pivot]
            own = (labels + 2 * i).load(W64, 2)
            taken = Carried([own])
            for distance in k.loop(_DISTANCES, taken):
                mask = -((pivot >> (i + distance).data()) & 1)
                (masks + distance * SIDE + i).store(mask, 1)
                label = labels + 2 * (i + distance)
                other = label.load(W64, 2)
                difference = (own ^ other) & mask
                label.store(other ^ difference, 2)
                taken.values = [taken.values[0] ^ difference]
            (labels + 2 * i).store(taken.values[0], 2)

    with k.step("gather the pivots' columns"):
        for slab in k.loop(slabs):
            for band in k.loop(BANDS):
                at = window + slab * stride + band * SIDE
                old = at.load_words(word, count) + (at + TILE_BYTES).load_words(word, count)
                joined.store_words(old)
                new = Carried([k.const(word, 0)] * count)
                for distance in k.loop(_DISTANCES, new):
                    shifted = (joined + distance).load_words(word, count)
                    chosen = (masks + distance * SIDE).load_words(word, count)
                    terms = zip(new.values, shifted, chosen, strict=True)
                    new.values = [total ^ (value & mask) for total, value, mask in terms]
                at.store_words(new.values)
    return k.finish()
