"""This kernel evaluates the public map at a public point, straight from the packed key.

The key's first part is a sum of the coefficients whose variables are both 1: a quarter of them.
The same list of set bits then serves the leftover equations.
"""

import itertools
from collections.abc import Sequence

from ....algebra.integers import ceil_div
from ....ir import W64, Builder, Carried, Index, Kernel, Pointer, Value, word_type
from .leftover import PUBLIC, leftover_kernel
from .shape import HfeShape


def _list_ones(k: Builder, shape: HfeShape, x: Pointer, rows: Pointer, ones: Pointer) -> Index:
    """Lists the set bits, and gives their number. Row i has x_i x_j as its coefficient j."""
    w, size = shape.variables, shape.coefficient_bytes
    count, row = k.index(0).value(), k.index(size).value()
    for start in range(0, w, 64):
        bits = k.declassify((x + start // 8).load(W64), PUBLIC).value()
        state = Carried([count, row, bits])
        for i in k.loop(min(64, w - start), state):
            found, offset, rest = map(Index.of, state.values)
            (rows + found * 4).store(offset.data(), 4)
            (ones + found * 4).store((i + start).data(), 4)
            following = found + (rest & 1), offset + (w - 1 - start - i) * size, rest >> 1
            state.values = [index.value() for index in following]
        count, row, _ = state.values
    return Index.of(count)


def evaluate_kernel(shape: HfeShape) -> Kernel:
    word, size, w = shape.target.widest_unaligned, shape.coefficient_bytes, shape.variables
    # So many rows share one pass over the set bits. Each takes a register, and it is a power of 2.
    group = 1 << ((shape.target.registers(W64) // 2).bit_length() - 1)
    k = Builder(
        "evaluate_bytes",
        f"out = the {shape.equations} equations at x.",
        method=f"Lists the set bits, then adds their coefficients, {group} rows in a pass. "
        "Loads run on into the next coefficient, except in the last rows. `backwards` is 0 or 1: "
        "a call that reverses the last one's order starts with what is still in the cache.",
    )
    out, x = k.output("out", ceil_div(shape.equations, 8)), k.input("x", 8 * ceil_div(w, 64))
    pk = k.input("pk", shape.public_key_bytes)
    backwards = k.count("backwards")
    rows, ones = k.scratch("rows", 4 * w), k.scratch("ones", 4 * w)
    exact = [(at, min(word.size, size - at)) for at in range(0, size, word.size)]
    wide = [(at, max(8, 1 << (length - 1).bit_length())) for at, length in exact]
    kinds = [word_type(8 * length) for _, length in wide]
    overrun = sum(wide[-1]) - size - (shape.public_key_bytes - shape.leftover_at)
    last_rows = next(i for i in itertools.count() if i * (i + 1) // 2 * size >= overrun)

    def entry(table: Pointer, i: Index) -> Index:
        return k.declassify((table + i * 4).load(W64, 4), PUBLIC)

    def summed(
        total: Sequence[Value], offsets: Sequence[Index], parts: Sequence[tuple[int, int]]
    ) -> list[Value]:
        return [
            value ^ k.xor_all((pk + offset + at).load(value.type, length) for offset in offsets)
            for value, (at, length) in zip(total, parts, strict=True)
        ]

    with k.step("list the set bits"):
        count = _list_ones(k, shape, x, rows, ones)
        spare = count - last_rows
        grouped = spare & ((spare >> 63) - 1) & -group
    total = Carried(summed([k.const(kind, 0) for kind in kinds], [k.index(0)], exact))
    with k.step("rows in groups"):
        for turn in k.loop(grouped, total, stride=group):
            first = Index.of((turn + backwards * (grouped - group - turn * 2)).value())
            starts = [entry(rows, first + i) for i in range(group)]
            for row in range(group - 1):
                column = Index.of((entry(ones, first + row) * size).value())
                total.values = summed(total.values, [s + column for s in starts[: row + 1]], wide)
            inner, done = Carried(total.values), first + (group - 1)
            for place in k.loop((count - done) * 4, inner, stride=4):
                column = Index.of((entry(ones + place, done) * size).value())
                inner.values = summed(inner.values, [start + column for start in starts], wide)
            total.values = inner.values
    with k.step("the last rows"):
        for i in k.loop(count - grouped, total):
            start, inner = entry(rows, grouped + i), Carried(total.values)
            for j in k.loop(count - grouped - i, inner):
                inner.values = summed(
                    inner.values, [start + entry(ones, grouped + i + j) * size], exact
                )
            total.values = inner.values
    for value, (at, length) in zip(total.values, exact, strict=True):
        (out + at).store(value, length)
    if shape.leftover:
        k.call(leftover_kernel(shape), out + size, x, pk, ones, count)
    return k.finish()
