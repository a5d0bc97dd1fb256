"""Classic McEliece in plain Python, from its definition. It shares no code with the generator.

The methods differ too: tables of logarithms, Gaussian elimination for the Goppa polynomial, and
Euclid's algorithm modulo g^2 for decoding. Bit strings are integers, and polynomials are lists
with the lowest coefficient first.
"""

import hashlib
import re
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest


def shake(data, length=32):
    return hashlib.shake_256(data).digest(length)


def to_bytes(value, bits):
    return value.to_bytes(-(-bits // 8), "little")


def field_ordering(data):
    """The permutation that sorts 32-bit numbers, or None if two are equal."""
    numbers = [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)]
    if len(set(numbers)) < len(numbers):
        return None
    return sorted(range(len(numbers)), key=numbers.__getitem__)


def _layers(p):
    size = len(p)
    if size == 2:
        return [[p[0]]]
    inverse = sorted(range(size), key=p.__getitem__)
    least = [None] * size
    for start in range(size):
        x = start
        while least[x] is None:
            least[x], x = start, p[inverse[x ^ 1] ^ 1]
    first = [number & 1 for number in least[::2]]
    switched = [y ^ first[y >> 1] for y in p]
    last = [y & 1 for y in switched[::2]]
    rest = [switched[x ^ last[x >> 1]] >> 1 for x in range(size)]
    halves = zip(_layers(rest[::2]), _layers(rest[1::2]), strict=True)
    middle = [[bit for pair in zip(*both, strict=True) for bit in pair] for both in halves]
    return [first, *middle, last]


def control_bits(pi):
    bits = "".join(str(bit) for layer in _layers(pi) for bit in layer)
    return int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")


def _exponent(text, variable):
    found = re.search(variable + r"(?:\^(\d+))?", text)
    return int(found[1] or 1) if found else 0


def _binary_polynomial(text, variable):
    return sum(1 << _exponent(term, variable) for term in text.split("+"))


def _extension_polynomial(text, degree):
    """Reads the likes of y^9 + (z^2 + 1)*y^3 + y + z + 1."""
    coefficients = [0] * (degree + 1)
    for term in re.split(r"\+(?![^(]*\))", text):
        coefficients[_exponent(term, "y")] ^= _binary_polynomial(term, "z")
    return coefficients


def _trimmed(f):
    while f and not f[-1]:
        f.pop()
    return f


class Field:
    def __init__(self, m, modulus):
        def product(a, b):
            total = 0
            for bit in reversed(range(m)):
                total = total << 1 ^ modulus * (total >> m - 1) ^ a * (b >> bit & 1)
            return total

        for generator in range(2, 1 << m):
            powers = [1]
            while (following := product(powers[-1], generator)) != 1:
                powers.append(following)
            if len(powers) == (1 << m) - 1:
                break
        self.order, self.exp = len(powers), powers * 2
        self.log = {power: i for i, power in enumerate(powers)}

    def mul(self, a, b):
        return self.exp[self.log[a] + self.log[b]] if a and b else 0

    def inverse(self, a):
        return self.exp[self.order - self.log[a]]

    def plus_multiple(self, f, factor, g):
        return [a ^ self.mul(factor, b) for a, b in zip_longest(f, g, fillvalue=0)]

    def product(self, f, g):
        total = []
        for shift, factor in enumerate(f):
            total = self.plus_multiple(total, factor, [0] * shift + g)
        return total

    def divide(self, f, g):
        f, quotient = _trimmed(list(f)), [0] * len(f)
        while (shift := len(f) - len(g)) >= 0:
            quotient[shift] = self.mul(f[-1], self.inverse(g[-1]))
            f = _trimmed(f[:shift] + self.plus_multiple(f[shift:], quotient[shift], g))
        return _trimmed(quotient), f

    def evaluate(self, f, x):
        return reduce(lambda value, c: self.mul(value, x) ^ c, reversed(f), 0)

    def minimal_polynomial(self, beta, modulus):
        """None unless it has the degree of the modulus."""
        t, powers = len(modulus) - 1, [[1]]
        for _ in range(t):
            powers.append(self.divide(self.product(powers[-1], beta), modulus)[1])
        rows = [[power[i] if i < len(power) else 0 for power in powers] for i in range(t)]
        for i in range(t):
            pivot = next((j for j in range(i, t) if rows[j][i]), None)
            if pivot is None:
                return None
            rows[i], rows[pivot] = rows[pivot], rows[i]
            unit = self.plus_multiple([], self.inverse(rows[i][i]), rows[i])
            rows = [self.plus_multiple(row, row[i], unit) for row in rows]
            rows[i] = unit
        return [row[t] for row in rows] + [1]


def _echelon(rows, columns):
    """Reduces in place. Gives the pivots that lie among the first columns."""
    pivots = []
    for column in range(columns):
        rank, bit = len(pivots), 1 << column
        found = next((i for i in range(rank, len(rows)) if rows[i] & bit), None)
        if found is not None:
            pivot, rows[found] = rows[found], rows[rank]
            rows[:] = [row ^ pivot if row & bit else row for row in rows]
            rows[rank] = pivot
            pivots.append(column)
    return pivots


@dataclass
class Key:
    """`alphas` and the rows of (I | T) go on past the support, to the end of the field."""

    pk: bytes
    sk: bytes
    g: list
    alphas: list
    rows: list
    s: bytes


class McEliece:
    """Takes the parameters of a manifest."""

    def __init__(self, m, n, t, semi_systematic, plaintext_confirmation, modulus, goppa_modulus):
        self.m, self.n, self.t, self.q, self.r = m, n, t, 1 << m, m * t
        self.semi_systematic, self.confirms = semi_systematic, plaintext_confirmation
        self.field = Field(m, _binary_polynomial(modulus, "x"))
        self.goppa_modulus = _extension_polynomial(goppa_modulus, t)

    def _elements(self, data):
        return [(data[at] | data[at + 1] << 8) % self.q for at in range(0, len(data), 2)]

    def _alphas(self, pi):
        return [int(f"{x:0{self.m}b}"[::-1], 2) for x in pi]

    def expand(self, delta):
        """The rejection secret, the order bytes, the polynomial bytes and the next seed."""
        sizes, parts = (-(-self.n // 8), 4 * self.q, 2 * self.t, 32), []
        stream = shake(b"\x40" + delta, sum(sizes))
        for size in sizes:
            parts.append(stream[:size])
            stream = stream[size:]
        parts[0] = to_bytes(int.from_bytes(parts[0], "little") % (1 << self.n), self.n)
        return parts

    def _parity_check(self, g, alphas):
        field, rows = self.field, []
        digits = [bytes(b"01"[byte >> bit & 1] for byte in range(256)) for bit in range(8)]
        points = alphas[::-1]
        values = [field.inverse(field.evaluate(g, alpha)) for alpha in points]
        for _ in range(self.t):
            halves = bytes(v & 255 for v in values), bytes(v >> 8 for v in values)
            rows += [int(halves[b // 8].translate(digits[b % 8]), 2) for b in range(self.m)]
            values = list(map(field.mul, values, points))
        return rows

    def attempt(self, delta):
        """A key, or None."""
        s, order_bytes, polynomial_bytes, _ = self.expand(delta)
        g = self.field.minimal_polynomial(self._elements(polynomial_bytes), self.goppa_modulus)
        pi = field_ordering(order_bytes)
        if g is None or pi is None:
            return None
        r, chosen = self.r, 2**32 - 1
        rows = self._parity_check(g, self._alphas(pi))
        pivots = _echelon(rows, r + 32 * self.semi_systematic)
        fixed = r - 32 * self.semi_systematic
        if len(pivots) < r or pivots[:fixed] != list(range(fixed)):
            return None
        if self.semi_systematic:
            chosen = sum(1 << pivot - fixed for pivot in pivots[fixed:])
            for i, pivot in enumerate(pivots):
                pi[i], pi[pivot] = pi[pivot], pi[i]
                both = 1 << i ^ 1 << pivot
                rows = [row ^ both if (row >> i ^ row >> pivot) & 1 else row for row in rows]
        pk = b"".join(to_bytes(row % (1 << self.n) >> r, self.n - r) for row in rows)
        goppa = b"".join(to_bytes(c, 16) for c in g[:-1])
        sk = delta + to_bytes(chosen, 64) + goppa + control_bits(pi) + s
        return Key(pk, sk, g, self._alphas(pi), rows, s)

    def keypair(self, draw):
        delta = draw(32)
        while (key := self.attempt(delta)) is None:
            delta = self.expand(delta)[3]
        return key

    def fixed_weight(self, draw):
        tau, reach = self.t, self.n
        while reach < self.q:
            tau, reach = 2 * tau, 2 * reach
        while True:
            positions = [x for x in self._elements(draw(2 * tau)) if x < self.n][: self.t]
            if len(set(positions)) == self.t:
                return positions

    def _hash(self, domain, e, rest=b""):
        return shake(bytes([domain]) + to_bytes(e, self.n) + rest)

    def encrypt(self, key, positions):
        """The ciphertext and secret for any errors. One outside the support is not hashed."""
        e = sum(1 << position for position in positions)
        syndrome = sum((row & e).bit_count() % 2 << i for i, row in enumerate(key.rows))
        e %= 1 << self.n
        ct = to_bytes(syndrome, self.r) + (self._hash(2, e) if self.confirms else b"")
        return ct, self._hash(1, e, ct)

    def enc(self, key, draw):
        return self.encrypt(key, self.fixed_weight(draw))

    def _locator(self, key, word):
        """sigma, from sigma * (the sum of 1 / (x - alpha) over the word) = sigma' modulo g^2."""
        field = self.field
        square, total = field.product(key.g, key.g), []
        for alpha in (key.alphas[j] for j in range(self.r) if word >> j & 1):
            steps = [0]  # Horner's rule also gives the quotient by x - alpha
            for c in reversed(square):
                steps.append(field.mul(steps[-1], alpha) ^ c)
            total = field.plus_multiple(total, field.inverse(steps[-1]), steps[-2:0:-1])
        (a, b), (before, sigma) = (square, _trimmed(total)), ([], [1])
        while len(b) > self.t:
            quotient, remainder = field.divide(a, b)
            a, b = b, remainder
            before, sigma = sigma, field.plus_multiple(before, 1, field.product(quotient, sigma))
        return sigma

    def dec(self, key, ct):
        """The status and the secret."""
        word = int.from_bytes(ct[: -(-self.r // 8)], "little")
        if word >> self.r:
            return -1, b"\xff" * 32
        sigma = self._locator(key, word)
        roots = [j for j in range(self.n) if not self.field.evaluate(sigma, key.alphas[j])]
        again, secret = self.encrypt(key, roots)
        return 0, secret if len(roots) == self.t and again == ct else shake(b"\0" + key.s + ct)
