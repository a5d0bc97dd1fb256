"""One case for each pass where it gains something, and the faults that the checks must catch."""

import hashlib
from dataclasses import replace

import pytest
from fieldsmith.algorithms.keccak import keccak_kernel, resident_keccak_kernel
from fieldsmith.algorithms.minimise_xor import apply_matrix
from fieldsmith.ir import V128, V256, W64, Builder, Carried
from fieldsmith.ir.interpreter import run
from fieldsmith.ir.text import to_text
from fieldsmith.passes import compile_kernel, prepare
from fieldsmith.passes.allocate import allocate
from fieldsmith.passes.allocate.check import AllocationError, check_allocation
from fieldsmith.passes.allocate.code import Compute, Move, Register, Slot
from fieldsmith.passes.cost import estimate, operation_counts
from fieldsmith.passes.simplify import simplify
from fieldsmith.passes.transpose import NotLinearError, transpose
from fieldsmith.targets import AVX2, PORTABLE, VPCLMUL


def two_buffers(size):
    k = Builder("sample", "a sample")
    return k, k.output("r", size), k.input("a", size)


def test_simplify_folds_shares_and_drops():
    k, r, a = two_buffers(16)
    x, y = a.load_words(W64, 2)
    x * y
    r.store((x ^ y) & (y ^ x) | (k.const(W64, 6) + 1) * 0)
    assert to_text(simplify(k.finish())).splitlines()[1:] == [
        "  %w_0 = load w64 a[0 : 8]",
        "  %w_1 = load w64 a[8 : 8]",
        "  %w_0 = xor w64 %w_0 %w_1",
        "  store w64 r[0 : 8] %w_0",
    ]


def test_a_load_is_not_shared_across_a_store_that_may_alias():
    k = Builder("sample", "a sample")
    r = k.output("r", 16)
    a = k.input("a", 16, alias=r)
    r.store(a.load(W64) + 1)
    (r + 8).store(a.load(W64))
    memory = bytearray(16)
    run(prepare(k.finish(), AVX2), memory, memory)
    assert memory[8] == 1


def test_a_matrix_shares_sums():
    k, r, a = two_buffers(32)
    r.store_words(apply_matrix([0b0111, 0b1111, 0b1110], a.load_words(W64, 4)))
    assert operation_counts(k.finish())["xor"] == 4


def test_lowering_uses_what_each_target_has():
    k, r, a = two_buffers(32)
    r.store(a.load(V256).clmul(a.load(V256), 0, 1))
    kernel = k.finish()
    counts = [operation_counts(prepare(kernel, t)) for t in (VPCLMUL, AVX2, PORTABLE)]
    assert [c.get("clmul", 0) for c in counts] == [1, 2, 0]
    assert estimate(kernel, VPCLMUL) < estimate(kernel, AVX2) < estimate(kernel, PORTABLE)


def crowded():
    """Built breadth first, so that 40 values are alive at once."""
    k, r, a = two_buffers(40 * 32)
    shifted = [word << 1 for word in a.load_words(V256, 40)]
    r.store_words([word.add(word >> 3) for word in shifted])
    return prepare(k.finish(), AVX2)


def test_scheduling_finds_an_order_without_spills():
    assert allocate(crowded(), AVX2).spills > 20
    assert compile_kernel(crowded(), AVX2).allocation.spills == 0


def test_the_checker_catches_each_dropped_or_changed_instruction():
    kernel = crowded()
    allocation = allocate(kernel, AVX2)
    check_allocation(kernel, allocation, AVX2)
    code = allocation.code
    mutants = [code[:i] + code[i + 1 :] for i in range(0, len(code), 7)]
    for i, instruction in list(enumerate(code))[::5]:
        if isinstance(instruction, Move) and isinstance(instruction.to, Slot):
            changed = instruction._replace(to=Slot("vector", 999))
        elif isinstance(instruction, Compute):
            changed = instruction._replace(operands=(Register("r15"), *instruction.operands[1:]))
        else:
            continue
        mutants.append((*code[:i], changed, *code[i + 1 :]))
    for mutant in mutants:
        with pytest.raises(AllocationError):
            check_allocation(kernel, replace(allocation, code=mutant), AVX2)


def test_the_checker_catches_a_value_lost_round_a_loop():
    k, r, a = two_buffers(16)
    pair = Carried(a.load_words(W64, 2))
    for _ in k.loop(5, pair):
        pair.values = [pair.values[1], pair.values[0] + pair.values[1]]
    r.store_words(pair.values)
    kernel = prepare(k.finish(), AVX2)
    allocation = allocate(kernel, AVX2)
    last = max(i for i, instruction in enumerate(allocation.code) if isinstance(instruction, Move))
    code = allocation.code[:last] + allocation.code[last + 1 :]
    with pytest.raises(AllocationError):
        check_allocation(kernel, replace(allocation, code=code), AVX2)


def test_the_builder_takes_no_data_for_an_index():
    k, r, a = two_buffers(256)
    secret = a.load(W64, 1)
    for forbidden in (lambda: a + secret, lambda: next(k.loop(secret)), lambda: bool(secret)):
        with pytest.raises(TypeError):
            forbidden()
    r.store((a + k.declassify(secret, "a table")).load(W64, 1))
    assert k.finish().leaks == ("a table",)


def test_the_interpreter_refuses_an_access_out_of_bounds():
    k, r, a = two_buffers(16)
    r.store((a + k.count("at")).load(V128))
    with pytest.raises(IndexError):
        run(k.finish(), bytearray(32), bytes(32), 1)


def test_transposition_refuses_a_product_of_unknowns():
    k, r, a = two_buffers(16)
    r.store(a.load(W64) & (a + 8).load(W64))
    with pytest.raises(NotLinearError):
        transpose(k.finish())


@pytest.mark.parametrize("word", [W64, V256])
@pytest.mark.parametrize("build", [keccak_kernel, resident_keccak_kernel])
def test_keccak_gives_shake256(word, build):
    ways = word.size // 8
    blocks = [
        (bytes([way]) + b"\x1f").ljust(135, b"\0") + b"\x80" + bytes(64) for way in range(ways)
    ]
    state = bytearray(b"".join(block[at : at + 8] for at in range(0, 200, 8) for block in blocks))
    run(build(word), state)
    for way in range(ways):
        lanes = b"".join(state[at : at + 8] for at in range(8 * way, len(state), word.size))
        assert lanes[:136] == hashlib.shake_256(bytes([way])).digest(136)
