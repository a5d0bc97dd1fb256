"""The formulas for products, squares and inverses level by level, in a tower.

An element of a level is d *parts* in the level below, a = a_0 + a_1 y + ... Each formula here is a
sum of terms (a_i + ...) (b_j + ...) c, for constants c of the level. The constants of a usual tower
have small coordinates, so the sum is taken on unreduced coefficients. Only the outermost formula
reduces, once for each coefficient of its result.
"""

from collections.abc import Iterable
from functools import cache
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from ..algebra.levels import TowerBasis, own_levels
from ..algebra.odd_field import OddField

_MOST_COEFFICIENTS, _MOST_PARTS = 48, 5  # past them, straight code for a level is too long

Parts = tuple[int, ...]


class LevelTerm(NamedTuple):
    """The sum of some parts of a, times that of some parts of b, times a constant."""

    first: Parts
    second: Parts
    multiples: tuple[tuple[int, ...], ...]  # of the constant, by the basis of the level below


class LevelFormula(NamedTuple):
    level: int  # that of its factors, from 1 up; GF(p) is level 0
    terms: tuple[LevelTerm, ...]
    squares: bool  # whether b is a

    def is_square(self, term: LevelTerm) -> bool:
        return self.squares and term.first == term.second

    def rows(self) -> list[list[tuple[int, int]]]:
        """Lists for each coefficient of the result its pairs of a factor and a product's place."""
        columns = [column for term in self.terms for column in term.multiples]
        return [[(c, i) for i, c in enumerate(row) if c] for row in zip(*columns, strict=True)]


class LevelFormulas:
    """Derives each formula from the tower's constants, whatever holds the coefficients.

    With `whole_parts` the level below has products of its own, so a constant needs no multiples.
    """

    def __init__(self, levels: TowerBasis, whole_parts: bool = False) -> None:
        self.levels, self.top, self._whole_parts = levels, len(levels.degrees), whole_parts
        self.field = OddField(levels.characteristic, levels.modulus)  # which serves p = 2 too
        self.sizes = [prod(levels.degrees[:level]) for level in range(self.top + 1)]
        self.product, self.inverse = cache(self._product), cache(self._inverse)

    def _formula(
        self, level: int, terms: Iterable[tuple[Parts, Parts, int]], squares: bool, result: int = 0
    ) -> LevelFormula:
        """Joins like terms. With a `result` of -1, it keeps only what lies in the level below."""
        constants: dict[tuple[Parts, Parts], int] = {}
        for first, second, c in terms:
            key = (second, first) if squares and second < first else (first, second)
            constants[key] = self.field.add(constants.get(key, 0), c)
        below = 1 if self._whole_parts else self.sizes[level - 1]
        length, kept = self.sizes[level + result], []
        for key, c in constants.items():
            multiples = tuple(tuple(row[:length]) for row in self.levels.multiples(c, below))
            if any(map(any, multiples)):
                kept.append(LevelTerm(*key, multiples))
        return LevelFormula(level, tuple(kept), squares)

    def _powers(self, level: int, times: int = 0) -> list[int]:
        """Returns those of the level's variable below 2d - 1, under so many automorphisms."""
        field, y = self.field, self.levels.variables[level - 1]
        y = field.frobenius(y, times * self.sizes[level - 1])
        return [field.pow(y, e) for e in range(2 * self.levels.degrees[level - 1] - 1)]

    def _product(self, level: int, squares: bool, karatsuba: bool) -> LevelFormula:
        y, parts = self._powers(level), range(self.levels.degrees[level - 1])
        terms: list[tuple[Parts, Parts, int]] = [((i,), (i,), y[2 * i]) for i in parts]
        for i, j in combinations(parts, 2):
            c, minus = y[i + j], self.field.sub(0, y[i + j])
            if karatsuba:
                terms += [((i, j), (i, j), c), ((i,), (i,), minus), ((j,), (j,), minus)]
            else:
                terms += [((i,), (j,), c), ((j,), (i,), c)]
        return self._formula(level, terms, squares)

    def weight(self, halvings: int, formula: LevelFormula | None = None) -> int:
        """Bounds the coefficients of a formula, or of a product, as a number of products in GF(p).

        The terms of Karatsuba's trick at so many highest levels count as they are.
        """
        products = [self.product(i + 1, False, i >= self.top - halvings) for i in range(self.top)]
        weights = [1]
        for each in [*products[: formula.level - 1], formula] if formula else products:
            rows = each.rows()
            weights = [sum(abs(c) * weights[i % len(weights)] for c, i in row) for row in rows]
        return max(weights)

    def _inverse(self, level: int) -> tuple[LevelFormula | None, LevelFormula, LevelFormula]:
        """Returns the formulas for c, for the norm a c, and for c times 1 / norm.

        c is the product of the other conjugates of a. With two parts it is linear in a, so a
        stands in for it and it has no formula.
        """
        mul, parts = self.field.mul, range(self.levels.degrees[level - 1])
        y, conjugates = self._powers(level), self._powers(level, 1)
        pairs, cofactor, basis = list(product(parts, repeat=2)), None, conjugates
        if len(parts) > 2:
            second, basis = self._powers(level, 2), y
            terms = (((i,), (j,), mul(conjugates[i], second[j])) for i, j in pairs)
            cofactor = self._formula(level, terms, True)
        terms = (((i,), (j,), mul(y[i], basis[j])) for i, j in pairs)
        norm = self._formula(level, terms, cofactor is None, -1)
        return cofactor, norm, self._formula(level, (((i,), (0,), basis[i]) for i in parts), False)


@cache
def formulas_of(levels: TowerBasis) -> LevelFormulas:
    return LevelFormulas(levels)


def suitable_levels(field: OddField, tower: TowerBasis | None) -> TowerBasis | None:
    """Returns the tower, or else the one inside the field, if its formulas are short enough."""
    if not 1 < field.degree <= _MOST_COEFFICIENTS:
        return None
    levels = tower or own_levels(field)
    return levels if max(levels.degrees) <= _MOST_PARTS else None
