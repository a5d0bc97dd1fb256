"""The levels of Toom-Cook, on polynomials over GF(2) in memory. Their X is x^8: a shift by a byte.

So a value is only a few bytes longer than a part. A level handles all the polynomials that the one
above it made, each in a *slot* of whole words. No level divides by its denominator: they leave
that to one `ExactDivision` of the whole product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...algebra import gf2x
from ...algebra.integers import ceil_div, round_up
from ...algebra.toom_cook import toom_cook
from ...ir import V128, Builder, Kernel, Type
from .sums import ShiftedBytes, store_sum


@dataclass(frozen=True)
class ToomLevel:
    """It cuts each of `count` factors of `size` bytes into `parts` parts of `part_size` bytes."""

    word: Type
    count: int
    size: int
    parts: int
    part_size: int

    @property
    def points(self) -> int:
        return 2 * self.parts - 1

    def factor_slot(self, size: int) -> int:
        return round_up(size, max(self.word.size, V128.size))

    def product_slot(self, size: int) -> int:
        """The slot of a product ends with at least a word of zeros."""
        return round_up(size, max(self.word.size, 2 * V128.size)) + self.word.size

    @cached_property
    def value_terms(self) -> list[list[ShiftedBytes]]:
        """Each point's value is the sum of its list of shifted parts."""
        starts = range(0, self.size, self.part_size)
        return [
            [
                ShiftedBytes(start, min(self.part_size, self.size - start), shift)
                for start, entry in zip(starts, row, strict=False)
                for shift in gf2x.exponents(entry)
            ]
            for row in toom_cook(self.parts).evaluation
        ]

    @property
    def value_size(self) -> int:
        return max(term.shift + term.size for terms in self.value_terms for term in terms)

    @property
    def _lowest_power(self) -> int:
        return min(gf2x.exponents(toom_cook(self.parts).denominator))

    @property
    def scale(self) -> int:
        """The level's products come out multiplied by this: the denominator less its power of X."""
        return toom_cook(self.parts).denominator >> self._lowest_power

    def product_terms(self, inner_size: int) -> list[ShiftedBytes]:
        """A product is the sum of these, if those of its values have `inner_size` bytes."""
        slot = self.product_slot(inner_size)
        return [
            ShiftedBytes(
                point * slot, inner_size, part * self.part_size + shift - self._lowest_power
            )
            for part, row in enumerate(toom_cook(self.parts).interpolation)
            for point, entry in enumerate(row)
            for shift in gf2x.exponents(entry)
        ]

    def evaluation_kernel(self) -> Kernel:
        slot, value_slot = self.factor_slot(self.size), self.factor_slot(self.value_size)
        k = Builder(
            f"toom_values_{self.count}",
            f"the values at {self.points} points of each of {self.count} polynomials over GF(2), "
            f"which are cut into {self.parts} parts of {self.part_size} bytes.",
            layout=f"A polynomial has {self.size} bytes in a slot of {slot}. A value has "
            f"{self.value_size}, and zeros up to {value_slot}.",
        )
        values = k.output("values", self.count * self.points * value_slot)
        factors = k.input("factors", self.count * slot + self.word.size)
        for i in k.loop(self.count):
            for point, terms in enumerate(self.value_terms):
                with k.step(f"point {point}"):
                    to = values + (i * self.points + point) * value_slot
                    store_sum(to, value_slot, factors + i * slot, terms, self.word, False)
        return k.finish()

    def interpolation_kernel(self, size: int, inner_size: int) -> Kernel:
        slot, inner_slot = self.product_slot(size), self.product_slot(inner_size)
        word, terms = self.word, self.product_terms(inner_size)
        k = Builder(
            f"toom_products_{self.count}",
            f"each of {self.count} products from its values at {self.points} points, times "
            f"{gf2x.to_text(self.scale, 'X')} with X = x^8.",
            layout=f"`values` has {word.size} zero bytes, and then slots of {inner_slot} bytes. A "
            f"product has {size} bytes, and zeros up to {slot}.",
        )
        products = k.output("products", self.count * slot)
        values = k.input("values", word.size + self.count * self.points * inner_slot)
        for i in k.loop(self.count):
            to, used = products + i * slot, round_up(size, word.size)
            store_sum(
                to, used, values + word.size + i * self.points * inner_slot, terms, word, True
            )
            k.clear(to + used, slot - used, word)
        return k.finish()


def plan_levels(word: Type, size: int, splits: Sequence[int]) -> list[ToomLevel]:
    """Returns a level for each number of parts. Parts are aligned where that costs nothing."""

    def tight(size: int, splits: Sequence[int]) -> int:
        for parts in splits:
            size = ToomLevel(word, 1, size, parts, ceil_div(size, parts)).value_size
        return ceil_div(size, V128.size)

    levels, count, shortest = [], 1, tight(size, splits)
    for depth, parts in enumerate(splits, 1):
        part_sizes = (round_up(ceil_div(size, parts), unit) for unit in (word.size, 1))
        options = (ToomLevel(word, count, size, parts, part_size) for part_size in part_sizes)
        level = next(one for one in options if tight(one.value_size, splits[depth:]) <= shortest)
        levels.append(level)
        count, size = count * level.points, level.value_size
    return levels


@dataclass(frozen=True)
class ExactDivision:
    """It divides `size` bytes by a polynomial D(X) with D(0) = 1, from the lowest word up.

    1 / D(X) = D(X) / D(X^2). So some passes multiply, until the divisor only shifts by whole words.
    Then each word of the quotient is that of the dividend plus some earlier words of the quotient.
    """

    word: Type
    size: int
    divisor: int

    def passes(self) -> Iterator[tuple[int, int]]:
        """Yields each pass's factor and divisor. Factors are merged where that saves accesses."""
        factor, divisor = 1, self.divisor
        while any(e % self.word.size for e in gf2x.exponents(divisor)):
            merged = gf2x.mul(factor, divisor)
            if merged.bit_count() > factor.bit_count() + divisor.bit_count() + 1:
                yield factor, 1
                merged = divisor
            factor, divisor = merged, gf2x.square(divisor)
        if divisor != 1:
            yield factor, divisor

    @property
    def reach(self) -> int:
        """A pass reads this many bytes before the dividend, which must be zero."""
        return max((gf2x.degree(factor) for factor, _ in self.passes()), default=0)

    def kernels(self) -> Iterator[Kernel]:
        word, size = self.word, round_up(self.size, self.word.size)
        for number, (factor, divisor) in enumerate(self.passes(), 1):
            texts = [gf2x.to_text(polynomial, "X") for polynomial in (factor, divisor)]
            k = Builder(
                f"toom_division_{number}",
                f"r = a ({texts[0]}) / ({texts[1]}) mod X^{size}, with X = x^8.",
                layout=f"a follows {self.reach} zero bytes.",
            )
            r, a = k.output("r", size), k.input("a", self.reach + size) + self.reach
            earlier = k.variables(*[k.const(word, 0)] * (gf2x.degree(divisor) // word.size))
            for at in k.loop(size, earlier, word.size):
                terms = [(a + at + -e).load(word) for e in gf2x.exponents(factor)]
                terms += [earlier.values[e // word.size - 1] for e in gf2x.exponents(divisor) if e]
                (r + at).store(total := k.xor_all(terms))
                earlier.values = [total, *earlier.values][:-1]
            yield k.finish()
