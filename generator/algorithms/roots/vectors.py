"""Steps that take one pass over a vector: the coefficients of a polynomial, lowest first.

A *block* is as many elements as the field's lanes hold. Most steps work on whole blocks, so a
vector ends with padding, which holds valid elements that mean nothing.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from ...fields import Field
from ...fields.element import Formulas
from ...fields.signatures import binary
from ...ir import W64, Array, Builder, Carried, Index, Kernel, Pointer, Type
from .common import builder, computed, is_large, minimum
from .problem import SOLVED_DEGREE

_built_once = lru_cache(maxsize=4)  # every candidate plan asks for the same kernels


def vector(field: Field, degree: int, copies: int = 1) -> Array:
    """Returns room for a monic polynomial, the gcd's spare element and the padding."""
    return Array(field.size, copies * (max(degree + 2, SOLVED_DEGREE + 1) + field.lanes.width))


def blocks(field: Field, count: Index, state: Carried | None = None) -> Iterator[Index]:
    """Loops over the offsets of the blocks that cover `count` elements."""
    return count.builder.loop(count * field.size, state, stride=field.lanes.width * field.size)


def word_for(field: Field, size: int) -> Type:
    """Returns the type in which to move `size` bytes: a vector, if the target has any."""
    return field.target.at_most(max(128, 8 * size))


def pieces(k: Builder, field: Field, size: int) -> Iterable[tuple[Index | int, int]]:
    """Covers `size` bytes with offsets and lengths of words. For large elements it is a loop."""
    word = word_for(field, size)
    if is_large(field):
        return k.pieces(size, word)
    return [(at, min(word.size, size - at)) for at in range(0, size, word.size)]


def move(field: Field, to: Pointer, source: Pointer | None, count: int = 1) -> None:
    """Copies `count` elements, or with no source writes zeros."""
    k, size = to.offset.builder, count * field.size
    word = word_for(field, size)
    for at, length in pieces(k, field, size):
        (to + at).store((source + at).load(word, length) if source else k.const(word, 0), length)


def copy(field: Field, to: Pointer, source: Pointer, count: Index) -> None:
    """Copies exactly `count` elements."""
    for at in count.builder.loop(count * field.size, stride=field.size):
        move(field, to + at, source + at)


def copy_blocks(field: Field, to: Pointer, source: Pointer | None, count: Index) -> None:
    """Copies the blocks that cover `count` elements, or with no source clears them."""
    for at in blocks(field, count):
        move(field, to + at, source and source + at, field.lanes.width)


def reverse(field: Field, to: Pointer, source: Pointer, count: Index) -> None:
    for at in count.builder.loop(count * field.size, stride=field.size):
        move(field, to + at, source + ((count - 1) * field.size - at))


def scale(field: Field) -> Kernel:
    k, f = builder(field, "scale", "r = c a, for an element c and a vector a"), field.lanes
    r = k.output("r", None)
    a, c, count = k.input("a", None, r), k.input("c", f.size), k.count("count")
    if is_large(field):
        for at in k.loop(count * f.size, stride=f.size):
            k.call(field.operations.mul, r + at, a + at, c)
        return k.finish()
    factor = f.prepare(f.load_splat(c))
    for at in blocks(field, count):
        f.store(r + at, f.reduce(f.multiply(factor, f.prepare(f.load(a + at)))))
    return k.finish()


@_built_once
def termwise(field: Field, name: Literal["add", "sub"]) -> Kernel:
    f = field.lanes
    rule, sign = (f.add, "+") if name == "add" else (f.sub, "-")
    k = builder(field, name, f"r = a {sign} b, for vectors")
    r, a, b = binary(k, None)
    for at in blocks(field, k.count("count")):
        f.store(r + at, rule(f.load(a + at), f.load(b + at)))
    return k.finish()


@_built_once
def times_x(field: Field) -> Kernel:
    k, f = builder(field, "times_x", "a = X a modulo a monic polynomial"), field.lanes
    a, modulus, degree = k.inout("a", None), k.input("modulus", None), k.count("degree")
    last = (degree - 1) * f.size
    if is_large(field):
        operations, negated = field.operations, k.scratch("top", f.size)
        k.call(operations.neg, negated, a + last)
        for down in k.loop(last, stride=f.size):
            place = a + (last - down)
            k.call(operations.mul, place, negated, modulus + (last - down))
            k.call(operations.add, place, place, place + -f.size)
        k.call(operations.mul, a, negated, modulus)
        return k.finish()
    top, below = f.prepare(f.neg(f.load_splat(a + last))), Carried(f.zero(k))
    for at in blocks(field, degree, below):
        block = f.load(a + at)
        picks = range(f.width - 1, 2 * f.width - 1)
        moved = f.mix(below.values, block, picks) if f.width > 1 else below.values
        f.store(a + at, f.add(moved, f.reduce(f.multiply(top, f.prepare(f.load(modulus + at))))))
        below.values = block
    return k.finish()


