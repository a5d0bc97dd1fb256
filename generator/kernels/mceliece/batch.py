"""Berlekamp-Massey bitsliced across ciphertexts: each lane follows its own syndrome.

One ciphertext already fills the lanes in the FFTs, whose values then fit the cache, so only this
step turns the data round. Here a division costs little, and halves the products of each update.
"""

from functools import cache

from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Table, Value
from ..bitsliced import Bitsliced
from ..bitsliced.lanes import exchange
from .code import Code
from .syndrome import sum_blocks

_STAGES_A_PASS = 3  # eight words and their masks stay in registers


def batch_bytes(code: Code) -> int:
    """The squares of sums, later of locators; then C, and the track along which B slides."""
    return (_squares(code) * code.sliced.lanes + 4 * code.t + 3) * code.sliced.size


def _squares(code: Code) -> int:
    return max(sum_blocks(code), code.fft.shape.coefficient_blocks)


@cache
def _turn_kernel(sliced: Bitsliced) -> Kernel:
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
                        if not i >> stage & 1:
                            j = i | 1 << stage
                            words[i], words[j] = exchange(words[i], words[j], first + stage)
                for place, value in zip(places, words, strict=True):
                    place.store(value)
    return k.finish()


@cache
def _discrepancy_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "batch_discrepancy",
        "d = the sum of c[i] * s[last - i] for i < count.",
        layout=sliced.layout,
    )
    d, c, s = k.output("d", sliced.size), k.input("c", None), k.input("s", None)
    last, count = k.count("last"), k.count("count")
    d.store_words(sliced.constant(k, 0))
    for at in k.loop(count * sliced.size, stride=sliced.size):
        product = sliced.mul(sliced.load(c + at), sliced.load(s + (last * sliced.size - at)))
        d.store_words(sliced.add(product, sliced.load(d)))
    return k.finish()


@cache
def _update_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "batch_update",
        "c[i] += factor * b[i], and b[i] = the old c[i] in the lanes of `swap`, for i < count.",
        layout=sliced.layout,
    )
    c, b = k.inout("c", None), k.inout("b", None)
    factor, swap = k.input("factor", sliced.size), k.input("swap", sliced.word.size)
    for at in k.loop(k.count("count") * sliced.size, stride=sliced.size):
        old_b = sliced.load(b + at)
        product = sliced.mul(old_b, sliced.load(factor))
        for i, (term, word) in enumerate(zip(product, old_b, strict=True)):
            offset = at + i * sliced.word.size
            old_c = (c + offset).load(sliced.word)
            (c + offset).store(old_c ^ term)
            (b + offset).store(word ^ (word ^ old_c) & swap.load(sliced.word))
    return k.finish()


def _least(a: Index, b: int) -> Index:
    excess = a - b
    return (excess & Index.of(excess.value().sar(63))) + b


def _next_slack(slack: list[Value], swap: Value) -> list[Value]:
    """N - 2L, a word for each binary digit: complemented where the length changes, else plus 1."""
    digits, carry = [], swap.builder.const(swap.type, -1)
    for digit in slack:
        digits.append(digit ^ (carry | swap))
        carry &= digit
    return digits


def _solve(k: Builder, code: Code, sums: Pointer, c: Pointer) -> Value:
    """Leaves C at `c`, and gives the lanes whose length is t. Terms above degree t are cut off."""
    sliced, t = code.sliced, code.t
    size, word = sliced.size, sliced.word
    d, inverse, last_inverse = (k.scratch(name, size) for name in ("d", "inverse", "last_inverse"))
    swap_at, track = k.scratch("swap", word.size), c + (t + 1) * size
    with k.step("C = 1, B = x, b = 1"):
        k.clear(c, (4 * t + 3) * size, word)
        for one in (c, track + (2 * t + 1) * size, last_inverse):
            one.store_words(sliced.constant(k, 1))
    slack = Carried([k.const(word, 0)] * ((2 * t).bit_length() + 1))
    for n in k.loop(2 * t, slack):
        k.call(_discrepancy_kernel(sliced), d, c, sums, n, _least(n, t) + 1)
        with k.step("does the length change?"):
            swap_at.store(swap := sliced.nonzero(sliced.load(d)).without(slack.values[-1]))
            slack.values = _next_slack(slack.values, swap)
        k.call(sliced.inv_kernel, inverse, d)
        k.call(sliced.mul_kernel, d, d, last_inverse, 1)
        pairs = zip(sliced.load(last_inverse), sliced.load(inverse), strict=True)
        last_inverse.store_words([old ^ (old ^ new) & swap for old, new in pairs])
        b = track + (2 * t - n) * size  # one block back is B times x
        k.call(_update_kernel(sliced), c, b, d, swap_at, _least(n + 1, t) + 1)
    return ~sliced.nonzero(slack.values)


def batch_kernel(code: Code) -> Kernel:
    sliced, shape, t = code.sliced, code.fft.shape, code.t
    size, square = sliced.size, sliced.lanes * sliced.size
    k = Builder(
        "batch_berlekamp_massey",
        f"the locators of {sliced.lanes} syndromes, and a verdict for each: is its length {t}?",
        layout=f"{sliced.layout} Block j of ciphertext i's sums, and then of its locator, is "
        f"block {sliced.lanes} j + i of `batch`.",
    )
    batch, verdicts = k.inout("batch", batch_bytes(code)), k.output("verdicts", 8 * sliced.lanes)
    c, good = batch + _squares(code) * square, k.scratch("good", sliced.word.size)
    for at in k.loop(sum_blocks(code) * square, stride=square):
        k.call(_turn_kernel(sliced), batch + at)
    good.store(_solve(k, code, batch, c))
    with k.step("sigma = x^t C(1/x), in the order that the FFT takes"):
        k.clear(batch, shape.coefficient_blocks * square, sliced.word)
        places = b"".join(shape.place_of[t - i].to_bytes(2, "little") for i in range(t + 1))
        table = k.table(Table("locator_places", places, "Where the FFT takes each term of C."))
        for i in k.loop(t + 1):
            (batch + (table + 2 * i).load_index(2) * size).store_words(sliced.load(c + i * size))
    for at in k.loop(shape.coefficient_blocks * square, stride=square):
        k.call(_turn_kernel(sliced), batch + at)
    for i in k.loop(sliced.lanes):
        (verdicts + 8 * i).store(-((good + (i >> 3)).load(W64, 1) >> (i & 7).data() & 1))
    return k.finish()
