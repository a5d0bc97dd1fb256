"""Runs an algorithm of `lists.py` on unknowns, beside a kernel.

After any number of trips, the parts that a loop changes hold unknown elements, which are the same
for the kernel and the algorithm. So the two compute the same, whatever that is.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..elements import HeldField
from ..executor import UnprovedError
from .arrays import Content, ItemArray, anything
from .calls import FieldCalls
from .lists import Count, ElementList, ListAssignment, ListState, ListVariable, LoopWord
from .paths import Number, Unknown
from .runs import Lockstep


def _entry(array: ItemArray, content: Content, at: Number) -> Unknown:
    found = content(array.paths.number(0), array.paths.number(at))
    if found is None:
        raise UnprovedError(f"the algorithm reads a part of {array.name} that is not known")
    return array.paths.number(found)


def _overlaid(old: Content, start: Number, values: ElementList) -> Content:
    return lambda row, at: (
        values[at - start] if start <= at < start + values.length else old(row, at)
    )


class ListArray(ItemArray):
    """The algorithm reads and writes what is wanted of this array, which has one row."""

    def read(self) -> Callable[[Number], Unknown]:
        return partial(_entry, self, self.wanted)

    def write(self, start: Number, values: ElementList) -> None:
        self.wanted = _overlaid(self.wanted, start, values)

    @property
    def whole(self) -> ListVariable:
        return ListVariable(self, 0, self.width)


def _keep_only(parts: Sequence[ListAssignment]) -> None:
    """Makes these assignments, and forgets all else in their arrays."""
    for part in parts:
        assert isinstance(part.target.array, ListArray)
        part.target.array.wanted = anything
    for part in parts:
        part.target[:] = part.values


class BesideKernel:
    """This is the `ListMachine` of a proof. `scratch` names the elements on the kernel's stack."""

    def __init__(self, run: Lockstep, field: HeldField, scratch: Sequence[str]) -> None:
        self.run, self.paths, self.calls = run, run.paths, FieldCalls(run, field)
        self.zero, self.one = self.paths.number(0), self.paths.number(1)
        self.inverse, self.is_zero = self.calls.inverse, self.paths.is_zero
        self.at_run_time = self.paths.number
        self._scratch = {name: self.array(name, 1) for name in scratch}
        run.locals.update(self._scratch)

    def array(self, name: str, length: Number, given: Number = 0) -> ListArray:
        """Its first `given` entries are any elements, and nothing is known of the rest."""
        is_empty = self.paths.same(given, 0)
        content = anything if is_empty else _overlaid(anything, 0, self.unknowns(given))
        return ListArray(self.paths, name, self.calls.size, length, content)

    def unknowns(self, length: Number) -> ElementList:
        return ElementList(length, partial(self.paths.entry, "list", self.paths.fresh()))

    def keep(self, name: str, value: Unknown) -> Unknown:
        self._scratch[name].whole[0] = value
        return value

    def dot(self, a: ElementList, b: ElementList) -> Unknown:
        return self.calls.expect_sum((a * b).entry, a.length)

    def fill(self, *assignments: ListAssignment, downwards: bool = False) -> None:
        (trips, *others) = (one.values.length // one.width for one in assignments)
        assert all(self.paths.same(trips, other) for other in others)
        arrays = (one.target.array for one in assignments)
        before = {array: array.wanted for array in arrays if isinstance(array, ListArray)}

        def state(done: Count) -> None:
            for array, content in before.items():
                array.wanted = content
            first = trips - done if downwards else 0
            for target, values, width in assignments:
                target[first * width :] = values[first * width : (first + done) * width]

        if _has_no_loop(trips):
            state(trips)
        else:
            self.run.fill(trips, state)

    def loop(
        self,
        trips: Count,
        state: ListState | Callable[[Count], ListState] = (),
        words: Sequence[LoopWord] = (),
    ) -> Iterator[Count]:
        parts = state if callable(state) else lambda _: state

        def assume(done: Unknown) -> None:
            _keep_only(
                [
                    part.gets(self.unknowns(part.length))
                    if isinstance(part, ListVariable)
                    else part
                    for part in parts(done)
                ]
            )
            for word in words:
                bounds = word.bounds and word.bounds(done)
                word.value = self.paths.between(*bounds) if bounds else int(self.paths.choose())
            self.run.words = [word.value for word in words]

        def check(done: Number) -> None:
            self.hand_on(parts(done))
            for word in words:
                least, most = word.bounds(done) if word.bounds else (0, 1)
                is_within = self.paths.shows(word.value - least, most - word.value)
                self.run.require(is_within, "a word of the algorithm leaves its bounds")
            self.run.words = [word.value for word in words]

        if _has_no_loop(trips):
            yield from range(trips)
            return
        check(0)
        for done in self.run.loop(trips, assume):
            yield done
            check(done + 1)

    def hand_on(self, parts: ListState) -> None:
        """Forgets all else in their arrays. The next comparison shows that the parts are known."""

        def checked(found: ElementList, stated: ElementList, i: Unknown) -> Unknown:
            value: Unknown = found[i]
            self.run.require(self.paths.same(value, stated[i]), "an invariant does not hold")
            return value

        def present(part: ListVariable | ListAssignment) -> ListAssignment:
            if isinstance(part, ListVariable):
                return part.gets(part[:])
            target, stated, _ = part
            return target.gets(ElementList(target.length, partial(checked, target[:], stated)))

        _keep_only(list(map(present, parts)))


def _has_no_loop(trips: Count) -> bool:
    """A `Builder` makes no loop for a constant count of 0 or 1."""
    return isinstance(trips, int) and trips <= 1
