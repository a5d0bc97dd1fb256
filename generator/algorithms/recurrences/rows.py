"""These steps of Berlekamp-Massey have one sequence in the lanes, and need no inversion.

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

from ...algebra.integers import ceil_div
from ...fields.bitsliced import Bitsliced, Block
from ...fields.bitsliced.lanes import lowest_bit_mask
from ...ir import W64, Builder, Index, Pointer, Table, Type, Value, word_type
from .scalars import MaskScalars, PreparedScalars, interleaved

_PREPARED_FROM_BITS = 256  # A narrower word holds too few masks to make prepared scalars pay.


@dataclass(frozen=True)
class Rows:
    """A and T are blocks of `sliced`. The steps work on their low `word`, which may be narrower."""

    sliced: Bitsliced
    word: Type
    a: Pointer
    t: Pointer

    @property
    def cells(self) -> Bitsliced:
        return Bitsliced(self.sliced.algebra, self.word)

    def planes(self, block: Pointer) -> list[Pointer]:
        return [block + at for at in range(0, self.sliced.size, self.sliced.kind.size)]

    def load(self, block: Pointer) -> Block:
        return [plane.load(self.word) for plane in self.planes(block)]

    def store(self, block: Pointer, words: Block) -> None:
        for plane, word in zip(self.planes(block), words, strict=True):
            plane.store(word)


def _one_down(word: Value, above: Value | None) -> Value:
    """Shifts the cells down by one. The lowest cell of `above` comes in at the top."""
    count = word.type.bits // 64
    if count == 1:
        return word >> 1 if above is None else (word >> 1) ^ (above << 63)
    if above is None and count > 2:  # a rotation and a mask beat a shuffle that brings in zeros
        carries = word.shuffle([*range(1, count), 0], 64) & (word.type.ones >> 64)
    else:
        carries = word.shuffle([*range(1, count), -1 if above is None else count], 64, above)
    return (word >> 1) ^ (carries << 63)


def _hole(k: Builder, span: int, place: Index) -> Pointer:
    """Points at `span` bytes of ones with a zero at bit `place`, which may be as low as -64."""
    ones = b"\xff" * (span + 8)
    data = ones + b"".join(bytes([255 ^ (1 << bit)]) + ones for bit in range(8))
    table = k.table(Table("holes", data, "Ones, with a hole at each bit of a byte in turn."))
    place += 64
    return table + Index.of(((place & 7) * (len(ones) + 1) + len(ones) + 8 - (place >> 3)).value())


def run_separate(k: Builder, rows: Rows, terms: int) -> MaskScalars | PreparedScalars:
    """Runs with each row in its own words. A must be zero from `terms` to that word's end."""
    word, size, count = rows.word, rows.sliced.size, ceil_div(terms, rows.word.bits)
    with k.step("C = 1, B = 0, b = 1"):
        k.clear(rows.t, count * size, rows.sliced.kind)
        k.clear(rows.a + count * size, size, rows.sliced.kind)
        block, cell = divmod(terms, word.bits)
        top = rows.a + block * size
        top.store(top.load(word) ^ (1 << cell))
        scalars = (
            PreparedScalars(k, rows.cells, paired=False)
            if word.bits >= _PREPARED_FROM_BITS
            else MaskScalars(rows.cells, rows.cells.constant(k, 1), k.const(word, 0))
        )
    planes = rows.planes(rows.a)
    for n, swap in scalars.steps(terms, lambda _: [lowest_bit_mask(at, word) for at in planes]):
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


def run_paired(k: Builder, rows: Rows, terms: int) -> PreparedScalars:
    """Runs with 32 cells of A, then of T, in each 64 bits, so that one product serves both."""
    word = word_type(2 * rows.word.bits)
    m, stride, lanes = rows.sliced.degree, 2 * word.size, range(word.bits // 32)
    both = k.scratch("both", m * stride)
    planes, top = [both + i * stride for i in range(m)], both + terms // 32 * 8
    with k.step("C = 1, B = 0, b = 1"):
        picks = [-1 if lane % 2 else lane // 2 for lane in lanes]
        for plane, source in zip(planes, rows.planes(rows.a), strict=True):
            spread = source.load(rows.word).resize(word).shuffle(picks, 32)
            plane.store_words([spread, k.const(word, 0)])
        top.store(top.load(W64) ^ (1 << (terms % 32)))
    scalars = PreparedScalars(k, Bitsliced(rows.sliced.algebra, word), paired=True)
    for n, swap in scalars.steps(terms, lambda _: [lowest_bit_mask(at, word) for at in planes]):
        cell = terms + 30 - n  # 32 too high, so that it is never negative
        keep = _hole(k, word.size, 2 * cell - (cell & 31) - 32).load(word)
        words = [(plane.load(word), (plane + 8).load(word)) for plane in planes]
        before = [interleaved(x.shr(1, 32) ^ above.shl(31, 32), x) for x, above in words]
        distance = swap & word.repeat(32, 64)
        for plane, old, halves in zip(planes, before, scalars.combine(before), strict=True):
            plane.store(interleaved(halves ^ (halves >> 32), (old << distance) & keep))
        (both + word.size).store(k.const(word, 0))
    with k.step("part the rows"):
        parted = [plane.load(word).shuffle([*lanes[::2], *lanes[1::2]], 32) for plane in planes]
        rows.store(rows.a, [each.resize(rows.word) for each in parted])
        rows.store(rows.t, [each.high() for each in parted])
    return scalars
