"""An `Unknown` is a polynomial in unknown integers or elements, and comparing two makes cases.

A *path* is one outcome of each comparison. `Paths.explore` runs a function once for each path that
may be possible, so that function can use `if` and `min` as though it had numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from math import prod

from ..executor import UnprovedError
from .inequalities import Monomial, Terms, contradicts

_MOST_PATHS = 50_000


class PathEndedError(Exception):
    """Nothing is left to show on this path."""


class Unknown:
    __slots__ = ("paths", "terms")

    def __init__(self, paths: Paths, terms: Iterable[tuple[Monomial, int]]) -> None:
        total: dict[Monomial, int] = {}
        for monomial, c in terms:
            total[monomial] = total.get(monomial, 0) + c
        self.paths = paths
        self.terms: Terms = frozenset(term for term in total.items() if term[1])

    @property
    def constant(self) -> int | None:
        """Its value, if it has no unknowns."""
        return None if any(x for x, _ in self.terms) else sum(c for _, c in self.terms)

    def __add__(self, other: Number) -> Unknown:
        return Unknown(self.paths, (*self.terms, *_terms(other)))

    def __sub__(self, other: Number) -> Unknown:
        return Unknown(self.paths, (*self.terms, *((x, -c) for x, c in _terms(other))))

    def __neg__(self) -> Unknown:
        return self * -1

    def __rsub__(self, other: int) -> Unknown:
        return -self + other

    def __mul__(self, other: Number) -> Unknown:
        pairs = ((a, b) for a in self.terms for b in _terms(other))
        return Unknown(self.paths, ((tuple(sorted(x + y)), c * d) for (x, c), (y, d) in pairs))

    __radd__, __rmul__ = __add__, __mul__

    def __floordiv__(self, divisor: int) -> Unknown:
        if all(c % divisor == 0 for x, c in self.terms if x):
            return Unknown(self.paths, ((x, c // divisor) for x, c in self.terms))
        quotient = self.paths.entry("quotient", self, divisor)
        self.paths.assume(self - quotient * divisor, (quotient + 1) * divisor - 1 - self)
        return quotient

    def __mod__(self, divisor: int) -> Unknown:
        return self - self // divisor * divisor

    def __ge__(self, other: Number) -> bool:
        return self.paths.is_natural(self - other)

    def __le__(self, other: Number) -> bool:
        return self.paths.is_natural(-self + other)

    def __lt__(self, other: Number) -> bool:
        return not self >= other

    def __gt__(self, other: Number) -> bool:
        return not self <= other

    def equals(self, other: Number) -> bool:
        return self >= other and self <= other


Number = Unknown | int


def _terms(number: Number) -> Iterable[tuple[Monomial, int]]:
    return number.terms if isinstance(number, Unknown) else (((), number),)


@lru_cache(maxsize=2**15)
def _follows(facts: frozenset[Terms], inequality: Terms) -> bool:
    """The answers are kept, as each path asks again what the earlier ones did up to its branch."""
    negation = {x: -c for x, c in inequality}
    negation[()] = negation.get((), 0) - 1
    return contradicts(facts, frozenset(term for term in negation.items() if term[1]))


class Paths:
    def __init__(self) -> None:
        self._facts: frozenset[Terms] = frozenset()
        self._entries: dict[tuple[str, tuple[Terms, ...]], int] = {}  # each unknown's number
        self._zeros: list[tuple[Unknown, bool]] = []  # the elements that were tested
        self._choices: list[bool] = []
        self._waiting: list[list[bool]] = []
        self._made, self._left = 0, _MOST_PATHS

    def number(self, value: Number) -> Unknown:
        return Unknown(self, _terms(value))

    def entry(self, name: str, *place: Number) -> Unknown:
        """Returns the value of an unknown function, which is the same for the same arguments."""
        key = name, tuple(self.number(one).terms for one in place)
        return Unknown(self, [((self._entries.setdefault(key, len(self._entries)),), 1)])

    def origin(self, number: int) -> tuple[str, list[Unknown]]:
        """Returns the arguments of `entry` that made an unknown."""
        name, place = list(self._entries)[number]
        return name, [Unknown(self, terms) for terms in place]

    def fresh(self) -> Unknown:
        return self.entry("unknown", len(self._entries))

    def between(self, least: Number, most: Number) -> Unknown:
        """Returns any integer of this range, or ends the path if there is none."""
        value = self.fresh() if (self.number(most) - least).terms else self.number(least)
        if self.shows(least - most - 1):
            raise PathEndedError
        self.assume(value - least, most - value)
        return value

    def assume(self, *naturals: Unknown) -> None:
        self._facts |= {number.terms for number in naturals}

    def shows(self, *naturals: Number) -> bool:
        """Tells whether none of these can be negative on this path."""
        return all(_follows(self._facts, frozenset(_terms(x))) for x in naturals)

    def is_natural(self, number: Unknown) -> bool:
        if self.shows(number):
            return True
        if self.shows(-1 - number):
            return False
        answer = self.choose()
        self.assume(number if answer else -1 - number)
        return answer

    def is_zero(self, element: Unknown) -> bool:
        """Makes both cases, unless this element was tested before."""
        for tested, answer in [(self.number(0), True), *self._zeros]:
            if self.same(tested, element):
                return answer
        self._zeros.append((element, self.choose()))
        return self._zeros[-1][1]

    def same(self, a: Number, b: Number) -> bool:
        """Tells whether these are equal, given that equal arguments make equal entries."""
        difference = self.number(a) - b
        if not difference.terms:
            return True
        first: dict[int, Unknown] = {}
        for x in sorted({x for monomial, _ in difference.terms for x in monomial}):
            equal = (first[y] for y in first if self._is_same_entry(x, y))
            first[x] = next(equal, Unknown(self, [((x,), 1)]))
        rest = sum(prod((first[x] for x in monomial), start=c) for monomial, c in difference.terms)
        return self.shows(rest, -rest)

    def _is_same_entry(self, x: int, y: int) -> bool:
        (name, place), (other, its_place) = self.origin(x), self.origin(y)
        return (name, len(place)) == (other, len(its_place)) and all(
            map(self.same, place, its_place)
        )

    def choose(self) -> bool:
        """Gives True on this path and False on a later one."""
        if self._made == len(self._choices):
            self._waiting.append([*self._choices, False])
            self._choices.append(True)
        self._made += 1
        return self._choices[self._made - 1]

    def explore(self, check: Callable[[], object]) -> None:
        """Runs a check on every continuation of this path, and then forgets what those assumed."""
        if self._made < len(self._choices):
            return  # an earlier path came here by the same choices
        outer = self._choices, self._made, self._waiting
        facts, entries, zeros = self._facts, self._entries, self._zeros
        self._waiting = [[]]
        while self._waiting:
            self._left -= 1
            if self._left < 0:
                raise UnprovedError("it has too many cases")
            self._choices, self._made = self._waiting.pop(), 0
            self._facts, self._entries, self._zeros = facts, dict(entries), list(zeros)
            with suppress(PathEndedError):
                check()
        self._choices, self._made, self._waiting = outer
        self._facts, self._entries, self._zeros = facts, entries, zeros
