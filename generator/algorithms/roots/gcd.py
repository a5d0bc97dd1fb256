"""The constant-time gcd of Bernstein and Yang, on polynomials with the highest coefficient first.

A division step cancels the first coefficient of g with that of f and drops it; if g had the lower
degree and that coefficient was not zero, the old g becomes f. delta is the degree of f less that of
g, and starts at 1. After 2d steps g is zero and f is the gcd, of degree (delta - 1) / 2.

Steps go in pairs, so that a coefficient is reduced once for both. delta is odd before a pair, which
leaves three cases. In each, the new f divides some a, and the new g is the remainder:

| If delta > 0 and | The new f | a | The new delta |
|---|---|---|---|
| g[0] is not 0 | g | f | 2 - delta |
| g[0] is 0 and g[1] is not | g without g[0] | f after a zero | -delta |
| otherwise, or if delta < 0 | f | g | delta + 2 |

With m pairs left the two degrees add up to 2m - 1. So neither polynomial has more than 2m
coefficients unless g is zero, and the divisor has at most m unless the quotient is zero.

`inverse` finds the quotient with an inversion. `fraction-free` multiplies a by f[0]^2 instead.
"""

from functools import cached_property

from ...fields import Field, Reduced
from ...ir import W64, Array, Builder, Carried, Index, Kernel, Layout, Pointer, Value, Workspace
from . import vectors
from .common import builder, computed, is_large, minimum
from .sums import ProductTerm, sums_of


class _DivisionSteps:
    """The three parts of a pair of steps, which emit into the kernel `k`."""

    def __init__(self, k: Builder, field: Field, method: str) -> None:
        self.k, self.operations, self.field = k, field.operations, field
        self.size, self.scales = field.size, method == "fraction-free"
        self.f, self.g = k.inout("f", None), k.inout("g", None) + self.size
        # The quotient's coefficients, negated, and what multiplies a.
        self.high, self.low, self.scale = (
            k.scratch(name, self.size) for name in ("high", "low", "scale")
        )
        self.spare = self.g + -self.size  # a[0], until the quotient is known

    def _is_zero(self, a: Pointer) -> Value:
        if is_large(self.field):
            return self.k.call_value(self.operations.zero_mask, a)
        return self.field.single.is_zero(self.field.single.load(a)).resize(W64)

    def arrange(self, delta: Value, length: Index) -> Value:
        """Makes the new f, and puts a one place before g. Returns the new delta."""
        k, f, g, size = self.k, self.f, self.g, self.size
        leads, starts_with_zero = (-delta).sar(63), self._is_zero(g)
        late = (leads & starts_with_zero).without(self._is_zero(g + size))
        swap = leads.without(starts_with_zero)
        word = vectors.word_for(self.field, size)
        swaps, is_late = (mask.splat(word) if word.is_vector else mask for mask in (swap, late))
        for at, count in vectors.pieces(k, self.field, size):
            f0, g0 = ((place + at).load(word, count) for place in (f, g))
            (self.spare + at).store(swaps.select(f0, g0), count)
        for i in k.loop(length * size, stride=size):
            for at, count in vectors.pieces(k, self.field, size):
                places = f, f + size, g, g + size
                f0, f1, g0, g1 = ((place + i + at).load(word, count) for place in places)
                (f + i + at).store(swaps.select(g0, is_late.select(g1, f0)), count)
                (g + i + at).store(swaps.select(f1, is_late.select(f0, g1)), count)
        either = swap | late
        return (delta ^ either) - either + (~late & 2)

    def quotient(self) -> None:
        k, operations, high, low, scale = self.k, self.operations, self.high, self.low, self.scale
        f0, f1, a0, a1 = self.f, self.f + self.size, self.spare, self.g
        if self.scales:
            k.call(operations.mul, low, a0, f1)
            k.call(operations.mul, high, a0, f0)
            k.call(operations.mul, self.spare, a1, f0)
            k.call(operations.sqr, scale, f0)
            k.call(operations.sub, low, low, self.spare)
        else:
            k.call(operations.inv, scale, f0)
            k.call(operations.mul, high, a0, scale)
            k.call(operations.mul, low, high, f1)
            k.call(operations.sub, low, low, a1)
            k.call(operations.mul, low, low, scale)
        if self.field.characteristic != 2:
            k.call(operations.neg, high, high)

    def remainder(self, divided: Index, length: Index) -> None:
        """Only the first `divided` coefficients of the remainder involve f."""
        k, lanes, f, g, size = self.k, self.field.lanes, self.f, self.g, self.size
        sums, step = sums_of(lanes, self.field.target), lanes.width * size
        factors = k.scratch("factors", 3 * sums.entry)
        high, low, scale = (factors + i * sums.entry for i in range(3))
        for to, source in ((high, self.high), (low, self.low), (scale, self.scale)):
            lanes.save(to, sums.factor(lanes.load_splat(source)))

        def load(at: Pointer) -> Reduced:
            """Different stores wrote a block's elements, and one load would wait for them."""
            if lanes.width > 2:
                return lanes.load(at)
            return lanes.load_lanes([at + lane * size for lane in range(lanes.width)])

        def block(at: Index, *products: tuple[Pointer, Pointer]) -> None:
            if self.scales:
                products = (*products, (scale, g + size))

            def terms(_: Carried) -> list[ProductTerm]:
                return [
                    ProductTerm(sums.restore(factor), sums.factor(load(source + at)))
                    for factor, source in products
                ]

            rest = None if self.scales else load(g + size + at)
            lanes.store(g + at, rest if rest and not products else sums.total(k, terms, rest=rest))

        for at in vectors.blocks(self.field, divided):
            block(at, (high, f + 2 * size), (low, f + size))
        done = computed((divided + (lanes.width - 1)) & -lanes.width)
        for at in k.loop((length - minimum(done, length)) * size, stride=step):
            block(computed(at + done * size))

    def remainder_by_calls(self, divided: Index, length: Index) -> None:
        k, operations, f, g, size = self.k, self.operations, self.f, self.g, self.size
        for at in k.loop(length * size, stride=size):
            if self.scales:
                k.call(operations.mul, g + at, g + at + size, self.scale)
            else:
                k.call(operations.copy, g + at, g + at + size)
        for at in k.loop(divided * size, stride=size):
            for factor, source in ((self.high, f + 2 * size), (self.low, f + size)):
                k.call(operations.mul, self.spare, factor, source + at)
                k.call(operations.add, g + at, g + at, self.spare)


