"""Compiled P_apply against the matrix, for straight-line, tabled and tiled networks."""

import ctypes
import random
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fieldsmith.algebra.xor import minimise
from fieldsmith.audit.proof.claims import Subject
from fieldsmith.audit.proof.executor import Program
from fieldsmith.audit.proof.linear_map import linear_map_claim
from fieldsmith.audit.proof.prover import attempt
from fieldsmith.cli import main
from fieldsmith.families.linear_map.kernels.matrices import matrices_kernel
from fieldsmith.families.linear_map.kernels.strips import crowded_lengths, strips_kernel
from fieldsmith.families.linear_map.params import LinearMapParams
from fieldsmith.ir import Loop, Node
from fieldsmith.targets import TARGETS

from support.building import compile_as, generate_into, make, output

SPEC = 'family = "linear-map"\nmatrix = "m.txt"\n[tuning]\nsearch = "paar"'
LENGTHS = (0, 1, 15, 32, 64, 77, 128, 256, 257, 1024, 1025, 1100, 2049, 4095, 4096)
STACK_LIMIT = 96 * 1024


def matrix(height, width, density=0.5):
    """Returns random rows, of which one is zero and two are equal."""
    rng = random.Random(height)
    rows = [sum((rng.random() < density) << j for j in range(width)) for _ in range(height)]
    rows[height // 2 : height // 2 + 2] = [0, rows[0]][: height - height // 2]
    return rows


def generate_map(folder, rows, width, target, tuning=""):
    (folder / "m.txt").write_text("".join(f"{row:0{width}b}"[::-1] + "\n" for row in rows))
    return generate_into(folder, SPEC + tuning, targets=[target])


def check_results(built, rows, width):
    selected = [[j for j in range(width) if (row >> j) & 1] for row in rows]
    for length in LENGTHS:
        blocks = np.random.default_rng(length).integers(256, size=(width, length), dtype=np.uint8)
        out = ctypes.create_string_buffer(b"\x5a" * (len(rows) * length + 1))
        built.apply(out, blocks.tobytes(), ctypes.c_size_t(length))
        expected = b"".join(np.bitwise_xor.reduce(blocks[js]).tobytes() for js in selected)
        assert out.raw == expected + b"\x5a\0", length


def outcome(kernel, rows, width):
    program = Program(lambda name: kernel)
    subject = Subject(kernel, program, LinearMapParams(tuple(rows), width))
    return attempt(linear_map_claim(subject, kernel.contract), program).result


def stack_bytes(folder):
    return int((folder / "sample.h").read_text().split("SAMPLE_STACK_BYTES")[1].split()[0])


def xor_counts(built):
    kernels = (kernel for kernel in built.manifest["kernels"] if kernel["name"] == "apply")
    return {kernel["operations"].get("xor", 0) for kernel in kernels}


@pytest.mark.parametrize(
    ("height", "width", "density", "target", "asm"),
    [
        (1, 1, 0.5, "avx2", True),
        (3, 12, 0.5, "avx2", True),
        (9, 14, 0.5, "avx2", False),
        (20, 4, 0.5, "sse2", True),
        (30, 30, 0.5, "portable", False),
        (170, 150, 0.5, "avx2", True),
        (4, 1024, 0.5, "avx2", False),
        (1024, 9, 0.5, "sse2", True),
        (1024, 1024, 0.002, "avx2", True),
        pytest.param(440, 440, 0.5, "avx2", True, marks=pytest.mark.slow),
    ],
)
def test_apply_follows_the_matrix(tmp_path, height, width, density, target, asm):
    rows = matrix(height, width, density)
    built = compile_as(generate_map(tmp_path, rows, width, target), target, asm)
    check_results(built, rows, width)
    assert xor_counts(built) == {len(minimise(rows, width, "paar").gates)}
    assert stack_bytes(tmp_path) <= STACK_LIMIT


@pytest.mark.parametrize(
    ("height", "width", "target", "word"),
    [
        (19, 21, "avx512", "matrices"),
        (5, 3, "gfni", "matrices"),
        (9, 14, "avx512", "network"),
        pytest.param(19, 21, "gfni", "matrices", marks=pytest.mark.slow),
        pytest.param(11, 1024, "avx512", "matrices", marks=pytest.mark.slow),
    ],
)
def test_both_ways_for_long_blocks_are_right_and_proved(
    tmp_path, capsys, height, width, target, word
):
    rows = matrix(height, width)
    generate_map(tmp_path, rows, width, target, f'\nlong_blocks = "{word}"')
    assert ("vgf2p8affineqb" in "".join(map(Path.read_text, tmp_path.rglob("*.asm")))) == (
        word == "matrices"
    )
    assert main(["verify", str(tmp_path)]) == 0
    assert set(re.findall(r"(?m)^(\w+) +src/\w+/apply", capsys.readouterr().out)) == {"proved"}
    check_results(compile_as(tmp_path, target, True), rows, width)


@pytest.mark.parametrize(("density", "word"), [(0.5, "matrices"), (0.01, "network")])
def test_only_a_dense_map_takes_bit_matrices(tmp_path, density, word):
    generate_map(tmp_path, matrix(130, 125, density), 125, "avx512")
    recorded = tomllib.loads((tmp_path / "spec.toml").read_text())["recorded"]
    assert recorded["avx512"]["long_blocks"] == word
    assert stack_bytes(tmp_path) <= STACK_LIMIT


@pytest.mark.parametrize(("row", "column"), [(0, 0), (18, 20), (9, 14)])
def test_the_proof_sees_one_wrong_bit_in_a_matrix(row, column):
    rows = matrix(19, 21)
    kernel = matrices_kernel(rows, 21, TARGETS["gfni"])
    assert outcome(kernel, rows, 21) == "proved"
    rows[row] ^= 1 << column
    assert outcome(kernel, rows, 21) == "wrong"


@pytest.mark.parametrize(
    ("height", "width"), [(512, 512), pytest.param(1024, 1024, marks=pytest.mark.slow)]
)
def test_a_map_too_large_for_one_network_builds_in_tiles(tmp_path, height, width):
    rows = matrix(height, width)
    built = compile_as(generate_map(tmp_path, rows, width, "avx2"), "avx2", True)
    check_results(built, rows, width)
    head = (tmp_path / "src/avx2/apply.asm").read_text()
    gates = int(re.search(r"(\d+) gates from Paar in tiles", head)[1])
    assert xor_counts(built) == {gates}
    assert gates < 0.4 * sum(row.bit_count() for row in rows)

    make(tmp_path, "build/libsample.a", "ASM=0", "CFLAGS=-O0 -fstack-usage")
    frames = {}
    for report in tmp_path.glob("build/**/*.su"):
        for name, size in re.findall(r":(\w+)\t(\d+)", report.read_text()):
            frames[name] = max(frames.get(name, 0), int(size))
    for target in ("portable", "avx2"):
        padded = frames["apply_padded"] + frames[f"sample_apply_{target}"]
        deepest = max(padded, frames[f"sample_apply_strips_{target}"])
        assert deepest + frames[f"sample_apply_driver_{target}"] < stack_bytes(tmp_path)
    assert stack_bytes(tmp_path) <= STACK_LIMIT


@pytest.mark.parametrize(
    ("height", "width"), [(6, 400), pytest.param(1024, 1024, marks=pytest.mark.slow)]
)
def test_verify_proves_both_kernels(tmp_path, capsys, height, width):
    generate_map(tmp_path, matrix(height, width), width, "avx2")
    assert main(["verify", str(tmp_path)]) == 0
    verdicts = re.findall(r"(?m)^(\w+) +src/\w+/apply", capsys.readouterr().out)
    assert verdicts == ["proved"] * 6


def shifted_store(block):
    """Makes the last store of each loop that copies a strip write the word before it again."""
    statements = [
        s._replace(body=shifted_store(s.body)) if isinstance(s, Loop) else s for s in block
    ]
    stores = [i for i, s in enumerate(statements) if isinstance(s, Node) and s.op == "store"]
    if len(stores) > 1 and statements[stores[-1]].address.buffer.name == "out":
        statements[stores[-1]] = statements[stores[-1]]._replace(args=statements[stores[-2]].args)
    return tuple(statements)


@pytest.mark.parametrize(("height", "width"), [(9, 14), (6, 400)])
def test_the_proof_sees_a_word_out_of_place_in_a_strip(height, width):
    rows = matrix(height, width)
    kernel, _ = strips_kernel(minimise(rows, width, "paar"), TARGETS["avx2"])
    assert outcome(kernel, rows, width) == "proved"
    assert outcome(replace(kernel, body=shifted_store(kernel.body)), rows, width) == "wrong"


def test_lengths_near_a_large_power_of_two_are_crowded():
    crowded = crowded_lengths(32, 32, TARGETS["avx2"].cpu)
    assert all(crowded[n % 4096] for n in (1024, 2048, 4095, 4096, 4097, 2**16, 2**20))
    assert not any(crowded[n % 4096] for n in (32, 256, 1056, 4160, 5000, 65600))
    assert not any(crowded_lengths(4, 4, TARGETS["avx2"].cpu))


SPY = """
#include <stdio.h>
#include <stdlib.h>
#include "sample.h"
void __wrap_sample_apply_portable(void *out, const void *in, size_t len) { puts("words"); }
void __wrap_sample_apply_strips_portable(void *out, const void *in, size_t len) { puts("strips"); }
int main(int count, char **lengths)
{
    for (int i = 1; i < count; i++)
        sample_apply(NULL, NULL, atol(lengths[i]));
}
"""


@pytest.mark.parametrize(
    ("height", "width", "words", "strips"),
    [
        (16, 16, [32, 1056, 4160, 65600], [2048, 4096, 4097, 2**16, 2**20]),
        (6, 400, [32, 257], [256, 4096, 4160, 2**20]),
    ],
)
def test_the_driver_chooses_a_kernel_by_length(tmp_path, height, width, words, strips):
    generate_map(tmp_path, matrix(height, width), width, "portable")
    make(tmp_path, "build/libsample.a", "CFLAGS=-O0")
    (tmp_path / "spy.c").write_text(SPY)
    wraps = "-Wl,--wrap=sample_apply_portable,--wrap=sample_apply_strips_portable"
    output("cc", "spy.c", "build/libsample.a", wraps, "-o", "spy", cwd=tmp_path)
    chosen = output(tmp_path / "spy", *map(str, words + strips)).split()
    assert chosen == ["words"] * len(words) + ["strips"] * len(strips)
