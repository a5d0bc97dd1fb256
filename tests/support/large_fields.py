"""Checks a compiled field of large characteristic against FLINT, through its public functions."""

import ctypes
import random
from itertools import pairwise

import flint
from fieldsmith import catalogue
from fieldsmith.algebra.odd_field import is_irreducible, to_text

P256 = "2^256 - 2^224 + 2^192 + 2^96 - 1"


def field(p, degree=1, modulus=None, **tuning):
    """A small p is a number of bits."""
    key = "characteristic_bits = {}" if isinstance(p, int) and p < 5000 else 'characteristic = "{}"'
    lines = ['family = "field"', key.format(p), f"degree = {degree}"]
    lines += [f'modulus = "{modulus}"'] if modulus else []
    return "\n".join([*lines, "[tuning]", *(f'{k} = "{v}"' for k, v in tuning.items())])


def random_prime(bits, seed, step=2):
    rng = random.Random(seed)
    candidates = iter(lambda: (rng.getrandbits(bits) | 1 << bits - 1) // step * step + 1, None)
    return next(p for p in candidates if flint.fmpz(p).is_probable_prime())


def with_random_modulus(p, degree, exponents, **tuning):
    rng = random.Random(degree)
    while True:
        modulus = [rng.randrange(p) * (e in exponents) for e in range(degree)] + [1]
        if is_irreducible(p, modulus):
            return field(p, degree, to_text(modulus), **tuning)


class Against:
    """Elements are FLINT's on this side, and buffers on the other."""

    def __init__(self, built):
        field = catalogue.load(str(built.folder / "spec.toml")).params.field
        self.built, self.p, self.m = built, field.characteristic, field.degree
        self.width, self.size = field.coefficient_bytes, built.sizes["element"]
        self.ring = flint.fmpz_mod_poly_ctx(self.p)
        self.modulus = self.ring(list(field.modulus))
        self.rng = random.Random(self.p + self.m)

    def random(self):
        return self.ring([self.rng.randrange(self.p) for _ in range(self.m)])

    def samples(self):
        p, m = self.p, self.m
        extremes = [[], [1], [p - 1] * m, [p // 2] * m, [0] * (m - 1) + [p // 2 + 1]]
        return [self.random(), self.random(), *map(self.ring, extremes)]

    def encode(self, a):
        digits = b"".join(int(c).to_bytes(self.width, "little") for c in a.coeffs())
        return digits.ljust(self.m * self.width, b"\0")

    def put(self, *values):
        array = ctypes.create_string_buffer(b"\xa5" * self.size * max(1, len(values)))
        for i, a in enumerate(values):
            assert self.built.from_bytes(ctypes.byref(array, i * self.size), self.encode(a)) == 0
        return array

    def get(self, array, i=0):
        out = ctypes.create_string_buffer(self.m * self.width)
        self.built.to_bytes(out, ctypes.byref(array, i * self.size))
        starts = range(0, len(out), self.width)
        digits = [int.from_bytes(out.raw[at : at + self.width], "little") for at in starts]
        assert max(digits) < self.p
        return self.ring(digits)

    def call(self, name, a, *rest):
        """With the result in place of the first operand."""
        r = self.put(a)
        getattr(self.built, name)(r, r, *rest)
        return self.get(r)

    def check_ring(self):
        values = self.samples()
        for a, b in [*pairwise(values), *zip(values, values, strict=True)]:
            assert self.call("add", a, self.put(b)) == a + b
            assert self.call("sub", a, self.put(b)) == a - b
            assert self.call("mul", a, self.put(b)) == a * b % self.modulus
            assert self.call("sqr", a) == a * a % self.modulus
            assert self.call("neg", a) == -a
            assert self.built.equal(self.put(a), self.put(b)) == (a == b)
        arrays = self.put(*values), self.put(*reversed(values))
        products = [a * b % self.modulus for a, b in zip(values, reversed(values), strict=True)]
        total, count = self.put(), ctypes.c_size_t(len(values))
        self.built.dot(total, *arrays, count)
        assert self.get(total) == sum(products[1:], products[0])
        self.built.mul_many(arrays[0], *arrays, count)
        assert [self.get(arrays[0], i) for i in range(len(values))] == products

    def check_chain(self, steps=300):
        """No conversion between the steps, so digits have every chance to grow."""
        a, b = self.random(), self.random()
        x, y = self.put(a), self.put(b)
        for step in range(steps):
            self.built.add(x, x, x)
            self.built.sub(y, y, x)
            a += a
            b -= a
            if step % 100 == 99:
                self.built.mul(x, x, y)
                a = a * b % self.modulus
        assert (self.get(x), self.get(y)) == (a, b)
        assert self.built.equal(x, self.put(a)) == 1

    def check_encodings(self):
        r = self.put()
        for bad in (self.p, 256**self.width - 1):
            for at in {0, self.m - 1}:
                data = bytes(at * self.width) + bad.to_bytes(self.width, "little")
                assert self.built.from_bytes(r, data.ljust(self.m * self.width, b"\1")) < 0
                assert self.get(r) == 0
        for word in (0, 2**63, 2**64 - 1):
            self.built.from_uint(r, ctypes.c_uint64(word))
            assert self.get(r) == self.ring([word])
        a = self.random()
        ctypes.memmove(r, self.encode(a), self.m * self.width)
        assert self.built.from_bytes(r, r) == 0
        self.built.to_bytes(r, r)
        assert r.raw.startswith(self.encode(a))

    def check_powers(self):
        a, exponent = self.random(), self.rng.randbytes(5)
        power = self.call("pow", a, exponent, ctypes.c_size_t(5))
        assert power == a.pow_mod(int.from_bytes(exponent, "little"), self.modulus)
        assert self.call("inv", a) * a % self.modulus == 1
        assert self.call("inv", self.ring([])) == 0
        image = self.ring([0, 1]).pow_mod(self.p, self.modulus)
        for k in range(self.m.bit_length()):
            assert self.call("gamma", a, k) == a.compose_mod(image, self.modulus)
            image = image.compose_mod(image, self.modulus)

    def check_square_roots(self):
        """Powers of x and constants are the elements whose traces vanish."""
        x = self.ring([0, 1]) % self.modulus
        special = [self.ring([c]) for c in (0, 2, 3, -1)] + [x, x * x % self.modulus]
        for a in [self.random(), self.random() ** 2 % self.modulus, *special]:
            r = self.put(a)
            is_square = a == 0 or flint.fmpz(int(self.modulus.resultant(a))).jacobi(self.p) == 1
            assert (self.built.sqrt(r, r) == 0) == is_square
            assert self.get(r) ** 2 % self.modulus == (a if is_square else 0)

    def check_all(self):
        self.check_encodings()
        self.check_ring()
        self.check_chain()
        self.check_powers()
        self.check_square_roots()
