"""Proves `inv_many` from the contracts of `inv`, `mul`, `mul_many` and `replace_zeros`.

These kernels only make calls, and a call treats all the elements of a row alike. So a row counts as
one element. Let u(i) be a[i], or 1 if that is 0. Each u(i) is a unit, and a product of units and
their inverses is written as a fraction, with a prime for each. Equal fractions are equal elements.

The loop over batches is covered by one trip of an unknown number, which starts from no knowledge
of the scratch space. It is run as a trip that others follow, and as a last trip of each length.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from ... import contracts
from ...ir import Call, Loop
from .bits import BitDomain
from .claims import Claim, Sample, Subject
from .counts import set_variables
from .elements import HeldField, require_allowed_overlaps
from .executor import Executor, Program, Region, UnprovedError, View, WrongError
from .indices import LONGEST, Affine

_STATEMENT = "r[i] = 1 / a[i], and 0 for 0, for any count"
_SHORT_ROWS = 4  # counts below this many of the longest rows may each take a way of their own


class _Input(NamedTuple):
    """A row of a as it came, zeros and all."""

    unit: Fraction


class _Cleared(NamedTuple):
    """A row that is 0 where the input with this unit is, and has the value elsewhere."""

    unit: Fraction
    value: Fraction


_Row = _Input | _Cleared | Fraction


class _Calls(Executor, ABC):
    """Runs a kernel (r, a, count) that only makes calls. r may be a."""

    def __init__(self, program: Program, field: HeldField) -> None:
        super().__init__(program, BitDomain())
        self.field, self.r, self.a = field, Region("r", 0), Region("a", 0)
        self.a.shadow = self.r

    def start(self, name: str, count: Affine | int) -> None:
        self.run(name, [View(self.r), View(self.a), count])

    def place(self, view: View, size: int, writing: bool) -> int:
        raise UnprovedError(f"it touches {view.memory.name} other than through a call")

    def call(self, call: Call, values: dict[int, Any]) -> None:
        args = [values[a] if isinstance(a, int) else self.view(a, values) for a in call.args]
        self.apply(call.callee.name, args)

    @abstractmethod
    def apply(self, name: str, args: Sequence[Any]) -> None:
        """Does the work of a call, from the callee's contract."""


