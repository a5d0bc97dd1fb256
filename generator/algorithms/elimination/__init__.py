"""Products of bit matrices and Gauss-Jordan elimination over GF(2), in constant time."""

from .gauss_jordan import Elimination
from .products import ByMasks, ByTables, Product

__all__ = ["ByMasks", "ByTables", "Elimination", "Product"]
