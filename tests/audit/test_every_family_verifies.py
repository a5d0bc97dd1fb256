"""An untouched folder of each family verifies, with each claim proved."""

from fnmatch import fnmatch
from pathlib import PurePosixPath

import pytest
from fieldsmith.audit.verify import verify
from fieldsmith.cli import main
from fieldsmith.progress import Progress

from support.samples import SAMPLE_FOLDER, SAMPLES, by_family

RING = "add sub neg mul sqr to_bytes"
ODD = f"{RING} mul_many"
GUI = "sub neg mul sqr to_bytes dot from_uint frobenius_* word_clmul"
GEMSS = f"{GUI} add select cswap"
BINARY = f"{GEMSS} from_bytes mul_many mul_wide reduce sqrt"
ROOTS = "all_roots_find all_roots_isolate roots_order"
BLOCKS = "twist sliced_from_elements sliced_to_elements"
MCELIECE = f"{BLOCKS} fft syndrome sliced_mul"
# The kernels of each sample that must be proved, on every target and in each language.
PROVED = {
    "binary": BINARY,
    "binary_dense": BINARY,
    "roots": f"{BINARY} {ROOTS}",
    "fft": f"{BINARY} {BLOCKS} evaluate_elements sum_elements",
    "bytes": "combine_*",
    "byte_pairs": "combine_*",
    "ntt": "ntt inverse_ntt *ntt_level *ntt_tiles_*",
    "folded": ODD,
    "matrix": ODD,
    "prime_roots": f"{ODD} {ROOTS}",
    "odd": f"{ODD} frobenius_*",
    "odd_roots": f"{ODD} {ROOTS} frobenius_*",
    "tower": f"{ODD} from_bytes inv mul_wide add_wide reduce",
    "multi_hfe": f"{RING} frobenius_*",
    "gemss": GEMSS,
    "gui": GUI,
    "cstar": "word_clmul",
    "mceliece": MCELIECE,
    "mceliece_plain": MCELIECE,
    "cfs": "fft sliced_mul twist scale_add",
    "linear_map": "apply",
}
# Each sample has portable and one more target, so that all are read in little time.
FLAGS = {
    "binary_dense": "--target neon",
    "odd": "--target sse2",
    "odd_roots": "--target neon --single-file",
    "cstar": "--target ssse3",
    "mceliece_plain": "--target portable",
    "tts": "--target avx2 --no-asm",
}
SHIPPED = [
    ("gf2_865", "", f"{BINARY} product_*"),
    ("gf2_13", "--single-file", f"{ODD} dot evaluate_elements sum_elements"),
    ("gf2_233", "--target sse2 --target ssse3", BINARY),
    ("gf31_30", "", f"{ODD} frobenius_*"),
    ("bls12_381", "", ODD),
    ("p25519", "--no-asm", ODD),
    ("amns150_8", "", ""),
    ("aes_mixcolumns", "", "apply"),
    ("mceliece348864", "", MCELIECE),
    ("cfs12_4", "", "fft sliced_mul"),
    ("gemss128_n176", "--target ssse3 --target vpclmul", "mul sqr"),
    ("gui94", "--single-file", "mul sqr"),
    ("rainbow16_24_20_20", "--no-asm", ""),
    ("ic3p16_32", "", ""),
    ("pflash16_74_22", "", ""),
    ("multihfe31_10_4", "", "mul sqr"),
]


def check(folder, spec, flags, proved):
    assert main(["gen", str(spec), "-o", str(folder), *flags.split()]) == 0
    verdicts = verify(folder, Progress())
    doubts = [v for v in verdicts if v.status not in ("proved", "matched") or "not " in v.reason]
    assert doubts == []
    sources = [v for v in verdicts if v.path.endswith((".c", ".asm"))]
    for kernel in proved.split():
        statuses = {v.status for v in sources if fnmatch(PurePosixPath(v.path).stem, kernel)}
        assert statuses == {"proved"}, kernel


@pytest.mark.parametrize(
    "name", list(by_family(SAMPLES, ["linear_map", "binary", "odd", "folded"]))
)
def test_a_sample(tmp_path, name):
    flags = FLAGS.get(name, "--target vpclmul")
    check(tmp_path, SAMPLE_FOLDER / f"{name}.toml", flags, PROVED.get(name, ""))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "flags", "proved"), SHIPPED)
def test_a_shipped_set(tmp_path, name, flags, proved):
    check(tmp_path, name, flags, proved)
