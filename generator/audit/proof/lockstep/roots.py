"""Proves that the constant-time root finder is the algorithm of root_reference.py, for any degree.

Each step is proved by itself. A caller must pass it the same lists as the algorithm does, and both
then take its results as the same unknowns.
"""

from collections.abc import Sequence
from functools import partial
from itertools import permutations
from math import prod
from typing import NamedTuple

from ....contracts import AllRoots, EncodingOrder, FieldOperation, RootStep, RootStepName
from ..claims import Claim, ContractError, Subject
from ..elements import HeldField
from ..executor import UnprovedError
from ..field_claims import held_field
from .arrays import Cursor, ItemArray, ItemRange
from .beside import BesideKernel
from .calls import zeros
from .lists import ElementList, ListVariable
from .paths import Number, Unknown
from .root_reference import STEPS, RootWork, StepResults, all_roots, exponent_bits
from .runs import Lockstep, lockstep_claim, plain_driver, prover_beside


class _ExpectedStep(NamedTuple):
    name: RootStepName
    degree: Number
    width: int
    inputs: Sequence[ElementList]
    results: StepResults


class _EncodingTable(ItemArray):
    """Only `from_bytes` can make something of this table."""

    data: bytes


def _entry_if_any(values: ElementList, i: Unknown) -> Unknown | None:
    return values[i] if i < values.length else None


class _BesideFinder(BesideKernel):
    """This is the `RootMachine` of the proof."""

    def __init__(
        self, run: Lockstep, field: HeldField, contract: RootStep | AllRoots, most: int
    ) -> None:
        super().__init__(run, field, ("one", "factor", "negated", "term"))
        self._field, self._contract, self._most = field, contract, most
        self._steps: list[_ExpectedStep] = []
        self._encodings: Sequence[bytes] = ()
        run.rules[RootStep, None] = self._call_step
        run.rules[EncodingOrder, None] = self._call_order
        run.rules[FieldOperation, "from_bytes"] = self._call_from_bytes
        run.tables["zero_element"] = self._zero_table
        run.tables["roots_exponent"] = self._exponent_table
        run.tables["roots_bits"] = run.tables["roots_shifts"] = self._encodings_table

    # The algorithm.

    def exceeds(self, a: Unknown, b: Unknown) -> bool:
        return self.is_zero(self.paths.entry("exceeds", a, b))

    def has_bit(self, bits: bytes, i: Number) -> bool:
        assert bits == exponent_bits(self._contract.field.order)
        return self._exponent_bit(i) > 0

    def decoded(self, encodings: Sequence[bytes]) -> ElementList:
        assert not self._encodings, "a second list would get the same unknowns"
        self._encodings = encodings
        return ElementList(len(encodings), partial(self.paths.entry, "decoded"))

    def step(
        self, name: RootStepName, degree: Number, width: int, inputs: Sequence[ElementList]
    ) -> StepResults:
        outputs = [self.unknowns(one.gives) for one in STEPS[name].arguments(degree, width)]
        results = StepResults(outputs, int(self.paths.choose()) if STEPS[name].has_flag else None)
        self._steps.append(_ExpectedStep(name, degree, width, inputs, results))
        return results

    # The kernel's tables.

    def _zero_table(self, data: bytes) -> ItemArray:
        self.run.require(data == bytes(self.calls.size), "its zero is not the element 0")
        return self.calls.array("the element 0", 1, zeros)

    def _exponent_bit(self, i: Number) -> Unknown:
        bit = self.paths.entry("exponent", i)
        self.paths.assume(bit, 255 - bit)
        return bit

    def _exponent_table(self, data: bytes) -> ItemArray:
        is_right = data == exponent_bits(self._contract.field.order)
        self.run.require(is_right, "its exponent is not that of the algorithm")
        return ItemArray(self.paths, "exponent", 1, len(data), lambda _, i: self._exponent_bit(i))

    def _encodings_table(self, data: bytes) -> ItemArray:
        table = _EncodingTable(self.paths, "the encodings", 1, len(data))
        table.data = data
        return table

    # The kernel's calls.

    def _require_apart(self, ranges: Sequence[ItemRange]) -> None:
        are_apart = all(a.is_apart_from(b) for a, b in permutations(ranges, 2))
        self.run.require(are_apart, f"the arguments of {self.run.call[1].name} overlap")

    def _call_step(self, *args: Cursor | Unknown) -> int | None:
        require, contract = self.run.require, self.run.call[0]
        require(bool(self._steps), f"the algorithm has no such step as {contract.name}")
        name, degree, width, inputs, results = self._steps.pop(0)
        step, counts = STEPS[name], [arg for arg in args if isinstance(arg, Unknown)]
        require(contract.name == name, f"the algorithm has the step {name} in another's place")
        wanted = step.counts(degree, width)
        is_covered = width in step.widths(contract.tests) and self.paths.shows(
            degree - step.least_degree, self._most - degree
        )
        is_same = len(counts) == len(wanted) and all(map(self.paths.same, counts, wanted))
        require(is_covered and is_same, f"it calls {name} for other sizes")
        arguments = step.arguments(degree, width)
        cursors = (arg for arg in args if isinstance(arg, Cursor))
        rooms = [self.calls.range(at, one.room) for at, one in zip(cursors, arguments, strict=True)]
        self._require_apart(rooms)

        def check(room: ItemRange, values: ElementList) -> None:
            i = self.paths.between(0, values.length - 1)
            found = room.items()(i)
            is_same = found is not None and self.paths.same(found, values[i])
            require(is_same, f"it passes {name} other elements than the algorithm does")

        for room, values in zip(rooms, inputs, strict=True):
            self.paths.explore(partial(check, room, values))
        for room, argument, values in zip(rooms, arguments, results.lists, strict=True):
            if not argument.is_kept:
                room.write(partial(_entry_if_any, values))
        return results.flag

    def _call_order(self, a: Cursor, b: Cursor, mask: Unknown) -> None:
        self.run.require(mask.constant in (0, -1), "a mask is not known")
        first, second = ranges = [self.calls.range(a), self.calls.range(b)]
        self._require_apart(ranges)
        x, y = (self.calls.elements(one)(self.zero) for one in ranges)
        if mask.constant and self.exceeds(x, y):
            x, y = y, x
        first.write(lambda _: x)
        second.write(lambda _: y)

    def _call_from_bytes(self, r: Cursor, source: Cursor) -> None:
        """Entry j of an array may get encoding j of the algorithm. Each j is looked up."""
        result, (table, *_) = self.calls.range(r), source.arrays
        j, size = result.start, self._field.encoded_size
        is_listed = self.paths.shows(len(self._encodings) - 1 - j)
        if not (isinstance(table, _EncodingTable) and is_listed):
            raise UnprovedError("it decodes something other than the algorithm does")
        for value, encoding in enumerate(self._encodings):
            at = self._evaluated(self.paths.number(source.offset), j, value)
            is_there = at >= 0 and table.data[at : at + size] == encoding
            self.run.require(is_there, "its tests are not those of the algorithm")
        result.write(lambda _: self.paths.entry("decoded", j))

    def _evaluated(self, number: Unknown, j: Unknown, value: int) -> int:
        """Returns a formula in the unknown j, with sums, products and quotients, at j = value."""

        def factor(x: int) -> int:
            if j.terms == {((x,), 1)}:
                return value
            name, place = self.paths.origin(x)
            self.run.require(name == "quotient", "a place in a table is not known")
            dividend, divisor = (self._evaluated(one, j, value) for one in place)
            return dividend // divisor

        return sum(c * prod(map(factor, monomial)) for monomial, c in number.terms)


