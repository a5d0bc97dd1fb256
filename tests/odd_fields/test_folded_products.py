"""Mastrovito's product against FLINT, for sparse moduli of any shape, irreducible or not."""

import random

import pytest
from fieldsmith.algebra.odd_field import OddField, polynomial
from fieldsmith.fields.signatures import binary
from fieldsmith.fields.small_prime.arithmetic import InRegisters
from fieldsmith.fields.small_prime.digits import PackedDigits
from fieldsmith.fields.small_prime.folded import MOST_TERMS, Folded
from fieldsmith.ir import V128, Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


@pytest.mark.parametrize("seed", range(24))
def test_products(seed):
    rng = random.Random(seed)
    p, n = rng.choice([3, 7, 31, 61, 127]), rng.choice([3, 8, 9, 15, 16, 17, 23, 33])
    modulus = [rng.randrange(1, p), *[0] * (n - 1), 1]
    for exponent in rng.choices(range(1, n // 2 + 2), k=MOST_TERMS - 1):
        modulus[exponent] = rng.choice([1, p - 1, 2, rng.randrange(1, p)])
    field, target = OddField(p, tuple(modulus)), TARGETS[rng.choice(["ssse3", "avx2"])]
    digits = PackedDigits(p, V128 if n <= 8 else target.widest, target, 1300)
    f, k = InRegisters(field, Folded(digits, field)), Builder("mul", "r = a * b")
    r, a, b = binary(k, f.size)
    f.store(r, f.reduce(f.multiply_at(a, b)) if seed % 2 else f.mul(f.load(a), f.load(b)))
    kernel = k.finish()

    mixed = [rng.randrange(p) for _ in range(n)]
    for x, y in (
        (mixed, mixed[::-1]),
        ([p - 1] * n, [p - 1] * n),
        ([p - 1] * n, [1] + [0] * (n - 1)),
    ):
        result = bytearray(f.size)
        run(kernel, result, *(bytearray(z).ljust(f.size, b"\0") for z in (x, y)))
        expected = polynomial(p, x) * polynomial(p, y) % polynomial(p, modulus)
        assert result == bytes(map(int, expected.coeffs())).ljust(f.size, b"\0")
