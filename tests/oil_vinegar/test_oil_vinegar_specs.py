"""The keys of `uov` and `mayo` specs, their bounds, their status and their packaging."""

import re

import fieldsmith
import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError
from fieldsmith.families import family_of

from support.building import ROOT, STRICT, generate_into, make, output
from support.samples import SAMPLES

UOV = {"family": '"uov"', "q": 256, "n": 119, "m": 45}
MAYO = {"family": '"mayo"', "n": 88, "m": 80, "o": 8, "k": 10, "security_bits": 128}
TWO_VECTORS = MAYO | {"k": 2, "o": 40}


@pytest.fixture
def load(tmp_path):
    def loaded(keys):
        (tmp_path / "own.toml").write_text("".join(f"{k} = {v}\n" for k, v in keys.items()))
        return family_of(catalogue.load(str(tmp_path / "own.toml")))

    return loaded


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (UOV | {"q": 31}, "Give 16 or 256"),
        (UOV | {"q": [16]}, "Give 16 or 256"),
        (UOV | {"n": 45}, "n: 45 is out of range. Give an integer from 46 to 512"),
        (UOV | {"m": 256}, "from 1 to 255"),
        (UOV | {"q": 16}, "m: must be even for q = 16, to fill whole bytes. Give 44 or 46."),
        (UOV | {"q": 16, "m": 44}, "Give 118 or 120."),
        (UOV | {"keys": '"pck"'}, "keys: unknown value"),
        (UOV | {"version": 2}, 'version: 2 is not supported. Give "3".'),
        (MAYO | {"m": 81}, "Give 80 or 82."),
        (MAYO | {"o": 7}, "o: 7 is out of range. Give an integer from 8 to 14"),
        (MAYO | {"k": 13}, "from 1 to 12"),
        (MAYO | {"m": 254}, "so 10 allows no o"),
        (MAYO | {"n": 8}, "from 9 to 512"),
        (MAYO | {"security_bits": 80}, "Give 128, 192 or 256."),
        (MAYO | {"modulus": '"z^80 + 1"'}, "modulus: give [f0, f1, f2, f3], each from 0 to 15"),
        (MAYO | {"modulus": [2, 0, 4, 16]}, "each from 0 to 15"),
        (MAYO | {"modulus": [1, 0, 0, 0]}, "is reducible over GF(16)"),
        (TWO_VECTORS, "exponents: give a symmetric table of 2 by 2"),
        (TWO_VECTORS | {"exponents": [[0, 1], [2, 0]]}, "symmetric"),
        (TWO_VECTORS | {"exponents": [[0, 1], [1, 0]]}, "each of 0 to 2 once"),
        (TWO_VECTORS | {"exponents": [0, 1, 1, 2]}, "table of 2 by 2"),
    ],
)
def test_impossible_parameters_are_refused_with_the_bound(load, keys, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        load(keys)


def test_a_missing_modulus_is_refused_with_one_that_works(load):
    keys = MAYO | {"m": 18, "k": 5, "o": 4}
    with pytest.raises(InputError) as refusal:
        load(keys)
    suggested = re.search(r"modulus = (\[.*?\])", str(refusal.value))[1]
    assert load(keys | {"modulus": suggested}).security().startswith("research only: MAYO round 3")


@pytest.mark.parametrize("version", [3, '"3"', '"round3"', '"Round 3"'])
def test_the_version_is_stated_however_it_is_written(load, version):
    family = load(MAYO | {"version": version})
    assert family.params.keys()["version"] == "3"
    assert family.security().startswith("no break known: MAYO round 3 of 31 August 2026")


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        (UOV, "no break known, but almost no margin: UOV round 3 of September 2026"),
        (UOV | {"n": 193, "m": 72}, "no break known: UOV round 3"),
        (UOV | {"n": 112, "m": 44}, "not for new designs"),
        (UOV | {"n": 120}, "research only"),
        (MAYO | {"security_bits": 192}, "research only"),
    ],
)
def test_the_status_follows_the_parameters(load, keys, status):
    assert load(keys).security().startswith(status)


@pytest.mark.parametrize("name", ["mayo1", "mayo2", "mayo3", "mayo5"])
def test_the_page_has_the_sizes(name):
    sizes = family_of(catalogue.load(name)).sizes()
    keys = "secret_key", "public_key", "signature", "expanded_key"
    assert " | ".join(str(sizes[key]) for key in keys) in (ROOT / "docs/mayo.md").read_text()


SIGNED_MESSAGE = """
#include "api.h"
int main(void) {
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
    static uint8_t sm[CRYPTO_BYTES + 7] = "message";
    size_t size, len;
    return crypto_sign_keypair(pk, sk) || crypto_sign(sm, &size, sm, 7, sk) || size != sizeof sm
        || memcmp(sm + MESSAGE_AT, "message", 7) || !crypto_sign_open(sm, &len, sm, size - 1, pk)
        || crypto_sign_open(sm, &len, sm, size, pk) || len != 7 || memcmp(sm, "message", 7);
}
"""


@pytest.mark.parametrize(
    ("name", "place"), [("uov", "0"), pytest.param("mayo", "CRYPTO_BYTES", marks=pytest.mark.slow)]
)
def test_a_signed_message_has_its_teams_order(tmp_path, name, place):
    generate_into(tmp_path, SAMPLES[name], targets=["portable"], nist_names=True)
    make(tmp_path, "build/libsample.a", f"CFLAGS=-O0 {STRICT}")
    (tmp_path / "main.c").write_text(SIGNED_MESSAGE)
    output("cc", f"-DMESSAGE_AT={place}", "main.c", "build/libsample.a", cwd=tmp_path)
    output(tmp_path / "a.out")


@pytest.mark.slow
def test_python_signs_with_an_expanded_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "own.toml").write_text(SAMPLES["mayo"] + '[output]\ntarget = "portable"')
    scheme = fieldsmith.load(tmp_path / "own.toml")
    pk, sk = scheme.keypair()
    signature = scheme.sign_expanded(b"message", scheme.expand_key(sk))
    assert scheme.verify(signature, b"message", pk) and not scheme.verify(signature, b"", pk)
    with pytest.raises(ValueError, match="bytes"):
        scheme.sign_expanded(b"message", sk)
