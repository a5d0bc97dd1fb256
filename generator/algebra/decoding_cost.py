"""A rough price for decoding t errors in a random binary code, by information sets.

An attempt picks k + l positions and finds any p errors among them by a collision search on l bits
of the syndrome, with lists of sqrt(C(k + l, p)) sums. The model counts bit operations on those
lists, takes memory and elimination to be free, and minimises over p and l.

It prices no attack on the structure of a key, so it is no measure of a scheme's security.
"""

from math import comb, e, log2


def decoding_bits(n: int, k: int, t: int) -> float:
    """Returns the binary logarithm of the expected work."""
    patterns = min(log2(comb(n, t)), n - k)
    costs = []
    for p in range(min(t, k, 24) + 1):
        width = min(round(log2(2 * t) + log2(comb(k, p)) / 2), n - k - t + p)
        lists = log2(comb(k + width, p)) / 2
        attempts = patterns - log2(comb(n - k - width, t - p)) - 2 * lists - log2(1 - 1 / e)
        costs.append(log2(2 * width) + lists + max(attempts, 0))
    return min(costs)
