"""Compiled evaluate_all and power_sums against python-flint."""

import ctypes
import random
import struct

import flint
import pytest

from support.building import compile_as, generate_into

QUICK = [
    (1, 2, "portable", False),
    (4, 16, "avx2", True),
    (8, 3, "sse2", True),
    (12, 42, "avx2", True),
    (9, 100, "avx2", False),
    (15, 7, "portable", False),
]
SLOW = [
    (10, 700, "avx2", False),
    (20, 9, "avx2", True),
    (13, 8192, "avx2", True),
    (17, 300, "portable", False),
    (6, 1, "ssse3", True),
]


@pytest.mark.parametrize(
    ("m", "length", "target", "asm"),
    QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in SLOW],
)
def test_values_and_sums_agree_with_flint(tmp_path, m, length, target, asm):
    spec = f'family = "field"\ncharacteristic = 2\ndegree = {m}\n[fft]\ncoefficients = {length}'
    built = compile_as(generate_into(tmp_path, spec, targets=[target]), target, asm)
    terms = built.manifest["parameters"]["modulus"].split(" + ")
    exponents = {0 if term == "1" else int(term[2:] or 1) for term in terms}
    modulus = flint.fmpz_mod_poly_ctx(2)([int(i in exponents) for i in range(m + 1)])
    field, rng, points = flint.fq_default_ctx(modulus=modulus), random.Random(m), 1 << m
    size = built.sizes["element"]

    def element(number):
        return field([number >> i & 1 for i in range(m)])

    def call(function, numbers, count):
        given = ctypes.create_string_buffer(size * len(numbers))
        for i, number in enumerate(numbers):
            if number:
                assert (
                    built.from_bytes(ctypes.byref(given, size * i), struct.pack("<I", number)) == 0
                )
        result = ctypes.create_string_buffer(size * count)
        assert function(result, given) == 0

        def read(i):
            encoding = ctypes.create_string_buffer(4)
            built.to_bytes(encoding, ctypes.byref(result, size * i))
            return element(int.from_bytes(encoding.raw, "little"))

        return read

    f = [rng.getrandbits(m) for _ in range(length)]
    polynomial = flint.fq_default_poly_ctx(field)([element(c) for c in f])
    value = call(built.evaluate_all, f, points)
    sample = {0, 1, points - 1, *rng.sample(range(points), min(points, 200))}
    for i in sample:
        assert value(i) == polynomial(element(i)), i

    weights = {i: rng.getrandbits(m) for i in sample}
    total = call(built.power_sums, [weights.get(i, 0) for i in range(points)], length)
    products = {i: element(weight) for i, weight in weights.items()}
    bases = {i: element(i) for i in weights}
    for j in range(length):
        assert total(j) == sum(products.values(), field(0)), j
        products = {i: product * bases[i] for i, product in products.items()}
