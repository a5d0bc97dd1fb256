"""The constants that solving quadratics and cubics needs, in K = GF(p)[x] / modulus.

An element is the integer whose base-p digits are its coefficients. Cube roots are taken in the
least field E that has a cube root of unity w: K itself, or the pairs a + b w.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import flint

from .binary_field import BinaryField
from .chains import power
from .odd_field import OddField

Pair = tuple[Any, Any]


def _modulus(algebra: BinaryField | OddField) -> list[Any]:
    """Returns the coefficients, lowest first."""
    if isinstance(algebra, BinaryField):
        return list(_digits(algebra.modulus, 2))
    return list(algebra.modulus)


def _field(algebra: BinaryField | OddField) -> Any:
    p = algebra.characteristic
    return flint.fq_default_ctx(
        modulus=flint.fmpz_mod_poly_ctx(p)(_modulus(algebra)),
        fq_type="FQ_NMOD" if p < 2**63 else "FQ",
        check_prime=False,
        check_modulus=False,
    )


def _number(element: Any, p: int) -> int:
    number = 0
    for digit in reversed(element.to_list()):
        number = number * p + int(digit)
    return number


def _digits(number: int, p: int) -> Iterator[int]:
    while number:
        number, digit = divmod(number, p)
        yield digit


@cache
def trace_one(algebra: BinaryField | OddField) -> int:
    """x^(n - 1) / modulus'(x) has trace 1, by Euler's formula for the dual basis."""
    field, p, n = _field(algebra), algebra.characteristic, algebra.degree
    derivative = field([i * c % p for i, c in enumerate(_modulus(algebra))][1:])
    return _number(field([0] * (n - 1) + [1]) / derivative, p)


def cubic_group(order: int) -> tuple[int, int, int]:
    """Returns, for K of that order, the degree of E over K, and s and t: E has 3^s t units."""
    dimension = order % 3
    s, t = 0, order**dimension - 1
    while t % 3 == 0:
        s, t = s + 1, t // 3
    return dimension, s, t


def _times(u: Pair, v: Pair) -> Pair:
    low = u[0] * v[0]
    return low - u[1] * v[1], low - (u[0] - u[1]) * (v[0] - v[1])


@cache
def cubic_generator(algebra: BinaryField | OddField) -> tuple[int, ...]:
    """Returns the coordinates of an element of E that has order 3^s."""
    field, p, order = _field(algebra), algebra.characteristic, algebra.order
    dimension, s, t = cubic_group(order)
    for number in range(p, p + order):
        a = field(list(_digits(number % order, p)))
        found = (a**t, field.zero()) if dimension == 1 else power((a, field.one()), t, _times)
        last = power(found, 3 ** (s - 1), _times)
        if not (last[1].is_zero() and (last[0].is_one() or last[0].is_zero())):
            return tuple(_number(part, p) for part in found[:dimension])
    raise ArithmeticError("the modulus is not irreducible")
