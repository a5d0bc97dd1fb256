"""Every representation of a field, through the one protocol and the public operations."""

from functools import cache

import pytest
from fieldsmith import catalogue
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algebra.tower import PointTower, tower_of
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.fields import Form
from fieldsmith.fields.element import Formulas
from fieldsmith.fields.tower import TowerField
from fieldsmith.ir import Builder, Call
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.conformance import FORMULAS, POWERS, Reference, check_formulas, inverse

# The target, the keys of the spec, its tuning, and words that the method of a product must have.
CASES = {
    "binary": ("vpclmul", "characteristic = 2; degree = 71", "", "product"),
    "binary_montgomery": ("avx2", "order = '2^13'", "reduction = 'montgomery'", "Montgomery"),
    "binary_long": ("portable", "characteristic = 2; degree = 270", "", "product"),
    "tower": ("ssse3", 20, "", "byte shuffle"),
    "tower_long": ("ssse3", 284, "", "byte shuffle"),
    "tower_of_bytes": ("gfni", 24, "", "GF2P8MULB"),
    "small_prime": ("portable", "characteristic = 97", "", "Sums"),
    "small_extension": ("avx2", "characteristic = 31; degree = 6", "", "Sums"),
    "small_called": ("sse2", "characteristic = 31; degree = 18", "product = 'shifted'", "Sums"),
    "small_long": ("portable", "characteristic = 257; degree = 64", "", "Karatsuba"),
    "binary_levels": (
        "avx2",
        "characteristic = 2; tower = ['a^5 + a^2 + 1', 'b^2 + b + 1']",
        "product = 'levels'",
        "level below",
    ),
    "small_levels": (
        "portable",
        "characteristic = 7; tower = ['a^2 + 1', 'b^3 - a - 1']",
        "product = 'levels'",
        "level below",
    ),
    "half_word": ("avx2", "characteristic = '2^32 - 5'", "reduction = 'montgomery'", "2^32"),
    "half_word_folded": ("portable", "characteristic = '2^19 - 1'", "reduction = 'fold'", "fold"),
    "word_extension": (
        "portable",
        "characteristic = '2^64 - 59'; degree = 2",
        "product = 'karatsuba'",
        "Karatsuba",
    ),
    "limbs": ("vpclmul", "characteristic = '2^89 - 1'", "reduction = 'montgomery'", "Montgomery"),
    "limbs_folded": ("portable", "characteristic = '2^127 - 1'", "reduction = 'fold'", "folding"),
    "amns": ("avx2", "characteristic_bits = 64", "representation = 'amns'", ""),
    "limbs_extension": (
        "portable",
        "characteristic = 32833; degree = 9",
        "representation = 'montgomery'; product = 'karatsuba'",
        "Karatsuba",
    ),
    "amns_extension": (
        "avx2",
        "characteristic_bits = 40; degree = 2",
        "representation = 'amns'",
        "",
    ),
}
SLOW_POWERS = {"binary_long", "tower_long", "small_long"}


