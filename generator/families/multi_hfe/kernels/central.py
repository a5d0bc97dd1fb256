"""`CentralSystem` reads the central map from the secret key, and derives the rest of the keys."""

from functools import cached_property
from itertools import combinations_with_replacement

from ....algebra.quadratic_system import QuadraticSystem
from ....algorithms.matrices.inverse import inverse_kernel
from ....algorithms.matrices.vectors import add_multiple
from ....ir import Array, Builder, Kernel, Layout, Pointer, Table
from ...multivariate.kernels.extension import OddExtension


class CentralSystem:
    def __init__(self, system: QuadraticSystem, extension: OddExtension) -> None:
        self.system, self.extension, self.field = system, extension, extension.field
        self.stored = extension.digit_bytes  # of an element in the key
        self.border_at = system.h * system.terms * self.stored
        self.key_bytes = system.key_elements * self.stored
        size, order = self.field.size, len(system.monomials)
        self.layout = Layout(
            map=Array(size, system.h, system.terms),
            basis=Array(size, order, order),
            inverse=Array(size, order, order),
            powers=Array(size, 2 * extension.degree - 1),
        )

    @cached_property
    def load_elements(self) -> Kernel:
        k = self.field.builder("load_elements", "r = `count` elements, from their digits")
        r, digits = k.output("r", None), k.input("digits", None)
        for i in k.loop(k.count("count")):
            self.extension.from_digits_inline(k, r + i * self.field.size, digits + i * self.stored)
        return k.finish()

    @cached_property
    def write_border(self) -> Kernel:
        """Builds the kernel (key, work). It leaves the map in `work`, for `central_form`."""
        system, order = self.system, len(self.system.monomials)
        k = self.field.builder(
            "write_border",
            "writes the border after the map in the key. It gives 1 if the map is regular, else 0",
            method="Row r of a matrix is member r of the second basis, in monomials. The rows of "
            "its inverse are the monomials in the second basis.",
        )
        key, work = k.inout("key", self.key_bytes), k.workspace("work", self.layout)
        k.call(self.load_elements, work["map"], key, system.h * system.terms)
        k.call(self._second_basis, work["basis"], work["map"])
        invert = inverse_kernel(self.field, [system.up_to(d) for d in range(system.h + 2)])
        regular = k.call_value(invert, work["inverse"], work["basis"])
        border = _table(k, "border", system.border, "The monomials that the key has.")
        members = _table(k, "members", system.stored_rows, "The second basis in the key's order.")
        for i in k.loop(len(system.border)):
            for j in k.loop(order):
                entry = work["inverse", (border + i).load_index(1), (members + j).load_index(1)]
                digits = key + self.border_at + (i * order + j) * self.stored
                self.extension.copy_digits(digits, entry)
        return k.finish(regular)

    @cached_property
    def _second_basis(self) -> Kernel:
        system, f, size = self.system, self.field.single, self.field.size
        h, terms, order = system.h, system.terms, len(system.monomials)
        k = self.field.builder("second_basis", "basis[r] = member r of that basis, in monomials")
        basis = k.output("basis", order * order * size)
        coefficients = k.input("map", h * terms * size)
        factors = _table(k, "factors", system.factors, "The l of each member's factor Q_l, or h.")
        sources = _table(k, "sources", system.sources, "The member that Q_l multiplies.")
        products = _table(k, "products", system.products, "Each low monomial times each term.")
        k.clear(basis, order * order * size, self.field.target.widest)
        for r in k.loop(order):
            row = basis + r * order * size
            equation, source = (factors + r).load_index(1), (sources + r).load_index(1)
            with k.when(equation.equals(h)):
                f.store(row + source * size, f.constant(k, 1))
            with k.otherwise():
                for m in k.loop(system.up_to(h - 1)):
                    for t in k.loop(terms):
                        to = row + (products + m * terms + t).load_index(1) * size
                        a = basis + (source * order + m) * size
                        b = coefficients + (equation * terms + t) * size
                        k.call(add_multiple(self.field), to, a, b, 1)
        return k.finish()

    @cached_property
    def central_form(self) -> Kernel:
        """Builds the kernel (form, work), for the work space that `write_border` left."""
        h, degree, write = self.system.h, self.extension.degree, self._write_term
        k = Builder(
            "central_form",
            "writes the coefficients of the central map into a form of zeros",
            layout="Entry [i][j][e] of the form is the coefficient of x_i x_j in equation e.",
        )
        cells = Array(self.stored, h * degree + 1, h * degree + 1, h)
        form, work = k.inout("form", cells.size), k.workspace("work", self.layout)
        starts = range(1, h * degree + 1, degree)  # where the digits of each unknown are in x
        terms = [(0, j) for j in starts] + list(combinations_with_replacement(starts, 2))
        for equation in k.loop(h):
            for t, (i, j) in enumerate(terms):
                corner = form + i * cells.stride(0) + j * cells.stride(1) + equation * self.stored
                k.call(write, corner, work["map", equation, t], work["powers"], degree if i else 1)
        return k.finish()

    @cached_property
    def _write_term(self) -> Kernel:
        extension, size, h = self.extension, self.field.size, self.system.h
        degree = extension.degree
        k = self.field.builder(
            "write_term", f"form[u][v] = the digits of c x^(u + v), for u < rows and v < {degree}"
        )
        form, c = k.inout("form", None), k.input("c", size)
        powers, rows = k.output("powers", (2 * degree - 1) * size), k.count("rows")
        x = extension.constant(k, "x", self.field.characteristic)
        self.field.single.copy(powers, c)
        for at in k.loop((2 * degree - 2) * size, stride=size):
            k.call(self.field.operations.mul, powers + at + size, powers + at, x)
        for u in k.loop(rows):
            for v in k.loop(degree):
                cell = form + (u * (h * degree + 1) + v) * (h * self.stored)
                extension.copy_digits(cell, powers + (u + v) * size)
        return k.finish()


def _table(k: Builder, name: str, numbers: list[int], doc: str) -> Pointer:
    return k.table(Table.of_numbers(f"basis_{name}", numbers, 1, doc))
