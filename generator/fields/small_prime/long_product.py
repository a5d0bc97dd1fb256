"""Long polynomials in memory: Karatsuba's product, and the remainder by any modulus.

Every string is whole words of reduced digits, so the steps between products are additions of
digits, in loops.
"""

from collections.abc import Sequence
from functools import cache

from ...algebra.odd_field import OddField, centred, polynomial
from ...algorithms.long_products import Karatsuba
from ...ir import Builder, Index, Kernel, Pointer, Table
from ..memory import Span
from .digits import PackedDigits
from .products import Shifted, ToeplitzProduct
from .shuffled import Shuffled

_MOST_LEAF_WORDS, _MOST_LEAF_OPERATIONS = 8, 600  # a longer product is faster when split
_SPARSE_TERMS = 12  # a constant with more is multiplied like any polynomial


class DigitKaratsuba(Karatsuba):
    """A length is in words of digits."""

    def __init__(self, digits: PackedDigits) -> None:
        self.digits = digits
        self.unit = self.wide_unit = digits.kind.size

    def is_leaf(self, length: int) -> bool:
        if length > _MOST_LEAF_WORDS:
            return False
        most = min(_MOST_LEAF_OPERATIONS, self.digits.room)
        return length == 1 or _leaf(self.digits, length).operations <= most

    def kernel(self, length: int) -> Kernel:
        build = _leaf_kernel if self.is_leaf(length) else split_kernel
        return build(self.digits, length)

    def _add_halves(self, sums: Pointer, a: Pointer, b: Pointer, low: int, high: int) -> None:
        d, cut, shared = self.digits, low * self.unit, high * self.unit
        pairs = (sums, a), (sums + cut, b)
        for at, _ in Span(shared, d.kind).words(sums.offset.builder):
            for to, x in pairs:
                (to + at).store(d.add((x + at).load(d.kind), (x + cut + at).load(d.kind)))
        if high < low:
            for to, x in pairs:
                (to + shared).store((x + shared).load(d.kind))

    def _add_middle(self, r: Pointer, middle: Pointer, low: int, high: int) -> None:
        d, quarter = self.digits, low * self.unit

        def join(at: Index | int, quarters: int) -> None:
            """With r in quarters q0 to q3, the two in the middle share q1 - q2."""
            q = [(r + i * quarter + at).load(d.kind) for i in range(quarters)]
            m0, m1 = ((middle + i * quarter + at).load(d.kind) for i in (0, 1))
            shared = d.sub(q[1], q[2])
            (r + quarter + at).store(d.add(d.sub(m0, q[0]), shared))
            (r + 2 * quarter + at).store(d.sub(m1, d.add(shared, q[3]) if q[3:] else shared))

        last_quarter = max(0, 2 * high - low) * self.unit
        for at in r.offset.builder.loop(last_quarter, stride=self.unit):
            join(at, 4)
        for offset in range(last_quarter, quarter, self.unit):
            join(offset, 3)


def _leaf(digits: PackedDigits, words: int) -> ToeplitzProduct:
    length = words * digits.per_word
    if Shuffled.suits(digits):
        return Shuffled(digits, length, 0, digits.target.has("dot_bytes", digits.kind, 32))
    return Shifted(digits, length, 0)


def _start(
    name: str, digits: PackedDigits, words: int, **notes: str
) -> tuple[Builder, Pointer, Pointer, Pointer]:
    length, size = words * digits.per_word, words * digits.kind.size
    computes = f"r = a * b in GF({digits.p})[x], for factors of {length} coefficients."
    k = Builder(f"{name}_{length}", computes, **notes)
    return k, k.output("r", 2 * size), k.input("a", size), k.input("b", size)


@cache
def _leaf_kernel(digits: PackedDigits, words: int) -> Kernel:
    product, size = _leaf(digits, words), words * digits.kind.size
    k, r, a, b = _start("product", digits, words, method=f"{product.describe()}.")
    Span(2 * size, digits.kind).store(r, product.to_digits(product.multiply_at(a, b, size)))
    return k.finish()


