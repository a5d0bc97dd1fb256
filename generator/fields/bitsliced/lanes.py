"""These functions move bits between lanes and words, in ways that can be transposed.

A list of words is one long string of bits. The binary digits of a bit's place in it are its
*positions*: the low ones choose the lane, the others the word. A *layout* names, for each
position, what that digit means.
"""

from collections.abc import Callable, Hashable, Sequence

from ...algebra.integers import ceil_div, round_up
from ...ir import Pointer, Type, Value


def lane_mask(word: Type, position: int, digit: int = 0) -> int:
    """Returns the mask of the lanes whose place has `digit` at `position`."""
    run = 1 << position
    return word.repeat(((1 << run) - 1) << (run * digit), 2 * run)


def mask_lane(word: Type) -> int:
    """Returns the lane width in which an arithmetic shift best turns a bit into a mask."""
    return 32 if word.is_vector else 64


def lowest_bit_mask(at: Pointer, word: Type) -> Value:
    """Reads the lowest bit at an address into every lane."""
    lane = mask_lane(word)
    return at.load_splat(word, lane // 8).shl(lane - 1, lane).sar(lane - 1, lane)


def exchange(a: Value, b: Value, position: int) -> tuple[Value, Value]:
    """Swaps a lane position with the choice between a and b: a 2 by 2 transposition."""
    word, run = a.type, 1 << position
    if word.is_vector and run >= (8 if a is b else 16):
        count = word.bits // run
        other = None if a is b else b
        second = 0 if other is None else count
        picks = [(i & ~1) + second * (i & 1) for i in range(count)]
        return a.shuffle(picks, run, other), a.shuffle([pick + 1 for pick in picks], run, other)
    difference = ((a >> run) ^ b) & lane_mask(word, position)
    return a ^ (difference << run), b ^ difference


def exchange_all(words: list[Value], digit: int, position: int) -> None:
    """Swaps a lane position with one digit of a word's place in the list, in place."""
    step = 1 << digit
    for i in range(len(words)):
        if not i & step:
            words[i], words[i + step] = exchange(words[i], words[i + step], position)


def gather(words: Sequence[Value], count: int, source: Callable[[int], int | None]) -> list[Value]:
    """Returns `count` words whose bit i is bit source(i) of `words`, or 0 if there is no such bit.

    It costs a mask and a shift for each distance that some bit moves, or a shuffle for whole bytes.
    """
    k, word = words[0].builder, words[0].type
    result = []
    for start in range(0, count * word.bits, word.bits):
        by_word: dict[int, dict[int, int]] = {}
        for lane in range(word.bits):
            bit = source(start + lane)
            if bit is not None and 0 <= bit < len(words) * word.bits:
                by_word.setdefault(bit // word.bits, {})[lane] = bit % word.bits
        terms = (term for i, moves in by_word.items() for term in _terms(words[i], moves))
        result.append(k.xor_all(terms, word))
    return result


def _terms(value: Value, moves: dict[int, int]) -> list[Value]:
    """Returns words whose sum has bit moves[lane] of `value` in each lane."""
    word = value.type
    picks = [moves.get(lane, -8) // 8 for lane in range(0, word.bits, 8)]
    bytewise = {8 * i + j: 8 * p + j for i, p in enumerate(picks) if p >= 0 for j in range(8)}
    if word.is_vector and moves == bytewise:
        return [value.shuffle(picks, 8)]
    # For each shift within 64 bits: masks, each with the quadword that each quadword comes from.
    groups: dict[int, list[tuple[dict[int, int], list[int]]]] = {}
    for lane, bit in moves.items():
        options = groups.setdefault(lane % 64 - bit % 64, [])
        fitting = (o for o in options if o[0].get(lane // 64, bit // 64) == bit // 64)
        option = next(fitting, None)
        if option is None:
            options.append(option := ({}, []))
        option[0][lane // 64] = bit // 64
        option[1].append(lane)
    terms = []
    for shift, options in groups.items():
        survivors = word.repeat(-1 << shift if shift >= 0 else (2**64 - 1) >> -shift, 64)
        for quadwords, lanes in options:
            term = value.shuffle([quadwords.get(i, i) for i in range(word.bits // 64)], 64)
            term = term << shift if shift >= 0 else term >> -shift
            mask = sum(1 << lane for lane in lanes)
            terms.append(term if mask == survivors else term & mask)
    return terms


def spread(value: Value, position: int) -> Value:
    """Copies the lanes with digit 0 at `position` to those with digit 1, which must be zero."""
    run = 1 << position
    if run < 64:
        return value ^ (value << run)
    return value.shuffle([i & ~1 for i in range(value.type.bits // run)], run)


def rearrange(
    words: Sequence[Value], have: Sequence[Hashable], want: Sequence[Hashable]
) -> list[Value]:
    """Converts between two layouts with the same names. Missing words at the end count as zero."""
    word = words[0].type
    lane_bits = word.bits.bit_length() - 1
    now = list(have)
    missing = (1 << (len(now) - lane_bits)) - len(words)
    result = list(words) + [words[0].builder.const(word, 0)] * missing
    while wrong := [p for p in reversed(range(lane_bits)) if now[p] != want[p]]:
        lane = next((p for p in wrong if now.index(want[p]) >= lane_bits), wrong[0])
        other = now.index(want[lane])
        if other < lane_bits and len(result) == 1:
            result = [_swap_lanes(result[0], other, lane)]
        else:
            other = max(other, lane_bits)  # a cycle among the lanes goes by way of a word
            exchange_all(result, other - lane_bits, lane)
        now[lane], now[other] = now[other], now[lane]
    digits = [now.index(name) - lane_bits for name in want[lane_bits:]]
    places = (sum(((i >> p) & 1) << d for p, d in enumerate(digits)) for i in range(len(result)))
    return [result[place] for place in places]


def _swap_lanes(value: Value, low: int, high: int) -> Value:
    def partner(lane: int) -> int:
        digits_differ = ((lane >> low) ^ (lane >> high)) & 1
        return lane ^ (1 << low) ^ (1 << high) if digits_differ else lane

    if high >= 6:
        return gather([value], 1, partner)[0]
    distance = (1 << high) - (1 << low)
    mask = lane_mask(value.type, low, 1) & lane_mask(value.type, high)
    difference = ((value >> distance) ^ value) & mask
    return value ^ difference ^ (difference << distance)


def reverse(words: Sequence[Value], length: int) -> list[Value]:
    """Returns the first `length` bits in the opposite order, and zeros after them."""
    bits = words[0].type.bits
    count = ceil_div(length, bits)
    padded = round_up(length, 8)
    result = gather(words, count, lambda i: i - (padded - length) if i < padded else None)
    for flip in (1, 2, 4):
        result = gather(result, count, flip.__xor__)
    return gather(result, count, lambda i: (padded - 1 - i) ^ 7 if i < padded else None)
