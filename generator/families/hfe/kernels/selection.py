"""What signing does with the roots that it has found."""

from ....algebra.binary_field import BinaryField
from ....algorithms.counting import parity
from ....fields import Operations
from ....ir import W64, Builder, Carried, Kernel
from .central import Central


def trace_mask(field: BinaryField) -> int:
    """Bit i is the trace of x^i: the i-th power sum of the modulus's roots, by Newton's rule."""
    n = field.degree
    steps = [n - exponent for exponent in field.low_exponents]
    sums = [n & 1]
    for i in range(1, n):
        own = i if i in steps else 0
        sums.append((own + sum(sums[i - step] for step in steps if step < i)) & 1)
    return sum(bit << i for i, bit in enumerate(sums))


def accept_kernel(most_roots: int) -> Kernel:
    k = Builder("is_accepted", f"1 if the count of roots is from 1 to {most_roots}, else 0.")
    below = k.word("count") - 1
    return k.finish((below - most_roots).without(below) >> 63)


def trace_kernel(central: Central, operations: Operations, field: BinaryField) -> Kernel:
    size, encoded, mask = operations.size, operations.field.encoded_size, trace_mask(field)
    k = Builder("trace_of_product", "The trace of a x, which is 0 or 1. a is given by its bits.")
    a, x = k.input("a", central.shape.entry), k.input("x", size)
    product, bits = k.scratch("product", size), k.scratch("bits", encoded)
    k.call(central.element, product, a)
    k.call(operations.mul, product, product, x)
    k.call(operations.to_bytes, bits, product)
    words = (
        (bits + at).load(W64, min(8, encoded - at)) & (mask >> (8 * at))
        for at in range(0, encoded, 8)
    )
    return k.finish(parity(k.xor_all(words)))


def choose_kernel(operations: Operations) -> Kernel:
    f, size = operations.f, operations.size
    k = Builder(
        "choose_root",
        "out = the encoding of roots[g mod count], where g is the first word of the digest.",
        layout="There are `slots` roots, which is public. The count is secret, and no more.",
        method="Restoring division, a bit at a time. Then every root is read.",
    )
    out, roots = k.output("out", operations.field.encoded_size), k.input("roots", None)
    digest, count, slots = k.input("digest", 8), k.word("count"), k.count("slots")
    chosen = k.scratch("chosen", size)
    with k.step("remainder"):
        state = Carried([k.const(W64, 0), digest.load(W64)])
        for _ in k.loop(64, state):
            rest, g = state.values
            less = ((rest << 1) | (g >> 63)) - count
            state.values = [less + (less.sar(63) & count), g << 1]
    with k.step("pick"):
        picked = Carried(f.zero(k))
        for i in k.loop(slots, picked):
            hit = f.mask(state.values[0].eq(i.data()))
            picked.values = f.select(hit, f.load(roots + i * size), picked.values)
        f.store(chosen, picked.values)
    k.call(operations.to_bytes, out, chosen)
    return k.finish()
