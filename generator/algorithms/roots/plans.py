"""The ways to reach X^(q^n) modulo F, where the field has q^n elements and q is prime.

A *level* has tables for the power q^m, made from h = X^(q^m): once each coefficient of a is raised
to that power, a^(q^m) is a(h). Any other power repeats the levels below it, and then the plain q-th
power. The *step* m is a power of 2, but a level on its own may have one that suits n better.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from math import inf

from ...algebra.integers import ceil_div, round_up
from ...choice import Candidate
from ...ir import Array, Layout
from .composition import ModularComposition
from .conjugates import Conjugates
from .problem import TUNING
from .ring import QuotientRing
from .routines import ROW, Routine

_MOST_TABLE_BYTES = 256 << 20
_MOST_SHIFTS = 256  # for each row, by the method that passes through every power of X
_LONGEST_STRIDE = 1 << 16  # beyond any degree, so that longer ones need not be told apart
_MOST_PARTS = 24  # that a step of any length cuts n into; for more, powers of 2 are close enough


def subfield_degree(n: int) -> int:
    """Returns the degree of the largest field that traces go to. In more, 0 would be too rare."""
    return min(n & -n, 4)


@dataclass
class Levels:
    """The routines for a level of any step, which all plans with this composition share."""

    composition: ModularComposition
    conjugates: Conjugates
    _uses: dict[tuple[int, str], Routine] = field(default_factory=dict)
    _rows: dict[int, dict[str, Routine]] = field(default_factory=dict)
    _tables: dict[int, Routine] = field(default_factory=dict)

    def use(self, step: int, a: str) -> Routine:
        """Returns the routine a = a^(q^step)."""
        if (step, a) not in self._uses:
            composition = self.composition
            tables = f"level_{step}.powers", f"level_{step}.times_h"
            compose = composition.ring.routine(composition.compose, a, "conjugates", *tables)
            self._uses[step, a] = self.conjugates.routine(step, "conjugates", a) + compose
        return self._uses[step, a]

    def rows(self, step: int) -> dict[str, Routine]:
        """Returns the ways to make the rows that need no level below, by their [tuning] words."""
        if step not in self._rows:
            composition, ring = self.composition, self.composition.ring
            stride = composition.ways * ring.field.characteristic ** min(step, 16)
            stride = min(stride, _LONGEST_STRIDE)
            matrix = f"level_{step}.times_h" if composition.ways > 1 else "times_h"
            by_products = ring.routine(composition.rows_by_products, "rows", "h", matrix, stride)
            self._rows[step] = {"c": by_products}
            if composition.ways == 1 and stride <= _MOST_SHIFTS:
                by_shifts = partial(composition.rows_by_shifts, stride)
                self._rows[step]["a"] = ring.routine(by_shifts, "rows")
        return self._rows[step]

    def tables(self, step: int) -> Routine:
        """Returns the routine that makes a level's matrices from the members `rows` and `h`."""
        if step not in self._tables:
            composition, ring, routine = self.composition, self.composition.ring, Routine()
            if composition.rows:
                routine += ring.routine(composition.put_rows, f"level_{step}.powers", "rows")
            if composition.ways > 1:
                routine += ring.routine(composition.make_multiplier, f"level_{step}.times_h", "h")
            self._tables[step] = routine
        return self._tables[step]


