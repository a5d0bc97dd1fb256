"""Inverses, characteristic polynomials and eigenvectors, in the interpreter, against FLINT."""

import random
from functools import reduce
from itertools import combinations, permutations
from operator import mul

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.matrices import eigenvalues
from fieldsmith.algorithms.matrices.inverse import inverse_kernel
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.conformance import Reference

FIELDS = [
    ("characteristic = 3\ndegree = 2", "portable"),
    ("characteristic = 31\ndegree = 5", "avx2"),
    ("characteristic = 2\ndegree = 7", "vpclmul"),
    ("characteristic = 65537", "portable"),
]


class Setting:
    def __init__(self, field):
        self.field, self.reference = field, Reference(field.algebra)
        self.zero, self.one = map(self.reference.element, (0, 1))
        self.rng = random.Random(self.reference.order)

    def unit(self):
        return self.reference.element(self.rng.randrange(1, self.reference.order))

    def pack(self, *rows):
        numbers = (self.reference.number(x) for row in rows for x in row)
        return bytearray(b"".join(map(self.field.stored, numbers)))

    def space(self, elements):
        return bytearray(b"\xff" * (elements * self.field.size))

    def times(self, a, vector):
        return [sum(map(mul, row, vector), self.zero) for row in a]

    def determinant(self, a):
        def term(order):
            sign = (-1) ** sum(i > j for i, j in combinations(order, 2))
            return reduce(mul, (row[j] for row, j in zip(a, order, strict=True)), self.one * sign)

        return sum(map(term, permutations(range(len(a)))), self.zero)

    def minor(self, a, rows, columns):
        return self.determinant([[a[i][j] for j in columns] for i in rows])


@pytest.fixture(scope="module", params=FIELDS, ids=str)
def s(request, tmp_path_factory):
    (keys, target), path = request.param, tmp_path_factory.mktemp("field") / "s.toml"
    path.write_text(f"family = 'field'\n{keys}\n")
    family = family_of(catalogue.load(str(path), targets=[target]))
    chooser = Chooser(family.spec, TARGETS[target])
    return Setting(family.representation.on_target(TARGETS[target], chooser))


@pytest.mark.parametrize("ends", [pytest.param([4], marks=pytest.mark.slow), [1, 4]], ids=str)
def test_an_inverse_with_pivots_off_the_diagonal(s, ends):
    n, kernel = 4, inverse_kernel(s.field, ends)
    shape = ["x000", "x00x", "x0xx", "xxxx"] if len(ends) > 1 else ["000x", "00xx", "0xxx", "xxxx"]
    a = [[s.unit() if mark == "x" else s.zero for mark in row] for row in shape]
    others = [[j for j in range(n) if j != i] for i in range(n)]
    scale, found = 1 / s.determinant(a), s.space(n * n)
    expected = [
        [s.minor(a, others[j], others[i]) * scale * (-1) ** (i + j) for j in range(n)]
        for i in range(n)
    ]
    assert run(kernel, found, s.pack(*a)) == 1
    assert found == s.pack(*expected)
    a[2] = [x + y for x, y in zip(a[1], a[3], strict=True)]
    assert run(kernel, found, s.pack(*a)) == 0


@pytest.mark.parametrize("n", [1, 4])
def test_the_characteristic_polynomial_and_an_eigenvector(s, n):
    a, root = [[s.unit() for _ in range(n)] for _ in range(n)], s.unit()
    for row in a:  # equal sums make the root an eigenvalue
        row[0] += root - sum(row, s.zero)
    expected = [
        sum((s.minor(a, rows, rows) for rows in combinations(range(n), size)), s.zero)
        * (-1) ** size
        for size in reversed(range(n + 1))
    ]
    polynomial, powers, v = s.space(n + 1), s.space(n * n), s.space(n)
    work = bytearray(b"\xff" * eigenvalues.berkowitz_layout(s.field, n).size)
    run(eigenvalues.characteristic_polynomial(s.field, n), polynomial, s.pack(*a), work)
    assert polynomial == s.pack(expected)

    run(eigenvalues.krylov_basis(s.field, n), powers, s.pack(*a))
    run(eigenvalues.eigenvector(s.field, n), v, powers, polynomial, s.pack([root]))
    vector, coefficient = [s.zero] * n, s.zero
    for c in reversed(expected[1:]):
        vector, coefficient = s.times(a, vector), coefficient * root + c
        vector[0] += coefficient
    assert v == s.pack(vector)
    assert s.times(a, vector) == [root * x for x in vector]
