"""Compiled UOV and MAYO against NIST's known-answer procedure, the vector files and the model."""

import io
import json
import random
from pathlib import Path

import pytest
from oil_vinegar_model import Mayo, Uov

from support.building import MODES, NEWEST_MODES, SSE_MODES, cases, runs_here
from support.drbg import Drbg
from support.kem import Signer, build_kem
from support.vectors import read_vectors, sha256

ERROR_RANDOM, ERROR_SIGNATURE, ERROR_ATTEMPTS = -3, -4, -5
# SHA-256 of the first record and of the first 100, as liboqs publishes them for round 3.
DIGESTS = json.loads(Path(__file__).with_name("digests.json").read_text())
IN_EVERY_MODE = "uov_ip_pkc", "uov_is_pkc_skc", "mayo2"
BUILDS = [(name, *mode) for name in IN_EVERY_MODE for mode in MODES + SSE_MODES + NEWEST_MODES]
BUILDS += [
    (name, target, target != "portable")
    for name in DIGESTS
    if name not in IN_EVERY_MODE
    for target in ("portable", "ssse3", "avx2", "gfni", "avx512")
]
QUICK = [("uov_ip_pkc", "avx2", True), ("mayo2", "avx512", True)]
every_build = pytest.mark.parametrize(("name", "target", "asm"), cases(BUILDS, QUICK))
OTHERS = {
    "least_uov": Uov(256, 2, 1, "classic"),
    "nibbles": Uov(16, 16, 6, "pkc"),
    "more_oil": Uov(256, 22, 17, "pkc_skc"),
    "least_mayo": Mayo(6, 4, 4, 1, 128, [2, 1, 0, 1]),
    "odd_mayo": Mayo(17, 10, 4, 3, 192, [8, 1, 0, 1]),
    "many_free": Mayo(21, 10, 14, 2, 256, [8, 1, 0, 1]),
}


@pytest.fixture
def scheme(tmp_path_factory, name, target, asm):
    spec = OTHERS[name].spec if name in OTHERS else name
    return build_kem(tmp_path_factory, spec, target, asm, Signer)


def replay(data):
    return io.BytesIO(data).read


def signature(scheme, msg, sk, drawn):
    """Signs with the key, and with its expanded form if it has one."""
    status, sig = scheme.sign(msg, sk, replay(drawn))
    assert status == 0
    if "expanded_key" in scheme.sizes:
        assert scheme.sign(msg, scheme.expand_key(sk)[1], replay(drawn), "sign_expanded") == (
            0,
            sig,
        )
    return sig


@every_build
def test_the_records_have_their_published_digest(scheme, name, target):
    master, texts, total = Drbg(bytes(range(48))), [], 100 if runs_here(target) else 1
    for count in range(total):
        seed, msg = master(48), master(33 * (count + 1))
        draw = Drbg(seed)
        _, pk, sk = scheme.keypair(draw)
        _, sig = scheme.sign(msg, sk, draw)
        assert scheme.verify(sig, msg, pk) == 0
        sm = msg + sig if name.startswith("uov") else sig + msg
        fields = {"count": count, "seed": seed, "mlen": len(msg), "msg": msg, "pk": pk, "sk": sk}
        for key, value in (fields | {"smlen": len(sm), "sm": sm}).items():
            texts.append(f"{key} = {value if isinstance(value, int) else value.hex().upper()}\n")
        texts.append("\n")
    assert sha256("".join(texts[:-1]).encode()) == DIGESTS[name][str(total)]


@every_build
def test_the_edge_cases_of_the_vector_files(scheme, name):
    for record in read_vectors(scheme.built.manifest["family"], name):
        _, pk, sk = scheme.keypair(replay(bytes.fromhex(record["keypair_seed"])))
        assert (sha256(pk), sha256(sk)) == (record["pk_sha256"], record["sk_sha256"])
        for case in (*record.get("edge", ()), record):
            msg, drawn, sig = (bytes.fromhex(case[key]) for key in ("msg", "sign_random", "sig"))
            assert signature(scheme, msg, sk, drawn) == sig, case.get("what")
            assert scheme.verify(sig, msg, pk) == 0
        assert scheme.verify(bytes.fromhex(record["reject_sig"]), msg, pk) == ERROR_SIGNATURE


@pytest.mark.parametrize(
    ("name", "target", "asm"),
    cases(
        [(name, target, True) for name in OTHERS for target in ("avx2", "avx512")]
        + [(name, "portable", False) for name in OTHERS],
        [("nibbles", "portable", False), ("odd_mayo", "avx2", True)],
    ),
)
def test_other_parameters_agree_with_the_model(scheme, name, target):
    """Over GF(16), that many signatures include retries, and free columns before the last."""
    model, rng = OTHERS[name], random.Random(name)
    for length in range(0, 300, 10 if runs_here(target) else 100):
        seed, drawn, msg = map(rng.randbytes, (model.seed_bytes, model.salt_bytes, length))
        _, pk, sk = scheme.keypair(replay(seed))
        assert (pk, sk) == model.keys(seed)
        if expected := model.sign(msg, seed, drawn):
            assert signature(scheme, msg, sk, drawn) == expected
            assert scheme.verify(expected, msg, pk) == 0
        else:
            assert scheme.sign(msg, sk, replay(drawn))[0] == ERROR_ATTEMPTS


@pytest.mark.parametrize(("name", "target", "asm"), QUICK)
def test_any_bytes_are_keys_and_signatures_and_errors_leave_zeros(scheme, name):
    sizes, rng = scheme.sizes, random.Random(name)
    for fill in (bytes, rng.randbytes, lambda size: b"\xff" * size):
        sig, pk = fill(sizes["signature"]), fill(sizes["public_key"])
        assert scheme.verify(sig, b"", pk) == ERROR_SIGNATURE
    sk, nothing = rng.randbytes(sizes["secret_key"]), bytes(sizes["signature"])
    assert scheme.sign(b"", sk, None)[0] == 0
    assert scheme.sign(b"", sk, lambda _: None) == (ERROR_RANDOM, nothing)
    if name.startswith("uov") and runs_here("avx2"):  # S = 0 makes every system singular
        assert scheme.sign(b"", bytes(len(sk)), None) == (ERROR_ATTEMPTS, nothing)
