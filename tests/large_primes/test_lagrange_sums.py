"""Sums of products in Lagrange form: against FLINT, and proved."""

import ctypes

import pytest

from support.building import compile_as, generate_into
from support.large_fields import Against, field
from support.proving import library_of, lose_call, prover_of

FORMULA = """
[formula.cross]
inputs = ["a", "b", "c", "d"]
outputs = ["x", "y"]
steps = "x = a*c + b*d\\ny = a*d - b*c"
"""
CASES = {
    "one division": (64, 4, "windows", "portable"),
    "two divisions, and a coefficient that wraps": (190, 5, "windows", "avx2"),
    "in registers": (130, 8, "toeplitz", "avx512"),
    "pairs of coefficients": (130, 16, "toeplitz", "avx512"),
}


def spec(bits, degree, base):
    return field(bits, degree, product="dft", base_product=base, product_sums="lagrange") + FORMULA


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "degree", "base", "target"), CASES.values(), ids=CASES)
def test_dot_and_a_formula_agree_with_flint(tmp_path, bits, degree, base, target):
    only = ["from_bytes", "to_bytes", "dot", "cross"]
    generate_into(tmp_path, spec(bits, degree, base), targets=[target], only=only)
    f = Against(compile_as(tmp_path, target, target != "portable", "-O1"))
    xs, ys = f.samples() + f.samples(), f.samples() + f.samples()
    for count in range(10):
        total = f.put()
        f.built.dot(total, f.put(*xs), f.put(*ys), ctypes.c_size_t(count))
        expected = sum((x * y for x, y in zip(xs[:count], ys, strict=False)), f.ring([]))
        assert f.get(total) == expected % f.modulus
    a, b, c, d = (f.random() for _ in range(4))
    both = f.put(a, b, c, d)
    f.built.cross(both, both)
    assert f.get(both, 0) == (a * c + b * d) % f.modulus
    assert f.get(both, 1) == (a * d - b * c) % f.modulus


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "degree", "base", "target"), CASES.values(), ids=CASES)
def test_dot_and_a_formula_are_proved(bits, degree, base, target):
    library = library_of(spec(bits, degree, base), target)
    assert "product_sum_2" in library.parts[target].units
    outcomes = [prover_of(library).of_ir(target, name) for name in ("dot", "cross")]
    assert [(one.result, one.why) for one in outcomes] == [("proved", "")] * 2


def test_a_lost_term_is_found():
    library = library_of(spec(64, 4, "windows"), "portable")
    prover = prover_of(library, polynomial_product_sum_2=lose_call("add_pointwise"))
    assert prover.of_ir("portable", "cross").result == "wrong"
