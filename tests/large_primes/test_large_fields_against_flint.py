"""Compiled fields of large characteristic against FLINT, for each method that can be chosen."""

import ctypes
import json
import random
import re
import struct

import pytest

from support.building import MODES, NEWEST_MODES, ROOT, SSE_MODES, compile_as, generate_into
from support.large_fields import P256, Against, field, random_prime, with_random_modulus

_NAMES = sorted(path.stem for path in (ROOT / "specs/field").glob("*.toml"))
SHIPPED = [
    name for name in _NAMES if re.match(r"amns|bls12(?!.*tower)|bn254|brainpool|p\d|secp", name)
]


def build(folder, spec, target, asm=True, cflags="-O0"):
    generate_into(folder, spec, targets=[target])
    cflags = "-O1" if target == "avx512" else cflags  # which needs an optimised build
    return compile_as(folder, target, asm and target != "portable", cflags)


def kernels_of(built, target):
    return {k["name"] for k in built.manifest["kernels"] if k["target"] == target}


@pytest.fixture(scope="module")
def general_prime(tmp_path_factory):
    return generate_into(tmp_path_factory.mktemp("general"), "brainpool256")


@pytest.mark.parametrize(
    ("target", "asm"), [("portable", False), ("avx2", True), ("vpclmul", True)]
)
def test_a_general_prime(general_prime, target, asm):
    Against(compile_as(general_prime, target, asm)).check_all()


LIMBS = {
    "the least prime": (field(32771, 9, product="karatsuba"), "portable", "karatsuba_9"),
    "a full word": (field("2^64 - 2^32 + 1", 4, product="schoolbook"), "avx2", "base_add_product"),
    "folding": ("p25519", "vpclmul", "mul"),
    "a prime that ends in ones": ("p256", "avx2", "mul"),
    "a top word of ones": (field("2^192 - 2^64 - 1"), "vpclmul", "mul"),
    "one full word": (field("2^64 - 2^32 + 1"), "vpclmul", "mul"),
    "two full words": (field(random_prime(128, 3)), "vpclmul", "mul"),
    "without spare bits": (field(P256, 4, product="karatsuba"), "vpclmul", "square_karatsuba_4"),
    "the levels inside a flat field": ("bls12_381_12", "vpclmul", "level_product_6"),
    "folding in an extension": (field("2^521 - 1", 2), "avx2", "base_root"),
    "rows in a loop": (field(random_prime(1024, 1)), "vpclmul", "mul"),
    "large terms": (with_random_modulus(2**127 - 1, 6, (0, 5)), "vpclmul", "long_mul"),
    "a dense modulus": (
        with_random_modulus(random_prime(130, 2), 38, range(38), representation="montgomery"),
        "vpclmul",
        "block_frobenius_1",
    ),
    "coefficients in lanes": (
        field("2^127 - 1", 5, product="schoolbook", base_product="lanes"),
        "avx512",
        "lane_product_5",
    ),
    "no carry instructions": (field("2^89 - 1", reduction="montgomery"), "sse2", "mul"),
}


@pytest.mark.parametrize(("spec", "target", "kernel"), LIMBS.values(), ids=LIMBS)
def test_limbs(tmp_path, spec, target, kernel):
    built = build(tmp_path, spec, target)
    assert kernel in kernels_of(built, target)
    Against(built).check_all()


def check_extreme_digits(against, target):
    """Elements whose digits all stand at the printed bound, with the signs that add up most."""
    head = (against.built.folder / f"src/{target}/add.c").read_text()
    stated = r"is (\d+) signed 32-bit digits d, with \|d\[i\]\| <= (\d+)"
    n, rho = map(int, re.search(stated, " ".join(head.replace(" * ", " ").split())).groups())
    lanes = {"portable": 2, "sse2": 4}.get(target, 8)
    padding = [0] * (-n % lanes)
    patterns = [rho] * n, [-rho] * n, [rho, *[-rho] * (n - 1)]
    raw = [struct.pack(f"<{n + len(padding)}i", *d, *padding) * against.m for d in patterns]
    elements = [ctypes.create_string_buffer(data, against.size) for data in raw]
    r = against.put()
    for x in elements:
        for y in elements:
            a, b = against.get(x), against.get(y)
            for name, expected in (
                ("mul", a * b % against.modulus),
                ("add", a + b),
                ("sub", a - b),
            ):
                getattr(against.built, name)(r, x, y)
                assert against.get(r) == expected, name
                assert max(map(abs, struct.unpack_from(f"<{len(raw[0]) // 4}i", r))) <= rho
            assert against.built.equal(x, y) == (a == b)


