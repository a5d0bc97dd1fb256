"""Berlekamp-Massey over any field, on arrays of elements whose length is known at run time.

Step n finds the discrepancy d of the connection polynomial C, and sets C = b C - d B, so that it
needs no inversion. If d is not 0 and 2 L <= n, the length L becomes n + 1 - L, B becomes the old C,
and b becomes d. B is then multiplied by X, by moving its start down.

Both polynomials are cut off at the end of the block of lanes that has the term of that `degree`.
That loses nothing while L stays within the degree, and L never falls, so a longer recurrence is
still seen to be too long.
"""

from ...fields import Field
from ...ir import W64, Index, Kernel
from ...ir.indices import least
from ..matrices.vectors import copy_elements

_SCALARS = 4
_PADDING = 64  # bytes after a polynomial, so that it can be taken in whole words


def _block(field: Field) -> int:
    """Returns a count of elements whose multiples the functions on arrays are fastest for."""
    return max(field.array_lanes.products.width, field.array_lanes.scaling.width)


def work_bytes(field: Field) -> tuple[int, int]:
    """Returns (c, s), where a call needs c + s degree bytes of work space."""
    return (_SCALARS + 1 + 4 * _block(field)) * field.size + 3 * _PADDING, 7 * field.size


def berlekamp_massey_kernel(field: Field) -> Kernel:
    k = field.builder(
        "shortest_recurrence",
        "the connection polynomial of 2 `degree` terms. It gives its length, or zeros and -1 if "
        "that is past the degree",
        method="Berlekamp and Massey's algorithm, with masks in place of branches.",
        needs="`work` is all zeros at first.",
    )
    connection, operations, size = k.output("connection", None), field.operations, field.size
    sequence, work = k.input("sequence", None, connection), k.inout("work", None)
    degree, word = k.count("degree"), field.target.widest
    one, b, d, factor = (work + i * size for i in range(_SCALARS))
    block = _block(field)
    room = (degree + block) * size + _PADDING
    c = work + _SCALARS * size
    saved, backwards = c + room, c + 2 * room
    first_b = backwards + (4 * degree + block) * size  # where B starts in step 0

    def up_to(count: Index) -> Index:
        return (least(count, degree + 1) + (block - 1)) & -block

    for place in (one, b, c, first_b + size):
        k.call(operations.from_uint, place, 1)
    for at in k.loop(2 * degree * size, stride=size):
        copy_elements(field, backwards + at, sequence + ((2 * degree - 1) * size - at), 1)
    length = k.variables(k.const(W64, 0))
    for n in k.loop(2 * degree, length):
        terms, shifted = up_to(n + 2), first_b + n * -size
        with k.step("the discrepancy"):
            k.call(operations.dot, d, c, backwards + (2 * degree - 1 - n) * size, up_to(n + 1))
            is_zero, (old,) = k.call_value(operations.zero_mask, d), length.values
            grows = ~(is_zero | (n.data() - (old << 1)).sar(63))
            length[0] = grows.select((n + 1).data() - old, old)
        with k.step("B = C if the length grows"):
            mask = grows.splat(word) if word.is_vector else grows
            for at in k.loop(terms * size, stride=word.size):
                kept, new = (shifted + at).load(word), (c + at).load(word)
                (saved + at).store(kept)
                (shifted + at).store(mask.select(new, kept))
        with k.step("C = b C - d B"):
            k.call(operations.sub, factor, b, one)
            k.call(operations.scale_add, c, factor, c, terms)
            k.call(operations.neg, factor, d)
            k.call(operations.scale_add, c, factor, saved, terms)
            k.call(operations.select, b, b, d, grows)
    with k.step("divide by the first coefficient"):
        too_long = (degree.data() - length.values[0]).sar(63)
        k.call(operations.inv, factor, c)
        k.call(operations.from_uint, d, 0)
        k.call(operations.select, factor, factor, d, too_long)
        for at in k.loop((degree + 1) * size, stride=size):
            k.call(operations.mul, connection + at, c + at, factor)
    return k.finish(length.values[0] | too_long)
