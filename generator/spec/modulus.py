"""Reads the `modulus` key of any family that works in a binary field."""

from __future__ import annotations

from ..algebra import gf2x
from ..algebra.binary_field import BinaryField
from ..algebra.moduli import default_modulus
from .messages import shorten
from .table import SpecTable
from .written_modulus import as_mask, read_modulus

# An error must come quickly, which bounds the searches that only serve its message.
_MAX_SUGGESTED_DEGREE = 1024
_MAX_NAMED_FACTOR_DEGREE = 512


def read_field(table: SpecTable, degree_key: str, degree: int) -> BinaryField:
    """Returns GF(2^degree), with the spec's modulus or the default one."""
    if "modulus" not in table:
        return BinaryField(default_modulus(degree))
    modulus = as_mask(read_modulus(table, 2, degree_key, degree))
    shown = shorten(gf2x.to_text(modulus))
    if not gf2x.is_irreducible(modulus):
        raise table.error(
            "modulus",
            f"{shown} is reducible over GF(2), so it gives no field: {_factor_text(modulus)}. "
            f"Correct it, or leave it out to get {_default_text(degree)}.",
        )
    # x and x + 1 give GF(2) with the same encoding; later stages may count on a constant term.
    return BinaryField(modulus | 1)


def _factor_text(modulus: int) -> str:
    degree = gf2x.least_factor_degree(modulus, _MAX_NAMED_FACTOR_DEGREE)
    if degree is None:
        return f"it has several factors, each of degree above {_MAX_NAMED_FACTOR_DEGREE}"
    return f"it has a factor of degree {degree}"


def _default_text(degree: int) -> str:
    if degree > _MAX_SUGGESTED_DEGREE:
        return "the default"
    return f"the default, {gf2x.to_text(default_modulus(degree))}"
