"""GF(q) and the byte formats of docs/multivariate.md in plain Python, apart from the generator."""

import hashlib
from functools import cache


class SmallField:
    def __init__(self, q):
        self.q, self.modulus = q, {16: 0x13, 256: 0x11B}.get(q)
        self.size = 1 if self.modulus or q < 128 else 2
        self.unit = 1 if self.modulus else 2
        self.group = 1
        while self.size == 1 and q ** (self.group + 1) <= (256 if self.modulus else 32768):
            self.group += 1
        self.mul = cache(self._carryless) if self.modulus else lambda a, b: a * b % q

    def _carryless(self, a, b):
        product = 0
        while b:
            product ^= a * (b & 1)
            a, b = a << 1, b >> 1
            a ^= self.modulus if a >= self.q else 0
        return product

    def add(self, a, b):
        return a ^ b if self.modulus else (a + b) % self.q

    def sub(self, a, b):
        return a ^ b if self.modulus else (a - b) % self.q

    def dot(self, xs, ys):
        total = 0
        for x, y in zip(xs, ys, strict=True):
            total = self.add(total, self.mul(x, y))
        return total

    def product(self, a, b):
        return [[self.dot(row, column) for column in zip(*b, strict=True)] for row in a]

    def store(self, digits):
        return b"".join(digit.to_bytes(self.size, "little") for digit in digits)

    def load(self, data):
        return _integers(data, self.size)

    def pack(self, digits):
        groups = (digits[at : at + self.group] for at in range(0, len(digits), self.group))
        units = (sum(digit * self.q**i for i, digit in enumerate(group)) for group in groups)
        return b"".join(unit.to_bytes(self.unit, "little") for unit in units)

    def _digits(self, units):
        return [unit // self.q**i % self.q for unit in units for i in range(self.group)]

    def unpack(self, data, count):
        """None if the bytes are not canonical."""
        digits = self._digits(_integers(data, self.unit))[:count]
        return digits if self.pack(digits) == bytes(data) else None

    def sift(self, data):
        limit = self.q**self.group
        units = (unit % (1 << (limit - 1).bit_length()) for unit in _integers(data, self.unit))
        return self._digits(unit for unit in units if unit < limit)

    def stream(self, data, count):
        """The first digits that SHAKE256 gives for `data`."""
        digits = self.sift(hashlib.shake_256(data).digest(8 * count + 400))
        assert len(digits) >= count
        return digits[:count]

    def pack_key(self, polynomials):
        """Each polynomial is its coefficients, in the order of `monomials`."""
        starts = range(0, len(polynomials[0]), self.group)
        return b"".join(self.pack(p[at : at + self.group]) for at in starts for p in polynomials)

    def unpack_key(self, key, variables, equations):
        units = [key[at : at + self.unit] for at in range(0, len(key), self.unit)]
        count = variables * (variables + 3) // 2
        return [self.unpack(b"".join(units[e::equations]), count) for e in range(equations)]

    def monomials(self, x):
        x = [1, *x]
        return [self.mul(x[a], x[b]) for a in range(1, len(x)) for b in range(a + 1)]

    def evaluate(self, polynomials, x):
        monomials = self.monomials(x)
        return [self.dot(polynomial, monomials) for polynomial in polynomials]


def _integers(data, size):
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
