"""The maps a -> a^(p^(2^k)), which substitute a fixed polynomial for x.

If the modulus is g(x^t), each power of x goes to a multiple of one power below t, so a column of
the matrix has only deg g entries: one, for a binomial. A matrix that is still too large is cut to
its first columns, and Horner's rule goes over the blocks, as in Brent and Kung's composition.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...algebra.odd_field import OddField, Polynomial, polynomial
from ...algorithms.frobenius import FrobeniusMaps, powers_of_two
from ...ir import Builder, Kernel, Pointer
from ..memory import offset_table
from ..protocol import Field
from .extension import ExtensionMethod

_LEAST_ELEMENTS = 4  # that a table may hold, however large they are


def _padded(f: Polynomial, length: int) -> list[int]:
    return [*map(int, f.coeffs()), *[0] * (length - f.length())]


def _columns(field: OddField, times: int, t: int) -> Iterator[tuple[int, list[int]]]:
    """Yields, for i = 0, 1, ..., the s and h with which x^i goes to x^s h(x^t)."""
    p, first = field.characteristic, _padded(field.frobenius_image(times), field.degree)
    shift = next(e for e, c in enumerate(first) if c) % t
    g, factor = polynomial(p, field.modulus[::t]), polynomial(p, first[shift::t])
    s, h = 0, polynomial(p, [1])
    while True:
        yield s, _padded(h, field.degree // t)
        carry, s = divmod(s + shift, t)
        h = (h * factor).left_shift(carry) % g


class LargeFrobenius(FrobeniusMaps):
    def __init__(self, field: Field, extension: ExtensionMethod) -> None:
        super().__init__(field)
        self.algebra, self.ring, self.size = extension.field, extension.ring, extension.size
        self.extension = extension

    def parts(self, times: int) -> list[int]:
        return powers_of_two(times)

    def _matrix(self, r: Pointer, a: Pointer, times: int, count: int, t: int) -> Kernel:
        """Finishes a kernel that maps a polynomial of `count` coefficients by a matrix."""
        k, ring, m = r.offset.builder, self.ring, self.algebra.degree
        size, wide, name = ring.size, ring.wide_size, k.name
        k.notes.append(("Method", f"A matrix with {m // t} entries a column."))
        columns = list(islice(_columns(self.algebra, times, t), count))
        entries = ring.table(k, name, (c for _, h in columns for c in h), "A matrix, by columns.")
        starts = (s * wide for s, _ in columns)
        rows = offset_table(k, f"{name}_rows", starts, "Where columns start.")
        total = k.scratch("total", m * wide)
        k.clear(total, m * wide, ring.kind)
        for i in k.loop(count):
            top = total + (rows + 4 * i).load_index(4)
            for j in k.loop(m // t):
                entry = entries + (i * (m // t) + j) * size
                k.call(ring.add_product, top + j * t * wide, a + i * size, entry)
        ring.reduce_all(r, total, m)
        return k.finish()

    def apply_matrix(self, r: Pointer, a: Pointer, images: Sequence[int]) -> None:
        """Sets r to the sum of each coefficient of a times its image. It skips entries of 0."""
        k, ring, m = r.offset.builder, self.ring, self.algebra.degree
        columns = enumerate(map(self.extension.coefficients, images))
        terms = [(i, j, c) for i, column in columns for j, c in enumerate(column) if c]
        k.notes.append(("Method", f"A matrix with {len(terms)} entries that are not 0."))
        entries = ring.table(k, k.name, (c for _, _, c in terms), "The entries of a matrix.")
        offsets = (at for i, j, _ in terms for at in (i * ring.size, j * ring.wide_size))
        places = offset_table(k, f"{k.name}_places", offsets, "The column and the row of each.")
        total = k.scratch("total", m * ring.wide_size)
        k.clear(total, m * ring.wide_size, ring.kind)
        for i in k.loop(len(terms)):
            source, target = ((places + 8 * i + at).load_index(4) for at in (0, 4))
            k.call(ring.add_product, total + target, a + source, entries + i * ring.size)
        ring.reduce_all(r, total, m)

    def _block_kernel(self, times: int, block: int) -> Kernel:
        computes = f"r = a^(p^{times}) for a of {block} coefficients"
        k = self.field.builder(f"block_frobenius_{times}", computes)
        r = k.output("r", self.size)
        return self._matrix(r, k.input("a", block * self.ring.size, r), times, block, 1)

    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        algebra, ring = self.algebra, self.ring
        if levels := self.extension.basis:
            self.apply_matrix(r, a, [algebra.frobenius(e, times) for e in levels.basis])
            return k.finish()
        m, t = algebra.degree, algebra.degree // algebra.inner.degree
        block = max(ring.target.cpu.l1.size // self.size, _LEAST_ELEMENTS)
        if m // t <= block:
            return self._matrix(r, a, times, m, t)
        part, step = self._block_kernel(times, block), block * ring.size
        giant = algebra.frobenius_image(times).pow_mod(block, algebra.modulus_polynomial)
        factor = ring.table(k, f"{k.name}_step", _padded(giant, m), f"The image of x^{block}.")
        total, term = k.scratch("total", self.size), k.scratch("term", self.size)
        top = (m - 1) // block * block
        with k.step("the highest block"):
            ring.span(block).clear(total)
            ring.span(m - top).copy(total, a + top * ring.size)
            k.call(part, total, total)
        with k.step("Horner's rule"):
            for at in k.loop(top * ring.size, stride=step):
                k.call(self.field.operations.mul, total, total, factor)
                k.call(part, term, a + (top * ring.size - step - at))
                for i in k.loop(self.size, stride=ring.size):
                    k.call(ring.sum, total + i, total + i, term + i)
        ring.span(m).copy(r, total)
        return k.finish()
