"""FieldOrdering and the control bits, compiled, against the model."""

import random
import struct

import pytest
from fieldsmith.algorithms.benes import control_bits_kernel, control_work_bytes
from fieldsmith.algorithms.sorting import SortingNetwork
from fieldsmith.families.mceliece.kernels.ordering import ordering_kernel
from fieldsmith.targets import TARGETS

from support import mceliece_model as model
from support.kernels import compile_kernels

QUICK = [(8, "avx2", True), (12, "avx2", True), (11, "portable", False)]
CASES = [
    pytest.param(case, marks=() if case in QUICK else pytest.mark.slow, id=str(case))
    for m in range(8, 15)
    for case in [(m, "portable", False), (m, "avx2", True), (m, "avx2", False)]
]


@pytest.fixture(scope="module", params=CASES)
def compiled(request, tmp_path_factory):
    m, target, asm = request.param
    narrow = SortingNetwork(TARGETS[target], 32, m, may_spill=True)
    wide = SortingNetwork(TARGETS[target], 64, m)
    kernels = [ordering_kernel(wide), control_bits_kernel(narrow)]
    library = compile_kernels(tmp_path_factory.mktemp("kernels"), kernels, target, asm)
    return library, 1 << m, bytearray(max(wide.size, control_work_bytes(narrow)))


def test_field_ordering_sorts_and_finds_equal_numbers(compiled):
    kernels, q, work = compiled
    rng, pi = random.Random(q), bytearray(2 * q)
    extremes = [0, 1, 2**31 - 1, 2**31, 2**32 - 1]
    numbers = extremes + rng.sample(range(2, 2**31 - 1), q // 2)
    numbers += rng.sample(range(2**31 + 1, 2**32 - 1), q - len(numbers))
    rng.shuffle(numbers)
    data = struct.pack(f"<{q}I", *numbers)
    assert kernels.field_ordering(pi, data, work) == 0
    order = model.field_ordering(data)
    assert list(struct.unpack(f"<{q}H", pi)) == order
    for rank in (0, 1, q // 4 - 1, q // 2 - 1, q - 2):  # some pairs lie in different lanes
        repeated = list(numbers)
        repeated[order[rank + 1]] = numbers[order[rank]]
        assert kernels.field_ordering(pi, struct.pack(f"<{q}I", *repeated), work) != 0


def longest_cycles(q, rng):
    """A permutation whose outer switches all hang together, so every round is needed."""
    ring = [2 * pair ^ rng.getrandbits(1) for pair in rng.sample(range(q // 2), q // 2)]
    return [y for i in range(q // 2) for y in (ring[i - 1] ^ 1, ring[i])]


def test_control_bits_are_those_of_the_recursive_algorithm(compiled):
    kernels, q, work = compiled
    rng = random.Random(q)
    simple = [list(range(q)), list(range(q))[::-1], [*range(1, q), 0]]
    for pi in [*simple, longest_cycles(q, rng), rng.sample(range(q), q), rng.sample(range(q), q)]:
        expected = model.control_bits(pi)
        out = bytearray(rng.randbytes(len(expected)))
        kernels.control_bits(out, struct.pack(f"<{q}H", *pi), work)
        assert out == expected
