"""Natural numbers side by side: each is in one 64-bit lane of a list of vectors, lowest first.

| Form | Entry i counts | And holds |
|---|---|---|
| words | 2^(64 i) | 64 bits, as in memory |
| limbs | 2^(52 i) | 52 bits, which is what `madd52` reads of a factor |
| columns | 2^(52 i) | a signed sum of limbs and of halves of products, not yet carried |

A column has room for 2^11 limbs, so sums of products need no carries on the way.
"""

from collections.abc import Iterator, Sequence

from ...algebra.integers import ceil_div
from ...ir import Builder, Pointer, Type, Value
from ...targets import Target

BITS = 52
MASK = (1 << BITS) - 1
COLUMN_ROOM = 1 << (63 - BITS)
UNROLLED_LIMBS = 16  # the longest numbers that are multiplied in straight-line code

Limbs52 = Sequence[Value]
Factor = Sequence[Value | None]  # None is a limb that is known to be 0


def is_offered(target: Target) -> bool:
    return target.has("madd52_low", target.widest, 64)


def length(bound: int) -> int:
    return ceil_div(bound.bit_length(), BITS)


def zeros(k: Builder, kind: Type, count: int) -> list[Value]:
    return [k.const(kind, 0)] * count


def constant(k: Builder, kind: Type, value: int, count: int) -> list[Value]:
    return [k.const(kind, kind.repeat((value >> (BITS * i)) & MASK, 64)) for i in range(count)]


def constant_factor(k: Builder, kind: Type, value: int) -> Factor:
    limbs = enumerate(constant(k, kind, value, length(value)))
    return [limb if (value >> (BITS * i)) & MASK else None for i, limb in limbs]


def low_bits(x: Value, count: int = BITS) -> Value:
    return x & x.type.repeat((1 << count) - 1, 64)


# Memory has each number's words together, so it is a matrix to transpose.


