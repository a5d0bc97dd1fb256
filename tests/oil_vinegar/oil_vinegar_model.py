"""UOV and MAYO as their definitions state them, for small parameters. An m-vector is an integer."""

from functools import cache, reduce
from hashlib import shake_256
from operator import xor

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def shake(data, length):
    return shake_256(data).digest(length)


def stream(key, length, iv=bytes(16)):
    blocks = ((int.from_bytes(iv) ^ c).to_bytes(16) for c in range(length // 16 + 1))
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(b"".join(blocks))[:length]


@cache
def multiples(q, factor):
    """The product of each byte of packed elements by one element."""

    def product(a):
        total = 0
        for bit in range(8):
            total ^= a * ((factor >> bit) & 1)
            a = (a << 1) ^ ({16: 0x13, 256: 0x11B}[q] if a >= q // 2 else 0)
        return total

    return bytes(product(a % q) | product(a // q) << 4 for a in range(256))


class _Model:
    def __init__(self, q, n, m, o):
        self.q, self.n, self.m, self.o, self.v = q, n, m, o, n - o
        self.bits = q.bit_length() - 1
        self.entry = self.size(m)
        upper = [(i, j) for i in range(n) for j in range(i, n)]
        self.places = sorted(upper, key=lambda at: (at[0] >= self.v) + (at[1] >= self.v))
        self.p3_bytes = o * (o + 1) // 2 * self.entry
        self.streamed = len(upper) * self.entry - self.p3_bytes

    def size(self, count):
        return -(-count * self.bits // 8)

    def elements(self, data, count):
        return [self.element(int.from_bytes(data, "little"), i) for i in range(count)]

    def element(self, vector, i):
        return (vector >> (self.bits * i)) % self.q

    def packed(self, elements):
        number = sum(e << (self.bits * i) for i, e in enumerate(elements))
        return number.to_bytes(self.size(len(elements)), "little")

    def scaled(self, factor, vector):
        data = vector.to_bytes(self.size(vector.bit_length() // self.bits + 1), "little")
        return int.from_bytes(data.translate(multiples(self.q, factor)), "little")

    def combined(self, factors, vectors):
        return reduce(xor, map(self.scaled, factors, vectors), 0)

    def entries(self, data):
        starts = range(0, len(data), self.entry)
        return [int.from_bytes(data[at : at + self.entry], "little") for at in starts]

    def joined(self, entries):
        return b"".join(entry.to_bytes(self.entry, "little") for entry in entries)

    def form(self, matrix):
        """Gives Q(a, b) for the bytes P1 || P2 || P3, with zeros for those that are missing."""
        rows = [[0] * self.n for _ in range(self.n)]
        for (i, j), entry in zip(self.places, self.entries(matrix), strict=False):
            rows[i][j] = entry
        times = cache(lambda b: [self.combined(b, row) for row in rows])
        return lambda a, b: self.combined(a, times(tuple(b)))

    def expand(self, seed):
        """Gives the public seed, the bytes of O, a basis of the oil space, and P1 || P2 || P3."""
        both = shake(seed, 16 + self.size(self.v * self.o))
        flat, units = self.elements(both[16:], self.v * self.o), range(self.o)
        basis = [self.column(flat, c) + [int(c == d) for d in units] for c in units]
        matrix = stream(both[:16], self.streamed)
        q = self.form(matrix)
        p3 = (q(a, b) ^ (a != b and q(b, a)) for i, a in enumerate(basis) for b in basis[i:])
        return both[:16], both[16:], basis, matrix + self.joined(p3)

    def solve(self, columns, y, free):
        """Each pivot carries, above its m elements, the combination of columns that gave it."""
        pivots = {}

        def reduced(vector):
            for row, pivot in pivots.items():
                vector ^= self.scaled(self.element(vector, row), pivot)
            return vector

        for p, column in enumerate(columns):
            vector = reduced(column | 1 << (self.bits * (self.m + p)))
            row = next((i for i in range(self.m) if self.element(vector, i)), None)
            if row is not None:
                inverse = multiples(self.q, self.element(vector, row)).index(1)
                pivots[row] = self.scaled(inverse, vector)
        x = reduced(y ^ self.combined(free, columns))
        solution = [r ^ self.element(x, self.m + p) for p, r in enumerate(free)]
        return solution if len(pivots) == self.m else None

    def with_oil(self, vinegar, oil, basis):
        vectors = [int.from_bytes(self.packed(vector), "little") for vector in (vinegar, *basis)]
        total = self.combined([1, *oil], vectors)
        return [self.element(total, i) for i in range(self.n)]


class Uov(_Model):
    seed_bytes, salt_bytes = 32, 16

    def __init__(self, q, n, m, keys):
        super().__init__(q, n, m, m)
        self.format = keys
        self.spec = f'family = "uov"\nq = {q}\nn = {n}\nm = {m}\nkeys = "{keys}"\n'

    def column(self, flat, c):
        return flat[c * self.v : (c + 1) * self.v]

    def keys(self, seed):
        public_seed, o, basis, matrix = self.expand(seed)
        pk = matrix if self.format == "classic" else public_seed + matrix[self.streamed :]
        if self.format == "pkc_skc":
            return pk, seed
        q, units = self.form(matrix), [[int(i == j) for j in range(self.n)] for i in range(self.v)]
        s = self.joined(q(unit, b) ^ q(b, unit) for unit in units for b in basis)
        return pk, seed + o + matrix[: self.streamed - len(s)] + s

    def sign(self, msg, seed, salt):
        _, _, basis, matrix = self.expand(seed)
        q, (t,) = self.form(matrix), self.entries(shake(msg + salt, self.entry))
        for attempt in range(256):
            a = self.elements(shake(msg + salt + seed + bytes([attempt]), self.v), self.v)
            oil = self.solve([q(a, b) ^ q(b, a) for b in basis], t ^ q(a, a), [0] * self.m)
            if oil:
                return self.packed(self.with_oil(a, oil, basis)) + salt
        return None


class Mayo(_Model):
    def __init__(self, n, m, o, k, bits, modulus):
        super().__init__(16, n, m, o)
        self.k, self.modulus, self.digest_bytes = k, modulus, bits // 4
        self.seed_bytes = self.salt_bytes = bits // 8 + 8
        pairs = [(i, j) for i in range(k) for j in range(i, k)][::-1]
        self.z = [[pairs.index((min(i, j), max(i, j))) for j in range(k)] for i in range(k)]
        self.spec = (
            f'family = "mayo"\nn = {n}\nm = {m}\no = {o}\nk = {k}\nsecurity_bits = {bits}\n'
            f"modulus = {modulus}\nexponents = {self.z}\n"
        )

    def column(self, flat, c):
        return flat[c :: self.o]

    def keys(self, seed):
        public_seed, _, _, matrix = self.expand(seed)
        return public_seed + matrix[self.streamed :], seed

    def shifted(self, vector, exponent):
        f = int.from_bytes(self.packed(self.modulus), "little") | 16**self.m
        for _ in range(exponent):
            vector = (vector << 4) ^ self.scaled(self.element(vector, self.m - 1), f)
        return vector

    def sign(self, msg, seed, drawn):
        """The whipped map is affine in the oil, so its values at unit vectors give the system."""
        _, _, basis, matrix = self.expand(seed)
        k, o, size, q = self.k, self.o, self.size(self.v), self.form(matrix)
        digest = shake(msg, self.digest_bytes)
        salt = shake(digest + drawn + seed, self.salt_bytes)
        target = shake(digest + salt, self.entry + 32)
        linear = self.entries(stream(target[-32:-16], self.n * self.entry, target[-16:]))

        def vectors(vinegars, x):
            return [self.with_oil(a, x[i * o : (i + 1) * o], basis) for i, a in enumerate(vinegars)]

        def whipped(s):
            total = 0
            for a, row in zip(s, self.z, strict=True):
                total ^= self.shifted(self.combined(a, linear), row[0])
                total ^= reduce(xor, map(self.shifted, (q(a, b) for b in s), row))
            return total

        for attempt in range(256):
            data = shake(digest + salt + seed + bytes([attempt]), k * size + k * o)
            vinegars = [self.elements(data[i * size :], self.v) for i in range(k)]
            base = whipped(vectors(vinegars, []))
            columns = [whipped(vectors(vinegars, [0] * p + [1])) ^ base for p in range(k * o)]
            y = self.entries(target[:-32])[0] ^ base
            if x := self.solve(columns, y, self.elements(data[k * size :], k * o)):
                return self.packed([e for s in vectors(vinegars, x) for e in s]) + salt
        return None
