"""The kernels under the interpreter, on the inputs that honest keys and ciphertexts seldom give."""

import io
import random
import struct

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.cyclic_product import FftProduct, ToomProduct, choose_cyclic_product
from fieldsmith.algorithms.sparse_vectors import bits_kernel
from fieldsmith.choice import Chooser
from fieldsmith.families.hqc.kernels import reed_muller, sampling
from fieldsmith.families.hqc.kernels.reed_solomon import ConcatenatedCode
from fieldsmith.families.hqc.params import HqcParams
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS
from hqc_model import Model, exact, number, quick, rotations

from support.building import cases

SHAPES = "portable", "avx2", "gfni", "avx512"
SPLITS = (2,), (3,), (4,), (3, 2), (4, 3), (3, 3, 2), (4, 4, 4)


def noise(size):
    return bytearray(random.Random(size).randbytes(size))


def code_of(model, target):
    return ConcatenatedCode(HqcParams("5.1", *model), TARGETS[target])


@pytest.mark.parametrize(
    ("target", "n", "splits"),
    cases(
        [(t, n, s) for t in SHAPES for n in (384, 1031, 2048, 4099) for s in SPLITS],
        [("portable", 1031, (4, 3)), ("avx2", 2048, (3, 2)), ("avx512", 3467, (2,))],
    ),
)
def test_a_product_by_toom_cook(target, n, splits):
    check_product(ToomProduct(n, TARGETS[target], splits))


@pytest.mark.parametrize(
    ("target", "n"),
    cases(
        [
            ("portable", 2048),
            ("portable", 4099),
            ("avx2", 4099),
            ("avx2", 16384),
            ("avx512", 17669),
        ],
        [("avx2", 384)],
    ),
)
def test_a_product_by_the_fft(target, n):
    check_product(FftProduct(n, TARGETS[target]))


@pytest.mark.parametrize(
    ("target", "n", "method"),
    [
        ("portable", 57637, FftProduct),
        ("portable", 4099, ToomProduct),
        ("avx512", 57637, ToomProduct),
    ],
)
def test_the_model_takes_the_fft_for_long_vectors_and_slow_products(target, n, method):
    chooser = Chooser(catalogue.load("hqc1"), TARGETS[target])
    assert type(choose_cyclic_product(n, TARGETS[target], chooser)) is method


def check_product(product):
    """It must ignore what its buffers held."""
    n, rng = product.n, random.Random(product.n)
    a, b, r = (rng.getrandbits(n) | (1 << (n - 1)) for _ in range(3))
    x, y, total = (
        bytearray(v.to_bytes(product.size, "little")) + noise(product.vector_bytes - product.size)
        for v in (a, b, r)
    )
    prepared, work = noise(product.prepared_bytes), noise(product.work.size)
    run(product.prepare_kernel(), prepared, y, work)
    run(product.product_kernel(), total, x, prepared, work)
    ones = [i for i in range(n) if (b >> i) & 1]
    assert number(total[: product.size]) == r ^ rotations(a, ones, n)


@pytest.mark.parametrize("target", SHAPES)
@pytest.mark.parametrize(("n", "weight"), [(17669, 9), (400, 1), (512, 3), (400, 40)])
def test_positions_become_bits(target, n, weight):
    positions = [n - 1, *random.Random(n).sample(range(n - 1), weight - 1)]
    kernel = bits_kernel(TARGETS[target], n, weight)
    bits = noise(kernel.params[0].size)
    run(kernel, bits, struct.pack(f"<{weight}I", *positions))
    assert number(bits) == rotations(1, positions, n)


@pytest.mark.parametrize("target", SHAPES)
def test_the_exact_sampler_drops_repeats_and_draws_from_the_bound_up(target):
    n, weight, rng = 17669, 37, random.Random(1)
    bound = 2**24 // n * n
    draws = [bound, bound - 1, 2**24 - 1, 0, n, bound]
    draws += [rng.randrange(25) + n * rng.randrange(900) for _ in range(weight - len(draws))]
    data = b"".join(draw.to_bytes(3, "little") for draw in draws)
    positions, dropped = (
        noise(sampling.positions_bytes(TARGETS[target].widest, weight)) for _ in range(2)
    )
    run(sampling.exact_kernel(TARGETS[target].widest, n, weight), positions, dropped, data)
    pairs = zip(*(struct.unpack_from(f"<{weight}I", x) for x in (positions, dropped)), strict=True)
    kept = [position for position, is_dropped in pairs if not is_dropped]
    assert len(kept) == len({draw % n for draw in draws if draw < bound})
    assert kept == exact(io.BytesIO(data), n, len(kept))


@pytest.mark.parametrize("target", SHAPES)
def test_the_quick_sampler_follows_chains_of_replacements(target):
    n, weight = 45, 37
    draws, stride = noise(3 * 4 * weight), sampling.positions_bytes(TARGETS[target].widest, weight)
    positions, stream = noise(3 * stride), io.BytesIO(draws)
    run(sampling.quick_kernel(TARGETS[target].widest, n, weight), positions, draws)
    for start in range(0, 3 * stride, stride):
        assert list(struct.unpack_from(f"<{weight}I", positions, start)) == quick(stream, n, weight)


@pytest.mark.parametrize(("target", "n2"), [("portable", 128), ("avx2", 256), ("avx2", 31 * 128)])
def test_the_inner_decoder_finds_the_first_of_the_nearest_words(target, n2):
    model = Model(18 * n2, 18, n2, 2, 1, 1)
    code, words = code_of(model, target), [model.inner_words([s]) for s in range(256)]
    received = [words[0], words[128], words[255], bytes(16) + words[128][16:]]
    received += [random.Random(i).randbytes(n2 // 8) for i in range(model.n1 - len(received))]
    symbols = noise(reed_muller.symbols_bytes(code.word, model.n1))
    run(reed_muller.decode_kernel(code.word, code.params), symbols, b"".join(received))
    for symbol, block in zip(symbols, received, strict=False):
        distances = [(number(word) ^ number(block)).bit_count() for word in words]
        assert symbol == min(range(256), key=lambda s: (distances[s], s % 128, s))


@pytest.mark.parametrize(
    ("target", "n1", "k"),
    cases(
        [(t, *code) for t in SHAPES for code in ((3, 1), (46, 16), (90, 32), (255, 111))],
        [("portable", 15, 9), ("avx2", 20, 6), ("gfni", 46, 16)],
    ),
)
def test_the_code_corrects_up_to_t_symbols_anywhere(target, n1, k):
    model, rng, t = Model(128 * n1, n1, 128, k, 1, 1), random.Random(n1), (n1 - k) // 2
    code, msg, v = code_of(model, target), rng.randbytes(k), bytearray(16 * n1)
    run(code.encode_kernel(), v, msg)
    assert v == model.inner_words(model.reed_solomon(msg))
    kernel = code.correction_kernel(Chooser(catalogue.load("hqc1"), TARGETS[target]))
    for wrong in ([], [n1 - 1], range(t), range(n1 - t, n1), rng.sample(range(n1), t - 1)):
        symbols, found = bytearray(model.reed_solomon(msg)), noise(k)
        for place in wrong:
            symbols[place] ^= rng.randrange(1, 256)
        run(kernel, found, symbols)
        assert found == msg
