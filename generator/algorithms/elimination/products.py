"""Every product of bit matrices is made of one step: slab += tile * slab.

Each byte of the result gains, from each byte of the right factor's column, a linear function of
that byte. The function comes from the tile alone and is prepared once, as *tables*; the byte is
split into *picks*. A term joins one table with one word of picks, and no address depends on either.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from ...algebra.integers import ceil_div, round_up
from ...fields.pricing import price
from ...ir import Builder, Carried, Index, Pointer, Type, Value
from ...targets import Target
from .tiles import (
    BANDS,
    SIDE,
    TILE_BYTES,
    TiledMatrix,
    band_word,
    load_columns,
    place,
    store_columns,
)

Picks = Callable[[Index, Index], Sequence[Value]]  # from a word's offset in band 0, and a band


class ProductSize(NamedTuple):
    slabs: Index | int  # of the result
    depth: Index | int  # slabs of the right factor
    size: Index | int  # bytes that take part in each slab of both: a multiple of `grain` tiles


class TileProduct(ABC):
    """This is one method of multiplying matrices of tiles, in words of one type."""

    parts: ClassVar[int]  # picks for each byte
    method: ClassVar[str]
    grain = 2  # the width of a product must be a multiple of this many tiles

    def __init__(self, target: Target, word: Type) -> None:
        self.target, self.word = target, word

    @abstractmethod
    def add(
        self,
        k: Builder,
        c: TiledMatrix,
        a: TiledMatrix,
        b: TiledMatrix,
        shape: ProductSize,
        picks: Pointer | None,
    ) -> None:
        """Emits c += a * b, at most once in a kernel.

        If b or c is a single slab, then the first slab of b may be a slab of c.
        `picks` has room for `parts` slabs, and each slab of b is split into it once. Without it,
        b is split as it is read, which is right only for a single slab of c.
        """

    def cycles(self, slabs: int, depth: int, columns: int) -> float:
        """Prices a product of `slabs` by `depth` tiles with a matrix of that many columns."""
        size = round_up(ceil_div(columns, SIDE), self.grain) * TILE_BYTES

        def build(c: Pointer, a: Pointer, b: Pointer) -> None:
            k = c.offset.builder
            factors = TiledMatrix(a, depth * TILE_BYTES), TiledMatrix(b, size)
            picks = k.output("picks", self.parts * size) if slabs > 1 else None
            self.add(k, TiledMatrix(c, size), *factors, ProductSize(slabs, depth, size), picks)

        return price(self.target, build).throughput


class _ByPicks(TileProduct):
    """A word has bytes of one band, and each pick of it meets a table in memory."""

    def __init__(self, target: Target, word: Type) -> None:
        super().__init__(target, word)
        # A trip takes this many words of each band, so that its sums fill half the registers.
        most = target.registers(word) // (2 * BANDS)
        self._words_together = 1 << (most.bit_length() - 1)
        self.grain = max(self.grain, self._words_together * word.size // SIDE)

    @property
    @abstractmethod
    def table_bytes(self) -> int: ...

    @abstractmethod
    def _prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        """Writes the tables of a tile of the left factor."""

    @abstractmethod
    def _split(self, value: Value) -> list[Value]:
        """Returns the picks of a word of the right factor."""

    @abstractmethod
    def _table(self, tables: Pointer, band: int, source: Index, part: int) -> Value:
        """Returns the table for what one part of the band `source` adds to `band`."""

    @abstractmethod
    def _term(self, table: Value, pick: Value) -> Value: ...

    @abstractmethod
    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        """Yields the right factor's bands, as a loop or unrolled."""

    def add(
        self,
        k: Builder,
        c: TiledMatrix,
        a: TiledMatrix,
        b: TiledMatrix,
        shape: ProductSize,
        picks: Pointer | None,
    ) -> None:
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

    def _right_factor(self, k: Builder, slab: Pointer, size: Index, picks: Pointer | None) -> Picks:
        """Returns a reader of the slab's picks, which are first saved if there is room for them."""
        word, parts = self.word, self.parts

        def split(at: Index) -> list[Value]:
            return self._split(load_columns(slab + at, word))

        if picks is None:
            return lambda at, band: split(at + band * SIDE)
        # Words wider than a band span several tiles, and their picks are saved band after band.
        count = self._words_together if word.size <= SIDE else BANDS
        with k.step("picks of a slab"):
            for first in k.loop(size, stride=count * word.size):
                for i in range(count):
                    saved = picks + (first + i * word.size) * parts
                    saved.store_words(split(first + i * band_word(word).size))
        distance = max(SIDE, word.size)
        return lambda at, band: (picks + (at + band * distance) * parts).load_words(word, parts)

    def _columns(self, k: Builder, size: Index) -> Iterator[list[Index]]:
        """Loops over the first band of a slab, a few words at a time."""
        columns = self._words_together * self.word.size
        for tile in k.loop(size, stride=max(place(columns), TILE_BYTES)):
            for column in k.loop(SIDE, stride=columns):
                yield [tile + column + place(c) for c in range(0, columns, self.word.size)]

    def _words(
        self, k: Builder, slab: Pointer, tables: Pointer, right: Picks, words: Sequence[Index]
    ) -> None:
        places = [slab + at + band * SIDE for band in range(BANDS) for at in words]
        sums = Carried([load_columns(at, self.word) for at in places])
        for source in self._sources(k, sums):
            by_part = zip(*(right(at, source) for at in words), strict=True)
            for part, picks in enumerate(by_part):
                each = (self._table(tables, band, source, part) for band in range(BANDS))
                terms = (self._term(table, pick) for table in each for pick in picks)
                sums.values = [old ^ term for old, term in zip(sums.values, terms, strict=True)]
        for at, value in zip(places, sums.values, strict=True):
            store_columns(at, value)


class ByTables(_ByPicks):
    parts = 2
    method = (
        "A table has the 16 sums of 4 columns of the left factor, and a byte shuffle looks up "
        "4 bits of the right factor in it, inside a register."
    )

    @property
    def table_bytes(self) -> int:
        return 4 * TILE_BYTES

    def _prepare(self, k: Builder, tables: Pointer, tile: Pointer) -> None:
        word = band_word(self.word)
        size = word.size
        for at in range(0, TILE_BYTES, size):
            columns = (tile + at).load(word)
            sums = columns ^ (columns >> 8)
            for half in range(2):
                # Four bytes for each pair of columns: a, b, a + b, and one that is not used.
                firsts = (8 * (i // 4) + 4 * half + i % 4 for i in range(size // 4))
                order = [lane for first in firsts for lane in (first, first + size // 2)]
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
        size = band_word(self.word).size
        word, byte = divmod(band * SIDE + 8 * source.constant + 4 * part, size)
        return (tables + (4 * word + byte % 16 // 4) * size + (byte & 16)).load_splat(self.word, 16)

    def _term(self, table: Value, pick: Value) -> Value:
        return table.lookup(pick)

    def _sources(self, k: Builder, sums: Carried) -> Iterable[Index]:
        return map(k.index, range(BANDS))


class ByMasks(_ByPicks):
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
