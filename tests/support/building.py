"""Generates and compiles sets for tests."""

import ctypes
import fcntl
import json
import os
import platform
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from fieldsmith import catalogue
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate

from . import emulated_library
from .emulator import emulate
from .joined_kernels import joining_arguments

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

NEEDS = {
    "portable": set(),
    "sse2": {"sse2"},
    "ssse3": {"ssse3"},
    "avx2": {"avx2", "bmi2", "pclmulqdq"},
    "vpclmul": {"avx2", "bmi2", "pclmulqdq", "vpclmulqdq", "adx"},
}
NEEDS["gfni"] = NEEDS["vpclmul"] | {"gfni"}
NEEDS["avx512"] = NEEDS["gfni"] | {
    f"avx512{part}" for part in ("f", "dq", "ifma", "bw", "vl", "vbmi", "_vbmi2", "_vnni")
}
# Each target, and whether its kernels are assembled.
MODES = [
    ("portable", False),
    ("avx2", True),
    ("avx2", False),
    ("vpclmul", True),
    ("vpclmul", False),
]
# These two are in an output only if they pay or are asked for.
SSE_MODES = [("sse2", True), ("sse2", False), ("ssse3", True), ("ssse3", False)]
# The C of avx512 needs an optimised build.
NEWEST_MODES = [("gfni", True), ("gfni", False), ("avx512", True), ("avx512", False)]
BEYOND_VALGRIND = "vpclmul", "gfni", "avx512"
STRICT = "-Wall -Wextra -Wpedantic -Werror"


def runs_here(target):
    """With FIELDSMITH_EMULATE=1, the tests act as on a CPU that has no more than avx2."""
    if os.environ.get("FIELDSMITH_EMULATE") and target in BEYOND_VALGRIND:
        return False
    info = Path("/proc/cpuinfo")
    return NEEDS[target] <= set(info.read_text().split() if info.exists() else ())


def require(target):
    if not runs_here(target):
        pytest.skip(f"this CPU does not run {target}")


def as_text(done):
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def linking_for(target):
    """Gives the flags with which to link a program for `run_on`."""
    return () if runs_here(target) else ("-static",)


def run_on(target, *command, input=b""):
    """Runs a program on this CPU if it has the target, or else under Bochs. Output is bytes."""
    if runs_here(target):
        return subprocess.run(command, input=input, capture_output=True)
    if platform.machine() != "x86_64":
        pytest.skip("the compilers here do not build for x86")
    return emulate(*command, input=input)


def require_tools(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def require_sanitisers(cc):
    """Those of clang are a package of their own, which set-up may have gone without."""
    require_tools(cc)
    header = b"#include <sanitizer/asan_interface.h>"
    if subprocess.run([cc, "-E", "-"], input=header, capture_output=True).returncode:
        pytest.skip(f"needs the sanitisers of {cc}")


def cases(every, quick):
    """The cases of `quick`, and the rest of `every` marked as slow."""
    rest = (case for case in every if case not in quick)
    slow = (case if isinstance(case, tuple) else (case,) for case in rest)
    return [*quick, *(pytest.param(*case, marks=pytest.mark.slow) for case in slow)]


def shared_folder(tmp_path_factory):
    """The same for every worker of a run."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@contextmanager
def locked(path):
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(folder, *arguments):
    if (folder / "manifest.json").exists():
        arguments = "-f", "Makefile", "-f", Path(__file__).with_name("precompiled.mk"), *arguments
    return output("make", "-s", *arguments, cwd=folder)


class Built:
    """A compiled set. `built.mul` is its function P_mul. Pass a size_t as ctypes.c_size_t."""

    def __init__(self, folder, library):
        self.folder, self.library = folder, library
        self.manifest = json.loads((folder / "manifest.json").read_text())
        self.sizes = self.manifest["sizes"]

    def __getattr__(self, name):
        return getattr(self.library, f"{self.manifest['prefix']}_{name}")

    @property
    def target_in_use(self):
        self.target.restype = ctypes.c_char_p
        return self.target().decode()


def generate_into(folder, spec, **flags):
    """`spec` is a shipped name, a path, or TOML text (the set is then named `sample`)."""
    folder.mkdir(parents=True, exist_ok=True)
    if "=" in str(spec):
        (folder / "sample.toml").write_text(spec)
        spec = folder / "sample.toml"
    write_files(folder, generate(catalogue.load(str(spec), **flags)).library.files())
    return folder


def assert_self_test_passes(program, target):
    done = as_text(run_on(target, program))
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(f"passed on target {target}\n")


def self_test(folder, target, asm, cflags="-O1", cc="cc"):
    """Builds a generated folder capped at one target, and runs its self-test on that target."""
    flags = f"MAX_TARGET={target}", f"ASM={int(asm)}", f"CFLAGS={cflags} {STRICT}", f"CC={cc}"
    joining = joining_arguments(folder, cc, cflags, asm)
    goal = "all" if runs_here(target) else "build/selftest"
    make(folder, goal, *flags, f"LDFLAGS={' '.join(linking_for(target))}", *joining)
    assert_self_test_passes(folder / "build/selftest", target)


def keep_library(folder, target, copy):
    """Puts what was last built where `load_library` finds it, safe from later builds."""
    manifest = json.loads((folder / "manifest.json").read_text())
    library = folder / f"build/lib{manifest['name']}"
    if runs_here(target):
        shutil.copyfile(f"{library}.so", copy)
    else:
        emulated_library.link(f"{library}.a", manifest["prefix"], copy)
    return copy


def load_library(copy, target):
    return ctypes.CDLL(str(copy)) if runs_here(target) else emulated_library.EmulatedLibrary(copy)


def compile_as(folder, target, asm, cflags="-O1", cc="cc"):
    """Builds a generated folder capped at one target, self-tests it, and loads it.

    Switching `target` or `asm` rebuilds the folder; libraries loaded earlier keep working.
    """
    self_test(folder, target, asm, cflags, cc)
    copy = keep_library(folder, target, folder / f"loaded{len(list(folder.glob('loaded*.so')))}.so")
    built = Built(folder, load_library(copy, target))
    assert built.target_in_use == target
    return built
