"""Every method and register shape, run by the IR interpreter against FLINT."""

import functools
import operator
import random

import pytest
from field_oracle import integer, poly, random_modulus
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.chains import binary_chain, cheapest_chain, follow_chain
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.choice import Chooser
from fieldsmith.fields import Form
from fieldsmith.fields.binary import PackedField
from fieldsmith.ir import W64, Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


class Forcing(Chooser):
    def __init__(self, **tuning):
        self.tuning = tuning

    def forced(self, key):
        return self.tuning.get(key)

    def choose(self, key, costs, general_key=None, only_if_forced=()):
        forced = self.tuning.get(key, self.tuning.get(general_key))
        assert forced is None or forced in costs
        return forced or min((n for n in costs if n not in only_if_forced), key=costs.get)


class Interpreted:
    def __init__(self, modulus, target="vpclmul", **tuning):
        self.field = PackedField(BinaryField(modulus), TARGETS[target], Forcing(**tuning))
        self.kernels, self.modulus = self.field.operations, poly(modulus)
        rng, n = random.Random(modulus), self.field.degree
        self.samples = [(1 << n) - 1, rng.getrandbits(n), rng.getrandbits(n)]

    def array(self, values):
        array = bytearray()
        for value in values:
            element = bytearray(self.field.size)
            encoded = bytearray(value.to_bytes(self.field.encoded_size, "little"))
            run(self.kernels.from_bytes, element, encoded)
            array += element
        return array

    def values(self, array):
        found = []
        for at in range(0, len(array), self.field.size):
            out = bytearray(self.field.encoded_size)
            run(self.kernels.to_bytes, out, array[at : at + self.field.size])
            found.append(int.from_bytes(out, "little"))
        return found

    def call(self, kernel, *values):
        r = bytearray(self.field.size)
        run(kernel, r, *(self.array([value]) for value in values))
        return self.values(r)[0]

    def mul(self, a, b):
        return integer(poly(a) * poly(b) % self.modulus)

    def check_products(self):
        xs, ys = self.samples, [self.samples[0], *self.samples[:0:-1]]
        r = self.array(xs)
        run(self.kernels.mul_many, r, self.array(xs), self.array(ys), len(xs))
        assert self.values(r) == list(map(self.mul, xs, ys))
        for a, b in zip(xs, ys, strict=True):
            assert self.call(self.kernels.mul, a, b) == self.mul(a, b)
            assert self.call(self.kernels.sqr, a) == self.mul(a, a)


@pytest.mark.parametrize("reduction", ["shift", "direct", "fold", "barrett", "montgomery"])
@pytest.mark.parametrize("degree", [1, 2, 20, 21, 63, 64, 65, 128, 129, 192, 283])
def test_reductions(degree, reduction):
    Interpreted(default_modulus(degree), reduction=reduction).check_products()


@pytest.mark.parametrize("reduction", ["shift", "direct", "fold", "barrett", "montgomery"])
@pytest.mark.parametrize("degree", [7, 64, 65])
def test_reductions_by_dense_moduli(degree, reduction):
    Interpreted(random_modulus(degree, 1), reduction=reduction).check_products()


@pytest.mark.parametrize("modulus", [default_modulus(n) for n in (71, 127, 128)])
@pytest.mark.parametrize("product", ["schoolbook", "karatsuba"])
def test_reduction_by_horners_rule(modulus, product):
    Interpreted(modulus, reduction="horner", product=product).check_products()


@pytest.mark.parametrize("degree", [11, 64, 128, 200, 283, 457, 571])
def test_arrays_in_four_lanes(degree):
    f, rng = Interpreted(default_modulus(degree), "avx512"), random.Random(degree)
    assert f.field.lanes.width == 4
    for count in (0, 2, 4, 15) if degree <= 128 else (7,):
        xs, ys = ([rng.getrandbits(degree) for _ in range(count)] for _ in range(2))
        products, a, b = list(map(f.mul, xs, ys)), f.array(xs), f.array(ys)
        total = bytearray(f.field.size)
        run(f.kernels.dot, total, a, b, count)
        assert f.values(total) == [functools.reduce(operator.xor, products, 0)]
        run(f.kernels.mul_many, a, a, b, count)
        assert f.values(a) == products


@pytest.mark.parametrize(
    ("target", "degree", "blocks", "tuning"),
    [
        ("gfni", 5, "1", {}),
        ("gfni", 33, "2", {}),
        ("gfni", 131, "1", {"reduction": "montgomery"}),
        ("gfni", 200, "8", {"reduction": "montgomery"}),
        ("gfni", 457, "4", {}),
        ("avx512", 13, "1", {}),
        ("avx512", 64, "4", {}),
        ("avx512", 131, "2", {"many_lanes": "two"}),
        ("avx512", 283, "16", {}),
        ("avx512", 457, "4", {}),
        pytest.param("avx512", 571, "1", {}, marks=pytest.mark.slow),
        pytest.param("gfni", 1100, "8", {}, marks=pytest.mark.slow),
        pytest.param("avx512", 2100, "16", {}, marks=pytest.mark.slow),
    ],
)
def test_gamma_by_tiles(target, degree, blocks, tuning):
    f = Interpreted(default_modulus(degree), target, gamma="tiles", tile_blocks=blocks, **tuning)
    k = (degree - 1).bit_length() - 1
    for a in f.samples[:2]:
        assert f.call(f.field.gamma(k), a) == integer(poly(a).pow_mod(2**2**k, f.modulus))


