"""GF(2)[x] and GF(2^n), against FLINT."""

import random

import flint
import pytest
from fieldsmith.algebra import gf2x
from fieldsmith.algebra.binary_field import BinaryField


def to_flint(a):
    return flint.nmod_poly([(a >> i) & 1 for i in range(a.bit_length())], 2)


def factor_degrees(a):
    _, factors = to_flint(a).factor()
    return sorted(factor.degree() for factor, count in factors for _ in range(count))


def test_long_dense_products_agree_with_flint():
    a, b = (random.Random(bits).getrandbits(bits) for bits in (1500, 4099))
    assert to_flint(gf2x.mul(a, b)) == to_flint(a) * to_flint(b)


def test_arithmetic_agrees_with_flint():
    rng = random.Random(1)
    for _ in range(200):
        a = rng.getrandbits(rng.randrange(300))
        b = rng.getrandbits(rng.randrange(150)) + 1
        quotient, remainder = gf2x.divmod(a, b)
        assert (to_flint(quotient), to_flint(remainder)) == divmod(to_flint(a), to_flint(b))
        assert gf2x.mod(a, b) == gf2x.reducer(b)(a) == remainder
        assert to_flint(gf2x.mul(a, b)) == to_flint(a) * to_flint(b)
        assert gf2x.square(a) == gf2x.mul(a, a)
        assert to_flint(gf2x.gcd(a, b)) == to_flint(a).gcd(to_flint(b))


def test_irreducibility_and_least_factor_agree_with_flint():
    rng = random.Random(2)
    for f in [*range(2, 2048), *(rng.getrandbits(90) | 1 for _ in range(200))]:
        degrees = factor_degrees(f)
        assert gf2x.is_irreducible(f) == (len(degrees) == 1)
        assert gf2x.least_factor_degree(f, 100) == degrees[0]


def test_constants_are_not_irreducible():
    assert not gf2x.is_irreducible(0)
    assert not gf2x.is_irreducible(1)


def test_irreducibility_at_the_largest_degree():
    assert gf2x.is_irreducible(gf2x.from_exponents((4096, 27, 15, 1, 0)))
    assert not gf2x.is_irreducible(gf2x.from_exponents((4096, 27, 15, 2, 0)))


def test_text():
    assert gf2x.to_text(1 << 457 | 1 << 16 | 1) == "x^457 + x^16 + 1"
    assert gf2x.to_text(0b110, "z") == "z^2 + z"
    assert gf2x.to_text(0) == "0"


@pytest.mark.parametrize("modulus", [0b11, 0b111, 0x11B, 1 << 233 | 1 << 74 | 1, (1 << 101) - 1])
def test_field_operations(modulus):
    field = BinaryField(modulus)
    rng = random.Random(3)
    assert field.inv(0) == 0
    assert field.pow(0, 0) == 1
    for _ in range(10):
        a, b = rng.randrange(1, field.order), rng.randrange(field.order)
        assert to_flint(field.mul(a, b)) == to_flint(a) * to_flint(b) % to_flint(modulus)
        assert field.mul(a, field.inv(a)) == 1
        assert field.inv(a) == field.pow(a, field.order - 2) == field.pow(a, -1)
        assert field.sqr(field.sqrt(b)) == b
