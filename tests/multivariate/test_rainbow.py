"""Compiled Rainbow and TTS against a plain model, pinned vectors, and hostile bytes."""

import ctypes
import hashlib
import random
import tomllib

import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError
from rainbow_model import Model

from support.building import MODES, ROOT, SSE_MODES, compile_as, generate_into

RNG = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
SEED, SALT = bytes(range(32)), bytes(range(100, 116))
ERROR_RANDOM, ERROR_SIGNATURE, ERROR_ATTEMPTS = -3, -4, -5

# SHA-256 of the public key, the secret key and the signatures of 8 messages.
PINNED = {
    "rainbow16_24_20_20": "dd1f2cbe4c9a98ff10ca49a5050e0c4449c4daa026efb2636306ff08c37894f3",
    "rainbow256_18_12_12": "be8b5c828babbd1016bb52fe106e3e28731ead5062a09f3a8d03d4afa510b645",
    "rainbow31_16_16_8_16": "7d9ab5a4b95958790774cb83309fe8fd81d8cb0045411eacc292cb54c9746cae",
    "rainbow31_24_20_20": "0fe2b3617aaa20d3610b6a97c1742d5e136d2f398ad5fc1f3f1111359a5e0622",
    "tts16_24_20_20": "30cf3b2184ffd4f6cf5eae9cbfae46c03efcd88e39bf060bfc4b75e51943ba55",
    "tts256_18_12_12": "41e7492efa62343c6ade77a51fe383a31732a23cd430d4eb08cdb188b77d52f9",
    "tts31_16_16_8_16": "d2d736bb6682d92b5b8812a469a3e85f38e9ddd0fbf993dc988285ef2f9fad54",
    "tts31_24_20_20": "b452021bd1bdeff61f662aeb709e1fcfd72008385ece817e8fe01c13b53fe087",
}


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


def giving(data, status=0):
    def rng(ctx, out, size):
        ctypes.memmove(out, data, min(size, len(data)))
        return status or size != len(data)

    return RNG(rng)


class Signer:
    def __init__(self, built):
        self.built, self.sizes = built, built.sizes
        pk, sk = (ctypes.create_string_buffer(self.sizes[k]) for k in ("public_key", "secret_key"))
        assert built.keypair(pk, sk, giving(SEED), None) == 0
        self.pk, self.sk = pk.raw, sk.raw

    def sign(self, message, sk=None, rng=None):
        size = self.sizes["signature"]
        out = ctypes.create_string_buffer(b"\xff" * size, size)
        arguments = message, ctypes.c_size_t(len(message)), sk or self.sk, rng or giving(SALT)
        return self.built.sign(out, *arguments, None), out.raw

    def verify(self, signature, message, pk=None):
        return self.built.verify(signature, message, ctypes.c_size_t(len(message)), pk or self.pk)

    def digest(self):
        signatures = (self.sign(bytes(50 * i))[1] for i in range(8))
        return hashlib.sha256(b"".join([self.pk, self.sk, *signatures])).hexdigest()


def text(q, layers, sparse=False):
    return f'family = "rainbow"\nq = {q}\nlayers = {layers}\nsparse = {str(sparse).lower()}\n'


def check_against_model(signer, model):
    f, rng = model.f, random.Random(1)
    sk, a, s, b, terms = model.secret_key(SEED)
    assert signer.sk == sk
    polynomials = f.unpack_key(signer.pk, model.n, model.m)
    for _ in range(3):
        x = [rng.randrange(f.q) for _ in range(model.n)]
        (w,) = f.product([list(map(f.sub, x, s))], a)
        (y,) = f.product([f.evaluate(polynomials, w)], b)
        assert y == list(map(f.sub, model.central(terms, x), model.central(terms, s)))
    for length in 0, 1, 135, 500:
        message = rng.randbytes(length)
        status, signature = signer.sign(message)
        assert (status, signature[-16:]) == (0, SALT)
        assert model.verify(signature, message, polynomials)


ODD_SHAPES = [
    (7, [5, 40, 1], False),
    (127, [35, 17], True),
    (251, [3, 4, 18], False),
    (16, [2, 19], False),
    (256, [40, 33], True),
]
CASES = [
    (31, [9, 7, 6], False, "avx2", True),
    slow((3, [11, 9, 3, 14], True, "ssse3", True)),
    (16, [8, 5, 9], True, "sse2", False),
    slow((256, [5, 1, 6], False, "avx2", False)),
    slow((32749, [4, 3], True, "portable", False)),
    *(slow((*parameters, *mode)) for parameters in ODD_SHAPES for mode in MODES[:3] + SSE_MODES),
]


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(request, tmp_path_factory):
    *parameters, target, asm = request.param
    folder = generate_into(tmp_path_factory.mktemp("set"), text(*parameters), targets=[target])
    return Signer(compile_as(folder, target, asm)), Model(*parameters)