class PolynomialGcd:
    """The gcd of polynomials of at most that degree, on a work space of type `layout`."""

    def __init__(self, field: Field, degree: int, method: str) -> None:
        self.field, self.method, vector = field, method, vectors.vector(field, degree)
        self.layout = Layout(f=vector, g=vector, inverse=Array(field.size))

    @cached_property
    def steps(self) -> Kernel:
        k = builder(
            self.field,
            "gcd",
            "f = a multiple of gcd(f, g) by an element; returns its degree",
            layout="f has degree + 1 coefficients, the first not zero. g has one unused element "
            "and then `degree` coefficients. Both have the highest first, and are padded with 0.",
            method=f"Division steps in pairs, {self.method}.",
        )
        steps = _DivisionSteps(k, self.field, self.method)
        remainder = steps.remainder_by_calls if is_large(self.field) else steps.remainder
        degree, delta = k.count("degree"), Carried([k.const(W64, 1)])
        for done in k.loop(degree, delta):
            left = degree - done
            with k.step("who divides whom"):
                delta.values = [steps.arrange(delta.values[0], minimum(left * 2, degree + 1))]
            with k.when(left > 1, likelihood=1):
                with k.step("quotient"):
                    steps.quotient()
                with k.step("remainder"):
                    remainder(left - 1, computed(minimum(left * 2 - 1, degree + 1)))
        return k.finish(delta.values[0] >> 1)

    @cached_property
    def find(self) -> Kernel:
        field = self.field
        k = builder(
            field,
            "find_gcd",
            "returns the degree of the gcd of a and a monic polynomial, and keeps it in work",
            layout="`monic` has the `degree` coefficients after the leading one, highest first. a "
            "has `degree` coefficients, lowest first.",
        )
        work, monic = k.workspace("work", self.layout), k.input("monic", None)
        a, degree = k.input("a", None), k.count("degree")
        k.clear(work.start, self.layout.offset("inverse"), field.target.widest)
        k.call(field.operations.from_uint, work["f"], 1)
        vectors.copy(field, work["f", 1], monic, degree)
        vectors.reverse(field, work["g", 1], a, degree)
        return k.finish(k.call_value(self.steps, work["f"], work["g"], degree))

    def make_monic(self, work: Workspace, count: Index) -> Pointer:
        """Returns the `count` coefficients after the leading 1 of the last gcd, highest first."""
        k = count.builder
        k.call(self.field.operations.inv, work["inverse"], work["f"])
        k.call(vectors.scale(self.field), work["f"], work["f"], work["inverse"], count + 1)
        return work["f", 1]
