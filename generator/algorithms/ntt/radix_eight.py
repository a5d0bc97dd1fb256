"""Does three levels of a transform in one *pass*, where `shifted_sums` makes that cheap.

Block b of a pass holds a polynomial modulo X^(8e) - r^8, for r = z[4b]. Multiplying its eighth j by
r^j leaves a transform of 8 points for each of the e places in an eighth. The powers r^j of all the
blocks are row j - 1 of the pass's twiddles. One or two levels that are left over come first.

Leaves are finished one at a time, as in `transform`. The table holds the rows for the first blocks
of any pass, and those of later blocks are each row times one element.
"""

from collections.abc import Sequence
from functools import cached_property

from ...contracts import NttPass
from ...fields import Field
from ...fields.lanes.planes import Planes
from ...fields.lanes.word_primes import SplitWordMontgomery
from ...fields.protocol import Prepared
from ...ir import Builder, Index, Kernel, Pointer, Value
from .butterflies import blocks_of, lanes_of
from .shifted_sums import LooseResidue, ShiftedSums, has_shifted_sums
from .transform import NumberTheoreticTransform

_LEAF_LEVELS = 12
_LEAST_LEVELS = 6  # from which the last pass has a block for each lane
_MOST_DEGREE = 4  # the last pass has straight code for each coefficient
_PADDING = 8  # twiddles after each row, so that the rows fall into different sets of the cache
_REVERSED = 0, 4, 2, 6, 1, 5, 3, 7


