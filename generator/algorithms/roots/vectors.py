"""Steps that take one pass over the coefficients of a polynomial."""

from typing import Literal

from ...fields import Field, Operations
from ...fields.signatures import binary
from ...ir import W64, Carried, Kernel
from .cells import Calls
from .common import blocks, builder


def scale(field: Field) -> Kernel:
    k, f = builder(field, "scale", "r = c a, for an element c and a vector a"), field.lanes
    r = k.output("r", None)
    a, c = k.input("a", None, r), f.prepare(f.load_splat(k.input("c", f.size)))
    for at in blocks(k, f, k.count("count")):
        f.store(r + at, f.reduce(f.multiply(c, f.prepare(f.load(a + at)))))
    return k.finish()


def termwise(field: Field, name: Literal["add", "sub"]) -> Kernel:
    f = field.lanes
    rule, sign = (f.add, "+") if name == "add" else (f.sub, "-")
    k = builder(field, name, f"r = a {sign} b, for vectors")
    r, a, b = binary(k, None)
    for at in blocks(k, f, k.count("count")):
        f.store(r + at, rule(f.load(a + at), f.load(b + at)))
    return k.finish()


def times_x(field: Field) -> Kernel:
    k, f = builder(field, "times_x", "a = X a modulo a monic polynomial"), field.lanes
    a, modulus, degree = k.inout("a", None), k.input("modulus", None), k.count("degree")
    top = f.prepare(f.neg(f.load_splat(a + (degree - 1) * f.size)))
    below = Carried(f.zero(k))
    for at in blocks(k, f, degree, below):
        block = f.load(a + at)
        picks = range(f.width - 1, 2 * f.width - 1)
        moved = f.mix(below.values, block, picks) if f.width > 1 else below.values
        f.store(a + at, f.add(moved, f.reduce(f.multiply(top, f.prepare(f.load(modulus + at))))))
        below.values = block
    return k.finish()


def squares(field: Field) -> Kernel:
    """In characteristic 2, the square of a polynomial has the squares of its coefficients."""
    computes = "dense[i] = spread[2i] = a[i]^2, and spread[2i + 1] = 0"
    k, f = builder(field, "squares", computes), field.lanes
    spread, dense, a = k.output("spread", None), k.output("dense", None), k.input("a", None)
    picks = [-1 if i % 2 else i // 2 for i in range(2 * f.width)]
    for at in blocks(k, f, k.count("count")):
        square = f.sqr(f.load(a + at))
        f.store(dense + at, square)
        for start in (0, f.width):
            part = f.mix(square, square, picks[start : start + f.width])
            f.store(spread + at * 2 + start * f.size, part)
    return k.finish()


def lift(field: Field, degree: int) -> Kernel:
    """Zero leading coefficients would make the work depend on the degree, so they move down."""
    k = builder(
        field,
        "lift",
        f"r = X^s a, of degree exactly {degree} unless a is 0",
        result="Bit 0: r has the root 0 and a has not. Bit 1: a is 0.",
    )
    f, size = field.single, field.size
    r, a = k.output("r", (degree + 1) * size), k.input("a", (degree + 1) * size)
    with k.step("count the leading zeros"):
        state = Carried([k.const(W64, -1), k.const(W64, 0)])
        for at in k.loop((degree + 1) * size, state, stride=size):
            coefficient = f.load(a + (degree * size - at))
            f.store(r + (degree * size - at), coefficient)
            all_zero = state.values[0] & f.is_zero(coefficient).resize(W64)
            state.values = [all_zero, state.values[1] - all_zero]
        all_zero, zeros = state.values
    with k.step("move up by each bit of their number"):
        for bit in k.loop(degree.bit_length()):
            mask, distance = f.mask(-((zeros >> bit.data()) & 1)), k.index(size) << bit
            for at in k.loop((degree + 1) * size - distance, stride=size):
                to = r + (degree * size - at)
                f.store(to, f.select(mask, f.load(to + distance * -1), f.load(to)))
            for at in k.loop(distance, stride=size):
                f.store(r + at, f.select(mask, f.zero(k), f.load(r + at)))
    new_root = ((-zeros) >> 63).without(f.is_zero(f.load(a)).resize(W64))
    return k.finish(new_root | (all_zero & 2))


def sample(operations: Operations) -> Kernel:
    """Splitting needs elements that no polynomial can have in mind, but none that are secret."""
    field = operations.field
    k, size = builder(field, "sample", "r = a pseudo-random element, fixed by seed"), field.size
    r, seed, calls = k.output("r", size), k.count("seed"), Calls(operations)
    x, digit = k.scratch("x", size), k.scratch("digit", size)
    calls.constant(x, field.characteristic if field.degree > 1 else 0)
    calls.constant(r, 0)
    for i in k.loop(field.degree):
        with k.step("SplitMix64"):
            word = (seed * field.degree + i + 1).data() * 0x9E3779B97F4A7C15
            word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9
            word = (word ^ (word >> 27)) * 0x94D049BB133111EB
        with k.step("Horner's rule"):
            k.call(operations.mul, r, r, x)
            k.call(operations.from_uint, digit, word ^ (word >> 31))
            k.call(operations.add, r, r, digit)
    return k.finish()
