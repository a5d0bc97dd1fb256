"""A matrix over GF(2^8) or GF(2^16) times long blocks of elements, as an erasure code needs it.

Each entry first becomes a *factor*: the bit matrices, the tables of 16 products or the multiples by
which the target scales a register. A kernel then keeps a *group* of a few registers of each of its
rows' sums, and goes through the input blocks. So every byte is loaded once and stored once.
"""

from collections.abc import Iterator
from functools import cache, cached_property, reduce

from ...algebra.binary_field import BinaryField
from ...algebra.levels import TowerBasis
from ...contracts import BlockCombination, CombinationFactors
from ...fields import Reduced
from ...fields.lanes.binary import BinaryLanes
from ...fields.lanes.byte_planes import MaskedPlanes, MatrixPlanes, ShuffledPlanes
from ...ir import V128, W64, Builder, Carried, Index, Kernel, Pointer, Type, Value
from ...targets import Target

MOST_ROWS = 4  # of one kernel
OFFSET_BYTES = 8


class Combination:
    """`group` and `factor_size` are in bytes. A factor is several *pieces*, one for each value."""

    def __init__(
        self, algebra: BinaryField, target: Target, tower: TowerBasis | None = None
    ) -> None:
        """The blocks hold encodings, so with a `tower` they are in its basis."""
        self._tower = tower
        self.algebra, self.target, kind = algebra, target, target.widest
        self._planes: type[MaskedPlanes | MatrixPlanes]
        if target.has("affine", kind, 64):
            self._planes, self._piece, self._method = MatrixPlanes, W64.size, "bit matrices"
        elif target.has("lookup", kind):
            self._planes, self._piece, self._method = ShuffledPlanes, V128.size, "byte shuffles"
        else:
            self._planes, self._piece, self._method = MaskedPlanes, W64.size, "masks"
        self._lanes = lanes = self._in_lanes_of(kind)
        sums = MOST_ROWS * lanes.element_count
        # Half of the registers hold sums. Masks leave no room for more than the least.
        depth = 1 if self._planes is MaskedPlanes else max(1, target.registers(kind) // 2 // sums)
        self.rows = cache(self._rows)
        self.group = depth * lanes.width * lanes.size
        trial = Builder("trial", "a factor, for its size")
        self.factor_size = self._piece * len(lanes.factor(trial.input("a", None)))

    def _in_lanes_of(self, kind: Type) -> BinaryLanes:
        lanes = self._planes(self.algebra, self.target, kind)
        lanes.tower = self._tower
        return lanes

    @cached_property
    def factors(self) -> Kernel:
        """A factor repeats after one piece, so the narrowest vectors can make it."""
        contract = CombinationFactors(self.algebra, self.factor_size)
        k = Builder("combine_factors", contract, method=f"The pieces are for {self._method}.")
        factors, elements, count = k.output("factors", None), k.input("a", None), k.count("count")
        lanes = self._in_lanes_of(self.target.at_most(V128.bits))
        for i in k.loop(count):
            for j, piece in enumerate(lanes.factor(elements + i * lanes.size)):
                (factors + i * self.factor_size + j * self._piece).store(piece, self._piece)
        return k.finish()

    def _rows(self, count: int, together: int = 1) -> Kernel:
        """Returns the kernel for `count` rows, and for a multiple of `together` columns.

        No block that it writes may overlap another block.
        """
        k = Builder(
            f"combine_rows_{count}" + (f"_by_{together}" if together > 1 else ""),
            BlockCombination(self.algebra, count, together, self.group, self.factors.name),
            layout=f"outs and ins have offsets in memory, of {OFFSET_BYTES} bytes each. A block "
            f"has `groups` times {self.group} bytes.",
            method=f"Products by {self._method}. The sums of a group stay in registers.",
        )
        memory, outs, ins = k.inout("memory", None), k.indexes("outs"), k.indexes("ins")
        factors, columns, groups = k.input("factors", None), k.count("columns"), k.count("groups")
        lanes, parts = self._lanes, self._lanes.element_count
        starts = range(0, self.group, lanes.width * lanes.size)

        def block(offsets: Pointer, number: Index | int, at: Index) -> list[Pointer]:
            first = memory + (offsets + number * OFFSET_BYTES).load_index(OFFSET_BYTES) + at
            return [first + start for start in starts]

        def factor(row: int, column: Index) -> list[Value]:
            first = factors + (column * count + row) * self.factor_size
            pieces = range(0, self.factor_size, self._piece)
            return [(first + at).load_splat(lanes.kind, self._piece) for at in pieces]

        def each_sum() -> Iterator[Reduced]:
            return iter([sums.values[i : i + parts] for i in range(0, len(sums.values), parts)])

        for at in k.loop(groups * self.group, stride=self.group):
            sums = Carried(lanes.zero(k) * (count * len(starts)))
            for j in k.loop(columns, sums, together):
                given = [list(map(lanes.load, block(ins, j + i, at))) for i in range(together)]
                earlier, sums.values = each_sum(), []
                for row in range(count):
                    own = [factor(row, j + i) for i in range(together)]
                    for registers in zip(*given, strict=True):
                        sums.values += reduce(
                            lanes.add, map(lanes.scale, own, registers), next(earlier)
                        )
            results = each_sum()
            for row in range(count):
                for place in block(outs, row, at):
                    lanes.store(place, next(results))
        return k.finish()

    @property
    def has_pairs(self) -> bool:
        """Whether ternary logic adds two products at once, so that pairs of columns are faster."""
        return self._lanes.element_count == 1 and self.target.has("ternary", self._lanes.kind, 1)
