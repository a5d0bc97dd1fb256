"""Matrix products, as sums of rows, and operations digit by digit."""

from collections.abc import Callable, Sequence
from typing import Literal

from ...fields.digits.digits import Digits, Piece
from ...ir import Builder, Index, Kernel, Pointer, Value

SUMS = 10  # partial sums that stay in registers
_FACTOR_BYTES = 16384  # the most stack for factors that several tiles share


def tile_words(d: Digits) -> int:
    return max(1, (SUMS if d.word.is_vector else 8) // d.parts)


def collected(d: Digits, sums: Sequence[Value]) -> list[Value]:
    return [d.collect(sums[at : at + d.parts]) for at in range(0, len(sums), d.parts)]


def _sum_of_rows(
    k: Builder,
    d: Digits,
    factors: Callable[[Index, int], list[Value]],
    matrix: Pointer,
    shape: tuple[int, int],
    tile: Sequence[Piece],
) -> list[Value]:
    """One tile of a vector times a matrix. `shape` is its rows, and the bytes of each."""
    (count, stride), step = shape, d.rows_at_once

    def terms(group: Index, rows: int = step) -> list[Value]:
        known, start = factors(group, rows), matrix + group * (step * stride)
        words = (
            [(start + at + i * stride).load(d.word, size) for i in range(rows)] for at, size in tile
        )
        return [term for column in words for term in d.terms(known, column)]

    if count % step:
        first = terms(k.index(count // step), count % step)
    else:
        first = [k.const(d.word, 0)] * (len(tile) * d.parts)
    return collected(d, d.accumulate(k, count // step, terms, first, step))


def _shared_factors(
    k: Builder, d: Digits, vector: Pointer, count: int, tiles: int
) -> Callable[[Index, int], list[Value]]:
    """Factors that take work to derive are derived once, if there is room."""
    step = d.rows_at_once

    def direct(group: Index, rows: int) -> list[Value]:
        return d.factors(vector + group * (step * d.size), rows)

    each = len(d.factors(Builder("", "").input("digit", None), 1))
    size = each * d.word.size
    if tiles < 2 or step > 1 or count * size > _FACTOR_BYTES:
        return direct
    kept = k.scratch("factors", count * size)
    for i in k.loop(count):
        (kept + i * size).store_words(direct(i, 1))
    return lambda group, rows: (kept + group * size).load_words(d.word, each)


def product_kernel(
    name: str, d: Digits, rows: int, inner: int, columns: int, add: bool = False
) -> Kernel:
    """(r, a, b): r = a b, or r + a b. With one row, it is a vector times a matrix."""
    stride = columns * d.size
    d = d.fitted(stride)
    k = Builder(
        name,
        f"r {'+=' if add else '='} a b, for a of {rows} by {inner} and b of {inner} by {columns}",
        layout=d.layout,
        method="Each row of r is a sum of the rows of b, taken a few words at a time.",
    )
    r = (k.inout if add else k.output)("r", rows * stride)
    a, b = k.input("a", rows * inner * d.size), k.input("b", inner * stride)
    most = tile_words(d)
    for row in k.loop(rows):
        with k.step("factors"):
            tiles = stride // (most * d.word.size)
            factors = _shared_factors(k, d, a + row * (inner * d.size), inner, tiles)
        with k.step("sums of rows"):
            out = r + row * stride
            for tile in d.tiles(k, stride, most):
                words = _sum_of_rows(k, d, factors, b, (inner, stride), tile)
                if add:
                    old = [(out + at).load(d.word, size) for at, size in tile]
                    words = list(map(d.add, words, old))
                store_tile(out, tile, words)
    return k.finish()


def store_tile(out: Pointer, tile: Sequence[Piece], words: Sequence[Value]) -> None:
    for (at, size), word in zip(tile, words, strict=True):
        (out + at).store(word, size)


def digitwise(
    d: Digits, count: int, operation: Callable[..., Value], out: Pointer, *operands: Pointer
) -> None:
    """Applies an operation on words to `count` digits. `out` may be an operand."""
    for tile in d.tiles(out.offset.builder, count * d.size, 1):
        loaded = [[(x + at).load(d.word, size) for x in operands] for at, size in tile]
        store_tile(out, tile, [operation(*words) for words in loaded])


def digitwise_kernel(
    name: str, d: Digits, operation: Literal["add", "sub", "mul", "invert"], count: int
) -> Kernel:
    """(r, a, b), or (r, a) to invert, where 0 gives 0. r may be a or b."""
    size = count * d.size
    d = d.fitted(size)
    formula = {"add": "a + b", "sub": "a - b", "mul": "a b", "invert": "1 / a, or 0"}[operation]
    k = Builder(name, f"r = {formula}, for each of {count} digits", layout=d.layout)
    r = k.output("r", size)
    operands = [k.input(x, size, alias=r) for x in ("a" if operation == "invert" else "ab")]
    digitwise(d, count, getattr(d, operation), r, *operands)
    return k.finish()
