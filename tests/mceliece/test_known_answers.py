"""The twenty named sets against NIST's known-answer procedure."""

import pytest

from support import mceliece_model as model
from support.building import NEWEST_MODES, SSE_MODES
from support.drbg import Drbg, nist_seed
from support.kem import build_kem
from support.vectors import read_vectors, sha256

# SHA-256 of the record for count 0. PQClean publishes those of the plain and `f` sets.
DIGESTS = {
    "348864": "6f0f50626df15ce403c0c1d5f91648245282afebcac90e5db3595ce9b20b1817",
    "348864f": "9b17b21becc1d3acf9df0a6d87875790259c075abeb50f97ea254c8d29395a41",
    "348864pc": "c583208559c42dafb83c8cdebc8aac1059239e67d11eadcd2f14884859249298",
    "348864pcf": "b7e910df051852104e6470798a830f3a00bda23dcadb9802d8a0e91425d4e3cc",
    "460896": "03124a66e44aea18a3c1fcd63be22f2217ec5514b7d84166b1da71094c251769",
    "460896f": "a027478ab01849de3d492176ea95c071110bcb8f7e4e6afa136a30cd1a1f6074",
    "460896pc": "ccd77cbc1099ff48920eddedde451df942273725af0fcd21167757d681717e37",
    "460896pcf": "604645e9e7902480a5d9be8a8eed4a75efa5cd0b1a594a8e779546c62eb22177",
    "6688128": "4c825bf86378d76b197caca6f957942c0cc98b50ce4a6b26cad6efa25d1d20c6",
    "6688128f": "1fa84d1abd8ef104cdcf75277ca4399475945e97087dde3183a09415e1d61987",
    "6688128pc": "35583a5d54832f14783aad7d9c9806acd12a9f0e210e51525a85d016a3848b7b",
    "6688128pcf": "54d72c5c1bdae33dda60298c42c7d8dce5e805245df5a023803e001e58038bc7",
    "6960119": "8feea532732502134b7965fd495e6618b09f0b4747c2d94b29a85a90a0b6cc8a",
    "6960119f": "9a586a40d1af4819efb3f7343a05c260bd27d7e5d450945fee0ace5593761c3b",
    "6960119pc": "d1b18d629b1116ed7e9939f4f6dbd6bc3f1bded3c4543174aa8f0b003fbd23ff",
    "6960119pcf": "af0beb7170396ac27ffb8c2c427c865a29923945641df82f4de8cab6e8ccb6f9",
    "8192128": "cbe9b802465df7a7b3a59a08d3bd3ea603b6277532c15f89418b8d0d6508ee24",
    "8192128f": "f497b217022465568f0ed6c7987c462b74ba2d3e39f963ac357436c727ed9bdb",
    "8192128pc": "9495c83e9145b4d475aafed40b0645bdbac6f8c4e31a780d8b3e7aec2e5a6a0a",
    "8192128pcf": "99c2fb4e72464bdd8a0f7c1cc9fd2b280b9152f81342b03bd9d0c62ca93d7808",
}
# First seeds for which FieldOrdering meets two equal numbers, with the SHA-256 of the secret key.
ORDERING_FAILS = {
    "348864f": (0x87, "4bcfbfc5135942a6ba2bb92faba77cc3a56057eb0498555bb1ee2d273e7af457"),
    "460896f": (0x04, "8252ee54280687c452451fb20acebdadcde6d12e1b011c27b7fcb86f38500778"),
}

MODES = [("portable", False), ("avx2", True)]
QUICK = [("348864", "avx2", True), ("6960119pcf", "avx2", True)]
BUILDS = [(name, *mode) for name in DIGESTS for mode in MODES]
BUILDS += [(name, "avx2", False) for name in DIGESTS if name.endswith("pcf")]
BUILDS += [(name, *mode) for name, _, _ in QUICK for mode in SSE_MODES + NEWEST_MODES]
BUILDS += [(name, "avx512", True) for name in DIGESTS if name.endswith("8f")]


def cases(builds):
    return [
        pytest.param(
            *build,
            marks=() if build in QUICK else pytest.mark.slow,
            id=f"{build[0]}-{build[1]}-{'asm' if build[2] else 'c'}",
        )
        for build in builds
    ]


every_build = pytest.mark.parametrize(("name", "target", "asm"), cases(BUILDS))


@pytest.fixture
def kem(tmp_path_factory, name, target, asm):
    return build_kem(tmp_path_factory, f"mceliece{name}", target, asm)


@pytest.fixture
def vectors(name):
    return read_vectors("mceliece", f"mceliece{name}")


def record_digest(pk, sk, ct, ss):
    fields = {"seed": nist_seed(0), "pk": pk, "sk": sk, "ct": ct, "ss": ss}
    lines = ["count = 0", *(f"{key} = {value.hex().upper()}" for key, value in fields.items())]
    return sha256("".join(line + "\n" for line in lines).encode())


def run_procedure(kem, count):
    draw = Drbg(nist_seed(count))
    status, pk, sk = kem.keypair(draw)
    assert status == 0
    status, ct, ss = kem.enc(pk, draw)
    assert status == 0
    return pk, sk, ct, ss


@every_build
def test_the_first_record_has_its_digest(kem, name):
    pk, sk, ct, ss = run_procedure(kem, 0)
    assert record_digest(pk, sk, ct, ss) == DIGESTS[name]
    assert kem.dec(ct, sk) == (0, ss)


@every_build
def test_every_vector_with_its_rejected_and_edge_ciphertexts(vectors, kem):
    for vector in vectors:
        pk, sk, ct, ss = run_procedure(kem, vector["count"])
        assert (sha256(pk), sha256(sk)) == (vector["pk_sha256"], vector["sk_sha256"])
        assert (ct.hex(), ss.hex()) == (vector["ct"], vector["ss"])
        entries = [
            {"what": "valid", "ct": vector["ct"], "ss": vector["ss"], "ret": 0},
            {"what": "reject", "ct": vector["reject_ct"], "ss": vector["reject_ss"], "ret": 0},
            *vector.get("edge", ()),
        ]
        for entry in entries:
            status, secret = kem.dec(bytes.fromhex(entry["ct"]), sk)
            assert (status, secret.hex()) == (entry["ret"], entry["ss"]), entry["what"]
        for batch in (entries, (entries * 256)[:256]):
            status, secrets = kem.dec_many([bytes.fromhex(entry["ct"]) for entry in batch], sk)
            assert status == min(entry["ret"] for entry in batch)
            assert [secret.hex() for secret in secrets] == [entry["ss"] for entry in batch]


@pytest.mark.parametrize(
    ("name", "target", "asm"), cases(build for build in BUILDS if build[0] in ORDERING_FAILS)
)
def test_equal_numbers_in_the_ordering_start_a_new_attempt(kem, name):
    first, digest = ORDERING_FAILS[name]
    status, _, sk = kem.keypair(lambda length: first.to_bytes(length, "little"))
    assert (status, sha256(sk)) == (0, digest)


@pytest.mark.parametrize("name", ["348864pcf", pytest.param("348864", marks=pytest.mark.slow)])
def test_the_model_gives_the_known_answers(name):
    flags = name.endswith("f"), "pc" in name
    scheme = model.McEliece(12, 3488, 64, *flags, "x^12 + x^3 + 1", "y^64 + y^3 + y + z")
    draw = Drbg(nist_seed(0))
    key = scheme.keypair(draw)
    ct, ss = scheme.enc(key, draw)
    assert record_digest(key.pk, key.sk, ct, ss) == DIGESTS[name]
    assert scheme.dec(key, ct) == (0, ss)
