"""Berlekamp-Massey on one sequence.

The fast steps of `rows.py` need a cell for each term, so one term too many would add a word to
every step. They get as many terms as fill whole words. Each later step finds its discrepancy as an
inner product, and needs only the t + 1 cells of C.
"""

from ....fields.bitsliced import Block
from ....fields.bitsliced.lanes import reverse
from ....ir import V128, V256, W64, Builder, Index, Kernel, Value
from ....kernels.counting import parity_masks
from .code import Code
from .multipliers import Plain, lane_of
from .rows import PAIRED_CELLS, Rows, run_paired, run_separate
from .syndrome import sum_blocks


def state_bytes(code: Code) -> int:
    """The sequence's blocks, and one more for the cell above them."""
    return (sum_blocks(code) + 1) * code.sliced.size


def can_pair(code: Code) -> bool:
    """Whether both rows fit one register."""
    return code.widest == V256 and code.t < PAIRED_CELLS


def _one_up(word: Value, below: Value) -> Value:
    """The highest cell of `below` comes in at the bottom."""
    count = word.type.bits // 64
    carries = word.shuffle([2 * count - 1, *range(count - 1)], 64, below) if count > 1 else below
    return (word << 1) ^ (carries >> 63)


class _LastTerms:
    """It must be made while A still holds the sequence."""

    def __init__(self, k: Builder, code: Code, rows: Rows) -> None:
        word, count = code.sliced.word, sum_blocks(code)
        self._k, self._rows, self._blocks = k, rows, code.t // rows.word.bits + 1
        self._stride = (count + 1) * word.size
        self._terms = k.scratch("terms", code.m * self._stride)
        with k.step("the terms, from the last down"):
            for plane in k.loop(code.m):
                terms = reverse(code.fft.load_plane(rows.a + plane * word.size, count), 2 * code.t)
                (self._terms + plane * self._stride).store_words([*terms, k.const(word, 0)])

    def _discrepancy(self, later: Index) -> Block:
        """For the term that has so many after it."""
        k, rows, word = self._k, self._rows, self._rows.word
        total = k.scratch("total", rows.cells.size)
        total.store_words(rows.cells.constant(k, 0))
        down, up = (bits.data() for bits in (later & 7, 8 - (later & 7)))
        if word.is_vector:
            down, up = down.splat(word), up.splat(word)
        for i in k.loop(self._blocks):
            first = self._terms + (later >> 3) + i * word.size
            planes = (first + plane * self._stride for plane in range(rows.sliced.degree))
            window = [(at.load(word) >> down) | ((at + 1).load(word) << up) for at in planes]
            product = rows.cells.mul(rows.load(rows.a + i * rows.sliced.size), window)
            total.store_words(rows.cells.add(product, rows.cells.load(total)))
        return parity_masks(rows.cells.load(total))

    def run(self, scalars: Plain, count: int) -> None:
        """A is C, and T is B over x. The block before T must be zero."""
        k, rows, size = self._k, self._rows, self._rows.sliced.size
        for _, swap in scalars.steps(count, lambda n: self._discrepancy(count - 1 - n)):
            for i in k.loop(self._blocks):
                a, t = (row + (self._blocks - 1 - i) * size for row in (rows.a, rows.t))
                c, b = rows.load(a), list(map(_one_up, rows.load(t), rows.load(t + -size)))
                rows.store(a, scalars.combine(c, b))
                rows.store(t, [swap.select(*pair) for pair in zip(c, b, strict=True)])


def berlekamp_massey_kernel(code: Code, paired: bool) -> Kernel:
    sliced, t = code.sliced, code.t
    word = V128 if paired or (sliced.word.is_vector and 2 * t <= V128.bits) else sliced.word
    later = 2 * t % word.bits if 2 * t > word.bits else 0
    k = Builder(
        "berlekamp_massey",
        f"the shortest recurrence of {2 * t} terms: its polynomial C, and in `verdict` all ones if "
        f"its length is {t}, else zero.",
        layout=f"{sliced.layout} `state` has term i in lane i and zeros after the last. If the "
        f"length is at most {t}, its first {t + 1} lanes end with a multiple of C.",
        method=f"{2 * t - later} steps update C and all their later discrepancies at once"
        + (", with their two products in one register." if paired else ".")
        + (f" The other {later} take an inner product." if later else ""),
    )
    state, verdict = k.inout("state", state_bytes(code)), k.output("verdict", 8)
    old = k.scratch("old", state_bytes(code))
    rows = Rows(sliced, word, state, old + sliced.size)
    last_terms = _LastTerms(k, code, rows) if later else None
    scalars = (run_paired if paired else run_separate)(k, rows, 2 * t - later)
    if last_terms:
        k.clear(old, sliced.size, sliced.word)
        b = [mask.resize(word) for mask in scalars.b]
        scalars = Plain(rows.cells, b, scalars.slack.resize(word))
        last_terms.run(scalars, later)
    verdict.store(scalars.slack.eq(0, lane_of(word)).resize(W64))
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
