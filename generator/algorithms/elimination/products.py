"""Products of bit matrices, all made of one step: slab += tile * slab.

Each byte of the result gains, from each byte of the right factor's column, a linear function of
that byte. The function comes from the tile alone and is prepared once, as *tables*; the byte is
split into *picks*. A term joins one table with one word of picks, and no address depends on either.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ...ir import Builder, Carried, Index, Kernel, Pointer, Type, Value
from .tiles import BANDS, LAYOUT, SIDE, TILE_BYTES, Matrix, place

# With the 4 bands, 8 sums stay in registers, and 6 loads serve 8 terms.
_WORDS_TOGETHER = 2

Picks = Callable[[Index], Sequence[Value]]


class Shape(NamedTuple):
    slabs: Index | int  # of the result
    depth: Index | int  # slabs of the right factor
    size: Index | int  # bytes that take part in each slab of both: an even number of tiles


@dataclass(frozen=True)
class Product(ABC):
    word: Type

    parts: ClassVar[int]  # picks for each byte
    method: ClassVar[str]

    @property
    @abstractmethod
    def table_bytes(self) -> int: ...

    @abstractmethod
    def _prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        """The tables of a left factor."""

    @abstractmethod
    def _split(self, value: Value) -> list[Value]:
        """The picks of a word of the right factor."""

    @abstractmethod
    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        """What one part of the band `source` adds to `band`."""

    @abstractmethod
    def _term(self, table: Value, pick: Value) -> Value: ...

    @abstractmethod
    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        """The right factor's bands, as a loop or unrolled."""

    def add(
        self, k: Builder, c: Matrix, a: Matrix, b: Matrix, shape: Shape, picks: Pointer | None
    ) -> None:
        """c += a * b, inline, at most once in a kernel. A slab of c may be the first slab of b.

        `picks` has room for `parts` slabs, and each slab of b is split into it once. Without it,
        b is split as it is read, which is right only for a single slab of c.
        """
        tables, size = k.scratch("tables", self.table_bytes), k.index(shape.size)
        for j in k.loop(shape.depth):
            right = self._right_factor(k, b.tile(j), size, picks)
            for i in k.loop(shape.slabs):
                with k.step("tables of a tile"):
                    self._prepare(k, tables, a.tile(i, j))
                with k.step("slab += tile * slab"):
                    slab = c.tile(i)
                    for words in self._columns(k, size):
                        self._words(k, slab, tables, right, words)

    def kernel(self, name: str, slabs: int, depth: int, columns: int) -> Kernel:
        """A product of whole matrices. The sizes count tiles, and `columns` is even."""
        k = Builder(
            name,
            f"c += a * b, for {slabs} by {depth} tiles in a and {depth} by {columns} in b.",
            layout=f"{LAYOUT} `picks` is left holding a part of b.",
            method=self.method,
        )
        size = columns * TILE_BYTES
        c = Matrix(k.inout("c", slabs * size), size)
        a = Matrix(k.input("a", slabs * depth * TILE_BYTES), depth * TILE_BYTES)
        b = Matrix(k.input("b", depth * size), size)
        picks = k.output("picks", self.parts * size)
        self.add(k, c, a, b, Shape(slabs, depth, size), picks if slabs > 1 else None)
        return k.finish()

    def _right_factor(self, k: Builder, slab: Pointer, size: Index, picks: Pointer | None) -> Picks:
        def split(at: Index) -> list[Value]:
            return self._split((slab + at).load(self.word))

        if picks is None:
            return split
        with k.step("picks of a slab"):
            for first in k.loop(size, stride=_WORDS_TOGETHER * self.word.size):
                for at in (first + i * self.word.size for i in range(_WORDS_TOGETHER)):
                    (picks + at * self.parts).store_words(split(at))
        return lambda at: (picks + at * self.parts).load_words(self.word, self.parts)

    def _columns(self, k: Builder, size: Index) -> Iterator[list[Index]]:
        """Loops over the first band of a slab, a few words at a time."""
        columns = _WORDS_TOGETHER * self.word.size
        for tile in k.loop(size, stride=max(place(columns), TILE_BYTES)):
            for column in k.loop(SIDE, stride=columns):
                yield [tile + column + place(c) for c in range(0, columns, self.word.size)]

    def _words(
        self, k: Builder, slab: Pointer, tables: Pointer, right: Picks, words: Sequence[Index]
    ) -> None:
        places = [slab + at + band * SIDE for band in range(BANDS) for at in words]
        sums = Carried([at.load(self.word) for at in places])
        for source in self._sources(k, sums):
            for part, picks in enumerate(
                zip(*(right(at + source * SIDE) for at in words), strict=True)
            ):
                each = (self._table(tables, band, source, part) for band in range(BANDS))
                terms = (self._term(table, pick) for table in each for pick in picks)
                sums.values = [old ^ term for old, term in zip(sums.values, terms, strict=True)]
        for at, value in zip(places, sums.values, strict=True):
            at.store(value)


class ByTables(Product):
    parts = 2
    method = (
        "A table has the 16 sums of 4 columns of the left factor, and a byte shuffle looks up "
        "4 bits of the right factor in it, inside a register."
    )

    @property
    def table_bytes(self) -> int:
        return 4 * TILE_BYTES

    def _prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        size = self.word.size
        for at in range(0, TILE_BYTES, size):
            columns = (tile + at).load(self.word)
            sums = columns ^ (columns >> 8)
            for half in range(2):
                # Four bytes for each pair of columns: a, b, a + b, and one that is not used.
                order = [
                    i // 8 * 8 + 4 * half + i % 8 // 2 + i % 2 * size // 2 for i in range(size // 2)
                ]
                pairs = columns.shuffle(order, 16, sums)
                for quarter in range(2):
                    low, high = (self._sums_of_pair(pairs, 2 * quarter + i, 2 * i) for i in (0, 1))
                    (tables + 4 * at + (2 * half + quarter) * size).store(low ^ high)

    @staticmethod
    def _sums_of_pair(pairs: Value, pair: int, shift: int) -> Value:
        """In each 16 bytes, byte i is the sum that the two bits of i from `shift` up select."""
        chosen = ((i & 16, (i >> shift) & 3) for i in range(pairs.type.size))
        return pairs.shuffle([at + 4 * pair + bits - 1 if bits else -1 for at, bits in chosen], 8)

    def _split(self, value: Value) -> list[Value]:
        nibbles = self.word.repeat(15, 8)
        return [value & nibbles, (value >> 4) & nibbles]

    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        size = self.word.size
        word, byte = divmod(band * SIDE + 8 * source.constant + 4 * part, size)
        return (tables + (4 * word + byte % 16 // 4) * size + (byte & 16)).load_splat(self.word, 16)

    def _term(self, table: Value, pick: Value) -> Value:
        return table.lookup(pick)

    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        return map(k.index, range(BANDS))


class ByMasks(Product):
    parts = 8
    method = "A bit of the right factor becomes a mask for one column of the left factor."

    @property
    def table_bytes(self) -> int:
        return TILE_BYTES * self.word.size

    def _prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        for at in k.loop(TILE_BYTES):
            (tables + at * self.word.size).store((tile + at).load_splat(self.word, 1))

    def _split(self, value: Value) -> list[Value]:
        return [(value << (7 - bit)).sar(7, 8) for bit in range(8)]

    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        return (tables + (source * 8 + band * SIDE + part) * self.word.size).load(self.word)

    def _term(self, table: Value, pick: Value) -> Value:
        return table & pick

    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        return k.loop(BANDS, sums)
