"""Long polynomials in memory: Karatsuba's product, and the remainder by any modulus.

Every string is whole words of reduced digits, so the steps between products are additions of
digits, in loops.
"""

from collections.abc import Sequence
from functools import cache

from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField, centred, polynomial
from ...ir import Builder, Index, Kernel, Pointer, Table
from .digits import Digits
from .places import each_word
from .products import Product, Shifted
from .shuffled import Shuffled

_BASE_OPERATIONS = 600  # a longer product is faster when split
_SPARSE_TERMS = 12  # a constant with more is multiplied like any polynomial


def _base(digits: Digits, size: int) -> Product | None:
    if size > 8 * digits.kind.size:
        return None
    kind = Shuffled if Shuffled.suits(digits) else Shifted
    product = kind(digits, size // digits.size, 0)
    short = product.operations <= min(_BASE_OPERATIONS, digits.room)
    return product if short or size == digits.kind.size else None


def _half(digits: Digits, size: int) -> int:
    return ceil_div(size, 2 * digits.kind.size) * digits.kind.size


def work_size(digits: Digits, size: int) -> int:
    half = _half(digits, size)
    return 2 * half + (0 if _base(digits, half) else work_size(digits, half))


def multiply(digits: Digits, size: int, r: Pointer, a: Pointer, b: Pointer, work: Pointer) -> None:
    """r = a * b, for factors of `size` bytes."""
    k = r.offset.builder
    if _base(digits, size):
        k.call(_short_product(digits, size), r, a, b)
    else:
        k.call(karatsuba(digits, size), r, a, b, work)


@cache
def _short_product(digits: Digits, size: int) -> Kernel:
    product = _base(digits, size)
    assert product is not None
    k = Builder(
        f"product_{product.length}",
        f"r = a * b in GF({digits.p})[x], for factors of {product.length} coefficients.",
        method=f"{product.describe()}.",
    )
    r, a, b = k.output("r", 2 * size), k.input("a", size), k.input("b", size)
    digits.store(r, product.to_digits(product.multiply_at(a, b, size)), 2 * size)
    return k.finish()


@cache
def karatsuba(digits: Digits, size: int) -> Kernel:
    """The kernel (r, a, b, work), for at least two words."""
    length, kind, low = size // digits.size, digits.kind, _half(digits, size)
    high = size - low
    k = Builder(
        f"karatsuba_{length}",
        f"r = a * b in GF({digits.p})[x], for factors of {length} coefficients.",
        layout="r and work overlap nothing else. The caller wipes work.",
        method="Karatsuba: three products of halves.",
    )
    r, a, b = k.output("r", 2 * size), k.input("a", size), k.input("b", size)
    middle = k.output("work", work_size(digits, size))
    rest = middle + 2 * low
    with k.step("sums of halves, kept in r for now"):
        for at in each_word(k, digits, high):
            for to, x in ((r, a), (r + low, b)):
                (to + at).store(digits.add((x + at).load(kind), (x + low + at).load(kind)))
        if high < low:
            for to, x in ((r, a), (r + low, b)):
                (to + high).store((x + high).load(kind))
    with k.step("three products"):
        multiply(digits, low, middle, r, r + low, rest)
        multiply(digits, low, r, a, b, rest)
        multiply(digits, high, r + 2 * low, a + low, b + low, rest)

    def join(at: Index | int, has_top: bool) -> None:
        """With r in quarters q0 to q3, the two in the middle share q1 - q2."""
        q = [(r + i * low + at).load(kind) for i in range(3 + has_top)]
        m0, m1 = ((middle + i * low + at).load(kind) for i in (0, 1))
        shared = digits.sub(q[1], q[2])
        (r + low + at).store(digits.add(digits.sub(m0, q[0]), shared))
        (r + 2 * low + at).store(digits.sub(m1, digits.add(shared, q[3]) if has_top else shared))

    with k.step("middle term"):
        topped = max(0, 2 * high - low)
        for at in k.loop(topped, stride=kind.size):
            join(at, True)
        for at in range(topped, low, kind.size):
            join(at, False)
    return k.finish()


def _terms(p: int, coefficients: Sequence[int]) -> list[tuple[int, int]]:
    return [(e, centred(c, p)) for e, c in enumerate(coefficients) if c % p]


class Remainder:
    """Barrett's method. For f = x^n - tail and m = x^(2n) div f, the polynomial low + x^n high has
    the quotient q = high m div x^n, and the remainder (low + q tail) mod x^n.

    For a sparse f, both products are a few shifts. For a binomial, q is just high.
    """

    def __init__(self, field: OddField, digits: Digits, size: int) -> None:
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
        spaces: dict[str, Pointer] = {}

        def space(name: str, length: int) -> Pointer:
            if name not in spaces:
                spaces[name] = k.scratch(name, length)
            return spaces[name]

        # Shifts of the quotient read past its ends, as far as the sparse constants reach.
        tail, inverse = (_terms(d.p, c) for c in (self._tail, self._inverse))
        before = d.words(tail[-1][0]) * d.kind.size * (len(tail) <= _SPARSE_TERMS)
        after = 0
        if 0 < len(inverse) <= _SPARSE_TERMS:
            after = d.words(self.field.degree - inverse[0][0]) * d.kind.size
        quotient = space("quotient", before + size + after) + before

        def times(name: str, constant: Sequence[int], shift: int) -> list[tuple[int, Pointer]]:
            """Where to read the terms of quotient * constant div x^shift."""
            terms = _terms(d.p, constant)
            if len(terms) <= _SPARSE_TERMS:
                return [(c, quotient + (shift - e) * d.size) for e, c in terms]
            table = Table(name, d.to_bytes(constant).ljust(size, b"\0"), f"The modulus's {name}.")
            product, work = space("product", 2 * size), space("work", work_size(d, size))
            multiply(d, size, product, quotient, k.table(table), work)
            return [(1, product + shift * d.size)]

        with k.step("the high half, between zeros"):
            k.clear(quotient + -before, before, d.kind)
            k.clear(quotient + size, after, d.kind)
            for at in each_word(k, d, size):
                (quotient + at).store((wide + used + at).load(d.kind))
        with k.step("quotient"):
            self._sum(quotient, quotient, times("inverse", self._inverse, self.field.degree), size)
        with k.step("remainder"):
            self._finish(r, wide, times("tail", self._tail, 0))

    def _sum(
        self, to: Pointer, first: Pointer, terms: Sequence[tuple[int, Pointer]], size: int
    ) -> None:
        d = self.digits
        for at in each_word(to.offset.builder, d, size):
            words = [(c, (place + at).load(d.kind)) for c, place in ((1, first), *terms)]
            (to + at).store(d.combination(words))

    def _finish(self, r: Pointer, low: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        d, n = self.digits, self.field.degree
        whole = n // d.per_word * d.kind.size
        self._sum(r, low, terms, whole)
        for at in range(whole, self.size, d.kind.size):
            words = [(c, (place + at).load(d.kind)) for c, place in ((1, low), *terms)]
            (r + at).store(d.first(d.combination(words), n - at // d.size))
