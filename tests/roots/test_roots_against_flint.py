"""P_roots and P_roots_of_degree give FLINT's roots, for any field, degree and method."""

import itertools

import pytest
from roots_oracle import FASTEST, Oracle, field_spec

from support.building import MODES, compile_as, generate_into

slow = pytest.mark.slow


def build(folder, p, n, degree, target="portable", **tuning):
    """Both functions use the method of P_roots. test_constant_time_roots.py has the other."""
    keys = {f"roots_{key}": value for key, value in tuning.items()}
    spec = field_spec(p, n, degree, constant_time=False, **keys)
    generate_into(folder, spec, targets=[target])
    return Oracle(compile_as(folder, target, target != "portable", cflags="-O0"))


@pytest.mark.slow
def test_the_shipped_set(tmp_path):
    generate_into(tmp_path, "gf2_127", targets=[FASTEST])
    Oracle(compile_as(tmp_path, FASTEST, FASTEST != "portable", "-O0")).check_variety(repeats=5)


@slow
@pytest.mark.parametrize(("target", "asm"), MODES)
@pytest.mark.parametrize(("n", "degree"), [(127, 9), (184, 33), (358, 6), (1279, 4)])
def test_every_target(tmp_path, target, asm, n, degree):
    generate_into(tmp_path, field_spec(2, n, degree, constant_time=False), targets=[target])
    Oracle(compile_as(tmp_path, target, asm, "-O2")).check_variety(repeats=1)


@pytest.mark.parametrize(("p", "n", "degree"), [(2, 1, 6), (2, 2, 4), (3, 1, 5), (2, 3, 1)])
def test_every_polynomial_over_a_tiny_field(tmp_path, p, n, degree):
    oracle = build(tmp_path, p, n, degree)
    elements = [oracle.field(list(digits)) for digits in itertools.product(range(p), repeat=n)]
    for coefficients in itertools.product(elements, repeat=degree + 1):
        f = oracle.ring(list(coefficients))
        oracle.check(f, [a for a in elements if f(a).is_zero()])


# Between them, the fields have each case of the formulas: n odd or even, a cube root of unity or
# none, and 3, 9 or 27 dividing the number of units where cube roots are taken.
BINARY_METHODS = [
    (18, 11, FASTEST, dict(gamma="split", reduction="sparse", power="traces", product="plain")),
    (9, 6, "portable", dict(gamma="horner", reduction="division", gcd="inverse")),
    (20, 10, "portable", dict(gamma="powering", power="traces", reduction="table")),
    (15, 13, FASTEST, dict(matrices="a", levels="all", product="paired", gcd="inverse")),
    (44, 12, "portable", dict(matrices="b", levels="all-but-1", power="traces")),
    (35, 19, "portable", dict(matrices="c", levels="all-but-2", product="paired")),
    (12, 37, "portable", dict(gamma="split", levels="all", product="paired")),
]
ODD_METHODS = [
    (31, 18, 5, FASTEST, {}),
    (3, 6, 8, "portable", dict(split="traces", power="traces", matrices="a", product="paired")),
    (5, 3, 9, "portable", dict(split="cantor-zassenhaus", gamma="split", reduction="division")),
    (109, 1, 7, "portable", {}),
    (2**255 - 19, 1, 5, FASTEST, {}),
    pytest.param(2**61 - 1, 4, 6, FASTEST, dict(matrices="b"), marks=slow),
    # Elements of over 128 bytes have kernels of their own.
    pytest.param(2**255 - 19, 5, 4, "portable", dict(gamma="matrix", product="paired"), marks=slow),
    (2**127 - 1, 9, 4, "portable", dict(product="plain", gcd="inverse")),
    pytest.param(53, 5, 6, FASTEST, dict(gamma="horner", gcd="inverse"), marks=slow),
    pytest.param(7, 4, 12, FASTEST, dict(gamma="powering", power="traces"), marks=slow),
]


def _name(value):
    return "-".join(value.values()) if isinstance(value, dict) else str(value)[:8]


@pytest.mark.parametrize(
    ("p", "n", "degree", "target", "tuning"),
    [*((2, *case) for case in BINARY_METHODS), *ODD_METHODS],
    ids=_name,
)
def test_each_method(tmp_path, p, n, degree, target, tuning):
    oracle = build(tmp_path, p, n, degree, target, **tuning)
    oracle.check_variety(repeats=1)
    for count in (2, 3) * (20 if oracle.order < 2**300 else 1):
        oracle.check(oracle.with_roots([oracle.element() for _ in range(count)]))
    # Conjugates, which no element of the prime field tells apart, and a cubic X^3 - c.
    a = oracle.element()
    oracle.check(oracle.with_roots([a.frobenius(i) for i in range(min(n, degree))]))
    oracle.check(oracle.ring([-(a**3), 0, 0, 1]))


def test_traces_by_a_step_that_is_no_power_of_two(tmp_path):
    oracle = build(tmp_path, 2, 52, 9, gamma="matrix", power="traces")
    assert (tmp_path / "src/portable/roots_conjugates_12.c").exists()
    oracle.check_variety(repeats=2)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "degree"), [(11, 1024), (174, 513)])
def test_a_high_degree(tmp_path, n, degree):
    oracle = build(tmp_path, 2, n, degree, FASTEST)
    roots = list({oracle.number(a): a for a in (oracle.element() for _ in range(degree))}.values())
    oracle.check(oracle.with_roots(roots), roots)
    oracle.check(oracle.planted(3, degree))
