"""The kernel `apply_strips`, which copies a strip of each block to the stack and works there.

Blocks whose length is a multiple of a large power of two start in the same set of every cache. A
kernel that takes a word from each in turn then loses each line before it comes back for the rest.
A strip is one or more whole lines, and the strips on the stack lie side by side.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain

from ....algebra.xor import Network
from ....algebra.xor.tiles import depth_first, most_live
from ....ir import Builder, Kernel, Pointer, Table, Type
from .places import MOST_WAITING, ZERO_PLACE, Stage, StagedPlacement
from .words import Blocks, begin, is_unrolled, number_table, offsets, straight_line

# The usual first-level data cache has 64 sets, each of eight lines.
_LINE = 64
_CACHE_PERIOD = 64 * _LINE
_WAYS = 8

_STRIPS = (4 * _LINE, 2 * _LINE, _LINE)
_UNROLLED_BUDGET = 32 * 1024  # leaves room for the variables of straight-line code
_TABLED_BUDGET = 82 * 1024
_FEWEST_CACHED = 8  # columns
_FEW_BLOCKS = _WAYS // 2  # So few rows, or columns, can share a set and need no copies.


def _most_cached(strip: int, live: int) -> int:
    """Counts the places that are left for columns, beside the zero and the gates' signals."""
    return _TABLED_BUDGET // strip - 1 - MOST_WAITING - live


MOST_LIVE = _most_cached(_LINE, 0) - _FEWEST_CACHED
"""A network with more live signals than this has no room for the narrowest strips."""


def crowded_lengths(rows: int, columns: int) -> list[bool]:
    """Says for each block length, modulo the cache's period, whether the blocks overfill a set."""

    def sharing(length: int) -> int:
        blocks = chain(range(rows), range(columns))
        return sum(block * length % _CACHE_PERIOD < _LINE for block in blocks)

    counts = [sharing(length) for length in range(_CACHE_PERIOD)]
    # Blocks that start a little before the first crowd its set as those a little after do.
    return [max(counts[length], counts[-length]) > _WAYS for length in range(_CACHE_PERIOD)]


def strips_kernel(network: Network, word: Type) -> tuple[Kernel, int] | None:
    """Returns the kernel and the bytes of its strip, or None if too many signals are live."""
    if is_unrolled(network):
        return _unrolled(network, word)
    network = min(network, depth_first(network), key=most_live)
    live = most_live(network)
    for strip in _STRIPS:
        cached = _most_cached(strip, live)
        if cached >= _FEWEST_CACHED:
            return _tabled(network, word, strip, min(cached, network.inputs)), strip
    return None


def _copy(to: Pointer, source: Pointer, strip: int, word: Type) -> None:
    for at in range(0, strip, word.size):
        (to + at).store((source + at).load(word))


def _unrolled(network: Network, word: Type) -> tuple[Kernel, int]:
    height, width = len(network.outputs), network.inputs
    strip = next(size for size in _STRIPS if (height + width) * size <= _UNROLLED_BUDGET)
    k = begin("apply_strips", network, strip, "in straight-line code, on strips of the blocks")
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")

    def copies(name: str, count: int) -> Blocks | None:
        return Blocks(k.scratch(name, count * strip), strip) if count > _FEW_BLOCKS else None

    column_copies, row_copies = copies("columns", width), copies("rows", height)
    for start in offsets(k, length, strip):
        columns, rows = Blocks(source + start, length), Blocks(out + start, length)
        if column_copies:
            for column in k.loop(width):
                _copy(column_copies[column], columns[column], strip, word)
        for at in k.loop(strip, stride=word.size):
            to, operands = row_copies or rows, column_copies or columns
            straight_line(k, network, word, to + at, operands + at)
        if row_copies:
            for row in k.loop(height):
                _copy(rows[row], row_copies[row], strip, word)
    return k.finish(), strip


def _stage_tables(k: Builder, stages: Sequence[Stage]) -> tuple[Pointer, Pointer]:
    """Returns the tables of the stages' extents and of their steps."""
    steps: list[int] = []
    extents: list[int] = []
    for stage in stages:
        for part in (stage.loads, stage.gates, stage.stores):
            start = len(steps)
            steps.extend(chain.from_iterable(part))
            extents += (2 * start, 2 * (len(steps) - start))
    extents_doc = "The offset and bytes of each stage's loads, gates and stores, in 32 bits each."
    steps_doc = "Loads (place, column), gates (three places) and stores (place, row), in 16 bits."
    return (
        k.table(Table("stages", struct.pack(f"<{len(extents)}I", *extents), extents_doc)),
        number_table(k, "steps", steps, steps_doc),
    )


def _tabled(network: Network, word: Type, strip: int, cached: int) -> Kernel:
    placement = StagedPlacement(network, cached)
    k = begin("apply_strips", network, strip, "read from a table, on strips of the blocks")
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")
    signals = k.scratch("signals", placement.count * strip)
    stages, steps = _stage_tables(k, placement.stages)

    def entries(extent: Pointer, size: int) -> Iterator[Pointer]:
        first = steps + extent.load_index(4)
        for at in k.loop((extent + 4).load_index(4), stride=size):
            yield first + at

    def place(entry: Pointer) -> Pointer:
        return signals + entry.load_index(2) * strip

    def block(blocks: Pointer, entry: Pointer) -> Pointer:
        return blocks + entry.load_index(2) * length

    for start in offsets(k, length, strip):
        k.clear(signals + ZERO_PLACE * strip, strip, word)
        for stage in k.loop(24 * len(placement.stages), stride=24):
            for load in entries(stages + stage, 4):
                _copy(place(load), block(source + start, load + 2), strip, word)
            for gate in entries(stages + stage + 8, 6):
                total, a, b = place(gate), place(gate + 2), place(gate + 4)
                for at in range(0, strip, word.size):
                    (total + at).store((a + at).load(word) ^ (b + at).load(word))
            for store in entries(stages + stage + 16, 4):
                _copy(block(out + start, store + 2), place(store), strip, word)
    return k.finish()
