"""The kernels that find sums and recurrences, in the interpreter, against plain Python."""

import random

import pytest
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algorithms.elimination import ByMasks, ByTables
from fieldsmith.algorithms.recurrences import BerlekampMassey
from fieldsmith.families.mceliece.kernels import decoding, syndrome
from fieldsmith.families.mceliece.kernels.batch_syndrome import MatrixSyndromes
from fieldsmith.families.mceliece.kernels.code import McElieceCode
from fieldsmith.fields.bitsliced import Bitsliced
from fieldsmith.fields.bitsliced.factors import Factors
from fieldsmith.ir import V128, V256, V512, W64, Builder
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import AVX512

from support.blocks import elements
from support.widths import target_of


def recurrent(field, start, c, terms):
    """The sequence that the connection polynomial c, with c[0] = 1, makes of `start`."""
    sequence = list(start)
    while len(sequence) < terms:
        term = 0
        for coefficient, earlier in zip(c[1:], reversed(sequence), strict=False):
            term ^= field.mul(coefficient, earlier)
        sequence.append(term)
    return sequence


# Each way to hold the rows: with cells to spare, with none, and with terms left for inner products.
@pytest.mark.parametrize(
    ("word", "t", "paired"),
    [
        (V256, 5, True),
        (V256, 5, False),
        (V256, 67, True),
        (W64, 37, False),
        pytest.param(W64, 70, False, marks=pytest.mark.slow),
        pytest.param(V128, 65, False, marks=pytest.mark.slow),
        pytest.param(V256, 64, True, marks=pytest.mark.slow),
        pytest.param(V256, 127, True, marks=pytest.mark.slow),
        (V256, 65, False),
        (V512, 67, True),
        (V128, 8, "bytes"),
        (V256, 19, "bytes"),
        pytest.param(V128, 67, "bytes", marks=pytest.mark.slow),
        pytest.param(V512, 64, "bytes", marks=pytest.mark.slow),
        pytest.param(V512, 131, "bytes", marks=pytest.mark.slow),
        pytest.param(V512, 128, False, marks=pytest.mark.slow),
        pytest.param(V512, 131, True, marks=pytest.mark.slow),
        pytest.param(V512, 261, False, marks=pytest.mark.slow),
        pytest.param(V256, 130, False, marks=pytest.mark.slow),
        pytest.param(V256, 261, False, marks=pytest.mark.slow),
    ],
)
def test_the_recurrence_is_found_and_its_length_judged(word, t, paired):
    field, rng = BinaryField(default_modulus(9)), random.Random(t)
    sliced = Bitsliced(field, word)
    solver = BerlekampMassey(sliced, AVX512 if paired == "bytes" else target_of(word), t)
    kernel = solver.bytewise_kernel() if paired == "bytes" else solver.kernel(paired)

    def solve(sequence):
        state = bytearray(sliced.table("", sequence, "").data.ljust(solver.state_bytes, b"\0"))
        verdict = bytearray(8)
        run(kernel, state, verdict)
        found = elements(sliced, state)[: t + 1]
        return bytes(verdict), [field.mul(x, field.inv(found[0] or 1)) for x in found]

    c = [1, *(rng.randrange(1, field.order) for _ in range(t))]
    # The second start makes the length jump to t at once.
    for start in ([rng.getrandbits(9) for _ in range(t)], [0] * (t - 1) + [1]):
        assert solve(recurrent(field, start, c, 2 * t)) == (b"\xff" * 8, c)
    shorter = recurrent(field, [rng.getrandbits(9) for _ in range(t - 1)], c[:-1], 2 * t)
    assert solve(shorter) == (bytes(8), [*c[:-1], 0])
    shorter[-1] ^= 1  # the very last step makes the length t + 1
    assert solve(shorter)[0] == bytes(8)


@pytest.mark.parametrize("modulus", [0b111, 0x11B, 0x1F9, *map(default_modulus, (12, 13, 20))])
def test_a_prepared_factor_gives_the_product(modulus):
    field, rng = BinaryField(modulus), random.Random(modulus)
    sliced = Bitsliced(field, W64)
    factors, k = Factors(sliced), Builder("twice", "r = r * f * f, with f in both forms.")
    r, f, prepared = k.inout("r", sliced.size), k.input("f", None), k.inout("prepared", None)
    r.store_words(factors.mul(sliced.load(r), prepared))
    prepared.store_words(factors.prepare(sliced.load(f)))
    r.store_words(factors.mul(sliced.load(r), prepared))
    xs, ys = ([rng.getrandbits(field.degree) for _ in range(64)] for _ in range(2))
    result, table = bytearray(sliced.table("", xs, "").data), factors.table("", ys, "")
    run(k.finish(), result, sliced.table("", ys, "").data, bytearray(table.data))
    expected = [field.mul(x, field.sqr(y)) for x, y in zip(xs, ys, strict=True)]
    assert elements(sliced, result) == expected


# More than one patch in each direction, and no size a multiple of a byte or a tile.
@pytest.mark.parametrize(
    ("method", "word"),
    [(ByTables, V128), pytest.param(ByMasks, W64, marks=pytest.mark.slow)],
)
def test_the_matrix_and_the_fft_give_the_same_sums(method, word):
    product, t = method(target_of(word), word), 17
    field, rng = BinaryField(default_modulus(9)), random.Random(t)
    code = McElieceCode(field, t, product.target, 400)
    sliced, size, count = code.sliced, code.syndrome_bytes, 35
    weights, control = rng.randbytes(code.value_bytes), rng.randbytes(17 * code.q // 16)
    cts = [rng.getrandbits(9 * t).to_bytes(size, "little") for _ in range(count)]
    matrix = MatrixSyndromes(code, product, size + 3)
    batch, work = bytearray(sliced.width * sliced.size), bytearray(b"\xff" * matrix.work.size)
    run(matrix.kernel, batch, work, b"\xff\xff\xff".join(cts), count, weights, control)
    found = elements(sliced, batch)[: 2 * t * sliced.width]
    received, by_fft = decoding.received_kernel(code), syndrome.syndrome_kernel(code)
    for i in (0, count - 1):
        bits, sums = bytearray(code.q // 8), bytearray(sliced.size)
        run(received, bits, cts[i], control)
        run(by_fft, sums, bits, weights, bytearray(code.value_bytes))
        assert found[i :: sliced.width] == elements(sliced, sums)[: 2 * t]
    assert not any(found[count :: sliced.width])
