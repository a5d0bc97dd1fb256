"""Builds the matrix of a small binary field's FFT, from a plain table of every element's powers."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .executor import UnprovedError

SLOT = 16  # bit c of coefficient i is bit SLOT i + c of a row or a column
_MOST_ENTRIES = 3 * 10**7  # points times coefficients times the degree

_Table = NDArray[np.uint32]


def _multiples(modulus: int, length: int) -> list[_Table]:
    """Entry x, i of table c is the i-th power of element x, times element 2^c."""
    degree = modulus.bit_length() - 1
    if degree > SLOT or (length * degree) << degree > _MOST_ENTRIES:
        raise UnprovedError("the transform is too large")

    def doubled(a: _Table) -> _Table:
        return np.asarray((a << 1) ^ ((a >> (degree - 1)) * modulus), np.uint32)

    points = np.arange(1 << degree, dtype=np.uint32)
    columns = [np.ones_like(points)]
    while len(columns) < length:
        product = np.zeros_like(points)
        for i in reversed(range(degree)):
            product = doubled(product) ^ (columns[-1] * ((points >> i) & 1))
        columns.append(product)
    tables = [np.stack(columns, axis=1)]
    while len(tables) < degree:
        tables.append(doubled(tables[-1]))
    return tables


def _packed(table: _Table) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in table.astype("<u2")]


@lru_cache(maxsize=1)
def evaluation_rows(modulus: int, length: int) -> list[list[int]]:
    """Gives each bit of the value at each point the bits of coefficients whose sum it is."""
    tables = _multiples(modulus, length)
    return [
        _packed(np.bitwise_or.reduce([((table >> k) & 1) << c for c, table in enumerate(tables)]))
        for k in range(len(tables))
    ]


@lru_cache(maxsize=1)
def power_sum_columns(modulus: int, length: int) -> list[list[int]]:
    """Gives each bit of the value at each point the bits of the power sums that it flips."""
    return [_packed(table) for table in _multiples(modulus, length)]
