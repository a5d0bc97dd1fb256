"""MAYO's whipping: an m-vector is a polynomial in z, and is multiplied by powers of z modulo f.

The m-vectors are first unpacked, with zeros between them. A product by z^e is then a load from e
bytes earlier. Sums stay unreduced, and what lies above z^m is folded back once, at the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...algebra.integers import round_up
from ...algorithms.m_vectors.entries import unpack
from ...algorithms.m_vectors.solving import ColumnSolver
from ...ir import Builder, Kernel, Table


@dataclass(frozen=True)
class Whipping:
    """This is r[i][c] = the sum over j of z^exponents[i][j] a[j][c], for c < `columns`.

    The rows of a are `pitch` bytes apart. The results are successive columns of the solver's.
    """

    name: str
    solver: ColumnSolver
    tail: Sequence[int]
    exponents: Sequence[Sequence[int]]
    columns: int
    pitch: int

    @property
    def _overflow(self) -> int:
        """Returns the bytes for the digits above z^m, which also hold their product by the tail."""
        digits = max(map(max, self.exponents)) + len(self.tail) - 1
        return round_up(digits, self.solver.field.kind.size)

    @property
    def _slot(self) -> int:
        """Returns the bytes of an unpacked m-vector and of the zeros after it."""
        return self.solver.stride + self._overflow

    @property
    def _overflows(self) -> int:
        """Returns where the overflows of the results start. Zeros lie before it, as for a slot."""
        return self._overflow + len(self.exponents[0]) * self.columns * self._slot

    @property
    def work_bytes(self) -> int:
        return self._overflows + len(self.exponents) * self.columns * self._overflow

    def kernel(self) -> Kernel:
        """Builds (r, a, work)."""
        field, m, stride = self.solver.field, self.solver.rows, self.solver.stride
        kind, rows, terms = field.kind, len(self.exponents), len(self.exponents[0])
        low_words, high_words = stride // kind.size, self._overflow // kind.size
        k = Builder(
            self.name,
            f"r[i][c] = the sum of z^e[i][j] a[j][c] modulo f, for e of {rows} by {terms} and a of "
            f"{terms} by {self.columns}",
            layout=f"The rows of a are packed m-vectors, and {self.pitch} bytes apart. A result "
            f"has a digit in each byte, and takes {stride}.",
            method="A power of z is an offset into a copy with zeros around it.",
        )
        r = k.output("r", rows * self.columns * stride)
        a = k.input("a", (terms - 1) * self.pitch + self.columns * m // 2)
        work, zero = k.output("work", self.work_bytes), k.const(kind, 0)
        slots, overflows = work + self._overflow, work + self._overflows
        with k.step("unpacking"):
            work.store_words([zero] * high_words)
            for j in k.loop(terms):
                for c in k.loop(self.columns):
                    slot = slots + (j * self.columns + c) * self._slot
                    (slot + stride + -kind.size).store_words([zero] * (1 + high_words))
                    unpack(field.target, m // 2, slot, a + j * self.pitch + c * (m // 2))
        flat = bytes(exponent for row in self.exponents for exponent in row)
        exponents = k.table(Table("whipping_exponents", flat, "The exponent of z for each pair."))
        with k.step("unreduced sums"):
            for i in k.loop(rows):
                for c in k.loop(self.columns):
                    sums, number = (
                        k.variables(*[zero] * (low_words + high_words)),
                        i * self.columns + c,
                    )
                    for j in k.loop(terms, sums):
                        shift = (exponents + i * terms + j).load_index(1)
                        start = slots + ((j * self.columns + c) * self._slot - shift)
                        low, high = (
                            start.load_words(kind, low_words),
                            (start + m).load_words(kind, high_words),
                        )
                        sums.values = field.add(sums.values, low + high)
                    (r + number * stride).store_words(sums.values[:low_words])
                    (overflows + number * self._overflow).store_words(sums.values[low_words:])
        with k.step("z^m is the tail of f"):
            for number in k.loop(rows * self.columns):
                result, overflow = r + number * stride, overflows + number * self._overflow
                words = result.load_words(kind, high_words)
                for degree, coefficient in enumerate(self.tail):
                    if coefficient:
                        shifted = (overflow + -degree).load_words(kind, high_words)
                        factor = field.constant(k, coefficient) * high_words
                        words = field.add(words, field.mul(shifted, factor))
                result.store_words(words)
        return k.finish()
