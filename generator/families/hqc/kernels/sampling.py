"""The two samplers turn the output of the XOF into distinct positions below n.

Both find repeats by comparing every pair of positions, a word of them at a time.
"""

from collections.abc import Sequence

from ....algebra.integers import ceil_div, round_up
from ....algorithms.sparse_vectors import POSITION_BYTES, counting_lanes
from ....ir import W64, Builder, Index, Kernel, Pointer, Type, Value

NOISE_VECTORS = 3  # r2, e and r1
_LANE = 8 * POSITION_BYTES
_EXACT_BITS = 24
_RECIPROCAL_BITS = 48  # enough for exact quotients, as a draw times n is below 2^48


def positions_bytes(word: Type, weight: int) -> int:
    return round_up(weight * POSITION_BYTES, word.size)


def _pad(positions: Pointer, weight: int, word: Type) -> int:
    """Fills the last word with numbers unlike any other, and returns the bytes of all words."""
    k, size = positions.offset.builder, positions_bytes(word, weight)
    for at in range(weight * POSITION_BYTES, size, POSITION_BYTES):
        (positions + at).store(k.const(W64, 2**30 + at), POSITION_BYTES)
    return size


def _found_among(words: Sequence[Value], lists: Sequence[Pointer], size: Index) -> list[Value]:
    """Returns, for each word, the mask of its lanes that occur in `size` bytes of its list."""
    k, kind = size.builder, words[0].type
    found = k.variables(*[k.const(kind, 0)] * len(words))
    for at in k.loop(size, found, POSITION_BYTES):
        found.values = [
            mask | word.eq((others + at).load_splat(kind, POSITION_BYTES), _LANE)
            for mask, word, others in zip(found.values, words, lists, strict=True)
        ]
    return found.values


def _equal_to_lane(word: Value, lane: int) -> Value:
    return word.eq(word.shuffle([lane] * (word.type.bits // _LANE), _LANE), _LANE)


def exact_kernel(word: Type, n: int, weight: int) -> Kernel:
    """Returns one round of the key's sampler. Its caller replaces the draws that are dropped."""
    bound, draw_bytes = 2**_EXACT_BITS // n * n, _EXACT_BITS // 8
    k = Builder(
        "exact_positions",
        f"each of {weight} draws modulo {n}, and in `dropped` all ones for each that is not below "
        f"{bound} or gives the position of an earlier one, else zero.",
        layout=f"A draw has {draw_bytes} bytes. A position and a mask have {POSITION_BYTES}.",
    )
    positions, dropped = (
        k.output(name, positions_bytes(word, weight)) for name in ("positions", "dropped")
    )
    draws = k.input("draws", weight * draw_bytes)
    with k.step("the positions, or -1 beyond the bound"):
        for i in k.loop(weight):
            draw = (draws + i * draw_bytes).load(W64, draw_bytes)
            quotient = (draw * ceil_div(2**_RECIPROCAL_BITS, n)) >> _RECIPROCAL_BITS
            beyond = (k.const(W64, bound - 1) - draw).sar(63)
            (positions + i * POSITION_BYTES).store((draw - quotient * n) | beyond, POSITION_BYTES)
    with k.step("the repeats"):
        for at in k.loop(_pad(positions, weight, word), stride=word.size):
            own = (positions + at).load(word)
            (found,) = _found_among([own], [positions], at)
            for lane in range(word.bits // _LANE - 1):
                found |= _equal_to_lane(own, lane) & (-1 << (_LANE * (lane + 1)))
            (dropped + at).store(found | own.sar(_LANE - 1, _LANE))
    return k.finish()


def quick_kernel(word: Type, n: int, weight: int) -> Kernel:
    """Returns the sampler of encryption, for all its vectors: their chains of steps overlap."""
    stride = positions_bytes(word, weight)
    k = Builder(
        "quick_positions",
        f"{NOISE_VECTORS} lists of {weight} distinct positions. Position i is "
        f"i + floor(draw ({n} - i) / 2^32), or i if a later position equals that.",
        layout=f"A draw and a position have 4 bytes. The lists start {stride} bytes apart.",
    )
    positions = k.output("positions", NOISE_VECTORS * stride)
    draws = k.input("draws", NOISE_VECTORS * weight * 4)
    lists = [positions + number * stride for number in range(NOISE_VECTORS)]
    with k.step("scale the draws"):
        for i in k.loop(weight):
            for number, own in enumerate(lists):
                draw = (draws + (i + number * weight) * 4).load(W64, 4)
                position = i.data() + ((draw * (n - i).data()) >> 32)
                (own + i * POSITION_BYTES).store(position, POSITION_BYTES)
    size = max(_pad(own, weight, word) for own in lists)
    with k.step("replace the repeats, from the last word down"):
        for done in k.loop(size, stride=word.size):
            at = size - word.size - done
            first = (at >> 2).data().splat(word, _LANE)
            numbers = counting_lanes(k, word, _LANE).add(first, _LANE)
            words = [(own + at).load(word) for own in lists]
            found = _found_among(words, [own + at + word.size for own in lists], done)
            words = [mask.select(numbers, kept) for mask, kept in zip(found, words, strict=True)]
            for lane in reversed(range(1, word.bits // _LANE)):
                below = (1 << (_LANE * lane)) - 1
                words = [(_equal_to_lane(x, lane) & below).select(numbers, x) for x in words]
            for own, final in zip(lists, words, strict=True):
                (own + at).store(final)
    return k.finish()
