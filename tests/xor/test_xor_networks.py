"""XOR minimisation, judged by an evaluator and a Paar that share nothing with the package."""

import itertools
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from fieldsmith.algebra.bitmatrix import transpose
from fieldsmith.algebra.xor import Network, minimise
from fieldsmith.algebra.xor.walk import walk

EFFORTS = ("paar", "quick", "thorough")
VECTORS = Path(__file__).resolve().parents[3] / "shared" / "vectors" / "xor"
needs_vectors = pytest.mark.skipif(not VECTORS.is_dir(), reason="no published matrices here")


def checked_size(network, rows, columns):
    """The gate count of a well-formed network for the matrix. Signals are sets of inputs."""
    assert network.inputs == columns
    signals = [{j} for j in range(columns)]
    for a, b in network.gates:
        assert 0 <= a < len(signals) and 0 <= b < len(signals)
        signals.append(signals[a] ^ signals[b])
    for row, output in zip(rows, network.outputs, strict=True):
        assert (output is None) == (row == 0)
        assert row == 0 or sum(2**j for j in signals[output]) == row
    used = {*network.outputs, *itertools.chain(*network.gates)}
    assert used >= set(range(columns, len(signals))), "dead gate"
    return len(network.gates)


def size(rows, columns, effort):
    return checked_size(minimise(rows, columns, effort), rows, columns)


def plain_paar(rows, columns):
    sums = [{j for j in range(columns) if row >> j & 1} for row in rows]
    for new in itertools.count(columns):
        pairs = Counter(pair for s in sums for pair in itertools.combinations(sorted(s), 2))
        if not pairs:
            return new - columns
        pair = set(min(pairs, key=lambda pair: (-pairs[pair], pair)))
        sums = [s - pair | {new} if pair <= s else s for s in sums]


def random_matrix(height, columns, density, seed=0):
    chance = Random(seed).random
    return [sum((chance() < density) << j for j in range(columns)) for _ in range(height)]


def times(constant, modulus):
    """The matrix of multiplication by a constant in GF(2)[x] / modulus."""
    degree = modulus.bit_length() - 1
    images = []
    for _ in range(degree):
        images.append(constant)
        constant = min(constant << 1, constant << 1 ^ modulus)
    return [sum((image >> i & 1) << j for j, image in enumerate(images)) for i in range(degree)]


def mix_columns():
    blocks = [times(constant, 0x11B) for constant in (2, 3, 1, 1)]
    return [
        sum(blocks[(j - i) % 4][bit] << 8 * j for j in range(4))
        for i in range(4)
        for bit in range(8)
    ]


def published(columns=None):
    for name, counts in json.loads((VECTORS / "counts.json").read_text())["matrices"].items():
        if columns in (None, counts["columns"]):
            lines = (VECTORS / f"{name}.txt").read_text().split()
            yield [int(line[::-1], 2) for line in lines], counts


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(
    ("rows", "columns", "gates"),
    [
        ([], 0, 0),
        ([], 3, 0),
        ([0, 0], 0, 0),
        ([0], 1, 0),
        ([1], 1, 0),
        ([1, 1, 0, 1], 1, 0),
        ([4, 1, 2], 3, 0),
        ([0b11111], 5, 4),
        ([0b10101, 0, 0b10101, 0b00100], 6, 2),
        (list(range(16)), 4, 11),
    ],
)
def test_degenerate_matrices(rows, columns, gates, effort):
    assert size(rows, columns, effort) == gates


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="row 1 does not fit in 2 columns"):
        minimise([1, 4], 2, "paar")
    with pytest.raises(ValueError, match="row 0"):
        minimise([-1], 2, "paar")
    with pytest.raises(ValueError, match="paar, quick, thorough"):
        minimise([1], 1, "best")


def test_a_wrong_network_is_never_returned(monkeypatch):
    wrong = Network(2, (), (0,), "guessing")
    monkeypatch.setattr("fieldsmith.algebra.xor.paar", lambda *_: wrong)
    with pytest.raises(AssertionError, match="another matrix"):
        minimise([3], 2, "paar")


