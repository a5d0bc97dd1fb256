"""The towers over GF(16) and GF(256) compute what GF(2^n) does, through encodings."""

import random

import flint
import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algebra.tower import PointTower, tower_of
from fieldsmith.fields import Operations
from fieldsmith.fields.tower import TowerField
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


@pytest.mark.parametrize(
    ("make", "target", "n"),
    [
        *((tower_of, "ssse3", n) for n in (16, 20, 64, 68, 132)),
        pytest.param(tower_of, "ssse3", 360, marks=pytest.mark.slow),
        (PointTower, "gfni", 16),
        (PointTower, "gfni", 136),
        (PointTower, "avx512", 176),
        pytest.param(PointTower, "avx512", 360, marks=pytest.mark.slow),
    ],
)
def test_operations_agree_with_flint(make, target, n):
    modulus = default_modulus(n)
    field = TowerField(make(BinaryField(modulus)), TARGETS[target])
    operations, size = Operations(field), field.encoded_size
    bits = flint.fmpz_mod_poly_ctx(2)([modulus >> i & 1 for i in range(n + 1)])
    reference = flint.fq_default_ctx(modulus=bits, fq_type="FQ_NMOD")

    def lift(value):
        return reference([value >> i & 1 for i in range(n)])

    def compute(kernel, *values):
        result, out, elements = bytearray(field.size), bytearray(size), []
        for value in values:
            elements.append(bytearray(field.size))
            run(operations.from_bytes, elements[-1], bytearray(value.to_bytes(size, "little")))
        run(kernel, result, *elements)
        run(operations.to_bytes, out, result)
        return lift(int.from_bytes(out, "little"))

    rng = random.Random(n)
    a, b = rng.getrandbits(n), rng.getrandbits(n)
    assert compute(operations.mul, a, b) == lift(a) * lift(b)
    assert compute(operations.sqr, a) == lift(a) ** 2
    assert compute(operations.inv, a) * lift(a) == 1
    assert compute(operations.sqrt, a) ** 2 == lift(a)
    assert compute(field.frobenius(13), a) == lift(a) ** 2**13


def test_other_degrees_have_no_tower():
    assert tower_of(BinaryField(default_modulus(174))) is None
