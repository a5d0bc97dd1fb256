"""Two parties find where their sets of numbers differ, from a sketch of 4 bytes a difference.

A sketch is the sums of the odd powers of a set's members, as in PinSketch. Members that both sets
have cancel in the sum of two sketches. The power sums of the others obey a recurrence, and they are
the roots of its polynomial. The number 0 adds nothing to a sum, so it cannot be a member.
"""

from pathlib import Path

import fieldsmith
import numpy as np

field = fieldsmith.load(Path(__file__).with_name("gf2_32.toml"))


def sketch(numbers, capacity):
    members = field.array(np.array(sorted(numbers), np.uint32))
    ones, squares = field.array(np.ones(len(members), np.uint32)), members * members
    sums, powers = [], members
    for _ in range(capacity):
        sums.append(powers @ ones)
        powers = powers * squares
    return bytes(field.array(sums))


def differences(one, other):
    """Returns the numbers that are in just one of the sets, or None if there are too many.

    With c sums to spare, too many go unnoticed about once in 2^(32 c) times.
    """
    odd_sums, sums = field.array(one) + field.array(other), []
    for power in range(1, 2 * len(odd_sums) + 1):
        half = power // 2
        sums.append(odd_sums[half] if power % 2 else sums[half - 1] * sums[half - 1])
    try:
        connection = field.berlekamp_massey(sums)
    except fieldsmith.CallError:
        return None
    roots = field.roots(connection[::-1])  # in the time of this degree, not of the spec's
    return list(map(int, roots)) if len(roots) == len(connection) - 1 and all(roots) else None


shared = set(range(100_000, 200_000))
alice, bob = shared | {2024, 7}, shared | {0xDEADBEEF, 31337}
for capacity in (3, 6):
    found = differences(sketch(alice, capacity), sketch(bob, capacity))
    print(f"{4 * capacity} bytes each way:", "too few" if found is None else "enough")
print(*found)