@_built_once
def squares(field: Field) -> Kernel:
    """In characteristic 2, the square of a polynomial has the squares of its coefficients."""
    computes = "dense[i] = spread[2i] = a[i]^2, and spread[2i + 1] = 0"
    k, f = builder(field, "squares", computes), field.lanes
    spread, dense, a = k.output("spread", None), k.output("dense", None), k.input("a", None)
    picks = [-1 if i % 2 else i // 2 for i in range(2 * f.width)]
    for at in blocks(field, k.count("count")):
        square = f.sqr(f.load(a + at))
        f.store(dense + at, square)
        for start in (0, f.width):
            part = f.mix(square, square, picks[start : start + f.width])
            f.store(spread + at * 2 + start * f.size, part)
    return k.finish()


def lift(field: Field, most: int) -> Kernel:
    """Zero leading coefficients would make the work depend on the degree, so they move down."""
    k = builder(
        field,
        "lift",
        f"r = X^s a, of exactly that degree unless a is 0. The degree is at most {most}",
        result="Bit 0: r has the root 0 and a has not. Bit 1: a is 0.",
    )
    f, size = field.single, field.size
    r, a, degree = k.output("r", None), k.input("a", None), k.count("degree")
    with k.step("count the leading zeros"):
        state = Carried([k.const(W64, -1), k.const(W64, 0)])
        for at in k.loop((degree + 1) * size, state, stride=size):
            coefficient = f.load(a + (degree * size - at))
            f.store(r + (degree * size - at), coefficient)
            all_zero = state.values[0] & f.is_zero(coefficient).resize(W64)
            state.values = [all_zero, state.values[1] - all_zero]
        all_zero, zeros = state.values
    with k.step("move up by each bit of their number"):
        for bit in k.loop(most.bit_length()):
            mask = f.mask(-((zeros >> bit.data()) & 1))
            distance = computed(minimum(k.index(size) << bit, (degree + 1) * size))
            for at in k.loop((degree + 1) * size - distance, stride=size):
                to = r + (degree * size - at)
                f.store(to, f.select(mask, f.load(to + distance * -1), f.load(to)))
            for at in k.loop(distance, stride=size):
                f.store(r + at, f.select(mask, f.zero(k), f.load(r + at)))
    new_root = ((-zeros) >> 63).without(f.is_zero(f.load(a)).resize(W64))
    return k.finish(new_root | (all_zero & 2))


def sample(field: Field) -> Kernel:
    """Splitting needs elements that no polynomial can have in mind, but none that are secret."""
    k = builder(field, "sample", "r = a pseudo-random element, fixed by seed")
    r, seed, formulas = k.output("r", field.size), k.count("seed"), Formulas(k, field, inline=False)
    x = formulas.constant(field.characteristic if field.degree > 1 else 0)
    move(field, r, None)
    for i in k.loop(field.degree):
        with k.step("SplitMix64"):
            word = (seed * field.degree + i + 1).data() * 0x9E3779B97F4A7C15
            word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9
            word = (word ^ (word >> 27)) * 0x94D049BB133111EB
        with k.step("Horner's rule"):
            digit = formulas.call(field.operations.from_uint, word ^ (word >> 31))
            (formulas.load(r) * x + digit).store(r)
    return formulas.finish()


@_built_once
def divide(field: Field) -> Kernel:
    k = builder(
        field,
        "divide",
        "divides the `length` coefficients of a by a monic polynomial",
        layout="The divisor has the `degree` coefficients after its leading one, highest first. "
        "The remainder takes the first `degree` places of a, and the quotient the others. "
        "`term` is work space.",
    )
    operations, size = field.operations, field.size
    a, divisor, term = k.inout("a", None), k.input("divisor", None), k.inout("term", size)
    length, degree = k.count("length"), k.count("degree")

    def subtract(at: Index, first: Index) -> None:
        """Takes from a[at] what the quotient's coefficients from a[first] on contribute."""
        count = minimum(at + 1 + degree, length) - first
        k.call(operations.dot, term, a + first * size, divisor + (first - at - 1) * size, count)
        k.call(operations.sub, a + at * size, a + at * size, term)

    with k.when(length > degree):
        with k.step("quotient"):
            for done in k.loop(length - degree - 1):
                subtract(length - 2 - done, length - 1 - done)
        with k.step("remainder"):
            for at in k.loop(degree):
                subtract(at, degree)
    return k.finish()
