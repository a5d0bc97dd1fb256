"""The file-encryption example, built by its own Makefile."""

import random
import subprocess
import sys

import pytest

from support.building import ROOT, make

CHUNK = 65536
PREAMBLE = 10 + 24  # the KEM ciphertext and the stream's header


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hybrid")
    (folder / "tiny.toml").write_text('family = "mceliece"\nm = 8\nn = 256\nt = 10')
    settings = f"SET={folder / 'tiny.toml'}", f"FIELDSMITH={sys.executable} -m fieldsmith"
    make(ROOT / "examples/hybrid", *settings, f"BUILD={folder}", "CFLAGS=-Wall -Wextra -Werror")
    return folder / "hybrid"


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
    flipped = [good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in (0, 20, 99, len(good) - 1)]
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
