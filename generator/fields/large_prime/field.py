"""The field protocol on top of kernels that work in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

from ...algebra.chains import binary_chain
from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...algorithms.inversion import inverse_by_norm
from ...algorithms.powers import Monoid
from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Value
from ...targets import STACK_LIMIT
from ..arrays import steps
from ..by_calls import ByCalls
from ..in_memory import InLoops
from ..products import SquareByProduct
from ..protocol import Field, Reduced, Wide
from .coefficients import PrimeField
from .extension import ExtensionMethod
from .frobenius import LargeFrobenius
from .levels import subfield_inverse
from .limbs import Limbs
from .square_root import square_root

_POWER_TABLE_BYTES = STACK_LIMIT // 6  # the rest is for a product's scratch and other elements
_SPILLED_FILES = 12  # the frame of a long kernel in C, as a multiple of all the vector registers
_LEAST_POWERS = 4


class SumKernels(Protocol):
    """Sums 2 or `most_terms` products, a power of two, for less than the price of so many."""

    most_terms: int
    scratch_size: int
    prepared_size: int  # of a factor, or 0 if none can be prepared

    def kernel(self, terms: int, stride: int = 0, prepared: tuple[int, ...] = ()) -> Kernel:
        """Returns the kernel of a `ProductSum`. With a prepared factor, it has one term or two."""

    @property
    def prepare(self) -> Kernel: ...


class _LargeArithmetic(ByCalls):
    """An element's values are just its bytes, and every operation is a call.

    A product is reduced at once, since unreduced it would be four times as large. So all three
    forms are the same, and a P_wide is an element.
    """

    def __init__(self, field: LargeField, size: int) -> None:
        self._field, self.algebra, self.kind = field, field.algebra, field.ring.kind
        self.size, self.wide_size = size, self.used_size
        self.element_count = self.wide_count = ceil_div(self.used_size, self.kind.size)

    @property
    def used_size(self) -> int:
        return self._field.extension.size

    @property
    def product_kernel(self) -> Kernel:
        return self._field.products.mul

    def copy(self, r: Pointer, a: Pointer) -> None:
        self._field.extension.span.copy(r, a)

    def constant(self, k: Builder, value: int) -> Reduced:
        data = self._field.stored(value)
        pieces = (data[at : at + size] for at, size in self._field.extension.span.parts())
        return [k.const(self.kind, int.from_bytes(piece, "little")) for piece in pieces]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return self.apply(self._field.operations.add, a, b)

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self.apply(self._field.operations.sub, a, b)

    def neg(self, a: Reduced) -> Reduced:
        return self.apply(self._field.operations.neg, a)

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        return self.result_of(a.offset.builder, self.product_kernel, a, b)

    def square(self, a: Reduced) -> Wide:
        return self.apply(self._field.products.sqr, a)

    def reduce(self, total: Wide) -> Reduced:
        return total

    def is_zero(self, a: Reduced) -> Value:
        return self.mask(self._field.in_memory.is_zero(self.spill(a)))


class _LargeProducts(SquareByProduct):
    def __init__(self, field: LargeField) -> None:
        super().__init__(field.single, field.layout, field.method)
        self._extension, self._ring = field.extension, field.ring

    @cached_property
    def mul(self) -> Kernel:
        return self._ring.mul if self._ring.degree == 1 else super().mul

    @cached_property
    def sqr(self) -> Kernel:
        return self._ring.sqr if self._ring.degree == 1 else super().sqr

    def _multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._extension.multiply(r, a, b)

    def _square(self, r: Pointer, a: Pointer) -> None:
        (self._extension.square if self._extension.has_square else super()._square)(r, a)

    def _multiply_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        r.offset.builder.call(self.mul, r, a, b)

    def _reduce(self, r: Pointer, a: Pointer) -> None:
        self.f.copy(r, a)


class CoefficientLoops(InLoops):
    def __init__(self, field: LargeField) -> None:
        super().__init__(field)
        self.ring, self._sums = field.ring, field.sums
        self.power_table_bytes = max(_POWER_TABLE_BYTES, _LEAST_POWERS * self.span.size)
        # A product that takes half of the stack leaves less for powers. Larger tables belong to
        # elements for which the limit does not hold.
        target = field.target
        spills = _SPILLED_FILES * target.registers(target.widest) * target.widest.size
        is_crowded = field.extension.scratch_size + spills > STACK_LIMIT // 2
        if is_crowded and self.power_table_bytes == _POWER_TABLE_BYTES:
            self.power_table_bytes //= 2

    def _each(self, rule: Callable[..., None], r: Pointer, *operands: Pointer) -> None:
        for at in r.offset.builder.loop(self.span.size, stride=self.ring.size):
            rule(r + at, *(operand + at for operand in operands))

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._each(self.ring.add, r, a, b)

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._each(self.ring.sub, r, a, b)

    def neg(self, r: Pointer, a: Pointer) -> None:
        self._each(self.ring.neg, r, a)

    def scale_by_half_word(self, r: Pointer, a: Pointer, value: Value) -> None:
        if isinstance(self.ring, Limbs) and self.ring.count > 1:
            self._each(partial(self.ring.scale_by_half_word, value=value), r, a)
        else:
            super().scale_by_half_word(r, a, value)

    def add_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        r.offset.builder.call(self.field.operations.add, r, a, b)

    def reduce(self, r: Pointer, total: Pointer) -> None:
        self.copy(r, total)

    def dot(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        if self._sums is None:
            super().dot(r, a, b, count)
            return
        k, stride, most = count.builder, self.field.size, self._sums.most_terms
        k.notes.append(("Method", f"{most} products at a time are summed before their reduction."))
        total, term = (k.scratch(name, self.span.size) for name in ("total", "term"))
        self.span.clear(total)
        for ((at, terms),) in steps(count, stride, [most, 1], most):
            kernel = self._sums.kernel(terms, stride) if terms > 1 else self.f.product_kernel
            k.call(kernel, term, a + at, b + at)
            self.add_wide(total, total, term)
        self.copy(r, total)

    def scale_add(self, r: Pointer, c: Pointer, a: Pointer, count: Index) -> None:
        k, sums = count.builder, self._sums
        if not (sums and 0 < sums.prepared_size <= self.power_table_bytes):
            super().scale_add(r, c, a, count)
            return
        k.notes.append(("Method", "One at a time, with c prepared once."))
        factor, term = k.scratch("factor", sums.prepared_size), k.scratch("term", self.span.size)
        k.call(sums.prepare, factor, c)
        for at in self._offsets(count):
            k.call(sums.kernel(1, prepared=(1,)), term, a + at, factor)
            k.call(self.field.operations.add, r + at, r + at, term)

    def is_zero(self, a: Pointer) -> Value:
        return self.ring.equal(a, None, self.field.degree)

    def equal(self, a: Pointer, b: Pointer) -> Value:
        return self.ring.equal(a, b, self.field.degree)

    def decode(self, r: Pointer, source: Pointer) -> Value:
        k, ring = r.offset.builder, self.ring
        bad = Carried([k.const(W64, 0)])
        for done in k.loop(ring.degree, bad):
            i = ring.degree - 1 - done  # from the top, in case r is the source
            refused = ring.decode(r + i * ring.size, source + i * ring.encoded_size)
            bad[0] = bad.values[0] | refused
        self.span.keep(r, ~bad.values[0], r)
        return bad.values[0]

    def encode(self, out: Pointer, a: Pointer) -> None:
        ring = self.ring
        for i in out.offset.builder.loop(ring.degree):
            ring.encode(out + i * ring.encoded_size, a + i * ring.size)

    def from_word(self, r: Pointer, word: Value) -> None:
        self.ring.from_word(r, word)
        self.ring.span(self.field.degree - 1).clear(r + self.ring.size)


class LargeField(Field):
    """`size` is that of a P_elem, whose end may be unused on this target."""

    algebra: OddField
    single: _LargeArithmetic
    sums: SumKernels | None = None
    inline = False

    def __init__(
        self, extension: ExtensionMethod, size: int, sums: SumKernels | None = None
    ) -> None:
        self.extension, self.algebra, self.sums = extension, extension.field, sums
        self.ring: PrimeField = extension.ring
        self.target, self.encoded_size = self.ring.target, self.degree * self.ring.encoded_size
        self.description, self.layout = str(self.algebra), extension.layout
        self.holds_tower = extension.basis is not None
        self.method = extension.method
        self.digit_layout = replace(self.ring.digit_layout, in_tower=self.holds_tower)
        self.single = self.lanes = _LargeArithmetic(self, size)
        self._maps = LargeFrobenius(self, extension)
        self.products, self.in_memory = _LargeProducts(self), CoefficientLoops(self)

    def stored(self, value: int) -> bytes:
        coefficients = self.extension.coefficients(value)
        return self.ring.stored_array(coefficients).ljust(self.size, b"\0")

    def decode(self, at: Pointer) -> tuple[Reduced, Value]:
        place = self.single.scratch(at.offset.builder)
        bad = at.offset.builder.call_value(self.operations.from_bytes, place, at)
        return self.single.load(place), bad

    def encode(self, at: Pointer, a: Reduced) -> None:
        at.offset.builder.call(self.operations.to_bytes, at, self.single.spill(a))

    def from_word(self, word: Value) -> Reduced:
        return self.single.result_of(word.builder, self.operations.from_uint, word)

    def frobenius(self, times: int) -> Kernel:
        return self._maps.kernel(times)

    def apply_linear_map(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        self._maps.apply_matrix(r, a, images)

    @property
    def _base(self) -> Monoid:
        """The field GF(p) under multiplication."""
        ring, one = self.ring, self.operations.monoid.one
        kernels = ring.mul, ring.sqr
        return Monoid("GF(p)", ring.span(1), one, *kernels, _POWER_TABLE_BYTES, ring.repeated_sqr)

    def inverse(self) -> Kernel:
        if self.degree == 1:
            return self.ring.inv
        if kernel := subfield_inverse(self.extension, self.ring.inv):
            return kernel

        def divide(r: Pointer, a: Pointer) -> None:
            factor = r.offset.builder.scratch("factor", self.ring.size)
            r.offset.builder.call(self.ring.inv, factor, r)
            self.ring.scale(r, a, factor)

        return inverse_by_norm(self, binary_chain(self.degree - 1), divide)

    def square_root(self) -> Kernel:
        return square_root(self._maps, self._base)
