"""Compiled HQC against NIST's known-answer procedure, the vector files and the model."""

import hashlib
import io
import random

import pytest
from hqc_model import SETS, Model, flipped, key_hash

from support.building import MODES, NEWEST_MODES, SSE_MODES, cases, runs_here
from support.drbg import Drbg
from support.kem import build_kem
from support.vectors import read_vectors, sha256

# SHA-256 of the first record and of the first 100, as liboqs publishes them for version 5.1.
DIGESTS = {
    ("hqc1", 1): "e06a2111c37e22b4fe7268f99f7e10df7dec755326800da19a5b4a4fc513ee62",
    ("hqc3", 1): "20f8ae4ba7c449b6e1941df1efb3e8659dcff1cfedbae0c1287fef1ce79de3b2",
    ("hqc5", 1): "80fddaba6f95e1ed6ca1b155e5808fee6da1fafdff8d442af8155f548c833c71",
    ("hqc1", 100): "568f1eed2dc6ff810c5957bb6380bd23691dde8dbb3261b9a56c2c3908bd914e",
    ("hqc3", 100): "e925e69ee0c0edee85b8f7723ed8e935b605faf3d7b38b3b5a7676e168ca2206",
    ("hqc5", 100): "6d7bf466c6284ea08e39f6149a6b3bef90987f1c88c0392449e5065eb71ffe02",
}
BUILDS = [("hqc1", *mode) for mode in MODES + SSE_MODES + NEWEST_MODES]
BUILDS += [
    (name, target, target != "portable")
    for name in ("hqc3", "hqc5")
    for target in ("portable", "avx2", "vpclmul", "gfni", "avx512")
]
every_build = pytest.mark.parametrize(
    ("name", "target", "asm"), cases(BUILDS, [("hqc1", "avx2", True)])
)
OTHERS = {
    "least": Model(384, 3, 128, 1, 1, 1),
    "whole_bytes": Model(2304, 9, 256, 3, 9, 9),
    "long_message": Model(32653, 255, 128, 201, 30, 41),
    "long_vector": Model(2**18, 140, 1024, 10, 400, 300),
}


@pytest.fixture
def kem(tmp_path_factory, name, target, asm):
    return build_kem(tmp_path_factory, OTHERS[name].spec if name in OTHERS else name, target, asm)


@pytest.fixture
def records(name):
    return read_vectors("hqc", name)


def succeeded(result):
    assert result[0] == 0
    return result[1] if len(result) == 2 else result[1:]


def replay(case, *keys):
    return io.BytesIO(bytes.fromhex("".join(case[key] for key in keys))).read


def with_noisy_s(model, pk, expanded, bits):
    """Inverts the lowest bits of s in both keys. That is noise which passes the comparison."""
    pk, size = flipped(pk, ((1 << bits) - 1) << 256), model.size
    h, y, sigma = expanded[:size], expanded[2 * size : 3 * size], expanded[-model.k :]
    return pk, h + pk[32:] + y + key_hash(pk) + sigma


@every_build
def test_the_records_have_their_published_digest(kem, name, target):
    seeds, texts, total = Drbg(bytes(range(48))), [], 100 if runs_here(target) else 1
    for count in range(total):
        draw = Drbg(seed := seeds(48))
        pk, sk = succeeded(kem.keypair(draw))
        ct, ss = succeeded(kem.enc(pk, draw))
        assert kem.dec(ct, sk) == (0, ss)
        fields = {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}
        lines = (f"{key} = {value.hex().upper()}\n" for key, value in fields.items())
        texts.append(f"count = {count}\n" + "".join(lines))
    assert sha256("\n".join(texts).encode()) == DIGESTS[name, total]


@every_build
def test_the_edge_cases_of_the_vector_files(kem, records):
    for record in records:
        for case in record["keys"]:
            pk, _ = succeeded(kem.keypair(replay(case, "keypair_seed")))
            assert sha256(pk) == case["pk_sha256"], case["what"]
        pk, sk = succeeded(kem.keypair(replay(record, "keypair_seed")))
        for case in (*record["repeat"], record):
            ct, ss = succeeded(kem.enc(pk, replay(case, "enc_msg", "enc_salt")))
            assert (sha256(ct), ss.hex()) == (case["ct_sha256"], case["ss"])
            assert kem.dec(ct, sk) == (0, ss)
        for case in (*record["edge"], {"flip": 0, "ss": record["reject_ss"]}):
            assert succeeded(kem.dec(flipped(ct, 1 << case["flip"]), sk)).hex() == case["ss"]


