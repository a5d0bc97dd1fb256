"""Each way to reduce a product of words, on operands whose carries travel far."""

import random

import pytest
from fieldsmith.algebra.odd_field import OddField
from fieldsmith.fields.large_prime.limbs import Limbs
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
PRIMES = {
    "the top word first": (2**255 - 19, True),
    "the same with more spare bits": (2**251 - 9, True),
    "the same in two words": (2**127 - 1, True),
    "a short top word": (2**137 - 13, True),
    "full words": (2**256 - 2**32 - 977, True),
    "two full words": (2**128 - 159, True),
    "rounds by shifts": (P256, False),
    "a sparse round by a product": (2**127 - 1, False),
    "two bits to spare": (2**126 - 137, False),
    "low words of zero": (2**448 - 2**224 - 1, False),
}


def operands(p, rng):
    size = -(-p.bit_length() // 64)
    words = 0, 1, 2**63, 2**64 - 1, 2**64 - 2, 2**32
    patterns = (sum(rng.choice(words) << (64 * i) for i in range(size)) % p for _ in range(12))
    return [0, 1, p - 1, p - 2, *patterns, rng.randrange(p)]


@pytest.mark.parametrize("target", ["avx2", "vpclmul"])
@pytest.mark.parametrize(("p", "fold"), PRIMES.values(), ids=PRIMES)
def test_products_are_fully_reduced(p, fold, target):
    ring, rng = Limbs(OddField(p, (0, 1)), TARGETS[target], 1, fold), random.Random(p)
    radix, r = ring.reduction.radix, bytearray(ring.size)

    def result(kernel, *numbers):
        run(kernel, r, *(bytearray(n.to_bytes(ring.size, "little")) for n in numbers))
        return int.from_bytes(r, "little")

    for a in operands(p, rng):
        assert result(ring.sqr, a) == a * a * pow(radix, -1, p) % p
        if ring.repeated_sqr:
            run(ring.repeated_sqr, r, bytearray(a.to_bytes(ring.size, "little")), 3)
            assert int.from_bytes(r, "little") == a**8 * pow(radix, -7, p) % p
        # A product next to a multiple of p decides the last subtraction by its lowest word.
        for wanted in (1, p - 1, rng.randrange(p)) if a else ():
            assert result(ring.mul, a, wanted * radix * pow(a, -1, p) % p) == wanted
