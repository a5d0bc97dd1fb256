"""The constant-time gcd of Bernstein and Yang, on polynomials with the highest coefficient first.

A step cancels the first coefficient of g with that of f and drops it; if g had the lower degree
and that coefficient was not zero, the old g becomes f. After 2d - 1 steps g is zero and f is the
gcd, of degree delta / 2. With m steps left, either g is zero already, and nothing changes any
more, or neither has more than m + 1 coefficients. So the later steps are shorter.

`fraction-free` takes two products for each coefficient. `inverse` takes one, and an inversion.
"""

from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Value
from ..field import Operations
from .common import blocks, builder, load_apart, minimum, reduced_sum


def gcd_builder(operations: Operations, method: str) -> tuple[Builder, Pointer, Pointer, Index]:
    k = builder(
        operations.field,
        "gcd",
        "f = a multiple of gcd(f, g) by an element; returns its degree",
        layout="f has degree + 1 coefficients, the first not zero. g has one unused element and "
        "then `degree` coefficients. Both have the highest first, and are padded with zeros.",
        method=f"Division steps, {method}.",
    )
    return k, k.inout("f", None), k.inout("g", None) + operations.size, k.count("degree")


def next_delta(delta: Value, g_starts_with_zero: Value) -> tuple[Value, Value]:
    """Whether g becomes f, as a word of all ones or all zeros, and delta after the step."""
    swap = (-delta).sar(63).without(g_starts_with_zero)
    return swap, (delta ^ swap) - swap + 1


def gcd(operations: Operations, method: str) -> Kernel:
    k, f, g, degree = gcd_builder(operations, method)
    lanes, size = operations.field.lanes, operations.size
    ratio = k.scratch("ratio", size) if method == "inverse" else None
    steps, state = degree * 2 - 1, Carried([k.const(W64, 1)])
    for step in k.loop(steps, state):
        if ratio is not None:
            k.call(operations.inv, ratio, f)
            k.call(operations.mul, ratio, ratio, g)
        with k.step("who leads"):
            is_zero = lanes.is_zero(lanes.load_splat(g)).resize(W64)
            swap, delta = next_delta(state.values[0], is_zero)
            state.values, mask = [delta], lanes.mask(swap)
        of_f = lanes.prepare(lanes.neg(lanes.load_splat(ratio or g)))
        of_g = lanes.prepare(lanes.load_splat(f))
        for at in blocks(k, lanes, minimum(steps - step + 1, degree) + 1):
            old_f, old_g = lanes.load(f + at), load_apart(lanes, g + at)
            lanes.store(f + at, lanes.select(mask, old_g, old_f))
            product = lanes.multiply(of_f, lanes.prepare(old_f))
            if ratio is None:
                new_g = reduced_sum(lanes, [product, lanes.multiply(of_g, lanes.prepare(old_g))])
            else:
                new_g = lanes.add(old_g, lanes.reduce(product))
            lanes.store(g + at + -size, new_g)
    return k.finish(state.values[0] >> 1)
