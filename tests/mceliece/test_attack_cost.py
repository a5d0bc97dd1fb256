"""The rough attack cost, and the warning that rests on it."""

import pytest
from fieldsmith import spec
from fieldsmith.algebra.decoding_cost import attack_bits
from fieldsmith.families import family_of


@pytest.mark.parametrize(
    ("n", "k", "t", "least", "most"),
    [(4096, 3604, 41, 128, 132), (2048, 1696, 32, 80, 90), (3488, 2720, 64, 138, 148)],
)
def test_the_estimate_is_near_the_designers_claims(n, k, t, least, most):
    assert least <= attack_bits(n, k, t) <= most


def test_a_code_of_one_dimension_has_a_cost():
    assert 0 < attack_bits(17, 1, 2) < 20


def test_only_weak_sets_carry_the_warning():
    sets = [family_of(one) for one in spec.shipped() if one.family == "mceliece"]
    assert [f.spec.name for f in sets if "WARNING" in f.security()] == ["mcbits2048_32"]