@every_build
def test_the_noisy_vectors_are_corrected_up_to_t_symbols(kem, name, records):
    for record in records:
        pk, sk = succeeded(kem.keypair(replay(record, "keypair_seed")))
        for case in record["noisy"]:
            keys = with_noisy_s(SETS[name], pk, succeeded(kem.expand_key(sk)), case["flip"])
            ct, ss = succeeded(kem.enc(keys[0], replay(case, "enc_msg", "enc_salt")))
            assert (sha256(ct), ss.hex()) == (case["ct_sha256"], case["enc_ss"])
            assert succeeded(kem.dec_expanded(ct, keys[1])).hex() == case["dec_ss"], case["what"]


@every_build
def test_a_noisy_key_still_decapsulates(kem, name):
    """This needs no files. That much noise makes about t / 2 symbols wrong."""
    rng, bits = random.Random(name), {"hqc1": 31, "hqc3": 55, "hqc5": 65}[name]
    pk, sk = succeeded(kem.keypair(rng.randbytes))
    pk, expanded = with_noisy_s(SETS[name], pk, succeeded(kem.expand_key(sk)), bits)
    for _ in range(5):
        ct, ss = succeeded(kem.enc(pk, rng.randbytes))
        assert kem.dec_expanded(ct, expanded) == (0, ss)


@pytest.mark.parametrize(
    ("name", "target", "asm"),
    cases(
        [(name, target, True) for name in OTHERS for target in ("avx2", "avx512")]
        + [(name, "portable", False) for name in OTHERS],
        [("hqc1", "avx2", True), ("whole_bytes", "avx512", True)],
    ),
)
def test_any_parameters_and_any_bytes_agree_with_the_model(kem, name):
    model, rng = (SETS | OTHERS)[name], random.Random(name)
    for _ in range(3):
        pk, sk = succeeded(kem.keypair(rng.randbytes))
        assert pk == model.keys(sk)[0]
        for key in (rng.randbytes(len(pk)), b"\xff" * len(pk), pk):
            msg, salt = rng.randbytes(model.k), rng.randbytes(16)
            ct, ss = succeeded(kem.enc(key, io.BytesIO(msg + salt).read))
            assert (ct, ss) == model.enc(key, msg, salt)
            assert kem.dec(ct, sk) == (0, ss if key is pk else model.rejection(ct, sk))
        for bit in (0, 8 * model.size - 1, 8 * (len(ct) - 16) - 1):
            damaged = flipped(ct, 1 << bit)
            assert kem.dec(damaged, sk) == (0, model.rejection(damaged, sk))
    ct, expanded = b"\xff" * len(ct), b"\xff" * kem.sizes["expanded_key"]
    rejection = hashlib.sha3_256(expanded[-32 - model.k :] + ct + b"\3").digest()
    assert kem.dec_expanded(ct, expanded) == (0, rejection)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "asm"), [("avx2", False), ("avx512", True)])
def test_the_fft_can_be_forced_and_agrees_with_the_model(tmp_path_factory, target, asm):
    model, rng = SETS["hqc1"], random.Random(target)
    kem = build_kem(tmp_path_factory, f'{model.spec}\n[tuning]\nproduct = "fft"\n', target, asm)
    assert (kem.built.folder / "src" / target / "fft_forward.c").exists()
    pk, sk = succeeded(kem.keypair(rng.randbytes))
    assert pk == model.keys(sk)[0]
    msg, salt = rng.randbytes(model.k), rng.randbytes(16)
    ct, ss = succeeded(kem.enc(pk, io.BytesIO(msg + salt).read))
    assert (ct, ss) == model.enc(pk, msg, salt)
    assert kem.dec(ct, sk) == (0, ss)


@pytest.mark.parametrize(("name", "target", "asm"), [("hqc1", "avx2", True)])
@pytest.mark.parametrize("good_draws", [0, 1])
def test_enc_leaves_zeros_if_either_draw_fails(kem, good_draws):
    draws = iter([bytes(16)] * good_draws)
    status, ct, ss = kem.enc(bytes(kem.sizes["public_key"]), lambda _: next(draws, None))
    assert (status, set(ct + ss)) == (-3, {0})