def _permuted(vectors: Sequence[Value], order: Sequence[int]) -> list[Value]:
    """Returns the words in this order, in which each vector draws on at most two."""
    lanes, result = vectors[0].type.bits // 64, []
    for at in range(0, len(order), lanes):
        wanted = order[at : at + lanes]
        first, *others = sorted({word // lanes for word in wanted})
        picks = [word % lanes + (0 if word // lanes == first else lanes) for word in wanted]
        result.append(vectors[first].shuffle(picks, 64, *(vectors[i] for i in others)))
    return result


def _by_columns(total: int, rows: int, piece: int = 1) -> list[int]:
    """Lists the words of a matrix column by column, where an entry is `piece` words."""
    length = total // rows
    return [
        row + column + i
        for column in range(0, length, piece)
        for row in range(0, total, length)
        for i in range(piece)
    ]


def _transposed(vectors: list[Value], rows: int) -> list[Value]:
    """Transposes a matrix of words that lies row by row. One of its sides is a power of two.

    Interleaving the halves of the array halves the number of rows, and the opposite doubles it.
    Halves of vectors move fastest, so one such round takes those if it can.
    """
    lanes, middle = vectors[0].type.bits // 64, len(vectors) // 2
    total = len(vectors) * lanes

    def in_halves(given: list[Value], rows: int) -> list[Value]:
        return [*_transposed(given[:middle], rows), *_transposed(given[middle:], rows)]

    if len(vectors) <= 2:
        return _permuted(vectors, _by_columns(total, rows))
    if len(vectors) % 2 == 0 and rows == lanes:
        return _permuted(in_halves(vectors, rows // 2), _by_columns(total, 2, lanes // 2))
    if len(vectors) % 2 == 0 and rows == len(vectors):
        return in_halves(_permuted(vectors, _by_columns(total, rows, lanes // 2)), rows)
    ways = (rows, _by_columns(total, 2)), (total // rows, _by_columns(total, total // 2))
    side, order = min(way for way in ways if way[0].bit_count() == 1)
    for _ in range(side.bit_length() - 1):
        vectors = _permuted(vectors, order)
    return vectors


def load_words(at: Pointer, kind: Type, words: int, count: int) -> list[Value]:
    """Reads `count` numbers of so many words. Further lanes are zero."""
    k, size = at.offset.builder, 8 * words * count
    vectors = [
        (at + start).load(kind, min(kind.size, size - start)) for start in range(0, size, kind.size)
    ]
    return _transposed(vectors + zeros(k, kind, words - len(vectors)), kind.bits // 64)


def store_words(at: Pointer, words: list[Value], count: int) -> None:
    """Writes the numbers of the first `count` lanes."""
    size, step = 8 * len(words) * count, words[0].type.size
    for start, vector in zip(range(0, size, step), _transposed(words, len(words)), strict=False):
        (at + start).store(vector, min(step, size - start))


def factor_from_words(words: Sequence[Value], count: int, raised: int = 0) -> list[Value]:
    """Returns limbs of the number times 2^raised. Their upper 12 bits are not cleared."""
    limbs = []
    for index, shift in (divmod(BITS * i - raised, 64) for i in range(count)):
        if index < 0:
            limbs.append(words[0] << raised)
        elif index >= len(words):
            limbs += zeros(words[0].builder, words[0].type, 1)
        elif shift + BITS > 64 and index + 1 < len(words):
            limbs.append(words[index].funnel(words[index + 1], shift))
        else:
            limbs.append(words[index] >> shift)
    return limbs


def from_words(words: Sequence[Value], count: int) -> list[Value]:
    return [low_bits(limb) for limb in factor_from_words(words, count)]


def from_signed_words(words: Sequence[Value]) -> list[Value]:
    """Returns the columns of a number in two's complement. The last has its sign."""
    below = 64 * (len(words) - 1)
    count = ceil_div(below, BITS)
    return [*from_words(words, count), words[-1].sar(BITS * count - below)]


def _bits_from(limbs: Limbs52, start: int, width: int, top_bits: int = BITS) -> Value:
    """Returns at least `width` bits from this place on. Those above them are not cleared."""
    first = min(start // BITS, len(limbs) - 1)
    skipped = start - BITS * first
    lowest, *others = limbs[first : ceil_div(start + width, BITS)]
    if not others:
        return lowest >> skipped if skipped < top_bits else lowest.builder.const(lowest.type, 0)
    found, missing = lowest << (64 - BITS), 64 - (BITS - skipped)
    for limb in others[:-1]:
        found, missing = found.funnel(limb, BITS), missing - BITS
    return found.funnel(others[-1], missing)


def to_words(limbs: Limbs52, count: int, top_bits: int = BITS) -> list[Value]:
    """Returns the lowest `count` words. The last limb may be longer, if `top_bits` says so."""
    return [_bits_from(limbs, 64 * i, 64, top_bits) for i in range(count)]


def raised(limbs: Limbs52, bits: int) -> list[Value]:
    """Returns the number times 2^bits as a factor of as many limbs, which must hold that."""
    above = (_bits_from(limbs, BITS * i - bits, BITS) for i in range(1, len(limbs)))
    return [limbs[0] << bits, *above]


def split(limbs: Limbs52, bits: int, high_count: int) -> tuple[list[Value], list[Value]]:
    """Returns the number modulo 2^bits, and the quotient as a factor."""
    whole, rest = divmod(bits, BITS)
    low = [*limbs[:whole], *([low_bits(limbs[whole], rest)] if rest else [])]
    return low, [_bits_from(limbs, bits + BITS * i, BITS) for i in range(high_count)]


# Arithmetic.


def padded(columns: Sequence[Value], count: int) -> list[Value]:
    return [*columns, *zeros(columns[0].builder, columns[0].type, count - len(columns))]


def add(a: Sequence[Value], b: Sequence[Value]) -> list[Value]:
    return [*(x + y for x, y in zip(a, b, strict=False)), *a[len(b) :], *b[len(a) :]]


def subtract(a: Sequence[Value], b: Sequence[Value]) -> list[Value]:
    return [*(x - y for x, y in zip(padded(a, len(b)), b, strict=False)), *a[len(b) :]]


def propagated(columns: Sequence[Value]) -> list[Value]:
    """Adds each column's carry to the next, without clearing it. The last has the number's sign."""
    result = [columns[0]]
    for column in columns[1:]:
        result.append(column + result[-1].sar(BITS))
    return result


def normalised(columns: Sequence[Value]) -> list[Value]:
    """Returns the limbs of a number. The last keeps all that is above it, with the sign."""
    *lower, top = propagated(columns)
    return [*map(low_bits, lower), top]


def carried(columns: Sequence[Value], count: int) -> list[Value]:
    """Returns the limbs of a number, modulo 2^(52 count)."""
    return [low_bits(x) for x in propagated(padded(columns[:count], count))]


def relieved(columns: Sequence[Value]) -> list[Value]:
    """Moves all carries up by one column, which leaves less than 2^53 in all but the last."""
    *lower, top = columns
    first, *others = [*map(low_bits, lower), top]
    return [first, *add(others, [column.sar(BITS) for column in lower])]


def add_row(columns: Sequence[Value], a: Factor, b: Value) -> Iterator[Value]:
    """Yields the columns plus a b, for one limb b. What passes the last column is dropped."""
    for i, column in enumerate(columns):
        for place, is_high in ((i - 1, True), (i, False)):
            if 0 <= place < len(a) and (limb := a[place]) is not None:
                column = column.madd52(limb, b, is_high)
        yield column


def in_scratch(name: str, values: Sequence[Value]) -> Pointer:
    """Writes values to the stack, where a loop can index them."""
    k, size = values[0].builder, len(values) * values[0].type.size
    place = k.shared_scratch(f"{name}_{size}", size)
    place.store_words(values)
    return place


def add_row_at(at: Pointer, a: Factor, b: Value) -> None:
    for i, column in enumerate(add_row(at.load_words(b.type, len(a) + 1), a, b)):
        (at + i * b.type.size).store(column)


def multiply(a: Limbs52, b: Limbs52) -> list[Value]:
    """Returns the columns of a b, of which each sums at most 2 len(a) limbs."""
    k, kind = a[0].builder, a[0].type
    columns = zeros(k, kind, len(a) + len(b))
    if len(a) <= UNROLLED_LIMBS:
        for i, limb in enumerate(b):
            columns[i:] = add_row(columns[i:], a, limb)
        return columns
    total, x, y = in_scratch("columns", columns), in_scratch("first", a), in_scratch("second", b)
    for at in k.loop(len(b) * kind.size, stride=kind.size):
        add_row_at(total + at, x.load_words(kind, len(a)), (y + at).load(kind))
    return total.load_words(kind, len(columns))


def square(a: Limbs52) -> list[Value]:
    """Returns the same as multiply(a, a), from the products of different limbs, doubled."""
    if len(a) > UNROLLED_LIMBS:
        return multiply(a, a)
    columns = zeros(a[0].builder, a[0].type, 2 * len(a))
    for i, limb in enumerate(a):
        columns[2 * i + 1 :] = add_row(columns[2 * i + 1 :], a[i + 1 :], limb)
    columns = add(columns, columns)
    for i, limb in enumerate(a):
        columns[2 * i :] = add_row(columns[2 * i :], [limb], limb)
    return columns
