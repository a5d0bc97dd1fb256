"""A new instruction set costs one target: this file defines one, and every family must run on it.

The target has 32 registers of 512 bits. Its C does each operation on two halves with the
instructions of `vpclmul`, so it runs here. Its assembly is printed, but is no real CPU's.
"""

import json
import re
import shutil
from dataclasses import replace

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.sampling import agree_on_samples
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate
from fieldsmith.ir import V128, V256, V512, W64, Builder, word_type
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel
from fieldsmith.passes.simplify import simplify
from fieldsmith.passes.transpose import transpose
from fieldsmith.targets import TARGETS, VPCLMUL, Instruction, Target
from fieldsmith.targets.model import Selector, clmul_nodes
from fieldsmith.targets.x86.registers import GENERAL, vector_registers

from support.building import NEEDS, make
from support.random_kernels import arguments, random_kernel
from support.samples import PROGRAMS, SAMPLE_FOLDER, SAMPLES, Build, by_family

# A transform needs two words of points, so the samples' GF(2^9) is too small for the widest.
LARGER = {"larger_fft": SAMPLES["fft"].replace("degree = 9", "degree = 10")}
SHIPPED = ("mceliece348864", "mceliece6960119")
QUICK = ["linear_map"]
# Samples whose work is long rows of independent lanes.
BULK = ("cfs", "gemss", "linear_map", "mceliece", "mceliece_plain", "rainbow", *LARGER, *SHIPPED)

NARROW = VPCLMUL.isa
HEADER = """
#ifndef WIDE_H
#define WIDE_H
#include <immintrin.h>
typedef union { long long words[8]; __m256i half[2]; unsigned char bytes[64]; } wide_t;
#define JOIN(low, high) ((wide_t){.half = {low, high}})
#define ZERO ((__m256i){0})

__attribute__((noinline, unused)) static void permute(wide_t *both, const char *picks)
{
    wide_t result;
    for (int i = 0; i < 64; i++)
        result.bytes[i] = picks[i] & 128 ? 0 : both[picks[i] / 64].bytes[picks[i] % 64];
    both[0] = result;
}
#define PERMUTE(a, b, picks) ({ wide_t both[2] = {a, b}; permute(both, picks); both[0]; })
#endif
"""


def half_of(text, side):
    return re.sub(r"\{\d\}", rf"\g<0>.half[{side}]", text)


def doubled(one):
    return one._replace(c=f"JOIN({half_of(one.c, 0)}, {half_of(one.c, 1)})")


def wide_instructions():
    narrow, wide = NARROW.instructions, {}
    for (op, kind, operand, lane), one in narrow.items():
        if kind is operand is V256:
            wide[op, V512, V512, lane] = doubled(one)
        elif kind is V256 and op in ("splat", "load_splat"):
            wide[op, V512, operand, lane] = one._replace(c=f"JOIN({one.c}, {one.c})")
    signs = narrow["signs", W64, V256, None]
    texts = {
        ("load", V512, None, 64): "JOIN(LOAD256({a}), LOAD256({a} + 32))",
        ("store", V512, None, 64): "STORE256({a}, {0}.half[0]), STORE256({a} + 32, {0}.half[1])",
        ("resize", V512, V256, None): "JOIN({0}, ZERO)",
        ("resize", V256, V512, None): "{0}.half[0]",
        ("high", V256, V512, None): "{0}.half[1]",
        ("join", V512, V256, None): "JOIN({0}, {1})",
        (
            "signs",
            W64,
            V512,
            None,
        ): f"{half_of(signs.c, 0)} | (uint64_t){half_of(signs.c, 1)} << 32",
    }
    halved = {V512: V256, V256: V128, 64: 32}
    for key, text in texts.items():
        wide[key] = narrow[tuple(halved.get(part, part) for part in key)]._replace(c=text)
    return narrow | wide


def shuffle(node):
    """Any shuffle of 512 bits is one instruction."""
    if node.type is not V512:
        return NARROW.selectors["shuffle"].find(node)
    second = "{1}" if max(node.imm) >= 64 else "{0}"
    picks = "".join(f"\\{pick % 256:o}" for pick in node.imm)
    c, asm = f'PERMUTE({{0}}, {second}, "{picks}")', f"permute {{d}}, {{0}}, {second}"
    return Instruction(c, asm, "permute_halves")


def clmul(node):
    find = NARROW.selectors["clmul"].find
    return doubled(find(node._replace(type=V256))) if node.type is V512 else find(node)


