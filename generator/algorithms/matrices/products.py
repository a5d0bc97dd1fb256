"""These kernels multiply matrices of digits as sums of rows, and work digit by digit."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from ...fields.digits import DigitField, Piece
from ...ir import Builder, Index, Kernel, Pointer, Value
from .dot_products import for_dot_products, tiles_of_product

_SPARE_REGISTERS = 6  # for the factors, a row and constants; the others hold partial sums
_FACTOR_BYTES = 16384  # the most stack for factors that several tiles share


def tile_words(field: DigitField) -> int:
    """Returns how many words of a sum of rows stay in registers. Scalars leave half to pointers."""
    registers = field.target.registers(field.kind)
    sums = registers - _SPARE_REGISTERS if field.kind.is_vector else registers // 2
    return max(1, sums // field.parts)


def collected(field: DigitField, sums: Sequence[Value]) -> list[Value]:
    return [field.collect(sums[at : at + field.parts]) for at in range(0, len(sums), field.parts)]


def _sum_of_rows(
    k: Builder,
    field: DigitField,
    factors: Callable[[Index, int], list[Value]],
    matrix: Pointer,
    shape: tuple[int, int],
    tile: Sequence[Piece],
) -> list[Value]:
    """Returns one tile of a vector times a matrix, whose `shape` is (rows, bytes of a row)."""
    (count, stride), step = shape, field.rows_at_once

    def terms(group: Index, rows: int = step) -> list[Value]:
        known, start = factors(group, rows), matrix + group * (step * stride)
        words = (
            [(start + at + i * stride).load(field.kind, size) for i in range(rows)]
            for at, size in tile
        )
        return [term for column in words for term in field.terms(known, column)]

    if count % step:
        first = terms(k.index(count // step), count % step)
    else:
        first = [k.const(field.kind, 0)] * (len(tile) * field.parts)
    return collected(field, field.accumulate(k, count // step, terms, first, step))


def _shared_factors(
    k: Builder, field: DigitField, vector: Pointer, count: int, tiles: int
) -> Callable[[Index, int], list[Value]]:
    """Factors that take work to derive are derived once, if there is room."""
    step = field.rows_at_once

    def direct(group: Index, rows: int) -> list[Value]:
        return field.factors(vector + group * (step * field.size), rows)

    each = len(field.factors(Builder("", "").input("digit", None), 1))
    size = each * field.kind.size
    if tiles < 2 or step > 1 or count * size > _FACTOR_BYTES:
        return direct
    kept = k.scratch("factors", count * size)
    for i in k.loop(count):
        (kept + i * size).store_words(direct(i, 1))
    return lambda group, rows: (kept + group * size).load_words(field.kind, each)


def _by_rows(
    k: Builder, field: DigitField, a: Pointer, b: Pointer, shape: tuple[int, int, int]
) -> Iterator[tuple[Index, Sequence[Piece], list[Value]]]:
    """Yields a row, a tile and its words of a b, for the `shape` (rows, inner, bytes of a row)."""
    (rows, inner, stride), most = shape, tile_words(field)
    for row in k.loop(rows):
        with k.step("factors"):
            tiles = stride // (most * field.kind.size)
            factors = _shared_factors(k, field, a + row * (inner * field.size), inner, tiles)
        with k.step("sums of rows"):
            for tile in field.tiles(k, stride, most):
                yield row, tile, _sum_of_rows(k, field, factors, b, (inner, stride), tile)


def product_kernel(
    name: str, field: DigitField, rows: int, inner: int, columns: int, add: bool = False
) -> Kernel:
    """Builds the kernel (r, a, b) for r = a b, or r += a b. With one row, a is a vector."""
    stride = columns * field.size
    dotted = for_dot_products(field, rows, inner, stride)
    field = dotted or field.for_rows(stride)
    k = Builder(
        name,
        f"r {'+=' if add else '='} a b, for a of {rows} by {inner} and b of {inner} by {columns}",
        layout=field.layout,
        method="Each row of r is a sum of the rows of b, taken a few words at a time.",
    )
    r = (k.inout if add else k.output)("r", rows * stride)
    a, b = k.input("a", rows * inner * field.size), k.input("b", inner * stride)
    shape = rows, inner, stride
    tiles = tiles_of_product(k, dotted, a, b, shape) if dotted else _by_rows(k, field, a, b, shape)
    for row, tile, words in tiles:
        out = r + row * stride
        old = [(out + at).load(field.kind, size) for at, size in tile] if add else []
        store_tile(out, tile, field.add(words, old) if add else words)
    return k.finish()


def store_tile(out: Pointer, tile: Sequence[Piece], words: Sequence[Value]) -> None:
    for (at, size), word in zip(tile, words, strict=True):
        (out + at).store(word, size)


def map_words(
    field: DigitField, count: int, operation: Callable[..., Value], out: Pointer, *operands: Pointer
) -> None:
    """Applies a function of words to `count` digits. `out` may be an operand."""
    for tile in field.tiles(out.offset.builder, count * field.size, 1):
        loaded = [[(x + at).load(field.kind, size) for x in operands] for at, size in tile]
        store_tile(out, tile, [operation(*words) for words in loaded])


def digitwise(
    field: DigitField, count: int, name: Literal["add", "sub", "mul"], *places: Pointer
) -> None:
    """Computes r = a + b, a - b or a b on `count` digits, for places (r, a, b) that may be one."""
    field = field.for_rows(count * field.size)
    map_words(field, count, lambda a, b: getattr(field, name)([a], [b])[0], *places)
