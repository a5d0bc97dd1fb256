"""An algorithm that is written with these runs on unknowns for a proof, and on numbers in a test.

Lengths and indexes are then `Unknown` or ints. None is an entry of which nothing is known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import add, mul, sub
from typing import Any, NamedTuple, Protocol

Count = Any
Element = Any


@dataclass(frozen=True)
class ElementList:
    """It never changes. +, - and * work entry by entry, with a list or with one element."""

    length: Count
    entry: Callable[[Count], Element]

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self.entry(at)
        start, stop = at.start or 0, self.length if at.stop is None else at.stop
        return ElementList(stop - start, lambda i: self.entry(start + i))

    def _with(self, rule: Callable[[Element, Element], Element], other: Any) -> ElementList:
        its = other if isinstance(other, ElementList) else repeated(other, self.length)
        return ElementList(self.length, lambda i: rule(self[i], its[i]))

    def __add__(self, other: Any) -> ElementList:
        return self._with(add, other)

    def __sub__(self, other: Any) -> ElementList:
        return self._with(sub, other)

    def __mul__(self, other: Any) -> ElementList:
        return self._with(mul, other)


def repeated(value: Element, length: Count) -> ElementList:
    return ElementList(length, lambda _: value)


class ListMemory(Protocol):
    def read(self) -> Callable[[Count], Element]:
        """Returns the entries as they are now. It is an error to ask for one that is not known."""

    def write(self, start: Count, values: ElementList) -> None: ...


@dataclass(frozen=True)
class ListVariable:
    """This is a part of an array. An index reads or writes an element, and a slice a list."""

    array: ListMemory
    start: Count
    length: Count

    def part(self, start: Count, length: Count) -> ListVariable:
        return ListVariable(self.array, self.start + start, length)

    def __getitem__(self, at: Any) -> Any:
        return ElementList(self.start + self.length, self.array.read())[self.start :][at]

    def __setitem__(self, at: Any, value: Any) -> None:
        if isinstance(at, slice):
            self.array.write(self.start + (at.start or 0), value)
        else:
            self.array.write(self.start + at, repeated(value, 1))

    def forget(self) -> None:
        self[:] = repeated(None, self.length)

    def gets(self, values: ElementList, at: Count = 0, width: int = 1) -> ListAssignment:
        return ListAssignment(self.part(at, values.length), values, width)


class ListAssignment(NamedTuple):
    """A kernel that makes it by a loop writes `width` entries in each trip."""

    target: ListVariable
    values: ElementList
    width: int


@dataclass
class LoopWord:
    """Trips change this number. `bounds` gives its range after so many trips. A flag has none."""

    value: Count
    bounds: Callable[[Count], tuple[Count, Count]] | None = None


ListState = Sequence[ListVariable | ListAssignment]


class ListMachine(Protocol):
    """Elements have +, - and *, and the inverse of 0 is 0."""

    zero: Element
    one: Element

    def inverse(self, a: Element) -> Element: ...
    def is_zero(self, a: Element) -> bool: ...
    def dot(self, a: ElementList, b: ElementList) -> Element: ...

    def loop(
        self,
        trips: Count,
        state: ListState | Callable[[Count], ListState] = (),
        words: Sequence[LoopWord] = (),
    ) -> Iterator[Count]:
        """Yields range(trips). The other arguments are only the invariant, which a proof checks.

        Of each array that trips change, `state` has the parts that the next trip gets. It may
        depend on the number of trips so far, and an assignment also says what a part holds.
        """

    def fill(self, *assignments: ListAssignment, downwards: bool = False) -> None:
        """Makes the assignments all at once, where the kernel has one loop for them."""

    def keep(self, name: str, value: Element) -> Element:
        """Returns the value, which the kernel holds in its scratch of that name."""

    def at_run_time(self, count: Count) -> Count:
        """Returns the count, for which the kernel has a loop even if it is 0 or 1."""
