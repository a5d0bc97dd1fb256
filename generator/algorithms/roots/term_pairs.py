"""Winograd's trick for the sparse product q F: one product for two terms a X^e and b X^(e + d).

    a q[t] + b q[t - d] = (a + q[t - d])(b + q[t]) + a b + q[t] q[t - d]

in characteristic 2. The last product depends on d but not on e, so it pays to make it once for each
t if several pairs have the same distance. An HFE polynomial has many, such as 2^i + 2 and 2^i + 4.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from ...fields import Field, Form, Reduced
from ...fields.memory import offset_table
from ...fields.pricing import price, product_price
from ...ir import Carried, Index, Pointer
from ...targets import Target
from .common import computed
from .matrices import RingMatrices
from .slots import Slots
from .sums import ProductSums, ProductTerm

_LONGEST_DISTANCE = 64
_MANY_TERMS = 1 << 16  # beside which the end of a sum costs nothing


def least_pairs(field: Field) -> float | None:
    """Returns how many pairs repay the product that they share, or None if no number does."""

    def term(method: str) -> float:
        matrices = RingMatrices(field, method)

        def column(r: Pointer, a: Pointer, b: Pointer) -> None:
            rows = r.offset.builder.index(_MANY_TERMS * matrices.group)
            matrices.f.save(r, matrices.column_sums(a, b, rows))

        return price(field.target, column).throughput / _MANY_TERMS

    # A pair has one more look-up than two terms, and a shared product goes into two slots.
    gain = 2 * term("plain") - term("paired") - 1
    shared = product_price(field.target, field.lanes).throughput
    return (shared + 5 * field.lanes.count(Form.ELEMENT)) / gain if gain > 0 else None


def find_pairs(support: Collection[int], least: float) -> list[tuple[int, int]]:
    """Picks pairs (e, d) greedily, in groups of at least `least` that have one distance."""
    left = set(support)
    pairs: list[tuple[int, int]] = []

    def matching(distance: int) -> list[tuple[int, int]]:
        taken: set[int] = set()
        for e in sorted(left):
            if e + distance in left and e - distance not in taken:
                taken.add(e)
        return [(e, distance) for e in sorted(taken)]

    while True:
        best = max(map(matching, range(1, _LONGEST_DISTANCE + 1)), key=len)
        if len(best) < max(1, least):
            return sorted(pairs)
        pairs += best
        left -= {e + step for e, distance in best for step in (0, distance)}


class TermPairs:
    """Its `slots` are an array for q and one for each distance, indexed by t, with zeros around.

    Its `terms` are F[e], F[e + d] and the sum of their products so far, for each pair.
    """

    def __init__(
        self, sums: ProductSums, target: Target, degree: int, pairs: Sequence[tuple[int, int]]
    ) -> None:
        self.sums, self.f, self.degree, self.pairs = sums, sums.f, degree, pairs
        self.entry = self.f.saved_size(Form.ELEMENT)
        self.distances = sorted({distance for _, distance in pairs})
        self._margin = self.f.width + self.distances[-1]
        entries = self._margin + degree + self.f.width
        length = (1 + len(self.distances)) * entries + self._margin
        self.slots = Slots(self.f, Form.ELEMENT, length, target)
        self._array = entries * self.slots.step
        self.terms_size = (1 + 3 * len(pairs)) * self.entry
        self.exponents = {e + step for e, distance in pairs for step in (0, distance)}

    def slot(self, t: int, array: int = 0) -> int:
        return (t + self._margin) * self.slots.step + array * self._array

    def run(self, low: int, high: int) -> tuple[int, int]:
        """Returns the first and the number of the pairs that cover range(low, high)."""
        start, stop = (bisect_left(self.pairs, (e, 0)) for e in (low - _LONGEST_DISTANCE, high))
        while start < stop and sum(self.pairs[start]) < low:
            start += 1
        while start < stop and sum(self.pairs[stop - 1]) < low:
            stop -= 1
        return (start, stop - start) if start < stop else (0, 0)

    def prepare(self, terms: Pointer, modulus: Pointer) -> None:
        k, f = terms.offset.builder, self.f
        places = [(e + step) * f.size for e, distance in self.pairs for step in (0, distance)]
        table = offset_table(k, "roots_pair_places", places, "Where the terms of each pair are.")
        f.save(terms, f.zero(k))
        for i in k.loop(len(self.pairs)):
            record = terms + i * (3 * self.entry)
            low, high = (
                f.load_splat(modulus + (table + i * 8 + at).load_index(4)) for at in (0, 4)
            )
            total = f.add(f.restore(record, Form.ELEMENT), f.mul(low, high))
            f.save(record + self.entry, [*low, *high, *total])

    def products_at(self, slot: Pointer) -> list[Pointer]:
        """Returns what stands for a slot of q in each of the other arrays."""
        return [slot + (i + 1) * self._array for i in range(len(self.distances))]

    def share(self, slot: Pointer) -> None:
        """Makes the products that pairs share, for a slot of q that has just been filled."""
        k, slots = slot.offset.builder, self.slots
        offsets = [distance * slots.step for distance in self.distances]
        table = offset_table(k, "roots_distances", offsets, f"Of pairs, times {slots.step}.")
        for i in k.loop(len(offsets)):
            factors = (slots.get(at) for at in (slot, slot + (table + i * 4).load_index(4)))
            slots.put(slot + (i + 1) * self._array, self.f.mul(*factors))

    def constant(self, terms: Pointer, first: Index, count: Index) -> Reduced:
        """Returns the sum of the a b of a run of pairs."""
        ends = (terms + end * (3 * self.entry) for end in (first, first + count))
        return self.f.add(*(self.f.restore(end, Form.ELEMENT) for end in ends))

    def products(
        self,
        state: Carried,
        terms: Pointer,
        slots: Pointer,
        j: Index,
        run: tuple[Index, Index],
        expected: float,
    ) -> Iterator[ProductTerm]:
        """Yields what else a run adds to the block at j. It has `expected` pairs on average."""
        first, count = run
        k, f, form = j.builder, self.f, Form.ELEMENT
        offsets = [
            self.slot(self.degree - e - step, array)
            for e, d in self.pairs
            for step, array in ((d, 0), (0, 0), (d, 1 + self.distances.index(d)))
        ]
        doc = "For each pair, where q[t - d], q[t] and their product are if j is the degree."
        table = offset_table(k, "roots_pair_slots", offsets, doc)
        origin, start = slots + computed((j - self.degree) * self.slots.step), computed(first * 12)
        for step in k.loop(count * 12, state, 12, expected):
            n = computed(start + step)
            low, high, shared = (
                self.slots.get(origin + (table + n + at).load_index(4)) for at in (0, 4, 8)
            )
            record = terms + n * (self.entry // 4) + self.entry
            x = self.sums.factor(f.add(f.restore(record, form), low))
            y = self.sums.factor(f.add(f.restore(record + self.entry, form), high))
            yield ProductTerm(x, y, shared)
