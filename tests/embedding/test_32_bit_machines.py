"""A compiler for a 32-bit machine makes no branch or library call of a 64-bit operation.

x86 builds run under valgrind, with no C library so that nothing needs suppressing. Builds for
RISC-V and Arm are read.
"""

import re
import subprocess

import pytest
from fieldsmith.ir import W64, Builder
from fieldsmith.ir.carries import add_carry, full_product, if_carry, sub_borrow

from support.building import STRICT, cases, output, require_tools
from support.kernels import write_kernels
from support.machines import NO_SYSTEM, VALGRIND, mnemonics_by_function, own_headers, tools
from support.samples import PROGRAMS, SAMPLES

X86 = [f"{cc} {level}" for cc in ("gcc", "clang") for level in ("-O0", "-O2", "-Os")]
SMALL = {
    "rv32imac": "--target=riscv32-none-elf -march=rv32imac",
    "armv7a": "--target=armv7a-none-eabi",
    "cortex-m3": "--target=thumbv7m-none-eabi",
    "cortex-m0": "--target=thumbv6m-none-eabi",
}
HELPER = re.compile(r"__\w+[dt]i[234]|__aeabi_u?l\w+")  # of 64 or 128 bits
BRANCH = re.compile(r"b(eq|ne|lt|le|gt|ge|hs|lo|hi|ls|mi|pl|vs|vc)[uz]?(\.w)?|cbn?z")


@pytest.mark.parametrize(
    ("name", "how"), cases([(n, how) for n in SAMPLES for how in X86], [("mceliece", "gcc -Os")])
)
def test_no_branch_or_address_depends_on_a_secret_on_32_bit_x86(samples, name, how):
    compiler, level = how.split()
    cc, _ = tools("i686", clang=compiler == "clang")
    flags = f"{level} -ffreestanding -fno-stack-protector -DS_NO_SYSTEM_RANDOM"
    build = samples.build(name, cc, f"{flags} -DFIELDSMITH_VALGRIND", "MAX_TARGET=portable")
    program = build.link("bare", "bare.c", "-nostdlib", "-static")
    done = subprocess.run([*VALGRIND, program], capture_output=True, text=True)
    samples.assert_passed(name, done, ["portable"])


@pytest.mark.parametrize(
    ("name", "machine", "level"),
    cases(
        [(n, m, level) for n in SAMPLES for m in SMALL for level in ("-O2", "-Oz")],
        [("mceliece", "rv32imac", "-Oz"), ("roots", "cortex-m0", "-O2")],
    ),
)
def test_no_helper_or_branch_depends_on_a_secret_on_small_cores(samples, name, machine, level):
    require_tools("llvm-ar", "llvm-nm")
    flags = f"{level} {NO_SYSTEM} {own_headers('clang')}"
    settings = "AR=llvm-ar", "MAX_TARGET=portable"
    build = samples.build(name, f"clang {SMALL[machine]}", flags, *settings)
    called = output("llvm-nm", "-uA", build.library, cwd=build.folder).splitlines()
    assert [line for line in called if HELPER.fullmatch(line.split()[-1])] == []

    used = mnemonics_by_function(build.folder / build.library)
    with_public_branches, branches = set(), set()
    for kernel in build.manifest["kernels"]:
        if kernel["target"] == "portable":
            if re.search(r"(?m)^ +(for|while|if) \(", (build.folder / kernel["file"]).read_text()):
                with_public_branches.add(kernel["symbol"])
            if any(map(BRANCH.fullmatch, used[kernel["symbol"]])):
                branches.add(kernel["symbol"])
    assert branches and branches <= with_public_branches


@pytest.mark.parametrize("machine", SMALL)
def test_no_single_operation_depends_on_a_secret_on_small_cores(tmp_path, machine):
    """A kernel's loops would hide a branch from the test above, so this one has none."""
    k = Builder("each", "one of each operation that a compiler might branch on.")
    results, (a, b) = k.output("r", 112), k.input("a", 16).load_words(W64, 2)
    total, carry = add_carry(a, b, None)
    shifts = a << (b & 63), a >> (b & 63), k.const(W64, 1) << (a & 63), (a << 8) - a
    choices = a.eq(b).select(a, b), a.gt(b), a.min(b, 64), if_carry(carry, a, b)
    negated, borrow = sub_borrow(k.const(W64, 0), a, None)
    negation = negated, sub_borrow(k.const(W64, 0), b, borrow)[0]
    products = a * b, *full_product(a >> 31, b)  # the high half of a factor is a single bit
    results.store_words([*shifts, *choices, total, *negation, *products])
    write_kernels(tmp_path, [k.finish()], "portable", asm=False)
    for level in ("-O1", "-O2", "-Os", "-Oz"):
        flags = f"{SMALL[machine]} {level} -ffreestanding -c src/portable/each.c"
        output("clang", *flags.split(), cwd=tmp_path)
        used = mnemonics_by_function(tmp_path / "each.o")
        assert "bare_each_portable" in used
        assert [m for mnemonics in used.values() for m in mnemonics if BRANCH.fullmatch(m)] == []
        assert not HELPER.search(output("llvm-nm", "-u", tmp_path / "each.o"))
        if machine == "cortex-m3":
            assert not {"umull", "umlal", "smull", "smlal"} & set().union(*used.values())


@pytest.mark.parametrize("multiplier", ["-U__ARM_ARCH_7M__", "-D__ARM_ARCH_7M__"])
def test_shifts_and_products_by_halves_are_right(samples, tmp_path, multiplier):
    cc, qemu = tools("i686")
    flags = f"-O1 -static {STRICT} {multiplier} -fsanitize=shift -fsanitize-undefined-trap-on-error"
    include = f"-I{samples.generated('linear_map')}"
    output(cc, *flags.split(), include, PROGRAMS / "halves.c", cwd=tmp_path)
    assert output(qemu, tmp_path / "a.out") == ""
