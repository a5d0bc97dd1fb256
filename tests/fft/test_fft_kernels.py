"""The FFT and its derived transpose, in the interpreter, against Horner's rule and plain sums."""

import random

import pytest
from fieldsmith.algebra.additive_fft import subset_sums
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algorithms.fft import AdditiveFFT, FftShape
from fieldsmith.fields.bitsliced import Bitsliced
from fieldsmith.ir import V128, V256, V512, W64, Loop, walk
from fieldsmith.ir.interpreter import run
from fieldsmith.passes.transpose import transpose

from support.blocks import elements
from support.widths import target_of

SHAPES = [
    (7, W64, 1),
    (7, W64, 128),
    (8, V128, 3),
    (8, V128, 41),
    (9, W64, 7),
    (9, V256, 200),
    (10, W64, 400),
    (10, V256, 5),
    (10, V512, 5),
    (12, V256, 65),
    (12, V512, 128),
    (13, V256, 129),
    (13, W64, 13),
    (16, V256, 3),
    (16, V256, 4),
]


def build(m, word, length):
    sliced = Bitsliced(BinaryField(default_modulus(m)), word)
    return AdditiveFFT(
        "fft", FftShape(sliced, tuple(1 << i for i in range(m)), length), target_of(word)
    )


@pytest.mark.parametrize(("m", "word", "length"), SHAPES)
def test_values_are_those_of_horners_rule(m, word, length):
    fft, rng = build(m, word, length), random.Random(length)
    sliced, shape = fft.sliced, fft.shape
    f = [rng.getrandbits(m) for _ in range(length)]
    placed = [f[i] if i < length else 0 for i in shape.index_at]
    values = bytearray(fft.value_bytes)
    run(fft.kernel, values, bytearray(sliced.table("", placed, "").data))
    found, points = elements(sliced, values), subset_sums(shape.basis)
    for i in [0, 1, len(points) - 1, *rng.sample(range(len(points)), 60)]:
        expected = 0
        for coefficient in reversed(f):
            expected = sliced.algebra.mul(expected, points[i]) ^ coefficient
        assert found[i] == expected, i


@pytest.mark.parametrize(("m", "word", "length"), SHAPES)
def test_the_transpose_is_the_adjoint_on_all_of_memory(m, word, length):
    fft, rng = build(m, word, length), random.Random(length)
    backward = transpose(fft.kernel, fft.FIXED)

    def noise():
        return [bytearray(rng.randbytes(n)) for n in (fft.value_bytes, fft.coefficient_bytes)]

    def parities(kernel, x, y):
        image = [bytearray(part) for part in x]
        run(kernel, *image)
        return (int.from_bytes(b"".join(image)) & int.from_bytes(b"".join(y))).bit_count() % 2

    for x, y in [(noise(), noise()) for _ in range(4 if m > 10 else 10)]:
        assert parities(fft.kernel, x, y) == parities(backward, y, x)


def test_the_transpose_keeps_its_loops():
    fft = build(12, V256, 128)
    sizes = [len(list(walk(k.body))) for k in (fft.kernel, transpose(fft.kernel, fft.FIXED))]
    assert sum(isinstance(s, Loop) for s in transpose(fft.kernel, fft.FIXED).body) >= 6
    assert sizes[1] < 1.5 * sizes[0]
