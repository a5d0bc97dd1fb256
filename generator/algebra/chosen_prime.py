"""The prime that `characteristic_bits` chooses. Encodings depend on it: the rule never changes.

Algorithm 4 of El Mrabet and Gama picks a short polynomial M until its resultant with X^n + 1 is a
prime, which then has an AMNS with no lattice to reduce. Here M = a + b X with a small b, and the
resultant is a^n + b^n. Of all M, those with one large coefficient give the smallest digits for a
prime of a given length, and their multiples are the cheapest to form.
"""

from functools import lru_cache
from itertools import count

import flint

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
