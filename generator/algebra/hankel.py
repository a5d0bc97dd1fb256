"""Karatsuba's method for a Hankel matrix, whose entry (i, j) is h[i + j], times a vector.

    ( H0 H1 ) ( v0 )   ( (H0 + H1) v0 + H1 (v0 + v1) )
    ( H1 H2 ) ( v1 ) = ( (H1 + H2) v1 + H1 (v0 + v1) )

The three matrices on the right are Hankel again. Transposed with respect to h, the same pieces give
a product of polynomials. Sums of inputs are written as bit masks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .integers import ceil_div


@dataclass(frozen=True)
class Piece:
    """A matrix that is not split further."""

    vector: tuple[int, ...]  # as sums of entries of v
    diagonals: tuple[int, ...]  # as sums of entries of h


def pieces(size: int, largest: int) -> list[Piece]:
    """Splits the product depth first: the shared part, then the upper and the lower one."""
    return _split([1 << i for i in range(size)], [1 << i for i in range(2 * size - 1)], largest)


def _split(v: Sequence[int], h: Sequence[int], largest: int) -> list[Piece]:
    if len(v) <= largest:
        return [Piece(tuple(v), tuple(h))]
    half, rest = ceil_div(len(v), 2), len(v) // 2
    both = [v[i] ^ v[half + i] if i < rest else v[i] for i in range(half)]
    return [
        *_split(both, h[half : 3 * half - 1], largest),
        *_split(v[:half], [h[i] ^ h[half + i] for i in range(2 * half - 1)], largest),
        *_split(v[half:], [h[half + i] ^ h[2 * half + i] for i in range(2 * rest - 1)], largest),
    ]
