"""A few secret positions become a vector of bits, with no address that depends on them.

The vector is a matrix with a word in each row and a byte in each column. For a *group* of
positions, each column and each row gets a byte whose bit j says that position j lies there. The AND
of the two names the positions in one byte of the vector, and a linear map turns it into their bits.
So one sweep over the vector serves as many positions as the target's map takes.
"""

from collections.abc import Callable, Sequence

from ..algebra.integers import ceil_div
from ..ir import W64, Builder, Kernel, Pointer, Type, Value
from ..targets import Target

POSITION_BYTES = 4


def counting_lanes(k: Builder, word: Type, lane: int) -> Value:
    """Returns the constant that has its own number in each lane."""
    return k.const(word, sum(i << (lane * i) for i in range(word.bits // lane)))


def _bit_in_byte(position: Value) -> Value:
    return position.builder.const(W64, 1) << (position & 7)


def _by_matrix(positions: Sequence[Value], word: Type) -> Callable[[Value], Value]:
    k = positions[0].builder
    entries = (k.const(W64, 1 << j) << ((~p & 7) << 3) for j, p in enumerate(positions))
    matrix = k.xor_all(entries).splat(word)
    return lambda named: named.affine(matrix)


def _by_table(positions: Sequence[Value], word: Type) -> Callable[[Value], Value]:
    table = positions[0].builder.xor_all(
        _bit_in_byte(p).splat(word, 8)
        & sum(255 << (8 * i) for i in range(word.size) if (i >> j) & 1)
        for j, p in enumerate(positions)
    )
    return table.lookup


def _add_group(
    bits: Pointer, rows: int, positions: Sequence[Value], word: Type, by_matrix: bool
) -> None:
    k, size, is_alone = bits.offset.builder, word.size, len(positions) == 1
    lane = 16 if word.is_vector else 64
    together = word.bits // lane

    def matches(numbers: Value, places: Sequence[Value], lane: int) -> Value:
        masks = [numbers.eq(place, lane) for place in places]
        if is_alone:
            return masks[0]
        return k.xor_all(mask & word.repeat(1 << j, 8) for j, mask in enumerate(masks))

    with k.step("the columns, and the map"):
        places = [((p >> 3) & (size - 1)).splat(word, 8) for p in positions]
        columns = matches(counting_lanes(k, word, 8), places, 8)
        if is_alone:
            columns &= _bit_in_byte(positions[0]).splat(word, 8)
        to_bits = None if is_alone else (_by_matrix if by_matrix else _by_table)(positions, word)
    homes = [(p >> (word.bits.bit_length() - 1)).splat(word, lane) for p in positions]

    def sweep(first: Pointer, numbers: Value, count: int) -> None:
        masks = [matches(numbers, homes, lane)]
        if together > 1:  # a load repeats a lane sooner than a shuffle does
            saved = k.shared_scratch("rows", size)
            saved.store(masks[0])
            masks = [(saved + 2 * i).load_splat(word, 2) for i in range(count)]
        for i, mask in enumerate(masks):
            row, named = first + i * size, columns & mask
            row.store(row.load(word) | (to_bits(named) if to_bits else named))

    with k.step("the rows"):
        whole, rest = divmod(rows, together)
        numbers = k.variables(counting_lanes(k, word, lane))
        for at in k.loop(whole * together * size, numbers, together * size):
            sweep(bits + at, numbers.values[0], together)
            numbers[0] = numbers.values[0].add(together, lane)
        if rest:
            sweep(bits + whole * together * size, numbers.values[0], rest)


def bits_kernel(target: Target, n: int, weight: int) -> Kernel:
    """Returns the kernel (bits, positions). It writes whole words, fewer than 2^16 of them."""
    word, rows = target.widest, ceil_div(n, target.widest.bits)
    by_matrix = target.has("affine", word, 64)
    group = min(weight, 8 if by_matrix else 4 if target.has("lookup", word) else 1)
    k = Builder(
        f"bits_at_{weight}",
        f"the {n} bits that are 1 at {weight} distinct positions.",
        layout=f"A position has {POSITION_BYTES} bytes.",
        method=f"A sweep over all words sets the bits of {group} of the positions.",
    )
    bits = k.output("bits", rows * word.size)
    positions = k.input("positions", weight * POSITION_BYTES)
    k.clear(bits, rows * word.size, word)
    for start in k.loop(weight, stride=group):
        # The last group overlaps the one before it, if it would be short.
        first = (start > weight - group).select(weight - group, start) if weight % group else start
        places = (positions + (first + j) * POSITION_BYTES for j in range(group))
        _add_group(bits, rows, [at.load(W64, POSITION_BYTES) for at in places], word, by_matrix)
    return k.finish()
