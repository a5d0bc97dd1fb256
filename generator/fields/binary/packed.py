"""The field protocol on packed words. An element is always fully reduced."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from ...algebra.integers import ceil_div
from ...contracts import FieldOperation
from ...ir import V128, V256, Builder, Kernel, Pointer, Value
from ...targets import Target
from ..by_calls import ByCalls
from ..protocol import Arithmetic, Prepared, Reduced, Wide
from .lanes import LaneLayout
from .long_product import LongProduct, padded_size
from .polynomial import BROAD, BitPolynomial, Pieces, RegisterShape, low_bits
from .product import CarrylessProduct
from .reduction import BinaryReduction, nonzero_words
from .square import square

_INLINE_SCHOOLBOOK = 10  # words
_INLINE_REDUCTION = 170  # in the units of `BinaryReduction.length`


def element_size(degree: int) -> int:
    """Returns the bytes of a P_elem: 1, 2, 4 or 8, or whole units of 128 bits."""
    if degree > 64:
        return padded_size(ceil_div(degree, 64))
    return next(size for size in (1, 2, 4, 8) if degree <= 8 * size)


def wide_size(degree: int) -> int:
    return 2 * max(element_size(degree), 8)


def inline_words(target: Target) -> int:
    """Returns the words of the longest factors that are multiplied in straight-line code."""
    return 16 if target.has("clmul", V128) else 4


def fits_inline(target: Target, reduction: BinaryReduction, product: str) -> bool:
    if product == "schoolbook" and reduction.words > _INLINE_SCHOOLBOOK:
        return False
    return reduction.words <= inline_words(target) and reduction.length <= _INLINE_REDUCTION


class Methods(NamedTuple):
    """Karatsuba's sums may pay only if they are made once and used often."""

    direct: str  # of a product on its own
    prepared: str
    reduction: BinaryReduction
    square_reduction: BinaryReduction | None = None  # if a square has its own


