"""Proves the functions on arrays that test each element: `from_bytes_many` and `replace_zeros`.

Either a trip calls the proved kernels for one element, or decision diagrams follow its lanes. The
lanes of `from_bytes_many` may use only the *cleaned* encodings, in which each that is not canonical
is zero. It is then enough that the kernel is right on canonical encodings.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...contracts import FieldOperation
from ...ir import Node
from .array_claims import MakeElements, termwise
from .claims import Case, Claim, Sample, Subject, run_counts
from .diagrams import Diagram, DiagramDomain
from .elements import ElementDomain, HeldField, require_allowed_overlaps
from .executor import Executor, Piece, Program, Region, UnprovedError
from .moves import picks_of
from .stages import stages_of
from .statements import STATEMENTS
from .sums import State, Summation, prove_sum

_CLEAN = object()  # a value that depends on the cleaned encodings alone
_DECODED = object()  # what from_bytes makes of the trip's one encoding


def _require_call(executor: Executor, name: str, operation: str) -> None:
    contract = executor.program.lemma(name)
    if not (isinstance(contract, FieldOperation) and contract.operation == operation):
        raise UnprovedError(f"it calls {name}, and not {operation}")


class _Encodings(DiagramDomain):
    """Holds `count` encodings of any bytes. `refused` tells of each whether it is not canonical."""

    def __init__(self, field: HeldField, count: int, by_calls: bool) -> None:
        super().__init__()
        self.field, self.count, self.by_calls = field, count, by_calls
        self.refused: list[Diagram] = []
        self._cleaned, self._r = {0, 1}, Region("r", 0)
        bits = [] if by_calls else [bit for _ in range(count) for bit in self._encoding()]
        self.refused += [self.unknown()] if by_calls else []
        self.source = Region("in", count * field.encoded_size, bits or None)

    def _encoding(self) -> list[Diagram]:
        p, degree, width = self.field.p, self.field.degree, 8 * self.field.encoded_size
        bits = [self.unknown() for _ in range(width)]
        if p == 2:
            faults = [self.any(bits[degree:])]
        else:
            step, greatest = width // degree, self.bits(p - 1, width // degree)
            faults = [self.is_below(greatest, bits[at : at + step]) for at in range(0, width, step)]
        self.refused.append(self.any(map(self.named, faults)))
        self._cleaned.update(self.choose(self.refused[-1], 0, bit) for bit in bits)
        return bits

    def _is_clean(self, value: Any, at: int = 0, count: int | None = None) -> bool:
        if isinstance(value, list):
            return self._cleaned.issuperset(value[8 * at :][: count and 8 * count])
        return value is _CLEAN or isinstance(value, int)

    def apply(self, node: Node, args: list[Any]) -> Any:
        if not all(map(self._is_clean, args)):
            return super().apply(node, args)
        is_cheap = node.op in ("and", "or", "xor") or picks_of(node, args)  # these may give zeros
        found = super().apply(node, args) if is_cheap else None
        return found if self._is_clean(found) else _CLEAN

    def gather(self, pieces: Sequence[Piece], size: int) -> Any:
        found = super().gather(pieces, size)
        return _CLEAN if found is None and all(self._is_clean(*one) for one in pieces) else found

    def call_value(self, executor: Executor, name: str, args: Sequence[Any]) -> list[Diagram]:
        _require_call(executor, name, "from_bytes")
        (r, source), size = args, self.field.layout.size
        if self.field.stride == self.field.encoded_size:  # or else the arrays are apart
            require_allowed_overlaps(executor.program.kernel(name), args, size)
        at = executor.place(source, self.field.encoded_size, False)
        if (r.memory, source.memory, at) != (self._r, self.source, 0) or any(self._r.cells):
            raise UnprovedError("a trip does not convert its one encoding once")
        executor.store(r, size, _DECODED, size)
        return self.refused * 64

    def invariant(self, loop: Summation) -> tuple[State, State]:
        """Bits of the state that are always equal share an unknown, and zeros need none."""
        places = [(i, at) for i, size in enumerate(loop.sizes) for at in range(8 * size)]
        general, found, count = list[Any](), loop.first, -1
        while all(isinstance(value, int | list) for value in found):
            rows = [
                [self.bits(value, 8 * size) for value, size in zip(one, loop.sizes, strict=True)]
                for one in (general or found, found)
            ]
            kinds = {(i, at): (rows[0][i][at], rows[1][i][at]) for i, at in places}
            if len({(0, 0), *kinds.values()}) == count:
                return general, found
            unknowns = {kind: self.unknown() for kind in dict.fromkeys(kinds.values())} | {
                (0, 0): 0
            }
            general = [
                self._settled([unknowns[kinds[i, at]] for at in range(8 * size)])
                for i, size in enumerate(loop.sizes)
            ]
            found, count = loop.after_trip(general), len(unknowns)
        raise UnprovedError("no invariant of its result was found")

    def case(self, taken: int) -> tuple[Case, None]:
        """Makes the case of a run that converts so many encodings."""
        self._r = r = Region("r", self.count * self.field.stride)
        size, stride = self.field.layout.size, self.field.stride

        def check(_: object) -> None:
            for at in range(0, taken * stride, stride):
                found = r.read(self, at, size, size)
                if not (found is _DECODED if self.by_calls else self._is_clean(found)):
                    raise UnprovedError("r is not found to be 0 after a refusal")

        arrays = {r: stride, self.source: self.field.encoded_size}
        return Case(self, [r, self.source, self.count], check, arrays), None

    def expect_gain(self, before: Any, after: Any, count: int) -> None:
        if not all(isinstance(one, int | list) for one in (before or 0, after)):
            raise UnprovedError("its result is not known")
        refused = self.any(self.refused[:count])
        expected = [self.choose(refused, 1, bit) for bit in self.bits(before or 0, 32)]
        if self.bits(after, 32) != expected:
            raise UnprovedError("its result is not found to be -1 exactly for a refusal")


def conversion_claim(subject: Subject, field: HeldField, make: MakeElements) -> Claim:
    """`make` gives the domain in which canonical encodings are converted inline."""
    name = subject.model.name

    def prove(program: Program, sample: Sample) -> None:
        by_calls = bool(program.kernel(name).callees)
        if sample is not None or not by_calls:
            run_counts(program, name, lambda n: termwise("from_bytes", make(sample, n), n), sample)
        if sample is None:
            case, _ = _Encodings(field, 1, by_calls=True).case(0)
            for stages in stages_of(program, name, case.args[:-1], case.arrays):
                domain = _Encodings(field, max(stage.group for stage in stages), by_calls)
                prove_sum(program, name, stages, domain.case, domain.expect_gain)

    return Claim(STATEMENTS["from_bytes_many"], prove, given=field)


def _replacing_in_lanes(field: HeldField, count: int) -> Case:
    domain, size, stride = DiagramDomain(), field.layout.size, field.stride

    def elements(name: str, count: int) -> tuple[list[list[Diagram]], Region]:
        items = [[domain.unknown() for _ in range(8 * field.layout.used)] for _ in range(count)]
        memory = Region(name, count * stride)
        for i, item in enumerate(items):
            memory.write(i * stride, size, domain.bits(item, 8 * size), size)
        return items, memory

    ((filling,), filler), (xs, a), (ys, b) = map(elements, ("filler", "a", "b"), (1, count, count))
    are_set, r = [domain.named(domain.any(x)) for x in xs], Region("r", count * stride)

    def check(_: object) -> None:
        for i, (is_set, y) in enumerate(zip(are_set, ys, strict=True)):
            r.require_written(i * stride, size)
            expected = domain.bits(list(map(partial(domain.choose, is_set), y, filling)), 8 * size)
            if r.read(domain, i * stride, size, size) != expected:
                raise UnprovedError(f"element {i} of r is not found right")

    return Case(domain, [r, a, b, filler, count], check, dict.fromkeys((r, a, b), stride))


class _Compared(ElementDomain):
    """Unknown 0 is the one element of a, and the case says whether it is zero."""

    def __init__(self, field: HeldField, is_zero: bool) -> None:
        super().__init__(field)
        self.is_zero = is_zero

    def call_value(self, executor: Executor, name: str, args: Sequence[Any]) -> int:
        _require_call(executor, name, "equal")
        found = [self.element(executor.load(view, self.size, self.size)) for view in args]
        if found != [self.unknowns[0], 0]:
            raise UnprovedError("it compares something else than a[i] and 0")
        return int(self.is_zero)


def _replacing_by_calls(field: HeldField, is_zero: bool, count: int) -> Case:
    if count > 1:
        raise UnprovedError("a trip takes more than one element")
    domain, r = _Compared(field, is_zero), Region("r", count * field.stride)
    x, y, filling = domain.unknowns
    a, b = domain.holding("a", [x] * count), domain.holding("b", [y] * count)
    args, expected = (
        [r, a, b, domain.holding("filler", [filling]), count],
        filling if is_zero else y,
    )
    arrays = dict.fromkeys((r, a, b), field.stride)
    return Case(domain, args, lambda _: domain.expect(r, [expected] * count), arrays)


def replacement_claim(subject: Subject, field: HeldField, has_one_form: bool) -> Claim:
    name = subject.model.name

    def prove(program: Program, sample: Sample) -> None:
        if sample is not None:
            return
        if has_one_form and not program.kernel(name).callees:
            run_counts(program, name, partial(_replacing_in_lanes, field), None)
            return
        for is_zero in (False, True):
            run_counts(program, name, partial(_replacing_by_calls, field, is_zero), None)

    return Claim("r[i] = filler if a[i] is 0, else b[i], for any count", prove, given=field)
