"""Default moduli never change: they are pinned, and compared with the rule as documented."""

from itertools import combinations, product
from math import prod

import flint
import pytest
from fieldsmith.algebra.odd_field import OddField, centred, is_irreducible, to_text
from fieldsmith.algebra.odd_moduli import default_odd_modulus
from fieldsmith.errors import InputError
from odd_oracle import dense_modulus, load, spec_text

PINNED = {
    (31, 1): "x",
    (31, 2): "x^2 + 1",
    (31, 4): "x^4 + 2*x^2 - 2",
    (31, 5): "x^5 - 2",
    (31, 7): "x^7 + 2*x + 2",
    **{(31, n): f"x^{n} - 3" for n in (9, 15, 18, 30, 54)},
    (31, 60): "x^60 + 2*x^30 + 3",
    (31, 97): "x^97 - x^5 + 4",
    (31, 4096): "x^4096 + 2*x^2048 - 2",
    (3, 49): "x^49 - x^3 + x^2 + 1",
    (3, 97): "x^97 + x^12 - 1",
    (3, 509): "x^509 - x^151 + 1",
    (5, 25): "x^25 + 2*x^7 + 1",
    (2**127 - 1, 4): "x^4 + x^2 - 1",
    (2**255 - 19, 7): "x^7 + x^2 - 1",
    (2**255 - 19, 64): "x^64 - 2",
}


@pytest.mark.parametrize(("p", "degree"), PINNED)
def test_pinned(p, degree):
    assert to_text([centred(c, p) for c in default_odd_modulus(p, degree)]) == PINNED[p, degree]


def by_the_documented_rule(p, n):
    def stretches(t):
        divisors = [int(r) for r, _ in flint.fmpz(t).factor()] + [4] * (t % 4 == 0)
        return n % t == 0 and all((p ** (n // t) - 1) % r == 0 for r in divisors)

    t = max(filter(stretches, range(1, n + 1)))
    m, values = n // t, [c for size in range(1, p // 2 + 1) for c in (size, -size)]

    def order(g):
        exponents, coefficients = g
        height = max(*exponents, *map(abs, coefficients))
        signs = [values.index(-c if m == 1 else c) for c in coefficients]
        return height, exponents, signs

    for middle in range(m):
        top = m // 2 if middle == 1 else m - 1
        shapes = [(*exponents, 0) for exponents in combinations(range(top, 0, -1), middle)]
        for g in sorted(product(shapes, product(values, repeat=middle + 1)), key=order):
            modulus = [0] * n + [1]
            for exponent, c in zip(*g, strict=True):
                modulus[exponent * t] = c % p
            if flint.fmpz_mod_poly_ctx(p)(modulus).is_irreducible():
                return tuple(modulus)


@pytest.mark.parametrize("p", [3, 5, 7, 13, 31])
def test_the_search_finds_what_the_rule_says(p):
    for n in range(2, 58 if p == 3 else 25):
        assert default_odd_modulus(p, n) == by_the_documented_rule(p, n), n


@pytest.mark.parametrize("modulus", [default_odd_modulus(7, 20), dense_modulus(7, 20, 0)])
def test_both_forms_of_the_frobenius_map_are_powers(modulus):
    field = OddField(7, tuple(modulus))
    for times in (1, 6, 13):
        columns, terms = field.frobenius_columns(times), field.frobenius_terms(times)
        for i in (1, 2, 19):
            assert field.element(columns[i]) == field.pow(7**i, 7**times)
            assert terms[i] == [(j, c) for j, c in enumerate(columns[i]) if c]


@pytest.mark.parametrize("text", ["x^18 - 3", "t^18 + 28", "2 z^18 - 6", "(x^9)^2 + 31x - 34"])
def test_spellings_of_one_modulus(tmp_path, text):
    spec = load(tmp_path, spec_text(31, 18, extra=f'modulus = "{text}"'))
    assert spec.params.manifest_keys() == {
        "characteristic": "31",
        "degree": 18,
        "modulus": "x^18 + 28",
    }


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ('modulus = "x^18 - 2"', r"reducible over GF\(31\).*the default, x\^18 \+ 28"),
        ('modulus = "31x^18 + x + 1"', "has degree 1 over"),
        ('modulus = "62x + 5"', "is a constant"),
        ('modulus = "x^18 - t"', "mixes the variables"),
        ('modulus = "(x + 1)^5000"', "limit of 4096"),
        ("[fft]\ncoefficients = 4", "needs characteristic = 2"),
        ('[tuning]\nproduct = "schoolbook"', "shifted"),
    ],
)
def test_bad_input(tmp_path, extra, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, spec_text(31, 18, extra=extra))


@pytest.mark.parametrize(("p", "degree"), [(3, 96), (7, 66), (5, 80), (257, 72), (2**64 + 13, 68)])
def test_the_root_of_unity_of_a_long_modulus_is_the_plain_power(p, degree):
    field = OddField(p, tuple(dense_modulus(p, degree, 0)))
    units = field.order - 1
    assert field.root_of_unity == field.pow(field.non_square(), units // (units & -units))


@pytest.mark.parametrize("p", [3, 31])
def test_long_polynomials_are_irreducible_when_flint_says_so(p):
    ring = flint.fmpz_mod_poly_ctx(p)
    halves, thirds = ([ring(dense_modulus(p, n, seed)) for seed in range(3)] for n in (36, 24))
    cases = [halves[0] * halves[1], halves[0] ** 2, prod(thirds), halves[0] * thirds[0] * thirds[1]]
    cases += [ring(dense_modulus(p, degree, 0)) for degree in (67, 72)]
    verdicts = [is_irreducible(p, [int(c) for c in f.coeffs()]) for f in cases]
    assert verdicts == [f.is_irreducible() for f in cases] == [False] * 4 + [True] * 2
