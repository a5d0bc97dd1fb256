"""Packed public keys, summed two rows at a time, against sums of integers."""

import random

import pytest
from fieldsmith.families.multivariate.kernels.quadratic import QuadraticMap, monomial_count
from fieldsmith.families.multivariate.kernels.row_pairs import suits_row_pairs
from fieldsmith.fields.digits import digit_field
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


def evaluation(q, n, m, target):
    """Returns a function of the units and the point, which gives None for a refused key."""
    field = digit_field(q, TARGETS[target])
    assert suits_row_pairs(field, 2 * m)
    shape = QuadraticMap(field, n, m)
    kernel = shape.evaluate_kernel("k")

    def evaluate(units, x):
        key = bytearray(b"".join(unit.to_bytes(2, "little") for unit in units))
        y, work = bytearray(m), bytearray(b"\xff" * shape.work_bytes)
        return list(y) if run(kernel, y, key, bytearray(x), work) else None

    return evaluate, field.format.group


@pytest.mark.parametrize("target", ["avx2", "avx512"])
@pytest.mark.parametrize(
    ("q", "n", "m"), [(3, 6, 19), (5, 5, 8), (13, 3, 9), (31, 3, 100), (37, 3, 8), (127, 2, 17)]
)
def test_sums_and_refusals(q, n, m, target):
    rng, count = random.Random(q), monomial_count(n)
    evaluate, group = evaluation(q, n, m, target)
    x = rng.choices(range(1, q), k=n)
    w = [1, *x]
    monomials = [w[a] * w[b] for a in range(1, n + 1) for b in range(a + 1)]
    limits = [q ** min(group, count - first) for first in range(0, count, group) for _ in range(m)]
    units = [rng.choice([limit - 1, rng.randrange(limit)]) for limit in limits]
    assert evaluate(units, x) == [
        sum(c * (units[t // group * m + e] // q ** (t % group)) for t, c in enumerate(monomials))
        % q
        for e in range(m)
    ]
    for at, unit in (0, q**group), (m - 1, 2**15), (m + 5, 2**16 - 1), (-1, limits[-1]):
        bad = list(units)
        bad[at] = unit
        assert evaluate(bad, x) is None


@pytest.mark.slow
def test_long_sums_are_reduced_before_they_overflow():
    q, n, m = 127, 100, 8
    evaluate, _ = evaluation(q, n, m, "avx512")
    # The square of 45 is 120, so nearly every term is close to the greatest.
    units = [q * q - 1] * (monomial_count(n) // 2 * m)
    assert evaluate(units, [45] * n) == [-(45 * n + 120 * (monomial_count(n) - n)) % q] * m
