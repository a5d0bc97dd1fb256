"""The ways to reach X^(q^n) modulo F, each with its price.

A *level* has tables for the power q^m, made from h = X^(q^m): with each coefficient of a raised to
that power, a^(q^m) is a(h). Any other power repeats the level below it, or the plain q-th power.
The *step* m is 2^k for Maximov's Gamma_k, but a level on its own may have one that suits n better.

a(h) is the sum over r < s of h^r A_r(h^s), where A_r has every s-th coefficient of a. The powers of
h^s are the rows of a matrix, and the sum is by Horner's rule. So one routine has three names:

| Method | s |
|---|---|
| matrix | 1: the rows are the reduction matrix M_k |
| split | 2, 4, 8, ...: even and odd coefficients apart, once or more |
| horner | the degree or more: no rows are left |
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from ...algebra.integers import ceil_div
from .prices import Prices
from .sparse import SparseModulus

MOST_WORK_BYTES = 256 << 20
_MOST_STRIDE = 256  # of method A, which passes through every power of X on its way
_MOST_PARTS = 24  # that a step of any length cuts n into; for more, powers of 2 are close enough


def subfield_degree(n: int) -> int:
    """Of the largest field that traces are taken to. They are 0 too rarely in any larger one."""
    return min(n & -n, 4)


@dataclass(frozen=True)
class Ring:
    """The arithmetic modulo F. `sparse` is the modulus, if that is the reduction."""

    prices: Prices
    reduction: str
    product: str
    sparse: SparseModulus | None

    @property
    def table_rows(self) -> int:
        """The powers of X from the degree up that a square or a product can have."""
        degree = self.prices.degree
        return degree // 2 if self.prices.field.characteristic == 2 else degree - 1

    @property
    def setup(self) -> float:
        prices = self.prices
        if self.reduction != "table":
            return 0
        return prices.degree * prices.times_x + prices.matrix(self.product, self.table_rows)

    @cached_property
    def _remainder(self) -> float:
        if self.reduction == "table":
            return self.prices.product(self.product, self.table_rows)
        return self.prices.dots(2 * self.prices.degree, self.prices.degree**2)

    @cached_property
    def square(self) -> float:
        prices, degree = self.prices, self.prices.degree
        if self.sparse:
            return prices.sparse_square(self.sparse)
        if prices.field.characteristic == 2:
            return prices.squares + self._remainder
        return prices.dots(3 * degree, degree**2 / 2) + self._remainder

    def power(self, exponent: int, of_x: bool = False) -> float:
        prices, degree = self.prices, self.prices.degree
        general = prices.dots(2 * degree, degree**2) + self._remainder
        multiply = prices.times_x if of_x else general
        return (exponent.bit_length() - 1) * self.square + (exponent.bit_count() - 1) * multiply

    @cached_property
    def frobenius(self) -> float:
        return self.power(self.prices.field.characteristic)

    @cached_property
    def times_fixed(self) -> float:
        return self.prices.product(self.product, self.prices.degree)

    @cached_property
    def multiplier(self) -> float:
        return self.prices.multiplier(self.product)

    @property
    def squares_rows(self) -> bool:
        """Whether an even row of powers is best made as the square of an earlier one."""
        return self.square < self.times_fixed


@dataclass(frozen=True)
class Level:
    step: int
    method: str  # of making its rows: a, b or c
    tables: float
    each: float  # cycles of one use


@dataclass(frozen=True)
class Plan:
    """`keys` is what [tuning] calls it."""

    ring: Ring
    keys: Mapping[str, str]
    ways: int
    levels: tuple[Level, ...]

    @property
    def rows(self) -> int:
        """The powers of h^ways that a level keeps. The first, 1, needs no row."""
        return (self.ring.prices.degree - 1) // self.ways

    def frobenius(self, times: int, levels: int | None = None) -> float:
        """PowerOnly, with the first `levels` levels."""
        cycles = 0.0
        for level in reversed(self.levels[:levels]):
            count, times = divmod(times, level.step)
            cycles += count * level.each
        return cycles + times * self.ring.frobenius

    def _from_x(self, times: int) -> float:
        """X^(q^times) by powering. It is a monomial at first."""
        prices, q = self.ring.prices, self.ring.prices.field.characteristic
        free = sum(q**i < prices.degree for i in range(1, min(times, 10) + 1))
        if free == 0 and times:
            return self.ring.power(q, of_x=True) + (times - 1) * self.ring.frobenius
        return (times - free) * self.ring.frobenius

    @cached_property
    def ladder(self) -> float:
        """Making every level."""
        if not self.levels:
            return 0
        cycles = self._from_x(self.levels[0].step) + sum(level.tables for level in self.levels)
        for i, (low, high) in enumerate(zip(self.levels, self.levels[1:], strict=False)):
            cycles += self.frobenius(high.step - low.step, i + 1)
        return cycles

    @cached_property
    def power_only(self) -> float:
        """X^(q^n), given the ladder. The way to the first level passes the low bits of n."""
        n = self.ring.prices.field.degree
        if not self.levels:
            return self._from_x(n)
        step = self.levels[0].step
        return self.frobenius(n - (n % step or step))

    @cached_property
    def trace(self) -> float:
        """PartialTrace of any polynomial, given the ladder."""
        prices, steps = self.ring.prices, self.trace_steps
        n, each = prices.field.degree, [self.frobenius(step) + prices.addition for step in steps]
        cycles = (n // steps[-1] - (n % steps[-1] == 0)) * each[-1]
        for step, longer, use in zip(steps, steps[1:], each, strict=False):
            cycles += (longer // step - 1 + n % longer // step * bool(n % step)) * use
        return cycles + self.frobenius(steps[0] - 1)

    @property
    def trace_steps(self) -> list[int]:
        """Each divides the next. A trace is summed in blocks of these lengths."""
        first = subfield_degree(self.ring.prices.field.degree)
        return [first, *(level.step for level in self.levels if level.step > first)]

    @property
    def cycles(self) -> float:
        return self.ring.setup + self.ladder + self.power_only

    def regions(self) -> dict[str, int]:
        """The bytes of each matrix in the work space."""
        ring, degree = self.ring, self.ring.prices.degree
        matrices = ring.prices.matrices[ring.product]
        sizes = {}
        if ring.reduction == "table":
            sizes["table"] = matrices.size(ring.table_rows, degree)
        if ring.sparse:
            sizes |= {"terms": ring.sparse.terms_size, "slots": ring.sparse.slots_size}
        for level in self.levels:
            if self.rows:
                sizes[f"powers_{level.step}"] = matrices.size(self.rows, degree)
            if self.ways > 1:
                sizes[f"times_h_{level.step}"] = matrices.size(degree, degree)
        if self.ways == 1 and any(level.method == "c" for level in self.levels):
            sizes["times_h"] = matrices.size(degree, degree)
        return sizes


def _row_prices(ring: Ring, ways: int, step: int, below: Level | None) -> dict[str, float]:
    """The rows of a level, by each method that is possible."""
    prices, q = ring.prices, ring.prices.field.characteristic
    rows = (prices.degree - 1) // ways
    even = min(ring.square, ring.times_fixed)
    by_c = ring.multiplier + rows // 2 * even + (rows - 1) // 2 * ring.times_fixed
    found = {"c": by_c if rows else 0}
    if ways == 1 and below:
        found["b"] = rows * (step // below.step - 1) * below.each
    if ways == 1 and step <= 8 and q**step <= _MOST_STRIDE:
        found["a"] = rows * q**step * prices.times_x
    return found


def _levels(ring: Ring, ways: int, steps: tuple[int, ...], wanted: str) -> tuple[Level, ...] | None:
    prices = ring.prices
    rows = (prices.degree - 1) // ways
    stored = prices.matrix(ring.product, rows) + (ways.bit_length() - 1) * ring.square
    each = min(ways, prices.degree) * prices.product(ring.product, rows) if rows else 0
    if ways > 1:
        stored = stored * bool(rows) + ring.multiplier
        each += (min(ways, prices.degree) - 1) * ring.times_fixed
    levels: list[Level] = []
    for step in steps:
        methods = _row_prices(ring, ways, step, levels[-1] if levels else None)
        method = wanted if wanted in methods else min(methods, key=methods.__getitem__)
        use = each + prices.conjugates(step).cycles
        levels.append(Level(step, method, methods[method] + stored, use))
    possible = wanted == "switch" or any(level.method == wanted for level in levels)
    return tuple(levels) if possible else None


def _ladders(q: int, n: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The steps of sets of levels. A square is cheaper than any table for it."""
    every = tuple(1 << k for k in range(q == 2, n.bit_length()))
    ranges = [every[i:j] for i, j in combinations(range(len(every) + 1), 2)]
    unit = subfield_degree(n)
    fitted = [(ceil_div(n, parts * unit) * unit,) for parts in range(2, min(n, _MOST_PARTS))]
    for steps in dict.fromkeys([*ranges, *combinations(every, 2), *fitted]):
        yield "best", steps
    for skipped, name in enumerate(("all", "all-but-1", "all-but-2")):
        if len(every) > skipped:
            yield name, every[: len(every) - skipped]