class _Batch(_Calls):
    """Runs trip j for a count of j whole batches and then `rest` elements."""

    def __init__(self, program: Program, field: HeldField, row: int, rows: int) -> None:
        from sympy import sieve  # here, or commands that prove nothing would wait for it too

        super().__init__(program, field)
        self.row, self.most, self.step = row, rows, row * field.stride
        self.units = [Fraction(sieve[i + 1]) for i in range(rows)]
        self.bounds = (LONGEST // (rows * self.step),) * 2
        self.earlier = Affine(0, (rows * row, 0), self.bounds)  # the elements before trip j
        self.rows: dict[tuple[Region, int], _Row] = {}
        self.length, self.is_last, self.phase = 0, False, "before"

    def check(self, name: str, length: int, is_last: bool) -> None:
        """Checks a trip of `length` rows."""
        self.length, self.is_last, self.phase = length, is_last, "before"
        self.rows = {(self.a, i): _Input(unit) for i, unit in enumerate(self.units[:length])}
        later = 0 if is_last else Affine(self.row, (0, self.row), self.bounds)
        self.start(name, self.earlier + length * self.row + later)
        for i, unit in enumerate(self.units[:length]):
            if self.rows.get((self.r, i)) != _Cleared(unit, 1 / unit):
                raise WrongError(f"row {i} of a batch of {length} is not the inverse")

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        if self.phase != "before" or loop.predicate:
            super().loop(loop, values)
            return
        trips = Affine(0, (1, 0), self.bounds)
        counter, stop = trips * loop.stride, values[loop.stop]
        left = stop + counter * -1 if isinstance(stop, Affine) else None
        if self.is_last:
            is_due = isinstance(left, int) and 0 < left <= loop.stride
        else:
            is_due = isinstance(left, Affine) and min(left.slopes) == 0 < left.constant
        if not is_due or stop.is_negative() is not False:
            raise UnprovedError("no loop takes the array a batch at a time")
        set_variables(loop, values, trips)
        self.phase = "inside"
        self.trip(loop, counter, values)
        self.phase = "after"
        set_variables(loop, values, None)

    def _key(self, view: View) -> tuple[Region, int]:
        memory, start = view
        is_array = memory in (self.r, self.a)
        at = start + self.earlier * -self.field.stride if is_array else start
        if not isinstance(at, int) or at % self.step or memory.table is not None:
            raise UnprovedError(f"an address in {memory.name} is not that of a row")
        if at % 2**64 + self.step > (self.length * self.step if is_array else memory.size):
            raise UnprovedError(f"it goes outside {memory.name}, or outside its batch")
        return memory, at % 2**64 // self.step

    def _read(self, view: View) -> _Row:
        if (row := self.rows.get(self._key(view))) is None:
            raise UnprovedError(f"it reads a row of {view.memory.name} that is not known")
        return row

    def _constant(self, view: View) -> int | None:
        table, start, layout = view.memory.table, view.start, self.field.layout
        if table is None or start != 0 or len(table) < layout.size:
            return None
        return layout.constant(int.from_bytes(table[: layout.size], "little"))

    def _result(self, operation: str, views: Sequence[View]) -> _Row:
        inputs = [self._read(view) for view in views[:2]]
        filler = self._constant(views[-1])
        match operation, inputs:
            case "mul" | "mul_many", [Fraction() as x, Fraction() as y]:
                return x * y
            case "inv", [Fraction() as x]:
                return 1 / x
            case "inv", [_Input(unit)]:
                return _Cleared(unit, 1 / unit)
            case "replace_zeros", [_Input(unit), other] if filler == 1 and other == _Input(unit):
                return unit
            case "replace_zeros", [_Input(unit), Fraction() as value] if filler == 0:
                return _Cleared(unit, value)
        raise UnprovedError(f"it is not known what {operation} gives there")

    def apply(self, name: str, args: Sequence[Any]) -> None:
        if self.phase != "inside":
            raise UnprovedError("it makes a call outside its loop")
        contract, views = self.program.lemma(name), [a for a in args if isinstance(a, View)]
        operation = getattr(contract, "operation", name)
        if isinstance(contract, contracts.BatchInversion) and self.row % contract.row == 0:
            operation = "inv"
        elif not isinstance(contract, contracts.FieldOperation):
            raise UnprovedError(f"it calls {name}, whose contract does not suit")
        if (list(args[len(views) :]) or [1]) != [self.row]:
            raise UnprovedError(f"it calls {name} on something other than a row")
        require_allowed_overlaps(self.program.kernel(name), views, self.step)
        result, (memory, i) = self._result(operation, views[1:]), self._key(views[0])
        if memory is self.a:
            raise WrongError("it writes to a")
        if memory is self.r:
            self.rows.pop((self.a, i), None)
        self.rows[memory, i] = result


class _Parts(_Calls):
    """Runs a kernel whose calls must invert one part of the array after another."""

    done: Affine | int = 0

    def check(self, name: str, count: Affine | int) -> None:
        self.done = 0
        self.start(name, count)
        if self.done != count:
            raise WrongError("its calls do not end where the array does")

    def apply(self, name: str, args: Sequence[Any]) -> None:
        contract = self.program.lemma(name)
        if not isinstance(contract, contracts.BatchInversion):
            raise UnprovedError(f"it calls {name}, whose contract does not suit")
        *views, count = args
        if views != [View(array, self.done * self.field.stride) for array in (self.r, self.a)]:
            raise UnprovedError(f"{name} does not start where the last call ended")
        if isinstance(count, Affine):
            parts, is_size = (count.constant, *count.slopes), count.is_negative() is False
        else:
            parts, is_size = (count, 0, 0), isinstance(count, int) and count < LONGEST
        if not is_size or any(part % contract.row for part in parts):
            raise UnprovedError(f"it calls {name} on something other than whole rows")
        self.done += count


def _prove_batches(program: Program, name: str, field: HeldField, row: int, rows: int) -> None:
    _Parts(program, field).check(name, 0)
    batch = _Batch(program, field, row, rows)
    for length in range(1, rows + 1):
        batch.check(name, length, is_last=True)
    batch.check(name, rows, is_last=False)


def _prove_any_count(program: Program, name: str, field: HeldField) -> None:
    lemmas = [program.lemma(callee.name) for callee in program.kernel(name).callees]
    lengths = [lemma.row for lemma in lemmas if isinstance(lemma, contracts.BatchInversion)]
    if not lengths:
        _prove_batches(program, name, field, 1, 1)
        return
    parts, row = _Parts(program, field), max(lengths)
    for count in range(_SHORT_ROWS * row):
        parts.check(name, count)
    for count in range(_SHORT_ROWS * row, (_SHORT_ROWS + 1) * row):
        parts.check(name, Affine(count, (row, 0), (LONGEST // (row * field.stride), 0)))


def inversion_claim(
    subject: Subject, field: HeldField, batches: contracts.BatchInversion | None
) -> Claim:
    """Returns the claim for a kernel on whole rows, or without `batches` that for `inv_many`."""
    name = subject.model.name

    def prove(program: Program, sample: Sample) -> None:
        if sample is None and batches:
            _prove_batches(program, name, field, batches.row, batches.rows)
        elif sample is None:
            _prove_any_count(program, name, field)

    return Claim(_STATEMENT + (" of whole rows" if batches else ""), prove, given=field)
