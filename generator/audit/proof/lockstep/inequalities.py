"""Refutes linear inequalities over the integers, by Fourier and Motzkin's elimination.

A product of unknowns counts as an unknown of its own. That, and the rounding, may miss a
contradiction, but never finds one where there is a solution.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from math import gcd

Monomial = tuple[int, ...]  # the numbers of its unknowns in rising order, so () stands for 1
Terms = frozenset[tuple[Monomial, int]]  # as an inequality, it says that their sum is at least 0
_Row = dict[Monomial, int]
_MOST_ROWS = 2000


def _tightest(rows: Iterable[_Row]) -> dict[Terms, int]:
    """Divides each row by the gcd of its slopes, and keeps the least constant for equal slopes."""
    found: dict[Terms, int] = {}
    for row in rows:
        constant, unit = row.pop((), 0), gcd(*row.values()) or 1
        slopes = frozenset((x, c // unit) for x, c in row.items() if c)
        found[slopes] = min(constant // unit, found.get(slopes, constant // unit))
    return found


def _without(x: Monomial, lower: _Row, upper: _Row) -> _Row:
    return {y: lower[x] * upper.get(y, 0) - upper[x] * lower.get(y, 0) for y in lower | upper}


def contradicts(facts: frozenset[Terms], inequality: Terms) -> bool:
    """Only the facts that are linked to it by their unknowns count, so most questions repeat."""
    unknowns = _unknowns(inequality)
    linked = (own for group, own in _groups(facts) if not unknowns.isdisjoint(group))
    return _is_contradictory(frozenset({inequality}).union(*linked))


def _unknowns(inequality: Terms) -> set[Monomial]:
    return {x for x, _ in inequality if x}


@lru_cache(maxsize=2**10)
def _groups(facts: frozenset[Terms]) -> list[tuple[set[Monomial], set[Terms]]]:
    groups: list[tuple[set[Monomial], set[Terms]]] = []
    for fact in facts:
        unknowns, own = _unknowns(fact), {fact}
        for group in [group for group in groups if not unknowns.isdisjoint(group[0])]:
            groups.remove(group)
            unknowns, own = unknowns | group[0], own | group[1]
        groups.append((unknowns, own))
    return groups


@lru_cache(maxsize=2**15)
def _is_contradictory(inequalities: frozenset[Terms]) -> bool:
    system = _tightest(map(dict, inequalities))
    while system.pop(frozenset(), 0) >= 0:
        if not 0 < len(system) <= _MOST_ROWS:
            return False
        slopes: dict[Monomial, list[int]] = {}
        for row in system:
            for x, slope in row:
                slopes.setdefault(x, []).append(slope)
        x = min((_price(own), x) for x, own in slopes.items())[1]
        rows = [{**dict(row), (): constant} for row, constant in system.items()]
        lowers, uppers = ([row for row in rows if sign * row.get(x, 0) > 0] for sign in (1, -1))
        joined = [_without(x, *pair) for pair in product(lowers, uppers)]
        system = _tightest([row for row in rows if x not in row] + joined)
    return True


def _price(slopes: list[int]) -> tuple[bool, int]:
    """An elimination is exact if all slopes on one side are 1. It should also make few rows."""
    rising = sum(slope > 0 for slope in slopes)
    return max(slopes) > 1 and min(slopes) < -1, rising * (len(slopes) - rising)
