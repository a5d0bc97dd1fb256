"""GF(p) in 64-bit limbs, always fully reduced.

In an extension, products are summed in two's complement before they are reduced. If the top limb
has bits to spare, those sums and Karatsuba's fit as they are. If not, an unreduced value has one
more word, Montgomery's reduction one more round, and Karatsuba's sums are taken modulo p.
*Compact* limbs are for the primes between: their sums fit, and a reduction ends with an estimate.
"""

from collections.abc import Sequence
from functools import cache, cached_property, reduce

from ...algebra.odd_field import OddField
from ...contracts import DigitLayout
from ...ir import W64, Kernel, Pointer, Table, Value
from ...targets import Target
from ..pricing import price
from ..signatures import unary
from . import words
from .coefficients import CoefficientPrices, PrimeField
from .reduction import UNROLLED_WORDS, Montgomery, PseudoMersenne, WordReduction, can_estimate
from .words import StoredWords, Words

MAX_GROWTH = 2**32
_COMBINED_WORDS = 13  # of a sum that stays in registers
_SQUARE_SHARE = 0.8
_REPEATED_WORDS = 6  # the most whose square about fits the registers
_ROW_WORDS = 8  # of the row that is built to price a product of words


@cache
def _word_product_cycles(target: Target) -> float:
    def add_row(r: Pointer, a: Pointer, b: Pointer) -> None:
        total, factor = StoredWords(r, _ROW_WORDS), r.offset.builder.word("factor")
        total.write(words.multiply_add(target, total, StoredWords(a, _ROW_WORDS), factor))

    return price(target, add_row).throughput / _ROW_WORDS


def can_be_compact(prime: int, terms: int) -> bool:
    """Tells whether sums of so many products, of either sign, need no further word."""
    return can_estimate(prime, ((2 * terms * prime**2) >> (64 * words.length(prime))) + prime)


