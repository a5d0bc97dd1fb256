"""A batch runs Berlekamp-Massey across ciphertexts: each lane follows its own syndrome.

One ciphertext already fills the lanes in an FFT, whose values then fit the cache. So the data is
turned round between the two.
"""

from ....algorithms.recurrences import BatchBerlekampMassey
from ....fields.bitsliced.slicing import turn_kernel
from ....ir import W64, Builder, Kernel, Table
from .code import McElieceCode


def squares_bytes(code: McElieceCode) -> int:
    """Returns the room for the sums, which later holds the locators."""
    squares = max(code.solver.term_blocks, code.fft.shape.coefficient_blocks)
    return squares * code.sliced.width * code.sliced.size


def work_bytes(code: McElieceCode) -> int:
    return _recurrences(code).state_bytes


def _recurrences(code: McElieceCode) -> BatchBerlekampMassey:
    return BatchBerlekampMassey(code.sliced, 2 * code.t, code.t)


def batch_kernel(code: McElieceCode) -> Kernel:
    sliced, shape, t = code.sliced, code.fft.shape, code.t
    size, square = sliced.size, sliced.width * sliced.size
    k = Builder(
        "batch_berlekamp_massey",
        f"the locators of {sliced.width} syndromes, and a verdict for each: is its length {t}?",
        layout=f"{sliced.layout} Block j of `batch` has sum j of ciphertext i in lane i. Block j "
        f"of that ciphertext's locator ends as block {sliced.width} j + i.",
    )
    batch, verdicts = k.inout("batch", squares_bytes(code)), k.output("verdicts", 8 * sliced.width)
    c, good = k.output("work", work_bytes(code)), k.scratch("good", sliced.kind.size)
    good.store(_recurrences(code).solve(k, c, batch))
    with k.step("sigma = x^t C(1/x), in the order that the FFT takes"):
        k.clear(batch, shape.coefficient_blocks * square, sliced.kind)
        places = [shape.place_of[t - i] for i in range(t + 1)]
        doc = "Where the FFT takes each term of C."
        table = k.table(Table.of_numbers("locator_places", places, 2, doc))
        for i in k.loop(t + 1):
            (batch + (table + 2 * i).load_index(2) * size).store_words(sliced.load(c + i * size))
    for at in k.loop(shape.coefficient_blocks * square, stride=square):
        k.call(turn_kernel(sliced, code.target), batch + at)
    for i in k.loop(sliced.width):
        (verdicts + 8 * i).store(-(((good + (i >> 3)).load(W64, 1) >> (i & 7).data()) & 1))
    return k.finish()
