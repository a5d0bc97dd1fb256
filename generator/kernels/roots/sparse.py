"""Squaring modulo a monic polynomial F with few terms, in characteristic 2.

If a^2 = q F + r, then q[j - D] for j >= D, and r[j] below, is

    (a^2)[j] + the sum of F[e] q[j - e] over the lower terms e of F.

So each coefficient is one sum of products and one reduction. Neighbours share the lanes, provided
that they do not depend on each other, which they do through a term X^(D - 1). For an odd D,
putting X + F[D - 1] for X removes that term, and keeps an HFE polynomial in its shape.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

from ...ir import Builder, Carried, Index, Kernel, Pointer, Table
from ..field import Element, Form, Operations
from .common import builder


def _table(name: str, numbers: Sequence[int], doc: str) -> Table:
    return Table(f"roots_{name}", b"".join(n.to_bytes(4, "little") for n in numbers), doc)


def _under(exponents: Collection[int]) -> set[int]:
    """The exponents in the (X + b)^e: those whose bits are among the bits of some e."""
    found = set(exponents)
    for bit in range(max(found).bit_length()):
        found |= {e & ~(1 << bit) for e in found}
    return found


class SparseModulus:
    def __init__(
        self, operations: Operations, degree: int, support: Collection[int], may_translate: bool
    ) -> None:
        self.operations, self.field, self.degree = operations, operations.field, degree
        self.translates = may_translate and degree % 2 == 1 and degree - 1 in support
        self._moved = _under({*support, degree})
        kept = self._moved - {degree, degree - 1} if self.translates else support
        self.support = sorted({0, *kept})
        lanes = self.field.lanes
        self.f = lanes if lanes.width <= min(2, degree - self.support[-1]) else self.field.single
        self.entry = self.f.saved_size(Form.PREPARED)

    @property
    def terms_size(self) -> int:
        return len(self.support) * self.entry

    @property
    def quotient_size(self) -> int:
        """Slot t + 1 holds q[t] and, in the next lane, q[t + 1]."""
        return (self.degree + 2) * self.entry

    def _positions(self, quotient: bool) -> range:
        """Where the blocks of q or of r start, from the top."""
        degree = self.degree
        return range(*((degree, 2 * degree - 1) if quotient else (0, degree)), self.f.width)[::-1]

    def _terms_at(self, j: int) -> list[int]:
        """Those that matter to the block at j, by their places in the support."""
        lowest, highest = 1 - self.f.width, self.degree - 2
        return [i for i, e in enumerate(self.support) if lowest <= j - e <= highest]

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The blocks and the products of one squaring."""
        positions = [*self._positions(True), *self._positions(False)]
        return len(positions), sum(len(self._terms_at(j)) for j in positions)

    @cached_property
    def translate(self) -> Kernel:
        k = builder(
            self.field,
            "translate",
            f"b = F[{self.degree - 1}], then F = F(X + b)",
            method="X^e is a product of some X^(2^i), and each in turn becomes X^(2^i) + b^(2^i).",
        )
        operations, f, size = self.operations, self.field.single, self.field.size
        modulus, b = k.inout("modulus", (self.degree + 1) * size), k.output("b", size)
        power, term = k.scratch("power", size), k.scratch("term", size)
        for to in (b, power):
            f.store(to, f.load(modulus + (self.degree - 1) * size))
        bits = range(self.degree.bit_length())
        groups = [[e * size for e in sorted(self._moved) if e >> bit & 1] for bit in bits]
        numbers = [n for group in groups for n in (len(group), *group)]
        doc = "For each bit, how many exponents have it, and where their coefficients are."
        table, start = k.table(_table("bits", numbers, doc)), Carried([k.index(0).value()])
        for bit in k.loop(len(bits), start):
            first = Index.of(start.values[0])
            count = (table + first).load_index(4)
            for i in k.loop(count):
                source = modulus + (table + first + i * 4 + 4).load_index(4)
                to = source + (k.index(size) << bit) * -1
                k.call(operations.mul, term, source, power)
                k.call(operations.add, to, to, term)
            k.call(operations.sqr, power, power)
            start.values = [(first + count * 4 + 4).value()]
        return k.finish()

    def _exponents(self, k: Builder) -> Pointer:
        doc = f"The lower exponents of the modulus, each times {self.entry}."
        return k.table(_table("support", [e * self.entry for e in self.support], doc))

    @cached_property
    def prepare(self) -> Kernel:
        k, f = builder(self.field, "terms", "terms = the lower terms of F, as factors"), self.f
        terms = k.output("terms", self.terms_size)
        modulus = k.input("modulus", self.degree * f.size)
        doc = "Where the lower terms of the modulus are."
        places = k.table(_table("places", [e * f.size for e in self.support], doc))
        for i in k.loop(len(self.support)):
            coefficient = f.load_splat(modulus + (places + i * 4).load_index(4))
            f.save(terms + i * self.entry, f.prepare(coefficient))
        return k.finish()

    def _block(
        self, a: Pointer, terms: Pointer, slots: Pointer, quotient: bool, i: Index
    ) -> tuple[Index, Element]:
        """Block i from the top of q or of r, and its position."""
        k, f, positions = i.builder, self.f, self._positions(quotient)
        j = positions[0] - i * f.width
        runs = [self._terms_at(position) for position in positions]
        numbers = [n for run in runs for n in (min(run, default=0), len(run))]
        doc = "For each block from the top, its first term and how many it has."
        run = k.table(_table("quotient" if quotient else "remainder", numbers, doc)) + i * 8
        first, count = run.load_index(4), (run + 4).load_index(4)
        with k.step("the coefficient of the square"):
            source = f.load_lanes([a + (j + 1 >> 1) * f.size])
            if f.width == 1:
                source = f.select(f.mask((j & 1).data() - 1), source, f.zero(k))
            elif positions[0] % 2:
                source = f.mix(source, source, [-1, 0])
            total = Carried(f.square(source))
        exponents = self._exponents(k)
        for n in k.loop(count, total):
            slot = slots + ((j + 1) * self.entry - (exponents + (first + n) * 4).load_index(4))
            term = terms + (first + n) * self.entry
            product = f.multiply(f.restore(term, Form.PREPARED), f.restore(slot, Form.PREPARED))
            total.values = f.accumulate(total.values, product)
        return j, f.reduce(total.values)

    @cached_property
    def square(self) -> Kernel:
        k = builder(
            self.field,
            "square_sparse",
            f"r = a^2 modulo F, which has degree {self.degree} and {len(self.support)} lower terms",
            layout="r may be a. `slots` is work space for the quotient.",
            method=f"Long division, {self.f.width} at a time, in {self.counts[1]} products.",
        )
        f, r = self.f, k.output("r", None)
        a, terms = k.input("a", None, r), k.input("terms", self.terms_size)
        slots = k.inout("slots", self.quotient_size)
        positions, zero = self._positions(True), f.zero(k, Form.PREPARED)
        f.save(slots + (positions[0] - self.degree + f.width + 1) * self.entry, zero)

        def straddle(slot: Pointer, low: Element) -> None:
            f.save(slot, f.mix(low, f.restore(slot + self.entry, Form.PREPARED), [1, 2]))

        with k.step("quotient"):
            for i in k.loop(len(positions)):
                j, block = self._block(a, terms, slots, True, i)
                slot, factor = slots + (j - self.degree + 1) * self.entry, f.prepare(block)
                f.save(slot, factor)
                if f.width == 2:
                    straddle(slot + self.entry, factor)
            if f.width == 2:
                straddle(slots, zero)
        with k.step("remainder"):
            for i in k.loop(len(self._positions(False))):
                j, block = self._block(a, terms, slots, False, i)
                f.store(r + j * f.size, block)
        return k.finish()

    @property
    def kernels(self) -> list[Kernel]:
        return [self.prepare, self.square, *([self.translate] if self.translates else [])]
