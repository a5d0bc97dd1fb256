"""Polynomials over GF(16) with one digit in each byte. A shuffle multiplies 16 digits at once.

A table entry has room for two digits, so one table serves two digits of a factor: entry x is
x a_j in its low nibble and x a_(j+1) in its high one. A Wide keeps that form, in which a high
nibble belongs to the next byte, until it is reduced.

GF(256) would not do better: a digit then needs a table for each nibble of the other factor, which
makes the same number of shuffles and twice the tables.
"""

from collections.abc import Sequence
from functools import cached_property, reduce

from ...algebra.integers import ceil_div
from ...algebra.tower import PRODUCTS, Tower, combine
from ...ir import V128, Builder, Kernel, Value
from ..binary.polynomial import NARROW, BitPolynomial, low_bits
from ..by_calls import ByCalls
from ..protocol import Arithmetic, Form, Prepared, Reduced, Wide

_NIBBLES = V128.repeat(15, 8)


def table(k: Builder, entries: Sequence[int]) -> Value:
    return k.const(V128, int.from_bytes(bytes(entries), "little"))


def spread(element: int, size: int) -> bytes:
    """Returns the element with a nibble in each byte."""
    return bytes((element >> (4 * j)) & 15 for j in range(size))


def _scaled(digits: Value, c: int) -> Value:
    return digits if c == 1 else table(digits.builder, PRODUCTS[c]).lookup(digits)


def _pair_tables(digits: Value, count: int) -> list[Value]:
    """Returns those of the first `count` pairs of digits. Two bits of x give part of entry x."""
    multiples = [_scaled(digits, 1 << t) for t in range(4)]
    pairs = [m | (m >> 4) for m in multiples]  # in the low byte of each 16 bits

    def sums(a: Value, b: Value, first: int) -> Value:
        """Returns a, b and a + b, in 32 bits for each of four pairs."""
        both = (a & V128.repeat(255, 16)) | b.shl(8, 16)
        return both.shuffle([first + i // 2 + 8 * (i % 2) for i in range(8)], 16, a ^ b)

    def part(source: Value, j: int, shift: int) -> Value:
        return source.shuffle(
            [4 * j + ((x >> shift) & 3) - 1 if (x >> shift) & 3 else -1 for x in range(16)], 8
        )

    tables = []
    for first in range(0, count, 4):
        low, high = sums(pairs[0], pairs[1], first), sums(pairs[2], pairs[3], first)
        tables += [part(low, j, 0) ^ part(high, j, 2) for j in range(min(4, count - first))]
    return tables


class TowerArithmetic(Arithmetic):
    """A Prepared is the digits, then the tables. A product reads the tables of its first factor."""

    kind = V128

    def __init__(self, tower: Tower) -> None:
        self.tower, self.algebra, self.digits = tower, tower.field, tower.digits
        self.registers, self.pairs = ceil_div(self.digits, 16), ceil_div(self.digits, 2)
        self.size, self.wide_bits = 16 * self.registers, 8 * (2 * self.digits - 1)
        self.element_count, self.wide_count = self.registers, NARROW.registers(self.wide_bits)
        self.wide_size = self.saved_size(Form.WIDE)

    @property
    def prepared_count(self) -> int:
        return self.registers + self.pairs

    def constant(self, k: Builder, value: int) -> Reduced:
        digits = spread(combine(self.tower.from_field, value), self.size)
        return [table(k, digits[at : at + 16]) for at in range(0, self.size, 16)]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self.add(a, b)

    def is_zero(self, a: Reduced) -> Value:
        any_bit = reduce(Value.__or__, a)
        return (any_bit | any_bit.shuffle([1, 0], 64)).eq(0)

    def prepare(self, a: Reduced) -> Prepared:
        with a[0].builder.step("a table for each two digits"):
            tables = (_pair_tables(v, min(8, self.pairs - 8 * i)) for i, v in enumerate(a))
            return [*a, *(each for some in tables for each in some)]

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        """Tables eight apart share a shift within a register, which Horner's rule applies."""
        k, tables = a[0].builder, a[self.registers :]
        total = BitPolynomial(k, NARROW, [], 0)
        for first in reversed(range(min(8, self.pairs))):
            with k.step(f"digits {2 * first} and {2 * first + 1} of each 16"):
                own = tables[first::8]
                sums = [
                    k.xor_all(
                        t.lookup(b[place - i])
                        for i, t in enumerate(own)
                        if 0 <= place - i < self.registers
                    )
                    for place in range(len(own) + self.registers - 1)
                ]
                support = low_bits(128 * (len(own) - 1) + 8 * self.digits)
                total = (total << 16) ^ BitPolynomial(k, NARROW, sums, support)
        return total.values(self.wide_bits)

    def square(self, a: Reduced) -> Wide:
        k = a[0].builder
        with k.step("square"):
            squares = table(k, [PRODUCTS[x][x] for x in range(16)])
            picks = [[-1 if i % 2 else half + i // 2 for i in range(16)] for half in (0, 8)]
            values = [squares.lookup(v).shuffle(p, 8) for v in a for p in picks]
            return values[: self.wide_count]

    def reduce(self, total: Wide) -> Reduced:
        k, bits = total[0].builder, 8 * self.digits
        with k.step("one digit in each byte"):
            low, high = (
                BitPolynomial(
                    k,
                    NARROW,
                    [(v >> at) & _NIBBLES for v in total],
                    low_bits(self.wide_bits - 2 * at),
                )
                for at in (0, 4)
            )
            c = low ^ (high << 8)
        with k.step("fold"):
            while c.bits > bits:
                top, c = c >> bits, c.below(bits)
                for exponent, coefficient in self.tower.tail:
                    scaled = [_scaled(v, coefficient) for v in top.values(top.bits)]
                    c ^= BitPolynomial(k, NARROW, scaled, top.support) << (8 * exponent)
        return c.values(bits)


class TowerByCalls(ByCalls, TowerArithmetic):
    """A product is a kernel of its own, which makes each table just before it uses it."""

    @cached_property
    def product_kernel(self) -> Kernel:
        k = Builder("tower_product", f"r = a * b in {self.tower}, not reduced.")
        f, r = TowerArithmetic(self.tower), k.output("r", self.wide_size)
        a, b = (f.load(k.input(name, self.size)) for name in "ab")
        f.save(r, f.multiply(f.prepare(a), b))
        return k.finish()
