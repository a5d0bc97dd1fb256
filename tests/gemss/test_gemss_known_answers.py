"""The shipped sets: GeMSS against its round-3 known answers, and the others against the model."""

import hashlib
import json

import pytest
from fieldsmith import catalogue
from gemss_library import Scheme
from gemss_model import Model

from support.building import NEWEST_MODES, SHARED, compile_as, generate_into, runs_here
from support.drbg import Drbg, nist_seed

# The first record of each file: SHA-256 of (SHA-256 of pk, sk, signature), cut to 16 bytes.
FIRST_RECORDS = {
    "bluegemss128": "4c113ca3884606d9fbb74f8e75b4015a",
    "bluegemss192": "bd34e9ab14c78ae8d4f26e31e1d64902",
    "bluegemss256": "4f51ee2325c27931d52444d519369ac0",
    "cyangemss128": "6a5b33c7a64a929d8ea3b188e024aa36",
    "cyangemss192": "a96ff9d9e1ca2a5511f706319259cd7a",
    "cyangemss256": "7600cdd878c5a3b4f6037d1b8b34e1bd",
    "gemss128": "8ec23f05be72bd7bfdb09750ae544fc9",
    "gemss192": "a82067f0c7bb751093e211b095ba7dfd",
    "gemss256": "72a4934bd69ca48c3e0540d11d5f70cb",
    "magentagemss128": "71150b8f76a6044183078ddb243cfeb3",
    "magentagemss192": "7e19d2a342aa38e5a2ba613a27fd8b65",
    "magentagemss256": "8887e5ecaef4a79dac715750aac5b3ea",
    "redgemss128": "1af83ce5cf6cbfda26c4c5e5808093ee",
    "redgemss192": "e812e901b34974bc5396685642c65065",
    "redgemss256": "41fbd8c7531c4ceec363f4a8d06bc972",
    "whitegemss128": "24d36a42c935f8affc526d9d00f5c897",
    "whitegemss192": "dc73f7dacbb76cd7433b05d356c48db5",
    "whitegemss256": "b8f0a7d0f0a8c3ec254b660a6f405b78",
}
OTHERS = [
    s.name
    for s in catalogue.shipped()
    if s.family in ("gemss", "gui") and s.name not in FIRST_RECORDS
]
BEST = next(target for target in ("vpclmul", "avx2", "portable") if runs_here(target))


def first_message():
    master = Drbg(bytes(range(48)))
    master(48)
    return master(33)


def build(folder, name, target, asm=True):
    generate_into(folder, name, targets=[target])
    return Scheme(compile_as(folder, target, asm and target != "portable"))


def record(scheme, seed, message):
    rng = Drbg(seed)
    pk, sk = scheme.keypair(rng)
    signature = scheme.sign(message, sk, rng)
    assert scheme.verify(signature, message, pk) == 0
    return hashlib.sha256(pk).digest() + sk + signature


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "target", "asm"),
    [
        ("redgemss128", BEST, True),
        *(slow(name, BEST, True) for name in FIRST_RECORDS if name != "redgemss128"),
        *(slow("magentagemss128", target, False) for target in ("portable", "avx2", "vpclmul")),
        *(slow("redgemss128", *mode) for mode in NEWEST_MODES),
        slow("whitegemss192", "ssse3", True),
        slow("cyangemss256", "ssse3", False),
    ],
)
def test_known_answers(tmp_path, name, target, asm):
    scheme = build(tmp_path, name, target, asm)
    first = record(scheme, nist_seed(0), first_message())
    assert hashlib.sha256(first).hexdigest()[:32] == FIRST_RECORDS[name]
    path = SHARED / "vectors" / "gemss" / f"{name}.json"
    for case in json.loads(path.read_text())[1:] if path.exists() else ():
        found = record(scheme, bytes.fromhex(case["seed"]), bytes.fromhex(case["msg"]))
        assert (
            found.hex()
            == case["pk_sha256"].lower() + case["sk"].lower() + case["signature"].lower()
        )


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("gui96", BEST),
        *(slow(name, BEST) for name in OTHERS if name != "gui96"),
        *(slow(name, "ssse3") for name in ("redgemss128_n176", "redgemss256_n360")),
    ],
)
def test_sets_without_vectors(tmp_path, name, target):
    scheme = build(tmp_path, name, target)
    pk, sk = scheme.keypair(Drbg(nist_seed(0)))
    model = Model(scheme.parameters, sk)
    signature = scheme.sign(b"text", sk, Drbg(nist_seed(1)))
    assert scheme.verify(signature, b"text", pk) == 0
    assert model.verifies(signature, b"text")
    if model.degree <= 17:
        assert signature == model.sign(b"text", Drbg(nist_seed(1)))