@pytest.mark.parametrize(
    "shape", [(8, 8, 0.5), (30, 30, 0.9), (56, 56, 0.5), (150, 12, 0.5), (30, 400, 0.05)]
)
def test_paar_matches_the_plain_method(shape):
    rows = random_matrix(*shape)
    assert size(rows, shape[1], "paar") == plain_paar(rows, shape[1])


@needs_vectors
def test_paar_matches_the_published_counts():
    for rows, counts in published():
        assert size(rows, counts["columns"], "paar") == counts["paar"]


@pytest.mark.parametrize("seed", range(60))
def test_small_matrices_and_their_transposes(seed):
    height, columns = 1 + seed % 11, 1 + seed % 13
    rows = random_matrix(height, columns, (0.15, 0.5, 0.85)[seed % 3], seed)
    rows += rows[: seed % 2]
    network = minimise(rows, columns, "quick")
    gates = checked_size(network, rows, columns)
    assert gates <= plain_paar(rows, columns)
    flipped = [sum((row >> j & 1) << i for i, row in enumerate(rows)) for j in range(columns)]
    assert transpose(rows, columns) == flipped
    bound = gates + sum(map(bool, rows)) - sum(map(bool, flipped))
    assert checked_size(network.transposed(), flipped, len(rows)) <= bound


@pytest.mark.parametrize("uphill", [0.0, 0.05, 1.0])
def test_any_walk_keeps_the_matrix(uphill):
    rows = [*random_matrix(14, 9, 0.5), 0, 1]
    start = minimise(rows, 9, "paar")
    gates = checked_size(walk(start, 5000, uphill, Random(1).random), rows, 9)
    assert uphill or gates < len(start.gates)


def test_cancellation_is_found():
    # Without cancellation these four sums take five gates. With it, the last is the third plus x0.
    rows = [0b0011, 0b0111, 0b1111, 0b1110]
    assert plain_paar(rows, 4) == 5
    assert size(rows, 4, "quick") == size(rows, 4, "thorough") == 4


def test_quick_beats_paar_on_constant_multiplications():
    matrices = [times(constant, 0x201B) for constant in range(77, 1 << 13, 201)]
    quick = sum(size(rows, 13, "quick") for rows in matrices)
    assert quick <= 0.95 * sum(plain_paar(rows, 13) for rows in matrices)


@pytest.mark.slow
def test_mix_columns_beats_boyar_peralta():
    assert plain_paar(mix_columns(), 32) == 108
    assert size(mix_columns(), 32, "thorough") < 97


@pytest.mark.parametrize(
    "shape",
    [
        (12, 12, 0.5),
        (8, 20, 0.5),
        (24, 8, 0.5),
        pytest.param((40, 40, 0.5), marks=pytest.mark.slow),
        pytest.param((40, 40, 0.15), marks=pytest.mark.slow),
        pytest.param((120, 30, 0.5), marks=pytest.mark.slow),
    ],
)
def test_thorough_saves_three_percent(shape):
    rows = random_matrix(*shape)
    assert size(rows, shape[1], "thorough") <= 0.97 * plain_paar(rows, shape[1])


@pytest.mark.slow
@needs_vectors
def test_total_over_the_published_32_by_32_matrices():
    cases = list(published(32))
    total = sum(size(rows, 32, "thorough") for rows, _ in cases)
    assert total <= 0.95 * sum(counts["kranz_2017"] for _, counts in cases)


@pytest.mark.parametrize(
    "shape", [(240, 240, 0.5), pytest.param((1024, 1024, 0.5), marks=pytest.mark.slow)]
)
def test_large_matrices_beat_paar_and_report_progress(shape):
    rows, heard = random_matrix(*shape), []
    network = minimise(rows, shape[1], "thorough", heard.append)
    assert checked_size(network, rows, shape[1]) < size(rows, shape[1], "paar")
    assert len(heard) > 3 and heard == sorted(heard) and heard[0] >= 0 and heard[-1] == 1


def test_the_result_does_not_depend_on_the_process():
    rows = random_matrix(9, 9, 0.5)
    heard = []
    here = minimise(rows, 9, "thorough", heard.append)
    assert heard == sorted(heard)
    script = f"from fieldsmith.algebra.xor import *; print(minimise({rows}, 9, 'thorough'))"
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
        assert printed.decode().strip() == str(here)
