"""What GF(p) in lanes of 32 bits shares with GF(p) in lanes of 64."""

from abc import abstractmethod

from ...algebra.odd_field import OddField
from ...ir import Builder, Type, Value
from ...targets import Target
from ..protocol import Reduced
from .base import Lanes
from .modular import Modular, is_below

HALF = 2**32


def low_half(a: Value) -> Value:
    return a & a.type.repeat(HALF - 1, 64)


class ScaledResidues(Lanes):
    """A lane holds a `radix` modulo p for the element a, and `reduce` divides by the radix."""

    reduction = "montgomery"  # its word in [tuning]

    def __init__(self, prime: int, target: Target, kind: Type, bits: int, radix: int) -> None:
        super().__init__(OddField(prime, (0, 1)), target, kind, bits, 1, bits // 8)
        self.p, self.radix = prime, radix
        self.modular = Modular(prime, self.lane, target)

    def stored_parts(self, value: int) -> list[int]:
        return [value * self.radix % self.p]

    def _plain(self, k: Builder, number: int) -> Reduced:
        """Returns a factor that holds this very number."""
        return [self.repeated(k, number % self.p)]

    def is_not_canonical(self, encoding: Reduced) -> Value:
        return is_below(self.repeated(encoding[0].builder, self.p - 1), encoding[0], self.lane)

    def from_encoding(self, encoding: Reduced) -> Reduced:
        if self.radix == 1:
            return encoding
        return self.mul(encoding, self._plain(encoding[0].builder, self.radix**2))

    def to_encoding(self, a: Reduced) -> Reduced:
        return a if self.radix == 1 else self.mul(a, self._plain(a[0].builder, 1))

    @abstractmethod
    def from_word(self, word: Value) -> Reduced:
        """Returns the element that a lane of 64 bits is modulo p."""

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.modular.add(a[0], b[0])]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.modular.sub(a[0], b[0])]
