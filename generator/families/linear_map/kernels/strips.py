"""The kernel `apply_strips` copies a strip of each block to the stack, and works there.

Blocks whose length is a multiple of a large power of two start in the same set of every cache. A
kernel that takes a word from each in turn then loses each line before it comes back for the rest.
A strip is one or more whole lines, and the strips on the stack lie side by side.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from ....algebra.xor import Network
from ....algebra.xor.tiles import depth_first, most_live
from ....ir import Builder, Kernel, Pointer, Table, Type
from ....targets import STACK_LIMIT, Cpu, Target
from .places import MOST_WAITING, ZERO_PLACE, Stage, StagedPlacement
from .words import ByteBlocks, begin, is_unrolled, offsets, straight_line

_UNROLLED_BUDGET = STACK_LIMIT // 3  # leaves room for the variables of straight-line code
_TABLED_BUDGET = STACK_LIMIT - 14 * 1024  # leaves room for the driver, the C library and the frames
_FEWEST_CACHED = 8  # columns


def _most_cached(strip: int, live: int) -> int:
    """Counts the places that are left for columns, beside the zero and the gates' signals."""
    return _TABLED_BUDGET // strip - 1 - MOST_WAITING - live


def _strips(target: Target) -> list[int]:
    """Returns the bytes that a strip may have, the most first. It is whole lines and words."""
    unit = max(target.cpu.line_bytes, target.widest.size)
    return [4 * unit, 2 * unit, unit]


def most_live_signals(target: Target) -> int:
    """A network with more live signals than this has no room for the narrowest strips."""
    return _most_cached(_strips(target)[-1], 0) - _FEWEST_CACHED


@cache
def crowded_lengths(rows: int, columns: int, cpu: Cpu) -> list[bool]:
    """Says for each block length, modulo the cache's period, whether the blocks overfill a set."""
    period = cpu.l1.size // cpu.l1.ways

    def sharing(length: int) -> int:
        blocks = chain(range(rows), range(columns))
        return sum(block * length % period < cpu.line_bytes for block in blocks)

    counts = [sharing(length) for length in range(period)]
    # Blocks that start a little before the first crowd its set as those a little after do.
    return [max(counts[length], counts[-length]) > cpu.l1.ways for length in range(period)]


def strips_kernel(network: Network, target: Target) -> tuple[Kernel, int] | None:
    """Returns the kernel and the bytes of its strip, or None if too many signals are live."""
    if is_unrolled(network):
        return _unrolled(network, target)
    network = min(network, depth_first(network), key=most_live)
    live = most_live(network)
    for strip in _strips(target):
        cached = _most_cached(strip, live)
        if cached >= _FEWEST_CACHED:
            return _tabled(network, target.widest, strip, min(cached, network.inputs)), strip
    return None


def _copy(to: Pointer, source: Pointer, strip: int, word: Type) -> None:
    for at in range(0, strip, word.size):
        (to + at).store((source + at).load(word))


def _unrolled(network: Network, target: Target) -> tuple[Kernel, int]:
    word, height, width = target.widest, len(network.outputs), network.inputs
    strip = next(size for size in _strips(target) if (height + width) * size <= _UNROLLED_BUDGET)
    k = begin("apply_strips", network, strip, "in straight-line code, on strips of the blocks")
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")

    def copies(name: str, count: int) -> ByteBlocks | None:
        if count <= target.cpu.l1.ways // 2:
            return None  # So few rows, or columns, can share a set of the cache.
        return ByteBlocks(k.scratch(name, count * strip), strip)

    column_copies, row_copies = copies("columns", width), copies("rows", height)
    for start in offsets(k, length, strip):
        columns, rows = ByteBlocks(source + start, length), ByteBlocks(out + start, length)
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
        k.table(Table.of_numbers("stages", extents, 4, extents_doc)),
        k.table(Table.of_numbers("steps", steps, 2, steps_doc)),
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
