"""Printed kernels read back as their IR, and a mutant that is called equal really is."""

import random

import pytest
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.readers.lifting import UnreadableError, UnsafeError
from fieldsmith.ir import V128, Builder, Index
from fieldsmith.ir.interpreter import run

from support.kernels import write_kernels
from support.random_kernels import arguments, random_kernel


def written(folder, seed, target):
    chains = ("single", "double")[: 1 + (target == "vpclmul")] if seed % 2 else ()
    kernel = random_kernel(seed, 30, chains=chains)
    write_kernels(folder, [kernel], target, asm=True)
    return kernel, OutputFolder(folder)


def outcome(kernel, seed):
    args = arguments(seed)
    return run(kernel, *args), args[0]


@pytest.mark.parametrize("seed", [400, 401, 403])
@pytest.mark.parametrize("target", ["sse2", "avx2", "vpclmul", "neon"])
def test_each_file_reads_back_as_its_kernel(tmp_path, target, seed):
    kernel, output = written(tmp_path, seed, target)
    files = [
        f for path in output.files if (f := output.kernel_file(path)) and f.name == kernel.name
    ]
    assert len(files) == (2 if target == "neon" else 3)
    for file in files:
        reading = output.read(file)
        assert outcome(reading.kernel, seed) == outcome(kernel, seed), file.path
        assert equivalent(reading.kernel, output.model(file.target, file.name)), file.path
        assert not reading.leaking_lines


@pytest.mark.parametrize("suffix", ["asm", "c"])
def test_a_mutant_that_behaves_otherwise_is_never_called_equal(tmp_path, suffix):
    kernel, output = written(tmp_path, 402, "avx2")
    file = output.kernel_file(f"src/avx2/{kernel.name}.{suffix}")
    model, lines, rng = (
        output.model("avx2", kernel.name),
        output.text(file.path).split("\n"),
        random.Random(1),
    )
    places = [i for i, line in enumerate(lines) if line.startswith("    ")][:-2]
    caught = 0
    for trial in range(60):
        i, mutant = rng.choice(places), list(lines)
        mutant[i : i + 2] = [lines[i + 1], lines[i]][: 1 + trial % 2]  # dropped, or put off
        output.files[file.path] = "\n".join(mutant).encode()
        try:
            reading = output.read(file)
        except (UnreadableError, UnsafeError):
            caught += 1
            continue
        if equivalent(reading.kernel, model):
            assert outcome(reading.kernel, trial) == outcome(kernel, trial), lines[i]
        else:
            caught += 1
    assert caught >= 25


def test_a_two_address_shuffle_of_two_registers_keeps_both(tmp_path):
    k = Builder("interleave", "a sample")
    r, a = k.output("r", 32), k.input("a", 32)
    x, y = a.load_words(V128, 2)
    r.store_words([x.shuffle([i // 2 + 16 * (i % 2) for i in range(16)], 8, y), x ^ y])
    write_kernels(tmp_path, [k.finish()], "ssse3", asm=True)
    output = OutputFolder(tmp_path)
    reading = output.read(output.kernel_file("src/ssse3/interleave.asm"))
    assert equivalent(reading.kernel, output.model("ssse3", "interleave"))


def test_a_shift_by_a_whole_lane_is_refused_in_c(tmp_path):
    k = Builder("sample", "shifts each lane")
    k.output("r", 16).store(k.emit("sar", V128, [k.input("a", 16).load(V128)], (16, 3)))
    write_kernels(tmp_path, [k.finish()], "sse2", asm=False)
    output, path = OutputFolder(tmp_path), "src/sse2/sample.c"
    output.files[path] = output.files[path].replace(b", 3)", b", 16)")
    with pytest.raises(UnreadableError, match="srai_epi16"):
        output.read(output.kernel_file(path))


def test_a_constant_index_is_the_same_address_as_an_offset():
    def copy(offset):
        k = Builder("copy", "r = a part of a")
        k.output("r", 16).store((k.input("a", 64) + offset(k)).load(V128))
        return k.finish()

    by_index = copy(lambda k: Index.of(k.index(16).value()) + 8)
    assert equivalent(by_index, copy(lambda k: 24), addresses=True)
    assert not equivalent(by_index, copy(lambda k: 8))
