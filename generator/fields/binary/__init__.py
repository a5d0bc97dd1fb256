"""GF(2^n) in packed words: bit i of an element is the coefficient of x^i."""

from .field import PackedField
from .packed import element_size

__all__ = ["PackedField", "element_size"]
