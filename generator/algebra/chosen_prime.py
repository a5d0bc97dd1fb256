"""The primes that `characteristic_bits` chooses. Encodings depend on them: the rules never change.

Algorithm 4 of El Mrabet and Gama picks a short polynomial M until its resultant with X^n + 1 is a
prime, which then has an AMNS with no lattice to reduce.

Without a seed, M = a + b X with a small b, and the resultant is a^n + b^n. Of all M, those with one
large coefficient give the smallest digits for a prime of a given length, and their multiples are
the cheapest to form. With a seed, M is random. Only SHAKE256 and exact integers decide which it is.
"""

import hashlib
import struct
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import flint

MAX_SEED = 2**63 - 1  # the largest integer of TOML
MIN_BITS = 16


def chosen_dimension(bits: int, degree: int) -> int:
    """Returns the least power of two n whose digits of bits / n bits leave room for a whole
    product.
    """
    spread = 2 * (degree - 1).bit_length()
    return next(1 << k for k in count(1) if 2 * bits <= min(50, 65 - k - spread) << k)


@lru_cache(maxsize=64)
def chosen_prime(bits: int, degree: int) -> int:
    """Returns the prime a^n + b^n of this length with the least b >= 2, then the least a > b."""
    n = chosen_dimension(bits, degree)
    for b in count(2):
        least = int(flint.fmpz(max(2 ** (bits - 1) - b**n, 0)).root(n))
        for a in count(max(least, b + 1)):
            candidate = int(a**n + b**n)
            if candidate.bit_length() > bits:
                break
            if candidate.bit_length() == bits and flint.fmpz(candidate).is_probable_prime():
                return candidate
    raise AssertionError


class SeededPrime(NamedTuple):
    seed: int
    prime: int
    short: tuple[int, ...]  # the coefficients of M, from the constant one


def _seeded_dimension(bits: int, degree: int) -> int:
    """Returns n as `chosen_dimension` does, for the larger digits that a dense M gives."""
    spread = 2 * (degree - 1).bit_length()
    return next(1 << k for k in count(1) if 2 * bits <= min(50, 62 - 2 * k - max(k, spread)) << k)


def _resultant(coefficients: Sequence[int]) -> int:
    """Returns that with X^n + 1, for n coefficients. Each step multiplies M(X) by M(-X)."""
    while (half := len(coefficients) // 2) > 0:
        even, odd = (flint.fmpz_poly(list(coefficients[i::2])) for i in (0, 1))
        norm = even * even - (odd * odd).left_shift(1)
        coefficients = [int(norm[i] - norm[i + half]) for i in range(half)]
    return coefficients[0]


def _drawn(label: str, bits: int, n: int) -> tuple[int, ...]:
    """Returns a random M, scaled so that its resultant is near a random number of this length."""
    stream = hashlib.shake_256(label.encode()).digest(4 * n + 4)
    *direction, fraction = struct.unpack(f"<{n}iI", stream)
    goal = ((2**32 + fraction) << bits) >> 33
    scale = int(flint.fmpz((goal << (64 * n)) // max(1, _resultant(direction))).root(n))
    return tuple((c * scale + 2**63) >> 64 for c in direction)


@lru_cache(maxsize=64)
def seeded_prime(bits: int, degree: int, seed: int) -> SeededPrime:
    """Returns the first draw that is short, and whose resultant is a prime of this length."""
    n = _seeded_dimension(bits, degree)
    longest = int(flint.fmpz((2 * n) ** (n // 2) << bits).root(n))
    # A quick sieve, by primes that are all shorter than the one sought.
    small_primes = flint.fmpz.primorial_ui(bits**2 // 16)  # type: ignore[arg-type]
    for attempt in count():
        short = _drawn(f"fieldsmith prime {bits} {n} {seed} {attempt}", bits, n)
        is_odd = sum(short) % 2 == 1  # exactly if the resultant is
        if is_odd and sum(map(abs, short)) <= longest:
            p = flint.fmpz(_resultant(short))
            if p.bit_length() == bits and p.gcd(small_primes) == 1 and p.is_probable_prime():
                return SeededPrime(seed, int(p), short)
    raise AssertionError
