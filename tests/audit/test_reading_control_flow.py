"""Branches, early exits and results read back as their IR, and edits to them are noticed."""

import re

import pytest
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.readers.lifting import UnreadableError, UnsafeError
from fieldsmith.audit.sampling import agree_on_samples
from fieldsmith.ir import W64, Builder
from fieldsmith.ir.interpreter import run

from support.kernels import write_kernels
from support.random_kernels import arguments, random_kernel


def outcome(kernel, seed):
    args = arguments(seed)
    return run(kernel, *args), args[0]


@pytest.mark.parametrize(("target", "seed"), [("sse2", 700), ("avx2", 701), ("neon", 702)])
def test_each_file_reads_back_as_its_kernel(tmp_path, target, seed):
    kernel = random_kernel(seed, 20, control=True)
    write_kernels(tmp_path, [kernel], target, asm=True)
    output = OutputFolder(tmp_path)
    files = [file for path in output.files if (file := output.kernel_file(path))]
    assert len(files) >= 2
    for file in files:
        reading, model = output.read(file), output.model(file.target, file.name)
        assert equivalent(model, reading.kernel, addresses=True), file.path
        assert model.declassifies or not reading.leaking_lines
        if file.name == kernel.name:
            assert outcome(reading.kernel, seed) == outcome(kernel, seed), file.path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    k = Builder("less", "n - 2")
    k.word("unused")
    less = k.finish(k.count("n") - 2)
    k = Builder("twice", "2 x")
    twice = k.finish(k.word("x") << 1)
    k = Builder("sample", "a branch, then a loop that ends early")
    r, n, secret = k.inout("r", 8), k.count("n"), k.word("secret")
    with k.when(k.call_index(less, secret, n) < 0):
        r.store(k.call_value(twice, r.load(W64)))
    left = k.variables(n)
    for _ in k.loop_while(lambda: left.index().differs(1), 4, left):
        r.store(r.load(W64) * 3 + secret)
        left[0] = left.index() - 1
    path = tmp_path_factory.mktemp("control")
    write_kernels(path, [k.finish()], "avx2", asm=True)
    return path


def edited(folder, path, old="", new=""):
    output = OutputFolder(folder)
    text, count = re.subn(old, new, output.text(path), count=1)
    assert count == 1
    output.files[path] = text.encode()
    file = output.kernel_file(path)
    return output.model(file.target, file.name), output.read(file)


ASM, C = "src/avx2/sample.asm", "src/portable/sample.c"


@pytest.mark.parametrize("path", [ASM, C])
def test_the_unedited_file_is_matched_and_shows_no_secret(folder, path):
    model, reading = edited(folder, path)
    assert equivalent(model, reading.kernel)
    assert agree_on_samples(model, reading.kernel)
    assert not reading.leaking_lines


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ASM, "jns ", "js "),
        (ASM, "jns ", "jz "),
        (ASM, "jz .done", "jnz .done"),
        (ASM, r"test \w+, \w+\n +jz .done\w+", ""),
        (C, r"< 0\) \{", ">= 0) {"),
        (C, "!= 0;", "== 0;"),
        (C, r" && \w+ != 0", ""),
    ],
)
def test_another_condition_is_another_function(folder, path, old, new):
    model, reading = edited(folder, path, old, new)
    assert not equivalent(model, reading.kernel)
    assert agree_on_samples(model, reading.kernel) is False


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ASM, "cdqe", "nop"),
        (ASM, "test rax, rax", "test eax, eax"),
        (ASM, r"jns \.\w+", "jns .loop1"),
        (ASM, r"(\.endif\w+:)", r"\1 db 0xc3"),
        (C, r"if \(\(int64_t\)", "if ("),
    ],
)
def test_what_is_no_branch_of_ours_is_refused(folder, path, old, new):
    with pytest.raises((UnreadableError, UnsafeError)):
        edited(folder, path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ASM, r"call bare_less_avx2", "call bare_twice_avx2"),
        (C, r"if \(\(int64_t\)\w+", "if ((int64_t)(uint64_t)secret_"),
        (C, r"&& (\w+) != 0(.*\n(?:.*\n)*?)    \}", r"&& \1 != 0\2\1 = (uint64_t)secret_;\n}"),
        ("src/avx2/less.asm", "    ret", "    mov rax, rdi\n    ret"),
    ],
)
def test_a_secret_condition_or_public_result_is_found(folder, path, old, new):
    assert edited(folder, path, old, new)[1].leaking_lines
