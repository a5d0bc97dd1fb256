"""The keys of [tuning] for the arithmetic of each kind of field, whichever family uses it."""

from ..algebra.binary_field import BinaryField
from .protocol import Algebra

MAX_SMALL_PRIME = 2**15  # below it, a coefficient fits a signed lane of 16 bits

_Keys = dict[str, tuple[str, ...]]
_PRODUCTS = ("schoolbook", "karatsuba")
BINARY_REDUCTIONS = ("shift", "direct", "fold", "horner", "barrett", "montgomery")
TILE_BLOCKS = (1, 2, 4, 8, 16, 32, 64)
_BINARY_MAPS = ("squaring", "network", "rows", "nibbles", "tiles", "bitsliced", "tables")
_SMALL_PRIME_MAPS = ("network", "gather", "rows")


def _each_gamma(degree: int, methods: tuple[str, ...]) -> _Keys:
    """Returns gamma_<k> for each 2^k <= degree. The key `gamma` stands for all that are absent."""
    return {f"gamma_{k}": methods for k in range(degree.bit_length())}


def binary_tuning_keys(degree: int) -> _Keys:
    """Returns those of GF(2^degree), where `gamma` also stands for the two keys after it."""
    return {
        **dict.fromkeys(("product", "many_product", "dot_product"), _PRODUCTS),
        **dict.fromkeys(("reduction", "square_reduction", "many_reduction"), BINARY_REDUCTIONS),
        "registers": ("narrow", "broad"),
        "many_lanes": ("two", "four"),
        "tile_blocks": tuple(map(str, TILE_BLOCKS)),
        **dict.fromkeys(("gamma", "inversion", "square_root"), _BINARY_MAPS),
        **_each_gamma(degree, _BINARY_MAPS),
    }


def small_prime_tuning_keys(degree: int) -> _Keys:
    """Returns those of GF(p^degree), for an odd p below MAX_SMALL_PRIME."""
    return {
        "product": ("shifted", "shuffled", "folded", "karatsuba"),
        "square": ("product", "halved"),
        "gamma": _SMALL_PRIME_MAPS,
        **_each_gamma(degree, _SMALL_PRIME_MAPS),
    }


def large_prime_tuning_keys(degree: int) -> _Keys:
    """Returns those of GF(p^degree), for any larger p."""
    keys: _Keys = {
        "representation": ("amns", "montgomery", "plain"),
        "reduction": ("montgomery", "fold"),
        "base_product": ("words", "lanes", "windows", "toeplitz"),
    }
    if degree > 1:
        keys["product"] = (*_PRODUCTS, "dft", "levels", "matrix")
        keys["product_sums"] = ("reduced", "lagrange")
    else:
        keys["arrays"] = ("single", "lanes")
    return keys


def has_lanes(field: Algebra) -> bool:
    """Tells whether elements are so small that a vector should hold one part of many."""
    p, degree = field.characteristic, field.degree
    if p == 2:
        return degree <= 32
    return p < 2**64 and degree <= (8 if MAX_SMALL_PRIME < p < 2**32 else 4)


def array_tuning_keys(field: Algebra) -> _Keys:
    """Returns those of a field that `has_lanes`."""
    if isinstance(field, BinaryField):
        products = "single", "masks", "carryless", "matrices"
        return {"arrays": products, "scaling": (*products, "shuffles")}
    return {
        "arrays": ("single", "lanes"),
        **({"many_product": _PRODUCTS} if field.degree > 1 else {}),
    }


def field_tuning_keys(field: Algebra) -> _Keys:
    arrays = array_tuning_keys(field) if has_lanes(field) else {}
    if isinstance(field, BinaryField):
        return binary_tuning_keys(field.degree) | arrays
    if field.characteristic < MAX_SMALL_PRIME:
        return small_prime_tuning_keys(field.degree) | arrays
    return large_prime_tuning_keys(field.degree) | arrays
