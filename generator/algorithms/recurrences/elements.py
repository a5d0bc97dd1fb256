"""Berlekamp-Massey over any field, on arrays of elements whose length is known at run time.

Step n finds the discrepancy d of the connection polynomial C, and sets C = b C - d B, so that it
needs no inversion. If d is not 0 and 2 L <= n, the length L becomes n + 1 - L, B becomes the old C,
and b becomes d. B is then multiplied by X, by moving its start down.

Both polynomials are cut off at the end of the block of lanes that has the term of that `degree`.
That loses nothing while L stays within the degree, and L never falls, so a longer recurrence is
still seen to be too long.
"""

from ...contracts import MaskedExchange, ShortestRecurrence
from ...fields import Field
from ...ir import W64, Builder, Index, Kernel
from ...ir.indices import least

_SCALARS = len(ShortestRecurrence.SCALARS)


def _block(field: Field) -> int:
    """Returns a count of elements whose multiples the functions on arrays are fastest for."""
    return max(field.array_lanes.products.width, field.array_lanes.scaling.width)


def work_bytes(field: Field) -> tuple[int, int]:
    """Returns (c, s), where a call needs c + s degree bytes of work space."""
    return (_SCALARS + 1 + 4 * _block(field)) * field.size, 7 * field.size


def _exchange_kernel(field: Field) -> Kernel:
    group = _block(field) * field.size
    k = Builder("masked_exchange", MaskedExchange(field.algebra, group))
    saved, kept, offered = k.output("saved", None), k.inout("kept", None), k.input("offered", None)
    mask, word = k.word("mask"), field.target.at_most(8 * group)
    mask = mask.splat(word) if word.is_vector else mask
    for start in k.loop(k.count("len"), stride=group):
        for offset, size in k.pieces(group, word):
            at = start + offset
            old, new = (kept + at).load(word, size), (offered + at).load(word, size)
            (saved + at).store(old, size)
            (kept + at).store(mask.select(new, old), size)
    return k.finish()


def berlekamp_massey_kernel(field: Field) -> Kernel:
    operations, size, block = field.operations, field.size, _block(field)
    k = Builder(
        "shortest_recurrence",
        ShortestRecurrence(field.algebra, block),
        layout=field.layout,
        method="Berlekamp and Massey's algorithm, with masks in place of branches.",
        needs="`work` is all zeros at first.",
    )
    connection = k.output("connection", None)
    sequence, work = k.input("sequence", None, connection), k.inout("work", None)
    degree = k.count("degree")
    zero, one, b, d, factor = (work + i * size for i in range(_SCALARS))
    room = (degree + block) * size
    c = work + _SCALARS * size
    saved, backwards = c + room, c + 2 * room
    first_b = backwards + (4 * degree + block) * size  # where B starts in step 0

    def up_to(count: Index) -> Index:
        return (least(count, degree + 1) + (block - 1)) & -block

    for place in (one, b, c, first_b + size):
        k.call(operations.from_uint, place, 1)
    for at in k.loop(2 * degree * size, stride=size):
        k.call(operations.add, backwards + at, sequence + ((2 * degree - 1) * size - at), zero)
    length = k.variables(k.const(W64, 0))
    for n in k.loop(2 * degree, length):
        terms, shifted = up_to(n + 2), first_b + n * -size
        with k.step("the discrepancy"):
            k.call(operations.dot, d, c, backwards + (2 * degree - 1 - n) * size, up_to(n + 1))
            is_zero, (old,) = -k.call_value(operations.equal, d, zero), length.values
            excess = n.data() - (old << 1)
            grows = ~(is_zero | excess.sar(63))
            length[0] = old + (grows & (excess + 1))
        with k.step("B = C if the length grows"):
            k.call(_exchange_kernel(field), saved, shifted, c, grows, terms * size)
        with k.step("C = b C - d B"):
            k.call(operations.sub, factor, b, one)
            k.call(operations.scale_add, c, factor, c, terms)
            k.call(operations.neg, factor, d)
            k.call(operations.scale_add, c, factor, saved, terms)
            k.call(operations.select, b, b, d, grows)
    with k.step("divide by the first coefficient"):
        too_long = (degree.data() - length.values[0]).sar(63)
        k.call(operations.inv, factor, c)
        k.call(operations.select, factor, factor, zero, too_long)
        for at in k.loop((degree + 1) * size, stride=size):
            k.call(operations.mul, connection + at, c + at, factor)
    return k.finish(length.values[0] | too_long)
