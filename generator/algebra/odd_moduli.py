"""The default modulus of GF(p^n) for an odd prime p. Encodings depend on it: it never changes.

For g irreducible of degree m, g(x^t) is irreducible exactly when, for each prime r that divides t,
a root of g is no r-th power in GF(p^m), and 4 divides p^m - 1 if it divides t. The rule takes the
greatest t for which that can be, and then the first g in a fixed order. So the modulus is a
binomial whenever one is irreducible, the search runs in degree m only, and the Frobenius map
moves whole blocks of coefficients.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, count, product

import flint

from .odd_field import Polynomial, centred, is_irreducible, polynomial, prime_factors

Terms = tuple[tuple[int, int], ...]
"""(exponent, coefficient) for each term of a monic polynomial but the first, highest first."""

_SCALED_PRIME = 256
_POWERED_DEGREE = 128  # past it, a test of irreducibility is cheaper than one long power


@lru_cache(maxsize=64)
def default_odd_modulus(p: int, degree: int) -> tuple[int, ...]:
    """Returns the modulus's coefficients, lowest first, from 0 to p - 1."""
    if degree == 1:
        return 0, 1
    t = next(t for t in range(degree, 0, -1) if degree % t == 0 and _stretches(p, degree // t, t))
    m = degree // t
    reducible: set[Terms] = set()
    terms = next(terms for terms in _candidates(p, m) if _serves(p, m, t, terms, reducible))
    return tuple(_coefficients(p, m, terms, t))


def _stretches(p: int, m: int, t: int) -> bool:
    """Tells whether some g(x^t) with g of degree m is irreducible."""
    if t % 4 == 0 and pow(p, m, 4) != 1:
        return False
    return all(pow(p, m, r) == 1 for r in prime_factors(t))


def _coefficients(p: int, m: int, terms: Terms, t: int = 1) -> list[int]:
    """Returns the coefficients of g(x^t)."""
    coefficients = [0] * (m * t) + [1]
    for exponent, c in terms:
        coefficients[exponent * t] = c % p
    return coefficients


def _signed(bound: int) -> Iterator[int]:
    return (c for size in range(1, bound + 1) for c in (size, -size))


def _candidates(p: int, m: int) -> Iterator[Terms]:
    """Yields each g, by the number of terms, the height, the exponents and the coefficients.

    The height is the greatest of the lower exponents and of the magnitudes of the coefficients.
    """
    if m == 1:
        yield from (((0, -a),) for size in count(1) for a in (size, -size))
    for middle in range(1, m):
        # A trinomial and its reciprocal stand or fall together.
        top = m // 2 if middle == 1 else m - 1
        for height in range(1, max(top, p // 2) + 1):
            values = list(_signed(min(height, p // 2)))
            for first in range(middle, min(height, top) + 1):
                if first < height > p // 2:
                    continue
                for rest in sorted(combinations(range(first - 1, 0, -1), middle - 1)):
                    for coefficients in product(values, repeat=middle + 1):
                        if max(first, *map(abs, coefficients)) == height:
                            yield tuple(zip((first, *rest, 0), coefficients, strict=True))


@lru_cache(maxsize=1024)
def _is_power(value: int, r: int, p: int) -> bool:
    """Tells whether a unit is an r-th power modulo p, for r that divides p - 1."""
    if r == 2:
        return bool(flint.fmpz(value % p).jacobi(p) == 1)
    return pow(value, (p - 1) // r, p) == 1


def _serves(p: int, m: int, t: int, terms: Terms, reducible: set[Terms]) -> bool:
    """Tells whether g(x^t) is irreducible. The cheap ways to say no come first."""
    primes = prime_factors(t)
    norm = terms[-1][1] * (-1) ** m  # of a root; for r that divides p - 1, it decides
    if terms in reducible or any(p % r == 1 and _is_power(norm, r, p) for r in primes):
        return False
    if m == 1:
        return True
    if not _is_irreducible(p, m, terms):
        # So is g(s x) for every s, and for a small p the search would meet them all.
        for s in range(2, p if p < _SCALED_PRIME else 0):
            reducible.add(tuple((e, centred(c * pow(s, m - e, p), p)) for e, c in terms))
        return False
    g = polynomial(p, _coefficients(p, m, terms))
    for r in (r for r in primes if p % r != 1):
        if m <= _POWERED_DEGREE:
            if polynomial(p, (0, 1)).pow_mod((p**m - 1) // r, g).is_one():
                return False
        elif not is_irreducible(p, _coefficients(p, m, terms, r)):
            return False
    return True


def _is_irreducible(p: int, m: int, terms: Terms) -> bool:
    coefficients = _coefficients(p, m, terms)
    # Stickelberger: the discriminant of an irreducible is a square exactly in odd degrees.
    discriminant = int(polynomial(p, coefficients).discriminant())
    if flint.fmpz(discriminant).jacobi(p) != (1 if m % 2 else -1):
        return False
    return not _has_small_factor(p, m, terms) and is_irreducible(p, coefficients)


def _has_small_factor(p: int, m: int, terms: Terms) -> bool:
    """Looks for common factors with x^(p^d) - x, as long as that is cheaper than a full test."""
    for d in range(1, m):
        units = p**d - 1
        if units >= m:
            break
        folded = [0] * units  # modulo x^units - 1
        for exponent, c in ((m, 1), *terms):
            folded[exponent % units] += c
        if not polynomial(p, folded).gcd(polynomial(p, [-1, *[0] * (units - 1), 1])).is_one():
            return True
    g, x = polynomial(p, _coefficients(p, m, terms)), polynomial(p, (0, 1))
    depth = min(m // 2, max(1, m // (4 * p.bit_length())))
    power, differences = x.pow_mod(p, g), polynomial(p, (1,))
    for d in range(1, depth + 1):
        differences = _reduced(differences * (power - x), m, terms)
        if (d.bit_count() == 1 or d == depth) and not differences.gcd(g).is_one():
            return True
        base = power
        for bit in f"{p:b}"[1:] if d < depth else "":
            power = _reduced(power * power, m, terms)
            if bit == "1":
                power = _reduced(power * base, m, terms)
    return False


def _reduced(f: Polynomial, m: int, terms: Terms) -> Polynomial:
    """Reduces by shifts, where FLINT would take the modulus for a dense one."""
    while f.degree() >= m:
        high, f = f.right_shift(m), f.truncate(m)
        for exponent, c in terms:
            f -= (high * c).left_shift(exponent)
    return f
