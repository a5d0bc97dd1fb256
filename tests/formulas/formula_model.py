"""Seeded random formulas, and a model that evaluates their text by Python over FLINT."""

import random
import re

from fieldsmith import catalogue

from support.conformance import Reference, inverse

NAMES = "a", "A", "b", "t1", "X_3", "re", "lam", "Z", "u", "w"
FIELDS = {
    "gf2": "characteristic = 2",
    "gf2_8": "order = '2^8'",
    "gf2_13": "order = '2^13'",
    "gf2_127": "order = '2^127'",
    "gf2_1279": "order = '2^1279'",
    "gf3": "characteristic = 3",
    "gf31_9": "order = '31^9'",
    "gf3329": "characteristic = 3329",
    "babybear": "characteristic = '2^31 - 2^27 + 1'",
    "mersenne_2": "characteristic = '2^31 - 1'\nmodulus = 'x^2 + 1'",
    "goldilocks": "characteristic = '2^64 - 2^32 + 1'",
    "p127": "characteristic = '2^127 - 1'",
    "p130": "characteristic = '2^130 - 5'",
    "p25519": "characteristic = '2^255 - 19'",
    "p25519_montgomery": "characteristic = '2^255 - 19'\n[tuning]\nreduction = 'montgomery'",
    "secp256k1": "characteristic = '2^256 - 2^32 - 977'",
    "p256": "characteristic = '2^256 - 2^224 + 2^192 + 2^96 - 1'",
    "full_128": "characteristic = '2^128 - 159'\n[tuning]\nreduction = 'montgomery'",
    "chosen_190": "characteristic_bits = 190\n[tuning]\nrepresentation = 'montgomery'",
    "p384": "characteristic = '2^384 - 2^128 - 2^96 + 2^32 - 1'",
    "p521": "characteristic = '2^521 - 1'",
    "amns": "characteristic_bits = 150\n[tuning]\nrepresentation = 'amns'",
    "p127_2": "characteristic = '2^127 - 1'\ndegree = 2",
}


def algebra_of(folder, keys):
    (folder / "field.toml").write_text(f"family = 'field'\n{keys}\n")
    return catalogue.load(str(folder / "field.toml")).params.field


def table(name, inputs, outputs, steps):
    names = f"inputs = {list(inputs)}\noutputs = {list(outputs)}"
    return f'[formula.{name}]\n{names}\nsteps = """\n{steps}\n"""\n'


def random_formula(seed, algebra, lines, divides=False):
    """Returns inputs, outputs and steps. Names are assigned again, and often read many times."""
    rng, p = random.Random(seed), algebra.characteristic
    inputs = rng.sample(NAMES, rng.randint(1, 5))
    known, recent = list(inputs), inputs[0]

    def atom():
        if rng.random() < 0.8:
            return rng.choice([*known, recent, recent])
        numbers = [rng.randint(0, 9), 121665, rng.randrange(p), p - 1, p + 2]
        constants = [*map(str, numbers), hex(rng.randrange(algebra.order if p == 2 else 99))]
        return rng.choice(constants + ["x"] * 2 * (algebra.degree > 1))

    def expression(depth):
        kind = rng.choice("++--***^nd" + "/" * divides) if depth else ""
        if kind == "^":
            exponents = [0, 1, 2, 2, 2, 3, 5] + [-1, -2] * divides
            return f"({expression(depth - 1)})^{rng.choice(exponents)}"
        if kind == "n":
            return f"(-{expression(depth - 1)})"
        if kind == "d":
            terms = (f"{rng.choice(['', '', '2*', '3*'])}{atom()}*{atom()}" for _ in range(3))
            return "(" + "".join(rng.choice("+-") + term for term in terms) + ")"
        return f"({expression(depth - 1)} {kind} {expression(depth - 1)})" if kind else atom()

    steps = []
    for _ in range(lines):
        text, recent = f"{recent} + {expression(rng.randint(1, 2))}", rng.choice(NAMES)
        steps.append(f"{recent} = {text}")
        known = sorted({*known, recent})
    outputs = dict.fromkeys([recent, *rng.sample(known, rng.randint(1, min(4, len(known))))])
    return inputs, list(outputs), "\n".join(steps)


class _Value:
    def __init__(self, element):
        self.element = element

    def __add__(self, other):
        return _Value(self.element + other.element)

    def __sub__(self, other):
        return _Value(self.element - other.element)

    def __mul__(self, other):
        return _Value(self.element * other.element)

    def __truediv__(self, other):
        return _Value(self.element * inverse(other.element))

    def __neg__(self):
        return _Value(-self.element)

    def __pos__(self):
        return self

    def __pow__(self, exponent):
        base = inverse(self.element) if exponent < 0 else self.element
        return _Value(base ** abs(exponent) if exponent else base - base + 1)


def model(algebra, inputs, outputs, steps):
    """Returns the function from a list of FLINT's elements to another."""
    field, p = Reference(algebra).field, algebra.characteristic

    def number(text):
        value = int(text, 0)
        is_mask = p == 2 and text.startswith("0x")
        return _Value(field([int(bit) for bit in f"{value:b}"[::-1]] if is_mask else value % p))

    python = re.sub(r"(?<![\w^])(?<!\^-)(\d\w*)", r"number('\1')", steps).replace("^", "**")
    code = compile(python, "steps", "exec")

    def function(elements):
        names = {"number": number, "x": _Value(field([0, 1]))} if algebra.degree > 1 else {}
        names |= {"number": number, **dict(zip(inputs, map(_Value, elements), strict=True))}
        exec(code, names)
        return [names[name].element for name in outputs]

    return function
