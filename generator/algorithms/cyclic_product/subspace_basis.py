"""Polynomials over GF(2), from the powers of x to the basis of Lin, Chung and Han, and back.

Let s_i be x^2 + x applied i times. Element j of that basis is the product of the s_i over the
binary digits i of j. If i is a power of two, s_i is x^(2^i) + x. So the whole change is a series of
divisions by binomials, in place, and each of those is two shifted sums.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...algebra.integers import ceil_div, round_up
from ...fields.bitsliced.lanes import gather
from ...ir import Builder, Index, Kernel, Pointer, Type

_WORDS_IN_REGISTERS = 4


class ShiftedSum(NamedTuple):
    """In every `period` bits, each of the bits in `changed` gains the one `distance` above it."""

    period: int
    changed: range
    distance: int

    def source(self, bit: int) -> int | None:
        return bit + self.distance if bit % self.period in self.changed else None


def _sums(digits: range) -> Iterator[ShiftedSum]:
    """Expands in the powers of the largest binomial, and then converts on each side of that.

    `digits` are those of a coefficient's index that count as its exponent.
    """
    if len(digits) < 2:
        return
    split = 1 << ((len(digits) - 1).bit_length() - 1)
    for digit in reversed(digits[split:]):
        high, low = 1 << digit, 1 << (digit - split)  # the divisor is x^high + x^low
        yield ShiftedSum(2 * high, range(high, high + low), high - low)
        yield ShiftedSum(2 * high, range(low, high), high - low)
    yield from _sums(digits[:split])
    yield from _sums(digits[split:])


def _add_in_registers(f: Pointer, size: int, sums: Sequence[ShiftedSum], word: Type) -> None:
    k, count = f.offset.builder, ceil_div(max(one.period for one in sums), word.bits)
    for at in k.loop(size, stride=count * word.size):
        words = (f + at).load_words(word, count)
        for one in sums:
            words = [a ^ b for a, b in zip(words, gather(words, count, one.source), strict=True)]
        (f + at).store_words(words)


def _add_in_memory(f: Pointer, size: int, one: ShiftedSum, word: Type) -> None:
    """The bits that change start or end within a word only if that word is their first."""
    k, (skipped, shift) = f.offset.builder, divmod(one.distance, word.bits)

    def add(at: Index, lanes: range) -> None:
        source = f + at + skipped * word.size
        words = source.load_words(word, ceil_div(lanes.stop + shift, word.bits))
        (term,) = gather(words, 1, lambda lane: lane + shift if lane in lanes else None)
        (f + at).store((f + at).load(word) ^ term)

    start, stop = one.changed.start, one.changed.stop
    first, lane = divmod(start, word.bits)
    is_partial = lane or stop % word.bits
    whole = round_up(start + 1, word.bits) if is_partial else start
    for period in k.loop(size, stride=one.period // 8):
        if is_partial:
            add(period + first * word.size, range(lane, min(stop, whole) - first * word.bits))
        for at in k.loop((stop - whole) // 8, stride=word.size):
            add(period + whole // 8 + at, range(word.bits))


def conversion_kernel(digits: int, word: Type, backward: bool) -> Kernel:
    """Builds (f), for a polynomial of 2^digits bits."""
    bases = ["the powers of x", "the basis of Lin, Chung and Han"]
    sums, size = list(_sums(range(digits))), (1 << digits) // 8
    if backward:
        bases.reverse()
        sums.reverse()
    k = Builder(
        "from_subspace_basis" if backward else "to_subspace_basis",
        f"converts {1 << digits} coefficients in GF(2) from {bases[0]} to {bases[1]}, in place.",
    )
    f = k.inout("f", size)
    for is_short, run in groupby(sums, lambda one: one.period <= _WORDS_IN_REGISTERS * word.bits):
        if is_short:
            _add_in_registers(f, size, list(run), word)
        else:
            for one in run:
                _add_in_memory(f, size, one, word)
    return k.finish()
