"""Polynomials over GF(16) with one digit in each byte. A shuffle multiplies 16 digits at once.

A table entry has room for two digits, so one table serves two digits of a factor: entry x is
x a_j in its low nibble and x a_(j+1) in its high one. A Wide keeps that form, in which a high
nibble belongs to the next byte, until it is reduced.

By shuffles, GF(256) would not do better: a digit then needs a table for each nibble of the other
factor, which makes the same number of shuffles and twice the tables.
"""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.integers import ceil_div
from ...algebra.tower import GF16, PRODUCTS, SparseTower
from ...ir import V128, Builder, Carried, Kernel, Pointer, Table, Value
from ..binary.polynomial import NARROW, BitPolynomial, low_bits
from ..by_calls import ByCalls
from ..protocol import Form, Prepared, Reduced, Wide
from .base import TowerArithmetic, bit_masks

_NIBBLES = V128.repeat(15, 8)


def _table(k: Builder, entries: Sequence[int]) -> Value:
    return k.const(V128, int.from_bytes(bytes(entries), "little"))


def _scaled(digits: Value, c: int) -> Value:
    return digits if c == 1 else _table(digits.builder, PRODUCTS[c]).lookup(digits)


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


class NibbleArithmetic(TowerArithmetic):
    """A Prepared is the digits, then the tables. A product reads the tables of its first factor."""

    tower: SparseTower
    kind = V128
    method = "A byte shuffle multiplies 16 digits of one factor by two of the other."
    matrix_squarings = 12

    def __init__(self, tower: SparseTower) -> None:
        self.tower, self.algebra, self.digits = tower, tower.field, tower.digits
        self.registers, self.pairs = ceil_div(self.digits, 16), ceil_div(self.digits, 2)
        self.size, self.wide_bits = 16 * self.registers, 8 * (2 * self.digits - 1)
        self.element_count, self.wide_count = self.registers, NARROW.registers(self.wide_bits)
        self.wide_size = self.saved_size(Form.WIDE)
        self.layout = f"An element is {self.size} bytes, of which byte j is the coefficient of y^j."

    @property
    def prepared_count(self) -> int:
        return self.registers + self.pairs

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
            squares = _table(k, [PRODUCTS[x][x] for x in range(16)])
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

    def frobenius_at(self, a: Pointer, times: int) -> Reduced:
        """The map sends c y^j to c^(2^times) times the image of y^j."""
        k = a.offset.builder
        data = b"".join(map(self.stored, self.tower.frobenius_images(times)))
        images = k.table(Table(f"tower_{times}", data, f"Each (y^j)^(2^{times})."))
        tables = [_table(k, PRODUCTS[GF16.pow(1 << t, 1 << (times % 4))]) for t in range(4)]
        total = Carried(self.zero(k))
        for j in k.loop(self.digits, total):
            multiples = k.xor_all(map(Value.__and__, bit_masks(a + j, 4, V128), tables))
            term = [multiples.lookup(v) for v in self.load(images + j * self.size)]
            total.values = self.add(total.values, term)
        return total.values


class NibblesByCalls(ByCalls, NibbleArithmetic):
    """A product is a kernel of its own, which makes each table just before it uses it."""

    @cached_property
    def product_kernel(self) -> Kernel:
        k = Builder("tower_product", f"r = a * b in {self.tower}, not reduced.")
        f, r = NibbleArithmetic(self.tower), k.output("r", self.wide_size)
        a, b = (f.load(k.input(name, self.size)) for name in "ab")
        f.save(r, f.multiply(f.prepare(a), b))
        return k.finish()
