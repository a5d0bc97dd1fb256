"""Compiled 3IC-p and pFLASH against a plain model, pinned vectors, and hostile bytes."""

import ctypes
import random

import pytest
from big_field_model import Model
from fieldsmith import catalogue
from fieldsmith.errors import InputError
from test_rainbow import ERROR_ATTEMPTS, ERROR_SIGNATURE, SEED, Signer, giving, slow

from support.building import compile_as, generate_into


def binary(*exponents):
    return dict.fromkeys((*exponents, 0), 1)


# The model's arguments, and SHA-256 of the public key, the secret key and 8 signatures.
SHIPPED = {
    "ic3p31_18": (
        (31, 18, 18, None, {18: 1, 0: -3}),
        "060de41be2009b803868e697dcdf8237246eca9b5e4f66a6283b1ea93a0093ea",
    ),
    "ic3p16_32": (
        (16, 32, 32, None, binary(128, 7, 2, 1)),
        "9d6b7569cc42100a60a993caf3bd397f41c708faca54a9cdb1751b14e68cdb2b",
    ),
    "pflash16_74_22": (
        (16, 74, 22, 2, binary(296, 7, 3, 2)),
        "58f49620ae3d785c98c1cd547720cbc19ee4610e42cb67b7de00d0d8ed3366a9",
    ),
}
CASES = [
    (31, 7, 6, None, {7: 1, 1: 2, 0: 2}, "avx2", True),
    (16, 15, 4, 3, binary(60, 1), "sse2", False),
    slow((256, 4, 3, None, binary(32, 7, 3, 2), "portable", False)),
    slow((3, 11, 9, None, {11: 1, 2: 1, 0: -1}, "ssse3", True)),
    slow((251, 2, 2, None, {2: 1, 0: 1}, "portable", False)),
    slow((256, 9, 2, 6, binary(72, 10, 9, 3), "avx2", False)),
]


def text(q, degree, minus, alpha=None, family=None):
    lines = f'family = "{family or ("cstar" if alpha else "3ic")}"\n'
    lines += f"q = {q}\ndegree = {degree}\nminus = {minus}\n"
    return lines + (f"alpha = {alpha}\n" if alpha else "")


def check_against_model(signer, model):
    f, n, rng = model.f, model.n, random.Random(1)
    a, s, b = model.maps(SEED)
    maps = SEED + b"".join(map(f.store, [*a, s, *b]))
    assert signer.sk[: len(maps)] == maps
    constant = f.load(signer.sk[len(maps) :])
    assert len(constant) == n
    assert model.elements(constant) == model.central(s)
    polynomials = f.unpack_key(signer.pk, n - 1, model.equations)
    for length in 0, 1, 135, 500:
        message = rng.randbytes(length)
        status, signature = signer.sign(message)
        assert status == signer.verify(signature, message) == 0
        assert model.verify(signature, message, polynomials)


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(request, tmp_path_factory):
    *keys, modulus, target, asm = request.param
    folder = generate_into(tmp_path_factory.mktemp("set"), text(*keys), targets=[target])
    return Signer(compile_as(folder, target, asm)), Model(*keys, modulus)


def test_keys_and_signatures_follow_the_documented_format(case):
    check_against_model(*case)


def test_every_message_is_signed_without_rng(case):
    signer, _ = case
    for i in range(300):
        status, signature = signer.sign(b"%d" % i, rng=giving(b"", 1))
        assert status == signer.verify(signature, b"%d" % i) == 0


def test_a_shift_that_hides_the_sign_is_drawn_again(case):
    signer, model = case
    f, n = model.f, model.n
    pk, sk = (ctypes.create_string_buffer(len(key)) for key in (signer.pk, signer.sk))
    for i in range(150):
        assert signer.built.keypair(pk, sk, giving(bytes([i]) * 32), None) == 0
        digits = f.load(sk.raw[32:])
        assert f.modulus or f.dot(digits[n * n : n * n + n], digits[n - 1 : n * n : n]) != 0
        assert signer.verify(signer.sign(b"m", sk.raw)[1], b"m", pk.raw) == 0


def test_hostile_bytes_are_refused(case):
    signer, model = case
    f, rng, (_, signature) = model.f, random.Random(2), signer.sign(b"m")
    size, number = len(signature), int.from_bytes(signature, "little")
    others = [number ^ 1 << bit for bit in range(8 * size)] + [0, 256**size - 1]
    others += [rng.getrandbits(8 * size) for _ in range(50)]
    if not f.modulus:  # the same digits modulo q, in the first unit and in the last
        last = f.q ** ((model.n - 1) % f.group or f.group)
        others += [number + f.q**f.group, number + (last << 8 * (size - f.unit))]
    for other in others:
        assert signer.verify(other.to_bytes(size, "little"), b"m") == ERROR_SIGNATURE
    assert signer.verify(signature, b"n") == ERROR_SIGNATURE
    for pk in b"\xff" * len(signer.pk), rng.randbytes(len(signer.pk)):
        assert signer.verify(signature, b"m", pk) == ERROR_SIGNATURE


def test_a_damaged_key_ends_signing(case):
    signer, model = case
    if not model.alpha:
        nothing = bytes(signer.sizes["signature"])
        assert signer.sign(b"m", sk=bytes(len(signer.sk))) == (ERROR_ATTEMPTS, nothing)
    assert signer.sign(b"m", sk=b"\xff" * len(signer.sk))[0] in (0, ERROR_ATTEMPTS)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["avx2", "ssse3", "sse2", "portable"])
@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_sets_keep_their_bytes(name, target, tmp_path):
    keys, digest = SHIPPED[name]
    signer = Signer(compile_as(generate_into(tmp_path, name, targets=[target]), target, True))
    if target == "avx2":
        check_against_model(signer, Model(*keys))
    assert signer.digest() == digest


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (text(32, 8, 8), "q: 32 is not supported"),
        (text(31, 86, 8), "degree: 86 .* from 2 to 85"),
        (text(32749, 12, 8), "degree: 12 .* from 2 to 11"),
        (text(31, 8, 1), "minus: 1 .* from 2 to 23"),
        (text(16, 8, 24), "minus: 24 .* from 3 to 23"),
        (text(31, 9, 3, 1), "q: 31 is not supported. Give 16 or 256"),
        (text(256, 129, 3, 1), "degree: 129 .* to 128"),
        (text(16, 32, 8, family="cstar"), "degree: 32 is a power of two"),
        (text(16, 12, 4, 6), "alpha: .* a multiple of 4"),
        (text(16, 12, 4, 12), "alpha: 12 .* from 1 to 11"),
    ],
)
def test_a_bad_spec_names_the_key_and_the_bound(spec, complaint, tmp_path):
    (tmp_path / "bad.toml").write_text(spec)
    with pytest.raises(InputError, match=complaint):
        catalogue.load(str(tmp_path / "bad.toml"))