@cache
def split_kernel(digits: PackedDigits, words: int) -> Kernel:
    """Returns the kernel (r, a, b, work) of one level of Karatsuba's, for at least two words."""
    layout = "r and work overlap nothing else. The caller wipes work."
    method, product = "Karatsuba: three products of halves.", DigitKaratsuba(digits)
    k, r, a, b = _start("karatsuba", digits, words, layout=layout, method=method)
    product.split(r, a, b, k.output("work", product.split_work_size(words)), words)
    return k.finish()


def _terms(p: int, coefficients: Sequence[int]) -> list[tuple[int, int]]:
    return [(e, centred(c, p)) for e, c in enumerate(coefficients) if c % p]


class Remainder:
    """Barrett's method. For f = x^n - tail and m = x^(2n) div f, the polynomial low + x^n high has
    the quotient q = high m div x^n, and the remainder (low + q tail) mod x^n.

    For a sparse f, both products are a few shifts. For a binomial, q is just high.
    """

    def __init__(self, field: OddField, digits: PackedDigits, size: int) -> None:
        self.field, self.digits, self.size = field, digits, size
        p, n = field.characteristic, field.degree
        inverse = polynomial(p, [0] * (2 * n) + [1]) // field.modulus_polynomial
        # The degree of high is below n - 1, so the two lowest terms of m play no part.
        self._inverse = [0, 0, *map(int, inverse.coeffs()[2:n])]
        self._tail = [-c for c in field.modulus[:n]]

    def describe(self) -> str:
        p = self.field.characteristic
        dense = sum(len(_terms(p, c)) > _SPARSE_TERMS for c in (self._inverse, self._tail))
        by = ("shifts alone", "shifts and one product", "two products")[dense]
        return f"Barrett's remainder by {by}"

    def build(self, r: Pointer, wide: Pointer) -> None:
        k, d, size = r.offset.builder, self.digits, self.size
        used = self.field.degree * d.size
        if len(self.field.tail) == 1 and self.field.tail[0][0] == 0:
            self._finish(r, wide, [(self.field.tail[0][1], wide + used)])
            return
        # Shifts of the quotient read past its ends, as far as the sparse constants reach.
        tail, inverse = (_terms(d.p, c) for c in (self._tail, self._inverse))
        before = after = 0
        if len(tail) <= _SPARSE_TERMS:
            before = d.words(tail[-1][0]) * d.kind.size
        if 0 < len(inverse) <= _SPARSE_TERMS:
            after = d.words(self.field.degree - inverse[0][0]) * d.kind.size
        quotient = k.scratch("quotient", before + size + after) + before

        def times(name: str, constant: Sequence[int], shift: int) -> list[tuple[int, Pointer]]:
            """Returns where to read the terms of quotient * constant div x^shift."""
            terms = _terms(d.p, constant)
            if len(terms) <= _SPARSE_TERMS:
                return [(c, quotient + (shift - e) * d.size) for e, c in terms]
            table = Table(name, d.to_bytes(constant).ljust(size, b"\0"), f"The modulus's {name}.")
            karatsuba, words = DigitKaratsuba(d), size // d.kind.size
            product = k.shared_scratch("product", 2 * size)
            work = k.shared_scratch("work", karatsuba.split_work_size(words))
            karatsuba.multiply(product, quotient, k.table(table), work, words)
            return [(1, product + shift * d.size)]

        with k.step("the high half, between zeros"):
            k.clear(quotient + -before, before, d.kind)
            k.clear(quotient + size, after, d.kind)
            Span(size, d.kind).copy(quotient, wide + used)
        with k.step("quotient"):
            self._sum(quotient, quotient, times("inverse", self._inverse, self.field.degree), size)
        with k.step("remainder"):
            self._finish(r, wide, times("tail", self._tail, 0))

    def _sum(
        self, to: Pointer, first: Pointer, terms: Sequence[tuple[int, Pointer]], size: int
    ) -> None:
        d = self.digits
        for at, _ in Span(size, d.kind).words(to.offset.builder):
            words = [(c, (place + at).load(d.kind)) for c, place in ((1, first), *terms)]
            (to + at).store(d.combination(words))

    def _finish(self, r: Pointer, low: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        d, n = self.digits, self.field.degree
        whole = n // d.per_word * d.kind.size
        self._sum(r, low, terms, whole)
        for at in range(whole, self.size, d.kind.size):
            words = [(c, (place + at).load(d.kind)) for c, place in ((1, low), *terms)]
            (r + at).store(d.first(d.combination(words), n - at // d.size))
