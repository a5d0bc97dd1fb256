"""Elements as terms, which tell whether two programs make the same computation.

A term is a sum of multiples of *atoms*: inputs, products, inverses, choices and results of other
computations. Sums may come in any order and factors may be swapped, but products are not multiplied
out. So equal terms are equal elements, while unequal terms show nothing.

A word that depends on elements is a decision diagram. It asks questions such as whether a term is
0, and has numbers as its leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

_Made = TypeVar("_Made")


@dataclass(eq=False, slots=True)
class ElementTerm:
    """Equal terms are one object. An atom has no `parts`."""

    terms: Terms
    parts: dict[ElementTerm, int] | None = None

    def __add__(self, other: ElementTerm) -> ElementTerm:
        return self.terms.combination((1, self), (1, other))

    def __sub__(self, other: ElementTerm) -> ElementTerm:
        return self.terms.combination((1, self), (-1, other))

    def __neg__(self) -> ElementTerm:
        return self.terms.combination((-1, self))

    def __mul__(self, other: ElementTerm) -> ElementTerm:
        return self.terms.product(self, other)


@dataclass(eq=False, frozen=True, slots=True)
class Decision:
    question: int  # the earlier ones are nearer to the root
    no: Word
    yes: Word


Word = int | Decision


class Terms:
    """Makes the terms and words of a field of characteristic p."""

    def __init__(self, p: int) -> None:
        self.p, self.zero, self.one = p, ElementTerm(self, {}), ElementTerm(self)
        self._known: dict[Hashable, Any] = {frozenset(): self.zero}
        self._decision = cache(Decision)

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """Returns the same object whenever it is given an equal key."""
        found: _Made | None = self._known.get(key)
        if found is None:
            found = self._known[key] = make()
        return found

    def atom(self, *key: Hashable) -> ElementTerm:
        return self.once(key, lambda: ElementTerm(self))

    def unknowns(self, count: int) -> list[ElementTerm]:
        return [ElementTerm(self) for _ in range(count)]

    def combination(self, *multiples: tuple[int, ElementTerm]) -> ElementTerm:
        parts: dict[ElementTerm, int] = {}
        for factor, term in multiples:
            for atom, c in ((term, 1),) if term.parts is None else term.parts.items():
                if total := (parts.pop(atom, 0) + factor * c) % self.p:
                    parts[atom] = total
        if list(parts.values()) == [1]:
            return next(iter(parts))
        return self.once(frozenset(parts.items()), lambda: ElementTerm(self, parts))

    def product(self, a: ElementTerm, b: ElementTerm) -> ElementTerm:
        if self.zero in (a, b):
            return self.zero
        return self.atom("product", frozenset((a, b)))

    def inverse(self, a: ElementTerm) -> ElementTerm:
        return self.atom("inverse", a)

    def decoded(self, encoding: int) -> ElementTerm:
        return self.atom("decoded", encoding)

    def choose(self, flag: Word, yes: ElementTerm, no: ElementTerm) -> ElementTerm:
        if isinstance(flag, int):
            return yes if flag else no
        return self.atom("choice", flag, yes, no)

    def flag(self, *question: Hashable) -> Word:
        """Returns the word that is 1 if the answer is yes, and else 0."""
        return self.once(question, lambda: self._decision(len(self._known), 0, 1))

    def is_zero(self, a: ElementTerm) -> Word:
        return self.flag("zero", a)

    def exceeds(self, a: ElementTerm, b: ElementTerm) -> Word:
        """Returns the flag that a has the greater encoding."""
        return self.flag("exceeds", a, b)

    def word(self, rule: Callable[..., int], *words: Word) -> Word:
        """Applies a function of numbers to words."""

        @cache
        def apply(*parts: Word) -> Word:
            asked = [part.question for part in parts if isinstance(part, Decision)]
            if not asked:
                return int(rule(*parts))
            top = min(asked)
            branches = (
                (part.no, part.yes)
                if isinstance(part, Decision) and part.question == top
                else (part, part)
                for part in parts
            )
            no, yes = (apply(*branch) for branch in zip(*branches, strict=True))
            return no if no == yes else self._decision(top, no, yes)

        return apply(*words)
