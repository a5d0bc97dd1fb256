"""3IC-p and pFLASH as docs/3ic-and-pflash.md has them, sharing nothing with the generator."""

from functools import cached_property
from itertools import islice

import flint
from rainbow_model import Model as Layered

from support.small_fields import SmallField


class Model:
    """`modulus` has the exponent and the coefficient of each term, over the prime field."""

    def __init__(self, q, degree, minus, alpha, modulus):
        self.f, self.degree, self.alpha = SmallField(q), degree, alpha
        self.n = degree if alpha else 3 * degree
        self.equations, self.bits = self.n - minus, q.bit_length() - 1
        words = ("cstar", q, degree, minus, alpha) if alpha else ("3ic", q, degree, minus)
        self.label = " ".join(map(str, words)).encode() + b"\0"
        ring = flint.fmpz_mod_poly_ctx(2 if self.f.modulus else q)
        terms = [modulus.get(e, 0) for e in range(max(modulus) + 1)]
        self.big = flint.fq_default_ctx(modulus=ring(terms))

    @cached_property
    def _digits(self):
        """Each digit as an element of the extension."""
        if not self.f.modulus:
            return [self.big(digit) for digit in range(self.f.q)]
        ring = flint.fq_default_poly_ctx(self.big)
        roots = ring([self.f.modulus >> i & 1 for i in range(self.bits + 1)]).roots()
        b = min((root for root, _ in roots), key=lambda a: [*map(int, a.to_list())][::-1])
        return [
            sum((b**t for t in range(self.bits) if digit >> t & 1), self.big(0))
            for digit in range(self.f.q)
        ]

    def elements(self, digits):
        x, starts = self.big.gen(), range(0, self.n, self.degree)
        runs = (digits[at : at + self.degree] for at in starts)
        return [sum(self._digits[d] * x**j for j, d in enumerate(run)) for run in runs]

    def central(self, digits):
        x = self.elements(digits)
        if self.alpha:
            return [x[0] * x[0].frobenius(self.bits * self.alpha)]
        return [x[0] * x[1], x[1] * x[2], x[2] * x[0]]

    def maps(self, seed):
        """A, s and B."""
        f, n = self.f, self.n
        stream = iter(f.stream(b"\0" + self.label + seed, 12 * n * n))
        matrices = Layered(f.q, [1, 1], False)
        a, s = matrices._regular_matrix(stream, n), list(islice(stream, n))
        b = matrices._regular_matrix(stream, n)
        while not f.modulus and f.product([s], a)[0][-1] == 0:
            s = list(islice(stream, n))
        return a, s, b

    def target(self, message):
        return self.f.stream(b"\1" + self.label + message, self.equations)

    def verify(self, signature, message, polynomials):
        w = self.f.unpack(signature, self.n - 1)
        return w is not None and self.f.evaluate(polynomials, w) == self.target(message)
