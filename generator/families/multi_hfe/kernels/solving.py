"""These kernels solve Q(X) = y by the eigenvalue method.

Modulo the equations, the square-free monomials are a basis. Entry [t][m] of the matrix of X_i is
the coefficient of monomial t in X_i times monomial m. Its eigenvalues include x_i of each solution.
"""

from functools import cached_property
from itertools import accumulate, combinations_with_replacement

from ....algorithms.matrices import eigenvalues
from ....algorithms.matrices.vectors import copy_elements
from ....fields.element import Formulas
from ....ir import W64, Array, Builder, Kernel, Layout, Pointer, Table
from .central import CentralSystem


class EigenvalueSolver:
    """All kernels share one work space. `start` comes first, and then `eliminant` for X_0."""

    def __init__(self, central: CentralSystem) -> None:
        self.central, self.system, self.field = central, central.system, central.field
        self.h, self.order, self.size = self.system.h, self.system.solutions, self.field.size
        h, order, size, terms = self.h, self.order, self.size, self.system.terms
        self.layout = Layout(
            map=Array(size, h, terms),
            y_monomials=Array(size, 1 + terms),
            x_monomials=Array(size, 1 + terms),
            run=Array(size, 1 + terms),
            matrices=Array(size, h, order, order),
            powers=Array(size, order, order),
            eigenvector=Array(size, order),
            berkowitz=eigenvalues.berkowitz_layout(self.field, order),
        )

    def _complete_monomials(self, k: Builder, monomials: Pointer) -> None:
        """Writes the monomials of degrees 0 and 2, around those of degree 1."""
        f, size = self.field.single, self.size
        f.store(monomials, f.constant(k, 1))
        pairs = combinations_with_replacement(range(1, self.h + 1), 2)
        for place, (a, b) in enumerate(pairs, self.h + 1):
            factors = monomials + a * size, monomials + b * size
            k.call(self.field.operations.mul, monomials + place * size, *factors)

    @cached_property
    def start(self) -> Kernel:
        central, h = self.central, self.h
        k = self.field.builder("start_solving", "prepares to solve Q(X) = y, for y in digits")
        work, key = k.workspace("work", self.layout), k.input("key", central.key_bytes)
        k.call(central.load_elements, work["map"], key, h * self.system.terms)
        k.call(central.load_elements, work["y_monomials", 1], k.input("y", h * central.stored), h)
        self._complete_monomials(k, work["y_monomials"])
        return k.finish()

    @cached_property
    def _matrix(self) -> Kernel:
        central, system, order, f = self.central, self.system, self.order, self.field.single
        k = self.field.builder(
            "multiplication_matrix",
            "makes the matrix of X_i, which is right from row `first` on",
            method="If a monomial has X_i already, the key has the product in the second basis. "
            "Each coefficient is then a run of the key, times the monomials in y.",
        )
        work, key = k.workspace("work", self.layout), k.input("key", central.key_bytes)
        i, first = k.count("i"), k.count("first")
        doc = "Where the run of each square-free monomial starts, and where the last one ends."
        starts = k.table(Table.of_numbers("run_starts", [0, *accumulate(system.runs)], 1, doc))
        bit, column_bytes = k.index(1) << i, len(system.monomials) * central.stored
        k.clear(work["matrices", i], order * order * self.size, self.field.target.widest)
        column = k.variables(central.border_at + i * (order // 2 * column_bytes))
        for m in k.loop(order, column):
            with k.when((m & bit).equals(0), column):
                f.store(work["matrices", i, m | bit, m], f.constant(k, 1))
            with k.otherwise():
                for done in k.loop(order - first):
                    t = first + done
                    start, end = (starts + t).load_index(1), (starts + t + 1).load_index(1)
                    run = key + column.index() + start * central.stored
                    k.call(central.load_elements, work["run"], run, end - start)
                    operands = work["run"], work["y_monomials"], end - start
                    k.call(self.field.operations.dot, work["matrices", i, t, m], *operands)
                column[0] = column.index() + column_bytes
        return k.finish()

    @cached_property
    def eliminant(self) -> Kernel:
        k = self.field.builder(
            "eliminant", "polynomial = the characteristic polynomial of the matrix of X_i"
        )
        polynomial = k.output("polynomial", (self.order + 1) * self.size)
        work, key = k.workspace("work", self.layout), k.input("key", self.central.key_bytes)
        i, berkowitz = k.count("i"), eigenvalues.characteristic_polynomial(self.field, self.order)
        k.call(self._matrix, work.start, key, i, 0)
        k.call(berkowitz, polynomial, work["matrices", i], work["berkowitz"])
        return k.finish()

    @cached_property
    def prepare_roots(self) -> Kernel:
        k = self.field.builder(
            "prepare_roots", "makes the powers of X_0, and the last row of each other matrix"
        )
        work, key = k.workspace("work", self.layout), k.input("key", self.central.key_bytes)
        k.call(eigenvalues.krylov_basis(self.field, self.order), work["powers"], work["matrices"])
        for i in range(1, self.h):
            k.call(self._matrix, work.start, key, i, self.order - 1)
        return k.finish()

    @cached_property
    def extend_root(self) -> Kernel:
        order, size = self.order, self.size
        k = self.field.builder(
            "extend_root",
            "x = the only possible solution with X_0 = root. It gives 1, or 0 if it cannot tell",
            method="Let v be the eigenvector of the root. If v is not 0, just one solution has "
            "this root, and X_i v = x_i v. For a simple root, the last entry of v is not 0.",
        )
        x, work = k.output("x", self.h * size), k.workspace("work", self.layout)
        polynomial, root = k.input("polynomial", (order + 1) * size), k.input("root", size)
        v, formulas = work["eigenvector"], Formulas(k, self.field, inline=False)
        k.call(eigenvalues.eigenvector(self.field, order), v, work["powers"], polynomial, root)
        formulas.load(root).store(x)
        last = formulas.load(work["eigenvector", order - 1])
        is_open, scale = last.is_zero(), last.inverse()
        for i in range(1, self.h):
            image = formulas.call(
                self.field.operations.dot, work["matrices", i, order - 1], v, order
            )
            (image * scale).store(x + i * size)
        return formulas.finish(~is_open & 1)

    @cached_property
    def check_solution(self) -> Kernel:
        h, size, stored = self.h, self.size, self.central.stored
        k = self.field.builder("check_solution", "writes the digits of x, and gives Q(x) == y")
        digits, work = k.output("digits", h * stored), k.workspace("work", self.layout)
        x, operations = k.input("x", h * size), self.field.operations
        copy_elements(self.field, work["x_monomials", 1], x, h)
        self._complete_monomials(k, work["x_monomials"])
        image, holds = work["run"], k.variables(k.const(W64, 1))
        for i in k.loop(h, holds):
            self.central.extension.copy_digits(digits + i * stored, x + i * size)
            k.call(operations.dot, image, work["map", i], work["x_monomials", 1], self.system.terms)
            equal = k.call_value(operations.equal, image, work["y_monomials", i + 1])
            holds[0] = holds.values[0] & equal
        return k.finish(holds.values[0])