ISA = replace(
    NARROW,
    instructions=wide_instructions(),
    selectors={
        "shuffle": NARROW.selectors["shuffle"]._replace(find=shuffle),
        "clmul": Selector(clmul, lambda: clmul_nodes(V128, V256, V512)),
    },
    registers=(GENERAL, vector_registers(32, V128, V256, V512)),
    dialect=NARROW.dialect._replace(
        header="wide.h", types={**NARROW.dialect.types, V512: "wide_t"}, wrapping=None
    ),
)
WIDE = Target("pretend512", ISA, VPCLMUL.cpu)
# With no shuffle or carry-less product of its full width, this one relies on the lowering rules.
PLAIN_WIDE = Target("pretend512", replace(ISA, selectors=NARROW.selectors), VPCLMUL.cpu)


def check_under_the_interpreter(library):
    """Runs the kernels that call no other, as built and as compiled for the target."""
    leaves = [unit for unit in library.parts[WIDE.name].units.values() if not unit.callees]
    wide = [unit for unit in leaves if V512 in unit.kernel.types().values()]
    verdicts = {u.symbol: agree_on_samples(u.source, u.kernel) for u in wide or leaves}
    assert [symbol for symbol, agrees in verdicts.items() if agrees is False] == []
    assert any(verdicts.values())


@pytest.mark.parametrize("name", list(by_family([*SAMPLES, *LARGER, *SHIPPED], QUICK)))
def test_each_family_gives_the_results_of_portable(name, tmp_path, monkeypatch):
    monkeypatch.setitem(TARGETS, WIDE.name, WIDE)
    spec = name
    if name not in SHIPPED:
        spec = shutil.copytree(SAMPLE_FOLDER, tmp_path / "specs") / "sample.toml"
        spec.write_text((SAMPLES | LARGER)[name])
    library = generate(catalogue.load(str(spec), prefix="s", targets=[WIDE.name])).library
    check_under_the_interpreter(library)
    write_files(tmp_path, library.files())
    kernels = json.loads((tmp_path / "manifest.json").read_text())["kernels"]
    assembly = [tmp_path / kernel["file"] for kernel in kernels if kernel["file"].endswith(".asm")]
    assert assembly
    if name in BULK:
        assert any("zmm" in file.read_text() for file in assembly)

    monkeypatch.setitem(NEEDS, WIDE.name, NEEDS["vpclmul"])
    (tmp_path / "wide.h").write_text(HEADER)
    build = Build(tmp_path, "gcc", "-Og")
    flags = f"CPPFLAGS=-I. -include {PROGRAMS / 'allocator.h'}"
    make(tmp_path, build.library, "CC=gcc", "CFLAGS=-Og", "ASM=0", flags)
    done = build.contract("once", ["portable", "pretend512"])
    assert done.returncode == 0, done.stdout + done.stderr
    digest = done.stdout.split()[1]
    assert done.stdout.split() == ["portable", digest, "pretend512", digest]


def outcome(kernel, seed):
    args = arguments(seed, 2)
    return run(kernel, *args), args[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_passes_keep_the_meaning_of_wide_values(seed):
    kernel = random_kernel(seed, 40, types=(W64, V128, V256, V512))
    for target in (WIDE, PLAIN_WIDE, VPCLMUL, TARGETS["ssse3" if seed % 2 else "portable"]):
        compiled = compile_kernel(kernel, target)
        assert outcome(compiled.kernel, seed) == outcome(kernel, seed)


@pytest.mark.parametrize("bits", [512, 1024])
def test_a_store_ends_the_reuse_of_a_wide_load_that_it_touches(bits):
    kind = word_type(bits)
    k = Builder("reload", "r = a's bytes from 31 on, before and after one of them is cleared")
    r, a = k.output("r", 2 * kind.size), k.inout("a", 2 * kind.size)
    before = (a + 31).load(kind)
    (a + 30 + kind.size).store(k.const(W64, 0), 1)
    r.store_words([before, (a + 31).load(kind)])
    result = bytearray(2 * kind.size)
    run(simplify(k.finish()), result, bytearray(b"\1" * 2 * kind.size))
    assert result == b"\1" * (2 * kind.size - 1) + b"\0"


def test_a_target_tells_its_types_and_registers():
    assert [WIDE.at_most(bits) for bits in (8, 200, 256, 4096)] == [W64, V128, V256, V512]
    assert (WIDE.registers(V512), VPCLMUL.registers(V256), VPCLMUL.registers(V512)) == (32, 16, 8)


def test_the_transpose_of_moving_halves_moves_them_back():
    k = Builder("halves", "r = a's high half, then the sum of its halves")
    r, a = k.output("r", 64), k.input("a", 64)
    whole = a.load(V512)
    r.store(whole.high().join(whole.high() ^ whole.resize(V256)))
    first, second, back = bytes(range(32)), bytes([64] * 32), bytearray(64)
    run(transpose(k.finish()), bytearray(first + second), back)
    assert back == second + bytes(range(64, 96))
