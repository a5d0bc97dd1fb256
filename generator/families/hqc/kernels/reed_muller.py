"""The inner code writes a byte as copies of a word of the Reed-Muller code RM(1, 7).

The decoder has a symbol in each lane of 16 bits, so that no step moves anything between lanes.
"""

from ....algebra.integers import round_up
from ....ir import V128, W64, Builder, Index, Kernel, Pointer, Type, Value
from ..params import WORD_BITS, HqcParams

_LANE = 16
_CHUNKS = WORD_BITS // _LANE  # of one word
_TAG_BITS = 4  # a key has the number of a chunk and a sign, below the size of a correlation


def _word_of(byte: int) -> int:
    bits = ((byte >> 7) + (byte & (i ^ 7)).bit_count() for i in range(WORD_BITS))
    return sum((bit % 2) << i for i, bit in enumerate(bits))


def add_words(v: Pointer, symbols: Pointer, p: HqcParams) -> None:
    """Adds to v the code's words for n1 symbols."""
    k = v.offset.builder
    for j in k.loop(p.n1):
        symbol = (symbols + j).load_splat(V128, 1)
        bits = (1 << i for i in range(8))
        word = k.xor_all((symbol & V128.repeat(b, 8)).eq(b, 8) & _word_of(b) for b in bits)
        for copy in range(p.copies):
            place = v + (j * p.copies + copy) * V128.size
            place.store(place.load(V128) ^ word)


def _hadamard(values: list[Value]) -> list[Value]:
    if len(values) == 1:
        return values
    half = len(values) // 2
    pairs = list(zip(_hadamard(values[:half]), _hadamard(values[half:]), strict=True))
    return [a.add(b, _LANE) for a, b in pairs] + [a.sub(b, _LANE) for a, b in pairs]


def _count_and_transform(sums: Pointer, chunks: Pointer, copies: int, word: Type) -> None:
    """Writes the transform of each chunk's counts of ones, which are shifted above a tag."""
    k, one = sums.offset.builder, word.repeat(1 << _TAG_BITS, _LANE)

    def count(chunk: Index, bit: int) -> Value:
        total = k.const(word, 0)
        for copy in range(copies):
            x = (chunks + (chunk + copy * _CHUNKS) * word.size).load(word)
            total += (x >> (bit - _TAG_BITS) if bit > _TAG_BITS else x << (_TAG_BITS - bit)) & one
        return total

    for chunk in k.loop(_CHUNKS):
        first, *others = _hadamard([count(chunk, i ^ 7) for i in range(_LANE)])
        # Less their mean, the counts are -1/2 times the sums of signs that are to be correlated.
        first = first.sub((_LANE // 2 * copies) << _TAG_BITS, _LANE)
        (sums + chunk * _LANE * word.size).store_words([first, *others])


def _best_symbols(sums: Pointer, word: Type) -> Value:
    """Ends the transform across the chunks, and finds the first of the largest correlations."""
    k, one = sums.offset.builder, word.repeat(1, _LANE)
    best = k.variables(k.const(word, 0), k.const(word, 0), k.const(word, 0))
    for at in k.loop(_LANE * word.size, best, word.size):
        best_key, best_low, low = best.values
        parts = [(sums + at + chunk * _LANE * word.size).load(word) for chunk in range(_CHUNKS)]
        key = k.const(word, 0)
        for high, total in enumerate(_hadamard(parts)):
            tag = 2 * (_CHUNKS - 1 - high)
            positive = k.const(word, word.repeat(tag + 1, _LANE)).sub(total, _LANE)
            key = key.max(positive.max(total.add(tag, _LANE), _LANE), _LANE)
        wins = key.gt(best_key | one, _LANE)
        best.values = [wins.select(key, best_key), wins.select(low, best_low), low.add(1, _LANE)]
    tags, low = ~best.values[0], best.values[1]
    return low | ((tags & word.repeat(14, _LANE)) << 3) | ((tags & one) << 7)


def symbols_bytes(word: Type, n1: int) -> int:
    return round_up(n1, word.bits // _LANE)


def decode_kernel(word: Type, p: HqcParams) -> Kernel:
    lanes, block = word.bits // _LANE, p.n2 // 8
    k = Builder(
        "reed_muller_decode",
        f"for each of {p.n1} blocks of {p.n2} bits, the byte whose word is nearest.",
        method=f"A Walsh-Hadamard transform, for {lanes} blocks at a time.",
    )
    symbols, v = k.output("symbols", symbols_bytes(word, p.n1)), k.input("v", p.codeword_bytes)
    chunks = k.scratch("chunks", p.copies * _CHUNKS * word.size)
    sums = k.scratch("sums", WORD_BITS * word.size)
    for first in k.loop(p.n1, stride=lanes):
        with k.step("each block into its lane; spare lanes repeat the last"):
            for lane in k.loop(lanes):
                source = v + (first + lane < p.n1).select(first + lane, p.n1 - 1) * block
                for i in range(block // 2):
                    (chunks + 2 * lane + i * word.size).store((source + 2 * i).load(W64, 2), 2)
        with k.step("count, and transform within each 16 bits"):
            _count_and_transform(sums, chunks, p.copies, word)
        with k.step("the nearest word"):
            found = _best_symbols(sums, word)
        (symbols + first).store(found.shuffle([*range(0, word.size, 2)] * 2, 8), lanes)
    return k.finish()
