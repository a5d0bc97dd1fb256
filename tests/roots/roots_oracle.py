"""Polynomials for a compiled root finder, and what FLINT says their roots are."""

import ctypes
import random
import re

import flint

from support.building import runs_here

FASTEST = next(target for target in ("vpclmul", "avx2", "portable") if runs_here(target))


def field_spec(p, n, degree, constant_time=True, **tuning):
    lines = "".join(f'{key} = "{value}"\n' for key, value in tuning.items())
    return (
        f'family = "field"\ncharacteristic = "{p}"\ndegree = {n}\n'
        f"[roots]\ndegree = {degree}\nconstant_time = {str(constant_time).lower()}\n"
        f"[tuning]\n{lines}"
    )


def _modulus(text):
    coefficients = {}
    for term in text.replace(" ", "").split("+"):
        factor, x, exponent = re.fullmatch(r"(\d*)\*?(x?)\^?(\d*)", term).groups()
        coefficients[int(exponent or bool(x))] = int(factor or 1)
    return [coefficients.get(i, 0) for i in range(max(coefficients) + 1)]


class Oracle:
    def __init__(self, built):
        parameters = built.manifest["parameters"]
        self.built, self.random = built, random.Random(1)
        self.p, self.n = int(parameters["characteristic"]), parameters["degree"]
        self.degree, self.order = parameters["roots"]["degree"], self.p**self.n
        self.in_constant_time = parameters["roots"].get("constant_time", True)
        modulus = flint.fmpz_mod_poly_ctx(self.p)(_modulus(parameters["modulus"]))
        self.field = flint.fq_default_ctx(modulus=modulus)
        self.ring = flint.fq_default_poly_ctx(self.field)

    def element(self):
        return self.field([self.random.randrange(self.p) for _ in range(self.n)])

    def number(self, element):
        """The encoding, as an integer."""
        bits = 1 if self.p == 2 else 8 * self.built.sizes["encoded"] // self.n
        return sum(int(digit) << i * bits for i, digit in enumerate(element.to_list()))

    def dense(self, degree):
        return self.ring([self.element() for _ in range(degree + 1)])

    def with_roots(self, roots):
        product = self.ring.one()
        for root in roots:
            product *= self.ring([-root, 1])
        return product

    def planted(self, count, degree):
        """At least `count` roots, unless the field is so small that some coincide."""
        return self.with_roots([self.element() for _ in range(count)]) * self.dense(degree - count)

    def call(self, f, degree=None):
        """The result, and every element of `roots`. Those not written are 1.

        With a degree, it calls roots_of_degree, and the coefficients past that are not 0.
        """
        size, length = self.built.sizes["element"], self.built.sizes["encoded"]
        given, roots = (ctypes.create_string_buffer(size * (self.degree + i)) for i in (1, 0))
        for i in range(self.degree + 1):
            number = self.number(f[i]) if degree is None or i <= degree else 1
            encoding = number.to_bytes(length, "little")
            assert self.built.from_bytes(ctypes.byref(given, i * size), encoding) == 0
        for i in range(self.degree):
            self.built.from_uint(ctypes.byref(roots, i * size), ctypes.c_uint64(1))
        if degree is None:
            count = self.built.roots(roots, given)
        else:
            count = self.built.roots_of_degree(roots, given, ctypes.c_size_t(degree))
        out, found = ctypes.create_string_buffer(length), []
        for i in range(self.degree):
            self.built.to_bytes(out, ctypes.byref(roots, i * size))
            found.append(int.from_bytes(out.raw, "little"))
        return count, found

    def expected(self, f):
        return sorted(self.number(root) for root, _ in f.roots())

    def check(self, f, expected=None):
        count, found = self.call(f)
        least = max(f.degree(), 0)
        degree = self.random.choice([least, self.random.randint(least, self.degree)])
        if self.in_constant_time:
            self.check_in_constant_time(f, degree)
        else:
            assert degree == self.degree or self.call(f, degree) == (count, found), (f, degree)
        if f.is_zero():
            assert count == -4
            return
        expected = self.expected(f) if expected is None else sorted(map(self.number, expected))
        assert (count, found) == (len(expected), expected + [1] * (self.degree - len(expected))), f

    def check_in_constant_time(self, f, degree):
        """Zeros follow the roots up to the degree, and nothing is written after those."""
        roots = [] if f.is_zero() else self.expected(f)
        written = roots + [0] * (degree - len(roots)) + [1] * (self.degree - degree)
        assert self.call(f, degree) == (-4 if f.is_zero() else len(roots), written), (f, degree)

    def check_variety(self, repeats=2):
        degree, zero, a = self.degree, self.field.zero(), self.element()
        for f in (self.ring.zero(), self.ring.one(), self.dense(0), self.with_roots([a] * degree)):
            self.check(f)
        for roots in ([zero], [zero] * degree, [zero, a], [a, zero, a, a + 1], [a, a + 1, a - 1]):
            self.check(self.with_roots(roots[:degree]))
        for _ in range(repeats):
            for count in sorted({*range(min(degree, 5) + 1), degree}):
                self.check(self.planted(count, degree))
                self.check(self.planted(count, count))
                self.check(self.planted(count, self.random.randint(count, degree)))
