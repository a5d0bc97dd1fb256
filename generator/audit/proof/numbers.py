"""Follows whole numbers that depend on the inputs, with their bounds and their values modulo p.

A number is an exact `ExactSum`, or a table of its value for each value of one small atom. A table
follows any operation, so a reduction is checked for every input whatever its method.

A sum of unrelated numbers becomes a new atom, which keeps forms short.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .forms import ONE, ExactSum, Residue, Unknowns, total

_LONGEST_TABLE = 1 << 16
_MOST_TERMS = 4  # of a lift
_EXACT = 1 << 30  # the bits of a lift that is an equality


class Lift(NamedTuple):
    """A lift is a sum that equals a number modulo 2^bits. It undoes earlier steps' wrapping."""

    terms: Mapping[SmallNumber, int]
    constant: int
    bits: int


@dataclass(eq=False, slots=True)
class SmallNumber:
    low: int
    high: int
    form: ExactSum | None = None
    root: int = ONE  # the atom that indexes `values`
    values: Any = None
    lift: Lift | None = None

    @property
    def known(self) -> bool:
        return self.low == self.high


def constant(value: int) -> SmallNumber:
    return SmallNumber(value, value, ExactSum({ONE: value} if value else {}))


def _lift(n: SmallNumber) -> Lift:
    return Lift({}, n.low, _EXACT) if n.known else n.lift or Lift({n: 1}, 0, _EXACT)


def _widened(values: Any, size: int) -> Any:
    """Returns the array with a type that can hold numbers of this size."""
    return values.astype(np.int64 if size < 1 << 62 else object, copy=False)


