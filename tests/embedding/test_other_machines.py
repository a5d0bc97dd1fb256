"""Cross-compiled output under qemu: NEON, a big-endian machine and a 32-bit one."""

import struct
import subprocess

import pytest
from fieldsmith.ir.interpreter import run

from support.building import STRICT, cases, make, output
from support.kernels import write_kernels
from support.machines import MACHINES, cross_build, tools
from support.random_kernels import SIZE, arguments, random_kernel
from support.samples import SAMPLES

EVERY = [*((machine, False) for machine in MACHINES), ("aarch64", True)]


@pytest.mark.parametrize(("machine", "clang"), cases(EVERY, [("aarch64", False)]))
def test_random_kernels_agree_with_the_interpreter(tmp_path, machine, clang):
    cc, qemu = tools(machine, clang)
    seeds = range(300 + 20 * clang, 308 + 20 * clang)
    kernels = [random_kernel(seed, 30) for seed in seeds]
    write_kernels(tmp_path, kernels, MACHINES[machine][1], asm=False)
    calls, given, expected = "", b"", b""
    for seed, kernel in zip(seeds, kernels, strict=True):
        state, source, count, word = arguments(seed)
        if machine == "i686":
            word %= 2**32  # the public function takes it as a size_t
        given += state + source
        result = run(kernel, state, source, count, word)
        expected += state + struct.pack("B", result & 255)
        calls += (
            f"fread(b, 2, {SIZE}, stdin); r = bare_{kernel.name}(b, b + {SIZE}, {count}, {word}u);"
            f"fwrite(b, 1, {SIZE}, stdout); putchar(r);\n"
        )
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "bare.h"\n'
        f"int main(void) {{ char b[2 * {SIZE}]; int r;\n{calls} fputs(bare_target(), stderr); }}\n"
    )
    make(tmp_path, "build/libbare.a", f"CC={cc}", f"CFLAGS=-O1 {STRICT}")
    output(*cc.split(), "-static", "main.c", "build/libbare.a", cwd=tmp_path)
    result = subprocess.run([qemu, tmp_path / "a.out"], input=given, capture_output=True)
    assert (result.stderr.decode(), result.stdout) == (MACHINES[machine][1], expected)


@pytest.mark.parametrize(
    ("name", "machine", "clang"),
    cases(
        [(name, *where) for name in SAMPLES for where in EVERY],
        [
            ("mceliece", "s390x", False),
            ("mceliece", "aarch64", False),
            ("roots", "aarch64", False),
            ("roots", "i686", False),
            ("rainbow", "s390x", False),
        ],
    ),
)
def test_a_set_gives_the_same_bytes_everywhere(samples, name, machine, clang):
    build, qemu = cross_build(samples, name, machine, clang)
    program = build.link("transcript", "transcript.c", "-static")
    done = subprocess.run([qemu, program], capture_output=True, text=True)
    samples.assert_passed(name, done, [MACHINES[machine][1]])
