"""GF(2^n) as an extension of GF(16) or GF(256), with the isomorphism.

An element has a digit of the small field for each element of a basis. Nothing here affects an
encoding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import accumulate, count, product
from operator import xor
from typing import Any, ClassVar

import flint

from . import bitmatrix, gf2x
from .binary_field import BinaryField
from .goppa_moduli import is_irreducible_over
from .moduli import default_modulus

GF16, GF256 = BinaryField(0b10011), BinaryField(default_modulus(8))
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


def _polynomial(field: BinaryField, coefficients: Sequence[int]) -> Any:
    """Returns FLINT's polynomial over the field."""
    lists: Any = [[(c >> i) & 1 for i in range(field.degree)] for c in coefficients]
    elements: Any = [_context(field)(each) for each in lists]  # FLINT's stubs omit lists
    return flint.fq_default_poly_ctx(_context(field))(elements)


@cache
def _context(field: BinaryField) -> Any:
    bits: Any = [(field.modulus >> i) & 1 for i in range(field.degree + 1)]
    return flint.fq_default_ctx(modulus=flint.fmpz_mod_poly_ctx(2)(bits))


def _number(element: Any) -> int:
    return sum(int(bit) << i for i, bit in enumerate(element.to_list()))


def _powers(field: BinaryField, a: int, length: int) -> list[int]:
    return list(accumulate([a] * (length - 1), field.mul, initial=1))


@dataclass(frozen=True)
class Tower(ABC):
    base: ClassVar[BinaryField]
    field: BinaryField

    @property
    def digits(self) -> int:
        return self.field.degree // self.base.degree

    @property
    @abstractmethod
    def basis(self) -> list[int]:
        """The element of GF(2^n) that each digit multiplies."""

    @cached_property
    def _small(self) -> list[int]:
        """The image in GF(2^n) of each element of the small field.

        The norms to that field lie in it, so a root of its modulus is among their powers.
        """
        field, base = self.field, self.base
        norms = (field.pow(a, (field.order - 1) // (base.order - 1)) for a in count(2))
        units = next(p for a in norms if len(set(p := _powers(field, a, base.order - 1))) == len(p))

        def is_root(log: int) -> bool:
            terms = (units[log * e % len(units)] for e in bitmatrix.ones(base.modulus))
            return not reduce(xor, terms)

        root = min(unit for log, unit in enumerate(units) if is_root(log))
        powers = _powers(field, root, base.degree)
        return [combine(powers, c) for c in range(base.order)]

    @cached_property
    def to_field(self) -> list[int]:
        """The image in GF(2^n) of each bit of the digits."""
        bits = [self._small[1 << t] for t in range(self.base.degree)]
        return [self.field.mul(bit, element) for element in self.basis for bit in bits]

    @cached_property
    def _from_field(self) -> list[int]:
        return bitmatrix.inverse(self.to_field)

    def stored(self, value: int) -> bytes:
        """Returns the digits of an element of GF(2^n), one in each byte."""
        bits, width = combine(self._from_field, value), self.base.degree
        return bytes((bits >> (width * j)) % self.base.order for j in range(self.digits))

    def frobenius_images(self, times: int) -> list[int]:
        """Returns the power 2^times of each element of the basis."""
        images = _powers(self.field, self.field.pow(2, 1 << times), self.field.degree)
        return [combine(images, element) for element in self.basis]


@dataclass(frozen=True)
class SparseTower(Tower):
    """GF(16)[y] / (y^d + y^k + a y^2 + b y + c), whose basis is the powers of y."""

    base = GF16
    tail: Tail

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

    def _root(self) -> int:
        """Finds a root of the tower's modulus in GF(2^n).

        The modulus splits there. Its roots r with Tr(a r) = 0 are those of the trace polynomial,
        the sum of the (a y)^(2^i), so each gcd with one of these about halves it.
        """
        n, field, small = self.field.degree, self.field, self._small
        powers = [[int(j == 1) for j in range(self.digits)]]
        while len(powers) < n:
            powers.append(self._square(powers[-1]))
        lower = [small[dict(self.tail).get(j, 0)] for j in range(self.digits)]
        factor = _polynomial(field, [*lower, 1])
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
            part = factor.gcd(_polynomial(field, trace))
            factor = part if part.degree() > 0 else factor
        return _number(factor.monic()[0])

    @cached_property
    def basis(self) -> list[int]:
        return _powers(self.field, self._root(), self.digits)


@dataclass(frozen=True)
class PointTower(Tower):
    """An element is a polynomial in x over GF(256), and digit j is its value at the point j.

    As x generates GF(2^n), its minimal polynomial is the modulus, and nothing needs to know it.
    """

    base = GF256

    @property
    def points(self) -> int:
        """The number of values that determine a product of two polynomials."""
        return 2 * self.digits - 1

    def __str__(self) -> str:
        return f"polynomials of degree below {self.digits} over GF(256)"

    def _lagrange(self, points: int) -> list[int]:
        """Returns, as elements, the polynomials that are 1 at one point and 0 at the others."""
        field, factors = self.field, [2 ^ point for point in self._small[:points]]
        whole = reduce(field.mul, factors)
        return [
            field.mul(whole, field.inv(field.mul(factor, self._small[_vanishing(j, points)])))
            for j, factor in enumerate(factors)
        ]

    @cached_property
    def basis(self) -> list[int]:
        return self._lagrange(self.digits)

    @cached_property
    def product_basis(self) -> list[int]:
        """The element that each value of an unreduced product multiplies."""
        return self._lagrange(self.points)

    @cached_property
    def _all_values(self) -> list[int]:
        """For each bit of the digits, the bytes of the values at all points."""
        images, digits = [], self.digits
        wholes = [_vanishing(at, digits) for at in range(self.points)]
        for j in range(digits):
            divisors = (GF256.mul(wholes[j], at ^ j or 1) for at in range(self.points))
            values = [GF256.mul(w, GF256.inv(d)) for w, d in zip(wholes, divisors, strict=True)]
            values[:digits] = (int(at == j) for at in range(digits))
            for _ in range(8):
                images.append(int.from_bytes(bytes(values), "little"))
                values = [GF256.reduce(value << 1) for value in values]
        return images

    def stored(self, value: int) -> bytes:
        """Returns the digits, and then the values at the other points."""
        digits = combine(self._from_field, value)
        return combine(self._all_values, digits).to_bytes(self.points, "little")


def _vanishing(at: int, points: int) -> int:
    """Returns the product in GF(256) of the differences between `at` and each other point."""
    return reduce(GF256.mul, (at ^ point for point in range(points) if point != at))


@cache
def tower_of(field: BinaryField) -> SparseTower | None:
    """Returns the field over GF(16), or None if no modulus of this shape gives its degree."""
    digits, rest = divmod(field.degree, 4)
    for tail in _tails(digits) if digits >= 4 and not rest else ():
        coefficients = [dict(tail).get(j, 0) for j in range(digits)] + [1]
        if not _has_root(digits, tail) and is_irreducible_over(GF16, coefficients):
            return SparseTower(field, tail)
    return None
