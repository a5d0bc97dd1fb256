"""Follows `level_formulas.py` in the arithmetic of the subfield, whose elements are the parts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, reduce

from ...algebra.levels import FieldTower, TowerBasis, digits, from_digits
from ...ir import Builder
from ..level_formulas import LevelFormula, LevelFormulas
from ..protocol import Arithmetic, Form, Prepared, Reduced, Wide


class TopLevel:
    """The mathematics, for a tower of several levels. It is the same on every target."""

    def __init__(self, tower: FieldTower) -> None:
        self._tower, self.levels = tower, tower.levels
        self.count = self.levels.degrees[-1]  # of parts
        self.part_degree = self.levels.degree // self.count
        self.formulas = LevelFormulas(self.levels, whole_parts=True)

    @cached_property
    def below(self) -> TowerBasis:
        """The subfield, in a flat field of its own."""
        return self._tower.without_top()

    def _parts_of_number(self, number: int) -> list[int]:
        order = self.levels.characteristic**self.part_degree
        return [self.below.element(part) for part in digits(number, order, self.count)]

    def parts(self, element: int) -> list[int]:
        """Cuts an element of the whole flat field into elements of the flat subfield."""
        return self._parts_of_number(self.levels.number(element))

    def constants(self, formula: LevelFormula) -> list[list[int]]:
        """Returns the parts of each term's constant."""
        p = self.levels.characteristic
        return [self._parts_of_number(from_digits(term.multiples[0], p)) for term in formula.terms]

    @cached_property
    def basis(self) -> tuple[int, ...]:
        """The element of the whole flat field that each coefficient of each part stands for."""
        order = self.levels.characteristic**self.part_degree
        numbers = self.below.numbers_of_powers
        return tuple(self.levels.element(n * order**i) for i in range(self.count) for n in numbers)


def combinations(
    f: Arithmetic, k: Builder, terms: Sequence[Wide], constants: Sequence[Sequence[int]]
) -> list[Reduced]:
    """Returns for each i the sum of terms[t] times constants[t][i].

    Terms with the same constant are added first. Only a constant other than 1 needs them reduced.
    """
    minus_one = f.algebra.characteristic - 1

    @cache
    def reduced(numbers: tuple[int, ...]) -> Reduced:
        return f.reduce(f.total([terms[t] for t in numbers]))

    def combination(row: Sequence[int]) -> Reduced:
        groups: dict[int, tuple[int, ...]] = defaultdict(tuple)
        for t, c in enumerate(row):
            groups[c] += (t,)
        groups.pop(0, None)
        summands, subtracted = [terms[t] for t in groups.pop(1, ())], groups.pop(minus_one, ())
        for c, numbers in groups.items():
            summands.append(f.multiply(f.prepare(f.constant(k, c)), f.prepare(reduced(numbers))))
        total = f.reduce(f.total(summands or [f.zero(k, Form.WIDE)]))
        return f.sub(total, reduced(subtracted)) if subtracted else total

    with k.step("the top modulus"):
        return [combination(row) for row in zip(*constants, strict=True)]


def evaluate(
    f: Arithmetic, top: TopLevel, formula: LevelFormula, a: Sequence[Reduced], b: Sequence[Reduced]
) -> list[Reduced]:
    """Returns the parts of a formula's result. A sum of parts is prepared only once."""

    def total(parts: Sequence[Reduced], chosen: Sequence[int]) -> Reduced:
        return reduce(f.add, (parts[i] for i in chosen))

    @cache
    def factor(is_first: bool, chosen: tuple[int, ...]) -> Prepared:
        return f.prepare(total(a if is_first else b, chosen))

    products = [
        f.square(total(a, term.first))
        if formula.is_square(term)
        else f.multiply(factor(True, term.first), factor(formula.squares, term.second))
        for term in formula.terms
    ]
    return combinations(f, a[0][0].builder, products, top.constants(formula))
