"""GF(p) for a prime between 2^32 and 2^64, by Montgomery's reduction with the radix 2^64.

A sum of products keeps its high word below p, since a multiple of p 2^64 changes nothing.
"""

from collections.abc import Sequence

from ...ir import W64, Type, Value
from ...ir.carries import add_carry, full_product
from ...targets import Target
from ..protocol import Prepared, Reduced, Wide
from .modular import bounded, top_of
from .residues import HALF, ScaledResidues, low_half

_LOOSE = 2**40  # the most in a low column between two carries


class WordResidues(ScaledResidues):
    def __init__(self, prime: int, target: Target, kind: Type) -> None:
        super().__init__(prime, target, kind, 64, HALF**2)
        self._highest = (prime - 1) ** 2 >> 64  # the high word of a product

    def widen(self, a: Reduced) -> Wide:
        return [*[bounded(a[0].builder.const(self.kind, 0), 0)] * (self.wide_count - 1), a[0]]

    def from_word(self, word: Value) -> Reduced:
        return self.from_encoding([word])  # the product by a residue is below p 2^64 for any word


class WordMontgomery(WordResidues):
    """One element in a general register. A Wide is a low and a high word."""

    wide_count, wide_size = 2, 16
    method = "A product of two words, then Montgomery's reduction by 2^64."

    def __init__(self, prime: int, target: Target) -> None:
        super().__init__(prime, target, W64)

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        low, high = full_product(a[0], b[0])
        return [low, bounded(high, self._highest)]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        zero = total[0].builder.const(W64, 0)
        low, carry = add_carry(total[0], term[0], None)
        high = bounded(add_carry(term[1], zero, carry)[0], top_of(term[1], self.p - 1) + 1)
        return [low, self.modular.accumulate(total[1], high)]

    def reduce(self, total: Wide) -> Reduced:
        low, high = total
        prime = self.repeated(low.builder, self.p)
        _, multiple = full_product(low * pow(self.p, -1, self.radix), prime)
        return [self.modular.sub(high, multiple)]


def _times(a: Value, b: Value | int) -> Value:
    return a.mulwide(b, signed=False)


class SplitWordMontgomery(WordResidues):
    """Vectors multiply only halves of words. A Wide is columns of weights 1, 2^32 and 2^64."""

    wide_count = 3
    method = "Four products of half words, then two rounds of Montgomery's reduction by 2^32."

    @property
    def prepared_count(self) -> int:
        return 2

    def prepare(self, a: Reduced) -> Prepared:
        return [a[0], a[0] >> 32]

    def columns(self, a: Prepared, b: Prepared) -> Wide:
        """Returns a product whose first two columns count only with their low halves."""
        low = _times(a[0], b[0])
        first = _times(a[0], b[1]) + (low >> 32)
        middle = _times(a[1], b[0]) + low_half(first)
        return [low, middle, _times(a[1], b[1]) + (first >> 32) + (middle >> 32)]

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        low, middle, high = self.columns(a, b)
        halves = (bounded(low_half(column), HALF - 1) for column in (low, middle))
        return [*halves, bounded(high, self._highest)]

    def multiply_word(self, word: Prepared, b: Prepared) -> Wide:
        """Multiplies a word that may be p or more."""
        low, middle, high = self.multiply(word, b)
        return [low, middle, bounded(high, self.p - 2)]

    def _carried(self, total: Wide, most: int) -> Wide:
        """Passes the carries up, if a low column may be past `most`."""
        low, middle, high = total
        top = max(top_of(low, _LOOSE), top_of(middle, _LOOSE))
        if top <= most:
            return total
        middle += low >> 32
        high = self.modular.accumulate(high, bounded(middle >> 32, 2 * top >> 32))
        return [*(bounded(low_half(column), HALF - 1) for column in (low, middle)), high]

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        columns = [
            bounded(x + y, top_of(x, _LOOSE) + top_of(y, _LOOSE))
            for x, y in zip(total[:2], term[:2], strict=True)
        ]
        return self._carried([*columns, self.modular.accumulate(total[2], term[2])], _LOOSE)

    def _high_of_multiple(self, column: Value) -> Value:
        """Returns the bits from 32 on of the least multiple of p that has the column's low half."""
        high, low = divmod(self.p, HALF)
        if low == 1:
            return _times(column, high)
        factor = _times(column, pow(self.p, -1, HALF))
        return _times(factor, high) + (_times(factor, low) >> 32)

    def _divided(self, low: Value, middle: Value, high: Value) -> Reduced:
        taken = self._high_of_multiple(low)
        # What the middle column must borrow for it: (taken - middle) / 2^32, rounded up.
        borrowed = (taken + self.repeated(low.builder, HALF - 1).without(middle)) >> 32
        return [self.modular.sub(high, self._high_of_multiple(middle - taken) + borrowed)]

    def reduce(self, total: Wide) -> Reduced:
        return self._divided(*self._carried(total, HALF - 1))

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        return self._divided(*self.columns(list(factor), self.prepare(a)))

    def mul(self, a: Reduced, b: Reduced) -> Reduced:
        return self.scale(self.prepare(a), b)