def test_keys_and_signatures_follow_the_documented_format(case):
    check_against_model(*case)


def test_singular_layers_are_retried(case):
    signer, _ = case
    for i in range(1000):
        status, signature = signer.sign(b"%d" % i)
        assert status == signer.verify(signature, b"%d" % i) == 0


def test_hostile_bytes_are_refused(case):
    signer, model = case
    f, rng, (_, signature) = model.f, random.Random(2), signer.sign(b"m")
    size, number = len(signature), int.from_bytes(signature, "little")
    flipped = [(number ^ 1 << bit).to_bytes(size, "little") for bit in range(8 * size)]
    for bad in bytes(size), b"\xff" * size, *flipped, *(rng.randbytes(size) for _ in range(50)):
        assert signer.verify(bad, b"m") == ERROR_SIGNATURE
    assert signer.verify(signature, b"n") == ERROR_SIGNATURE
    for pk in b"\xff" * len(signer.pk), rng.randbytes(len(signer.pk)):
        assert signer.verify(signature, b"m", pk) == ERROR_SIGNATURE

    def aliases(data, digits):
        """Other bytes with the same digits modulo q."""
        for at, held in (0, f.group), (len(data) - f.unit, digits % f.group or f.group):
            unit = int.from_bytes(data[at : at + f.unit], "little") + f.q**held
            if unit < 256**f.unit:
                yield data[:at] + unit.to_bytes(f.unit, "little") + data[at + f.unit :]

    for alias in aliases(signature[:-16], model.n):
        assert signer.verify(alias + SALT, b"m") == ERROR_SIGNATURE
    for alias in aliases(signer.pk, model.n * (model.n + 3) // 2):
        assert signer.verify(signature, b"m", alias) == ERROR_SIGNATURE


def test_a_failure_leaves_no_signature(case):
    signer, model = case
    nothing = bytes(signer.sizes["signature"])
    assert signer.sign(b"m", rng=giving(SALT, 1)) == (ERROR_RANDOM, nothing)
    if not model.sparse:
        assert signer.sign(b"m", sk=bytes(len(signer.sk))) == (ERROR_ATTEMPTS, nothing)
    assert signer.sign(b"m", sk=b"\xff" * len(signer.sk))[0] in (0, ERROR_ATTEMPTS)


@pytest.mark.parametrize("name", [n if n == "tts256_18_12_12" else slow(n) for n in PINNED])
def test_shipped_sets_keep_their_bytes(name, tmp_path):
    keys = tomllib.loads((ROOT / "specs" / "rainbow" / f"{name}.toml").read_text())
    signer = Signer(compile_as(generate_into(tmp_path, name, targets=["avx2"]), "avx2", True))
    check_against_model(signer, Model(keys["q"], keys["layers"], keys.get("sparse", False)))
    assert signer.digest() == PINNED[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", PINNED)
def test_every_target_gives_the_same_bytes(name, tmp_path):
    targets = "portable", "sse2", "ssse3", "gfni", "avx512"
    generate_into(tmp_path, name, targets=targets)
    for target in targets:
        assert Signer(compile_as(tmp_path, target, True)).digest() == PINNED[name]


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (text(32, [8, 8]), "q: 32 is not supported. Give 16, 256 or an odd prime below 32768"),
        (text(2, [8, 8]), "q: 2 is out of range"),
        (text(31, 8), "layers: 8 is not a list"),
        (text(31, [8]), "layers: a list of length 1"),
        (text(31, [8, 0]), "layers: 0 is not a count"),
        (text(31, [8, "4"]), "layers: .4. is not a count"),
        (text(31, [200, 57]), "layers: .* 257 variables, and the limit is 256"),
        (text(31, [4, 5], True), "layers: a sparse layer .* at most 4"),
        (text(3, [3, 5]), "layers: .* at least 4"),
        (text(3, [20] + [4] * 12), "layers: .* the limit is 256"),
    ],
)
def test_a_bad_spec_names_the_key_and_the_bound(spec, complaint, tmp_path):
    (tmp_path / "bad.toml").write_text(spec)
    with pytest.raises(InputError, match=complaint):
        catalogue.load(str(tmp_path / "bad.toml"))
