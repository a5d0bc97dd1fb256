"""Reads the `modulus` key of any family that works in a field of odd characteristic."""

from __future__ import annotations

from ..algebra.odd_field import OddField, is_irreducible, to_text
from ..algebra.odd_moduli import default_odd_modulus
from .messages import shorten, show
from .table import SpecTable
from .written_modulus import read_modulus

# An error must come quickly, which bounds the search that only serves its message.
_MAX_SUGGESTED_BITS = 1024


def read_odd_field(table: SpecTable, p: int, degree_key: str, degree: int) -> OddField:
    """Returns GF(p^degree), with the spec's modulus or the default one."""
    if "modulus" not in table:
        return OddField(p, default_odd_modulus(p, degree))
    written = read_modulus(table, p, degree_key, degree)
    # A multiple of the modulus gives the same field and the same encodings.
    scale = pow(written[degree], -1, p)
    modulus = tuple(coefficient * scale % p for coefficient in written)
    if not is_irreducible(p, modulus):
        text, base = table.value("modulus", ""), OddField(p, (0, 1)).name
        default = "the default"
        if degree * p.bit_length() <= _MAX_SUGGESTED_BITS:
            default += f", {shorten(to_text(default_odd_modulus(p, degree)))}"
        raise table.error(
            "modulus",
            f"{show(text)} is reducible over {base}, so it gives no field. "
            f"Correct it, or leave it out to get {default}.",
        )
    return OddField(p, modulus)
