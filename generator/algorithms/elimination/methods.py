"""This module lists the methods for products of bit matrices, and chooses among them."""

from ...choice import Chooser
from ...ir import Type
from ...targets import Target
from .by_matrices import ByMatrices
from .products import ByMasks, ByTables, TileProduct
from .tiles import SIDE

BIT_PRODUCTS = "masks", "tables", "matrices"  # the words of [tuning]


def tile_products(target: Target, word: Type) -> dict[str, TileProduct]:
    """Returns the methods that a target can run, by their words in [tuning], the best last."""
    products: dict[str, TileProduct] = {"masks": ByMasks(target, word)}
    if target.has("lookup", word):
        products["tables"] = ByTables(target, word)
    if target.has("affine", word, 64) and word.size >= SIDE:
        products["matrices"] = ByMatrices(target, word)
    return products


def choose_product(
    target: Target, word: Type, chooser: Chooser, slabs: int, columns: int
) -> TileProduct:
    """Chooses the method for a square of `slabs` tiles times a matrix of that many columns."""
    products = tile_products(target, word)
    costs = {name: product.cycles(slabs, slabs, columns) for name, product in products.items()}
    return products[chooser.choose("bit_products", costs)]
