"""Sums and differences of unsigned lanes, modulo a number that may leave them no spare bit."""

from typing import NamedTuple

from ...ir import W64, Value
from ...ir.carries import sub_borrow
from ...targets import Target
from ..ranges import Bounded, Interval


def bounded(a: Value, top: int) -> Bounded:
    """Returns the value with the promise that no lane is past `top`."""
    return Bounded(a.builder, a.id, a.type, Interval(0, top))


def top_of(a: Value, most: int) -> int:
    """Returns the bound of a value. One from a loop or from memory has lost it, and gets `most`."""
    return a.range.high if isinstance(a, Bounded) else most


def is_below(a: Value, b: Value, lane: int) -> Value:
    """Returns the mask of the lanes in which a < b, as unsigned numbers."""
    if a.type == W64 and lane == 64:
        zero = a.builder.const(W64, 0)
        return sub_borrow(zero, zero, sub_borrow(a, b, None)[1])[0]
    signs = a.type.repeat(1 << (lane - 1), lane)
    return (b ^ signs).gt(a ^ signs, lane)


class Modular(NamedTuple):
    """A first operand is below the modulus, and a second one is at most the modulus."""

    modulus: int
    lane: int
    target: Target

    @property
    def has_spare_bit(self) -> bool:
        return 2 * self.modulus <= 1 << self.lane

    def _repeated(self, like: Value) -> Value:
        return like.builder.const(like.type, like.type.repeat(self.modulus, self.lane))

    def lift(self, a: Value) -> Value:
        """Adds the modulus to each lane that is negative. The lanes must have a spare bit."""
        lane, modulus = self.lane, self._repeated(a)
        if self.target.has("umin", a.type, lane):
            return a.umin(a.add(modulus, lane), lane)
        if self.target.has("sar", a.type, lane):
            return a.add(a.sar(lane - 1, lane) & modulus, lane)
        return a.add(a.builder.const(a.type, 0).gt(a, lane) & modulus, lane)

    def trim(self, a: Value) -> Value:
        """Reduces lanes that are below twice the modulus, and so have a spare bit."""
        less = a.sub(self._repeated(a), self.lane)
        if self.target.has("umin", a.type, self.lane):
            return a.umin(less, self.lane)
        if self.modulus % 2**32 == 0 and self.target.has("umin", a.type, 32):
            return a.umin(less, 32)  # the low halves of the two are the same
        return self.lift(less)

    def add(self, a: Value, b: Value) -> Value:
        if self.has_spare_bit:
            return self.trim(a.add(b, self.lane))
        return self.sub(a, self._repeated(a).sub(b, self.lane))

    def sub(self, a: Value, b: Value) -> Value:
        if self.has_spare_bit:
            return self.lift(a.sub(b, self.lane))
        return a.sub(b, self.lane).add(is_below(a, b, self.lane) & self._repeated(a), self.lane)

    def accumulate(self, a: Value, b: Value) -> Bounded:
        """Adds residues, and reduces only if their bounds let the sum reach the modulus."""
        most = self.modulus - 1
        top = top_of(a, most) + top_of(b, most)
        return bounded(a.add(b, self.lane), top) if top <= most else bounded(self.add(a, b), most)
