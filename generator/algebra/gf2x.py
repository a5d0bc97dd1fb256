"""Polynomials over GF(2) as plain integers: bit i is the coefficient of x^i.

The irreducibility test is written here too, because FLINT spends a word on each coefficient and
takes seconds at degree 4096. The tests compare the two.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

X = 0b10

# A square has the same bits with zeros between them. These spread each half of a byte.
_SPREAD_LOW = bytes(int(f"{byte & 15:b}", 4) for byte in range(256))
_SPREAD_HIGH = bytes(int(f"{byte >> 4:b}", 4) for byte in range(256))


def degree(a: int) -> int:
    """Returns the degree, or -1 for the zero polynomial."""
    return a.bit_length() - 1


def exponents(a: int) -> tuple[int, ...]:
    """Returns the exponents of the terms, highest first."""
    found = []
    while a:
        found.append(degree(a))
        a ^= 1 << found[-1]
    return tuple(found)


def from_exponents(terms: Iterable[int]) -> int:
    """Returns the sum of x^e over the given exponents."""
    total = 0
    for exponent in terms:
        total ^= 1 << exponent
    return total


def power_text(variable: str, exponent: int) -> str:
    """Returns one monomial: "1", "x" or "x^5"."""
    if exponent == 0:
        return "1"
    return variable if exponent == 1 else f"{variable}^{exponent}"


def to_text(a: int, variable: str = "x") -> str:
    """Returns the usual notation, such as "x^457 + x^16 + 1"."""
    return " + ".join(power_text(variable, e) for e in exponents(a)) or "0"


def mul(a: int, b: int) -> int:
    """Returns the carry-less product."""
    if a.bit_count() < b.bit_count():
        a, b = b, a
    product = 0
    if b.bit_count() <= 256:
        for exponent in exponents(b):
            product ^= a << exponent
        return product
    multiples = [0]
    for bit in range(8):
        shifted = a << bit
        multiples += [multiple ^ shifted for multiple in multiples]
    for byte in b.to_bytes((b.bit_length() + 7) // 8, "big"):
        product = (product << 8) ^ multiples[byte]
    return product


def square(a: int) -> int:
    """Returns a * a, in linear time."""
    packed = a.to_bytes((a.bit_length() + 7) // 8, "little")
    spread = bytearray(2 * len(packed))
    spread[0::2] = packed.translate(_SPREAD_LOW)
    spread[1::2] = packed.translate(_SPREAD_HIGH)
    return int.from_bytes(spread, "little")


def divmod(a: int, b: int) -> tuple[int, int]:
    """Returns the quotient and the remainder."""
    if b == 0:
        raise ZeroDivisionError("division by the zero polynomial")
    quotient = 0
    length = b.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        quotient |= 1 << shift
        a ^= b << shift
    return quotient, a


def mod(a: int, b: int) -> int:
    """Returns the remainder. For many remainders by one polynomial, `reducer` is faster."""
    if b == 0:
        raise ZeroDivisionError("division by the zero polynomial")
    length = b.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        a ^= b << shift
    return a


def gcd(a: int, b: int) -> int:
    """Returns the greatest common divisor."""
    while b:
        a, b = b, mod(a, b)
    return a


def reducer(modulus: int) -> Callable[[int], int]:
    """Returns a function that gives remainders by `modulus`, by the method that suits its shape."""
    n = degree(modulus)
    tail = modulus ^ (1 << n)
    folds = n // (n - degree(tail)) + 1
    if folds * tail.bit_count() <= n // 8 + 8:
        return _folding_reducer(n, exponents(tail))
    return _bytewise_reducer(modulus)


def _folding_reducer(n: int, tail: tuple[int, ...]) -> Callable[[int], int]:
    """Replaces x^n by the sum of the other terms until nothing is left above."""
    low_bits = (1 << n) - 1

    def reduce(a: int) -> int:
        while high := a >> n:
            a &= low_bits
            for exponent in tail:
                a ^= high << exponent
        return a

    return reduce


def _bytewise_reducer(modulus: int) -> Callable[[int], int]:
    """Cancels the top eight bits at a time with the multiple of the modulus that starts alike."""
    n = degree(modulus)
    multiples = [mul(modulus, factor) for factor in range(256)]
    starting_with = {multiple >> n: multiple for multiple in multiples}

    def reduce(a: int) -> int:
        for shift in range((degree(a) - n) // 8 * 8, -1, -8):
            a ^= starting_with[a >> (n + shift)] << shift
        return a

    return reduce


def is_irreducible(f: int) -> bool:
    """Tests by Rabin that x^(2^n) = x modulo f, and that no root lies in a proper subfield."""
    n = degree(f)
    if n <= 1:
        return n == 1
    reduce = reducer(f)
    subfield_polynomials = []
    power = X
    for d in range(1, n):
        power = reduce(square(power))
        if n % d == 0:
            subfield_polynomials.append(power ^ X)
    if reduce(square(power)) != X:
        return False
    return all(gcd(f, polynomial) == 1 for polynomial in subfield_polynomials)


def least_factor_degree(f: int, limit: int) -> int | None:
    """Returns the least degree of an irreducible factor of f, or None if that is above `limit`."""
    reduce = reducer(f)
    power = X
    for d in range(1, min(limit, degree(f)) + 1):
        power = reduce(square(power))
        if gcd(f, power ^ X) != 1:
            return d
    return None
