"""The rough cost of decoding."""

import pytest
from fieldsmith.algebra.decoding_cost import decoding_bits


@pytest.mark.parametrize(
    ("n", "k", "t", "least", "most"),
    [(4096, 3604, 41, 128, 132), (2048, 1696, 32, 80, 90), (3488, 2720, 64, 138, 148)],
)
def test_the_estimate_is_near_the_designers_claims(n, k, t, least, most):
    assert least <= decoding_bits(n, k, t) <= most


def test_a_code_of_one_dimension_has_a_cost():
    assert 0 < decoding_bits(17, 1, 2) < 20
