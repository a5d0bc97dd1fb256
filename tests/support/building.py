"""Generates and compiles sets for tests."""

import ctypes
import fcntl
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from fieldsmith import catalogue
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

_NEEDS = {
    "portable": set(),
    "sse2": {"sse2"},
    "ssse3": {"ssse3"},
    "avx2": {"avx2", "bmi2", "pclmulqdq"},
    "vpclmul": {"avx2", "bmi2", "pclmulqdq", "vpclmulqdq", "adx"},
}
_NEEDS["gfni"] = _NEEDS["vpclmul"] | {"gfni"}
_NEEDS["avx512"] = _NEEDS["gfni"] | {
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
STRICT = "-Wall -Wextra -Wpedantic -Werror"


def runs_here(target):
    info = Path("/proc/cpuinfo")
    return _NEEDS[target] <= set(info.read_text().split() if info.exists() else ())


def require(target):
    if not runs_here(target):
        pytest.skip(f"this CPU does not run {target}")


def require_tools(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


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


def compile_as(folder, target, asm, cflags="-O1", cc="cc"):
    """Builds a generated folder capped at one target, self-tests it, and loads it.

    Switching `target` or `asm` rebuilds the folder; libraries loaded earlier keep working.
    """
    require(target)
    name = json.loads((folder / "manifest.json").read_text())["name"]
    flags = f"MAX_TARGET={target}", f"ASM={int(asm)}", f"CFLAGS={cflags} {STRICT}", f"CC={cc}"
    make(folder, "all", "check", *flags)
    copy = folder / f"loaded{len(list(folder.glob('loaded*.so')))}.so"
    copy.write_bytes((folder / "build" / f"lib{name}.so").read_bytes())
    built = Built(folder, ctypes.CDLL(str(copy)))
    assert built.target_in_use == target
    return built