class Limbs(PrimeField):
    """A coefficient of a product is a sum of at most `growth` times `degree` products."""

    def __init__(
        self, algebra: OddField, target: Target, growth: int, fold: bool, compact: bool = False
    ) -> None:
        super().__init__(algebra, target)
        prime, degree = self.prime, self.degree
        self.count = n = words.length(prime)
        is_full = degree > 1 and (2 * (growth * degree + 1) * prime) >> (64 * n) > 0
        self._crowded = self.reduces_factors = is_full and not compact
        self.most_halvings = degree if self._crowded else 64 * n - prime.bit_length()
        # Sums modulo p do not cancel in Karatsuba's middle term: it grows fourfold at each level.
        self.most_terms = terms = growth * degree * (4 * degree if self._crowded else 1)
        self.offset = terms * prime**2  # a multiple of p above any unreduced value
        self.reduction: WordReduction = (
            PseudoMersenne(prime, target) if fold else Montgomery(prime, target, self._crowded)
        )
        self.size, self.wide_size = 8 * n, 8 * (2 * n + self._crowded)
        self.inline_products, self.inlines_few_products = n == 1, n <= _COMBINED_WORDS // 2
        self.square_share = _SQUARE_SHARE if 2 < n <= UNROLLED_WORDS else 1
        radix = self.reduction.radix.bit_length() - 1
        self.layout = (
            f"A coefficient a is the {n} words of {f'a 2^{radix} mod p' if radix else 'a'}, "
            "lowest first and fully reduced."
        )
        self.digit_layout = DigitLayout(n, 8, self.size, 8, 2**64, self.reduction.radix)
        self.method = f"Schoolbook product of words, then {self.reduction.description}."
        step = _word_product_cycles(target)
        self.prices = CoefficientPrices(
            product=step * (n * n + n)
            + (0 if self.inline_products else target.cpu.forwarding_cycles),
            reduction=step * (self.reduction.products + 3 * n),
            factor_sum=step * n * (1 + self._crowded),
            wide_sum=step * target.cpu.memory_sum_weight * n,
        )

    def _words(self, at: Pointer) -> StoredWords:
        return StoredWords(at, self.count)

    def _wide(self, at: Pointer) -> StoredWords:
        return StoredWords(at, self.wide_size // 8)

    def stored(self, value: int) -> bytes:
        return (value * self.reduction.radix % self.prime).to_bytes(self.size, "little")

    def _enter(self, r: Pointer, number: Words) -> None:
        k, radix = r.offset.builder, self.reduction.radix
        self._words(r).write([*number, *[k.const(W64, 0)] * (self.count - len(number))])
        if radix > 1:
            k.call(self.mul, r, self.table(k, "radix", [radix], "The square of the radix."), r)

    def decode(self, r: Pointer, source: Pointer) -> Value:
        number = self._encoding.load(source)
        bad = self.reduction.is_too_large(number)
        self._enter(r, number)
        return bad

    def encode(self, out: Pointer, a: Pointer) -> None:
        k = out.offset.builder
        if self.reduction.radix > 1:
            plain = k.shared_scratch("plain", self.size)
            one = Table("plain_one", (1).to_bytes(self.size, "little"), "The number 1.")
            k.call(self.mul, plain, a, k.table(one))
            a = plain
        self._encoding.store(out, list(self._words(a)))

    def from_word(self, r: Pointer, word: Value) -> None:
        self._enter(r, [word])

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        total = self.reduction.sum_below_prime(r.offset.builder, self._words(a), self._words(b))
        self._words(r).write(total)

    def _subtract(self, r: Pointer, a: Words, b: Words) -> None:
        k, result = r.offset.builder, self._words(r)
        *difference, negative = words.subtract(k, a, b, self.count + 1)
        result.write(self.reduction.add_prime_if(k, negative, difference))

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._subtract(r, self._words(a), self._words(b))

    def neg(self, r: Pointer, a: Pointer) -> None:
        self._subtract(r, [], self._words(a))

    def difference(self, a: Pointer, b: Pointer) -> Value:
        pairs = zip(self._words(a), self._words(b), strict=True)
        return reduce(Value.__or__, (x ^ y for x, y in pairs))

    def _long_product(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k, n, x = r.offset.builder, self.count, self._words(a)
        self._words(r).write([k.const(W64, 0)] * n)
        for at in k.loop(self.size, stride=8):
            row = self._words(r + at)
            row.write(words.multiply_add(self.target, row, x, (b + at).load(W64)))

    def _product(self, a: Pointer, b: Pointer) -> Words:
        k = a.offset.builder
        with k.step("schoolbook product"):
            if self.count > UNROLLED_WORDS:
                total = k.shared_scratch("product", 2 * self.size)
                self._long_product(total, a, b)
                return StoredWords(total, 2 * self.count)
            if a is b:
                return words.square(self.target, self._words(a))
            return words.multiply(self.target, self._words(a), self._words(b))

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k, how = r.offset.builder, self.reduction
        if a is b and self.count <= UNROLLED_WORDS:
            self._words(r).write(how.square(k, self._words(a)))
        elif isinstance(how, Montgomery) and how.interleaves():
            self._words(r).write(how.product(k, self._words(a), self._words(b)))
        else:
            self._words(r).write(how.reduce(k, self._product(a, b), self.prime**2 - 1))

    @cached_property
    def repeated_sqr(self) -> Kernel | None:
        if self.count > _REPEATED_WORDS:
            return None
        k = self.builder("repeated_sqr", "r = a^(2^count)", method=self.method)
        r, a = unary(k, self.size)
        self._words(r).write(self.reduction.square_repeatedly(k, self._words(a), k.count("count")))
        return k.finish()

    def scale_by_half_word(self, r: Pointer, a: Pointer, value: Value) -> None:
        """Multiplies by a W64 below 2^32, for a prime of at least two words."""
        product = list(words.multiply_add(self.target, [], self._words(a), value))
        self._words(r).write(self.reduction.remainder(value.builder, product))

    def add_factors(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        if self._crowded:
            self.add(r, a, b)
        else:
            k = r.offset.builder
            self._words(r).write(words.add(k, self._words(a), self._words(b), self.count))

    def largest_factor(self, levels: int) -> int:
        """Bounds a coefficient after so many levels of `add_factors`."""
        return (self.prime - 1) << (0 if self._crowded else levels)

    def add_product_to(self, total: StoredWords, a: Pointer, b: Pointer) -> None:
        total.write(words.add(a.offset.builder, self._product(a, b), total, len(total)))

    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        k, total = r.offset.builder, self._wide(r)
        if add:
            self.add_product_to(total, a, b)
            return
        if self.count > UNROLLED_WORDS:
            self._long_product(r, a, b)
        elif a is b:
            total.write(words.square(self.target, self._words(a)))
        else:
            x, y, window = self._words(a), self._words(b), list[Value]()
            for i in range(self.count):
                done, *window = words.multiply_add(self.target, window, x, y[i])
                total[i:].write([done])
            total[self.count :].write(window)
        total[2 * self.count :].write([k.const(W64, 0)] * self._crowded)

    def add_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        k, total = r.offset.builder, self._wide(r)
        for factor, place in terms:
            term: Words = self._wide(place)
            if abs(factor) > 1:
                term = list(words.multiply_add(self.target, [], term, k.const(W64, abs(factor))))
            total.write((words.add if factor > 0 else words.subtract)(k, total, term, len(total)))

    def combine_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        """The terms of the greatest factor are summed first, and multiplied together."""
        k, length = r.offset.builder, self.wide_size // 8
        if length > _COMBINED_WORDS:
            super().combine_wide(r, terms)
            return
        greatest, total = max([1, *(abs(c) for c, _ in terms)]), list[Value]()
        for size in dict.fromkeys((greatest, 1)):
            for c, place in sorted(terms, key=lambda term: term[0] < 0):
                if c == size and not total:
                    total = list(self._wide(place))
                elif abs(c) == size:
                    rule = words.add if c > 0 else words.subtract
                    total = list(rule(k, total, self._wide(place), length))
            if size == 2:
                total = list(words.add(k, total, total, length))
            elif size > 2:
                total = list(words.multiply_add(self.target, [], total, k.const(W64, size)))[
                    :length
                ]
        self._wide(r).write(total or [k.const(W64, 0)] * length)
        self.add_wide(r, [term for term in terms if 1 < abs(term[0]) < greatest])

    @cached_property
    def _reduce(self) -> Kernel:
        k = self.builder("reduce", "r[i] = what the unreduced a[i] stands for, for i < count")
        r, a = k.output("r", None), k.input("a", None)
        for i in k.loop(k.count("count")):
            result, total = self._words(r + i * self.size), self._wide(a + i * self.wide_size)
            with k.step("make it positive"):
                doc = "A multiple of p above any unreduced value."
                offset = words.constant(k, "offset", self.offset, len(total), doc)
                positive = list(words.add(k, total, offset, len(total)))
            result.write(self.reduction.reduce(k, positive, 2 * self.offset))
        return k.finish()

    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        r.offset.builder.call(self._reduce, r, a, count)
