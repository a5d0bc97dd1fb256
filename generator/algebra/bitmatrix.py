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
