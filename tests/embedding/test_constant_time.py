"""`make check-ct`: valgrind, with every secret undefined, sees no branch or address that uses one.

A run also fails if a result that should be secret is not undefined, so the tracking is known to
reach through the library. One build runs the x86 targets up to `avx2`. valgrind lacks the
instructions of the later ones, which test_traces.py checks.
"""

import re

import pytest

from support.building import BEYOND_VALGRIND, cases, generate_into, require
from support.machines import VALGRIND, mnemonics_by_function
from support.samples import IN_LANES, SAMPLES, X86, compile_library

# Compilers may write a vmovq between registers in a form that valgrind 3.19 cannot decode.
UNKNOWN_VMOVQ = re.compile(r"unhandled instruction bytes: 0xC5 0x[7F]9 0xD6 0x[C-F]\w ")
TARGETS = [target for target in X86 if target not in BEYOND_VALGRIND]
LEVELS = "-O0", "-O1", "-O2", "-O3", "-Os", "-O3 -flto"
BUILDS = ["assembly", *(f"{cc} {level}" for cc in ("gcc", "clang") for level in LEVELS)]
SETS = *SAMPLES, *IN_LANES
SHIPPED = "mceliece348864f", "cfs12_4", "gui96r", "redgemss128_ct"
QUICK = [
    *((name, "assembly") for name in ("mceliece", "rainbow", "roots", "linear_map")),
    ("hqc", "assembly"),
    ("linear_map", "clang -O3"),
    ("linear_map", "clang -O0"),
]
HOOK = "-DFIELDSMITH_VALGRIND"
VARIABLE_TIME = re.compile(r"popcnt|[lt]zcnt|bs[fr]|pdep|pext[lq]?$|i?div|v?div|v?sqrt|v?p?gather")


def build_as(samples, name, how):
    if how == "assembly":
        build = samples.usual(name)
        assert list(build.folder.glob("build/avx2/*.asm.o"))
        return build
    cc, level = how.split(maxsplit=1)
    return samples.build(name, cc, f"{level} {HOOK}", "ASM=0", "MAX_TARGET=avx2", joined=True)


@pytest.mark.parametrize(
    ("name", "how"),
    cases([*((n, b) for n in SETS for b in BUILDS), *((n, "assembly") for n in SHIPPED)], QUICK),
)
def test_no_branch_or_address_depends_on_a_secret(samples, name, how):
    require("avx2")
    build = build_as(samples, name, how)
    targets = [target for target in TARGETS if target in build.manifest["targets"]]
    done = build.contract("secrets", targets, VALGRIND)
    if how != "assembly" and UNKNOWN_VMOVQ.search(done.stderr):
        assert "uninitialised" not in done.stderr, done.stderr
        samples.assert_passed(name, build.contract("secrets", targets[:-1], VALGRIND), targets[:-1])
        pytest.skip("avx2 is unchecked in this build: put a later valgrind, such as 3.27, on PATH")
    samples.assert_passed(name, done, targets)


@pytest.mark.parametrize(
    ("name", "how"),
    cases(
        [(name, how) for name in SETS for how in ("assembly", "gcc -O3", "clang -O3")],
        [(name, "assembly") for name in ("mceliece", "cfs", "gui")],
    ),
)
def test_no_kernel_has_an_instruction_whose_time_depends_on_a_secret(samples, name, how):
    """valgrind sees no fault in these, and a compiler could make one of plain shifts and sums."""
    build = build_as(samples, name, how)
    used = mnemonics_by_function(build.folder / build.library)
    kernels = {kernel["symbol"] for kernel in build.manifest["kernels"]} & used.keys()
    assert any(kernel.endswith("_avx2") for kernel in kernels)
    assert [(k, m) for k in kernels for m in used[k] if VARIABLE_TIME.match(m)] == []


def test_valgrind_cannot_say_whether_vpclmul_depends_on_a_secret(samples):
    """If this fails, valgrind has learnt the instructions: add the target above."""
    require("vpclmul")
    done = samples.usual("linear_map").contract("secrets", ["vpclmul"], VALGRIND)
    samples.assert_passed("linear_map", done, ["avx2"])


@pytest.mark.parametrize(
    ("file", "after", "leak", "report"),
    [
        (
            "portable/apply.c",
            r"in_p = in_;\n",
            'if (in_p[0] & 1) __asm__ volatile("nop");\n',
            "Conditional jump",
        ),
        (
            "avx2/apply.asm",
            r"endbr64\n",
            "movzx eax, byte [rsi]\nand eax, 1\nmovzx eax, byte [rsi + rax]\nmov [rdi], al\n",
            "Use of uninitialised value",
        ),
    ],
    ids=["branch", "address"],
)
def test_a_planted_step_that_depends_on_a_secret_is_caught(
    samples, tmp_path, file, after, leak, report
):
    require("avx2")
    folder, target = samples.copy("linear_map", tmp_path / "set"), file.split("/")[0]
    source = folder / "src" / file
    text, planted = re.subn(after, lambda found: found[0] + leak, source.read_text(), count=1)
    assert planted
    source.write_text(text)
    done = compile_library(folder, "gcc", "-O1").contract("secrets", [target], VALGRIND)
    assert (done.returncode, done.stdout.split()[0]) == (9, target)
    assert re.search(rf"{report}.*\n.* at .*s_apply_{target}", done.stderr)


def test_a_table_whose_index_depends_on_a_secret_is_caught(tmp_path):
    spec = 'family = "field"\ncharacteristic = 2\ndegree = 17\n[tuning]\ngamma = "tables"'
    generate_into(tmp_path, spec, prefix="s", targets=["portable"])
    done = compile_library(tmp_path, "gcc", "-O0").contract("secrets", ["portable"], VALGRIND)
    assert done.returncode == 9
    assert "uninitialised" in done.stderr and "s_gamma" in done.stderr
