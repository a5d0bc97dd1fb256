"""States the claims about GF(p^n) for a small odd p, and GF(p) in 64-bit words for a large one.

Each coefficient of a result must be below p, and equal modulo p to a polynomial in the inputs.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import flint

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...contracts import FieldOperation, FrobeniusPower
from ...ir import Buffer
from .claims import Case, Claim, Sample, Subject, run_case, run_counts
from .executor import Executor, Program, Region, UnprovedError, View, WrongError
from .forms import Residue, residue_sum
from .integers import Fields, IntegerDomain
from .numbers import UndecidedError, constant

_SMALL = 2**15
_LARGEST_DEGREE, _LARGEST_BITS = 64, 640
_MOST_CHOICES = 6  # carries that one run selects by

Element = list[Residue]
_Rule = Callable[..., Element]


class CoefficientLayout(NamedTuple):
    """`size` bytes hold the coefficients, each times `radix` modulo p and in `width` bits."""

    p: int
    degree: int
    width: int
    size: int
    radix: int = 1


class _Case(IntegerDomain):
    def __init__(self, p: int, sample: Sample, chosen: Mapping[int, bool]) -> None:
        super().__init__(p, p < _SMALL, chosen)
        self.sample, self._random = sample, random.Random(sample)

    def elements(
        self, name: str, digits: CoefficientLayout, count: int
    ) -> tuple[list[Element], Region]:
        """Returns inputs, and the memory that holds them. Sample 0 has the greatest digits."""
        p, memory, elements = self.p, Region(name, count * digits.size), []
        for at in range(0, memory.size, digits.size):
            fields: Fields = []
            element: Element = []
            for place in range(0, digits.degree * digits.width, digits.width):
                picked = self._random.randrange(p) if self.sample else p - 1
                n = self.unknown(p - 1) if self.sample is None else constant(picked)
                element.append(
                    residue_sum([(pow(digits.radix, -1, p), self.residue(self.form(n)))], p)
                )
                for word in range(place, place + digits.width, 64):
                    low, n = self.split(n, 64)
                    fields.append((word, low))
            value = self.gather([(fields, 0, digits.size)], digits.size)
            memory.write(at, digits.size, value, digits.size)
            elements.append(element)
        return elements, memory

    def expect(
        self, memory: Region, digits: CoefficientLayout, elements: Sequence[Element]
    ) -> None:
        memory.require_written()
        used = digits.degree * digits.width
        for at, element in zip(range(0, memory.size, digits.size), elements, strict=True):
            value = memory.read(self, at, digits.size, digits.size)
            failure = (
                WrongError if isinstance(value, int) and self.sample is not None else UnprovedError
            )
            if 8 * digits.size > used and self.cut(value, used, 8 * digits.size - used):
                raise failure(f"the padding of {memory.name} is not found to be zero")
            for i, residue in enumerate(element):
                n = self.number(value, i * digits.width, digits.width)
                if not self.is_reduced(n, residue_sum([(digits.radix, residue)], self.p)):
                    raise failure(
                        f"coefficient {i} of {memory.name} is not found right and reduced"
                    )


def _for_each_choice(run: Callable[[Mapping[int, bool]], None]) -> None:
    waiting: list[dict[int, bool]] = [{}]
    while waiting:
        chosen = waiting.pop()
        try:
            run(chosen)
        except UndecidedError as error:
            if len(chosen) == _MOST_CHOICES:
                raise UnprovedError("it selects by too many carries") from None
            waiting += [chosen | {error.carry: value} for value in (False, True)]


@lru_cache(maxsize=8)
def _layout_of(p: int, degree: int, reference: Program) -> CoefficientLayout:
    """A large prime's radix is what `from_bytes` makes of 1. The other claims bear that out."""
    result = reference.kernel("mul" if p < _SMALL else "from_bytes").params[0]
    assert isinstance(result, Buffer) and result.size
    if p < _SMALL:
        return CoefficientLayout(p, degree, 8 if p < 128 else 16, result.size)
    r, case, words = Region("r", result.size), _Case(p, 0, {}), ceil_div(p.bit_length(), 64)
    one = Region("in", _encoded(p, 1).size, 1)
    Executor(reference, case).run("from_bytes", [View(r), View(one)])
    radix = r.read(case, 0, 8 * words, 8 * words)
    if radix not in (1, pow(2, 64 * words, p)):
        raise UnprovedError("its elements are not plain or Montgomery residues")
    return CoefficientLayout(p, 1, 64 * words, r.size, radix)


