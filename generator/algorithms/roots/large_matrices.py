"""The matrices of matrices.py, for elements too large for registers."""

from functools import cached_property

from ...fields import Field, Form
from ...ir import Index, Kernel, Pointer
from .common import builder
from .matrices import RingMatrices


class LargeRingMatrices(RingMatrices):
    """A strip is one column of plain elements, so that a sum of products is a call of `dot`.

    If paired, a column has its odd rows first, and the vector its even entries. The two halves of
    their sum, for which there is a last strip, are then the factors.
    """

    def __init__(self, field: Field, method: str) -> None:
        super().__init__(field, method)
        self.operations, self.form, self.entry = field.operations, Form.ELEMENT, field.size

    def strips(self, columns: int) -> int:
        return columns + 1

    def _strips(self, columns: Index) -> Index:
        return columns

    def _place(self, i: Index, rows: Index, first: int) -> Index:
        """Returns the offset of entry i, if those of the parity `first` come first."""
        if not self.paired:
            return i * self.entry
        return (((i + first) & 1) * (rows >> 1) + (i >> 1)) * self.entry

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
    def _put_row(self) -> Kernel:
        k, m, a, i, rows, columns = self._start_put_row()
        for j in k.loop(columns):
            to = self._strip(m, rows, j) + self._place(i, rows, 1)
            k.call(self.operations.copy, to, a + j * self.entry)
        return k.finish()

    @cached_property
    def _product(self) -> Kernel:
        k, r, a, v, m, rows, columns = self._start_product()
        operations, size, length = self.operations, self.entry, rows * self.entry
        total, sums = k.scratch("total", size), self._strip(m, rows, columns)
        for i in k.loop(rows):
            k.call(self.operations.copy, m + self._place(i, rows, 0), v + i * size)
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
