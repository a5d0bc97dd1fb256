"""The polynomial rings in which moduli are read, with limits on degree and work."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ..algebra import gf2x
from ..algebra.binary_field import BinaryField
from .expression import ExpressionError
from .messages import show

MAX_STEPS = 1_000_000

Terms = dict[int, int]
"""Exponent to non-zero coefficient."""


class Limits:
    def __init__(self, max_degree: int) -> None:
        self._max_degree = max_degree
        self._steps = 0

    def check_degree(self, degree: int) -> None:
        if degree > self._max_degree:
            raise ExpressionError(f"its degree is past the limit of {self._max_degree}")

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise ExpressionError(f"multiplying it out is past the limit of {MAX_STEPS} steps")


class _Unknown:
    """The one variable of a polynomial. It takes the name that the formula uses first."""

    def __init__(self) -> None:
        self.name = ""

    def check(self, name: str) -> None:
        if self.name not in ("", name):
            has_digit = name[-1].isdigit() or self.name[-1].isdigit()
            hint = "; a power needs ^" if has_digit else ""
            raise ExpressionError(
                f"it mixes the variables {show(self.name)} and {show(name)}{hint}"
            )
        self.name = name


class BinaryPolynomials:
    """GF(2)[x], with any name for x. Decimal numbers count modulo 2, and others are bit masks."""

    def __init__(self, max_degree: int) -> None:
        self._limits = Limits(max_degree)
        self.unknown = _Unknown()

    def number(self, value: int) -> int:
        return value % 2

    def bit_pattern(self, value: int) -> int:
        self._limits.check_degree(gf2x.degree(value))
        return value

    def variable(self, name: str) -> int:
        self.unknown.check(name)
        return gf2x.X

    def add(self, a: int, b: int) -> int:
        return a ^ b

    def negate(self, a: int) -> int:
        return a

    def multiply(self, a: int, b: int) -> int:
        self._limits.check_degree(gf2x.degree(a) + gf2x.degree(b))
        self._limits.spend(min(a.bit_count(), b.bit_count()))
        return gf2x.mul(a, b)

    def power(self, a: int, exponent: int) -> int:
        if a <= 1:
            return a if exponent else 1
        self._limits.check_degree(gf2x.degree(a) * exponent)
        result = 1
        for bit in f"{exponent:b}":
            result = gf2x.square(result)
            if bit == "1":
                result = self.multiply(result, a)
        return result


class _SparsePolynomials(ABC):
    """A subclass gives the arithmetic of the coefficients, and the price of a product of two."""

    def __init__(self, max_degree: int, price: int = 1) -> None:
        self._limits, self._price = Limits(max_degree), price

    @abstractmethod
    def number(self, value: int) -> Terms: ...

    def bit_pattern(self, value: int) -> Terms:
        return self.number(value)

    @abstractmethod
    def _sum(self, a: int, b: int) -> int:
        """Returns a sum that is reduced, even if b is not."""

    @abstractmethod
    def _product(self, a: int, b: int) -> int: ...

    def add(self, a: Terms, b: Terms) -> Terms:
        total = dict(a)
        for exponent, coefficient in b.items():
            self._add_term(total, exponent, coefficient)
        return total

    def multiply(self, a: Terms, b: Terms) -> Terms:
        self._limits.check_degree(max(a, default=0) + max(b, default=0))
        self._limits.spend(len(a) * len(b) * self._price + 1)
        product: Terms = {}
        for i, left in a.items():
            for j, right in b.items():
                self._add_term(product, i + j, self._product(left, right))
        return product

    def power(self, a: Terms, exponent: int) -> Terms:
        self._limits.check_degree(max(a, default=0) * exponent)
        result = {0: 1}
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, a)
        return result

    def _add_term(self, terms: Terms, exponent: int, coefficient: int) -> None:
        if total := self._sum(terms.pop(exponent, 0), coefficient):
            terms[exponent] = total


class OddPolynomials(_SparsePolynomials):
    """GF(p)[x], with any name for x. Coefficients count modulo p."""

    def __init__(self, p: int, max_degree: int) -> None:
        super().__init__(max_degree, (1 + p.bit_length() // 512) ** 2)
        self._p = p
        self.unknown = _Unknown()

    def number(self, value: int) -> Terms:
        return self.add({}, {0: value})

    def variable(self, name: str) -> Terms:
        self.unknown.check(name)
        return {1: 1}

    def negate(self, a: Terms) -> Terms:
        return {exponent: self._p - coefficient for exponent, coefficient in a.items()}

    def _sum(self, a: int, b: int) -> int:
        return (a + b) % self._p

    def _product(self, a: int, b: int) -> int:
        return a * b


class ExtensionPolynomials(_SparsePolynomials):
    """GF(2^m)[y], where z (or x) is the field's element that its modulus is written in."""

    def __init__(self, field: BinaryField, max_degree: int) -> None:
        super().__init__(max_degree)
        self._field = field

    def number(self, value: int) -> Terms:
        if value > 1:
            # 2 could mean 1 + 1, or the element with that encoding.
            raise ExpressionError(
                f"the coefficient {show(value)} is ambiguous; write it as a polynomial in z"
            )
        return {0: 1} if value else {}

    def variable(self, name: str) -> Terms:
        if name == "y":
            return {1: 1}
        if name in ("z", "x"):
            return {0: gf2x.X}
        raise ExpressionError(f"{show(name)} is not a variable; use y, and z in coefficients")

    def negate(self, a: Terms) -> Terms:
        return a

    def _sum(self, a: int, b: int) -> int:
        return a ^ b

    def _product(self, a: int, b: int) -> int:
        return self._field.mul(a, b)
