"""What the arithmetics of all towers share. Byte j of an element is its digit j."""

from abc import abstractmethod
from functools import reduce
from operator import or_

from ...algebra.tower import Tower
from ...ir import W64, Builder, Pointer, Type, Value
from ..protocol import Arithmetic, Reduced


def bit_masks(at: Pointer, count: int, kind: Type) -> list[Value]:
    """Returns a mask for each of the low bits of a byte."""
    byte = at.load_splat(kind, 1)
    return [byte.shl(31 - i, 32).sar(31, 32) for i in range(count)]


class TowerArithmetic(Arithmetic):
    tower: Tower
    layout: str  # of an element, as a sentence
    matrix_squarings: int  # that cost about as much as `frobenius_at`

    @abstractmethod
    def frobenius_at(self, a: Pointer, times: int) -> Reduced:
        """Returns a^(2^times), by a matrix over the digits."""

    def stored(self, value: int) -> bytes:
        return self.tower.stored(value).ljust(self.size, b"\0")

    def constant(self, k: Builder, value: int) -> Reduced:
        data, step = self.stored(value), self.kind.size
        words = (data[at : at + step] for at in range(0, self.size, step))
        return [k.const(self.kind, int.from_bytes(word, "little")) for word in words]

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self.add(a, b)

    def is_zero(self, a: Reduced) -> Value:
        any_bit, words = reduce(or_, a), self.kind.size // W64.size
        for bit in range(words.bit_length() - 1):
            any_bit |= any_bit.shuffle([i ^ (1 << bit) for i in range(words)], 64)
        return any_bit.eq(0)