def _encoded(p: int, degree: int) -> CoefficientLayout:
    size = ceil_div((p - 1).bit_length(), 8)
    return CoefficientLayout(p, degree, 8 * size, degree * size)


def _substituted(coefficients: Element, times: int, modulus: Any) -> Element:
    """Evaluates the polynomial with these coefficients, at x^times, modulo the modulus."""
    p, one = modulus.modulus(), flint.nmod_poly([1], modulus.modulus())
    image, power = flint.nmod_poly([0, 1], p).pow_mod(times, modulus), one
    parts: list[list[tuple[int, Residue]]] = [[] for _ in range(modulus.degree())]
    for coefficient in coefficients:
        for part, c in zip(parts, power.coeffs(), strict=False):
            part.append((int(c), coefficient))
        power = power * image % modulus
    return [residue_sum(part, p) for part in parts]


def _rule(
    contract: FieldOperation | FrobeniusPower, p: int, modulus: Sequence[int]
) -> tuple[str, _Rule] | None:
    degree = len(modulus) - 1

    def at_power(a: Element, times: int) -> Element:
        return a if degree == 1 else _substituted(a, times, flint.nmod_poly(list(modulus), p))

    def weighted(*factors: int) -> _Rule:
        return lambda *xs: [
            residue_sum(zip(factors, column, strict=True), p) for column in zip(*xs, strict=True)
        ]

    def product(a: Element, b: Element) -> Element:
        terms: list[list[tuple[int, Residue]]] = [[] for _ in range(2 * degree - 1)]
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                terms[i + j] += [(c, {tuple(sorted(u + v)): y[v] for v in y}) for u, c in x.items()]
        return at_power([residue_sum(term, p) for term in terms], 1)

    if isinstance(contract, FrobeniusPower):
        return f"a^(p^{contract.times})", partial(at_power, times=p**contract.times)
    rules: dict[str, tuple[str, _Rule]] = {
        "add": ("a + b", weighted(1, 1)),
        "sub": ("a - b", weighted(1, -1)),
        "neg": ("-a", weighted(-1)),
        "mul": ("a * b", product),
        "sqr": ("a^2", lambda a: product(a, a)),
        "mul_many": ("r[i] = a[i] * b[i], for any count", product),
        "to_bytes": ("the encoding of a", weighted(1)),
        "from_bytes": ("the inverse of to_bytes, on canonical encodings", weighted(1)),
    }
    return rules.get(contract.operation)


def odd_field_claim(
    subject: Subject, field: OddField, contract: FieldOperation | FrobeniusPower
) -> Claim | None:
    name, p, degree = subject.model.name, field.characteristic, field.degree
    operation = contract.operation if isinstance(contract, FieldOperation) else None
    stated = _rule(contract, p, field.modulus)
    if stated is None or (p >= _SMALL and degree > 1):
        return None
    if degree > _LARGEST_DEGREE or p.bit_length() > _LARGEST_BITS:
        raise UnprovedError("the field is too large")
    held, (statement, rule) = _layout_of(p, degree, subject.reference), stated
    source = _encoded(p, degree) if operation == "from_bytes" else held
    target = _encoded(p, degree) if operation == "to_bytes" else held
    result, *inputs = (param.name for param in subject.model.params if isinstance(param, Buffer))

    def make(case: _Case, count: int) -> Case:
        r = Region(result, count * target.size)
        given = [case.elements(each, source, count) for each in inputs]

        def check(_: Any) -> None:
            case.expect(r, target, list(map(rule, *(elements for elements, _ in given))))

        buffers = [r, *(memory for _, memory in given)]
        if operation == "mul_many":
            return Case(case, [*buffers, count], check, dict.fromkeys(buffers, held.size))
        return Case(case, buffers, check)

    def prove(program: Program, sample: Sample) -> None:
        def run(chosen: Mapping[int, bool]) -> None:
            if operation == "mul_many":
                run_counts(program, name, lambda n: make(_Case(p, sample, chosen), n), sample)
            else:
                run_case(program, name, lambda: make(_Case(p, sample, chosen), 1))

        _for_each_choice(run)

    return Claim(statement, prove, "part" if operation == "from_bytes" else "contract", held)
