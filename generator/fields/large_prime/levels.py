"""The kernels that follow `level_formulas.py` on coefficients in memory, and their prices."""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import groupby
from math import inf

from ...algebra.chains import binary_chain
from ...algebra.levels import TowerBasis
from ...contracts import SubfieldOperation
from ...ir import Builder, Kernel, Pointer
from ...targets import STACK_LIMIT
from ..level_formulas import LevelFormula, Parts, formulas_of, suitable_levels
from ..memory import offset_table
from ..signatures import operation, unary
from .coefficients import PrimeField
from .extension import ExtensionMethod

_INVERTIBLE_PARTS = 3  # up to it, the other conjugates of an element take one formula
_INVERSE_SCRATCH = STACK_LIMIT // 4


def possible_halvings(ring: PrimeField, levels: TowerBasis) -> range:
    return range(min(ring.most_halvings, len(levels.degrees)) + 1)


class LevelKernels:
    """The formulas on coefficients in memory, with Karatsuba's trick at so many highest levels."""

    def __init__(self, ring: PrimeField, levels: TowerBasis, halvings: int) -> None:
        self.ring, self.levels, self.halvings = ring, levels, halvings
        self.formulas = formulas_of(levels)
        self.top, self._sizes = self.formulas.top, self.formulas.sizes
        self._kernel, self._cycles = cache(self._product_kernel), cache(self._product_cycles)

    def product(self, level: int, squares: bool) -> LevelFormula:
        """A square of coefficients costs little less than a product, so it gains from no sums."""
        karatsuba = level > self.top - self.halvings and not (squares and level == 1)
        return self.formulas.product(level, squares, karatsuba)

    # Bounds and prices.

    def weight(self, formula: LevelFormula | None = None) -> int:
        """Karatsuba's terms cancel if its sums are exact, and leave the schoolbook's bound."""
        return self.formulas.weight(self.halvings if self.ring.reduces_factors else 0, formula)

    def _product_cycles(self, level: int, squares: bool) -> float:
        if not level:
            return self.ring.prices.product * (self.ring.square_share if squares else 1)
        call = self.ring.target.cpu.dependent_call_cycles
        return self.cycles(self.product(level, squares)) + call

    def cycles(self, formula: LevelFormula) -> float:
        prices, size, rows = self.ring.prices, self._sizes[formula.level - 1], formula.rows()
        sums = sum(len(t.first) - 1 for t in formula.terms) * size * (1 if formula.squares else 2)
        products = sum(self._cycles(formula.level - 1, formula.is_square(t)) for t in formula.terms)
        terms = sum(1 + 2 * (abs(c) > 2) + (abs(c) == 2) for row in rows for c, _ in row)
        return products + sums * prices.factor_sum + (terms + len(rows)) * prices.wide_sum / 2

    def work_size(self, formula: LevelFormula) -> int:
        ring, level = self.ring, formula.level - 1
        below = self.work_size(self.formulas.product(level, False, False)) if level else 0
        return self._sizes[level] * (len(formula.terms) * ring.wide_size + 2 * ring.size) + below

    # Code.

    def _factor(self, a: Pointer, parts: Parts, count: int, spare: Pointer) -> Pointer:
        first, *others = (a + i * count * self.ring.size for i in parts)
        for other in others:
            self.ring.add_all_factors(spare, first, other, count)
        return spare if others else first

    def _multiply_parts(
        self, formula: LevelFormula, r: Pointer, a: Pointer, b: Pointer, work: Pointer
    ) -> None:
        """Squares if b is the very object a."""
        k, ring, level = r.offset.builder, self.ring, formula.level - 1
        factors = (a,) if a is b else (a, b)
        if level:
            k.call(self._kernel(level, a is b), r, *factors, work)
        elif ring.inline_products or (ring.inlines_few_products and self._sizes[1] == 2):
            ring.multiply_wide(r, a, b, add=False)
        else:
            k.call(ring.square if a is b else ring.product, r, *factors)

    def _evaluate(
        self, formula: LevelFormula, r: Pointer, a: Pointer, b: Pointer, work: Pointer
    ) -> None:
        """Writes the unreduced result to r."""
        k, ring, count = r.offset.builder, self.ring, self._sizes[formula.level - 1]
        wide, sums = ring.wide_size, work + len(formula.terms) * count * ring.wide_size
        with k.step(f"{len(formula.terms)} products in the level below"):
            for i, term in enumerate(formula.terms):
                x = y = self._factor(a, term.first, count, sums)
                if not formula.is_square(term):
                    y = self._factor(b, term.second, count, sums + count * ring.size)
                rest = sums + 2 * count * ring.size
                self._multiply_parts(formula, work + i * count * wide, x, y, rest)
        with k.step("their multiples make up the result"):
            shapes = ([(c, i - at) for c, i in row] for at, row in enumerate(formula.rows()))
            start = 0
            for shape, alike in groupby(shapes):
                size = len(list(alike)) * wide
                for at in k.loop(size, stride=wide):
                    terms = [(c, work + at + (start + i * wide)) for c, i in shape]
                    ring.combine_wide(r + at + start, terms)
                start += size

    def _product_kernel(self, level: int, squares: bool) -> Kernel:
        ring, count, formula = self.ring, self._sizes[level], self.product(level, squares)
        name, what = ("square", "a^2") if squares else ("product", "a * b")
        k = Builder(
            f"level_{name}_{count}",
            f"r = {what} in the subfield of degree {count}, not reduced.",
            layout=ring.layout,
        )
        r, a = k.output("r", count * ring.wide_size), k.input("a", count * ring.size)
        b = a if squares else k.input("b", count * ring.size)
        self._evaluate(formula, r, a, b, k.output("work", self.work_size(formula)))
        return k.finish()

    def scratch_size(self, formulas: Sequence[LevelFormula]) -> int:
        total = self._sizes[formulas[0].level] * self.ring.wide_size
        return total + max(map(self.work_size, formulas))

    def apply(
        self, formula: LevelFormula, r: Pointer, a: Pointer, b: Pointer, space: Pointer
    ) -> None:
        """Writes the reduced result to r, which may be a factor. `space` has `scratch_size`."""
        total = self._sizes[formula.level] * self.ring.wide_size
        self._evaluate(formula, space, a, b, space + total)
        self.ring.reduce_all(r, space, len(formula.rows()))

    def move(self, r: Pointer, a: Pointer, into_levels: bool) -> None:
        """Reorders the coefficients of a flat field, if the tower's basis is its powers of x."""
        k, size, p = r.offset.builder, self.ring.size, self.ring.prime
        exponents = {p**e: e for e in range(self.levels.degree)}
        places = [exponents[element] * size for element in self.levels.basis]
        table = offset_table(k, "level_order", places, "Where each coordinate of the tower lies.")
        for i in k.loop(len(places)):
            flat, own = (table + 4 * i).load_index(4), i * size
            self.ring.span(1).copy(*((r + own, a + flat) if into_levels else (r + flat, a + own)))

    # Inversion.

    def _inverse_formulas(self, level: int) -> list[LevelFormula]:
        return [formula for formula in self.formulas.inverse(level) if formula]

    def inverse_price(self) -> float:
        """Returns the cycles without the inversion in GF(p), or infinity if it is not possible."""
        if max(self.levels.degrees) > _INVERTIBLE_PARTS:
            return inf
        levels = [self._inverse_formulas(level + 1) for level in range(self.top)]
        formulas = [formula for level in levels for formula in level]
        if max(map(self.weight, formulas)) > self.ring.most_terms:
            return inf
        reduction = self.ring.prices.reduction
        return sum(self.cycles(f) + len(f.rows()) * reduction for f in formulas)

    def inverse_scratch_size(self) -> int:
        levels = range(1, self.top + 1)
        spaces = sum(self.scratch_size(self._inverse_formulas(level)) for level in levels)
        return spaces + 3 * self.levels.degree * self.ring.size

    def _start(self, contract: SubfieldOperation, method: str) -> tuple[Builder, Pointer, Pointer]:
        name = f"level_{contract.operation}_{len(contract.basis)}"
        k = Builder(name, contract, layout=self.ring.layout, method=method)
        return k, *unary(k, len(contract.basis) * self.ring.size)

    def _inverse_over(self, below: Kernel, level: int) -> Kernel:
        field, basis = self.formulas.field, self.levels.basis[: self._sizes[level]]
        (cofactor, norm, quotient), size = self.formulas.inverse(level), self.ring.size
        method = "The other conjugates of a, over its norm in the level below."
        k, r, a = self._start(SubfieldOperation("inv", field, basis), method)
        others = a
        if cofactor:
            contract = SubfieldOperation("cofactor", field, basis)
            own, result, source = self._start(contract, "Six products in the level below.")
            space = own.scratch("space", self.scratch_size([cofactor]))
            self.apply(cofactor, result, source, source, space)
            k.call(own.finish(), others := k.scratch("others", len(basis) * size), a)
        space = k.scratch("space", self.scratch_size([norm, quotient]))
        divisor = k.scratch("divisor", self._sizes[level - 1] * size)
        self.apply(norm, divisor, a, others, space)
        k.call(below, divisor, divisor)
        self.apply(quotient, r, others, divisor, space)
        return k.finish()

    def inverse(self, base_inverse: Kernel) -> Kernel:
        """Returns the kernel (r, a) for 1 / a in the tower's basis."""
        return reduce(self._inverse_over, range(1, self.top + 1), base_inverse)


