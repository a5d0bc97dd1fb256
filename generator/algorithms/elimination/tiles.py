"""How a bit matrix lies in memory, and the way to and from plain rows.

A byte holds 8 rows of one column, so that a row operation is a function of each byte alone. A
*band* is 32 such bytes, a *tile* is 4 bands (32 rows by 32 columns), and a *slab* is the tiles
of 32 rows from left to right. Slabs follow each other at a fixed distance, the *stride*.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...fields.bitsliced.lanes import rearrange
from ...ir import Builder, Index, Kernel, Pointer, Type, Value

SIDE = 32
BANDS = SIDE // 8
TILE_BYTES = BANDS * SIDE

LAYOUT = (
    f"A matrix is a grid of {SIDE} by {SIDE} tiles, row by row. Bit i of byte {SIDE} b + j of a "
    "tile is its row 8 b + i in column j."
)


class Matrix(NamedTuple):
    start: Pointer
    stride: Index | int

    def tile(self, slab: Index | int, column: Index | int = 0) -> Pointer:
        return self.start + slab * self.stride + column * TILE_BYTES


def place(column: int) -> int:
    """Where a column's first byte lies in a slab."""
    return column // SIDE * TILE_BYTES + column % SIDE


def _digits(name: str, count: int) -> list[str]:
    return [f"{name} {i}" for i in range(count.bit_length() - 1)]


def identity(k: Builder, word: Type, size: int = SIDE) -> Iterator[tuple[int, Value]]:
    """Offsets and words of the tile that has ones on the first `size` places of its diagonal."""
    bits = sum(1 << (8 * (i // 8 * SIDE + i) + i % 8) for i in range(size))
    for at in range(0, TILE_BYTES, word.size):
        yield at, k.const(word, bits >> (8 * at))


def transpose(tile: Pointer, word: Type) -> None:
    """In place."""
    rows, columns = _digits("row", SIDE), _digits("column", SIDE)
    words = tile.load_words(word, TILE_BYTES // word.size)
    have, want = rows[:3] + columns + rows[3:], columns[:3] + rows + columns[3:]
    tile.store_words(rearrange(words, have, want))


def _bands(
    k: Builder, word: Type, matrix: Pointer, rows: Pointer
) -> Iterator[tuple[list[Pointer], Pointer]]:
    """For each 8 rows: the words that hold their first columns in `matrix`, and in `rows`."""
    slabs, stride = k.count("slabs"), k.count("stride")
    for slab in k.loop(slabs):
        first = slab * stride
        for band in k.loop(BANDS):
            at = matrix + first + band * SIDE
            words = [at + place(column) for column in range(0, word.bits, word.size)]
            yield words, rows + (slab * SIDE + band * 8) * word.size


def from_rows_kernel(word: Type, prefix: str = "") -> Kernel:
    k = Builder(
        f"{prefix}tiles_from_rows",
        f"{word.bits} columns of a matrix, from one word for each row.",
        layout=LAYOUT,
    )
    row, column = _digits("row", 8), _digits("column", word.bits)
    for places, rows in _bands(k, word, k.output("matrix", None), k.input("rows", None)):
        words = rearrange(rows.load_words(word, 8), column + row, row + column)
        for at, value in zip(places, words, strict=True):
            at.store(value)
    return k.finish()


def to_rows_kernel(word: Type, prefix: str = "") -> Kernel:
    k = Builder(
        f"{prefix}tiles_to_rows",
        f"one word for each row, from {word.bits} columns of a matrix.",
        layout=LAYOUT,
    )
    row, column = _digits("row", 8), _digits("column", word.bits)
    out = k.output("rows", None)
    for places, rows in _bands(k, word, k.input("matrix", None), out):
        rows.store_words(rearrange([at.load(word) for at in places], row + column, column + row))
    return k.finish()
