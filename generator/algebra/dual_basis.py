"""The change of basis under which transposing bits is transposing field elements.

For a linear form l, let H[i][j] = l(x^(i + j)). The matrix M of a product by any constant has
M^T = H M H^-1. So the transpose over GF(2) of a map that is linear over the field, with H before
it and H^-1 after it, is that map's transpose over the field.
"""

from functools import lru_cache

from . import bitmatrix
from .binary_field import BinaryField


@lru_cache(maxsize=8)
def dual_matrices(field: BinaryField) -> tuple[list[int], list[int]]:
    """Returns H and its inverse, for the coefficient l that makes them sparsest."""
    m = field.degree
    powers = [field.reduce(1 << d) for d in range(2 * m - 1)]
    forms = (
        [sum(((powers[i + j] >> c) & 1) << j for j in range(m)) for i in range(m)] for c in range(m)
    )
    pairs = ((rows, bitmatrix.inverse(rows)) for rows in forms)
    return min(pairs, key=lambda pair: sum(row.bit_count() for rows in pair for row in rows))
