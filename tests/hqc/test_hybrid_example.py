"""The file-encryption example, built by its own Makefile."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from support.building import ROOT, make, output

CHUNK = 65536
KEM_BYTES = 49 + 48 + 16  # of a ciphertext
PREAMBLE = KEM_BYTES + 32 + 24  # with X25519's public key and the stream's header
SPECS = {
    "new": 'family = "hqc"\nn = 389\nn1 = 3\nn2 = 128\nk = 1\nw = 2\nwr = 2',
    "old": 'family = "mceliece"\nm = 8\nn = 256\nt = 10',
}
OLDER_FILES = Path(__file__).with_name("older_files")  # by the example of commit 587cdee


def build(folder, **sets):
    for name, spec in SPECS.items():
        (folder / f"{name}.toml").write_text(f'{spec}\n[output]\ntarget = "portable"')
    settings = [f"{key}={folder / name}.toml" for key, name in sets.items()]
    settings += f"FIELDSMITH={sys.executable} -m fieldsmith", "CFLAGS=-Wall -Wextra -Werror"
    make(ROOT / "examples/hybrid", *settings, f"BUILD={folder}")
    return folder / "hybrid"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("hybrid"), SET="new", OLD_SET="old")


@pytest.fixture
def hybrid(program, tmp_path):
    def run(*words):
        return subprocess.run([program, *words], cwd=tmp_path, capture_output=True).returncode

    assert run("keygen", "public", "secret") == 0
    return run


@pytest.mark.parametrize("size", [0, 5, CHUNK, 2 * CHUNK + 9])
def test_a_file_comes_back(hybrid, tmp_path, size):
    plain = random.Random(size).randbytes(size)
    (tmp_path / "plain").write_bytes(plain)
    assert hybrid("encrypt", "public", "plain", "sealed") == 0
    assert hybrid("decrypt", "secret", "sealed", "copy") == 0
    assert (tmp_path / "copy").read_bytes() == plain


def test_a_damaged_file_is_refused_and_leaves_nothing(hybrid, tmp_path):
    (tmp_path / "plain").write_bytes(bytes(2 * CHUNK + 9))
    hybrid("encrypt", "public", "plain", "sealed")
    good = (tmp_path / "sealed").read_bytes()
    places = 0, KEM_BYTES - 1, KEM_BYTES + 31, PREAMBLE - 1, PREAMBLE, len(good) - 1
    flipped = [good[:i] + bytes([good[i] ^ 128]) + good[i + 1 :] for i in places]
    cut = [good[:n] for n in (0, 9, PREAMBLE, PREAMBLE + CHUNK + 17, len(good) - 1)]
    before = sorted(tmp_path.iterdir())
    for damaged in (*flipped, *cut, good + b"\0"):
        (tmp_path / "sealed").write_bytes(damaged)
        assert hybrid("decrypt", "secret", "sealed", "copy") == 1
        assert sorted(tmp_path.iterdir()) == before


def test_another_key_is_refused_and_no_file_is_replaced(hybrid, tmp_path):
    (tmp_path / "plain").write_bytes(b"text")
    hybrid("encrypt", "public", "plain", "sealed")
    hybrid("keygen", "public2", "secret2")
    assert hybrid("decrypt", "secret2", "sealed", "copy") == 1
    assert hybrid("encrypt", "public", "sealed", "plain") == 1
    assert hybrid("keygen", "public3", "secret") == 1
    assert (tmp_path / "plain").read_bytes() == b"text"
    assert hybrid("decrypt", "secret", "sealed", "copy") == 0


@pytest.mark.parametrize("place", [0, 40], ids=["HQC", "X25519"])
def test_each_half_of_the_secret_key_is_needed(hybrid, tmp_path, place):
    hybrid("encrypt", "public", "public", "sealed")
    key = bytearray((tmp_path / "secret").read_bytes())
    key[place] ^= 1
    (tmp_path / "changed").write_bytes(key)
    (tmp_path / "cut").write_bytes((tmp_path / "secret").read_bytes()[:32])
    assert [hybrid("decrypt", k, "sealed", "copy") for k in ("changed", "cut", "secret")] == [
        1,
        1,
        0,
    ]


def test_a_public_key_of_small_order_is_refused(hybrid, tmp_path):
    (tmp_path / "weak").write_bytes((tmp_path / "public").read_bytes()[:-32] + bytes(32))
    assert hybrid("encrypt", "weak", "public", "sealed") == 1


def assert_opens_the_older_file(program, copy):
    output(program, "decrypt", OLDER_FILES / "secret.key", OLDER_FILES / "note.sealed", copy)
    assert copy.read_text() == "sealed with McEliece alone\n"


def test_an_older_file_opens(program, tmp_path):
    assert_opens_the_older_file(program, tmp_path / "copy")


@pytest.mark.slow
def test_an_older_file_opens_in_a_build_for_its_set_alone(tmp_path):
    assert_opens_the_older_file(build(tmp_path, SET="old"), tmp_path / "copy")
