"""A small set of every family and kind of field, for checks that each of them must pass.

The parameters are the least that reach the code of the shipped sets. A sample is generated once in
a run, with every target and the prefix s, and each build of it is made once. Workers share both.
"""

import hashlib
import json
import shlex
import shutil
import subprocess

from fieldsmith.targets import TARGETS

from .building import ROOT, STRICT, generate_into, locked, make, output

PROGRAMS = ROOT / "tests/embedding/programs"
X86 = ("portable", "sse2", "ssse3", "avx2", "vpclmul")
SANITISERS = "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DSANITISED"

_FIELD = 'family = "field"\ncharacteristic'
_HFE = "degree = 9\nminus = 4\nvinegar = 4\niterations = 2\nsecurity_bits = 40"
FIELDS = {
    "binary": f"{_FIELD} = 2\ndegree = 131",
    "binary_dense": f'{_FIELD} = 2\ndegree = 67\n[tuning]\nreduction = "barrett"\n'
    'gamma_2 = "rows"\ngamma_3 = "nibbles"\ngamma_4 = "network"\nproduct = "karatsuba"',
    "fft": f"{_FIELD} = 2\ndegree = 9\n[fft]\ncoefficients = 5",
    "roots": f"{_FIELD} = 2\ndegree = 27\n[roots]\ndegree = 17",
    "odd_roots": f"{_FIELD} = 31\ndegree = 3\n[roots]\ndegree = 5",
    "odd": f"{_FIELD} = 1021\ndegree = 7",
    "matrix": f"{_FIELD} = 31\n[matrix]\nrows = 9",
    "montgomery": f'{_FIELD}_bits = 128\ndegree = 2\n[tuning]\nrepresentation = "montgomery"',
    "amns": f'{_FIELD}_bits = 128\ndegree = 2\n[tuning]\nrepresentation = "amns"',
    "prime_roots": f'{_FIELD} = "2^127 - 1"\n[roots]\ndegree = 4',
}
SCHEMES = {
    "mceliece": 'family = "mceliece"\nm = 9\nn = 401\nt = 9\nsemi_systematic = true\n'
    "plaintext_confirmation = true",
    "mceliece_plain": 'family = "mceliece"\nm = 8\nn = 256\nt = 6',
    "cfs": 'family = "cfs"\nm = 9\nt = 3\ndelta = 2\nparallel = 2',
    "gemss": f'family = "gemss"\nn = 67\n{_HFE}',
    "gui": f'family = "gui"\nn = 48\n{_HFE}\nunique_root = true',
    "rainbow": 'family = "rainbow"\nq = 31\nlayers = [9, 7, 6]',
    "tts": 'family = "rainbow"\nq = 256\nlayers = [6, 5, 4]\nsparse = true',
    "3ic": 'family = "3ic"\nq = 31\ndegree = 5\nminus = 6',
    "cstar": 'family = "cstar"\nq = 16\ndegree = 15\nminus = 4',
    "multi_hfe": 'family = "multi-hfe"\nq = 31\ndegree = 5\nh = 3',
}
SAMPLES = FIELDS | {"linear_map": 'family = "linear-map"\nmatrix = "matrix.txt"'} | SCHEMES
_MATRIX = "".join(f"{pow(5, row, 2**20 - 3):020b}\n" for row in range(9, 19))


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
        flags = "-pthread", "-Wl,-z,now", *extra
        linked = self.link(program, "contract.c", "capped_cpu.c", *flags)
        return subprocess.run([*before, linked, check, *targets], capture_output=True, text=True)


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
                (folder / "matrix.txt").write_text(_MATRIX)
            spec, targets = (SAMPLES[name], list(TARGETS)) if name in SAMPLES else (name, ())
            generate_into(folder, spec, prefix="s", targets=targets)

        return self._made(name, fill)

    def copy(self, name, folder):
        """The sources, to build or edit. The path may not exist yet."""
        return shutil.copytree(
            self.generated(name), folder, ignore=shutil.ignore_patterns("ir", "done")
        )

    def build(self, name, cc="gcc", cflags="-O1", *settings):
        def fill(folder):
            compile_library(self.copy(name, folder), cc, cflags, *settings)

        key = hashlib.sha256(repr((cc, cflags, settings)).encode()).hexdigest()[:8]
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


def compile_library(folder, cc, cflags, *settings):
    build = Build(folder, cc, cflags)
    casts = "-Wcast-align" if "clang" in cc else "-Wcast-align=strict"
    warnings = f"{STRICT} {casts} -fstrict-aliasing -Wstrict-aliasing"
    hooks = f"CPPFLAGS=-include {shlex.quote(str(PROGRAMS / 'allocator.h'))}"
    make(folder, build.library, f"CC={cc}", f"CFLAGS={cflags} {warnings}", hooks, *settings)
    return build
