"""Elimination solves A X = B in two stages: it reduces A and keeps a record, then turns to B.

So a singular A costs nothing for B, and B can go through in strips that stay in the cache.
A narrow B is best served by replaying the record on it. For a wide one it pays to replay the record
once, to get the inverse of A, since a plain product has no pivots to select.
"""

from collections.abc import Iterator
from functools import cached_property

from ...algebra.integers import ceil_div, round_up, trailing_zeros
from ...ir import Builder, Index, Kernel, Pointer
from .panel import panel_kernel, record_bytes, selection_offset
from .products import ProductSize, TileProduct
from .tiles import LAYOUT, SIDE, TILE_BYTES, TiledMatrix, band_word, identity


class Elimination:
    """It serves a square of `slabs` by `slabs` tiles, with `spare` more tiles to its right."""

    def __init__(self, product: TileProduct, slabs: int, spare: int = 0) -> None:
        self.product, self.word, self.slabs, self.spare = product, product.word, slabs, spare
        self.square_columns = round_up((slabs + spare) * SIDE, self.word.bits)
        self.square_stride = self.square_columns // SIDE * TILE_BYTES
        self.record_bytes = slabs * record_bytes(slabs)

    def _strip_columns(self, total: int) -> int:
        """Returns a multiple of the word that cuts `total` columns into strips that fit the caches.

        A narrow strip would spend its time on preparing tables, so the first cache comes first.
        """
        word_bytes = self.word.bits // SIDE * TILE_BYTES
        cpu = self.product.target.cpu
        # The picks of one slab may take half of the first cache, and a strip half of the second.
        most = max(1, cpu.l1.size // 2 // (word_bytes * self.product.parts))
        most = min(most, max(4, cpu.l2.size // 2 // (word_bytes * self.slabs)))
        words = ceil_div(total, self.word.bits)
        return ceil_div(words, ceil_div(words, most)) * self.word.bits

    def sizes(self, columns: int) -> dict[str, int]:
        """Returns what a driver must know to take that many columns through in strips."""
        strip = self._strip_columns(columns)
        widest = max(strip, self.square_columns)
        return {
            "square_columns": self.square_columns,
            "strip_columns": strip,
            "records": self.record_bytes,
            "picks": widest // SIDE * TILE_BYTES * self.product.parts,
        }

    def _slab_bytes(self, columns: Index) -> Index:
        """Returns the bytes of a slab that a product takes to cover that many columns."""
        grain = self.product.grain
        grains = (columns + grain * SIDE - 1) >> trailing_zeros(grain * SIDE)
        return grains * grain * TILE_BYTES

    def _record(self, records: Pointer, panel: Index) -> Pointer:
        return records + panel * record_bytes(self.slabs)

    @cached_property
    def _select_kernel(self) -> Kernel:
        k = Builder(
            "select_pivots",
            "top += E * the slabs from the top down, on `size` bytes of each.",
            layout=f"{LAYOUT} `panel` is the number of the top slab.",
            method=self.product.method,
        )
        start, record = k.inout("matrix", None), k.input("record", record_bytes(self.slabs))
        panel, size, stride = k.count("panel"), k.count("size"), k.count("stride")
        top = TiledMatrix(start + panel * stride, stride)
        e = TiledMatrix(record + selection_offset(self.slabs) + panel * TILE_BYTES, 0)
        self.product.add(k, top, e, top, ProductSize(1, self.slabs - panel, size), None)
        return k.finish()

    @cached_property
    def _clear_kernel(self) -> Kernel:
        k = Builder(
            "clear_panel",
            "matrix += Q * top, on `size` bytes of each slab.",
            layout=f"{LAYOUT} `panel` is the number of the top slab.",
            method=self.product.method,
        )
        start, record = k.inout("matrix", None), k.input("record", record_bytes(self.slabs))
        panel, size, stride = k.count("panel"), k.count("size"), k.count("stride")
        matrix, q = TiledMatrix(start, stride), TiledMatrix(record, TILE_BYTES)
        top, picks = TiledMatrix(matrix.tile(panel), stride), k.output("picks", None)
        self.product.add(k, matrix, q, top, ProductSize(self.slabs, 1, size), picks)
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
        find, grain = panel_kernel(band_word(self.word), slabs, stride), self.product.grain
        tiles = round_up(slabs + self.spare, grain)
        for i in k.loop(count):
            panel = first + i
            record = self._record(records, panel)
            k.call(find, record, record + selection_offset(slabs), verdict, square, panel)
            start = ((panel + 1) >> trailing_zeros(grain)) * grain * TILE_BYTES
            size = tiles * TILE_BYTES - start
            k.call(self._select_kernel, square + start, record, panel, size, stride)
            k.call(self._clear_kernel, square + start, record, panel, size, stride, picks)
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
        size, stride = self._slab_bytes(k.count("columns")), k.count("stride")
        for panel in k.loop(self.slabs):
            record = self._record(records, panel)
            k.call(self._select_kernel, strip, record, panel, size, stride)
            k.call(self._clear_kernel, strip, record, panel, size, stride, picks)
        return k.finish()

    @cached_property
    def invert_kernel(self) -> Kernel:
        slabs, stride, word = self.slabs, self.square_stride, self.word
        k = Builder(
            "invert_square",
            "the inverse of the square that gave the records, which are spoilt.",
            layout=LAYOUT,
            method="A selection moves ahead of the earlier panels if it is also applied to their "
            "Q. With all of them first, they make 1 + E of the identity, at no cost: a row that "
            "is selected has not yet had one added to itself.",
        )
        inverse = TiledMatrix(k.output("inverse", slabs * stride), stride)
        picks, records = k.output("picks", None), k.inout("records", self.record_bytes)
        size, count = round_up(slabs, self.product.grain) * TILE_BYTES, TILE_BYTES // word.size

        def copies_of_q(panel: Index) -> Iterator[tuple[Pointer, Pointer]]:
            for slab in k.loop(slabs):
                yield self._record(records, panel) + slab * TILE_BYTES, inverse.tile(slab, panel)

        with k.step("apply each selection to the earlier Q, side by side"):
            for panel in k.loop(slabs):
                record, earlier = self._record(records, panel), self._slab_bytes(panel * SIDE)
                k.call(self._select_kernel, inverse.start, record, panel, earlier, stride)
                for recorded, copy in copies_of_q(panel):
                    copy.store_words(recorded.load_words(word, count))
            for panel in k.loop(slabs):
                for recorded, copy in copies_of_q(panel):
                    recorded.store_words(copy.load_words(word, count))
        with k.step("1 + E"):
            k.clear(inverse.start, slabs * stride, word)
            for panel in k.loop(slabs):
                e = self._record(records, panel) + selection_offset(slabs) + panel * TILE_BYTES
                diagonal = inverse.tile(panel, panel)
                for at in k.loop((slabs - panel) * TILE_BYTES, stride=word.size):
                    (diagonal + at).store((e + at).load(word))
                for offset, ones in identity(k, word):
                    (diagonal + offset).store((diagonal + offset).load(word) ^ ones)
        with k.step("clear each panel"):
            for panel in k.loop(slabs):
                record = self._record(records, panel)
                k.call(self._clear_kernel, inverse.start, record, panel, size, stride, picks)
        return k.finish()

    @cached_property
    def multiply_kernel(self) -> Kernel:
        slabs, word = self.slabs, self.word
        k = Builder(
            "square_times_strip",
            "out = square * strip, on at least `columns` columns.",
            layout=f"{LAYOUT} `stride` is that of both strips.",
            method=self.product.method,
        )
        out, picks = k.output("out", None), k.output("picks", None)
        square = TiledMatrix(k.input("square", slabs * self.square_stride), self.square_stride)
        strip = k.input("strip", None)
        size, stride = self._slab_bytes(k.count("columns")), k.count("stride")
        for at in k.loop(slabs * stride, stride=TILE_BYTES):
            (out + at).store_words([k.const(word, 0)] * (TILE_BYTES // word.size))
        shape = ProductSize(slabs, slabs, size)
        self.product.add(
            k, TiledMatrix(out, stride), square, TiledMatrix(strip, stride), shape, picks
        )
        return k.finish()
