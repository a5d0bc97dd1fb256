"""Berlekamp-Massey with the terms of one sequence in the lanes, and no inversion.

The usual form needs an inner product for the discrepancy and then an update, one after the other.
Here the update also carries the discrepancies to come. With C the connection polynomial and S the
first P terms, the state after N steps is

    A = ((C S mod x^P) + x^P C) / x^N,  with the lower terms dropped,

so cell 0 of A is the next discrepancy d, and after P steps A is C. A second row T is the same
for the polynomial B of the last change of length, whose discrepancy was b. A step is

    U = A / x;  A = b U + d T;  if d != 0 and 2L <= N: T = U, b = d;  clear cell P - 2 - N of T.

Starting from B = 0 rather than B = x is allowed, since any C of length N + 1 fits the first N + 1
terms. It keeps the degree of C at most N, so that P cells are enough.
"""

from dataclasses import dataclass

from ....algebra.integers import ceil_div
from ....fields.bitsliced import Bitsliced, Block
from ....ir import V128, V256, W64, Builder, Index, Pointer, Table, Type, Value
from .multipliers import Packed, Plain, interleaved, lane_of

PAIRED_CELLS = V256.bits // 2


@dataclass(frozen=True)
class Rows:
    """A and T, as blocks of `sliced`. The work is done on words of `word`, which may be less."""

    sliced: Bitsliced
    word: Type
    a: Pointer
    t: Pointer

    @property
    def cells(self) -> Bitsliced:
        return Bitsliced(self.sliced.field, self.word)

    def planes(self, block: Pointer) -> list[Pointer]:
        return [block + at for at in range(0, self.sliced.size, self.sliced.word.size)]

    def load(self, block: Pointer) -> Block:
        return [plane.load(self.word) for plane in self.planes(block)]

    def store(self, block: Pointer, words: Block) -> None:
        for plane, word in zip(self.planes(block), words, strict=True):
            plane.store(word)


def lowest_cell(plane: Pointer, word: Type) -> Value:
    """As a mask."""
    lane = lane_of(word)
    return plane.load_splat(word, lane // 8).shl(lane - 1, lane).sar(lane - 1, lane)


def _one_down(word: Value, above: Value | None) -> Value:
    """The lowest cell of `above` comes in at the top."""
    count = word.type.bits // 64
    if count == 1:
        return word >> 1 if above is None else (word >> 1) ^ (above << 63)
    if above is None and count > 2:  # a rotation and a mask beat a shuffle that brings in zeros
        carries = word.shuffle([*range(1, count), 0], 64) & (word.type.ones >> 64)
    else:
        carries = word.shuffle([*range(1, count), -1 if above is None else count], 64, above)
    return (word >> 1) ^ (carries << 63)


def _hole(k: Builder, span: int, place: Index) -> Pointer:
    """`span` bytes of ones with a zero at bit `place`, which may be up to 8 bytes before them."""
    ones = b"\xff" * (span + 8)
    data = ones + b"".join(bytes([255 ^ (1 << bit)]) + ones for bit in range(8))
    table = k.table(Table("holes", data, "Ones, with a hole at each bit of a byte in turn."))
    place += 64
    return table + Index.of(((place & 7) * (len(ones) + 1) + len(ones) + 8 - (place >> 3)).value())


def run_separate(k: Builder, rows: Rows, terms: int) -> Plain | Packed:
    """Each row in its own words. A must be zero from `terms` to the end of that word."""
    word, size, count = rows.word, rows.sliced.size, ceil_div(terms, rows.word.bits)
    with k.step("C = 1, B = 0, b = 1"):
        k.clear(rows.t, count * size, rows.sliced.word)
        k.clear(rows.a + count * size, size, rows.sliced.word)
        block, cell = divmod(terms, word.bits)
        top = rows.a + block * size
        top.store(top.load(word) ^ (1 << cell))
        scalars = (
            Packed(k, rows.cells, paired=False)
            if word == V256
            else Plain(rows.cells, rows.cells.constant(k, 1), k.const(word, 0))
        )
    for n, swap in scalars.steps(
        terms, lambda _: [lowest_cell(p, word) for p in rows.planes(rows.a)]
    ):
        hole = _hole(k, count * word.size, terms - 2 - n)
        for i in k.loop(count):
            a, t = rows.a + i * size, rows.t + i * size
            u = [
                _one_down(at.load(word), (at + size).load(word) if count > 1 or not plane else None)
                for plane, at in enumerate(rows.planes(a))
            ]
            before, keep = rows.load(t), (hole + i * word.size).load(word)
            rows.store(a, scalars.combine(u, before))
            rows.store(t, [swap.select(*pair) & keep for pair in zip(u, before, strict=True)])
        (rows.a + count * size).store(k.const(word, 0))
    return scalars


def run_paired(k: Builder, rows: Rows, terms: int) -> Packed:
    """Each 64 bits hold 32 cells of A and then the same of T, so that one product serves both."""
    m, stride = rows.sliced.degree, 2 * V256.size
    both = k.scratch("both", m * stride)
    planes, top = [both + i * stride for i in range(m)], both + terms // 32 * 8
    with k.step("C = 1, B = 0, b = 1"):
        for plane, source in zip(planes, rows.planes(rows.a), strict=True):
            spread = source.load(V128).resize(V256).shuffle([0, -1, 1, -1, 2, -1, 3, -1], 32)
            plane.store_words([spread, k.const(V256, 0)])
        top.store(top.load(W64) ^ (1 << (terms % 32)))
    scalars = Packed(k, Bitsliced(rows.sliced.field, V256), paired=True)
    for n, swap in scalars.steps(terms, lambda _: [lowest_cell(at, V256) for at in planes]):
        cell = terms + 30 - n  # 32 too high, so that it is never negative
        keep = _hole(k, V256.size, 2 * cell - (cell & 31) - 32).load(V256)
        words = [(plane.load(V256), (plane + 8).load(V256)) for plane in planes]
        before = [interleaved(x.shr(1, 32) ^ above.shl(31, 32), x) for x, above in words]
        distance = swap & V256.repeat(32, 64)
        for plane, old, halves in zip(planes, before, scalars.combine(before), strict=True):
            plane.store(interleaved(halves ^ (halves >> 32), (old << distance) & keep))
        (both + V256.size).store(k.const(V256, 0))
    with k.step("part the rows"):
        parted = [plane.load(V256).shuffle([0, 2, 4, 6, 1, 3, 5, 7], 32) for plane in planes]
        rows.store(rows.a, [word.resize(V128) for word in parted])
        rows.store(rows.t, [word.high() for word in parted])
    return scalars
