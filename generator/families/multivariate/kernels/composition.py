"""The public map is a central quadratic map Q between two secret affine maps.

The public map takes w to z, where x = w / A + s, y = Q(x) and y = z B + Q(s). So it has no constant
term. The secret key holds A, s, B and Q(s), in that order: all that is needed to go back.

A *form* is an array F[i][j][e] with i and j from 0 to n. With x_0 = 1, equation e is the sum of all
F[i][j][e] x_i x_j. It need not be symmetric or triangular.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algorithms.matrices.products import digitwise, map_words, product_kernel
from ....fields.digits import DigitField
from ....ir import Builder, Kernel, Pointer
from .quadratic import monomial_count


@dataclass(frozen=True)
class Composition:
    """Q takes n digits to m. The public map keeps the first `variables` of w, with the others
    zero, and the first `equations` of z.
    """

    field: DigitField
    n: int
    m: int
    variables: int
    equations: int

    @property
    def maps_bytes(self) -> int:
        return (self.n * (self.n + 1) + self.m * (self.m + 1)) * self.field.size

    @property
    def form_bytes(self) -> int:
        return (self.n + 1) ** 2 * self.m * self.field.size

    def _copy(self, out: Pointer, source: Pointer, count: int) -> None:
        map_words(self.field.for_rows(count * self.field.size), count, lambda a: a, out, source)

    @cached_property
    def substitute(self) -> Kernel:
        """Builds the kernel (rows, constant, form, s). `rows` is as large as the form."""
        field, n, m, v = self.field, self.n + 1, self.m, self.variables + 1
        k = Builder(
            "substitute",
            "rows and constant = the coefficients of form(w s), for each monomial of w and for 1",
            layout=f"{field.layout} s is {v} by {n}, and w_0 = 1. The form is overwritten.",
            method="s F s^T for all equations at once, as two wide products. Then the two entries "
            "of each monomial are added.",
        )
        rows, constant = k.output("rows", self.form_bytes), k.output("constant", m * field.size)
        form, s = k.inout("form", self.form_bytes), k.input("s", v * n * field.size)
        cell = m * field.size
        with k.step("s F"):
            k.call(product_kernel("substitute_left", field, v, n, n * m), rows, s, form)
        with k.step("its transpose"):
            for a in k.loop(v):
                for j in k.loop(n):
                    self._copy(form + (j * v + a) * cell, rows + (a * n + j) * cell, m)
        with k.step("s times that"):
            k.call(product_kernel("substitute_right", field, v, n, v * m), rows, s, form)
            self._copy(form, rows, v * v * m)
        with k.step("a row for each monomial"):
            self._copy(constant, form, m)
            for i in k.loop(v - 1):
                a, run = i + 1, rows + ((i * (i + 3)) >> 1) * cell
                for b in k.loop(a):
                    pair = form + (a * v + b) * cell, form + (b * v + a) * cell
                    digitwise(field, m, "add", run + b * cell, *pair)
                self._copy(run + a * cell, form + a * (v + 1) * cell, m)
        return k.finish()

    @cached_property
    def mix_equations(self) -> Kernel:
        """Builds the kernel (out, rows, t), where t is m by `equations`."""
        count = monomial_count(self.variables)
        return product_kernel("mix_equations", self.field, count, self.m, self.equations)

    @cached_property
    def central_output(self) -> Kernel:
        """Builds the kernel (y, z, maps), which takes all m digits of z."""
        field, m, start = self.field, self.m, self.n * (self.n + 1) * self.field.size
        k = Builder("central_output", "y = z B + Q(s)", layout=field.layout)
        y, z = k.output("y", m * field.size), k.input("z", m * field.size)
        matrix = k.input("maps", self.maps_bytes) + start
        self._copy(y, matrix + m * m * field.size, m)
        k.call(product_kernel("times_output_map", field, 1, m, m, add=True), y, z, matrix)
        return k.finish()

    @cached_property
    def public_input(self) -> Kernel:
        """Builds the kernel (w, x, maps), which gives all n digits of w."""
        n, field = self.n, self.field.for_rows(self.n * self.field.size)
        k = Builder("public_input", "w = (x - s) A", layout=field.layout)
        w, x = k.output("w", n * field.size), k.input("x", n * field.size)
        maps, shifted = k.input("maps", self.maps_bytes), k.scratch("shifted", n * field.size)
        digitwise(field, n, "sub", shifted, x, maps + n * n * field.size)
        k.call(product_kernel("times_input_map", field, 1, n, n), w, shifted, maps)
        return k.finish()
