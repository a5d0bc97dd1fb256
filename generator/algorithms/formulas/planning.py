"""Turns a formula's polynomials into steps that one kind of code can do, with no powers left."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...algebra.chains import power
from ...algebra.exponents import power_chain
from ...algebra.formula import Plan, PlanBuilder, Step
from .sharing import MOST_TERMS, Term, definitions_of, signed_residue

Pair = tuple[int, int]

_SHORT_EXPONENT = 8  # bits; up to it, squaring and multiplying lets powers share their steps
_WIDEST_WINDOW, _KEPT_POWERS = 5, 16


class Abilities(NamedTuple):
    """What one step may be.

    An integer up to `small_factor` multiplies by additions, or within a sum if `long_sums` allows
    any factors and any number of terms. A larger one is a factor of a product like any other.
    """

    products: int = MOST_TERMS  # that are summed before they are reduced
    small_factor: int = 1
    long_sums: bool = False


class _Planner:
    def __init__(self, inputs: Sequence[str], p: int, abilities: Abilities) -> None:
        self.plan, self.p, self.abilities = PlanBuilder(inputs), p, abilities

    def _products(self, pairs: Sequence[Pair]) -> Step:
        return Step("products", tuple(a for pair in sorted(map(sorted, pairs)) for a in pair))

    def _product(self, a: int, b: int) -> int:
        return self.plan.add(self._products([(a, b)]))

    def _halves(self, powers: Sequence[Pair]) -> Pair:
        """Returns two factors of a product of powers whose degree is at least 2."""
        if len(powers) > 1:
            middle = len(powers) // 2
            return self._monomial(powers[:middle]), self._monomial(powers[middle:])
        ((base, exponent),) = powers
        if exponent % 2:
            return self._monomial([(base, exponent - 1)]), base
        half = self._monomial([(base, exponent // 2)])
        return half, half

    def _monomial(self, powers: Sequence[Pair]) -> int:
        if len(powers) > 1:
            return self._product(*self._halves(powers))
        return self._power(*powers[0])

    def _power(self, base: int, exponent: int) -> int:
        """A long exponent follows an addition chain."""
        if exponent.bit_length() <= _SHORT_EXPONENT:
            return power(base, exponent, self._product)
        chain, known = power_chain(exponent, _WIDEST_WINDOW, _KEPT_POWERS), {1: base}
        for odd in range(3, chain.largest_odd + 1, 2):
            known[odd] = self._product(known[odd - 2], self._product(base, base))
        reached = chain.first
        for squarings, term in (*chain.run, *chain.windows):
            shifted = power(known[reached], 1 << squarings, self._product)
            reached = (reached << squarings) + term
            known[reached] = self._product(shifted, known[term])
        return power(known[reached], exponent // reached, self._product)

    def _plus(self, a: int, b: int, sign: int = 1) -> int:
        return self.plan.add(Step("sum", tuple(sorted((a, b))) if sign > 0 else (a, b), (1, sign)))

    def _sum(self, terms: Sequence[Pair]) -> int:
        """Returns the sum of factor times operand. Factors are small."""
        totals = Counter[int]()
        for factor, operand in terms:
            totals[operand] += factor
        residues = ((signed_residue(c, self.p), operand) for operand, c in totals.items())
        terms = sorted((term for term in residues if term[0]), key=lambda t: (t[0] < 0, t[1]))
        if not terms:
            return self.plan.constant(0)
        if len(terms) == 1 and terms[0][0] == 1:
            return terms[0][1]
        if self.abilities.long_sums:
            factors, operands = zip(*terms, strict=True)
            return self.plan.add(Step("sum", operands, factors))
        (first, total), *others = ((c, power(a, abs(c), self._plus)) for c, a in terms)
        for factor, multiple in others:
            total = self._plus(total, multiple, 1 if (factor > 0) == (first > 0) else -1)
        return total if first > 0 else self.plan.add(Step("sum", (total,), (-1,)))

    def _scaled(self, factor: int, pair: Pair) -> Pair:
        """Multiplies one factor of a product by an integer: a constant one if there is any."""
        for a, b in (pair, pair[::-1]):
            step = self.plan.steps[a]
            if step.op == "constant" and step.numbers[0] < self.p:
                return self.plan.constant(factor * step.numbers[0] % self.p), b
        return self._sum([(factor, pair[0])]), pair[1]

    def _sums_of_products(self, products: Sequence[tuple[int, Pair]]) -> list[Pair]:
        """Returns terms for a sum. Products with other factors than the first's join it by scaling.

        That costs additions and saves a reduction. A square is not scaled, so that it stays one.
        """
        most, groups = self.abilities.products, dict[int, list[Pair]]()
        ordered = sorted(products, key=lambda t: (t[1][0] != t[1][1], abs(t[0]), t[0] < 0))
        for factor, pair in ordered:
            lead = ordered[0][0]
            if most > 1 and factor % lead == 0 and pair[0] != pair[1]:
                factor, pair = lead, self._scaled(factor // lead, pair)
            groups.setdefault(factor, []).append(pair)
        return [
            (factor, self.plan.add(self._products(pairs[at : at + most])))
            for factor, pairs in groups.items()
            for at in range(0, len(pairs), most)
        ]

    def polynomial(self, terms: Sequence[Term]) -> int:
        """The names in these terms are numbers of steps."""
        linear, products = list[Pair](), list[tuple[int, Pair]]()
        if constant := sum(factor for factor, powers in terms if not powers) % self.p:
            linear.append((1, self.plan.constant(constant)))
        for written, powers in terms:
            factor = signed_residue(written, self.p)
            if not (factor and powers):
                continue
            if abs(factor) > self.abilities.small_factor:
                products.append((1, (self.plan.constant(factor % self.p), self._monomial(powers))))
            elif sum(exponent for _, exponent in powers) == 1:
                linear.append((factor, powers[0][0]))
            elif self._products([pair := self._halves(powers)]) in self.plan.known:
                linear.append((factor, self._product(*pair)))
            else:
                products.append((factor, pair))
        return self._sum([*linear, *self._sums_of_products(products)])


@lru_cache(maxsize=64)
def planned(formula: Plan, p: int, abilities: Abilities) -> Plan:
    """Returns steps that give the formula's outputs, in a field of characteristic p."""
    planner = _Planner(formula.labels[: formula.input_count], p, abilities)
    numbers: dict[int, int] = {}
    negated: set[int] = set()  # the names whose steps give minus their values, to save negations

    def in_steps(term: Term) -> Term:
        """A name whose terms cancelled to a constant joins the factor."""
        factor, powers = term.factor, []
        for name, exponent in term.powers:
            step = planner.plan.steps[numbers[name]]
            factor *= -1 if name in negated and exponent % 2 else 1
            if step.op == "constant" and step.numbers[0] < p:
                factor *= pow(step.numbers[0], exponent, p)
            else:
                powers.append((numbers[name], exponent))
        return Term(signed_residue(factor, p), tuple(powers))

    def step_of(name: int) -> int:
        return planner.polynomial([in_steps(Term(1, ((name, 1),)))])

    for name, value, planner.plan.label in definitions_of(formula, p):
        if not isinstance(value, Step):
            terms = list(map(in_steps, value))
            if all(-abilities.small_factor <= factor < 0 and powers for factor, powers in terms):
                terms = [Term(-factor, powers) for factor, powers in terms]
                negated.add(name)
            numbers[name] = planner.polynomial(terms)
        elif value.op == "input":
            numbers[name] = name
        else:
            operands = tuple(map(step_of, value.operands))
            numbers[name] = planner.plan.add(value._replace(operands=operands))
    return planner.plan.finish(list(map(step_of, formula.outputs)))
