"""No branch or address of the compiled code depends on an element, in C or in assembly."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import generate_into, make, require


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
@pytest.mark.parametrize(
    ("representation", "target", "cc"),
    [
        ("montgomery", "portable", "cc"),
        pytest.param("montgomery", "portable", "clang", marks=pytest.mark.slow),
        pytest.param("montgomery", "avx2", "cc", marks=pytest.mark.slow),
        pytest.param("amns", "portable", "clang", marks=pytest.mark.slow),
        pytest.param("amns", "avx2", "cc", marks=pytest.mark.slow),
    ],
)
def test_valgrind_sees_no_use_of_a_secret(tmp_path, representation, target, cc):
    require(target)
    spec = 'family = "field"\ncharacteristic_bits = 128\ndegree = 6\n'
    generate_into(
        tmp_path, f'{spec}[tuning]\nrepresentation = "{representation}"', targets=[target]
    )
    make(tmp_path, "build/libsample.a", "CFLAGS=-O2 -gdwarf-4", f"CC={cc}")
    source = Path(__file__).with_name("large_secrets.c")
    subprocess.run([cc, "-I.", source, "build/libsample.a"], cwd=tmp_path, check=True)
    run = ["valgrind", "-q", "--error-exitcode=1", "./a.out"]
    result = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
