"""GF(p) for a prime below 2^15, with the digits and the Barrett reduction of `small_prime`."""

from ...algebra.odd_field import OddField
from ...ir import Type, Value
from ...targets import Target
from ..protocol import Prepared, Reduced, Wide
from ..small_prime.digits import PackedDigits
from .base import Lanes
from .modular import is_below


class ShortResidues(Lanes):
    """The even and the odd digits are multiplied apart, each in a lane of twice their width."""

    wide_count = 2
    method = "Products in lanes of twice the width, then Barrett's reduction."

    def __init__(self, prime: int, target: Target, kind: Type) -> None:
        self.digits = digits = PackedDigits(prime, kind, target, target.cpu.straight_operations)
        super().__init__(OddField(prime, (0, 1)), target, kind, digits.bits, 1, digits.size)

    @property
    def prepared_count(self) -> int:
        return 2

    def stored_parts(self, value: int) -> list[int]:
        return [value]

    def is_not_canonical(self, encoding: Reduced) -> Value:
        greatest = self.repeated(encoding[0].builder, self.digits.p - 1)
        return is_below(greatest, encoding[0], self.lane)

    def add(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.add(a[0], b[0])]

    def sub(self, a: Reduced, b: Reduced) -> Reduced:
        return [self.digits.sub(a[0], b[0])]

    def prepare(self, a: Reduced) -> Prepared:
        return list(self.digits.split(a[0]))

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        sums = self.digits.sums
        return [sums.mul(sums.known(x), sums.known(y)) for x, y in zip(a, b, strict=True)]

    def widen(self, a: Reduced) -> Wide:
        return self.prepare(a)

    def accumulate(self, total: Wide, term: Wide) -> Wide:
        return [self.digits.sums.add(x, y) for x, y in zip(total, term, strict=True)]

    def reduce(self, total: Wide) -> Reduced:
        return [self.digits.merge(*total)]
