"""The ways to apply a binary matrix to one element.

A matrix is given by its *images*: images[i] is what bit i of the input adds to the output. Each
method reads its input from memory, and prices itself without being built.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from ...algebra.bitmatrix import ones, transpose
from ...algebra.integers import ceil_div
from ...algorithms.minimise_xor import apply_matrix
from ...ir import V128, V256, W64, Builder, Carried, Index, Pointer, Table, Value
from ..protocol import Reduced
from .packed import PackedArithmetic
from .polynomial import BitPolynomial, low_bits


def _image(images: Sequence[int], i: int) -> int:
    return images[i] if i < len(images) else 0


class MatrixMethod:
    summary: str
    most_degree: float = math.inf

    def __init__(self, f: PackedArithmetic) -> None:
        self.f, self.target = f, f.target

    def _cycles(self, operations: float, bits: int, depth: int = 0) -> float:
        """Returns the cycles of simple operations on values of that many bits.

        `depth` estimates the chain of operations, at the start and the end, that nothing overlaps.
        """
        cpu, parts = self.target.cpu, max(1, bits // self.target.widest.bits)
        return operations * parts / cpu.rates["alu"] + cpu.chain_cycles(depth)

    def _element(self, parts: Sequence[Value]) -> Reduced:
        """Puts words or 128-bit values together, lowest first."""
        k, values = parts[0].builder, list(parts)
        while values[0].type != self.f.kind:
            pairs = zip(values[::2], [*values[1::2], k.const(values[0].type, 0)], strict=False)
            values = [
                x.join(y) if x.type == V128 else x.resize(V128).shuffle([0, 2], 64, y.resize(V128))
                for x, y in pairs
            ]
        return values


class Tabled(MatrixMethod, ABC):
    """Works through a table, `unit` bits of the input at a time."""

    unit: int

    @property
    def most_bytes(self) -> int:
        """The size of the largest table."""
        return self.target.cpu.l1.size

    @property
    @abstractmethod
    def unit_bytes(self) -> int:
        """The table's size for one unit."""

    @abstractmethod
    def cycles(self, units: int) -> float: ...

    @abstractmethod
    def entries(self, images: Sequence[int]) -> bytes:
        """Returns the table for one unit."""

    @abstractmethod
    def apply(self, k: Builder, table: Pointer, a: Pointer, units: Index | int) -> Reduced: ...

    def table(self, name: str, images: Sequence[int], doc: str) -> Table:
        starts = range(0, len(images), self.unit)
        return Table(name, b"".join(self.entries(images[i : i + self.unit]) for i in starts), doc)


class WordRows(Tabled):
    summary = "each bit of the input becomes a mask for its row of the matrix"
    unit = 8

    @property
    def unit_bytes(self) -> int:
        return 8 * 8 * self.f.words

    def cycles(self, units: int) -> float:
        return self._cycles(units * 8 * (3 * self.f.words + 3), 64)

    def entries(self, images: Sequence[int]) -> bytes:
        return b"".join(_image(images, i).to_bytes(8 * self.f.words, "little") for i in range(8))

    def apply(self, k: Builder, table: Pointer, a: Pointer, units: Index | int) -> Reduced:
        words = self.f.words
        sums = Carried([k.const(W64, 0)] * words)
        for i in k.loop(k.index(units) * 8, sums):
            mask = -(((a + (i >> 3)).load(W64, 1) >> (i & 7).data()) & 1)
            row = (table + i * 8 * words).load_words(W64, words)
            sums.values = [s ^ (mask & word) for s, word in zip(sums.values, row, strict=True)]
        return self._element(sums.values)


