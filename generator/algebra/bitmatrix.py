"""Matrices over GF(2) as sequences of integers: bit j of rows[i] is the entry in row i, column j.

A row does not know its width, so the functions that need the number of columns ask for it.
"""

from collections.abc import Iterator, Sequence


def ones(vector: int) -> Iterator[int]:
    """Yields the positions of the set bits, lowest first."""
    while vector:
        lowest = vector & -vector
        yield lowest.bit_length() - 1
        vector ^= lowest


def transpose(rows: Sequence[int], columns: int) -> list[int]:
    """Returns the columns of the matrix, each as a row."""
    result = [0] * columns
    for i, row in enumerate(rows):
        for j in ones(row):
            result[j] |= 1 << i
    return result


def inverse(rows: Sequence[int]) -> list[int]:
    """Returns the inverse of a square matrix that has one, by Gauss-Jordan elimination."""
    size = len(rows)
    work = [row | (1 << (size + i)) for i, row in enumerate(rows)]
    for column in range(size):
        pivot = next(i for i in range(column, size) if (work[i] >> column) & 1)
        work[column], work[pivot] = work[pivot], work[column]
        for i in range(size):
            if i != column and (work[i] >> column) & 1:
                work[i] ^= work[column]
    return [row >> size for row in work]


def apply(rows: Sequence[int], vector: int) -> int:
    """Returns the matrix times a column vector."""
    return sum(((row & vector).bit_count() & 1) << i for i, row in enumerate(rows))
