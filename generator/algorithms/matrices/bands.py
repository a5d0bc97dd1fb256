"""Cuts a product of a matrix and blocks into the parts that the kernels of `blocks.py` take.

A *band* is up to four rows. With several bands, long blocks are taken in *stretches* that stay in
the cache from one band to the next. A last group that is not whole overlaps the one before, and
blocks that are shorter than a group are copied into the work space.
"""

from collections.abc import Callable
from functools import partial

from ...contracts import MatrixTimesBlocks
from ...ir import W64, Builder, Index, Kernel, Pointer, Table, word_type
from ...ir.indices import least
from .blocks import MOST_ROWS, OFFSET_BYTES, Combination

MAX_ORDER = 256  # the most rows, and the most columns
_STRETCH_BITS, _FEW_COLUMNS = 13, (24, 12)  # the input of a stretch is then about 256 KiB
_WHOLE_BITS = 56  # no block is longer than such a stretch

_Run = Callable[[Pointer, Index | int], None]  # runs a band on so many groups, from that place on


class Bands:
    def __init__(self, blocks: Combination) -> None:
        self._blocks, self._size, self._group = blocks, blocks.algebra.degree // 8, blocks.group

    @property
    def work(self) -> str:
        """The bytes of work space, as a formula."""
        band = f"({MOST_ROWS} - (rows < {MOST_ROWS}) * ({MOST_ROWS} - rows))"
        copies = f"(len < {self._group}) * {self._group} * (rows + columns)"
        return f"{copies} + {self._blocks.factor_size + self._size} * {band} * columns"

    def kernel(self) -> Kernel:
        blocks, group = self._blocks, self._group
        shape = MOST_ROWS, group, blocks.factor_size, 1 << _STRETCH_BITS, _FEW_COLUMNS
        k = Builder(
            "combine_blocks",
            MatrixTimesBlocks(blocks.algebra, *shape),
            layout="offsets has the numbers of rows and of columns, and then the offset in memory "
            f"of each block of out and of in, in {OFFSET_BYTES} bytes each.",
        )
        memory, offsets = k.inout("memory", None), k.indexes("offsets")
        matrix, work, length = k.input("matrix", None), k.inout("work", None), k.count("len")
        rows, columns = (_offset(offsets, i) for i in range(2))
        offsets += 2 * OFFSET_BYTES
        with k.step("long blocks"), k.when(length >= group):
            bits = sum(((columns < few).bit() for few in _FEW_COLUMNS), k.index(_STRETCH_BITS))
            bits = (rows <= MOST_ROWS).select(_WHOLE_BITS, bits)
            stretch = k.index(1) << bits
            for i in k.loop((length + stretch - 1) >> bits):
                start = i << bits
                span = least(length - start, stretch)

                def cover(run: _Run, start: Index = start, span: Index = span) -> None:
                    run(memory + start, span >> (group.bit_length() - 1))
                    with k.when((span & (group - 1)).differs(0)):
                        run(memory + (start + span - group), 1)

                self._each_band(matrix, rows, columns, offsets, work, cover)
        with k.step("short blocks"), k.otherwise():
            places = range(0, 2 * MAX_ORDER * group, group)
            table = Table.of_numbers("copies", places, OFFSET_BYTES, "Where padded blocks lie.")
            for j in k.loop(columns):
                self._copy(work + (rows + j) * group, memory + _offset(offsets, rows + j), length)
            factors = work + (rows + columns) * group
            self._each_band(
                matrix, rows, columns, k.table(table), factors, lambda run: run(work, 1)
            )
            for i in k.loop(rows):
                self._copy(memory + _offset(offsets, i), work + i * group, length)
        return k.finish(k.index(0))

    def _each_band(
        self,
        matrix: Pointer,
        rows: Index,
        columns: Index,
        offsets: Pointer,
        factors: Pointer,
        cover: Callable[[_Run], None],
    ) -> None:
        """Makes each band's factors. `cover` then says on which groups of the blocks it runs."""
        k, blocks, size = rows.builder, self._blocks, self._size
        entries = factors + least(rows, MOST_ROWS) * columns * blocks.factor_size
        for first in k.loop(rows, stride=MOST_ROWS):
            band = least(rows - first, MOST_ROWS)
            outs, ins = offsets + first * OFFSET_BYTES, offsets + rows * OFFSET_BYTES
            for count in range(1, MOST_ROWS + 1):
                with k.when(band.equals(count)):
                    starts = [matrix + (first + i) * columns * size for i in range(count)]
                    for j in k.loop(columns):
                        for i, row in enumerate(starts):
                            entry = (row + j * size).load(W64, size)
                            (entries + (j * count + i) * size).store(entry, size)
                    k.call(blocks.factors, factors, entries, count * columns)
                    cover(partial(self._run, count, outs, ins, factors, columns))

    def _run(
        self,
        count: int,
        outs: Pointer,
        ins: Pointer,
        factors: Pointer,
        columns: Index,
        memory: Pointer,
        groups: Index | int,
    ) -> None:
        k, args = columns.builder, (memory, outs, ins, factors, columns, groups)
        if count < MOST_ROWS or not self._blocks.has_pairs:
            k.call(self._blocks.rows(count), *args)
            return
        with k.when((columns & 1).equals(0)):
            k.call(self._blocks.rows(count, 2), *args)
        with k.otherwise():
            k.call(self._blocks.rows(count), *args)

    def _copy(self, to: Pointer, source: Pointer, length: Index, limit: int = 0) -> None:
        """Copies fewer bytes than the limit, or a group, by two words that may overlap."""
        k, size = length.builder, (limit or self._group) // 2
        with k.when(length >= size):
            for at in (0, length - size):
                (to + at).store((source + at).load(word_type(max(8 * size, W64.bits)), size), size)
        if size > self._size:
            with k.otherwise():
                self._copy(to, source, length, size)


def _offset(offsets: Pointer, number: Index | int) -> Index:
    return (offsets + number * OFFSET_BYTES).load_index(OFFSET_BYTES)
