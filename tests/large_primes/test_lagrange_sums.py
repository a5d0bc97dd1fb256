"""Sums of products and prepared factors in Lagrange form: against FLINT, and proved."""

import ctypes
from unittest import mock

import pytest
from fieldsmith.algorithms.formulas import kernels
from fieldsmith.audit.proof import large_field
from fieldsmith.ir import Call, walk

from support.building import compile_as, generate_into
from support.large_fields import Against, field
from support.proving import kernel_of, library_of, lose_call, prover_of, skip

FORMULA = """
[formula.cross]
inputs = ["a", "b", "c", "d"]
outputs = ["x", "y", "z"]
steps = "x = a*c + b*d\\ny = a*d - b*c\\nz = x*a"
"""
CASES = {
    "one division": (64, 4, "windows", "portable"),
    "two divisions, and a coefficient that wraps": (190, 5, "windows", "avx2"),
    "in registers": (130, 8, "toeplitz", "avx512"),
    "pairs of coefficients": (130, 16, "toeplitz", "avx512"),
}


def spec(bits, degree, base):
    return field(bits, degree, product="dft", base_product=base, product_sums="lagrange") + FORMULA


def calls_of(library, name):
    body = kernel_of(library, "portable", name).body
    return [one.callee.name for one in walk(body) if isinstance(one, Call)]


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "degree", "base", "target"), CASES.values(), ids=CASES)
def test_dot_scale_add_and_a_formula_agree_with_flint(tmp_path, bits, degree, base, target):
    only = ["from_bytes", "to_bytes", "dot", "scale_add", "cross"]
    generate_into(tmp_path, spec(bits, degree, base), targets=[target], only=only)
    f = Against(compile_as(tmp_path, target, target != "portable", "-O1"))
    xs, ys = f.samples() + f.samples(), f.samples() + f.samples()
    for count in range(10):
        total = f.put()
        f.built.dot(total, f.put(*xs), f.put(*ys), ctypes.c_size_t(count))
        expected = sum((x * y for x, y in zip(xs[:count], ys, strict=False)), f.ring([]))
        assert f.get(total) == expected % f.modulus
    sums = f.put(*ys)
    f.built.scale_add(sums, sums, f.put(*xs), ctypes.c_size_t(9))  # the factor is the first of them
    for i in range(9):
        assert f.get(sums, i) == (ys[i] + ys[0] * xs[i]) % f.modulus
    a, b, c, d = (f.random() for _ in range(4))
    both = f.put(a, b, c, d)
    f.built.cross(both, both)
    assert f.get(both, 0) == (a * c + b * d) % f.modulus
    assert f.get(both, 1) == (a * d - b * c) % f.modulus
    assert f.get(both, 2) == (a * c + b * d) * a % f.modulus


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "degree", "base", "target"), CASES.values(), ids=CASES)
def test_dot_scale_add_and_a_formula_are_proved(bits, degree, base, target):
    library = library_of(spec(bits, degree, base), target)
    is_paired = "pointwise_pairs" in library.parts[target].units
    assert ("product_sum_2" if is_paired else "prepare_factor") in library.parts[target].units
    prover = prover_of(library)
    outcomes = [prover.of_ir(target, name) for name in ("dot", "scale_add", "cross")]
    assert [(one.result, one.why) for one in outcomes] == [("proved", "")] * 3


def test_a_lost_term_is_found():
    library = library_of(spec(64, 4, "windows"), "portable")
    prover = prover_of(library, polynomial_product_sum_2_prepared_123=lose_call("add_pointwise"))
    assert prover.of_ir("portable", "cross").result == "wrong"


@pytest.mark.slow
def test_a_sum_too_long_to_prove_says_so_and_is_still_sampled():
    library = library_of(spec(64, 4, "windows"), "portable")
    name, size = "product_sum_2_prepared_123", library.family.sizes()["element"]
    broken = prover_of(library, **{f"polynomial_{name}": lose_call("add_pointwise")})
    with mock.patch.object(large_field, "_LARGEST_ELEMENT", size):
        prover = prover_of(library)
        assert prover.of_ir("portable", "mul").result == "proved"
        outcome = prover.of_ir("portable", name)
        assert outcome.result == "unproved" and "such a sum is proved for elements" in outcome.why
        assert broken.of_ir("portable", name).result == "wrong"


@pytest.mark.slow
def test_a_factor_that_is_not_prepared_is_found():
    library = library_of(spec(64, 4, "windows"), "portable")
    for name in ("scale_add", "cross"):
        prover = prover_of(library, **{name: lose_call("prepare_factor", 0)})
        assert prover.of_ir("portable", name).result != "proved"


@pytest.mark.slow
def test_a_wrong_preparation_is_found():
    library = library_of(spec(64, 4, "windows"), "portable")
    prover = prover_of(library, block_32_8_4_1=skip("add"))
    for name in ("prepare_factor", "scale_add", "cross"):
        assert prover.of_ir("portable", name).result == "wrong"


@pytest.mark.slow
def test_a_factor_that_finds_no_room_stays_an_element():
    """Each of 12 factors is used twice, and far apart."""
    names = [f"a{i}" for i in range(12)]
    steps = "\\n".join(f"x{i + 1} = (x{i} + 1) * {name}" for i, name in enumerate(names + names))
    formula = f'\n[formula.f]\ninputs = {[*names, "x0"]}\noutputs = ["x24"]\nsteps = "{steps}"'
    text = field(64, 4, product="dft", product_sums="lagrange") + formula
    with mock.patch.object(kernels, "_ROOM", 1536):
        library = library_of(text, "portable")
    calls = calls_of(library, "f")
    assert "mul" in calls and 0 < calls.count("prepare_factor") < 12
    assert prover_of(library).of_ir("portable", "f").result == "proved"


def test_a_formula_prepares_each_shared_factor_once():
    calls = calls_of(library_of(spec(64, 4, "windows"), "portable"), "cross")
    assert calls.count("prepare_factor") == 3  # of a, b, c and d, one comes again only negated
    assert all("prepared" in name for name in calls if "product" in name) and "mul" not in calls
