"""The Goppa polynomial and the parity-check matrix, and keypair under an embedder's limits."""

import json
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from fieldsmith.algebra import goppa_moduli
from fieldsmith.algebra.binary_field import BinaryField
from fieldsmith.algebra.moduli import default_modulus
from fieldsmith.algorithms.goppa import GoppaCode
from fieldsmith.algorithms.recurrences import MinimalPolynomial
from fieldsmith.families.mceliece.kernels import parity_check
from fieldsmith.fields.bitsliced import Bitsliced
from fieldsmith.ir import V128, V256, W64
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import TARGETS

from support import mceliece_model as model
from support.building import generate_into, make, require
from support.kernels import compile_kernels


def fields(m):
    modulus = default_modulus(m)
    return BinaryField(modulus), model.Field(m, modulus)


def with_noise(rng, elements, m):
    """As 2 bytes each, with random bits above the degree."""
    return struct.pack(f"<{len(elements)}H", *(e | rng.getrandbits(16 - m) << m for e in elements))


def padded(polynomial, length):
    return polynomial + [0] * (length - len(polynomial))


def in_subfield(plain, a, modulus, m, degree):
    """The trace of a down to the subfield of that degree over GF(2^m)."""
    t, total = len(modulus) - 1, []
    for _ in range(t // degree):
        total = plain.plus_multiple(total, 1, a)
        for _ in range(m * degree):
            a = plain.divide(plain.product(a, a), modulus)[1]
    return padded(total, t)


@pytest.mark.parametrize(
    ("m", "t", "dense", "target"),
    [
        (8, 2, False, "portable"),
        (9, 12, True, "avx2"),
        (10, 65, False, "portable"),
        pytest.param(10, 64, True, "portable", marks=pytest.mark.slow),
        pytest.param(14, 128, False, "avx2", marks=pytest.mark.slow),
    ],
)
def test_the_goppa_polynomial_is_the_minimal_one(tmp_path, m, t, dense, target):
    (field, plain), rng = fields(m), random.Random(t)

    def element():
        return [rng.randrange(1 << m) for _ in range(t)]

    modulus = list(goppa_moduli.default_goppa_modulus(field, t))
    if dense:
        modulus = plain.minimal_polynomial(element(), modulus)
    solver = GoppaCode(field, t, TARGETS[target]).solver
    goppa = MinimalPolynomial(solver, tuple(modulus), entry_bytes=2)
    kernels = [goppa.sequence_kernel(), solver.kernel(paired=False), goppa.polynomial_kernel()]
    compiled = compile_kernels(tmp_path, kernels, target, target != "portable", "-O0")

    def minimal_polynomial(beta):
        state, work = (bytearray(rng.randbytes(n)) for n in (solver.state_bytes, goppa.work.size))
        verdict, g = bytearray(8), bytearray(2 * t)
        compiled.power_sequence(state, with_noise(rng, beta, m), work)
        compiled.berlekamp_massey(state, verdict)
        compiled.goppa_polynomial(g, state)
        return [*struct.unpack(f"<{t}H", g), 1] if any(verdict) else None

    assert minimal_polynomial(padded([0, 1], t)) == modulus
    for beta in (element() for _ in range(1 + 60 // t)):
        assert minimal_polynomial(beta) == plain.minimal_polynomial(beta, modulus)
    degenerate = [padded([constant], t) for constant in (0, 1, 77)]
    degrees = [degree for degree in range(2, t) if t % degree == 0 and t < 20]
    degenerate += [in_subfield(plain, element(), modulus, m, degree) for degree in degrees]
    for beta in degenerate:
        assert minimal_polynomial(beta) is None


@pytest.mark.parametrize(("m", "t", "word"), [(8, 4, W64), (9, 2, V128), (13, 3, V256)], ids=str)
def test_the_rows_of_the_parity_check_matrix(m, t, word):
    (field, plain), rng = fields(m), random.Random(m)
    g = list(goppa_moduli.default_goppa_modulus(field, t))
    pi = [0, *(rng.randrange(1 << m) for _ in range(word.bits - 1))]
    rows = [0] * (m * t)
    for j, entry in enumerate(pi):
        alpha = int(f"{entry:0{m}b}"[::-1], 2)
        value = plain.inverse(plain.evaluate(g, alpha))
        for i in range(t):
            for bit in range(m):
                rows[i * m + bit] |= (value >> bit & 1) << j
            value = plain.mul(value, alpha)
    expected = b"".join(row.to_bytes(word.size, "little") for row in [0] * (-m * t % 32) + rows)
    result = bytearray(rng.randbytes(len(expected)))
    kernel = parity_check.rows_kernel(Bitsliced(field, word), t)
    run(kernel, result, with_noise(rng, pi, m), with_noise(rng, g[:-1], m))
    assert result == expected


# Both have several strips on some target, and rows that end inside a byte.
PLAIN = 'm = 11\nn = 1403\nt = 7\n[tuning]\npublic_key = "inverse"'
MOVABLE = 'm = 10\nn = 803\nt = 9\nsemi_systematic = true\n[tuning]\npublic_key = "replay"'
MASKED = MOVABLE + '\nbit_products = "masks"'


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("keys", "target", "asm", "level"),
    [
        (MOVABLE, "avx2", True, "-O1"),
        (PLAIN, "portable", False, "-O0"),
        slow(PLAIN, "avx2", True, "-O2"),
        slow(PLAIN, "avx2", False, "-O0"),
        slow(MASKED, "avx2", False, "-O2"),
        slow(MOVABLE, "portable", False, "-O2"),
    ],
    ids={PLAIN: "plain", MOVABLE: "movable", MASKED: "masked"}.get,
)
def test_keypair_keeps_to_an_embedders_limits(tmp_path, keys, target, asm, level):
    require(target)
    generate_into(tmp_path, f'family = "mceliece"\n{keys}\n', targets=[target])
    (tmp_path / "allocator.h").write_text(
        "#include <stddef.h>\nvoid *test_alloc(size_t);\nvoid test_free(void *, size_t);\n"
        "#define SAMPLE_ALLOC test_alloc\n#define SAMPLE_FREE test_free\n"
    )
    valgrind = shutil.which("valgrind")
    flags = [level, "-include", "allocator.h", *["-DFIELDSMITH_VALGRIND"] * bool(valgrind)]
    make(tmp_path, "build/libsample.a", f"ASM={int(asm)}", f"CFLAGS={' '.join(flags)}")
    source = Path(__file__).with_name("keypair_limits.c")
    link = ["cc", *flags, "-I.", "-pthread", source, "build/libsample.a", "-o", "limits"]
    subprocess.run(link, cwd=tmp_path, check=True)

    scheme = model.McEliece(**json.loads((tmp_path / "manifest.json").read_text())["parameters"])
    key = scheme.keypair(lambda length: b"\7" * length)
    for prefix in [[]] + [[valgrind, "-q", "--error-exitcode=9"]] * bool(valgrind):
        result = subprocess.run([*prefix, "./limits"], cwd=tmp_path, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        assert result.stdout == key.pk + key.sk
