"""Parities and Hamming weights, from shifts, masks and sums.

No target counts bits in one instruction, because Intel does not promise that `popcnt` takes the
same time for all data.
"""

from collections.abc import Sequence

from ..ir import V128, V256, W64, Builder, Carried, Pointer, Type, Value


def _narrowed(value: Value) -> Value:
    """Returns at most 128 bits that have the same parity."""
    return value.resize(V128) ^ value.high() if value.type == V256 else value


def parity(value: Value) -> Value:
    """Returns a word that is 1 if an odd number of bits are set, else 0."""
    value = _narrowed(value)
    if value.type == V128:
        value = (value ^ value.shuffle([1, 0], 64)).resize(W64)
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
        group = [_narrowed(word) for word in words[start : start + V128.size]]
        signs = _parities_by_byte(group)
        masks += [signs.shuffle([i] * V128.size, 8) for i in range(len(group))]
    return [mask.join(mask) for mask in masks] if kind == V256 else masks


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
    sums = total.values[0]
    if word == V256:
        sums = sums.resize(V128) + sums.high()
    if word.is_vector:
        sums = (sums + sums.shuffle([1, 0], 64)).resize(W64)
    return (sums + (sums >> 32)) & 0xFFFFFFFF
