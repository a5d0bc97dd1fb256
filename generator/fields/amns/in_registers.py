"""Digits for a target that shuffles any two registers in one instruction.

The layout and the bounds are those of `digits.py`, but a rotation of the digits needs no trip
through memory. So products are Toeplitz matrices in registers, the FFT's butterflies are straight
code, and a matrix with few diagonals, such as a + b X, is applied one diagonal at a time.
"""

import itertools
from collections.abc import Sequence
from functools import cache, reduce

from ...algebra.amns import PHI, Amns, Matrix
from ...ir import Pointer, Type, Value
from ...targets import Target
from ..large_prime.coefficients import CoefficientPrices
from ..pricing import price
from .digits import AmnsDigits
from .toeplitz import cheapest_product, product_cycles

_CHAINS = 6  # vectors that are divided side by side


def suits(system: Amns, target: Target) -> bool:
    """Tells whether the target has such shuffles, and unreduced digits fill its vectors."""
    kind = target.widest
    return target.has("permute2", kind, 32) and system.dimension % (kind.bits // 64) == 0


def _gathered(digits: Sequence[Value], picks: Sequence[int]) -> Value:
    """Returns the digits with these numbers, which lie in at most two of the vectors."""
    lanes = len(picks)
    first, last = picks[0] // lanes, picks[-1] // lanes
    places = [pick % lanes + (0 if pick // lanes == first else lanes) for pick in picks]
    if first != last:
        return digits[first].shuffle(places, 32, digits[last])
    return digits[first] if places == list(range(lanes)) else digits[first].shuffle(places, 32)


def _by_diagonals(digits: Sequence[Value], matrix: Matrix, lane: int) -> list[Value]:
    """Returns the signed 32-bit digits of some coefficients times a matrix, in such lanes."""
    k, kind, n = digits[0].builder, digits[0].type, len(matrix)
    count, starts, result = kind.bits // lane, range(0, len(digits) * kind.bits // 32, n), []
    for start, first in itertools.product(starts, range(0, n, count)):
        columns, terms = range(first, first + count), []
        for offset in range(n):
            rows = [(j - offset) % n for j in columns]
            entries = [matrix[i][j] % PHI for i, j in zip(rows, columns, strict=True)]
            if not any(entries):
                continue
            term = _gathered(digits, [start + i for i in rows for _ in range(lane // 32)])
            factors = k.const(kind, sum(entry << (lane * i) for i, entry in enumerate(entries)))
            if lane == 64:
                term = term.mulwide(factors)
            elif set(entries) != {1}:
                term = term.mul(factors, 32)
            terms.append(term)
        result.append(reduce(lambda x, y: x.add(y, lane), terms or [k.const(kind, 0)]))
    return result


def _quotient_multiples(system: Amns, low_halves: list[Value]) -> list[Value]:
    """Returns Q G in lanes of 64 bits, where Q is the digits over G modulo 2^32."""
    quotient = low_halves
    for factor in system.inverse_factors:
        quotient = _by_diagonals(quotient, factor, 32)
    return _by_diagonals(quotient, system.basis, 64)


@cache
def _division_cycles(system: Amns, target: Target, kind: Type) -> float:
    def build(r: Pointer, a: Pointer, _: Pointer) -> None:
        digits = a.load_words(kind, 4 * system.dimension // kind.size)
        r.store_words(_quotient_multiples(system, digits))

    cost = price(target, build)
    return cost.throughput + cost.latency * target.cpu.unhidden_wait


class RegisterDigits(AmnsDigits):
    base_product = "toeplitz"
    widest = True

    def _prices(self) -> CoefficientPrices:
        prices, system = super()._prices(), self.system
        self._product = cheapest_product(system, self.target, self._largest_factor)
        product = product_cycles(self._product) + self.target.cpu.dependent_call_cycles
        if not system.binomial:
            return prices._replace(product=product)
        division = _division_cycles(system, self.target, self.vectors.kind)
        return prices._replace(product=product, reduction=self.divisions * division)

    @property
    def _largest_factor(self) -> int:
        """Bounds the digits of a factor, which may be one of Karatsuba's sums."""
        return min(self.rho << (self.degree - 1).bit_length(), (2**31 - 1) // abs(self.system.wrap))

    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        k, product = r.offset.builder, self._product
        with k.step(f"product modulo {self._modulus}, {product.description}"):
            spare = k.shared_scratch("pieces", product.spare_size)
            for i, x in enumerate(product.multiply(a, b, spare)):
                place = r + i * x.type.size
                place.store(x + place.load(x.type) if add else x)

    def _batch(self, count: int) -> int:
        """A division is one long chain, so several go side by side."""
        vectors = self.size // self.vectors.kind.size
        return min(count, max(1, _CHAINS // vectors)) if self.system.binomial else 1

    def _divide(self, r: Pointer, c: Pointer, lane: int, count: int) -> None:
        if not self.system.binomial:
            super()._divide(r, c, lane, count)
            return
        k, v = r.offset.builder, self.vectors
        with k.step("divide by 2^32"):
            digits = low_halves = c.load_words(v.kind, count * v.size(lane) // v.kind.size)
            if lane == 64:
                pairs = zip(digits[::2], digits[1::2], strict=True)
                low_halves = [x.shuffle(range(0, 2 * v.lanes, 2), 32, y) for x, y in pairs]
            else:  # c is below 2^31 and cancels the low half, so rounding does as well
                digits = [k.const(v.kind, v.kind.repeat(2**31, 64))] * (2 * len(digits))
            pairs = zip(digits, _quotient_multiples(self.system, low_halves), strict=True)
            self._write(r, v.high_halves(x - multiple for x, multiple in pairs))

    def _combine_rounded(self, r: Pointer, a: Pointer, b: Pointer, sign: int) -> None:
        if not self.system.binomial:
            super()._combine_rounded(r, a, b, sign)
            return
        k, v, system = r.offset.builder, self.vectors, self.system
        pairs = zip(v.load(a, 32), v.load(b, 32), strict=True)
        digits = [x.add(y, 32) if sign > 0 else x.sub(y, 32) for x, y in pairs]
        with k.step("subtract the nearest digits that stand for 0"):
            scaled = _by_diagonals(digits, system.reciprocal, 64)
            quotient = list(v.high_halves(x + 2**31 for x in scaled))
            pairs = zip(digits, _by_diagonals(quotient, system.basis, 32), strict=True)
            r.store_words([x.sub(multiple, 32) for x, multiple in pairs])
