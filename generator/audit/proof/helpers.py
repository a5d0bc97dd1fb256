"""States the claims about the helpers, which move bytes and call kernels that are proved."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...algebra.odd_field import OddField
from ...contracts import (
    HELPER_OPERATIONS,
    FieldOperation,
    HelperOperation,
    LegendreSymbol,
    ZeroBytes,
)
from .claims import Case, Claim, ContractError, Sample, Subject, run_case
from .division_steps import trusted_bound
from .elements import Bytes, ElementDomain, HeldElement, HeldField, Run
from .exact import form_of
from .executor import Executor, Program, Region, UnprovedError, View
from .field_claims import elements_of, held_field
from .helper_calls import Calls
from .lanes import lane
from .large_layout import LargeCase, LargeLayout
from .long_bytes import prove_reduction
from .polynomials import UNKNOWN
from .wide_sums import has_wide_elements, wide_claim
from .zero_tests import Recording, zero_test

_LARGEST_DEGREE = 128  # for the sign, whose proof has a case for each coefficient


def _some_bytes(size: int) -> tuple[Bytes, Bytes]:
    """Returns any bytes, and the same in the opposite order."""
    source = HeldElement(None)
    backwards = (Run(source, size - 1 - 2 * i, i, i + 1) for i in range(size))
    return Bytes(frozenset({Run(source, 0, 0, size)})), Bytes(frozenset(backwards))


def _expect_bytes(executor: Executor, view: View, size: int, expected: object) -> None:
    if executor.load(view, size, size) != expected:
        raise UnprovedError(f"{view.memory.name} is not found to hold the right bytes")


class _Helper:
    """One case: a domain, the operand a, and the rules for the kernels that may be called."""

    def __init__(self, program: Program, field: HeldField) -> None:
        self.field, self.domain = field, ElementDomain(field, 2)
        self.x = self.domain.unknowns[0]
        self.r, self.a = Region("r", self.domain.size), self.domain.holding("a", [self.x])
        self.calls, self.size = Calls(program, self.domain), field.encoded_size
        self.answer = self.domain.atoms.fresh(1)

    def case(self, args: Sequence[Any], check: Callable[[Any], None]) -> Case:
        return Case(self.domain, args, check, executor=self.calls)

    def _returning(self, bits: Sequence[int], args: Sequence[Any] = ()) -> Case:
        def check(result: Any) -> None:
            if self.domain.bits(result, 32) != self.domain.bits(list(bits), 32):
                raise UnprovedError("its result is not found right")

        return self.case(args or [self.a], check)

    def _expect(self, view: View, expected: object) -> None:
        if self.calls.element(view) != expected:
            raise UnprovedError("it passes on another element than it should")

    def _encodes(self, expected: object, encoding: object) -> None:
        """Lets the kernel encode this element, and nothing else."""

        def to_bytes(out: View, a: View) -> None:
            self._expect(a, expected)
            self.calls.store(out, self.size, encoding, self.size)

        self.calls.rules["to_bytes"] = to_bytes

    def is_zero(self) -> Case:
        def equal(a: View, b: View) -> object:
            self._expect(a, self.x)
            self._expect(b, 0)
            return self.domain.bits(self.answer, 64)

        self.calls.rules["equal"] = equal
        return self._returning(self.answer)

    def is_square(self) -> Case:
        """In odd characteristic, a is a square exactly if its norm is one in GF(p)."""
        p, step = self.field.p, self.size // self.field.degree
        if p == 2:
            return self._returning([1])
        encoding, _ = _some_bytes(self.size)
        self._encodes(self.domain.power(self.x, (self.domain.order - 1) // (p - 1)), encoding)

        def symbol(a: View) -> object:
            contract = self.calls.contract
            assert isinstance(contract, LegendreSymbol)
            first = self.domain.gather([(encoding, 0, step)], step)
            _expect_bytes(self.calls, a, contract.plan.size, first)
            return self.domain.bits(self.answer, 64)

        self.calls.rules[LegendreSymbol] = symbol
        return self._returning(self.answer)

    def binary_sign(self) -> Case:
        def is_zero(a: View) -> object:
            self._expect(a, self.x)
            return self.domain.bits(self.answer, 64)

        self.calls.rules["is_zero"] = is_zero
        return self._returning([self.answer[0] ^ 1])

    def sign(self, first: int) -> Case:
        """Makes the case in which this coefficient is the first that is not 0, if any."""
        degree, step, places = self.field.degree, self.size // self.field.degree, list[View]()

        def to_bytes(out: View, a: View) -> None:
            self._expect(a, self.x)
            for i in range(degree):
                places.append(View(out.memory, out.start + i * step))
                low = [*self.answer, *[UNKNOWN] * 7] if i == first else None
                Executor.store(self.calls, places[-1], step, 0 if i < first else None, step)
                Executor.store(self.calls, places[-1], 1, 0 if i < first else low, 1)

        def are_zero(a: View) -> object:
            a = View(a.memory, self.calls.place(a, step, False))
            if a not in places[:degree] or self.calls.contract != ZeroBytes(step):
                raise UnprovedError("it tests something else than a coefficient")
            i = places.index(a)
            return int(i < first) if i <= first else [UNKNOWN, *[0] * 63]

        self.calls.rules |= {"to_bytes": to_bytes, ZeroBytes: are_zero}
        self.calls.may_store = False
        return self._returning(self.answer if first < degree else [0])

    def binary_multiple(self, bit: int) -> Case:
        value, domain = [bit, *[UNKNOWN] * 63], self.domain
        return self.case([self.r, self.a, value], lambda _: domain.expect(self.r, [bit * self.x]))

    def multiple(self) -> Case:
        domain, value = self.domain, self.domain.atoms.fresh(32)
        factor = domain.unknowns[1]

        def from_uint(r: View, word: Any) -> None:
            if domain.bits(word, 64) != domain.bits(value, 64):
                raise UnprovedError("it converts something else than the value")
            self.calls.store(r, domain.size, domain.bytes_of(factor), domain.size)

        self.calls.rules["from_uint"] = from_uint
        args = [self.r, self.a, [*value, *[UNKNOWN] * 32]]
        return self.case(args, lambda _: domain.expect(self.r, [self.x * factor]))

    def polynomial_sum(self, size: int, is_element: bool) -> Case:
        """Makes the case of a binary P_wide, which is a polynomial or else an element."""
        if 8 * size < (8 * self.field.layout.size if is_element else 2 * self.field.degree - 1):
            raise UnprovedError("it adds fewer bytes than a product has")
        (a, _), (b, _), r = _some_bytes(size), _some_bytes(size), Region("r", size)
        args = [r, Region("a", size, a), Region("b", size, b)]
        total = Bytes(a.runs | b.runs)
        return self.case(args, lambda _: _expect_bytes(self.calls, View(r), size, total))

    def element_sum(self) -> Case:
        """Makes the case of a field whose P_wide is an element."""
        y = self.domain.unknowns[1]
        args = [self.r, self.a, self.domain.holding("b", [y])]
        return self.case(args, lambda _: self.domain.expect(self.r, [self.x + y]))

    def from_bytes_be(self) -> Case:
        (given, backwards), domain = _some_bytes(self.size), self.domain
        status = domain.atoms.fresh(32)

        def from_bytes(r: View, source: View) -> object:
            _expect_bytes(self.calls, source, self.size, backwards)
            self.calls.store(r, domain.size, domain.bytes_of(self.x), domain.size)
            return domain.bits(status, 64)

        self.calls.rules["from_bytes"] = from_bytes
        returning = self._returning(status, [self.r, Region("in", self.size, given)])

        def check(result: Any) -> None:
            returning.check(result)
            domain.expect(self.r, [self.x])

        return self.case(returning.args, check)

    def to_bytes_be(self) -> Case:
        (encoding, backwards), out = _some_bytes(self.size), Region("out", self.size)
        self._encodes(self.x, encoding)
        return self.case(
            [out, self.a], lambda _: _expect_bytes(self.calls, View(out), self.size, backwards)
        )


def _inline_multiple(layout: LargeLayout, sample: Sample) -> Case:
    case, r = LargeCase(layout, sample), Region("r", layout.size)
    (coefficients, lanes), value = case.element(layout), case.given(0, 2**32 - 1)
    word = [*lane(0, 32, value), *lane(32, 32, case.given(0, 2**32 - 1))]
    args = [r, case.holding("a", layout.size, [lanes]), case.gather([(word, 0, 8)], 8)]
    expected = [c.times(form_of(value)) for c in coefficients]
    return Case(case, args, lambda _: case.expect(r, layout, expected))


def _cases(subject: Subject, name: str, field: HeldField) -> list[Callable[[_Helper], Case]]:
    if name == "sgn0" and field.p > 2 and field.degree > _LARGEST_DEGREE:
        raise UnprovedError(f"it is proved up to degree {_LARGEST_DEGREE}")
    by_characteristic: dict[str, list[Callable[[_Helper], Case]]] = {
        "sgn0": [partial(_Helper.sign, first=i) for i in range(field.degree + 1)],
        "mul_uint": [_Helper.multiple],
        "add_wide": [_Helper.element_sum],
    }
    if field.p == 2:
        size = subject.sizes[0] or 0
        by_characteristic = {
            "sgn0": [_Helper.binary_sign],
            "mul_uint": [partial(_Helper.binary_multiple, bit=bit) for bit in (0, 1)],
            "add_wide": [
                partial(_Helper.polynomial_sum, size=size, is_element=bool(subject.parts))
            ],
        }
    return by_characteristic.get(name) or [getattr(_Helper, name)]


def helper_claim(subject: Subject, contract: HelperOperation) -> Claim:
    name, field = contract.operation, held_field(subject, contract.field)
    if name != subject.model.name:
        raise ContractError(f"its contract is that of {name}")
    if name == "add_wide" and field.p > 2 and not has_wide_elements(subject):
        elements = elements_of(subject, field, FieldOperation("add", contract.field))
        return wide_claim(subject, elements, field)

    def fresh(program: Program, make: Callable[[_Helper], Case]) -> Case:
        return make(_Helper(program, field))

    def prove(program: Program, sample: Sample) -> None:
        is_inline = field.p > 2 and not program.kernel(name).callees
        if name == "mul_uint" and is_inline and isinstance(field.layout, LargeLayout):
            run_case(program, name, partial(_inline_multiple, field.layout, sample))
        elif sample is None and name.startswith("from_bytes_mod"):
            prove_reduction(program, name, field, contract.field)
        elif sample is None:
            for make in _cases(subject, name, field):
                run_case(program, name, partial(fresh, program, make))

    statement = HELPER_OPERATIONS[name].removeprefix("r = ").removeprefix("out = ")
    if name == "is_square" and isinstance(contract.field, OddField):
        statement += f", {trusted_bound(field.p)}"
    return Claim(statement, prove, given=field)


def zero_bytes_claim(subject: Subject, contract: ZeroBytes) -> Claim:
    field = held_field(subject, subject.parameter("field"))

    def prove(program: Program, sample: Sample) -> None:
        given, _ = _some_bytes(contract.size)
        domain = ElementDomain(field, 1)

        def check(result: Any) -> None:
            tested = 0
            for value, mask in zero_test(result, 1, 0).sources():
                if not (isinstance(value, Bytes) and len(value.runs) == 1):
                    raise UnprovedError("it tests more than its bytes")
                ((_, shift, start, stop),) = value.runs
                own = (mask >> (8 * start)) & ((1 << (8 * (stop - start))) - 1)
                tested |= own << (8 * (start + shift))
            if tested != (1 << (8 * contract.size)) - 1:
                raise UnprovedError("it does not test every byte")

        case = Case(Recording(domain), [Region("a", contract.size, given)], check)
        run_case(program, subject.model.name, lambda: case)

    return Claim("1 if all its bytes are 0, else 0", prove)
