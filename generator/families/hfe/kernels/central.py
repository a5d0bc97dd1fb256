"""These kernels read the central map from the key, and fix its vinegar variables.

Sums under the vinegar bits are taken on the key's own bits, so only their results are decoded.
"""

from functools import cached_property

from ....fields import Field
from ....ir import W64, Builder, Carried, Index, Kernel, Pointer, Value
from .matrices import add_masked, add_rows, bit_mask
from .shape import HfeShape


class Central:
    """Loads may run past an element of the key: the triangles come after them."""

    def __init__(self, shape: HfeShape, field: Field) -> None:
        self.shape, self.field = shape, field
        self.span, self.words = shape.span(shape.n), shape.words(shape.n)

    @cached_property
    def element(self) -> Kernel:
        n, size = self.shape.n, self.field.encoded_size
        k = Builder(
            "hfe_element", f"r = the element of the low {n} bits.", layout=self.field.layout
        )
        r, bits = k.output("r", self.field.size), k.input("bits", self.shape.entry)
        copy = k.scratch("copy", self.span)
        word = self.shape.word
        for at in range(0, size, word.size):
            value = (bits + at).load(word, min(word.size, self.shape.entry - at))
            (copy + at).store(value & ((1 << (n - 8 * at)) - 1))
        self.field.single.store(r, self.field.decode(copy)[0])
        return k.finish()

    def _masks(self, k: Builder, y: Pointer) -> Pointer:
        masks = k.scratch("masks", 8 * max(self.shape.vinegar, 1))
        with k.step("a mask for each vinegar bit"):
            for p in k.loop(self.shape.vinegar):
                (masks + p * 8).store(bit_mask(y, p, W64))
        return masks

    def _mask(self, masks: Pointer, p: Index) -> Value:
        return (masks + p * 8).load_splat(self.shape.word, 8)

    @cached_property
    def specialise(self) -> Kernel:
        s, size = self.shape, self.field.size
        k = Builder(
            "fix_vinegar",
            "out = c(y) + u, then b_0(y) to b_I(y).",
            layout=f"u is {s.n} bits in {self.span} bytes. {self.field.layout}",
        )
        out, key = k.output("out", (s.powers + 1) * size), k.input("key", s.key_bytes)
        y, u = k.input("y", s.span(s.vinegar)), k.input("u", self.span)
        sums, masks = k.scratch("sums", (s.powers + 1) * self.span), self._masks(k, y)
        with k.step("the constant term"):
            first = zip(*(at.load_words(s.word, self.words) for at in (key, u)), strict=True)
            outer = Carried([k.index(s.entry).value(), *(a ^ b for a, b in first)])
            for p in k.loop(s.vinegar, outer):
                row, inner = Index.of(outer.values[0]), Carried([k.const(s.word, 0)] * self.words)
                for q in k.loop(s.vinegar - p, inner):
                    mask = self._mask(masks, p + q)
                    inner.values = add_masked(inner.values, mask, key + row + q * s.entry)
                terms = zip(outer.values[1:], inner.values, strict=True)
                total = [a ^ (b & self._mask(masks, p)) for a, b in terms]
                outer.values = [(row + (s.vinegar - p) * s.entry).value(), *total]
            sums.store_words(outer.values[1:])
        with k.step("the linear terms"):
            for i in k.loop(s.powers):
                b = key + self._linear_at(i)
                total = add_rows(
                    b.load_words(s.word, self.words), y, b + s.entry, s.vinegar, s.entry
                )
                (sums + (i + 1) * self.span).store_words(total)
        for i in k.loop(s.powers + 1):
            k.call(self.element, out + i * size, sums + i * self.span)
        return k.finish()

    def _linear_at(self, i: Index) -> Index:
        s = self.shape
        return (i * (s.vinegar + 1) + ((i * (i - 1)) >> 1)) * s.entry + s.linear_at(0)

    @cached_property
    def quadratic(self) -> Kernel:
        s, f, size = self.shape, self.field.single, self.field.size
        k = Builder(
            "quadratic_terms",
            "a[i][j] = a[j][i] = the coefficient of X^(2^i + 2^j), for j < i <= I.",
            layout=f"a is {s.powers} by {s.powers} elements, and starts as zero.",
        )
        a, key = k.inout("a", s.powers**2 * size), k.input("key", s.key_bytes)
        top = s.powers - 1
        for i in k.loop(top):
            for j in k.loop(i):
                entry = key + self._linear_at(i) + (j + s.vinegar + 1) * s.entry
                k.call(self.element, a + (i * s.powers + j) * size, entry)
                f.store(a + (j * s.powers + i) * size, f.load(a + (i * s.powers + j) * size))
        for place in (top, top * s.powers):
            f.store(a + place * size, f.constant(k, 1))
        return k.finish()

    @cached_property
    def vinegar_linear(self) -> Kernel:
        s, size = self.shape, self.field.size
        k = Builder("vinegar_terms", "b[p][i] = the coefficient of y_p X^(2^i).")
        b, key = k.output("b", s.vinegar * s.powers * size), k.input("key", s.key_bytes)
        for i in k.loop(s.powers):
            for p in k.loop(s.vinegar):
                entry = key + self._linear_at(i) + (p + 1) * s.entry
                k.call(self.element, b + (p * s.powers + i) * size, entry)
        return k.finish()

    @cached_property
    def vinegar_polar(self) -> Kernel:
        s, span = self.shape, self.span
        k = Builder(
            "vinegar_polar",
            "rows = the matrix with y' rows = c(y + y') + c(y) + c(y') + c(0).",
            layout=f"A row is an encoded element in {span} bytes, with any spare bits.",
        )
        rows, key = k.output("rows", s.vinegar * span), k.input("key", s.key_bytes)
        masks = self._masks(k, k.input("y", s.span(s.vinegar)))
        k.clear(rows, s.vinegar * span, s.word)
        start = Carried([k.index(s.entry).value()])
        for p in k.loop(s.vinegar, start):
            row, own = Index.of(start.values[0]), self._mask(masks, p)
            total = Carried((rows + p * span).load_words(s.word, self.words))
            for d in k.loop(s.vinegar - 1 - p, total):
                entry, other = key + row + (d + 1) * s.entry, rows + (p + d + 1) * span
                total.values = add_masked(total.values, self._mask(masks, p + d + 1), entry)
                other.store_words(add_masked(other.load_words(s.word, self.words), own, entry))
            (rows + p * span).store_words(total.values)
            start.values = [(row + (s.vinegar - p) * s.entry).value()]
        return k.finish()
