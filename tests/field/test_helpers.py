"""The helpers of every kind of field, against FLINT. The IR is interpreted, so all targets run."""

import random

import flint
import pytest
from fieldsmith.ir.interpreter import run

from support.interpreted_field import Interpreted, bits

NEEDED = "from_bytes to_bytes mul_wide reduce is_zero is_square sgn0 mul_uint add_wide"
NEEDED += " from_bytes_be to_bytes_be from_bytes_mod from_bytes_mod_be"
FIELDS = {
    "GF(2)": (2, 1, "portable"),
    "less than a byte": (2, 5, "avx2"),
    "two bytes": (2, 13, "portable"),
    "binary": (2, 163, "vpclmul"),
    "GF(3)": (3, 1, "portable"),
    "digits in registers": (31, 6, "avx2"),
    "a word": (2**64 - 2**32 + 1, 1, "avx2"),
    "half words": (2**31 - 1, 2, "portable"),
    "folding": (2**255 - 19, 1, "vpclmul"),
    "Montgomery": (2**192 - 2**64 - 1, 1, "avx2"),
    "an extension in limbs": (2**89 - 1, 3, "portable"),
}
SLOW_FIELDS = {
    "long binary": (2, 1279, "avx512"),
    "digits in loops": (7, 150, "avx2"),
    "wide digits": (12289, 5, "neon"),
    "half words in vectors": (15 * 2**27 + 1, 4, "avx512"),
    "a word of no special form": (2**61 + 15, 3, "avx512"),
    "a long prime": (2**1279 - 1, 1, "vpclmul"),
    "AMNS": ("amns150_8", None, "avx2"),
    "IFMA": ("bls12_381_12", None, "avx512"),
}


def check_tests(f, a):
    held = f.put(a)
    assert run(f.kernels["is_zero"], held) == (a == 0)
    assert run(f.kernels["sgn0"], held) == next((int(c) % 2 for c in a.coeffs() if c != 0), 0)
    norm = flint.fmpz(int(f.modulus.resultant(a)))
    assert run(f.kernels["is_square"], held) == (f.p == 2 or norm.jacobi(f.p) != -1)


def check_sums(f, a, b, rng):
    for value in (0, 2**32 - 1, rng.getrandbits(32)):
        held = f.put(a)
        run(f.kernels["mul_uint"], held, held, value | rng.getrandbits(32) << 32)
        assert f.holds(held, a * value)
    total, term = (f.call("mul_wide", f.put(a), f.put(x), size="wide") for x in (a, b))
    for _ in range(70):  # more than a word could hold
        run(f.kernels["add_wide"], total, total, total)
    assert f.holds(
        f.call("reduce", f.call("add_wide", term, total, size="wide")), a * (a * 2**70 + b)
    )


def check_bytes(f, a):
    assert f.call("to_bytes_be", f.put(a), size="encoded") == f.encoding(a)[::-1]
    assert f.holds(f.call("from_bytes_be", f.encoding(a)[::-1]), a)


def check_reductions(f, rng):
    for length in (0, 1, 7, 8, 16, 31, 33, 64, 77):
        data = b"\xff" * length if length == 64 else rng.randbytes(length)
        number = int.from_bytes(data, "little")
        expected = f.ring(bits(number) if f.p == 2 else [number])
        assert f.holds(f.call("from_bytes_mod", data, length), expected)
        assert f.holds(f.call("from_bytes_mod_be", data[::-1], length), expected)


@pytest.mark.parametrize(
    "field",
    [
        *FIELDS.values(),
        *(pytest.param(one, marks=pytest.mark.slow) for one in SLOW_FIELDS.values()),
    ],
    ids=[*FIELDS, *SLOW_FIELDS],
)
def test_against_flint(tmp_path, field):
    f, rng = Interpreted(tmp_path, *field, NEEDED), random.Random(1)
    samples = f.samples(rng)
    for a in samples:
        check_tests(f, a)
        check_bytes(f, a)
    for a in samples[2], samples[-1]:
        check_sums(f, a, samples[-2], rng)
    check_reductions(f, rng)
    ones, r = b"\xff" * f.sizes["encoded"], f.put(samples[1])
    assert run(f.kernels["from_bytes_be"], r, ones) == -1
    assert f.holds(r, samples[0])
