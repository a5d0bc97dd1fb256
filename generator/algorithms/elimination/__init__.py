"""This package multiplies and reduces matrices over GF(2), in constant time."""

from .by_matrices import ByMatrices
from .gauss_jordan import Elimination
from .methods import BIT_PRODUCTS, choose_product, tile_products
from .products import ByMasks, ByTables, TileProduct

__all__ = [
    "BIT_PRODUCTS",
    "ByMasks",
    "ByMatrices",
    "ByTables",
    "Elimination",
    "TileProduct",
    "choose_product",
    "tile_products",
]
