"""Paar's greedy method: add the two signals that the most rows share, and repeat.

Each signal has a column, the rows that still need it. Columns only lose rows, so a pair's count
only falls. A heap therefore holds one optimistic entry a signal, its best partner among the
earlier ones, and an entry is recomputed only when it comes to the top and proves stale.
Ties go to the first pair in index order.
"""

import heapq
from collections.abc import Sequence

from ..bitmatrix import ones, transpose
from .network import Builder, Network, Signal


def paar(rows: Sequence[int], columns: int) -> Network:
    """One greedy run."""
    needs = transpose(rows, columns)
    builder = Builder(columns)
    signals: list[Signal] = list(range(columns))
    heap: list[tuple[int, int, int]] = []

    def offer(j: int) -> None:
        column = needs[j]
        if j and column.bit_count() > 1:
            counts = [(column & other).bit_count() for other in needs[:j]]
            if (most := max(counts)) > 1:
                heapq.heappush(heap, (-most, counts.index(most), j))

    for j in range(columns):
        offer(j)
    while heap:
        negated_count, i, j = heapq.heappop(heap)
        shared = needs[i] & needs[j]
        if shared.bit_count() == -negated_count:
            needs[i] ^= shared
            needs[j] ^= shared
            needs.append(shared)
            signals.append(builder.xor(signals[i], signals[j]))
            offer(len(needs) - 1)
        offer(j)

    outputs: list[Signal] = [None] * len(rows)
    for signal, column in zip(signals, needs, strict=True):
        for row in ones(column):
            outputs[row] = builder.xor(outputs[row], signal)
    return builder.finish(outputs, "Paar")
