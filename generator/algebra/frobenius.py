"""Powers of the Frobenius map of GF(2^n), as matrices.

The map a -> a^(2^e) sends the polynomial a(x) to a(t), where t = x^(2^e). So the images of the
basis are the powers of t.
"""

from functools import lru_cache

from . import gf2x
from .binary_field import BinaryField


@lru_cache(maxsize=8)
def _conjugates(field: BinaryField) -> tuple[int, ...]:
    found = [field.reduce(gf2x.X)]
    while len(found) < field.degree:
        found.append(field.sqr(found[-1]))
    return tuple(found)


def image_of_x(field: BinaryField, times: int) -> int:
    """Returns x^(2^times)."""
    return _conjugates(field)[times % field.degree]


@lru_cache(maxsize=128)
def images(field: BinaryField, times: int, count: int, radix_bits: int = 0) -> tuple[int, ...]:
    """Returns the images of an element's first `count` bits, if a is stored as a x^radix_bits."""
    t = image_of_x(field, times)
    image = field.reduce(field.pow(t, -radix_bits) << radix_bits)
    found = []
    for _ in range(count):
        found.append(image)
        image = field.mul(image, t)
    return tuple(found)
