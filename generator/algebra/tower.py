"""GF(2^n) as GF(16)[y] / (y^d + y^k + a y^2 + b y + c), for n = 4 d, with the isomorphism.

An element of the tower is the integer whose nibble j is the coefficient of y^j. Nothing here
affects an encoding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import count, product
from operator import xor
from typing import Any

import flint

from . import bitmatrix, gf2x
from .binary_field import BinaryField
from .goppa_moduli import is_irreducible_over

GF16 = BinaryField(0b10011)
PRODUCTS = [[GF16.mul(a, b) for b in range(16)] for a in range(16)]

_CONSTANT_TERMS = (1, 2, 6, 8, 9)  # one from each class of conjugates

Tail = tuple[tuple[int, int], ...]  # (exponent, coefficient) of the terms below y^d


def combine(images: Sequence[int], vector: int) -> int:
    """Returns the sum of the images that the bits of a vector select."""
    return reduce(xor, (images[i] for i in bitmatrix.ones(vector)), 0)


def _tails(digits: int) -> Iterator[Tail]:
    """Yields the lower terms of each modulus. Those without y^2 are cheaper, and come first."""
    for a, k, b, c in product(range(16), (3, 5), range(16), _CONSTANT_TERMS):
        if k < digits:
            yield tuple(term for term in ((k, 1), (2, a), (1, b), (0, c)) if term[1])


def _has_root(digits: int, tail: Tail) -> bool:
    def value(x: int) -> int:
        terms = (PRODUCTS[c][GF16.pow(x, e % 15)] for e, c in ((digits, 1), *tail))
        return reduce(xor, terms)

    return not all(map(value, range(1, 16)))


@dataclass(frozen=True)
class Tower:
    field: BinaryField
    tail: Tail

    @property
    def digits(self) -> int:
        return self.field.degree // 4

    def __str__(self) -> str:
        def term(exponent: int, coefficient: int) -> str:
            if exponent == 0:
                return f"{coefficient:#x}"
            power = gf2x.power_text("y", exponent)
            return power if coefficient == 1 else f"{coefficient:#x} {power}"

        terms = (term(*pair) for pair in ((self.digits, 1), *self.tail))
        return f"GF(16)[y] / ({' + '.join(terms)})"

    def _square(self, a: Sequence[int]) -> list[int]:
        c = [PRODUCTS[digit][digit] * even for digit in a for even in (1, 0)]
        for top in reversed(range(self.digits, len(c))):
            for exponent, coefficient in self.tail:
                c[top - self.digits + exponent] ^= PRODUCTS[coefficient][c[top]]
        return c[: self.digits]

    def _embedding(self) -> tuple[list[int], int]:
        """Finds the elements of GF(16) in GF(2^n), and a root of the tower's modulus.

        The modulus splits there. Its roots r with Tr(a r) = 0 are those of the trace polynomial,
        the sum of the (a y)^(2^i), so each gcd with one of these about halves it.
        """
        n, field = self.field.degree, self.field
        bits = flint.fmpz_mod_poly_ctx(2)([(field.modulus >> i) & 1 for i in range(n + 1)])
        context = flint.fq_default_ctx(modulus=bits)

        def polynomial(coefficients: Sequence[int]) -> Any:
            lists: Any = [[(c >> i) & 1 for i in range(n)] for c in coefficients]
            elements: Any = [context(each) for each in lists]  # FLINT's stubs omit lists
            return flint.fq_default_poly_ctx(context)(elements)

        def number(element: Any) -> int:
            return sum(int(bit) << i for i, bit in enumerate(element.to_list()))

        alpha = min(number(root) for root, _ in polynomial([1, 1, 0, 0, 1]).roots())
        small = [combine([field.pow(alpha, t) for t in range(4)], c) for c in range(16)]
        powers = [[int(j == 1) for j in range(self.digits)]]
        while len(powers) < n:
            powers.append(self._square(powers[-1]))
        factor = polynomial([small[dict(self.tail).get(j, 0)] for j in range(self.digits)] + [1])
        for exponent in count(1):
            if factor.degree() == 1:
                break
            a, sums = field.reduce(1 << exponent), [[0] * 16 for _ in range(self.digits)]
            for power in powers:
                for by_digit, digit in zip(sums, power, strict=True):
                    by_digit[digit] ^= a
                a = field.sqr(a)
            planes = (
                [reduce(xor, (by_digit[c] for c in range(16) if (c >> t) & 1)) for t in range(4)]
                for by_digit in sums
            )
            trace = [
                reduce(xor, map(field.mul, p, (small[1 << t] for t in range(4)))) for p in planes
            ]
            part = factor.gcd(polynomial(trace))
            factor = part if part.degree() > 0 else factor
        return small, number(factor.monic()[0])

    @cached_property
    def to_field(self) -> list[int]:
        """Returns the image in GF(2^n) of each bit of an element of the tower."""
        (small, root), power, images = self._embedding(), 1, []
        for _ in range(self.digits):
            images += [self.field.mul(small[1 << t], power) for t in range(4)]
            power = self.field.mul(power, root)
        return images

    @cached_property
    def from_field(self) -> list[int]:
        return bitmatrix.inverse(self.to_field)

    def frobenius_images(self, times: int) -> list[int]:
        """Returns (y^j)^(2^times) for each j."""
        step, power, images = self.to_field[4], 1, []
        for _ in range(times):
            step = self.field.sqr(step)
        for _ in range(self.digits):
            images.append(combine(self.from_field, power))
            power = self.field.mul(power, step)
        return images


@cache
def tower_of(field: BinaryField) -> Tower | None:
    """Returns the field as a tower, or None if no modulus of this shape gives its degree."""
    digits, rest = divmod(field.degree, 4)
    for tail in _tails(digits) if digits >= 4 and not rest else ():
        coefficients = [dict(tail).get(j, 0) for j in range(digits)] + [1]
        if not _has_root(digits, tail) and is_irreducible_over(GF16, coefficients):
            return Tower(field, tail)
    return None
