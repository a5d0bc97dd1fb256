"""The matrices of Toom-Cook's product over GF(2)[X]. Polynomials in X are integers, as in `gf2x`.

A factor of p parts is a polynomial of degree p - 1 in their place value, so a product is determined
by its values at 2p - 1 points. GF(2) has only the points 0, 1 and infinity, which give Karatsuba's
method. Further points are fractions of polynomials in X.
"""

from functools import cache, reduce
from typing import NamedTuple

from . import gf2x

Matrix = tuple[tuple[int, ...], ...]

# Numerators and denominators: 0, infinity, 1, X, X + 1, 1 / X and (X + 1) / X.
# Of the lists that were tried, this one gives the matrices with the fewest terms.
_POINTS = (0, 1), (1, 0), (1, 1), (2, 1), (3, 1), (1, 2), (3, 2)
MOST_PARTS = (len(_POINTS) + 1) // 2


class ToomCook(NamedTuple):
    evaluation: Matrix
    """Row i gives the value at point i from the parts of a factor."""
    interpolation: Matrix
    """Row i gives part i of the product, times `denominator`, from the values of the product."""
    denominator: int


def _vandermonde(points: int, columns: int) -> Matrix:
    """Each row is scaled so that it has no fractions."""
    return tuple(
        tuple(reduce(gf2x.mul, [top] * i + [bottom] * (columns - 1 - i)) for i in range(columns))
        for top, bottom in _POINTS[:points]
    )


@cache
def toom_cook(parts: int) -> ToomCook:
    # Imported here, or every command would wait for SymPy.
    from sympy import GF, Symbol
    from sympy.polys.matrices import DomainMatrix

    ring, points = GF(2)[Symbol("X")], 2 * parts - 1
    rows = [
        [ring.ring.from_dict({(e,): 1 for e in gf2x.exponents(entry)}) for entry in row]
        for row in _vandermonde(points, points)
    ]
    inverse, scale = DomainMatrix(rows, (points, points), ring).inv_den()
    *numerators, (denominator,) = (
        [gf2x.from_exponents(e for (e,) in entry.monoms()) if entry else 0 for entry in row]
        for row in [*inverse.to_list(), [scale]]
    )
    common = reduce(gf2x.gcd, (entry for row in numerators for entry in row), denominator)
    return ToomCook(
        _vandermonde(points, parts),
        tuple(tuple(gf2x.divmod(entry, common)[0] for entry in row) for row in numerators),
        gf2x.divmod(denominator, common)[0],
    )
