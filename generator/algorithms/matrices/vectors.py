"""These are the row operations on arrays of elements of any field."""

from ...fields import Field
from ...ir import Index, Kernel, Pointer


def copy_elements(field: Field, to: Pointer, source: Pointer, count: Index | int) -> None:
    for at in to.offset.builder.loop(count * field.size, stride=field.size):
        field.in_memory.copy(to + at, source + at)


def add_multiple(field: Field) -> Kernel:
    """Builds the kernel (r, a, factor, count). r overlaps neither a nor the factor."""
    k, f = field.builder("add_multiple", "r[i] += a[i] * factor for i < count"), field.single
    r, a, factor = k.inout("r", None), k.input("a", None), k.input("factor", field.size)
    for at in k.loop(k.count("count") * field.size, stride=field.size):
        f.store(r + at, f.add(f.load(r + at), f.reduce(f.multiply_at(a + at, factor))))
    return k.finish()


def add_masked(field: Field) -> Kernel:
    """Builds the kernel (r, a, mask, count), for a mask of all ones or all zeros."""
    k, f = field.builder("add_masked", "r[i] += a[i] for i < count, under a mask"), field.single
    r, a, mask = k.inout("r", None), k.input("a", None), f.mask(k.word("mask"))
    for at in k.loop(k.count("count") * field.size, stride=field.size):
        f.store(r + at, f.add(f.load(r + at), [word & mask for word in f.load(a + at)]))
    return k.finish()
