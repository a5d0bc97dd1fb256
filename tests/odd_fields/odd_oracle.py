"""Checks every public function of an odd field against FLINT's fq_default.

`library` has an attribute for each function, which takes bytearrays and integers: compiled code
and interpreted kernels look the same from here.
"""

import ctypes
import random
from functools import partial
from types import SimpleNamespace

import flint
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families.field.family import FieldFamily
from fieldsmith.ir.interpreter import run
from fieldsmith.progress import Progress
from fieldsmith.targets import TARGETS

NOT_SQUARE = -8


def spec_text(p, degree, modulus=None, extra=""):
    text = f'family = "field"\ncharacteristic = {p}\ndegree = {degree}\n'
    if modulus is not None:
        text += 'modulus = "' + " + ".join(f"{c}*x^{e}" for e, c in enumerate(modulus)) + '"\n'
    return text + extra


def load(folder, text):
    (folder / "sample.toml").write_text(text)
    return catalogue.load(str(folder / "sample.toml"))


def dense_modulus(p, degree, seed):
    rng, ring = random.Random(seed), flint.fmpz_mod_poly_ctx(p)
    while True:
        modulus = [rng.randrange(p) for _ in range(degree)] + [1]
        if ring(modulus).is_irreducible():
            return modulus


def interpreted(spec, target):
    family = FieldFamily(spec, Progress())
    kernels = family.variant(TARGETS[target], Chooser(spec, TARGETS[target])).kernels
    library = SimpleNamespace(**{kernel.name: partial(run, kernel) for kernel in kernels})
    return Oracle(spec, library)


def compiled(spec, built):
    def call(function, *args):
        return function(
            *(
                ctypes.c_uint64(a)
                if isinstance(a, int)
                else (ctypes.c_char * len(a)).from_buffer(a)
                for a in args
            )
        )

    names = [function.name for function in FieldFamily(spec, Progress()).functions()]
    return Oracle(spec, SimpleNamespace(**{n: partial(call, getattr(built, n)) for n in names}))


