"""The constants of the Gao-Mateer additive FFT, cut short for a polynomial of few coefficients.

Point i is the sum of basis[p] over the binary digits p of i. A level takes the last basis element
b, scales it to 1 by the *twist* f(x) -> f(b x), writes the result as f0(x^2 + x) + x f1(x^2 + x),
and leaves f0 and f1 to the next level, on the image of the other elements under x^2 + x.

The levels stop at polynomials of three coefficients. Such a *leaf* c0 + c1 y + c2 y^2 is affine in
the digits of the point, so its values are the subset sums of one generator for each digit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .binary_field import BinaryField

LEAF_LENGTH = 3


@dataclass(frozen=True)
class Level:
    twist: int
    basis: tuple[int, ...]  # the other elements over `twist`; their subset sums are the twiddles


def subset_sums(generators: Sequence[int]) -> list[int]:
    sums = [0]
    for generator in generators:
        sums += [total ^ generator for total in sums]
    return sums


def derive(field: BinaryField, basis: Sequence[int], length: int) -> tuple[list[Level], list[int]]:
    """Returns the levels, outermost first, and the basis that is left for the leaves."""
    levels: list[Level] = []
    rest = list(basis)
    while length > LEAF_LENGTH << len(levels):
        twist = rest.pop()
        inverse = field.inv(twist)
        scaled = tuple(field.mul(element, inverse) for element in rest)
        levels.append(Level(twist, scaled))
        rest = [field.sqr(element) ^ element for element in scaled]
    return levels, rest


def cantor_basis(field: BinaryField) -> list[int]:
    """Returns v with v[0] = 1 and v[i]^2 + v[i] = v[i - 1]. The degree must be a power of two.

    On that basis no level has a twist. The chain from an element ends in its trace, so any element
    of trace 1 can be the last.
    """

    def chain(last: int) -> list[int]:
        elements = [last]
        while len(elements) < field.degree:
            elements.insert(0, field.sqr(elements[0]) ^ elements[0])
        return elements

    return next(basis for basis in (chain(1 << i) for i in range(field.degree)) if basis[0] == 1)


def operations_per_point(digits: int, length: int, levels: Sequence[Level]) -> tuple[float, float]:
    """Counts the field additions and multiplications in the algorithm as built, over the number of
    points.
    """
    points, leaves = 1 << digits, 1 << len(levels)
    butterflies = len(levels) * points // 2
    twists = sum(length - (1 << s) for s, level in enumerate(levels) if level.twist != 1)
    conversion = sum(
        ((i >> digit) & 3) >= 2
        for s in range(len(levels))
        for digit in range(s, (length - 1).bit_length() - 1)
        for i in range(length)
    )
    rest = digits - len(levels)
    generators = rest * (length - leaves)
    sums = points - leaves + rest * max(0, length - 2 * leaves)
    return (2 * butterflies + conversion + sums) / points, (
        butterflies + twists + generators
    ) / points
