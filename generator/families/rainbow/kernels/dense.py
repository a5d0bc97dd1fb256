"""A layer of Rainbow has every term but the products of two oils.

The key has a row for each known x_i: the coefficients of x_i times each oil, by equation, and then
those of x_i times each known x_j, by j. So one wide product substitutes x_i in all of them.
"""

from ....algorithms.matrices.products import digitwise, product_kernel
from ....fields.digits import DigitField
from ....ir import W64, Builder, Pointer
from .layer import Layer


class DenseLayer(Layer):
    @property
    def _row(self) -> int:
        return (self.oil + self.known + 1) * self.oil

    @property
    def coefficients(self) -> int:
        return (self.known + 1) * self._row

    @property
    def system_bytes(self) -> int:
        return self._row * self.format.size

    def _system(
        self,
        k: Builder,
        field: DigitField,
        a: Pointer,
        b: Pointer,
        x: Pointer,
        y: Pointer,
        key: Pointer,
    ) -> None:
        rows, oil = self.known + 1, self.oil
        with k.step("the first factor of each term"):
            first = product_kernel(f"layer_{self.number}_rows", field, 1, rows, self._row)
            k.call(first, a, x, key)
        with k.step("the second factor of the terms without oil"):
            rest = product_kernel(f"layer_{self.number}_rest", field, 1, rows, oil)
            k.call(rest, b, x, a + oil * oil * field.size)
            digitwise(field, oil, "sub", b, y, b)

    def _place(self, k: Builder, form: Pointer, key: Pointer) -> None:
        size, oil = self.format.size, self.oil
        for i in k.loop(self.known + 1):
            row = key + i * (self._row * size)
            for e in k.loop(oil):
                for j in k.loop(oil):
                    digit = (row + (e * oil + j) * size).load(W64, size)
                    (form + self.cell(i, j + self.known + 1, e)).store(digit, size)
            for j in k.loop(self.known + 1):
                for at, length in k.pieces(oil * size, W64):
                    digits = (row + (j + oil) * (oil * size) + at).load(W64, length)
                    (form + self.cell(i, j, 0) + at).store(digits, length)
