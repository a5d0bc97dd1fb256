"""`make check-ct` for the targets that valgrind cannot run: see programs/trace.c."""

import shutil

import pytest

from support.building import BEYOND_VALGRIND, cases
from support.samples import IN_LANES, SAMPLES, compile_library
from support.tracing import TRACED, UndecodedGatherError, compare_traces

BUILDS = {"assembly": ("gcc", "-O1", 1), "gcc": ("gcc", "-O2", 0), "clang": ("clang", "-O3", 0)}
SETS = *SAMPLES, *IN_LANES
EVERY = [(name, target, how) for name in SETS for how in BUILDS for target in BEYOND_VALGRIND]


@pytest.mark.parametrize(
    ("name", "target", "how"),
    cases(EVERY, [("linear_map", t, "assembly") for t in BEYOND_VALGRIND]),
)
def test_no_trace_depends_on_a_secret(samples, name, target, how):
    cc, level, asm = BUILDS[how]
    build = samples.build(name, cc, f"{level} {TRACED}", f"ASM={asm}", joined=True)
    if name in IN_LANES and target not in build.manifest["targets"]:
        pytest.skip("this shipped set leaves the target out")
    try:
        assert compare_traces(build, target) is None
    except UndecodedGatherError:
        if how != "clang":
            raise
        build = samples.build(name, cc, f"{level} -fno-vectorize {TRACED}", "ASM=0", joined=True)
        assert compare_traces(build, target) is None
        pytest.skip("Bochs cannot run a gather of this build; the one with -fno-vectorize passed")


LEAKS = {
    "branch": "test byte [rsi], 1\njz .planted\nnop\n.planted:\n",
    "index": "movzx eax, byte [rsi]\nand eax, 1\nmov al, [rsi + rax]\n",
    "mask": "kmovb k1, [rsi]\nvmovdqu8 xmm0{k1}, [rsi]\n",
    "gather": (
        "vpbroadcastb xmm9, [rsi]\nvpsrld xmm9, xmm9, 31\n"
        "kxnorw k1, k0, k0\nvpgatherdd xmm0{k1}, [rsp + xmm9]\n"
    ),
}


@pytest.mark.parametrize(
    ("leak", "target"),
    cases(
        [
            *((leak, "avx512") for leak in ("mask", "gather")),
            *((leak, t) for leak in ("branch", "index") for t in BEYOND_VALGRIND),
        ],
        [("branch", "avx512"), ("index", "avx512")],
    ),
)
def test_a_planted_step_that_depends_on_a_secret_shows_in_the_trace(
    samples, tmp_path, leak, target
):
    built = samples.build("linear_map", "gcc", f"-O1 {TRACED}", "ASM=1", joined=True)
    folder = shutil.copytree(built.folder, tmp_path / "set", ignore=shutil.ignore_patterns("trace"))
    kernels = [k for k in built.manifest["kernels"] if k["name"] == "apply"]
    declared = (folder / f"src/{target}/kernels.h").read_text()
    (kernel,) = (k for k in kernels if f"{k['symbol']}(" in declared and k["file"].endswith(".asm"))
    source = folder / kernel["file"]
    assert "endbr64\n" in source.read_text()
    source.write_text(source.read_text().replace("endbr64\n", "endbr64\n" + LEAKS[leak], 1))
    found = compare_traces(compile_library(folder, "gcc", f"-O1 {TRACED}", "ASM=1"), target, "c")
    assert found and f"{'branch' if leak == 'branch' else 'address'} at {kernel['symbol']}" in found