class VectorRows(Tabled):
    """A mask holds a different input bit in each of several 32-bit lanes, so one serves many rows.

    The lanes then add to the wrong places of the output, in a pattern that does not depend on the
    bit: sum number `turn` holds in lane j what belongs in lane j ^ turn. That is undone at the end.
    """

    summary = "bits of the input become masks, several in a register, for the rows of the matrix"
    _STEPS = 16  # the lower half of a register takes bits 31 to 16 of each lane, the upper the rest

    def __init__(self, f: PackedArithmetic) -> None:
        super().__init__(f)
        self.chunks = ceil_div(f.degree, 128)
        self._registers = f.target.registers(V256)
        self._most_sums = self._registers - 6  # the others hold the bits, masks and rows
        self.turns = next(t for t in (4, 2, 1) if t == 1 or t * self.chunks <= self._most_sums)
        self.turns = min(self.turns, 1 << ((f.degree - 1) // 32).bit_length())
        self.unit = 32 * self.turns
        self.sums = self.turns * self.chunks

    @property
    def unit_bytes(self) -> int:
        return self._STEPS * self.sums * V256.size

    def cycles(self, units: int) -> float:
        spilled = 2 if self.sums > self._registers - 4 else 1
        return self._cycles(units * self._STEPS * (2 * self.sums * spilled + 2), 256, depth=16)

    def entries(self, images: Sequence[int]) -> bytes:
        rows = [_image(images, i).to_bytes(16 * self.chunks, "little") for i in range(self.unit)]
        return b"".join(
            rows[32 * (lane % self.turns) + top - step][at : at + 4]
            for step in range(self._STEPS)
            for chunk in range(self.chunks)
            for turn in range(self.turns)
            for top in (31, 15)
            for lane in range(4)
            for at in [16 * chunk + 4 * (lane ^ turn)]
        )

    def apply(self, k: Builder, table: Pointer, a: Pointer, units: Index | int) -> Reduced:
        row_bytes = self.sums * V256.size
        unrolled = 16 if self.sums <= 4 else 4 if self.sums <= self._most_sums else 1
        sums = Carried([k.const(V256, 0)] * self.sums)
        for unit in k.loop(units, sums):
            bits = (a + unit * (self.unit // 8)).load_splat(V256, min(self.unit // 8, self.f.size))
            state = Carried([bits.shl(k.const(V256, V128.repeat(16, 32) << 128), 32), *sums.values])
            start = table + unit * self.unit_bytes
            for at in k.loop(self.unit_bytes, state, stride=unrolled * row_bytes):
                bits, *totals = state.values
                for step in range(unrolled):
                    mask, bits = bits.sar(31, 32), bits.add(bits, 32)
                    row = (start + at + step * row_bytes).load_words(V256, self.sums)
                    totals = [s ^ (mask & part) for s, part in zip(totals, row, strict=True)]
                state.values = [bits, *totals]
            sums.values = state.values[1:]
        chunks = []
        for first in range(0, self.sums, self.turns):
            turned = enumerate(sums.values[first : first + self.turns])
            both = k.xor_all(s.shuffle([j ^ turn for j in range(8)], 32) for turn, s in turned)
            chunks.append(both.resize(V128) ^ both.high())
        return self._element(chunks)


def rows_method(f: PackedArithmetic) -> Tabled:
    """Returns the way to sum masked rows that suits the target."""
    return VectorRows(f) if f.target.widest.bits >= V256.bits else WordRows(f)


class ByteTables(Tabled):
    summary = "each byte of the input is an index into a table of its 256 images"
    unit = 8

    @property
    def most_bytes(self) -> int:
        return self.target.cpu.l2.size // 2

    @property
    def unit_bytes(self) -> int:
        return 256 * self.f.size

    def cycles(self, units: int) -> float:
        cpu, loads = self.target.cpu, 2 + self.f.size / self.target.widest.size
        return units * loads / cpu.rates["load"] + cpu.chain_cycles(10)

    def entries(self, images: Sequence[int]) -> bytes:
        sums = [0]
        for i in range(8):
            sums += [total ^ _image(images, i) for total in sums]
        return b"".join(total.to_bytes(self.f.size, "little") for total in sums)

    def apply(self, k: Builder, table: Pointer, a: Pointer, units: Index | int) -> Reduced:
        f = self.f
        total = Carried(f.zero(k))
        for i in k.loop(units, total):
            byte = k.declassify((a + i).load(W64, 1), "[tuning] asks for tables indexed by data")
            total.values = f.add(total.values, f.load(table + (i * 256 + byte) * f.size))
        return total.values


class Unrolled(MatrixMethod, ABC):
    """Straight-line code that follows the entries of the whole matrix."""

    @abstractmethod
    def cycles(self, images: Sequence[int]) -> float: ...

    @abstractmethod
    def apply(self, k: Builder, images: Sequence[int], a: Pointer) -> Reduced: ...


class Diagonals(Unrolled):
    summary = "a shift and a mask for each diagonal of the matrix that is not zero"
    most_degree = 128

    @staticmethod
    def _diagonals(images: Sequence[int]) -> dict[int, int]:
        """Returns, for each distance, the output bits that take the input bit so far below them."""
        masks: dict[int, int] = {}
        for i, image in enumerate(images):
            for j in ones(image):
                masks[j - i] = masks.get(j - i, 0) | (1 << j)
        return dict(sorted(masks.items()))

    def cycles(self, images: Sequence[int]) -> float:
        bits = self.f.shape.bits if self.target.widest.is_vector else 64
        starts = range(0, self.f.degree, bits)
        masks = self._diagonals(images).values()
        parts = sum(bool((mask >> at) & low_bits(bits)) for mask in masks for at in starts)
        return self._cycles(parts * (4 if self.f.words == 1 else 6), bits, depth=8)

    def apply(self, k: Builder, images: Sequence[int], a: Pointer) -> Reduced:
        f = self.f
        source, total = f.polynomial(f.load(a)), f.zero(k)
        for distance, mask in self._diagonals(images).items():
            masks = BitPolynomial.constant(k, f.shape, mask).values(f.degree)
            moved = (source << distance).values(f.degree)
            total = f.add(total, [x & m for x, m in zip(moved, masks, strict=True)])
        return total


class XorNetwork(Unrolled):
    summary = "each bit moves to a word of its own, and goes through a minimised XOR network"
    most_degree = 64

    def cycles(self, images: Sequence[int]) -> float:
        gates = sum(image.bit_count() for image in images) / 2
        return self._cycles(gates + 5 * len(images), 64, depth=12)

    def apply(self, k: Builder, images: Sequence[int], a: Pointer) -> Reduced:
        word, n = a.load(W64, self.f.size), len(images)
        outputs = apply_matrix(transpose(images, n), [word >> i for i in range(n)])
        return self._element([k.xor_all((bit & 1) << i for i, bit in enumerate(outputs))])
