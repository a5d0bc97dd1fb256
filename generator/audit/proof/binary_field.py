"""States what a binary field's sums, products, powers of two and conversions must compute."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...algebra.integers import ceil_div
from ...contracts import FieldOperationName, FrobeniusPower, PolynomialProduct, WordProduct
from ...ir import Buffer
from ...ir.operations import GF256_MODULUS
from .array_claims import ON_ARRAYS, MakeElements, array_claim
from .binary_layout import BinaryLayout
from .bit_cases import BitCase, bit_claim
from .bits import BitDomain
from .claims import Case, Claim, Sample, Subject, run_case
from .executor import Executor, Program, Region, UnprovedError
from .inline_chains import inverse_case
from .polynomials import Bits, add
from .statements import STATEMENTS, FieldContract, operation_of
from .sums import State, Summation

_LARGEST_PRODUCT = 2048  # degree; the time grows with its cube
_Rule = Callable[..., Bits]  # from the case and the inputs' digits
_BYTES = BinaryLayout(GF256_MODULUS, tuple(1 << i for i in range(8)))


def word_product_claim(subject: Subject, _: WordProduct) -> Claim:
    def make(case: BitCase) -> Case:
        r, a, b = Region("r", 16), case.unknowns(64), case.unknowns(64)
        args = [r, case.compact(a), case.compact(b)]
        return Case(case, args, lambda _: case.expect(r, case.atoms.convolution(a, b)))

    def shortcut(executor: Executor, args: Sequence[Any]) -> bool:
        if not isinstance(executor.domain, BitDomain):
            return False
        a, b = (arg if isinstance(arg, int | list | tuple) else None for arg in args[1:])
        executor.store(args[0], 16, executor.domain.word_product(a, b), 16)  # type: ignore[arg-type]
        return True

    return bit_claim(subject, "the carry-less product", make, shortcut=shortcut)


def polynomial_product_claim(subject: Subject, contract: PolynomialProduct) -> Claim:
    _require_within_reach(64 * contract.words)
    make = partial(_polynomial_product, subject, 64 * contract.words)
    return bit_claim(subject, f"a * b as polynomials of {contract.words} words", make)


def binary_field_claim(
    subject: Subject, layout: BinaryLayout, contract: FieldContract
) -> Claim | None:
    claims = _Claims(subject, layout)
    if isinstance(contract, FrobeniusPower):
        return claims.power(contract.times, f"a^(2^{contract.times})")
    operations: dict[str, Callable[[], Claim | None]] = {
        "add": partial(claims.formula, "a + b", add),
        "sub": partial(claims.formula, "a - b", add),
        "neg": partial(claims.formula, "-a", lambda a: a),
        "mul": claims.product,
        "sqr": partial(claims.power, 1, "a^2"),
        "sqrt": partial(claims.power, claims.degree - 1, "the square root of a"),
        "inv": claims.inverse,
        "from_bytes": claims.from_bytes,
        "to_bytes": claims.to_bytes,
        "from_uint": claims.from_uint,
        **{operation: partial(claims.on_arrays, operation) for operation in ON_ARRAYS},
        "mul_wide": claims.unreduced,
        "reduce": claims.reduction,
    }
    claim = operations.get(operation_of(contract))
    return claim() if claim else None


def _require_within_reach(degree: int) -> None:
    if degree > _LARGEST_PRODUCT:
        raise UnprovedError(f"products are proved up to degree {_LARGEST_PRODUCT}")


def _polynomial_product(subject: Subject, length: int, case: BitCase) -> Case:
    result, first, second = subject.sizes
    a, b = case.unknowns(length, words=True), case.unknowns(length, words=True)
    r = Region("r", result or 0)
    args = [r, case.holding("a", a, first), case.holding("b", b, second)]
    return Case(case, args, lambda _: case.expect(r, case.atoms.convolution(a, b)))


class BinaryElements(BitCase):
    """An element is its digits, and an encoding its bits."""

    def __init__(self, layout: BinaryLayout, sample: Sample) -> None:
        super().__init__(sample)
        self.layout = layout

    def item_size(self, encoded: bool = False) -> int:
        return ceil_div(self.layout.degree, 8) if encoded else self.layout.size

    def _bits_of(self, values: Sequence[Bits], encoded: bool) -> Bits:
        items = values if encoded else map(self.layout.placed, values)
        return [bit for item in items for bit in self.bits(item, 8 * self.item_size(encoded))]

    def elements(self, name: str, count: int, encoded: bool = False) -> tuple[list[Any], Region]:
        fills_words = self.layout.is_scaled and self.layout.size >= 8 and not encoded
        values = [self.unknowns(self.layout.degree, fills_words) for _ in range(count)]
        return values, self.holding(name, self._bits_of(values, encoded))

    def result(self, operation: FieldOperationName, *inputs: Any) -> Bits:
        match operation:
            case "mul":
                return self.layout.dot(self, [(inputs[0], inputs[1])])
            case "to_bytes":
                return self.layout.encoded(self.layout.to_plain(*inputs))
            case "from_bytes":
                return self.layout.to_digits(self.layout.decoded(*inputs))
        return add(*inputs) if inputs else [0] * self.layout.degree

    def element_in(self, memory: Region) -> Bits:
        digits = self.layout.digits(self.content(memory))
        if digits is None:
            raise UnprovedError(f"{memory.name} is not found to hold an element")
        return digits

    def expect_elements(self, memory: Region, values: Sequence[Any], encoded: bool = False) -> None:
        self.expect(memory, self._bits_of(values, encoded))

    def invariant(self, loop: Summation) -> tuple[State, State]:
        """Each bit of the sum is unknown, unless it starts as zero and no trip changes that."""
        is_used = [[False] * (8 * size) for size in loop.sizes]
        general, found = None, loop.first
        while True:
            rows = (
                zip(row, self.bits(v, len(row)), strict=True)
                for row, v in zip(is_used, found, strict=True)
            )
            needed = [[old or bit != 0 for old, bit in row] for row in rows]
            if general is not None and needed == is_used:
                return general, found
            is_used, general = needed, []
            for row in is_used:
                bits = self.atoms.fresh(len(row), factors=False)
                general.append(
                    self.compact([bit * used for bit, used in zip(bits, row, strict=True)])
                )
            found = loop.after_trip(general)


def binary_elements(layout: BinaryLayout) -> MakeElements:
    return lambda sample, _: BinaryElements(layout, sample)


class _Claims:
    def __init__(self, subject: Subject, layout: BinaryLayout) -> None:
        self.subject, self.model = subject, subject.model
        self.layout, self.degree, self.size = layout, layout.degree, layout.size
        self._claim = partial(bit_claim, subject, given=layout)

    def _element(self, case: BitCase, name: str) -> tuple[Bits, Region]:
        digits = case.unknowns(self.degree, self.layout.is_scaled)
        return digits, case.holding(name, self.layout.placed(digits))

    def _of_elements(self, rule: _Rule, *scalars: Any) -> Callable[[BitCase], Case]:
        """Makes the case in which r is the rule's value on all the other buffers."""

        def make(case: BitCase) -> Case:
            r = Region("r", self.size)
            inputs = [self._element(case, name) for name in "ab"[: len(self.subject.sizes) - 1]]

            def check(result: Any) -> None:
                case.expect(r, self.layout.placed(rule(case, *(digits for digits, _ in inputs))))
                if self.model.result is not None:
                    case.expect_result(result, 0)

            return Case(case, [r, *(memory for _, memory in inputs), *scalars], check)

        return make

    def formula(self, statement: str, rule: Callable[..., Bits]) -> Claim:
        return self._claim(statement, self._of_elements(lambda _, *inputs: rule(*inputs)))

    def product(self) -> Claim:
        _require_within_reach(self.degree)
        rule = self._of_elements(lambda case, a, b: self.layout.dot(case, [(a, b)]))
        return self._claim("a * b", rule)

    def power(self, times: int, statement: str) -> Claim:
        layout, size = self.layout, self.size

        def shortcut(executor: Executor, args: Sequence[Any]) -> bool:
            (r, a), domain = args, executor.domain
            apart = r.memory is not a.memory or (
                isinstance(r.start, int)
                and isinstance(a.start, int)
                and size <= (r.start - a.start) % 2**64 <= 2**64 - size
            )
            if not (isinstance(domain, BitDomain) and (apart or r == a)):
                return False
            given = layout.digits(domain.bits(executor.load(a, size, size), 8 * size))
            if given is not None:
                result = layout.placed(layout.power(times)(given))
                executor.store(r, size, domain.compact(result), size)
            return given is not None

        claim = self.formula(statement, lambda a: layout.power(times)(a))
        in_place = len({p.group for p in self.model.params if isinstance(p, Buffer)}) == 1
        return claim._replace(shortcut=shortcut if in_place else None)

    def inverse(self) -> Claim:
        def prove(program: Program, sample: Sample) -> None:
            if sample is None:
                run_case(program, self.model.name, partial(inverse_case, self.layout))

        return Claim(STATEMENTS["inv"], prove, given=self.layout)

    def from_bytes(self) -> Claim:
        """Has a case for canonical encodings, and one for each lowest set bit above the degree."""

        def make(excess: Bits, case: BitCase) -> Case:
            bits, r = case.unknowns(self.degree), Region("r", self.size)
            plain = self.layout.decoded(bits)
            above = case.unknowns(-self.degree % 8 - len(excess)) if excess else []

            def check(result: Any) -> None:
                case.expect(r, [] if excess else self.layout.placed(self.layout.to_digits(plain)))
                case.expect_result(result, -1 if excess else 0)

            return Case(case, [r, case.holding("in", bits + excess + above)], check)

        excesses = [[], *([0] * i + [1] for i in range(-self.degree % 8))]
        statement = "one to one and linear on canonical encodings, and refuses all others"
        return self._claim(statement, *(partial(make, excess) for excess in excesses))

    def to_bytes(self) -> Claim:
        def make(case: BitCase) -> Case:
            (a, memory), out = self._element(case, "a"), Region("out", ceil_div(self.degree, 8))
            bits = self.layout.encoded(self.layout.to_plain(a))
            return Case(case, [out, memory], lambda _: case.expect(out, bits))

        return self._claim("the inverse of from_bytes", make)

    def from_uint(self) -> Claim:
        def make(case: BitCase) -> Case:
            value, r = case.unknowns(64), Region("r", self.size)
            one = self.layout.to_digits([value[0]] + [0] * (self.degree - 1))
            args = [r, case.compact(value)]
            return Case(case, args, lambda _: case.expect(r, self.layout.placed(one)))

        return self._claim("value modulo 2", make)

    def on_arrays(self, operation: str) -> Claim:
        layout, scale = self.layout, 1
        if operation in ("add_many", "sub_many"):  # these are the same on any bytes
            layout, scale = _BYTES, self.size
        elif operation != "to_bytes_many":
            _require_within_reach(self.degree)

        return array_claim(self.subject, operation, binary_elements(layout), self.layout, scale)

    def unreduced(self) -> Claim | None:
        _require_within_reach(self.degree)
        make = partial(_polynomial_product, self.subject, self.degree)
        return self._claim("a * b as polynomials", make) if self.layout.is_scaled else None

    def reduction(self) -> Claim | None:
        def make(case: BitCase) -> Case:
            wide, r = case.unknowns(2 * self.degree - 1), Region("r", self.size)
            args = [r, case.holding("a", wide, self.subject.sizes[1])]
            return Case(case, args, lambda _: case.expect(r, self.layout.reduced(wide)))

        statement = "the element that a product of polynomials stands for"
        return self._claim(statement, make) if self.layout.is_scaled else None
