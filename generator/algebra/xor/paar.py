"""Paar's greedy method: add the two signals that the most rows share, and repeat.

Each signal has a column, the rows that still need it. Columns only lose rows, so a pair's count
only falls. A heap therefore holds one optimistic entry a signal, its best partner among the
earlier ones, and an entry is renewed only when it comes to the top. Ties go to the first pair in
index order.
"""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from ..bitmatrix import ones, transpose
from .network import Network, NetworkBuilder, Signal

_TIES_KEPT = 32  # Partners of equal count, remembered so that a spoilt one costs no new search.


def paar(
    rows: Sequence[int], columns: int, progress: Callable[[float], None] | None = None
) -> Network:
    """Builds a network in one greedy run."""
    needs = transpose(rows, columns)
    terms = [array("i", ones(row)) for row in rows]  # the same matrix by rows, each sorted
    builder = NetworkBuilder(columns)
    signals: list[Signal] = list(range(columns))
    heap: list[tuple[int, int, int, list[int]]] = []
    remaining = total = sum(map(len, terms))

    def offer(j: int, count: int = 0, ties: Sequence[int] = ()) -> None:
        column = needs[j]
        if column.bit_count() < 2:
            return
        partners = [i for i in ties if (needs[i] & column).bit_count() == count]
        if not partners:
            # NumPy tallies some 25 terms while Python tries one signal, but is slow to start.
            if j < 200 + column.bit_count() * remaining // len(rows) // 25:
                count, partners = _scan(needs, j)
            else:
                count, partners = _tally(terms, column, j)
        if count > 1:
            heapq.heappush(heap, (-count, partners[0], j, partners[1:]))

    for j in range(1, columns):
        offer(j)
    while heap:
        negated_count, i, j, ties = heapq.heappop(heap)
        shared = needs[i] & needs[j]
        if shared.bit_count() == -negated_count:
            for row in ones(shared):
                del terms[row][bisect_left(terms[row], j)]
                del terms[row][bisect_left(terms[row], i)]
                terms[row].append(len(needs))
            needs[i] ^= shared
            needs[j] ^= shared
            needs.append(shared)
            signals.append(builder.xor(signals[i], signals[j]))
            offer(len(needs) - 1)
            remaining += negated_count
            if progress and len(needs) % 1024 == 0:
                progress(1 - remaining / total)
        offer(j, -negated_count, ties)
    return builder.finish([builder.sum(signals[k] for k in row) for row in terms], "Paar")


def _scan(needs: Sequence[int], j: int) -> tuple[int, list[int]]:
    """Returns the most rows that an earlier signal shares with j, and the first signals that do."""
    column = needs[j]
    counts = [(column & other).bit_count() for other in needs[:j]]
    most = max(counts)
    partners = [counts.index(most)]
    for _ in range(1, min(counts.count(most), _TIES_KEPT)):
        partners.append(counts.index(most, partners[-1] + 1))
    return most, partners


def _tally(terms: Sequence["array[int]"], column: int, j: int) -> tuple[int, list[int]]:
    """Does what `_scan` does from the terms of j's rows, which late in a run are few."""
    met = np.frombuffer(b"".join([terms[row] for row in ones(column)]), np.intc)
    met = met[met < j]
    if not met.size:
        return 0, []
    counts = np.bincount(met)
    most = int(counts.max())
    return most, np.flatnonzero(counts == most)[:_TIES_KEPT].tolist()
