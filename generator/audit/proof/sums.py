"""Proves a kernel that sums over arrays, for any count, by an invariant of each of its loops.

The *state* is a loop's variables, and the scratch that it both finds and leaves written. Write F(s)
for the result that the rest of the kernel makes of a state s, if no later loop makes a trip. A set
of states is found that holds the first and that no trip leaves. Then it is enough that the result
is right without any trip, and that a trip adds its terms to F for every state of the set.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ...ir import Loop, LoopVariable
from .claims import Case, run_case
from .executor import Domain, Program, Region, UnprovedError
from .indices import Affine
from .stages import OneTrip, TripStage

State = list[Any]


class Summation(NamedTuple):
    """A loop makes at most `most_trips` from the state `first`, whose values have these sizes."""

    first: State
    sizes: Sequence[int]
    most_trips: int
    after_trip: Callable[[State], State]


class SumDomain(Domain, Protocol):
    def invariant(self, loop: Summation) -> tuple[State, State]:
        """Returns a state of unknowns that stands for all that the loop reaches, and the next."""


class Sums(OneTrip):
    """Each loop ends in its `general` state. The stage's own finds that, and goes on from it."""

    domain: SumDomain

    def __init__(
        self,
        program: Program,
        domain: SumDomain,
        arrays: Mapping[Region, int],
        stage: TripStage,
        general: dict[int, State],
    ) -> None:
        super().__init__(program, domain, arrays, stage)
        self.general = general

    def take_trips(
        self,
        loop: Loop,
        values: dict[int, Any],
        variables: list[LoopVariable],
        changed: list[Region],
    ) -> Mapping[LoopVariable | Region, Any]:
        regions = [memory for memory in changed if None not in memory.cells]
        places: list[LoopVariable | Region] = [*variables, *regions]

        def contents() -> State:
            return [memory.read(self.domain, 0, memory.size, memory.size) for memory in regions]

        unchanged = {memory: list(memory.cells) for memory in self.arrays}

        def after_trip(state: State) -> State:
            for memory, cells in unchanged.items():  # an earlier try may have written a result
                memory.cells = list(cells)
            self.own_trip(loop, values, changed, dict(zip(places, state, strict=True)))
            return [values[variable.id] for variable in variables] + contents()

        state = self.general.get(self.number) or [values[v.first] for v in variables] + contents()
        if self.number == self.stage.loop:
            if any(value is None or isinstance(value, Affine) for value in state):
                raise UnprovedError("its sum is not known when a loop starts")
            sizes = [v.type.size for v in variables] + [memory.size for memory in regions]
            summation = Summation(state, sizes, self.stage.most_trips, after_trip)
            self.general[self.number], state = self.domain.invariant(summation)
        return dict(zip(places, state, strict=True))


def prove_sum(
    program: Program,
    name: str,
    stages: Sequence[TripStage],
    make: Callable[[int], tuple[Case, Region | None]],
    expect_gain: Callable[[Any, Any, int], None],
) -> None:
    """`make` gives the case of a run that takes so many items, and the Region of its result.

    All cases share one domain, and arrays with room for the largest group.
    expect_gain(before, after, n) checks that one result is another, if any, plus the first n terms.
    Each is that Region, or if there is none what the kernel returns.
    """
    general: dict[int, State] = {}

    def result(stage: TripStage) -> Any:
        (case, region), returned = make(stage.group), list[Any]()
        case.args, check, case.check = [*case.args[:-1], stage.length], case.check, returned.append
        case.executor = Sums(program, case.domain, case.arrays, stage, general)  # type: ignore[arg-type]
        run_case(program, name, lambda: case, retry=False)
        check(returned[0])
        return region or returned[0]

    expect_gain(None, result(stages[0]), 0)
    for stage in stages[1:]:
        after = result(stage)
        expect_gain(result(TripStage(stage.length)), after, stage.group)
