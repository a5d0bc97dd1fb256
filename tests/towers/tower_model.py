"""Towers as nested polynomials in plain Python, and checks of a library against them.

An element is the flat tuple of its coordinates, in the order of its encoding.
"""

import random
from math import prod

import flint


class Model:
    """Each modulus is the list of its lower coefficients, which are elements of the level below."""

    def __init__(self, p, moduli):
        self.p, self.moduli, self.degree = p, moduli, prod(map(len, moduli))
        self.below = Model(p, moduli[:-1]) if moduli else None
        self.zero, self.order = (0,) * self.degree, p**self.degree
        self.one = (1, *self.zero[1:])

    def add(self, a, b):
        return tuple((x + y) % self.p for x, y in zip(a, b, strict=True))

    def sub(self, a, b):
        return tuple((x - y) % self.p for x, y in zip(a, b, strict=True))

    def mul(self, a, b):
        if not self.moduli:
            return (a[0] * b[0] % self.p,)
        f, d = self.below, len(self.moduli[-1])
        xs, ys = ([x[i * f.degree :][: f.degree] for i in range(d)] for x in (a, b))
        c = [f.zero] * (2 * d - 1)
        for i, x in enumerate(xs):
            for j, y in enumerate(ys):
                if any(x) and any(y):
                    c[i + j] = f.add(c[i + j], f.mul(x, y))
        for top in reversed(range(d, 2 * d - 1)):
            for e, coefficient in enumerate(self.moduli[-1]):
                c[top - d + e] = f.sub(c[top - d + e], f.mul(c[top], coefficient))
        return sum(c[:d], ())

    def pow(self, a, exponent):
        result = self.one
        for bit in f"{exponent:b}":
            result = self.mul(result, result)
            result = self.mul(result, a) if bit == "1" else result
        return result

    def random(self, rng):
        """Half of the coordinates are extremes."""
        extremes = 0, 1, self.p - 1, self.p - 1, self.p // 2
        return tuple(rng.choice([rng.randrange(self.p), rng.choice(extremes)]) for _ in self.zero)

    def is_field(self, rng):
        """It is if some element has an irreducible minimal polynomial of the full degree."""
        context, n = flint.fmpz_mod_ctx(self.p), self.degree
        units = [tuple(int(i == j) for j in range(n)) for i in range(n)]
        for _ in range(4):
            a = tuple(rng.randrange(self.p) for _ in units)
            matrix = flint.fmpz_mod_mat([list(self.mul(a, unit)) for unit in units], context)
            if matrix.charpoly().is_irreducible():
                return True
        return False

    def encode(self, a):
        if self.p == 2:
            return sum(bit << i for i, bit in enumerate(a)).to_bytes(-(-len(a) // 8), "little")
        return b"".join(c.to_bytes(-(-self.p.bit_length() // 8), "little") for c in a)

    def _text(self, a):
        if not self.moduli:
            return str(a[0])
        size, name = self.below.degree, f"t{len(self.moduli)}"
        parts = ((i, a[i * size :][:size]) for i in range(len(self.moduli[-1])))
        terms = [f"({self.below._text(c)})*{name}^{i}" for i, c in parts if any(c)]
        return " + ".join(terms) or "0"

    def texts(self):
        if not self.moduli:
            return []
        top = f"t{len(self.moduli)}^{len(self.moduli[-1])}"
        return [*self.below.texts(), f"{top} + {self._text(sum(self.moduli[-1], ()))}"]

    def spec(self, *lines):
        keys = f"family = 'field'\ncharacteristic = '{self.p}'\ntower = {self.texts()}"
        return "\n".join([keys, *lines])


def random_tower(p, degrees, seed, small=False):
    """With `small`, the moduli have a few small coordinates, as those of pairings do."""
    rng, model = random.Random(seed), Model(p, [])

    def coordinate():
        return rng.choice([0, 0, 0, 1, -1, -1, 2, -3]) % p if small else rng.randrange(p)

    for degree in degrees:
        below = model
        while model is below or not model.is_field(rng):
            lower = [tuple(coordinate() for _ in below.zero) for _ in range(degree)]
            model = Model(p, [*below.moduli, lower])
    return model


class TowerChecks:
    """`library` is one of those of support.arrays."""

    def __init__(self, library, model):
        self.library, self.model, self.rng = library, model, random.Random(model.order)

    def held(self, *elements):
        library = self.library
        r = library.buffer(bytes(len(elements) * library.size))
        encodings = library.buffer(b"".join(map(self.model.encode, elements)))
        assert library.call("from_bytes_many", r, encodings, len(elements)) == 0
        return r

    def encodings(self, held):
        count = len(held) // self.library.size
        out = self.library.buffer(bytes(count * self.library.encoded_size))
        self.library.call("to_bytes_many", out, held, count)
        return bytes(out)

    def expect(self, held, *elements):
        assert self.encodings(held) == b"".join(map(self.model.encode, elements))

    def result(self, name, a, *others):
        """The result takes the place of the first operand."""
        r = self.held(a)
        self.library.call(name, r, r, *others)
        return r

    def check_products(self):
        f, rng = self.model, self.rng
        top = (f.p - 1,) * f.degree
        turns = tuple((f.p - 1) * (i % 2) for i in range(f.degree))
        for a, b in [(top, top), (turns, turns), (turns, top), (f.random(rng), f.random(rng))]:
            self.expect(self.result("mul", a, self.held(b)), f.mul(a, b))
            self.expect(self.result("sqr", a), f.mul(a, a))
        self.expect(self.result("sub", a, self.held(b)), f.sub(a, b))
        self.expect(self.result("gamma", a, 0), f.pow(a, f.p))

    def check_arrays(self, count):
        f = self.model
        xs, ys = ([f.random(self.rng) for _ in range(count)] for _ in "ab")
        r = self.held(*xs)
        self.library.call("mul_many", r, r, self.held(*ys), count)
        self.expect(r, *map(f.mul, xs, ys))

    def check_inverse(self):
        f, call = self.model, self.library.call
        self.expect(self.result("inv", f.zero), f.zero)
        while not any(a := f.random(self.rng)):
            pass
        r = self.result("inv", a)
        call("mul", r, r, self.held(a))
        self.expect(r, f.one)

    def square_root(self):
        """Returns the encoding of the root that comes back."""
        f = self.model
        a = f.random(random.Random(1))
        found = self.encodings(self.result("sqrt", f.mul(a, a)))
        assert found in (f.encode(a), f.encode(f.sub(f.zero, a)))
        return found
