"""This bitonic sorting network has comparators that work on whole words.

Stage s merges sorted runs into runs of 2^s: it compares across digit s - 1 of the rank, mirrored,
then across each lower digit. Low digits are compared most often, so they choose the word, and only
the highest choose the lane. Then all but a few layers need no shuffle. A pass over memory takes
several layers at once, on as many words as the registers hold.

Stopping after stage s sorts many runs side by side, at no cost in lanes.
"""

from collections.abc import Sequence
from functools import cached_property

from ...ir import Builder, Index, Kernel, Pointer, Value
from ...targets import Target
from .comparators import Comparators, bitonic_merge, odd_even_sort, order


class SortingNetwork:
    """It sorts 2^digits numbers of `lane` bits, in the widest words that `most_bits` allows.

    With `may_spill`, a pass takes one more layer if min and max are instructions. Stores then set
    the pace, so that fewer passes are worth the spills.
    """

    def __init__(
        self, target: Target, lane: int, digits: int, may_spill: bool = False, most_bits: int = 0
    ) -> None:
        self.target, self.lane, self.digits = target, lane, digits
        self.name, self.size = f"sort{lane}", (lane // 8) << digits
        self.word = target.at_most(most_bits) if most_bits else target.widest
        self.lanes = self.word.bits // lane
        self.lane_digits = self.lanes.bit_length() - 1
        self.word_digits = digits - self.lane_digits
        self.native = target.has("min", self.word, lane)
        self.usable_bits = lane if self.native else lane - 1  # a full lane compares as signed
        # A pass takes `depth` layers, on words that fill half of the registers.
        words = target.registers(self.word) // (1 if may_spill and self.native else 2)
        self.depth = min(words.bit_length() - 1, self.word_digits)

    def order(self, a: Value, b: Value) -> tuple[Value, Value]:
        return order(a, b, self.lane, self.native)

    def offset(self, rank: Index) -> Index:
        """Returns where a whole sort leaves a rank, in bytes."""
        word, lane = rank & ((1 << self.word_digits) - 1), rank >> self.word_digits
        return word * self.word.size + lane * (self.lane // 8)

    def _compare(self, places: Sequence[Pointer], comparators: Comparators) -> None:
        words = [place.load(self.word) for place in places]
        for i, j in comparators:
            words[i], words[j] = self.order(words[i], words[j])
        for place, word in zip(places, words, strict=True):
            place.store(word)

    def _first_stages(self, k: Builder, data: Pointer, stages: int) -> None:
        places, size = range(1 << stages), self.word.size
        with k.step(f"sort runs of {len(places)}"):
            for at in k.loop(self.size, stride=len(places) * size):
                self._compare([data + at + i * size for i in places], odd_even_sort(places))

    def _pass(self, k: Builder, data: Pointer, low: int, high: int, mirrored: bool) -> None:
        """Emits the layers across digits high - 1 down to low."""
        size, count = self.word.size, 1 << (high - low)
        stride = size << low
        for block in k.loop(self.size, stride=count * stride):
            for at in k.loop(stride, stride=size):
                lower = data + block + at
                upper = data + block + (stride - size - at) if mirrored else lower
                places = [(upper if 2 * i >= count else lower) + i * stride for i in range(count)]
                self._compare(places, bitonic_merge(range(count), mirrored))

    @cached_property
    def _merge_kernel(self) -> Kernel:
        k = Builder(
            f"{self.name}_merge",
            "finishes a stage of the sort: it sorts each bitonic run of 2^digits words.",
            layout=f"`digits` is a multiple of {self.depth}, or {self.word_digits}.",
        )
        data, digits = k.inout("data", self.size), k.count("digits")
        for low in reversed(range(0, self.word_digits, self.depth)):
            high = min(low + self.depth, self.word_digits)
            with k.step(f"digits {high - 1} to {low}"), k.when(digits >= high):
                self._pass(k, data, low, high, mirrored=False)
        return k.finish()

    def _word_stage(self, k: Builder, data: Pointer, stage: int) -> None:
        low = (stage - 1) // self.depth * self.depth
        with k.step(f"merge into runs of {1 << stage}"):
            self._pass(k, data, low, stage, mirrored=True)
            k.call(self._merge_kernel, data, low)

    def _flip(self, value: Value, digits: int) -> Value:
        return value.shuffle([i ^ digits for i in range(self.lanes)], self.lane)

    def _by_digit(self, digit: int, if_clear: Value, if_set: Value) -> Value:
        picks = [i + self.lanes * ((i >> digit) & 1) for i in range(self.lanes)]
        return if_clear.shuffle(picks, self.lane, if_set)

    def _lane_layer(self, value: Value, digit: int) -> Value:
        return self._by_digit(digit, *self.order(value, self._flip(value, 1 << digit)))

    def _lane_stage(self, k: Builder, data: Pointer, low: int, top: int) -> None:
        """Emits the stage whose ranks reach from the words into the lane digits low to top."""
        flip, by_digit = self._flip, self._by_digit
        mirror, size = (2 << top) - (1 << low), self.word.size
        with k.step(f"merge across lane digits {top} to {low}"):
            for at in k.loop(self.size // 2, stride=size):
                places = data + at, data + (self.size - size - at)
                a, b = (place.load(self.word) for place in places)
                least, most = self.order(a, flip(b, mirror))
                pair = [by_digit(top, least, most), flip(by_digit(top, most, least), mirror)]
                for digit in reversed(range(low, top)):
                    pair = [self._lane_layer(x, digit) for x in pair]
                for place, value in zip(places, pair, strict=True):
                    place.store(value)
            k.call(self._merge_kernel, data, self.word_digits)

    def keep_least(self, k: Builder, data: Pointer, other: Pointer) -> None:
        """Makes `data` the lower half of its union with `other`. Both must be sorted."""
        size = self.word.size
        with k.step("merge, and keep the lower half"):
            for at in k.loop(self.size, stride=size):
                mirrored = (other + (self.size - size - at)).load(self.word)
                own = (data + at).load(self.word)
                least, _ = self.order(own, self._flip(mirrored, self.lanes - 1))
                for digit in reversed(range(self.lane_digits)):
                    least = self._lane_layer(least, digit)
                (data + at).store(least)
            k.call(self._merge_kernel, data, self.word_digits)

    @cached_property
    def kernel(self) -> Kernel:
        k = Builder(
            self.name,
            f"sorts {1 << self.digits} numbers of {self.usable_bits} bits.",
            layout=f"The low {self.word_digits} digits of a rank choose the word, and the others "
            f"the lane of {self.lane} bits.",
            method=f"Batcher's bitonic network, {self.depth} layers a pass.",
        )
        data = k.inout("data", self.size)
        self._first_stages(k, data, self.depth)
        for stage in range(self.depth + 1, self.word_digits + 1):
            self._word_stage(k, data, stage)
        for top in range(self.lane_digits):
            self._lane_stage(k, data, 0, top)
        return k.finish()

    @cached_property
    def runs_kernel(self) -> Kernel:
        k = Builder(
            f"{self.name}_runs",
            f"sorts each run of 2^stages among {1 << self.digits} numbers of "
            f"{self.usable_bits} bits.",
            layout=f"A run lies in consecutive words, in one lane of {self.lane} bits. Past "
            f"{self.word_digits} stages, its further digits are the highest digits of the lane.",
            method=f"Batcher's bitonic network, {self.depth} layers a pass.",
        )
        data, stages = k.inout("data", self.size), k.count("stages")
        for first in range(1, self.depth + 1):
            with k.when(stages >= first if first == self.depth else stages.equals(first)):
                self._first_stages(k, data, first)
        for stage in range(self.depth + 1, self.word_digits + 1):
            with k.when(stages >= stage):
                self._word_stage(k, data, stage)
        for low in range(self.lane_digits):
            with k.when(stages.equals(self.digits - low)):
                for top in range(low, self.lane_digits):
                    self._lane_stage(k, data, low, top)
        return k.finish()
