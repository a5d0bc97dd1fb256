"""Fields of small odd characteristic against FLINT: interpreted widely, and compiled in depth."""

import re

import pytest
from fieldsmith import catalogue
from fieldsmith.algebra.chains import binary_chain
from fieldsmith.algebra.odd_field import polynomial
from fieldsmith.algebra.odd_moduli import default_odd_modulus
from fieldsmith.choice import Chooser
from fieldsmith.fields.small_prime import SmallPrimeField
from fieldsmith.fields.small_prime.powers import SmallPrimePowers
from fieldsmith.targets import AVX2
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from odd_oracle import compiled, dense_modulus, interpreted, load, spec_text
from sympy import prevprime

from support.building import compile_as, generate_into

TARGETS = ["portable", "sse2", "ssse3", "avx2"]
MODES = [("portable", False), *((name, asm) for name in TARGETS[1:] for asm in (True, False))]
SHIPPED = ["gf31", "gf31_9", "gf31_15", "gf31_18", "gf31_30", "gf31_54"]
# Each side of every bound at which the lanes or the encoding change.
EDGE_PRIMES = [3, 5, 127, 131, 251, 257, 32749]


def check_compiled(folder, source, modes, samples=2):
    """Returns the stack that the header promises."""
    generate_into(folder, source, targets=list(dict.fromkeys(target for target, _ in modes)))
    spec = catalogue.load(str(folder / "spec.toml"))
    for target, asm in modes:
        compiled(spec, compile_as(folder, target, asm)).check_all(samples)
    return int(re.search(r"_STACK_BYTES (\d+)", (folder / f"{spec.name}.h").read_text())[1])


@pytest.mark.parametrize("modes", [[("avx2", True)], pytest.param(MODES, marks=pytest.mark.slow)])
def test_gf31_18(tmp_path, modes):
    assert check_compiled(tmp_path, "gf31_18", modes, samples=8) <= 96 * 1024


@pytest.mark.parametrize(
    ("p", "degree", "dense", "target"),
    [
        (31, 1, False, "portable"),
        (12289, 4, False, "sse2"),  # 14 steps of Tonelli-Shanks
        (127, 21, True, "ssse3"),
        pytest.param(251, 211, False, "avx2", marks=pytest.mark.slow),  # loops, Horner's rule
        (3, 112, False, "portable"),  # gathers, and a chain for each factor of the order
    ],
)
def test_compiled(tmp_path, p, degree, dense, target):
    text = spec_text(p, degree, dense_modulus(p, degree, 0) if dense else None)
    assert check_compiled(tmp_path, text, [(target, target != "portable")], 1) <= 96 * 1024


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_on_every_target(tmp_path, name):
    assert check_compiled(tmp_path, name, MODES, samples=20) <= 96 * 1024


@pytest.mark.slow
@pytest.mark.parametrize("p", EDGE_PRIMES)
@pytest.mark.parametrize(("degree", "dense"), [(1, False), (2, False), (13, True), (150, True)])
def test_edge_primes_on_every_target(tmp_path, p, degree, dense):
    text = spec_text(p, degree, dense_modulus(p, degree, 0) if dense else None)
    assert check_compiled(tmp_path, text, MODES) <= 96 * 1024


@pytest.mark.slow
@pytest.mark.parametrize(("p", "degree"), [(31, 4096), (12289, 2048), (3, 1021)])
def test_the_largest_elements_keep_the_stack_limit(tmp_path, p, degree):
    generate_into(tmp_path, spec_text(p, degree))
    oracle = compiled(
        catalogue.load(str(tmp_path / "spec.toml")), compile_as(tmp_path, "avx2", True)
    )
    oracle.check_ring(oracle.random(), oracle.extremes()[0])
    assert int(re.search(r"_STACK_BYTES (\d+)", (tmp_path / "sample.h").read_text())[1]) <= 98304


@pytest.mark.slow
def test_a_dense_modulus_of_the_largest_element_keeps_the_stack_limit(tmp_path):
    p, n = 12289, 2048
    x, (c, *_) = polynomial(p, (0, 1)), default_odd_modulus(p, n)
    modulus = (x + 1) ** n + c * (x + 5) ** n  # a binomial, after a change of variable
    generate_into(tmp_path, spec_text(p, n, list(map(int, modulus.coeffs()))))
    assert int(re.search(r"_STACK_BYTES (\d+)", (tmp_path / "sample.h").read_text())[1]) <= 98304
    oracle = compiled(
        catalogue.load(str(tmp_path / "spec.toml")), compile_as(tmp_path, "avx2", True)
    )
    a = oracle.random()
    assert oracle.apply("inv", a) * a == 1
    assert oracle.apply("sqrt", a * a) in (a, -a)


@pytest.mark.parametrize(("p", "degree"), [(3, 8), (7, 11), (5, 12), (3, 14)])
def test_chains_that_keep_one_term(tmp_path, monkeypatch, p, degree):
    monkeypatch.setattr(SmallPrimePowers, "_chain", lambda _, stride, count: binary_chain(count))
    oracle = interpreted(load(tmp_path, spec_text(p, degree)), "avx2")
    oracle.check_inverse_and_root(oracle.random())


@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    p=st.sampled_from(EDGE_PRIMES) | (st.integers(4, 128) | st.integers(4, 2**15)).map(prevprime),
    degree=st.integers(1, 40),
    seed=st.none() | st.integers(0, 1000),
    target=st.sampled_from(TARGETS),
)
def test_random_specs(tmp_path, p, degree, seed, target):
    modulus = None if seed is None else dense_modulus(p, degree, seed)
    oracle = interpreted(load(tmp_path, spec_text(p, degree, modulus)), target)
    oracle.check_encodings()
    oracle.check_products()
    if degree <= 6:
        oracle.check_inverse_and_root(oracle.random())


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("p", "degree", "wrap"),
    [(127, 2, -1), (7, 18, -2), (127, 18, 3), (31, 18, 13), (32749, 4, 2), (32749, 6, -16374)],
)
def test_binomials_whose_wrapped_factor_is_large_or_negative(tmp_path, p, degree, wrap, target):
    spec = load(tmp_path, spec_text(p, degree, [-wrap % p, *[0] * (degree - 1), 1]))
    interpreted(spec, target).check_products()


@pytest.mark.parametrize(
    ("key", "value"),
    [("product", name) for name in ("shifted", "shuffled", "karatsuba")]
    + [("gamma", name) for name in ("network", "gather", "rows")],
)
def test_every_tuning_value(tmp_path, key, value):
    spec = load(tmp_path, spec_text(31, 36, extra=f'[tuning]\n{key} = "{value}"'))
    interpreted(spec, "avx2").check_products()


@pytest.mark.parametrize("word", ["folded", "shuffled"])
def test_a_folded_product_has_its_own_word_and_obeys_the_stored_one(tmp_path, word):
    spec = load(tmp_path, spec_text(31, 7, extra=f'[tuning.avx2]\nproduct = "{word}"'))
    chooser = Chooser(spec, AVX2)
    assert "folded into" in SmallPrimeField(spec.params.field, AVX2, chooser).method
    assert chooser.choices["product"].obeys_setting


@pytest.mark.parametrize(("p", "degree", "target"), [(31, 18, "avx2"), (3329, 3, "sse2")])
def test_roots(tmp_path, p, degree, target):
    generate_into(tmp_path, spec_text(p, degree, extra="[roots]\ndegree = 7"), targets=[target])
    spec = catalogue.load(str(tmp_path / "spec.toml"))
    oracle = compiled(spec, compile_as(tmp_path, target, True))
    for planted in range(8):
        oracle.check_roots(7, planted)