def _step(
    field: HeldField, contract: RootStep, most: int, names: Sequence[str], run: Lockstep
) -> None:
    m, step = _BesideFinder(run, field, contract, most), STEPS[contract.name]
    degree = run.paths.between(step.least_degree, most)
    *others, last = step.widths(contract.tests)
    width = next((width for width in others if run.paths.choose()), last)
    arguments = step.arguments(degree, width)
    arrays = [
        m.array(name, one.room, one.reads) for name, one in zip(names, arguments, strict=False)
    ]
    given: list[ListVariable] = []
    for array, argument in zip(arrays, arguments, strict=True):
        if argument.is_kept:
            array.constant()
        else:
            given.append(array.whole.part(0, argument.gives))
    args: list[ItemArray | Unknown] = [*arrays, *map(run.paths.number, step.counts(degree, width))]
    run.start(**dict(zip(names, args, strict=True)))
    flag = step.rule(m, degree, width, *(array.whole for array in arrays))
    assert (flag is not None) == step.has_flag
    m.hand_on(given)
    run.finish(flag)


def root_step_claim(subject: Subject, contract: RootStep) -> Claim:
    field, most = held_field(subject, contract.field), subject.parameter("roots_degree")
    names = [param.name for param in subject.model.params]
    statement = f"the step {contract.name} of the reference root finder, up to degree {most}"
    prove = prover_beside(subject, partial(_step, field, contract, most, names))
    return Claim(statement, prove, "kernel", (field, most))


def _find(field: HeldField, contract: AllRoots, most: int, run: Lockstep) -> None:
    m, tests = _BesideFinder(run, field, contract, most), contract.tests
    degree = run.count("degree")
    given, roots = m.array("f", degree + 1, degree + 1), m.array("roots", degree)
    roots.may_overlap = [given]
    is_odd = bool(contract.shifts)
    lengths: dict[str, Number] = {
        "f": degree + 1,
        "tail": degree,
        "power": 2 * degree,
        "constants": tests,
        "spare": 4 * degree + (2 * tests if is_odd else 0),
        "rows": degree * (2 * tests if is_odd else tests),
    }
    parts = {name: m.array(f"the work space's {name}", size) for name, size in lengths.items()}
    run.start(roots=roots, f=given.constant(), work=run.work(*parts.values()), degree=degree)
    work = RootWork(*(parts[name].whole for name in RootWork._fields))
    result = all_roots(m, contract, roots.whole, given.whole, work)
    m.hand_on([roots.whole])
    run.finish(result)


def roots_claim(subject: Subject, contract: AllRoots) -> Claim:
    field, most = held_field(subject, contract.field), subject.parameter("roots_degree")
    is_binary, driver = contract.field.characteristic == 2, plain_driver(subject)
    if is_binary == bool(contract.shifts) or any(b"".join(contract.shifts[:1])):
        raise ContractError("its contract has tests that do not suit the field")
    if (driver.limits, driver.multiples, driver.idle) != ((("degree", most),), (), ()):
        raise ContractError("its driver does not take the degrees of the spec")
    error = "" if is_binary else ", or the error for two that no test tells apart"
    statement = (
        f"the distinct roots in rising order{error}, up to degree {most}, trusting Bernstein and "
        "Yang's theorem on division steps and four facts about finite fields"
    )
    return lockstep_claim(subject, statement, partial(_find, field, contract, most), field)
