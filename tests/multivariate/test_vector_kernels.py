"""The kernels over GF(q) in the interpreter, which also refuses any access past a buffer."""

import random

import pytest
from fieldsmith.algorithms.matrices.products import digitwise, product_kernel
from fieldsmith.algorithms.matrices.solving import DigitSolver
from fieldsmith.families.multivariate.kernels.composition import Composition
from fieldsmith.families.multivariate.kernels.quadratic import QuadraticMap, monomial_count
from fieldsmith.fields.digits import digit_field, packing
from fieldsmith.ir import Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.conformance import check_formulas
from support.small_fields import SmallField

ORDERS = 3, 31, 127, 32749, 16, 256
pytestmark = pytest.mark.parametrize(
    ("q", "target"),
    [
        *((q, target) for q in ORDERS for target in ("portable", "sse2", "avx2")),
        (16, "gfni"),
        (256, "avx512"),
        pytest.param(31, "avx512", marks=pytest.mark.slow),
    ],
)


@pytest.fixture
def setting(q, target):
    return SmallField(q), digit_field(q, TARGETS[target]), random.Random(q)


def matrix(rng, q, rows, columns):
    return [[rng.randrange(q) for _ in range(columns)] for _ in range(rows)]


def flat(f, rows):
    return f.store(digit for row in rows for digit in row)


def test_products(setting, q):
    f, d, rng = setting
    for rows, inner, columns in (2, 3, 5), (1, 4, 20), (1, 3, 333):
        a, b = matrix(rng, q, rows, inner), matrix(rng, q, inner, columns)
        r, expected = bytearray(rows * columns * f.size), f.product(a, b)
        run(product_kernel("p", d, rows, inner, columns), r, flat(f, a), flat(f, b))
        assert r == flat(f, expected)
        run(product_kernel("p", d, rows, inner, columns, add=True), r, flat(f, a), flat(f, b))
        assert f.load(r) == [f.add(x, x) for row in expected for x in row]


def test_the_largest_digits_overflow_no_sum(setting, q):
    f, d, _ = setting
    r, top = bytearray(3 * f.size), [q - 1] * 151
    run(product_kernel("p", d, 1, 151, 3), r, f.store(top), f.store(top * 3))
    assert f.load(r) == [f.dot(top, top)] * 3


def test_digit_by_digit(setting, q):
    f, d, rng = setting
    a = [*range(min(q, 256)), q - 1]
    b = [rng.randrange(q) for _ in a]

    for name, rule in ("add", f.add), ("mul", f.mul), ("sub", f.add):
        k, r = Builder("k", "an operation in place"), bytearray(f.store(a))
        out = k.inout("r", len(r))
        digitwise(d, len(a), name, out, out, k.input("b", len(r)))
        run(k.finish(), r, f.store(b))
        operand, result = (f.load(r), a) if name == "sub" else (a, f.load(r))
        assert list(map(rule, operand, b)) == result


def test_the_field_protocol(setting):
    f, d, _ = setting
    check_formulas(d, f.store, f.load)


def test_packing_and_sampling(setting, q):
    f, d, rng = setting
    digits = [q - 1] * 9 + matrix(rng, q, 1, 14)[0]
    packed, back = bytearray(len(f.pack(digits))), bytearray(23 * f.size)
    run(packing.pack_kernel("k", d, 23), packed, f.store(digits))
    assert packed == f.pack(digits)
    unpack = packing.unpack_kernel("k", d, 23)
    assert (run(unpack, back, packed), f.load(back)) == (1, digits)
    for at, unit in (0, q**f.group), (0, 65535), (len(packed) - f.unit, q ** (23 % f.group or 1)):
        if unit < 256**f.unit:
            bad = packed[:at] + unit.to_bytes(f.unit, "little") + packed[at + f.unit :]
            assert run(unpack, back, bad) == 0
            assert max(f.load(back)) < q
    block, out = rng.randbytes(136), bytearray(packing.block_digits(d.format) * f.size)
    marks = [] if f.modulus else [bytearray(136)]
    if marks:
        run(packing.marks_kernel("k", d), *marks, block)
    count = run(packing.sample_kernel("k", d), out, block, *marks)
    assert f.load(out)[:count] == f.sift(block)


@pytest.mark.parametrize(("n", "m"), [(2, 3), (5, 41), (13, 8)])
def test_quadratic_maps(setting, q, n, m):
    f, d, rng = setting
    shape, count = QuadraticMap(d, n, m), monomial_count(n)
    polynomials, x = [[q - 1] * count, *matrix(rng, q, m - 1, count)], matrix(rng, q, 1, n)[0]
    key, y, work = bytearray(shape.key_bytes), bytearray(m * f.size), bytearray(shape.work_bytes)
    run(shape.pack_kernel("k"), key, flat(f, zip(*polynomials, strict=True)))
    assert key == f.pack_key(polynomials)
    for public in {False, q in (16, 256)}:
        kernel = shape.evaluate_kernel("k", public)
        assert run(kernel, y, key, f.store(x), work) == 1
        assert f.load(y) == f.evaluate(polynomials, x)
    for at, unit in (0, q**f.group), (len(key) - f.unit, q ** (count % f.group or f.group)):
        if unit < 256**f.unit:
            bad = key[:at] + unit.to_bytes(f.unit, "little") + key[at + f.unit :]
            assert run(kernel, y, bad, f.store(x), work) == 0


@pytest.mark.parametrize(("n", "columns"), [(1, 1), (9, 1), (5, 5), (3, 200)])
def test_solving(setting, q, n, columns):
    f, d, rng = setting
    solver = DigitSolver(d, n, columns)
    kernel, work = solver.kernel("k"), bytearray(b"\xff" * solver.work_bytes)
    # Triangular about the other diagonal: regular, and the first pivots are missing.
    a = [[rng.randrange(i + j == n - 1, q) * (i + j >= n - 1) for j in range(n)] for i in range(n)]
    x, found = matrix(rng, q, n, columns), bytearray(n * columns * f.size)
    assert run(kernel, found, flat(f, a), flat(f, f.product(a, x)), work) == 1
    assert found == flat(f, x)
    a[0] = [f.dot([2] * (n - 1), column[1:]) for column in zip(*a, strict=True)]
    assert run(kernel, found, flat(f, a), flat(f, x), work) == 0


def test_substitution(setting, q):
    f, d, rng = setting
    n, m, v = 4, 3, 3
    composition = Composition(d, n, m, v, m)
    form, s = matrix(rng, q, (n + 1) ** 2, m), matrix(rng, q, v + 1, n + 1)
    rows, constant = bytearray(composition.form_bytes), bytearray(m * f.size)
    run(composition.substitute, rows, constant, bytearray(flat(f, form)), flat(f, s))
    w = matrix(rng, q, 1, v)[0]
    x = f.product([[1, *w]], s)[0]
    coefficients = f.load(constant + rows)[: (monomial_count(v) + 1) * m]
    found = [f.dot(coefficients[e::m], [1, *f.monomials(w)]) for e in range(m)]
    assert [found] == f.product([[f.mul(a, b) for a in x for b in x]], form)
