"""A vector times a matrix that serves many vectors: the step that root finding spends its time in.

`plain` sums the products v[i] M[i]. `paired` is Winograd's inner product, with half as many:

    v0 M0 + v1 M1 = (v0 + M1)(v1 + M0) - v0 v1 - M0 M1

The sum of the v0 v1 serves every column, and that of the M0 M1 serves every vector.

A matrix is stored in *strips*, one for each block of columns. A strip is an entry for each row and
then, if paired, the sum of its M0 M1. One more strip comes first, to hold the vector in every lane.
"""

from functools import cached_property

from ...ir import Builder, Index, Kernel, Pointer
from ..field import Element, Field, Form, Wide
from .common import builder, sum_of_products


class Matrices:
    """For at most `most_rows` rows. The number of rows is a multiple of `group`."""

    def __init__(self, field: Field, method: str, most_rows: int) -> None:
        self.field, self.f, self.paired = field, field.lanes, method == "paired"
        self.form = Form.ELEMENT if self.paired else Form.PREPARED
        self.group = 2 if self.paired else 1
        self.entry = self.f.saved_size(self.form)
        self._most_terms = -(-most_rows // self.group)

    def size(self, rows: int, columns: int) -> int:
        entries = rows + -rows % self.group + self.paired
        return (1 + -(-columns // self.f.width)) * entries * self.entry

    def _strips(self, columns: Index) -> Index:
        return columns + (self.f.width - 1) >> self.f.width.bit_length() - 1

    def _strip(self, m: Pointer, rows: Index, block: Index) -> Pointer:
        return m + (block + 1) * ((rows + int(self.paired)) * self.entry)

    def _entry(self, a: Element) -> Element:
        return a if self.paired else self.f.prepare(a)

    def term(self, vector: Pointer, strip: Pointer) -> Wide:
        """What `group` rows add to one block of the result."""
        f = self.f
        if not self.paired:
            return f.multiply(f.restore(vector, self.form), f.restore(strip, self.form))
        sums = (
            f.add(f.restore(vector + i, self.form), f.restore(strip + self.entry + -i, self.form))
            for i in (0, self.entry)
        )
        return f.multiply(*(f.prepare(total) for total in sums))

    def _column_sums(self, vector: Pointer, strip: Pointer, length: Index) -> Element:
        def term(at: Index) -> Wide:
            return self.term(vector + at, strip + at)

        return sum_of_products(self.f, length, self.group * self.entry, self._most_terms, term)

    @cached_property
    def _pairs(self) -> Kernel:
        k, f = builder(self.field, "pairs", "ends a strip with the sum of its M0 M1"), self.f
        strip, length = k.inout("strip", None), k.count("rows") * self.entry

        def product(at: Index) -> Wide:
            pair = (f.restore(strip + at + i, self.form) for i in (0, self.entry))
            return f.multiply(*(f.prepare(entry) for entry in pair))

        total = sum_of_products(f, length, 2 * self.entry, self._most_terms, product)
        f.save(strip + length, total)
        return k.finish()

    def _start_put_row(self) -> tuple[Builder, Pointer, Pointer, Index, Index, Index]:
        k = builder(self.field, "put_row", "makes the vector a row i of the matrix m")
        m, a = k.inout("m", None), k.input("a", None)
        return k, m, a, k.count("i"), k.count("rows"), k.count("columns")

    @cached_property
    def put_row(self) -> Kernel:
        f, (k, m, a, i, rows, columns) = self.f, self._start_put_row()
        for block in k.loop(self._strips(columns)):
            entry = self._entry(f.load(a + block * (f.width * f.size)))
            f.save(self._strip(m, rows, block) + i * self.entry, entry)
        return k.finish()

    @cached_property
    def seal(self) -> Kernel:
        k = builder(self.field, "seal", "completes a matrix once it has all its rows")
        m, rows, columns = k.inout("m", None), k.count("rows"), k.count("columns")
        for block in k.loop(self._strips(columns)):
            k.call(self._pairs, self._strip(m, rows, block), rows)
        return k.finish()

    def _stage(self, m: Pointer, v: Pointer, rows: Index) -> None:
        """Fills the first strip. Where products are short, its sum is made on the way."""
        k, f = rows.builder, self.f

        def place(i: Index) -> Element:
            entry = self._entry(f.load_splat(v + i * f.size))
            f.save(m + i * self.entry, entry)
            return entry

        def product(i: Index) -> Wide:
            return f.multiply(f.prepare(place(i)), f.prepare(place(i + 1)))

        if self.paired and self.field.inline:
            f.save(m + rows * self.entry, sum_of_products(f, rows, 2, self._most_terms, product))
            return
        for i in k.loop(rows):
            place(i)
        if self.paired:
            k.call(self._pairs, m, rows)

    def _start_product(self) -> tuple[Builder, Pointer, Pointer, Pointer, Pointer, Index, Index]:
        method = "Winograd's inner product" if self.paired else "Sums of products"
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
    def product(self) -> Kernel:
        f, (k, r, a, v, m, rows, columns) = self.f, self._start_product()
        length = rows * self.entry
        with k.step("the vector in every lane"):
            self._stage(m, v, rows)
        for block in k.loop(self._strips(columns)):
            strip, at = self._strip(m, rows, block), block * (f.width * f.size)
            total = self._column_sums(m, strip, length)
            rest = f.load(a + at)
            if self.paired:
                for place in (m, strip):
                    rest = f.sub(rest, f.restore(place + length, self.form))
            f.store(r + at, f.add(total, rest))
        return k.finish()

    @property
    def kernels(self) -> list[Kernel]:
        return [self.put_row, self.product, *([self.seal] if self.paired else [])]
