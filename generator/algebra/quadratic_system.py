"""`QuadraticSystem` numbers the monomials for solving h quadratic equations Q_l(X) = y_l.

A polynomial of degree at most h + 1 has two bases of one size: the monomials, and, if Q is
*regular*, the products of a square-free monomial and a monomial in the Q_l. In the second, putting
y for Q reduces it modulo the equations. So one change of basis serves every y.

A monomial is the sorted tuple of its variables. A square-free one is also a mask of bits.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb

Monomial = tuple[int, ...]


@dataclass(frozen=True)
class QuadraticSystem:
    h: int

    @property
    def solutions(self) -> int:
        """Returns the number of solutions in the algebraic closure, with their multiplicities."""
        return 1 << self.h

    def up_to(self, degree: int) -> int:
        """Returns how many monomials have at most this degree."""
        return comb(self.h + degree, self.h)

    @property
    def terms(self) -> int:
        """Returns how many terms an equation has: the monomials of degrees 1 and 2."""
        return self.up_to(2) - 1

    @property
    def key_elements(self) -> int:
        """Returns the coefficients of the equations, and of the border in the second basis."""
        return self.h * self.terms + len(self.border) * len(self.monomials)

    @cached_property
    def monomials(self) -> list[Monomial]:
        degrees = range(self.h + 2)
        return [m for d in degrees for m in combinations_with_replacement(range(self.h), d)]

    def _index(self, *variables: int) -> int:
        return self.monomials.index(tuple(sorted(variables)))

    def _variables(self, mask: int) -> Monomial:
        return tuple(i for i in range(self.h) if (mask >> i) & 1)

    @property
    def runs(self) -> list[int]:
        """Returns, for each mask, how many monomials in Q go with it."""
        return [self.up_to((self.h + 1 - t.bit_count()) // 2) for t in range(self.solutions)]

    @cached_property
    def _stored(self) -> list[tuple[int, Monomial]]:
        """Returns the second basis in the order of the secret key."""
        return [(t, m) for t, run in enumerate(self.runs) for m in self.monomials[:run]]

    @cached_property
    def _rows(self) -> list[tuple[int, Monomial]]:
        """Returns the second basis by degree, which makes the change of basis block triangular."""
        return sorted(self._stored, key=lambda pair: pair[0].bit_count() + 2 * len(pair[1]))

    @property
    def stored_rows(self) -> list[int]:
        return [self._rows.index(pair) for pair in self._stored]

    @property
    def factors(self) -> list[int]:
        """Row r is Q_l times row `sources[r]`, for l = factors[r]; or that monomial, if l = h."""
        return [m[-1] if m else self.h for _, m in self._rows]

    @property
    def sources(self) -> list[int]:
        rows = self._rows
        return [rows.index((t, m[:-1])) if m else self._index(*self._variables(t)) for t, m in rows]

    @property
    def products(self) -> list[int]:
        """Returns the product of each monomial of degree below h with each of degree 1 or 2."""
        low, terms = self.monomials[: self.up_to(self.h - 1)], self.monomials[1 : self.up_to(2)]
        return [self._index(*a, *b) for a in low for b in terms]

    @property
    def border(self) -> list[int]:
        """Returns X_i times each square-free monomial that has X_i already."""
        pairs = ((i, t) for i in range(self.h) for t in range(self.solutions) if (t >> i) & 1)
        return [self._index(i, *self._variables(t)) for i, t in pairs]
