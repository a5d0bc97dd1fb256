"""Orders the levels of a transform for the cache, and provides their twiddles.

A *leaf* is a block that fits the first-level cache with its twiddles. Longer blocks are split depth
first, so each is finished while it is still in the nearest cache that can hold it.

Only the first leaf's twiddles are a table. If b and c have no bit in common, z[b + c] = z[b] z[c].
So any other leaf's are that table times one element for each level, and such an element is a
product of roots z[2^i], one for each bit of its number.

The inverse is the same schedule backwards, with each butterfly transposed and each twiddle
inverted. That gives 2^log_size times the coefficients, so each leaf is also divided by that.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ...contracts import Ntt
from ...fields import Field
from ...ir import Builder, Index, Kernel, Pointer, Table
from .butterflies import butterflies_of

_LEAF_BYTES = 16 * 1024


class NumberTheoreticTransform:
    """`kernel` is the transform, or with `undo` its inverse. It gives `refusal` for a long size."""

    def __init__(
        self, field: Field, most_levels: int, generator: int, undo: bool, refusal: int
    ) -> None:
        self.field, self.most_levels, self.undo = field, most_levels, undo
        self._generator, self._refusal = generator, refusal
        self._butterflies = butterflies_of(field, undo)
        self.name, self._step = self._butterflies.prefix, self._butterflies.twiddle_size

    @property
    def leaf_levels(self) -> int:
        """The levels of the longest transform that is done level by level."""
        fitting = (_LEAF_BYTES // self.field.size).bit_length() - 1
        return min(self.most_levels, max(1, fitting))

    @cached_property
    def _roots(self) -> list[int]:
        """Lists each z[2^i], whose order is 2^(i + 2)."""
        p, sign = self.field.characteristic, -1 if self.undo else 1
        exponents = ((p - 1) >> order for order in range(2, self.most_levels + 1))
        return [pow(self._generator, sign * exponent, p) for exponent in exponents]

    def _table(self, k: Builder, name: str, numbers: Iterable[int], doc: str) -> Pointer:
        data = b"".join(map(self._butterflies.stored, numbers))
        return k.table(Table(f"{self.name}_{name}", data, doc))

    def _first_twiddles(self, k: Builder) -> Pointer:
        level, entries = [1], [1, 1]
        for root in self._roots[: self.leaf_levels - 1]:
            level += [z * root % self.field.characteristic for z in level]
            entries += level
        doc = "Entry 2^l + b is the twiddle of block b of level l, and entry 0 is 1."
        return self._table(k, "twiddles", entries, doc)

    def _levels(self, count: Index) -> Iterator[Index]:
        """Loops over range(count), backwards for the inverse."""
        return (count - 1 - i if self.undo else i for i in count.builder.loop(count))

    @cached_property
    def _level(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_any_level",
            f"one level {'undone' if self.undo else 'done'}, on blocks of 2^(log_half + 1)",
            method="If `number` is 0, the first block has the twiddle 1, and needs no products.",
        )
        a, twiddles, blocks = k.inout("a", None), k.input("twiddles", None), k.count("blocks")
        log_half, butterflies = k.count("log_half"), self._butterflies
        half, plain = k.index(1) << log_half, k.count("number").equals(0).bit()
        with k.when(log_half > butterflies.short_levels):
            with k.when(plain.differs(0)):
                k.call(butterflies.long_level(twisted=False), a, twiddles, 1, half)
            rest = a + plain * half * (2 * self.field.size), twiddles + plain * self._step
            k.call(butterflies.long_level(twisted=True), *rest, blocks - plain, half)
        if butterflies.short_levels >= 0:
            with k.otherwise():
                butterflies.short_level(a, twiddles, blocks, log_half)
        return k.finish()

    def _leaf(
        self, a: Pointer, twiddles: Pointer, number: Index | int, levels: Index, log_size: Index
    ) -> None:
        k = levels.builder
        for level in self._levels(levels):
            blocks = k.index(1) << level
            own = twiddles + blocks * self._step
            k.call(self._level, a, own, blocks, levels - 1 - level, number)
        if self.undo:
            self._divide(a, levels, log_size)

    def _divide(self, a: Pointer, levels: Index, log_size: Index) -> None:
        """Divides 2^levels elements by 2^log_size."""
        k, p = levels.builder, self.field.characteristic
        halves = (pow(2, -i, p) for i in range(self.most_levels + 1))
        factor = self._table(k, "halves", halves, "Entry i is 1 / 2^i.") + log_size * self._step
        count = k.index(self.field.size // self._step) << levels
        k.call(self._butterflies.scale, a, factor, a, count)

    @cached_property
    def _twiddle(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_twiddle", "z = the twiddle of the block of this number"
        )
        z, number, scale = k.output("z", self._step), k.count("number"), self._butterflies.scale
        roots = self._table(k, "roots", self._roots, "Entry i is the twiddle of block 2^i.")
        one = self._first_twiddles(k)
        k.call(scale, z, one, one, 1)
        for i in k.loop(len(self._roots)):
            with k.when(((number >> i) & 1).differs(0)):
                k.call(scale, z, roots + i * self._step, z, 1)
        return k.finish()

    @cached_property
    def _leaf_twiddles(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_leaf_twiddles",
            "the twiddles of the leaf of this number, laid out like the table of the first",
            method="Entry 0 holds each level's first twiddle, whose square is the level above's.",
        )
        twiddles, number = k.output("twiddles", self._step << self.leaf_levels), k.count("number")
        scale, most = self._butterflies.scale, 1 << (self.leaf_levels - 1)
        k.call(self._twiddle, twiddles, number * most)
        for above in k.loop(self.leaf_levels):
            blocks = k.index(most) >> above
            at = blocks * self._step
            k.call(scale, twiddles + at, twiddles, self._first_twiddles(k) + at, blocks)
            k.call(scale, twiddles, twiddles, twiddles, 1)
        return k.finish()

    @cached_property
    def _in_leaves(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_in_leaves",
            f"{self.name} for a log_size past {self.leaf_levels}",
            method=f"Depth first, down to leaves of 2^{self.leaf_levels} elements.",
        )
        a, log_size, leaf_levels = k.inout("a", None), k.count("log_size"), self.leaf_levels
        twiddles, above = k.scratch("twiddles", self._step << leaf_levels), log_size - leaf_levels
        leaf_size = self.field.size << leaf_levels

        def do_leaf(leaf: Index) -> None:
            start = a + leaf * leaf_size
            with k.when(leaf.equals(0)):
                self._leaf(start, self._first_twiddles(k), 0, k.index(leaf_levels), log_size)
            with k.otherwise():
                k.call(self._leaf_twiddles, twiddles, leaf)
                self._leaf(start, twiddles, leaf, k.index(leaf_levels), log_size)

        def do_blocks_around(leaf: Index) -> None:
            """Splits the blocks that start with this leaf, or joins those that end with it."""
            for level in self._levels(above):
                height = above - level
                within = (k.index(1) << height) - 1
                with k.when(((leaf + int(self.undo)) & within).equals(0)):
                    k.call(self._twiddle, twiddles, leaf >> height)
                    start = a + (leaf - (leaf & within)) * leaf_size
                    k.call(self._level, start, twiddles, 1, log_size - 1 - level, leaf >> height)

        for leaf in k.loop(k.index(1) << above):
            for step in (do_leaf, do_blocks_around) if self.undo else (do_blocks_around, do_leaf):
                step(leaf)
        return k.finish()

    def _past_leaf(self, a: Pointer, log_size: Index) -> None:
        """Calls what does a size past 2^leaf_levels."""
        log_size.builder.call(self._in_leaves, a, log_size)

    @cached_property
    def kernel(self) -> Kernel:
        contract = Ntt(
            self.field.algebra,
            self.most_levels,
            self._generator,
            self.undo,
            self._butterflies.is_whole,
        )
        k = Builder(self.name, contract, layout=self.field.layout)
        a, log_size = k.inout("a", None), k.count("log_size") & 0xFFFFFFFF
        with k.when(log_size <= self.leaf_levels):
            self._leaf(a, self._first_twiddles(k), 0, log_size, log_size)
        if self.most_levels > self.leaf_levels:
            with k.when((log_size > self.leaf_levels) & (log_size <= self.most_levels)):
                self._past_leaf(a, log_size)
        return k.finish((log_size <= self.most_levels).select(0, self._refusal))
