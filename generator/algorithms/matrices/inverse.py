"""Gauss-Jordan elimination inverts a secret matrix over any field.

While the diagonal has a zero, masks add the later rows to its row. The matrix may be block lower
triangular, which spares the work on its zeros; a general matrix is one block.
"""

from collections.abc import Sequence
from itertools import pairwise

from ...contracts import MatrixInverse
from ...fields import Field
from ...ir import W64, Builder, Index, Kernel, Pointer, Value
from .vectors import add_masked, add_multiple


def inverse_kernel(field: Field, block_ends: Sequence[int]) -> Kernel:
    """Builds (inverse, matrix), for diagonal blocks that end before these rows, in rising order."""
    n, f = block_ends[-1], field.single
    k = field.builder(
        "invert_matrix",
        f"inverse = 1 / matrix, of order {n}. It overwrites the matrix, and gives 1, or 0 if "
        "that is singular",
        method=f"Gauss-Jordan elimination, on diagonal blocks that end at {list(block_ends)}.",
    )
    inverse, matrix = k.output("inverse", n * n * f.size), k.inout("matrix", n * n * f.size)
    k.clear(inverse, n * n * f.size, field.target.widest)
    for i in k.loop(n):
        f.store(inverse + i * ((n + 1) * f.size), f.constant(k, 1))
    eliminate, singular = _eliminate_block(field, n), k.const(W64, 0)
    for start, end in pairwise([0, *block_ends]):
        singular |= k.call_value(eliminate, inverse, matrix, start, end)
    return k.finish(~singular & 1)


def any_inverse_kernel(field: Field) -> Kernel:
    """Builds the kernel for a general matrix, whose order is known only at run time."""
    k = Builder(
        "gauss_jordan",
        MatrixInverse(field.algebra),
        layout=field.layout,
        needs="`work` has room for two matrices, and is all zeros at first.",
    )
    matrix, inverse, n = k.input("matrix", None), k.inout("work", None), k.count("n")
    operations, pitch = field.operations, n * field.size
    copy = inverse + n * pitch
    for i in k.loop(n):
        row = i * pitch
        k.call(operations.from_uint, inverse + row + i * field.size, 1)
        k.call(operations.add_many, copy + row, copy + row, matrix + row, n)
    return k.finish(k.call_value(_eliminate_block(field, None), inverse, copy, 0, n))


def _eliminate_block(field: Field, order: int | None) -> Kernel:
    """Without an order, the matrix ends with the block. Its rows may be long, so they use lanes."""
    operations, size = field.operations, field.size
    k = field.builder(
        "eliminate_block",
        "clears the columns from start to end, but for ones on the diagonal. It gives -1 if one "
        "has no pivot, else 0",
    )
    room = order and order * order * size
    inverse, matrix = k.inout("inverse", room), k.inout("matrix", room)
    start, end, factor = k.count("start"), k.count("end"), k.scratch("factor", size)
    n = order or end
    if not order:
        k.call(operations.from_uint, zero := k.scratch("zero", size), 0)

    def zero_mask(a: Pointer) -> Value:
        """A kernel that `verify` proves may call only those that it proves, such as `equal`."""
        if order:
            return k.call_value(operations.zero_mask, a)
        return -k.call_value(operations.equal, a, zero)

    def parts(row: Index, column: Index) -> list[tuple[Pointer, Index]]:
        """Returns the start and length of a row's two parts that a pivot in `column` changes."""
        return [(matrix + (row * n + column) * size, end - column), (inverse + row * n * size, end)]

    def add_row(to: Index, source: Index, mask: Value | None = None) -> None:
        """Adds a row under a mask, or else times `factor`."""
        if mask is not None and not order:
            k.call(operations.from_uint, factor, mask & 1)
        for (r, length), (a, _) in zip(parts(to, column), parts(source, column), strict=True):
            if not order:
                k.call(operations.scale_add, r, factor, a, length)
            elif mask is None:
                k.call(add_multiple(field), r, a, factor, length)
            else:
                k.call(add_masked(field), r, a, mask, length)

    singular = k.variables(k.const(W64, 0))
    for done in k.loop(end - start, singular):
        column = start + done
        pivot = matrix + column * ((n + 1) * size)
        with k.step("a pivot"):
            for i in k.loop(end - column - 1):
                add_row(column, column + 1 + i, zero_mask(pivot))
            singular[0] = singular.values[0] | zero_mask(pivot)
        with k.step("its row, divided by it"):
            k.call(operations.inv, factor, pivot)
            for part, length in parts(column, column):
                for at in k.loop(length * size, stride=size):
                    k.call(operations.mul, part + at, part + at, factor)
        with k.step("the other rows"):
            for i in k.loop(n - start):
                row = start + i
                with k.when(row.differs(column)):
                    k.call(operations.neg, factor, matrix + (row * n + column) * size)
                    add_row(row, column)
    return k.finish(singular.values[0])
