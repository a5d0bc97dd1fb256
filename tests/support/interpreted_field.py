"""Any field, whose kernels run in the interpreter on any target, beside FLINT's polynomials."""

import flint
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


class Interpreted:
    """Without a degree, p is the name of a shipped set."""

    def __init__(self, folder, p, degree, target, functions):
        path = folder / "s.toml"
        path.write_text(f'family = "field"\ncharacteristic = "{p}"\ndegree = {degree}')
        name = str(path) if degree else p
        family = family_of(catalogue.load(name, targets=[target], only=functions.split()))
        variant = family.variant(TARGETS[target], Chooser(family.spec, TARGETS[target]))
        self.kernels, self.sizes = {k.name: k for k in variant.kernels}, family.object_sizes()
        field = family.params.field
        self.p, self.degree = field.characteristic, field.degree
        self.ring = flint.fmpz_mod_poly_ctx(self.p)
        self.modulus = self.ring(bits(field.modulus) if self.p == 2 else list(field.modulus))
        self.step = 1 if self.p == 2 else 8 * field.coefficient_bytes

    def encoding(self, a):
        number = sum(int(c) << (self.step * i) for i, c in enumerate(a.coeffs()))
        return number.to_bytes(self.sizes["encoded"], "little")

    def call(self, name, *args, size="element"):
        r = bytearray(b"\xa5" * self.sizes[size])
        assert not run(self.kernels[name], r, *args)
        return r

    def put(self, a):
        return self.call("from_bytes", self.encoding(a))

    def holds(self, held, a):
        return self.call("to_bytes", held, size="encoded") == self.encoding(a % self.modulus)

    def samples(self, rng):
        p, n = self.p, self.degree
        sparse = [[0] * (n - 1) + [1], [0] * (n // 2) + [p - 1] * (n - n // 2)]
        randoms = ([rng.randrange(p) for _ in range(n)] for _ in range(3))
        return [self.ring(a) for a in ([], [1], [p - 1] * n, *sparse, *randoms)]


def bits(number):
    return [(number >> i) & 1 for i in range(number.bit_length())]
