"""States what a binary field's sums, products, powers of two and conversions must compute."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...algebra.integers import ceil_div
from ...contracts import FrobeniusPower, PolynomialProduct, WordProduct
from ...ir import Buffer
from .binary_layout import BinaryLayout
from .bit_cases import BitCase, bit_claim, counted_claim
from .bits import BitDomain
from .claims import Case, Claim, Sample, Subject, run_case
from .executor import Executor, Program, Region, UnprovedError
from .inline_chains import inverse_case
from .polynomials import Bits, add
from .statements import STATEMENTS, FieldContract, operation_of

_LARGEST_PRODUCT = 2048  # degree; the time grows with its cube
_Rule = Callable[..., Bits]  # from the case and the inputs' digits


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
        "mul_many": partial(claims.on_arrays, summed=False),
        "dot": partial(claims.on_arrays, summed=True),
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
            plain, r = case.unknowns(self.degree), Region("r", self.size)
            above = case.unknowns(-self.degree % 8 - len(excess)) if excess else []

            def check(result: Any) -> None:
                case.expect(r, [] if excess else self.layout.placed(self.layout.to_digits(plain)))
                case.expect_result(result, -1 if excess else 0)

            return Case(case, [r, case.holding("in", plain + excess + above)], check)

        excesses = [[], *([0] * i + [1] for i in range(-self.degree % 8))]
        statement = "one to one and linear on canonical encodings, and refuses all others"
        return self._claim(statement, *(partial(make, excess) for excess in excesses))

    def to_bytes(self) -> Claim:
        def make(case: BitCase) -> Case:
            (a, memory), out = self._element(case, "a"), Region("out", ceil_div(self.degree, 8))
            return Case(case, [out, memory], lambda _: case.expect(out, self.layout.to_plain(a)))

        return self._claim("the inverse of from_bytes", make)

    def from_uint(self) -> Claim:
        def make(case: BitCase) -> Case:
            value, r = case.unknowns(64), Region("r", self.size)
            one = self.layout.to_digits([value[0]] + [0] * (self.degree - 1))
            args = [r, case.compact(value)]
            return Case(case, args, lambda _: case.expect(r, self.layout.placed(one)))

        return self._claim("value modulo 2", make)

    def on_arrays(self, summed: bool) -> Claim:
        _require_within_reach(self.degree)
        layout, size = self.layout, self.size

        def make(case: BitCase, count: int) -> Case:
            r = Region("r", size if summed else count * size)
            xs, ys = ([self._element(case, name)[0] for _ in range(count)] for name in "ab")
            a = case.holding("a", [bit for x in xs for bit in layout.placed(x)])
            b = case.holding("b", [bit for y in ys for bit in layout.placed(y)])
            pairs = list(zip(xs, ys, strict=True))

            def check(_: Any) -> None:
                if summed:
                    case.expect_total(r, layout.placed(layout.dot(case, pairs)))
                else:
                    products = (layout.placed(layout.dot(case, [pair])) for pair in pairs)
                    case.expect(r, [bit for product in products for bit in product])

            arrays = dict.fromkeys([a, b] if summed else [r, a, b], size)
            return Case(case, [r, a, b, count], check, arrays, case.summing if summed else None)

        statement = "the sum of a[i] * b[i]" if summed else "r[i] = a[i] * b[i]"
        return counted_claim(self.subject, statement, make, given=layout)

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
