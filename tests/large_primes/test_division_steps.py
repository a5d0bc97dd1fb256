"""Inverses and Legendre symbols by division steps, in the interpreter, against FLINT."""

import random

import flint
import pytest
from fieldsmith.algebra.odd_field import OddField
from fieldsmith.algorithms.division_steps import legendre_symbol, number_inverse
from fieldsmith.algorithms.division_steps.work import proven_steps
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.large_fields import random_prime


def check(p, target, numbers):
    field = OddField(p, (0, 1))
    size, factor = field.coefficient_bytes, p // 3 + 1
    inverse = number_inverse(field, TARGETS[target], size, factor)
    symbol = legendre_symbol(field, TARGETS[target])
    for number in numbers:
        held = bytearray(number.to_bytes(size, "little"))
        assert run(symbol, held) == (flint.fmpz(number).jacobi(p) != -1), number
        run(inverse, held, held)
        assert int.from_bytes(held, "little") == (number and factor * pow(number, -1, p) % p)


def test_the_count_is_the_published_one():
    assert proven_steps(256) == 590


@pytest.mark.parametrize("p", [3, 5, 7, 17, 211])
def test_every_number_below_a_small_prime(p):
    check(p, "portable", range(p))


# Lengths next to those at which a limb or a word is added.
LENGTHS = [16, 31, 57, 60, 64, 65, 91, 128, 150]
LONG = [pytest.param(bits, marks=pytest.mark.slow) for bits in (266, 267, 271, 512, 577, 1100)]


@pytest.mark.parametrize("bits", LENGTHS + LONG)
def test_a_prime_of_each_length(bits):
    p, rng = random_prime(bits, bits), random.Random(bits)
    special = [0, 1, p - 1, p // 2, 1 << (bits - 1)]
    check(
        p,
        ("portable", "avx2", "neon")[bits % 3],
        [*special, *(rng.randrange(p) for _ in range(10))],
    )
