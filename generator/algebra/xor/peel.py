"""Greedy elimination: peel row and column additions off the matrix while they make it lighter.

Adding one row to another is undone by one gate after the rest, and adding one column to another
by one gate before it. So M = L C R, where L and R cost a gate for each addition and the core C is
left to Paar's method. Such networks cancel terms, which Paar's method alone never does.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..bitmatrix import ones
from .network import Network, NetworkBuilder, Signal
from .paar import paar

# A zero is held as +1 and a one as -1, so multiplying entries is XOR and a matrix product gives
# all Hamming distances. Its sums are small integers: exact in any order, hence reproducible.
Signs = NDArray[np.float32]

_MOST_PRODUCTS = 1 << 38  # Bounds the rounds on large matrices: 128 at 1024 by 1024.


def peel(
    rows: Sequence[int],
    columns: int,
    least_gain: int,
    greed: float,
    progress: Callable[[float], None] | None = None,
) -> Network:
    """Makes the additions that remove `least_gain` ones or more, then runs Paar's method.

    One round makes independent additions on one side, those that gain at least `greed` times
    the best gain.
    """
    signs = np.ones((len(rows), columns), np.float32)
    for i, row in enumerate(rows):
        signs[i, list(ones(row))] = -1
    sides = (signs, signs.T)
    additions: tuple[list[tuple[int, int]], ...] = ([], [])
    for _ in range(_MOST_PRODUCTS // (signs.size * sum(signs.shape))):
        offers = [_best_additions(side) for side in sides]
        best = [gains[0][0] for gains in offers]
        if max(best) < least_gain:
            break
        side = best.index(max(best))
        bar = max(least_gain, greed * max(best))
        changed = set()
        for gain, i, j in offers[side]:
            if gain >= bar and j not in changed:
                sides[side][i] *= sides[side][j]
                changed.add(i)
                additions[side].append((i, j))

    core = [sum(1 << j for j in np.flatnonzero(row < 0).tolist()) for row in signs]
    builder = NetworkBuilder(columns)
    signals: list[Signal] = list(range(columns))
    for i, j in additions[1]:
        signals[j] = builder.xor(signals[j], signals[i])
    signals = builder.include(paar(core, columns, progress), signals)
    for i, j in reversed(additions[0]):
        signals[i] = builder.xor(signals[i], signals[j])
    return builder.finish(signals, "greedy elimination")


def _best_additions(signs: Signs) -> list[tuple[int, int, int]]:
    """Lists (gain, i, j) for each row i, where adding row j removes most ones, best first."""
    agreement = signs @ signs.T
    np.fill_diagonal(agreement, -signs.shape[1])  # a row gains nothing from itself
    partners = agreement.argmax(axis=1)
    gains = (agreement.max(axis=1) - signs.sum(axis=1)).astype(int) // 2
    offers = zip(gains.tolist(), range(len(signs)), partners.tolist(), strict=True)
    return sorted(offers, key=lambda offer: -offer[0])