AMNS = {
    "Karatsuba on the FFT": ("amns300_32", "avx2", "fft_product_16"),
    "a coefficient that wraps": ("amns300_17", "avx2", "fft_product_17"),
    "two divisions": (field(200, 7, product="dft"), "portable", "fft_product_7"),
    "17 digits": (field(P256, representation="amns"), "avx2", "divide_32"),
    "pairs of coefficients in registers": ("amns300_32", "avx512", "paired_fft_product_32"),
    "another lambda": (field("2^255 - 19", representation="amns"), "avx2", "divide_64"),
    "the plain DFT": (field(random_prime(60, 3, 10), 5, product="dft"), "sse2", "dft_product_5"),
}


@pytest.mark.parametrize(("spec", "target", "kernel"), AMNS.values(), ids=AMNS)
def test_amns(tmp_path, spec, target, kernel):
    built = build(tmp_path, spec, target)
    assert any(name.endswith(kernel) for name in kernels_of(built, target))
    against = Against(built)
    against.check_all()
    check_extreme_digits(against, target)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_amns_for_a_prime_of_no_special_form(tmp_path, seed):
    rng = random.Random(seed)
    bits, degree = rng.randint(16, 300), rng.randint(1, 6)
    if seed % 2:
        spec = f"characteristic_seed = {seed}\n" + field(bits, degree, representation="amns")
    else:
        spec = field(random_prime(bits, seed), degree, representation="amns")
    target = ("avx512", "portable", "sse2", "avx2")[seed // 2]
    against = Against(build(tmp_path, spec, target))
    against.check_all()
    check_extreme_digits(against, target)


@pytest.mark.slow
def test_another_lambda_in_registers(tmp_path):
    spec = field("2^255 - 19", 3, representation="amns", base_product="toeplitz")
    against = Against(build(tmp_path, spec, "avx512"))
    against.check_all()
    check_extreme_digits(against, "avx512")


@pytest.mark.parametrize(("p", "m", "how"), [("2^127 - 1", 1, "montgomery"), (100, 2, "amns")])
def test_roots(tmp_path, p, m, how):
    spec = field(p, m, representation=how) + "\n[roots]\ndegree = 5"
    f = Against(build(tmp_path, spec, "avx2"))
    for count in (1, 2, 3, 5):
        roots, product = [f.random() for _ in range(count)], [f.ring([7]), *[f.ring([])] * 5]
        for root in roots:
            pairs = zip([0, *product], product, strict=False)
            product = [(low - root * high) % f.modulus for low, high in pairs]
        found = f.put(*product)
        assert f.built.roots(found, found) == count
        expected = sorted(roots, key=lambda root: f.encode(root)[::-1])
        assert [f.get(found, i) for i in range(count)] == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_set(tmp_path, name):
    generate_into(tmp_path, name)
    present = json.loads((tmp_path / "manifest.json").read_text())["targets"]
    for target, asm in MODES + [mode for mode in NEWEST_MODES if mode[0] in present]:
        Against(compile_as(tmp_path, target, asm, "-O2")).check_all()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SHIPPED if name.startswith("amns")])
def test_the_grid_has_room_for_extreme_digits(tmp_path, name):
    bits, degree = map(int, name[4:].split("_"))
    built = build(tmp_path, field(bits, degree, representation="amns"), "avx2", cflags="-O1")
    check_extreme_digits(Against(built), "avx2")


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(s, marks=pytest.mark.slow) for s in (0, *range(2, 30)))]
)
def test_a_random_spec(tmp_path, seed):
    rng = random.Random(seed)
    bits, degree = rng.randint(16, rng.choice([70, 300, 700])), rng.randint(1, rng.choice([6, 24]))
    if seed % 2:
        spec = field(bits, degree, representation="amns")
    else:
        p, dense = random_prime(bits, seed, rng.choice([2, 64, 96])), rng.random() < 0.4
        spec = with_random_modulus(p, degree, range(degree)) if dense else field(p, degree)
    Against(build(tmp_path, spec, *rng.choice([*MODES, *SSE_MODES]))).check_all()
