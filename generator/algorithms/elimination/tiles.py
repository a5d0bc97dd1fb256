"""This module says how a bit matrix lies in memory, and converts it to and from plain rows.

A byte holds 8 rows of one column, so that a row operation is a function of each byte alone. A
*band* is 32 such bytes, a *tile* is 4 bands (32 rows by 32 columns), and a *slab* is the tiles
of 32 rows from left to right. Slabs follow each other at a fixed distance, the *stride*.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...fields.bitsliced.lanes import rearrange
from ...fields.bitsliced.slicing import bytes_from_planes, planes_from_bytes
from ...ir import Builder, Index, Kernel, Pointer, Type, Value, word_type
from ...targets import Target

SIDE = 32
BANDS = SIDE // 8
TILE_BYTES = BANDS * SIDE

LAYOUT = (
    f"A matrix is a grid of {SIDE} by {SIDE} tiles, row by row. Bit i of byte {SIDE} b + j of a "
    "tile is its row 8 b + i in column j."
)


class TiledMatrix(NamedTuple):
    start: Pointer
    stride: Index | int

    def tile(self, slab: Index | int, column: Index | int = 0) -> Pointer:
        return self.start + slab * self.stride + column * TILE_BYTES


def place(column: int) -> int:
    """Returns where a column's first byte lies in a slab."""
    return column // SIDE * TILE_BYTES + column % SIDE


def band_word(word: Type) -> Type:
    """Returns the widest part of a word that fits one band."""
    return word_type(8 * min(word.size, SIDE))


def load_columns(at: Pointer, word: Type) -> Value:
    """Reads a byte from each of some columns. A word wider than a band goes on in the next tile."""
    if word.size <= SIDE:
        return at.load(word)
    return load_columns(at, word.half).join(load_columns(at + place(word.half.size), word.half))


def store_columns(at: Pointer, value: Value) -> None:
    """Writes a word as `load_columns` reads it."""
    if value.type.size <= SIDE:
        at.store(value)
    else:
        store_columns(at, value.resize(value.type.half))
        store_columns(at + place(value.type.half.size), value.high())


def _digits(name: str, count: int) -> list[str]:
    return [f"{name} {i}" for i in range(count.bit_length() - 1)]


def identity(k: Builder, word: Type, size: int = SIDE) -> Iterator[tuple[int, Value]]:
    """Yields the offsets and words of a tile with ones on its diagonal's first `size` places."""
    bits = sum(1 << (8 * (i // 8 * SIDE + i) + i % 8) for i in range(size))
    for at in range(0, TILE_BYTES, word.size):
        yield at, k.const(word, bits >> (8 * at))


def transpose(tile: Pointer, word: Type) -> None:
    """Transposes a tile in place."""
    rows, columns = _digits("row", SIDE), _digits("column", SIDE)
    words = tile.load_words(word, TILE_BYTES // word.size)
    have, want = rows[:3] + columns + rows[3:], columns[:3] + rows + columns[3:]
    tile.store_words(rearrange(words, have, want))


def _bands(
    k: Builder, word: Type, matrix: Pointer, rows: Pointer
) -> Iterator[tuple[list[Pointer], Pointer]]:
    """Loops over the bands, and yields their first words in `matrix` and their start in `rows`."""
    slabs, stride = k.count("slabs"), k.count("stride")
    for slab in k.loop(slabs):
        first = slab * stride
        for band in k.loop(BANDS):
            at = matrix + first + band * SIDE
            words = [at + place(column) for column in range(0, word.bits, word.size)]
            yield words, rows + (slab * SIDE + band * 8) * word.size


def from_rows_kernel(target: Target, word: Type, prefix: str = "") -> Kernel:
    k = Builder(
        f"{prefix}tiles_from_rows",
        f"{word.bits} columns of a matrix, from one word for each row.",
        layout=LAYOUT,
    )
    for places, rows in _bands(k, word, k.output("matrix", None), k.input("rows", None)):
        words = bytes_from_planes(rows.load_words(word, 8), target)
        for at, value in zip(places, words, strict=True):
            store_columns(at, value)
    return k.finish()


def to_rows_kernel(target: Target, word: Type, prefix: str = "") -> Kernel:
    k = Builder(
        f"{prefix}tiles_to_rows",
        f"one word for each row, from {word.bits} columns of a matrix.",
        layout=LAYOUT,
    )
    out = k.output("rows", None)
    for places, rows in _bands(k, word, k.input("matrix", None), out):
        words = [load_columns(at, word) for at in places]
        rows.store_words(planes_from_bytes(words, target))
    return k.finish()
