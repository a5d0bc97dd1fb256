"""States the claims that are proved from the contracts of a kernel's callees, for any field."""

from collections.abc import Callable
from functools import partial

from .claims import Case, Claim, Sample, Subject, run_case, run_counts
from .elements import ElementDomain, HeldField, Polynomial
from .executor import Program, Region
from .exponents import prove_power
from .levels import prove_gamma
from .polynomials import UNKNOWN, Bits
from .sums import prove_sum
from .zero_tests import prove_equal_bytes

_Rule = Callable[..., Polynomial]  # from the domain and the inputs
_Proof = Callable[[Program, str, HeldField], None]

_RULES: dict[str, tuple[str, _Rule]] = {
    "add": ("a + b", lambda _, a, b: a + b),
    "sub": ("a - b", lambda _, a, b: a - b),
    "neg": ("-a", lambda _, a: -a),
    "mul": ("a * b", lambda _, a, b: a * b),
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


def _prove_products(program: Program, name: str, field: HeldField) -> None:
    def make(count: int) -> Case:
        domain, r = ElementDomain(field, 2 * count + 1), Region("r", count * field.stride)
        xs, ys = domain.unknowns[:count], domain.unknowns[count : 2 * count]
        arrays = [r, domain.holding("a", xs), domain.holding("b", ys)]
        products = [x * y for x, y in zip(xs, ys, strict=True)]
        sizes = dict.fromkeys(arrays, field.stride)
        return Case(domain, [*arrays, count], lambda _: domain.expect(r, products), sizes)

    run_counts(program, name, make, None)


class _ElementSums(ElementDomain):
    """The running sum of `dot` is one element."""

    def __init__(self, field: HeldField, count: int) -> None:
        super().__init__(field, 2 * count + 1)
        xs, ys = self.unknowns[:count], self.unknowns[count : 2 * count]
        self.factors = self.holding("a", xs), self.holding("b", ys)
        self._products = [x * y for x, y in zip(xs, ys, strict=True)]
        self._earlier = self.bytes_of(self.unknowns[-1])

    def covering(self, general: list[object], found: list[object], sizes: list[int]) -> object:
        is_one = sizes == [self.size] and self.element(found[0]) is not None
        return [self._earlier] if is_one else None

    def expect_gain(self, before: Region | None, after: Region, terms: range) -> None:
        start = self.content(before) if before else self.ring.zero
        self.expect(after, [sum((self._products[i] for i in terms), start)])


def _prove_dot(program: Program, name: str, field: HeldField) -> None:
    prove_sum(program, name, partial(_ElementSums, field), None)


_PROOFS: dict[str, tuple[str, _Proof]] = {
    "select": ("bit ? b : a", partial(_prove_choice, False)),
    "cswap": ("a swap unless bit is 0", partial(_prove_choice, True)),
    "equal": ("1 if a = b, else 0", prove_equal_bytes),
    "pow": ("a^exponent, for any length", prove_power),
    "gamma": ("a^(p^(2^k)), for any k", prove_gamma),
    "mul_many": ("r[i] = a[i] * b[i], for any count", _prove_products),
    "dot": ("the sum of a[i] * b[i], for any count", _prove_dot),
}


def _claim(subject: Subject, field: HeldField, statement: str, proof: _Proof) -> Claim:
    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            proof(program, subject.model.name, field)

    return Claim(statement, prove, given=field)


def element_claim(subject: Subject, field: HeldField, operation: str) -> Claim | None:
    if operation in _RULES:
        statement, rule = _RULES[operation]
        return _claim(subject, field, statement, partial(_prove_rule, rule, len(subject.sizes) - 1))
    return _claim(subject, field, *_PROOFS[operation]) if operation in _PROOFS else None


def frobenius_claim(subject: Subject, field: HeldField, times: int) -> Claim:
    proof = partial(_prove_rule, lambda domain, a: domain.frobenius(a, times), 1)
    return _claim(subject, field, f"a^(p^{times})", proof)