class FrobeniusPlan:
    """A set of levels. `methods` has the word for how each gets its rows, `wanted` if it can."""

    def __init__(self, levels: Levels, steps: tuple[int, ...], wanted: str = "switch") -> None:
        self.levels, self.steps, self.composition = levels, steps, levels.composition
        self.ring = self.composition.ring
        self.q, self.n = self.ring.field.characteristic, self.ring.field.degree
        self.methods: list[str] = []
        self.tables: list[Routine] = []
        for i, step in enumerate(steps):
            ways = levels.rows(step) if self.composition.rows else {"c": Routine()}
            if i > 0 and self.composition.ways == 1:
                raised = self.frobenius(ROW, step - steps[i - 1], i)
                ways = ways | {"b": self.composition.for_each_row(raised)}
            method = wanted if wanted in ways else min(ways, key=lambda word: ways[word].cycles)
            self.methods.append(method)
            self.tables.append(ways[method] + levels.tables(step))

    def frobenius(self, a: str, times: int, levels: int | None = None) -> Routine:
        """Returns the routine a = a^(q^times), in the longest steps of the first `levels`."""
        routine = Routine()
        for step in reversed(self.steps[:levels]):
            if times >= step:
                routine += self.levels.use(step, a) * (times // step)
                times %= step
        return routine + self.ring.frobenius(a) * times if times else routine

    def _power_of_x(self, times: int, least_degree: int) -> Routine:
        """Sets `power` to X^(q^times) with no level. The first powers are monomials."""
        ring, exponent = self.ring, 1
        while times > 0 and exponent * self.q <= least_degree:
            exponent, times = exponent * self.q, times - 1
        routine = ring.routine(ring.monomial, "power", exponent)
        if exponent == 1 and times > 0:
            routine, times = routine + ring.frobenius("power", is_x=True), times - 1
        return routine + self.frobenius("power", times, levels=0)

    @property
    def _passed(self) -> int:
        """The way to the first level passes X^(q^passed), which is whole steps away from n."""
        return self.n % self.steps[0] or self.steps[0]

    def make_levels(self, least_degree: int) -> Routine:
        """Returns the routine that makes all tables, for a modulus of at least that degree."""
        if not self.steps:
            return Routine()
        ring, reached = self.ring, self._passed
        routine = self._power_of_x(reached, least_degree) + ring.routine(ring.copy, "h", "power")
        for i, step in enumerate(self.steps):
            routine += self.frobenius("h", step - reached, i) + self.tables[i]
            reached = step
        return routine

    def last_power(self, least_degree: int) -> Routine:
        """Returns the routine that sets `power` to X^(q^n), just after `make_levels`."""
        if not self.steps:
            return self._power_of_x(self.n, least_degree)
        return self.frobenius("power", self.n - self._passed)

    @property
    def trace_names(self) -> list[str]:
        """The members that `traces` fills. The k-th has the trace to GF(q^(2^k))."""
        return [f"trace_{k}" for k in range(subfield_degree(self.n).bit_length())]

    def _add_power(self, r: str, a: str, b: str, times: int) -> Routine:
        """Sets r = a + b^(q^times). r may be a or b."""
        ring = self.ring
        raised = ring.routine(ring.copy, "term", b) + self.frobenius("term", times)
        return raised + ring.routine(ring.add, r, a, "term")

    @cached_property
    def traces(self) -> Routine:
        """The routine that takes the traces of the member `sum`, after `make_levels`.

        The last trace is the sum of a^(q^i) over the multiples i of the subfield's degree. `block`
        has those with i below a step, and `sum` repeats it until it is as long as the next step.
        The trace takes as many copies as leave a multiple of that step to go.
        """
        n, ring, names, first = self.n, self.ring, self.trace_names, subfield_degree(self.n)
        steps, trace = [first, *(step for step in self.steps if step > first)], names[-1]
        routine = Routine()
        for step, longer in zip(steps, [*steps[1:], 0], strict=True):
            copies, held = (n % longer if longer else n) // step, 1
            grow = self._add_power("sum", "block", "sum", step)
            routine += ring.routine(ring.copy, "block", "sum")
            if n % step:
                routine += self._add_power(trace, "block", trace, step) * copies
            elif copies:
                routine += grow * (copies - 1) + ring.routine(ring.copy, trace, "sum")
                held = copies
            routine += grow * max(0, longer // step - held)
        for k in reversed(range(len(names) - 1)):
            routine += self._add_power(names[k], names[k + 1], names[k + 1], 1 << k)
        return routine

    def vectors(self) -> dict[str, Array]:
        """Returns the members that the levels need to be cleared at first.

        `conjugates` comes first, as the kernel that fills it reads as far past its other vector.
        """
        if not self.steps:
            return {}
        ring = self.ring
        groups = (self.levels.conjugates.at_once(step) for step in self.steps)
        length = max(round_up(ring.degree, group) + 1 for group in groups)
        conjugates = Array(ring.field.size, max(length, *ring.vector.shape))
        return {"conjugates": conjugates, "h": ring.vector}

    def matrices(self, degree: int) -> dict[str, Array | Layout]:
        """Returns the members whose size grows with the modulus. `rows` must be cleared too."""
        composition = self.composition
        members: dict[str, Array | Layout] = {}
        if self.steps:
            tables = dict.fromkeys((f"level_{m}" for m in self.steps), composition.tables(degree))
            members = {"rows": composition.row_vectors(degree), **tables}
        if composition.ways == 1 and "c" in self.methods:
            members["times_h"] = self.ring.matrices.array(degree, degree)
        return members

    @cached_property
    def table_bytes(self) -> int:
        members = self.matrices(self.ring.degree).items()
        return self.ring.layout.size + sum(one.size for name, one in members if name != "rows")

    @property
    def cycles(self) -> float:
        """The price of X^(q^n), with that of wiping the tables afterwards."""
        ring = self.ring
        routine = (
            ring.routine(ring.start) + self.make_levels(ring.degree) + self.last_power(ring.degree)
        )
        return routine.cycles + ring.field.target.cpu.read_cycles(2 * self.table_bytes)


def _step_sets(q: int, n: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yields the steps of each set of levels. A square is cheaper than any table for it."""
    every = tuple(1 << k for k in range(1 if q == 2 else 0, n.bit_length()))
    runs = [every[i:j] for i, j in combinations(range(len(every) + 1), 2)]
    unit = subfield_degree(n)
    fitted = [(ceil_div(n, parts * unit) * unit,) for parts in range(2, min(n, _MOST_PARTS))]
    for steps in dict.fromkeys([*runs, *combinations(every, 2), *fitted]):
        yield "best", steps
    for skipped, word in enumerate(("all", "all-but-1", "all-but-2")):
        if len(every) > skipped:
            yield word, every[: len(every) - skipped]


def _candidates(
    levels: Levels, gamma: str, step_sets: Sequence[tuple[str, tuple[int, ...]]], wanted: str
) -> list[Candidate[FrobeniusPlan]]:
    """Returns the plans with these words that are possible, and whose tables are not too large."""
    found, ring = [], levels.composition.ring
    for word, steps in step_sets:
        plan = FrobeniusPlan(levels, steps, wanted)
        needs_no_table = ring.reduction != "table" and not steps
        fits = needs_no_table or plan.table_bytes <= _MOST_TABLE_BYTES
        if fits and (wanted == "switch" or wanted in plan.methods):
            keys = {
                "roots_gamma": gamma,
                "roots_levels": word,
                "roots_matrices": wanted,
                "roots_reduction": ring.reduction,
                "roots_product": ring.matrices.method,
            }
            found.append(Candidate(keys, plan.cycles, plan))
    return found


def candidates(
    rings: Sequence[QuotientRing], conjugates: Conjugates
) -> Iterator[Candidate[FrobeniusPlan]]:
    """Yields the plans that are worth comparing."""
    degree, field = conjugates.degree, conjugates.field
    step_sets = list(_step_sets(field.characteristic, field.degree))
    bits = (degree - 1).bit_length()
    # The best number of ways depends on the product, and hardly on the reduction.
    best_ways: dict[str, int] = {}
    for ring in rings:

        def levels(ways: int, ring: QuotientRing = ring) -> Levels:
            return Levels(ModularComposition(ring, ways), conjugates)

        one_way, product = levels(1), ring.matrices.method
        yield from _candidates(one_way, "powering", [("best", ())], "switch")
        if degree == 1:
            continue
        yield from _candidates(levels(1 << bits), "horner", step_sets, "switch")
        # More ways make tables cheaper and uses dearer, so the search ends once they stop paying.
        least, every = inf, [1 << i for i in range(1, max(2, bits))]
        for ways in [best_ways[product]] if product in best_ways else every:
            found = _candidates(levels(ways), "split", step_sets, "switch")
            yield from found
            cheapest = min((candidate.cost for candidate in found), default=inf)
            if cheapest > least:
                break
            if found:
                least, best_ways[product] = cheapest, ways
        for wanted in TUNING["roots_matrices"]:
            yield from _candidates(one_way, "matrix", step_sets, wanted)
