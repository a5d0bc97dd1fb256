"""Arithmetic on polynomials modulo a monic F, whose degree is known at run time.

| Reduction | The remainder of a product comes from |
|---|---|
| `table` | a matrix whose rows are the powers of X from the degree up |
| `division` | long division |
| `sparse` | long division by only the terms that F can have; see sparse.py |

An operation takes the ring's work space first and the degree last, and emits IR into the caller's
kernel. Its other vectors lie outside that work space, unless it says otherwise.
"""

from functools import cached_property, partial

from ...algebra.integers import ceil_div
from ...ir import Array, Builder, Index, Kernel, Layout, Pointer, Table, Workspace
from . import vectors
from .common import builder, divided
from .matrices import RingMatrices
from .routines import Operation, Routine, Routines
from .sparse import SparseModulus


class QuotientRing:
    """`degree` is that of F. With `has_factors`, the modulus may also have a lower degree."""

    def __init__(
        self,
        routines: Routines,
        matrices: RingMatrices,
        reduction: str,
        sparse: SparseModulus | None,
        has_factors: bool,
    ) -> None:
        self.routines, self.matrices, self.reduction = routines, matrices, reduction
        self.sparse, self.has_factors = sparse, has_factors
        self.field, self.degree = matrices.field, routines.degree
        self.is_binary = self.field.characteristic == 2
        self.vector = vectors.vector(self.field, self.degree)

    @cached_property
    def layout(self) -> Layout:
        return self.layout_for(self.degree)

    def layout_for(self, most: int) -> Layout:
        """Gives the members for a modulus of at most that degree, on which only the last depends.

        Those before `one` must be cleared before the first use. `modulus` has the lower
        coefficients of F, and `descending` has them highest first. `unit` is a constant polynomial:
        all but its first coefficient stay 0.
        """
        field, degree, element = self.field, self.degree, Array(self.field.size)
        members = dict.fromkeys(("zero", "unit", "modulus", "descending", "spare"), self.vector)
        members["wide"] = vectors.vector(field, degree, copies=2)
        if not self.is_binary:
            members["base"] = self.vector
        if self.sparse:
            members["slots"] = Array(1, self.sparse.slots_size)
        members |= {"one": element, "term": element}
        if self.sparse:
            members["terms"] = Array(1, self.sparse.terms_size)
        if self.reduction == "table":
            rows = most // 2 if self.is_binary else most - 1
            members["table"] = self.matrices.array(rows, most)
        return Layout(**members)

    def routine(self, operation: Operation, *arguments: str | int) -> Routine:
        return self.routines.of(operation, self.layout, *arguments)

    def kernel(self, name: str, computes: str, **notes: str) -> tuple[Builder, Workspace]:
        """Starts a kernel whose first argument is the ring's work space."""
        k = builder(self.field, name, computes, **notes)
        return k, k.workspace("ring", self.layout)

    def _table_rows(self, degree: Index) -> Index:
        """Counts the powers of X from the degree up that a square, or for odd q a product, has."""
        return divided(degree, 2) if self.is_binary else degree - 1

    def start(self, ring: Workspace, degree: Index) -> None:
        """Derives what reduction needs from the member `modulus`."""
        k, matrices, power = degree.builder, self.matrices, ring["spare"]
        vectors.reverse(self.field, ring["descending"], ring["modulus"], degree)
        if self.reduction != "table":
            return
        rows = self._table_rows(degree)
        with k.step("the table of high powers of X"):
            self.monomial(ring, power, degree - 1, degree)
            for i in k.loop(rows):
                if self.is_binary:  # a square has only even exponents
                    with k.when((i | (degree & 1)).differs(0)):
                        self.times_x(ring, power, degree)
                self.times_x(ring, power, degree)
                matrices.put_row(ring["table"], power, i, rows, degree)
            matrices.complete(ring["table"], ring["zero"], rows, degree)

    def copy(self, _: Workspace, r: Pointer, a: Pointer, degree: Index) -> None:
        vectors.copy_blocks(self.field, r, a, degree)

    def add(self, _: Workspace, r: Pointer, a: Pointer, b: Pointer, degree: Index) -> None:
        degree.builder.call(vectors.termwise(self.field, "add"), r, a, b, degree)

    def sub(self, _: Workspace, r: Pointer, a: Pointer, b: Pointer, degree: Index) -> None:
        degree.builder.call(vectors.termwise(self.field, "sub"), r, a, b, degree)

    def times_x(self, ring: Workspace, a: Pointer, degree: Index) -> None:
        """Sets a = X a. The vector may be the ring's `spare`."""
        degree.builder.call(vectors.times_x(self.field), a, ring["modulus"], degree)

    def monomial(self, ring: Workspace, a: Pointer, exponent: Index, degree: Index) -> None:
        """Sets a = X^exponent, for an exponent up to the degree. It may be the ring's `spare`."""
        k, field = degree.builder, self.field
        vectors.copy_blocks(field, a, None, degree)
        with k.when(exponent < degree, likelihood=1):
            vectors.move(field, a + exponent * field.size, ring["one"])
        with k.otherwise():
            vectors.move(field, a + (degree - 1) * field.size, ring["one"])
            self.times_x(ring, a, degree)

    def divide(self, ring: Workspace, divisor: Pointer, length: Index, degree: Index) -> None:
        """Divides the ring's `wide` by any monic polynomial, as `vectors.divide` describes."""
        kernel = vectors.divide(self.field)
        degree.builder.call(kernel, ring["wide"], divisor, ring["term"], length, degree)

    def _reduce(self, ring: Workspace, r: Pointer, high: Pointer, degree: Index) -> None:
        """Sets r to the remainder of `wide`. `high` has its coefficients for the table's rows."""
        if self.reduction == "table":
            rows = self._table_rows(degree)
            self.matrices.add_product(r, ring["wide"], high, ring["table"], rows, degree)
        else:
            self.divide(ring, ring["descending"], 2 * degree - 1, degree)
            self.copy(ring, r, ring["wide"], degree)

    def square(self, ring: Workspace, r: Pointer, a: Pointer, degree: Index) -> None:
        """Sets r = a^2. r may be a."""
        k = degree.builder
        if not self.is_binary:
            k.call(self._square, ring.start, r, a, degree)
        elif not self.sparse:
            self._square_densely(ring, r, a, degree)
        elif not self.has_factors:
            k.call(self.sparse.square, r, a, ring["terms"], ring["slots"])
        else:
            with k.when(degree.equals(self.degree)):
                k.call(self.sparse.square, r, a, ring["terms"], ring["slots"])
            with k.otherwise():
                self._square_densely(ring, r, a, degree)

    def _square_densely(self, ring: Workspace, r: Pointer, a: Pointer, degree: Index) -> None:
        degree.builder.call(vectors.squares(self.field), ring["wide"], ring["spare"], a, degree)
        high = ring["spare"] + (degree - self._table_rows(degree)) * self.field.size
        self._reduce(ring, r, high, degree)

    def _product(self, is_square: bool) -> Kernel:
        """Builds the product in odd characteristic, with a `dot` for each coefficient."""
        name, computes = ("square", "r = a^2") if is_square else ("multiply", "r = a base")
        k, ring = self.kernel(name, f"{computes} modulo F")
        field, operations, size = self.field, self.field.operations, self.field.size
        r = k.output("r", None)
        a = k.input("a", None, r)
        b = a if is_square else ring["base"]
        degree, wide, reversed_b = k.count("degree"), ring["wide"], ring["spare"]
        vectors.reverse(field, reversed_b, b, degree)

        def coefficient(j: Index, first: Index | int, terms: Index) -> None:
            """Sums a[i] b[j - i] for `terms` values of i from `first` on, or for half of them."""
            factors = a + first * size, reversed_b + (degree - 1 + first - j) * size
            k.call(operations.dot, wide + j * size, *factors, terms >> 1 if is_square else terms)

        for j in k.loop(degree):
            coefficient(j, 0, j + 1)
        for i in k.loop(degree - 1):
            coefficient(degree + i, i + 1, degree - 1 - i)
        if is_square:
            with k.step("twice the mixed products, and the squares"):
                self.add(ring, wide, wide, wide, 2 * degree - 1)
                for at in k.loop(degree * size, stride=size):
                    k.call(operations.sqr, ring["term"], a + at)
                    k.call(operations.add, wide + 2 * at, wide + 2 * at, ring["term"])
        self._reduce(ring, r, wide + degree * size, degree)
        return k.finish()

    @cached_property
    def _square(self) -> Kernel:
        return self._product(is_square=True)

    @cached_property
    def _multiply(self) -> Kernel:
        return self._product(is_square=False)

    def _raise(
        self, name: str, exponent: int, is_x: bool, ring: Workspace, a: Pointer, degree: Index
    ) -> None:
        k, length = degree.builder, exponent.bit_length()
        data = exponent.to_bytes(ceil_div(length, 8), "little")
        if not is_x:
            self.copy(ring, ring["base"], a, degree)
        for done in k.loop(length - 1):
            table, i = k.table(Table(f"roots_{name}", data, "An exponent.")), length - 2 - done
            self.square(ring, a, a, degree)
            bit = ((table + (i >> 3)).load_index(1) >> (i & 7)) & 1
            with k.when(bit.differs(0), likelihood=(exponent.bit_count() - 1) / (length - 1)):
                if is_x:
                    self.times_x(ring, a, degree)
                else:
                    k.call(self._multiply, ring.start, a, a, degree)

    def power(self, name: str, exponent: int, is_x: bool = False) -> Operation:
        """Returns the operation a = a^exponent, for odd q. It is quicker if a is known to be X."""
        return partial(self._raise, name, exponent, is_x)

    @cached_property
    def _power_by_q(self) -> Operation:
        return self.power("characteristic", self.field.characteristic)

    @cached_property
    def _x_to_the_q(self) -> Operation:
        return self.power("characteristic", self.field.characteristic, is_x=True)

    def squaring(self, a: str) -> Routine:
        """Returns the routine a = a^2."""
        routine = self.routine(self.square, a, a)
        return routine + Routine(self.sparse.waiting_cycles) if self.sparse else routine

    def frobenius(self, a: str, is_x: bool = False) -> Routine:
        """Returns the routine a = a^q, where q is the characteristic."""
        if self.is_binary:
            return self.squaring(a)
        return self.routine(self._x_to_the_q if is_x else self._power_by_q, a)
