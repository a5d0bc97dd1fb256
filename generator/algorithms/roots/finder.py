"""Picks a plan for a problem, and gathers its kernels, its drivers and its work space."""

from collections.abc import Iterator
from functools import cached_property

from ...algebra.integers import ceil_div, round_up
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...ir import Kernel
from ...spec.roots import TUNING
from . import bulky, vectors
from .common import is_bulky
from .gcd import gcd
from .plans import Plan, plans, subfield_degree
from .prices import Prices
from .problem import SOLVED_DEGREE, Problem
from .solvers import Solvers
from .sparse import SparseModulus

_LINE = 64
_FRAMES = 2048  # of the drivers' deepest chain of calls, unoptimised
_UNSOLVED = 0.019  # the share of random polynomials with more than three roots


def _lines(size: int) -> int:
    """Whole cache lines, and at least one."""
    return max(1, ceil_div(size, _LINE)) * _LINE


def _choose_plan(every: list[Plan], chooser: Chooser) -> Plan:
    """One key at a time, each value priced by its best plan among those that [tuning] leaves."""
    keys = list(every[0].keys)
    for i, key in enumerate(keys):
        costs: dict[str, float] = {}
        for value in TUNING[key]:
            fitting = [plan for plan in every if plan.keys[key] == value]
            penalty = 0.0
            for later in keys[i + 1 :]:
                forced = chooser.forced(later)
                if all(plan.keys[later] != forced for plan in every):
                    continue  # not forced, or only for the targets that have such a plan
                kept = [plan for plan in fitting if plan.keys[later] == forced]
                fitting, penalty = (kept, penalty) if kept else (fitting, float("inf"))
            if fitting:
                costs[value] = min(plan.cycles for plan in fitting) + penalty
        if chooser.forced(key) is None and min(costs.values()) < float("inf"):
            costs = {value: cost for value, cost in costs.items() if cost < float("inf")}
        chosen = chooser.choose(key, costs)
        every = [plan for plan in every if plan.keys[key] == chosen]
    return min(every, key=lambda plan: plan.cycles)


