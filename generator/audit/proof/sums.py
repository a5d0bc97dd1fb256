"""Proves `dot` for any count, by an invariant of the sum that its loop keeps in any form.

The *state* is the loop's variables, and the scratch that is zero when the loop starts. Write F(s)
for the result that the rest of the kernel makes of a state s. A set of states is found that holds
the first and that no trip leaves. Then it is enough that F is right for the first state, and that
a trip adds its products to F for every state of the set.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from ...ir import Loop
from .claims import GROUPS, Case, Sample, run_case
from .counts import AnyCount, GroupError, set_variables
from .executor import Domain, Program, Region, UnprovedError, WrongError
from .indices import Affine

_MOST_WIDENINGS = 4


class SumDomain(Domain, Protocol):
    """This domain is made for some count of terms, and `factors` holds the two arrays."""

    factors: tuple[Region, Region]
    size: int
    stride: int

    def covering(self, general: list[Any], found: list[Any], sizes: list[int]) -> Any:
        """Returns values of these sizes that stand for all in `general` and `found`, or None.

        It returns values that equal `general` only if those do.
        """

    def expect_gain(self, before: Region | None, after: Region, terms: range) -> None:
        """Checks that `after` holds an element: that in `before`, if any, plus these products."""


class _Sums(AnyCount):
    """Skips the trips on whole groups, and goes on with the state `after` them.

    If that is None, it finds the `general` state, and goes on with what a trip makes of that.
    """

    domain: SumDomain
    general: list[Any]

    def __init__(self, program: Program, domain: SumDomain, group: int, after: Any) -> None:
        super().__init__(program, domain, dict.fromkeys(domain.factors, domain.stride), group, None)
        self.after, self.general = after, []

    def whole_groups(self, loop: Loop, values: dict[int, Any]) -> None:
        variables = set_variables(loop, dict(values), Affine(0, (1, 0), self.bounds))
        regions = [m for m in self.scratch if m.size and None not in m.cells and self._all(m) == 0]
        sizes = [v.type.size for v in variables] + [memory.size for memory in regions]
        first = [values[v.first] for v in variables] + [0] * len(regions)

        def assume(state: list[Any], phase: str, trips: Affine) -> None:
            self.enter(phase)
            set_variables(loop, values, trips)
            values.update(zip((v.id for v in variables), state, strict=False))
            for memory, value in zip(regions, state[len(variables) :], strict=True):
                memory.write(0, memory.size, value, memory.size)

        def after_trip(state: list[Any]) -> list[Any]:
            assume(state, "inside", Affine(0, (1, 0), self.bounds))
            self.trip(loop, Affine(0, (loop.stride, 0), self.bounds), values)
            return [values[v.id] for v in variables] + [self._all(memory) for memory in regions]

        after = first if self.after == [] else self.after
        if after is None:
            if any(value != 0 for value in first):
                raise UnprovedError("its sum does not start as zeros")
            after = self._generalise(first, after_trip, sizes)
        assume(after, "after", Affine(1, (1, 1), self.bounds))

    def _all(self, memory: Region) -> Any:
        return memory.read(self.domain, 0, memory.size, memory.size)

    def _generalise(
        self, state: list[Any], after_trip: Callable[[list[Any]], list[Any]], sizes: list[int]
    ) -> list[Any]:
        for _ in range(_MOST_WIDENINGS):
            found = after_trip(state)
            self.general = self.domain.covering(state, found, sizes)
            if self.general is None:
                break
            if self.general == state:
                return found
            state = self.general
        raise UnprovedError("no invariant of its sum was found")


def prove_sum(
    program: Program, name: str, make: Callable[[int], SumDomain], sample: Sample
) -> None:
    """`make` gives the domain for a count."""

    def fixed(count: int) -> Case:
        domain = make(count)
        r, arrays = Region("r", domain.size), dict.fromkeys(domain.factors, domain.stride)
        args = [r, *domain.factors, count]
        return Case(domain, args, lambda _: domain.expect_gain(None, r, range(count)), arrays)

    def onwards(group: int, rest: int) -> None:
        domain = make(group + rest)

        def result(after: Any) -> tuple[Region, list[Any]]:
            executor, r = _Sums(program, domain, group, after), Region("r", domain.size)
            args = [r, *domain.factors, executor.count(group + rest)]
            case = Case(domain, args, lambda _: None, executor.arrays, executor=executor)
            run_case(program, name, lambda: case, retry=False)
            return r, executor.general

        added, general = result(None)
        try:
            domain.expect_gain(result(general)[0], added, range(group))
            domain.expect_gain(None, result([])[0], range(group, group + rest))
        except WrongError:
            run_case(program, name, partial(fixed, 2 * group + rest))
            raise UnprovedError("the induction over the count does not close") from None

    if sample is not None:
        run_case(program, name, partial(fixed, 2 * sample + 1))
        return
    for group in GROUPS:
        try:
            onwards(group, 0)
        except GroupError:
            continue
        for rest in range(group):
            run_case(program, name, partial(fixed, rest))
            if rest:
                onwards(group, rest)
        return
    raise UnprovedError("no loop takes the arrays a group at a time")
