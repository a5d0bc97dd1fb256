"""Berlekamp-Massey bitsliced across ciphertexts: each lane follows its own syndrome.

One ciphertext already fills the lanes in an FFT, whose values then fit the cache. So the data is
turned round between the two.
"""

from functools import cache

from ....algorithms.recurrences import Recurrences
from ....fields.bitsliced import Bitsliced
from ....fields.bitsliced.lanes import exchange
from ....ir import W64, Builder, Kernel, Table
from .code import Code
from .syndrome import sum_blocks

_STAGES_A_PASS = 3  # eight words and their masks stay in registers


def squares_bytes(code: Code) -> int:
    """Room for the sums, and later for the locators."""
    squares = max(sum_blocks(code), code.fft.shape.coefficient_blocks)
    return squares * code.sliced.lanes * code.sliced.size


def work_bytes(code: Code) -> int:
    return _recurrences(code).state_bytes


def _recurrences(code: Code) -> Recurrences:
    return Recurrences(code.sliced, 2 * code.t, code.t)


@cache
def turn_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "turn_square",
        f"in {sliced.lanes} blocks, element j of block i trades places with element i of block j.",
        layout=sliced.layout,
    )
    blocks, word = k.inout("blocks", sliced.lanes * sliced.size), sliced.word
    for first in range(0, sliced.lane_bits, _STAGES_A_PASS):
        stages = min(_STAGES_A_PASS, sliced.lane_bits - first)
        distance = sliced.size << first
        for group in k.loop(sliced.lanes * sliced.size, stride=distance << stages):
            for at in k.loop(distance, stride=word.size):
                places = [blocks + group + at + i * distance for i in range(1 << stages)]
                words = [place.load(word) for place in places]
                for stage in range(stages):
                    for i in range(len(words)):
                        if not (i >> stage) & 1:
                            j = i | (1 << stage)
                            words[i], words[j] = exchange(words[i], words[j], first + stage)
                for place, value in zip(places, words, strict=True):
                    place.store(value)
    return k.finish()


def batch_kernel(code: Code) -> Kernel:
    sliced, shape, t = code.sliced, code.fft.shape, code.t
    size, square = sliced.size, sliced.lanes * sliced.size
    k = Builder(
        "batch_berlekamp_massey",
        f"the locators of {sliced.lanes} syndromes, and a verdict for each: is its length {t}?",
        layout=f"{sliced.layout} Block j of `batch` has sum j of ciphertext i in lane i. Block j "
        f"of that ciphertext's locator ends as block {sliced.lanes} j + i.",
    )
    batch, verdicts = k.inout("batch", squares_bytes(code)), k.output("verdicts", 8 * sliced.lanes)
    c, good = k.output("work", work_bytes(code)), k.scratch("good", sliced.word.size)
    good.store(_recurrences(code).solve(k, c, batch))
    with k.step("sigma = x^t C(1/x), in the order that the FFT takes"):
        k.clear(batch, shape.coefficient_blocks * square, sliced.word)
        places = b"".join(shape.place_of[t - i].to_bytes(2, "little") for i in range(t + 1))
        table = k.table(Table("locator_places", places, "Where the FFT takes each term of C."))
        for i in k.loop(t + 1):
            (batch + (table + 2 * i).load_index(2) * size).store_words(sliced.load(c + i * size))
    for at in k.loop(shape.coefficient_blocks * square, stride=square):
        k.call(turn_kernel(sliced), batch + at)
    for i in k.loop(sliced.lanes):
        (verdicts + 8 * i).store(-(((good + (i >> 3)).load(W64, 1) >> (i & 7).data()) & 1))
    return k.finish()
