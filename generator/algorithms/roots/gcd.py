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

from collections.abc import Iterable

from ...fields import Operations
from ...ir import V128, W64, Builder, Carried, Index, Kernel, Pointer, Type, Value
from .cells import Calls
from .common import blocks, builder, held, is_bulky, load_apart, minimum
from .sums import Term, sums_of


class _Gcd:
    def __init__(self, k: Builder, operations: Operations, method: str) -> None:
        self.k, self.operations, self.field = k, operations, operations.field
        self.size, self.scales = operations.size, method == "fraction-free"
        self.f, self.g = k.inout("f", None), k.inout("g", None) + self.size
        # The quotient's coefficients, negated, and what multiplies a.
        self.high, self.low, self.scale = (
            k.scratch(name, self.size) for name in ("high", "low", "scale")
        )
        self.spare = self.g + -self.size  # a[0], until the quotient is known

    def _is_zero(self, a: Pointer) -> Value:
        if is_bulky(self.field):
            return Calls(self.operations).is_zero(a)
        return self.field.single.is_zero(self.field.single.load(a)).resize(W64)

    def _pieces(self, word: Type) -> Iterable[tuple[Index | int, int]]:
        if is_bulky(self.field):
            return self.k.pieces(self.size, word)
        return [(at, min(word.size, self.size - at)) for at in range(0, self.size, word.size)]

    def arrange(self, delta: Value, length: Index) -> Value:
        """Makes the new f, and puts a one place before g. Gives the new delta."""
        k, f, g, size = self.k, self.f, self.g, self.size
        leads, starts_with_zero = (-delta).sar(63), self._is_zero(g)
        late = (leads & starts_with_zero).without(self._is_zero(g + size))
        swap = leads.without(starts_with_zero)
        word = self.field.target.widest
        word = V128 if word.size > size and word.is_vector else word
        swaps, is_late = (mask.splat(word) if word.is_vector else mask for mask in (swap, late))
        for at, count in self._pieces(word):
            f0, g0 = ((place + at).load(word, count) for place in (f, g))
            (self.spare + at).store(swaps.select(f0, g0), count)
        for i in k.loop(length * size, stride=size):
            for at, count in self._pieces(word):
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

        def block(at: Index, *products: tuple[Pointer, Pointer]) -> None:
            products += ((scale, g + size),) * self.scales

            def terms(_: Carried) -> list[Term]:
                return [
                    Term(sums.restore(factor), sums.factor(load_apart(lanes, source + at)))
                    for factor, source in products
                ]

            rest = None if self.scales else load_apart(lanes, g + size + at)
            lanes.store(g + at, rest if rest and not products else sums.total(k, terms, rest=rest))

        for at in blocks(k, lanes, divided):
            block(at, (high, f + 2 * size), (low, f + size))
        done = held((divided + (lanes.width - 1)) & -lanes.width)
        for at in k.loop((length - minimum(done, length)) * size, stride=step):
            block(held(at + done * size))

    def remainder_by_calls(self, divided: Index, length: Index) -> None:
        k, operations, f, g, size = self.k, self.operations, self.f, self.g, self.size
        for at in k.loop(length * size, stride=size):
            if self.scales:
                k.call(operations.mul, g + at, g + at + size, self.scale)
            else:
                Calls(operations).copy(g + at, g + at + size)
        for at in k.loop(divided * size, stride=size):
            for factor, source in ((self.high, f + 2 * size), (self.low, f + size)):
                k.call(operations.mul, self.spare, factor, source + at)
                k.call(operations.add, g + at, g + at, self.spare)


def gcd(operations: Operations, method: str) -> Kernel:
    k = builder(
        operations.field,
        "gcd",
        "f = a multiple of gcd(f, g) by an element; returns its degree",
        layout="f has degree + 1 coefficients, the first not zero. g has one unused element and "
        "then `degree` coefficients. Both have the highest first, and are padded with zeros.",
        method=f"Division steps in pairs, {method}.",
    )
    steps = _Gcd(k, operations, method)
    degree, delta = k.count("degree"), Carried([k.const(W64, 1)])
    for done in k.loop(degree, delta):
        left = degree - done
        with k.step("who divides whom"):
            delta.values = [steps.arrange(delta.values[0], minimum(left * 2, degree + 1))]
        for _ in k.loop((1 - left) >> 63):
            with k.step("quotient"):
                steps.quotient()
            with k.step("remainder"):
                rule = steps.remainder_by_calls if is_bulky(operations.field) else steps.remainder
                rule(left - 1, held(minimum(left * 2 - 1, degree + 1)))
    return k.finish(delta.values[0] >> 1)
