"""Inverts many elements by Montgomery's trick: one inversion, and three products for each element.

With t(i) for the product of the first i elements, 1 / a[i] = t(i) / t(i + 1). A zero counts as 1 in
the products. Small elements go through the same steps as *rows*, by `mul_many`, so that the lanes
are full. The one row that is left to invert is cut into shorter rows, and so on down to elements.
The products wait on the stack, so a long array is taken in several batches.
"""

from ..contracts import BatchInversion
from ..fields.protocol import Field
from ..fields.signatures import unary
from ..ir import Builder, Index, Kernel, Pointer, Table

_ROW_BYTES, _SHORTEST_ROW = 512, 8
_CUTS = 8  # the rows into which a longer one is cut
_LARGEST_IN_ROWS = 128  # bytes of an element
_BYTES_OF_ROWS, _BYTES_OF_ELEMENTS = 16 * 1024, 8 * 1024  # on the stack, for one batch
_MOST_ELEMENTS = 48  # of a batch that is not in rows; a call wipes room for all of them
_FEWEST_ROWS = 3  # that are worth their own inversion


def row_length(size: int) -> int:
    """Returns a number of elements of this size that is worth a call of `mul_many`."""
    if size > _LARGEST_IN_ROWS:
        return 1
    return max(1 << ((_ROW_BYTES // size).bit_length() - 1), _SHORTEST_ROW)


def _row_lengths(size: int) -> list[int]:
    """Returns the lengths of the rows for each level, from the shortest up."""
    lengths, row = list[int](), row_length(size)
    while row >= _SHORTEST_ROW:
        lengths.insert(0, row)
        row //= _CUTS
    return lengths


def _in_batches(field: Field, name: str, row: int, rows: int, invert: Kernel) -> Kernel:
    """Returns the kernel (r, a, count) for a count of whole rows. `invert` inverts one row."""
    method = f"Montgomery's trick, on batches of {rows} rows of {row}."
    k = Builder(name, BatchInversion(field.algebra, row, rows), layout=field.layout, method=method)
    (r, a), count = unary(k, None), k.count("count")
    operations, size, step = field.operations, field.size, row * field.size
    length = (row,) if row > 1 else ()
    mul = operations.mul_many if row > 1 else operations.mul
    one = k.table(operations.monoid.one)
    zero = k.table(Table("zero_element", bytes(size), "The element 0."))
    products = k.scratch("products", rows * step)
    units, inverse = k.scratch("units", step), k.scratch("inverse", step)

    def take_out_zeros(to: Pointer, at: Index) -> None:
        k.call(operations.replace_zeros, to, a + at, a + at, one, row)

    def put_back_zeros(at: Index, inverses: Pointer) -> None:
        k.call(operations.replace_zeros, r + at, a + at, inverses, zero, row)

    for start in k.loop(count * size, stride=rows * step):
        left = count * size - start
        last = Index.of((left < rows * step).select(left, rows * step).value()) - step
        with k.step("the products of the first rows"):
            take_out_zeros(products, start)
            for at in k.loop(last, stride=step):
                take_out_zeros(units, start + at + step)
                k.call(mul, products + at + step, products + at, units, *length)
        k.call(invert, inverse, products + last, *length)
        with k.step("the inverses, from the last row back"):
            for done in k.loop(last, stride=step):
                at = last - done
                k.call(mul, products + at, products + (at - step), inverse, *length)
                take_out_zeros(units, start + at)
                k.call(mul, inverse, inverse, units, *length)
                put_back_zeros(start + at, products + at)
            put_back_zeros(start, inverse)
    return k.finish()


def invert_all(field: Field, r: Pointer, a: Pointer, count: Index) -> None:
    """Sets r[i] to 1 / a[i], or to 0 if a[i] is 0. r may be a."""
    k, size, inv = count.builder, field.size, field.operations.inv
    batch = min(_BYTES_OF_ELEMENTS // size - 2, _MOST_ELEMENTS)
    if batch < 2:
        for at in k.loop(count * size, stride=size):
            k.call(inv, r + at, a + at)
        return
    lengths = _row_lengths(size)
    kernels = [_in_batches(field, "inv_elements", 1, batch, inv)]
    for row in lengths:
        rows = _BYTES_OF_ROWS // (row * size) if row == lengths[-1] else _FEWEST_ROWS * _CUTS
        kernels.append(_in_batches(field, f"inv_rows_{row}", row, rows, kernels[-1]))
    done = k.index(0)
    for row in reversed(lengths):
        left = count - done
        whole = Index.of((left >= _FEWEST_ROWS * row).select(left & -row, 0).value())
        with k.when(whole.differs(0)):
            k.call(kernels[-1], r + done * size, a + done * size, whole)
        kernels.pop()
        done += whole
    k.call(kernels[0], r + done * size, a + done * size, count - done)