def plans(prices: Prices, sparse: Mapping[str, SparseModulus]) -> Iterator[Plan]:
    """All that fit the work space. `sparse` has the modulus for each product, if it can be."""
    degree, field = prices.degree, prices.field
    shapes = [("matrix", 1, wanted) for wanted in ("switch", "a", "b", "c")]
    shapes += [("split", 1 << i, "switch") for i in range(1, max(2, (degree - 1).bit_length()))]
    shapes += [("horner", max(2, degree), "switch")]
    for reduction in ("table", "division", *(["sparse"] if sparse else [])):
        for product in prices.matrices:
            ring = Ring(
                prices, reduction, product, sparse[product] if reduction == "sparse" else None
            )
            options: list[tuple[str, str, str, int, tuple[Level, ...] | None]]
            options = [("powering", "switch", "best", 1, ())]
            options += [
                (gamma, wanted, name, ways, _levels(ring, ways, steps, wanted))
                for name, steps in _ladders(field.characteristic, field.degree)
                for gamma, ways, wanted in shapes * (degree > 1)
            ]
            for gamma, wanted, name, ways, levels in options:
                keys = {
                    "roots_gamma": gamma,
                    "roots_levels": name,
                    "roots_matrices": wanted,
                    "roots_reduction": reduction,
                    "roots_product": product,
                }
                if levels is not None:
                    plan = Plan(ring, keys, ways, levels)
                    needs_none = reduction != "table" and not levels
                    if needs_none or sum(plan.regions().values()) <= MOST_WORK_BYTES:
                        yield plan
