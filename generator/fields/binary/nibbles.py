"""Applies one binary matrix to eight blocks of an element at once, by byte shuffles.

The blocks are sliced, so that a byte holds the same bit of all eight. Four such bytes have 16
sums, which fill a register. Each output bit needs one of those sums, named by four entries of the
matrix, so a shuffle by constant picks does 4 by 32 entries for every block. The data is the table
and the matrix is the index; no address depends on a secret.
"""

from collections.abc import Sequence

from ...algebra.bitmatrix import transpose
from ...algebra.integers import ceil_div
from ...ir import V128, V256, Builder, Carried, Pointer, Value
from ..bitsliced.lanes import exchange_all
from .matrices import MatrixMethod

BLOCKS = 8
_TILE = 256  # output bits that eight registers hold
# Estimated counts of operations.
_SLICING_OPERATIONS = 100  # for one word of every block
_UNSLICING_OPERATIONS = 80  # for one tile
_LOWERED_LOOKUP_OPERATIONS = 120  # for a byte shuffle on a target that has none
_DEPTH = 60  # the chain from the first load to the last store, which nothing overlaps


def _transposed(rows: Sequence[Value]) -> list[Value]:
    """In each byte position, bit j of row i changes places with bit i of row j."""
    rows = list(rows)
    for digit in (2, 1, 0):
        exchange_all(rows, digit, position=digit)
    return rows


def _interleaved(a: Value, b: Value, lane: int, side: int) -> Value:
    count = 128 // lane
    return a.shuffle([side * count // 2 + i // 2 + count * (i & 1) for i in range(count)], lane, b)


class Nibbles(MatrixMethod):
    summary = (
        "8 blocks of the input are sliced; the 16 sums of each 4 slices fill a register, "
        "and byte shuffles pick one for each bit of the output"
    )
    most_degree = 1280  # the table grows with the square of the degree, and is 50 KiB here

    @property
    def block_bytes(self) -> int:
        return self.f.words

    @property
    def blocks(self) -> int:
        """The number of blocks that are not always zero."""
        return ceil_div(self.f.degree, 8 * self.block_bytes)

    @property
    def _tiles(self) -> int:
        return ceil_div(self.f.degree, _TILE)

    def cycles(self) -> float:
        lookup = 1 if self.target.has("lookup", V256) else _LOWERED_LOOKUP_OPERATIONS
        slicing = self._cycles(ceil_div(self.block_bytes, 8) * _SLICING_OPERATIONS, 128, _DEPTH)
        per_tile = 2 * self.block_bytes * 9 * (lookup + 1) + _UNSLICING_OPERATIONS
        return slicing + self._tiles * self._cycles(per_tile, 256)

    def entries(self, images: Sequence[int]) -> bytes:
        """Register t of a tile has in its byte i the pick for output bit 8 i + t."""
        starts = range(0, len(images), 4)
        picks = [transpose(images[at : at + 4], self._tiles * _TILE) for at in starts]
        return b"".join(
            bytes(nibble[tile * _TILE + t : (tile + 1) * _TILE : 8])
            for tile in range(self._tiles)
            for nibble in picks
            for t in range(8)
        )

    def _slice(self, k: Builder, a: Pointer) -> list[Pointer]:
        """Writes 0, x, y and x + y at 4 i, for each pair of bits x, y of a block's byte i."""
        size, zero = self.f.size, k.const(V128, 0)
        stride = 32 * ceil_div(self.block_bytes, 8)
        pairs = k.scratch("pairs", 4 * stride)
        for start in range(0, self.block_bytes, 8):
            places = (block * self.block_bytes + start for block in range(BLOCKS))
            words = [(a + at).load(V128, min(8, size - at)) if at < size else zero for at in places]
            slices = _transposed(words)
            for pair, (x, y) in enumerate(zip(slices[::2], slices[1::2], strict=True)):
                low, high = _interleaved(zero, x, 8, 0), _interleaved(y, x ^ y, 8, 0)
                sums = [_interleaved(low, high, 16, side) for side in (0, 1)]
                (pairs + pair * stride + 4 * start).store_words(sums)
        return [pairs + pair * stride for pair in range(4)]

    def apply(self, k: Builder, table: Pointer, a: Pointer, parts: Pointer) -> None:
        """Writes the image of each block to `parts`, as elements, and up to 16 bytes more."""
        size, spread = self.f.size, [(i & 16) | ((i >> 2) & 3) for i in range(32)]
        with k.step("slice the blocks"):
            pairs = self._slice(k, a)
        # From the top, because the last tile may run 16 bytes into the next block's first.
        for done in k.loop(self._tiles):
            tile = self._tiles - 1 - done
            sums = Carried([k.const(V256, 0)] * 8)
            with k.step("pick sums of slices"):
                for at in k.loop(4 * self.block_bytes, sums, stride=4):
                    for nibble in (0, 1):
                        low, high = (
                            (pairs[2 * nibble + i] + at).load_splat(V256, 4) for i in (0, 1)
                        )
                        subsets = low ^ high.shuffle(spread, 8)
                        row = table + (at * 128 + (2 * tile * self.block_bytes + nibble) * _TILE)
                        picks = zip(sums.values, row.load_words(V256, 8), strict=True)
                        sums.values = [total ^ subsets.lookup(pick) for total, pick in picks]
            with k.step("undo the slicing"):
                for block, image in enumerate(_transposed(sums.values)[: self.blocks]):
                    (parts + block * size + 32 * tile).store(image, min(32, size))
