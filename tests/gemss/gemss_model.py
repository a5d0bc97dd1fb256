"""GeMSS from its format alone, on FLINT's fields. It shares no code with the generator."""

import hashlib
from functools import cached_property

import flint


def low(value, bits):
    return value & (1 << bits) - 1


def number(data):
    return int.from_bytes(data, "little")


def pack(value, bits):
    return value.to_bytes(-(-bits // 8), "little")


def times(x, rows):
    total = 0
    for i, row in enumerate(rows):
        total ^= row * (x >> i & 1)
    return total


def inverse(rows):
    size = len(rows)
    matrix = flint.nmod_mat([[row >> j & 1 for j in range(size)] for row in rows], 2).inv()
    return [sum(int(bit) << j for j, bit in enumerate(row)) for row in matrix.tolist()]


class Model:
    """`parameters` is the manifest's."""

    def __init__(self, parameters, seed):
        self.n, self.v, self.t = (parameters[key] for key in ("n", "vinegar", "iterations"))
        self.m, self.w = self.n - parameters["minus"], self.n + self.v
        self.degree = parameters["degree"]
        self.most = parameters.get("max_roots", int(parameters.get("unique_root", False)))
        terms = parameters["modulus"].split(" + ")
        exponents = {
            {"1": 0, "x": 1}.get(term) if len(term) == 1 else int(term[2:]) for term in terms
        }
        bits = [int(i in exponents) for i in range(self.n + 1)]
        self.field = flint.fq_default_ctx(
            modulus=flint.fmpz_mod_poly_ctx(2)(bits), fq_type="FQ_NMOD"
        )
        self.hash_name = f"sha3_{16 * len(seed)}"
        xof = hashlib.shake_128 if len(seed) == 16 else hashlib.shake_256
        self._stream, self.used = xof(seed).digest(1 << 20), 0
        self._read_key()

    def _take(self, words):
        self.used += 8 * words
        return number(self._stream[self.used - 8 * words : self.used])

    def _read_key(self):
        def read():
            return self.element(self._take(-(-self.n // 64)))

        def matrix(size):
            left, right = (
                [low(self._take(i // 64 + 1), i) | 1 << i for i in range(size)] for _ in range(2)
            )
            return [sum(((a & b).bit_count() & 1) << j for j, b in enumerate(right)) for a in left]

        # Each term is an exponent, the vinegar bits that it needs, and a coefficient.
        self.terms = [(self.degree, 0, self.element(1)), (0, 0, read())]
        self.terms += [
            (0, 1 << p | 1 << q, read()) for p in range(self.v) for q in range(p, self.v)
        ]
        top = (self.degree - 1).bit_length() - 1
        for i in range(top + 1):
            self.terms += [(1 << i, y, read()) for y in (0, *(1 << p for p in range(self.v)))]
            self.terms += [((1 << i) + (1 << j), 0, read()) for j in range(i) if i < top]
        self.a, self.b = matrix(self.w), matrix(self.n)

    def element(self, bits):
        return self.field([bits >> i & 1 for i in range(self.n)])

    @staticmethod
    def bits(element):
        return sum(int(bit) << i for i, bit in enumerate(element.to_list()))

    def hash(self, data):
        return hashlib.new(self.hash_name, data).digest()

    def central(self, y):
        coefficients = [self.element(0)] * (self.degree + 1)
        for exponent, needs, coefficient in self.terms:
            if y & needs == needs:
                coefficients[exponent] += coefficient
        return flint.fq_default_poly_ctx(self.field)(coefficients)

    @cached_property
    def _inverses(self):
        return inverse(self.a), inverse(self.b)

    def public_map(self, x):
        s, t = self._inverses
        x = times(x, s)
        return low(times(self.bits(self.central(x >> self.n)(self.element(x))), t), self.m)

    def public_key(self):
        zero, units = self.public_map(0), [self.public_map(1 << i) for i in range(self.w)]
        p = {
            (i, j): self.public_map(1 << i | 1 << j) ^ zero ^ (units[i] ^ units[j])
            for i in range(self.w)
            for j in range(i, self.w)
        }
        whole, loose = divmod(self.m, 8)
        first = b"".join(pack(low(c, 8 * whole), 8 * whole) for c in (zero, *p.values()))
        order = [zero, *(p[i, j] for j in range(self.w) for i in range(j + 1))]
        strings = [[c >> 8 * whole + h & 1 for c in order] for h in range(loose)]
        pad = -len(order) % 8
        head, second = len(order) - (loose - 1) * pad, []
        for h, string in enumerate(strings[:-1]):
            second += string + strings[-1][head + h * pad :][:pad]
        second += strings[-1][:head] if loose else []
        return first + pack(sum(bit << i for i, bit in enumerate(second)), len(second))

    def verifies(self, signature, message):
        digests, tail = [self.hash(message)], self.w - self.m
        while len(digests) < self.t:
            digests.append(self.hash(digests[-1]))
        s, rest = low(number(signature), self.m), number(signature) >> self.m
        for digest in reversed(digests):
            s = self.public_map(s | low(rest, tail) << self.m) ^ low(number(digest), self.m)
            rest >>= tail
        return s == 0

    def _draws(self, roots, rng):
        while len(roots) > 1 + self.n % 2:
            a = self.element(number(rng(-(-self.n // 8))))
            parts = [[x for x in roots if int((a * x).trace()) == bit] for bit in (0, 1)]
            if all(parts):
                self._draws(parts[0], rng)
                roots = parts[1]

    def sign(self, message, rng):
        """Also records how many roots each attempt had, in `counts`."""
        s, tails, digest, self.counts = 0, 0, message, []
        for _ in range(self.t):
            digest, roots = self.hash(digest), []
            while not 0 < len(roots) <= (self.most or self.degree):
                drawn = number(rng(-(-self.n // 8) - self.m // 8)) >> self.m % 8
                u = times(low(number(digest) ^ s, self.m) | drawn << self.m, self.b)
                y = low(number(rng(-(-self.v // 8))), self.v)
                roots = [root for root, _ in (self.central(y) + self.element(u)).roots()]
                self.counts.append(len(roots))
            if not self.most:
                self._draws(roots, rng)
            choice = number(self.hash(pack(u, self.n))[:8]) % len(roots)
            x = times(sorted(map(self.bits, roots))[choice] | y << self.n, self.a)
            s, tails = low(x, self.m), tails << self.w - self.m | x >> self.m
        return pack(s | tails << self.m, self.m + self.t * (self.w - self.m))
