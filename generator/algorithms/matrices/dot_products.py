"""A product of two matrices over a small odd prime, by dot products of four bytes.

A dot product wants the digits of four rows of b side by side. Putting them so costs more than it
saves for one row of a, so it is done once for a tile of columns, which then serves every row.
"""

from collections.abc import Iterator, Sequence

from ...algebra.integers import ceil_div
from ...fields.digits import DigitField, OddDigitField, Piece
from ...fields.ranges import Residues
from ...ir import V128, Builder, Carried, Index, Pointer, Value

_FEWEST_ROWS = 8  # of a, to pay for interleaving b
_TILE_BYTES = 16384  # the most stack for an interleaved tile, which should stay in the first cache
_MOST_WORDS = 3  # in a tile. Each has four registers of sums, and the last tile has one word more


def _tile_words(field: DigitField, inner: int) -> int:
    return min(_MOST_WORDS, _TILE_BYTES // (4 * ceil_div(inner, 4) * field.kind.size) - 1)


def for_dot_products(field: DigitField, rows: int, inner: int, stride: int) -> OddDigitField | None:
    """Returns the field with words for rows of `stride` bytes, if dot products suit these sizes."""
    if not isinstance(field, OddDigitField) or field.size > 1 or rows < _FEWEST_ROWS or inner < 4:
        return None
    kind = field.target.at_most(max(8 * stride, V128.bits))
    field = OddDigitField(field.algebra, field.target, kind)
    suits = field.target.has("dot_bytes", kind, 32) and _tile_words(field, inner) > 0
    return field if suits else None


def _transposed(words: Sequence[Value]) -> list[Value]:
    """In each 32 bits, byte i of result j is byte j of word i."""
    found = list(words)
    for bits, pairs in ((8, ((0, 1), (2, 3))), (16, ((0, 2), (1, 3)))):
        low = found[0].type.repeat((1 << bits) - 1, 2 * bits)
        for i, j in pairs:
            swapped = (found[i].shr(bits, 32) ^ found[j]) & low
            found[i], found[j] = found[i] ^ swapped.shl(bits, 32), found[j] ^ swapped
    return found


def tiles_of_product(
    k: Builder, field: OddDigitField, a: Pointer, b: Pointer, shape: tuple[int, int, int]
) -> Iterator[tuple[Index, Sequence[Piece], list[Value]]]:
    """Yields a row, a tile and its words of a b, for the `shape` (rows, inner, bytes of a row).

    If four does not divide `inner`, the last group overlaps the one before, and has zeros for the
    rows that they share.
    """
    (rows, inner, stride), kind = shape, field.kind
    whole, rest = divmod(inner, 4)
    most, wide = _tile_words(field, inner), Residues(field.q, 32, field.target)
    pitch = 4 * (most + 1) * kind.size
    kept, zero = k.scratch("interleaved", ceil_div(inner, 4) * pitch), k.const(kind, 0)

    def interleave(tile: Sequence[Piece], out: Pointer, first: Pointer, count: int) -> None:
        for place, (at, size) in enumerate(tile):
            words = [(first + at + i * stride).load(kind, size) for i in range(count)]
            (out + 4 * place * kind.size).store_words(_transposed([zero] * (4 - count) + words))

    def added(sums: Sequence[Value], group: Pointer, digits: Pointer) -> list[Value]:
        factor, words = digits.load_splat(kind, 4), group.load_words(kind, len(sums))
        return [total.dot_bytes(factor, word) for total, word in zip(sums, words, strict=True)]

    def collected(sums: Sequence[Value]) -> Value:
        r = field.residues
        short = [wide.at_most(wide.known(s, inner * (field.q - 1) ** 2), r.full.high) for s in sums]
        sides = (short[i] | short[i + 2].shl(16, 32) for i in (0, 1))
        return field.joined(*(r.known(side, wide.top(short[0])) for side in sides))

    for tile in field.tiles(k, stride, most):
        for group in k.loop(whole):
            interleave(tile, kept + group * pitch, b + group * (4 * stride), 4)
        if rest:
            interleave(tile, kept + whole * pitch, b + 4 * whole * stride, rest)
        for row in k.loop(rows):
            vector, carried = a + row * inner, Carried([zero] * (4 * len(tile)))
            for group in k.loop(whole, carried):
                carried.values = added(carried.values, kept + group * pitch, vector + group * 4)
            sums = carried.values
            if rest:
                sums = added(sums, kept + whole * pitch, vector + (inner - 4))
            yield row, tile, [collected(sums[at : at + 4]) for at in range(0, len(sums), 4)]
