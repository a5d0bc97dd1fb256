"""Reads the `modulus` key of any family that works in a field of odd characteristic."""

from __future__ import annotations

from ..algebra.odd_field import OddField, is_irreducible, to_text
from ..algebra.odd_moduli import default_odd_modulus
from .expression import ExpressionError, evaluate
from .messages import shorten, show
from .modulus import MAX_DEGREE
from .polynomials import OddPolynomials
from .table import Table

_EXAMPLE = "x^18 - 3"
# An error must come quickly, which bounds the search that only serves its message.
_MAX_SUGGESTED_BITS = 1024


def read_odd_field(table: Table, p: int, degree_key: str, degree: int) -> OddField:
    """GF(p^degree), with the spec's modulus or the default one."""
    if "modulus" not in table:
        return OddField(p, default_odd_modulus(p, degree))
    text = table.text("modulus", _EXAMPLE)
    try:
        terms = evaluate(text, OddPolynomials(p, MAX_DEGREE))
    except ExpressionError as error:
        raise table.error(
            "modulus", f'cannot read {show(text)}: {error}. Write it like "{_EXAMPLE}".'
        ) from None

    found, base = max(terms, default=0), OddField(p, (0, 1)).name
    if found < 1:
        raise table.error(
            "modulus",
            f'{show(text)} is a constant over {base}. Write a polynomial, like "{_EXAMPLE}".',
        )
    if found != degree:
        raise table.error(
            "modulus",
            f"{show(text)} has degree {found} over {base}, but {degree_key} is {degree}. "
            f"Set {degree_key} = {found}, or give a modulus of degree {degree}.",
        )
    # A multiple of the modulus gives the same field and the same encodings.
    scale = pow(terms[degree], -1, p)
    modulus = tuple(terms.get(exponent, 0) * scale % p for exponent in range(degree + 1))
    if not is_irreducible(p, modulus):
        default = "the default"
        if degree * p.bit_length() <= _MAX_SUGGESTED_BITS:
            default += f", {shorten(to_text(default_odd_modulus(p, degree)))}"
        raise table.error(
            "modulus",
            f"{show(text)} is reducible over {base}, so it gives no field. "
            f"Correct it, or leave it out to get {default}.",
        )
    return OddField(p, modulus)
