"""AES-128 in counter mode, against the package cryptography."""

import random
import subprocess

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from fieldsmith.algorithms.aes import CounterMode
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel
from fieldsmith.targets import TARGETS

from support.building import MODES, NEWEST_MODES, SSE_MODES, STRICT, cases, make, output
from support.kernels import compile_kernels, write_kernels
from support.machines import tools

KEY, IV = random.Random(1).randbytes(16), random.Random(2).randbytes(16)
START, SIZE = 2**20 - 512, 1024  # the counter carries into its third byte
PLAIN = b"".join(
    (int.from_bytes(IV) ^ (at // 16)).to_bytes(16) for at in range(START, START + SIZE, 16)
)
STREAM = Cipher(algorithms.AES(KEY), modes.ECB()).encryptor().update(PLAIN)


def mode(name):
    return CounterMode(TARGETS[name], START + SIZE)


def kernels(name):
    return [mode(name).schedule_kernel(), mode(name).stream_kernel()]


@pytest.mark.parametrize("name", cases(TARGETS, ["avx2"]))
def test_the_stream_under_the_interpreter(name):
    schedule, out = bytearray(mode(name).schedule_bytes), bytearray(SIZE)
    prepare, stream = (compile_kernel(kernel, TARGETS[name]).kernel for kernel in kernels(name))
    run(prepare, schedule, KEY, IV)
    run(stream, out, schedule, START, SIZE - 3)
    assert out == STREAM


@pytest.mark.parametrize(
    ("name", "asm"),
    cases([*MODES, *SSE_MODES, *NEWEST_MODES], [("portable", False), ("avx512", True)]),
)
def test_the_compiled_stream_and_its_reading_back(tmp_path, name, asm):
    compiled = compile_kernels(tmp_path, kernels(name), name, asm, portable=kernels("portable"))
    schedule, out = bytearray(mode(name).schedule_bytes), bytearray(SIZE)
    compiled.aes_schedule(schedule, KEY, IV)
    compiled.aes_stream(out, schedule, START, SIZE)
    assert out == STREAM
    folder = OutputFolder(tmp_path)
    for kernel in kernels(name):
        file = folder.kernel_file(f"src/{name}/{kernel.name}.{'asm' if asm else 'c'}")
        assert equivalent(folder.read(file).kernel, folder.model(name, kernel.name))


@pytest.mark.slow
def test_the_stream_on_arm(tmp_path):
    cc, qemu = tools("aarch64", False)
    write_kernels(tmp_path, kernels("neon"), "neon", False, kernels("portable"))
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "bare.h"\n'
        f"int main(void) {{ char in[32], schedule[{mode('neon').schedule_bytes}], out[{SIZE}];"
        "fread(in, 1, 32, stdin); bare_aes_schedule(schedule, in, in + 16);"
        f"bare_aes_stream(out, schedule, {START}, {SIZE});"
        f"fwrite(out, 1, {SIZE}, stdout); fputs(bare_target(), stderr); }}"
    )
    make(tmp_path, "build/libbare.a", f"CC={cc}", f"CFLAGS=-O1 {STRICT}")
    output(*cc.split(), "-static", "main.c", "build/libbare.a", cwd=tmp_path)
    done = subprocess.run([qemu, tmp_path / "a.out"], input=KEY + IV, capture_output=True)
    assert (done.stderr, done.stdout) == (b"neon", STREAM)


@pytest.mark.parametrize(
    ("name", "more"), [("ssse3", []), ("avx2", ["aes"]), ("gfni", ["aes", "vaes"])]
)
def test_only_a_kernel_with_rounds_demands_their_features(name, more):
    target = TARGETS[name]
    assert target.features_for([mode(name).stream_kernel()]) == [*target.features, *more]
    assert not {"aes", "vaes"} & set(target.features_for([]))