class LevelExtension(ExtensionMethod):
    """Multiplies level by level. A flat field has its coefficients reordered for that."""

    name = "levels"

    def __init__(self, kernels: LevelKernels, basis: TowerBasis | None) -> None:
        super().__init__(kernels.ring, basis)
        self._kernels, ring = kernels, kernels.ring
        self._is_reordered = basis is None and not kernels.levels.is_flat
        self._formulas = [kernels.product(kernels.top, squares) for squares in (False, True)]
        self.scratch_size = (
            kernels.scratch_size(self._formulas) + 2 * self.size * self._is_reordered
        )
        overhead = ring.degree * ring.prices.reduction + self.scratch_size / ring.target.widest.size
        overhead += 3 * ring.degree * ring.prices.factor_sum * self._is_reordered
        self.price = kernels.cycles(self._formulas[0]) + overhead

    @property
    def method(self) -> str:
        kernels = self._kernels
        degrees = ", ".join(map(str, kernels.levels.degrees))
        halved = f", with Karatsuba's trick at {kernels.halvings}" if kernels.halvings else ""
        return (
            f"Level by level, through the degrees {degrees}{halved}. Each coefficient is reduced "
            f"once, from a sum of at most {kernels.weight()} products. {self.ring.method}"
        )

    def _apply(self, formula: LevelFormula, r: Pointer, *factors: Pointer) -> None:
        k, kernels = r.offset.builder, self._kernels
        space = k.scratch("space", kernels.scratch_size([formula]))
        if not self._is_reordered:
            kernels.apply(formula, r, factors[0], factors[-1], space)
            return
        copies = [k.scratch(f"factor_{i}", self.size) for i in range(len(factors))]
        for copy, factor in zip(copies, factors, strict=True):
            kernels.move(copy, factor, into_levels=True)
        kernels.apply(formula, copies[0], copies[0], copies[-1], space)
        kernels.move(r, copies[0], into_levels=False)

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._apply(self._formulas[0], r, a, b)

    def square(self, r: Pointer, a: Pointer) -> None:
        self._apply(self._formulas[1], r, a)


