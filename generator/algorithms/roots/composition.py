"""Modular composition: a(h) modulo F, for one h and many a. It is Brent and Kung's method.

a(h) is the sum over r < s of h^r A_r(h^s), where A_r has every s-th coefficient of a. The powers of
h^s are the rows of a matrix, and the sum is by Horner's rule, with the matrix of the product by h.
The number s of *ways* is a power of 2, and [tuning] has three names for its range:

| Name | Ways |
|---|---|
| matrix | 1: a(h) is one product with the matrix of the powers of h |
| split | 2, 4, 8, ...: even and odd coefficients apart, once or more |
| horner | the degree or more: no rows are left |

The operations here follow the convention of ring.py.
"""

from functools import cached_property

from ...algebra.integers import round_up
from ...ir import Array, Index, Kernel, Layout, Pointer, Workspace
from ...ir.layout import ALIGNMENT
from . import vectors
from .common import divided, minimum
from .ring import QuotientRing
from .routines import Routine, Scope


class ModularComposition:
    def __init__(self, ring: QuotientRing, ways: int) -> None:
        self.ring, self.field, self.matrices, self.ways = ring, ring.field, ring.matrices, ways
        self.rows = (ring.degree - 1) // ways  # h^0 needs no row
        # The rows are made as plain vectors, since a matrix has a layout of its own.
        self._row_size = round_up(ring.vector.size, ALIGNMENT)

    def row_vectors(self, degree: int) -> Array:
        return Array(self._row_size, (degree - 1) // self.ways)

    def tables(self, degree: int) -> Layout:
        """Gives the matrices for one h and a modulus of that degree. One of them may be empty."""
        powers = self.matrices.array((degree - 1) // self.ways, degree)
        return Layout(
            powers=powers if self.rows else Array(1, 0),
            times_h=self.matrices.array(degree, degree) if self.ways > 1 else Array(1, 0),
        )

    def _row_count(self, degree: Index) -> Index:
        return divided(degree - 1, self.ways)

    def _row(self, rows: Pointer, i: Index | int) -> Pointer:
        """Returns the place of h^(i ways), for i from 1."""
        return rows + (i - 1) * self._row_size

    def compose(
        self,
        ring: Workspace,
        r: Pointer,
        a: Pointer,
        powers: Pointer,
        times_h: Pointer,
        degree: Index,
    ) -> None:
        """Sets r = a(h)."""
        if self.ways > 1:
            degree.builder.call(self._compose, ring.start, r, a, powers, times_h, degree)
            return
        vectors.move(self.field, ring["unit"], a)
        self.matrices.add_product(r, ring["unit"], a + self.field.size, powers, degree - 1, degree)

    @cached_property
    def _compose(self) -> Kernel:
        method = f"Horner's rule in h, on {self.ways} polynomials in h^{self.ways}."
        k, ring = self.ring.kernel("compose", "r = a(h) modulo F", method=method)
        field, size, add_product = self.field, self.field.size, self.matrices.add_product
        r, a = k.output("r", None), k.input("a", None)
        powers, times_h = k.inout("powers", None), k.inout("times_h", None)
        degree, unit, gathered = k.count("degree"), ring["unit"], ring["spare"]
        ways, rows = minimum(degree, self.ways), self._row_count(degree)
        for done in k.loop(ways):
            first = ways - 1 - done
            vectors.move(field, unit, a + first * size)
            with k.when(done.equals(0), likelihood=1 / min(self.ways, self.ring.degree)):
                self.ring.copy(ring, r, unit, degree)
            with k.otherwise():
                add_product(r, unit, r, times_h, degree, degree)
            if not self.rows:
                continue
            share = min(1, self.ring.degree / self.ways - 1)
            with k.when(first + self.ways < degree, likelihood=share):
                for i in k.loop(rows):
                    at = first + (i + 1) * self.ways
                    with k.when(at < degree):
                        vectors.move(field, gathered + i * size, a + at * size)
                    with k.otherwise():
                        vectors.move(field, gathered + i * size, None)
                add_product(r, r, gathered, powers, rows, degree)
        return k.finish()

    def make_multiplier(self, ring: Workspace, matrix: Pointer, a: Pointer, degree: Index) -> None:
        """Makes the matrix of the product by a, whose rows are the X^i a."""
        k, row = degree.builder, ring["spare"]
        self.ring.copy(ring, row, a, degree)
        for i in k.loop(degree):
            with k.when(i.differs(0), likelihood=1 - 1 / self.ring.degree):
                self.ring.times_x(ring, row, degree)
            self.matrices.put_row(matrix, row, i, degree, degree)
        self.matrices.complete(matrix, ring["zero"], degree, degree)

    def put_rows(self, ring: Workspace, matrix: Pointer, rows: Pointer, degree: Index) -> None:
        count = self._row_count(degree)
        for i in degree.builder.loop(count):
            self.matrices.put_row(matrix, self._row(rows, i + 1), i, count, degree)
        self.matrices.complete(matrix, ring["zero"], count, degree)

    def rows_by_shifts(self, stride: int, ring: Workspace, rows: Pointer, degree: Index) -> None:
        """Makes the rows for h = X^stride and one way, by passing through every power of X."""
        k, power = degree.builder, ring["spare"]
        self.ring.monomial(ring, power, k.index(0), degree)
        for i in k.loop(degree - 1):
            for _ in k.loop(stride):
                self.ring.times_x(ring, power, degree)
            self.ring.copy(ring, self._row(rows, i + 1), power, degree)

    def rows_by_products(
        self,
        ring: Workspace,
        rows: Pointer,
        h: Pointer,
        matrix: Pointer,
        stride: Index,
        degree: Index,
    ) -> None:
        """Makes the rows for any h, where h^ways is X^stride. `matrix` is work space."""
        degree.builder.call(self._rows_by_products, ring.start, rows, h, matrix, stride, degree)

    def _times_fixed(
        self, ring: Workspace, r: Pointer, a: Pointer, matrix: Pointer, degree: Index
    ) -> None:
        self.matrices.add_product(r, ring["zero"], a, matrix, degree, degree)

    @cached_property
    def _rows_by_products(self) -> Kernel:
        arithmetic = self.ring
        by_matrix = arithmetic.routine(self._times_fixed, "r", "a", "matrix")
        squares = arithmetic.squaring("a").cycles < by_matrix.cycles
        even_rows = "the square of row i / 2, " if squares else ""
        k, ring = arithmetic.kernel(
            "rows_by_products",
            f"row i = h^({self.ways} i) modulo F, for i from 1, where row 1 is X^stride",
            method=f"Row i is a monomial, {even_rows}or row i - 1 times row 1.",
        )
        rows, h, matrix = k.inout("rows", None), k.input("h", None), k.inout("matrix", None)
        stride, degree = k.count("stride"), k.count("degree")
        count, first = self._row_count(degree), self._row(rows, 1)
        with k.when(count.differs(0)):
            arithmetic.copy(ring, first, h, degree)
            for _ in k.loop(self.ways.bit_length() - 1):
                arithmetic.square(ring, first, first, degree)
            self.make_multiplier(ring, matrix, first, degree)
            for done in k.loop(count - 1):
                i, row = done + 2, self._row(rows, done + 2)
                with k.when(i * stride < degree, likelihood=0):
                    arithmetic.monomial(ring, row, i * stride, degree)
                with k.otherwise():
                    parity = i & 1 if squares else k.index(1)
                    with k.when(parity.equals(0), likelihood=0.5):
                        arithmetic.square(ring, row, self._row(rows, i >> 1), degree)
                    with k.otherwise():
                        self._times_fixed(ring, row, self._row(rows, i - 1), matrix, degree)
        return k.finish()

    def for_each_row(self, routine: Routine) -> Routine:
        """Repeats a routine, with `ROW` standing for each vector of the member `rows` in turn."""

        def emit(scope: Scope) -> None:
            for i in scope.degree.builder.loop(self._row_count(scope.degree)):
                routine.emit(scope._replace(row=self._row(scope.work["rows"], i + 1)))

        return Routine(routine.cycles * self.rows, emit)