@pytest.mark.parametrize("degree", [127, 128, 163])
def test_one_element_is_multiplied_alike_on_later_targets(degree):
    """Their own prices would give up the latency of a chain for throughput."""
    older, later = (Interpreted(default_modulus(degree), t).field for t in ("vpclmul", "avx512"))
    assert later.products.mul is older.products.mul
    assert later.products.sqr is older.products.sqr


@pytest.mark.parametrize("registers", ["narrow", "broad"])
@pytest.mark.parametrize("product", ["schoolbook", "karatsuba"])
@pytest.mark.parametrize("degree", [130, 256, 257, 380, 420, 571, 700, 1100])
def test_products(degree, product, registers):
    Interpreted(default_modulus(degree), product=product, registers=registers).check_products()


@pytest.mark.parametrize("target", ["portable", "vpclmul"])
@pytest.mark.parametrize(
    ("degree", "method"),
    [(d, m) for d in (5, 33) for m in ("squaring", "network", "rows", "nibbles", "tables")]
    + [(33, "bitsliced"), (97, "network"), (131, "rows"), (131, "nibbles"), (131, "tables")],
)
def test_gamma_methods(degree, method, target):
    f = Interpreted(default_modulus(degree), target, gamma=method, reduction="montgomery")
    a = f.samples[1]
    for k in (0, degree.bit_length() - 1):
        assert f.call(f.field.gamma(k), a) == integer(poly(a).pow_mod(2**2**k, f.modulus))
        assert bool(f.field.gamma(k).leaks) == (method == "tables")
    assert f.mul(f.call(f.kernels.inv, a), a) == (a != 0)
    assert f.call(f.kernels.sqrt, f.mul(a, a)) == a


@pytest.mark.parametrize(
    ("degree", "target", "reduction"),
    [
        (13, "vpclmul", "shift"),
        (127, "vpclmul", "shift"),
        (184, "vpclmul", "montgomery"),
        (184, "avx2", "fold"),
        (61, "avx512", "shift"),
        (283, "avx512", "shift"),
        (354, "portable", "shift"),
    ],
)
def test_lanes_and_saved_forms(degree, target, reduction):
    """r[i] = a[i] * a[last] + a[last - i], and then their sum, through every form."""
    f = Interpreted(default_modulus(degree), target, reduction=reduction)
    lanes, size = f.field.lanes, f.field.size
    last = lanes.width - 1
    k = Builder("sample", "-")
    r, a = k.output("r", None), k.input("a", None)
    saved = k.scratch("saved", lanes.saved_size(Form.PREPARED))
    x = lanes.load(a)
    lanes.save(saved, lanes.prepare(x))
    product = lanes.multiply(
        lanes.restore(saved, Form.PREPARED), lanes.prepare(lanes.load_splat(a + last * size))
    )
    y = lanes.reduce(lanes.accumulate(product, lanes.widen(lanes.mix(x, x, range(last, -1, -1)))))
    lanes.store(r, y)
    lanes.store_lane(r + lanes.width * size, lanes.sum_lanes(y), last)
    kernel = k.finish(lanes.is_zero(lanes.sub(x, lanes.load_splat(a))).resize(W64) & 1)

    values, out = (
        [*f.samples[1:], 1, f.samples[0]][: lanes.width],
        bytearray((lanes.width + 1) * size),
    )
    assert run(kernel, out, f.array(values)) == 1
    expected = [f.mul(v, values[last]) ^ w for v, w in zip(values, values[::-1], strict=True)]
    assert f.values(out) == [*expected, integer(sum(map(poly, expected), poly(0)))]


@pytest.mark.parametrize(("goal", "length"), [(1, 0), (2, 1), (15, 5), (126, 9), (456, 11)])
def test_chains(goal, length):
    price, steps = cheapest_chain(goal, lambda j: 1)
    terms = [1]
    for i, j in steps:
        assert i == terms[-1]
        assert j in terms
        terms.append(i + j)
    assert (terms[-1], price) == (goal, length)


@pytest.mark.parametrize("goal", range(1, 70))
def test_a_chain_takes_each_conjugate_once(goal):
    """With a bit for each conjugate, the Frobenius map is a shift and a product is a sum."""
    for chain in (binary_chain(goal), cheapest_chain(goal, lambda j: 1)[1]):
        assert follow_chain(chain, 1, int.__lshift__, int.__add__) == 2**goal - 1
