"""This package multiplies and reduces matrices over GF(2), in constant time."""

from .gauss_jordan import Elimination
from .products import ByMasks, ByTables, TileProduct, choose_product, tile_products

__all__ = ["ByMasks", "ByTables", "Elimination", "TileProduct", "choose_product", "tile_products"]
