"""An untouched folder of each family verifies, with each claim proved."""

import pytest
from fieldsmith.audit.verify import verify
from fieldsmith.cli import main
from fieldsmith.progress import Progress

PRODUCTS = "add sub mul sqr mul_many"
# A set, its flags, and kernels that must be proved.
SETS = [
    ("gf2_865", "", f"{PRODUCTS} dot sqrt"),
    ("gf2_13", "--single-file", f"{PRODUCTS} dot evaluate_elements sum_elements"),
    ("gf2_233", "--target sse2 --target ssse3", f"{PRODUCTS} dot sqrt"),
    ("gf31_30", "", f"{PRODUCTS} frobenius_1"),
    ("bls12_381", "", PRODUCTS),
    ("p25519", "--no-asm", PRODUCTS),
    ("amns150_8", "", ""),
    ("aes_mixcolumns", "", "apply"),
    ("mceliece348864", "", "fft syndrome sliced_mul"),
    ("cfs12_4", "", "fft sliced_mul"),
    ("gemss128_n176", "--target ssse3 --target vpclmul", "mul sqr"),
    ("gui94", "--single-file", "mul sqr"),
    ("rainbow16_24_20_20", "--no-asm", ""),
    ("ic3p16_32", "", ""),
    ("pflash16_74_22", "", ""),
    ("multihfe31_10_4", "", "mul sqr"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "flags", "proved"), SETS)
def test_an_untouched_folder(tmp_path, name, flags, proved):
    assert main(["gen", name, "-o", str(tmp_path), *flags.split()]) == 0
    verdicts = verify(tmp_path, Progress())
    assert [
        v for v in verdicts if v.status not in ("proved", "matched") or "not " in v.reason
    ] == []
    for kernel in proved.split():
        files = [v for v in verdicts if v.path.endswith((f"/{kernel}.c", f"/{kernel}.asm"))]
        assert files and all(v.status == "proved" for v in files), kernel
