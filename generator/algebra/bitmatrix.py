"""Matrices over GF(2) as sequences of integers: bit j of rows[i] is the entry in row i, column j.

A row does not know its width, so the functions that need the number of columns ask for it.
"""

from collections.abc import Iterator, Sequence


def ones(vector: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while vector:
        lowest = vector & -vector
        yield lowest.bit_length() - 1
        vector ^= lowest


def transpose(rows: Sequence[int], columns: int) -> list[int]:
    """The columns of the matrix, each as a row."""
    result = [0] * columns
    for i, row in enumerate(rows):
        for j in ones(row):
            result[j] |= 1 << i
    return result


def inverse(rows: Sequence[int]) -> list[int] | None:
    """The inverse of a square matrix by Gauss-Jordan elimination, or None if it is singular."""
    size = len(rows)
    work = [row | 1 << (size + i) for i, row in enumerate(rows)]
    for j in range(size):
        found = next((i for i in range(j, size) if work[i] >> j & 1), None)
        if found is None:
            return None
        pivot, work[found] = work[found], work[j]
        work = [row ^ pivot if row >> j & 1 else row for row in work]
        work[j] = pivot
    return [row >> size for row in work]
