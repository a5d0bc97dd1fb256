"""GF(2^n) is a vector space over each subfield, with the basis 1, x, x^2, ...

Keys and signatures depend on this choice of coordinates, so it never changes.
"""

from functools import cache

from .binary_field import BinaryField
from .bitmatrix import ones
from .tower import combine


def least_root(field: BinaryField, subfield: BinaryField) -> int:
    """Returns the least root of the subfield's modulus. It tries norms, which lie there."""

    def is_root(a: int) -> bool:
        powers = [field.pow(a, e) for e in range(subfield.degree + 1)]
        return combine(powers, subfield.modulus) == 0

    cofactor = (field.order - 1) // (subfield.order - 1)
    root = next(filter(is_root, (field.pow(a, cofactor) for a in range(2, field.order))))
    return min(field.pow(root, 1 << i) for i in range(subfield.degree))


@cache
def digit_basis(field: BinaryField, subfield: BinaryField) -> tuple[int, ...]:
    """Returns the element that each bit of each coordinate stands for, lowest first."""
    root = least_root(field, subfield)
    powers = [field.pow(root, t) for t in range(subfield.degree)]
    coordinates = range(field.degree // subfield.degree)
    return tuple(field.reduce(power << j) for j in coordinates for power in powers)


def spread(vector: int, bits: int) -> int:
    """Gives each run of so many bits a byte of its own."""
    return sum(1 << (8 * (i // bits) + i % bits) for i in ones(vector))
