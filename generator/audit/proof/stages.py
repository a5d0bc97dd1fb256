"""Covers every count of a kernel on arrays, by running one trip of each of its loops.

The count is an unknown, written in its binary digits, so that `count & 7` is a sum of unknowns too.
A survey finds the loops whose trips depend on the count, and shows that together they take each
*item* of the arrays once. A *stage* is one kind of trip. It is run with its number unknown, may
touch only its own items, and learns nothing from earlier trips.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...algebra.integers import trailing_zeros
from ...ir import Address, Call, Loop, LoopVariable, Node
from ...ir.program import written_by
from .counts import set_variables
from .executor import Domain, Executor, Piece, Program, Region, UnprovedError, View
from .indices import LONGEST, Affine

_DIGITS = 12  # the lowest of the count, which are unknowns of their own
Index = Affine | int


class TripStage(NamedTuple):
    """In arrays of this `length`, a loop's trip number `trip` takes `group` items from `first`.

    Loops are numbered in the order in which they start. This one makes at most `most_trips`.
    """

    length: Index
    loop: int = -1  # so that every loop is skipped
    trip: Index = 0
    first: Index = 0
    group: int = 0
    most_trips: int = 0


class _BranchError(UnprovedError):
    """The kernel asks whether the count is below `limit`, a power of two."""

    def __init__(self, limit: int) -> None:
        super().__init__("a condition is not known")
        self.limit = limit


class _AccessError(Exception):
    """This ends a survey's trip, at its first address in an array."""

    def __init__(self, view: View) -> None:
        self.view = view


class _Nothing:
    """This domain knows nothing about any data."""

    def apply(self, node: Node, args: list[Any]) -> None:
        return None

    def gather(self, pieces: Sequence[Piece], size: int) -> None:
        return None


def _trips(loop: Loop, stop: Affine) -> Affine | None:
    """Returns the number of a loop's trips, if its stride divides its end."""
    if stop.is_negative() is not False:
        raise UnprovedError("a trip count is not known")
    return stop.divided(loop.stride)


class _Survey(Executor):
    """Lists each loop that depends on the count, with its end and the items of one trip."""

    def __init__(self, program: Program, arrays: Mapping[Region, int]) -> None:
        super().__init__(program, _Nothing())
        self.arrays = arrays
        self.loops: list[tuple[Loop, Affine, int]] = []

    def view(self, address: Address, values: dict[int, Any]) -> View:
        view = super().view(address, values)
        if view.memory in self.arrays and isinstance(view.start, Affine) and view.start.slopes[0]:
            raise _AccessError(view)
        return view

    def call(self, call: Call, values: dict[int, Any]) -> None:
        args = [values[a] if isinstance(a, int) else self.view(a, values) for a in call.args]
        if any(isinstance(arg, Affine) for arg in args):
            self.run(call.callee.name, args)
        if call.result is not None:
            values[call.result] = None

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        return None if view.memory.table is None else super().load(view, size, width, copies)

    def store(self, view: View, size: int, value: Any, width: int) -> None:
        pass

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop = values[loop.stop]
        if loop.is_branch and loop.predicate and isinstance(stop, Affine):
            limit = -stop.constant or stop.step  # for count - 8 < 0, and for count & -8 = 0
            if stop.satisfies(loop.predicate) is None and limit > 0 and limit.bit_count() == 1:
                raise _BranchError(limit)
        if loop.predicate or not isinstance(stop, Affine):
            super().loop(loop, values)
            return
        trip, own = Affine.unknown(0, stop.bounds), dict(values)
        set_variables(loop, own, trip)
        try:
            self.trip(loop, trip * loop.stride, own)
        except _AccessError as access:
            memory, start = access.view
            assert isinstance(start, Affine)
            group = start.slopes[0] // self.arrays[memory]
        else:
            group = 0
        if group < 1:
            raise UnprovedError("a loop does not move through the arrays")
        self.loops.append((loop, stop, group))
        set_variables(loop, values, _trips(loop, stop))


def _in_digits(digits: int, least: int, most: int) -> Affine:
    """Returns least + any digits + 2^digits times up to `most`. Unknown 0 is kept for a trip."""
    slopes = (0, *(1 << i for i in range(digits)), 1 << digits if most else 0)
    return Affine(least, slopes, (LONGEST, *[1] * digits, most))


def _with_short_end(group: int, most: int) -> Iterator[TripStage]:
    """Yields the stages of one loop that takes all items, however few its last trip gets."""
    bounds = most // group, most // group, group - 1
    trip, later, rest = (Affine.unknown(i, bounds) for i in range(3))
    first, trips = trip * group, most // group + 1
    yield TripStage(first + later * group + group + rest, 0, trip, first, group, trips)
    for short in range(1, group):
        yield TripStage(first + short, 0, trip, first, short, 1)


