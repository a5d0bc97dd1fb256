"""The checks that every representation of a field must pass, under the interpreter, against FLINT.

An element is an integer whose base-p digits are its coefficients.
"""

import random

import flint
from fieldsmith.fields.element import Formulas
from fieldsmith.ir import Builder
from fieldsmith.ir.interpreter import run


class Reference:
    """FLINT's field with the same modulus."""

    def __init__(self, algebra):
        self.p, self.degree, modulus = algebra.characteristic, algebra.degree, algebra.modulus
        if isinstance(modulus, int):
            modulus = [(modulus >> i) & 1 for i in range(self.degree + 1)]
        self.order = self.p**self.degree
        self.field = flint.fq_default_ctx(modulus=flint.fmpz_mod_poly_ctx(self.p)(list(modulus)))

    def element(self, number):
        return self.field([number // self.p**i % self.p for i in range(self.degree)])

    def number(self, element):
        return sum(int(c) * self.p**i for i, c in enumerate(element.to_list()))

    def apply(self, rule, *numbers):
        return self.number(rule(*map(self.element, numbers)))

    def pairs(self, count):
        """The extremes first, and then random elements."""
        rng, top = random.Random(self.order), self.order - 1
        pairs = [(top, top), (0, top), (1, 0)]
        pairs += [(rng.randrange(self.order), rng.randrange(self.order)) for _ in range(count)]
        return pairs[:count]


def inverse(a):
    return a if a == 0 else 1 / a


# Each formula on Elements, and the same in FLINT where it is spelt differently.
FORMULAS = {
    "sums": (lambda a, b: (a + b) - (-a) + 3 - (5 - b), None),
    "products": (lambda a, b: a * b + 7 * a**2 - b**3 * a**0, None),
    "constant": (
        lambda a, b: a * a.formulas.constant(a.formulas.algebra.order - 1),
        lambda a, b, top: a * top,
    ),
    "select": (
        lambda a, b: a.formulas.select((a - b).is_zero(), 1, a.formulas.select(a.is_zero(), b, a)),
        lambda a, b, top: a**0 if a == b else b if a == 0 else a,
    ),
}
POWERS = {
    "inverse": (lambda a, b: a / b, lambda a, b, top: a * inverse(b)),
    "frobenius": (lambda a, b: a.frobenius(), lambda a, b, top: a.frobenius()),
}


def check_formulas(arithmetic, pack, unpack, formulas=FORMULAS | POWERS, width=None, **options):
    """Checks a `BasicArithmetic`, or a `Field` with a `width` of 1.

    `pack` turns `width` elements into the bytes that `load` reads, and `unpack` turns them back.
    """
    reference, width = Reference(arithmetic.algebra), width or arithmetic.width
    pairs, top = reference.pairs(max(5, width) + -max(5, width) % width), reference.order - 1
    for name, (formula, expected) in formulas.items():
        k = Builder(name, "a formula")
        r = k.output("r", None)
        inputs = k.input("a", None, r), k.input("b", None, r)
        made = Formulas(k, arithmetic, **options)
        formula(*map(made.load, inputs)).store(r)
        kernel = made.finish()
        for start in range(0, len(pairs), width):
            group = pairs[start : start + width]
            a, b = (bytearray(pack(list(side))) for side in zip(*group, strict=True))
            run(kernel, a, a, b)
            wanted = [
                reference.apply(expected, *pair, top)
                if expected
                else reference.apply(formula, *pair)
                for pair in group
            ]
            assert list(unpack(a)) == wanted, name