class Interpreted:
    """Runs a field's kernels on integers."""

    def __init__(self, field):
        self.field, self.operations = field, field.operations
        self.reference = Reference(field.algebra)

    def encoding(self, value):
        if self.field.spec_tower:
            value = self.field.spec_tower.number(value)
        if self.field.characteristic == 2:
            return value.to_bytes(self.field.encoded_size, "little")
        p, width = self.field.characteristic, self.field.encoded_size // self.field.degree
        digits = (value // p**i % p for i in range(self.field.degree))
        return b"".join(digit.to_bytes(width, "little") for digit in digits)

    def pack(self, values):
        return bytearray(b"".join(map(self.field.stored, values)))

    def unpack(self, array):
        field, found = self.field, []
        for at in range(0, len(array), field.size):
            out = bytearray(field.encoded_size)
            run(self.operations.to_bytes, out, array[at : at + field.size])
            if field.characteristic == 2:
                found.append(int.from_bytes(out, "little"))
            else:
                width = len(out) // field.degree
                digits = [out[i : i + width] for i in range(0, len(out), width)]
                numbers = [int.from_bytes(digit, "little") for digit in digits]
                found.append(sum(c * field.characteristic**i for i, c in enumerate(numbers)))
        return list(map(field.spec_tower.element, found)) if field.spec_tower else found

    def call(self, kernel, *values, extra=()):
        """The result overwrites the first operand."""
        operands = [self.pack([value]) for value in values]
        run(kernel, operands[0], *operands, *extra)
        return self.unpack(operands[0])[0]


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    @cache
    def make(name):
        target, keys, tuning, method = CASES[name]
        if isinstance(keys, int):
            tower = PointTower if target == "gfni" else tower_of
            field = TowerField(tower(BinaryField(default_modulus(keys))), TARGETS[target])
        else:
            path = tmp_path_factory.mktemp(name) / "s.toml"
            text = f"family = 'field'; {keys}; [tuning.{target}]; {tuning}"
            path.write_text(text.replace("; ", "\n"))
            family = family_of(catalogue.load(str(path), targets=[target]))
            chooser = Chooser(family.spec, TARGETS[target])
            field = family.field_on(TARGETS[target], chooser)
            assert all(c.obeys_setting for c in chooser.choices.values() if c.setting)
        assert method in field.method
        return Interpreted(field)

    return make


@pytest.fixture(params=CASES)
def f(request, make):
    return make(request.param)


@pytest.fixture(
    params=[pytest.param(n, marks=pytest.mark.slow) if n in SLOW_POWERS else n for n in CASES]
)
def quick(request, make):
    return make(request.param)


def test_encodings(f):
    r = bytearray(f.field.size)
    for value, _ in f.reference.pairs(4):
        assert run(f.operations.from_bytes, r, f.encoding(value)) == 0
        assert f.unpack(r) == [value]
    size = f.field.encoded_size
    is_canonical = f.field.algebra.order == 256**size  # as every string of bytes then is
    assert run(f.operations.from_bytes, r, b"\xff" * size) == (0 if is_canonical else -1)
    assert f.unpack(r) == [256**size - 1 if is_canonical else 0]
    run(f.operations.from_uint, r, 2**64 - 1)
    assert f.unpack(r) == [(2**64 - 1) % f.field.characteristic]


def test_choices(f):
    a, b = f.reference.pairs(4)[-1]
    for bit, chosen in ((0, a), (1 << 31, b), (1 << 32, a)):
        assert f.call(f.operations.select, a, b, extra=[bit]) == chosen
        x, y = f.pack([a]), f.pack([b])
        run(f.operations.cswap, x, y, bit)
        assert f.unpack(x + y) == [chosen, a + b - chosen]
    assert [run(f.operations.equal, f.pack([a]), f.pack([x])) for x in (a, b)] == [1, int(a == b)]


def test_arrays_and_unreduced_products(f):
    xs, ys = zip(*f.reference.pairs(5), strict=True)
    products = [
        f.reference.element(x) * f.reference.element(y) for x, y in zip(xs, ys, strict=True)
    ]
    r, wide = f.pack(xs), bytearray(f.field.wide_size)
    run(f.operations.mul_many, r, r, f.pack(ys), 5)
    assert f.unpack(r) == list(map(f.reference.number, products))
    r = f.pack([1])
    run(f.operations.dot, r, f.pack(xs), f.pack(ys), 5)
    assert f.unpack(r) == [f.reference.number(sum(products))]
    # DOT    assert f.operations.dot.params[0].size <= f.field.size
    assert 0 < f.operations.dot.params[0].size <= f.field.size
    run(f.operations.mul_wide, wide, f.pack(xs[4:]), f.pack(ys[4:]))
    run(f.operations.reduce, r, wide)
    assert f.unpack(r) == [f.reference.number(products[4])]


def test_forms(f):
    """r = a b + a^2 + b, summed before it is reduced, with a factor that was saved."""
    lanes, k = f.field.lanes, Builder("forms", "a sum of products")
    r, a, b = k.output("r", None), k.input("a", None), k.input("b", None)
    saved = k.scratch("saved", lanes.saved_size(Form.PREPARED))
    x, y = lanes.load(a), lanes.load(b)
    lanes.save(saved, lanes.prepare(x))
    total = lanes.zero(k, Form.WIDE)
    product = lanes.multiply(lanes.restore(saved, Form.PREPARED), lanes.prepare(y))
    for term in (product, lanes.square(x), lanes.widen(y)):
        total = lanes.accumulate(total, term)
    lanes.store(r, lanes.reduce(total))
    pairs = f.reference.pairs(3 + lanes.width)[3:]
    out = bytearray(lanes.width * f.field.size)
    run(k.finish(), out, *map(f.pack, zip(*pairs, strict=True)))
    assert f.unpack(out) == [f.reference.apply(lambda a, b: a * b + a * a + b, *p) for p in pairs]


@pytest.mark.parametrize("inline", [True, False])
def test_formulas(f, inline):
    check_formulas(f.field, f.pack, f.unpack, FORMULAS, width=1, inline=inline)


def test_formulas_in_lanes(make):
    f = make("binary")
    assert f.field.lanes.width > 1
    check_formulas(f.field.lanes, f.pack, f.unpack)


def test_inverses_and_frobenius_maps(quick):
    f = quick
    check_formulas(f.field, f.pack, f.unpack, POWERS, width=1)
    a, _ = f.reference.pairs(4)[-1]
    assert f.call(f.operations.inv, a) == f.reference.apply(inverse, a)
    for times in {0, 3 % f.field.degree, f.field.degree - 1}:
        expected = f.reference.apply(lambda a, t=times: a.frobenius(t), a)
        assert f.call(f.field.frobenius(times), a) == expected
    for level in (1, 20):
        expected = f.reference.apply(lambda a, t=level: a.frobenius(2**t % f.field.degree), a)
        assert f.call(f.operations.gamma, a, extra=[level]) == expected


def test_secret_powers(quick):
    f = quick
    a, _ = f.reference.pairs(4)[-1]
    assert f.call(f.operations.pow, 0, extra=[b"", 0]) == 1
    assert f.call(f.operations.pow, a, extra=[b"\x9c\x0f", 2]) == f.reference.apply(
        lambda a: a**0xF9C, a
    )


def test_square_roots(quick):
    f = quick
    a, _ = f.reference.pairs(4)[-1]
    cases = [(0, 0), (f.reference.apply(lambda a: a * a, a), 0)]
    if f.field.characteristic > 2:
        cases.append((f.field.algebra.non_square(), -8))
    for value, result in cases:
        r = f.pack([value])
        assert run(f.operations.sqrt, r, r) == result
        assert f.reference.apply(lambda r: r * r, *f.unpack(r)) == (0 if result else value)


@pytest.mark.parametrize("inline", [True, False])
def test_an_element_keeps_its_value_when_its_place_changes(make, inline):
    """Horner's rule in a loop, on an array that the same kernel overwrites."""
    f, k = make("small_extension"), Builder("horner", "a polynomial's value")
    a, size = k.inout("a", None), f.field.size
    formulas = Formulas(k, f.field, inline=inline)
    x, total = formulas.load(a), formulas.temporary()
    step = x + 1
    formulas.integer(0).store(total)
    for i in k.loop(3):
        old = formulas.load(a + i * size)
        (old * step).store(a + i * size)
        ((formulas.load(total) * x + old) - (x - x) * (x + x)).store(total)
    formulas.load(total).store(a + 3 * size)
    array, (x, c1, c2) = f.pack([5, 700, 90, 0]), map(f.reference.element, (5, 700, 90))
    run(formulas.finish(), array)
    expected = [*(c * (x + 1) for c in (x, c1, c2)), (x * x + c1) * x + c2]
    assert f.unpack(array) == list(map(f.reference.number, expected))


def test_a_long_formula_reuses_its_temporaries_and_copies_nothing(make):
    f, k = make("limbs"), Builder("chain", "many products")
    r, a, space = k.output("r", None), k.input("a", None), k.inout("space", None)
    formulas = Formulas(k, f.field, space)
    x, y = formulas.load(a), formulas.integer(2)
    for _ in range(20):
        y = y * x + 1
    y.store(r)
    kernel = formulas.finish()
    assert formulas.space_used == 2 * f.field.size
    assert [s.callee.name for s in kernel.statements if isinstance(s, Call)] == ["mul", "add"] * 20
    out = f.pack([0])
    run(kernel, out, f.pack([2]), bytearray(formulas.space_used))
    assert f.unpack(out) == [3 * 2**20 - 1]