def stages_of(
    program: Program,
    name: str,
    args: Sequence[Any],
    arrays: Mapping[Region, int],
    scale: int = 1,
    unit: int = 1,
) -> list[list[TripStage]]:
    """Returns the stages for each range of counts. The first of each skips every loop.

    `args` are a kernel's, but for the count, its last. An element is `scale` items, and `arrays`
    gives the bytes of an item of each array. The count is a multiple of `unit`.
    """
    most, odd = LONGEST // max(arrays.values()), scale >> trailing_zeros(scale)
    views = [View(arg) if isinstance(arg, Region) else arg for arg in args]

    def stages(multiple: Affine) -> list[TripStage]:
        """Surveys the counts that `odd` turns into this multiple, which indexes hold exactly."""
        count = multiple * (unit * pow(odd, -1, 2**64))
        assert isinstance(count, Affine)
        survey, found, done = _Survey(program, arrays), [TripStage(count)], count * 0
        survey.run(name, [*views, count])
        for number, (loop, stop, group) in enumerate(survey.loops):
            if (trips := _trips(loop, stop)) is None:
                if len(survey.loops) > 1 or stop * group != count * loop.stride or scale > 1:
                    raise UnprovedError("a loop's last trip is short, and other loops follow")
                return [*found, *_with_short_end(group, most)]
            trip = Affine.unknown(0, count.bounds)
            found.append(TripStage(count, number, trip, done + trip * group, group, trips.ends[1]))
            done += trips * group
        if done != count * scale:
            raise UnprovedError("its loops are not found to take each element once")
        return found

    try:
        return [stages(_in_digits(_DIGITS, 0, most >> _DIGITS))]
    except _BranchError as branch:
        digits = branch.limit.bit_length() - 1
        small, large = _in_digits(digits, 0, 0), _in_digits(digits, branch.limit, most >> digits)
        return [stages(small), stages(large)]


class OneTrip(Executor):
    """Runs a stage. The arrays hold only the items that it takes."""

    def __init__(
        self, program: Program, domain: Domain, arrays: Mapping[Region, int], stage: TripStage
    ) -> None:
        super().__init__(program, domain)
        self.arrays, self.stage = arrays, stage
        self.number, self._is_inside = -1, False  # of the latest loop that depends on the count

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop = values[loop.stop]
        if loop.predicate or not isinstance(stop, Affine) or self._is_inside:
            super().loop(loop, values)
            return
        self.number += 1
        written = dict.fromkeys(values[at.buffer.id].memory for at in written_by(loop.body))
        for memory in written:
            if memory not in self.arrays and memory not in self.scratch:
                raise UnprovedError(f"{memory.name} is written before the loops have ended")
            memory.written = True
        changed = [memory for memory in written if memory not in self.arrays]
        variables = set_variables(loop, dict(values), Affine.unknown(0, stop.bounds))
        kept = self.take_trips(loop, values, variables, changed)
        self.assume(loop, values, _trips(loop, stop), changed, kept)

    def take_trips(
        self,
        loop: Loop,
        values: dict[int, Any],
        variables: list[LoopVariable],
        changed: list[Region],
    ) -> Mapping[LoopVariable | Region, Any]:
        """Stands for all trips of a loop. Returns what is then known of variables and scratch."""
        if self.number == self.stage.loop:
            self.own_trip(loop, values, changed, {})
        return {}

    def assume(
        self,
        loop: Loop,
        values: dict[int, Any],
        trips: Index | None,
        changed: Sequence[Region],
        known: Mapping[LoopVariable | Region, Any],
    ) -> None:
        """Forgets what so many trips may have changed, but for what is `known` of it."""
        set_variables(loop, values, trips)
        for memory in changed:
            memory.cells = [None] * memory.size
        for place, value in known.items():
            if isinstance(place, Region):
                place.write(0, place.size, value, place.size)
            else:
                values[place.id] = value

    def own_trip(
        self,
        loop: Loop,
        values: dict[int, Any],
        changed: Sequence[Region],
        known: Mapping[LoopVariable | Region, Any],
    ) -> None:
        self.assume(loop, values, self.stage.trip, changed, known)
        self._is_inside = True
        self.trip(loop, self.stage.trip * loop.stride, values)
        self._is_inside = False

    def place(self, view: View, size: int, writing: bool) -> int:
        memory, start = view
        if memory not in self.arrays:
            return super().place(view, size, writing)
        step = self.arrays[memory]
        at = start + self.stage.first * -step
        if self._is_inside and isinstance(at, int) and at % 2**64 + size <= self.stage.group * step:
            return at % 2**64
        raise UnprovedError(f"an address in {memory.name} does not move with a loop")
