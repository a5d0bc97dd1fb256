"""A vector times a matrix that serves many vectors: the step that root finding spends its time in.

`plain` sums the products v[i] M[i]. `paired` is Winograd's inner product, with half as many:

    v0 M0 + v1 M1 = (v0 + M1)(v1 + M0) - v0 v1 - M0 M1

The sum of the M0 M1 serves every vector. That of the v0 v1 serves every column, and comes from one
more column, of zeros, in the last lane of the last block.

A matrix is stored in *strips*, one for each block of columns. A strip is an entry for each row and
then, if paired, the sum of its M0 M1. One more strip comes first, to hold the vector in every lane.
"""

from collections.abc import Iterator
from functools import cached_property

from ...algebra.integers import ceil_div, round_up
from ...fields import Field, Form, Reduced
from ...ir import Array, Builder, Carried, Index, Kernel, Pointer
from .common import builder, computed
from .sums import ProductTerm, sums_of


class RingMatrices:
    """The kernels see a multiple of `group` rows. A last row of zeros makes up the number."""

    def __init__(self, field: Field, method: str) -> None:
        self.field, self.f, self.paired = field, field.lanes, method == "paired"
        self.method, self.sums = method, sums_of(self.f, field.target)
        self.form = Form.ELEMENT if self.paired else self.sums.form
        self.group = 2 if self.paired else 1
        self.entry = self.f.saved_size(self.form)

    def strips(self, columns: int) -> int:
        return ceil_div(columns + int(self.paired), self.f.width)

    def array(self, rows: int, columns: int) -> Array:
        """Returns the room for a matrix."""
        entries = round_up(rows, self.group) + int(self.paired)
        return Array(self.entry, 1 + self.strips(columns), entries)

    def _padded(self, rows: Index) -> Index:
        if not rows.terms:
            return rows.builder.index(round_up(rows.constant, self.group))
        return rows + (rows & 1) if self.paired else rows

    def put_row(self, m: Pointer, a: Pointer, i: Index, rows: Index, columns: Index) -> None:
        """Makes the vector a row i of m."""
        rows.builder.call(self._put_row, m, a, i, self._padded(rows), columns)

    def complete(self, m: Pointer, zero: Pointer, rows: Index, columns: Index) -> None:
        """Finishes a matrix that has all its rows, given a vector of zeros."""
        k, padded = rows.builder, self._padded(rows)
        if self.paired:
            with k.when(padded.differs(rows)):
                k.call(self._put_row, m, zero, rows, padded, columns)
            k.call(self._seal, m, padded, columns)

    def add_product(
        self, r: Pointer, a: Pointer, v: Pointer, m: Pointer, rows: Index, columns: Index
    ) -> None:
        """Sets r = a + v m. r may be a or v."""
        rows.builder.call(self._product, r, a, v, m, self._padded(rows), columns)

    def _strips(self, columns: Index) -> Index:
        width = self.f.width
        return (columns + (width - 1 + int(self.paired))) >> (width.bit_length() - 1)

    def _strip(self, m: Pointer, rows: Index, block: Index) -> Pointer:
        return m + computed((block + 1) * ((rows + int(self.paired)) * self.entry))

    def _entry(self, a: Reduced) -> Reduced:
        return a if self.paired else self.sums.factor(a)

    def column_sums(self, vector: Pointer, strip: Pointer, rows: Index) -> Reduced:
        """Returns one block of the product, but for the two sums that `paired` takes off."""
        k, f, sums = rows.builder, self.f, self.sums

        def terms(state: Carried) -> Iterator[ProductTerm]:
            for at in k.loop(rows * self.entry, state, self.group * self.entry):
                v, m = (
                    [f.restore(place + at + i * self.entry, self.form) for i in range(self.group)]
                    for place in (vector, strip)
                )
                if self.paired:
                    yield ProductTerm(
                        sums.factor(f.add(v[0], m[1])), sums.factor(f.add(v[1], m[0]))
                    )
                else:
                    yield ProductTerm(v[0], m[0])

        return sums.total(k, terms)

    @cached_property
    def _pairs(self) -> Kernel:
        k, f = builder(self.field, "pairs", "ends a strip with the sum of its M0 M1"), self.f
        strip, length = k.inout("strip", None), k.count("rows") * self.entry

        def terms(state: Carried) -> Iterator[ProductTerm]:
            for at in k.loop(length, state, 2 * self.entry):
                first, second = (f.restore(strip + at + i, self.form) for i in (0, self.entry))
                yield ProductTerm(self.sums.factor(first), self.sums.factor(second))

        f.save(strip + length, self.sums.total(k, terms))
        return k.finish()

    def _start_put_row(self) -> tuple[Builder, Pointer, Pointer, Index, Index, Index]:
        k = builder(self.field, "put_row", "makes the vector a row i of the matrix m")
        m, a = k.inout("m", None), k.input("a", None)
        return k, m, a, k.count("i"), k.count("rows"), k.count("columns")

    @cached_property
    def _put_row(self) -> Kernel:
        f, (k, m, a, i, rows, columns) = self.f, self._start_put_row()
        m, whole = m + computed(i * self.entry), self._strips(columns) - int(self.paired)
        for block in k.loop(whole):
            entry = self._entry(f.load(a + block * (f.width * f.size)))
            f.save(self._strip(m, rows, block), entry)
        if self.paired:
            last = f.zero(k)
            if f.width > 1:
                last = f.load(a + whole * (f.width * f.size))
                last = f.mix(last, last, [*range(f.width - 1), -1])
            f.save(self._strip(m, rows, whole), last)
        return k.finish()

    @cached_property
    def _seal(self) -> Kernel:
        k = builder(self.field, "seal", "completes a matrix once it has all its rows")
        m, rows, columns = k.inout("m", None), k.count("rows"), k.count("columns")
        for block in k.loop(self._strips(columns)):
            k.call(self._pairs, self._strip(m, rows, block), rows)
        return k.finish()

    def _start_product(self) -> tuple[Builder, Pointer, Pointer, Pointer, Pointer, Index, Index]:
        method = "Winograd's inner product" if self.paired else "ProductSums of products"
        k = builder(
            self.field,
            "product",
            "r = a + v m, for vectors a and v and a matrix m",
            layout="r may be a or v.",
            method=f"{method}, with one reduction for each column.",
        )
        r = k.output("r", None)
        a, v, m = k.input("a", None, r), k.input("v", None, r), k.inout("m", None)
        return k, r, a, v, m, k.count("rows"), k.count("columns")

    @cached_property
    def _product(self) -> Kernel:
        f, (k, r, a, v, m, rows, columns) = self.f, self._start_product()
        length, strips = rows * self.entry, self._strips(columns)
        with k.step("the vector in every lane"):
            for i in k.loop(rows):
                f.save(m + i * self.entry, self._entry(f.load_splat(v + i * f.size)))
        for done in k.loop(strips):
            block = strips - 1 - done
            strip, at = self._strip(m, rows, block), block * (f.width * f.size)
            total, rest = self.column_sums(m, strip, rows), f.load(a + at)
            if self.paired:
                with k.step("the column of zeros comes first"), k.when(done.equals(0)):
                    f.save(m + length, f.mix(total, total, [f.width - 1] * f.width))
                for place in (m, strip):
                    rest = f.sub(rest, f.restore(place + length, self.form))
            f.store(r + at, f.add(total, rest))
        return k.finish()
