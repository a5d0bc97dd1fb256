"""Parities and Hamming weights, from shifts, masks and sums.

No target counts bits in one instruction, because Intel does not promise that `popcnt` takes the
same time for all data.
"""

from collections.abc import Callable, Sequence
from operator import add, xor

from ..ir import V128, W64, Builder, Carried, Pointer, Type, Value


def folded(value: Value, to: Type, combine: Callable[[Value, Value], Value] = xor) -> Value:
    """Combines the halves of a value until it is no wider than `to`."""
    while value.type.bits > max(to.bits, V128.bits):
        value = combine(value.resize(value.type.half), value.high())
    if value.type.bits > to.bits:
        value = combine(value, value.shuffle([1, 0], 64)).resize(W64)
    return value


def parity(value: Value) -> Value:
    """Returns a word that is 1 if an odd number of bits are set, else 0."""
    value = folded(value, W64)
    for count in (32, 16, 8, 4, 2, 1):
        value ^= value >> count
    return value & 1


def parity_masks(words: Sequence[Value]) -> list[Value]:
    """Returns for each word one of its type: all ones if its parity is odd, else zero."""
    kind = words[0].type
    if not kind.is_vector:
        return [-parity(word) for word in words]
    masks = []
    for start in range(0, len(words), V128.size):
        group = [folded(word, V128) for word in words[start : start + V128.size]]
        signs = _parities_by_byte(group)
        masks += [signs.shuffle([i] * V128.size, 8) for i in range(len(group))]
    while masks[0].type != kind:
        masks = [mask.join(mask) for mask in masks]
    return masks


def _parities_by_byte(vectors: list[Value]) -> Value:
    """Returns a vector whose byte i is the parity of vector i as a mask, for up to 16 vectors.

    Each round interleaves the vectors in pairs, and adds the upper half to the lower one.
    """
    for lane in (8, 16, 32, 64):
        count = V128.bits // lane
        low = [i // 2 + count * (i % 2) for i in range(count)]
        high = [pick + count // 2 for pick in low]
        if len(vectors) % 2:
            vectors = [*vectors, vectors[-1]]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [a.shuffle(low, lane, b) ^ a.shuffle(high, lane, b) for a, b in pairs]
    (sums,) = vectors
    for count in (4, 2, 1):
        sums ^= sums << count
    return sums.sar(7, 8)


def hamming_weight(k: Builder, bits: Pointer, size: int, word: Type) -> Value:
    """Counts the bits that are set in `size` bytes, which must be whole words and below 2^29."""

    def lower_halves(lane: int) -> int:
        return word.repeat((1 << (lane // 2)) - 1, lane)

    total = Carried([k.const(word, 0)])
    for at in k.loop(size, total, word.size):
        counts = (bits + at).load(word)
        counts -= (counts >> 1) & lower_halves(2)
        counts = (counts & lower_halves(4)) + ((counts >> 2) & lower_halves(4))
        for lane in (8, 16, 32):
            counts = (counts + (counts >> (lane // 2))) & lower_halves(lane)
        total.values = [total.values[0] + counts]
    sums = folded(total.values[0], W64, add)
    return (sums + (sums >> 32)) & 0xFFFFFFFF
