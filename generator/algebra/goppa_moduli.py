"""The polynomial F(y) over GF(2^m) that defines the extension in which Goppa polynomials are drawn.

A polynomial here is a tuple of field elements, lowest coefficient first. Keys depend on F, so the
default rule must never change. It gives all five polynomials of Classic McEliece with no special
case.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import flint

from . import gf2x
from .binary_field import BinaryField
from .moduli import default_modulus
from .sparse_extension import SparseTester


@cache
def default_goppa_modulus(field: BinaryField, t: int) -> tuple[int, ...]:
    """Returns the default F of degree t >= 2.

    If t is coprime to m, it is the default binary modulus of degree t, which stays irreducible.
    Otherwise it is the irreducible y^t + h(y) + c with the least (c, h), both read as integers,
    where c >= 2 and h is a sum of one to three of y, y^2, ..., y^(t-1).
    """
    if math.gcd(t, field.degree) == 1:
        binary = default_modulus(t)
        return tuple((binary >> i) & 1 for i in range(t + 1))
    tester = SparseTester(field)
    for constant in range(2, field.order):
        for middle in _middle_exponents(t, most=3):
            if tester.is_irreducible(t, middle, constant):
                return (constant, *(int(i in middle) for i in range(1, t)), 1)
    raise ArithmeticError(f"no sparse irreducible polynomial of degree {t} over {field}")


def _middle_exponents(below: int, most: int) -> Iterator[tuple[int, ...]]:
    """Yields the sets of one to `most` exponents from 1 to below - 1, in order as polynomials."""
    for top in range(1, below):
        yield (top,)
        if most > 1:
            for rest in _middle_exponents(top, most - 1):
                yield (top, *rest)


def is_irreducible_over(field: BinaryField, coefficients: Sequence[int]) -> bool:
    """Tells whether any polynomial with a non-zero leading coefficient is irreducible over the
    field.
    """
    if max(coefficients) == 1:
        binary = sum(bit << i for i, bit in enumerate(coefficients))
        return math.gcd(gf2x.degree(binary), field.degree) == 1 and gf2x.is_irreducible(binary)

    def to_flint(a: int) -> flint.fmpz_poly:
        return flint.fmpz_poly([(a >> i) & 1 for i in range(a.bit_length())])

    context = flint.fq_default_ctx(modulus=flint.fmpz_mod_poly_ctx(2)(to_flint(field.modulus)))
    elements: Any = [context(to_flint(c)) for c in coefficients]  # FLINT's stubs omit lists
    polynomial = flint.fq_default_poly_ctx(context)(elements)
    return bool(polynomial.is_irreducible())


def to_text(coefficients: Sequence[int]) -> str:
    """Returns the usual notation, such as "y^64 + (z^2 + 1)*y^3 + y + z"."""
    terms = []
    for exponent, coefficient in reversed(list(enumerate(coefficients))):
        if coefficient == 0:
            continue
        factor = gf2x.to_text(coefficient, "z")
        power = gf2x.power_text("y", exponent)
        if exponent == 0:
            terms.append(factor)
        elif coefficient == 1:
            terms.append(power)
        elif coefficient.bit_count() == 1:
            terms.append(f"{factor}*{power}")
        else:
            terms.append(f"({factor})*{power}")
    return " + ".join(terms) or "0"
