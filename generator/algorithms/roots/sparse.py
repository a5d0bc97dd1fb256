"""Squaring modulo a monic polynomial F with few terms, in characteristic 2.

If a^2 = q F + r, then q[j - D] for j >= D, and r[j] below, is

    (a^2)[j] + the sum of F[e] q[j - e] over the lower terms e of F.

So each coefficient is one sum of products and one reduction. Neighbours share the lanes, provided
that they do not depend on each other, which they do through a term X^(D - 1). For an odd D,
putting X + F[D - 1] for X removes that term, and keeps an HFE polynomial in its shape.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property

from ...fields import Field, Form, Reduced
from ...fields.memory import offset_table
from ...fields.pricing import product_price
from ...ir import Builder, Carried, Index, Kernel, Pointer
from .common import builder, computed
from .problem import Problem
from .slots import Slots
from .sums import ProductTerm, sums_of
from .term_pairs import TermPairs, find_pairs


def _under(exponents: Collection[int]) -> set[int]:
    """Returns the exponents in the (X + b)^e: those whose bits are among the bits of some e."""
    found = set(exponents)
    for bit in range(max(found).bit_length()):
        found |= {e & ~(1 << bit) for e in found}
    return found


class SparseModulus:
    """Terms go in pairs where at least `least_pairs` have the same distance. None means never."""

    def __init__(self, field: Field, problem: Problem, least_pairs: float | None) -> None:
        degree, support = problem.degree, problem.exponents
        self.operations, self.field, self.degree = field.operations, field, degree
        # A polynomial that is not monic is lifted, and the root that this adds must stay 0.
        is_monic = problem.support is not None
        self.translates = is_monic and degree % 2 == 1 and degree - 1 in support
        self._moved = _under({*support, degree})
        kept = self._moved - {degree, degree - 1} if self.translates else support
        self.support = sorted({0, *kept})
        self.f = f = field.at_most(degree - self.support[-1])
        self.sums = sums_of(f, field.target)
        self.entry = self.sums.entry
        found = [] if least_pairs is None else find_pairs(self.support, least_pairs)
        self.pairs = pairs = TermPairs(self.sums, field.target, degree, found) if found else None
        self._terms = [e for e in self.support if not pairs or e not in pairs.exponents]
        # Slots hold q, with a block of zeros at each end. The pairs' own space follows, or serves
        # for both if it has q in the same form.
        self._slots = Slots(f, self.sums.form, degree + 2 * f.width, field.target)
        self._own_terms, self._own_slots = len(self._terms) * self.entry, self._slots.size
        self._slot_0 = f.width * self._slots.step
        if pairs and self.sums.form == Form.ELEMENT:
            self._slots, self._own_slots, self._slot_0 = pairs.slots, 0, pairs.slot(0)
        self.terms_size = self._own_terms + (pairs.terms_size if pairs else 0)
        self.slots_size = self._own_slots + (pairs.slots.size if pairs else 0)

    def _positions(self, quotient: bool) -> range:
        """Returns where the blocks of q or of r start, from the top."""
        start, stop = (self.degree, 2 * self.degree - 1) if quotient else (0, self.degree)
        return range(start, stop, self.f.width)[::-1]

    def _run(self, j: int) -> tuple[int, int, int, int]:
        """Returns the first term that the block at j needs, their number, and so for pairs."""
        ends = j + 2 - self.degree, j + self.f.width
        low, high = (bisect_left(self._terms, end) for end in ends)
        return low, high - low, *(self.pairs.run(*ends) if self.pairs else (0, 0))

    @cached_property
    def waiting_cycles(self) -> float:
        """The time that a squaring loses because each block needs those before it.

        The cost model follows no chain through memory. About half of each wait is hidden.
        """
        blocks = len(self._positions(quotient=True)) + len(self._positions(quotient=False))
        wait = product_price(self.field.target, self.f)
        forwarding = self.field.target.cpu.forwarding_cycles
        return blocks * ((wait.latency - wait.throughput) / 2 + forwarding)

    @property
    def description(self) -> str:
        moved = f", once a substitution removes X^{self.degree - 1}" if self.translates else ""
        paired = len(self.pairs.exponents) if self.pairs else 0
        return f"The modulus has {len(self.support)} lower terms{moved}; {paired} go in pairs."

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
        groups = [[e * size for e in sorted(self._moved) if (e >> bit) & 1] for bit in bits]
        values = [n for group in groups for n in (len(group), *group)]
        doc = "For each bit, how many exponents have it, and where their coefficients are."
        table, start = offset_table(k, "roots_bits", values, doc), k.variables(0)
        for bit in k.loop(len(bits), start):
            first = start.index()
            count = (table + first).load_index(4)
            for i in k.loop(count):
                source = modulus + (table + first + i * 4 + 4).load_index(4)
                to = source + (k.index(size) << bit) * -1
                k.call(operations.mul, term, source, power)
                k.call(operations.add, to, to, term)
            k.call(operations.sqr, power, power)
            start[0] = first + count * 4 + 4
        return k.finish()

    def _gaps(self, k: Builder) -> Pointer:
        step = self._slots.step
        doc = f"How far each lower term of the modulus is below the top, times {step}."
        gaps = [(self.degree - e) * step for e in self._terms]
        return offset_table(k, "roots_gaps", gaps, doc)

    @cached_property
    def prepare(self) -> Kernel:
        k, f = builder(self.field, "terms", "terms = the lower terms of F, as factors"), self.f
        terms = k.output("terms", self.terms_size)
        modulus = k.input("modulus", self.degree * f.size)
        doc = "Where the lower terms of the modulus are."
        for i in k.loop(len(self._terms)):
            places = offset_table(k, "roots_places", [e * f.size for e in self._terms], doc)
            coefficient = f.load_splat(modulus + (places + i * 4).load_index(4))
            f.save(terms + i * self.entry, self.sums.factor(coefficient))
        if self.pairs:
            self.pairs.prepare(terms + self._own_terms, modulus)
        return k.finish()

    def _square_roots(self, a: Pointer, j: Index, positions: range) -> Reduced:
        """Returns the block whose square is that of a^2 at j, which is one of the positions."""
        k, f, first = j.builder, self.f, (j + 1) >> 1
        if f.width == 1:
            return f.select(f.mask((j & 1).data() - 1), f.load(a + first * f.size), f.zero(k))
        odd, count = positions[0] % 2, f.width // 2
        block = f.load_lanes([a + (first + i) * f.size for i in range(count)])
        # The top block may reach past the end of a, where the padding is not zero.
        for i in range(self.degree - (positions[0] + 1) // 2, count):
            kept = f.select(f.mask(-(first + i < self.degree).bit().data()), block, f.zero(k))
            block = f.mix(block, kept, [lane + f.width * (lane == i) for lane in range(f.width)])
        if count == 1 and not odd:
            return block
        return f.mix(block, block, [i // 2 if i % 2 == odd else -1 for i in range(f.width)])

    def _block(
        self, a: Pointer, terms: Pointer, slots: Pointer, quotient: bool, i: Index
    ) -> tuple[Index, Reduced]:
        """Returns the position of block i from the top of q or of r, and the block."""
        k, f, positions = i.builder, self.f, self._positions(quotient)
        j = positions[0] - i * f.width
        values = [n for position in positions for n in self._run(position)]
        mean_terms, mean_pairs = (sum(values[at::4]) / len(positions) for at in (1, 3))
        doc = "For each block from the top: the first and the number of its terms, and of pairs."
        name = "roots_quotient" if quotient else "roots_remainder"
        run = offset_table(k, name, values, doc) + i * 16
        first, count, first_pair, pair_count = ((run + at).load_index(4) for at in range(0, 16, 4))
        with k.step("the coefficient of the square"):
            source = self._square_roots(a, j, positions)
        origin = slots + computed((j - self.degree) * self._slots.step) + self._slot_0
        pairs, own = self.pairs, terms + self._own_terms

        def products(state: Carried) -> Iterator[ProductTerm]:
            for n in k.loop(count if self._terms else 0, state, expected=mean_terms):
                which = computed(first + n)
                slot = origin + (self._gaps(k) + which * 4).load_index(4)
                term = terms + which * self.entry
                yield ProductTerm(self.sums.restore(term), self._slots.get(slot))
            if pairs:
                paired, pair_slots = (first_pair, pair_count), slots + self._own_slots
                yield from pairs.products(state, own, pair_slots, j, paired, mean_pairs)

        constant = pairs.constant(own, first_pair, pair_count) if pairs else None
        return j, self.sums.total(k, products, source, constant)

    @cached_property
    def square(self) -> Kernel:
        k = builder(
            self.field,
            "square_sparse",
            f"r = a^2 modulo F, which has degree {self.degree} and {len(self.support)} lower terms",
            layout="r may be a. `slots` is work space for the quotient, zero before its first use.",
            method=f"Long division, {self.f.width} at a time.",
        )
        f, r = self.f, k.output("r", None)
        a, terms = k.input("a", None, r), k.input("terms", self.terms_size)
        slots = k.inout("slots", self.slots_size)
        copies = [(slots + self._slot_0, self._slots)]
        if self.pairs and self._own_slots:
            copies.append((slots + self._own_slots + self.pairs.slot(0), self.pairs.slots))
        with k.step("quotient"):
            for i in k.loop(len(self._positions(quotient=True))):
                j, block = self._block(a, terms, slots, True, i)
                for origin, copy in copies:
                    slot = origin + computed((j - self.degree) * copy.step)
                    copy.put(slot, f.prepare(block) if copy.form == Form.PREPARED else block)
                if self.pairs:
                    self.pairs.share(slot)
            for origin, copy in copies:
                copy.finish(origin)
            if self.pairs:
                for origin in self.pairs.products_at(copies[-1][0]):
                    self.pairs.slots.finish(origin)
        with k.step("remainder"):
            for i in k.loop(len(self._positions(quotient=False))):
                j, block = self._block(a, terms, slots, False, i)
                f.store(r + j * f.size, block)
        return k.finish()
