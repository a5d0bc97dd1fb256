"""This is Berlekamp-Massey on one sequence.

The fast steps of `rows.py` need a cell for each term, so one term too many would add a word to
every step. They get as many terms as fill whole words. Each later step finds its discrepancy as an
inner product, and needs only the t + 1 cells of C.
"""

from ...algebra.integers import ceil_div
from ...fields.bitsliced import Bitsliced, Block
from ...fields.bitsliced.lanes import mask_lane, reverse
from ...ir import V128, W64, Builder, Index, Kernel, Pointer, Type, Value, word_type
from ...targets import Target
from ..counting import parity_masks
from .bytewise import ByteRows
from .rows import Rows, run_paired, run_separate
from .scalars import MaskScalars


def _one_up(word: Value, below: Value) -> Value:
    """Shifts the cells up by one. The highest cell of `below` comes in at the bottom."""
    count = word.type.bits // 64
    carries = word.shuffle([2 * count - 1, *range(count - 1)], 64, below) if count > 1 else below
    return (word << 1) ^ (carries >> 63)


class _LastTerms:
    """It runs the steps that take an inner product. Make it while A still holds the sequence."""

    def __init__(self, k: Builder, rows: Rows, t: int) -> None:
        sliced = rows.sliced
        word, count = sliced.kind, ceil_div(2 * t, sliced.width)
        self._k, self._rows, self._blocks = k, rows, t // rows.word.bits + 1
        self._stride = (count + 1) * word.size
        self._terms = k.scratch("terms", sliced.degree * self._stride)
        with k.step("the terms, from the last down"):
            for plane in k.loop(sliced.degree):
                terms = reverse(sliced.load_plane(rows.a + plane * word.size, count), 2 * t)
                (self._terms + plane * self._stride).store_words([*terms, k.const(word, 0)])

    def _discrepancy(self, later: Index) -> Block:
        """Returns the discrepancy of the term that has `later` terms after it."""
        k, rows, word = self._k, self._rows, self._rows.word
        total = k.scratch("total", rows.cells.size)
        total.store_words(rows.cells.zero(k))
        down, up = (bits.data().splat(word) for bits in (later & 7, 8 - (later & 7)))
        for i in k.loop(self._blocks):
            first = self._terms + (later >> 3) + i * word.size
            planes = (first + plane * self._stride for plane in range(rows.sliced.degree))
            window = [(at.load(word) >> down) | ((at + 1).load(word) << up) for at in planes]
            product = rows.cells.mul(rows.load(rows.a + i * rows.sliced.size), window)
            total.store_words(rows.cells.add(product, rows.cells.load(total)))
        return parity_masks(rows.cells.load(total))

    def run(self, scalars: MaskScalars, count: int) -> None:
        """Runs the steps, with A = C and T = B / x. The block before T must be zero."""
        k, rows, size = self._k, self._rows, self._rows.sliced.size
        for _, swap in scalars.steps(count, lambda n: self._discrepancy(count - 1 - n)):
            for i in k.loop(self._blocks):
                a, t = (row + (self._blocks - 1 - i) * size for row in (rows.a, rows.t))
                c, b = rows.load(a), list(map(_one_up, rows.load(t), rows.load(t + -size)))
                rows.store(a, scalars.combine(c, b))
                rows.store(t, [swap.select(*pair) for pair in zip(c, b, strict=True)])


class BerlekampMassey:
    """It takes a sequence of 2t terms, and expects a recurrence of length t."""

    def __init__(self, sliced: Bitsliced, target: Target, t: int) -> None:
        self.sliced, self.target, self.t = sliced, target, t
        self.term_blocks = ceil_div(2 * t, sliced.width)
        self.state_bytes = (self.term_blocks + 1) * sliced.size  # with the cell above the terms

    def kernels(self) -> dict[str, Kernel]:
        """Returns the kernel by each method that is possible, under its word in [tuning]."""
        kernels, half = {"separate": self.kernel(paired=False)}, self._row_word(paired=True)
        if half.is_vector and self.t < half.bits:  # both rows fit one register
            kernels["paired"] = self.kernel(paired=True)
        if self.target.has("affine", self.sliced.kind, 64):
            kernels["bytes"] = self.bytewise_kernel()
        return kernels

    def _row_word(self, paired: bool) -> Type:
        """Returns the narrowest vector with a cell for each term, or the widest word there is."""
        enough = max(V128.bits, 1 << (2 * self.t - 1).bit_length())
        room = self.target.at_most(self.target.widest.bits // 2) if paired else self.target.widest
        return word_type(min(enough, room.bits, self.sliced.width))

    def _start(self, method: str) -> tuple[Builder, Pointer, Pointer]:
        sliced, t = self.sliced, self.t
        k = Builder(
            "berlekamp_massey",
            f"the shortest recurrence of {2 * t} terms: its polynomial C, and in `verdict` all "
            f"ones if its length is {t}, else zero.",
            layout=f"{sliced.layout} `state` has term i in lane i and zeros after the last. If "
            f"the length is at most {t}, its first {t + 1} lanes end with a multiple of C.",
            method=method,
        )
        return k, k.inout("state", self.state_bytes), k.output("verdict", 8)

    def bytewise_kernel(self) -> Kernel:
        k, state, verdict = self._start(
            "Each step updates C and all later discrepancies at once. They are cut into bytes, so "
            "that a product is a few bit matrices."
        )
        rows = ByteRows(k, self.target, self.sliced, 2 * self.t)
        rows.start(state)
        slack = rows.run()
        rows.finish(state)
        verdict.store(slack.eq(0, mask_lane(slack.type)).resize(W64))
        return k.finish()

    def kernel(self, paired: bool) -> Kernel:
        sliced, t = self.sliced, self.t
        word = self._row_word(paired)
        later = 2 * t % word.bits if 2 * t > word.bits else 0
        k, state, verdict = self._start(
            f"{2 * t - later} steps update C and all their later discrepancies at once"
            + (", with their two products in one register." if paired else ".")
            + (f" The other {later} take an inner product." if later else "")
        )
        old = k.scratch("old", self.state_bytes)
        rows = Rows(sliced, word, state, old + sliced.size)
        last_terms = _LastTerms(k, rows, t) if later else None
        scalars = (run_paired if paired else run_separate)(k, rows, 2 * t - later)
        if last_terms:
            k.clear(old, sliced.size, sliced.kind)
            b = [mask.resize(word) for mask in scalars.b]
            scalars = MaskScalars(rows.cells, b, scalars.slack.resize(word))
            last_terms.run(scalars, later)
        verdict.store(scalars.slack.eq(0, mask_lane(word)).resize(W64))
        return k.finish()
