"""Products of matrices by dot products of bytes, against sums of integers."""

import random

import pytest
from fieldsmith.algorithms.matrices.dot_products import for_dot_products
from fieldsmith.algorithms.matrices.products import product_kernel
from fieldsmith.fields.digits import digit_field
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


@pytest.mark.parametrize(
    ("q", "inner", "columns"), [(3, 4, 5), (31, 7, 40), (31, 5, 333), (127, 10, 70), (31, 77, 17)]
)
def test_products(q, inner, columns):
    rng, rows, field = random.Random(columns), 8, digit_field(q, TARGETS["avx512"])
    assert for_dot_products(field, rows, inner, columns)
    # The first row of a and the first column of b give the greatest sum.
    a = [[q - 1] * inner] + [rng.choices(range(q), k=inner) for _ in range(rows - 1)]
    b = [[q - 1, *rng.choices(range(q), k=columns - 1)] for _ in range(inner)]
    sums = [sum(x[i] * b[i][j] for i in range(inner)) for x in a for j in range(columns)]
    factors = [bytearray(digit for row in m for digit in row) for m in (a, b)]
    r = bytearray(rows * columns)
    for times, add in (1, False), (2, True):
        run(product_kernel("p", field, rows, inner, columns, add), r, *factors)
        assert list(r) == [times * total % q for total in sums]
