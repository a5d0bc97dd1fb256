"""The Benes network on a string of q bits, with the control bits as the secret key stores them.

Layer s pairs the places that differ in digit s, and lists the pairs in rising order. So once that
digit chooses between two words and the others are in order in the lanes, a word of control bits
fits as it is. One exchange leads from each layer's layout to the next one's.
"""

from collections.abc import Sequence

from ....fields.bitsliced.lanes import exchange
from ....ir import Builder, Index, Kernel, Pointer, Value
from .code import Code

Pair = tuple[Value, Value]
_INTERLEAVED = 4  # pairs of words that go through together, to hide each one's latency


def _switch(pair: Pair, control: Pointer) -> Pair:
    a, b = pair
    difference = (a ^ b) & control.load(a.type)
    return a ^ difference, b ^ difference


def benes_kernel(code: Code) -> Kernel:
    word, lane_bits, m = code.sliced.word, code.sliced.lane_bits, code.m
    size, pairs = word.size, code.blocks // 2
    k = Builder(
        "benes",
        f"permutes {code.q} bits by {2 * m - 1} layers of switches.",
        layout=f"Layer i's {code.q // 16} bytes start at control + first + i * step; a negative "
        "step runs the layers from last to first, which is the inverse.",
    )
    bits, control = k.inout("bits", code.q // 8), k.input("control", (2 * m - 1) * code.q // 16)
    first, step = k.count("first"), k.count("step")
    together = min(_INTERLEAVED if word.is_vector else 2, pairs)

    def layer(number: Index | int) -> Pointer:
        return control + first + step * number

    def within_pairs(plan: Sequence[tuple[str, int]]) -> None:
        for at in k.loop(pairs * size, stride=together * size):
            words = (bits + 2 * at).load_words(word, 2 * together)
            group: list[Pair] = list(zip(words[::2], words[1::2], strict=True))
            for action, number in plan:
                if action == "exchange":
                    group = [exchange(*pair, number) for pair in group]
                else:
                    row = layer(number) + at
                    group = [_switch(pair, row + i * size) for i, pair in enumerate(group)]
            (bits + 2 * at).store_words([value for pair in group for value in pair])

    def across_words(number: Index, digit: Index) -> None:
        span = k.index(size) << (digit - lane_bits)
        for at in k.loop(pairs * size, stride=size):
            lower = bits + (2 * at - (at & (span - 1)))
            upper = lower + span
            a, b = _switch((lower.load(word), upper.load(word)), layer(number) + at)
            lower.store(a)
            upper.store(b)

    inward = [("exchange", s) for s in reversed(range(lane_bits))]
    inward += [(action, s) for s in range(lane_bits) for action in ("switch", "exchange")]
    with k.step("layers within words"):
        within_pairs(inward)
    with k.step("layers across words"):
        for i in k.loop(m - lane_bits):
            across_words(i + lane_bits, i + lane_bits)
        for i in k.loop(m - lane_bits - 1):
            across_words(i + m, m - 2 - i)
    with k.step("layers within words again"):
        within_pairs([(a, 2 * m - 2 - s if a == "switch" else s) for a, s in reversed(inward)])
    return k.finish()


def to_field_order(k: Builder, code: Code, benes: Kernel, bits: Pointer, control: Pointer) -> None:
    layer_bytes = code.q // 16
    k.call(benes, bits, control, (2 * code.m - 2) * layer_bytes, -layer_bytes)


def to_code_order(k: Builder, code: Code, benes: Kernel, bits: Pointer, control: Pointer) -> None:
    k.call(benes, bits, control, 0, code.q // 16)
