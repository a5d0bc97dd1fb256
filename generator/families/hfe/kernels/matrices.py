"""These kernels apply and invert secret bit matrices. A bit selects a row by a mask.

The key holds the inverse of each of the two maps as L R^T, for unit lower triangles L and R.
Signing applies the factors as they are; key generation inverts them.
"""

from collections.abc import Sequence

from ....algebra.integers import ceil_div
from ....fields.bitsliced.lanes import mask_lane
from ....ir import W64, Builder, Carried, Index, Kernel, Pointer, Type, Value
from .shape import HfeShape, triangle_bytes, triangle_row


def bit_mask(at: Pointer, i: Index, word: Type) -> Value:
    """Returns all ones if bit i of a string is set, and zero if not."""
    return (-(((at + (i >> 3)).load(W64, 1) >> (i & 7).data()) & 1)).splat(word)


def add_masked(total: Sequence[Value], mask: Value, at: Pointer) -> list[Value]:
    return [
        t ^ (mask & x) for t, x in zip(total, at.load_words(mask.type, len(total)), strict=True)
    ]


def add_rows(
    total: Sequence[Value], x: Pointer, matrix: Pointer, rows: int, stride: int
) -> list[Value]:
    """Returns total + x matrix, for rows that lie `stride` bytes apart."""
    k, word = total[0].builder, total[0].type
    sums = Carried(list(total))

    def take(byte: Index | int, count: int) -> None:
        bits = (x + byte).load_splat(word, 1) if word.is_vector else (x + byte).load(W64, 1)
        lane = mask_lane(word)
        for i in range(count):
            mask = bits.shl(lane - 1 - i, lane).sar(lane - 1, lane)
            sums.values = add_masked(sums.values, mask, matrix + (byte * 8 + i) * stride)

    for byte in k.loop(rows // 8, sums):
        take(byte, 8)
    take(rows // 8, rows % 8)
    return sums.values


def _parity_on_top(word: Value) -> Value:
    """Returns the parity in bit 63. One product sums those of the nibbles, with no carry below."""
    word ^= word >> 1
    word ^= word >> 2
    return ((word & W64.repeat(1, 4)) * W64.repeat(8, 4)) & (1 << 63)


def mix_kernel(name: str, size: int) -> Kernel:
    words, triangle = ceil_div(size, 64), triangle_bytes(size)
    k = Builder(
        name,
        f"out = x L R^T, for vectors of {size} bits.",
        layout="L, then R, as the key holds them. The spare bits of x are zero.",
        method="Masked rows of L, then the parity of each row of R with their sum.",
    )
    out, x = k.output("out", 8 * words), k.input("x", 8 * words)
    factors, zero = k.input("factors", 2 * triangle), k.const(W64, 0)
    blocks = [(q, triangle_bytes(64 * q), min(64, size - 64 * q)) for q in range(words)]
    bits = x.load_words(W64, words)
    total = list(bits)
    with k.step("times L"):
        for q, start, rows in blocks:
            state = Carried([bits[q], zero, *total[: q + 1]])
            for at in k.loop(rows * 8 * (q + 1), state, stride=8 * (q + 1)):
                pending, below, *sums = state.values
                mask, row = -(pending & 1), factors + start + at
                last = sums[q] ^ ((row + 8 * q).load(W64) & below & mask)
                sums = [*add_masked(sums[:q], mask, row), last]
                state.values = [pending >> 1, below + below + 1, *sums]
            total[: q + 1] = state.values[2:]
    with k.step("times the transpose of R"):
        for q, start, rows in blocks:
            state = Carried([zero, zero])
            for at in k.loop(rows * 8 * (q + 1), state, stride=8 * (q + 1)):
                parities, below = state.values
                entries = (factors + triangle + start + at).load_words(W64, q + 1)
                terms = zip(entries, [*total[:q], total[q] & below], strict=True)
                newest = _parity_on_top(k.xor_all(a & b for a, b in terms))
                state.values = [(parities >> 1) | newest, below + below + 1]
            (out + 8 * q).store(total[q] ^ (state.values[0] >> (64 - rows)))
    return k.finish()


def invert_kernel(shape: HfeShape, name: str, size: int) -> Kernel:
    word, span, words = shape.word, shape.span(size), shape.words(size)
    k = Builder(
        name,
        f"m = the inverse of L R^T, of size {size}.",
        layout=f"A row of m takes {span} bytes, and m starts as zero.",
        method="Forward substitution with L on the identity, then back substitution with R^T.",
    )
    m, factors = k.inout("m", size * span), k.input("factors", 2 * triangle_bytes(size))
    with k.step("solve with L"):
        for i in k.loop(size):
            (m + i * span + (i >> 3)).store((k.index(1) << (i & 7)).data(), 1)
            row, total = triangle_row(i).value(), Carried((m + i * span).load_words(word, words))
            for j in k.loop(i, total):
                mask = bit_mask(factors + Index.of(row), j, word)
                total.values = add_masked(total.values, mask, m + j * span)
            (m + i * span).store_words(total.values)
    with k.step("solve with the transpose of R"):
        for done in k.loop(size):
            i = size - 1 - done
            row, pivot = triangle_row(i).value(), (m + i * span).load_words(word, words)
            for j in k.loop(i):
                mask = bit_mask(factors + triangle_bytes(size) + Index.of(row), j, word)
                old = (m + j * span).load_words(word, words)
                (m + j * span).store_words(
                    [a ^ (mask & b) for a, b in zip(old, pivot, strict=True)]
                )
    return k.finish()
