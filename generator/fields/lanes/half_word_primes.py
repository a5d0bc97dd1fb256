"""GF(p) for a prime below 2^32. A product has a lane of 64 bits, and is kept below p 2^32.

In a vector, the even and the odd elements each have a register of products.
"""

from collections.abc import Sequence

from ...ir import Type, Value
from ...targets import Target
from ..protocol import Prepared, Reduced, Wide
from .modular import Modular, bounded, top_of
from .residues import HALF, ScaledResidues, low_half

_MOST_FOLDS = 3


def _times(a: Value, b: Value | int) -> Value:
    """Multiplies the low halves of the lanes. In a word, the high halves must be zero."""
    return a.mulwide(b, signed=False) if a.type.is_vector else a * b


class _HalfWords(ScaledResidues):
    def __init__(self, prime: int, target: Target, kind: Type, radix: int) -> None:
        super().__init__(prime, target, kind, 32, radix)
        self.wide_count = 2 if kind.is_vector else 1
        self.wide_size = 8
        self._sums = Modular(prime * HALF, 64, target)

    @property
    def prepared_count(self) -> int:
        return self.wide_count

    def _halves(self, values: Sequence[Value], side: int) -> Value:
        """Returns the low or the high half of each product, in the lane of its element."""
        if not self.kind.is_vector:
            return values[0] >> 32 if side else values[0]
        picks = [(i & ~1) + side + self.width * (i & 1) for i in range(self.width)]
        return values[0].shuffle(picks, 32, values[1])

    def prepare(self, a: Reduced) -> Prepared:
        return [a[0], a[0] >> 32] if self.kind.is_vector else a

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return [bounded(_times(x, y), (self.p - 1) ** 2) for x, y in zip(a, b, strict=True)]

    def widen(self, a: Reduced) -> Wide:
        shift, top = self.radix.bit_length() - 1, (self.p - 1) * self.radix
        return [bounded(low_half(x) << shift, top) for x in self.prepare(a)]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return [self._sums.accumulate(x, y) for x, y in zip(total, term, strict=True)]

    def from_word(self, word: Value) -> Reduced:
        low, high = (
            [bounded(_times(half, weight * self.radix**2 % self.p), (HALF - 1) * (self.p - 1))]
            for half, weight in ((low_half(word), 1), (word >> 32, HALF))
        )
        return self.reduce(self.accumulate(list(low), list(high)))


class HalfWordMontgomery(_HalfWords):
    """The multiple of p with the same low half as a product is taken from it."""

    method = "A product of 64 bits, then Montgomery's reduction by 2^32."

    def __init__(self, prime: int, target: Target, kind: Type) -> None:
        super().__init__(prime, target, kind, HALF)

    def _multiple(self, product: Value) -> Value:
        factor = _times(product, pow(self.p, -1, HALF))
        return _times(factor if self.kind.is_vector else low_half(factor), self.p)

    def reduce(self, total: Wide) -> Reduced:
        multiples = [self._multiple(product) for product in total]
        if self.kind.is_vector and self.modular.has_spare_bit:
            differences = [x - y for x, y in zip(total, multiples, strict=True)]
            return [self.modular.lift(self._halves(differences, 1))]
        return [self.modular.sub(self._halves(total, 1), self._halves(multiples, 1))]


class HalfWordFolding(_HalfWords):
    """For p = 2^k - c with a small c, the bits from k on join the low ones after a product by c."""

    reduction = "fold"

    def __init__(self, prime: int, target: Target, kind: Type) -> None:
        super().__init__(prime, target, kind, 1)
        self._split = prime.bit_length()
        self._small = (1 << self._split) - prime
        self.method = f"A product of 64 bits, then folding by 2^{self._split} = {self._small}."

    def _top_after_fold(self, top: int) -> int:
        return (1 << self._split) - 1 + (top >> self._split) * self._small

    def is_possible(self) -> bool:
        top = self._sums.modulus - 1
        for _ in range(_MOST_FOLDS):
            top = self._top_after_fold(top)
        return top < 2 * self.p

    def _below_twice(self, a: Value) -> Value:
        top = top_of(a, self._sums.modulus - 1)
        while top >= 2 * self.p:
            low, high = a & self.kind.repeat((1 << self._split) - 1, 64), a >> self._split
            a = low + (high if self._small == 1 else _times(high, self._small))
            top = self._top_after_fold(top)
        return a

    def reduce(self, total: Wide) -> Reduced:
        folded = [self._below_twice(product) for product in total]
        if self.modular.has_spare_bit:
            return [self.modular.trim(self._halves(folded, 0))]
        return [self._halves([Modular(self.p, 64, self.target).trim(x) for x in folded], 0)]
