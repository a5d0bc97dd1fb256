"""examples/erasure writes ISA-L's bytes, and rebuilds a file or leaves all as it was."""

import hashlib
import random
import shutil
import subprocess

import pytest

from support.building import ROOT, STRICT, generate_into, make

HEADER = 32
# Of the four blocks that ISA-L 2.31.1's ec_encode_data gives for this file and a Cauchy matrix.
FILE = hashlib.shake_128(b"erasure").digest(12_345)
PARITY_DIGEST = "55bdbbf73fb27f77f288738e1c6922ec544c4e1a798ec2b679880467b167bcf6"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("erasure")
    for name in ("Makefile", "shards.c"):
        shutil.copy(ROOT / "examples/erasure" / name, folder)
    only = ["from_bytes", "inv", "combine", "invert_matrix"]
    generate_into(folder / "generated", "gf2_8_11d", only=only, targets=["portable"])
    make(folder, f"CFLAGS=-O0 {STRICT}")
    return folder / "build/shards"


def split(program, folder, data, prefix="s"):
    (folder / "file").write_bytes(data)
    subprocess.run([program, "split", "file", prefix], cwd=folder, check=True)
    return [folder / f"{prefix}.{i}" for i in range(14)]


def join(program, folder, shards):
    command = program, "join", "out", *shards
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_blocks_are_those_of_isa_l(program, tmp_path):
    blocks = [shard.read_bytes()[HEADER:] for shard in split(program, tmp_path, FILE)]
    assert b"".join(blocks[:10]) == FILE + bytes(5)
    assert hashlib.sha256(b"".join(blocks[10:])).hexdigest() == PARITY_DIGEST


@pytest.mark.parametrize("size", [0, 1, 4096, 12_345])
def test_any_ten_shards_in_any_order_are_enough(program, tmp_path, size):
    shards, rng = split(program, tmp_path, FILE[:size]), random.Random(size)
    for chosen in (shards[4:], shards, *(rng.sample(shards, 10) for _ in range(4))):
        assert join(program, tmp_path, chosen).returncode == 0
        assert (tmp_path / "out").read_bytes() == FILE[:size]
        (tmp_path / "out").unlink()


def test_too_few_sound_shards_change_nothing(program, tmp_path):
    others, shards = split(program, tmp_path, FILE[::-1], "t"), split(program, tmp_path, FILE)
    shards[0].write_bytes(shards[0].read_bytes()[:-1])
    shards[1].write_bytes(shards[1].read_bytes()[:-1] + b"?")
    shards[2].write_bytes(b"")
    shards[3].unlink()
    assert join(program, tmp_path, shards).returncode == 0
    assert (tmp_path / "out").read_bytes() == FILE
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for given, message in [
        (shards[:-1], "needs 10 different sound shards, not 9"),
        ([*shards[5:], shards[5]], "not 9"),
        ([tmp_path], "not 0"),
        ([*shards[5:], others[4]], "of another file"),
    ]:
        done = join(program, tmp_path, given)
        assert done.returncode == 1 and message in done.stderr
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
