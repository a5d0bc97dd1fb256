"""This form of `apply_strips` is for a target that multiplies bytes by bit matrices.

A word of each of eight columns is transposed, so that a byte holds one bit of each column. One
instruction then applies 8 by 8 bits of the matrix to a word of such bytes, and the sums are
transposed back. The time does not depend on the matrix, so this suits a large and dense one.

The last group of columns or of rows overlaps the one before, so that all groups have one size.
"""

from collections.abc import Sequence

from ....algebra.integers import ceil_div, round_up
from ....contracts import BlockMatrixProduct
from ....fields.bitsliced.slicing import bytes_from_planes, planes_from_bytes
from ....ir import Builder, Kernel, Table
from ....ir.indices import least
from ....ir.operations import affine_matrix
from ....targets import Target
from .words import ByteBlocks, offsets

_GROUP = 8  # columns or rows in a byte
_MATRIX_BYTES = 8


def _table(rows: Sequence[int], columns: int, height: int, groups: int) -> Table:
    """Lists the 8 by 8 matrices for each `height` rows, by their groups of columns."""
    matrices = []
    for first in range(0, len(rows), height):
        band = rows[min(first, len(rows) - height) :][:height]
        for column in range(0, _GROUP * groups, _GROUP):
            repeated = column - min(column, max(columns - _GROUP, 0))  # by the group before
            parts = [((row >> column) << repeated) & 255 for row in band]
            matrices += [affine_matrix(parts[i : i + _GROUP]) for i in range(0, height, _GROUP)]
    return Table.of_numbers("matrices", matrices, _MATRIX_BYTES, "The matrix, 8 by 8 bits a word.")


def matrices_kernel(rows: Sequence[int], columns: int, target: Target) -> Kernel:
    """Returns the kernel, whose strip is the target's widest word."""
    word = target.widest
    # The sums of a band of rows take half of the registers, and ternary logic adds two terms.
    height = min(len(rows), target.registers(word) // 2)
    step = 2 if target.has("ternary", word, 1) else 1
    width, together = min(columns, _GROUP), ceil_div(height, _GROUP)
    groups, group_bytes = round_up(ceil_div(columns, _GROUP), step), _GROUP * word.size
    k = Builder(
        "apply_strips",
        BlockMatrixProduct(len(rows), columns),
        layout=f"Blocks of len bytes, back to back. len is 0 or at least {word.size}.",
        method="Bytes with a bit of each of 8 columns, times matrices of 8 by 8 bits.",
    )
    out, source, length = k.output("out", None), k.input("in", None), k.count("len")
    table = k.table(_table(rows, columns, height, groups))
    turned = k.scratch("turned", groups * group_bytes)
    for start in offsets(k, length, word.size):
        with k.step("a bit of each column in a byte"):
            for group in k.loop(groups):
                first = least(group * _GROUP, columns - width)
                blocks = ByteBlocks(source + start + first * length, length)
                planes = [blocks[i].load(word) for i in range(width)]
                (turned + group * group_bytes).store_words(bytes_from_planes(planes, target))
        for band in k.loop(ceil_div(len(rows), height)):
            sums = k.variables(*[k.const(word, 0)] * (together * _GROUP))
            with k.step("sums of products"):
                for group in k.loop(groups, sums, step):
                    at = table + (band * groups + group) * together * _MATRIX_BYTES
                    matrices = [
                        (at + i * _MATRIX_BYTES).load_splat(word, _MATRIX_BYTES)
                        for i in range(step * together)
                    ]
                    data = (turned + group * group_bytes).load_words(word, step * _GROUP)
                    for i in range(_GROUP):
                        for part in range(together):
                            terms = zip(data[i::_GROUP], matrices[part::together], strict=True)
                            sums.values[part * _GROUP + i] ^= k.xor_all(
                                value.affine(matrix) for value, matrix in terms
                            )
            with k.step("a word for each row"):
                first = least(band * height, len(rows) - height)
                blocks = ByteBlocks(out + start + first * length, length)
                for row in range(0, height, _GROUP):
                    planes = planes_from_bytes(sums.values[row : row + _GROUP], target)
                    for i, plane in enumerate(planes[: height - row], row):
                        blocks[i].store(plane)
    return k.finish()