class RootFinder:
    """The templates see this object as `finder`."""

    def __init__(self, operations: Operations, chooser: Chooser, problem: Problem) -> None:
        self.operations, self.field, self.problem = operations, operations.field, problem
        self.degree, self.p, self.n = problem.degree, self.field.characteristic, self.field.degree
        self.prices = Prices(operations, self.degree)
        self.support = range(self.degree) if problem.support is None else sorted(problem.support)
        sparse = {}
        if self.p == 2 and self.degree > 2:
            # A polynomial that is not monic is lifted, and the root that this adds must stay 0.
            is_monic = problem.support is not None
            for product in TUNING["roots_product"]:
                least = self.prices.least_pairs(product)
                sparse[product] = SparseModulus(
                    operations, self.degree, self.support, is_monic, least
                )
        self.plan = plan = _choose_plan(list(plans(self.prices, sparse)), chooser)
        self.ring, self.sparse = plan.ring, plan.ring.sparse
        self.matrices = self.prices.matrices[self.ring.product]
        self.gcd = chooser.choose("roots_gcd", {m: self.prices.gcd(m) for m in TUNING["roots_gcd"]})
        order = self.p**self.n
        self.most_roots = min(self.degree, order, problem.most_roots or self.degree)
        self.split = ""
        if self.most_roots > SOLVED_DEGREE:
            costs = {"traces": plan.ladder + plan.trace + self.ring.power(max(1, self.p // 2))}
            if self.p != 2:
                costs["cantor-zassenhaus"] = self.ring.power(order // 2)
            self.split = chooser.choose("roots_split", costs)
        self.power = chooser.choose("roots_power", self._power_prices())
        self.solvers = Solvers(operations, self.degree)

    def _power_prices(self) -> dict[str, float]:
        """Traces cost more to reach, but spare a polynomial with many roots its first trace."""
        plan = self.plan
        spared = (plan.ladder + plan.trace) * min(1, (SOLVED_DEGREE + 1) / self.degree) ** 2
        traces = plan.trace + plan.frobenius(1) - _UNSOLVED * spared * bool(self.split)
        return {"power-only": plan.power_only, "traces": traces}

    @property
    def has_traces(self) -> bool:
        return "traces" in (self.split, self.power)

    @property
    def partial_traces(self) -> int:
        """The last k for which T_k is kept."""
        return subfield_degree(self.n).bit_length() - 1

    @property
    def solved(self) -> list[int]:
        """The counts that have a kernel `roots_solve_<count>`."""
        if self.problem.most_roots:
            return [self.problem.most_roots]
        return list(range(1, min(self.most_roots, SOLVED_DEGREE) + 1))

    def exponent(self, value: int) -> list[int]:
        return list(value.to_bytes(ceil_div(value.bit_length(), 8), "little"))

    def stride(self, step: int) -> int:
        """Row i of a level is X^(i stride). It is capped where it no longer matters."""
        return int(min(self.plan.ways * self.p ** min(step, 16), 1 << 16))

    @cached_property
    def kernels(self) -> list[Kernel]:
        operations, field = self.operations, self.field
        found = [
            *(operations.from_uint, operations.inv, operations.add, operations.sub, operations.dot),
            vectors.termwise(field, "sub"),
            *(self.solvers.up_to(count) for count in self.solved),
        ]
        if is_bulky(field):
            found += bulky.scale(operations), bulky.times_x(operations)
        else:
            found += vectors.scale(field), vectors.times_x(field)
        found.append(gcd(operations, self.gcd))
        found += [vectors.squares(field)] if self.p == 2 else [operations.sqr]
        if self.problem.support is None:
            found.append(vectors.lift(field, self.degree))
        most = self.problem.most_roots
        found.append(self.solvers.tidy(most) if most else self.solvers.order)
        if self.plan.levels or self.ring.reduction == "table":
            found += self.matrices.kernels
        found += [self.prices.conjugates(level.step).kernel() for level in self.plan.levels]
        if self.has_traces or self.p != 2:
            found.append(vectors.termwise(field, "add"))
        if self.split:
            found.append(vectors.sample(operations))
        return found + (self.sparse.kernels if self.sparse else [])

    @property
    def vector_bytes(self) -> int:
        """A monic polynomial, the gcd's spare element, and the padding of the widest loop."""
        groups = [self.prices.conjugates(level.step).at_once for level in self.plan.levels]
        length = max(self.degree + 2, SOLVED_DEGREE + 1) + self.field.lanes.width
        padded = [round_up(self.degree, group) + 1 for group in groups]
        return _lines(max([length, *padded]) * self.field.size)

    @cached_property
    def vectors(self) -> dict[str, int]:
        """The vectors of the work space, and how many each name stands for."""
        counts = dict.fromkeys(("zero", "modulus", "descending", "power", "f", "g", "factors"), 1)
        counts |= {"wide": 2, "spare": 1}
        if self.p != 2:
            counts["base"] = 1
        if self.plan.levels:
            counts |= dict.fromkeys(("h", "unit", "conjugate", "row"), 1)
        if self.has_traces or self.split:
            counts |= {"traces": self.partial_traces + 1, "block": 1, "sum": 1, "term": 1}
        return counts

    @cached_property
    def regions(self) -> dict[str, int]:
        """The rest of the work space, which needs no clearing."""
        _ = self.kernels  # building the solvers tells how many cells they use
        sizes = {"one": self.field.size, "factor": self.field.size, "cells": self.solvers.space}
        if self.sparse and self.sparse.translates:
            sizes["offset"] = self.field.size
        if self.plan.levels and self.plan.rows:
            sizes["rows"] = self.plan.rows * self.vector_bytes
        return {name: _lines(size) for name, size in (sizes | self.plan.regions()).items()}

    @property
    def work_bytes(self) -> int:
        return sum(self.vectors.values()) * self.vector_bytes + sum(self.regions.values())

    @property
    def cycles(self) -> float:
        """The model's price of `roots_count`."""
        plan = self.plan
        power = plan.power_only if self.power == "power-only" else plan.trace + plan.frobenius(1)
        return self.ring.setup + plan.ladder + power + self.prices.gcd(self.gcd)

    def _notes(self) -> Iterator[str]:
        plan, ring = self.plan, self.ring
        yield (
            f"Roots of degree {self.degree}: {self.cycles:.0f} cycles to count them, in "
            f"{self.work_bytes} bytes of work space."
        )
        yield (
            f"  Reduction by {ring.reduction}: {ring.setup:.0f} to set up, then "
            f"{ring.frobenius:.0f} for each power by the characteristic."
        )
        if self.sparse:
            moved = f", once a substitution removes X^{self.degree - 1}" * self.sparse.translates
            paired = 2 * len(self.sparse.pairs.pairs) if self.sparse.pairs else 0
            terms = len(self.sparse.support)
            yield f"  The modulus has {terms} lower terms{moved}; {paired} go in pairs."
        for level in plan.levels:
            how = f"composition, {min(plan.ways, self.degree)} ways"
            if plan.ways == 1:
                how = f"its matrix, made by method {level.method.upper()}"
            name = f"Gamma_{level.step.bit_length() - 1}"
            if level.step.bit_count() > 1:
                name = f"The power q^{level.step}"
            yield (
                f"  {name} by {how}: {level.tables:.0f} to set up, {level.each:.0f} for each use."
            )
        power = plan.power_only if self.power == "power-only" else plan.trace
        yield (
            f"  Reaching and setting up all levels: {plan.ladder:.0f}. X^(q^{self.n}) by "
            f"{self.power}: {power:.0f}. The gcd: {self.prices.gcd(self.gcd):.0f}."
        )

    @cached_property
    def variant(self) -> Variant:
        return Variant(
            self.kernels,
            drivers=["roots/root_finder.h.j2", "roots/root_finder.c.j2"],
            context={"finder": self},
            driver_stack=_FRAMES + 2 * self.degree,
            notes=list(self._notes()),
        )
