"""The stack estimate for each C kernel, against what the compilers report."""

import subprocess

import pytest
from fieldsmith import catalogue
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate

BUILDS = [("gcc", "-O0"), ("clang", "-O0"), ("gcc", "-O2"), ("clang", "-O2")]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("mcbits2048_32", 2),
        *(
            pytest.param(name, 8, marks=pytest.mark.slow)
            for name in ("mceliece8192128f", "gf2_571", "gf31_54", "redgemss128")
        ),
    ],
)
def test_the_longest_kernels_fit_their_estimates(tmp_path, name, count):
    library = generate(catalogue.load(name, targets=["avx2"], no_asm=True)).library
    write_files(tmp_path, library.files())
    for target in library.parts:
        own = [unit for unit in library.linker.units if unit.target.name == target]
        for unit in sorted(own, key=lambda unit: -len(unit.kernel.statements))[:count]:
            c = library.c[unit.symbol]
            for cc, level in BUILDS:
                source = f"src/{target}/{unit.kernel.name}.c"
                command = [cc, level, "-fstack-usage", "-c", source, "-o", "kernel.o"]
                subprocess.run(command, cwd=tmp_path, check=True)
                lines = (tmp_path / "kernel.su").read_text().splitlines()
                used = max(int(line.split("\t")[1]) for line in lines)
                bound = c.unoptimised_frame_bytes if level == "-O0" else c.frame_bytes
                assert used <= bound, (source, cc, level)
