"""The root finder as other families build it in: a support, and a bound on the roots."""

import ctypes
import dataclasses

import pytest
from fieldsmith.algorithms.roots import Problem, RootFinder
from fieldsmith.families.field import roots as feature
from roots_oracle import FASTEST, Oracle, field_spec

from support.building import STRICT, Built, generate_into, make


def hfe_support(degree):
    return tuple(e for e in range(degree) if e.bit_count() <= 2)


def _few_as_split(finder):
    return dataclasses.replace(finder.few, name="roots_split")


def build(folder, monkeypatch, n, problem, target, **tuning):
    """P_roots becomes the finder's own interface, on a work space that starts as garbage."""
    monkeypatch.setattr(feature, "Problem", lambda degree, any_degree: problem)
    if problem.most_roots:
        monkeypatch.setattr(RootFinder, "split", property(_few_as_split))
    omit = ["roots_of_degree", "berlekamp_massey"]
    spec = field_spec(2, n, problem.degree, constant_time=False, **tuning)
    generate_into(folder, spec, targets=[target], omit=omit)
    for driver in folder.glob("src/*/find_roots.c"):
        text = driver.read_text().replace("if (count > 0)", "")
        driver.write_text(text.replace("int count =", "memset(work, 0xa5, size); int count ="))
    make(folder, "build/libsample.so", f"CFLAGS=-O0 {STRICT}")
    return Oracle(Built(folder, ctypes.CDLL(str(folder / "build/libsample.so"))))


@pytest.mark.parametrize(
    ("n", "degree", "most", "target", "gamma", "product"),
    [
        (67, 65, None, FASTEST, "split", "paired"),
        (13, 33, None, "portable", "split", "paired"),
        (10, 18, 3, "portable", "powering", "paired"),
        (7, 20, 2, FASTEST, "matrix", "plain"),
        pytest.param(70, 9, 1, FASTEST, "horner", "plain", marks=pytest.mark.slow),
        pytest.param(175, 129, 3, FASTEST, "powering", "paired", marks=pytest.mark.slow),
    ],
)
def test_hfe_polynomials(tmp_path, monkeypatch, n, degree, most, target, gamma, product):
    support = hfe_support(degree)
    problem = Problem(degree, support, most)
    tuning = dict(roots_reduction="sparse", roots_gamma=gamma, roots_product=product)
    oracle = build(tmp_path, monkeypatch, n, problem, target, **tuning)
    square = (tmp_path / f"src/{target}/roots_square_sparse.c").read_text()
    assert ("roots_pair_slots" in square) == (product == "paired")
    seen = set()
    for _ in range(300 if n < 64 else 8):
        given = [oracle.element() for _ in range(degree + 1)]  # most of it must not be read
        f = oracle.ring([given[e] if e in support else 0 for e in range(degree)] + [1])
        expected = oracle.expected(f)
        count, found = oracle.call(given)
        assert count == len(expected)
        if count <= (most or degree):
            assert found[: most or count] == expected + [0] * ((most or count) - count)
        seen.add(min(count, 4))
    assert seen >= set(range(5 if n < 64 else 2))


@pytest.mark.parametrize("arguments", [(5, (5,)), (5, (-1,)), (5, None, 0), (5, None, 4)])
def test_a_problem_out_of_range_is_refused(arguments):
    with pytest.raises(ValueError):
        Problem(*arguments)
