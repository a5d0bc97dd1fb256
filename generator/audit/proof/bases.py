"""Changes between coordinates and the coefficients of the flat field, in which claims are stated.

The generator says which element of the flat field each coordinate of a tower stands for. That is
taken only once it is shown to be an isomorphism, from the moduli of the spec.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import flint

from ...algebra.levels import FieldTower, digits
from .claims import ContractError, Subject

_T = TypeVar("_T")
Total = Callable[[Sequence[tuple[int, _T]]], _T]  # the sum of factor times polynomial


def whole_sum(terms: Sequence[tuple[int, int]]) -> int:
    """The `Total` for coordinates that are known. The caller reduces it."""
    return sum(factor * value for factor, value in terms)


def _times(vector: Sequence[_T], rows: Sequence[Sequence[int]], total: Total[_T]) -> list[_T]:
    terms = (zip(column, vector, strict=True) for column in zip(*rows, strict=True))
    return [total([(c, x) for c, x in pairs if c]) for pairs in terms]


class Basis:
    """Holds independent elements of a flat field. They may span only a part of it."""

    def __init__(self, p: int, degree: int, elements: Sequence[int]) -> None:
        count, self.elements = len(elements), tuple(elements)
        self.rows = [digits(element, p, degree) for element in elements]
        beside = [[*row, *(int(i == j) for j in range(count))] for i, row in enumerate(self.rows)]
        echelon: Any = flint.fmpz_mod_mat(beside, flint.fmpz_mod_ctx(p)).rref()[0]
        self.inverse = [[0] * count for _ in range(degree)]
        for row in echelon.tolist():
            pivot = next(place for place, entry in enumerate(row) if entry)
            if pivot >= degree:
                raise ContractError("its basis is not independent")
            self.inverse[pivot] = [int(entry) for entry in row[degree:]]

    def to_flat(self, coordinates: Sequence[_T], total: Total[_T]) -> list[_T]:
        return _times(coordinates, self.rows, total)

    def from_flat(self, coefficients: Sequence[_T], total: Total[_T]) -> list[_T]:
        """Undoes `to_flat`, for an element of the span."""
        return _times(coefficients, self.inverse, total)


@lru_cache(maxsize=4)
def _checked(tower: FieldTower) -> Basis:
    """Each variable must be a root of its modulus, and the basis the products of their powers."""
    p, flat = tower.levels.characteristic, tower.levels.modulus
    ring: Any = flint.fmpz_mod_poly_ctx(p)
    basis = Basis(p, len(flat) - 1, tower.levels.basis)
    given = [ring(row) for row in basis.rows]
    modulus, products = ring(list(flat)), [ring([1])]
    for lower in tower.moduli:
        below, variable, power, value = products, given[len(products)], ring([1]), ring([])
        products = []
        for coefficient in lower:
            products += [power * element % modulus for element in below]
            pairs = zip(digits(coefficient, p, len(below)), products[-len(below) :], strict=True)
            value = sum((element * c for c, element in pairs if c), value)
            power = power * variable % modulus
        if value + power != 0:
            raise ContractError("a variable of the tower is no root of its modulus")
    if products != given:
        raise ContractError("the basis is not that of the tower")
    return basis


def tower_basis(subject: Subject) -> Basis | None:
    """Returns the basis of an encoding, unless that is the powers of x."""
    tower = getattr(subject.params, "tower", None)
    basis = _checked(tower) if tower else None
    return None if tower is None or tower.levels.is_flat else basis
