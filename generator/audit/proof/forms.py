"""A form is an exact sum of unknown whole numbers, over a power of two.

A quotient by 2^k is such a sum: the dividend less an unknown remainder, over 2^k. So carries cancel
when words are added up again, bounds see through them, and every form has a value modulo an odd p.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...algebra.integers import ceil_div, trailing_zeros

ONE = 0  # the atom whose value is 1
Residue = dict[tuple[int, ...], int]  # a polynomial modulo p, by the atoms in each monomial


class ExactSum(NamedTuple):
    """This is the sum of coefficient times atom, over 2^shift."""

    terms: Mapping[int, int]
    shift: int = 0

    @property
    def atoms(self) -> set[int]:
        return self.terms.keys() - {ONE}

    @property
    def key(self) -> object:
        return frozenset(self.terms.items()), self.shift


def total(parts: Iterable[tuple[int, ExactSum]], shift: int = 0) -> ExactSum:
    """Returns the sum of factor times form, over 2^shift."""
    parts = list(parts)
    most = max((form.shift for _, form in parts), default=0)
    terms: dict[int, int] = {}
    for factor, form in parts:
        scale = factor << (most - form.shift)
        for atom, coefficient in form.terms.items():
            terms[atom] = terms.get(atom, 0) + scale * coefficient
    every = reduce(or_, terms.values(), 1 << (most + shift))
    spare = trailing_zeros(every)
    return ExactSum({atom: c >> spare for atom, c in terms.items() if c}, most + shift - spare)


def residue_sum(parts: Iterable[tuple[int, Residue]], p: int) -> Residue:
    result: Residue = {}
    for factor, residue in parts:
        for monomial, coefficient in residue.items() if factor % p else ():
            result[monomial] = result.get(monomial, 0) + factor * coefficient
    return {monomial: c % p for monomial, c in result.items() if c % p}


def residue_product(a: Residue, b: Residue, p: int) -> Residue:
    rows = ((c, {tuple(sorted(x + y)): d for y, d in b.items()}) for x, c in a.items())
    return residue_sum(rows, p)


class Unknowns:
    """Each atom has its bounds, and its value modulo p. That of a new unknown is itself."""

    def __init__(self, p: int) -> None:
        self.p = p
        self.ranges = [(1, 1)]
        self._residues: list[Residue] = [{(): 1}]
        self._products: dict[tuple[int, int], int] = {}

    def atom(self, low: int, high: int, residue: Residue | None = None) -> int:
        self._residues.append({(len(self.ranges),): 1} if residue is None else residue)
        self.ranges.append((low, high))
        return len(self.ranges) - 1

    def extremes(self, terms: Mapping[int, int]) -> tuple[int, int]:
        low = high = 0
        for atom, c in terms.items():
            least, most = self.ranges[atom][:: 1 if c > 0 else -1]
            low, high = low + c * least, high + c * most
        return low, high

    def bounds(self, form: ExactSum) -> tuple[int, int]:
        """Returns the bounds of a form whose value is a whole number."""
        low, high = self.extremes(form.terms)
        return ceil_div(low, 1 << form.shift), high >> form.shift

    def residue(self, form: ExactSum) -> Residue:
        scale = pow(2, -form.shift, self.p)
        return residue_sum(((c * scale, self._residues[a]) for a, c in form.terms.items()), self.p)

    def product(self, a: ExactSum, b: ExactSum) -> ExactSum:
        rows = ((c, ExactSum(self._times(atom, b.terms), b.shift)) for atom, c in a.terms.items())
        return total(rows, a.shift)

    def _times(self, atom: int, terms: Mapping[int, int]) -> dict[int, int]:
        return {self._monomial(*sorted((atom, other))): c for other, c in terms.items()}

    def _monomial(self, a: int, b: int) -> int:
        if a == ONE:
            return b
        if (a, b) not in self._products:
            ends = [x * y for x in self.ranges[a] for y in self.ranges[b]]
            xs, ys = self._residues[a], self._residues[b]
            residue = residue_product(xs, ys, self.p) if len(xs) * len(ys) <= 1 << 16 else None
            self._products[a, b] = self.atom(min(ends), max(ends), residue)
        return self._products[a, b]
