"""GF(2^n) for n up to 32 in lanes: what every method shares, and the one by carry-less products."""

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div
from ...ir import Type, Value
from ...targets import Target
from ..binary.packed import element_size
from ..protocol import Prepared, Reduced, Wide
from .base import Lanes


class BinaryLanes(Lanes):
    """The parts of an element are its coefficients, `bits` at a time."""

    algebra: BinaryField

    def __init__(self, algebra: BinaryField, target: Target, kind: Type, bits: int) -> None:
        self.degree = n = algebra.degree
        super().__init__(algebra, target, kind, bits, ceil_div(n, bits), element_size(n))

    def stored_parts(self, value: int) -> list[int]:
        return [(value >> at) % (1 << self.bits) for at in range(0, self.degree, self.bits)]

    def is_not_canonical(self, encoding: Reduced) -> Value:
        used = self.degree - self.bits * (self.element_count - 1)
        excess = encoding[-1] & self.kind.repeat(-1 << used, self.lane)
        return ~excess.eq(0, self.lane)

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [x ^ y for x, y in zip(a, b, strict=True)]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return self.add(a, b)


class CarrylessLanes(BinaryLanes):
    """An element is one lane. Only those of 16 or 32 bits can be multiplied.

    The even and the odd elements are multiplied apart, each with room for its product. Of the three
    products that two words of two elements each give, the first and the last are wanted.
    """

    wide_count = 4
    method = "Carry-less products, then Barrett's reduction by a shift for each term."

    def __init__(self, algebra: BinaryField, target: Target, kind: Type) -> None:
        super().__init__(algebra, target, kind, 8 * element_size(algebra.degree))
        self._double = 2 * self.lane

    @property
    def prepared_count(self) -> int:
        return 2

    def _low_halves(self, a: Value) -> Value:
        return a & self.kind.repeat((1 << self.lane) - 1, self._double)

    def prepare(self, a: Reduced) -> Prepared:
        return [self._low_halves(a[0]), a[0].shr(self.lane, self._double)]

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return [x.clmul(y, half, half) for x, y in zip(a, b, strict=True) for half in (0, 1)]

    def widen(self, a: Reduced) -> Wide:
        return self.multiply(self.prepare(a), self.prepare(self.constant(a[0].builder, 1)))

    def _gathered(self, low: Value, high: Value) -> Value:
        """Returns the products that the two halves of each 128 bits gave, in lanes of their own."""
        count, block = self.kind.bits // self._double, 128 // self._double
        starts = range(0, count, block)
        picks = [at + side + i for at in starts for side in (0, count) for i in range(0, block, 2)]
        return low.shuffle(picks, self._double, high)

    def _narrowed(self, even: Value, odd: Value) -> Value:
        return self._low_halves(even) | odd.shl(self.lane, self._double)

    def reduce(self, total: Wide) -> Reduced:
        n, lane, k = self.degree, self.lane, total[0].builder
        products = self._gathered(*total[:2]), self._gathered(*total[2:])
        low, high = (
            self._narrowed(*products),
            self._narrowed(*(x.shr(n, 2 * lane) for x in products)),
        )
        reciprocal = gf2x.divmod(1 << (2 * n), self.algebra.modulus)[0]
        quotient = k.xor_all(high.shr(n - e, lane) for e in gf2x.exponents(reciprocal) if e > 1)
        multiple = k.xor_all(quotient.shl(e, lane) for e in self.algebra.low_exponents)
        return [(low ^ multiple) & self.kind.repeat((1 << n) - 1, lane)]
