"""Arithmetic modulo p on unsigned lanes, each value with the interval that holds it.

An operation reduces an operand only if its result could otherwise leave the lane, and then the
larger operand first. Along a sum, no placement needs fewer of these reductions. Every result is
proved to fit, which also lets a plain 64-bit addition or product serve all the lanes of a word.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import add, mul

from ...algebra.integers import round_up
from ...ir import Value
from ...targets import Target
from .intervals import Interval
from .reductions import Barrett, Fold


@dataclass(slots=True, eq=False)
class Bounded(Value):
    """Any operation of the IR forgets the bound, and so does a loop or memory."""

    range: Interval


def _bounded(value: Value, span: Interval) -> Bounded:
    return Bounded(value.builder, value.id, value.type, span)


class Residues:
    """Lanes of 16 bits for p < 2^7, or of 32 for p < 2^15. A `lane` of 64 is one residue in a
    word, kept below 2^32. A value that is not `Bounded` may be anything that its lane allows.
    """

    def __init__(self, p: int, lane: int, target: Target) -> None:
        self.p, self.lane, self.target = p, lane, target
        self.bits = min(lane, 32)
        self.half = self.bits // 2
        self.full, self.residue = Interval.of_lane(self.bits), Interval(0, p - 1)
        self._signed_half = Interval(0, (1 << (self.half - 1)) - 1)
        self.residue.within(self._signed_half, "a residue")
        self._barrett, self._fold = Barrett(p, self.bits), Fold(p, self.bits)

    def range(self, a: Value) -> Interval:
        return a.range if isinstance(a, Bounded) else self.full

    def top(self, a: Value) -> int:
        return self.range(a).high

    def known(self, a: Value, top: int | None = None) -> Bounded:
        """The caller vouches that no lane is past `top`, which is p - 1 by default."""
        return self._proved(a, self.residue if top is None else Interval(0, top))

    def _proved(self, a: Value, span: Interval) -> Bounded:
        return _bounded(a, span.within(self.full, f"a lane in {a.builder.name}"))

    def constant(self, like: Value, lanes: Sequence[int]) -> Bounded:
        packed = sum((c % self.p) << (self.lane * i) for i, c in enumerate(lanes))
        return self.known(like.builder.const(like.type, packed), max(c % self.p for c in lanes))

    # Instructions, for results that are known to fit.

    def _width(self, a: Value) -> int:
        return self.lane if a.type.is_vector else 64

    def _product(self, a: Value, b: Value | int, short: bool) -> Value:
        """Multiplies. In a word, b is one number. `short` says that both fit a signed half lane."""
        if self._width(a) == 32 and short:
            return a.madd(b, 32)
        return a.mul(b, self._width(a))

    def _low(self, a: Value, bits: int) -> Value:
        return a & a.type.repeat((1 << bits) - 1, self.lane)

    # Reductions.

    def below_twice(self, a: Value) -> Bounded:
        """Reduces each lane to less than 2p."""
        top = self.top(a)
        if top < 2 * self.p:
            return self.known(a, top)
        m, bits = self._barrett.multiplier, self.bits
        if self.lane == 64:
            quotient = (a * m) >> bits
        elif self._width(a) == 16:
            quotient = a.mulhi(m, 16, signed=False)
        else:
            # The even and the odd lanes, each with room for its whole product.
            evens = a.type.repeat((1 << bits) - 1, 2 * bits)
            if a.type.is_vector:
                low, high = (x.mulwide(m, signed=False) for x in (a, a >> bits))
            else:
                low, high = ((x & evens) * m for x in (a, a >> bits))
            quotient = low.shr(bits, 2 * bits) | (high & ~evens)
        span = Interval(0, self._barrett.greatest(top))
        span.within(Interval(0, 2 * self.p - 1), "Barrett's remainder")
        if self._width(a) == 32:  # the remainder fits 16 bits, where products are cheaper
            return _bounded(self._low(a.sub(quotient.mul(self.p, 16), 16), 16), span)
        return _bounded(a.sub(self._product(quotient, self.p, False), self._width(a)), span)

    def trim(self, a: Value, lane: int) -> Value:
        """Takes p from each lane that holds it. Lanes are below 2p, and may be half as wide."""
        p, kind = self.p, a.type
        if lane == 64:
            return a - p + ((a - p).sar(63) & p)
        if not kind.is_vector:
            reached = (a + kind.repeat((1 << (lane - 1)) - p, lane)) & kind.repeat(
                1 << (lane - 1), lane
            )
            return a - ((reached - (reached >> (lane - 1))) & kind.repeat(p, lane))
        less = a.sub(p, lane)
        if self.target.has("umin", kind, lane):
            return a.umin(less, lane)
        return less.add(less.sar(lane - 1, lane) & kind.repeat(p, lane), lane)

    def canonical(self, a: Value) -> Bounded:
        """Reduces each lane to less than p."""
        a = self.below_twice(a)
        return a if a.range.high < self.p else self.known(self.trim(a, self.lane))

    def shrink(self, a: Value) -> Bounded:
        """Applies the cheapest reduction that gains much."""
        top = self.top(a)
        folded = self._fold.greatest(top)
        if self._width(a) == 16 or self.lane == 64 or 2 * folded > top:
            return self.below_twice(a) if top >= 2 * self.p else self.canonical(a)
        split = self._fold.split
        high = self._product(a.shr(split, self.lane), self._fold.weight, short=True)
        return self.known(self._low(a, split).add(high, self._width(a)), folded)

    def at_most(self, a: Value, top: int) -> Bounded:
        """Reduces until no lane is past `top`, which is at least p - 1."""
        while self.top(a) > top:
            a = self.below_twice(a) if top < 2 * self.p <= self.top(a) else self.shrink(a)
        return _bounded(a, self.range(a))

    def _fitted(
        self, a: Value, b: Value, result: Callable[[Interval, Interval], Interval]
    ) -> tuple[Value, Value, Interval]:
        while not (span := result(self.range(a), self.range(b))) <= self.full:
            if max(self.top(a), self.top(b)) < self.p:
                span.within(self.full, "an operation on reduced operands")
            if a.id == b.id:
                a = b = self.shrink(a)
            elif self.top(a) >= self.top(b):
                a = self.shrink(a)
            else:
                b = self.shrink(b)
        return a, b, span

    # Arithmetic.

    def add(self, a: Value, b: Value) -> Bounded:
        a, b, span = self._fitted(a, b, add)
        return self._proved(a.add(b, self._width(a)), span)

    def total(self, terms: Iterable[Value]) -> Value:
        first, *rest = terms
        for term in rest:
            first = self.add(first, term)
        return first

    def sub(self, a: Value, b: Value) -> Bounded:
        """A multiple of p keeps the difference from being negative."""

        def bias(y: Interval) -> Interval:
            multiple = round_up(y.high, self.p)
            return Interval(multiple, multiple)

        a, b, _ = self._fitted(a, b, lambda x, y: x + bias(y))
        lift, width = bias(self.range(b)), self._width(a)
        lifted = a.add(a.builder.const(a.type, a.type.repeat(lift.high, self.lane)), width)
        return self._proved(lifted.sub(b, width), self.range(a) + lift - self.range(b))

    def mul(self, a: Value, b: Value) -> Bounded:
        """Multiplies lane by lane."""
        if a.type.is_vector or self.lane == 64:
            return self.scale(a, b)
        a, b, span = self._fitted(a, b, mul)
        return self._proved(a.mul(b, self.lane), span)

    def scale(self, a: Value, factor: Value | int) -> Bounded:
        """A vector `factor` is the same in each lane. In a word, it is just that one number."""
        if isinstance(factor, int):
            if factor % self.p == 1:
                return _bounded(a, self.range(a))
            factor = self.constant(a, [factor] * (a.type.bits // self._width(a)))
        a, b, span = self._fitted(a, factor, mul)
        short = self.range(a) | self.range(b) <= self._signed_half
        return self._proved(self._product(a, b, short), span)

    def halves(self, a: Value, top: int | None = None) -> tuple[Bounded, Bounded]:
        """Returns the low and the high half of each lane. Each is at most `top`, or p - 1."""
        low, high = self._low(a, self.half), a.shr(self.half, self.lane)
        return self.known(low, top), self.known(high, top)

    def has_madd(self, like: Value) -> bool:
        return self.target.has("madd", like.type, self.lane)

    def madd(self, a: Value, b: Value, top: int | None = None, uniform: bool = False) -> Bounded:
        """In each lane, the two products of its halves, summed. Those of b are below p, and those
        of a at most `top`. `uniform` says that all lanes of b are the same.
        """
        if self.has_madd(a):
            span = self.residue if top is None else Interval(0, top)
            allowed = Interval.of_lane(8) if self.lane == 16 else self._signed_half
            product = span.within(allowed, "a factor") * self.residue
            total = (product + product).within(Interval.of_lane(self.lane, True), "two products")
            return self._proved(a.madd(b, self.lane), total)
        xs, ys = self.halves(a, top), self.halves(b)
        if uniform and not a.type.is_vector:
            xs_ys = zip(xs, (self.known(y & ((1 << self.half) - 1)) for y in ys), strict=True)
            return self.add(*(self.scale(x, y) for x, y in xs_ys))
        return self.add(*(self.mul(x, y) for x, y in zip(xs, ys, strict=True)))
