"""AES-128 in counter mode, against the package cryptography."""

import random
import subprocess

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from fieldsmith.algorithms import aes
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.ir.interpreter import run
from fieldsmith.passes import compile_kernel
from fieldsmith.targets import TARGETS

from support.building import MODES, NEWEST_MODES, SSE_MODES, STRICT, cases, make, output
from support.kernels import compile_kernels, write_kernels
from support.machines import tools

KEY, IV = random.Random(1).randbytes(16), random.Random(2).randbytes(16)
FIRST, SIZE = 2**32 - 5, 1024
PLAIN = b"".join((int.from_bytes(IV) ^ (FIRST + c)).to_bytes(16) for c in range(SIZE // 16))
STREAM = Cipher(algorithms.AES(KEY), modes.ECB()).encryptor().update(PLAIN)


def kernels(name):
    return [aes.round_keys_kernel(TARGETS[name]), aes.stream_kernel(TARGETS[name])]


@pytest.mark.parametrize("name", cases(TARGETS, ["avx2"]))
def test_the_stream_under_the_interpreter(name):
    keys, out = bytearray(aes.ROUND_KEYS_BYTES), bytearray(SIZE)
    round_keys, stream = (compile_kernel(kernel, TARGETS[name]).kernel for kernel in kernels(name))
    run(round_keys, keys, KEY, IV)
    run(stream, out, keys, FIRST, SIZE - 3)
    assert out == STREAM


@pytest.mark.parametrize(
    ("name", "asm"),
    cases([*MODES, *SSE_MODES, *NEWEST_MODES], [("portable", False), ("avx512", True)]),
)
def test_the_compiled_stream_and_its_reading_back(tmp_path, name, asm):
    compiled = compile_kernels(tmp_path, kernels(name), name, asm, portable=kernels("portable"))
    keys, out = bytearray(aes.ROUND_KEYS_BYTES), bytearray(SIZE)
    compiled.aes_round_keys(keys, KEY, IV)
    compiled.aes_stream(out, keys, FIRST, SIZE)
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
        f"int main(void) {{ char in[32], keys[176], out[{SIZE}]; fread(in, 1, 32, stdin);"
        f"bare_aes_round_keys(keys, in, in + 16); bare_aes_stream(out, keys, {FIRST}, {SIZE});"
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
    assert target.features_for([aes.stream_kernel(target)]) == [*target.features, *more]
    assert not {"aes", "vaes"} & set(target.features_for([]))
