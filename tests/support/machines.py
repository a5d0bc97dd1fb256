"""Cross compilers, and the emulators that run what they build."""

import os
import re
import subprocess
from contextlib import contextmanager

from . import emulated_library
from .building import ROOT, STRICT, Built, make, output, require_tools

# Machine: its qemu, and the target that it must choose.
MACHINES = {
    "aarch64": ("aarch64", "neon"),
    "s390x": ("s390x", "portable"),
    "i686": ("i386", "portable"),
}
MINGW = "x86_64-w64-mingw32-gcc"
VALGRIND = "valgrind", "-q", "--error-exitcode=9", "--default-suppressions=no"
VALGRIND += ("--sigill-diagnostics=yes",)
NO_SYSTEM = "-ffreestanding -nostdinc -fno-stack-protector -DS_NO_SYSTEM_RANDOM"
SDK = ROOT / "tests/embedding/programs/darwin"
# clang passes the system's version in the form that lld needs only to a linker of this age.
APPLE_LINK = "-fuse-ld=lld -mlinker-version=609"


def apple_compiler(machine):
    require_tools("clang", "ld.lld", "llvm-ar", "llvm-nm", "llvm-objdump")
    return f"clang --target={machine}-apple-macos11 -isysroot {SDK}"


def own_headers(cc):
    """Those of the compiler, without the C library's."""
    return f"-isystem {output(cc, '-print-file-name=include').strip()}"


def tools(machine, clang=False):
    gcc, qemu = f"{machine}-linux-gnu-gcc", f"qemu-{MACHINES[machine][0]}"
    require_tools(gcc, qemu)
    return f"clang --target={machine}-linux-gnu" if clang else gcc, qemu


def cross_build(samples, name, machine, clang=False):
    cc, qemu = tools(machine, clang)
    return samples.build(name, cc, "-O1", f"MAX_TARGET={MACHINES[machine][1]}", joined=True), qemu


def compile_for_neon(folder):
    """Builds a generated folder for Arm, and loads it so that qemu runs each call."""
    cc, qemu = tools("aarch64")
    built, program = Built(folder, None), folder / "one_call"
    archive = f"build/lib{built.manifest['name']}.a"
    make(folder, archive, f"CC={cc}", f"CFLAGS=-O1 {STRICT}")
    emulated_library.link(folder / archive, built.manifest["prefix"], program, cc)

    def run(program, input):
        return subprocess.run([qemu, program], input=input, capture_output=True)

    built.library = emulated_library.EmulatedLibrary(program, run)
    assert built.target_in_use == "neon"
    return built


def mnemonics_by_function(library):
    """A label with a dot or a dollar sign counts as part of the function before it."""
    require_tools("llvm-objdump")
    listing = output("llvm-objdump", "-d", "--no-show-raw-insn", library)
    functions, current = {}, set()
    for name, code in re.findall(r"(?m)^\w+ <(.+)>:\n((?:.+\n)*)", listing):
        if name.isidentifier():
            current = functions.setdefault(name, set())
        current.update(re.findall(r"(?m)^ *\w+:\s+(\S+)", code))
    return functions


@contextmanager
def wine(prefix):
    """Gives a function that runs a Windows program. The server for `prefix` ends afterwards."""
    require_tools("wine", "wineserver")
    quiet = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d"}
    environment = os.environ | quiet | {"WINEPREFIX": str(prefix)}
    try:
        yield lambda *command, **options: subprocess.run(
            ["wine", *command], env=environment, capture_output=True, text=True, **options
        )
    finally:
        subprocess.run(["wineserver", "--wait"], env=environment)
