"""States the claims that are proved from the contracts of a kernel's callees, for any field."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

from ...contracts import FieldOperationName
from .array_claims import ON_ARRAYS, array_claim
from .claims import Case, Claim, Sample, Subject, run_case
from .elements import ElementDomain, HeldField, Polynomial
from .executor import Program, Region, UnprovedError, WrongError
from .exponents import prove_power
from .levels import prove_gamma
from .polynomials import UNKNOWN, Bits
from .sums import State, Summation
from .zero_tests import prove_equal_bytes

_LARGEST_GROUP = 128  # the time for a monomial grows with the number of unknowns
_Rule = Callable[..., Polynomial]  # from the domain and the inputs
_Proof = Callable[[Program, str, HeldField], None]

_RULES: dict[str, tuple[str, _Rule]] = {
    "add": ("a + b", lambda _, a, b: a + b),
    "sub": ("a - b", lambda _, a, b: a - b),
    "neg": ("-a", lambda _, a: -a),
    "mul": ("a * b", lambda _, a, b: a * b),
    "reduce": ("a, since a P_wide is an element", lambda _, a: a),
    "sqr": ("a^2", lambda _, a: a * a),
    "inv": ("1 / a, and 0 for 0", ElementDomain.inverse),
}


def _prove_rule(rule: _Rule, operands: int, program: Program, name: str, field: HeldField) -> None:
    def make() -> Case:
        domain, r = ElementDomain(field), Region("r", field.layout.size)
        values = domain.unknowns[:operands]
        inputs = [domain.holding(x, [value]) for x, value in zip("ab", values, strict=False)]
        return Case(domain, [r, *inputs], lambda _: domain.expect(r, [rule(domain, *values)]))

    run_case(program, name, make)


def _prove_choice(swaps: bool, program: Program, name: str, field: HeldField) -> None:
    """Has a case for a `bit` of zero, and one for each of its 32 places as the lowest set."""

    def make(low: Bits, same: bool) -> Case:
        domain, r = ElementDomain(field), Region("r", field.layout.size)
        bit = low + domain.atoms.fresh(32 - len(low)) + [UNKNOWN] * 32
        x, y = domain.unknowns[0], domain.unknowns[0 if same else 1]
        a = domain.holding("a", [x])
        b = a if same else domain.holding("b", [y])
        first, second = (y, x) if any(low) else (x, y)

        def check(_: object) -> None:
            domain.expect(a if swaps else r, [first])
            if swaps:
                domain.expect(b, [second])

        return Case(domain, [a, b, bit] if swaps else [r, a, b, bit], check)

    for low in ([0] * 32, *([0] * i + [1] for i in range(32))):
        for same in (False, True) if swaps else (False,):
            run_case(program, name, partial(make, low, same))


def _try_choice(program: Program, name: str, field: HeldField, sample: int) -> None:
    """Runs select, cswap or equal on two elements, which are the same for sample 0."""
    rng, size, domain = Random(sample), field.layout.size, ElementDomain(field)
    x = field.layout.sample(rng)
    y, bit = field.layout.sample(rng) if sample else x, sample & 2
    r, a, b = Region("r", size), Region("a", size, x), Region("b", size, y)

    def check(result: Any) -> None:
        if name == "equal":
            found, expected = [result % 2**32 if isinstance(result, int) else None], [int(x == y)]
        else:
            found = [one.read(domain, 0, size, size) for one in ([r], [a, b])[name == "cswap"]]
            expected = [y, x] if bit else [x, y]
        if any(isinstance(v, int) and v != w for v, w in zip(found, expected, strict=False)):
            raise WrongError("a sample gives another result")

    args: dict[str, list[Any]] = {"select": [r, a, b, bit], "cswap": [a, b, bit], "equal": [a, b]}
    run_case(program, name, lambda: Case(domain, args[name], check), retry=False)


class WholeElements(ElementDomain):
    """Has unknowns for three arrays of `count` elements, and for a running sum of one element."""

    def __init__(self, field: HeldField, _: Sample, count: int) -> None:
        if count > _LARGEST_GROUP:
            raise UnprovedError("a trip takes too many elements")
        super().__init__(field, 2 * count + 3)
        self._sum, *self._unused = self.unknowns

    def item_size(self, encoded: bool = False) -> int:
        return self.field.encoded_size if encoded else self.stride

    def elements(self, name: str, count: int, encoded: bool = False) -> tuple[list[Any], Region]:
        values = [self._unused.pop() for _ in range(count)]
        return values, self.holding(name, values)

    def result(self, operation: FieldOperationName, *inputs: Any) -> Polynomial:
        if operation in _RULES:
            return _RULES[operation][1](self, *inputs)
        return inputs[0] if inputs else self.ring.zero

    def element_in(self, memory: Region) -> Polynomial:
        return self.content(memory)

    def expect_elements(self, memory: Region, values: Sequence[Any], encoded: bool = False) -> None:
        self.expect(memory, values, encoded)

    def invariant(self, loop: Summation) -> tuple[State, State]:
        if list(loop.sizes) == [self.size] and self.element(*loop.first) is not None:
            general = [self.bytes_of(self._sum)]
            if self.element(*(found := loop.after_trip(general))) is not None:
                return general, found
        raise UnprovedError("its sum is not found to be one element")


_PROOFS: dict[str, tuple[str, _Proof]] = {
    "select": ("bit ? b : a", partial(_prove_choice, False)),
    "cswap": ("a swap unless bit is 0", partial(_prove_choice, True)),
    "equal": ("1 if a = b, else 0", prove_equal_bytes),
    "pow": ("a^exponent, for any length", prove_power),
    "gamma": ("a^(p^(2^k)), for any k", prove_gamma),
}


def _claim(subject: Subject, field: HeldField, statement: str, proof: _Proof) -> Claim:
    name = subject.model.name

    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            proof(program, name, field)
        elif name in ("select", "cswap", "equal"):
            _try_choice(program, name, field, sample)

    return Claim(statement, prove, given=field)


def element_claim(subject: Subject, field: HeldField, operation: str) -> Claim | None:
    if operation in ON_ARRAYS:
        return array_claim(subject, operation, partial(WholeElements, field), field)
    if operation in _RULES:
        statement, rule = _RULES[operation]
        return _claim(subject, field, statement, partial(_prove_rule, rule, len(subject.sizes) - 1))
    return _claim(subject, field, *_PROOFS[operation]) if operation in _PROOFS else None


def frobenius_claim(subject: Subject, field: HeldField, times: int) -> Claim:
    proof = partial(_prove_rule, lambda domain, a: domain.frobenius(a, times), 1)
    return _claim(subject, field, f"a^(p^{times})", proof)
