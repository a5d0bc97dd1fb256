"""Claims about the kernels of a binary field: sums, products, powers of two and conversions."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...algebra.integers import ceil_div
from ...ir import Buffer
from .binary_layout import BinaryLayout, layout_of
from .bit_cases import BitCase
from .bits import BitDomain
from .claims import Case, Claim, Sample, Subject, of_one_case, run_case, run_counts
from .executor import Executor, Program, Region, UnprovedError
from .polynomials import UNKNOWN, Bits, add

_LARGEST_PRODUCT = 2048  # degree; the time grows with its cube
_Rule = Callable[..., Bits]  # from the case and the inputs' digits


def word_product_claim(subject: Subject) -> Claim | None:
    if subject.model.name != "word_clmul" or subject.sizes != [16]:
        return None

    def make(sample: Sample) -> Case:
        case, r = BitCase(sample), Region("r", 16)
        a, b = case.unknowns(64), case.unknowns(64)
        args = [r, case.compact(a), case.compact(b)]
        return Case(case, args, lambda _: case.expect(r, case.atoms.convolution(a, b)))

    def shortcut(executor: Executor, args: Sequence[Any]) -> bool:
        if not isinstance(executor.domain, BitDomain):
            return False
        a, b = (arg if isinstance(arg, int | list | tuple) else None for arg in args[1:])
        executor.store(args[0], 16, executor.domain.word_product(a, b), 16)  # type: ignore[arg-type]
        return True

    claim = of_one_case(subject, "the carry-less product", make)
    return claim._replace(reach="contract", shortcut=shortcut)


def binary_field_claim(subject: Subject, modulus: int) -> Claim | None:
    name = subject.model.name
    kind = re.sub(r"^(frobenius|product)_\d+(_[a-z]+)?$", r"\1", name)
    if kind not in _KERNELS or not subject.takes(*_KERNELS[kind][0].split()):
        return None
    return _KERNELS[kind][1](_Claims(subject, layout_of(modulus, subject.reference)))


class _Claims:
    def __init__(self, subject: Subject, layout: BinaryLayout) -> None:
        self.name, self.sizes, self.layout = subject.model.name, subject.sizes, layout
        self.model, self.degree, self.size = subject.model, layout.degree, layout.size

    def _claim(self, statement: str, *cases: Callable[[BitCase], Case]) -> Claim:
        def prove(program: Program, sample: Sample) -> None:
            for make in cases:
                run_case(program, self.name, lambda make=make: make(BitCase(sample)))  # type: ignore[misc]

        return Claim(statement, prove, given=self.layout)

    def _element(self, case: BitCase, name: str) -> tuple[Bits, Region]:
        digits = case.unknowns(self.degree, self.layout.is_scaled)
        return digits, case.holding(name, self.layout.placed(digits))

    def _of_elements(self, rule: _Rule, *scalars: Any) -> Callable[[BitCase], Case]:
        """r = the rule of all the other buffers."""

        def make(case: BitCase) -> Case:
            r = Region("r", self.size)
            inputs = [self._element(case, name) for name in "ab"[: len(self.sizes) - 1]]

            def check(result: Any) -> None:
                case.expect(r, self.layout.placed(rule(case, *(digits for digits, _ in inputs))))
                if self.model.result is not None:
                    case.expect_result(result, 0)

            return Case(case, [r, *(memory for _, memory in inputs), *scalars], check)

        return make

    def _within_reach(self) -> None:
        if self.degree > _LARGEST_PRODUCT:
            raise UnprovedError(f"products are proved up to degree {_LARGEST_PRODUCT}")

    def total(self) -> Claim:
        statement = "a + b" if self.name == "add" else "a - b"
        return self._claim(statement, self._of_elements(lambda _, a, b: add(a, b)))

    def negation(self) -> Claim:
        return self._claim("-a", self._of_elements(lambda _, a: a))

    def product(self) -> Claim:
        self._within_reach()
        rule = self._of_elements(lambda case, a, b: self.layout.dot(case, [(a, b)]))
        return self._claim("a * b", rule)

    def power(self) -> Claim:
        layout, size = self.layout, self.size
        named = {"sqr": (1, "a^2"), "sqrt": (self.degree - 1, "the square root of a")}
        digits = "".join(re.findall(r"\d+", self.name))
        times, statement = named.get(self.name) or (int(digits), f"a^(2^{digits})")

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

        claim = self._claim(statement, self._of_elements(lambda _, a: layout.power(times)(a)))
        in_place = len({p.group for p in self.model.params if isinstance(p, Buffer)}) == 1
        return claim._replace(shortcut=shortcut if in_place else None)

    def gamma(self) -> Claim:
        def case(k: int) -> Callable[[BitCase], Case]:
            return self._of_elements(lambda _, a: self.layout.power(1 << k)(a), k)

        levels = self.degree.bit_length()
        claim = self._claim(f"a^(2^(2^k)) for k < {levels}", *map(case, range(levels)))
        return claim._replace(reach="part")

    def from_bytes(self) -> Claim:
        """An encoding that is not canonical has a lowest bit that makes it so."""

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

    def choice(self) -> Claim:
        """A C `unsigned` is zero, or has a lowest bit that is set."""

        def make(low: Bits, same: bool, case: BitCase) -> Case:
            bit = low + case.unknowns(32 - len(low)) + [UNKNOWN] * 32
            x, y = case.unknowns(8 * self.size), case.unknowns(8 * self.size)
            a, b, r = case.holding("a", x), case.holding("b", y), Region("r", self.size)
            b, y = (a, x) if same else (b, y)
            first, second = (y, x) if any(low) else (x, y)
            if self.name == "select":
                return Case(case, [r, a, b, bit], lambda _: case.expect(r, first))

            def check(_: Any) -> None:
                case.expect(a, first)
                case.expect(b, second)

            return Case(case, [a, b, bit], check)

        lows = [[0] * 32, *([0] * i + [1] for i in range(32))]
        aliases = (False, True) if self.name == "cswap" else (False,)
        statement = "bit ? b : a" if self.name == "select" else "a swap unless bit is 0"
        return self._claim(statement, *(partial(make, low, s) for low in lows for s in aliases))

    def on_arrays(self) -> Claim:
        self._within_reach()
        layout, size, summed = self.layout, self.size, self.name == "dot"

        def make(sample: Sample, count: int) -> Case:
            case, r = BitCase(sample), Region("r", size if summed else count * size)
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

        def prove(program: Program, sample: Sample) -> None:
            run_counts(program, self.name, partial(make, sample), sample)

        statement = "the sum of a[i] * b[i]" if summed else "r[i] = a[i] * b[i]"
        return Claim(f"{statement}, for any count", prove, given=layout)

    def unreduced(self) -> Claim | None:
        """product_N has N whole words in each factor."""
        self._within_reach()
        whole, (result, first, second) = self.name != "mul_wide", self.sizes
        length = 64 * int(self.name.split("_")[1]) if whole else self.degree

        def make(case: BitCase) -> Case:
            a, b = case.unknowns(length, True), case.unknowns(length, True)
            r = Region("r", result or 0)
            args = [r, case.holding("a", a, first), case.holding("b", b, second)]
            return Case(case, args, lambda _: case.expect(r, case.atoms.convolution(a, b)))

        return self._claim("a * b as polynomials", make) if self.layout.is_scaled else None

    def reduction(self) -> Claim | None:
        def make(case: BitCase) -> Case:
            wide, r = case.unknowns(2 * self.degree - 1), Region("r", self.size)
            args = [r, case.holding("a", wide, self.sizes[1])]
            return Case(case, args, lambda _: case.expect(r, self.layout.reduced(wide)))

        statement = "the element that a product of polynomials stands for"
        return self._claim(statement, make) if self.layout.is_scaled else None


_KERNELS: dict[str, tuple[str, Callable[[_Claims], Claim | None]]] = {
    "add": ("r a b", _Claims.total),
    "sub": ("r a b", _Claims.total),
    "neg": ("r a", _Claims.negation),
    "mul": ("r a b", _Claims.product),
    "sqr": ("r a", _Claims.power),
    "sqrt": ("r a", _Claims.power),
    "frobenius": ("r a", _Claims.power),
    "gamma": ("r a k", _Claims.gamma),
    "from_bytes": ("r in", _Claims.from_bytes),
    "to_bytes": ("out a", _Claims.to_bytes),
    "from_uint": ("r value", _Claims.from_uint),
    "select": ("r a b bit", _Claims.choice),
    "cswap": ("a b bit", _Claims.choice),
    "mul_many": ("r a b count", _Claims.on_arrays),
    "dot": ("r a b count", _Claims.on_arrays),
    "mul_wide": ("r a b", _Claims.unreduced),
    "product": ("r a b", _Claims.unreduced),
    "reduce": ("r a", _Claims.reduction),
    "remainder": ("r a", _Claims.reduction),
}
