"""Solves A X = B in two stages: reduce the square A and keep a record, then replay it on B.

So a singular A costs nothing for B, and B can go through in strips that stay in the cache.
"""

from dataclasses import dataclass
from functools import cached_property

from ...ir import Builder, Kernel, Type
from .panel import panel_kernel, record_bytes, selection_offset
from .products import Product
from .tiles import LAYOUT, SIDE, TILE_BYTES

_FIRST_CACHE_SHARE = 16 * 1024  # for the picks of one slab
_SECOND_CACHE_SHARE = 256 * 1024  # for a strip


@dataclass(frozen=True)
class Elimination:
    """For a square of `slabs` by `slabs` tiles, with `spare` more tiles to the right of it."""

    product: Product
    slabs: int
    spare: int = 0

    @property
    def word(self) -> Type:
        return self.product.word

    @property
    def square_columns(self) -> int:
        """With the spare ones, and up to a whole word of each row."""
        return -(-(self.slabs + self.spare) * SIDE // self.word.bits) * self.word.bits

    @property
    def square_stride(self) -> int:
        return self.square_columns // SIDE * TILE_BYTES

    @property
    def record_bytes(self) -> int:
        return self.slabs * record_bytes(self.slabs)

    def strip_columns(self, total: int) -> int:
        """A multiple of the word that cuts `total` columns into even strips that fit the caches.

        A narrow strip would spend its time on preparing tables, so the first cache comes first.
        """
        word_bytes = self.word.bits // SIDE * TILE_BYTES
        most = _FIRST_CACHE_SHARE // (word_bytes * self.product.parts)
        most = min(most, max(4, _SECOND_CACHE_SHARE // (word_bytes * self.slabs)))
        words = -(-total // self.word.bits)
        return -(-words // -(-words // most)) * self.word.bits

    def picks_bytes(self, columns: int) -> int:
        """The work space for the square, and for strips of that many columns."""
        return max(columns, self.square_columns) // SIDE * TILE_BYTES * self.product.parts

    @cached_property
    def apply_kernel(self) -> Kernel:
        product, slabs = self.product, self.slabs
        k = Builder(
            "apply_pivots",
            "one panel's row operations, on `size` bytes (an even number of tiles) of each slab.",
            layout=LAYOUT,
            method=product.method,
        )
        matrix, picks = k.inout("matrix", None), k.output("picks", None)
        record, panel = k.input("record", record_bytes(slabs)), k.count("panel")
        size, stride = k.count("size"), k.count("stride")
        tables, top = k.scratch("tables", product.table_bytes), matrix + panel * stride
        with k.step("top += E * the slabs from the top down"):
            for below in k.loop(slabs - panel):
                slab = panel + below
                product.prepare(k, tables, record + selection_offset(slabs) + slab * TILE_BYTES)
                product.multiply_add(k, top, tables, product.direct(matrix + slab * stride), size)
        with k.step("matrix += Q * top"):
            product.split_slab(k, picks, top, size)
            for slab in k.loop(slabs):
                product.prepare(k, tables, record + slab * TILE_BYTES)
                product.multiply_add(k, matrix + slab * stride, tables, product.stored(picks), size)
        return k.finish()

    @cached_property
    def reduce_kernel(self) -> Kernel:
        slabs, stride = self.slabs, self.square_stride
        k = Builder(
            "reduce_square",
            "the records of `count` panels from `first` on, each applied to the columns right of "
            "it. The verdict is cleared if a column has no pivot.",
            layout=f"{LAYOUT} This one has {slabs} by {stride // TILE_BYTES} tiles.",
        )
        square, records = k.inout("square", slabs * stride), k.output("records", self.record_bytes)
        verdict, picks = k.inout("verdict", 8), k.output("picks", None)
        first, count = k.count("first"), k.count("count")
        find, tiles = panel_kernel(self.word, slabs, stride), (slabs + self.spare + 1) // 2 * 2
        for i in k.loop(count):
            panel = first + i
            record = records + panel * record_bytes(slabs)
            k.call(find, record, record + selection_offset(slabs), verdict, square, panel)
            start = (panel + 1 >> 1) * 2 * TILE_BYTES
            size = tiles * TILE_BYTES - start
            k.call(self.apply_kernel, square + start, picks, record, panel, size, stride)
        return k.finish()

    @cached_property
    def replay_kernel(self) -> Kernel:
        k = Builder(
            "replay_pivots",
            "strip = strip divided from the left by the square that gave the records, on at least "
            "`columns` columns.",
            layout=LAYOUT,
        )
        strip, picks = k.inout("strip", None), k.output("picks", None)
        records = k.input("records", self.record_bytes)
        pairs = k.count("columns") + 2 * SIDE - 1 >> SIDE.bit_length()
        stride = k.count("stride")
        for panel in k.loop(self.slabs):
            record = records + panel * record_bytes(self.slabs)
            k.call(self.apply_kernel, strip, picks, record, panel, pairs * 2 * TILE_BYTES, stride)
        return k.finish()
