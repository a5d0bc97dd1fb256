"""The product by levels of Toom-Cook: its work space, its steps and its price."""

from collections.abc import Iterator, Sequence

from ...algebra import gf2x
from ...algebra.integers import ceil_div, round_up
from ...ir import V128, Array, Layout, Pointer, Workspace
from ...targets import Target
from .lanes import LaneProduct
from .levels import ExactDivision, ToomLevel, plan_levels
from .product import LINE, CyclicProduct

_SHIFTED_LOAD = 1.5  # times the price of an aligned one, as it may straddle two cache lines


class ToomProduct(CyclicProduct):
    """The work space has two areas, and each step reads one and writes the other."""

    def __init__(self, n: int, target: Target, splits: Sequence[int]) -> None:
        super().__init__(n, target)
        self.lanes = LaneProduct.on(target)
        self.levels = plan_levels(self.word, self.size, splits)
        last = self.levels[-1]
        self._digits = ceil_div(last.value_size, V128.size)
        self._count = last.count * last.points
        self._slots = round_up(self._count, self.lanes.lanes)
        self._factor_slot = last.factor_slot(last.value_size)

        # The bytes of a product at each level, from the top down to those of the values.
        self._product_sizes, scale = [2 * last.value_size], 1
        for level in reversed(self.levels):
            scale = gf2x.mul(scale, level.scale)
            self._product_sizes.insert(0, 2 * level.size + gf2x.degree(scale))
        self._division = ExactDivision(self.word, 2 * self.size, scale)
        self._product_slot = last.product_slot(self._product_sizes[-1])

        self.prepared_bytes = round_up(self._slots * self._factor_slot, LINE)
        self._zeros = round_up(max(self._division.reach, 1), LINE)  # at the start of each area
        self.work = self._layout()

    def _layout(self) -> Layout:
        """Each list of `uses` has the bytes that successive steps leave in alternate areas."""
        factors = [level.count * level.factor_slot(level.size) for level in self.levels]
        products = [level.count * level.product_slot(size) for level, size, _ in self._steps_up()]
        uses = [
            [self.prepared_bytes, *reversed(factors[1:])],
            [0, self._slots * self._product_slot, *products, products[-1]],
        ]
        even, odd = (
            self._zeros
            + round_up(max(max(sizes[side::2], default=0) for sizes in uses), LINE)
            + 2 * LINE
            for side in (0, 1)
        )
        lanes = round_up(self.lanes.slots_work_size(self._digits), LINE)
        return Layout(even=Array(even), odd=Array(odd), lanes=Array(lanes))

    def _steps_up(self) -> Iterator[tuple[ToomLevel, int, int]]:
        """Yields the levels from the last, with the bytes of their products and their values'."""
        sizes = self._product_sizes
        return reversed(list(zip(self.levels, sizes, sizes[1:], strict=False)))

    def cycles(self) -> float:
        """The levels are priced from the counts of their loads and stores."""
        moved = sum((f.bit_count() + 1) * 2 * self.size for f, _ in self._division.passes())
        for level, size, inner_size in self._steps_up():
            terms = [term for terms in level.value_terms for term in terms]
            terms += level.product_terms(inner_size)
            read = sum(term.size + self.word.size for term in terms)
            moved += level.count * (read + size + level.points * level.value_size)
        sums = _SHIFTED_LOAD * moved / self.word.size / self.target.cpu.rates["load"]
        return sums + self._slots / self.lanes.lanes * self.lanes.cycles(self._digits, self.target)

    def report(self) -> str:
        splits = ", then ".join(str(level.parts) for level in self.levels)
        return (
            f"A product modulo x^{self.n} - 1 cuts its factors into {splits} parts. That leaves "
            f"{self._count} products of {128 * self._digits} bits, {self.lanes.lanes} at a time."
        )

    def _area(self, work: Workspace, number: int) -> Pointer:
        return work["odd" if number % 2 else "even"] + self._zeros

    def _evaluate(self, to: Pointer, a: Pointer, work: Workspace) -> None:
        k = to.offset.builder
        for depth, level in enumerate(self.levels, 1):
            below = len(self.levels) - depth
            values = self._area(work, below) if below else to
            k.call(level.evaluation_kernel(), values, a)
            a = values
        used = self._count * self._factor_slot
        k.clear(to + used, self._slots * self._factor_slot - used, self.word)

    def _multiply_values(self, r: Pointer, a: Pointer, b: Pointer, work: Pointer) -> None:
        k, lanes, slot = r.offset.builder, self.lanes.lanes, self._product_slot
        written = round_up(2 * self._digits, lanes) * V128.size
        for first in k.loop(self._slots, stride=lanes):
            slots = [first + lane for lane in range(lanes)]
            x, y = ([values + i * self._factor_slot for i in slots] for values in (a, b))
            self.lanes.multiply_slots([r + i * slot for i in slots], x, y, work, self._digits)
            for i in slots:
                k.clear(r + i * slot + written, slot - written, self.word)

    def _multiply(self, a: Pointer, prepared: Pointer, work: Workspace) -> Pointer:
        k = a.offset.builder
        source, to = self._area(work, 0), self._area(work, 1)
        for area in (source, to):
            k.clear(area + -self._zeros, self._zeros, self.word)
        self._evaluate(source, a, work)
        self._multiply_values(to, source, prepared, work["lanes"])
        steps = [
            (level.interpolation_kernel(size, inner), self.word.size)
            for level, size, inner in self._steps_up()
        ]
        steps += [(kernel, self._division.reach) for kernel in self._division.kernels()]
        for kernel, zeros in steps:
            source, to = to, source
            k.call(kernel, to, source + -zeros)
        return to