class PackedArithmetic(Arithmetic):
    """Everything in registers. A Wide is the pieces of a product, not yet added up."""

    def __init__(self, target: Target, shape: RegisterShape, methods: Methods) -> None:
        self.target, self.shape, self.reduction = target, shape, methods.reduction
        self.methods = methods
        self.algebra = self.reduction.field
        self.degree, self.words = self.reduction.field.degree, self.reduction.words
        self.kind, self.width, self.size = shape.kind, shape.width, element_size(self.degree)
        self._lanes = LaneLayout(self.kind, self.size)
        self.direct = CarrylessProduct(shape, self.words, methods.direct)
        self.product = CarrylessProduct(shape, self.words, methods.prepared)
        self.offsets = self._piece_offsets()
        self.element_count, self.wide_count = shape.registers(self.degree), len(self.offsets)
        self.wide_size = wide_size(self.degree)

    def _piece_offsets(self) -> range:
        """Returns the word at which each value of a Wide starts."""
        return range(0, 2 * self.words - 1, self.shape.words // 2)

    def describe_product(self) -> str:
        return f"{self.direct.method.capitalize()} product, then {self.reduction.describe()}."

    @property
    def prepared_count(self) -> int:
        return self.product.prepared_count

    def load_lanes(self, places: Sequence[Pointer]) -> Reduced:
        return self._lanes.gather(places) if self.width > 1 else super().load_lanes(places)

    def load_splat(self, at: Pointer) -> Reduced:
        if self.width == 1 or self.size < 16:
            return self.load_lanes([at] * self.width)
        return [(at + start).load_splat(self.kind, size) for start, size in self._lanes.parts]

    def store_lane(self, at: Pointer, a: Reduced, lane: int = 0) -> None:
        if self.width > 1:
            self._lanes.store_lane(at, a, lane)
        else:
            super().store_lane(at, a)

    def load(self, at: Pointer) -> Reduced:
        return self._lanes.load(at) if self.width > 1 else super().load(at)

    def store(self, at: Pointer, a: Reduced) -> None:
        if self.width > 1:
            self._lanes.store(at, a)
        else:
            super().store(at, a)

    def load_wide(self, at: Pointer) -> Wide:
        return self.wide_of(self.shape.load(at, self.wide_size))

    def store_wide(self, at: Pointer, total: Wide) -> None:
        c = self.summed(total)
        self.shape.store(at, c.values(c.bits), self.wide_size)

    def constant(self, k: Builder, value: int) -> Reduced:
        stored = self.reduction.stored(value)
        return BitPolynomial.constant(k, self.shape, stored).values(self.degree)

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self.add(a, b)

    def sum_lanes(self, a: Reduced) -> Reduced:
        for digit in range(self.width.bit_length() - 1):
            a = self.add(a, self.mix(a, a, [lane ^ (1 << digit) for lane in range(self.width)]))
        return a

    def mix(self, a: Sequence[Value], b: Sequence[Value], picks: Sequence[int]) -> list[Value]:
        if max(picks) < self.width:
            return [x.shuffle(picks, self.shape.bits) for x in a]
        return [x.shuffle(picks, self.shape.bits, y) for x, y in zip(a, b, strict=True)]

    def is_zero(self, a: Reduced) -> Value:
        any_bit = reduce(Value.__or__, a)
        if self.shape == BROAD:
            any_bit |= any_bit.shuffle([1, 0], 128)
        any_bit |= any_bit.shuffle([i ^ 1 for i in range(self.kind.bits // 64)], 64)
        return any_bit.eq(0)

    def polynomial(self, a: Reduced) -> BitPolynomial:
        return BitPolynomial(a[0].builder, self.shape, a, low_bits(self.degree))

    def wide(self, k: Builder, pieces: Pieces) -> Wide:
        zero = k.const(self.kind, 0)
        return [pieces.get(word, zero) for word in self.offsets]

    def wide_of(self, registers: Sequence[Value]) -> Wide:
        pieces = {i * self.shape.words: value for i, value in enumerate(registers)}
        return self.wide(registers[0].builder, pieces)

    def summed(self, total: Wide) -> BitPolynomial:
        pieces = dict(zip(self.offsets, total, strict=True))
        return BitPolynomial.of_pieces(total[0].builder, self.shape, pieces, 2 * self.degree - 1)

    def prepare(self, a: Reduced) -> Prepared:
        with a[0].builder.step("sums for the product"):
            return self.product.prepare(a)

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        k = a[0].builder
        with k.step(f"{self.product.method} product"):
            return self.wide(k, self.product.multiply(a, b))

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        k, direct = a.offset.builder, self.direct
        with k.step(f"{direct.method} product"):
            if self.shape == BROAD:
                return self.wide(k, direct.multiply_at(a, b))
            factors = (direct.prepare(self.load(at)) for at in (a, b))
            return self.wide(k, direct.multiply(*factors))

    def _square(self, a: Reduced) -> BitPolynomial:
        with a[0].builder.step("square"):
            return square(self.shape, a, self.degree, self.target.has("clmul", V128))

    def square(self, a: Reduced) -> Wide:
        c = self._square(a)
        return self.wide_of(c.values(c.bits))

    def widen(self, a: Reduced) -> Wide:
        if self.reduction.radix_bits:
            return self.multiply(self.prepare(a), self.prepare(self.constant(a[0].builder, 1)))
        return self.wide_of(a)

    def _scale(self, a: BitPolynomial, constant: int) -> BitPolynomial:
        if nonzero_words(constant) <= 2 or not a.support:
            return a.times_words(constant)
        bits = 64 * self.words
        factor = BitPolynomial.constant(a.k, self.shape, constant)
        total = self.multiply(self.prepare(a.values(bits)), self.prepare(factor.values(bits)))
        pieces = dict(zip(self.offsets, total, strict=True))
        return BitPolynomial.of_pieces(a.k, self.shape, pieces, a.bits + factor.bits - 1)

    def reduce(self, total: Wide) -> Reduced:
        with total[0].builder.step("add up the pieces"):
            c = self.summed(total)
        return self.reduction.apply(c, self._scale).values(self.degree)

    def sqr(self, a: Reduced) -> Reduced:
        reduction = self.methods.square_reduction or self.reduction
        return reduction.apply(self._square(a), self._scale).values(self.degree)


class PackedByCalls(ByCalls, PackedArithmetic):
    """Products and reductions are kernels of their own. A Wide is a whole polynomial."""

    def _piece_offsets(self) -> range:
        return range(0, self.size // 4, self.shape.words)

    @cached_property
    def product_kernel(self) -> Kernel:
        block = min(8, inline_words(self.target))
        is_broad = self.shape == BROAD and self.target.has("clmul", V256)
        if is_broad and self.direct.method == "karatsuba":
            block = inline_words(self.target) + 1  # the further word is only a border
        return LongProduct(self.shape, self.direct.method, block).kernel(self.words)

    @cached_property
    def _remainder(self) -> Kernel:
        k = Builder(
            "remainder",
            FieldOperation("reduce", self.algebra),
            layout=f"a has degree below {2 * self.degree - 1}, and does not overlap r.",
            method=f"By {self.reduction.describe()}.",
        )
        r, a = k.output("r", self.size), k.input("a", 2 * self.size)
        self.store(r, PackedArithmetic.reduce(self, self.shape.load(a, 2 * self.size)))
        return k.finish()

    def sqr(self, a: Reduced) -> Reduced:
        return self.reduce(self.square(a))

    def reduce(self, total: Wide) -> Reduced:
        return self.reduce_by(self._remainder, total)
