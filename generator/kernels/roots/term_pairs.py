"""Winograd's trick for the sparse product q F: one product for two terms a X^e and b X^(e + d).

    a q[t] + b q[t - d] = (a + q[t - d])(b + q[t]) + a b + q[t] q[t - d]

in characteristic 2. The last product depends on d but not on e, so it pays to make it once for each
t if several pairs have the same distance. An HFE polynomial has many, such as 2^i + 2 and 2^i + 4.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from ...ir import Carried, Index, Kernel, Pointer
from ..field import Element, Field, Form
from .common import builder, held, numbers
from .sums import Sums, Term

_LONGEST_DISTANCE = 64


def find_pairs(support: Collection[int], least: float) -> list[tuple[int, int]]:
    """Greedily, (e, d) in groups of at least `least` with one distance and one parity of e."""
    left = set(support)
    pairs: list[tuple[int, int]] = []

    def matching(distance: int, parity: int) -> list[tuple[int, int]]:
        taken: set[int] = set()
        for e in sorted(left):
            if e % 2 == parity and e + distance in left and e - distance not in taken:
                taken.add(e)
        return [(e, distance) for e in sorted(taken)]

    while True:
        groups = (matching(d, parity) for d in range(1, _LONGEST_DISTANCE + 1) for parity in (0, 1))
        best = max(groups, key=len)
        if len(best) < max(1, least):
            return sorted(pairs)
        pairs += best
        left -= {e + step for e, distance in best for step in (0, distance)}


class TermPairs:
    """Its `slots` are an array for q and one for each group, indexed by t, with zeros around.

    Its `terms` are F[e], F[e + d] and the sum of their products so far, for each pair.
    """

    def __init__(
        self, field: Field, sums: Sums, degree: int, pairs: Sequence[tuple[int, int]]
    ) -> None:
        self.field, self.sums, self.f = field, sums, sums.f
        self.degree, self.pairs = degree, pairs
        self.entry = self.f.saved_size(Form.ELEMENT)
        self.groups = sorted({self._group(*pair) for pair in pairs})
        self._margin = 1 + max(distance for _, distance in pairs)
        self._array = (self._margin + degree + 2) * self.entry
        self.slots_size = (1 + len(self.groups)) * self._array
        self.terms_size = (1 + 3 * len(pairs)) * self.entry
        self.exponents = {e + step for e, distance in pairs for step in (0, distance)}

    def _group(self, e: int, distance: int) -> tuple[int, int]:
        """The distance, and the first t - d at which its products are needed."""
        return distance, -((e + distance) % self.f.width)

    def slot(self, t: int, array: int = 0) -> int:
        return (t + self._margin) * self.entry + array * self._array

    def count_at(self, j: int) -> int:
        """The pairs that matter to the block at j are the first so many."""
        return sum(e < j + self.f.width for e, _ in self.pairs)

    def prepare(self, terms: Pointer, modulus: Pointer) -> None:
        k, f = terms.offset.builder, self.f
        places = [(e + step) * f.size for e, distance in self.pairs for step in (0, distance)]
        table = k.table(numbers("pair_places", places, "Where the terms of each pair are."))
        f.save(terms, f.zero(k))
        for i in k.loop(len(self.pairs)):
            record = terms + i * (3 * self.entry)
            low, high = (
                f.load_splat(modulus + (table + i * 8 + at).load_index(4)) for at in (0, 4)
            )
            total = f.add(f.restore(record, Form.ELEMENT), f.mul(low, high))
            f.save(record + self.entry, [*low, *high, *total])

    @cached_property
    def _products(self) -> Kernel:
        k, f = builder(self.field, "neighbours", "r[i] = a[i] b[i], for saved blocks"), self.f
        r, a, b = k.output("r", None), k.input("a", None), k.input("b", None)
        for at in k.loop(k.count("count") * self.entry, stride=f.width * self.entry):
            f.save(r + at, f.mul(f.restore(a + at, Form.ELEMENT), f.restore(b + at, Form.ELEMENT)))
        return k.finish()

    def share(self, slots: Pointer) -> None:
        """Makes the products that the pairs of a group share, once q is complete."""
        for i, (distance, first) in enumerate(self.groups):
            places = self.slot(first, i + 1), self.slot(first), self.slot(first + distance)
            count = self.degree - 1 - distance - first
            slots.offset.builder.call(self._products, *(slots + at for at in places), max(0, count))

    def constant(self, terms: Pointer, count: Index) -> Element:
        """The sum of the a b of the first `count` pairs."""
        return self.f.restore(terms + count * (3 * self.entry), Form.ELEMENT)

    def products(
        self, state: Carried, terms: Pointer, slots: Pointer, j: Index, count: Index
    ) -> Iterator[Term]:
        """What else those pairs add to the block at j."""
        k, f, form = j.builder, self.f, Form.ELEMENT
        offsets = [
            self.slot(self.degree - e - step, array)
            for e, d in self.pairs
            for step, array in ((d, 0), (0, 0), (d, 1 + self.groups.index(self._group(e, d))))
        ]
        doc = "For each pair, where q[t - d], q[t] and their product are if j is the degree."
        table = k.table(numbers("pair_slots", offsets, doc))
        origin = slots + held((j - self.degree) * self.entry)
        for n in k.loop(count * 3, state, stride=3):
            low, high, shared = (
                f.restore(origin + (table + n * 4 + at).load_index(4), form) for at in (0, 4, 8)
            )
            record = terms + (n + 1) * self.entry
            first = self.sums.factor(f.add(f.restore(record, form), low))
            second = self.sums.factor(f.add(f.restore(record + self.entry, form), high))
            yield Term(first, second, shared)
