"""slab += tile * slab, the step of which every larger product is made.

Each byte of the result gains, from each byte of the right factor's column, a linear function of
that byte. The function comes from the tile alone and is prepared once, as *tables*; the byte is
split into *picks*. A term joins one table with one word of picks, and no address depends on either.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ...ir import Builder, Carried, Index, Kernel, Pointer, Type, Value
from .tiles import BANDS, LAYOUT, SIDE, TILE_BYTES, place

# With the 4 bands, 8 sums stay in registers, and 6 loads serve 8 terms.
_WORDS_TOGETHER = 2

Picks = Callable[[Index], Sequence[Value]]


@dataclass(frozen=True)
class Product(ABC):
    word: Type

    parts: ClassVar[int]  # picks for each byte
    method: ClassVar[str]

    @property
    @abstractmethod
    def table_bytes(self) -> int: ...

    @abstractmethod
    def prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        """The tables of a left factor."""

    @abstractmethod
    def split(self, value: Value) -> list[Value]:
        """The picks of a word of the right factor."""

    @abstractmethod
    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        """What one part of the band `source` adds to `band`."""

    @abstractmethod
    def _term(self, table: Value, pick: Value) -> Value: ...

    @abstractmethod
    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        """The right factor's bands, as a loop or unrolled."""

    def split_slab(self, k: Builder, picks: Pointer, slab: Pointer, size: Index) -> None:
        """For a right factor that is used many times. `picks` takes `parts` times `size` bytes."""
        for at in k.loop(size, stride=TILE_BYTES):
            for offset in range(0, TILE_BYTES, self.word.size):
                parts = self.split((slab + at + offset).load(self.word))
                (picks + (at + offset) * self.parts).store_words(parts)

    def stored(self, picks: Pointer) -> Picks:
        """A right factor from `split_slab`."""
        return lambda at: (picks + at * self.parts).load_words(self.word, self.parts)

    def direct(self, slab: Pointer) -> Picks:
        """A right factor that is split as it is read. It may be the slab that is added to."""
        return lambda at: self.split((slab + at).load(self.word))

    def multiply_add(
        self, k: Builder, slab: Pointer, tables: Pointer, right: Picks, size: Index
    ) -> None:
        """Over `size` bytes, an even number of tiles."""
        columns = _WORDS_TOGETHER * self.word.size
        for tile in k.loop(size, stride=max(place(columns), TILE_BYTES)):
            for column in k.loop(SIDE, stride=columns):
                words = [tile + column + place(c) for c in range(0, columns, self.word.size)]
                self._words(k, slab, tables, right, words)

    def kernel(self, name: str, rows: int, depth: int, columns: int) -> Kernel:
        """A whole product. The sizes count tiles, and `columns` is even."""
        k = Builder(
            name,
            f"c += a * b, for {rows} by {depth} tiles in a and {depth} by {columns} in b.",
            layout=f"{LAYOUT} `picks` is left holding a part of b.",
            method=self.method,
        )
        size = columns * TILE_BYTES
        c, a = k.inout("c", rows * size), k.input("a", rows * depth * TILE_BYTES)
        b, picks = k.input("b", depth * size), k.output("picks", self.parts * size)
        tables = k.scratch("tables", self.table_bytes)
        for j in k.loop(depth):
            self.split_slab(k, picks, b + j * size, k.index(size))
            for i in k.loop(rows):
                self.prepare(k, tables, a + (i * depth + j) * TILE_BYTES)
                self.multiply_add(k, c + i * size, tables, self.stored(picks), k.index(size))
        return k.finish()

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

    def prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        size = self.word.size
        for at in range(0, TILE_BYTES, size):
            columns = (tile + at).load(self.word)
            sums = columns ^ columns >> 8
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
        chosen = ((i & 16, i >> shift & 3) for i in range(pairs.type.size))
        return pairs.shuffle([at + 4 * pair + bits - 1 if bits else -1 for at, bits in chosen], 8)

    def split(self, value: Value) -> list[Value]:
        nibbles = self.word.repeat(15, 8)
        return [value & nibbles, value >> 4 & nibbles]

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

    def prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        for at in k.loop(TILE_BYTES):
            (tables + at * self.word.size).store((tile + at).load_splat(self.word, 1))

    def split(self, value: Value) -> list[Value]:
        return [(value << 7 - bit).sar(7, 8) for bit in range(8)]

    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        return (tables + (source * 8 + band * SIDE + part) * self.word.size).load(self.word)

    def _term(self, table: Value, pick: Value) -> Value:
        return table & pick

    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        return k.loop(BANDS, sums)
