"""Rainbow and TTS as docs/multivariate.md describes them, sharing nothing with the generator."""

import hashlib
from itertools import islice

from support.small_fields import SmallField


class Model:
    def __init__(self, q, layers, sparse):
        self.f, self.layers, self.sparse = SmallField(q), layers, sparse
        self.n, self.m = sum(layers), sum(layers[1:])
        words = "tts" if sparse else "rainbow", q, *layers
        self.label = " ".join(map(str, words)).encode() + b"\0"

    def target(self, salt, message):
        return self.f.stream(b"\1" + self.label + salt + message, self.m)

    def verify(self, signature, message, polynomials):
        w = self.f.unpack(signature[:-16], self.n)
        if w is None or None in polynomials:
            return False
        return self.f.evaluate(polynomials, w) == self.target(signature[-16:], message)

    def secret_key(self, seed):
        """Its bytes, A, s, B, and the central map as terms (coefficient, i, j, equation)."""
        enough = 3 * self.n**2 * (self.m + 20)
        stream = iter(self.f.stream(b"\0" + self.label + seed, enough))
        a = self._regular_matrix(stream, self.n)
        s = list(islice(stream, self.n))
        b = self._regular_matrix(stream, self.m)
        stored, terms = [], []
        for number, o in enumerate(self.layers[1:], 1):
            v = sum(self.layers[:number])
            if self.sparse:
                places = self._sparse_places(number, v, o)
                drawn = list(islice(filter(None, stream), len(places)))
                terms += [(1, 0, v + 1 + e, v - self.layers[0] + e) for e in range(o)]
            else:
                places = self._dense_places(v, o)
                drawn = [int(e == j) for e in range(o) for j in range(o)]
                drawn += islice(stream, len(places) - o * o)
            stored += drawn
            for c, (i, j, e) in zip(drawn, places, strict=True):
                terms.append((c, i, j, v - self.layers[0] + e))
        parts = [*a, s, *b, self.central(terms, s), stored]
        return seed + b"".join(map(self.f.store, parts)), a, s, b, terms

    def central(self, terms, x):
        f, x, y = self.f, [1, *x], [0] * self.m
        for c, i, j, e in terms:
            y[e] = f.add(y[e], f.mul(c, f.mul(x[i], x[j])))
        return y

    @staticmethod
    def _dense_places(v, o):
        places = []
        for i in range(v + 1):
            places += [(i, v + 1 + j, e) for e in range(o) for j in range(o)]
            places += [(i, j, e) for j in range(v + 1) for e in range(o)]
        return places

    def _sparse_places(self, number, v, o):
        def order(e):
            data = hashlib.shake_256(b"\3" + self.label + bytes([number, e])).digest(8 * v)
            return [i + 1 for _, i in sorted((data[8 * i : 8 * i + 8], i) for i in range(v))]

        pi, r, left = [order(e) for e in range(o + 1)], v // o, v % o
        h = (left + 1) // 2
        places = [
            (pi[e][s * o + j], v + 1 + j, e) for s in range(r) for e in range(o) for j in range(o)
        ]
        for t in range(h):
            other = t + h if t + h < left else t
            places += [(pi[e][r * o + t], pi[e][r * o + other], e) for e in range(o)]
        return places + [(pi[o][t], 0, t % o) for t in range(v)]

    def _regular_matrix(self, stream, size):
        while True:
            matrix = [list(islice(stream, size)) for _ in range(size)]
            if self._is_regular(matrix):
                return matrix

    def _is_regular(self, rows):
        f = self.f
        while rows:
            pivot = next((row for row in rows if row[0]), None)
            if pivot is None:
                return False
            rows = [
                [
                    f.sub(f.mul(x, pivot[0]), f.mul(y, row[0]))
                    for x, y in zip(row, pivot, strict=True)
                ][1:]
                for row in rows
                if row is not pivot
            ]
        return True
