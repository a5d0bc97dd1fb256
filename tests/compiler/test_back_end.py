"""Every pass, and the compiled code, against the interpreter on random kernels."""

import pytest
from fieldsmith.ir import V256, Builder, Carried
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel, prepare
from fieldsmith.passes.allocate import allocate
from fieldsmith.passes.allocate.check import check_allocation
from fieldsmith.passes.lower import lower
from fieldsmith.passes.schedule import ORDERS, schedule
from fieldsmith.passes.simplify import simplify
from fieldsmith.targets import AVX2, SSSE3, TARGETS

from support.building import MODES, SSE_MODES
from support.kernels import compile_kernels
from support.random_kernels import arguments, random_kernel


def outcome(function, seed):
    results = []
    for count in (0, 3):
        args = arguments(seed, count)
        results.append((function(*args), args[0]))
    return results


def interpreted(kernel, seed):
    return outcome(lambda *args: run(kernel, *args), seed)


@pytest.mark.parametrize("seed", range(12))
def test_each_pass_keeps_the_function(seed):
    kernel = random_kernel(seed, 40)
    expected = interpreted(kernel, seed)
    assert interpreted(simplify(kernel), seed) == expected
    for target in TARGETS.values():
        assert interpreted(lower(kernel, target), seed) == expected, target.name
    for order in ORDERS:
        assert interpreted(schedule(prepare(kernel, AVX2), AVX2, order), seed) == expected, order


@pytest.mark.parametrize("seed", range(100, 125))
def test_the_checker_accepts_every_order(seed):
    target = (AVX2, SSSE3)[seed % 2]
    prepared = prepare(random_kernel(seed, 40), target)
    for order in ORDERS:
        kernel = schedule(prepared, target, order)
        allocation = allocate(kernel, target)
        check_allocation(kernel, allocation, target)
        assert allocation.code


@pytest.mark.parametrize(("target", "asm"), MODES + SSE_MODES)
def test_compiled_kernels_agree_with_the_interpreter(tmp_path, target, asm):
    first = 200 + 10 * (MODES + SSE_MODES).index((target, asm))
    kernels = {seed: random_kernel(seed, 30) for seed in range(first, first + 4)}
    compiled = compile_kernels(tmp_path, list(kernels.values()), target, asm, "-O0")
    for seed, kernel in kernels.items():
        assert outcome(getattr(compiled, kernel.name), seed) == interpreted(kernel, seed), seed


def test_carried_vectors_change_places_without_the_frame():
    k = Builder("swapping", "r = a, with its halves swapped count times")
    r, a = k.output("r", 64), k.input("a", 64)
    pair = Carried(a.load_words(V256, 2))
    for _ in k.loop(k.count("count"), pair):
        pair.values = [pair.values[1], pair.values[0]]
    r.store_words(pair.values)
    target = TARGETS["avx2"]
    assert compile_kernel(k.finish(), target).allocation.spills == 0
