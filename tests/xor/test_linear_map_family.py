"""Compiled P_apply against the matrix, for straight-line and for tabled networks."""

import ctypes
import random

import pytest
from fieldsmith.algebra.xor import minimise

from support.building import compile_as, generate_into

SPEC = 'family = "linear-map"\nmatrix = "m.txt"\n[tuning]\nsearch = "paar"'


@pytest.mark.parametrize(
    ("height", "width", "target", "asm"),
    [
        (1, 1, "avx2", True),
        (9, 14, "avx2", False),
        (20, 11, "sse2", True),
        (30, 30, "portable", False),
        (170, 150, "avx2", True),
        pytest.param(1024, 1024, "avx2", True, marks=pytest.mark.slow),
    ],
)
def test_apply_follows_the_matrix(tmp_path, height, width, target, asm):
    rng = random.Random(height)
    rows = [rng.getrandbits(width) for _ in range(height)]
    rows[height // 2 : height // 2 + 2] = [0, rows[0]][: height - height // 2]
    (tmp_path / "m.txt").write_text("".join(f"{row:0{width}b}"[::-1] + "\n" for row in rows))
    built = compile_as(generate_into(tmp_path, SPEC, targets=[target]), target, asm)
    for length in (0, 1, 15, 32, 77):
        blocks = [rng.getrandbits(8 * length) for _ in range(width)]
        out = ctypes.create_string_buffer(height * length)
        built.apply(out, b"".join(b.to_bytes(length) for b in blocks), ctypes.c_size_t(length))
        for i, row in enumerate(rows):
            expected = 0
            for j, block in enumerate(blocks):
                expected ^= block * (row >> j & 1)
            assert out[i * length : (i + 1) * length] == expected.to_bytes(length)
    gates = len(minimise(rows, width, "paar").gates)
    assert {k["operations"].get("xor", 0) for k in built.manifest["kernels"]} == {gates}
    header = (tmp_path / "sample.h").read_text()
    assert int(header.split("SAMPLE_STACK_BYTES")[1].split()[0]) <= 96 * 1024
