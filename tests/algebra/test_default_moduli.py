"""The default moduli. Stored keys depend on the values pinned here: never change one."""

import itertools
import math

import flint
import pytest
from fieldsmith.algebra import gf2x, goppa_moduli
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus, sparse_moduli, trinomials


def flint_says_irreducible(f):
    bits = [(f >> i) & 1 for i in range(f.bit_length())]
    return flint.fmpz_mod_poly_ctx(2)(bits).is_irreducible()


def with_middle_terms(n, count):
    choices = itertools.combinations(range(1, n), count)
    return sorted(gf2x.from_exponents((n, *middle, 0)) for middle in choices)


def default_field(m):
    return BinaryField(default_modulus(m))


@pytest.mark.parametrize("n", range(1, 19))
def test_the_filters_lose_no_sparse_modulus(n):
    candidates = with_middle_terms(n, 1) + with_middle_terms(n, 3)
    assert list(sparse_moduli(n)) == list(filter(flint_says_irreducible, candidates))


def test_swans_theorem_loses_no_trinomial():
    for n in range(19, 90):
        assert list(trinomials(n)) == list(filter(flint_says_irreducible, with_middle_terms(n, 1)))


@pytest.mark.parametrize(
    "exponents",
    [
        (1, 0),
        (2, 1, 0),
        (8, 4, 3, 1, 0),
        (12, 3, 0),
        (13, 4, 3, 1, 0),
        (64, 4, 3, 1, 0),
        (128, 7, 2, 1, 0),
        (163, 7, 6, 3, 0),
        (233, 74, 0),
        (283, 12, 7, 5, 0),
        (409, 87, 0),
        (571, 10, 5, 2, 0),
        (1024, 19, 6, 1, 0),
        (1279, 216, 0),
        (4096, 27, 15, 1, 0),
    ],
    ids=str,
)
def test_default_modulus_is_pinned(exponents):
    assert gf2x.exponents(default_modulus(exponents[0])) == exponents


@pytest.mark.parametrize(
    ("m", "t", "text"),
    [
        # The polynomials of Classic McEliece.
        (12, 64, "y^64 + y^3 + y + z"),
        (13, 96, "y^96 + y^10 + y^9 + y^6 + 1"),
        (13, 119, "y^119 + y^8 + 1"),
        (13, 128, "y^128 + y^7 + y^2 + y + 1"),
        # Others.
        (8, 2, "y^2 + y + z^5"),
        (8, 4, "y^4 + y^3 + y^2 + z^2 + z"),
        (8, 8, "y^8 + y^4 + y^3 + y + z"),
        (9, 3, "y^3 + y + z"),
        (11, 32, "y^32 + y^7 + y^3 + y^2 + 1"),
        (12, 41, "y^41 + y^3 + 1"),
        (12, 128, "y^128 + y^5 + y^3 + y + z"),
        (14, 128, "y^128 + y^11 + y^5 + y^3 + z"),
    ],
)
def test_default_goppa_modulus_is_pinned(m, t, text):
    assert goppa_moduli.to_text(goppa_moduli.default_goppa_modulus(default_field(m), t)) == text


def first_by_the_rule(field, t):
    """The documented rule, with FLINT as the test."""
    choices = [h for size in (1, 2, 3) for h in itertools.combinations(range(1, t), size)]
    choices.sort(key=gf2x.from_exponents)
    for constant, middle in itertools.product(range(2, field.order), choices):
        candidate = (constant, *(int(i in middle) for i in range(1, t)), 1)
        if goppa_moduli.is_irreducible_over(field, candidate):
            return candidate
    return None


@pytest.mark.parametrize("modulus", [0x11B, 0x11D, 0x203, 0x409])
def test_goppa_search_follows_the_rule(modulus):
    field = BinaryField(modulus)
    for t in (2, 3, 4, 5, 6, 9, 10, 12, 36):
        if math.gcd(t, field.degree) > 1:
            assert goppa_moduli.default_goppa_modulus(field, t) == first_by_the_rule(field, t)


def test_a_binary_polynomial_splits_unless_its_degree_is_coprime_to_m():
    assert goppa_moduli.is_irreducible_over(default_field(8), (1, 1, 0, 1))
    assert not goppa_moduli.is_irreducible_over(default_field(9), (1, 1, 0, 1))