class Numbers(Unknowns):
    def __init__(self, p: int) -> None:
        super().__init__(p)
        self.exhausted: int | None = None  # an atom whose powers are tables, and not products
        self._tables: dict[tuple[int, bytes], Residue] = {}
        self._splits: dict[object, tuple[SmallNumber, SmallNumber]] = {}
        self._roots: dict[object, int] = {}

    def unknown(self, high: int) -> SmallNumber:
        return SmallNumber(0, high, ExactSum({self.atom(0, high): 1})) if high else constant(0)

    def _of_form(self, form: ExactSum, low: int, high: int) -> SmallNumber:
        least, most = self.bounds(form)
        n = SmallNumber(max(low, least), min(high, most), form)
        return constant(n.low) if n.known else n

    def of_table(self, root: int, values: Any) -> SmallNumber:
        low, high = int(values.min()), int(values.max())
        kept = _widened(values, max(-low, high))
        return constant(low) if low == high else SmallNumber(low, high, None, root, kept)

    def form(self, n: SmallNumber) -> ExactSum:
        """A table becomes an atom. It keeps a residue if it is linear in its root modulo p."""
        if n.form is None:
            p, start = self.p, self.ranges[n.root][0]
            values = (n.values % p).astype(np.int64)
            first, slope = int(values[0]), int(values[1] - values[0])
            linear = np.array_equal(values, (first + slope * np.arange(len(values))) % p)
            line = ExactSum({n.root: slope, ONE: first - slope * start})
            key = n.root, values.tobytes() if n.root == self.exhausted else b""
            residue = self.residue(line) if linear else self._tables.get(key)
            n.form = ExactSum({self.atom(n.low, n.high, residue): 1})
            if key[1]:
                self._tables[key] = self.residue(n.form)
        return n.form

    def value(self, n: SmallNumber) -> Residue:
        """Returns a number's value modulo p."""
        return self.residue(self.form(n))

    def table(self, n: SmallNumber) -> tuple[int, Any] | None:
        """Returns an atom and the number's value for each of that atom's, if there are few."""
        if n.values is not None:
            return n.root, n.values
        terms, shift = self.form(n)
        (root, *others), offset = self.form(n).atoms, terms.get(ONE, 0)
        low, high = self.ranges[root]
        if not others and high - low < _LONGEST_TABLE:
            size = abs(terms[root]) * max(-low, high) + abs(offset)
            inputs = _widened(np.arange(high - low + 1), max(size, -low, high)) + low
            return root, np.clip((inputs * terms[root] + offset) >> shift, n.low, n.high)
        if n.high - n.low >= _LONGEST_TABLE:
            return None
        whole = offset >> shift  # numbers that differ by a constant share a root
        rest = total([(1, self.form(n)), (-whole, ExactSum({ONE: 1}))])
        if rest.key not in self._roots:
            self._roots[rest.key] = self.atom(n.low - whole, n.high - whole, self.residue(rest))
        return self.table(replace(n, form=ExactSum({self._roots[rest.key]: 1, ONE: whole})))

    def tabulate(
        self, function: Callable[..., Any], ns: Sequence[SmallNumber], size: int
    ) -> SmallNumber | None:
        """Applies a function to numbers with one root. Nothing in it may grow past `size`."""
        if all(n.known for n in ns):
            return constant(int(function(*(np.array([n.low], object) for n in ns))[0]))
        tables = {n: self.table(n) for n in ns if not n.known}
        found = {n: table for n, table in tables.items() if table}
        roots = {root for root, _ in found.values()}
        if len(found) < len(tables) or len(roots) > 1:
            return None
        size = max(size, *(max(-n.low, n.high) for n in ns))
        args = (found[n][1] if n in found else np.array([n.low], object) for n in ns)
        return self.of_table(roots.pop(), function(*(_widened(arg, size) for arg in args)))

    def combine(self, *parts: tuple[int, SmallNumber]) -> SmallNumber:
        """Returns the sum of factor times number."""
        ends = [sorted((c * n.low, c * n.high)) for c, n in parts]
        low, high = (sum(end[i] for end in ends) for i in (0, 1))
        varying = [n for c, n in parts if c and not n.known]
        if not varying:
            return constant(low)
        result = None
        if any(n.values is not None for n in varying):
            size = sum(abs(c) * max(-n.low, n.high, 1) for c, n in parts)
            result = self.tabulate(
                lambda *xs: sum(c * x for (c, _), x in zip(parts, xs, strict=True)),
                [n for _, n in parts],
                size,
            )
        if result is None:
            result = self._of_form(total((c, self.form(n)) for c, n in parts), low, high)
            atoms = [atom for n in varying for atom in self.form(n).atoms]
            if len(varying) > 1 and len(set(atoms)) == len(atoms):
                atom = self.atom(result.low, result.high, self.residue(self.form(result)))
                result = SmallNumber(result.low, result.high, ExactSum({atom: 1}))
        lifts = [(c, _lift(n)) for c, n in parts]
        bits = min(lift.bits for _, lift in lifts)
        if len(varying) == 1 or bits < _EXACT:
            terms: dict[SmallNumber, int] = {}
            for c, lift in lifts:
                terms.update({n: terms.get(n, 0) + c * d for n, d in lift.terms.items()})
            if len(terms) <= _MOST_TERMS:
                result.lift = Lift(terms, sum(c * lift.constant for c, lift in lifts), bits)
        return result

    def multiply(self, a: SmallNumber, b: SmallNumber) -> SmallNumber:
        if a.known or b.known:
            return self.combine((a.low, b) if a.known else (b.low, a))
        ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        if all(n.root == self.exhausted or self.form(n).atoms == {self.exhausted} for n in (a, b)):
            powers = self.tabulate(lambda x, y: x * y, [a, b], max(map(abs, ends)))
            if powers:
                return powers
        return self._of_form(self.product(self.form(a), self.form(b)), min(ends), max(ends))

    def split(self, n: SmallNumber, bits: int) -> tuple[SmallNumber, SmallNumber]:
        """Returns the remainder by 2^bits, and the quotient."""
        quotient = n.low >> bits
        if quotient == n.high >> bits:
            rest = self.combine((1, n), (-(quotient << bits), constant(1))) if quotient else n
            return rest, constant(quotient)
        key = (n if n.values is not None else self.form(n).key), bits
        if key not in self._splits:
            self._splits[key] = self._split(n, bits)
        return self._splits[key]

    def _split(self, n: SmallNumber, bits: int) -> tuple[SmallNumber, SmallNumber]:
        least, most, unit = n.low >> bits, n.high >> bits, 1 << bits
        lift = _lift(n) if _lift(n).bits in (bits, _EXACT) else Lift({n: 1}, 0, _EXACT)
        terms = {m: (c + unit // 2) % unit - unit // 2 for m, c in lift.terms.items() if c % unit}
        rest = None
        if not terms or lift.bits == bits:
            plain = [(c, replace(m, lift=None)) for m, c in terms.items()]
            same = self.combine((lift.constant, constant(1)), *plain)
            if same.low >> bits == same.high >> bits:
                rest = self.split(same, bits)[0]
        if rest is None:
            if table := self.table(n):
                root, values = table[0], _widened(table[1], max(unit, -n.low, n.high))
                rest = self.of_table(root, values & (unit - 1))
                rest.lift = Lift(terms, lift.constant, bits)
                return rest, self.of_table(root, values >> bits)
            if n.high == n.low + 1:
                rest = self.combine((1 - unit, n), (unit - 1 + (unit - 1) * n.low, constant(1)))
            else:
                rest = self.unknown(unit - 1)
            rest.lift = Lift(terms, lift.constant, bits)
        exact = total([(1, self.form(n)), (-1, self.form(rest))], bits)
        return rest, self._of_form(exact, least, most)
