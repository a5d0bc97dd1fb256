"""The network permutes 2^m bits by 2m - 1 layers of switches, each with a control bit.

Layer s pairs the places that differ in digit s, and lists the pairs in rising order. So once that
digit chooses between two words and the others are in order in the lanes, a word of control bits
fits as it is. One exchange leads from each layer's layout to the next one's.
"""

from collections.abc import Sequence
from functools import cached_property

from ...fields.bitsliced.lanes import exchange
from ...ir import Builder, Index, Kernel, Pointer, Type, Value
from ...targets import Target

Pair = tuple[Value, Value]


def _switch(pair: Pair, control: Pointer) -> Pair:
    a, b = pair
    difference = (a ^ b) & control.load(a.type)
    return a ^ difference, b ^ difference


class BenesNetwork:
    """It permutes 2^digits bits, which must fill at least two words."""

    def __init__(self, target: Target, word: Type, digits: int) -> None:
        self.target, self.word, self.digits = target, word, digits
        self._layer_bytes = (1 << digits) // 16

    def apply(self, k: Builder, bits: Pointer, control: Pointer) -> None:
        """Moves bit pi[j] to place j, where pi is the permutation that gave the control bits."""
        k.call(self._kernel, bits, control, 0, self._layer_bytes)

    def undo(self, k: Builder, bits: Pointer, control: Pointer) -> None:
        """Moves bit j to place pi[j]."""
        last = (2 * self.digits - 2) * self._layer_bytes
        k.call(self._kernel, bits, control, last, -self._layer_bytes)

    @cached_property
    def _kernel(self) -> Kernel:
        word, lane_bits, m = self.word, self.word.bits.bit_length() - 1, self.digits
        size, pairs = word.size, self._layer_bytes // word.size
        k = Builder(
            "benes",
            f"permutes {1 << m} bits by {2 * m - 1} layers of switches.",
            layout=f"Layer i's {self._layer_bytes} bytes start at control + first + i * step; a "
            "negative step runs the layers from last to first, which is the inverse.",
        )
        bits = k.inout("bits", 2 * self._layer_bytes)
        control = k.input("control", (2 * m - 1) * self._layer_bytes)
        first, step = k.count("first"), k.count("step")
        # Several pairs go through together, to hide each one's latency. They take half of the
        # vector registers, or a quarter of the general ones, which hold addresses too.
        together = min(self.target.registers(word) // (4 if word.is_vector else 8), pairs)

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