class Oracle:
    def __init__(self, spec, library):
        family, field = FieldFamily(spec, Progress()), spec.params.field
        self.library, self.p, self.n = library, field.characteristic, field.degree
        self.size, self.wide_size = family.sizes()["element"], family.object_sizes()["wide"]
        self.width = 1 if self.p < 256 else 2
        modulus = flint.fmpz_mod_poly_ctx(self.p)(list(field.modulus))
        self.field = flint.fq_default_ctx(modulus=modulus, fq_type="FQ_NMOD")
        self.rng = random.Random(self.p * self.n)

    def encoding(self, digits):
        return bytearray(b"".join(int(c).to_bytes(self.width, "little") for c in digits))

    def blank(self, count=1):
        return bytearray(b"\xa5" * (count * self.size))

    def put(self, *values):
        array = bytearray()
        for value in values:
            element = self.blank()
            assert self.library.from_bytes(element, self.encoding(value.to_list())) == 0
            array += element
        return array

    def get(self, element):
        """Also checks that equal elements have equal bytes, padding and all."""
        out, width = bytearray(self.n * self.width), self.width
        self.library.to_bytes(out, element)
        digits = [int.from_bytes(out[i : i + width], "little") for i in range(0, len(out), width)]
        assert max(digits) < self.p
        value = self.field(digits)
        assert self.put(value) == element
        return value

    def get_all(self, array, count):
        return [self.get(array[i * self.size : (i + 1) * self.size]) for i in range(count)]

    def apply(self, name, *values, last=()):
        """The result goes over the first operand, which the interface allows."""
        operands = [self.put(value) for value in values]
        getattr(self.library, name)(operands[0], *operands, *last)
        return self.get(operands[0])

    def random(self):
        return self.field([self.rng.randrange(self.p) for _ in range(self.n)])

    def extremes(self):
        """The first drives every sum to its bound; a negative wrap does so with small digits."""
        top = self.p - 1
        return [self.field(digits) for digits in ([top] * self.n, [1] * self.n, [0], [1])]

    def check_encodings(self):
        for place in {0, self.n // 2, self.n - 1}:
            for digit in {self.p, 2 ** (8 * self.width - 1) + self.p // 2, 256**self.width - 1}:
                if digit >= self.p:
                    digits, element = [self.p - 1] * self.n, self.blank()
                    digits[place] = digit
                    assert self.library.from_bytes(element, self.encoding(digits)) == -1
                    assert self.get(element) == 0
        for word in (0, self.p, 2**64 - 1, self.rng.getrandbits(64)):
            element = self.blank()
            self.library.from_uint(element, word)
            assert self.get(element) == word % self.p

    def check_ring(self, a, b):
        library = self.library
        assert self.apply("add", a, b) == a + b
        assert self.apply("sub", a, b) == a - b
        assert self.apply("neg", a) == -a
        assert self.apply("mul", a, b) == a * b
        assert self.apply("sqr", a) == a * a
        wide, r = bytearray(b"\xa5" * self.wide_size), self.blank()
        library.mul_wide(wide, self.put(a), self.put(b))
        library.reduce(r, wide)
        assert self.get(r) == a * b

    def check_choices(self, a, b):
        last = self.field([0] * (self.n - 1) + [1])
        for other in (a, b, a + last):
            assert self.library.equal(self.put(a), self.put(other)) == (a == other)
        for bit in (0, 1, 2**31):
            assert self.apply("select", a, b, last=[bit]) == (b if bit else a)
            x, y = self.put(a), self.put(b)
            self.library.cswap(x, y, bit)
            assert (self.get(x), self.get(y)) == ((b, a) if bit else (a, b))

    def check_arrays(self, xs, ys):
        count, r = len(xs), self.blank(len(xs) + 1)
        products = [x * y for x, y in zip(xs, ys, strict=True)]
        a, b = self.put(*xs) + self.blank(), self.put(*ys) + self.blank()
        self.library.mul_many(r, a, b, count)
        assert self.get_all(r, count) == products and r[-self.size :] == self.blank()
        self.library.dot(r, a, b, count)
        assert self.get_all(r, 1) == [sum(products, self.field(0))]

    def check_gamma(self, a, levels):
        for k in levels:
            assert self.apply("gamma", a, last=[k]) == a.frobenius(pow(2, k, self.n))

    def check_inverse_and_root(self, a):
        inverse = a.inverse() if a != 0 else a
        assert self.apply("inv", a) == inverse
        root, shared_root, shared_inverse = self.put(a), self.blank(), self.put(a)
        status = self.library.sqrt(root, root)
        assert status == (0 if a.is_square() else NOT_SQUARE)
        assert self.get(root) ** 2 == (0 if status else a)
        assert self.library.sqrt_inv(shared_root, shared_inverse, shared_inverse) == status
        assert shared_root == root and self.get(shared_inverse) == inverse

    def check_roots(self, degree, planted):
        ring = flint.fq_default_poly_ctx(self.field)
        f = ring([*(self.random() for _ in range(degree - planted)), 1])
        for _ in range(planted):
            f *= ring([self.random(), 1])
        expected = [root for root, _ in f.roots()]
        expected.sort(key=lambda root: self.encoding(root.to_list())[::-1])
        found = self.blank(degree)
        assert self.library.roots(found, self.put(*f.coeffs())) == len(expected)
        assert self.get_all(found, len(expected)) == expected

    def check_products(self):
        """Cheap enough for the interpreter."""
        top, ones = self.extremes()[:2]
        for a, b in ((top, top), (top, ones), (self.random(), self.random())):
            self.check_ring(a, b)
        self.check_arrays([top, top, self.random()], [top, top, self.random()])
        self.check_gamma(top, [0])
        self.check_gamma(self.random(), [1])

    def check_all(self, samples):
        self.check_encodings()
        values = self.extremes() + [self.random() for _ in range(samples)]
        for a in values:
            for b in values[:2] + values[-2:]:
                self.check_ring(a, b)
            self.check_choices(a, values[-1])
            self.check_gamma(a, [*range(self.n.bit_length() + 1), 2**32 - 1])
            self.check_inverse_and_root(a)
            self.check_inverse_and_root(a * a)
            for exponent in (0, self.rng.getrandbits(24)):
                power = self.apply("pow", a, last=[bytearray(exponent.to_bytes(3, "little")), 3])
                assert power == (a**exponent if exponent else 1)
        self.check_arrays([], [])
        self.check_arrays(values, values[::-1])
        self.check_arrays([values[0]] * 99, [values[0]] * 99)