def subfield_inverse(extension: ExtensionMethod, base_inverse: Kernel) -> Kernel | None:
    """Returns the kernel inv(r, a), unless products of conjugates in the whole field are better."""
    ring, levels = extension.ring, suitable_levels(extension.field, extension.basis)
    if not levels:
        return None
    prices, entries = ring.prices, extension.field.inner.degree
    frobenius = ring.degree * (entries * (prices.product + prices.wide_sum) + prices.reduction)
    by_norm = (len(binary_chain(ring.degree - 1)) + 1) * (extension.price + frobenius)
    ways = [LevelKernels(ring, levels, halvings) for halvings in possible_halvings(ring, levels)]
    kernels = min(ways, key=LevelKernels.inverse_price)
    is_cheaper = kernels.inverse_price() < by_norm
    if not is_cheaper or kernels.inverse_scratch_size() > _INVERSE_SCRATCH:
        return None
    method = f"Through the subfields of degrees {', '.join(map(str, kernels.formulas.sizes[:-1]))}."
    k = operation("inv", extension.field, layout=extension.layout, method=method)
    r, a = unary(k, extension.size)
    if extension.basis or levels.is_flat:
        k.call(kernels.inverse(base_inverse), r, a)
    else:
        moved = k.scratch("moved", extension.size)
        kernels.move(moved, a, into_levels=True)
        k.call(kernels.inverse(base_inverse), moved, moved)
        kernels.move(r, moved, into_levels=False)
    return k.finish()
