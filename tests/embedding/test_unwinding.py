"""Debuggers and profilers find the caller from every instruction of an assembly kernel."""

import re

import pytest
from fieldsmith.ir import V256, W64, Builder

from support.building import generate_into, make, output, require, require_tools
from support.kernels import write_kernels
from support.samples import PROGRAMS

TOOLS = [("nasm", "gcc"), ("gas", "gcc"), ("gas", "clang")]


def summing(name, words):
    """Needs each square before and after their sum, so that it takes a register or a slot."""
    k = Builder(name, "a sample")
    r, a = k.output("r", 8 * words), k.input("a", 256)
    squares = [(x := (a + 8 * i).load(W64)) * x for i in range(words)]
    total = k.xor_all(squares)
    for i, square in enumerate(squares):
        (r + 8 * i).store(square * total)
    return k.finish()


def calling(name, callee, scratch=0):
    """Calls twice. With no scratch to wipe, the second call is a jump."""
    k = Builder(name, "a sample")
    r, a = k.output("r", 256), k.input("a", 256)
    between = k.scratch("work", scratch) if scratch else r
    r.store(a.load(V256) ^ k.const(V256, 3**150))
    k.call(callee, between, a)
    k.call(callee, r, between if scratch else a)
    return k.finish()


def every_shape():
    leaf, saving, spilling = summing("leaf", 2), summing("saving", 10), summing("spilling", 20)
    jumping = calling("jumping", saving)
    k = Builder("unsaved", "a sample")
    r, a, work = k.output("r", 32), k.input("a", 32), k.scratch("work", 32)
    work.store(a.load(V256))
    r.store(work.load(V256))
    return [leaf, saving, spilling, jumping, calling("paged", jumping, 9216), k.finish()]


def lost_steps(folder, cc, functions):
    """Gives the number of each function's instructions from which its caller was not found."""
    make(folder, library := f"build/lib{next(folder.glob('*.h')).stem}.a", f"CC={cc}", "CFLAGS=-O1")
    listed = "-DFUNCTIONS=" + " ".join(f"X({name})" for name in functions)
    flags = "-D_GNU_SOURCE", "-Wl,--gc-sections,-z,now,--fatal-warnings"
    output(cc, listed, *flags, PROGRAMS / "unwinding.c", library, "-o", "steps", cwd=folder)
    rows = [line.split() for line in output(folder / "steps").splitlines()]
    assert [name for name, steps, _ in rows if int(steps) > 3] == functions
    return [int(lost) for _, _, lost in rows]


@pytest.mark.parametrize(("assembler", "cc"), TOOLS)
def test_every_shape_of_kernel_unwinds(tmp_path, assembler, cc):
    require("avx2")
    require_tools("nasm", cc)
    kernels = every_shape()
    write_kernels(tmp_path, kernels, "avx2", True, assembler=assembler)
    files = {path.stem: path for path in tmp_path.glob("src/avx2/*.[aS]*")}
    code = {name: re.sub(r" +\.cfi.*\n", "", path.read_text()) for name, path in files.items()}
    assert "push" not in code["leaf"] and "leave" in code["unsaved"]
    assert "push r12" in code["saving"] and "rbp" not in code["saving"]
    assert "jmp" in code["jumping"] and "sub rsp, 4096" in code["paged"]
    for name in ("spilling", "jumping", "paged"):
        assert "endbr64\n    push rbp\n    mov rbp, rsp\n" in code[name]
    assert "push r15" in code["spilling"]
    symbols = [f"bare_{kernel.name}_avx2" for kernel in kernels]
    assert lost_steps(tmp_path, cc, symbols) == [0] * len(kernels)
    table = output("readelf", "-sW", tmp_path / "steps")
    assert all(re.search(rf" [1-9]\d* FUNC .* {symbol}\n", table) for symbol in symbols)


def test_a_missing_rule_is_noticed(tmp_path):
    require("avx2")
    write_kernels(tmp_path, [summing("saving", 10)], "avx2", True, assembler="gas")
    source = tmp_path / "src/avx2/saving.S"
    source.write_text(re.sub(r".*\.cfi_offset r12.*\n", "", source.read_text()))
    assert lost_steps(tmp_path, "gcc", ["bare_saving_avx2"])[0] > 0


@pytest.mark.slow
@pytest.mark.parametrize(("assembler", "cc"), TOOLS)
@pytest.mark.parametrize("name", ["p25519", "gf2_127", "gf31_18"])
def test_the_functions_of_a_field_unwind(tmp_path, name, assembler, cc):
    require_tools("nasm", cc)
    generate_into(tmp_path, name, prefix="s", assembler=assembler)
    functions = ["s_mul", "s_inv", "s_sqrt", "s_pow", "s_dot", "s_mul_many"]
    assert lost_steps(tmp_path, cc, functions) == [0] * len(functions)
