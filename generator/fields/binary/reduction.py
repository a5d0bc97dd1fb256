"""Remainders by the modulus N = x^n + tail, for polynomials c of degree below 2n - 1.

| Method | Does | Suits |
|---|---|---|
| shift | Barrett's formula, with a shift for each term of its two constants | few terms |
| direct | the same, but shifts c itself and does not wait for the quotient | a low tail |
| fold | replaces x^n by the tail, with carry-less products, until none is left | a low tail |
| horner | the same from the top word down, before the product's pieces are added up | two words |
| barrett | q = (c / x^n)(x^2n / N) / x^n is the exact quotient; then c + q N | any modulus |
| montgomery | adds the multiple of N that clears the low words, and drops them | any modulus |
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import xor

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div
from .polynomial import BitPolynomial, add_piece, low_bits

# Up to this degree a stored element is always its plain coefficients.
PLAIN_DEGREE = 32

_MOST_LENGTH = 600  # a pentanomial of degree 4096 fits; much more would overflow the stack
_MOST_DIRECT_WORDS = 16  # a longer remainder has enough independent work not to wait

# A polynomial times a constant, neither with more words than an element.
Scale = Callable[[BitPolynomial, int], BitPolynomial]


def nonzero_words(constant: int) -> int:
    return sum(bool((constant >> at) & low_bits(64)) for at in range(0, constant.bit_length(), 64))


@dataclass(frozen=True)
class BinaryReduction:
    field: BinaryField
    method: str

    @property
    def words(self) -> int:
        return ceil_div(self.field.degree, 64)

    @property
    def tail(self) -> int:
        return self.field.modulus ^ self.field.order

    @property
    def _aligned_tail(self) -> int:
        """What the first power of x beyond an element's words is congruent to."""
        return self.tail << (-self.field.degree % 64)

    @cached_property
    def reciprocal(self) -> int:
        return gf2x.divmod(1 << (2 * self.field.degree), self.field.modulus)[0]

    @property
    def radix_bits(self) -> int:
        """An element a is stored as a x^radix_bits."""
        scaled = self.method == "montgomery" and self.field.degree > PLAIN_DEGREE
        return 64 * self.words if scaled else 0

    def stored(self, value: int) -> int:
        return self.field.reduce(value << self.radix_bits)

    @cached_property
    def length(self) -> int:
        """The rough number of shifts or carry-less products of words in its own code."""
        if self.method in ("shift", "direct"):
            return (self.tail.bit_count() + self.reciprocal.bit_count()) * self.words
        if self.method in ("fold", "horner"):
            lengths = range(self.field.degree - 1, 0, gf2x.degree(self.tail) - self.field.degree)
            return sum(ceil_div(bits, 64) for bits in lengths) * nonzero_words(self.tail)
        first = self._inverse if self.method == "montgomery" else self.reciprocal ^ self.field.order
        return (nonzero_words(first) + nonzero_words(self.tail)) * self.words

    def is_possible(self) -> bool:
        """Tells whether the code is short enough. Barrett's and Montgomery's can use calls."""
        if self.method == "direct" and self.words > _MOST_DIRECT_WORDS:
            return False
        if self.method == "horner":
            return self.words == 2 and self._aligned_tail.bit_length() <= 64
        return self.method in ("barrett", "montgomery") or self.length <= _MOST_LENGTH

    def describe(self) -> str:
        return {
            "shift": "reduction by a shift for each term of the modulus and of its reciprocal",
            "direct": "reduction by a shift of the high half for each term of the modulus",
            "fold": "reduction by carry-less products with the modulus's lower terms",
            "horner": "reduction by Horner's rule in x^64, with a carry-less product for each word",
            "barrett": "Barrett's reduction",
            "montgomery": f"Montgomery's reduction by x^{64 * self.words}",
        }[self.method]

    def apply(self, c: BitPolynomial, scale: Scale) -> BitPolynomial:
        """Returns c / x^radix_bits modulo N."""
        if self.method == "shift":
            return self._shift(c)
        if self.method == "direct":
            return self._direct(c)
        if self.method == "fold":
            return self._fold(c)
        if self.method == "horner":
            return self._horner(c)
        if self.method == "barrett":
            return self._barrett(c, scale)
        c = self._montgomery(c, scale)
        if self.radix_bits:
            return c
        with c.k.step("cancel the radix"):
            return self._montgomery(scale(c, self.field.reduce(1 << (128 * self.words))), scale)

    def _shift(self, c: BitPolynomial) -> BitPolynomial:
        n = self.field.degree
        with c.k.step("quotient"):
            quotient = c >> n
            for exponent in gf2x.exponents(self.reciprocal)[1:]:
                quotient ^= c >> (2 * n - exponent)
        with c.k.step("remainder"):
            for exponent in reversed(self.field.low_exponents):
                c ^= quotient << exponent
            return c.below(n)

    def _direct(self, c: BitPolynomial) -> BitPolynomial:
        """The quotient is c / x^n and a short excess, which only the top of c decides."""
        n, exponents = self.field.degree, self.field.low_exponents
        with c.k.step("what the high half carries past x^n"):
            excess = [c >> (2 * n - exponent) for exponent in gf2x.exponents(self.reciprocal)[1:]]
            terms = [reduce(xor, excess) << exponent for exponent in exponents] if excess else []
        with c.k.step("remainder"):
            if len(exponents) <= 2:  # One mask serves here too, and only one term waits for it.
                terms += [(c >> (n - e)).from_bit(e) for e in reversed(exponents)]
            else:
                high = c.from_bit(n)
                terms += [high >> (n - e) for e in reversed(exponents)]
            return reduce(xor, terms, c).below(n)

    def _fold(self, c: BitPolynomial) -> BitPolynomial:
        n, slack = self.field.degree, -self.field.degree % 64
        with c.k.step("fold"):
            # Whole words need no shifts, but leave some bits for a later pass.
            aligned = self._aligned_tail
            if c.bits > n + slack and nonzero_words(aligned) <= nonzero_words(self.tail):
                c = c.below(n + slack) ^ (c >> (n + slack)).times_words(aligned)
            while c.bits > n:
                c = c.below(n) ^ (c >> n).times_words(self.tail)
            return c

    def _horner(self, c: BitPolynomial) -> BitPolynomial:
        """The top piece is folded while the products for the others are still on their way."""
        k, kind = c.k, c.shape.kind
        pieces = dict(c.pieces or zip((0, 2), c.values(256), strict=True))
        tail = k.const(kind, kind.repeat(self._aligned_tail, 64))
        upward = [i - 1 if i % 2 else -1 for i in range(kind.bits // 64)]
        with k.step("Horner's rule"):
            for word in (2, 1):
                top = pieces.pop(word)
                add_piece(pieces, word - 1, top.shuffle(upward, 64))
                add_piece(pieces, word - 1, top.clmul(tail, 1, 0))
        return self._fold(BitPolynomial(k, c.shape, [pieces[0]], low_bits(128)))

    def _barrett(self, c: BitPolynomial, scale: Scale) -> BitPolynomial:
        n = self.field.degree
        with c.k.step("quotient"):
            high = c >> n
            quotient = high ^ (scale(high, self.reciprocal ^ (1 << n)) >> n)
        with c.k.step("remainder"):
            return (c ^ scale(quotient, self.tail)).below(n)

    @cached_property
    def _inverse(self) -> int:
        """The inverse of N modulo the radix. Each of Newton's steps doubles the correct bits."""
        inverse, bits = 1, 64 * self.words
        for _ in range(bits.bit_length()):
            inverse = gf2x.mul(gf2x.square(inverse), self.field.modulus) & low_bits(bits)
        return inverse

    def _montgomery(self, c: BitPolynomial, scale: Scale) -> BitPolynomial:
        n, bits = self.field.degree, 64 * self.words
        with c.k.step("the multiple that clears the low words"):
            quotient = scale(c.below(bits), self._inverse).below(bits)
        with c.k.step("divide by the radix"):
            if n < bits:
                return (c ^ scale(quotient, self.field.modulus)) >> bits
            return ((c ^ scale(quotient, self.tail)) >> bits) ^ quotient
