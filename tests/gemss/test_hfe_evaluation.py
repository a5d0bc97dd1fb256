"""The public map reads every layout of a packed key, and nothing past its end."""

import random

import pytest
from fieldsmith.algebra.integers import ceil_div, round_up
from fieldsmith.families.hfe.kernels.evaluation import evaluate_kernel
from fieldsmith.families.hfe.kernels.shape import HfeShape
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS


def leftover_strings(shape, key):
    """The end of the last equation is in the spare bits of the others."""
    rest = int.from_bytes(key[shape.leftover_at :], "little")
    strings = [rest >> 8 * shape.leftover_bytes * h for h in range(shape.leftover)]
    for g, string in enumerate(strings[:-1]):
        at = shape.head + g * shape.pad
        moved = string >> shape.monomials & (1 << shape.pad) - 1
        strings[-1] = strings[-1] & (1 << at) - 1 | moved << at
    return strings


@pytest.mark.parametrize("name", ["portable", "sse2", "avx2"])
def test_every_number_of_leftover_equations_and_of_spare_bits(name):
    word = TARGETS[name].widest
    rng = random.Random(word.bits)
    for i, w in enumerate([*range(16, 32), 57, 58, 64, 65, 122]):
        shape = HfeShape(16, 5, 8 - (i + word.bits // 64) % 8, w - 16, TARGETS[name])
        key, size = rng.randbytes(shape.public_key_bytes), shape.coefficient_bytes
        kernel, strings = evaluate_kernel(shape), leftover_strings(shape, key)
        for x in (rng.getrandbits(w), (1 << w) - 1)[: 1 + (w < 32)]:
            bits = [x >> j & 1 for j in range(w)]
            by_rows = [1, *(bits[a] & bits[b] for a in range(w) for b in range(a, w))]
            by_columns = [1, *(bits[a] & bits[b] for b in range(w) for a in range(b + 1))]
            expected = 0
            for at in (n * size for n, value in enumerate(by_rows) if value):
                expected ^= int.from_bytes(key[at : at + size], "little")
            monomials = sum(value << n for n, value in enumerate(by_columns))
            for h, string in enumerate(strings):
                expected |= (string & monomials).bit_count() % 2 << 8 * size + h
            out = bytearray(ceil_div(shape.equations, 8))
            run(kernel, out, x.to_bytes(round_up(w, 64) // 8, "little"), key, i % 2)
            assert int.from_bytes(out, "little") == expected, shape
