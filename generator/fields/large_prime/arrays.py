"""Arrays of GF(p) in limbs: products in lanes where they pay, and a `dot` that reduces once."""

from collections.abc import Callable
from functools import cached_property

from ...algebra.integers import ceil_div
from ...choice import Chooser
from ...ir import W64, Builder, Carried, Index, Kernel, Pointer
from ..arrays import left_over, steps
from ..pricing import price
from ..protocol import ArrayLanes
from . import lane_numbers as numbers
from .extension import ExtensionMethod
from .field import CoefficientLoops, LargeField
from .lanes import LimbLanes
from .limbs import Limbs
from .reduction import Montgomery
from .short_limbs import ShortLimbs
from .words import StoredWords

_COUNT_BITS = 56  # by which a sum may outgrow its products; no address space holds more terms


class _LimbArrays(CoefficientLoops):
    field: "LimbField"
    ring: Limbs

    def mul_many(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        k, size, lanes = count.builder, self.field.size, self.field.short_limbs
        if lanes is None:
            super().mul_many(r, a, b, count)
            return
        k.notes.append(("Method", f"{lanes.width} at a time. {lanes.method}"))
        for ((at, _),) in steps(count, size, [lanes.width], lanes.width):
            lanes.multiply(r + at, a + at, b + at)
        for at in left_over(count, size, lanes.width):
            k.call(self.ring.mul, r + at, a + at, b + at)

    @cached_property
    def _sum_words(self) -> int:
        """The words of a sum of products, whether words or limbs of 52 bits were multiplied."""
        ring = self.ring
        bits = 2 * max(64 * ring.count, numbers.BITS * numbers.length(ring.prime))
        return ceil_div(bits + _COUNT_BITS, 64)

    def _sum_in_lanes(self, lanes: LimbLanes) -> Kernel:
        k = Builder(
            "lane_sum",
            f"r = the sum of a[i] * b[i] for i < count, not reduced; {lanes.width} divides count.",
            layout=f"r is a number of {self._sum_words} words. {self.ring.layout}",
            method="Each lane sums its own products, in columns whose carries move up one a trip.",
        )
        r, a, b = k.output("r", 8 * self._sum_words), k.input("a", None), k.input("b", None)
        total = Carried(numbers.zeros(k, lanes.kind, 2 * lanes.element_count + 1))
        for at in k.loop(k.count("count") * lanes.size, total, stride=lanes.width * lanes.size):
            term = lanes.multiply_at(a + at, b + at)[: 2 * lanes.element_count]
            total.values = numbers.relieved(numbers.add(total.values, term))
        with k.step("add the lanes"):
            limbs = numbers.normalised(lanes.add_lanes(total.values))
            number = numbers.to_words(limbs, self._sum_words, 64)
            r.store_words([word.resize(W64) for word in number])
        return k.finish()

    def _reduce_sum(self, r: Pointer, total: StoredWords) -> None:
        k, ring, how = r.offset.builder, self.ring, self.ring.reduction
        rounds = len(total) + 1 - ring.count * 2
        if isinstance(how, Montgomery):
            how = Montgomery(ring.prime, ring.target, extra_rounds=rounds)
        StoredWords(r, ring.count).write(how.reduce(k, total, (1 << (64 * len(total))) - 1))
        if isinstance(how, Montgomery):
            doc = f"The element 2^{64 * rounds}, which makes up for the further rounds."
            k.call(ring.mul, r, r, ring.table(k, "sum_scale", [1 << (64 * rounds)], doc))

    def dot(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        k, size, lanes = count.builder, self.field.size, self.field.array_lanes.products
        k.notes.append(("Method", f"Products are summed, {lanes.width} at a time, then reduced."))
        total = k.scratch("sum", 8 * self._sum_words)
        k.clear(total, 8 * self._sum_words, W64)
        places = self._offsets(count)
        if isinstance(lanes, LimbLanes):
            with k.when(count >= lanes.width):
                whole = count - (count & (lanes.width - 1))
                k.call(self._sum_in_lanes(lanes), total, a, b, whole)
            places = left_over(count, size, lanes.width)
        for at in places:
            self.ring.add_product_to(StoredWords(total, self._sum_words), a + at, b + at)
        with k.step("reduce the sum"):
            self._reduce_sum(r, StoredWords(total, self._sum_words))


class LimbField(LargeField):
    """GF(p) itself, in limbs."""

    ring: Limbs

    def __init__(self, extension: ExtensionMethod, size: int, chooser: Chooser) -> None:
        super().__init__(extension, size)
        self._chooser, self.in_memory = chooser, _LimbArrays(self)

    def _pays(self, width: int, multiply: Callable[[Pointer, Pointer, Pointer], None]) -> bool:
        alone, together = (price(self.target, way) for way in (self.ring.multiply, multiply))
        costs = {"single": alone.throughput, "lanes": together.throughput / width}
        return self._chooser.choose("arrays", costs) == "lanes"

    @cached_property
    def short_limbs(self) -> ShortLimbs | None:
        """The way of `mul_many` where vectors have only products of 32 bits, if it pays."""
        if not ShortLimbs.suits(self.ring.reduction, self.target):
            return None
        lanes = ShortLimbs(self.ring.reduction, self.size, self.target.widest)
        return lanes if self._pays(lanes.width, lanes.multiply) else None

    @cached_property
    def array_lanes(self) -> ArrayLanes:
        if not numbers.is_offered(self.target):
            return ArrayLanes(self.lanes, self.lanes)
        lanes = LimbLanes(self.ring.reduction, self.size)
        is_wide = self._pays(
            lanes.width, lambda r, a, b: lanes.store(r, lanes.mul_at(a, b, lanes.width))
        )
        return ArrayLanes(lanes if is_wide else self.lanes, self.lanes)
