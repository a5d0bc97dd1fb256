"""Squares that skip steps, and products by dot products of bytes, against FLINT."""

import random

import pytest
from fieldsmith.algebra.odd_field import OddField, polynomial
from fieldsmith.fields.signatures import unary
from fieldsmith.fields.small_prime.arithmetic import InRegisters
from fieldsmith.fields.small_prime.digits import PackedDigits
from fieldsmith.fields.small_prime.folded import Folded
from fieldsmith.fields.small_prime.products import Shifted
from fieldsmith.fields.small_prime.shuffled import Shuffled
from fieldsmith.ir import Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


def digits_on(name, p):
    return PackedDigits(p, TARGETS[name].at_most(256), TARGETS[name], 1300)


def assert_squares(f, modulus):
    p, n = f.digits.p, len(modulus) - 1
    mixed = random.Random(n).choices(range(p), k=n)

    def stored(coefficients):
        return bytearray(f.digits.to_bytes(list(map(int, coefficients)))).ljust(f.size, b"\0")

    for square in (f.sqr_at, lambda a: f.sqr(f.load(a))):
        k = Builder("sqr", "r = a^2")
        r, a = unary(k, f.size)
        f.store(r, square(a))
        kernel = k.finish()
        for x in (mixed, [p - 1] * n):
            result = bytearray(f.size)
            run(kernel, result, stored(x))
            assert result == stored((polynomial(p, x) ** 2 % polynomial(p, modulus)).coeffs())


@pytest.mark.parametrize(
    ("target", "p", "n", "wrap", "method", "options"),
    [
        ("portable", 31, 9, 3, Shifted, ()),
        ("portable", 257, 6, 0, Shifted, ()),
        ("sse2", 127, 20, -1, Shifted, ()),
        ("avx2", 32749, 21, 2, Shifted, ()),
        ("ssse3", 3, 17, 0, Shuffled, ()),
        ("avx2", 31, 18, 3, Shuffled, ()),
        ("avx2", 127, 23, 5, Shuffled, ()),
        ("avx512", 31, 30, 3, Shuffled, (True,)),
        ("avx512", 127, 33, -7, Shuffled, (True,)),
        ("avx512", 61, 19, 0, Shuffled, (True,)),
    ],
)
def test_a_square_that_skips_steps(target, p, n, wrap, method, options):
    modulus = (-wrap % p, *[0] * (n - 1), 1) if wrap else (1, 2, *[0] * (n - 2), 1)
    product = method(digits_on(target, p), n, wrap, *options)
    squaring = product.for_squares()
    assert squaring is not None
    assert_squares(InRegisters(OddField(p, modulus), product, squaring), modulus)


@pytest.mark.parametrize("p", [7, 127])
def test_a_folded_modulus_with_dot_products(p):
    modulus = (3, 0, p - 2, *[0] * 20, 1)
    field = OddField(p, modulus)
    assert_squares(InRegisters(field, Folded(digits_on("avx512", p), field, True)), modulus)