class RadixEightTransform(NumberTheoreticTransform):
    """Sizes that are too short for its passes are done level by level."""

    def __init__(
        self, field: Field, most_levels: int, generator: int, undo: bool, refusal: int
    ) -> None:
        super().__init__(field, most_levels, generator, undo, refusal)
        lanes = lanes_of(field)
        assert isinstance(lanes, SplitWordMontgomery)
        self._lanes, self._sums = lanes, ShiftedSums(lanes, self._roots[1])
        self._pass_levels = min(most_levels, _LEAF_LEVELS)  # of a leaf that is done in passes
        self._pitch = (1 << (self._pass_levels - 3)) + _PADDING

    @property
    def leaf_levels(self) -> int:
        return _LEAST_LEVELS - 1

    @staticmethod
    def suits(field: Field, most_levels: int) -> bool:
        in_halves = isinstance(lanes_of(field), SplitWordMontgomery)
        fits = most_levels >= _LEAST_LEVELS and field.degree <= _MOST_DEGREE
        return in_halves and fits and has_shifted_sums(field.characteristic)

    # The butterflies.

    def _eight(self, given: Sequence[Value], factors: Sequence[Prepared]) -> list[Value]:
        """Does one pass on a register from each eighth. Without factors, each twiddle is 1."""
        sums = self._sums
        if self.undo:
            values = sums.transformed([LooseResidue.of(given[j]) for j in _REVERSED])
            results = [values[j] for j in _REVERSED]
            for j, factor in enumerate(factors, 1):
                (results[j],) = self._lanes.scale(factor, [results[j]])
            return results
        twisted = map(sums.product, factors, given[1:]) if factors else None
        first, *others = map(LooseResidue.of, given)
        return sums.transformed([first, *(twisted or others)])

    def _start(self, name: str, twisted: bool, is_last: bool) -> Builder:
        root, width, pitch = self._roots[1], self._lanes.width, self._pitch if twisted else 0
        contract = NttPass(self.field.algebra, root, width, self.undo, pitch, is_last)
        method = (
            f"{width} at a time. A residue is x + y 2^32 in two lanes, so that sums need no carry, "
            "and the 8th roots of unity are shifts."
        )
        return Builder(f"{self.name}_{name}", contract, layout=self.field.layout, method=method)

    def _rows(self, twiddles: Pointer) -> list[Pointer]:
        return [twiddles + j * self._pitch * self._step for j in range(7)]

    def _strided(self, twisted: bool) -> Kernel:
        k, kind = self._start("pass" if twisted else "first_pass", twisted, False), self._lanes.kind
        for block, twiddles, eighth in blocks_of(k, "eighth", 8, self.field.size, self._step):
            for at in k.loop(eighth, stride=kind.size):
                rows = self._rows(twiddles) if twisted else []
                factors = [[(row + i).load_splat(kind, 4) for i in (0, 4)] for row in rows]
                places = [block + j * eighth + at for j in range(8)]
                results = self._eight([place.load(kind) for place in places], factors)
                for place, result in zip(places, results, strict=True):
                    place.store(result)
        return k.finish()

    @cached_property
    def _last_pass(self) -> Kernel:
        """An eighth is one element here, so each lane takes a block of its own."""
        k, lanes, degree = self._start("last_pass", True, True), self._lanes, self.field.degree
        a, twiddles, blocks = k.inout("a", None), k.input("twiddles", None), k.count("blocks")
        planes = Planes(8 * degree, lanes.bits, lanes.width)
        order = sorted(range(lanes.width), key=planes.lane_of)
        for at in k.loop(blocks * self._step, stride=lanes.kind.size):
            rows = (row.load(lanes.kind) for row in self._rows(twiddles + at))
            factors = [lanes.prepare([row.shuffle(order, lanes.bits)]) for row in rows]
            tile = a + at * planes.parts
            parts = planes.split(tile.load_words(lanes.kind, planes.parts))
            for i in range(degree):
                parts[i::degree] = self._eight(parts[i::degree], factors)
            tile.store_words(planes.merge(parts))
        return k.finish()

    # The twiddles and the order.

    def _first_rows(self, k: Builder) -> Pointer:
        p, bases = self.field.characteristic, [1]
        for root in self._roots[2 : self._pass_levels - 1]:
            bases += [z * root % p for z in bases]
        powers = (pow(z, j, p) for j in range(1, 8) for z in [*bases, *[0] * _PADDING])
        doc = f"Entry {self._pitch} (j - 1) + b is power j of the twiddle of block 4 b."
        return self._table(k, "rows", powers, doc)

    @cached_property
    def _later_rows(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_later_rows",
            "the twiddles of `blocks` blocks of a pass, from this number on",
            method="The number is a multiple of `blocks`, so a row is the table's times a factor.",
        )
        row, scale = self._pitch * self._step, self._butterflies.scale
        twiddles, number, blocks = k.output("twiddles", None), k.count("number"), k.count("blocks")
        base, power = k.scratch("base", self._step), k.scratch("power", self._step)
        table = self._first_rows(k)
        k.call(self._twiddle, base, 4 * number)
        k.call(scale, power, table, table, 1)
        for at in k.loop(7 * row, stride=row):
            k.call(scale, power, base, power, 1)
            k.call(scale, twiddles + at, power, table + at, blocks)
        return k.finish()

    @cached_property
    def _pass(self) -> Kernel:
        k = self.field.builder(
            f"{self.name}_any_pass",
            f"three levels {'undone' if self.undo else 'done'}, on blocks of 8 `eighth` elements",
            method="If `number` is 0, the first block has the twiddles 1, and needs no products.",
        )
        a, twiddles, blocks = k.inout("a", None), k.input("twiddles", None), k.count("blocks")
        eighth, plain = k.count("eighth"), k.count("number").equals(0).bit()
        with k.when(eighth.equals(1)):
            k.call(self._last_pass, a, twiddles, blocks)
        with k.otherwise():
            k.call(self._strided(twisted=False), a, twiddles, plain, eighth)
            rest = a + plain * eighth * (8 * self.field.size), twiddles + plain * self._step
            k.call(self._strided(twisted=True), *rest, blocks - plain, eighth)
        return k.finish()

    def _in_passes(self, is_one_leaf: bool) -> Kernel:
        """One leaf reads only the table, and so has no scratch to wipe."""
        limit = f"{'up to' if is_one_leaf else 'past'} {self._pass_levels}"
        k = self.field.builder(
            f"{self.name}_{'leaf' if is_one_leaf else 'leaves'}_in_passes",
            f"{self.name} for a log_size {limit}, three levels at a time",
        )
        a, log_size, size = k.inout("a", None), k.count("log_size"), self.field.size
        passes = (log_size * 43) >> 7  # a third of any number below 128
        leaf_levels = log_size if is_one_leaf else k.index(self._pass_levels)
        leaf = k.index(1) << leaf_levels
        rows = None if is_one_leaf else k.scratch("twiddles", 7 * self._pitch * self._step)

        def do_first_levels() -> None:
            for level in self._levels(log_size - 3 * passes):
                blocks = k.index(1) << level
                twiddles = self._first_twiddles(k) + blocks * self._step
                k.call(self._level, a, twiddles, blocks, log_size - 1 - level, 0)

        def do_pass(first: Index, blocks: Index, levels: Index) -> None:
            number, eighth = first >> levels, k.index(1) << (levels - 3)
            with k.when(number.equals(0)):
                k.call(self._pass, a, self._first_rows(k), blocks, eighth, 0)
            if rows is not None:
                with k.otherwise():
                    k.call(self._later_rows, rows, number, blocks)
                    k.call(self._pass, a + first * size, rows, blocks, eighth, number)

        def do_leaves() -> None:
            """A block that is longer than a leaf goes with its first leaf, or else its last."""
            for number in k.loop(k.index(1) << (log_size - leaf_levels)):
                start = number << leaf_levels
                if self.undo:
                    self._divide(a + start * size, leaf_levels, log_size)
                for done in self._levels(passes):
                    levels = 3 * (passes - done)
                    within = ((k.index(1) << levels) - 1) | (leaf - 1)
                    with k.when(((start + int(self.undo) * leaf) & within).equals(0)):
                        do_pass(start - (start & within), (within >> levels) + 1, levels)

        for step in (do_leaves, do_first_levels) if self.undo else (do_first_levels, do_leaves):
            step()
        return k.finish()

    def _past_leaf(self, a: Pointer, log_size: Index) -> None:
        k = log_size.builder
        with k.when(log_size <= self._pass_levels):
            k.call(self._in_passes(is_one_leaf=True), a, log_size)
        if self.most_levels > self._pass_levels:
            with k.otherwise():
                k.call(self._in_passes(is_one_leaf=False), a, log_size)
