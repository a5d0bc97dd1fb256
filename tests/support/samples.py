"""A small set of every family and kind of field, for checks that each of them must pass.

The parameters are the least that reach the code of the shipped sets. A sample is generated once in
a run, with every target and the prefix s, and each build of it is made once. Workers share both.
"""

import hashlib
import json
import shlex
import shutil
import subprocess

import pytest
from fieldsmith.targets import TARGETS

from .building import (
    ROOT,
    STRICT,
    as_text,
    cases,
    generate_into,
    locked,
    make,
    output,
    run_on,
    runs_here,
)
from .joined_kernels import joining_arguments

PROGRAMS = ROOT / "tests/embedding/programs"
X86 = ("portable", "sse2", "ssse3", "avx2", "vpclmul", "gfni", "avx512")
SANITISERS = "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DSANITISED"

SAMPLE_FOLDER = ROOT / "tests/samples"
SAMPLES = {path.stem: path.read_text() for path in sorted(SAMPLE_FOLDER.glob("*.toml"))}
# Other tests of `make test` generate these samples anyway.
EACH_SAMPLE = cases(SAMPLES, ["linear_map", "mceliece", "rainbow", "roots"])
ONE_OF_EACH_FAMILY = (
    *("linear_map", "binary", "hqc", "uov", "mayo", "mceliece_plain", "cfs", "gemss", "gui"),
    *("rainbow", "three_cycle", "cstar", "multi_hfe"),
)
FIELDS = {name: text for name, text in SAMPLES.items() if 'family = "field"' in text}
# Shipped sets for the methods in lanes that no sample has.
IN_LANES = "babybear", "mersenne31", "goldilocks", "babybear_4", "gf2_8_11d", "gf2_16"
SCHEMES = {name: text for name, text in SAMPLES.items() if name not in (*FIELDS, "linear_map")}


def by_family(names, quick):
    """The cases of `quick`, and the rest as slow ones, of which CI runs one for each family."""
    for name in names:
        marks = [] if name in quick else [pytest.mark.slow]
        yield pytest.param(name, marks=marks + [pytest.mark.ci] * (name in ONE_OF_EACH_FAMILY))


class Build:
    """A sample's static library, made by its Makefile with the tests' allocator."""

    def __init__(self, folder, cc, cflags):
        self.folder, self.compiler = folder, shlex.split(f"{cc} {cflags}")
        self.manifest = json.loads((folder / "manifest.json").read_text())
        self.header = folder / f"{self.manifest['name']}.h"
        self.library = f"build/lib{self.manifest['name']}.a"

    def link(self, name, *parts):
        """`parts` are flags, paths, and names of files in PROGRAMS."""
        program = self.folder / name
        batch = 259 if "s_dec_many" in self.header.read_text() else 0
        defines = f'-DHEADER="{self.header}"', f"-DBATCH={batch}", "-I."
        found = [PROGRAMS / p if str(p).endswith(".c") else p for p in parts]
        with locked(program):
            if not program.exists():
                output(*self.compiler, *defines, *found, self.library, "-o", name, cwd=self.folder)
        return program

    def contract(self, check, targets, before=(), program="contract", extra=()):
        """Runs a check on each target, the lowest first. Those that the CPU lacks go to Bochs."""
        parts = "contract.c", "capped_cpu.c", "-Wl,-z,now", *extra
        command = [*before, self.link(program, *parts), check, *filter(runs_here, targets)]
        done = subprocess.run(command, capture_output=True, text=True)
        for target in (target for target in targets if not runs_here(target)):
            linked = self.link(f"emulated-{program}", *parts, "-static", "-DEMULATED")
            more = as_text(run_on(target, linked, check, target))
            done.returncode = done.returncode or more.returncode
            done.stdout, done.stderr = done.stdout + more.stdout, done.stderr + more.stderr
        return done


class Samples:
    """`name` is a key of SAMPLES, or a shipped set, which gets its usual targets."""

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    def _made(self, name, fill):
        folder = self.root / name
        with locked(folder):
            if not (folder / "done").exists():
                shutil.rmtree(folder, ignore_errors=True)
                fill(folder)
                (folder / "done").touch()
        return folder

    def generated(self, name):
        def fill(folder):
            folder.mkdir()
            if name == "linear_map":
                shutil.copy(SAMPLE_FOLDER / "matrix.txt", folder)
            spec, targets = (SAMPLES[name], list(TARGETS)) if name in SAMPLES else (name, ())
            generate_into(folder, spec, prefix="s", targets=targets)

        return self._made(name, fill)

    def copy(self, name, folder):
        """The sources, to build or edit. The path may not exist yet."""
        return shutil.copytree(
            self.generated(name), folder, ignore=shutil.ignore_patterns("ir", "done")
        )

    def build(self, name, cc="gcc", cflags="-O1", *settings, joined=False):
        def fill(folder):
            compile_library(self.copy(name, folder), cc, cflags, *settings, joined=joined)

        key = hashlib.sha256(repr((cc, cflags, settings, joined)).encode()).hexdigest()[:8]
        return Build(self._made(f"{name}-{key}", fill), cc, cflags)

    def usual(self, name):
        """With the assembly, and fit for valgrind."""
        return self.build(name, "gcc", "-O1 -DFIELDSMITH_VALGRIND")

    def digest(self, name):
        """Of the results that every build must give, on every target and machine."""
        done = self.usual(name).contract("once", ["portable"])
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.split()[1]

    def assert_passed(self, name, done, targets):
        """Each of the targets ran, and gave the right results."""
        assert done.returncode == 0, done.stdout + done.stderr[:6000]
        digest = self.digest(name)
        assert done.stdout.split() == [word for target in targets for word in (target, digest)]


def compile_library(folder, cc, cflags, *settings, joined=False):
    if joined:
        settings = *settings, *joining_arguments(folder, cc, cflags, asm="ASM=0" not in settings)
    build = Build(folder, cc, cflags)
    casts = "-Wcast-align" if "clang" in cc else "-Wcast-align=strict"
    warnings = f"{STRICT} {casts} -fstrict-aliasing -Wstrict-aliasing"
    hooks = f"CPPFLAGS=-include {shlex.quote(str(PROGRAMS / 'allocator.h'))}"
    make(folder, build.library, f"CC={cc}", f"CFLAGS={cflags} {warnings}", hooks, *settings)
    return build
