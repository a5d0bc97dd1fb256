"""The methods for wide vectors against FLINT, under the interpreter.

Operands are chosen as they lie in memory, since that is where their carries are.
"""

import random
import struct
from operator import add, sub

import flint
import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.fields import Form
from fieldsmith.ir import Builder, Carried
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support.building import cases
from support.large_fields import P256, field, random_prime, with_random_modulus


class Stored:
    """An element is a list of coefficients, each as the bytes that hold it."""

    def __init__(self, folder, spec, target="avx512"):
        (folder / "s.toml").write_text(spec)
        family = family_of(catalogue.load(str(folder / "s.toml"), targets=[target]))
        chooser = Chooser(family.spec, TARGETS[target])
        self.field = family.representation.on_target(TARGETS[target], chooser)
        assert self.field.array_lanes
        assert all(choice.obeys_setting for choice in chooser.choices.values() if choice.setting)
        self.ring, self.p, self.m = self.field.ring, self.field.characteristic, self.field.degree
        self.polynomials, self.rng = flint.fmpz_mod_poly_ctx(self.p), random.Random(spec)
        self.modulus = self.polynomials(list(self.field.algebra.modulus))
        self.is_amns = hasattr(self.ring, "system")

    def extremes(self):
        """The largest coefficients, and those with long runs of ones or zeros in their limbs."""
        if self.is_amns:
            n, rho = self.ring.system.dimension, self.ring.rho
            patterns = [rho] * n, [-rho] * n, [rho, *[-rho] * (n - 1)], [rho, -rho] * (n // 2)
            return [struct.pack(f"<{n}i", *digits) for digits in patterns]
        p, top = self.p, self.p.bit_length() - 1
        cuts = [top, top // 52 * 52, top // 64 * 64, min(top, 52), min(top, 64)]
        numbers = [p - 1, p - 2, 0, 1, p // 2, p // 2 + 1]
        numbers += [x for cut in cuts for x in (2**cut - 1, 2**cut, p - 2**cut)]
        return [number.to_bytes(self.ring.size, "little") for number in numbers]

    def random(self):
        """Each coefficient is extreme or random."""
        pool = [*self.extremes(), *(self.ring.stored(self.rng.randrange(self.p)) for _ in range(9))]
        return self.rng.choices(pool, k=self.m)

    def pack(self, elements):
        return bytearray(b"".join(b"".join(e).ljust(self.field.size, b"\0") for e in elements))

    def _coefficient(self, data):
        ring = self.ring
        if not self.is_amns:
            number = int.from_bytes(data, "little")
            assert number < self.p
            return number * pow(ring.reduction.radix, -1, self.p)
        digits = struct.unpack(f"<{ring.system.dimension}i", data)
        assert max(map(abs, digits)) <= ring.rho
        return int(self.polynomials(list(digits))(ring.system.gamma)) * pow(ring.radix, -1, self.p)

    def values(self, array):
        size, starts = self.ring.size, range(0, len(array), self.field.size)
        cut = [[array[at + i * size :][:size] for i in range(self.m)] for at in starts]
        return [self.polynomials([self._coefficient(bytes(c)) for c in each]) for each in cut]

    def check(self, name, rule, *elements):
        """With the result in place of the first operand."""
        r, *others = operands = [self.pack([element]) for element in elements]
        expected = rule(*(self.values(operand)[0] for operand in operands)) % self.modulus
        run(getattr(self.field.operations, name), r, r, *others)
        assert self.values(r) == [expected], name


def in_lanes(p, degree, modulus=None, **tuning):
    return field(p, degree, modulus, **{"base_product": "lanes", "product": "schoolbook", **tuning})


def in_registers(p, degree, **tuning):
    return field(p, degree, base_product="toeplitz", **tuning)


# Each spec, and words that the description of its product must have.
EXTENSIONS = {
    "a binomial": (in_lanes(200, 8), "wrap round"),
    "a negative constant": (in_lanes(P256, 2, "x^2 + 1"), "wrap round"),
    "a short last group": (in_lanes(random_prime(104, 1, 22), 11), "wrap round"),
    "a trinomial, folded": (in_lanes("2^127 - 1", 5, reduction="fold"), "folded down"),
    "one limb": (in_lanes(32771, 9), "lanes"),
    "Karatsuba on lanes": (in_lanes(random_prime(100, 4), 19, product="karatsuba"), "Karatsuba"),
    "Karatsuba on full words": (in_lanes(random_prime(128, 4), 7, product="karatsuba"), "lanes"),
    "large terms": (with_random_modulus(2**89 - 1, 6, (0, 5), base_product="lanes"), "by term"),
    "a dense modulus": (
        with_random_modulus(random_prime(65, 2), 20, range(20), base_product="lanes"),
        "Barrett",
    ),
    "tiles of limbs": (in_lanes("2^607 - 1", 3), "lanes"),
    "rounds in a loop": (in_lanes(random_prime(900, 1), 2), "lanes"),
    "a matrix": (in_lanes(random_prime(190, 1, 22), 11, product="matrix"), "matrix"),
    "a matrix without a spare lane": (in_lanes(100, 16, product="matrix"), "matrix"),
    "eight digits": (in_registers(150, 8), "modulo 2^52"),
    "digits too long to fuse": (in_registers(400, 7), "Toeplitz"),
    "pairs of an odd length": (in_registers(150, 13), "odd coefficients"),
    "Karatsuba on pairs": (in_registers(140, 29), "Karatsuba's method"),
    "a coefficient that wraps": (in_registers(300, 17), "FFT"),
    "levels in memory": (in_registers(800, 34, product="dft"), "FFT"),
    "schoolbook on digits": (in_registers(700, 3, product="schoolbook"), "schoolbook"),
    "a reduced lattice": (in_registers(random_prime(130, 5, 32), 4), "modulo X^"),
}
QUICK = ["a binomial", "a negative constant", "a trinomial, folded", "pairs of an odd length"]


@pytest.mark.parametrize("name", cases(EXTENSIONS, QUICK))
def test_an_extension(tmp_path, name):
    spec, words = EXTENSIONS[name]
    f = Stored(tmp_path, spec)
    assert words in f.field.method
    first, second, third, *_ = ([coefficient] * f.m for coefficient in f.extremes())
    for a, b in [(first, first), (second, third), (third, first), (f.random(), f.random())]:
        f.check("mul", lambda x, y: x * y, a, b)
        f.check("sqr", lambda x: x * x, a)
        f.check("add", lambda x, y: x + y, a, b)
        f.check("sub", lambda x, y: x - y, a, b)


# Montgomery's last round is short, whole or a further one, and a fold is at a limb or inside one.
PRIMES = {
    "255 bits": field(random_prime(255, 1), arrays="lanes"),
    "full words": field(P256, arrays="lanes"),
    "full limbs": field(random_prime(260, 1), arrays="lanes"),
    "whole rounds": field(random_prime(830, 1), arrays="lanes"),
    "65 bits": field(random_prime(65, 1), arrays="lanes"),
    "a fold": field("2^255 - 19", arrays="lanes", reduction="fold"),
    "a fold of full words": field("2^256 - 2^32 - 977", arrays="lanes", reduction="fold"),
    "a Mersenne prime": field("2^521 - 1", arrays="lanes", reduction="fold"),
    "rounds in a loop": field(random_prime(900, 1), arrays="lanes"),
    "one at a time": field(random_prime(226, 1), arrays="single"),
}


@pytest.fixture(scope="module", params=cases(PRIMES, ["255 bits", "a fold of full words"]))
def prime(request, tmp_path_factory):
    return Stored(tmp_path_factory.mktemp("prime"), PRIMES[request.param])


def check_arrays_of_extremes(f):
    operations = f.field.operations
    extremes = [[coefficient] for coefficient in f.extremes()]
    for xs in ([], extremes[:3], [extremes[0]] * 27, extremes, [f.random() for _ in range(21)]):
        a, b, total = f.pack(xs), f.pack(xs[::-1]), f.pack([f.random()])
        products = [x * y for x, y in zip(f.values(a), f.values(b), strict=True)]
        run(operations.dot, total, a, b, len(xs))
        run(operations.mul_many, a, a, b, len(xs))
        assert f.values(a) == products
        assert f.values(total) == [sum(products, f.polynomials(0))]


def test_arrays_of_extremes(prime):
    check_arrays_of_extremes(prime)


SHORT_LIMBS = [random_prime(bits, 1) for bits in (65, 128, 192, 255, 290, 384)] + [P256]


@pytest.mark.parametrize("p", cases(SHORT_LIMBS, [random_prime(192, 1)]), ids=lambda p: str(p)[:8])
def test_arrays_without_ifma(p, tmp_path):
    f = Stored(tmp_path, field(p, arrays="lanes"), "avx2")
    assert "29 bits" in str(f.field.operations.mul_many.notes)
    check_arrays_of_extremes(f)


def test_lanes_follow_the_protocol(prime):
    f, lanes, k = prime, prime.field.array_lanes.products, Builder("forms", "several results")
    r, x, y = k.output("r", None), lanes.load(k.input("a", None)), lanes.load(k.input("b", None))
    total = Carried(lanes.zero(k, Form.WIDE))
    for _ in k.loop(3, total):
        total.values = lanes.accumulate(total.values, lanes.multiply(x, y))
    few = lanes.total([lanes.square(x), lanes.widen(y), lanes.multiply(x, y)])
    results = lanes.add(x, y), lanes.sub(x, y), lanes.reduce(total.values), lanes.reduce(few)
    for i, result in enumerate([*results, lanes.sum_lanes(x)]):
        lanes.store(r + i * lanes.width * lanes.size, result)
    a, b = (f.pack([[f.extremes()[0]], *(f.random() for _ in range(1, lanes.width))]) for _ in "ab")
    run(k.finish(), out := bytearray(5 * len(a)), a, b)
    rules = add, sub, lambda x, y: 3 * x * y, lambda x, y: x * x + y + x * y
    expected = [value for rule in rules for value in map(rule, f.values(a), f.values(b))]
    assert f.values(out) == expected + [sum(f.values(a))] * lanes.width
