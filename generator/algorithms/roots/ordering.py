"""Sorts roots by their encodings, in a time that depends on public lengths alone."""

from functools import lru_cache

from ...contracts import EncodingOrder
from ...fields import Field
from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Value


def exceeds(count: Value, bound: Value | int) -> Value:
    """Returns a word of all ones if the count is above the bound, and else 0."""
    return (-count + bound).sar(63)


@lru_cache(maxsize=4)
def order(field: Field) -> Kernel:
    k, length = Builder("roots_order", EncodingOrder(field.algebra)), field.encoded_size
    a, operations = k.inout("a", field.size), field.operations
    b, wanted = k.inout("b", field.size, a), k.word("wanted")
    first, second = k.scratch("first", length), k.scratch("second", length)
    k.call(operations.to_bytes, first, a)
    k.call(operations.to_bytes, second, b)

    def borrow(x: Pointer, y: Pointer, size: int, earlier: Value) -> Value:
        return (y.load(W64, size) - x.load(W64, size) + earlier).sar(63)

    with k.step("the borrow of b - a, four bytes at a time"):
        greater, rest = Carried([k.const(W64, 0)]), length % 4
        for at in k.loop(length - rest, greater, stride=4):
            greater.values = [borrow(first + at, second + at, 4, greater.values[0])]
        swap = greater.values[0]
        if rest:
            swap = borrow(first + (length - rest), second + (length - rest), rest, swap)
    k.call(operations.cswap, a, b, swap & wanted)
    return k.finish()


def sort(field: Field, roots: Pointer, length: Index, count: Value | None = None) -> None:
    """Sorts `length` elements, or only the first ones, if their secret count is given."""
    k = length.builder
    for last in k.loop(length):
        wanted = k.const(W64, -1) if count is None else exceeds(count, last.data())
        for done in k.loop(last):
            at = roots + (last - done) * field.size
            k.call(order(field), at + -field.size, at, wanted)


def sort_few(field: Field, roots: Pointer, count: Value, most: int) -> None:
    """Sorts a secret count of roots, and zeroes the rest of `most` elements."""
    k, f = count.builder, field.single
    for last in range(1, most):
        for i in reversed(range(last)):
            at = roots + i * field.size
            k.call(order(field), at, at + field.size, exceeds(count, last))
    for i in range(most):
        at = roots + i * field.size
        f.store(at, f.select(f.mask(exceeds(count, i)), f.load(at), f.zero(k)))
