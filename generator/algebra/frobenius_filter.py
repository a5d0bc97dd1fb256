"""The costly half of Rabin's test, x^(2^n) = x modulo f, for 64 polynomials at once.

The residues are bitsliced: word i holds coefficient i, and each bit lane belongs to another
polynomial. Squaring then only moves words. A reduction costs one masked XOR of arrays for each
exponent that occurs in the batch, and neighbours in a search share most of theirs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from . import gf2x

LANES = 64


def keep_frobenius_fixed(batch: Sequence[int]) -> list[int]:
    """Keeps those of up to LANES polynomials of one degree n >= 2, that divide x^(2^n) - x."""
    n = gf2x.degree(batch[0])
    lanes_with: dict[int, int] = defaultdict(int)
    for lane, polynomial in enumerate(batch):
        for exponent in gf2x.exponents(polynomial)[1:]:
            lanes_with[exponent] |= 1 << lane
    masks = [(exponent, np.uint64(lanes)) for exponent, lanes in lanes_with.items()]
    gap = n - max(lanes_with)

    x = np.zeros(n, dtype=np.uint64)
    x[1] = (1 << LANES) - 1
    power = x
    for _ in range(n):
        wide = np.zeros(2 * n - 1, dtype=np.uint64)
        wide[::2] = power
        for excess in range(n - 1, 0, -gap):
            high = wide[n : n + excess].copy()
            wide[n : n + excess] = 0
            for exponent, mask in masks:
                wide[exponent : exponent + excess] ^= high & mask
        power = wide[:n]

    differing = int(np.bitwise_or.reduce(power ^ x))
    return [polynomial for lane, polynomial in enumerate(batch) if not (differing >> lane) & 1]
