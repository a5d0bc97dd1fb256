"""Proves `pow` for an exponent of any length, by an invariant of its loop over the bytes.

One element in memory is the total, and starts as 1. The trips for one byte must turn a total t into
t^256 a^byte, and the bytes must come from the top. Those trips are run with their number and the
length unknown, once for each set of bytes that they cannot tell apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...ir import Loop, Node
from .claims import Case, run_case
from .counts import set_variables
from .elements import ElementDomain, HeldField
from .executor import Executor, Program, Region, UnprovedError, View, WrongError, operate
from .indices import LONGEST, Affine

_BOUNDS = LONGEST, LONGEST


@dataclass(frozen=True)
class _ByByte:
    """A word that has one value for each byte that is still possible."""

    values: Sequence[int]


class _SplitError(Exception):
    """The trip must be run again for each value of this word."""

    def __init__(self, word: _ByByte) -> None:
        self.word = word


class _Windows(Executor):
    """Runs `pow` for a length of j + k + 1. The trips of number j must read byte k."""

    domain: ElementDomain

    def __init__(self, program: Program, domain: ElementDomain, case: Sequence[Region]) -> None:
        super().__init__(program, domain)
        self.result, _, self.exponent = case
        self.bytes: Sequence[int] = ()  # what the byte under way may be
        self.has_looped = False

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        if view.memory is not self.exponent:
            return super().load(view, size, width, copies)
        is_due = view.start == Affine(0, (0, 1), _BOUNDS) and size == copies == 1
        if not (is_due and self.bytes) or self.result.written:
            raise UnprovedError("it does not read the exponent a byte at a time, from the top")
        return _ByByte(self.bytes) if len(self.bytes) > 1 else self.bytes[0]

    def operate(self, node: Node, args: list[Any]) -> Any:
        words = [arg for arg in args if isinstance(arg, _ByByte)]
        if not words:
            return super().operate(node, args)
        if not all(isinstance(arg, int | _ByByte) for arg in args):
            raise _SplitError(words[0])
        columns = (a.values if isinstance(a, _ByByte) else [a] * len(self.bytes) for a in args)
        rows = list(zip(*columns, strict=True))
        results = {row: operate(self.domain, node, list(row)) for row in set(rows)}
        if len(set(results.values())) == 1 or None in results.values():
            return None if None in results.values() else results[rows[0]]
        return _ByByte([results[row] for row in rows])

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        if isinstance(value, _ByByte):
            raise _SplitError(value)
        super().store(view, size, value, width)

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop = values[loop.stop]
        if loop.predicate or not isinstance(stop, Affine):
            super().loop(loop, values)
            return
        span = stop.constant
        if self.has_looped or stop.slopes != (span, span) or span <= 0 or span % loop.stride:
            raise UnprovedError("no one loop takes the exponent a byte at a time")
        self.has_looped, trips = True, span // loop.stride
        total = self._forget_what_changes(loop, values, trips)
        kept = {memory: list(memory.cells) for memory in self.scratch}
        exponents = [(1, 0)] * 256  # for each byte: those of the total and of a, so far
        for trip in range(trips):
            for group, (m, d) in self._effects(loop, values, trips, trip, total, kept):
                for byte in group:
                    exponents[byte] = exponents[byte][0] * m, exponents[byte][1] * m + d
        domain = self.domain
        for byte, pair in enumerate(exponents):
            if domain.reduced([(pair[::-1], 1), ((byte, 256), -1)]):
                raise WrongError(f"a byte of {byte} in the exponent gives another power")
        self._assume(total, kept)
        self.bytes = ()
        set_variables(loop, values, Affine(trips, (trips, trips), _BOUNDS))

    def _trip(self, loop: Loop, values: dict[int, Any], trips: int, trip: int) -> None:
        number, own = Affine(trip, (trips, 0), _BOUNDS), dict(values)
        set_variables(loop, own, number)
        self.trip(loop, number * loop.stride, own)

    def _forget_what_changes(self, loop: Loop, values: dict[int, Any], trips: int) -> View:
        """Makes all that a trip writes unknown. Returns the place of the total among it."""
        size, self.bytes = self.domain.size, (255,)
        before = {memory: list(memory.cells) for memory in self.scratch}
        ones = [
            (memory, at)
            for memory in self.scratch
            for at in range(0, memory.size - size + 1, size)
            if self._holds_one(View(memory, at))
        ]
        self._trip(loop, values, trips, 0)
        totals = [View(m, at) for m, at in ones if m.cells[at] is not before[m][at]]
        if len(totals) != 1:
            raise UnprovedError("no one total starts as 1")
        for memory, cells in before.items():
            memory.cells = [a if a is b else None for a, b in zip(memory.cells, cells, strict=True)]
        return totals[0]

    def _holds_one(self, view: View) -> bool:
        try:
            return bool(self.domain.element(self.load(view, *[self.domain.size] * 2)) == 1)
        except UnprovedError:
            return False

    def _assume(self, total: View, kept: dict[Region, list[Any]]) -> None:
        for memory, cells in kept.items():
            memory.cells = list(cells)
        size = self.domain.size
        self.store(total, size, self.domain.bytes_of(self.domain.unknowns[1]), size)

    def _effects(
        self,
        loop: Loop,
        values: dict[int, Any],
        trips: int,
        trip: int,
        total: View,
        kept: dict[Region, list[Any]],
    ) -> Iterator[tuple[Sequence[int], tuple[int, int]]]:
        """Yields sets of bytes, each with the m and d for which the trip gives t^m a^d."""
        waiting: list[Sequence[int]] = [range(256)]
        depth, size = len(self.scratch), self.domain.size
        while waiting:
            self.bytes = waiting.pop()
            del self.scratch[depth:]
            self._assume(total, kept)
            try:
                self._trip(loop, values, trips, trip)
            except _SplitError as split:
                groups: dict[int, list[int]] = {}
                for byte, value in zip(self.bytes, split.word.values, strict=True):
                    groups.setdefault(value, []).append(byte)
                waiting += groups.values()
                continue
            pairs = (pair for m in kept for pair in zip(kept[m], m.cells, strict=True))
            if self.result.written or any(old and old is not new for old, new in pairs):
                raise UnprovedError("a trip writes more than the first did")
            found = self.domain.element(self.load(total, size, size))
            if found is None or list(found.values()) != [1]:
                raise UnprovedError("a trip is not found to leave a power")
            ((d, m),) = found
            yield self.bytes, (m, d)


def prove_power(program: Program, name: str, field: HeldField) -> None:
    def make(length: Affine | int) -> Case:
        domain = ElementDomain(field, 2)
        a, total = domain.unknowns
        buffers = Region("r", domain.size), domain.holding("a", [a]), Region("exponent", 0)
        executor = _Windows(program, domain, buffers)

        def check(_: object) -> None:
            if length and not executor.has_looped:
                raise WrongError("it does not read the exponent")
            domain.expect(buffers[0], [total if length else domain.ring.one])

        return Case(domain, [*buffers, length], check, executor=executor)

    run_case(program, name, lambda: make(0))
    run_case(program, name, lambda: make(Affine(1, (1, 1), _BOUNDS)))
