"""The code of the field operations on elements in memory, from which `Operations` makes kernels.

A representation overrides the methods for which it has a better way. A result may be any of its
inputs, and a mask is a W64 of all ones or all zeros.
"""

from abc import ABC, abstractmethod

from ..ir import W64, Index, Pointer, Value
from ..targets import STACK_LIMIT
from .arrays import ArrayCode
from .by_calls import ByCalls
from .memory import Span
from .protocol import Field


class InMemory(ArrayCode):
    """Loads the operands into the values of `field.single`, and stores the result."""

    power_table_bytes = STACK_LIMIT // 8  # for powers; the products' frames need the rest

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.f = field.single
        self.span = Span(self.f.used_size, self.f.kind if field.target.widest.is_vector else W64)

    def decode(self, r: Pointer, source: Pointer) -> Value:
        """Returns a mask that is set, and clears r, if the encoding is not canonical."""
        value, bad = self.field.decode(source)
        self.f.store(r, self.f.select(self.f.mask(bad), self.f.zero(bad.builder), value))
        return bad

    def encode(self, out: Pointer, a: Pointer) -> None:
        self.field.encode(out, self.f.load(a))

    def from_word(self, r: Pointer, word: Value) -> None:
        self.f.store(r, self.field.from_word(word))

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.f.copy(r, a)

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.add(self.f.load(a), self.f.load(b)))

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.f.store(r, self.f.sub(self.f.load(a), self.f.load(b)))

    def neg(self, r: Pointer, a: Pointer) -> None:
        self.f.store(r, self.f.neg(self.f.load(a)))

    def scale_by_half_word(self, r: Pointer, a: Pointer, value: Value) -> None:
        """Multiplies by a W64 below 2^32, in odd characteristic."""
        k, operations = value.builder, self.field.operations
        factor = k.scratch("factor", self.f.used_size)
        k.call(operations.from_uint, factor, value)
        k.call(operations.mul, r, a, factor)

    def add_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        f = self.f
        f.store_wide(r, f.accumulate(f.load_wide(a), f.load_wide(b)))

    def select(self, r: Pointer, mask: Value, if_set: Pointer, if_clear: Pointer) -> None:
        f = self.f
        f.store(r, f.select(f.mask(mask), f.load(if_set), f.load(if_clear)))

    def swap(self, mask: Value, a: Pointer, b: Pointer) -> None:
        f = self.f
        mask, x, y = f.mask(mask), f.load(a), f.load(b)
        f.store(a, f.select(mask, y, x))
        f.store(b, f.select(mask, x, y))

    def is_zero(self, a: Pointer) -> Value:
        return self.f.is_zero(self.f.load(a)).resize(W64)

    def equal(self, a: Pointer, b: Pointer) -> Value:
        """Compares the bytes, so a representation with several forms must override it."""
        differences = [x ^ y for x, y in zip(self.f.load(a), self.f.load(b), strict=True)]
        return self.f.is_zero(differences).resize(W64)


class InLoops(InMemory, ABC):
    """Works word by word, for elements of more than a few registers."""

    f: ByCalls

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.span.copy(r, a)

    def select(self, r: Pointer, mask: Value, if_set: Pointer, if_clear: Pointer) -> None:
        self.span.select(r, mask, if_set, if_clear)

    def swap(self, mask: Value, a: Pointer, b: Pointer) -> None:
        self.span.swap(mask, a, b)

    def is_zero(self, a: Pointer) -> Value:
        return self.span.is_zero(a)

    def equal(self, a: Pointer, b: Pointer) -> Value:
        return self.span.equal(a, b)

    @abstractmethod
    def add_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        """Adds two results of `f.product_kernel`."""

    def reduce(self, r: Pointer, total: Pointer) -> None:
        r.offset.builder.call(self.field.products.reduce, r, total)

    def dot(self, r: Pointer, a: Pointer, b: Pointer, count: Index) -> None:
        k, stride, size = count.builder, self.field.size, self.f.product_size
        k.notes.append(("Method", "Results of mul_wide are summed, then reduced."))
        total, term = k.scratch("total", size), k.scratch("term", size)
        k.clear(total, size, self.span.kind)
        for at in k.loop(count * stride, stride=stride):
            k.call(self.f.product_kernel, term, a + at, b + at)
            self.add_wide(total, total, term)
        self.reduce(r, total)
