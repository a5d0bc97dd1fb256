"""The instructions of `gfni` and `avx512`, ternary logic, broadcasts and masks."""

import random
from functools import reduce
from operator import xor

import pytest
from fieldsmith.emit.link import Linker
from fieldsmith.emit.printers.nasm import print_nasm
from fieldsmith.ir import V128, V256, V512, W64, Builder, Carried
from fieldsmith.ir.interpreter import run
from fieldsmith.ir.operations import affine_matrix
from fieldsmith.passes import compile_kernel, prepare
from fieldsmith.passes.allocate.code import Move
from fieldsmith.passes.cost import operation_counts
from fieldsmith.progress import Progress
from fieldsmith.targets import AVX2, AVX512, GFNI, PORTABLE, VPCLMUL

from support.building import cases
from support.kernels import compile_kernels
from support.random_kernels import arguments, random_kernel

EVERY_TYPE = W64, V128, V256, V512


def outcome(function, seed):
    args = arguments(seed, 2)
    return function(*args), args[0]


def interpreted(kernel, seed):
    return outcome(lambda *args: run(kernel, *args), seed)


def network(function, inputs, kind=V512):
    """A kernel that stores each value that `function` makes of that many inputs."""
    k = Builder("network", "-")
    r, a = k.output("r", None), k.input("a", None)
    r.store_words(function(*a.load_words(kind, inputs)))
    return k.finish()


def assembly(kernel, target=AVX512):
    return print_nasm(Linker("p", Progress()).add([kernel], target)[kernel.name]).text


def test_the_byte_operations_make_the_substitution_of_aes():
    """FIPS 197 gives 0x53 the inverse 0xca and the substitute 0xed."""
    rows = [(0xF1F1 << i >> 8) & 255 for i in range(8)]
    kernel = network(lambda a, b: [a.mul_gf256(b), b.affine(affine_matrix(rows))], 2, W64)
    for form in (kernel, prepare(kernel, PORTABLE)):
        r = bytearray(16)
        run(form, r, b"\x53" * 8 + b"\xca" * 8)
        assert r == b"\1" * 8 + bytes([0xED ^ 0x63]) * 8


@pytest.mark.parametrize("seed", cases(range(40), range(2)))
def test_the_passes_keep_the_meaning_of_the_new_operations(seed):
    kernel = random_kernel(seed, 40, types=EVERY_TYPE)
    expected = interpreted(kernel, seed)
    assert interpreted(compile_kernel(kernel, AVX512).kernel, seed) == expected
    assert interpreted(prepare(kernel, (GFNI, PORTABLE, AVX2)[seed % 3]), seed) == expected


BUILDS = [("avx512", True, "cc"), ("avx512", False, "cc"), ("gfni", True, "cc")]
MORE_BUILDS = [("gfni", False, "cc"), ("avx512", False, "clang"), ("gfni", False, "clang")]


@pytest.mark.parametrize(("target", "asm", "cc"), cases(BUILDS + MORE_BUILDS, BUILDS[:2]))
def test_compiled_kernels_agree_with_the_interpreter(tmp_path, monkeypatch, target, asm, cc):
    monkeypatch.setenv("CC", cc)
    kernels = {seed: random_kernel(seed, 40, types=EVERY_TYPE) for seed in range(300, 303)}
    plain = [random_kernel(seed, 1) for seed in kernels]
    compiled = compile_kernels(tmp_path, list(kernels.values()), target, asm, "-Og", plain)
    for seed, kernel in kernels.items():
        assert outcome(getattr(compiled, kernel.name), seed) == interpreted(kernel, seed), seed


@pytest.mark.parametrize(
    ("function", "inputs", "instructions"),
    [
        (lambda *xs: [reduce(xor, xs)], 9, 4),
        (lambda *xs: [reduce(xor, (a & b for a, b in zip(xs[::2], xs[1::2], strict=True)))], 10, 5),
        (lambda a, b, c: [(a & b) | (c & (a | b))], 3, 1),
        (lambda a, b, c: [a ^ (~b & c)], 3, 1),
        (lambda a, b, m: [a ^ ((a ^ b) & m), b ^ ((a ^ b) & m)], 3, 2),
    ],
    ids=["sum", "sum of products", "majority", "chi", "swap"],
)
def test_ternary_logic_covers_a_network(function, inputs, instructions):
    kernel = network(function, inputs)
    fused = compile_kernel(kernel, AVX512).kernel
    counts = operation_counts(fused)
    assert sum(counts.values()) - counts["load"] - counts["store"] == instructions
    given, results = random.Random(1).randbytes(64 * inputs), [bytearray(128), bytearray(128)]
    for form, result in zip((kernel, fused), results, strict=True):
        run(form, result, given)
    assert results[0] == results[1]


def test_a_sum_in_a_loop_is_overwritten_and_its_factor_broadcast():
    k = Builder("sums", "-")
    r, a, b = k.output("r", 64), k.input("a", None), k.input("b", None)
    total, factor = Carried([k.const(V512, 0)]), ~a.load(V512)
    for i in k.loop(k.count("count"), total):
        term = factor & (b + 8 * i).load_splat(V512, 8)
        total.values = [term ^ total.values[0]]
    r.store(total.values[0])
    kernel = k.finish()
    moves = [one for one in compile_kernel(kernel, AVX512).allocation.code if isinstance(one, Move)]
    assert sum(move.type is V512 for move in moves) == 2  # the first zero, and a's load
    assert "{1to8}" in assembly(kernel)


def test_clang_reads_a_broadcast_matrix_from_the_right_place(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "clang")
    k = Builder("images", "-")
    r, a = k.inout("r", 64), k.input("a", 1024)
    r.store(r.load(V512).affine((a + 64).load_splat(V512, 8)))
    kernel, given = k.finish(), random.Random(1).randbytes(1024)
    results = [bytearray(range(64)), bytearray(range(64))]
    compile_kernels(tmp_path, [kernel], "avx512", False, "-O2").images(results[0], given)
    run(kernel, results[1], given)
    assert results[0] == results[1]


def test_a_tail_is_one_access_under_a_mask():
    k = Builder("tail", "-")
    k.output("r", 45).store(k.input("a", 45).load(V512, 45), 45)
    assert assembly(k.finish()).count("{k1}") == 2


def test_a_later_target_keeps_earlier_code_that_it_cannot_better():
    def owner(kernel):
        linker = Linker("p", Progress())
        units = [linker.add([kernel], target)[kernel.name] for target in (VPCLMUL, GFNI, AVX512)]
        return units[-1].target

    assert owner(network(lambda a, b: [a + b], 2, V256)) is VPCLMUL
    assert owner(network(lambda a, b: [a.affine(b)], 2, V256)) is GFNI
    assert owner(network(lambda a, b: [a + b], 2, V512)) is AVX512
