"""The same kernels for elements too large for registers, as calls on memory.

Beside so long a product a call costs nothing, and code and stack frames stay small.
"""

from functools import cached_property

from ...fields import Element, Form, Operations
from ...ir import Carried, Index, Kernel, Pointer
from .cells import Calls
from .common import builder
from .matrices import Matrices


def scale(operations: Operations) -> Kernel:
    k = builder(operations.field, "scale", "r = c a, for an element c and a vector a")
    r, size = k.output("r", None), operations.size
    a, c = k.input("a", None, r), k.input("c", size)
    for at in k.loop(k.count("count") * size, stride=size):
        k.call(operations.mul, r + at, a + at, c)
    return k.finish()


def times_x(operations: Operations) -> Kernel:
    k = builder(operations.field, "times_x", "a = X a modulo a monic polynomial")
    size = operations.size
    a, modulus, last = k.inout("a", None), k.input("modulus", None), (k.count("degree") - 1) * size
    top = k.scratch("top", size)
    k.call(operations.neg, top, a + last)
    for down in k.loop(last, stride=size):
        at = last - down
        k.call(operations.mul, a + at, top, modulus + at)
        k.call(operations.add, a + at, a + at, a + (at - size))
    k.call(operations.mul, a, top, modulus)
    return k.finish()


class BulkyMatrices(Matrices):
    """A strip is one column of plain elements, so that a sum of products is a call of `dot`.

    If paired, a column has its odd rows first, and the vector its even entries. The two halves of
    their sum, for which there is a last strip, are then the factors.
    """

    def __init__(self, operations: Operations, method: str) -> None:
        super().__init__(operations.field, method)
        self.operations, self.calls = operations, Calls(operations)
        self.form, self.entry = Form.ELEMENT, operations.size

    def strips(self, columns: int) -> int:
        return columns + 1

    def column_sums(self, vector: Pointer, strip: Pointer, rows: Index) -> Element:
        """For the price: `product` leaves this to `dot`."""
        k, f = rows.builder, self.f
        total = Carried(f.zero(k, Form.WIDE))
        for at in k.loop(rows * self.entry, total, self.group * self.entry):
            total.values = f.accumulate(total.values, f.multiply_at(vector + at, strip + at))
        return f.reduce(total.values)

    def _strips(self, columns: Index) -> Index:
        return columns

    def _place(self, i: Index, rows: Index, first: int) -> Index:
        """Of entry i, if those of the parity `first` come first."""
        return (((i + first) & 1) * (rows >> 1) + (i >> 1) if self.paired else i) * self.entry

    def _halves_product(self, r: Pointer, strip: Pointer, rows: Index) -> None:
        half = rows >> 1
        rows.builder.call(self.operations.dot, r, strip, strip + half * self.entry, half)

    @cached_property
    def _pairs(self) -> Kernel:
        k = builder(self.field, "pairs", "ends a strip with the sum of its M0 M1")
        strip, rows = k.inout("strip", None), k.count("rows")
        self._halves_product(strip + rows * self.entry, strip, rows)
        return k.finish()

    @cached_property
    def put_row(self) -> Kernel:
        k, m, a, i, rows, columns = self._start_put_row()
        for j in k.loop(columns):
            to = self._strip(m, rows, j) + self._place(i, rows, 1)
            self.calls.copy(to, a + j * self.entry)
        return k.finish()

    @cached_property
    def product(self) -> Kernel:
        k, r, a, v, m, rows, columns = self._start_product()
        operations, size, length = self.operations, self.entry, rows * self.entry
        total, sums = k.scratch("total", size), self._strip(m, rows, columns)
        for i in k.loop(rows):
            self.calls.copy(m + self._place(i, rows, 0), v + i * size)
        if self.paired:
            k.call(self._pairs, m, rows)
        for j in k.loop(columns):
            strip = self._strip(m, rows, j)
            if self.paired:
                for at in k.loop(length, stride=size):
                    k.call(operations.add, sums + at, m + at, strip + at)
                self._halves_product(total, sums, rows)
                for place in (m, strip):
                    k.call(operations.sub, total, total, place + length)
            else:
                k.call(operations.dot, total, m, strip, rows)
            k.call(operations.add, r + j * size, a + j * size, total)
        return k.finish()
