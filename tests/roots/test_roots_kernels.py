"""Kernels of root finding against FLINT, in the cases that random polynomials hardly ever reach."""

import itertools
import random
from dataclasses import replace

import flint
import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algorithms.roots import Problem, artin_schreier, conjugates
from fieldsmith.algorithms.roots.cube_roots import CubeRoots
from fieldsmith.algorithms.roots.gcd import PolynomialGcd
from fieldsmith.algorithms.roots.sparse import SparseModulus
from fieldsmith.algorithms.roots.sums import ProductTerm, sums_of
from fieldsmith.choice import Chooser
from fieldsmith.fields.binary import PackedField
from fieldsmith.ir import Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS, Target


class Field(Chooser):
    """GF(2^n) both ways: FLINT's elements, and arrays for the kernels."""

    def __init__(self, n, target="vpclmul", **tuning):
        modulus, self.n, self.tuning = default_modulus(n), n, tuning
        self.packed = PackedField(BinaryField(modulus), TARGETS[target], self)
        self.operations, self.size = self.packed.operations, self.packed.size
        bits = flint.fmpz_mod_poly_ctx(2)([modulus >> i & 1 for i in range(n + 1)])
        self.flint, self.random = flint.fq_default_ctx(modulus=bits), random.Random(n)

    def forced(self, key):
        return self.tuning.get(key)

    def choose(self, key, costs, general_key=None, only_if_forced=()):
        return self.tuning.get(key) or min(set(costs) - set(only_if_forced), key=costs.get)

    def element(self):
        return self.flint([self.random.getrandbits(1) for _ in range(self.n)])

    def array(self, elements, padding=0):
        array = bytearray((len(elements) + padding) * self.size)
        for i, element in enumerate(elements):
            number = sum(int(bit) << j for j, bit in enumerate(element.to_list()))
            encoding = number.to_bytes(self.packed.encoded_size, "little")
            run(self.operations.from_bytes, memoryview(array)[i * self.size :], encoding)
        return array

    def elements(self, array):
        found, out = [], bytearray(self.packed.encoded_size)
        for at in range(0, len(array), self.size):
            run(self.operations.to_bytes, out, array[at : at + self.size])
            found.append(self.flint([out[i // 8] >> i % 8 & 1 for i in range(self.n)]))
        return found


@pytest.mark.parametrize(
    ("target", "method"),
    [("vpclmul", "fraction-free"), ("avx2", "inverse"), ("avx512", "fraction-free")],
)
def test_gcd_whatever_the_degrees_of_the_remainders(target, method):
    field = Field(5, target)
    ring = flint.fq_default_poly_ctx(field.flint)
    kernel = PolynomialGcd(field.packed, 5, method).steps

    def of_degree(degree):
        return ring([*(field.element() for _ in range(degree)), field.flint.gen()])

    for degree in (1, 4, 5):
        for drops in itertools.product((False, True), repeat=degree):
            # Euclid's algorithm backwards, through the chosen degrees.
            degrees = [*itertools.compress(range(degree), drops), degree]
            common = f = of_degree(degrees[0])
            g = ring.zero()
            for low, high in itertools.pairwise(degrees):
                f, g = f * of_degree(high - low) + g, f
            padding = field.packed.lanes.width + 1
            first = field.array([f[i] for i in range(degree, -1, -1)], padding)
            second = field.array([g[i] for i in range(degree, -1, -1)], padding)
            assert run(kernel, first, second, degree) == degrees[0]
            found = field.elements(first)
            assert ring(found[degrees[0] :: -1]).monic() == common.monic()
            assert all(coefficient.is_zero() for coefficient in found[degrees[0] + 1 :])


@pytest.mark.parametrize(("n", "passes"), [(64, 1), (128, 1), (190, 1), (257, 3), (450, 5)])
def test_sums_that_interpolate_once(n, passes):
    field = Field(n, many_product="karatsuba", dot_product="karatsuba", product="karatsuba")
    f, k = field.packed.lanes, Builder("sum", "a trial")
    sums, block = sums_of(f, field.packed.target), f.width * f.size
    r, a, count = k.output("r", None), k.input("a", None), k.count("count")

    def terms(state):
        for at in k.loop(count * block, state, 3 * block):
            x, y, rest = (f.load(a + at + i * block) for i in range(3))
            yield ProductTerm(sums.factor(x), sums.factor(y), rest)

    f.store(r, sums.total(k, terms, squared=f.load(a), rest=f.load(a + block)))
    given, out = [field.element() for _ in range(12)], bytearray(block)
    run(k.finish(), out, field.array(given), 6)
    for lane, found in enumerate(field.elements(out)):
        v = given[lane::2]
        assert found == v[0] * v[1] + v[2] + v[3] * v[4] + v[5] + v[0] ** 2 + v[1]
    assert sums.passes == passes


@pytest.mark.parametrize(("n", "tuning"), [(9, {}), (131, {"reduction": "montgomery"}), (128, {})])
def test_conjugates_by_shuffles(n, tuning):
    field = Field(n, **tuning)
    given = [field.element() for _ in range(17)]
    array = field.array(given, 15)
    out = bytearray(len(array))
    run(conjugates.by_shuffles(field.packed, 7), out, array, 17)
    assert field.elements(out)[:17] == [a**128 for a in given]


@pytest.mark.parametrize("target", ["gfni", "avx512"])
@pytest.mark.parametrize(("n", "tuning"), [(9, {}), (131, {"reduction": "montgomery"}), (265, {})])
def test_conjugates_and_quadratics_by_tiles(n, tuning, target):
    field = Field(n, target, **tuning)
    given = [field.element() for _ in range(9)]
    out = bytearray(16 * field.size)
    run(conjugates.by_tiles(field.packed, 7), out, field.array(given, 7), 9)
    assert field.elements(out)[:9] == [a**128 for a in given]
    y = given[0]
    run(artin_schreier.artin_schreier(field.packed), out, field.array([y * y + y]))
    assert field.elements(out)[0] in (y, y + 1)


@pytest.mark.parametrize("in_planes", [False, True])
@pytest.mark.parametrize(
    ("degree", "support", "width"),
    [
        (17, (0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12), 4),
        (14, (0, 1, 3, 7, 9), 4),
        (7, (0, 1, 4), 2),
        (11, (0, 2, 5, 7), 4),
        (12, (1, 2, 8), 4),
    ],
)
def test_sparse_squares_in_the_widest_lanes_that_the_terms_allow(degree, support, width, in_planes):
    field = Field(70, "avx512")
    target, cpu = field.packed.target, field.packed.target.cpu
    if in_planes:  # as for a polynomial that crowds the cache
        field.packed.target = Target("small", target.isa, replace(cpu, l1=cpu.l1._replace(size=0)))
    ring, zero = flint.fq_default_poly_ctx(field.flint), field.flint.zero()
    lower = [field.element() if e in support else zero for e in range(degree)]
    for least_pairs in (None, 1):
        sparse = SparseModulus(field.packed, Problem(degree, support), least_pairs)
        assert (sparse.f.width, bool(sparse.pairs)) == (width, bool(least_pairs))
        terms, slots = bytearray(sparse.terms_size), bytearray(sparse.slots_size)
        run(sparse.prepare, terms, field.array(lower))
        padded = [field.element() for _ in range(degree + 4)]
        a = field.array(padded)
        for _ in range(2):
            run(sparse.square, a, a, terms, slots)
        assert ring(field.elements(a)[:degree]) == ring(padded[:degree]) ** 4 % ring([*lower, 1])


@pytest.mark.parametrize("by_matrix", [True, False])
@pytest.mark.parametrize(("n", "tuning"), [(1, {}), (22, {"reduction": "montgomery"}), (45, {})])
def test_solving_quadratics(monkeypatch, n, tuning, by_matrix):
    monkeypatch.setattr(artin_schreier, "_MOST_MATRIX_DEGREE", n * by_matrix)
    field = Field(n, **tuning)
    kernel, out = artin_schreier.artin_schreier(field.packed), bytearray(field.size)
    for y in (field.element() for _ in range(4)):
        run(kernel, out, field.array([y * y + y]))
        assert field.elements(out)[0] in (y, y + 1)


@pytest.mark.parametrize("n", [25, 31, 56, 75, 150])
def test_cube_roots_by_doubling(n):
    field = Field(n)
    cube_roots, zero = CubeRoots(field.packed), field.flint.zero()

    def cube(a, b=zero):
        """Of a + b w, where w^2 = w + 1."""
        return [a**3 + a * b * b + b**3, a * b * (a + b)][: cube_roots.dimension]

    given = cube(*(field.element() for _ in range(cube_roots.dimension)))
    out, space = bytearray(len(given) * field.size), bytearray(5 * len(given) * field.size)
    run(cube_roots.kernel, out, field.array(given), space)
    assert cube(*field.elements(out)) == given
    assert "roots_pattern" in (callee.name for callee in cube_roots.kernel.callees)
