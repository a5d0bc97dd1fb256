"""GF(p^n) for an odd prime p below 2^15, with one coefficient in each narrow lane."""

from .arithmetic import wide_size
from .digits import element_size
from .field import SmallPrimeField

__all__ = ["SmallPrimeField", "element_size", "wide_size"]
