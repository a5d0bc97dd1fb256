"""Berlekamp-Massey on one sequence, with its terms in the lanes and no inversion.

The usual form needs an inner product for the discrepancy and then an update, one after the other.
Here the update also carries the discrepancies to come. With C the connection polynomial and S the
sequence, the state after N steps is

    A = ((C S mod x^2t) + x^2t C) / x^N,  with the lower terms dropped,

so cell 0 of A is the next discrepancy d, and after 2t steps A is C. A second row T is the same
for the polynomial B of the last change of length, whose discrepancy was b. A step is

    U = A / x;  A = b U + d T;  if d != 0 and 2L <= N: T = U, b = d;  clear cell 2t - 2 - N of T.

Starting from B = 0 rather than B = x is allowed, since any C of length N + 1 fits the first N + 1
terms. It keeps the degree of C at most N, so that 2t cells are enough.
"""

from collections.abc import Sequence

from ...ir import V128, V256, W64, Builder, Carried, Index, Kernel, Pointer, Table, Type, Value
from ..bitsliced import Bitsliced, Block
from ..bitsliced.lanes import reverse
from .code import Code
from .syndrome import sum_blocks


def _cell_word(code: Code) -> Type:
    word = code.sliced.word
    return V128 if word.is_vector and 2 * code.t <= V128.bits else word


def state_bytes(code: Code) -> int:
    """The sequence's blocks, and one more for the cell above them."""
    return (sum_blocks(code) + 1) * code.sliced.size


def can_pair(code: Code) -> bool:
    """Whether both products of a step fit one register."""
    return _cell_word(code) == V128 and code.widest == V256


def _shifted(word: Value, above: Value | None) -> Value:
    """One cell down, with the lowest cell of `above` coming in at the top."""
    count = word.type.bits // 64
    if count == 1:
        return word >> 1 if above is None else word >> 1 ^ above << 63
    picks = [*range(1, count), -1 if above is None else count]
    return word >> 1 ^ word.shuffle(picks, 64, above) << 63


def _hole_table(size: int) -> Table:
    """Eight strings of ones with one hole each, in the middle. An offset puts it anywhere."""
    strings = (b"\xff" * size + bytes([255 ^ 1 << bit]) + b"\xff" * size for bit in range(8))
    return Table("holes", b"".join(strings), "Ones with a hole at each bit of a middle byte.")


def _combine(cells: Bitsliced, paired: bool, b: Block, u: Block, d: Block, t: Block) -> Block:
    """b u + d t."""
    if not paired:
        return cells.dot([(u, b), (t, d)])

    def joined(low: Sequence[Value], high: Sequence[Value]) -> Block:
        return [x.join(y) for x, y in zip(low, high, strict=True)]

    return [both.resize(V128) ^ both.high() for both in cells.mul(joined(u, t), joined(b, d))]


def berlekamp_massey_kernel(code: Code, paired: bool) -> Kernel:
    t, m, count = code.t, code.m, sum_blocks(code)
    word, stride, size = _cell_word(code), code.sliced.word.size, code.sliced.size
    cells, lane = Bitsliced(code.field, word), 32 if word.is_vector else 64
    k = Builder(
        "berlekamp_massey",
        f"the shortest recurrence of {2 * t} terms: its polynomial C, and in `verdict` all ones if "
        f"its length is {t}, else zero.",
        layout=f"{code.sliced.layout} `state` has term i in lane i and zeros after the last; it "
        "ends with the coefficients of a multiple of C there.",
        method="Each step updates C and all later discrepancies at once"
        + (", with its two products in the halves of one register." if paired else "."),
    )
    state, verdict = k.inout("state", state_bytes(code)), k.output("verdict", 8)
    old, scalars = k.scratch("old", count * size), k.scratch("scalars", 2 * cells.size)
    b_at, d_at, span = scalars, scalars + cells.size, count * word.size
    holes = k.table(_hole_table(span))

    def planes(at: Pointer) -> list[Pointer]:
        return [at + i * stride for i in range(m)]

    with k.step("C = 1, B = 0, b = 1"):
        k.clear(old, count * size, code.sliced.word)
        k.clear(state + count * size, size, code.sliced.word)
        block, cell = divmod(2 * t, word.bits)
        top = state + block * size
        top.store(top.load(word) ^ 1 << cell)
        b_at.store_words(cells.constant(k, 1))

    def update(i: Index, hole: Pointer, swap: Value, d: Block) -> None:
        row, other = planes(state + i * size), planes(old + i * size)
        u = [
            _shifted(at.load(word), (at + size).load(word) if count > 1 or plane == 0 else None)
            for plane, at in enumerate(row)
        ]
        before = [at.load(word) for at in other]
        after = _combine(cells, paired, cells.load(b_at), u, d, before)
        mask = (hole + i * word.size).load(word)
        for plane in reversed(range(m)):
            row[plane].store(after[plane])
        for plane in range(m):
            other[plane].store(swap.select(u[plane], before[plane]) & mask)

    slack = Carried([k.const(word, 0)])  # N - 2L in every lane
    for n in k.loop(2 * t, slack):
        with k.step("the discrepancy, in every lane"):
            lowest = (at.load_splat(word, lane // 8) for at in planes(state))
            d_at.store_words(d := [x.shl(lane - 1, lane).sar(lane - 1, lane) for x in lowest])
            (excess,) = slack.values
            swap = cells.nonzero(d).without(excess.sar(lane - 1, lane))
            slack.values = [swap.select(~excess, excess.add(1, lane))]
        cell_plus_8 = 2 * t + 6 - n
        hole = holes + (cell_plus_8 & 7) * (2 * span + 1) + (span + 1 - (cell_plus_8 >> 3))
        for i in k.loop(count):
            update(i, hole, swap, d if count == 1 else cells.load(d_at))
        with k.step("b = d if the length changed"):
            (state + count * size).store(k.const(word, 0))
            pairs = zip(d if count == 1 else cells.load(d_at), cells.load(b_at), strict=True)
            b_at.store_words([swap.select(new, kept) for new, kept in pairs])
    verdict.store(slack.values[0].eq(0, lane).resize(W64))
    return k.finish()


def locator_kernel(code: Code) -> Kernel:
    fft, t = code.fft, code.t
    k = Builder(
        "locator",
        f"sigma = x^{t} C(1/x), in the order that the FFT takes.",
        layout=code.sliced.layout,
    )
    sigma, c = k.output("sigma", fft.coefficient_bytes), k.input("c", state_bytes(code))
    for to, source in fft.planes(k, sigma, c):
        words = fft.load_plane(source, t // code.sliced.lanes + 1)
        fft.store_plane(to, fft.to_layout(reverse(words, t + 1)))
    return k.finish()
