"""Finds irreducible trinomials and pentanomials over GF(2), in the order that fixes the default.

Stored elements depend on the default modulus, so the order of the candidates must never change.
The filters in front of the full test only drop polynomials that are certainly reducible.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice

from . import gf2x
from .factor_sieve import FactorSieve
from .frobenius_filter import LANES, keep_frobenius_fixed


@cache
def default_modulus(n: int) -> int:
    """Returns the irreducible x^n + x^k + 1 with the least k, if there is one.

    Otherwise it is x^n + x^a + x^b + x^c + 1 with the least (a, b, c).

    Degree 1 has neither, and gets x + 1.
    """
    if n == 1:
        return 0b11
    return next(sparse_moduli(n))


def sparse_moduli(n: int) -> Iterator[int]:
    """Yields every irreducible trinomial of degree n, then every pentanomial, both rising."""
    yield from trinomials(n)
    yield from pentanomials(n)


def trinomials(n: int) -> Iterator[int]:
    """Yields the irreducible x^n + x^k + 1, by rising k."""
    sieve = FactorSieve(n)
    found = []
    for k in range(1, n // 2 + 1):
        if _has_even_factor_count(n, k) or sieve.finds_factor((k,)):
            continue
        candidate = gf2x.from_exponents((n, k, 0))
        if gf2x.is_irreducible(candidate):
            found.append(k)
            yield candidate
    # A polynomial is irreducible exactly when its reverse is.
    for k in reversed(found):
        if 2 * k != n:
            yield gf2x.from_exponents((n, n - k, 0))


def pentanomials(n: int) -> Iterator[int]:
    """Yields the irreducible x^n + x^a + x^b + x^c + 1, by rising (a, b, c)."""
    candidates = _sieved_pentanomials(n)
    while batch := list(islice(candidates, LANES)):
        yield from filter(gf2x.is_irreducible, keep_frobenius_fixed(batch))


def _sieved_pentanomials(n: int) -> Iterator[int]:
    sieve = FactorSieve(n)
    for a in range(3, n):
        for b in range(2, a):
            for c in range(1, b):
                is_square = all(exponent % 2 == 0 for exponent in (n, a, b, c))
                if not is_square and not sieve.finds_factor((a, b, c)):
                    yield gf2x.from_exponents((n, a, b, c, 0))


def _has_even_factor_count(n: int, k: int) -> bool:
    """Applies Swan's theorem to x^n + x^k + 1. An even number of factors is more than one."""
    if n % 2 == 0:
        if k % 2 == 0:
            return True  # a square
        return n != 2 * k and (n * k // 2) % 4 in (0, 1)
    if k % 2 == 1:
        k = n - k  # the reverse factors alike
    if (2 * n) % k == 0:
        return n % 8 in (1, 7)
    return n % 8 in (3, 5)
