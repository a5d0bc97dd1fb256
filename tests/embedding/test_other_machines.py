"""Cross-compiled output under qemu: NEON, a big-endian machine and a 32-bit one."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from fieldsmith.ir.interpreter import run

from support.building import STRICT, generate_into, make
from support.kernels import write_kernels
from support.random_kernels import SIZE, arguments, random_kernel

# Machine: its qemu, and the target that it must choose.
MACHINES = {
    "aarch64": ("aarch64", "neon"),
    "s390x": ("s390x", "portable"),
    "i686": ("i386", "portable"),
}
SCHEMES = {"mceliece": 'family = "mceliece"\nm = 9\nn = 500\nt = 9\nsemi_systematic = true'}
FIELDS = {"binary": 'family = "field"\ncharacteristic = 2\ndegree = 131'}
_LARGE = 'family = "field"\ncharacteristic_bits = 192\ndegree = 4\n[tuning]\nrepresentation = '
FIELDS |= {name: f'{_LARGE}"{name}"' for name in ("montgomery", "amns")}


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


def tools(machine, clang=False):
    gcc, qemu = f"{machine}-linux-gnu-gcc", f"qemu-{MACHINES[machine][0]}"
    if not (shutil.which(gcc) and shutil.which(qemu)):
        pytest.skip(f"needs {gcc} and {qemu}")
    return f"clang --target={machine}-linux-gnu" if clang else gcc, qemu


def run_program(folder, source, cc, qemu=(), flags=(), stdin=b""):
    (header,) = folder.glob("*.h")
    library = f"build/lib{header.stem}.a"
    make(folder, library, f"CC={cc}", f"CFLAGS=-O1 {STRICT}", *flags)
    command = [*cc.split(), "-static", f'-DHEADER="{header}"', source, library, "-o", "program"]
    subprocess.run(command, cwd=folder, check=True)
    return subprocess.run([*qemu, folder / "program"], input=stdin, capture_output=True, check=True)


@pytest.mark.parametrize(
    ("machine", "clang"),
    [("aarch64", False), slow("aarch64", True), slow("s390x", False), slow("i686", False)],
)
def test_random_kernels_agree_with_the_interpreter(tmp_path, machine, clang):
    cc, qemu = tools(machine, clang)
    seeds = range(300 + 20 * clang, 308 + 20 * clang)
    kernels = [random_kernel(seed, 30) for seed in seeds]
    write_kernels(tmp_path, kernels, MACHINES[machine][1], asm=False)
    calls, given, expected = "", b"", b""
    for seed, kernel in zip(seeds, kernels, strict=True):
        state, source, count, word = arguments(seed)
        given += state + source
        result = run(kernel, state, source, count, word)
        expected += state + struct.pack("B", result & 255)
        calls += (
            f"fread(b, 2, {SIZE}, stdin); r = bare_{kernel.name}(b, b + {SIZE}, {count}, {word}u);"
            f"fwrite(b, 1, {SIZE}, stdout); putchar(r);\n"
        )
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\n#include HEADER\n"
        f"int main(void) {{ char b[2 * {SIZE}]; int r;\n{calls} fputs(bare_target(), stderr); }}\n"
    )
    result = run_program(tmp_path, "main.c", cc, [qemu], stdin=given)
    assert (result.stderr.decode(), result.stdout) == (MACHINES[machine][1], expected)


@pytest.mark.parametrize(
    ("name", "machines"),
    [
        ("mceliece", ["aarch64", "s390x"]),
        slow("mceliece", ["i686"]),
        slow("mceliece348864f", MACHINES),
    ],
)
def test_a_scheme_gives_the_same_bytes_everywhere(tmp_path, name, machines):
    generate_into(tmp_path, SCHEMES.get(name, name), prefix="s", targets=["neon"])
    source = Path(__file__).with_name("transcript.c")
    here = run_program(tmp_path, source, "cc").stdout
    for machine in machines:
        cc, qemu = tools(machine)
        there = run_program(tmp_path, source, cc, [qemu])
        assert (there.stderr.decode(), there.stdout) == (MACHINES[machine][1], here)


@pytest.mark.parametrize(
    ("name", "machines"),
    [
        ("binary", ["aarch64", "i686"]),
        *(slow(name, MACHINES) for name in ("gf2_12", "montgomery", "amns")),
    ],
)
def test_a_field_passes_its_known_answers_everywhere(tmp_path, name, machines):
    generate_into(tmp_path, FIELDS.get(name, name), targets=["neon"])
    for machine in machines:
        cc, qemu = tools(machine)
        report = run_program(tmp_path, "test/selftest.c", cc, [qemu]).stdout.decode()
        assert report.endswith(f"passed on target {MACHINES[machine][1]}\n")
