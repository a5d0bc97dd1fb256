"""Checks a compiled binary field against FLINT's polynomials, which had no part in deriving it."""

import ctypes
import random

import flint

from support.building import MODES, compile_as, generate_into, runs_here, self_test


def poly(value):
    return flint.nmod_poly([int(bit) for bit in reversed(f"{value:b}")], 2)


def integer(polynomial):
    return int("0" + "".join(str(c) for c in reversed(polynomial.coeffs())), 2)


def random_modulus(degree, seed):
    """A dense irreducible polynomial."""
    rng = random.Random(seed)
    while True:
        modulus = 1 << degree | rng.getrandbits(degree) | 1
        if flint.fmpz_mod_poly_ctx(2)(list(map(int, poly(modulus).coeffs()))).is_irreducible():
            return modulus


def spec_text(degree, modulus=None, **tuning):
    lines = ['family = "field"', "characteristic = 2", f"degree = {degree}"]
    if modulus:
        terms = (f"x^{e}" for e in range(degree + 1) if modulus >> e & 1)
        lines.append(f'modulus = "{" + ".join(terms)}"')
    return "\n".join([*lines, "[tuning]", *(f'{k} = "{v}"' for k, v in tuning.items()), ""])


def modulus_of(built):
    powers = {"1": "x^0", "x": "x^1"}
    terms = built.manifest["parameters"]["modulus"].split(" + ")
    return sum(1 << int(powers.get(term, term)[2:]) for term in terms)


class Compiled:
    """Calls a library with integers for elements."""

    def __init__(self, built):
        self.built, self.size, self.encoded = built, built.sizes["element"], built.sizes["encoded"]

    def array(self, values):
        """One byte follows the elements, to show a write past them."""
        array = ctypes.create_string_buffer(b"\xa5" * (self.size * len(values) + 1))
        for i, value in enumerate(values):
            place = ctypes.byref(array, i * self.size)
            assert self.built.from_bytes(place, value.to_bytes(self.encoded, "little")) == 0
        return array

    def values(self, array):
        assert array.raw[-2] == 0xA5
        found = []
        for at in range(0, len(array) - 2, self.size):
            out = ctypes.create_string_buffer(b"\xa5" * (self.encoded + 1))
            self.built.to_bytes(out, ctypes.byref(array, at))
            assert out.raw[self.encoded] == 0xA5
            found.append(int.from_bytes(out.raw[: self.encoded], "little"))
        return found

    def call(self, name, *elements, extra=()):
        """The result, which must be the same when it overwrites any of the inputs."""
        results = set()
        for place in range(len(elements) + 1):
            arrays = [self.array([value]) for value in (*elements, 1)]
            getattr(self.built, name)(arrays[place], *arrays[:-1], *extra)
            results.update(self.values(arrays[place]))
        assert len(results) == 1, name
        return results.pop()


def check_field(built, samples=3):
    c, modulus = Compiled(built), poly(modulus_of(built))
    n, rng = modulus.degree(), random.Random(1)
    values = [0, 1, (1 << n) - 1, 1 << n - 1, *(rng.getrandbits(n) for _ in range(samples))]

    def mul(a, b):
        return integer(poly(a) * poly(b) % modulus)

    for a, b in zip(values, values[2:] + values[:2], strict=True):
        assert c.call("add", a, b) == c.call("sub", a, b) == a ^ b
        assert c.call("neg", a) == a
        assert c.call("mul", a, b) == mul(a, b)
        assert c.call("sqr", a) == c.call("mul", a, a) == mul(a, a)
        root, inverse = c.call("sqrt", a), c.call("inv", a)
        assert mul(root, root) == a
        assert mul(a, inverse) == 1 if a else inverse == 0
        for length in (0, 1, 9):
            exponent = rng.randbytes(length)
            power = poly(a).pow_mod(int.from_bytes(exponent, "little"), modulus)
            assert c.call("pow", a, extra=(exponent, ctypes.c_size_t(length))) == integer(power)
        wide, r = ctypes.create_string_buffer(2 * c.size), c.array([0])
        built.mul_wide(wide, c.array([a]), c.array([b]))
        built.reduce(r, wide)
        assert c.values(r) == [mul(a, b)]
    _check_gamma(c, modulus, values[2], values[-1])
    _check_choices(c, n, values[2], values[-1])
    _check_arrays(c, mul, values[::-1], values[1:] + values[:1])
    _check_encodings(c, n, values[-1])


def _check_gamma(c, modulus, *values):
    n = modulus.degree()
    for a in values:
        conjugates = [poly(a)]
        while len(conjugates) < n:
            conjugates.append(conjugates[-1] ** 2 % modulus)
        for k in (*range(n.bit_length() + 2), 64, 2**31, 2**32 - 1):
            expected = integer(conjugates[pow(2, k, n)])
            assert c.call("gamma", a, extra=(ctypes.c_uint(k),)) == expected, k


def _check_choices(c, n, a, b):
    for bit in (0, 1, 2, 256, 2**31):
        # Above an `unsigned`, a caller may leave anything in the register.
        argument = ctypes.c_uint64(bit | 5 << 32 if c.built.assembled else bit)
        assert c.call("select", a, b, extra=(argument,)) == (b if bit else a)
        x, y = c.array([a]), c.array([b])
        c.built.cswap(x, y, argument)
        c.built.cswap(x, x, argument)
        assert c.values(x) + c.values(y) == ([b, a] if bit else [a, b])
    assert c.built.equal(c.array([b]), c.array([b])) == 1
    for position in {*range(0, n, 29), n - 1}:
        assert c.built.equal(c.array([b]), c.array([b ^ 1 << position])) == 0


def _check_arrays(c, mul, xs, ys):
    products = [mul(x, y) for x, y in zip(xs, ys, strict=True)]
    for count in range(len(xs) + 1):
        for place in range(3):
            arrays = [c.array(values[:count]) for values in (xs, ys, xs)]
            c.built.mul_many(arrays[place], *arrays[:2], ctypes.c_size_t(count))
            assert c.values(arrays[place]) == products[:count]
        a = c.array(xs)
        c.built.dot(a, a, c.array(ys), ctypes.c_size_t(count))
        assert c.values(a) == [integer(sum(map(poly, products[:count]), poly(0))), *xs[1:]]


def _check_encodings(c, n, a):
    r = c.array([a])
    if n <= 20:
        assert r.raw[:-2] == a.to_bytes(len(r.raw) - 2, "little")
    for value in (0, 1, 2, 2**64 - 1, 2**63):
        c.built.from_uint(r, ctypes.c_uint64(value))
        assert c.values(r) == [value % 2]
    for position in range(n, 8 * c.encoded):
        r = c.array([1])
        assert c.built.from_bytes(r, (a | 1 << position).to_bytes(c.encoded, "little")) == -1
        assert c.values(r) == [0]


def check_modes(folder, spec, modes=MODES, cflags="-O1"):
    """Generates only the targets that the modes need. Returns the folder."""
    generate_into(folder, spec, targets=list(dict.fromkeys(target for target, _ in modes)))
    for target, asm in modes:
        if not runs_here(target):  # the comparison with FLINT makes too many calls for Bochs
            self_test(folder, target, asm, cflags)
            continue
        built = compile_as(folder, target, asm, cflags)
        built.assembled = asm
        check_field(built)
    return folder
