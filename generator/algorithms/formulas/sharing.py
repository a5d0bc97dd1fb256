"""Gathers a formula's steps into short polynomials, and finds their common subexpressions.

A step that only one other reads becomes part of that one's polynomial, so that a sum of products
shows as such over however many lines it was written. Nothing is multiplied out: a sum that is a
factor keeps a name of its own. So do inverses, since x / x is not 1 when x is 0.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...algebra.formula import Plan, Step

MOST_TERMS = 32  # of a polynomial, and factors of a term; operands must wait until it is computed
_WINDOW = 64  # polynomials that SymPy sees together. Its time grows with the square of that


class Term(NamedTuple):
    """An integer times powers of named values, each given as its name and its exponent."""

    factor: int
    powers: tuple[tuple[int, int], ...]


class Definition(NamedTuple):
    """A name is the number of a step of the formula, or a later number for a shared part."""

    name: int
    value: Step | tuple[Term, ...]
    label: str


def _named(name: int) -> list[Term]:
    return [Term(1, ((name, 1),))]


class _Gatherer:
    def __init__(self, plan: Plan, p: int) -> None:
        self.plan, self.p = plan, p
        self._readers = Counter([*plan.outputs, *(a for s in plan.steps for a in s.operands)])
        self._open: dict[int, list[Term]] = {}  # polynomials that their one reader may take in
        self._defined: dict[int, Step | tuple[Term, ...]] = {}

    def _name(self, number: int) -> list[Term]:
        if number in self._open:
            self._defined[number] = tuple(self._open.pop(number))
        return _named(number)

    def _terms(self, number: int, most: int) -> list[Term]:
        """Returns an operand's polynomial if it has at most so many terms, and else its name."""
        step = self.plan.steps[number]
        if step.op == "constant" and step.numbers[0] < self.p:
            return [Term(step.numbers[0], ())]
        terms = self._open.get(number)
        if terms and len(terms) <= most and len(terms[0].powers) < MOST_TERMS:
            return self._open.pop(number)
        return self._name(number)

    def _polynomial(self, step: Step) -> list[Term] | None:
        if step.op == "sum":
            return [
                Term(factor * term.factor % self.p, term.powers)
                for factor, operand in step.terms
                for term in self._terms(operand, MOST_TERMS - 1)
            ]
        if step.op == "products":
            (a,), (b,) = (self._terms(operand, 1) for operand in step.operands)
            return [Term(a.factor * b.factor % self.p, a.powers + b.powers)]
        for operand in step.operands:
            self._name(operand)
        return [Term(1, ((step.operands[0], step.numbers[0]),))] if step.op == "power" else None

    def definitions(self) -> list[Definition]:
        for number, step in enumerate(self.plan.steps):
            if (terms := self._polynomial(step)) is None:
                self._defined[number] = step
                continue
            self._open[number] = terms
            if self._readers[number] > 1:
                self._name(number)
        for number in self.plan.outputs:
            self._name(number)
        labels = self.plan.labels
        return [Definition(n, self._defined[n], labels[n]) for n in sorted(self._defined)]


def signed_residue(value: int, p: int) -> int:
    """Returns the residue of least magnitude, which in characteristic 2 is 0 or 1."""
    return value % p if value % p <= p // 2 else value % p - p


class _Sharer:
    """Translates polynomials to SymPy and back. The symbol of a name is its number."""

    def __init__(self, p: int, first_free: int) -> None:
        import sympy  # here, or every command would wait for it

        self.sympy, self.p, self._free = sympy, p, first_free
        self._shared: dict[Any, Any] = {}  # what SymPy found, until its first reader defines it
        self._definitions: list[Definition] = []
        self._label = ""

    def _symbols(self) -> Iterator[Any]:
        while True:
            self._free += 1
            yield self.sympy.Symbol(str(self._free - 1))

    def _expression(self, terms: Sequence[Term]) -> Any:
        sympy = self.sympy
        products = (
            sympy.Mul(signed_residue(factor, self.p), *(sympy.Symbol(str(n)) ** e for n, e in own))
            for factor, own in terms
        )
        return sympy.Add(*products)

    def _define(self, name: int, expression: Any) -> None:
        terms = sorted(self._terms(expression), key=lambda term: term.powers)
        self._definitions.append(Definition(name, tuple(terms), self._label))

    def _terms(self, expression: Any) -> list[Term]:
        if expression.is_Add:
            return [term for part in expression.args for term in self._terms(part)]
        return [self._term(expression)]

    def _term(self, expression: Any) -> Term:
        if expression.is_Integer:
            return Term(int(expression), ())
        if expression.is_Mul:
            factor, powers = 1, list[tuple[int, int]]()
            for part in map(self._term, expression.args):
                factor, powers = factor * part.factor, [*powers, *part.powers]
            return Term(factor, tuple(sorted(powers)))
        base, exponent = expression.as_base_exp()
        if not base.is_Symbol:
            self._shared[symbol := next(self._symbols())] = base
            base = symbol
        if base in self._shared:
            self._define(int(base.name), self._shared.pop(base))
        return Term(1, ((int(base.name), int(exponent)),))

    def shared(self, window: Sequence[Definition]) -> list[Definition]:
        """Returns these definitions, each after the shared parts that it is the first to need."""
        own = {d.name: self._expression(d.value) for d in window if not isinstance(d.value, Step)}
        found, rewritten = self.sympy.cse(list(own.values()), self._symbols(), order="none")
        expressions, self._shared = dict(zip(own, rewritten, strict=True)), dict(found)
        self._definitions = []
        for definition in window:
            self._label = definition.label
            if definition.name in expressions:
                self._define(definition.name, expressions[definition.name])
            else:
                self._definitions.append(definition)
        return self._definitions


@lru_cache(maxsize=64)
def definitions_of(plan: Plan, p: int) -> tuple[Definition, ...]:
    """Returns what to compute, in the order in which it was written."""
    gathered, sharer = _Gatherer(plan, p).definitions(), _Sharer(p, len(plan.steps))
    windows = (gathered[at : at + _WINDOW] for at in range(0, len(gathered), _WINDOW))
    return tuple(definition for window in windows for definition in sharer.shared(window))
