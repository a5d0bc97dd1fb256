"""Splits a product of distinct linear factors until formulas can solve each part.

A *splitter* is a polynomial that vanishes on about half of the roots, so its gcd with a factor
parts that factor in two. For b and c that change with each attempt, it is:

| Method | Characteristic 2 | Odd characteristic q |
|---|---|---|
| `traces` | each trace of b X + c to a small subfield | Tr(b X + c)^((q - 1) / 2) - 1 |
| `cantor-zassenhaus` | | (b X + c)^((q^n - 1) / 2) - 1 |

The factors that are still to be solved lie back to back in the member `factors`, each as its
coefficients after the leading 1, highest first. `degrees[end]` has the degree of the one that ends
at `end`. The last is the one at hand.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from ...ir import W64, Array, Index, Kernel, Workspace
from . import vectors
from .common import builder
from .gcd import PolynomialGcd
from .plans import FrobeniusPlan
from .problem import SOLVED_DEGREE
from .routines import Routine, Scope
from .space import SizedWorkspace

SPLITTING_LEAK = "splitting more than three roots shows how they part"

_DEGREE_BYTES = 2
_MOST_ATTEMPTS = 2**31 - 1  # each succeeds about half of the time


def _set_degree(work: Workspace, end: Index, degree: Index) -> None:
    work["degrees", end].store(degree.data(), _DEGREE_BYTES)


def splitter_routines(plan: FrobeniusPlan, method: str) -> tuple[Routine, Routine]:
    """Returns the two routines that make the splitters: from `sum`, and then in place."""
    ring, q, first = plan.ring, plan.q, plan.trace_names[0]
    if method == "traces":
        start, exponent = plan.make_levels(SOLVED_DEGREE + 1) + plan.traces, q // 2
    else:
        start, exponent = ring.routine(ring.copy, first, "sum"), q**plan.n // 2
    return start, Routine() if q == 2 else ring.routine(ring.power("half", exponent), first)


class FactorSplitting:
    """With `reuses_traces`, the first attempt takes the traces of X that counting has left."""

    def __init__(
        self, plan: FrobeniusPlan, gcd: PolynomialGcd, method: str, reuses_traces: bool
    ) -> None:
        self.plan, self.ring, self.field, self.gcd = plan, plan.ring, plan.ring.field, gcd
        self.method, self.reuses_traces = method, reuses_traces
        self.degrees = Array(_DEGREE_BYTES, self.ring.degree + 1)

    @cached_property
    def _separate(self) -> Kernel:
        k, ring = self.ring.kernel(
            "separate",
            "returns the degree of the gcd of a factor and a splitter of that length",
            result="If that gcd is a proper part, the factor becomes the other part and then it.",
        )
        field, size, wide = self.field, self.field.size, ring["wide"]
        gcd, factor = k.workspace("gcd", self.gcd.layout), k.inout("factor", None)
        splitter, length, degree = k.input("splitter", None), k.count("length"), k.count("degree")
        self.ring.copy(ring, wide, splitter, length)
        self.ring.divide(ring, factor, length, degree)
        found = k.call_value(self.gcd.find, gcd.start, factor, wide, degree)
        common = k.declassify(found, SPLITTING_LEAK)
        with k.when(common.differs(0) & common.differs(degree)):
            vectors.reverse(field, wide, factor, degree)
            vectors.move(field, wide + degree * size, ring["one"])
            part = factor + (degree - common) * size
            vectors.copy(field, part, self.gcd.make_monic(gcd, common), common)
            self.ring.divide(ring, part, degree + 1, common)
            vectors.reverse(field, factor, wide + common * size, degree - common)
        return k.finish(common)

    def _splitters(self, callers: SizedWorkspace) -> Kernel:
        """Its last argument is the degree of the whole polynomial, unless that is a constant."""
        computes = "makes the splitters of the factor at `start`, and returns their length"
        k, field, arithmetic = builder(self.field, "splitters", computes), self.field, self.ring
        is_fixed = not callers.degree.terms
        space = k.inout("work", callers.layout.size if is_fixed else None)
        start, degree, attempt = k.count("start"), k.count("degree"), k.count("attempt")
        whole = k.index(arithmetic.degree) if is_fixed else k.count("whole")
        work = replace(callers, start=space, degree=whole)
        ring, factor = work.part("ring"), work["factors", start]
        first, scope = work[self.plan.trace_names[0]], Scope(work, degree)
        from_sum, in_place = splitter_routines(self.plan, self.method)
        is_fresh = (attempt if self.reuses_traces else k.index(1)).differs(0)

        def start_ring() -> None:
            vectors.reverse(field, ring["modulus"], factor, degree)
            arithmetic.start(ring, degree)

        if not arithmetic.is_binary:
            start_ring()
        with k.when(is_fresh):
            if arithmetic.is_binary:
                start_ring()
            vectors.copy_blocks(field, work["sum"], None, degree)
            for i in range(2):
                k.call(vectors.sample(field), work["sum", i], 2 * attempt + i)
            from_sum.emit(scope)
        if arithmetic.is_binary:
            return k.finish(is_fresh.select(degree, whole))
        with k.otherwise():
            arithmetic.copy(ring, ring["wide"], first, whole)
            arithmetic.divide(ring, factor, whole, degree)
            arithmetic.copy(ring, first, ring["wide"], degree)
        in_place.emit(scope)
        k.call(field.operations.sub, first, first, ring["one"])
        return k.finish(degree)

    def _attempt(self, work: SizedWorkspace, end: Index, degree: Index, attempt: Index) -> None:
        """Tries to part the last factor.

        A trace vanishes wherever the next one does, so each goes on with the last one's roots.
        """
        k, names = end.builder, self.plan.trace_names
        arguments = end - degree, degree, attempt, *([work.degree] if work.degree.terms else [])
        length = k.call_index(self._splitters(work), work.start, *arguments)
        part = k.variables(degree)
        for name in names if self.ring.is_binary else names[:1]:
            with k.when(part.index() > SOLVED_DEGREE, part):
                whole = part.index()
                places = work["ring"], work["gcd"], work["factors", end - whole], work[name]
                common = k.call_index(self._separate, *places, length, whole)
                with k.when(common.differs(0) & common.differs(whole)):
                    _set_degree(work, end - common, whole - common)
                    _set_degree(work, end, common)
                part[0] = common

    def split(
        self, work: SizedWorkspace, count: Index, solve: Callable[[Index, Index], None]
    ) -> None:
        """Splits the one factor in `factors`. It calls solve(start, degree) on each small part."""
        k = count.builder
        _set_degree(work, count, count)
        left = k.variables(count)
        for attempt in k.loop_while(lambda: left.index().differs(0), _MOST_ATTEMPTS, left):
            end = left.index()
            degree = k.declassify(work["degrees", end].load(W64, _DEGREE_BYTES), SPLITTING_LEAK)
            with k.when(degree <= SOLVED_DEGREE, left):
                solve(end - degree, degree)
                left[0] = end - degree
            with k.otherwise():
                self._attempt(work, end, degree, attempt)
