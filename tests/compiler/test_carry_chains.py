"""Full products and carry chains: every target against the interpreter, and the checker's guard."""

from dataclasses import replace

import pytest
from fieldsmith.ir import W64, Builder, carries
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel
from fieldsmith.passes.allocate.check import AllocationError, check_allocation
from fieldsmith.passes.allocate.code import Constant, Move
from fieldsmith.targets import AVX2, TARGETS, VPCLMUL

from support.building import MODES
from support.kernels import compile_kernels
from support.random_kernels import arguments, random_kernel


def chained(seed, length=20):
    return random_kernel(seed, length, chains=("single", "double")[: 1 + seed % 2])


def outcome(function, seed):
    args = arguments(seed)
    return function(*args), args[0]


def interpreted(kernel, seed):
    return outcome(lambda *args: run(kernel, *args), seed)


@pytest.mark.parametrize("seed", range(2))
def test_lowering_keeps_the_function_and_allocation_is_accepted(seed):
    kernel = chained(seed)
    for target in TARGETS.values():
        compiled = compile_kernel(kernel, target)
        assert interpreted(compiled.kernel, seed) == interpreted(kernel, seed), target.name


@pytest.mark.parametrize(
    ("target", "asm", "cflags"),
    [
        ("portable", False, "-O2"),
        ("portable", False, "-O0 -U__SIZEOF_INT128__"),
        *((target, asm, "-O0") for target, asm in MODES if asm and target in ("avx2", "vpclmul")),
    ],
)
def test_compiled_chains_agree_with_the_interpreter(tmp_path, target, asm, cflags):
    kernels = {seed: chained(seed) for seed in (20, 21)}
    compiled = compile_kernels(tmp_path, list(kernels.values()), target, asm, cflags)
    for seed, kernel in kernels.items():
        assert outcome(getattr(compiled, kernel.name), seed) == interpreted(kernel, seed), seed


def two_word_sum(between=lambda word: word, chains=(carries.NEXT, carries.NEXT)):
    k = Builder("sum", "a sum of two words")
    r, a = k.output("r", 16), k.word("a")
    start = None if chains[0] == carries.NEXT else carries.no_carry(a)
    low, carry = carries.add_carry(a, a, start, chains[0])
    r.store(between(low))
    zero = k.const(W64, 0)
    (r + 8).store(carries.add_carry(zero, zero, carry, chains[1])[0])
    return k.finish()


@pytest.mark.parametrize(
    "kernel",
    [two_word_sum(lambda word: word ^ 5), two_word_sum(chains=(carries.LEFT, carries.RIGHT))],
    ids=["overwritten", "in the other flag"],
)
def test_the_checker_refuses_a_lost_carry(kernel):
    with pytest.raises(AllocationError, match="flag"):
        compile_kernel(kernel, VPCLMUL)


def test_the_checker_refuses_a_zeroing_xor_inside_a_chain():
    compiled = compile_kernel(two_word_sum(), AVX2)
    code = tuple(
        i._replace(instruction=None)
        if isinstance(i, Move) and isinstance(i.source, Constant)
        else i
        for i in compiled.allocation.code
    )
    with pytest.raises(AllocationError, match="flag"):
        check_allocation(compiled.kernel, replace(compiled.allocation, code=code), AVX2)
