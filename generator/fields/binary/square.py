"""Squares of polynomials over GF(2): the same coefficients, with a zero after each."""

from collections.abc import Sequence
from itertools import pairwise

from ...ir import Value
from .polynomial import BROAD, BitPolynomial, RegisterShape, low_bits


def _spread(half: Value) -> Value:
    """Returns the low 32 bits of each word with a zero after each. The others must be zero."""
    for distance in (16, 8, 4, 2, 1):
        half = (half | (half << distance)) & half.type.repeat(low_bits(distance), 2 * distance)
    return half


def _squares_of_words(digit: Value, by_clmul: bool) -> list[Value]:
    """Returns the squares of the low word in each 128 bits, and then of the high word."""
    if by_clmul:
        return [digit.clmul(digit, half, half) for half in (0, 1)]
    count = digit.type.bits // 64
    first, second = _spread(digit & digit.type.repeat(low_bits(32), 64)), _spread(digit >> 32)
    picks = [(j & ~1) + count * (j & 1) for j in range(count)]
    return [first.shuffle([p + half for p in picks], 64, second) for half in (0, 1)]


def square(
    shape: RegisterShape, digits: Sequence[Value], bits: int, by_clmul: bool
) -> BitPolynomial:
    """Returns the square. Its support has no odd terms, which spares shifts and masks later."""
    k, support = digits[0].builder, low_bits(2 * bits) // 3
    squares = [_squares_of_words(digit, by_clmul) for digit in digits]
    if shape != BROAD:
        return BitPolynomial(k, shape, [value for pair in squares for value in pair], support)
    places = [(value, lane) for pair in squares for lane in (0, 1) for value in pair]
    spans = [low.shuffle([i, 2 + j], 128, high) for (low, i), (high, j) in pairwise(places)]
    last = places[-1][0].shuffle([1, -1], 128)
    return BitPolynomial(k, shape, spans[::2], support, [*spans[1::2], last])
