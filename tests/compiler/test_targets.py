"""An instruction set, a CPU's table and a printer can each be changed without the others."""

from dataclasses import replace

import pytest
from fieldsmith.emit.link import Linker
from fieldsmith.emit.printers.c import print_c
from fieldsmith.emit.printers.nasm import print_nasm
from fieldsmith.ir import V128, V256, W64, Builder
from fieldsmith.passes import compile_kernel
from fieldsmith.passes.allocate.code import Compute
from fieldsmith.passes.cost import estimate
from fieldsmith.progress import Progress
from fieldsmith.targets import AVX2, NEON, VPCLMUL, Instruction, Target
from fieldsmith.targets.cpus import Timing
from fieldsmith.targets.model import Selector

from support.building import generate_into
from support.random_kernels import random_kernel


def one_operation(operation):
    k = Builder("one", "-")
    r = k.inout("r", 32)
    r.store(operation(r.load(V256)))
    return k.finish()


def unit_of(kernel, target):
    return Linker("p", Progress()).add([kernel], target)[kernel.name]


def test_a_second_cpu_is_one_table():
    timings = {**AVX2.cpu.timings, "vector_multiply": Timing("product", 10)}
    slow = Target("slow", AVX2.isa, replace(AVX2.cpu, timings=timings))
    kernel = one_operation(lambda x: x.mul(x, 16))
    assert estimate(kernel, slow).latency == estimate(kernel, AVX2).latency + 7

    linker = Linker("p", Progress())
    symbols = [linker.add([kernel], target)["one"].symbol for target in (AVX2, VPCLMUL, slow)]
    assert symbols == ["p_one_avx2", "p_one_avx2", "p_one_slow"]


def test_a_cpu_must_time_every_instruction():
    with pytest.raises(ValueError, match="zen3 has no timing for long_multiply"):
        Target("mixed", NEON.isa, AVX2.cpu)


def test_any_operation_may_choose_its_instruction_by_its_immediates():
    def by_bytes(node):
        return (
            Instruction("ROTATE({0})", "rotate {d}, {0}", "shuffle") if node.imm[1] == 8 else None
        )

    selectors = {**AVX2.isa.selectors, "rotl": Selector(by_bytes, tuple)}
    target = Target("rotating", replace(AVX2.isa, selectors=selectors), AVX2.cpu)
    assert "ROTATE" in print_c(unit_of(one_operation(lambda x: x.rotl(8)), target)).text
    assert "ROTATE" not in print_c(unit_of(one_operation(lambda x: x.rotl(9)), target)).text


def test_a_product_need_not_have_a_pinned_register():
    key, instructions = ("mul_low", W64, W64, None), dict(VPCLMUL.isa.instructions)
    instructions[key] = instructions[key]._replace(pinned="", fold=None)
    free = Target("free", replace(VPCLMUL.isa, instructions=instructions), VPCLMUL.cpu)

    def first_factors(target):
        code = compile_kernel(random_kernel(3, 40, chains=("single",)), target).allocation.code
        products = (one for one in code if isinstance(one, Compute) and one.node.op == "mul_low")
        return {product.operands[0] for product in products}

    assert first_factors(VPCLMUL) == {"rdx"}
    assert len(first_factors(free)) > 1


def test_printers_refuse_a_width_that_they_cannot_write():
    general, vector = AVX2.isa.registers
    narrow = {key: name for key, name in vector.spellings.items() if key[1] == 128}
    isa = replace(
        AVX2.isa,
        registers=(general, replace(vector, spellings=narrow)),
        dialect=AVX2.dialect._replace(types={V128: "__m128i"}),
    )
    unit = unit_of(one_operation(lambda x: x + x), Target("mute", isa, AVX2.cpu))
    with pytest.raises(ValueError, match="no C type for v256"):
        print_c(unit)
    with pytest.raises(ValueError, match="no part of 256 bits"):
        print_nasm(unit)


def test_a_target_needs_the_features_of_the_kernels_that_it_shares(tmp_path):
    spec = 'family = "field"\ncharacteristic = 2\ndegree = 8\n'
    generate_into(tmp_path, spec, targets=["sse2", "ssse3"])
    assert "~features & (CPU_SSSE3 | CPU_SSE2)" in (tmp_path / "src/api.c").read_text()
