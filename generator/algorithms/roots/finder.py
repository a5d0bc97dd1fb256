"""Chooses the methods for a problem, and builds the kernels that a family calls.

The distinct roots of F in GF(q^n) are those of gcd(F, X^(q^n) - X).
"""

from collections.abc import Iterator
from functools import cache, cached_property

from ...choice import Chooser
from ...fields import Operations
from ...fields.memory import offset_table
from ...ir import W64, Array, Builder, Index, Kernel, Layout, Pointer, Value, Workspace
from ...ir.layout import ALIGNMENT
from ...passes.cost import estimate
from . import vectors
from .common import builder, is_large
from .conjugates import Conjugates
from .gcd import PolynomialGcd
from .large_matrices import LargeRingMatrices
from .matrices import RingMatrices
from .ordering import sort, sort_few
from .plans import FrobeniusPlan, candidates
from .problem import SOLVED_DEGREE, TUNING, Problem
from .ring import QuotientRing
from .routines import Routine, Routines, Scope
from .solvers import Solvers
from .space import SizedWorkspace, by_degree
from .sparse import SparseModulus
from .splitting import FactorSplitting, splitter_routines
from .term_pairs import least_pairs

_UNSOLVED = 0.019  # the share of random polynomials with more than three roots


class RootFinder:
    """Offers the kernels `count`, and then `split` or `few`, on a work space of type `layout`.

    A problem of any degree also has `count_of_degree`, and `space` for the size of its work space.
    """

    def __init__(self, operations: Operations, chooser: Chooser, problem: Problem) -> None:
        self.field, self.problem, self.degree = operations.field, problem, problem.degree
        field = self.field
        self._most_roots = min(self.degree, field.algebra.order, problem.most_roots or self.degree)
        self.plan = plan = self._choose_plan(chooser)
        self.ring = plan.ring
        gcds = {word: PolynomialGcd(field, self.degree, word) for word in TUNING["roots_gcd"]}
        self._gcd_cycles = {
            word: estimate(gcd.steps, field.target, {"degree": self.degree}).latency
            for word, gcd in gcds.items()
        }
        self._gcd = gcds[chooser.choose("roots_gcd", self._gcd_cycles)]
        split, spared = "", 0.0
        if self._most_roots > SOLVED_DEGREE:
            words = ["traces"] if field.characteristic == 2 else TUNING["roots_split"]
            costs = {w: sum(part.cycles for part in splitter_routines(plan, w)) for w in words}
            split = chooser.choose("roots_split", costs)
            # Traces cost more to reach, but spare a polynomial with many roots its first ones.
            smallest = ((SOLVED_DEGREE + 1) / self.degree) ** 2
            spared = _UNSOLVED * smallest * splitter_routines(plan, "traces")[0].cycles
        costs = {word: self._difference(word, self.degree).cycles for word in TUNING["roots_power"]}
        self._power = chooser.choose("roots_power", costs | {"traces": costs["traces"] - spared})
        reuses_traces = split == self._power == "traces"
        self._splitting = FactorSplitting(plan, self._gcd, split, reuses_traces) if split else None
        self._solvers = Solvers(field, self.degree)
        self._layout_for = cache(self._new_layout)

    def _choose_plan(self, chooser: Chooser) -> FrobeniusPlan:
        field, problem, routines = self.field, self.problem, Routines(self.field, self.degree)
        kind = LargeRingMatrices if is_large(field) else RingMatrices
        matrices = {word: kind(field, word) for word in TUNING["roots_product"]}
        has_factors = self._most_roots > SOLVED_DEGREE or problem.any_degree
        rings = [
            QuotientRing(routines, each, reduction, None, has_factors)
            for reduction in ("table", "division")
            for each in matrices.values()
        ]
        if field.characteristic == 2 and self.degree > 2:
            for word, each in matrices.items():
                least = least_pairs(field) if word == "paired" else None
                sparse = SparseModulus(field, problem, least)
                rings.append(QuotientRing(routines, each, "sparse", sparse, has_factors))
        return chooser.best(list(candidates(rings, Conjugates(field, self.degree))))

    def _difference(self, method: str, least_degree: int) -> Routine:
        """Returns the routine that sets `power` to X^(q^n) - X, once the levels are made."""
        plan, ring = self.plan, self.ring
        if method == "power-only":
            subtracted = "term"
            routine = plan.last_power(least_degree) + ring.routine(ring.monomial, subtracted, 1)
        else:  # it is T^q - T, for the trace T of X
            subtracted = plan.trace_names[0]
            routine = ring.routine(ring.monomial, "sum", 1) + plan.traces
            routine += ring.routine(ring.copy, "power", subtracted) + plan.frobenius("power", 1)
        return routine + ring.routine(ring.sub, "power", "power", subtracted)

    @cached_property
    def _formulas(self) -> dict[int, Kernel]:
        """The solvers, by the most roots that each finds."""
        counts = range(1, min(self._most_roots, SOLVED_DEGREE) + 1)
        most = self.problem.most_roots
        return {count: self._solvers.up_to(count) for count in ([most] if most else counts)}

    def _new_layout(self, degree: int) -> Layout:
        """`count` clears what lies before the gcd, the ring's first members, and `rows`."""
        names = ["power", "term"]
        if self._power == "traces" or self._splitting:
            names += ["sum", "block", *self.plan.trace_names]
        members: dict[str, Array | Layout] = {**self.plan.vectors()}
        members |= dict.fromkeys(names, self.ring.vector)
        members["gcd"] = self._gcd.layout
        if self._splitting:
            members |= {"factors": self.ring.vector, "degrees": self._splitting.degrees}
        _ = self._formulas  # building them tells how much space they use
        members |= {"temporaries": Array(1, self._solvers.space), "offset": Array(self.field.size)}
        return Layout(**members, ring=self.ring.layout_for(degree), **self.plan.matrices(degree))

    @property
    def layout(self) -> Layout:
        return self._layout_for(self.degree)

    def _sized(self, start: Pointer, degree: Index) -> SizedWorkspace:
        return SizedWorkspace(start, self.layout, self._layout_for, degree, self.degree)

    @cached_property
    def space(self) -> Kernel:
        """The kernel (degree) that gives the bytes of work space for a call of that degree."""
        k = builder(self.field, "space", "the bytes of work space for this degree")
        degree = k.count("degree")
        return k.finish(by_degree("sizes", degree, self.degree, lambda d: self._layout_for(d).size))

    def _clear(self, work: Workspace, degree: Index) -> None:
        k, word, plan = degree.builder, self.field.target.widest, self.plan
        k.clear(work.start, self.layout.offset("gcd"), word)
        k.clear(work["ring"], self.ring.layout.offset("one"), word)
        if plan.steps:
            rows, word = work["rows"], self.field.target.at_most(8 * ALIGNMENT)
            size = by_degree("rows", degree, self.degree, lambda d: plan.matrices(d)["rows"].size)
            for at in k.loop(size, stride=word.size):
                (rows + at).store(k.const(word, 0))

    def _make_monic(self, ring: Workspace, f: Pointer, degree: Index) -> Value:
        """Makes the modulus from any f, and returns the result of `lift`."""
        k, field, modulus = degree.builder, self.field, ring["modulus"]
        lifted = k.call_value(vectors.lift(field, self.degree), modulus, f, degree)
        k.call(field.operations.inv, ring["term"], ring["modulus", degree])
        k.call(vectors.scale(field), modulus, modulus, ring["term"], degree + 1)
        return lifted

    def _read_support(self, k: Builder, ring: Workspace, f: Pointer) -> None:
        places = [exponent * self.field.size for exponent in self.problem.exponents]
        doc = "Where the coefficients of the support are."
        for i in k.loop(len(places)):
            at = (offset_table(k, "roots_support", places, doc) + 4 * i).load_index(4)
            vectors.move(self.field, ring["modulus"] + at, f + at)
        vectors.move(self.field, ring["modulus", self.degree], ring["one"])

    def _exponentiate(self, least_degree: int) -> Routine:
        ring, levels = self.ring, self.plan.make_levels(least_degree)
        return ring.routine(ring.start) + levels + self._difference(self._power, least_degree)

    @cached_property
    def count(self) -> Kernel:
        """The kernel (work, f) that counts the distinct roots, in constant time.

        Its result is secret. Without a support, the zero polynomial gives -1.
        """
        return self._counting(is_full=True)

    @cached_property
    def count_of_degree(self) -> Kernel:
        """The kernel (work, f, degree) that does the same for any degree below the problem's."""
        return self._counting(is_full=False)

    def _counting(self, is_full: bool) -> Kernel:
        field, sparse = self.field, self.ring.sparse if is_full else None
        is_monic = self.problem.support is not None
        shape = "It is monic, and only its support is read." if is_monic else "If it is 0, -1."
        length = self.degree + 1 if is_full else "degree + 1"
        k = builder(
            field,
            "count" if is_full else "count_of_degree",
            "the number of distinct roots of f",
            layout=f"f has {length} coefficients, lowest first. {shape}",
            method="The degree of gcd(f, X^(q^n) - X), which stays in the work space.",
        )
        start = k.inout("work", self.layout.size if is_full else None)
        f = k.input("f", (self.degree + 1) * field.size if is_full else None)
        degree = k.index(self.degree) if is_full else k.count("degree")
        work, lifted = self._sized(start, degree), k.const(W64, 0)
        ring, count = work.part("ring"), k.variables(lifted)
        self._clear(work, degree)
        k.call(field.operations.from_uint, ring["one"], 1)
        with k.step("the modulus F"):
            if is_monic:
                self._read_support(k, ring, f)
            else:
                lifted = self._make_monic(ring, f, degree)
            if sparse and sparse.translates:
                k.call(sparse.translate, ring["modulus"], work["offset"])
            if sparse:
                k.call(sparse.prepare, ring["terms"], ring["modulus"])
        with k.when(degree.differs(0), count, likelihood=1):
            with k.step("X^(q^n) - X modulo F"):
                self._exponentiate(self.degree if is_full else 1).emit(Scope(work, degree))
            with k.step("the gcd"):
                places = work["gcd"], ring["descending"], work["power"]
                count[0] = k.call_value(self._gcd.find, *places, degree)
        # A root 0 that came from lifting is a last coefficient 0 of the gcd, which is left off.
        return k.finish((count.values[0] - (lifted & 1)) | -(lifted >> 1))

    def _translate_back(self, work: Workspace, roots: Pointer, count: Index) -> None:
        k, size = count.builder, self.field.size
        if self.ring.sparse and self.ring.sparse.translates:
            for at in k.loop(count * size, stride=size):
                k.call(self.field.operations.add, roots + at, roots + at, work["offset"])

    @cached_property
    def few(self) -> Kernel:
        """The kernel (roots, work, count) for a problem with `most_roots`, in constant time.

        The count is secret, and at most `most_roots`. That many elements are written: the roots
        that were just counted, rising by their encodings, and then zeros.
        """
        most = self.problem.most_roots
        if not most:
            raise ValueError("`few` needs a problem with most_roots")
        computes = f"the `count` roots that were just counted, rising, and zeros up to {most}"
        k = builder(self.field, "few", computes)
        roots, work = k.output("roots", most * self.field.size), k.workspace("work", self.layout)
        count, factor = k.word("count"), self._gcd.make_monic(work.part("gcd"), k.index(most))
        k.call(self._formulas[most], roots, factor, work["temporaries"], count)
        self._translate_back(work, roots, k.index(most))
        sort_few(self.field, roots, count, most)
        return k.finish()

    @cached_property
    def split(self) -> Kernel:
        """The kernel (roots, work, count) for a problem without `most_roots`, and a public count.

        It writes the roots that were just counted, rising by their encodings. Up to three, its
        time depends on the count alone. A problem of any degree adds that as a last argument.
        """
        if self.problem.most_roots:
            raise ValueError("`split` needs a problem without most_roots")
        field, size = self.field, self.field.size
        k = builder(field, "split", "the `count` roots that were just counted, rising")
        roots = k.output("roots", None)
        start = k.inout("work", None if self.problem.any_degree else self.layout.size)
        count = k.count("count")
        whole = k.count("degree") if self.problem.any_degree else k.index(self.degree)
        work = self._sized(start, whole)

        def solve(start: Index, degree: Index) -> None:
            places = roots + start * size, factors + start * size, work["temporaries"]
            for most, formula in self._formulas.items():
                with k.when(degree.equals(most)):
                    k.call(formula, *places, most)

        with k.when(count.differs(0)):
            factors = self._gcd.make_monic(work.part("gcd"), count)
            if self._splitting:
                vectors.copy_blocks(field, work["factors"], factors, count)
                factors = work["factors"]
                self._splitting.split(work, count, solve)
            else:
                solve(k.index(0), count)
            with k.when(whole.equals(self.degree)):
                self._translate_back(work, roots, count)
            sort(field, roots, count)
        return k.finish()

    @property
    def cycles(self) -> float:
        """The model's price of `count`."""
        return self._exponentiate(self.degree).cycles + self._gcd_cycles[self._gcd.method]

    @property
    def notes(self) -> list[str]:
        """The chosen plan with its prices, for `explain`."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        plan, ring, ways = self.plan, self.ring, self.plan.composition.ways
        yield (
            f"Roots of degree {self.degree}: {self.cycles:.0f} cycles to count them, in "
            f"{self.layout.size} bytes of work space."
        )
        yield (
            f"  Reduction by {ring.reduction}: {ring.routine(ring.start).cycles:.0f} to set up, "
            f"then {ring.frobenius('power').cycles:.0f} for each power by the characteristic."
        )
        if ring.sparse:
            yield f"  {ring.sparse.description}"
        for step, method, tables in zip(plan.steps, plan.methods, plan.tables, strict=True):
            name = (
                f"Gamma_{step.bit_length() - 1}" if step.bit_count() == 1 else f"The power q^{step}"
            )
            how = f"its matrix, made by method {method.upper()}"
            if ways > 1:
                how = f"composition, {min(ways, self.degree)} ways"
            each = plan.levels.use(step, "power").cycles
            yield f"  {name} by {how}: {tables.cycles:.0f} to set up, {each:.0f} for each use."
        difference = self._difference(self._power, self.degree)
        yield (
            f"  Reaching and setting up all levels: {plan.make_levels(self.degree).cycles:.0f}. "
            f"X^(q^{plan.n}) by {self._power}: {difference.cycles:.0f}. "
            f"The gcd: {self._gcd_cycles[self._gcd.method]:.0f}."
        )
