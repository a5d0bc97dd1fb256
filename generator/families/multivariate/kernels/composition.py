"""A central quadratic map Q between two secret affine maps.

The public map takes w to z, where x = w / A + s, y = Q(x) and y = z B + Q(s). So it has no constant
term. The secret key holds A, s, B and Q(s), in that order: all that is needed to go back.

A *form* is an array F[i][j][e] with i and j from 0 to n. With x_0 = 1, equation e is the sum of all
F[i][j][e] x_i x_j. It need not be symmetric or triangular.
"""

from dataclasses import dataclass
from functools import cached_property

from ....algorithms.matrices.products import digitwise, product_kernel
from ....fields.digits.digits import Digits
from ....ir import Builder, Kernel, Pointer
from .quadratic import monomial_count


@dataclass(frozen=True)
class Composition:
    """Q takes n digits to m. The public map keeps the first `variables` of w, with the others
    zero, and the first `equations` of z.
    """

    digits: Digits
    n: int
    m: int
    variables: int
    equations: int

    @property
    def maps_bytes(self) -> int:
        return (self.n * (self.n + 1) + self.m * (self.m + 1)) * self.digits.size

    @property
    def form_bytes(self) -> int:
        return (self.n + 1) ** 2 * self.m * self.digits.size

    def _copy(self, out: Pointer, source: Pointer, count: int) -> None:
        digitwise(self.digits.fitted(count * self.digits.size), count, lambda a: a, out, source)

    @cached_property
    def substitute(self) -> Kernel:
        """(rows, constant, form, s). `rows` is as large as the form."""
        d, n, m, v = self.digits, self.n + 1, self.m, self.variables + 1
        k = Builder(
            "substitute",
            "rows and constant = the coefficients of form(w s), for each monomial of w and for 1",
            layout=f"{d.layout} s is {v} by {n}, and w_0 = 1. The form is overwritten.",
            method="s F s^T for all equations at once, as two wide products. Then the two entries "
            "of each monomial are added.",
        )
        rows, constant = k.output("rows", self.form_bytes), k.output("constant", m * d.size)
        form, s = k.inout("form", self.form_bytes), k.input("s", v * n * d.size)
        cell, narrow = m * d.size, d.fitted(m * d.size)
        with k.step("s F"):
            k.call(product_kernel("substitute_left", d, v, n, n * m), rows, s, form)
        with k.step("its transpose"):
            for a in k.loop(v):
                for j in k.loop(n):
                    self._copy(form + (j * v + a) * cell, rows + (a * n + j) * cell, m)
        with k.step("s times that"):
            k.call(product_kernel("substitute_right", d, v, n, v * m), rows, s, form)
            self._copy(form, rows, v * v * m)
        with k.step("a row for each monomial"):
            self._copy(constant, form, m)
            for i in k.loop(v - 1):
                a, run = i + 1, rows + ((i * (i + 3)) >> 1) * cell
                for b in k.loop(a):
                    pair = form + (a * v + b) * cell, form + (b * v + a) * cell
                    digitwise(narrow, m, narrow.add, run + b * cell, *pair)
                self._copy(run + a * cell, form + a * (v + 1) * cell, m)
        return k.finish()

    @cached_property
    def mix_equations(self) -> Kernel:
        """(out, rows, t), where t is m by `equations`."""
        count = monomial_count(self.variables)
        return product_kernel("mix_equations", self.digits, count, self.m, self.equations)

    @cached_property
    def central_output(self) -> Kernel:
        """(y, z, maps), for all m digits of z."""
        d, m, start = self.digits, self.m, self.n * (self.n + 1) * self.digits.size
        k = Builder("central_output", "y = z B + Q(s)", layout=d.layout)
        y, z = k.output("y", m * d.size), k.input("z", m * d.size)
        matrix = k.input("maps", self.maps_bytes) + start
        self._copy(y, matrix + m * m * d.size, m)
        k.call(product_kernel("times_output_map", d, 1, m, m, add=True), y, z, matrix)
        return k.finish()

    @cached_property
    def public_input(self) -> Kernel:
        """(w, x, maps), for all n digits of w."""
        n, d = self.n, self.digits.fitted(self.n * self.digits.size)
        k = Builder("public_input", "w = (x - s) A", layout=d.layout)
        w, x = k.output("w", n * d.size), k.input("x", n * d.size)
        maps, shifted = k.input("maps", self.maps_bytes), k.scratch("shifted", n * d.size)
        digitwise(d, n, d.sub, shifted, x, maps + n * n * d.size)
        k.call(product_kernel("times_input_map", d, 1, n, n), w, shifted, maps)
        return k.finish()
