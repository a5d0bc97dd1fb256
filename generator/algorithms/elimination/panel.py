"""The pivot search finds the row operations that turn 32 columns, a *panel*, into the identity's.

The slab that is to hold the pivots is the *top*. The operations are two products:

    top += E * (the slabs from the top down)    makes the top's part A of the panel invertible;
    matrix += Q * top                           with Q = panel / A, but 1 / A + 1 in the top.

E has at most one 1 in a row, right of the diagonal. Dividing by A means operating on columns,
which are bytes here, so the search reads no more than the panel and needs no transposed copy.
A panel's *record* is Q, one tile of work space, and E, with a tile of each for every slab.
"""

from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Type, Value
from .tiles import BANDS, LAYOUT, SIDE, TILE_BYTES, identity, transpose


def selection_offset(slabs: int) -> int:
    """Returns where E starts in a record."""
    return (slabs + 1) * TILE_BYTES


def record_bytes(slabs: int) -> int:
    return selection_offset(slabs) + slabs * TILE_BYTES


def panel_kernel(word: Type, slabs: int, stride: int) -> Kernel:
    k = Builder(
        "find_pivots",
        "the record of the row operations that clear one panel of 32 columns. The verdict is "
        "cleared if a column has no pivot.",
        layout=LAYOUT,
        method="For each column, the first row with a 1 is added to the row on the diagonal if "
        "that has none; then column operations clear the rest of that row.",
    )
    q, e = k.output("q", selection_offset(slabs)), k.output("e", slabs * TILE_BYTES)
    verdict, matrix = k.inout("verdict", 8), k.input("matrix", None)
    top = k.count("panel") * TILE_BYTES
    size, count = slabs * TILE_BYTES, SIDE // word.size
    zero = k.const(word, 0)

    with k.step("copy the panel, and an identity below it that will become 1 / A"):
        for slab in k.loop(slabs):
            tile = (matrix + top + slab * stride).load_words(word, BANDS * count)
            (q + slab * TILE_BYTES).store_words(tile)
        for offset, ones in identity(k, word):
            (q + size + offset).store(ones)

    def search(j: Index, wanted: Value) -> tuple[Value, list[Value]]:
        """Returns whether a 1 is still wanted, and the first row that has one in column j."""
        state = Carried([wanted, *[zero] * count])
        for slab in k.loop(size - top, state, TILE_BYTES):
            for at in (top + slab + band * SIDE for band in range(BANDS)):
                wanted, *row = state.values
                column = (q + at + j).load_splat(word, 1)
                first = column & zero.sub(column, 8) & wanted
                (e + at + j).store(first, 1)
                pairs = zip(row, (q + at).load_words(word, count), strict=True)
                state.values = [wanted & column.eq(0, 8), *(r ^ (w & first) for r, w in pairs)]
        return state.values[0], [~bits.eq(0, 8) for bits in state.values[1:]]

    def add_column(band: Pointer, j: Index, to: list[Value]) -> None:
        column = (band + j).load_splat(word, 1)
        pairs = zip(band.load_words(word, count), to, strict=True)
        band.store_words([old ^ (column & mask) for old, mask in pairs])

    numbers = int.from_bytes(bytes(range(SIDE)), "little")
    for j in k.loop(SIDE):
        with k.step("take the row on the diagonal out, as a mask for each column"):
            band = q + top + (j >> 3) * SIDE
            bit = (k.index(1) << (j & 7)).data().splat(word, 8)
            wanted = ((band + j).load_splat(word, 1) & bit).eq(0, 8)
            words = band.load_words(word, count)
            own = [(value & bit).eq(bit, 8) for value in words]
            band.store_words([value.without(bit) for value in words])
        with k.step("search for a pivot"):
            missing, added = search(j, wanted)
            verdict.store(verdict.load(W64).without(missing.resize(W64)))
        with k.step("add the column to all others in which the pivot's row has a 1"):
            here = j.data().splat(word, 8)
            itself = (here.eq(k.const(word, numbers >> (word.bits * i)), 8) for i in range(count))
            others = [a ^ b ^ c for a, b, c in zip(own, added, itself, strict=True)]
            for slab in k.loop(size + TILE_BYTES, stride=TILE_BYTES):
                for offset in range(0, TILE_BYTES, SIDE):
                    add_column(q + slab + offset, j, others)

    with k.step("the top of Q"):
        for offset, ones in identity(k, word):
            (q + top + offset).store((q + size + offset).load(word) ^ ones)
    with k.step("E was found a row at a time, as columns"):
        for slab in k.loop(size - top, stride=TILE_BYTES):
            transpose(e + top + slab, word)
    return k.finish()
